"""Nested searches, networks and embeddings."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import harness
from benchmarks.harness import SCRATCH, Table, baseline, on_47k, qspr
from qsprcore.datasets import cards
from qsprcore.engine import Cluster, connect, open_run
from qsprcore.features import FEATURIZERS
from qsprcore.models import LEARNERS
from qsprcore.search import Assessment, Protocol, Settings, Space, Task, assess
from qsprcore.search.tasks import Score
from qsprcore.validation.splits import Splitter
from qsprcore.workflows.dispatch import Dispatcher

GRID = {"n_estimators": [25, 50, 100, 200], "max_depth": [3, 6]}
XGBOOSTS_OWN = {
    "learning_rate": 0.3,
    "min_child_weight": 1,
    "subsample": 1,
    "colsample_bytree": 1,
    "max_bin": 256,
}
SLOTS = 100
FIT_SECONDS = 1.0


def nested_search() -> Table:
    seconds, plain = baseline("nested_search", cards()["tg-measured"].fetch(), json.dumps(GRID))
    table = [["", "Seconds", "Speed-up", "MAE (K)"]]
    table.append(["Baseline", f"{seconds:.1f}", "1", f"{plain['mae']:.1f}"])
    command = "train tg-measured --features=mol2vec --model=xgboost --folds=10 --inner-folds=10"
    axes = [f"--param={name}={','.join(map(str, values))}" for name, values in GRID.items()]
    for label, fixed in (("Sharing only", XGBOOSTS_OWN), ("Sharing and our defaults", {})):
        params = [f"--param={name}={value}" for name, value in fixed.items()]
        run = qspr("nested", *command.split(), *axes, *params, "--workers=2")
        mae = run.read("metrics.json")["cv"]["mae"]
        table.append([label, f"{run.seconds:.1f}", f"{seconds / run.seconds:.1f}", f"{mae:.1f}"])
    return table


def network() -> Table:
    seconds, plain = baseline("network", *harness.split_47k())
    run = qspr("network", "train", *on_47k(), "--features=mol2vec", "--model=dnn", "--folds=0")
    train = pd.read_csv(harness.split_47k()[0])
    X = FEATURIZERS["mol2vec"]().fit().transform(train["smiles"])
    import keras  # noqa: F401 (outside the timing, as in the baseline)

    started = time.perf_counter()
    LEARNERS["dnn"]().fit(X, train["tm_K"])
    fit, mae = time.perf_counter() - started, run.read("metrics.json")["test"]["mae"]
    return [
        ["", "Training (s)", "Whole command (s)", "Test MAE (K)"],
        ["Baseline", f"{plain['fit_seconds']:.1f}", f"{seconds:.1f}", f"{plain['mae']:.1f}"],
        ["qsprcore", f"{fit:.1f}", f"{run.seconds:.1f}", f"{mae:.1f}"],
        ["Speed-up", f"{plain['fit_seconds'] / fit:.1f}", f"{seconds / run.seconds:.1f}", ""],
    ]


def embedding() -> Table:
    """No test structure is added to the corpus, though an unlabelled one would be no leak."""
    corpus, train = SCRATCH / "corpus.csv", pd.read_csv(harness.split_47k()[0])
    smiles = pd.concat([harness.moses().SMILES.sample(200_000, random_state=0), train["smiles"]])
    smiles.to_frame("smiles").to_csv(corpus, index=False)
    vectors = qspr("vectors", "embed", corpus, cold=False)
    table = [["Vectors", "Test MAE (K)"]]
    for label, spec in {
        "Published: 20 million structures": "mol2vec",
        f"`qspr embed` on {len(smiles):,} structures": f"mol2vec:{vectors.folder}",
    }.items():
        flags = f"--features={spec}", "--model=dnn", "--folds=0"
        run = qspr("embedded", "train", *on_47k(), *flags, cold=False)
        table.append([label, f"{run.read('metrics.json')['test']['mae']:.1f}"])
    return table


class SleepingCluster:
    """A real cluster whose slots sleep in place of each fit, and whose scores are random."""

    def __init__(self, cluster: Cluster) -> None:
        self.slots, self.gpu_slots, self.share = cluster.slots, 0, cluster.share
        self.slept, self._cluster, self._random = 0.0, cluster, np.random.default_rng(0)

    @contextmanager
    def pool(self) -> Iterator["SleepingCluster"]:
        with self._cluster.pool() as self._pool:
            yield self

    def submit(self, tag: Any, _function: Any, _data: Any, tasks: list[Task], gpu: bool) -> None:
        seconds = FIT_SECONDS * self._random.uniform(0.5, 1.5, len(tasks)).sum()
        self.slept += seconds
        self._pool.submit((tag, tasks, seconds), time.sleep, float(seconds))

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        for (tag, tasks, seconds), _ in self._pool:
            yield tag, (list(map(self._result, tasks)), seconds)

    def _result(self, task: Task) -> Any:
        if not isinstance(task, Score):
            return None
        return [
            {"mae": loss, "mse": loss} for loss in self._random.uniform(1, 2, len(task.recipes))
        ]


def busy_slots() -> Table:
    splitter, rows = Splitter(np.arange(300)), np.arange(300)
    protocol = Protocol(splitter, rows, splitter.folds(rows, 10, 0), seed=0)
    space = Space.parse([("any",)], ["xgboost"], {}, None)
    grid = {
        "max_depth": [3, 5, 7, 9],
        "learning_rate": [0.03, 0.1, 0.3],
        "subsample": [0.6, 0.8, 1],
    }
    searches = {
        "Grid of 36": (Space.parse([("any",)], ["xgboost"], grid, None), Settings("grid")),
        "Optuna, 56 trials in batches of 8, pruned": (
            space.with_default_axes("optuna"),
            Settings("optuna", trials=56, batch=8, prune=True),
        ),
    }
    table = [["10 x 10 search", "Seconds", f"Share of {SLOTS} slots busy"]]
    with connect(workers=SLOTS) as cluster:
        with cluster.pool() as pool:  # start every slot's process
            for slot in range(3 * SLOTS):
                pool.submit(slot, time.sleep, 3)
            list(pool)
        for label, (own, settings) in searches.items():
            sleeping = SleepingCluster(cluster)
            plans = assess(Assessment(own, settings, 10), protocol, keep=True)
            with open_run(SCRATCH / f"busy-{time.time()}", label="", job={}, inputs={}) as run:
                started = time.perf_counter()
                Dispatcher(sleeping, run.checkpoints("fits")).run(None, plans)
                seconds = time.perf_counter() - started
            table.append([label, f"{seconds:.0f}", f"{sleeping.slept / seconds / SLOTS:.1%}"])
    return table
