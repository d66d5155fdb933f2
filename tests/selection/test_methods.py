"""Each selector against a slow and plain version of its method."""

from itertools import combinations

import numpy as np
import pytest

from qsprcore.errors import InputError
from qsprcore.models import LEARNERS
from qsprcore.selection import SELECTORS, all_subsets, filters

AllSubsets, Heuristic = SELECTORS["all-subsets"], SELECTORS["heuristic"]


def correlated_table(seed, rows=40, columns=12):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 3)) @ random.normal(size=(3, columns))
    X = (X + random.normal(size=X.shape)).astype(np.float32)
    return X, X[:, :4] @ random.normal(size=4) + 2 * random.normal(size=rows)


def r2_and_q2(X, y):
    design = np.column_stack([np.ones(len(y)), X])
    hat = design @ np.linalg.pinv(design)
    residuals = y - hat @ y
    left_out = residuals / (1 - np.diag(hat))
    return 1 - np.mean(residuals**2) / y.var(), 1 - np.mean(left_out**2) / y.var()


def k_index(X):
    shares = np.linalg.eigvals(np.corrcoef(X.T)) / X.shape[1]
    return np.abs(shares - 1 / X.shape[1]).sum() / (2 * (X.shape[1] - 1) / X.shape[1])


def test_variance_filter():
    X = np.outer([1, -1, 1, -1], [0, 0.00009, 0.00011, 5])
    assert SELECTORS["variance"]().fit(X, np.arange(4)).columns_.tolist() == [2, 3]


@pytest.mark.parametrize("threshold", [0.3, 0.75, 0.97])
def test_correlation_filter_keeps_the_column_closer_to_the_target(threshold, monkeypatch):
    monkeypatch.setattr(filters, "BLOCK_COLUMNS", 7)
    X, y = correlated_table(0, columns=50)
    r = np.abs(np.corrcoef(X.T, y))
    expected = []
    for column in np.argsort(-r[-1, :-1]):
        if (r[column, expected] <= threshold).all():
            expected.append(column)
    kept = SELECTORS["correlation"](threshold=threshold).fit(X, y).columns_
    assert kept.tolist() == sorted(expected)


@pytest.mark.parametrize("quik", [-1, 0.05])
@pytest.mark.parametrize("seed", range(3))
def test_all_subsets_equals_fitting_every_subset(seed, quik):
    X, y = correlated_table(seed, columns=10)
    selector = AllSubsets(size=4, threshold=1, quik=quik, max_leverage=1).fit(X, y)

    def allowed(subset):
        Z = X[:, subset]
        return len(subset) == 1 or k_index(np.column_stack([Z, y])) - k_index(Z) >= quik

    expected = []
    for size in range(1, 5):
        if subsets := list(filter(allowed, map(list, combinations(range(10), size)))):
            expected.append(max(subsets, key=lambda subset: r2_and_q2(X[:, subset], y)[1]))
    assert [model["columns"] for model in selector.path_] == expected
    for model in selector.path_:
        assert (model["r2"], model["q2"]) == pytest.approx(r2_and_q2(X[:, model["columns"]], y))
    assert selector.columns_.tolist() == max(selector.path_, key=lambda m: m["q2"])["columns"]


@pytest.mark.parametrize("size", [2, 3, 4])
def test_the_shortlist_holds_the_subsets_of_highest_r2(size, monkeypatch):
    monkeypatch.setattr(all_subsets, "SHORTLIST", 15)
    monkeypatch.setattr(all_subsets, "SCAN_ROWS", 5)
    X, y = correlated_table(size, columns=14)
    _, rss = all_subsets._shortlist(all_subsets.Pool(X, y, 1, 1), size)
    every = sorted(1 - r2_and_q2(X[:, subset], y)[0] for subset in combinations(range(14), size))
    np.testing.assert_allclose(np.sort(rss), every[:15])


def test_all_subsets_finds_a_triple_whose_members_are_useless_alone():
    random = np.random.default_rng(0)
    X = random.normal(size=(80, 400))
    y = random.normal(size=80)
    X[:, 399] = 0.2 * y - X[:, 17] - X[:, 250]
    assert AllSubsets(quik=-1).fit(X, y).columns_.tolist() == [17, 250, 399]


def test_an_exact_relation_gets_no_spare_descriptor():
    X = np.random.default_rng(0).integers(10, size=(50, 20))
    assert AllSubsets().fit(X, 2 * X[:, 3] - X[:, 8]).columns_.tolist() == [3, 8]


def test_a_search_too_large_is_refused_with_its_size():
    random = np.random.default_rng(0)
    with pytest.raises(InputError, match=r"1,000 descriptors .* 41,583,792,250 subsets.*size=3"):
        AllSubsets(size=5).fit(random.normal(size=(80, 1000)), random.normal(size=80))


@pytest.mark.parametrize("method", [AllSubsets, Heuristic])
def test_a_column_that_fits_one_row_is_not_picked(method):
    random = np.random.default_rng(0)
    X = random.normal(size=(50, 3))
    y = X[:, 0] + 0.1 * random.normal(size=50)
    X[:, 1] = 0
    X[:2, 1] = 1000, 300
    y[:2] += 2, 0.6
    assert 1 in method(max_leverage=1).fit(X, y).columns_
    assert 1 not in method().fit(X, y).columns_


@pytest.mark.parametrize("method", [AllSubsets, Heuristic])
def test_the_descriptor_of_one_very_large_molecule_is_still_picked(method):
    random = np.random.default_rng(0)
    X = random.normal(size=(50, 10))
    X[0, 6] = 25
    assert 6 in method().fit(X, X[:, 6] + 0.1 * random.normal(size=50)).columns_


@pytest.mark.parametrize("seed", range(3))
def test_heuristic_equals_a_plain_beam_search(seed):
    X, y = correlated_table(seed)
    selector = Heuristic(size=5, width=3, threshold=0.7, max_leverage=1).fit(X, y)
    r = np.corrcoef(X.T, y)
    usable = [j for j in range(12) if 38 * r[-1, j] ** 2 / (1 - r[-1, j] ** 2) >= 0.1]

    def ranked(subsets):
        subsets = {tuple(sorted(subset)) for subset in subsets}
        apart = [s for s in subsets if all(abs(r[pair]) <= 0.7 for pair in combinations(s, 2))]
        return sorted(apart, key=lambda subset: -r2_and_q2(X[:, subset], y)[0])[:3]

    beams = [ranked(combinations(usable, 1)), ranked(combinations(usable, 2))]
    while len(beams) < 5:
        beams.append(ranked((*model, added) for model in beams[-1] for added in usable))
    assert [tuple(model["columns"]) for model in selector.path_] == [b[0] for b in beams if b]


def test_heuristic_stops_where_r2_gains_too_little():
    X = np.random.default_rng(0).normal(size=(300, 8))
    y = X[:, :4] @ [3, 2, 1, 0.3]  # the fourth is worth 0.006 of R2
    selector = Heuristic().fit(X, y)
    assert selector.columns_.tolist() == [0, 1, 2]
    assert selector.path_[3]["columns"] == [0, 1, 2, 3]
    assert Heuristic(min_gain=0.001).fit(X, y).columns_.tolist() == [0, 1, 2, 3]


def test_tree_keeps_the_descriptors_of_the_tree_learner():
    X, y = correlated_table(0, rows=150)
    used = LEARNERS["tree"]().fit(X, y).used_columns()
    assert SELECTORS["tree"]().fit(X, y).columns_.tolist() == np.flatnonzero(used).tolist()
