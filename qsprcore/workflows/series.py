"""series.parquet: a model's predictions along homologous series (Galeazzo and Shiraiwa 2022)."""

import pyarrow as pa
import pyarrow.compute as pc

from qsprcore.derived.glass import tg_from_composition
from qsprcore.engine import Cluster, Run
from qsprcore.molecules import parse_all
from qsprcore.predictor import load_model
from qsprcore.tables import convert
from qsprcore.workflows.predicting import predict_on

SERIES = "series.parquet"
MOST_CARBONS = 20

# The smallest member of each series. A chain of further carbon atoms goes into the braces.
HOMOLOGUES = {
    "alkanes": "C{}C",
    "primary alcohols": "C{}O",
    "secondary alcohols": "C{}C(C)O",
    "tertiary alcohols": "C{}C(C)(C)O",
    "diols": "OC{}CO",
    "triols": "OCC(O){}CO",
    "ethers": "C{}OC",
    "ketones": "C{}C(C)=O",
    "aldehydes": "C{}C=O",
    "esters": "C{}C(=O)OC",
    "monoacids": "C{}C(=O)O",
    "diacids": "OC(=O){}C(=O)O",
    "triacids": "OC(=O)C(C(=O)O){}C(=O)O",
}


def write_series(run: Run, cluster: Cluster, with_baseline: bool) -> None:
    """`observed` is the training value, if any, and `baseline` Tg from the composition."""
    model = load_model(run.folder)
    table = pa.Table.from_pylist(
        [
            {"series": name, "carbons": n, "smiles": pattern.format("C" * (n - pattern.count("C")))}
            for name, pattern in HOMOLOGUES.items()
            for n in range(pattern.count("C"), MOST_CARBONS + 1)
        ]
    )
    computed = predict_on(cluster, model, table, "smiles")
    molecules, _ = parse_all(table["smiles"].to_pylist())
    known = pc.index_in(pa.array(molecules.smiles), value_set=model.training["smiles"])
    columns = {
        **table.to_pydict(),
        "predicted": computed[f"{model.name}_pred"],
        "in_domain": computed[f"{model.name}_in_domain"],
        "observed": model.training["observed"].take(known),
    }
    if with_baseline:
        columns["baseline"] = convert(tg_from_composition(molecules.elements), "K", str(model.unit))
    run.folder.write_parquet(SERIES, pa.table(columns))
