"""Prediction intervals hold what they promise on new rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from knn_nb import KNNRegressor

rng = np.random.default_rng(0)
X, NEW = rng.random((1500, 1)), rng.random((1500, 1))
Y, TRUTH = (5 * x[:, 0] + rng.normal(0, 0.05 + x[:, 0]) for x in (X, NEW))  # noisier to the right


@pytest.mark.parametrize("options", [{}, {"aggregate": "median"}, {"weights": "distance"}], ids=str)
@pytest.mark.parametrize("decimals", [1, 9], ids=["repeated rows", "distinct rows"])
def test_coverage_on_new_rows(options, decimals):
    model, new = KNNRegressor(15, **options).fit(X.round(decimals), Y), NEW.round(decimals)
    for coverage in (0.5, 0.9):
        lower, upper = model.predict_interval(new, coverage).T
        standard_error = np.sqrt(coverage * (1 - coverage) * 2 / 1500)
        assert abs(((lower <= TRUTH) & (upper >= TRUTH)).mean() - coverage) < 3 * standard_error
    assert_allclose((lower + upper) / 2, model.predict(new))
    assert (upper - lower)[NEW[:, 0] > 0.8].mean() > 1.5 * (upper - lower)[NEW[:, 0] < 0.2].mean()


def test_each_output_has_its_own_interval_in_its_own_unit():
    both = KNNRegressor().fit(X[:200], np.column_stack([Y, 1e9 + 1000 * Y])[:200])
    ends, alone = both.predict_interval(NEW[:20]), KNNRegressor().fit(X[:200], Y[:200])
    assert_allclose(ends[:, 0], alone.predict_interval(NEW[:20]))
    assert_allclose(ends[:, 1] - 1e9, 1000 * ends[:, 0], atol=1e-4)


def test_new_options_or_new_rows_bring_new_intervals():
    model = KNNRegressor().fit(X[:200], Y[:200])
    model.predict_interval(NEW[:9])
    for options in ({"n_neighbors": 9}, {"aggregate": "median"}):
        fresh = KNNRegressor(**model.set_params(**options).get_params()).fit(X[:200], Y[:200])
        assert_array_equal(model.predict_interval(NEW[:9]), fresh.predict_interval(NEW[:9]))
    assert_allclose(model.fit(X[:200], np.full(200, 7)).predict_interval(NEW[:9]), 7)
