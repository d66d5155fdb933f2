import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qsprcore.errors import InputError
from qsprcore.validation.splits import Splitter


def splitter(name, smiles, y=None, labels=None):
    y = np.arange(len(smiles), dtype=float) if y is None else np.array(y, dtype=float)
    return Splitter.named(name, smiles, np.column_stack([y, 2 * y]), y, labels)


@given(
    st.lists(st.integers(0, 15), min_size=12, max_size=60).filter(lambda g: len(set(g)) >= 5),
    st.sampled_from([2, 5, "loo"]),
    st.booleans(),
)
def test_folds_cover_every_row_once_and_divide_no_group(groups, count, ordered):
    groups, rows = np.array(groups), np.arange(len(groups))
    folds = Splitter(groups, rows * 1.0 if ordered else None).folds(rows, count, seed=0)
    assert sorted(np.concatenate([fold.valid for fold in folds])) == list(rows)
    for train, valid in folds:
        assert len(valid)
        assert len(train) + len(valid) == len(rows)
        assert not set(groups[train]) & set(groups[valid])


def test_inner_folds_stay_within_their_rows_and_repeats_differ():
    folds = Splitter(np.arange(40)).folds(np.arange(10, 30), 4, seed=0, repeats=2)
    assert [len(fold.valid) for fold in folds] == [5] * 8
    assert set(np.concatenate(folds[0])) == set(range(10, 30))
    assert folds[0].valid.tolist() != folds[4].valid.tolist()


@pytest.mark.parametrize(
    ("name", "smiles", "together"),
    [
        ("scaffold", ["Cc1ccccc1", "Oc1ccccc1", "CCO", "CCN"], [0, 0, 1, 2]),
        ("cluster", ["CCCCCCCCO", "CCCCCCCCCO", "Clc1ccncc1"], [0, 0, 1]),
        ("cation", ["C[NH3+].[Cl-]", "C[NH3+].[Br-]", "[Br-].[Na+]", "CC"], [0, 0, 1, 2]),
        ("anion", ["C[NH3+].[Cl-]", "C[NH3+].[Br-]", "[Br-].[Na+]", "CC"], [0, 1, 1, 2]),
    ],
)
def test_groupings(name, smiles, together):
    groups, together = splitter(name, smiles).groups, np.array(together)
    np.testing.assert_array_equal(groups[:, None] == groups, together[:, None] == together)


def test_a_users_labels_cannot_divide_a_structure():
    groups = splitter("column:lab", ["C", "CC", "C", "CCC"], labels=list("aabb")).groups
    assert groups[0] == groups[1] == groups[2] != groups[3]


def test_rank_folds_take_every_third_by_response():
    y = [50, 10, 40, 20, 60, 30]
    folds = splitter("rank", ["C" * n for n in range(1, 7)], y).folds(np.arange(6), 3, seed=0)
    assert [sorted(np.take(y, fold.valid)) for fold in folds] == [[10, 40], [20, 50], [30, 60]]


@pytest.mark.parametrize("name", ["response", "pca"])
def test_an_ordered_hold_out_spans_the_range_and_keeps_the_extremes(name):
    train, test = splitter(name, ["C" * n for n in range(1, 21)]).hold_out(np.arange(20), 6, 0)
    assert {0, 19} <= set(train)
    assert np.diff(test).tolist() == [3] * 5


def test_too_few_groups():
    with pytest.raises(InputError, match="5 folds from 1 groups"):
        splitter("scaffold", ["Cc1ccccc1", "Oc1ccccc1"]).folds(np.arange(2), 5, seed=0)
