"""Chapters 1 to 3 against SciPy and scikit-learn, and on the inputs that trip such code up."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance as scipy_distance
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

from knn_nb.distances import (
    chebyshev,
    check_properties,
    cosine,
    dtw,
    euclidean,
    manhattan,
    minkowski,
)
from knn_nb.scaling import SCALES, combine, learn_scaling, summarise, whitening
from knn_nb.textbook import classify, nearest, straight_line

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
tables = arrays(
    float,
    st.tuples(st.integers(2, 8), st.integers(1, 4)),
    elements=st.integers(-1000, 1000).map(lambda number: number / 10),
)
TRUE_METRICS = [euclidean, manhattan, chebyshev, partial(minkowski, p=3)]
METRICS = [*TRUE_METRICS, cosine]


@pytest.fixture
def X():
    return np.random.default_rng(0).normal([0, 5, -40, 300], [1, 0.1, 7, 50], size=(60, 4))


# The textbook algorithm


@pytest.mark.parametrize("k", [1, 4, 59])
def test_classify_matches_scikit_learn(X, k):
    y, queries = np.arange(60) % 3, X[:20] * 1.01
    expected = KNeighborsClassifier(k).fit(X, y).predict(queries)
    assert_array_equal([classify(X, y, query, k) for query in queries], expected)


def test_equally_distant_rows_keep_their_order():
    assert nearest([[1], [-1]] * 20 + [[0]], [0], 30)[1].tolist() == [40, *range(29)]


@pytest.mark.parametrize(
    ("query", "k", "cause"),
    [
        ([0, 0], 0, "k must"),
        ([0, 0], -1, "k must"),
        ([0, 0], 3, "k must"),
        ([0], 1, "1 features"),
        ([0, 0, 0], 1, "3 features"),
        ([0, np.nan], 1, "missing"),
    ],
)
def test_nearest_refuses_bad_input(query, k, cause):
    with pytest.raises(ValueError, match=cause):
        nearest([[1, 2], [3, 4]], query, k)


# The metrics


@pytest.mark.parametrize(
    ("metric", "name"),
    [
        (euclidean, "euclidean"),
        (manhattan, "cityblock"),
        (chebyshev, "chebyshev"),
        (cosine, "cosine"),
    ],
)
def test_metrics_match_scipy(X, metric, name):
    assert_allclose(metric(X[:9, None], X), cdist(X[:9], X, name), rtol=1e-12, atol=1e-15)


@pytest.mark.parametrize("p", [0.5, 1, 1.5, 2, 3, 20, np.inf])
def test_minkowski_matches_scipy(X, p):
    assert_allclose(minkowski(X[:9, None], X, p), cdist(X[:9], X, "minkowski", p=p), rtol=1e-12)


@pytest.mark.parametrize("p", [0, -1, np.nan])
def test_minkowski_refuses_a_power_that_is_not_positive(p):
    with pytest.raises(ValueError, match="p must"):
        minkowski([1], [2], p)


@pytest.mark.parametrize("metric", METRICS)
def test_a_distance_is_the_same_alone_and_in_a_batch(metric):
    X = np.random.default_rng(0).normal(size=(50, 20)) * 100
    assert_array_equal(metric(X, X[0]), [metric(row, X[0]) for row in X])
    assert not metric(X, X.copy()).any()


@pytest.mark.parametrize("metric", METRICS)
def test_metrics_take_pandas_rows(X, metric):
    table = pd.DataFrame(X, columns=list("abcd"))
    assert_array_equal(metric(table, table.iloc[0]), metric(X, X[0]))


def test_euclidean_is_chapter_one_to_the_last_digit():
    X = np.random.default_rng(0).normal(size=(50, 40))
    assert_array_equal(euclidean(X, X[0]), straight_line(X, X[0]))


@pytest.mark.parametrize("metric", TRUE_METRICS)
def test_offsets_and_small_integer_types_lose_nothing(metric):
    assert metric([[1.7e9], [1.7e9 + 5]], [1.7e9 + 4]).tolist() == [4, 1]
    assert metric(np.uint8([3]), np.uint8([250])) == 247


def test_a_large_power_neither_overflows_nor_underflows():
    assert minkowski([[3000], [2000], [1e-9]], [0], p=100).tolist() == [3000, 2000, 1e-9]


@pytest.mark.parametrize("size", [1e-200, 1, 1e200])
def test_cosine_ignores_size(size):
    assert_allclose(cosine([4 * size, size], [1, 4]), 9 / 17)


def test_cosine_keeps_small_angles_and_places_a_row_of_zeros():
    assert_allclose(cosine([1, 1e-9], [1, 0]), 0.5e-18)
    assert_allclose(cosine([[0, 0], [3, -4]], [0, 0]), [0, 1])


def pairings(i, j):
    """Every warping path from the first frames to frames i and j."""
    if i == j == 0:
        yield [(0, 0)]
    elif i >= 0 and j >= 0:
        for before in [(i - 1, j), (i, j - 1), (i - 1, j - 1)]:
            yield from ([*path, (i, j)] for path in pairings(*before))


@pytest.mark.parametrize("window", [None, 0, 1, 2])
@pytest.mark.parametrize("frames", [1, 3, 5])
def test_dtw_is_the_cheapest_of_all_pairings(X, frames, window):
    a, b = X[:5, :2], X[10 : 10 + frames, :2]
    squares = cdist(a, b, "sqeuclidean")
    costs = [
        sum(squares[pair] for pair in path)
        for path in pairings(4, frames - 1)
        if window is None or all(abs(i - j) <= window for i, j in path)
    ]
    assert_allclose(dtw(a, b, window), np.sqrt(min(costs, default=np.inf)))


# check_properties


@seeded
@given(tables, st.sampled_from(TRUE_METRICS), st.sampled_from([1e-30, 1, 1e30]))
def test_rounding_is_not_held_against_a_true_metric(table, metric, unit):
    assert check_properties(metric, table * unit) == {}


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
@pytest.mark.parametrize(
    ("metric", "broken"),
    [
        (lambda a, b: a - b, ["non-negative", "symmetry"]),
        (lambda a, b: a + b, ["self-proximity"]),
        (lambda a, b: max(a - b, 0), ["symmetry"]),
        (lambda a, b: (a - b) ** 2, ["triangle inequality"]),
        (lambda a, b: np.nan, ["non-negative", "self-proximity"]),
        (lambda a, b: 0, []),
        (lambda a, b: 0 if a == b else np.inf, []),
    ],
)
def test_each_broken_property_is_named(metric, broken, unit):
    assert list(check_properties(metric, np.array([0, 1, 3]) * unit)) == broken


@pytest.mark.parametrize("metric", [cosine, scipy_distance.cosine, partial(minkowski, p=0.5)])
def test_a_counterexample_is_a_real_one(metric):
    X = np.random.default_rng(0).normal(size=(15, 3))
    found = check_properties(metric, X)
    assert list(found) == ["triangle inequality"]
    start, via, end = X[list(found["triangle inequality"].rows)]
    assert metric(start, end) > metric(start, via) + metric(via, end)
    assert f"{metric(start, end):.6g}" in found["triangle inequality"].evidence


def test_one_distant_row_does_not_hide_a_fault_among_the_rest():
    def lopsided(a, b):
        return abs(a - b) + 0.5 * (a == 0 and b == 1)

    assert check_properties(lopsided, [0, 1, 1e10])["symmetry"].rows == (0, 1)


def test_check_properties_takes_text():
    def unshared_letters(a, b):
        return len(set(a) - set(b))

    assert list(check_properties(unshared_letters, ["cat", "cart", "dog"])) == ["symmetry"]


@pytest.mark.parametrize(
    ("metric", "rows", "cause"),
    [(euclidean, 0, "not 0"), (euclidean, 1001, "not 1001"), (np.subtract, 2, "one number")],
)
def test_check_properties_refuses_bad_input(metric, rows, cause):
    with pytest.raises(ValueError, match=cause):
        check_properties(metric, np.zeros((rows, 2)))


# Scaling


@pytest.mark.parametrize("blanks", [False, True])
@pytest.mark.parametrize(
    ("kind", "scaler"),
    [("standard", StandardScaler), ("range", MinMaxScaler), ("robust", RobustScaler)],
)
def test_scalings_match_scikit_learn(X, kind, scaler, blanks):
    if blanks:
        X.flat[::7] = np.nan
    before = X.copy()
    expected = scaler().fit(X[:40]).transform(X[40:])
    assert_allclose(learn_scaling(X[:40], kind).apply(X[40:]), expected, atol=1e-12)
    assert_array_equal(X, before)


@pytest.mark.parametrize("kind", SCALES)
@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (1.8, 32), (1, 1.7e9)])
def test_scaling_cancels_the_unit(X, kind, unit, offset):
    changed = X * unit + offset
    expected = learn_scaling(X, kind).apply(X)
    assert_allclose(learn_scaling(changed, kind).apply(changed), expected, atol=1e-5)


@pytest.mark.parametrize("kind", SCALES)
@pytest.mark.parametrize(
    "column",
    [
        [7],
        [0, 0, 0],
        [0.1] * 1000,
        [0.1 + 0.2, 0.3, 0.3],
        [-1e15, np.nextafter(-1e15, 0)],
        [5, np.nan, 5],
        [np.nan, np.nan],
    ],
)
def test_a_constant_column_adds_nothing(column, kind):
    scaling = learn_scaling(np.c_[column], kind)
    assert scaling.apply([[-3], [1e6]]).tolist() == [[0], [0]]


@pytest.mark.parametrize("column", [[0, 1e-16], [1.7e9, 1.7e9 + 0.001]])
def test_a_column_that_varies_a_little_is_scaled_in_full(column):
    assert_allclose(learn_scaling(np.c_[column], "range").apply(np.c_[column]), [[0], [1]])


@pytest.mark.parametrize("usual", [[0] * 8, [0.3] * 4 + [0.1 + 0.2] * 4])
def test_robust_scaling_uses_the_deviation_when_the_quartiles_meet(usual):
    column = np.c_[[*usual, 9]]
    assert_allclose(learn_scaling(column, "robust").factor, 1 / column.std())


@pytest.mark.parametrize(
    ("table", "kind", "cause"),
    [
        ([[1], [2]], "minmax", "'minmax'"),
        ([1, 2], "standard", "shape"),
        (np.empty((0, 2)), "range", "shape"),
        ([[1], [np.inf]], "robust", "infinite"),
    ],
)
def test_learn_scaling_refuses_bad_input(table, kind, cause):
    with pytest.raises(ValueError, match=cause):
        learn_scaling(table, kind)


@seeded
@given(tables, st.data())
def test_blocks_combine_to_the_summary_of_the_whole(table, data):
    table = np.where(data.draw(arrays(bool, table.shape)), np.nan, table)
    cut = data.draw(st.integers(1, len(table) - 1))
    combined, whole = combine([summarise(table[:cut]), summarise(table[cut:])]), summarise(table)
    assert_allclose(combined, whole, atol=1e-12)


def whitened_distances(X):
    whitened = X @ whitening(np.cov(X.T))
    return euclidean(whitened[:, None], whitened)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X,
        lambda X: X * [1e-12, 1, 1, 1e12],
        lambda X: np.c_[X, X[:, 0] + X[:, 2]],
        lambda X: np.c_[X, np.full(len(X), 4)],
    ],
    ids=["as it is", "other units", "a dependent column", "a constant column"],
)
def test_whitening_gives_scipys_mahalanobis_distance(X, change):
    X = X @ np.triu(np.ones((4, 4)))
    expected = cdist(X, X, "mahalanobis", VI=np.linalg.inv(np.cov(X.T)))
    assert_allclose(whitened_distances(change(X)), expected, rtol=1e-7)
