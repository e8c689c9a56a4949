"""Hart's condensing and Wilson's editing, on every kind of table."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from knn_nb import KNNClassifier, condense, edit
from knn_nb.datasets import load_xy

both = pytest.mark.parametrize("choose", [condense, edit])


def noisy(rows=200, columns=3, flipped=0.1):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns))
    return X, np.where((X[:, 0] > X[:, 1]) ^ (random.random(rows) < flipped), "yes", "no")


def assert_dropped_rows_are_right(X, y, keep, k=1, **options):
    assert keep.dtype == bool and keep.shape == (len(y),) and not keep.all()
    assert KNNClassifier(k, **options).fit(X[keep], y[keep]).score(X[~keep], y[~keep]) == 1


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": "standard"},
        {"scale": "robust", "metric": "manhattan"},
        {"scale": "range", "p": 3},
        {"metric": "gower"},
        {"metric": "cosine"},
        {"metric": "mahalanobis"},
        {"metric": "dtw", "metric_params": {"window": 1}},
        {"metric": lambda a, b: abs(a - b).max()},
        {"feature_weights": [1, 1, 0]},
        {"class_weight": {"yes": 2}},
    ],
)
def test_a_model_refitted_to_the_condensed_rows_gets_the_rest_right(options):
    X, y = noisy(100)
    X *= [1, 5, 50]
    assert_dropped_rows_are_right(X, y, condense(X, y, **options), **options)


@pytest.mark.parametrize("k", [2, 5])
def test_condensing_for_a_larger_k(k):
    X, y = noisy()
    assert_dropped_rows_are_right(X, y, condense(X, y, k), k)


def test_scikit_learn_agrees_that_the_condensed_rows_are_enough():
    X, y = noisy()
    keep = condense(X, y)
    assert KNeighborsClassifier(1).fit(X[keep], y[keep]).score(X, y) == 1


@pytest.mark.filterwarnings("error")
def test_condensing_a_frame_with_text_blanks_and_its_own_index():
    X, y = (part[:400].set_axis(np.arange(400)[::-1] // 2) for part in load_xy("credit"))
    before = X.copy()
    assert_dropped_rows_are_right(X, y, condense(X, y))
    pd.testing.assert_frame_equal(X, before)


@pytest.mark.filterwarnings("error")
def test_a_store_that_cannot_yet_compare_a_blank_row_gives_no_warning():
    X = np.full((40, 2), np.nan)
    X[:20, 0] = X[20:, 1] = np.arange(20)
    y = np.tile(np.arange(20) >= 10, 2)
    for seed in range(5):
        assert condense(X, y, random_state=seed).sum() < 20


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1, max_size=30))
def test_condensing_ends_on_ties_and_on_copies_that_disagree(rows):
    X, y = np.array(rows)[:, :2], np.array(rows)[:, 2]
    keep = condense(X, y)
    assert set(y[keep]) == set(y)
    assert (KNNClassifier(1).fit(X[keep], y[keep]).predict(X) == y)[~keep].all()


def test_far_apart_classes_need_one_row_each():
    y = np.repeat([0, 1, 2], 50)
    X = 100 * y[:, None] + np.random.default_rng(0).random((150, 2))
    assert y[condense(X, y)].tolist() == [0, 1, 2]


def test_the_seed_decides_the_order():
    X, y = noisy()
    assert (condense(X, y) == condense(X, y)).all()
    assert (condense(X, y) != condense(X, y, random_state=1)).any()


def test_a_large_table_takes_few_searches(monkeypatch):
    X, y = noisy(200_000, columns=2, flipped=0)
    searches, predict = [], KNNClassifier.predict

    def counted(model, queries):
        searches.append(len(queries))
        return predict(model, queries)

    monkeypatch.setattr(KNNClassifier, "predict", counted)
    keep = condense(X, y)
    assert len(searches) < 300 and sum(searches) < 15 * len(X) and keep.mean() < 0.01
    assert_dropped_rows_are_right(X, y, keep)


@pytest.mark.parametrize("k", [1, 3, 7])
def test_editing_is_a_vote_among_the_other_rows(k):
    X, y = noisy()
    nearest_others = cdist(X, X).argsort(axis=1)[:, 1 : k + 1]
    assert (edit(X, y, k) == ((y[nearest_others] == y[:, None]).mean(axis=1) > 0.5)).all()


def test_editing_takes_the_scale_and_the_metric():
    X, y = noisy()
    stretched = X * [1, 1, 1000]
    expected = edit(X / X.std(axis=0), y, metric="manhattan")
    assert (edit(stretched, y, scale="standard", metric="manhattan") == expected).all()
    assert (edit(stretched, y, metric="manhattan") != expected).any()
    assert (edit(stretched, y, scale="standard") != expected).any()


def test_editing_ignores_the_order_of_tied_rows():
    X, y = noisy()
    X, order = X.round(), np.random.default_rng(1).permutation(len(y))
    assert (edit(X[order], y[order]) == edit(X, y)[order]).all()


def test_editing_warns_when_a_class_vanishes():
    with pytest.warns(UserWarning, match=r"every row of the classes \['rare'\]"):
        keep = edit([[0], [1], [2], [3], [4]], ["usual", "usual", "rare", "usual", "usual"])
    assert keep.tolist() == [True, True, False, True, True]


@both
@pytest.mark.parametrize("form", [np.ndarray.tolist, pd.DataFrame, sparse.coo_array])
def test_the_form_of_the_table_makes_no_difference(choose, form):
    X, y = noisy(60)
    assert (choose(form(X), pd.Series(y, dtype="category")) == choose(X, y.tolist())).all()


@both
def test_precomputed_distances(choose):
    X, y = noisy(60)
    assert (choose(cdist(X, X), y, metric="precomputed") == choose(X, y)).all()


@both
@pytest.mark.parametrize(
    "change, message",
    [
        ({"y": [0, 1]}, "6 rows but y has shape"),
        ({"y": [0, 0, 0, 1, 1, np.nan]}, "first in row 5"),
        ({"y": np.linspace(0, 1, 6)}, "continuous"),
        ({"y": np.eye(6, 2)}, "one class for each row"),
        ({"X": [[0], [1], [2], [3], [4], [np.inf]]}, "infinit"),
        ({"n_neighbors": 7}, "n_neighbors=7"),
        ({"n_neighbors": 0}, "n_neighbors must be"),
        ({"metric": "crow"}, "'crow'"),
        ({"scale": "huge"}, "'huge'"),
    ],
)
def test_bad_input_is_named(choose, change, message):
    with pytest.raises(ValueError, match=message):
        choose(**{"X": np.arange(6)[:, None], "y": [0, 0, 0, 1, 1, 1], **change})


@both
def test_an_unknown_option_is_named(choose):
    with pytest.raises(TypeError, match="scaling"):
        choose(*noisy(), scaling="standard")


@both
def test_dask_is_refused(choose):
    X, y = noisy()
    with pytest.raises(ValueError, match=r"X\.compute"):
        choose(pytest.importorskip("dask.array").from_array(X), y)


def test_condensing_takes_learnt_weights_but_does_not_learn_them():
    X, y = noisy()
    with pytest.raises(ValueError, match="pass its feature_weights_"):
        condense(X, y, feature_weights="auto")
    weights = KNNClassifier(feature_weights="auto").fit(X, y).feature_weights_
    keep = condense(X, y, feature_weights=weights)
    assert_dropped_rows_are_right(X, y, keep, feature_weights=weights)
