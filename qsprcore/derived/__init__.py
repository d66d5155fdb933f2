"""Columns that a screen derives from predictions, found by name in `DERIVATIONS`."""

from qsprcore.derived.base import Derivation
from qsprcore.derived.glass import TgFromComposition, TgFromTm, Viscosity
from qsprcore.derived.hildebrand import Hildebrand
from qsprcore.derived.miscibility import Miscibility
from qsprcore.derived.polymer import PolymerHildebrand
from qsprcore.estimators import by_name

DERIVATIONS: dict[str, type[Derivation]] = by_name(
    TgFromTm, TgFromComposition, Viscosity, Hildebrand, PolymerHildebrand, Miscibility
)

__all__ = ["DERIVATIONS", "Derivation"]
