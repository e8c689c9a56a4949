"""Every search path gives the rows and the very same distances as the plain code of chapter 1."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from knn_nb import NeighborIndex
from knn_nb.distances import chebyshev, cosine, direction, dtw, euclidean, manhattan, minkowski
from knn_nb.search import dense
from knn_nb.search.vectors import HAS_BYTES
from knn_nb.search.words import NARROW_SQUARES
from knn_nb.tables import table_distance
from knn_nb.textbook import nearest

PATHS = ["plain", "kd_tree", "brute"]
METRICS = [euclidean, manhattan, chebyshev]
DATA = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "grid": lambda rng, shape: rng.integers(0, 3, shape) * 1.0,
    "tenths": lambda rng, shape: rng.integers(0, 9, shape) / 10,
    "duplicates": lambda rng, shape: rng.normal(size=(9, shape[1]))[rng.integers(0, 9, shape[0])],
    "offset": lambda rng, shape: 1.7e9 + rng.integers(0, 50, shape),
    "timestamp": lambda rng, shape: rng.random(shape) * (1 + 3600 * np.eye(1, shape[1])) + 1.7e9,
    "outlier": lambda rng, shape: rng.normal(size=shape) + 1e12 * np.eye(shape[0], 1, -1),
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape) ** 3,
    "constant columns": lambda rng, shape: rng.normal(size=shape) * (np.arange(shape[1]) % 2) + 5,
    "sorted": lambda rng, shape: np.sort(rng.normal(size=shape), axis=0),
    "huge": lambda rng, shape: rng.normal(size=shape) * 1e150,
    "tiny": lambda rng, shape: rng.normal(size=shape) * 1e-140,
}
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=120)


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows = draw(st.sampled_from([1, 2, 31, 32, 33, 65, 257, 700, 1501]))
    columns, queries = draw(st.sampled_from([1, 2, 3, 7, 16, 33])), draw(st.integers(1, 9))
    table = DATA[draw(st.sampled_from(list(DATA)))](rng, (rows + queries, columns))
    X, Q = table[:rows], table[rows:].copy()
    Q[0] = X[rng.integers(rows)]
    if np.abs(Q).max() < 1e100:
        Q[-1] *= draw(st.sampled_from([1, 1, 30, 1e7]))
    return X, Q, min(rows, draw(st.sampled_from([1, 2, 5, 16, 17, 40, 300])))


def index_on(path, X, **options):
    """An index that takes the given path, whatever the size of `X` and of the search."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dense, "LARGE_TABLE", np.inf if path == "plain" else 0)
        index = NeighborIndex(X, algorithm="auto" if path == "plain" else path, **options)
    index._rows.store.finder._compile = lambda X: None
    return index


def assert_textbook(found, X, Q, distance):
    X, k = X.astype(float), found[1].shape[1]
    for query, distances, rows in zip(Q.astype(float), *found, strict=True):
        expected_distances, expected_rows = nearest(X, query, k, distance)
        np.testing.assert_array_equal(rows, expected_rows)
        np.testing.assert_array_equal(distances, expected_distances)


@pytest.mark.parametrize("path", PATHS)
@seeded
@given(problems(), st.sampled_from(METRICS), st.sampled_from([None, 32, 100]))
def test_each_path_equals_the_textbook(path, problem, distance, leaf_size):
    X, Q, k = problem
    index = index_on(path, X, metric=distance.__name__, leaf_size=leaf_size)
    assert_textbook(index.query(Q, k), X, Q, distance)


@pytest.mark.parametrize("path", PATHS)
@settings(seeded, max_examples=50)
@given(problems(), st.sampled_from(METRICS))
def test_a_radius_includes_its_edge_and_nothing_beyond(path, problem, distance):
    X, Q, k = problem
    radius = nearest(X, Q[-1], k, distance)[0][-1]
    found = index_on(path, X, metric=distance.__name__, leaf_size=32).query_radius(Q, radius)
    for query, distances, rows in zip(Q, *found, strict=True):
        all_distances, all_rows = nearest(X, query, len(X), distance)
        np.testing.assert_array_equal(rows, all_rows[all_distances <= radius])
        np.testing.assert_array_equal(distances, all_distances[all_distances <= radius])


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("p", [0.5, 1.5, 3, 100])
def test_any_power(path, p):
    X, Q = np.split(np.random.default_rng(0).normal(size=(1010, 7)) * 3000, [1000])
    found = index_on(path, X, metric="minkowski", p=p, leaf_size=32).query(Q, 6)
    assert_textbook(found, X, Q, lambda a, b: minkowski(a, b, p))


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int16, bool])
def test_narrow_types_are_measured_in_float64(path, dtype):
    table = np.random.default_rng(1).uniform(0, 255, (1511, 9))
    X, Q = np.split(table > 99 if dtype is bool else table.astype(dtype), [1500])
    for distance in (euclidean, manhattan):
        found = index_on(path, X, metric=distance.__name__, leaf_size=64).query(Q, 7)
        assert_textbook(found, X, Q, distance)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("blanks_in_rows", [0, 0.2])
def test_blanks_and_weights(path, metric, blanks_in_rows):
    rng = np.random.default_rng(2)
    X, Q = rng.normal(size=(900, 7)).round(1), rng.normal(size=(30, 7)).round(1)
    X[rng.random(X.shape) < blanks_in_rows], Q[rng.random(Q.shape) < 0.15] = np.nan, np.nan
    index = index_on(path, X, metric=metric, feature_weights=np.arange(7) / 3, leaf_size=32)
    ruler = index._rows.store.space.ruler
    assert_textbook(index.query(Q, 9), X, Q, lambda a, b: table_distance(b, a, ruler))


def uses_bytes(index):
    """For each leaf, whether its grid is a narrow one."""
    leaves = index._rows.store.finder.search.grid.leaves
    return leaves["kind"][leaves["per_unit"] > 0] >= NARROW_SQUARES


@pytest.mark.parametrize("distance", [euclidean, manhattan])
@pytest.mark.parametrize("columns", [17, 24, 25, 38, 67, 129, 257])
@pytest.mark.parametrize("name", ["normal", "grid", "tenths", "offset", "huge", "tiny"])
def test_rows_screened_as_bytes(name, columns, distance):
    table = DATA[name](np.random.default_rng(columns), (1215, columns))
    X, Q = table[:1203], table[1203:]
    low, high = X.min(axis=0), X.max(axis=0)
    Q[:3] = X[7], low, high  # the corners are far enough from some rows for a total to wrap
    Q[3:8] += np.array([[0.1], [0.3], [-1], [3], [-9]]) * (high - low)
    Q[8, 0], Q[9, -1] = high[0] + (high - low)[0], low[-1] - 0.1 * (high - low)[-1]
    index = index_on("brute", X, metric=distance.__name__, leaf_size=400)
    assert uses_bytes(index).any() == HAS_BYTES
    for k in (1, 11, 250):
        assert_textbook(index.query(Q, k), X, Q, distance)


def test_long_rows_keep_their_bytes_across_sections_and_tiles():
    rng = np.random.default_rng(1)
    table = rng.normal(size=(1571, 60)) @ rng.normal(size=(60, 1001)) * np.linspace(2, 0.1, 1001)
    X, Q = np.split(table, [1500])
    index = index_on("brute", X, n_jobs=1)
    assert uses_bytes(index).all() == HAS_BYTES
    assert_textbook(index.query(Q, 4), X, Q, euclidean)


@pytest.mark.parametrize("distance", [euclidean, manhattan])
def test_an_outlier_denies_bytes_to_its_own_leaf_alone(distance):
    X, Q = np.split(np.random.default_rng(0).normal(size=(2010, 30)), [2000])
    X[1001], Q[0], Q[1] = 1e4, 1e4 + Q[0], Q[1] * 1e30
    index = index_on("brute", X, metric=distance.__name__, leaf_size=600)
    assert not uses_bytes(index).all() and uses_bytes(index).any() == HAS_BYTES
    assert_textbook(index.query(Q, 5), X, Q, distance)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("k", [3, 70])
def test_many_queries_with_different_homes(path, k):
    X, Q = np.split(np.random.default_rng(0).normal(size=(1203, 2)), [900])
    assert_textbook(index_on(path, X, leaf_size=32).query(Q, k), X, Q, euclidean)


@pytest.mark.parametrize("offset, spread", [(0, 1.0), (1e9, 1.0), (0, 1e-100), (0, 1e100)])
def test_wide_rows_searched_through_a_sketch(offset, spread):
    rng = np.random.default_rng(3)
    table = rng.integers(-2, 3, (4211, 12)) @ rng.integers(-2, 3, (12, 200)) * spread + offset
    X, Q = table[:4200], table[4200:]
    X[7] *= 1e9
    Q[0], Q[1], Q[2] = X[5], X[7], Q[2] * 1e6
    index = NeighborIndex(X)
    assert index._rows.store.finder.search.sketch is not None
    assert_textbook(index.query(Q, 8), X, Q, euclidean)


@pytest.mark.parametrize("path", PATHS)
@settings(seeded, max_examples=60)
@given(problems(), st.sampled_from([None, 32, 200]))
def test_cosine(path, problem, leaf_size):
    X, Q, k = problem
    X[::40], Q[len(Q) // 2] = 0, 0
    index = index_on(path, X, metric="cosine", leaf_size=leaf_size)
    assert_cosine(index.query(Q, k), X, Q)


def assert_cosine(found, X, Q):
    """Rows are ranked by the chord, which can tell apart two whose squares round to the same."""
    for query, distances, rows in zip(Q, *found, strict=True):
        expected = nearest(direction(X), direction(query), len(rows))[1]
        np.testing.assert_array_equal(rows, expected)
        np.testing.assert_array_equal(distances, cosine(query, X[rows]))


@pytest.mark.parametrize("dtype, offset", [(float, 0), (float, 1e12), (np.float32, 0)])
@pytest.mark.parametrize("columns", [30, 201])
def test_cosine_keeps_no_directions_and_finds_multiples(dtype, offset, columns):
    rng = np.random.default_rng(4)
    table = offset + rng.integers(-2, 3, (4208, 12)) @ rng.integers(-2, 3, (12, columns))
    X, Q = np.split(table.astype(dtype), [4200])
    X[9], X[10], Q[0] = 3 * Q[1], 0, 0
    index = NeighborIndex(X, metric="cosine")
    store = index._rows.store
    assert store.rows is None and (store.finder.search.sketch is not None) == (columns > 30)
    assert_cosine(index.query(Q, 8), X, Q)
    assert index.query(Q[1:2])[0] == 0
    assert_cosine(pickle.loads(pickle.dumps(index)).query(Q, 8), X, Q)
    sent = pickle.loads(pickle.dumps(store.finder.search))
    np.testing.assert_array_equal(sent.data.scales, store.finder.search.data.scales)


@pytest.mark.parametrize("distance", [euclidean, manhattan])
@pytest.mark.parametrize("offset, spread", [(0, 1), (1e6, 0.1), (0, 1e-22), (0, 1e-42), (0, 5e37)])
def test_float32_totals_lose_no_neighbour(distance, offset, spread):
    X, Q = np.split(np.random.default_rng(5).normal(offset, spread, (610, 40)), [600])
    X, Q[0] = np.float32(X), Q[0] * 1e30
    for weights in (np.ones(40), np.geomspace(1e-100, 1e100, 40)):
        options = {"metric": distance.__name__, "feature_weights": weights}
        found, expected = (index_on(path, X, **options).query(Q, 9) for path in ("brute", "plain"))
        np.testing.assert_array_equal(found, expected)


@settings(seeded, max_examples=60)
@given(problems(), st.sampled_from([euclidean, manhattan]))
def test_sparse_rows(problem, distance):
    X, Q, k = problem
    X, Q = (table * (np.random.default_rng(5).random(table.shape) < 0.3) for table in (X, Q))
    index = NeighborIndex(sparse.csr_array(X), metric=distance.__name__)
    assert_textbook(index.query(sparse.csr_array(Q), k), X, Q, distance)


@pytest.mark.parametrize("window", [0, 2, 9])
def test_time_warping_on_tied_series(window):
    X, Q = np.split(np.random.default_rng(6).integers(0, 3, (64, 9)) * 1.0, [60])
    found = NeighborIndex(X, metric="dtw", metric_params={"window": window}).query(Q, 7)
    assert_textbook(found, X, Q, lambda rows, q: np.array([dtw(q, row, window) for row in rows]))


@pytest.mark.parametrize("columns", [3, 12])
def test_threads_and_batches_change_nothing(columns):
    X, Q = np.split(np.random.default_rng(7).integers(0, 40, (46_000, columns)) / 7, [40_000])
    distances, rows = NeighborIndex(X, n_jobs=1).query(Q, 12)
    threaded = NeighborIndex(X, n_jobs=3)
    np.testing.assert_array_equal(threaded.query(Q, 12), (distances, rows))
    np.testing.assert_array_equal(threaded.query(Q[::-1], 11)[1], rows[::-1, :11])
    np.testing.assert_array_equal(threaded.query(Q[77:78], 12)[1], rows[77:78])
    assert_textbook((distances[::600], rows[::600]), X, Q[::600], euclidean)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("size", [1e-23, 1e-30, 1e-160])
def test_distances_that_underflow_are_ties(path, size):
    X, Q = np.split(np.random.default_rng(8).normal(size=(605, 30)) * size, [600])
    index = index_on(path, X, metric="manhattan", feature_weights=[1e-300] * 30, leaf_size=32)
    ruler = index._rows.store.space.ruler
    assert_textbook(index.query(Q, 3), X, Q, lambda a, b: table_distance(a, b, ruler))
