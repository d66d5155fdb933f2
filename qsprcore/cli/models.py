"""`qspr models`: the models published under a name."""

from typing import Annotated

import typer

from qsprcore.cli.catalog import group
from qsprcore.cli.terminal import print_table, short_path
from qsprcore.wording import number


def list_models() -> None:
    """List the published models."""
    from qsprcore.registry import Published, published_names, registry_folder

    models = list(map(Published, published_names()))
    if models:
        rows = ((model.name, model.current(), len(model.versions())) for model in models)
        print_table(["model", "in use", "versions"], rows)
    else:
        print(f"No models in {registry_folder()}. Publish one with `qspr train --publish NAME`.")


app = group("List, show and roll back published models.", list_models)


@app.command()
def show(name: str) -> None:
    """List a model's versions, with their scores on the permanent hold-out."""
    from qsprcore.registry import Published

    model = Published.existing(name)
    current = model.current()
    print_table(
        ["version", "state", "published", "structures", "MAE", "MAE of the one before", "run"],
        (
            (
                version,
                "in use" if version == current else "accepted" if record["accepted"] else "refused",
                record["published"],
                f"{record['structures']:,}",
                number(record["mae"]),
                number(record["previous_mae"]),
                short_path(record["run"]),
            )
            for version, record in model.versions().items()
        ),
    )


@app.command()
def rollback(
    name: str,
    to: Annotated[int | None, typer.Option(help="Default: the accepted one before.")] = None,
) -> None:
    """Put an earlier version back in use."""
    from qsprcore.registry import Published

    print(f"{name}@{Published.existing(name).roll_back(to)} is now in use.")
