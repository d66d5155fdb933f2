"""Compare `xtb` with `dft`, both at their defaults, on the smallest heat-of-vaporization molecules.

OMP_NUM_THREADS=1 python benchmarks/quantum.py
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from qsprcore.features import FEATURIZERS
from qsprcore.molecules import Molecules, parse_all

TABLE = Path(__file__).parents[1] / "datasets" / "hvap_train.csv"


def smallest(table: Path, count: int) -> Molecules:
    """By heavy atoms, and then by all atoms."""
    molecules, _ = parse_all(pd.read_csv(table)["smiles"])
    atoms = [sum(elements.values()) for elements in molecules.elements]
    return molecules.take(np.lexsort((atoms, molecules.heavy_atoms))[:count].tolist())


def describe(method: str, molecules: Molecules) -> pd.DataFrame:
    """Each molecule's descriptors and CPU seconds. An element's first use pays for its atom."""
    featurizer = FEATURIZERS[method]().fit()
    names = featurizer.descriptor_names()
    rows = []
    for index in range(len(molecules)):
        start = time.process_time()
        values, failures = featurizer.compute(molecules.take([index]), names)
        if failures:
            raise SystemExit(f"{molecules.smiles[index]}: {failures[0]}")
        rows.append([*values[0], time.process_time() - start])
    return pd.DataFrame(rows, index=molecules.smiles, columns=[*names, "cpu_seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--molecules", type=int, default=12)
    parser.add_argument("--table", type=Path, default=TABLE)
    arguments = parser.parse_args()
    molecules = smallest(arguments.table, arguments.molecules)
    xtb, dft = describe("xtb", molecules), describe("dft", molecules)
    summary = {
        "pearson_r": xtb.corrwith(dft).drop("cpu_seconds"),
        "xtb_mean": xtb.mean(),
        "dft_mean": dft.mean(),
    }
    for title, table in {"xtb": xtb, "dft": dft, "comparison": pd.DataFrame(summary)}.items():
        print(f"{title}\n{table.round(3).to_string()}\n")


if __name__ == "__main__":
    main()
