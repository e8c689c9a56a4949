"""Inputs on which nearest-neighbour searches are known to go wrong."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from test_search import PATHS, assert_textbook, index_on

from knn_nb import KNNRegressor, NeighborIndex
from knn_nb.distances import euclidean

every_path = pytest.mark.parametrize("path", PATHS)


def peak_megabytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@every_path
def test_large_offset(path):
    assert np.ravel(index_on(path, [[1.7e9], [1.7e9 + 5]]).query([[1.7e9 + 4]])).tolist() == [1, 1]


@every_path
def test_timestamp_among_unit_columns(path):
    table = np.random.default_rng(0).random((600, 16))
    table[:, 0] = 1.7e9 + 3600 * table[:, 0]
    X, Q = np.split(table, [500])
    assert_textbook(index_on(path, X).query(Q), X, Q, euclidean)


@every_path
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "mahalanobis"])
def test_a_row_is_at_no_distance_from_its_copy(path, metric):
    X = np.random.default_rng(0).normal(size=(200, 20)) * 100
    assert not index_on(path, X, metric=metric).query(X.copy())[0].any()


@every_path
@pytest.mark.parametrize("batch", [1, 1001])
def test_batch_size(path, batch):
    X = np.full((2, 128), 4096.0)
    X[1, 0] += 3
    distances, rows = index_on(path, X).query(np.tile(X[0] + 2 * np.eye(1, 128), (batch, 1)))
    assert (rows == 1).all() and (distances == 1).all()


@every_path
def test_fewer_neighbours_are_a_prefix_of_more(path):
    index = index_on(path, [[1], [-1], [1], [0]])
    assert [index.query([[0]], k)[1].tolist() for k in (2, 3)] == [[[3, 0]], [[3, 0, 1]]]


@every_path
def test_large_power(path):
    index = index_on(path, [[3000], [2000]], metric="minkowski", p=100)
    assert np.ravel(index.query([[0]])).tolist() == [2000, 1]


@every_path
def test_feature_weights(path):
    assert index_on(path, [[1, 1]], feature_weights=[9, 16]).query([[0, 0]])[0] == 5


@every_path
@pytest.mark.parametrize("size", [1e-250, 1e-160, 1e160, 1e250])
def test_squares_neither_vanish_nor_overflow(path, size):
    X, Q = np.split(np.random.default_rng(0).normal(size=(310, 8)), [300])
    distances, rows = index_on(path, X * size).query(Q * size, 4)
    expected_distances, expected_rows = NeighborIndex(X).query(Q, 4)
    np.testing.assert_array_equal(rows, expected_rows)
    np.testing.assert_allclose(distances, expected_distances * size, rtol=1e-13)


@every_path
def test_a_query_so_remote_that_every_row_ties(path):
    X, Q = np.array([[362.0, -362, 5, -5], [15000] * 4, [-15000] * 4]), np.full((1, 4), 1e30)
    assert_textbook(index_on(path, X).query(Q, 3), X, Q, euclidean)


def test_a_radius_of_zero_among_wide_rows_of_the_tiniest_values():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4200, 10)) @ rng.normal(size=(10, 200)) * 1e-311
    assert NeighborIndex(X).query_radius(X[7:8], 0)[1][0].tolist() == [7]


def test_a_query_that_would_overflow_is_refused():
    with pytest.raises(ValueError, match="overflow"):
        NeighborIndex([[0.0], [1.0]]).query([[1e200]])


def test_haversine_in_degrees_is_refused():
    with pytest.raises(ValueError, match="radians"):
        NeighborIndex([[0, 0]], metric="haversine").query([[60, 0]])


def test_sparse_jaccard():
    index = NeighborIndex(sparse.csr_array([[1, 1, 0]]), metric="jaccard")
    assert index.query(sparse.csr_array([[0, 1, 1]]))[0] == pytest.approx(2 / 3)


@every_path
@pytest.mark.parametrize("k", [1, 4, 50, 350])
def test_repeated_rows_that_tie_with_other_rows_keep_their_order(path, k):
    X = np.random.default_rng(0).integers(-1, 2, (900, 2)) * 1.0
    Q = np.array([[0, 0], [0.5, 0], [0.5, 0.5], [9, 0]])
    index = index_on(path, X)
    assert index._rows.store.groups is not None
    assert_textbook(index.query(Q, k), X, Q, euclidean)


def test_repeated_rows_keep_their_order_when_one_is_left_out():
    X = np.tile([[1.0], [-1.0], [3.0]], (200, 1))
    X[5] = 0
    assert KNNRegressor(4).fit(X, X[:, 0]).kneighbors()[1][5].tolist() == [0, 1, 3, 4]


def test_many_duplicates_are_stored_once():
    X = np.random.default_rng(0).integers(0, 2, (50_000, 2))
    index = NeighborIndex(X)
    assert index._rows.store.size == 4
    assert_textbook(index.query(X[:6], 5), X, X[:6], euclidean)


def test_cosine_makes_no_table_of_all_distances():
    X = np.random.default_rng(0).normal(size=(4000, 20))
    NeighborIndex(X, metric="cosine").query(X, 5)  # compile before measuring
    assert peak_megabytes(lambda: NeighborIndex(X, metric="cosine", n_jobs=2).query(X, 5)) < 10


def test_working_memory_does_not_grow_with_the_queries():
    X = np.random.default_rng(0).random((1_000_000, 3))
    index = NeighborIndex(X[:50_000], n_jobs=2)
    index.query(X[:9])
    beyond = [peak_megabytes(lambda n=n: index.query(X[:n])) - 16e-6 * n for n in (300_000, 10**6)]
    assert beyond[1] < beyond[0] + 2


@every_path
def test_an_index_owns_its_rows(path):
    X = np.random.default_rng(0).normal(size=(300, 8))
    index, queries = index_on(path, X), X[:5].copy()
    X[:] = 0
    assert index.query(queries)[1].ravel().tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("radius", [-1, np.nan, "1", None])
def test_a_bad_radius_is_refused(radius):
    with pytest.raises(ValueError, match="radius"):
        NeighborIndex([[0]]).query_radius([[0]], radius)
