"""What featurizers, selectors and learners share: names, options, and a form as plain data.

An estimator's stored form is its constructor arguments and its fitted attributes (those that end
in an underscore). Both may hold only JSON values, NumPy arrays, other estimators, and lists and
dictionaries of those. Whatever else it needs is rebuilt from those in a `cached_property`.
"""

import hashlib
import inspect
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.base import BaseEstimator

from qsprcore.errors import look_up, unknown
from qsprcore.values import typed


class Estimator(BaseEstimator):
    name: ClassVar[str]

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if not self._is_cache(key)}

    def forget_caches(self) -> None:
        for key in list(filter(self._is_cache, vars(self))):
            delattr(self, key)

    def _is_cache(self, attribute: str) -> bool:
        return isinstance(getattr(type(self), attribute, None), cached_property)


E = TypeVar("E", bound=Estimator)


def by_name(*classes: type[E]) -> dict[str, type[E]]:
    return {cls.name: cls for cls in classes}


def build(kind: str, name: str, table: Mapping[str, type[E]], options: Mapping[str, Any]) -> E:
    """The named estimator. An unknown name or option is an error that lists the valid ones."""
    cls = look_up(kind, name, table)
    valid = cls().get_params(deep=False)
    for option in options:
        if option not in valid:
            raise unknown(f"{name} parameter", option, valid)
    return cls(**options)


def to_data(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """`value` as JSON. Its arrays are added to `arrays`, and referred to by name."""
    match value:
        case Estimator():
            fitted = {key: item for key, item in value.__getstate__().items() if key.endswith("_")}
            return {
                "$estimator": value.name,
                "parameters": to_data(value.get_params(deep=False), arrays),
                "fitted": to_data(fitted, arrays),
            }
        case np.ndarray():
            key = f"array{len(arrays)}"
            arrays[key] = value
            return {"$array": key}
        case float() | np.floating() if not np.isfinite(value):
            return {"$float": str(value)}
        case np.generic():
            return value.item()
        case dict():
            return {key: to_data(item, arrays) for key, item in value.items()}
        case list() | tuple():
            return [to_data(item, arrays) for item in value]
    return value


def digest(value: Any) -> str:
    """A hash of the stored form."""
    arrays: dict[str, np.ndarray] = {}
    hashed = hashlib.sha256(repr(to_data(value, arrays)).encode())
    for array in arrays.values():
        hashed.update(np.ascontiguousarray(array).data)
    return hashed.hexdigest()


def from_data(data: Any, arrays: Mapping[str, np.ndarray], table: Mapping[str, type[E]]) -> Any:
    """The inverse of `to_data`. Only the classes in `table` can be made."""
    match data:
        case {"$estimator": name, "parameters": parameters, "fitted": fitted}:
            estimator = build("component", name, table, from_data(parameters, arrays, table))
            estimator.__dict__.update(from_data(fitted, arrays, table))
            return estimator
        case {"$array": key}:
            return arrays[key]
        case {"$float": text}:
            return float(text)
        case dict():
            return {key: from_data(item, arrays, table) for key, item in data.items()}
        case list():
            return [from_data(item, arrays, table) for item in data]
    return data


def from_spec(kind: str, spec: str, table: Mapping[str, type[E]]) -> E:
    """The estimator that `NAME`, `NAME:option=value:...` or `NAME:first_option's_value` means."""
    name, _, rest = spec.partition(":")
    options = {}
    for part in re.split(r":(?=\w+=)", rest) if rest else ():
        if found := re.fullmatch(r"(\w+)=(.*)", part):
            options[found[1]] = typed(found[2])
        else:
            parameters = inspect.signature(look_up(kind, name, table)).parameters
            options[next(iter(parameters), part)] = typed(part)
    return build(kind, name, table, options)
