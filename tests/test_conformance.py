"""The estimators keep scikit-learn's conventions, and give its answers where nothing ties."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import BaggingRegressor
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from knn_nb import KNNClassifier, KNNRegressor

rng = np.random.default_rng(0)
X, QUERIES = rng.normal(size=(120, 4)) * [1, 2, 3, 4], rng.normal(size=(40, 4))
VALUES = X[:, 0] + rng.normal(size=120)
LABELS = np.where(VALUES > 0, "yes", "no")  # two classes and an odd k: no vote is drawn
CLASSIFIERS, REGRESSORS = (KNNClassifier, KNeighborsClassifier), (KNNRegressor, KNeighborsRegressor)
REASON = "a sample weight multiplies a vote, and does not repeat a row"


@parametrize_with_checks(
    [KNNClassifier(), KNNRegressor()],
    expected_failed_checks=lambda model: {
        "check_sample_weight_equivalence_on_dense_data": REASON,
        "check_sample_weight_equivalence_on_sparse_data": REASON,
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_neighbors": 1, "weights": None, "n_jobs": -1},
        {"weights": "distance", "p": 1, "algorithm": "ball_tree", "leaf_size": 7},
        {"weights": lambda d: np.exp(-d), "metric": "chebyshev", "algorithm": "kd_tree"},
        {
            "n_neighbors": 9,
            "metric": "minkowski",
            "p": 3,
            "metric_params": {"w": np.arange(1.0, 5)},
        },
    ],
)
@pytest.mark.parametrize("queries", [QUERIES, QUERIES[:1], None], ids=["batch", "one", "left out"])
def test_same_answers_as_scikit_learn(options, queries):
    ours, theirs = (clone(c(**options)).fit(X, LABELS) for c in CLASSIFIERS)
    assert_array_equal(ours.predict(queries), theirs.predict(queries))
    assert_allclose(ours.predict_proba(queries), theirs.predict_proba(queries))
    assert_allclose(ours.kneighbors(queries), theirs.kneighbors(queries))
    for mode in ("connectivity", "distance"):
        graphs = [model.kneighbors_graph(queries, 3, mode) for model in (ours, theirs)]
        assert type(graphs[0]) is type(graphs[1])
        assert_allclose(graphs[0].toarray(), graphs[1].toarray())
    ours, theirs = (clone(c(**options)).fit(X, VALUES) for c in REGRESSORS)
    assert_allclose(ours.predict(queries), theirs.predict(queries))


@pytest.mark.parametrize(
    ("classes", "y"),
    [
        (CLASSIFIERS, LABELS),
        (CLASSIFIERS, (X[:, :3] > 0).astype(int)),
        (REGRESSORS, VALUES[:, None]),
        (REGRESSORS, X[:, :3]),
    ],
)
def test_same_shapes_scores_and_attributes(classes, y):
    frame, weight = pd.DataFrame(X, columns=list("abcd")), np.arange(120)
    ours, theirs = (c().fit(frame, y) for c in classes)
    assert ours.predict(frame).shape == theirs.predict(frame).shape
    assert ours.predict(frame).dtype == theirs.predict(frame).dtype
    assert ours.score(frame, y, weight) == pytest.approx(theirs.score(frame, y, weight))
    assert ours.score() == pytest.approx(theirs.score(None, y))
    for name in vars(theirs):
        if name.endswith("_") and not name.startswith("_"):
            assert_array_equal(getattr(ours, name), getattr(theirs, name))


def test_grid_search_over_a_pipeline():
    grid = {"n_neighbors": [1, 5, 15], "weights": ["uniform", "distance"]}
    scores = []
    for model in (KNNClassifier(), KNeighborsClassifier()):
        pipeline = make_pipeline(StandardScaler(), model)
        named = {f"{pipeline.steps[1][0]}__{name}": values for name, values in grid.items()}
        search = GridSearchCV(pipeline, named, cv=3, error_score="raise").fit(X, LABELS)
        scores.append(search.cv_results_["mean_test_score"])
    assert_allclose(*scores)


def test_scale_is_a_scaler_in_a_pipeline():
    theirs = make_pipeline(StandardScaler(), KNeighborsRegressor(weights="distance"))
    ours = KNNRegressor(weights="distance", scale="standard")
    assert_allclose(cross_val_score(ours, X, VALUES), cross_val_score(theirs, X, VALUES))


def test_precomputed_distances_in_cross_validation_and_from_a_transformer():
    expected = cross_val_score(KNeighborsRegressor(), X, VALUES)
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    model = KNNRegressor(metric="precomputed")
    assert_allclose(cross_val_score(model, distances, VALUES), expected)
    assert_allclose(
        cross_val_score(make_pipeline(KNeighborsTransformer(), model), X, VALUES), expected
    )


def test_bagging_beats_the_mean():
    model = BaggingRegressor(KNNRegressor(), 5, random_state=0).fit(X, X[:, 3])
    assert model.score(QUERIES * [1, 2, 3, 4], QUERIES[:, 3] * 4) > 0.8


def test_sample_weights_are_routed_through_a_pipeline():
    weight = np.arange(120.0)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(KNNRegressor().set_fit_request(sample_weight=True))
        routed = pipeline.fit(X, VALUES, sample_weight=weight).predict(QUERIES)
    assert_array_equal(routed, KNNRegressor().fit(X, VALUES, weight).predict(QUERIES))
