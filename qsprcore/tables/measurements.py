"""Whole columns of numbers as people write them."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from qsprcore.errors import InputError
from qsprcore.tables.cells import EMPTY, Cell, decimal_mark, is_ambiguous, parse_cell, to_float
from qsprcore.tables.units import UNITS, convert, convertible, normalise_unit, unit_in_header

Column: TypeAlias = pa.Array | pa.ChunkedArray

MAX_LEAP = 100

_PLAIN_NUMBER = r"^-?\d+(\.\d+)?([eE][-+]?\d+)?$"
_DIFFERENCE = re.compile(r"(?i)delta|δ|diff|shift|resid|error|^d_?t")


class Measurements(NamedTuple):
    """A column's values in `unit`. A rejected cell is NaN, and has a reason."""

    values: np.ndarray
    reasons: list[str | None]
    unit: str | None


def read_measurements(cells: Column, *, column: str, unit: str | None) -> Measurements:
    """Read a whole target column.

    A range gives its midpoint, and `~95` and `95 ± 2` give 95. A cell with a unit of its own is
    converted to the column's. Limits (`>300`), words, blanks, infinities and temperatures below
    0 K are rejected. A reason is a kind of fault, then a colon and the cell.

    Parameters
    ----------
    column
        The column's header. It is used in messages, and may give the unit.
    unit
        The unit of the column. By default, the one that the header or else the cells state.
    """
    stated = unit_in_header(column)
    unit = normalise_unit(unit) if unit else stated
    if stated in UNITS and unit in UNITS and stated != unit:
        raise InputError(
            f"The unit is given as {unit}, but the header {column!r} says {stated}. "
            "The unit is that of the column as it is written: correct one of the two."
        )
    values, problems, unit = _read(cells, column, unit, whole_column=True)
    if unit and convertible(unit, "K") and not _DIFFERENCE.search(column):
        too_cold = np.flatnonzero(convert(values, unit, "K") < 0)
        values[too_cold] = np.nan
        problems.update(dict.fromkeys(too_cold.tolist(), "below 0 K"))
    return Measurements(values, _reasons(cells, problems), unit)


def read_numbers(cells: Column, *, column: str) -> tuple[np.ndarray, list[str | None]]:
    """Read a feature column, or a chunk of one. A blank or `n/a` is NaN with no reason.

    Only the header can give the unit, so that a cell means the same in whatever chunk it falls.
    """
    values, problems, _ = _read(cells, column, unit_in_header(column), whole_column=False)
    return values, _reasons(cells, {row: why for row, why in problems.items() if why != EMPTY})


def _reasons(cells: Column, problems: dict[int, str]) -> list[str | None]:
    reasons: list[str | None] = [None] * len(cells)
    written = cells.take(pa.array(list(problems), pa.int64())).to_pylist()
    for (row, problem), cell in zip(problems.items(), written, strict=True):
        reasons[row] = "no value" if problem == EMPTY else f"{problem}: {str(cell).strip()!r:.60}"
    return reasons


def _read(
    cells: Column, column: str, unit: str | None, *, whole_column: bool
) -> tuple[np.ndarray, dict[int, str], str | None]:
    """The values, the problem of each row that has one, and the unit."""
    if pa.types.is_temporal(cells.type) or pa.types.is_nested(cells.type):
        raise InputError(f"Column {column!r} holds {cells.type}, not numbers.")
    try:
        values = np.asarray(cells.cast(pa.float64(), safe=False)).copy()
        problems = dict.fromkeys(np.flatnonzero(np.isnan(values)).tolist(), EMPTY)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        values, problems, unit = _read_texts(cells.cast(pa.string()), column, unit, whole_column)
    infinite = np.flatnonzero(np.isinf(values))
    values[infinite] = np.nan
    return values, problems | dict.fromkeys(infinite.tolist(), "not finite"), unit


def _read_texts(
    texts: Column, column: str, unit: str | None, whole_column: bool
) -> tuple[np.ndarray, dict[int, str], str | None]:
    """Parse each distinct cell once."""
    texts = pc.ascii_trim_whitespace(texts.fill_null(""))
    # With no comma about, plain numbers are not in doubt: Arrow reads them, and "0" stands in.
    no_commas = not pc.any(pc.match_substring(texts, ",")).as_py()
    is_plain = pc.and_(pc.match_substring_regex(texts, _PLAIN_NUMBER), no_commas)
    plain_values = np.asarray(pc.if_else(is_plain, texts, "0").cast(pa.float64()))
    others = pc.if_else(is_plain, "0", texts)
    distinct = pc.unique(others)
    places = np.asarray(pc.index_in(others, distinct))
    cells = [parse_cell(text) for text in distinct.to_pylist()]
    mixed_units = False
    if unit is None and whole_column:
        unit, mixed_units = _unit_in_cells(cells, np.bincount(places))
    mark = "." if no_commas else _column_decimal_mark(cells, column, whole_column)
    results = [_value(cell, mark, unit, mixed_units) for cell in cells]
    values = plain_values + np.array([np.nan if isinstance(r, str) else r for r in results])[places]
    rejected = np.flatnonzero(np.isnan(values)).tolist()
    return values, {row: str(results[places[row]]) for row in rejected}, unit


def _unit_in_cells(cells: Sequence[Cell], counts: np.ndarray) -> tuple[str | None, bool]:
    """The commonest unit, and whether others that convert to it occur too."""
    units: Counter[str] = Counter()
    with_numbers = 0
    for cell, count in zip(cells, counts.tolist(), strict=True):
        with_numbers += count if cell.numbers else 0
        if cell.unit:
            units[cell.unit] += count
    # Unknown words after a few numbers are remarks, not the column's unit.
    likely = [unit for unit, n in units.most_common() if unit in UNITS or 2 * n > with_numbers]
    if not likely:
        return None, False
    return likely[0], any(convertible(other, likely[0]) for other in likely[1:])


def _column_decimal_mark(cells: Sequence[Cell], column: str, whole_column: bool) -> str:
    """The mark for numbers such as `1,234`, which do not show their own."""
    numbers = [number for cell in cells for number in cell.numbers]
    clear = {number: mark for number in numbers if (mark := decimal_mark(number))}
    shown = set(clear.values())
    mark = "," if shown == {","} else "."
    largest = max((abs(to_float(*reading)) for reading in clear.items()), default=0.0)
    for number in filter(is_ambiguous, numbers):
        # One slip of the hand among small numbers must not make a value a thousand times larger.
        # And another chunk, without these decimal commas, would read 1.234 as a little over one.
        as_thousands = (
            len(shown) == 1
            and abs(to_float(number, mark)) < MAX_LEAP * largest
            and (whole_column or mark == ".")
        )
        if mark not in number and not as_thousands:
            raise InputError(
                f"In column {column!r}, {number!r} may mean {number.replace(',', '.')} or "
                f"{re.sub('[.,]', '', number)}, and the other cells do not tell which. "
                "Write the column with a decimal point and no thousands separator."
            )
    return mark


def _value(cell: Cell, mark: str, unit: str | None, mixed_units: bool) -> float | str:
    """The cell's value in `unit`, or its problem."""
    if cell.problem:
        return cell.problem
    try:
        ends = [to_float(number, decimal_mark(number) or mark) for number in cell.numbers]
    except ValueError:
        return "not a number"
    if ends[0] > ends[-1] and ends[0] > 0:  # a date, or 120-2 for 120-122
        return "a range that runs backwards"
    value = ends[0] if len(ends) == 1 else (ends[0] + ends[1]) / 2
    if not math.isfinite(value):
        return "not finite"
    if cell.unit is None:
        return "no unit, in a column of several units" if mixed_units else value
    if cell.unit == unit:
        return value
    if unit is None:
        return "text after the number"
    if not convertible(cell.unit, unit):
        return f"not in {unit}"
    return float(convert(value, cell.unit, unit))
