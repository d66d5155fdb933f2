import numpy as np
import pandas as pd
import pytest
from scipy import stats

from qsprcore.report.comparison import bootstrap
from qsprcore.report.plots import canvas
from qsprcore.report.search import effects
from qsprcore.report.structures import drawing
from qsprcore.report.verdict import coverage_holds, share_interval


@pytest.mark.parametrize("count", [8, 200, 47_000])
def test_the_bootstrap_agrees_with_the_paired_t_interval(count):
    differences = np.random.default_rng(1).normal(0.3, 2, count)
    expected = stats.ttest_1samp(differences, 0).confidence_interval()
    found = bootstrap(differences)
    assert (found.low, found.high) == pytest.approx(expected, abs=0.1 * np.ptp(expected))


@pytest.mark.parametrize(("hits", "count"), [(8, 9), (3, 3), (0, 4), (900, 1000)])
def test_wilsons_interval(hits, count):
    expected = stats.binomtest(hits, count).proportion_ci(method="wilson")
    assert share_interval(hits / count, count) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("coverage", "count", "holds"), [(0.8, 10, True), (0.8, 200, False), (0.89, 47_000, True)]
)
def test_coverage_fails_only_beyond_chance_and_tolerance(coverage, count, holds):
    assert coverage_holds({"coverage": coverage, "n": count}) == holds


def test_the_setting_that_drives_the_error_is_found():
    random = np.random.default_rng(0)
    params = [{"idle": random.choice(["a", "b"]), "rate": random.random()} for _ in range(60)]
    losses = [(own["rate"] - 0.5) ** 2 for own in params]
    found = effects(pd.DataFrame({"params": params, "loss": losses, "state": "complete"}))
    assert found["rate"] > 0.4
    assert found["idle"] < 0.1


def test_the_size_of_images_is_bounded():
    with canvas.house_style():
        plot = canvas.axes("x", "y")
        canvas.points(plot, *np.random.default_rng(0).normal(size=(2, 1_000_000)), "points")
        assert len(canvas.finish(plot, "")) < 250_000
    assert "Too large to draw" in drawing("C" * 500)
