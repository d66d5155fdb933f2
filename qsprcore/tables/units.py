"""Names of units, conversions between them, and units written in a header."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qsprcore.errors import InputError


class Unit(NamedTuple):
    """`value * scale + offset` is in kelvin or in kJ/mol."""

    quantity: str
    spellings: str
    scale: float
    offset: float = 0.0


_DEGREES = r"(°|deg(rees?)?\.?)?"
_PER_MOLE = r"(/|per|[.·⋅*])?mole?(\^?-1)?"

UNITS = {
    "K": Unit("temperature", rf"{_DEGREES}(k|kelvins?)", 1),
    "C": Unit("temperature", rf"{_DEGREES}(c|celsius|centigrade)|oc", 1, 273.15),
    "F": Unit("temperature", rf"{_DEGREES}(f|fahrenheit)", 5 / 9, 459.67 * 5 / 9),
    "kJ/mol": Unit("molar energy", rf"kj{_PER_MOLE}", 1),
    "J/mol": Unit("molar energy", rf"j{_PER_MOLE}", 1e-3),
    "kcal/mol": Unit("molar energy", rf"kcal{_PER_MOLE}", 4.184),
    "cal/mol": Unit("molar energy", rf"cal{_PER_MOLE}", 4.184e-3),
    "eV": Unit("molar energy", "ev", 96.48533212),
    "hartree": Unit("molar energy", "hartrees?", 2625.4996395),
}

_NO_POWER = re.compile("[^¹²³⁰-⁻]+")  # folding would turn 10³ into 103
_BRACKETED = re.compile(r"(.*?)[(\[]([^()\[\]]+)[)\]]\s*")
_TEMPERATURE_NAME = re.compile(
    r"(?i)(^|[^a-z])(t[mgbcf]?|[mbf]\.?pt?|temp\w*|melt\w*|boil\w*|glass|point|tfus)([^a-z]|$)"
)
_NOT_IN_THE_UNIT = re.compile(r"(?i)\W*(log|ln(?![a-z])|(n|num|count)\W*$)")


@lru_cache(maxsize=256)
def normalise_unit(text: str) -> str:
    """The usual name of a unit: `C` for `°C`, `degC` or `celsius`. An unknown one is kept."""
    key = unicodedata.normalize("NFKC", re.sub("[º˚]", "°", text)).replace("\u2212", "-")
    key = re.sub(r"[\s_]", "", key).lower()
    known = (name for name, unit in UNITS.items() if re.fullmatch(unit.spellings, key))
    return next(known, text.strip())


def convertible(from_unit: str, to_unit: str) -> bool:
    """Whether `convert` can go between two normalised units."""
    if from_unit in UNITS and to_unit in UNITS:
        return UNITS[from_unit].quantity == UNITS[to_unit].quantity
    return unicodedata.normalize("NFKC", from_unit) == unicodedata.normalize("NFKC", to_unit)


def convert(values: ArrayLike, from_unit: str, to_unit: str) -> np.ndarray:
    """Temperatures (not their differences) or molar energies in another unit."""
    source, target = normalise_unit(from_unit), normalise_unit(to_unit)
    numbers = np.asarray(values, dtype=np.float64)
    if not convertible(source, target):
        raise InputError(
            f"Cannot convert {from_unit!r} to {to_unit!r}. Temperatures and molar energies "
            f"convert among their own kind: {', '.join(UNITS)}."
        )
    if source == target or source not in UNITS:
        return numbers
    old, new = UNITS[source], UNITS[target]
    return (numbers * old.scale + old.offset - new.offset) / new.scale


def unit_in_header(header: str) -> str | None:
    """The unit in `Tg (K)`, `mp [°C]`, `tm_K` or `hvap_kJ_mol`, but none in `n_C` or `log(K)`."""
    header = header.replace("º", "°")
    header = _NO_POWER.sub(lambda part: unicodedata.normalize("NFKC", part[0]), header)
    if bracketed := _BRACKETED.fullmatch(header):
        name, unit = bracketed[1], normalise_unit(bracketed[2])
        is_unit = unit in UNITS or re.search(r"[^\W\d](\^?\d)?\s?/\s?[^\W\d]", unit)
        return unit if is_unit and not _NOT_IN_THE_UNIT.match(name) else None
    for gap in re.finditer(r"[\s_/,.-]+|(?=°)|(?<=[a-z])(?=[KCF]$)", header):
        name, written = header[: gap.start()], header[gap.end() :]
        # A bare letter could be an element, a rate constant or a label.
        is_clear = len(written) > 2 or "°" in written or _TEMPERATURE_NAME.search(name)
        if normalise_unit(written) in UNITS and is_clear and not _NOT_IN_THE_UNIT.match(name):
            return normalise_unit(written)
    return None
