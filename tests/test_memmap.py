"""A read-only memory map gives the in-memory answers, a shard at a time."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from split_tables import (
    CASES,
    CLASSES,
    REFUSED,
    SMOOTH,
    TIED,
    TIED_QUERIES,
    VALUES,
    assert_same_answers,
    fit_both,
)

from knn_nb import KNNClassifier, KNNClassifierCV, KNNRegressor, NeighborIndex
from knn_nb.search import inputs


@pytest.fixture
def mapped(tmp_path, monkeypatch):
    """Save a table and map it, to be searched in shards of so many `rows`."""

    def mapped(X, rows=66, mode="r"):
        X = np.asarray(X)
        monkeypatch.setattr(inputs, "SHARD_VALUES", rows * X.shape[1])
        np.save(tmp_path / "X.npy", X)
        X = np.load(tmp_path / "X.npy", mmap_mode=mode)
        assert inputs.is_sharded(X) == (mode == "r")
        return X

    return mapped


@pytest.mark.parametrize("name", CASES)
def test_the_answers_are_those_in_memory(mapped, name):
    assert_same_answers(CASES[name], mapped(CASES[name].X))


def test_shards_smaller_than_k_in_a_file_stored_by_column(mapped):
    assert_same_answers(CASES["fair ties"], mapped(np.asfortranarray(TIED), rows=3))


def test_ties_between_shards_of_one_row(mapped):
    assert KNNRegressor(1).fit(mapped([[-1], [1]], rows=1), [10, 30]).predict([[0]]) == [20]
    index = NeighborIndex(mapped([[1], [-1], [1], [0]], rows=1))
    assert [index.query([[0]], k)[1].tolist() for k in (2, 3)] == [[[3, 0]], [[3, 0, 1]]]


def test_a_shard_with_no_column_in_common_has_no_vote(mapped):
    model = KNNRegressor(2).fit(mapped([[2, np.nan], [np.nan, 5]], rows=1), [10, 90])
    assert model.predict([[3, np.nan]]) == [10]


@pytest.mark.parametrize("ties", ["fair", "first"])
@pytest.mark.parametrize("copies", [1, 10])  # with many copies, a shard pools its rows
def test_leaving_each_row_out(mapped, ties, copies):
    X, y = np.tile(TIED, (copies, 1)), np.random.default_rng(0).normal(size=copies * len(TIED))
    split, whole = fit_both(KNNRegressor(ties=ties), X, mapped(X, rows=66 * copies), y)
    np.testing.assert_equal(split.kneighbors(), whole.kneighbors())
    np.testing.assert_allclose(split.predict(), whole.predict(), atol=1e-12)
    intervals = [model.predict_interval(TIED_QUERIES) for model in (split, whole)]
    np.testing.assert_allclose(*intervals, atol=1e-9)


def test_tuning_and_explaining(mapped):
    tuner = KNNClassifierCV(range(1, 9), feature_weights=None)
    split, whole = fit_both(tuner, SMOOTH, mapped(SMOOTH), CLASSES)
    np.testing.assert_allclose(*(model.cv_results_["mean_test_score"] for model in (split, whole)))
    pd.testing.assert_frame_equal(split.explain(SMOOTH[:5]), whole.explain(SMOOTH[:5]))


@pytest.mark.parametrize("radius", [0.1, 1.5])
def test_a_radius(mapped, radius):
    split, whole = (
        NeighborIndex(X).query_radius(TIED_QUERIES + 0.25, radius) for X in (mapped(TIED), TIED)
    )
    np.testing.assert_equal(*([list(side) for side in found] for found in (split, whole)))


def test_threads_batches_and_a_pickle_agree(mapped):
    model = KNNRegressor().fit(mapped(TIED), VALUES)
    expected = model.predict(TIED_QUERIES)
    with ThreadPoolExecutor(4) as pool:
        one_by_one = list(pool.map(model.predict, TIED_QUERIES[:, None]))
    np.testing.assert_equal(np.concatenate(one_by_one), expected)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict(TIED_QUERIES), expected)


def test_a_map_that_can_be_written_is_copied(mapped):
    X = mapped(TIED, mode="r+")
    model = KNNRegressor().fit(X, VALUES)
    expected = model.predict(TIED_QUERIES)
    X[:] = 0
    np.testing.assert_equal(model.predict(TIED_QUERIES), expected)


@pytest.mark.parametrize(("options", "name"), REFUSED)
def test_an_option_that_cannot_work_is_refused_at_fit(mapped, options, name):
    with pytest.raises(ValueError, match=name):
        KNNClassifier(**options).fit(mapped(TIED), CLASSES)


@pytest.mark.parametrize(
    ("row", "metric", "cause"),
    [([0, np.inf], "auto", "infinity"), ([60, 0], "haversine", "radians")],
)
def test_a_bad_value_in_the_last_shard_is_refused_at_fit(mapped, row, metric, cause):
    with pytest.raises(ValueError, match=cause):
        KNNRegressor(1, metric=metric).fit(mapped([[0, 0], [1, 0], row], rows=1), [1, 2, 3])


def test_the_file_is_never_loaded_whole(mapped):
    X = mapped(np.random.default_rng(0).random((64_000, 64)), rows=1000)
    model, y = KNNRegressor(1, scale="standard", n_jobs=1), np.arange(len(X))
    queries = np.array(X[[5, 63_999]])
    model.fit(X, y).predict(queries)  # so that imports and compiling are not counted
    tracemalloc.start()
    try:
        predicted, peak = model.fit(X, y).predict(queries), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert list(predicted) == [5, 63_999] and peak < X.nbytes / 4
