"""Every featurizer, learner, format and interface, on inputs that nothing was tuned on."""

import shutil
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import pandas as pd
from rdkit import Chem, rdBase

from benchmarks import harness
from benchmarks.harness import SCRATCH, Table, measure, python, qspr, tg_model
from benchmarks.screening import PATENT_SET_ROWS
from qsprcore.datasets import open_source
from qsprcore.features.cache import trim

SMALL, USUAL, LARGE = SIZES = 60, 3000, 200_000
SOURCES = {SMALL: "tm-ionic-liquids", USUAL: "tm-bradley-open", LARGE: "soa-geckoq"}
HEADER = ["60 rows", "3,000 rows", "200,000 rows"]


@cache
def rows_of(size: int) -> pd.DataFrame:
    """Valid molecules only, which the plain scripts need. GeckoQ repeats, and has no target."""
    table, card = open_source(SOURCES[size])
    frame = table.read().to_pandas()
    y = pd.to_numeric(frame[card.target], errors="coerce") if card.target else 0
    frame = pd.DataFrame({"smiles": frame[table.smiles], "y": y}).dropna()
    with rdBase.BlockLogs():
        frame = frame[frame.smiles.map(Chem.MolFromSmiles).notna()].drop_duplicates("smiles")
    return frame.sample(size, replace=size > len(frame), random_state=0)


def saved(size: int, suffix: str = "csv") -> Path:
    path = SCRATCH / f"paths-{size}.{suffix}"
    if path.exists():
        return path
    rows = rows_of(size)
    if suffix == "sdf":
        record = cache(lambda text: Chem.MolToMolBlock(Chem.MolFromSmiles(text)) + "$$$$\n")
        path.write_text("".join(map(record, rows.smiles)))
    elif suffix == "smi":
        rows.to_csv(path, sep=" ", header=False, index=False)
    else:
        writers = {"xlsx": rows.to_excel, "parquet": rows.to_parquet}
        writers.get(suffix, rows.to_csv)(path, index=False)
    return path


def cells(sizes: Sequence[int], seconds: Callable[[int], Sequence[float]]) -> list[str]:
    """For each size our seconds, then in brackets the plain script's, if there is one."""
    found = {size: seconds(size) for size in sizes}
    text = {
        size: f"{ours:.1f}" + "".join(f" ({other:.1f})" for other in others)
        for size, (ours, *others) in found.items()
    }
    return [text.get(size, "") for size in SIZES]


def plain(*arguments: object) -> float:
    return python("benchmarks.plain", *arguments).seconds


def featurizers() -> Table:
    def row(name: str, counterpart: str | None, sizes: Sequence[int]) -> list[str]:
        def seconds(size: int) -> list[float]:
            ours = qspr("paths", "featurize", saved(size), f"--features={name}").seconds
            arguments = "featurize", counterpart, saved(size), SCRATCH / "plain.parquet"
            return [ours, plain(*arguments)] if counterpart else [ours]

        note = ", against canonicalising alone" if counterpart == "canonical" else ""
        return [f"`{name}`{note}", *cells(sizes, seconds)]

    return [
        ["`qspr featurize`", *HEADER],
        row("mol2vec", "mol2vec", SIZES),
        row("morgan", "morgan", SIZES),
        row("composition", "canonical", SIZES),
        row("topology", "canonical", SIZES),
        row("rdkit", "rdkit", [SMALL, USUAL]),
        row("mordred", "mordred", [SMALL, USUAL]),
        row("mordred3d", None, [SMALL]),
        row("xtb", None, [SMALL]),
    ]


def _train(size: int, *flags: str) -> float:
    return qspr("paths", "train", saved(size), "--target=y", "--features=mol2vec", *flags).seconds


def learners() -> Table:
    def row(name: str, has_counterpart: bool) -> list[str]:
        def seconds(size: int) -> list[float]:
            ours = _train(size, f"--model={name}")
            return [ours, plain("train", name, saved(size))] if has_counterpart else [ours]

        return [f"`{name}`", *cells([SMALL, USUAL], seconds)[:2]]

    def tuned(size: int) -> list[float]:
        space = "n_estimators=50", "max_depth=2..6", "learning_rate=0.03..0.3:log"
        flags = "--model=xgboost", "--trials=16", "--folds=0", "--inner-folds=3"
        ours = _train(size, *flags, *(f"--param={axis}" for axis in space))
        return [ours, plain("tune", saved(size))]

    from_libraries = "xgboost", "random-forest", "extra-trees", "mlr", "krr", "svr", "tree"
    our_own = "tree-ensemble", "cpg", "gaussian-process", "blend", "dnn", "auto"
    return [
        ["`qspr train`", *HEADER[:2]],
        *(row(name, True) for name in from_libraries),
        ["`xgboost`, 16 Optuna trials, `--folds 0`", *cells([SMALL, USUAL], tuned)[:2]],
        *(row(name, False) for name in our_own),
    ]


def formats() -> Table:
    def row(suffix: str) -> list[str]:
        def seconds(size: int) -> list[float]:
            library = saved(size, suffix)
            ours = qspr("paths", "screen", library, "--model", tg_model()).seconds
            return [ours, plain("read", library)]

        return [f"`.{suffix}`", *cells(SIZES, seconds)]

    return [["`qspr screen`", *HEADER], *map(row, ("csv.gz", "smi", "parquet", "xlsx", "sdf"))]


def interfaces() -> Table:
    out, job = SCRATCH / "paths", SCRATCH / "job.toml"

    def timings(section: str, size: int) -> list[float]:
        data, model = str(saved(size)), str(tg_model())
        if section == "train":
            keys = {"data": data, "target": "y", "features": "mol2vec", "model": "xgboost"}
            flags = "--target=y", "--features=mol2vec", "--model=xgboost"
            call = f"train(**{keys!r}"
        else:
            keys, flags = {"library": data, "models": model}, ("--model", model)
            call = f"screen({data!r}, {model!r}"
        job.write_text(f"[{section}]\n" + "".join(f"{k} = {v!r}\n" for k, v in keys.items()))
        commands = [qspr("paths", section, data, *flags), qspr("paths", "run", job)]
        shutil.rmtree(out)
        trim(0)
        script = measure(sys.executable, "-c", f"import qsprcore; qsprcore.{call}, out='{out}')")
        report = python("qsprcore", "runs", "report", out)
        return [run.seconds for run in (*commands, script, report)]

    table: Table = [["", "Flags", "Job file", "Python", "The report alone, as a command"]]
    for section, sizes in (("train", [SMALL, USUAL]), ("screen", SIZES)):
        for size in sizes:
            figures = (f"{seconds:.1f}" for seconds in timings(section, size))
            table.append([f"`{section}`, {size:,} rows", *figures])
    return table


def large_training() -> Table:
    """The targets are another model's predictions, so only time and memory mean anything."""
    library = harness.moses_sample(PATENT_SET_ROWS)
    labelled = qspr("labelled", "screen", library, "--model", tg_model()).folder / "results"
    table = [["220,348 rows, `--folds 0`", "Seconds", "Largest process (GB)", "All together (GB)"]]
    for name, flags in {
        "`xgboost` on `mol2vec`": ["--features=mol2vec", "--model=xgboost"],
        "`dnn` on `mol2vec`": ["--features=mol2vec", "--model=dnn"],
        "`auto`": [],
    }.items():
        run = qspr("paths", "train", labelled, "--target=tg_pred", "--folds=0", *flags)
        memory = (f"{size / 1e9:.1f}" for size in (run.largest_bytes, run.peak_bytes))
        table.append([name, f"{run.seconds:.0f}", *memory])
    return table
