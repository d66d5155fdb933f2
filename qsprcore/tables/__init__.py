"""Reading and writing tables of molecules, and the numbers and units in their cells."""

from qsprcore.tables.measurements import Measurements, read_measurements, read_numbers
from qsprcore.tables.opening import open_table
from qsprcore.tables.table import Chunk, Table
from qsprcore.tables.units import convert, normalise_unit
from qsprcore.tables.writing import write_csv

__all__ = [
    "Chunk",
    "Measurements",
    "Table",
    "convert",
    "normalise_unit",
    "open_table",
    "read_measurements",
    "read_numbers",
    "write_csv",
]
