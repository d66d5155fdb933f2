"""Descriptor selectors, found by name in `SELECTORS`."""

from qsprcore.estimators import by_name
from qsprcore.selection.all_subsets import AllSubsets
from qsprcore.selection.base import Selector
from qsprcore.selection.filters import CorrelationFilter, VarianceFilter
from qsprcore.selection.heuristic import Heuristic
from qsprcore.selection.tree import TreeSelector

SELECTORS: dict[str, type[Selector]] = by_name(
    VarianceFilter,
    CorrelationFilter,
    AllSubsets,
    Heuristic,
    TreeSelector,
)

__all__ = ["SELECTORS", "Selector"]
