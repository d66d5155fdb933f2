"""Running whole commands as a user would, and the inputs that several benchmarks share."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
from rdkit import Chem

from qsprcore.datasets import cards, open_source
from qsprcore.features.cache import trim

SCRATCH = Path(__file__).parents[1] / "runs" / "bench"
MOSES = "moses_train.csv.gz"
SAMPLE_SECONDS = 0.5

Table = list[list[Any]]
"""A header row, then the figures."""


@dataclass
class Measured:
    """`peak_bytes` is of all processes together. The driver's process holds the scheduler too."""

    seconds: float
    peak_bytes: int
    largest_bytes: int
    driver_cpu: float
    worker_cpu: float
    output: str
    folder: Path = SCRATCH

    def read(self, name: str) -> Any:
        return json.loads((self.folder / name).read_text())


def measure(*command: object) -> Measured:
    started, peak, largest, cpu = time.perf_counter(), 0, 0, {}
    with (SCRATCH / "output.txt").open("w+") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        driver = psutil.Process(process.pid)
        while True:
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(SAMPLE_SECONDS)
                break
            with suppress(psutil.Error):
                family = [driver, *driver.children(recursive=True)]
                sizes = [member.memory_info().rss for member in family]
                peak, largest = max(peak, sum(sizes)), max(largest, *sizes)
                cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
        seconds = time.perf_counter() - started
        output.seek(0)
        text = output.read()
    if status:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{text}")
    return Measured(seconds, peak, largest, cpu.pop(process.pid, 0), sum(cpu.values()), text)


def python(module: str, *arguments: object) -> Measured:
    return measure(sys.executable, "-m", module, *arguments)


def qspr(name: str, *arguments: object, cold: bool = True) -> Measured:
    """A batch command into the new run folder `name`, by default with no cached features."""
    folder = SCRATCH / name
    shutil.rmtree(folder, ignore_errors=True)
    if cold:
        trim(0)
    measured = python("qsprcore", *arguments, "--out", folder)
    measured.folder = folder
    return measured


def trained(name: str, *arguments: object) -> Path:
    """A model that a benchmark only needs, made once."""
    if not (SCRATCH / name / "metrics.json").exists():
        qspr(name, "train", *arguments, cold=False)
    return SCRATCH / name


def tg_model() -> Path:
    return trained("tg", "tg-measured", "--features", "mol2vec", "--model", "xgboost")


def moses_file() -> Path:
    path = Path(os.environ.get("QSPR_MIRROR", ""), MOSES)
    if not path.is_file():
        raise SystemExit(f"This needs the MOSES training set as {MOSES} in QSPR_MIRROR.")
    return path


@cache
def moses() -> pd.DataFrame:
    return pd.read_csv(moses_file())


def moses_sample(rows: int) -> Path:
    path = SCRATCH / f"moses-{rows}.csv.gz"
    if not path.exists():
        moses().sample(rows, random_state=0).to_csv(path, index=False)
    return path


def split_47k() -> tuple[Path, Path]:
    """tm-47k as training and test files. A fifth is for testing, by a hash of the structure."""
    paths = SCRATCH / "tm-47k-train.csv", SCRATCH / "tm-47k-test.csv"
    if not paths[1].exists():
        rows = open_source("tm-47k")[0].read().to_pandas()[["smiles", "mp"]]
        flat = (Chem.MolToSmiles(Chem.MolFromSmiles(s), isomericSmiles=False) for s in rows.smiles)
        is_test = pd.Series(int(hashlib.sha1(s.encode()).hexdigest(), 16) % 5 == 0 for s in flat)
        for path, part in zip(paths, (rows[~is_test], rows[is_test]), strict=True):
            part.rename(columns={"mp": "tm_K"}).to_csv(path, index=False)
    return paths


def on_47k() -> list[object]:
    """The arguments that train on that split and score its test file."""
    train, test = split_47k()
    return [train, "--target", "tm_K", "--test", test]


def baseline(name: str, *arguments: object) -> tuple[float, dict[str, float]]:
    """The seconds of one of `benchmarks.baselines`, and its figures."""
    measured = python("benchmarks.baselines", name, cards()["mol2vec-300"].fetch(), *arguments)
    return measured.seconds, json.loads(measured.output.splitlines()[-1])
