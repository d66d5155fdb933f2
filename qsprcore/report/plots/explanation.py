"""Plots of what a model has learnt."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from qsprcore.report import words
from qsprcore.report.plots import canvas
from qsprcore.report.training import TrainingRun

SERIES_PANELS = {
    "Hydroxyl groups": ["alkanes", "primary alcohols", "diols", "triols"],
    "Isomeric alcohols": ["primary alcohols", "secondary alcohols", "tertiary alcohols"],
    "Ethers and carbonyl compounds": ["ethers", "ketones", "aldehydes", "esters"],
    "Carboxylic acids": ["monoacids", "diacids", "triacids"],
}
MOST_NUMBERED = 15


def selection_path(path: Sequence[Mapping[str, Any]]) -> Markup:
    plot = canvas.axes("Descriptors", "R² and Q²")
    sizes = [len(step["columns"]) for step in path]
    for key, label, style in (("r2", "R² of the fit", "o-"), ("q2", "Q² leave-one-out", "s--")):
        plot.plot(sizes, [step[key] for step in path], style, label=label)
    plot.locator_params("x", integer=True)
    return canvas.finish(plot, "Fit against the number of descriptors")


def ensemble_size(run: TrainingRun, curves: Mapping[str, pd.Series]) -> Markup:
    plot = canvas.axes("Trees in the ensemble, at most", run.axis("MAE"))
    for label, curve in curves.items():
        plot.plot(curve.index, curve, "o-", label=canvas.short(label))
    plot.locator_params("x", integer=True)
    return canvas.finish(plot, "Error against the size of the ensemble")


def neuron_map(
    outputs: list[list[float]],
    label: str,
    new: Mapping[int, float],
    occupied: Sequence[Sequence[int]] = (),
) -> Markup:
    """A counter-propagation map. `new` has predictions by number: each is its neuron's output."""
    grid, plot = np.array(outputs), canvas.axes("", "", left=0.03)
    mesh = plot.pcolormesh(grid, cmap="RdYlBu_r", rasterized=True)
    plot.figure.colorbar(mesh, ax=plot, label=canvas.short(label))
    if occupied:
        plot.plot(*(np.array(occupied) + 0.5).T[::-1], ".k", markersize=3, label="Training set")
    placed = defaultdict(list)
    for number, value in new.items():
        placed[divmod(np.abs(grid - value).argmin(), len(grid))].append(str(number))
    centres = np.array(list(placed)).reshape(-1, 2)[:, ::-1] + 0.5
    if len(new) > MOST_NUMBERED:
        plot.plot(*centres.T, "ok", markerfacecolor="none", markersize=9, label="New compounds")
    else:
        box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "linewidth": 0.5}
        for (x, y), numbers in zip(centres, placed.values(), strict=True):
            plot.text(x, y, ",".join(numbers), ha="center", va="center", size=7, bbox=box)
    plot.set_axis_off()
    plot.set_aspect("equal")
    return canvas.finish(plot, "The output map of the network")


def series(run: TrainingRun, table: pd.DataFrame, names: Sequence[str]) -> Markup:
    plot = canvas.axes("Carbon atoms", words.with_unit(run.name, run.unit))
    for name, colour in zip(names, canvas.COLOURS, strict=False):
        rows = table[table["series"] == name]
        outside = rows[rows["in_domain"].eq(False)]
        plot.plot(rows["carbons"], rows["predicted"], color=colour, label=name.capitalize())
        plot.plot(outside["carbons"], outside["predicted"], "x", color=colour)
        plot.plot(rows["carbons"], rows["observed"], "o", color=colour, markersize=5)
        if "baseline" in rows:
            plot.plot(rows["carbons"], rows["baseline"], "--", color=colour, linewidth=0.8)
    plot.locator_params("x", integer=True)
    return canvas.finish(plot, f"Predictions against carbon number for {', '.join(names)}")
