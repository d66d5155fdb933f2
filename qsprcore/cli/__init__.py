"""The `qspr` command. Modules here import the rest late, so that `--help` answers at once."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from qsprcore.cli import batch, catalog, cluster, models, predict, runs
from qsprcore.cli.logs import start_logging, tell_error
from qsprcore.errors import InputError, QsprError

app = typer.Typer(
    help="Predict physical properties from molecular structure: train, validate and screen.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    batch.run,
    batch.train,
    batch.screen,
    predict.predict,
    batch.featurize,
    batch.embed,
):
    app.command()(command)
app.add_typer(catalog.jobs, name="jobs")
app.add_typer(catalog.datasets, name="datasets")
app.add_typer(runs.app, name="runs")
app.add_typer(models.app, name="models")
app.add_typer(cluster.app, name="cluster")
app.add_typer(catalog.cache, name="cache")


def _print_version(asked: bool) -> None:
    if asked:
        import qsprcore

        print(f"qsprcore {qsprcore.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    json_logs: Annotated[
        bool, typer.Option("--json-logs", envvar="QSPR_JSON_LOGS", help="Log as JSON lines.")
    ] = False,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    start_logging(json_logs)


def main() -> None:
    # Collecting garbage during the large imports, and again at exit, costs a third of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="qspr")
    except (QsprError, OSError) as error:
        tell_error(str(error))
        sys.exit(2 if isinstance(error, InputError) else 1)
