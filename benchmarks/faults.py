"""What a molecule that crashes or hangs its worker costs the others."""

import ctypes
import shutil
import sys
import time
from collections.abc import Sequence
from dataclasses import replace

import cloudpickle
import pandas as pd

import qsprcore
from benchmarks.harness import SCRATCH, Table, moses_sample, tg_model
from qsprcore.features.base import Computed
from qsprcore.features.mol2vec import Mol2Vec
from qsprcore.features.sets import FeatureSet
from qsprcore.molecules import Molecules


class Treacherous(Mol2Vec):
    def compute(self, molecules: Molecules, names: Sequence[str]) -> Computed:
        if "[Xe]" in molecules.texts:
            ctypes.string_at(0)
        if "[Kr]" in molecules.texts:
            ctypes.PyDLL(None).sleep(3600)  # holds the GIL, as RDKit does
        return super().compute(molecules, names)


def bad_molecules() -> Table:
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    model = replace(qsprcore.load(tg_model()), features=FeatureSet({"": Treacherous().fit()}, {}))
    sound = pd.read_csv(moses_sample(100_000))
    faulty = sound.copy()
    faulty.loc[[31_415, 77_777], "SMILES"] = ["[Xe]", "[Kr]"]
    table = [["100,000 molecules", "Seconds", "Errors"]]
    for label, library in (("Baseline: all sound", sound), ("One crashes, one hangs", faulty)):
        shutil.rmtree(SCRATCH / "faults", ignore_errors=True)
        started = time.perf_counter()
        result = qsprcore.screen(library, model, out=SCRATCH / "faults", workers=2)
        table.append([label, f"{time.perf_counter() - started:.0f}", result.results.error.count()])
    return table
