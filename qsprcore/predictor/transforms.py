"""Scales that a target can be modelled on. Each is increasing, so an interval's ends map back."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Transform(NamedTuple):
    forward: Callable[[np.ndarray], np.ndarray]
    back: Callable[[np.ndarray], np.ndarray]


TRANSFORMS = {
    "none": Transform(np.asarray, np.asarray),
    "ln": Transform(np.log, np.exp),
    "log10": Transform(np.log10, lambda values: 10.0**values),
}
