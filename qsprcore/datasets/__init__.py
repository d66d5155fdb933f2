"""Named data sets: their cards, their checked downloads, and their rows."""

from qsprcore.datasets.card import Card, cards
from qsprcore.datasets.source import open_source

__all__ = ["Card", "cards", "open_source"]
