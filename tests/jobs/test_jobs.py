import pytest

from qsprcore.errors import InputError
from qsprcore.jobs import bundled_jobs, make_job, read_job


@pytest.mark.parametrize("name", bundled_jobs())
def test_bundled_jobs_are_valid_and_described(name):
    assert read_job(name).description


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ({"train": {"data": "x", "fold": 3}}, "Unknown key 'fold'. Did you mean 'folds'"),
        ({"train": {"data": "x", "folds": 1}}, "train.folds = 1: it should be 0"),
        ({"train": {"data": "x", "search": "random"}}, "'grid' or 'optuna'"),
        ({"train": {"data": "x", "test": "y", "holdout": 0.2}}, "only one"),
        ({"train": {"target": "y"}}, "train.data: Field required"),
        ({"subruns": {"../up": {"data": "x"}}}, "pattern"),
        ({"screen": {"library": "x"}}, "needs a model"),
        ({"train": {"data": "x", "publish": "p"}, "screen": {"library": "x"}}, "job of its own"),
        ({"train": {"data": "x", "publish": "p"}, "subruns": {"a": {}, "b": {}}}, "of its own"),
        ({}, "needs train"),
    ],
)
def test_mistakes_are_named(job, message):
    with pytest.raises(InputError, match=message):
        make_job(job)


def test_overrides_find_their_section_and_win_over_sub_runs():
    job = read_job("soa-screen", {"folds": "3", "tm.data": "mine.csv", "top": "7", "workers": 4})
    assert [run.folds for run in job.subruns.values()] == [3, 3]
    assert job.subruns["tm"].data == "mine.csv"
    assert job.subruns["tg"].features == ["mol2vec"]
    assert (job.screen.top, job.workers) == (7, 4)


def test_an_ambiguous_override_names_the_choices():
    with pytest.raises(InputError, match=r"train\.smiles or screen\.smiles"):
        read_job("demo", {"smiles": "x"})


def test_paths_start_from_the_job_file(tmp_path):
    (tmp_path / "data.csv").touch()
    (tmp_path / "job.toml").write_text('\ufeff[train]\ndata = "data.csv"\ntest = "pah-bp"', "utf-8")
    train = read_job(tmp_path / "job.toml").train
    assert (train.data, train.test) == (str(tmp_path / "data.csv"), "pah-bp")


def test_where_a_job_runs_is_no_part_of_its_identity():
    assert read_job("demo", {"workers": 9, "out": "x"}).identity() == read_job("demo").identity()
