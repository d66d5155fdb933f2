"""What a run found and where its files are, for the terminal."""

from typing import Any

from qsprcore.cli.terminal import estimate_cells, print_table, short_path
from qsprcore.results import Result
from qsprcore.wording import counted, many, number, published_beside, score_unit, settings
from qsprcore.workflows.reporting import dispensable

LISTED_HITS = 10
FILES = {
    "report.html": "the report",
    "qmrf.html": "a QMRF, to be completed by its author",
    "model": "the model",
    "metrics.json": "the scores",
    "predictions.parquet": "out-of-fold predictions",
    "results": "every row, as Parquet",
    "results.csv": "every row, as CSV",
    "top.csv": "the top hits",
    "study.journal": "the search, for Optuna's tools",
    "vectors.npz": "the vectors: train with --features mol2vec:THIS_FOLDER",
}


def print_summary(result: Result) -> None:
    if result.skipped_as:
        print(f"Nothing to do: the data and the job are those of {result.skipped_as}.")
        return
    for name, run in {"": result, **result.subruns}.items():
        if run.is_trained:
            print(f"\n[{name}]" if name else "")
            _print_training(run.metrics)
            _print_warnings(run)
        if "published" in run.record:
            _print_publication(run.record["published"])
    if result.is_screened:
        _print_screen(result)
    elif "results" in result.record["rows"]:
        errors = f"; failed: {counted(result.record['errors'])}" if result.record["errors"] else ""
        print(f"\nRead {many(result.record['rows']['results'], 'row')}{errors}.")
    print(f"\nFiles in {short_path(result.folder)}")
    files = {name: content for name, content in FILES.items() if result.folder.has(name)}
    if result.record["rows"].get("rejected"):
        files["rejected.parquet"] = "the rows left out, with reasons"
    for name, content in (files | dict.fromkeys(result.subruns, "a sub-run")).items():
        print(f"  {name:<21}{content}")


def _print_training(metrics: dict[str, Any]) -> None:
    data, unit = metrics["data"], score_unit(metrics)
    print(
        f"Trained {metrics['name']} ({metrics['model']}) on {data['structures']:,} structures "
        f"from {data['rows']:,} rows."
    )
    if data["rejected"]:
        print(f"Rejected rows: {counted(data['rejected'])}.")
    if data["test_rejected"]:
        print(f"Left out of the test: {counted(data['test_rejected'])}.")
    if data["replicated"]:
        spread = number(data["replicate_sd"], metrics["unit"])
        print(f"Averaged the replicates of {many(data['replicated'], 'structure')} (SD {spread}).")
    labels = {
        "cv": f"Cross-validation ({metrics['folds']} folds)",
        "held_back": "Held-back rows",
        "test": "Test",
    }
    for key, label in labels.items():
        if scores := metrics.get(key):
            print(
                f"{label}: MAE {number(scores['mae'], unit)}, RMSE {number(scores['rmse'], unit)}, "
                f"R2 {number(scores['r2'])}; the 90% interval covers {scores['coverage']:.0%} "
                f"of {scores['n']:,}."
            )
    if search := metrics.get("search"):
        best = settings(search["best"])
        states = counted(search["states"]).replace(" fail", " failed")
        print(f"Search ({search['method']}; {states}) chose {best}.")
        gain = number(search["gain"], unit)
        print(f"Gain over the default settings: {gain} of {search['metric'].upper()}.")
    if linear := metrics.get("linear"):
        print(f"{linear['equation']:.300}")
    if len(metrics["models"]) > 1 or metrics["published"]:
        _print_comparison(metrics)


def _print_warnings(run: Result) -> None:
    from qsprcore.report.training import TrainingRun
    from qsprcore.report.verdict import cautions

    with dispensable("the warnings"):
        for caution in cautions(TrainingRun(run)):
            print(f"Warning: {caution}")


def _print_comparison(metrics: dict[str, Any]) -> None:
    rows = []
    for name, model in metrics["models"].items():
        label = f"{name} (leaky)" if model.get("leaky") else name
        for key in ("cv", "held_back", "test", "test_with_overlap", "cv_common"):
            if scores := model.get(key):
                figures = (number(scores[figure]) for figure in ("mae", "rmse", "r2"))
                rows.append([label, key.replace("_common", ", common rows"), scores["n"], *figures])
        rows += _published(metrics, name)
    rows += _published(metrics, None)
    print()
    print_table(["model", "scored on", "n", "MAE", "RMSE", "R2"], rows)


def _published(metrics: dict[str, Any], model: str | None) -> list[list[Any]]:
    return [
        [f"  {entry['source']}", "published", *(figures.get(k) for k in ("n", "mae", "rmse", "r2"))]
        for entry in published_beside(metrics, model)
        for figures in [{key: f"{value:g}" for key, value in entry["figures"].items()}]
    ]


def _print_publication(published: dict[str, Any]) -> None:
    verdict = "is now in use" if published["accepted"] else "is worse, and is not in use"
    scores = f"MAE {number(published['mae'])} on {published['rows']:,} permanent hold-out rows"
    if published["compared_with"]:
        scores += f"; version {published['compared_with']} has {number(published['previous_mae'])}"
    print(f"{published['name']}@{published['version']} {verdict}: {scores}.")


def _print_screen(result: Result) -> None:
    summary = result.summary
    errors = f"; failed: {counted(summary['errors'])}" if summary["errors"] else ""
    print(f"\nScreened {many(summary['rows'], 'row')}{errors}.")
    for name, estimate in summary["estimates"].items():
        line = f"{name}: {many(estimate['predicted'], 'value')}"
        if estimate["predicted"]:
            line += f" from {number(estimate['lowest'])} to "
            line += number(estimate["highest"], estimate["unit"])
        if estimate["predicted"] and estimate["in_domain"] is not None:
            line += f", {estimate['in_domain'] / estimate['predicted']:.0%} in domain"
        print(
            line + (f" (outside: {counted(estimate['outside'])})." if estimate["outside"] else ".")
        )
    for column, phases in summary["phases"].items():
        print(f"{column}: {counted(phases)}.")
    name, hits = summary["rank_by"], result.table("top").slice(0, LISTED_HITS).to_pylist()
    if hits:
        print(f"\n{'Lowest' if summary['lowest'] else 'Highest'} {name}")
        print_table(
            ["row", name, "90% interval", "domain", "SMILES"],
            ([hit["row"], *estimate_cells(hit, name), hit[summary["smiles"]]] for hit in hits),
        )
