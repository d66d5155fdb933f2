"""Whether two models really differ: a paired bootstrap over the structures."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from qsprcore.report.training import RIVAL, TrainingRun

MEAN, UNTUNED = "(mean)", "(untuned)"
ROUNDS = 1000
MOST_DRAWN = 1000


class Difference(NamedTuple):
    """A rival's MAE minus the kept model's, with its 95% interval."""

    mean: float
    low: float
    high: float

    @property
    def reading(self) -> str:
        return "worse" if self.low > 0 else "better" if self.high < 0 else "no clear difference"


def bootstrap(differences: np.ndarray) -> Difference:
    """The mean of paired differences, with a percentile interval.

    Of a large set each round draws `MOST_DRAWN`, and the spread is scaled to the whole set's.
    The interval is widened as Student's is, or on a few structures it would be far too narrow.
    """
    drawn, mean = min(len(differences), MOST_DRAWN), differences.mean()
    means = np.random.default_rng(0).choice(differences, (ROUNDS, drawn)).mean(axis=1)
    freedom = len(differences) - 1
    scale = np.sqrt(drawn / freedom) * stdtrit(freedom, 0.975) / ndtri(0.975)
    return Difference(mean, *(mean + scale * (np.quantile(means, [0.025, 0.975]) - mean)))


def difference(run: TrainingRun, rival: str) -> Difference | None:
    """On the structures that both cover. A structure's repeats count as one draw."""
    rows = run.predictions
    errors = np.abs(rows["y"] - run.transform.forward(rows[RIVAL + rival]))
    differences = (errors - rows["residual"].abs()).groupby(rows["row"]).mean().dropna()
    return bootstrap(differences.to_numpy()) if len(differences) > 1 else None


def entries(run: TrainingRun) -> list[dict[str, Any]]:
    """Every model and baseline, the kept one first."""
    metrics = run.metrics
    baselines = {UNTUNED: metrics.get("untuned"), MEAN: metrics["mean_baseline"]}
    labels = {UNTUNED: "Default settings", MEAN: "Always the mean"}
    return [
        {
            "name": name,
            "label": labels.get(name, name),
            "is_kept": name == metrics["model"],
            "leaky": model.get("leaky", False),
            "recipe": None if name in labels else model.get("recipe"),
            "scores": model[run.key],
            "test": model.get("test"),
            "with_overlap": model.get("test_with_overlap"),
            "difference": None if name == metrics["model"] else difference(run, name),
        }
        for name, model in (metrics["models"] | baselines).items()
        if model
    ]
