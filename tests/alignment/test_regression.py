import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

from calibrant.alignment.local import PENALTIES, _regress


@pytest.mark.parametrize(("rows", "columns", "outcomes"), [(3, 5, 1), (30, 80, 1), (60, 80, 3), (90, 12, 2)])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_local_judge_is_fitted_as_scikit_learn_would(rows, columns, outcomes, weighted):
    dice = np.random.default_rng(rows)
    table, weights = dice.normal(size=(rows, columns)) / 4, dice.uniform(0.2, 3, rows) if weighted else None
    for noise in (0.01, 0.3, 3):
        targets = table[:, :outcomes] + 1 + noise * dice.normal(size=(rows, outcomes))
        expected = RidgeCV(alphas=PENALTIES).fit(table, targets, sample_weight=weights)
        slopes, intercepts = _regress(table, targets, weights)
        assert slopes == pytest.approx(expected.coef_.reshape(outcomes, -1), abs=1e-9)
        assert intercepts == pytest.approx(np.reshape(expected.intercept_, -1), abs=1e-9)
