"""The templates, and what they may call. Every value is escaped unless it is `Markup`."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from qsprcore import wording
from qsprcore.report import comparison, search, verdict, words
from qsprcore.report.plots import canvas, explanation, library, validation
from qsprcore.report.screening import ScreenRun
from qsprcore.report.structures import drawing
from qsprcore.report.training import TrainingRun
from qsprcore.results import Result


def render(result: Result, names: Sequence[str]) -> dict[str, str]:
    """The pages of a run by name, each from the template of that name."""
    context = {
        "record": result.record,
        "run_name": result.folder.path.rpartition("/")[2],
        "t": TrainingRun(result) if result.is_trained else None,
        "s": ScreenRun(result) if result.is_screened else None,
        "subruns": {name: TrainingRun(run) for name, run in result.subruns.items()},
    }
    with canvas.house_style():
        return {name: _environment().get_template(name).render(context) for name in names}


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("qsprcore.report"),
        autoescape=True,
        undefined=StrictUndefined,
        optimized=False,  # a template is rendered once, so compiling it is the larger cost
    )
    filters: dict[str, Any] = {
        "number": wording.number,
        "counted": wording.counted,
        "settings": wording.settings,
        "rough": words.rough,
        "fixed": words.fixed,
        "percent": words.percent,
        "whole": "{:,}".format,
        "many": wording.many,
        "pretty_json": words.pretty_json,
    }
    environment.filters |= filters
    environment.globals |= {
        "words": words,
        "verdict": verdict,
        "comparison": comparison,
        "search": search,
        "validation": validation,
        "explanation": explanation,
        "library": library,
        "drawing": drawing,
        "MOST_POINTS": canvas.MOST_POINTS,
        "published_beside": wording.published_beside,
    }
    return environment
