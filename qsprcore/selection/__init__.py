"""Descriptor selectors, found by name in `SELECTORS`."""

from qsprcore.estimators import by_name
from qsprcore.selection.base import Selector

SELECTORS: dict[str, type[Selector]] = by_name()

__all__ = ["SELECTORS", "Selector"]
