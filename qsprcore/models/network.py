"""Dense neural networks: trained with Keras, applied with NumPy."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from numbers import Integral, Real
from typing import ClassVar, Self

import numpy as np

from qsprcore.errors import InputError, QsprError, look_up, missing_extra
from qsprcore.models.base import Learner, shares
from qsprcore.models.keras_backend import installed_backend
from qsprcore.models.network_training import LOSSES, OPTIMIZERS, Weights, initial_weights, train
from qsprcore.models.soft_scaling import fit_scaling, scale

ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "relu": lambda x: np.maximum(x, 0),
    "elu": lambda x: np.maximum(x, 0) + np.expm1(np.minimum(x, 0)),
    "silu": lambda x: x * (1 + np.tanh(x / 2)) / 2,
    "tanh": np.tanh,
    "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
}
SCHEDULES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "constant": np.ones_like,
    "cosine": lambda progress: (1 + np.cos(np.pi * progress)) / 2,
}
MAX_WIDTH = 8192
ROWS_AT_ONCE = 512


class Network(Learner):
    """A dense network. The defaults are those of Galeazzo and Shiraiwa (2022).

    Inputs and target are scaled inside the learner.

    Parameters
    ----------
    layers
        The widths of the hidden layers, as in `32-32-32`.
    schedule
        `cosine` lowers the learning rate to zero over the epochs.
    weight_decay
        Decoupled, as in AdamW.
    patience
        Above 0, a tenth of the rows is held back. Training stops when their error has not fallen
        for this many epochs, and the best epoch is kept.
    """

    name = "dnn"
    shared_parameters = ("epochs",)
    grid: ClassVar = {
        "layers": ["32-32-32", "128-64"],
        "epochs": [25, 50, 100],
        "dropout": [0.0, 0.1],
    }
    space: ClassVar = {
        "layers": ["32-32-32", "64-64-64", "128-64", "256-128"],
        "epochs": {"low": 20, "high": 150, "log": True},
        "batch_size": [32, 128],
        "learning_rate": {"low": 0.0002, "high": 0.005, "log": True},
        "dropout": {"low": 0.0, "high": 0.3},
        "loss": ["mse", "huber"],
        "schedule": ["constant", "cosine"],
    }

    def __init__(
        self,
        *,
        layers: str | int = "32-32-32",
        epochs: int = 100,
        batch_size: int = 32,
        learning_rate: float = 0.001,
        dropout: float = 0.0,
        activation: str = "relu",
        optimizer: str = "adam",
        loss: str = "mse",
        schedule: str = "constant",
        weight_decay: float = 0.0,
        patience: int = 0,
        random_state: int = 0,
    ) -> None:
        self.layers = layers
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.dropout = dropout
        self.activation = activation
        self.optimizer = optimizer
        self.loss = loss
        self.schedule = schedule
        self.weight_decay = weight_decay
        self.patience = patience
        self.random_state = random_state

    def check(self) -> None:
        if not installed_backend():
            raise missing_extra("Training a network", "dnn")
        self._widths()
        look_up("activation", self.activation, ACTIVATIONS)
        look_up("optimizer", self.optimizer, OPTIMIZERS)
        look_up("loss", self.loss, LOSSES)
        look_up("schedule", self.schedule, SCHEDULES)
        for name, least in {"epochs": 1, "batch_size": 1, "patience": 0}.items():
            if not isinstance(value := getattr(self, name), Integral) or int(value) < least:
                raise InputError(f"dnn: {name} must be a whole number from {least}: {value!r}.")
        for name in ("learning_rate", "dropout", "weight_decay"):
            if not isinstance(value := getattr(self, name), Real) or not 0 <= float(value) < 1:
                raise InputError(f"dnn: {name} must be at least 0 and below 1: {value!r}.")

    def _widths(self) -> list[int]:
        texts = str(self.layers).split("-")
        if not all(re.fullmatch("[1-9][0-9]*", text) and int(text) <= MAX_WIDTH for text in texts):
            raise InputError(
                f"dnn: layers must be widths of 1 to {MAX_WIDTH}, as in 32-32-32: {self.layers!r}."
            )
        return list(map(int, texts))

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        deque(self._grow(X, y), maxlen=0)

    def _grow(self, X: np.ndarray, y: np.ndarray) -> Iterator[None]:
        """Pauses after each epoch, fitted just as if `epochs` had ended there."""
        random = np.random.default_rng(self.random_state)
        self.scaling_, self.mean_, self.deviation_ = fit_scaling(X), y.mean(), y.std()
        X = scale(X, self.scaling_)
        self.variances_ = np.maximum(np.einsum("ij,ij->j", X, X) / len(X) - X.mean(axis=0) ** 2, 0)
        y = ((y - self.mean_) / (self.deviation_ or 1)).astype(np.float32)
        held = random.permutation(len(X))[: len(X) // 10 if self.patience else 0]
        X_held, y_held = X[held], y[held]
        if len(held):
            X, y = np.delete(X, held, axis=0), np.delete(y, held)
        epochs = train(
            initial_weights([X.shape[1], *self._widths(), 1], random),
            X,
            y,
            rates=self.learning_rate
            * SCHEDULES[self.schedule](np.arange(self.epochs) / self.epochs),
            batch_size=self.batch_size,
            dropout=self.dropout,
            weight_decay=self.weight_decay,
            activation=self.activation,
            optimizer=self.optimizer,
            loss=self.loss,
            random=random,
        )
        del X  # the trainer keeps its own copy
        least_error = np.inf
        for epoch, weights in enumerate(epochs, start=1):
            if not np.isfinite(weights[-1]).all():
                raise QsprError(f"dnn: training diverged in epoch {epoch}. Lower learning_rate.")
            error = np.abs(self._forward(weights, X_held) - y_held).sum()
            if error <= least_error:
                self.weights_, self.epochs_, least_error = weights, epoch, error
            elif epoch - self.epochs_ >= self.patience:
                return
            yield

    def _forward(self, weights: Weights, X: np.ndarray) -> np.ndarray:
        for matrix, bias in zip(weights[:-2:2], weights[1:-2:2], strict=True):
            X = ACTIVATIONS[self.activation](X @ matrix + bias)
        return (X @ weights[-2] + weights[-1])[:, 0]

    def _predict(self, X: np.ndarray) -> np.ndarray:
        # In single precision, a row's rounding errors would depend on its place in the batch.
        weights = [array.astype(np.float64) for array in self.weights_]
        parts = np.split(X, range(ROWS_AT_ONCE, len(X), ROWS_AT_ONCE))
        scores = [self._forward(weights, scale(part, self.scaling_)) for part in parts]
        return self.mean_ + self.deviation_ * np.concatenate(scores)

    def sharing_key(self) -> str:
        """Under a falling learning rate, a short run is not the start of a long one."""
        return super().sharing_key() + ("" if self.schedule == "constant" else str(self.epochs))

    @classmethod
    def _predict_variants(
        cls, variants: Sequence[Self], X: np.ndarray, y: np.ndarray, X_new: np.ndarray
    ) -> list[np.ndarray]:
        predictions = {}
        for key in {variant.sharing_key() for variant in variants}:
            family = {i: v for i, v in enumerate(variants) if v.sharing_key() == key}
            longest = cls(**max(family.values(), key=lambda variant: variant.epochs).get_params())
            growth, done = longest._grow(X, y), 0
            for index in sorted(family, key=lambda index: family[index].epochs):
                deque(islice(growth, family[index].epochs - done), maxlen=0)
                predictions[index], done = longest._predict(X_new), family[index].epochs
        return [predictions[index] for index in range(len(variants))]

    def used_columns(self) -> np.ndarray:
        return np.isfinite(self.scaling_[1])

    def importances(self) -> np.ndarray:
        """Each column's variance times its squared weights in the first layer: a rough guide."""
        return shares(self.variances_ * np.square(self.weights_[0], dtype=np.float64).sum(axis=1))

    def can_use_gpu(self) -> bool:
        return True
