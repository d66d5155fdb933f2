"""One cell of text as a measurement: a number or a range, and perhaps a unit."""

import re
from typing import NamedTuple

from qsprcore.tables.units import normalise_unit

EMPTY = "empty"

_SPELLINGS = str.maketrans(
    {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}  # the full-width forms
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u00a0\u2009\u202f", " ")
    | dict.fromkeys("\u2248\u223c", "~")
    | {"\u2019": "'"}
)
_NUMBER = (
    r"[-+]?(?:\d{1,3}(?:[ ']\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*\.?|[.,]\d+)(?:e[-+]?\d+)?"
)
_UNIT = r"(?:[^\W\d]|[°˚%℃℉])[^±]*?"
_MEASUREMENT = re.compile(
    rf"""(?:~|ca?\.|ca|approx\.?|about)?\s*(?P<low>{_NUMBER})
    (?: (?:\s*(?P<low_unit>°?\s?[CKF]))?\s*(?P<dash>-|to|~|\.\.\.?)\s*~?(?P<high>{_NUMBER})
      | \s*(?:±|\+/?-)\s*{_NUMBER}
    )?\s*(?P<unit>{_UNIT})?""",
    re.VERBOSE | re.IGNORECASE,
)
_LIMIT = re.compile(r"(?i)[<>≤≥]|(above|below|over|under)\b|.*\d\s*\+$")
_NOT_MELTING = re.compile(r"(?i)\b(d|dec|decomp\w*|subl?|sublim\w*)\b|\d(d|dec)\b")
_MISSING = re.compile(r"(?i)[-?.]*|#?n\W?[ad]\.?|nan|null|none")
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    ".": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?(e[-+]?\d+)?", re.IGNORECASE),
    ",": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?(e[-+]?\d+)?", re.IGNORECASE),
}
MAX_CELL_LENGTH = 100


class Cell(NamedTuple):
    """A cell's one or two numbers as written, or why it has none."""

    numbers: tuple[str, ...] = ()
    unit: str | None = None
    problem: str | None = None


def parse_cell(text: str) -> Cell:
    text = (text if text.isascii() else text.translate(_SPELLINGS)).strip().removeprefix("'")
    match = _MEASUREMENT.fullmatch(text) if len(text) <= MAX_CELL_LENGTH else None
    if match is None or (match["unit"] and _NOT_MELTING.search(text)):
        return Cell(problem=_problem(text))
    low, high = match["low"], match["high"]
    units = {normalise_unit(unit) for unit in match.group("low_unit", "unit") if unit}
    if len(units) > 1:
        return Cell(problem="a range in two units")
    if high and low[0] == "-" and high[0].isdigit() and f"{low}-{high}" in text:
        return Cell(problem="a range whose second sign is unclear")
    return Cell((low, high) if high else (low,), units.pop() if units else None)


def _problem(text: str) -> str:
    if _MISSING.fullmatch(text):
        return EMPTY
    if text.lstrip("+-").lower() in ("inf", "infinity"):
        return "not finite"
    if _LIMIT.match(text):
        return "a limit, not a value"
    return "decomposes or sublimes" if _NOT_MELTING.search(text) else "not a number"


def is_ambiguous(number: str) -> bool:
    """Whether the mark may be a decimal or a thousands separator, as in `1,234`."""
    return bool(_THOUSANDS_OR_DECIMAL.fullmatch(number))


def decimal_mark(number: str) -> str | None:
    """The decimal mark that a number shows its writer to use, if it does."""
    if is_ambiguous(number):
        return None
    digits = number.replace(" ", "").replace("'", "")
    fitting = [mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(digits)]
    return fitting[0] if len(fitting) == 1 else None


def to_float(number: str, mark: str) -> float:
    """Raises ValueError if the number is not written with this decimal mark."""
    digits = number.replace(" ", "").replace("'", "")
    if not _GROUPED[mark].fullmatch(digits):
        raise ValueError(number)
    return float(digits.replace("," if mark == "." else ".", "").replace(",", "."))
