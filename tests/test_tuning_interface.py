"""The tuners as scikit-learn estimators: conformance, saving, errors, memory and progress."""

import io
import pickle
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut
from sklearn.utils.estimator_checks import parametrize_with_checks

from knn_nb import KNNClassifierCV, KNNRegressorCV, trials
from knn_nb.datasets import load_xy
from knn_nb.search.threads import Progress

PLAIN = {"weights": "uniform", "scale": None, "feature_weights": None}
X = np.random.default_rng(0).random((30, 2))
y = (X[:, 0] > 0.5).astype(int)
pytestmark = pytest.mark.filterwarnings("ignore:The best model scores")


@parametrize_with_checks([KNNClassifierCV(), KNNRegressorCV()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_tuner_stands_in_for_its_best_model_before_and_after_pickling():
    table, species = load_xy("penguins")
    model = KNNClassifierCV(range(1, 6)).fit(table, species)
    best, rows = model.best_estimator_, table[:20]
    for tuner in (model, pickle.loads(pickle.dumps(model))):
        assert tuner.best_params_ == model.best_params_ and tuner.n_splits_ == len(table)
        assert pd.DataFrame(tuner.cv_results_).equals(pd.DataFrame(model.cv_results_))
        assert tuner.feature_names_in_.tolist() == table.columns.tolist()
        assert np.array_equal(tuner.predict_proba(rows.iloc[:, ::-1]), best.predict_proba(rows))
        assert np.array_equal(tuner.kneighbors(rows), best.kneighbors(rows))
        assert tuner.explain(rows).equals(best.explain(rows))
        assert tuner.score() == pytest.approx(model.best_score_)


def test_regressor_gives_the_best_models_intervals():
    model = KNNRegressorCV().fit(X, X[:, 0])
    assert np.array_equal(
        model.predict_interval(X, 0.8), model.best_estimator_.predict_interval(X, 0.8)
    )


def test_newer_pickle_is_refused():
    state = KNNClassifierCV().__getstate__()
    with pytest.raises(ValueError, match="format"):
        KNNClassifierCV().__setstate__(state | {"format": state["format"] + 1})


def test_unfitted_tuner_says_so():
    with pytest.raises(NotFittedError):
        KNNClassifierCV().predict(X)
    assert not hasattr(KNNClassifierCV(), "classes_")


def test_lists_and_polars_frames_can_be_cut_into_folds():
    polars = pytest.importorskip("polars")
    expected = KNNClassifierCV(3, cv=3).fit(X, y).cv_results_["mean_test_score"]
    for table, target in ((X.tolist(), y.tolist()), (polars.DataFrame(X), polars.Series(y))):
        found = KNNClassifierCV(3, cv=3).fit(table, target).cv_results_["mean_test_score"]
        assert np.array_equal(found, expected)


@pytest.mark.parametrize(
    "options, fit, message",
    [
        ({"n_neighbors": 30}, {}, "n_neighbors=30.*n_samples=29"),
        ({"n_neighbors": 16, "cv": 2}, {}, "n_samples=15"),
        ({"n_neighbors": [3, 0]}, {}, "n_neighbors must be a whole number"),
        ({"n_neighbors": []}, {}, "n_neighbors is empty"),
        ({"weights": ("uniform", "near")}, {}, "weights.*'near'"),
        ({"metric": "cosine", "scale": "rank"}, {}, "scale.*'rank'"),
        ({"scoring": "acuracy"}, {}, "scoring.*'acuracy'"),
        ({"scoring": ["r2", "neg_max_error"]}, {}, "one name or one scorer"),
        ({"scoring": lambda model, X, y: model.score(X.copy(), y)}, {}, "own neighbours"),
        ({"cv": LeaveOneOut(), **PLAIN}, {}, "Every score is NaN.*cv=None"),
        ({"cv": iter([])}, {}, "no folds"),
        ({"cv": GroupKFold()}, {}, "groups"),
        ({}, {"groups": y}, "GroupKFold"),
        ({"cv": 3}, {"groups": y}, "GroupKFold"),
        ({}, {"sample_weight": np.arange(30) == 0}, "n_samples=1"),
    ],
)
def test_errors_name_the_cause(options, fit, message):
    model = KNNRegressorCV(**options)
    with pytest.raises(ValueError, match=message):
        model.fit(X, y, **fit)
    assert not hasattr(model, "best_params_")


@pytest.mark.parametrize(
    "scoring, large_job",
    [("neg_log_loss", 0), ("neg_log_loss", np.inf), (get_scorer("neg_log_loss"), np.inf)],
    ids=["compiled", "numpy", "any scorer"],
)
def test_memory_never_holds_every_ks_probabilities(monkeypatch, scoring, large_job):
    monkeypatch.setattr(trials, "LARGE_JOB", large_job)
    rows, classes, ks = 600, 200, 40
    table, target = np.random.default_rng(0).random((rows, 1)), np.arange(rows) % classes
    model = KNNClassifierCV(ks, scoring=scoring, **PLAIN).fit(table, target)  # any compiling
    tracemalloc.start()
    try:
        model.set_params(n_neighbors=range(1, ks + 1)).fit(table, target)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < rows * ks * classes * 8 / 3


@pytest.mark.parametrize("place", ["pipe", "terminal", "notebook"])
def test_progress_bar_shows_only_where_someone_watches(monkeypatch, capsys, place):
    stream = io.StringIO()
    stream.isatty = lambda: place == "terminal"
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(Progress, "patience", -1)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", object())
    KNNClassifierCV(3, cv=KFold(3)).fit(X, y)
    assert stream.getvalue() == "" if place == "pipe" else "/24" in stream.getvalue()
    assert capsys.readouterr().out == ""


def test_short_trials_overlap_without_changing_the_scores(monkeypatch):
    monkeypatch.setattr(trials, "SMALL_TABLE", 0)
    monkeypatch.setattr(trials, "SHORT_SECONDS", np.inf)
    threads, score_trial = set(), trials.score_trial

    def watched(*args, **options):
        threads.add(threading.current_thread())
        return score_trial(*args, **options)

    monkeypatch.setattr(trials, "score_trial", watched)
    in_turn = KNNRegressorCV(cv=3, n_jobs=1).fit(X, y).cv_results_
    KNNRegressorCV(3, cv=3, n_jobs=3, scoring=lambda model, X, y: 1).fit(X, y)
    KNNRegressorCV(3, cv=3, n_jobs=3, weights=np.ones_like).fit(X, y)
    assert threads == {threading.current_thread()}
    overlapped = KNNRegressorCV(cv=3, n_jobs=3).fit(X, y).cv_results_
    assert len(threads) > 1 and pd.DataFrame(overlapped).equals(pd.DataFrame(in_turn))


@pytest.mark.parametrize(
    ("make", "scoring", "message"),
    [
        (KNNRegressorCV, "roc_auc", "needs classes"),
        (KNNRegressorCV, "neg_log_loss", "needs classes"),
        (KNNClassifierCV, "roc_auc", "there are 3. Try 'roc_auc_ovr'"),
        (KNNClassifierCV, "f1", "there are 3. Try 'f1_macro'"),
    ],
)
def test_a_scorer_that_does_not_suit_the_target(make, scoring, message):
    with pytest.raises(ValueError, match=message):
        make(scoring=scoring).fit(X, np.arange(30) % 3)


def test_an_empty_fold_is_refused():
    with pytest.raises(ValueError, match="no test rows"):
        KNNClassifierCV(cv=[(np.arange(30), np.arange(0))]).fit(X, y)
