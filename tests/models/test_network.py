"""The network: its trainer against Keras's own, and what a sweep relies on."""

import subprocess
import sys

import numpy as np
import pytest

from qsprcore.errors import InputError, QsprError
from qsprcore.models import network, network_training
from qsprcore.models.keras_backend import load_keras
from qsprcore.models.network import ACTIVATIONS, Network

# The shape of the contract suite's table, so that the two share a compiled program.
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 4)).astype(np.float32)
Y = 300 + 40 * X[:, 0] + 30 * RANDOM.normal(size=120)


def run_python(code):
    setup = "import sys, numpy as np\nfrom qsprcore.models.network import Network\n"
    return subprocess.run(
        [sys.executable, "-c", setup + code], capture_output=True, text=True, check=True
    )


@pytest.mark.parametrize(
    "optimizer",
    ["adam", *(pytest.param(name, marks=pytest.mark.slow) for name in ("rmsprop", "sgd"))],
)
def test_an_epoch_equals_keras_on_the_same_batches(optimizer):
    keras, y = load_keras(), X[:, 0] * X[:, 1]
    start = network_training.initial_weights([4, 32, 32, 32, 1], np.random.default_rng(0))
    (ours,) = network_training.train(
        start,
        X,
        y,
        rates=[0.001],
        batch_size=32,
        dropout=0,
        weight_decay=0,
        activation="relu",
        optimizer=optimizer,
        loss="mse",
        random=np.random.default_rng(1),
    )
    hidden = [keras.layers.Dense(32, "relu") for _ in range(3)]
    model = keras.Sequential([keras.Input((4,)), *hidden, keras.layers.Dense(1)])
    model.set_weights(start)
    model.compile(
        keras.optimizers.get({"class_name": optimizer, "config": {"learning_rate": 0.001}}), "mse"
    )
    order = np.random.default_rng(1).permutation(len(X))
    model.fit(X[order], y[order], batch_size=32, shuffle=False, verbose=0)
    for array, expected in zip(ours, model.get_weights(), strict=True):
        np.testing.assert_allclose(array, expected, atol=1e-5)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_numpy_activations_are_those_of_keras(name):
    np.testing.assert_allclose(
        ACTIVATIONS[name](X), load_keras().activations.get(name)(X), atol=1e-6
    )


def test_folds_rates_and_dropout_share_one_program():
    plain = Network(epochs=2).fit(X, Y).predict(X)
    program = network_training._epoch_program("relu", "adam", "mse")
    traces = program.experimental_get_tracing_count()
    Network(epochs=3).fit(X[:97], Y[:97])
    for change in ({"learning_rate": 0.01}, {"dropout": 0.3}, {"weight_decay": 0.5}):
        assert not np.array_equal(Network(epochs=2, **change).fit(X, Y).predict(X), plain)
    assert program.experimental_get_tracing_count() == traces


@pytest.mark.parametrize("options", [{"dropout": 0.2}, {"schedule": "cosine"}, {"patience": 2}])
def test_sharing_epochs_changes_no_prediction(options):
    variants = [Network(epochs=epochs, **options) for epochs in (9, 2, 60, 9)]
    for variant, shared in zip(variants, Network.predict_variants(variants, X, Y, X), strict=True):
        np.testing.assert_array_equal(shared, variant.fit(X, Y).predict(X))


def test_early_stopping_keeps_the_best_epoch():
    stopped = Network(epochs=1000, patience=5).fit(X, Y)
    assert stopped.epochs_ < 200
    exact = Network(epochs=stopped.epochs_, patience=5).fit(X, Y)
    np.testing.assert_array_equal(stopped.predict(X), exact.predict(X))


def test_a_huge_descriptor_value_does_not_spoil_the_fit():
    wild = X.copy()
    wild[0, 0] = 1e35
    assert Network().fit(wild, X[:, 0]).score(X[1:], X[1:, 0]) > 0.9


def test_divergence_is_an_error(monkeypatch):
    monkeypatch.setitem(network.SCHEDULES, "constant", lambda progress: progress + 1e30)
    with pytest.raises(QsprError, match="diverged"):
        Network().fit(X, Y)


@pytest.mark.parametrize(
    "option",
    [
        {"layers": "32x32"},
        {"layers": "32-0"},
        {"epochs": 2.5},
        {"dropout": 1},
        {"learning_rate": "fast"},
        {"optimizer": "adma"},
    ],
)
def test_bad_parameters_are_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        Network(**option).check()


def test_only_training_needs_the_extra(monkeypatch):
    fitted = Network(epochs=1).fit(X, Y)
    monkeypatch.setattr(network, "installed_backend", lambda: None)
    monkeypatch.setitem(sys.modules, "keras", None)
    assert np.isfinite(fitted.predict(X)).all()
    with pytest.raises(InputError, match="'dnn' extra"):
        fitted.fit(X, Y)


def test_jax_alone_trains_the_same_network_and_checking_imports_nothing(tmp_path):
    np.savez(tmp_path / "table.npz", X=X, Y=Y)
    result = run_python(
        "sys.modules['tensorflow'] = None\n"
        "Network().check()\n"
        "assert not {'keras', 'jax'} & set(sys.modules)\n"
        f"X, Y = np.load({str(tmp_path / 'table.npz')!r}).values()\n"
        "print(*Network(epochs=5, dropout=0.1).fit(X, Y).predict(X))"
    )
    expected = Network(epochs=5, dropout=0.1).fit(X, Y).predict(X)
    np.testing.assert_allclose(np.array(result.stdout.split(), float), expected, atol=0.01)
    assert not result.stderr


@pytest.mark.slow
def test_tensorflow_is_silent():
    assert not run_python("Network(epochs=1).fit(np.eye(4), np.arange(4))").stderr
