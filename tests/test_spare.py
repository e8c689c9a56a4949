"""A table that has to be converted is held once, and gives the answers that a copied one gives."""

import pickle

import numpy as np
import pandas as pd
import pytest
from test_search_traps import peak_megabytes

from knn_nb import KNNClassifier, KNNClassifierCV, NeighborIndex
from knn_nb.search import spare

rng = np.random.default_rng(0)
X, y = rng.normal(size=(7001, 17)), rng.integers(0, 3, 7001)
WIDE = rng.normal(size=(7001, 10)) @ rng.normal(size=(10, 200))  # which gets a sketch


def by_column(X):
    """A frame with memory of its own for each column, as `read_csv` makes it."""
    return pd.concat([pd.Series(column.copy()) for column in X.T], axis=1)


def mixed(X):
    frame = by_column(np.where(X > 2, np.nan, X))
    frame[0], frame[1] = pd.Categorical(np.where(X[:, 0] > 0, "yes", "no")), X[:, 1] > 0
    return frame


CASES = {
    "frame": (pd.DataFrame(X), {}),
    "frame by column": (by_column(np.float32(X)), {}),
    "frame of bytes": (by_column(np.uint8(np.abs(X) * 9)), {"metric": "manhattan"}),
    "mixed frame": (mixed(X), {}),
    "whole numbers": (np.int64(X * 9), {}),
    "no grid": (np.asfortranarray(X), {"algorithm": "kd_tree", "leaf_size": 20}),
    "sketch": (np.asfortranarray(WIDE), {}),
    "cosine": (pd.DataFrame(X), {"metric": "cosine"}),
    "cosine with a sketch": (pd.DataFrame(WIDE), {"metric": "cosine"}),
    "new coordinates": (pd.DataFrame(X), {"metric": "mahalanobis"}),
    "copies": (pd.DataFrame(np.where(X[:, :1] > 1.3, 0, X)), {}),
    "learnt weights": (pd.DataFrame(X), {"feature_weights": "auto", "scale": "standard"}),
}


@pytest.mark.parametrize("weight", [None, np.arange(7001) % 50], ids=["all rows", "some absent"])
@pytest.mark.parametrize("name", CASES)
def test_a_spare_table_changes_no_answer_and_no_input(monkeypatch, name, weight):
    table, options = CASES[name]
    before, copied = table.copy(), KNNClassifier(**options).fit(table, y, weight)
    monkeypatch.setattr(spare, "LARGE", 2**16)
    model = KNNClassifier(**options).fit(table, y, weight)
    pd.testing.assert_frame_equal(pd.DataFrame(table), pd.DataFrame(before), check_exact=True)
    for ours in (model, pickle.loads(pickle.dumps(model))):
        np.testing.assert_equal(ours.kneighbors(table[::200]), copied.kneighbors(table[::200]))
        pd.testing.assert_frame_equal(ours.explain(table[:3]), copied.explain(table[:3]))


def test_a_tuner_may_index_one_frame_many_times(monkeypatch):
    tuner = KNNClassifierCV([1, 5], scale=[None, "standard"], feature_weights=None)
    expected = tuner.fit(pd.DataFrame(X), y).predict_proba(X[:50]), tuner.best_score_
    monkeypatch.setattr(spare, "LARGE", 2**16)
    found = tuner.fit(pd.DataFrame(X), y).predict_proba(X[:50]), tuner.best_score_
    np.testing.assert_equal(found, expected)


@pytest.mark.parametrize("form", [np.asfortranarray, pd.DataFrame, by_column, mixed])
def test_a_converted_table_is_held_once(monkeypatch, form):
    monkeypatch.setattr(spare, "LARGE", 2**20)
    numbers = np.random.default_rng(0).normal(size=(200_000, 16))
    table, metric = form(numbers), "gower" if form is mixed else "euclidean"
    NeighborIndex(table, metric)  # compile before measuring
    peak = peak_megabytes(lambda: NeighborIndex(table, metric, n_jobs=2))
    assert peak < 1.6 * numbers.nbytes / 1e6


def test_a_long_shuffle_is_finished():
    X = np.asfortranarray(np.random.default_rng(0).integers(0, 256, (2**19, 128), np.uint8))
    rows = NeighborIndex(X)._rows
    assert spare.spare_memory(rows.store.finder.search.data.values.base) is not None
    assert np.array_equal(rows.take(np.arange(len(X))), X)
