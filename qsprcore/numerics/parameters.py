"""Checks of numeric parameters."""

from math import inf
from numbers import Integral, Real
from typing import Any

from qsprcore.errors import InputError


def check_whole(estimator: Any, parameter: str, low: int = 1, high: float = inf) -> None:
    _check(estimator, parameter, Integral, "a whole number", low, high)


def check_number(estimator: Any, parameter: str, low: float = 0, high: float = inf) -> None:
    _check(estimator, parameter, Real, "a number", low, high)


def _check(estimator: Any, parameter: str, kind: Any, words: str, low: float, high: float) -> None:
    value = getattr(estimator, parameter)
    if isinstance(value, bool) or not (
        isinstance(value, kind) and low <= value <= high and value < inf
    ):
        bounds = f"from {low:g}" + (f" to {high:g}" if high < inf else "")
        raise InputError(f"{estimator.name}: {parameter} must be {words} {bounds}, not {value!r}.")
