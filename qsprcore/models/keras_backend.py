"""Starting Keras, and the one call that differs between TensorFlow and JAX."""

import os
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from types import ModuleType
from typing import Any

BACKENDS = ("tensorflow", "jax")

# The libraries read these once, on import. A value that the user has set wins.
ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_ENABLE_ONEDNN_OPTS": "0",  # or it announces itself, whatever the log level
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    "PJRT_NPROC": "1",
}


def installed_backend() -> str | None:
    """The backend that a network would train on, found without importing it."""
    preferred = sorted(BACKENDS, key=lambda name: name != os.environ.get("KERAS_BACKEND"))
    return next(filter(find_spec, preferred), None) if find_spec("keras") else None


@cache
def load_keras() -> ModuleType:
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    os.environ["KERAS_BACKEND"] = str(installed_backend())
    import keras

    return keras


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` as one XLA program for each set of argument shapes."""
    if load_keras().backend.backend() == "jax":
        import jax

        return jax.jit(function)
    import tensorflow

    return tensorflow.function(function, jit_compile=True, autograph=False)
