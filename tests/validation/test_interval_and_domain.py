import numpy as np
import pytest

from qsprcore.molecules import parse_all
from qsprcore.validation.domain import Domain, profile
from qsprcore.validation.interval import Interval, conformal_quantile


def test_the_quantile_has_the_finite_sample_correction():
    assert conformal_quantile(np.arange(1.0, 10)) == 9
    assert conformal_quantile(np.arange(1.0, 101)) == 91


def test_the_interval_covers_where_errors_are_small_and_where_they_are_large():
    random = np.random.default_rng(0)
    signals = random.uniform(size=(24_000, 3))
    residuals = random.normal(size=24_000) * (1 + 4 * signals[:, 1])
    half_widths = Interval.fit(signals[:4000], residuals[:4000]).half_widths(signals[4000:])
    covered = np.abs(residuals[4000:]) <= half_widths
    for fifth in np.array_split(np.argsort(half_widths), 5):
        assert 0.86 < covered[fifth].mean() < 0.94
    assert half_widths.max() > 3 * half_widths.min()


def test_perfect_predictions_give_a_finite_interval():
    signals = np.ones((300, 3))
    assert (Interval.fit(signals, np.zeros(300)).half_widths(signals) == 0).all()


@pytest.mark.parametrize(
    ("smiles", "temperature", "reason"),
    [
        ("CC(O)CCCO", 300, None),
        ("CCCCCl", 300, "element: training has no Cl"),
        ("CCO.CCO", 300, "salt"),
        ("CCCC[O]", 300, "radical"),
        ("C" * 200, 300, "size: 200 heavy atoms, training has 2 to 12"),
        ("O=C1C=CC(=O)C=C1", 300, "fragments"),
        ("CCCO", 400, "column: T is 400, training has 280 to 320"),
        ("CCCO", np.nan, "column"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_domain(smiles, temperature, reason):
    alcohols = [f"{'C' * n}{end}" for n in range(1, 10) for end in ("O", "C(C)O")]
    domain = Domain.fit(profile(parse_all(alcohols)[0]), {"T": np.linspace(280, 320, 18)})
    [found] = domain.judge(profile(parse_all([smiles])[0]), {"T": np.array([temperature])}).reasons
    assert found is None if reason is None else found.startswith(reason)


@pytest.mark.parametrize(("radicals", "is_known"), [(2, False), (10, True)])
def test_stray_radicals_in_training_do_not_vouch_for_others(radicals, is_known):
    training = [f"{'C' * (1 + n % 9)}{'[O]' if n < radicals else 'O'}" for n in range(300)]
    domain = Domain.fit(profile(parse_all(training)[0]), {})
    [reason] = domain.judge(profile(parse_all(["CCCC[O]"])[0]), {}).reasons
    assert reason == (None if is_known else "radical: training has too few")
