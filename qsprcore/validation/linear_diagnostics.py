"""The internal validation of a linear model whose descriptors are fixed."""

from dataclasses import dataclass

import numpy as np

from qsprcore.numerics.least_squares import LeastSquares, centred, k_index, with_target
from qsprcore.numerics.missing import column_medians, impute
from qsprcore.numerics.scaling import blocks, unit_columns
from qsprcore.validation.statistics import defined

LEFT_OUT_SHARE = 0.3
# The rounds are cut to about this many multiplications, but not below MIN_ROUNDS.
MAX_WORK = 2 * 10**10
MIN_ROUNDS = 10


@dataclass(frozen=True)
class LinearDiagnostics:
    """The statistics of one least-squares fit.

    Attributes
    ----------
    summary
        JSON values, None where undefined: `n`, `descriptors` (independent ones), `r2`,
        `adjusted_r2`, `s`, `f`, `rmse`, `mae`, `q2_loo`, `rmse_loo`, `q2_lmo`, `rounds`,
        `scrambled_r2_mean`, `scrambled_r2_max`, `scrambled_q2_mean`, `scrambled_q2_max`, `kxx`,
        `kxy` and `critical_leverage`.
    leverage, standardised_residuals
        Of each row: the hat value h, and (observed - fitted) / (s sqrt(1 - h)), NaN where h is 1.
    scrambled_r2, scrambled_q2, scrambled_kxy
        Of each fit to a shuffled target.
    """

    summary: dict[str, float | None]
    leverage: np.ndarray
    standardised_residuals: np.ndarray
    scrambled_r2: np.ndarray
    scrambled_q2: np.ndarray
    scrambled_kxy: np.ndarray


def linear_diagnostics(
    X: np.ndarray, y: np.ndarray, *, seed: int, rounds: int = 2000
) -> LinearDiagnostics:
    """Fit `y` to the columns of `X`, scramble it `rounds` times and leave 30% out as often.

    If the columns were selected on these same rows, every figure flatters the model. A model of
    very many columns gets fewer rounds, and `summary["rounds"]` says how many.
    """
    X = np.asarray(X, dtype=np.float32)
    X, y = impute(X, column_medians(X)), centred(np.asarray(y, dtype=np.float64))
    fit = LeastSquares(X)
    units = unit_columns(X)[:, fit.factors > 0]
    rows, columns = units.shape
    work = (columns + 1) ** 2 * (rows + 10 * columns)
    rounds = min(rounds, max(MIN_ROUNDS, MAX_WORK // work))
    scrambling, leaving_out = np.random.default_rng(seed).spawn(2)

    with np.errstate(all="ignore"):
        agreement = _Agreement(fit, units)
        (r2,), (q2,), (kxy,) = agreement.of(y[None])
        scrambled = np.empty((3, rounds))
        for batch in blocks(rounds, rows + columns**2):
            targets = np.tile(y, (batch.stop - batch.start, 1))
            scrambled[:, batch] = agreement.of(scrambling.permuted(targets, axis=1))

        residuals, s = fit.residuals(y), fit.standard_error(y)
        standardised = residuals / (s * np.sqrt(1 - fit.leverage))
        standardised[fit.lone_rows] = np.nan
        figures = {
            "r2": r2,
            "adjusted_r2": 1 - s**2 / y.var(ddof=min(1, rows - 1)),
            "s": s,
            "f": r2 * (y @ y) / (fit.rank * s**2),
            "rmse": np.sqrt(np.mean(residuals**2)),
            "mae": np.abs(residuals).mean(),
            "q2_loo": q2,
            "rmse_loo": np.sqrt(np.mean(fit.left_out_residuals(y) ** 2)),
            "q2_lmo": _leave_many_out(fit, y, rounds, leaving_out),
            "scrambled_r2_mean": scrambled[0].sum() / rounds,
            "scrambled_r2_max": scrambled[0].max(initial=-np.inf),
            "scrambled_q2_mean": scrambled[1].sum() / rounds,
            "scrambled_q2_max": scrambled[1].max(initial=-np.inf),
            "kxx": k_index(agreement.correlations),
            "kxy": kxy,
            "critical_leverage": fit.critical_leverage,
        }
    summary = {"n": rows, "descriptors": fit.rank, "rounds": rounds, **defined(figures)}
    return LinearDiagnostics(summary, fit.leverage, standardised, *scrambled)


class _Agreement:
    def __init__(self, fit: LeastSquares, units: np.ndarray) -> None:
        self.fit, self.units, self.correlations = fit, units, units.T @ units

    def of(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """R2, leave-one-out Q2 and Kxy for centred targets of shape (targets, rows)."""
        total = (targets**2).sum(axis=1)
        r2 = 1 - (self.fit.residuals(targets) ** 2).sum(axis=1) / total
        q2 = 1 - (self.fit.left_out_residuals(targets) ** 2).sum(axis=1) / total
        with_y = np.nan_to_num(targets @ self.units / np.sqrt(total)[:, None])
        return r2, q2, k_index(with_target(self.correlations, with_y))


def _leave_many_out(
    fit: LeastSquares, y: np.ndarray, rounds: int, random: np.random.Generator
) -> np.floating:
    """1 - the squared errors of all rounds over those of predicting each round's training mean."""
    rows, count = len(y), round(LEFT_OUT_SHARE * len(y))
    design = np.column_stack([np.ones(rows), fit.basis * fit.strengths])
    # The vanishing penalty leaves out a descriptor that is constant in a round's training rows.
    gram = design.T @ design + np.diag([0, *[1e-12 * fit.strengths.max(initial=0) ** 2] * fit.rank])
    moments = y @ design
    errors = reference = np.float64(0)
    for batch in blocks(rounds, (count + len(gram)) * len(gram)):
        draws = range(batch.start, batch.stop)
        out = np.array([random.choice(rows, count, replace=False) for _ in draws])
        X_out, y_out = design[out], y[out][:, :, None]
        solved = np.linalg.solve(gram - X_out.mT @ X_out, moments[:, None] - X_out.mT @ y_out)
        training_means = (y.sum() - y_out.sum(axis=1, keepdims=True)) / (rows - count)
        errors += ((y_out - X_out @ solved) ** 2).sum()
        reference += ((y_out - training_means) ** 2).sum()
    return 1 - errors / reference
