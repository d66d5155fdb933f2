"""A child that imports the libraries while its driver does, for the first local task to take.

There is only one: more would compete with the driver for cores, and a short job needs no more.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from qsprcore.engine.child import Child
from qsprcore.engine.profiles import LocalProfile, load_profile

_spares: list[Child] = []


@contextmanager
def head_start(module: str, cluster: str) -> Iterator[None]:
    """Keep a spare child, if the cluster is local and the driver has yet to import `module`."""
    child = Child()
    if module not in sys.modules and isinstance(load_profile(cluster), LocalProfile):
        child.warm_up(module)
        _spares.append(child)
    try:
        yield
    finally:
        with suppress(ValueError):  # a worker has taken it, and ends it with its other children
            _spares.remove(child)
            child.stop()


def spare_or_new_child() -> Child:
    try:
        return _spares.pop()
    except IndexError:
        return Child()
