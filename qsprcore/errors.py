"""The errors that qsprcore raises on purpose."""

import importlib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")

MAX_LISTED_NAMES = 30


class QsprError(Exception):
    """A failure with a message for the user. The command line exits with status 1."""


class InputError(QsprError, ValueError):
    """The request or its input is unusable. The command line exits with status 2."""


class MoleculeError(QsprError):
    """One molecule cannot be handled. It becomes that row's reason, and the run goes on."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a name that is not one of `valid`, with the nearest match."""
    names = list(valid)
    if not names:
        return InputError(f"Unknown {kind} {name!r}. There is none to choose from.")
    close = get_close_matches(name, names, n=1) or get_close_matches(name.lower(), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    listed = ", ".join(names[:MAX_LISTED_NAMES])
    more = ", ..." if len(names) > MAX_LISTED_NAMES else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Valid: {listed}{more}.")


def look_up(kind: str, name: str, table: Mapping[str, T]) -> T:
    if name not in table:
        raise unknown(kind, name, table)
    return table[name]


def missing_extra(needed_for: str, extra: str) -> InputError:
    return InputError(
        f"{needed_for} needs the {extra!r} extra: pip install '.[{extra}]' in the qsprcore source."
    )


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say in one line how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise missing_extra(module, extra) from error
