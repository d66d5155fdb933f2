import numpy as np
import pytest

from qsprcore.errors import InputError
from qsprcore.models.boosting import OBJECTIVES, XGBoost

X = np.random.default_rng(0).normal(size=(300, 2)).astype(np.float32)
Y = 300 + 40 * X[:, 0]


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_every_objective_learns_a_target_far_from_zero(objective):
    model = XGBoost(objective=objective, colsample_bytree=1).fit(X[:200], Y[:200])
    assert np.abs(model.predict(X[200:]) - Y[200:]).mean() < 5


def test_an_objective_that_is_no_regression_is_refused():
    with pytest.raises(InputError, match="rank:pairwise"):
        XGBoost(objective="rank:pairwise").check()
