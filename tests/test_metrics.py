"""Every metric of the estimators, against SciPy, scikit-learn or a value worked by hand."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import DistanceMetric
from sklearn.metrics.pairwise import haversine_distances, nan_euclidean_distances
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

from knn_nb import KNNClassifier, KNNRegressor

rng = np.random.default_rng(0)
X, QUERIES = rng.normal(size=(40, 6)) * [1, 2, 3, 4, 5, 6], rng.normal(size=(9, 6))
COUNTS, COUNT_QUERIES = (np.maximum(table.round(), 0) for table in (X, QUERIES * 3))
COUNT_QUERIES[:, 0] += 1  # SciPy has no answer for two rows of zeros
W, V = np.array([1, 0, 2, 0.5, 3, 1]), np.cov(rng.normal(size=(6, 30)))


def measured(X, queries, **options):
    """The table of all distances from the queries to the rows, by way of `kneighbors`."""
    count = np.shape(X)[0]
    distances, rows = KNNRegressor(count, **options).fit(X, np.zeros(count)).kneighbors(queries)
    assert (distances[:, 1:] >= distances[:, :-1]).all()
    return np.take_along_axis(distances, rows.argsort(axis=1), axis=1)


def largest_gap(a, b, times=1):
    return times * abs(a - b).max()


@pytest.mark.parametrize(
    ("options", "name", "params"),
    [
        ({}, "euclidean", {}),
        *(({"metric": m}, "euclidean", {}) for m in ("euclidean", "l2", "nan_euclidean")),
        *(({"metric": m}, "cityblock", {}) for m in ("manhattan", "l1", "cityblock")),
        *(({"metric": m}, "chebyshev", {}) for m in ("chebyshev", "infinity")),
        *(({"p": p}, "minkowski", {"p": p}) for p in (0.5, 1, 1.5, 3, np.inf)),
        *(({"p": p, "feature_weights": W}, "minkowski", {"p": p, "w": W}) for p in (1, 2, 3)),
        ({"metric": "p", "metric_params": {"p": 3, "w": W}}, "minkowski", {"p": 3, "w": W}),
        *(({"metric": m}, m, {}) for m in ("cosine", "sqeuclidean", "canberra", "correlation")),
        ({"metric": "cosine", "feature_weights": W}, "cosine", {"w": W}),
        ({"metric": "seuclidean", "metric_params": {"V": W + 1}}, "seuclidean", {"V": W + 1}),
        ({"metric": "mahalanobis"}, "mahalanobis", {"VI": np.linalg.inv(np.cov(X.T))}),
        ({"metric": "mahalanobis", "metric_params": {"VI": V}}, "mahalanobis", {"VI": V}),
        (
            {"metric": "mahalanobis", "metric_params": {"V": V}},
            "mahalanobis",
            {"VI": np.linalg.inv(V)},
        ),
        ({"metric": largest_gap, "metric_params": {"times": 2}}, largest_gap, {"times": 2}),
        ({"metric": "pyfunc", "metric_params": {"func": largest_gap}}, "chebyshev", {}),
        ({"metric": DistanceMetric.get_metric("manhattan")}, "cityblock", {}),
    ],
)
def test_measurements_agree_with_scipy(options, name, params):
    assert_allclose(measured(X, QUERIES, **options), cdist(QUERIES, X, name, **params))


@pytest.mark.parametrize("metric", ["hamming", "braycurtis"])
def test_counts_agree_with_scipy(metric):
    assert_allclose(
        measured(COUNTS, COUNT_QUERIES, metric=metric), cdist(COUNT_QUERIES, COUNTS, metric)
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "metric", ["jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
)
def test_present_or_absent_agrees_with_scipy(metric):
    expected = cdist(COUNT_QUERIES > 0, COUNTS > 0, metric)
    assert_allclose(measured(COUNTS, COUNT_QUERIES, metric=metric), expected)
    assert_allclose(measured(COUNTS > 0, COUNT_QUERIES > 0, metric=metric), expected)


@pytest.mark.parametrize("metric", ["cosine", "jaccard", "dice", "sokalsneath", "braycurtis"])
def test_rows_of_zeros_are_copies(metric):
    assert_allclose(measured([[0, 0], [1, 2]], [[0, 0]], metric=metric), [[0, 1]])


def test_haversine():
    places = np.radians(rng.uniform([-90, -180], [90, 180], size=(30, 2)))
    assert_allclose(measured(places, places, metric="haversine"), haversine_distances(places))


def test_gower_by_hand():
    table = pd.DataFrame(
        {"age": [20, 60, 30], "home": ["rent", "own", None], "pet": [True, False, True]}
    )
    query = pd.DataFrame({"age": [30], "home": ["own"], "pet": [True]})
    assert_allclose(measured(table, query), [[(0.25 + 1 + 0) / 3, (0.75 + 0 + 1) / 3, 0]])
    assert_allclose(measured(table, query, feature_weights={"age": 2}), [[1.5 / 4, 2.5 / 4, 0]])


def test_blanks_agree_with_nan_euclidean():
    rows, queries = X.copy(), QUERIES.copy()
    rows[::3, 0] = rows[::4, 2] = queries[::2, 1] = np.nan
    assert_allclose(measured(rows, queries), nan_euclidean_distances(queries, rows))


def test_time_warping_by_hand():
    series, query = [[0, 1, 2, 2], [1, 1, 1, 5]], [[0, 0, 1, 2]]
    assert_allclose(measured(series, query, metric="dtw"), [[0, 11**0.5]])
    assert_allclose(
        measured(series, query, metric="dtw", metric_params={"window": 0}), [[2**0.5, 11**0.5]]
    )
    twice = [np.repeat(np.array(table)[:, None], 2, axis=1) for table in (series, query)]
    assert_allclose(measured(*twice, metric="dtw"), [[0, 22**0.5]])
    flat = [np.repeat(table, 2, axis=1) for table in (series, query)]
    assert_allclose(measured(*flat, metric="dtw", metric_params={"channels": 2}), [[0, 22**0.5]])


@pytest.mark.parametrize("weight", [None, np.arange(40) % 3])
def test_precomputed_distances_give_the_same_predictions(weight):
    direct = KNNRegressor(weights="distance").fit(X, X[:, 0], weight)
    given = KNNRegressor(weights="distance", metric="precomputed").fit(cdist(X, X), X[:, 0], weight)
    assert_allclose(given.predict(cdist(QUERIES, X)), direct.predict(QUERIES))
    assert_allclose(given.predict(), direct.predict())


@pytest.mark.parametrize(
    ("scale", "scaler"),
    [("standard", StandardScaler), ("range", MinMaxScaler), ("robust", RobustScaler)],
)
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "canberra"])
def test_scales_agree_with_scikit_learn(scale, scaler, metric):
    apply = scaler().fit(X).transform
    expected = cdist(apply(QUERIES), apply(X), metric)
    assert_allclose(measured(X, QUERIES, scale=scale, metric=metric), expected)


@pytest.mark.parametrize("scale", ["standard", "range", "robust"])
def test_a_column_that_is_constant_but_for_rounding_adds_nothing(scale):
    wider = np.column_stack([X, np.resize([0.3, 0.1 + 0.2], 40)])
    queries = np.column_stack([QUERIES, np.full(9, 7)])
    assert_allclose(measured(wider, queries, scale=scale), measured(X, QUERIES, scale=scale))


@pytest.mark.parametrize(
    "options",
    [
        *({"metric": m} for m in ("euclidean", "manhattan", "cosine", "jaccard", largest_gap)),
        {"scale": "standard", "feature_weights": W},
        {"metric": "cosine", "feature_weights": W},
    ],
)
def test_sparse_tables_measure_as_dense_ones_do(options):
    rows, queries = COUNTS[:12], COUNT_QUERIES[:4]
    expected = measured(rows, queries, **options)
    for pair in (
        (sparse.csr_array(rows), sparse.coo_matrix(queries)),
        (sparse.csc_matrix(rows), queries),
        (rows, sparse.lil_array(queries)),
    ):
        assert_allclose(measured(*pair, **options), expected, atol=1e-12)


def peak_bytes(job):
    job()  # so that imports and compiling are not counted
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "jaccard"])
def test_a_sparse_table_is_never_made_dense(metric):
    columns = np.random.default_rng(0).integers(50_000, size=10_000)
    table = sparse.csr_array((columns + 1.0, (np.arange(10_000) // 10, columns)), (1000, 50_000))
    model = KNNClassifier(metric=metric)
    peak = peak_bytes(lambda: model.fit(table, np.arange(1000) % 2).predict(table[:100]))
    assert peak < 1000 * 50_000 * 8 / 10


def test_cosine_needs_no_table_of_all_distances():
    rows = np.random.default_rng(0).normal(size=(4000, 20))
    model = KNNClassifier(metric="cosine")
    assert peak_bytes(lambda: model.fit(rows, rows[:, 0] > 0).predict(rows)) < 12e6


def test_many_classes_need_no_table_of_all_totals():
    rows = np.random.default_rng(0).normal(size=(5000, 2))
    model = KNNClassifier().fit(rows, np.arange(5000))
    assert peak_bytes(lambda: model.predict(rows)) < 5000 * 5000 * 8 / 10
    assert_array_equal(model.predict(rows), np.arange(5000))


@pytest.mark.parametrize(
    ("rows", "query", "options", "expected"),
    [
        ([[1.7e9], [1.7e9 + 5]], [1.7e9 + 4], {}, [4, 1]),
        ([[3000], [2000]], [0], {"p": 100}, [3000, 2000]),
        ([[1, 1]], [0, 0], {"feature_weights": [9, 16]}, [5]),
        ([[0], [1e-16]], [0], {"scale": "range"}, [0, 1]),
        (
            [[0, 0], [0, 2], [2, 0], [2, 2]],
            [0, 0],
            {"metric": "mahalanobis"},
            np.sqrt([0, 3, 3, 6]),
        ),
        (sparse.csr_array([[1, 1, 0]]), [0, 1, 1], {"metric": "jaccard"}, [2 / 3]),
        (np.uint8([[0], [255]]), np.uint8([1]), {}, [1, 254]),
    ],
    ids=["offset", "large p", "weights", "tiny column", "mahalanobis", "jaccard", "bytes"],
)
def test_values_that_are_easy_to_get_wrong(rows, query, options, expected):
    assert_allclose(measured(rows, [query], **options), [expected])
