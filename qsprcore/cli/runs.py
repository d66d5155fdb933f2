"""`qspr runs`: what earlier runs found."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from qsprcore.cli.catalog import group
from qsprcore.cli.terminal import print_table, short_path
from qsprcore.errors import InputError
from qsprcore.wording import many, number, score_unit

if TYPE_CHECKING:
    from qsprcore.results import Result


def list_runs(folder: Annotated[str, typer.Argument(help="Where the runs are.")] = "runs") -> None:
    """List the runs in a folder."""
    from qsprcore.results import Result
    from qsprcore.storage import Folder

    parent = Folder(folder)
    runs = [Result(parent / name) for name in parent.names() if (parent / name).has("run.json")]
    if runs:
        print_table(["run", "status", "started", "result"], map(_listed, runs))
    else:
        print(f"No runs in {short_path(parent)}.")


app = group("List, show, compare, report and export runs.", list_runs)


def _listed(run: "Result") -> list[Any]:
    try:
        record = run.record
    except InputError as error:  # one damaged run must not hide the others
        return [short_path(run.folder), "unreadable", None, str(error)]
    found = [
        f"{name or own.metrics['name']} MAE "
        + number(_validation(own.metrics)["mae"], score_unit(own.metrics))
        for name, own in {"": run, **run.subruns}.items()
        if own.is_trained
    ]
    found += [many(record["rows"]["results"], "row")] if "results" in record["rows"] else []
    outcome = (record["error"] or "").partition("\n")[0] or ", ".join(found)
    return [short_path(run.folder), record["status"], record["started"], outcome]


def _validation(metrics: dict[str, Any]) -> dict[str, Any]:
    return metrics.get("cv") or metrics["held_back"]


@app.command()
def show(run: str) -> None:
    """Say what a run found, and where its files are."""
    from qsprcore.cli.summary import print_summary
    from qsprcore.results import Result

    result = Result(run)
    record = result.record
    print(f"Status: {record['status']}" + (f" ({record['error']})" if record["error"] else ""))
    if record.get("command"):
        print(f"Command: {record['command']}")
    print_summary(result)


@app.command()
def compare(runs: Annotated[list[str], typer.Argument(metavar="RUN...")]) -> None:
    """Put the scores of training runs side by side."""
    from qsprcore.results import Result

    results = [
        own
        for run in map(Result, runs)
        for own in [run, *run.subruns.values()]
        if own.is_trained or not own.subruns
    ]
    rows, bases = [], set()
    for result in results:
        metrics, scores = result.metrics, _validation(result.metrics)
        recipe = metrics["models"][metrics["model"]]["recipe"]
        rows.append(
            [
                short_path(result.folder),
                recipe["model"],
                ",".join(recipe["features"]),
                scores["n"],
                number(scores["mae"], score_unit(metrics)),
                *(number(scores[key]) for key in ("rmse", "r2")),
                f"{scores['coverage']:.0%}",
                number(metrics.get("test", {}).get("mae")),
            ]
        )
        folds = result.table("predictions").select(["smiles", "observed", "fold"])
        bases.add(repr([metrics["scale"], folds.to_pydict()]))
    header = ["run", "model", "features", "n", "MAE", "RMSE", "R2", "coverage", "test MAE"]
    print_table(header, rows)
    if len(bases) > 1:
        print("These runs differ in their rows, folds or scale, so their scores may not compare.")


@app.command()
def report(run: str) -> None:
    """Rebuild the report of a run, and those of its sub-runs, from their files."""
    from qsprcore.report import REPORT, write_report
    from qsprcore.results import Result

    result = Result(run)
    if (status := result.record["status"]) != "done":
        raise InputError(f"{run} has the status {status}. Only a finished run has a report.")
    for own in [*result.subruns.values(), result]:
        write_report(own)
        print(f"{short_path(own.folder)}/{REPORT}")


@app.command()
def export(run: str, file: Annotated[str, typer.Argument(help="A .csv or .csv.gz.")]) -> None:
    """Write all rows of a screen or of `qspr featurize` as one CSV file."""
    from qsprcore.results import Result
    from qsprcore.workflows.parts import export_csv

    result = Result(run)
    if result.record["status"] != "done" or not result.folder.has("results"):
        raise InputError(f"{run} is not a finished screen, so it has no rows to export.")
    export_csv(result.folder, file)
