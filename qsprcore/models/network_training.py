"""Training a dense network, with each epoch as one compiled loop.

Whatever a search varies without changing the network's shape goes into the compiled program as
data: the rows, their order, the learning rate and the dropout masks. All random numbers come from
NumPy, so one seed gives one model on either backend, up to rounding.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from qsprcore.models.keras_backend import compiled, load_keras

Tensor = Any
Weights = list[np.ndarray]  # each layer's matrix, then its bias

DROPOUT_MASKS = 512
HUBER_DELTA = 0.25  # in standard deviations of the target
EPSILON = 1e-7


# From (ops, gradient, the two running averages, step from 1) to (direction, the new averages).
# Keras's optimizer objects cannot run statelessly on TensorFlow; these follow their defaults.
def _adam(ops: Any, gradient: Tensor, mean: Tensor, square: Tensor, step: Tensor) -> tuple:
    mean = mean + 0.1 * (gradient - mean)
    square = square + 0.001 * (gradient * gradient - square)
    unbiasing = ops.sqrt(1 - 0.999**step) / (1 - 0.9**step)
    return unbiasing * mean / (ops.sqrt(square) + EPSILON), mean, square


def _rmsprop(ops: Any, gradient: Tensor, mean: Tensor, square: Tensor, step: Tensor) -> tuple:
    square = square + 0.1 * (gradient * gradient - square)
    return gradient / ops.sqrt(square + EPSILON), mean, square


def _sgd(ops: Any, gradient: Tensor, mean: Tensor, square: Tensor, step: Tensor) -> tuple:
    return gradient, mean, square


def _huber(ops: Any, error: Tensor) -> Tensor:
    return ops.sqrt(error * error + HUBER_DELTA**2)


OPTIMIZERS = {"adam": _adam, "rmsprop": _rmsprop, "sgd": _sgd}
LOSSES = {
    "mse": lambda ops, error: error * error,
    "mae": lambda ops, error: ops.abs(error),
    "huber": _huber,
}


def initial_weights(widths: Sequence[int], random: np.random.Generator) -> Weights:
    """Glorot-uniform matrices and zero biases, as Keras starts a dense layer."""
    weights = []
    for inputs, outputs in pairwise(widths):
        limit = np.sqrt(6 / (inputs + outputs))
        weights += [random.uniform(-limit, limit, (inputs, outputs)), np.zeros(outputs)]
    return [array.astype(np.float32) for array in weights]


def train(
    weights: Weights,
    X: np.ndarray,
    y: np.ndarray,
    *,
    rates: Sequence[float],
    batch_size: int,
    dropout: float,
    weight_decay: float,
    activation: str,
    optimizer: str,
    loss: str,
    random: np.random.Generator,
) -> Iterator[Weights]:
    """The weights after each epoch. There is one epoch for each learning rate in `rates`."""
    keras = load_keras()
    tensor = keras.ops.convert_to_tensor
    run_epoch = _epoch_program(activation, optimizer, loss)
    rows, capacity = len(X), _capacity(len(X))
    batch_size = min(batch_size, capacity)
    X = np.pad(X, ((0, capacity - rows), (0, 0)))  # each copy replaces the last, to save memory
    X, y = tensor(X), tensor(np.pad(y, (0, capacity - rows)))
    zeros = [tensor(np.zeros_like(array)) for array in weights]
    state = list(map(tensor, weights)), zeros, zeros
    steps = -(-rows // batch_size)
    batches = np.full((-(-capacity // batch_size), batch_size), -1, np.int32)
    for epoch, rate in enumerate(rates):
        batches.flat[:rows] = random.permutation(rows)
        masks = [
            (random.random((min(capacity, DROPOUT_MASKS), len(bias)), np.float32) >= dropout)
            / np.float32(1 - dropout)
            for bias in weights[1:-1:2]
        ]
        counters = np.array([steps, epoch * steps], np.int32)
        sizes = np.array([rate, weight_decay], np.float32)
        state = run_epoch(state, X, y, batches, masks, counters, sizes)
        yield list(map(keras.ops.convert_to_numpy, state[0]))


def _capacity(rows: int) -> int:
    """Rows are padded to one of four sizes per doubling, so that folds share a program."""
    grain = max(2 ** rows.bit_length() // 8, 256)
    return -(-rows // grain) * grain


@cache
def _epoch_program(activation: str, optimizer: str, loss: str) -> Callable[..., Any]:
    keras = load_keras()
    ops, activate = keras.ops, keras.activations.get(activation)

    def batch_loss(weights: list, X: Tensor, y: Tensor, masks: list, present: Tensor) -> Tensor:
        for matrix, bias, mask in zip(weights[:-2:2], weights[1:-2:2], masks, strict=True):
            X = activate(X @ matrix + bias) * mask
        error = (X @ weights[-2] + weights[-1])[:, 0] - y
        return ops.sum(LOSSES[loss](ops, error) * present) / ops.sum(present)

    def epoch(
        state: tuple,
        X: Tensor,
        y: Tensor,
        batches: Tensor,
        masks: list,
        counters: Tensor,
        sizes: Tensor,
    ) -> tuple:
        steps, earlier_steps, rate, decay = counters[0], counters[1], sizes[0], sizes[1]

        def step(index: Tensor, state: tuple) -> tuple:
            batch = batches[index]
            rows = ops.maximum(batch, 0)
            gradients = ops.grad(batch_loss)(
                state[0],
                ops.take(X, rows, axis=0),
                ops.take(y, rows, axis=0),
                [ops.take(mask, rows % mask.shape[0], axis=0) for mask in masks],
                ops.cast(batch >= 0, "float32"),
            )
            count = ops.cast(earlier_steps + index + 1, "float32")
            updated = []
            for gradient, weight, mean, square in zip(gradients, *state, strict=True):
                direction, *averages = OPTIMIZERS[optimizer](ops, gradient, mean, square, count)
                updated.append((weight - rate * (direction + decay * weight), *averages))
            return tuple(map(list, zip(*updated, strict=True)))

        return ops.fori_loop(0, steps, step, state)

    return compiled(epoch)
