import numpy as np
import pytest

import qsprcore
from qsprcore import InputError
from qsprcore.registry import Published


def test_scheduled_retraining(train, screen, melting_points, qspr):
    first = train(melting_points[:100], publish="mp")
    assert first.record["published"]["accepted"]
    assert train(melting_points[:100], publish="mp").skipped_as == "mp@1"

    worse = train(params={"n_estimators": 1}, publish="mp").record["published"]
    assert (worse["version"], worse["accepted"]) == (2, False)
    assert worse["mae"] > worse["previous_mae"]
    assert Published("mp").current() == 1

    better = train(features="rdkit", params={"n_estimators": 100}, publish="mp")
    assert Published("mp").current() == 3
    held_out = set(better.table("test_predictions")["smiles"].to_pylist())
    assert set(first.table("test_predictions")["smiles"].to_pylist()) < held_out
    for version in (1, 2, 3):
        assert not held_out & set(qsprcore.load(f"mp@{version}").training["smiles"].to_pylist())

    library = melting_points[:3]
    np.testing.assert_array_equal(
        screen(library, "mp").results.tm_pred, better.model.predict(library).tm_pred
    )
    assert "refused" in qspr("models", "show", "mp")[1]
    assert qspr("models", "rollback", "mp")[1] == "mp@1 is now in use.\n"
    assert qspr("models")[1].split()[-3:] == ["mp", "1", "3"]
    with pytest.raises(InputError, match="Valid: 1, 2, 3"):
        qsprcore.load("mp@7")


def test_a_rollback_lasts_until_a_new_version_is_accepted(train, melting_points):
    for trees in (1, 5):
        train(params={"n_estimators": trees}, publish="rolled")
    assert Published("rolled").roll_back() == Published("rolled").current() == 1
    assert train(params={"n_estimators": 5}, publish="rolled").skipped_as == "rolled@2"
    assert Published("rolled").current() == 1
    train(params={"n_estimators": 10}, publish="rolled")
    assert Published("rolled").current() == 3


def test_a_driver_that_died_after_publishing_closes_its_run(train, tmp_path, monkeypatch):
    add = Published.add
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Published, "add", lambda *arguments: add(*arguments) / 0)
        train(publish="died", out=tmp_path)
    assert Published("died").current() == 1
    record = train(publish="died", out=tmp_path).record
    assert (record["status"], record["published"]["version"]) == ("done", 1)


def test_another_property_cannot_replace_a_published_one(train, tmp_path):
    train(publish="taken")
    with pytest.raises(InputError, match="predicts 'tm', and this one 'bp'"):
        train(publish="taken", name="bp", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
