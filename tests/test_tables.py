"""Tables as they come: text, dates, blanks and labels, from pandas, Polars and plain lists."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from knn_nb import KNNClassifier, KNNRegressor
from knn_nb.datasets import load_xy

SIZES = ["small", "medium", "large"]
DAYS = [datetime.date(2020, 1, day) for day in (1, 11, 21, 31)]
COLUMNS = {
    "age": [20, None, 60, 30],
    "home": ["rent", "own", None, "own"],
    "pet": [True, False, True, None],
    "since": [DAYS[0], None, DAYS[3], DAYS[1]],
}
# Gower's distance from the last row, over the columns that both rows know.
FROM_LAST = [(1 / 4 + 1 + 1 / 3) / 3, np.inf, (3 / 4 + 2 / 3) / 2, 0]
TABLES = {
    "pandas": pd.DataFrame(COLUMNS),
    "objects": pd.DataFrame(COLUMNS, dtype=object),
    "nullable": pd.DataFrame(COLUMNS).convert_dtypes().astype({"since": "datetime64[ns]"}),
    "categories": pd.DataFrame(COLUMNS).astype({"home": "category", "since": "datetime64[s]"}),
    "polars": pl.DataFrame(COLUMNS),
    "polars categories": pl.DataFrame(COLUMNS).cast({"home": pl.Categorical}),
    "lists": [list(row) for row in zip(*COLUMNS.values())],
    "array": np.array(list(zip(*COLUMNS.values())), dtype=object),
}


def distances_to_rows(X, query, **options):
    distances, rows = KNNRegressor(len(X), **options).fit(X, range(len(X))).kneighbors(query)
    return distances[0, rows[0].argsort()]


@pytest.mark.parametrize("trained_on", TABLES)
def test_every_kind_of_table_reads_alike(trained_on):
    for asked in TABLES.values():
        assert_allclose(distances_to_rows(TABLES[trained_on], asked[3:]), FROM_LAST)


def test_an_arrow_table_matches_by_label():
    arrow = pytest.importorskip("pyarrow")
    query = arrow.table(dict(reversed(COLUMNS.items()))).slice(3)
    assert_allclose(distances_to_rows(arrow.table(COLUMNS), query), FROM_LAST)


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"size": pd.Categorical(["large", "small", "medium"], SIZES, ordered=True)}),
        pl.DataFrame({"size": pl.Series(["large", "small", "medium"], dtype=pl.Enum(SIZES))}),
    ],
)
def test_ordered_categories_are_measured_by_rank(table):
    assert_allclose(distances_to_rows(table, [["small"]]), [1, 0, 0.5])


def test_a_new_category_matches_nothing():
    table = pd.DataFrame({"age": [0, 10], "home": ["rent", "own"]})
    assert_allclose(distances_to_rows(table, [[0, "boat"]]), [0.5, 1])


def test_text_that_looks_like_numbers_or_blanks_stays_text():
    table = pd.DataFrame({"code": ["1", "01", "1.0", "NA", "nan", ""]})
    assert_allclose(distances_to_rows(table, [["01"]]), [1, 0, 1, 1, 1, 1])
    for dtype in (str, np.dtypes.StringDType()):
        assert_allclose(distances_to_rows(np.array([["1"], ["01"]], dtype), [["01"]]), [1, 0])


def test_dates_are_instants_and_durations_are_seconds():
    noon = pd.to_datetime(["2024-07-01 12:00", "2024-07-01 13:00"], utc=True)
    table = pd.DataFrame({"when": noon, "wait": pd.to_timedelta([1, 2], unit="min")})
    query = table[:1].assign(when=noon[:1].tz_convert("Asia/Tokyo"))
    assert_allclose(distances_to_rows(table, query, metric="manhattan"), [0, 3660])


def test_a_masked_value_is_a_blank():
    table = np.ma.masked_equal([[1, -99], [4, 4]], -99)
    assert_allclose(distances_to_rows(table, [[0, 0]], p=1), [2, 8])


def test_a_sparse_query_of_numbered_categories():
    table = pd.DataFrame({"a": pd.Categorical([0, 7]), "b": [0, 2]})
    assert_allclose(distances_to_rows(table, sparse.csr_array([[7, 0]])), [0.5, 0.5])


def test_a_row_with_no_column_in_common_does_not_vote():
    for ties in ("fair", "first"):
        model = KNNRegressor(2, ties=ties).fit([[2, np.nan], [np.nan, 5]], [10, 90])
        assert model.predict([[3, np.nan]]) == 10


def test_nearly_blank_rows_leave_the_predictions_as_they_were():
    X, y = (table.to_numpy()[:1100] for table in load_xy("letters"))
    X, queries, y = X[:1000].astype(float), X[1000:], y[:1000]
    X[:10][~np.eye(10, 16, dtype=bool)] = np.nan
    without = KNNClassifier().fit(X[10:], y[10:]).predict(queries)
    assert_array_equal(KNNClassifier().fit(X, y).predict(queries), without)


@pytest.mark.parametrize("ties", ["fair", "first"])
@pytest.mark.parametrize("weights", ["uniform", "distance", "gaussian", lambda d: 1 / (1 + d)])
@pytest.mark.parametrize("blank_first", [True, False])
def test_a_blank_query_gets_the_overall_answer_and_a_warning(ties, weights, blank_first):
    options = {"ties": ties, "weights": weights}
    X, y, order = [[0], [1], [2], [3]], [0, 10, 10, 100], 1 if blank_first else -1
    for model, overall in (
        (KNNClassifier(1, **options), 10),
        (KNNClassifier(1, class_weight={100: 3}, **options), 100),
        (KNNRegressor(1, **options), 30),
        (KNNRegressor(1, aggregate="median", **options), 10),
    ):
        with pytest.warns(UserWarning, match="overall answer"):
            assert (
                model.fit(X, y).predict([[np.nan], [0]][::order]).tolist() == [overall, 0][::order]
            )
        with pytest.warns(UserWarning, match="overall answer"):
            assert model.predict([[np.nan]]) == overall


def test_a_blank_query_among_many_classes():
    model = KNNClassifier(1).fit(np.arange(101)[:, None], [*range(100), 42])
    with pytest.warns(UserWarning, match="overall answer"):
        assert model.predict([[7], [np.nan], [99]]).tolist() == [7, 42, 99]
    with pytest.warns(UserWarning, match="overall answer"):
        shares = model.predict_proba([[7], [np.nan], [99]])
    assert_allclose(shares[:, [7, 42, 99]], [[1, 0, 0], [1 / 101, 2 / 101, 1 / 101], [0, 0, 1]])


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "b"],
        [0, 1],
        [True, False],
        [1.5, np.nan],
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2)]),
        pd.to_datetime(["2020-01-01", "2021-01-01"]),
    ],
    ids=lambda labels: str(labels[1]),
)
def test_columns_match_by_label(labels):
    table = pd.DataFrame([[0, 10], [10, 0]], columns=labels)
    model = KNNClassifier(1).fit(table, ["p", "q"])
    assert model.predict(table.iloc[:, ::-1]).tolist() == ["p", "q"]
    assert model.predict(table.to_numpy()[:, ::-1]).tolist() == ["q", "p"]


@pytest.mark.parametrize(
    "y",
    [
        np.array([True, False]),
        np.array([2.0, 1.0]),
        np.array([2**62 + 1, 2**62]),
        np.array(["é", "NA"]),
        pd.Series(["b", "a"], dtype="category"),
        pd.Series([2, 1], dtype="Int64"),
        pd.Series(["b", "a"], dtype="string"),
        pl.Series(["b", "a"]),
        pd.cut([5, 1], [0, 2, 6]),
    ],
    ids=lambda y: str(y.dtype),
)
def test_labels_come_back_as_they_went_in(y):
    model = KNNClassifier(1).fit([[0], [1]], y)
    assert model.predict([[0], [1]]).tolist() == list(y)
    assert model.score([[0], [1]], y) == 1


@pytest.mark.parametrize("make", [np.array, pd.DataFrame, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", lambda a, b: abs(a - b).sum()])
def test_a_model_owns_its_data(make, metric):
    rng = np.random.default_rng(0)
    X, y, weight, queries = (
        make(rng.random((30, 3))),
        rng.random(30),
        rng.random(30),
        rng.random((5, 3)),
    )
    model = KNNRegressor(metric=metric).fit(X, y, weight)
    before = model.predict(queries), model.predict()
    (X.iloc if make is pd.DataFrame else X.data if sparse.issparse(X) else X)[:] = 1.0
    y[:], weight[:10] = 0, 5
    assert_array_equal(model.predict(queries), before[0])
    assert_array_equal(model.predict(), before[1])


def test_a_writable_map_is_copied(tmp_path):
    X = np.lib.format.open_memmap(tmp_path / "rows.npy", "w+", float, (2, 1))
    X[1] = 9
    model = KNNClassifier(1).fit(X, ["low", "high"])
    X[:] = X[::-1]
    assert model.predict([[1]]) == "low"


def test_a_refit_forgets_the_old_columns():
    model = KNNClassifier(1).fit(TABLES["pandas"], [0, 1, 0, 1])
    assert model.effective_metric_ == "gower" and list(model.feature_names_in_) == list(COLUMNS)
    model.fit([[0], [1]], [0, 1])
    assert model.effective_metric_ == "euclidean" and not hasattr(model, "feature_names_in_")


@pytest.mark.parametrize(("ordered", "expected"), [(False, [0, 1, 1]), (True, [0, 1, 0.5])])
def test_arrow_dictionaries_are_categories(ordered, expected):
    arrow = pytest.importorskip("pyarrow")
    sizes = pd.DataFrame({"size": pd.Categorical(["small", "large", "medium"], SIZES, ordered)})
    sizes = arrow.table(sizes).to_pandas(types_mapper=pd.ArrowDtype)
    assert_allclose(distances_to_rows(sizes, sizes[:1]), expected)


def test_a_large_batch_of_queries_with_fewer_than_k_comparable_rows():
    X = [[1, 1], [2, np.nan], [3, np.nan], [4, np.nan], [5, np.nan]]
    model = KNNRegressor(4).fit(X, [10, 20, 30, 40, 50])
    assert_array_equal(model.predict(np.tile([np.nan, 1], (1100, 1))), 10)
    with pytest.warns(UserWarning, match="no neighbour"):
        assert_allclose(model.predict(np.full((1100, 2), np.nan)), 30)


def test_labels_in_the_other_byte_order():
    y = np.array([7, 3]).astype(np.dtype(int).newbyteorder())
    assert KNNClassifier(1).fit([[0], [1]], y).predict([[0], [1]]).tolist() == [7, 3]


def test_a_list_of_rows_is_matched_by_label():
    table = pd.DataFrame({"a": [0, 9], "b": [9, 0]})
    model = KNNClassifier(1).fit(table, ["first", "second"])
    assert model.predict([table.loc[0, ["b", "a"]]]).tolist() == ["first"]


def test_windows_of_one_series_are_read_by_position():
    series = pd.Series([0.0, 1, 2, 7, 8, 9])
    model = KNNClassifier(1).fit([series[:3], series[3:]], ["low", "high"])
    assert model.predict([[7, 7, 7]]).tolist() == ["high"]
