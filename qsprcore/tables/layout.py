"""How a text file is laid out: its separator, its header and where its data starts."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from qsprcore.errors import InputError
from qsprcore.tables.files import File, read_head
from qsprcore.tables.header import COMMENT, SAMPLE_ROWS, filled, find_header
from qsprcore.tables.smiles_column import looks_like_smiles
from qsprcore.tables.table import distinct_names

SMILES_SUFFIXES = (".smi", ".smiles", ".cxsmiles", ".ism", ".can")
SPACES = " "
NO_SEPARATOR = "\x1f"
SEPARATOR_SAMPLE_LINES = 300

_WORD = re.compile(r"\S+(?:[ \t]\|[^|]*\|(?=\s|$))?")  # with its CXSMILES extension, if any


@dataclass(frozen=True)
class Layout:
    file: File
    encoding: str
    separator: str
    names: list[str]
    skipped_lines: int
    estimated_rows: int | None


def find_layout(file: File, smiles: str | None) -> Layout:
    head = read_head(file)
    lines = head.text.removesuffix("\n").split("\n")
    sample = [f"{line}\n" for line in lines[:SAMPLE_ROWS]]
    is_smiles_file = file.suffix in SMILES_SUFFIXES
    try:
        uncommented = [line for line in sample if not COMMENT.match(line)]
        separator = _find_separator(uncommented[:SEPARATOR_SAMPLE_LINES], is_smiles_file)
        rows, starts = _split(sample, separator)
    except csv.Error as error:
        raise InputError(f"{file} has a quote that is never closed, or is no table.") from error
    if not any(map(filled, rows)):
        raise InputError(f"{file} is empty.")
    header = find_header(rows, smiles)
    names = header.names
    widest = max(map(len, rows[header.first_data_row :]), default=len(names))
    if separator == SPACES and len(names) > max(widest, 2):
        raise InputError(
            f"Spaces separate the columns of {file}, but its header has {len(names)} words and "
            f"its rows {widest}. Use tabs or commas, or column names without spaces."
        )
    if not header.written and names[0] == "smiles" and (is_smiles_file or separator == SPACES):
        others = [] if separator == SPACES else [""] * (len(names) - 2)
        names = distinct_names(["smiles", "name", *others])
    if len(names) == 1:
        if is_smiles_file:
            names, separator = distinct_names([*names, "name"]), SPACES
        elif sum(len(row) > 1 for row in rows[header.first_data_row :]) * 2 < len(rows):
            separator = NO_SEPARATOR
    skipped = starts[header.first_data_row]
    data_lines = sum(1 for line in lines[skipped:] if line.strip(f" \t{separator}"))
    rows_in_all = round(data_lines / head.share) if head.share else None
    return Layout(file, head.encoding, separator, names, skipped, rows_in_all)


def split_words(line: str, width: int) -> list[str]:
    """At most `width` fields of a line, with a CXSMILES extension kept in its SMILES."""
    words = list(_WORD.finditer(line))
    rest = [line[words[width - 1].start() :].strip()] if len(words) >= width else []
    return [word[0] for word in words[: width - 1]] + rest


def _split(lines: Sequence[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the number of lines before each of them and before the end."""
    if separator == SPACES:
        return [_WORD.findall(line) for line in lines], list(range(len(lines) + 1))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, starts = [], [0]
    for row in reader:
        rows.append(row)
        starts.append(reader.line_num)
    return rows, starts


def _find_separator(lines: Sequence[str], is_smiles_file: bool) -> str:
    """The separator that sets most molecules apart, and then gives the most even rows."""

    def score(separator: str) -> tuple[float, int]:
        # Line by line, so that a stray quote cannot hide the rows below it.
        rows = [_split([line], separator)[0][0] for line in lines if line.strip()] or [[]]
        molecules = [row for row in rows if any(map(looks_like_smiles, row))]
        width = Counter(map(len, molecules or rows)).most_common(1)[0][0]
        if separator == SPACES and is_smiles_file:
            return len(molecules), 1
        if width == 1:
            # One space or bar in a list of molecules is a typing error, not a second column.
            return (-1 if separator in (SPACES, "|") else len(molecules)), 0
        if separator == SPACES:
            # Splitting at spaces also splits at tabs, and finds the "C" of a title's "Vitamin C".
            return len(molecules) / 2, 1
        return len(molecules), sum(len(row) == width for row in rows)

    return max([",", "\t", ";", "|", SPACES], key=score)
