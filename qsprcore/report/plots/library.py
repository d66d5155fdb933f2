"""Plots of a screened library, from its sample."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes

from qsprcore.predictor.transforms import TRANSFORMS
from qsprcore.report import words
from qsprcore.report.plots import canvas
from qsprcore.report.plots.canvas import BLUE, ORANGE, PALE
from qsprcore.report.screening import ScreenRun


def distribution(run: ScreenRun, name: str) -> Markup:
    scaled, axis = _scale(run, name)
    values, inside = scaled(run.values(name).to_numpy()), run.inside(name)
    plot = canvas.axes(axis, "Molecules in the sample" if run.is_sampled else "Molecules")
    counts, edges = np.histogram(values, int(np.clip(2 * len(values) ** 0.5, 5, 40)))
    if not inside.all():
        plot.stairs(counts, edges, fill=True, color=ORANGE, label="Out of domain")
    if inside.any():
        label = None if run.estimates[name]["in_domain"] is None else "In domain"
        plot.stairs(
            np.histogram(values[inside], edges)[0], edges, fill=True, color=BLUE, label=label
        )
    plot.locator_params("y", integer=True)
    return canvas.finish(plot, f"Distribution of {name}")


def insubria(run: ScreenRun, name: str) -> Markup:
    """Prediction against leverage, or against novelty for a model that has no leverage."""
    scaled, axis = _scale(run, name)
    model, values = run.models[name], run.values(name)
    if limit := model["critical_leverage"]:
        plot = canvas.axes("Leverage h", axis)
        distance = run.sample[f"{name}_leverage"][values.index]
    else:
        plot = canvas.axes("Fragments that training never saw", axis)
        canvas.shares_on_x(plot)
        distance, limit = (
            pd.Series(model["novelty"], model["rows"]),
            model["domain"]["novelty_limit"],
        )
    plot.axhspan(*scaled(model["range"]), color=PALE, linewidth=0, label="Training range")
    _by_domain(plot, distance, scaled(values[distance.index]), run.inside(name)[distance.index])
    canvas.guide(plot, x=limit)
    widest = np.max([limit, *distance])
    plot.set(xlim=(-0.03 * widest, 1.06 * widest))
    return canvas.finish(plot, f"Insubria plot of {name}")


def agreement(run: ScreenRun, pair: dict[str, Any]) -> Markup:
    (first, second), rows = pair["names"], pair["points"]
    plot = canvas.axes(run.axis(first), words.with_unit(second, run.unit(first)))
    _by_domain(plot, rows["x"], rows["y"], rows["inside"])
    canvas.diagonal(plot)
    return canvas.finish(plot, f"{second} against {first}")


def _scale(run: ScreenRun, name: str) -> tuple[Callable[[Any], Any], str]:
    """A model of a logarithm is plotted on that scale: the function, and the axis label."""
    transform = run.models.get(name, {}).get("transform", "none")
    logarithm = f"{name}, in {transform}({run.unit(name) or name})"
    return TRANSFORMS[transform].forward, run.axis(name) if transform == "none" else logarithm


def _by_domain(plot: Axes, x: pd.Series, y: pd.Series, inside: pd.Series) -> None:
    look = canvas.crowd(len(x))
    canvas.points(plot, x[~inside], y[~inside], "Out of domain", color=ORANGE, marker="D", **look)
    canvas.points(plot, x[inside], y[inside], "In domain", color=BLUE, **look)
