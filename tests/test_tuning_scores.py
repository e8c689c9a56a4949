"""The tuners' scores are those of really fitting a model for every candidate."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.metrics import fbeta_score, get_scorer, make_scorer, r2_score, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
)

from knn_nb import KNNClassifier, KNNClassifierCV, KNNRegressor, KNNRegressorCV, scores, trials

PLAIN = {"weights": "uniform", "scale": None, "feature_weights": None}
KINDS = {KNNClassifierCV: KNNClassifier, KNNRegressorCV: KNNRegressor}
WEIGHTS = ["uniform", "distance", "gaussian", "triangular"]


def tied(rows=60, classes=3):
    """A table with many copies and many equal distances, and a target that it partly explains."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (rows, 3))
    return X, (X[:, 0] + rng.integers(0, 3, rows)) * classes // 6


def some_weights(rows=60):
    return np.random.default_rng(1).choice([0, 0.3, 1, 2.5], rows, p=[0.1, 0.3, 0.3, 0.3])


def fitted_both_ways(tuner, X, y, **fit):
    """The tuner, fitted with the votes counted in NumPy and again in compiled code."""
    for threshold in (np.inf, 0):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(trials, "LARGE_JOB", threshold)
            yield clone(tuner).fit(X, y, **fit)


def plain_model(tuner, params):
    shared = {k: v for k, v in tuner.get_params(deep=False).items() if k not in ("cv", "scoring")}
    return KINDS[type(tuner)](**shared | params)


def assert_as_grid_search(tuner, X, y, **fit):
    found = [fitted.cv_results_ for fitted in fitted_both_ways(tuner, X, y, **fit)]
    candidates = found[0]["params"]
    grid = [{name: [value] for name, value in params.items()} for params in candidates]
    model = plain_model(tuner, candidates[0])
    search = GridSearchCV(model, grid, cv=tuner.cv, scoring=tuner.scoring, error_score="raise")
    expected = search.fit(X, y, **fit).cv_results_
    for results in found:
        assert set(results) - {"sem_test_score"} == {n for n in expected if "_time" not in n}
        for name in expected:
            if name.endswith("_test_score") and name != "rank_test_score":
                np.testing.assert_allclose(results[name], expected[name], 1e-9, 1e-12, err_msg=name)


pytestmark = pytest.mark.filterwarnings("ignore:The best model scores")


@pytest.mark.parametrize("ties", ["fair", "first"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_k_scores_as_in_grid_search(kind, ties):
    options = PLAIN | {"weights": ("uniform", "distance")}
    assert_as_grid_search(kind(range(1, 21), cv=2, ties=ties, **options), *tied(40))


@pytest.mark.parametrize("ties", ["fair", "first"])
@pytest.mark.parametrize("kind", KINDS)
def test_kernels_and_a_function_score_as_in_grid_search(kind, ties):
    options = PLAIN | {"weights": ("gaussian", "triangular", lambda d: 1 / (1 + d))}
    assert_as_grid_search(kind([1, 2, 7], cv=2, ties=ties, **options), *tied())


@pytest.mark.parametrize("kind", KINDS)
def test_scaling_and_feature_weights_are_learnt_in_each_fold(kind):
    X, y = tied()
    tuner = kind(4, weights="distance", cv=3)
    assert_as_grid_search(tuner, X * [1, 30, 0.1] + np.arange(60)[:, None] / 20, y)


@pytest.mark.filterwarnings("ignore:Some queries have no neighbour")
@pytest.mark.parametrize("ties", ["fair", "first"])
@pytest.mark.parametrize(
    "kind, scoring",
    [(KNNClassifierCV, None), (KNNClassifierCV, "neg_log_loss"), (KNNRegressorCV, None)],
)
def test_mixed_table_with_blanks_and_rows_that_have_no_voters(kind, scoring, ties):
    X, y = tied()
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": np.array(list("wxyz"))[X[:, 2]]})
    table = table.mask(np.random.default_rng(2).random(X.shape) < 0.3)
    table.iloc[[5, 50]] = np.nan
    assert_as_grid_search(kind([1, 5, 25], cv=2, ties=ties, scoring=scoring, **PLAIN), table, y)


@pytest.mark.parametrize(
    "kind, options",
    [
        (KNNClassifierCV, {"class_weight": "balanced", "scoring": "accuracy"}),
        (KNNClassifierCV, {"class_weight": {0: 0, 1: 2, 2: 1}, "scoring": "neg_log_loss"}),
        (KNNRegressorCV, {}),
        (KNNRegressorCV, {"aggregate": "median"}),
    ],
)
@pytest.mark.filterwarnings("ignore:Some queries have no neighbour")
def test_sample_weights_count_in_votes_and_in_scores(kind, options):
    tuner = kind([1, 2, 6], cv=3, **PLAIN, **options)
    assert_as_grid_search(tuner, *tied(), sample_weight=some_weights())


@pytest.mark.parametrize("name", [*scores.FOR_CLASS_ONE, "matthews_corrcoef", "neg_brier_score"])
def test_scorers_for_two_classes(name):
    tuner = KNNClassifierCV([2, 6], cv=2, scoring=name, **PLAIN)
    assert_as_grid_search(tuner, *tied(classes=2), sample_weight=some_weights())


@pytest.mark.parametrize("name", [*scores.FOR_CLASSES, "roc_auc_ovr"])
def test_scorers_for_three_named_classes(name):
    X, y = tied()
    tuner = KNNClassifierCV([2, 6], cv=2, scoring=name, **PLAIN)
    assert_as_grid_search(tuner, X, np.array(["oak", "ash", "elm"])[y])


@pytest.mark.parametrize("name", [*scores.FOR_NUMBERS, "neg_max_error"])
def test_scorers_for_numbers(name):
    assert_as_grid_search(KNNRegressorCV([2, 6], cv=2, scoring=name, **PLAIN), *tied())


@pytest.mark.parametrize("ties", ["fair", "first"])
def test_roc_curve_has_the_same_ties_under_every_weighting(ties):
    options = PLAIN | {"weights": WEIGHTS}
    tuner = KNNClassifierCV([2, 4, 9], cv=2, scoring="roc_auc", ties=ties, **options)
    assert_as_grid_search(tuner, *tied(200, classes=2))


@pytest.mark.parametrize(
    "scoring",
    [
        make_scorer(fbeta_score, beta=2, pos_label="no"),
        lambda model, X, y: model.score(X[:10], y[:10]) - 0.01 * model.n_neighbors,
        lambda model, X, y: model.predict_proba(X)[y == model.classes_[0], 0].mean(),
    ],
)
def test_custom_scorers(scoring):
    X, y = tied(classes=2)
    tuner = KNNClassifierCV([1, 2, 6], cv=2, scoring=scoring, **PLAIN)
    assert_as_grid_search(tuner, X, np.array(["no", "yes"])[y])


def test_scorer_that_takes_no_sample_weights_is_used_without_them():
    tuner = KNNRegressorCV([2, 6], cv=2, scoring="neg_max_error", **PLAIN)
    with pytest.warns(UserWarning, match="sample_weight") as caught:
        assert_as_grid_search(tuner, *tied(), sample_weight=some_weights())
    assert "every row counts equally" in str(caught[0].message)


@pytest.mark.parametrize(
    "cv, groups",
    [
        (GroupKFold(3), np.arange(60) // 4),
        (TimeSeriesSplit(3), None),
        (ShuffleSplit(1, test_size=0.3, random_state=0), None),
        ([(np.arange(20, 60), np.arange(20))], None),
    ],
)
def test_splitters(cv, groups):
    assert_as_grid_search(KNNClassifierCV([1, 5], cv=cv, **PLAIN), *tied(), groups=groups)


@pytest.mark.parametrize("scoring", ["accuracy", "f1_macro"])
def test_fold_with_a_class_that_training_never_saw(scoring):
    X, y = tied()
    y[:5] = -1
    assert_as_grid_search(KNNClassifierCV([1, 5], cv=KFold(3), scoring=scoring, **PLAIN), X, y)


def test_unseen_class_has_no_share_of_the_vote():
    X, y = [[0], [1], [0], [0]], ["b", "c", "a", "b"]
    tuner = KNNClassifierCV(1, cv=[([0, 1], [2, 3])], scoring="neg_log_loss", **PLAIN)
    for fitted in fitted_both_ways(tuner, X, y):
        assert fitted.best_score_ == pytest.approx(np.log(np.finfo(float).eps) / 2)


@pytest.mark.parametrize("kind", KINDS)
def test_several_outputs(kind):
    X, y = tied()
    both = np.column_stack([y > 0, X[:, 1] > 1]).astype(int)
    assert_as_grid_search(kind([1, 4], cv=2, **PLAIN), X, both)


@pytest.mark.parametrize(
    "metric, prepare",
    [
        ("precomputed", lambda X: cdist(X, X)),
        ("cosine", sparse.csr_array),
        ("auto", sparse.coo_matrix),
        ("dtw", lambda X: X[:, None, :]),
    ],
)
def test_defaults_adapt_to_the_metric_and_the_table(metric, prepare):
    X, y = tied()
    assert_as_grid_search(KNNClassifierCV([1, 4], metric=metric, cv=2), prepare(X * 1.0), y)


def refitted(model, X, y, method, weight=None):
    """Each row's answer from a model that was really fitted without it."""
    answers = []
    for rest, row in LeaveOneOut().split(X):
        model.fit(X[rest], y[rest], None if weight is None else weight[rest])
        answers.append(getattr(model, method)(X[row])[0])
    return np.array(answers)


@pytest.mark.parametrize("weight", [None, some_weights(40)], ids=["equal", "weighted"])
@pytest.mark.parametrize("ties", ["fair", "first"])
@pytest.mark.parametrize("kind", KINDS)
def test_leave_one_out_equals_refitting(kind, ties, weight):
    X, y = tied(40)
    tuner = kind([1, 2, 7], ties=ties, **PLAIN | {"weights": ("uniform", "distance")})
    score = get_scorer("r2" if kind is KNNRegressorCV else "accuracy")._score_func
    found = [fitted.cv_results_ for fitted in fitted_both_ways(tuner, X, y, sample_weight=weight)]
    expected = [
        score(
            y, refitted(plain_model(tuner, params), X, y, "predict", weight), sample_weight=weight
        )
        for params in found[0]["params"]
    ]
    for results in found:
        np.testing.assert_allclose(results["mean_test_score"], expected)


def test_leave_one_out_among_200_rows_with_64_distinct_values():
    X, y = tied(200, classes=2)
    shares = refitted(KNNClassifier(3), X, y, "predict_proba")
    for scoring in ("roc_auc", get_scorer("roc_auc")):
        for fitted in fitted_both_ways(KNNClassifierCV(3, scoring=scoring, **PLAIN), X, y):
            assert fitted.best_score_ == pytest.approx(roc_auc_score(y, shares[:, 1]), abs=1e-12)


def test_leave_one_out_scales_once_from_all_rows():
    X, y = tied(30)
    X = X * [1, 50, 2] + np.random.default_rng(0).random(X.shape)
    tuner = KNNRegressorCV(3, **PLAIN | {"scale": "standard"}).fit(X, y)
    expected = refitted(KNNRegressor(3), X / X.std(axis=0), y, "predict")
    assert tuner.best_score_ == pytest.approx(r2_score(y, expected))


def test_standard_errors():
    X, y = tied(1000, classes=2)
    folded = KNNClassifierCV(5, cv=4, **PLAIN).fit(X, y).cv_results_
    splits = [folded[f"split{fold}_test_score"][0] for fold in range(4)]
    assert folded["sem_test_score"][0] == pytest.approx(np.std(splits, ddof=1) / 2)
    left_out = KNNClassifierCV(5, **PLAIN).fit(X, y)
    binomial = np.sqrt(left_out.best_score_ * (1 - left_out.best_score_) / 1000)
    assert left_out.cv_results_["sem_test_score"][0] == pytest.approx(binomial, rel=0.5)


def test_default_score_counts_rows_by_their_class_weight():
    X, y = tied()
    tuner = KNNClassifierCV(range(1, 9), class_weight="balanced", **PLAIN)
    found = tuner.fit(X, y, some_weights()).cv_results_["mean_test_score"]
    tuner.set_params(scoring="balanced_accuracy").fit(X, y, some_weights())
    np.testing.assert_allclose(found, tuner.cv_results_["mean_test_score"])


@pytest.mark.parametrize("kind", KINDS)
def test_leave_one_out_with_several_outputs(kind):
    X, y = tied(30)
    both = np.column_stack([y > 0, X[:, 1] > 1]).astype(int)
    score = get_scorer("r2" if kind is KNNRegressorCV else "accuracy")._score_func
    expected = score(both, refitted(KINDS[kind](2), X, both, "predict"))
    assert kind(2, **PLAIN).fit(X, both).best_score_ == pytest.approx(expected)
