"""Columns that a screen derives from predictions, found by name in `DERIVATIONS`."""

from qsprcore.derived.base import Derivation
from qsprcore.derived.glass import TgFromComposition, TgFromTm, Viscosity
from qsprcore.estimators import by_name

DERIVATIONS: dict[str, type[Derivation]] = by_name(TgFromTm, TgFromComposition, Viscosity)

__all__ = ["DERIVATIONS", "Derivation"]
