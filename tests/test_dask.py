"""Dask tables give the one-machine answers, on two worker processes of a real cluster."""

import os
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, futures_of, get_task_stream
from split_tables import (
    CASES,
    CLASSES,
    REFUSED,
    SMOOTH,
    SMOOTH_QUERIES,
    TIED,
    TIED_QUERIES,
    VALUES,
    assert_same_answers,
    fit_both,
)

from knn_nb import KNNClassifier, KNNClassifierCV, KNNRegressor, NeighborIndex
from knn_nb.datasets import load_xy
from knn_nb.search import inputs

SIZES = (0, 2, 0, 68, 1, 129, 0)  # empty partitions, and some smaller than k


def two_workers(folder, processes):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options |= {"protocol": "tcp", "local_directory": str(folder)}
    return LocalCluster(n_workers=2, processes=processes, **options)


@pytest.fixture(scope="module", autouse=True)
def client(tmp_path_factory):
    with (
        two_workers(tmp_path_factory.mktemp("workers"), True) as cluster,
        Client(cluster) as client,
    ):
        assert len({os.getpid(), *client.run(os.getpid).values()}) == 3
        yield client


def split(X, sizes=SIZES):
    return da.from_array(np.asarray(X), chunks=(sizes, -1))


def frame_of(*parts):
    return dd.from_map(lambda part: parts[part], range(len(parts)), enforce_metadata=False)


@pytest.mark.parametrize("name", sorted(CASES.keys() - {"jaccard"}))  # which is slow to compile
def test_the_answers_are_those_of_one_machine(name):
    assert_same_answers(CASES[name], split(CASES[name].X))


def test_many_partitions_that_cut_the_columns_too():
    assert_same_answers(CASES["first ties"], da.from_array(TIED, chunks=(20, 2)))


def test_large_partitions_full_of_copies():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 2, (100_000, 3)), rng.integers(0, 300, 100_000)
    ours, whole = fit_both(KNNClassifier(scale="standard"), X, split(X, 40_000), y)
    np.testing.assert_allclose(ours.predict_proba(X[:9]), whole.predict_proba(X[:9]))
    np.testing.assert_equal(ours.kneighbors(X[:9]), whole.kneighbors(X[:9]))


def test_partitions_of_unknown_size_with_lazy_targets_and_weights():
    X, y, weight = split(TIED), da.from_array(VALUES, (SIZES,)), np.abs(VALUES)
    kept, is_kept = X[:, 0] > 0, TIED[:, 0] > 0
    ours = KNNRegressor(aggregate="median").fit(X[kept], y[kept], abs(y[kept]))
    whole = KNNRegressor(aggregate="median").fit(TIED[is_kept], VALUES[is_kept], weight[is_kept])
    np.testing.assert_equal(ours.predict(TIED_QUERIES), whole.predict(TIED_QUERIES))


def test_a_frame_whose_partitions_hold_different_categories():
    X, y = load_xy("penguins")
    X["seen"] = pd.to_datetime(X.pop("year").astype(str), format="%Y")
    X["size"] = pd.cut(X["body_mass_g"], 3, labels=["small", "middling", "large"])
    parts = frame_of(X[:0], X[:3], X[3:4], X[4:200], X[200:])  # row 3 is nearly blank
    ours = KNNClassifier().fit(parts, dd.from_pandas(y, npartitions=2))
    whole, queries = KNNClassifier().fit(X, y), X.dropna().iloc[::9, ::-1]
    np.testing.assert_equal(ours.kneighbors(queries), whole.kneighbors(queries))
    lazy = ours.predict(frame_of(queries[:5], queries[:0], queries[5:]))
    np.testing.assert_equal(lazy.compute(), whole.predict(queries))
    explained = ours.explain(queries)
    pd.testing.assert_frame_equal(explained, whole.explain(queries)[explained.columns])


def test_a_persisted_frame_that_was_shuffled():
    table = pd.DataFrame(TIED, columns=["a", "b", "c"]).assign(value=VALUES)
    shuffled = dd.from_pandas(table, npartitions=3).shuffle("a").persist()
    ours = KNNRegressor(scale="range").fit(shuffled.drop(columns="value"), shuffled["value"])
    whole = KNNRegressor(scale="range").fit(TIED, VALUES)
    np.testing.assert_allclose(ours.predict(TIED_QUERIES), whole.predict(TIED_QUERIES))


def test_a_partition_in_which_a_column_is_blank_does_not_decide_its_type():
    words, blank, numbers = (pd.DataFrame({"a": [a], "b": 1.0}) for a in ("x", np.nan, 2.0))
    with dask.config.set({"dataframe.convert-string": False}):
        index = NeighborIndex(frame_of(blank, words), metric="gower")
        assert index.query(words.assign(a="y"), 2)[0].tolist() == [[0, 0.5]]
        with pytest.raises(ValueError, match="'a' has different types"):
            NeighborIndex(frame_of(numbers, words), metric="gower")


def test_integer_labels_are_matched_by_label():
    X = dd.from_pandas(pd.DataFrame([[0, 9], [9, 0]]), npartitions=2)
    assert KNNRegressor(1).fit(X, [10, 30]).predict(X[[1, 0]]).compute().tolist() == [10, 30]


@pytest.mark.parametrize("place", [split, np.asarray], ids=["on the cluster", "in memory"])
def test_dask_queries_give_a_lazy_answer(place):
    ours, whole = fit_both(KNNClassifier(), TIED, place(TIED), CLASSES)
    queries = split(TIED_QUERIES, (0, 1, 29))
    for method in ["predict", "predict_proba", "kneighbors"]:
        lazy, expected = getattr(ours, method)(queries), getattr(whole, method)(TIED_QUERIES)
        for part, right in zip(lazy, expected) if method == "kneighbors" else [(lazy, expected)]:
            assert (part.shape, part.dtype) == (right.shape, right.dtype)
            np.testing.assert_equal(part.compute(), right)
    lazy = ours.predict(queries.map_blocks(lambda block: 1 // 0, meta=TIED))
    with pytest.raises(ZeroDivisionError):  # only now are the queries read
        lazy.compute()


def test_a_radius():
    index, queries = NeighborIndex(split(TIED)), np.vstack([TIED_QUERIES, [9, 9, 9]])
    expected = [list(side) for side in NeighborIndex(TIED).query_radius(queries, 1)]
    for asked in (queries, split(queries, 20)):
        found = dask.compute(*index.query_radius(asked, 1))
        np.testing.assert_equal([list(side) for side in found], expected)


def test_several_threads_may_ask_at_once():
    ours, whole = fit_both(KNNClassifier(), TIED, split(TIED), CLASSES)
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(ours.predict, np.split(TIED_QUERIES, 3)))
    np.testing.assert_equal(np.concatenate(answers), whole.predict(TIED_QUERIES))


def test_shards_are_built_once_and_stay_on_their_workers(client):
    X = da.random.default_rng(0).random((100_000, 4), chunks=(25_000, 4))  # enough for a tree
    whole, queries = NeighborIndex(X.compute()), np.random.default_rng(1).random((5, 4))
    expected, index = whole.query(queries, 3), NeighborIndex(X)
    shards = futures_of(index._rows.shards)
    homes = client.who_has(shards)
    assert [len(workers) for workers in homes.values()] == [1] * 4
    with get_task_stream() as stream:
        for _ in range(3):
            np.testing.assert_equal(index.query(queries, 3), expected)
    tasks = [dask.utils.key_split(task["key"]) for task in stream.data]
    assert tasks.count("whole_answer") == 12 and "build_knn_shard" not in tasks
    assert client.who_has(shards) == homes
    np.testing.assert_equal(dask.compute(*whole.query(split(queries, 3), 3)), expected)


@pytest.mark.parametrize("partitions", [1, 3])
@pytest.mark.parametrize("place", [np.asarray, lambda X: split(X, 10)], ids=["eager", "lazy"])
def test_a_search_waits_for_its_shards_worker_however_busy(client, partitions, place):
    index = NeighborIndex(split(TIED, -(-len(TIED) // partitions)))
    homes = sorted(home for (home,) in client.who_has(futures_of(index._rows.shards)).values())
    naps = client.map(time.sleep, [0.3] * 4, workers=homes[0], pure=False)
    with get_task_stream() as stream:
        found = dask.compute(*index.query(place(TIED_QUERIES), 3))
    client.gather(naps)
    searches = [task for task in stream.data if dask.utils.key_split(task["key"]) == "whole_answer"]
    batches = len(searches) // partitions
    assert batches and sorted(task["worker"] for task in searches) == sorted(homes * batches)
    np.testing.assert_equal(found, NeighborIndex(TIED).query(TIED_QUERIES, 3))


@pytest.mark.parametrize(("options", "name"), REFUSED)
def test_an_option_that_cannot_work_is_refused_at_fit(options, name):
    with pytest.raises(ValueError, match=name):
        KNNClassifier(**options).fit(split(TIED), CLASSES)


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (split([[0, 0], [1, 0], [0, np.inf]], 1), "infinity"),
        (split([[0, 0], [1, 0]], 1), "2 rows but y"),
        (split(np.empty((0, 2)), 1), "empty"),
        (da.zeros(3), "2 dimensions"),
    ],
    ids=["infinity", "too few rows", "empty", "flat"],
)
def test_bad_data_is_refused_at_fit(X, cause):
    with pytest.raises(ValueError, match=cause):
        KNNRegressor(1).fit(X, [1, 2, 3])


def test_what_needs_the_rows_at_hand_says_so():
    model = KNNRegressor().fit(split(TIED), VALUES)
    for call in (model.predict, model.kneighbors, lambda: model.predict_interval(TIED)):
        with pytest.raises(ValueError, match="Dask"):
            call()
    with pytest.raises(TypeError, match="Dask"):
        pickle.dumps(model)
    with pytest.raises(ValueError, match="Dask"):
        KNNClassifierCV().fit(split(TIED), CLASSES)


def test_a_memory_map_is_not_sent_to_the_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "SHARD_VALUES", 90)
    np.save(tmp_path / "X.npy", TIED)
    model = KNNRegressor().fit(np.load(tmp_path / "X.npy", mmap_mode="r"), VALUES)
    with pytest.raises(ValueError, match="memory map"):
        model.predict(split(TIED))


def test_a_worker_that_retires_hands_over_its_shards(tmp_path):
    with two_workers(tmp_path, processes=False) as cluster, Client(cluster) as client:
        index = NeighborIndex(split(TIED, 50))
        (home,), *_ = client.who_has(futures_of(index._rows.shards)).values()
        naps = client.map(time.sleep, [0.3] * 2, workers=home, allow_other_workers=True, pure=False)
        waiting = client.compute(index.query(split(TIED_QUERIES, 10), 3)[1])
        assert home in client.retire_workers([home])
        client.gather(naps)
        found = waiting.result(timeout=60)
    np.testing.assert_equal(found, NeighborIndex(TIED).query(TIED_QUERIES, 3)[1])


def test_a_worker_that_dies_during_a_query_changes_nothing(client, tmp_path):
    tester, fuse = os.getpid(), tmp_path / "fuse"

    def fatal(a, b):
        """Manhattan distance. The first worker to find the fuse dies in mid-search."""
        if os.getpid() != tester and fuse.exists():
            try:
                fuse.unlink()
                os._exit(1)
            except FileNotFoundError:  # the other worker was quicker
                pass
        return np.abs(a - b).sum()

    model = KNNRegressor(metric=fatal, scale="standard")
    ours, whole = fit_both(model, SMOOTH, split(SMOOTH), VALUES)
    before = set(client.run(os.getpid).values())
    fuse.touch()
    np.testing.assert_allclose(ours.predict(SMOOTH_QUERIES), whole.predict(SMOOTH_QUERIES))
    client.wait_for_workers(2, timeout=60)
    assert len(before - set(client.run(os.getpid).values())) == 1
    np.testing.assert_equal(ours.kneighbors(SMOOTH_QUERIES), whole.kneighbors(SMOOTH_QUERIES))


@pytest.mark.parametrize(
    "reorder",
    [
        lambda table: table.shuffle("a"),
        lambda table: table.shuffle("a", shuffle_method="disk"),
        lambda table: table.sort_values("a"),
        lambda table: table.merge(table[["a"]], on="a", broadcast=False),
    ],
)
def test_rows_in_no_fixed_order_must_be_persisted(reorder):
    a = np.random.default_rng(0).permutation(60)
    table = reorder(dd.from_pandas(pd.DataFrame({"a": a, "y": 2.0 * a}), npartitions=3))
    with pytest.raises(ValueError, match="persist"):
        KNNRegressor(1).fit(table[["a"]], table["y"])


def test_a_persisted_shuffle_keeps_rows_with_their_targets():
    rows = pd.DataFrame({"a": np.arange(60), "y": 2.0 * np.arange(60)})
    table = dd.from_pandas(rows, npartitions=3).shuffle("a").persist()
    model = KNNRegressor(1).fit(table[["a"]], table["y"])
    np.testing.assert_array_equal(model.predict(rows[["a"]]), rows["y"])
