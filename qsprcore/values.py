"""Option values as typed on a command line."""

from contextlib import suppress

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def typed(text: str) -> bool | int | float | str | None:
    """`3` as an int, `1e-3` as a float, `true` and `none` as such, and anything else as text."""
    text = text.strip()
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text)
