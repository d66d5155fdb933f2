"""Screens and featurizing."""

import time
from statistics import median

import pandas as pd

from benchmarks import harness
from benchmarks.harness import SCRATCH, Table, baseline, moses, moses_sample, qspr, tg_model

PATENT_SET_ROWS = 220_348


def screen() -> Table:
    rows = len(moses())
    large = harness.trained(
        "tm-mol2vec", *harness.on_47k(), "--features=mol2vec", "--model=xgboost", "--folds=0"
    )
    tenth, whole = moses_sample(rows // 10), harness.moses_file()
    _, rates = baseline("rates", moses_sample(30_000))
    runs = {
        "All of MOSES, 1 worker": (whole, rows, tg_model(), 1),
        "All of MOSES, 2 workers": (whole, rows, tg_model(), 2),
        "A tenth, 2 workers": (tenth, rows // 10, tg_model(), 2),
        "A tenth, 2 workers, model of 37,700 rows": (tenth, rows // 10, large, 2),
    }
    table = [["", "Seconds", "Molecules/s per core", "Times the baseline", "Peak memory (MB)"]]
    for label, rate in (("Baseline", rates["screen"]), ("Floor: parsing", rates["parse"])):
        table.append([label, "", f"{rate:,.0f}", f"{rate / rates['screen']:.1f}", ""])
    for label, (library, count, model, workers) in runs.items():
        run = qspr("screen", "screen", library, "--model", model, "--workers", workers)
        rate = count / run.seconds / workers
        figures = f"{rate:,.0f}", f"{rate / rates['screen']:.1f}", f"{run.peak_bytes / 1e6:,.0f}"
        table.append([label, f"{run.seconds:.1f}", *figures])
    return table


def featurize() -> Table:
    _, rates = baseline("rates", moses_sample(10_000))
    command = "featurize", moses_sample(PATENT_SET_ROWS), "--features=mol2vec", "--workers=2"
    return [
        ["", "Seconds"],
        [
            "Baseline, from its rate, shared perfectly",
            f"{PATENT_SET_ROWS / rates['features'] / 2:.1f}",
        ],
        ["Floor: parsing, likewise", f"{PATENT_SET_ROWS / rates['parse'] / 2:.1f}"],
        ["`qspr featurize`", f"{qspr('featurize', *command).seconds:.1f}"],
    ]


def ten_million() -> Table:
    table = [["Rows", "Seconds", "Peak memory (MB)", "Workers' CPU (s)", "Driver and scheduler"]]
    for rows in (1_000_000, 10_000_000):
        library = SCRATCH / f"library-{rows}.parquet"
        organics = harness.open_source("organics-20k")[0].read().to_pandas()
        organics.sample(rows, replace=True, random_state=0).to_parquet(library, index=False)
        run = qspr("large", "screen", library, "--model", tg_model(), "--workers=2")
        share = f"{run.driver_cpu:.1f} s, {run.driver_cpu / run.worker_cpu:.2%}"
        memory = f"{run.peak_bytes / 1e6:,.0f}"
        table.append([f"{rows:,}", f"{run.seconds:.0f}", memory, f"{run.worker_cpu:.0f}", share])
    return table


def few_descriptors() -> Table:
    from mordred import Calculator, descriptors
    from rdkit import Chem

    flags = "--features=mordred", "--model=mlr", "--select=all-subsets:size=2"
    model, library = harness.trained("two-descriptors", "pah-bp", *flags), moses_sample(30_000)
    calculate, smiles = Calculator(descriptors, ignore_3D=True), pd.read_csv(library).SMILES[:100]
    started = time.perf_counter()
    for text in smiles:
        calculate(Chem.MolFromSmiles(text))
    everything = len(smiles) / (time.perf_counter() - started)
    rate = 30_000 / qspr("few", "screen", library, "--model", model, "--workers=1").seconds
    return [
        ["", "Molecules/s per core", "Ratio"],
        ["Baseline: all of Mordred's 2D descriptors", f"{everything:.1f}", "1"],
        ["A screen with a model of two", f"{rate:,.0f}", f"{rate / everything:.0f}"],
    ]


def start_up() -> Table:
    commands = {
        "Floor: importing RDKit and XGBoost": [
            "timeit",
            "-n1",
            "-r1",
            "import rdkit.Chem, xgboost",
        ],
        "`qspr --help`": ["qsprcore", "--help"],
        "`qspr predict`, one molecule": ["qsprcore", "predict", "--model", tg_model(), "CCO"],
    }
    table = [["", "Seconds"]]
    for label, command in commands.items():
        table.append([label, f"{median(harness.python(*command).seconds for _ in range(5)):.2f}"])
    small = qspr(
        "small", "train", "pah-bp", "--features=rdkit", "--model=mlr", "--select=heuristic"
    )
    return [*table, ["`qspr train` with `mlr` on 61 rows, report included", f"{small.seconds:.1f}"]]
