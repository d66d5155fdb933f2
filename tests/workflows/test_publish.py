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
