"""The default model's error, intervals and domain, and Chemprop as a peer."""

import os
import shlex
from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmarks import harness
from benchmarks.harness import SCRATCH, Measured, Table, measure, moses_sample, on_47k, qspr

SEEDS = range(3)


def spread(values: Sequence[float], digits: str = ".1f") -> str:
    return f"{np.mean(values):{digits}} ± {np.std(values, ddof=1):{digits}}"


def _seeded(arguments: str) -> list[dict]:
    command = "accuracy", "train", *shlex.split(arguments)
    runs = (qspr(*command, f"--seed={seed}", cold=False).read("metrics.json") for seed in SEEDS)
    return [metrics.get("cv") or metrics["held_back"] for metrics in runs]


def demo() -> Table:
    run = qspr("demo", "run", "demo", "--workers=2")
    metrics = run.read("metrics.json")
    errors = (f"{scores['cv']['mae']:.1f}" for scores in (metrics, metrics["mean_baseline"]))
    return [["Seconds", "MAE (K)", "Baseline: the mean (K)"], [f"{run.seconds:.0f}", *errors]]


def small_sets() -> Table:
    published = {
        "tg-measured --folds 10": "18.3 (Galeazzo and Shiraiwa 2022)",
        "tm-bradley --folds 5": "26.2 (Coley et al. 2017)",
    }
    table = [["`qspr train ...`", "MAE (K)", "Published MAE (K)"]]
    for arguments, figure in published.items():
        table.append([f"`{arguments}`", spread([cv["mae"] for cv in _seeded(arguments)]), figure])
    return table


def other_sets() -> Table:
    table = [["`qspr train ...`", "MAE", "RMSE", "R2"]]
    for arguments in (
        "tm-pyridinium --folds 10",
        "thermal-conductivity --transform ln --folds 10",
        "hvap-train --folds 10",
        "hvap-train --folds loo",
        "pah-bp --folds 10",
        "tm-ionic-liquids",
        "tm-ionic-liquids --split cation",
        "tm-bradley-open --folds 0",
    ):
        scores = _seeded(arguments)
        figures = [[cv[key] for cv in scores] for key in ("mae", "rmse", "r2")]
        digits = ".3f" if "ln" in arguments.split() else ".2f"
        table.append([f"`{arguments}`", *map(spread, figures, (digits, digits, ".3f"))])
    return table


def _on_47k(seed: int) -> Measured:
    """The first seed is the default command. The final model does not depend on the folds."""
    flags = [f"--seed={seed}", "--folds=0"] if seed else []
    return qspr(f"auto-47k-{seed}", "train", *on_47k(), *flags, "--workers=2", cold=not seed)


def large_set() -> Table:
    runs = [_on_47k(seed) for seed in SEEDS]
    tests = [run.read("metrics.json")["test"] for run in runs]
    worst_fifths = []
    for run in runs:
        rows = pd.read_parquet(run.folder / "test_predictions.parquet")
        fifth = pd.qcut((rows.upper - rows.lower).rank(method="first"), 5, labels=False)
        worst_fifths.append(
            rows.observed.between(rows.lower, rows.upper).groupby(fifth).mean().min()
        )
    figures = {
        "Test MAE (K)": [test["mae"] for test in tests],
        "Coverage of the 90% interval (%)": [100 * test["coverage"] for test in tests],
        "The same in the worst fifth by width (%)": [100 * share for share in worst_fifths],
        "Test rows in domain (%)": [100 * test["in_domain"]["n"] / test["n"] for test in tests],
        "MAE in domain (K)": [test["in_domain"]["mae"] for test in tests],
        "MAE out of domain (K)": [test["out_of_domain"]["mae"] for test in tests],
    }
    rows = [[label, spread(values)] for label, values in figures.items()]
    return [["", "`auto`"], *rows, ["Seconds to train, 5 folds included", f"{runs[0].seconds:.0f}"]]


def against_chemprop() -> Table:
    """Whole commands on one core. Chemprop's speed does not depend on how long it was trained."""
    model = harness.trained("auto-47k-0", *on_47k())
    rows = 100_000
    screen = qspr("auto-screen", "screen", moses_sample(rows), "--model", model, "--workers=1")
    ours = rows / screen.seconds
    table = [["", "Molecules/s per core", "Ratio"], ["`auto`", f"{ours:,.0f}", ""]]
    if chemprop := os.environ.get("CHEMPROP"):
        one_core = ["env", "OMP_NUM_THREADS=1", chemprop]
        flags = ["--num-workers=0", "--accelerator=cpu"]
        folder, few = SCRATCH / "chemprop", SCRATCH / "chemprop.csv"
        pd.read_csv(harness.split_47k()[0], nrows=1000).to_csv(few, index=False)
        measure(*one_core, "train", "-i", few, "-o", folder, "--epochs=3", *flags)
        weights, output = folder / "model_0" / "best.pt", folder / "predicted.csv"
        library = SCRATCH / "chemprop-library.csv"
        pd.read_csv(moses_sample(rows)).to_csv(library, index=False)
        command = "predict", "-i", library, "--model-path", weights, "-o", output
        theirs = rows / measure(*one_core, *command, *flags).seconds
        table[1][2] = f"{ours / theirs:.1f}"
        table.append(["Chemprop, default network", f"{theirs:,.0f}", "1"])
    return table
