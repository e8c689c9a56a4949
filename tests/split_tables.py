"""Tables that must give the in-memory answers when their rows are split into shards."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from knn_nb import KNNClassifier, KNNRegressor


class Case(NamedTuple):
    X: Any
    queries: Any
    options: dict[str, Any]
    weight: Any = None


def lopsided(a, b):
    return np.abs(a - b) @ [1, 2, 4]


ROWS = 200
rng = np.random.default_rng(0)
TIED, TIED_QUERIES = (rng.integers(0, 3, (rows, 3)).astype(float) for rows in (ROWS, 30))
SMOOTH, SMOOTH_QUERIES = (rng.normal(size=(rows, 3)) * [1, 10, 100] for rows in (ROWS, 30))
CLASSES, VALUES = rng.choice(["ash", "elm", "oak"], ROWS), rng.normal(size=ROWS)
BLANKS = np.where(rng.random(TIED.shape) < 0.3, np.nan, TIED)
BLANKS[:2] = np.nan
WEIGHT = rng.integers(0, 3, ROWS) * (np.arange(ROWS) >= 70)
TIMES = np.column_stack([1.7e9 + rng.uniform(0, 3600, ROWS + 30), rng.random((ROWS + 30, 15))])

CASES = {
    "fair ties": Case(TIED, TIED_QUERIES, {"n_neighbors": 7}),
    "first ties": Case(TIED, TIED_QUERIES, {"n_neighbors": 7, "ties": "first"}),
    "every row votes": Case(TIED, TIED_QUERIES, {"n_neighbors": ROWS, "weights": "gaussian"}),
    "a chain of near ties": Case(1.7e9 + rng.permutation(ROWS)[:, None], [[0.0]], {}),
    "standard scale": Case(SMOOTH, SMOOTH_QUERIES, {"scale": "standard", "weights": "distance"}),
    "a tiny column": Case(TIED * [1e-16, 1, 1], TIED_QUERIES * [1e-16, 1, 1], {"scale": "range"}),
    "absent rows": Case(SMOOTH, SMOOTH_QUERIES, {"scale": "range"}, WEIGHT),
    "blanks": Case(BLANKS, BLANKS[~np.isnan(BLANKS).all(axis=1)][:30], {"metric": "gower"}),
    "a timestamp among 16 columns": Case(TIMES[:ROWS], TIMES[ROWS:], {}),
    "a row and its copy": Case(SMOOTH, SMOOTH[::7], {"weights": "distance"}),
    "large p": Case(1000 * SMOOTH, SMOOTH_QUERIES, {"p": 100}),
    "feature weights": Case(TIED, TIED_QUERIES, {"feature_weights": [9, 16, 0]}),
    "bytes": Case(TIED.astype(np.uint8), TIED_QUERIES, {"metric": "hamming"}),
    "cosine": Case(SMOOTH, SMOOTH_QUERIES, {"metric": "cosine", "scale": "standard"}),
    "jaccard": Case(TIED, TIED_QUERIES, {"metric": "jaccard"}),
    "a given covariance": Case(
        SMOOTH, SMOOTH_QUERIES, {"metric": "mahalanobis", "metric_params": {"V": np.cov(SMOOTH.T)}}
    ),
    "a function": Case(TIED, TIED_QUERIES[:5], {"metric": lopsided}),
}
REFUSED = [
    ({"scale": "robust"}, "scale='robust'"),
    ({"feature_weights": "auto"}, "feature_weights='auto'"),
    ({"metric": "mahalanobis"}, "metric='mahalanobis'"),
    ({"metric": "precomputed"}, "metric='precomputed'"),
    ({"n_neighbors": ROWS + 1}, f"n_neighbors={ROWS + 1}"),
]


def fit_both(model, X, split_X, y, weight=None):
    """The model fitted on the split rows, and on the same rows in memory."""
    return clone(model).fit(split_X, y, weight), clone(model).fit(X, y, weight)


def assert_same_answers(case, split_X):
    """Neighbours and labels must match to the last bit, and sums of votes but for their order."""
    X, queries, options, weight = case
    split, whole = fit_both(KNNClassifier(**options), X, split_X, CLASSES, weight)
    np.testing.assert_equal(split.kneighbors(queries), whole.kneighbors(queries))
    np.testing.assert_equal(split.predict(queries), whole.predict(queries))
    split, whole = fit_both(KNNRegressor(**options), X, split_X, VALUES, weight)
    np.testing.assert_allclose(split.predict(queries), whole.predict(queries), atol=1e-12, rtol=0)
