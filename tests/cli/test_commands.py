import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("warm_cluster")

TRAIN = ["train", "pah-bp", "--features", "composition", "--model", "xgboost"]


def test_from_training_to_csv(qspr):
    status, out, _ = qspr(
        *TRAIN, "--param", "max_depth=2", "--param=max_depth=3", "--param", "n_estimators=20"
    )
    [run] = Path("runs").iterdir()
    assert status == 0
    assert "60 structures" in out or "61 structures" in out
    assert "chose max_depth=" in out
    assert str(run) in out

    status, out, _ = qspr("predict", "--model", run, "c1ccc2c(C)cccc2c1", "CCO", "C(", "--json")
    known, ethanol, bad = json.loads(out)
    assert known["bp_lower"] < known["bp_pred"] < known["bp_upper"]
    assert known["bp_neighbours"][0] == {
        "smiles": "Cc1cccc2ccccc12",
        "observed": 518,
        "similarity": 1,
    }
    assert (ethanol["bp_in_domain"], ethanol["bp_unit"]) == (False, "K")
    assert (bad["bp_pred"], status) == (None, 0)
    assert "element: training has no O" in qspr("predict", "--model", run, "CCO")[1]
    assert qspr("predict", "--model", run, "C(")[0] == 2
    assert "column of the model 'T'" in qspr("predict", "--model", run, "CC", "--value=T=300")[2]

    status, out, _ = qspr("screen", "pah-unmeasured", "--model", run, "--top", 3, "--out", "hits")
    assert "Screened 57 rows" in out
    assert qspr("runs", "export", "hits", "all.csv")[0] == 0
    assert (len(pd.read_csv("all.csv")), len(pd.read_csv("hits/top.csv"))) == (57, 3)

    assert "done" in qspr("runs")[1]
    assert "Command: qspr train pah-bp" in qspr("runs", "show", run)[1]
    assert qspr("runs", "compare", run, run)[1].count("composition") == 2


def test_a_job_file_with_overrides(qspr):
    Path("job.toml").write_text('[train]\ndata = "pah-bp"\nfeatures = "composition"\n')
    settings = ["--set", "model=krr", "--set", "train.params.alpha=0.5", "--set", "folds=loo"]
    assert qspr("run", "job.toml", *settings, "--out", "run")[0] == 0
    metrics = json.loads(Path("run/metrics.json").read_text())
    assert metrics["models"]["krr"]["recipe"]["params"] == {"alpha": 0.5}
    assert metrics["folds"] == metrics["cv"]["n"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train nothing.csv --target y", "nothing.csv"),
        ("train pah-bp --param max_depth", "NAME=VALUE"),
        ("train pah-bp --folds many", "folds"),
        ("train pah-bp --workers 0", "workers"),
        ("screen pah-bp --model nowhere/at/all", "No model at"),
        ("train pah-bp --cluster slrum", "Did you mean 'slurm'"),
        ("screen pah-bp", "needs a model"),
        ("predict --model tm CCO", "published model 'tm'"),
        ("run dmeo", "Did you mean 'demo'"),
        ("run demo --set trials=[", "not valid TOML"),
        ("datasets show tg", "tg-measured"),
        ("runs show .", "not a run folder"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(qspr, arguments, message):
    status, out, error = qspr(*arguments.split())
    assert (status, out) == (2, "")
    assert message in error
    assert len(error.splitlines()) == 1
    assert not Path("runs").exists()


def test_logs_as_json_lines(qspr):
    _, _, error = qspr("--json-logs", "featurize", "pah-bp", "--features", "composition")
    assert {json.loads(line)["level"] for line in error.splitlines()} == {"info"}


def test_listings_and_the_cache(qspr):
    assert "soa-screen" in qspr("jobs")[1]
    assert "[train]" in qspr("jobs", "show", "demo")[1]
    assert "tm-tetko" in qspr("datasets", "list")[1]
    assert Path(qspr("datasets", "fetch", "pah-bp")[1].strip()).is_file()
    assert ": 0.0 MB" in qspr("cache", "clear")[1]


def test_help_imports_nothing_heavy():
    heavy = "{'numpy', 'pydantic', 'rdkit', 'dask', 'fsspec'}"
    code = f"import sys, qsprcore.cli; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_code_for_a_missing_value_is_warned_of_on_the_terminal(qspr, melting_points):
    flags = "--target=tm_K", "--features=composition", "--model=mlr"
    melting_points.to_csv("clean.csv")
    melting_points.assign(tm_K=[99999, *melting_points.tm_K[1:]]).to_csv("coded.csv")
    assert "extreme value" not in qspr("train", "clean.csv", *flags)[1]
    assert "Warning: Nearly all of the variation" in qspr("train", "coded.csv", *flags)[1]
