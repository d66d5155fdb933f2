"""`qspr jobs`, `qspr datasets` and `qspr cache`."""

from collections.abc import Callable
from typing import Annotated

import typer

from qsprcore.cli.terminal import print_table
from qsprcore.errors import look_up


def group(help: str, bare: Callable[[], None], name: str = "list") -> typer.Typer:
    """A group of commands. Named by itself, it runs `bare`, which is also its command `name`."""
    app = typer.Typer(help=help)
    app.command(name)(bare)

    @app.callback(invoke_without_command=True)
    def run_bare(context: typer.Context) -> None:
        if context.invoked_subcommand is None:
            bare()

    return app


def list_jobs() -> None:
    """List the bundled jobs."""
    from qsprcore.jobs import bundled_jobs, read_job

    print_table(["job", "what it does"], ((n, read_job(n).description) for n in bundled_jobs()))


jobs = group("List and show the bundled jobs.", list_jobs)


@jobs.command("show")
def show_job(name: str) -> None:
    """Print a bundled job, to read or to copy."""
    from qsprcore.jobs import bundled_jobs

    print(look_up("job", name, bundled_jobs()).read_text("utf-8"), end="")


def list_datasets() -> None:
    """List the data sets."""
    from qsprcore.datasets import cards

    rows = (
        (name, card.rows and f"{card.rows:,}", "download" if card.url else "bundled", card.title)
        for name, card in cards().items()
    )
    print_table(["data set", "rows", "where", "content"], rows)


datasets = group("List, show and fetch the data sets.", list_datasets)


@datasets.command("show")
def show_dataset(name: str) -> None:
    """Print a data set's card: its source, credit, licence and caveats."""
    from qsprcore.datasets import cards
    from qsprcore.paths import bundled

    card = look_up("data set", name, cards())
    print((bundled("datasets") / f"{card.id}.toml").read_text("utf-8"), end="")


@datasets.command()
def fetch(names: Annotated[list[str], typer.Argument(metavar="NAME...")]) -> None:
    """Download and check data sets, and print where each is."""
    from qsprcore.datasets import cards

    for card in [look_up("data set", name, cards()) for name in names]:
        print(card.fetch())


def show_cache() -> None:
    """Say where the feature cache is, and how large."""
    from qsprcore.features.cache import entries, size_cap
    from qsprcore.paths import cache_folder

    used = sum(status.st_size for status in entries().values())
    print(f"{cache_folder('features')}: {used / 1e6:,.1f} MB of {size_cap() / 1e6:,.0f} MB")


cache = group("Show or clear the feature cache.", show_cache, "show")


@cache.command()
def clear() -> None:
    """Delete all cached features. Downloads stay."""
    from qsprcore.features.cache import trim

    trim(0)
    show_cache()
