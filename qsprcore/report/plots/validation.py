"""Plots of how well a model predicts."""

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes

from qsprcore.report.plots import canvas
from qsprcore.report.plots.canvas import BLUE, GREY, ORANGE
from qsprcore.report.training import TrainingRun
from qsprcore.report.verdict import share_interval
from qsprcore.validation.interval import LEVEL

OUTLIER_LIMIT = 3
LOOKS = {"color": BLUE}, {"color": ORANGE, "marker": "D"}
ROWS_TO_SPLIT = 30


def observed_against_predicted(run: TrainingRun) -> Markup:
    plot = canvas.axes(run.axis(f"Measured {run.name}"), run.axis(f"Predicted {run.name}"))
    _each_set(plot, run, "y", "estimate")
    canvas.diagonal(plot)
    return canvas.finish(plot, "Predicted against measured values")


def residuals(run: TrainingRun) -> Markup:
    plot = canvas.axes(run.axis(f"Predicted {run.name}"), run.axis("Measured - predicted"))
    _each_set(plot, run, "estimate", "residual")
    canvas.guide(plot, y=0)
    return canvas.finish(plot, "Residuals against predicted values")


def _each_set(plot: Axes, run: TrainingRun, x: str, y: str) -> None:
    """Thinned alike, so that a test set does not bury the others."""
    step = len(run.unseen) // (canvas.MOST_POINTS + 1) + 1
    for (label, rows), look in zip(run.sets.items(), LOOKS, strict=False):
        look = canvas.crowd(len(rows)) | look
        canvas.points(plot, rows[x][::step], rows[y][::step], label, **look)


def williams(run: TrainingRun) -> Markup:
    assert run.linear is not None
    fit, limit = run.result.table("linear_fit"), run.linear["critical_leverage"]
    plot = canvas.axes("Leverage h", "Standardised residual")
    canvas.points(plot, fit["leverage"], fit["standardised_residual"], "Training set", **LOOKS[0])
    if run.tested is not None:
        leverage = run.tested["relative_leverage"] * limit
        errors = run.tested["residual"] / (run.linear["s"] * np.sqrt(1 + leverage))
        canvas.points(plot, leverage, errors, "Test set", **LOOKS[1])
    canvas.guide(plot, x=limit)
    for bound in (-OUTLIER_LIMIT, OUTLIER_LIMIT):
        canvas.guide(plot, y=bound)
    plot.set(xlim=(0, 1.05 * max(limit, plot.get_xlim()[1])))
    plot.set(ylim=np.array([-1.1, 1.1]) * np.abs(plot.get_ylim()).max())
    return canvas.finish(plot, "Williams plot")


def coverage(run: TrainingRun) -> Markup:
    rows = run.unseen
    groups = {label: own["covered"] for label, own in run.sets.items()}
    if 0 < rows["in_domain"].sum() < len(rows):
        groups["In domain"] = rows["covered"][rows["in_domain"]]
        groups["Out of domain"] = rows["covered"][~rows["in_domain"]]
    if len(rows) >= ROWS_TO_SPLIT:
        thirds = np.array_split(rows.sort_values("estimate")["covered"].to_numpy(), 3)
        groups |= zip(["Lowest third", "Middle third", "Highest third"], thirds, strict=True)
    plot = canvas.axes("Measurements within the 90% interval", "", left=0.39)
    for place, (label, covered) in enumerate(groups.items()):
        colour = ORANGE if label == "Test set" else BLUE
        plot.plot(share_interval(covered.mean(), len(covered)), [place, place], color=colour)
        plot.plot(covered.mean(), place, "o", color=colour, markersize=6)
    plot.set_yticks(range(len(groups)), [f"{k} ({len(own):,})" for k, own in groups.items()])
    plot.tick_params("y", labelsize=8)
    plot.set(ylim=(len(groups) - 0.5, -0.5), xlim=(min(plot.get_xlim()[0], 0.7), 1.02))
    canvas.shares_on_x(plot)
    canvas.guide(plot, x=LEVEL)
    return canvas.finish(plot, "Coverage of the interval, by group")


def fixed_scrambling(run: TrainingRun) -> Markup:
    """With the descriptors of the real model."""
    assert run.linear is not None
    rounds = run.result.table("linear_scrambling")
    plot = canvas.axes("Kxy, correlation of descriptors and target", "R² and Q²")
    for key, real, name, colour in (("r2", "r2", "R²", BLUE), ("q2", "q2_loo", "Q²", ORANGE)):
        canvas.points(plot, rounds["kxy"], rounds[key], f"{name}, shuffled", color=colour)
        star = {"marker": "*", "markersize": 15 if key == "r2" else 10, "color": colour, "alpha": 1}
        canvas.points(plot, [run.linear["kxy"]], [run.linear[real]], f"{name}, real", **star)
    plot.set(ylim=(max(plot.get_ylim()[0], -1), 1.08))
    return canvas.finish(plot, "Y-scrambling with fixed descriptors")


def full_scrambling(run: TrainingRun) -> Markup:
    """With selection and fit repeated."""
    rounds = pd.DataFrame(run.metrics["scrambled"], dtype=float)
    plot = canvas.axes("R² of the fit", "Q² on left-out structures")
    canvas.points(plot, rounds["r2"], rounds["q2"], "Shuffled values", color=GREY)
    if run.scores["r2"] is not None:
        plot.axhline(run.scores["r2"], color=BLUE, label="Real model")
    plot.set(xlim=(min(plot.get_xlim()[0], 0), 1.03), ylim=(plot.get_ylim()[0] - 0.05, 1.05))
    return canvas.finish(plot, "Y-scrambling of the whole procedure")


def search_history(run: TrainingRun, trials: pd.DataFrame) -> Markup:
    plot = canvas.axes("Trial", run.axis(f"Inner {run.metrics['search']['metric'].upper()}"))
    complete, pruned = (trials[trials["state"] == state] for state in ("complete", "pruned"))
    canvas.points(plot, complete["trial"], complete["loss"], "Complete", color=BLUE)
    canvas.points(plot, pruned["trial"], pruned["loss"], "Stopped early", color=GREY)
    best = complete["loss"].cummin()
    plot.step(complete["trial"], best, where="post", color=ORANGE, label="Best so far", zorder=1)
    plot.locator_params("x", integer=True)
    return canvas.finish(plot, "The error of each trial of the search")
