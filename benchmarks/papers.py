"""Run the five papers' jobs, and write docs/papers.md from their figures.

python benchmarks/papers.py

A finished run under runs/papers/ is reused, and an unfinished one resumes. Delete a run's folder
to repeat it.
"""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

import qsprcore
from qsprcore.datasets import open_source
from qsprcore.results import Result

HERE = Path(__file__).parent
JOBS: dict[str, dict[str, Any]] = {
    "tg-boost": {},
    "tm-dnn": {"data": "tm-47k"},
    "polymer-hildebrand": {},
    "pyridinium-trees": {},
    "thermal-conductivity": {},
    "pah-boiling-point": {},
}
LABELS = {"mae": "MAE", "rmse": "RMSE", "r2": "R2"}


def finished(folder: Path) -> Result | None:
    is_done = (folder / "run.json").exists() and Result(folder).record["status"] == "done"
    return Result(folder) if is_done else None


def figures(scores: dict[str, float], *keys: str) -> str:
    """Such as `MAE 3.54, R2 0.998`. Those that `scores` lacks are left out."""
    known = [key for key in keys or LABELS if scores.get(key) is not None]
    return ", ".join(f"{LABELS[key]} {rounded(scores[key])}" for key in known)


def rounded(value: float) -> str:
    """Three digits, or four for an R2 near 1. A published R2 keeps the digits that it has."""
    if value < 1 and value == round(value, 4):
        return f"{value:g}"
    return f"{value:#.{4 if 0.995 < value < 1 else 3}g}"


def published(run: Result, source: str) -> dict[str, float]:
    entries = run.metrics["published"]
    return next(entry["figures"] for entry in entries if source in entry["source"])


def rmse_by_tree_count(run: Result) -> pd.Series:
    """From the search for the final fit, whose folds by rank are the paper's three."""
    trials = run.trials.query("model == 'tree-ensemble' and outer_fold.isna()")
    return trials.groupby("trial").mse.mean() ** 0.5


def papers_test_mae(column: str) -> float:
    """Of the predictions that Carrera and Aires-de-Sousa list for the nine new salts."""
    salts = open_source("pyridinium-new9")[0].read().to_pandas()
    return (salts[column].astype(float) - salts["mp_C"].astype(float)).abs().mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=HERE.parent / "runs" / "papers")
    parser.add_argument("--page", type=Path, default=HERE.parent / "docs" / "papers.md")
    parser.add_argument("--finished-only", action="store_true", help="start no job")
    arguments = parser.parse_args()
    runs = {}
    for job, overrides in JOBS.items():
        runs[job] = finished(arguments.runs / job)
        if not (runs[job] or arguments.finished_only):
            print(f"Running {job}", flush=True)
            runs[job] = qsprcore.run(job, out=arguments.runs / job, **overrides)
    environment = Environment(
        loader=FileSystemLoader(HERE), undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"figures": figures, "rounded": rounded, "published": published}
    page = environment.get_template("papers.md.jinja").render(
        runs=runs, rmse_by_tree_count=rmse_by_tree_count, papers_test_mae=papers_test_mae
    )
    arguments.page.write_text(page.rstrip() + "\n", encoding="utf-8")
    print(f"Wrote {arguments.page}")


if __name__ == "__main__":
    main()
