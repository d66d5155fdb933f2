"""`qspr predict`: a few molecules, in this process."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from qsprcore.cli.batch import pairs
from qsprcore.errors import InputError, unknown

if TYPE_CHECKING:
    from qsprcore.predictor import Model


def predict(
    smiles: Annotated[list[str], Argument(metavar="SMILES...")],
    models: Annotated[
        list[str], Option("--model", metavar="MODEL", help="A run folder or published name.")
    ],
    values: Annotated[
        list[str] | None,
        Option("--value", metavar="COLUMN=VALUE", help="For a model that uses your own columns."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON: an object for each row.")] = False,
) -> None:
    """Predict a few molecules, with their nearest training compounds."""
    import pyarrow as pa

    from qsprcore.predictor import distinctly_named, load_model
    from qsprcore.registry import locate_model

    columns = {column: [value] * len(smiles) for column, value in pairs("--value", values)}
    table = pa.table({"smiles": smiles} | columns)
    loaded = distinctly_named([load_model(locate_model(model)) for model in models])
    used = [column for model in loaded for column in model.features.own_columns.values()]
    if unused := columns.keys() - set(used):
        raise unknown("column of the model", unused.pop(), used)
    by_model = [_rows(model, table, smiles) for model in loaded]
    merged = [_merged(rows) for rows in zip(*by_model, strict=True)]
    if as_json:
        print(json.dumps(merged, indent=2))
    else:
        for model, rows in zip(loaded, by_model, strict=True):
            _print(model, rows)
    if all(row["error"] for rows in by_model for row in rows):
        raise InputError(f"No molecule could be predicted: {merged[0]['error']}.")


def _rows(model: "Model", table: Any, smiles: list[str]) -> list[dict[str, Any]]:
    rows = model.predict_table(smiles, table).to_pylist()
    for row in rows:
        nearest = [] if row["error"] else model.neighbours.nearest(row["smiles"])
        row[f"{model.name}_unit"] = model.unit
        row[f"{model.name}_neighbours"] = [neighbour._asdict() for neighbour in nearest]
    return rows


def _merged(rows: tuple[dict[str, Any], ...]) -> dict[str, Any]:
    errors = dict.fromkeys(row["error"] for row in rows if row["error"])
    return {key: value for row in rows for key, value in row.items()} | {
        "error": "; ".join(errors) or None
    }


def _print(model: "Model", rows: list[dict[str, Any]]) -> None:
    from qsprcore.cli.terminal import estimate_cells, print_table
    from qsprcore.wording import number

    lines = []
    for row in rows:
        value, interval, verdict = estimate_cells(row, model.name, model.unit)
        reason = row[f"{model.name}_domain_reason"]
        nearest = "\n".join(
            f"{n['smiles']}  {number(n['observed'], model.unit)} ({n['similarity']:.2f})"
            for n in row[f"{model.name}_neighbours"]
        )
        verdict = row["error"] or (f"out ({reason})" if reason else verdict)
        lines.append([row["smiles"], value, interval, verdict, nearest or None])
    header = ["SMILES", model.name, "90% interval", "domain", "nearest measured (similarity)"]
    print_table(header, lines)
