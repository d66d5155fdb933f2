"""What all plots share. Margins are fixed, since a fitted layout draws every figure twice."""

import base64
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK = COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
GREY, PALE = "#6b7280", "#e5e7eb"
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": "--"}
SIZE = 4.2, 3.4
MOST_VECTOR_POINTS = 500
MOST_POINTS = 5000
LONGEST_LABEL = 56

STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "qsprcore",
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 5),
    "axes.titley": 1,  # or its place is searched for
    "axes.prop_cycle": cycler(color=COLOURS),
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": "black",
    "ytick.labelcolor": "black",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.2,
    "legend.borderaxespad": 0,
}


@contextmanager
def house_style() -> Iterator[None]:
    """The same plots whatever the user's own matplotlib settings are."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its own fonts
        yield


def axes(x_label: str, y_label: str, left: float = 0.17) -> Axes:
    plot = Figure(SIZE).add_axes((left, 0.14, 0.97 - left, 0.74))
    plot.set(xlabel=short(x_label), ylabel=short(y_label))
    plot.locator_params(nbins=5)
    return plot


def shares_on_x(plot: Axes) -> None:
    """Whole percentages, with no tick at a 2.5% that would read as 2%."""
    plot.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
    plot.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def short(text: str) -> str:
    """Printable, as XML demands, and cut in the middle so that a unit at its end stays."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    half = LONGEST_LABEL // 2 - 6
    return text if len(text) <= LONGEST_LABEL else f"{text[:half]}…{text[-half:]}"


def crowd(count: int) -> dict[str, Any]:
    """The look of `count` points: many are small and faint, and become a bitmap."""
    if count > MOST_VECTOR_POINTS:
        return {"markersize": 2.5, "alpha": 0.4, "rasterized": True}
    return {"markersize": 4.5, "alpha": 0.75}


def points(plot: Axes, x: ArrayLike, y: ArrayLike, label: str, **style: Any) -> None:
    """A scatter of at most `MOST_POINTS`, taken at even steps."""
    x, y = np.asarray(x), np.asarray(y)
    if len(x):
        step = len(x) // (MOST_POINTS + 1) + 1
        look: dict[str, Any] = {"marker": "o", "markeredgewidth": 0} | crowd(len(x)) | style
        plot.plot(x[::step], y[::step], linestyle="none", label=label, **look)


def guide(plot: Axes, x: float | None = None, y: float | None = None) -> None:
    if x is not None:
        plot.axvline(x, **GUIDE)
    if y is not None:
        plot.axhline(y, **GUIDE)


def diagonal(plot: Axes) -> None:
    """Equal limits on both axes, and the line on which they agree."""
    ends = [*plot.get_xlim(), *plot.get_ylim()]
    limits = min(ends), max(ends)
    plot.plot(limits, limits, **GUIDE)
    plot.set(xlim=limits, ylim=limits)


def finish(plot: Axes, description: str) -> Markup:
    """The image, with a legend above the plot if anything in it has a label."""
    if labels := plot.get_legend_handles_labels()[1]:
        columns = 3 if len(labels) == 3 and sum(map(len, labels)) <= 40 else 2
        legend = plot.legend(loc="lower right", bbox_to_anchor=(1, 1.01), ncols=columns)
        for handle in filter(None, legend.legend_handles):
            handle.set(alpha=1, rasterized=False)
    svg, figure = io.StringIO(), plot.get_figure(root=True)
    assert figure is not None
    figure.savefig(svg, format="svg", dpi=170, metadata={"Date": None, "Creator": None})
    return image(re.sub(r"\n +", "\n", svg.getvalue()), description)


def image(svg: str, description: str) -> Markup:
    """In an `img`, a drawing can run no script, fetch nothing, and share no id with the page."""
    data = base64.b64encode(svg.encode()).decode()
    return Markup('<img src="data:image/svg+xml;base64,{}" alt="{}">').format(data, description)
