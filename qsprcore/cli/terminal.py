"""Tables and numbers on the terminal. A user's text is never read as markup."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from qsprcore.wording import number

UNLIMITED_WIDTH = 10_000


def short_path(location: object) -> str:
    path = Path(str(location))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else location)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    columns = [Column(name, overflow="fold") for name in header]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*("-" if cell is None else str(cell) for cell in row))
    width = None if sys.stdout.isatty() else UNLIMITED_WIDTH
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def estimate_cells(row: dict[str, Any], name: str, unit: str | None = None) -> list[str | None]:
    """The value, the interval and the domain verdict."""
    lower, upper, inside = (row.get(f"{name}_{key}") for key in ("lower", "upper", "in_domain"))
    interval = None if lower is None else f"{number(lower)} to {number(upper)}"
    return [
        number(row[f"{name}_pred"], unit),
        interval,
        None if inside is None else "in" if inside else "out",
    ]
