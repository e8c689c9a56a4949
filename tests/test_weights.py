"""Weights of rows, classes and columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.class_weight import compute_class_weight

from knn_nb import KNNClassifier, KNNRegressor

rng = np.random.default_rng(0)
X, QUERIES = rng.normal(size=(200, 4)), rng.normal(size=(30, 4))
VALUES = X[:, 0] + rng.normal(0, 0.3, 200)
LABELS = np.digitize(VALUES, [0.5, 1.5])


def test_a_sample_weight_multiplies_a_vote_and_takes_no_more_seats():
    model = KNNRegressor(2).fit([[1], [2], [3]], [10, 50, 1000], sample_weight=[3, 1, 100])
    assert model.predict([[0]]) == (3 * 10 + 50) / 4


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": "standard", "ties": "first"},
        {"scale": "robust", "weights": "gaussian"},
        {"metric": "gower", "feature_weights": "auto"},
        {"metric": "mahalanobis"},
    ],
    ids=str,
)
def test_a_row_of_weight_zero_is_absent(options):
    present = np.arange(200) % 4 > 0
    wild, values = np.where(present[:, None], X, X * 50), np.where(present, VALUES, 1e12)
    model = KNNRegressor(**options).fit(wild, values, present)
    without = KNNRegressor(**options).fit(X[present], VALUES[present])
    assert_allclose(model.predict(QUERIES), without.predict(QUERIES))
    assert_allclose(model.predict()[present], without.predict())
    assert_allclose(model.predict_interval(QUERIES), without.predict_interval(QUERIES))
    assert model.score() == pytest.approx(without.score())
    rows = np.flatnonzero(present)[without.kneighbors(QUERIES)[1]]
    assert_array_equal(model.kneighbors(QUERIES)[1], rows)


def test_balanced_weights_are_scikit_learns():
    weights = dict(enumerate(compute_class_weight("balanced", classes=np.arange(3), y=LABELS)))
    balanced, given, plain = (
        KNNClassifier(15, class_weight=w).fit(X, LABELS) for w in ("balanced", weights, None)
    )
    assert_allclose(balanced.predict_proba(QUERIES), given.predict_proba(QUERIES))
    assert (balanced.predict() == 2).sum() > (plain.predict() == 2).sum()


def test_balanced_weights_count_the_sample_weights():
    model = KNNClassifier(200, class_weight="balanced").fit(X, LABELS, np.arange(1, 201))
    assert_allclose(model.predict_proba(QUERIES), 1 / 3)


def test_class_weights_may_name_a_class_that_a_fold_lacks():
    model = KNNClassifier(2, class_weight={"a": 1, "b": 3, "rare": 9}).fit([[0], [1]], ["a", "b"])
    assert model.predict_proba([[0]]).tolist() == [[0.25, 0.75]]


def test_an_exact_match_takes_all_the_weight():
    model = KNNRegressor(3, weights="distance").fit([[0], [0], [1e-9]], [10, 20, 1000])
    assert model.predict([[0]]) == 15


def test_feature_weights_by_label_or_position():
    frame = pd.DataFrame(X, columns=list("abcd"))
    expected = KNNRegressor().fit(X * [3, 1, 0, 1], VALUES).predict(QUERIES * [3, 1, 0, 1])
    for weights in ([9, 1, 0, 1], {"c": 0, "a": 9}, pd.Series({"c": 0, "a": 9})):
        model = KNNRegressor(feature_weights=weights).fit(frame, VALUES)
        assert model.feature_weights_.tolist() == [9, 1, 0, 1]
        assert_allclose(model.predict(QUERIES), expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("make", "y"), [(KNNRegressor, VALUES), (KNNClassifier, LABELS)])
def test_learnt_weights_find_the_column_that_matters(make, y, metric):
    model = make(metric=metric, feature_weights="auto").fit(X, y)
    assert model.feature_weights_[0] > 0.8 * model.feature_weights_.sum()
    given = make(metric=metric, feature_weights=model.feature_weights_).fit(X, y)
    assert_array_equal(model.predict(QUERIES), given.predict(QUERIES))


def test_learnt_weights_do_not_leak_into_the_left_out_score():
    noise, y = np.random.default_rng(0).normal(size=(120, 400)), np.arange(120) % 2
    model = KNNClassifier(15, feature_weights="auto").fit(noise, y)
    leaky = KNNClassifier(15, feature_weights=model.feature_weights_).fit(noise, y)
    assert model.score() < 0.6 < leaky.score()


def test_options_of_the_vote_change_without_a_new_fit():
    for make, y, options in (
        (KNNClassifier, LABELS, {"class_weight": "balanced", "ties": "first"}),
        (KNNRegressor, VALUES, {"aggregate": "median"}),
    ):
        options |= {"n_neighbors": 8, "weights": "triangular"}
        changed = make().fit(X, y).set_params(**options)
        assert_array_equal(changed.predict(), make(**options).fit(X, y).predict())
