"""`explain` accounts for the whole prediction and the whole distance."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from knn_nb import KNNClassifier, KNNRegressor
from knn_nb.datasets import load_xy

X, Y = load_xy("credit")
X = X.set_axis([f"loan {number}" for number in range(len(X))])
TRAIN, QUERIES, LABELS = X[:300], X[300:340], Y[:300].to_numpy()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": "distance", "class_weight": "balanced", "feature_weights": "auto"},
        {"metric": "euclidean", "scale": "standard", "weights": "gaussian"},
        {"metric": "minkowski", "p": 3, "scale": "robust", "ties": "first"},
        {"metric": "chebyshev", "scale": "range"},
        {"metric": "hamming"},
    ],
    ids=str,
)
def test_shares_add_up_to_the_probabilities_and_parts_to_the_distance(options):
    model = KNNClassifier(**options).fit(TRAIN, LABELS, np.arange(300) % 4)
    why = model.explain(QUERIES)
    shares = why.pivot_table("share", "query", "target", "sum", fill_value=0)
    assert_allclose(shares.loc[QUERIES.index, model.classes_], model.predict_proba(QUERIES))
    assert_allclose(why.filter(like="part_").sum(axis=1), why.distance)
    assert_array_equal(why.target, pd.Series(LABELS, TRAIN.index)[why.neighbor])
    blank = TRAIN.loc[why.neighbor].isna().to_numpy() | QUERIES.loc[why["query"]].isna().to_numpy()
    assert blank.any()
    assert_array_equal(why[[f"part_{label}" for label in X]].isna(), blank)


def test_shares_reproduce_each_output():
    rng = np.random.default_rng(0)
    rows, y = rng.integers(5, size=(60, 2)), rng.normal(size=(60, 2))
    model = KNNRegressor(weights="triangular").fit(rows, y)
    why = model.explain(rows[:9])
    for output in (0, 1):
        terms = why[f"share_{output}"] * why[f"target_{output}"]
        assert_allclose(terms.groupby(why["query"]).sum(), model.predict(rows[:9])[:, output])


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([7, 7, 3]),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]),
        pd.date_range("2024-01-01", periods=3, tz="Europe/Paris"),
    ],
    ids=lambda index: type(index).__name__,
)
def test_rows_keep_their_own_labels(index):
    table = pd.DataFrame({"x": [0, 10, 11]}, index=index)
    why = KNNRegressor(2).fit(table, [1, 2, 3]).explain(table.iloc[2:])
    assert why["query"].tolist() == [index[2]] * 2 and why.neighbor.tolist() == [index[2], index[1]]


@pytest.mark.parametrize(
    ("make", "metric"), [(np.array, "cosine"), (sparse.csr_array, "euclidean")]
)
def test_there_are_no_parts_where_they_cannot_be_given(make, metric):
    why = KNNRegressor(1, metric=metric).fit(make([[1, 0], [0, 1]]), [5, 6]).explain([[0, 1]])
    assert why.to_dict("records") == [
        {"query": 0, "neighbor": 1, "distance": 0, "share": 1, "target": 6}
    ]


def test_a_query_with_no_voters_has_no_lines_and_a_warning():
    model = KNNClassifier(1).fit([[0], [1]], ["a", "b"])
    with pytest.warns(UserWarning, match="overall answer"):
        assert model.explain([[np.nan], [1]])["query"].tolist() == [1]
    with pytest.warns(UserWarning, match="overall answer"):
        assert model.explain([[np.nan]]).empty
