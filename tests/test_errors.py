"""Bad input fails early, with a message that names the cause."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KDTree

from knn_nb import KNNClassifier, KNNRegressor

X, Y = np.arange(12.0).reshape(6, 2), np.array([0, 1, 0, 1, 0, 1])
FRAME = pd.DataFrame({"age": X[:, 0], "home": list("aabbcc")})
both = pytest.mark.parametrize("make", [KNNClassifier, KNNRegressor])


@both
@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(
            ({"n_neighbors": k}, f"n_neighbors must be .* not {k}")
            for k in (0, -1, 2.5, True, None)
        ),
        ({"n_neighbors": 7}, r"n_neighbors=7 .*n_samples=6"),
        ({"weights": "inverse"}, "weights.*'distance'.*not 'inverse'"),
        ({"weights": [1, 2]}, "weights.*not"),
        ({"ties": "random"}, "ties.*not 'random'"),
        ({"metric": "euclidian"}, "metric.*euclidean.*not 'euclidian'"),
        ({"metric": ["cosine"]}, "metric must be"),
        *(({"p": p}, "p must be") for p in (0, -1, np.nan, "2", None)),
        ({"metric_params": [1]}, "metric_params must be a dict"),
        ({"metric_params": {"window": 3}}, "no metric_params called.*window"),
        ({"metric": "seuclidean"}, "needs metric_params.*'V'"),
        ({"metric": "mahalanobis", "metric_params": {"V": np.eye(3)}}, "2 x 2"),
        ({"metric": "mahalanobis", "metric_params": {"VI": -np.eye(2)}}, "semi-definite"),
        ({"metric": "dtw", "metric_params": {"window": 0.1}}, "window.*frames.*0.1"),
        ({"metric": "dtw", "metric_params": {"channels": 3}}, "channels must divide"),
        ({"metric": "haversine"}, "radians"),
        ({"metric": "precomputed"}, "square"),
        ({"metric": "jaccard", "scale": "range"}, "cannot take scale"),
        ({"metric": "dtw", "feature_weights": "auto"}, "cannot take feature_weights"),
        ({"scale": "minmax"}, "scale.*'range'.*not 'minmax'"),
        ({"scale": True}, "scale.*not True"),
        ({"feature_weights": "learn"}, "feature_weights.*'auto'.*not 'learn'"),
        ({"feature_weights": [1]}, "feature_weights.*2 columns"),
        ({"feature_weights": {"age": 2}}, "feature_weights names.*age"),
        *(({"feature_weights": w}, "feature_weights must") for w in ([0, 0], [1, -1], [1, np.nan])),
        ({"algorithm": "fast"}, "algorithm.*not 'fast'"),
        ({"leaf_size": 0}, "leaf_size"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_bad_option_fails_at_fit(make, options, message):
    with pytest.raises(ValueError, match=message):
        make(**options).fit(X, Y)


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (KNNClassifier(class_weight="even"), Y, "class_weight.*not 'even'"),
        (KNNClassifier(class_weight={"1": 2}), Y, r"names \{'1'\}.*\[0, 1\]"),
        (KNNClassifier(class_weight={1: -2}), Y, "class_weight must be finite"),
        (KNNClassifier(class_weight={1: "high"}), Y, "class_weight must hold numbers"),
        (KNNClassifier(class_weight=[None] * 2), Y, "2 items.*1 output"),
        (KNNClassifier(), Y / 2, "continuous.*KNNRegressor"),
        (KNNClassifier(), pd.Series([1, "a"] * 3), "mixed"),
        (KNNClassifier(), ["a", "b", np.nan] * 2, "blank.*row 2"),
        (KNNClassifier(), ["a", None] * 3, "blank.*row 1"),
        (KNNClassifier(), None, "y is None"),
        (KNNRegressor(aggregate="mode"), Y, "aggregate.*not 'mode'"),
        (KNNRegressor(), list("ababab"), "numbers.*KNNClassifier"),
        (KNNRegressor(), [1, np.inf] * 3, "infinity"),
        (KNNRegressor(), Y * 1e308, "y contains.*beyond"),
        (KNNRegressor(), np.ma.masked_equal(Y, 1), "blank.*row 1"),
        (KNNRegressor(), pd.date_range("2024", periods=6), "dates.*numbers"),
        (KNNRegressor(), Y[:5], r"6 rows.*\(5,\)"),
    ],
)
def test_a_bad_target_or_option_of_one_estimator(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        ([1, 2], "sample_weight has shape"),
        (Y - 1, "sample_weight must be finite"),
        (Y * 1e308, "sample_weight must be finite"),
        (Y * np.nan, "sample_weight must be finite"),
        (list("abcdef"), "sample_weight must hold numbers"),
        (Y * 0, "zero"),
        (Y, "n_samples=3"),
    ],
)
def test_bad_sample_weights(weight, message):
    with pytest.raises(ValueError, match=message):
        KNNRegressor().fit(X, Y, weight)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (X[:0], {}, "0 sample"),
        (X[:, :0], {}, "0 feature"),
        (FRAME[:0], {}, "empty"),
        (X[:, 0], {}, "Reshape"),
        (X[:, :, None], {}, "3 dimensions.*dtw"),
        (X[:, :, None], {"metric": "dtw", "metric_params": {"channels": 1}}, "X has 2 channels"),
        (X * 1j, {}, "Complex"),
        (FRAME.assign(age=np.inf), {}, "'age' holds inf"),
        (FRAME.assign(age=[-np.inf, *X[1:, 0]]), {"scale": "robust"}, "'age' holds inf"),
        (FRAME.assign(age=[np.inf, *X[1:, 0]]), {"feature_weights": "auto"}, "'age' holds inf"),
        (FRAME.set_axis(["age", "age"], axis=1), {}, "more than one column.*age"),
        (FRAME.assign(age=[1, "n/a"] * 3), {}, "'age' holds int and str"),
        (FRAME, {"metric": "cosine"}, "categories in.*home.*gower"),
        (X * [1, np.nan], {"metric": "cosine"}, "blanks.*cosine"),
        (sparse.csr_array(X), {"metric": "chebyshev"}, "sparse"),
        (sparse.csr_array(X), {"scale": "robust"}, "robust.*sparse"),
        (-np.ones((6, 6)), {"metric": "precomputed"}, "Negative"),
        (pl.LazyFrame({"a": Y}), {}, "collect"),
        ([{"age": 30}] * 6, {}, "dict.*DataFrame"),
        (KDTree(X), {}, "KDTree.*Pass the rows"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_bad_training_table(table, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        KNNClassifier(**options).fit(table, Y)


@pytest.mark.parametrize("method", ["predict", "predict_proba", "kneighbors", "explain"])
def test_a_bad_query(method):
    ask = getattr(KNNClassifier().fit(FRAME, Y), method)
    for query, message in (
        (FRAME[["age"]], "lacks.*home"),
        (FRAME.assign(pet=1), "unknown.*pet"),
        (FRAME[["age", "home", "age"]], "more than one column.*age"),
        (FRAME.assign(age="old"), "'age' held numbers.*'old'"),
        (FRAME.assign(home=3), "'home' held categories.*3"),
        (FRAME[:1].assign(age=np.inf), "'age' holds inf"),
        (FRAME[:0], "empty"),
        ([[1, "a", 2]], "3 features.*expecting 2"),
    ):
        with pytest.raises(ValueError, match=message):
            ask(query)
    ask = getattr(KNNClassifier().fit(X, Y), method)
    for query, message in (
        (X[:0], "0 sample"),
        (X[0], "Reshape"),
        (X[:, :1], "1 features.*expecting 2"),
        (np.array([[0, np.inf]]), "Column 1 holds inf"),
        (FRAME, "'home' held numbers"),
    ):
        with pytest.raises(ValueError, match=message):
            ask(query)


def test_sparse_distances_must_be_enough_and_keep_their_zeros():
    graph = KNNRegressor(3).fit(X, Y).kneighbors_graph(X, mode="distance")  # itself and two more
    model = KNNRegressor(3, metric="precomputed").fit(graph, Y)
    assert model.predict(graph).tolist() == KNNRegressor(3).fit(X, Y).predict(X).tolist()
    for call in (model.predict, model.kneighbors, lambda: model.kneighbors(graph, 4)):
        with pytest.raises(ValueError, match="neighbours are needed.*stores only"):
            call()
    for call in (lambda: model.predict(graph.todok()), lambda: model.fit(graph.tobsr(), Y)):
        with pytest.raises(TypeError, match="cannot tell a distance of 0"):
            call()


def test_degrees_are_refused_in_a_query_too():
    with pytest.raises(ValueError, match="radians"):
        KNNRegressor(1, metric="haversine").fit([[0, 0]], [1]).predict([[60, 0]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": np.negative}, "weights function"),
        ({"weights": np.sum}, "weights function"),
        ({"metric": lambda a, b: -1}, "distance of -1"),
        ({"metric": lambda a, b: np.nan}, "distance of nan"),
    ],
)
def test_a_function_that_misbehaves(options, message):
    with pytest.raises(ValueError, match=message):
        KNNRegressor(**options).fit(X, Y).predict(X)


def test_bad_arguments_to_a_fitted_model():
    model = KNNRegressor(6).fit(X, Y)
    for call, message in (
        (model.predict, "Leaving a row out of n_samples=6.*n_neighbors=6"),
        (model.kneighbors, "Leaving a row out"),
        (lambda: model.kneighbors(X, 7), "n_neighbors=7"),
        (lambda: model.kneighbors_graph(X, mode="weight"), "mode.*not 'weight'"),
        (lambda: model.predict_interval(X, 90), "coverage.*not 90"),
        (lambda: model.predict_interval(X, "0.9"), "coverage.*not '0.9'"),
        (lambda: KNNRegressor().fit(X, Y).predict_interval(X, 0.99), "99 training rows"),
        (lambda: model.explain(None), "Pass the rows"),
        (lambda: model.score(X), "y is None"),
        (lambda: model.score(X, X), r"y has shape \(6, 2\)"),
        (lambda: KNNClassifier().fit(X, Y).score(X, Y.astype(str)), "labels like '0'.*like 0"),
    ):
        with pytest.raises(ValueError, match=message):
            call()


@both
def test_an_unfitted_model(make):
    for name in ("predict", "score", "kneighbors", "kneighbors_graph", "explain"):
        with pytest.raises(NotFittedError):
            getattr(make(), name)(X)


@both
def test_a_failed_fit_changes_nothing(make):
    model = make().fit(X, Y)
    before = model.predict(X).tolist()
    with pytest.raises(ValueError, match="inf"):
        model.fit(FRAME.assign(age=np.inf), Y + 5)
    assert model.predict(X).tolist() == before


def test_one_row_or_column_of_text_must_be_a_table():
    with pytest.raises(ValueError, match=r"X\[\[name\]\]"):
        KNNClassifier().fit(FRAME["home"], Y)
    with pytest.raises(ValueError, match=r"X.iloc\[\[position\]\]"):
        KNNClassifier().fit(FRAME, Y).predict(FRAME.iloc[0])
