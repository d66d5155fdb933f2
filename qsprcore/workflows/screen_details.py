"""screen_details.json: what a screen's report needs of its models, which may later be gone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from qsprcore.molecules import parse_all
from qsprcore.predictor import Model
from qsprcore.report import DRAWN_HITS
from qsprcore.validation.domain import profile
from qsprcore.workflows.model_details import outline
from qsprcore.workflows.parts import ROW
from qsprcore.workflows.tally import Tally

JUDGED_ROWS = 1000


def screen_details(
    models: Sequence[Model], tally: Tally, smiles: str, rank_by: str
) -> dict[str, Any]:
    """Neighbours come from the model that ranks the hits, or else from the first."""
    sample = tally.sample.sort_by(ROW)
    sample = sample[:: len(sample) // (JUDGED_ROWS + 1) + 1]
    details: dict[str, Any] = {
        "models": {m.name: outline(m) | _novelty(m, sample, smiles) for m in models}
    }
    if models:
        model = next((model for model in models if model.name == rank_by), models[0])
        hits = tally.top[smiles][:DRAWN_HITS].to_pylist()
        details["neighbours_from"] = model.name
        details["neighbours"] = [[n._asdict() for n in model.neighbours.nearest(s)] for s in hits]
    return details


def _novelty(model: Model, sample: pa.Table, smiles: str) -> dict[str, Any]:
    """Of the sampled rows that the model predicted."""
    predicted = sample.filter(sample[f"{model.name}_pred"].is_valid())
    molecules, _ = model.filters.apply(parse_all(predicted[smiles].to_pylist())[0])
    verdicts = replace(model.domain, ranges={}).judge(profile(molecules), {})
    return {
        "rows": predicted[ROW].take(molecules.rows).to_pylist(),
        "novelty": verdicts.novelty.round(4).tolist(),
    }
