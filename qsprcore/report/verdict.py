"""The judgements that a report opens with. docs/reports.md gives their rules."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from qsprcore.report import comparison
from qsprcore.report.training import TrainingRun
from qsprcore.report.words import fixed, percent, rough
from qsprcore.validation.interval import LEVEL
from qsprcore.wording import many

Z_95 = 1.96
COVERAGE_TOLERANCE = 0.02
FEW_STRUCTURES = 50
MANY_REJECTED = 0.1
WORSE_ON_TEST = 1.5
ROWS_PER_DESCRIPTOR = 5
EXTREME_ROWS, EXTREME_SHARE = 0.02, 0.8


def share_interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    pull = Z_95**2 / count
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (share + pull / 2 - reach) / (1 + pull), (share + pull / 2 + reach) / (1 + pull)


def coverage_holds(scores: dict[str, Any]) -> bool:
    """False if it falls short by more than chance, and by enough to matter."""
    coverage = scores["coverage"]
    is_close = coverage >= LEVEL - COVERAGE_TOLERANCE
    return is_close or share_interval(coverage, scores["n"])[1] >= LEVEL


def cautions(run: TrainingRun) -> list[str]:
    """The gravest first."""
    return [*_against_rivals(run), *_of_validation(run), *_of_data(run)]


def _against_rivals(run: TrainingRun) -> Iterator[str]:
    _, *rivals, mean = comparison.entries(run)
    if not mean["difference"] or mean["difference"].reading != "worse":
        yield "The model is not clearly better than always predicting the mean. Do not rely on it."
    if run.test and run.test["mae"] >= mean["test"]["mae"]:
        yield "On the test set, the model does no better than always predicting the mean."
    for rival in rivals:
        if not rival["leaky"] and rival["difference"] and rival["difference"].reading == "better":
            gain = rough(-rival["difference"].mean, run.score_unit)
            yield f"In the comparison, “{rival['label']}” has a lower MAE, by {gain}."
    shuffled = [one["q2"] for one in run.metrics.get("scrambled", []) if one["q2"] is not None]
    shuffled.append((run.linear or {}).get("scrambled_q2_max") or -np.inf)
    if run.scores["r2"] is not None and max(shuffled) >= run.scores["r2"]:
        yield (
            f"A fit to shuffled values reached Q² {fixed(max(shuffled))}, as much as the real "
            "model: its score may be chance."
        )


def _of_validation(run: TrainingRun) -> Iterator[str]:
    for label, scores in run.scored.items():
        if not coverage_holds(scores):
            yield (
                f"{label}: the 90% interval holds only {percent(scores['coverage'])} of the "
                "measurements, so it is too narrow."
            )
    if run.test and run.test["mae"] > WORSE_ON_TEST * run.scores["mae"]:
        yield (
            f"The error on the test set, {rough(run.test['mae'], run.score_unit)}, is well above "
            "that of validation. Expect the larger one for compounds like the test set's."
        )
    if run.scores["n"] < FEW_STRUCTURES:
        yield f"The scores rest on only {many(run.scores['n'], 'structure')}, so they are rough."
    if run.linear and run.linear["n"] < ROWS_PER_DESCRIPTOR * run.linear["descriptors"]:
        yield (
            f"The equation has {many(run.linear['descriptors'], 'independent descriptor')} for "
            f"{run.linear['n']:,} structures. Chance correlations are likely below "
            f"{ROWS_PER_DESCRIPTOR} structures for each: choose fewer with --select."
        )
    if failed := run.metrics.get("search", {}).get("states", {}).get("fail"):
        yield f"{many(failed, 'trial')} of the search failed; trials.parquet has the reasons."


def _of_data(run: TrainingRun) -> Iterator[str]:
    values = run.unseen["y"].to_numpy()
    squares = np.sort((values - np.median(values)) ** 2)[::-1]
    count = int(np.ceil(EXTREME_ROWS * len(values)))
    if squares[:count].sum() > EXTREME_SHARE * squares.sum():
        yield (
            f"Nearly all of the variation lies in {many(count, 'extreme value')}. Look for slips "
            "or codes such as 9999. If the property spans orders of magnitude, see --transform."
        )
    if (share := sum(run.data["rejected"].values()) / run.data["rows"]) > MANY_REJECTED:
        yield f"{percent(share)} of the input rows were rejected. The data audit says why."
    if run.job.get("test") and not run.test:
        yield "No structure of the test set could be used. The data audit says why."
    if not run.unit:
        yield "The unit of the measurements is not known. If they have one, train with --unit."
