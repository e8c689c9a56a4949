"""Other people's published k-NN results come out to their last printed digit with ties="first".

optdigits: E. Alpaydin and C. Kaynak, `optdigits.names`, UCI Machine Learning Repository.
Riding mowers: Shmueli, Bruce, Gedeck and Patel, Data Mining for Business Analytics, chapter 7.
The hold-out table is from a course's run of the book's Python code. The other two results are from
the authors' `chap07.ipynb` in `gedeck/mlba-python-notebooks`.
"""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, cross_val_score

from knn_nb import KNNClassifier, KNNClassifierCV
from knn_nb.datasets import load_xy

DIGITS_PERCENT = [98.00, 97.38, 97.83, 97.61, 97.89, 97.77, 97.66, 97.66, 97.72, 97.55, 97.89]
DIGITS_TRAINING_ROWS = 3823
MOWERS_HOLD_OUT = [0.6, 0.7, 0.8, 0.9, 0.7, 0.9, 0.9, 0.9, 0.9, 0.8, 0.8, 0.9, 0.4, 0.4]
MOWERS_LEFT_OUT = [0.71, 0.50, 0.71, 0.71, 0.79, 0.71, 0.79, 0.71, 0.71, 0.57, 0.50, 0.43, 0.57]
MOWERS_TRAINING = [6, 4, 8, 21, 19, 3, 5, 1, 14, 23, 2, 17, 7, 22]


@pytest.fixture(scope="module")
def digits():
    return load_xy("optdigits")


@pytest.fixture
def mowers():
    X, y = load_xy("riding_mowers")
    households = pd.RangeIndex(1, 25)
    return X.set_axis(households), y.set_axis(households)


def tuned_scores(X, y, largest_k, scale, cv):
    """The tuner's score for each k from 1 up, with nothing else left to choose."""
    ks = range(1, largest_k + 1)
    tuner = KNNClassifierCV(
        ks, weights="uniform", scale=scale, feature_weights=None, ties="first", cv=cv
    )
    return tuner.fit(X, y).cv_results_["mean_test_score"]


@pytest.mark.parametrize(("k", "percent"), list(enumerate(DIGITS_PERCENT, 1)))
def test_optdigits(digits, k, percent):
    (X, y), n = digits, DIGITS_TRAINING_ROWS
    model = KNNClassifier(k, ties="first").fit(X[:n], y[:n])
    assert round(100 * model.score(X[n:], y[n:]), 2) == percent


@pytest.mark.parametrize("algorithm", ["brute", "kd_tree"])
def test_optdigits_where_tied_distances_matter(digits, algorithm):
    (X, y), n = digits, DIGITS_TRAINING_ROWS
    model = KNNClassifier(4, ties="first", algorithm=algorithm).fit(X[:n], y[:n])
    assert round(100 * model.score(X[n:], y[n:]), 2) == DIGITS_PERCENT[3]


def test_optdigits_from_one_search(digits):
    X, y = digits
    split = PredefinedSplit(np.where(np.arange(len(X)) < DIGITS_TRAINING_ROWS, -1, 0))
    assert (100 * tuned_scores(X, y, 11, None, split)).round(2).tolist() == DIGITS_PERCENT


@pytest.mark.parametrize(("k", "accuracy"), list(enumerate(MOWERS_HOLD_OUT, 1)))
def test_mowers_hold_out(mowers, k, accuracy):
    X, y = mowers
    model = KNNClassifier(k, scale="standard", ties="first")
    model.fit(X.loc[MOWERS_TRAINING], y.loc[MOWERS_TRAINING])
    assert model.score(X.drop(MOWERS_TRAINING), y.drop(MOWERS_TRAINING)) == accuracy


def test_mowers_leave_one_out_from_the_tuner(mowers):
    X, y = (part.loc[MOWERS_TRAINING] for part in mowers)
    assert tuned_scores(X, y, 13, "standard", LeaveOneOut()).round(2).tolist() == MOWERS_LEFT_OUT


def test_mowers_leave_one_out_by_refitting(mowers):
    X, y = (part.loc[MOWERS_TRAINING] for part in mowers)
    models = [KNNClassifier(k, scale="standard", ties="first") for k in range(1, 14)]
    scores = [cross_val_score(model, X, y, cv=LeaveOneOut()).mean() for model in models]
    assert np.round(scores, 2).tolist() == MOWERS_LEFT_OUT


@pytest.mark.parametrize("ties", ["first", "fair"])
def test_mowers_new_household(mowers, ties):
    model = KNNClassifier(5, weights="distance", scale="standard", ties=ties).fit(*mowers)
    household = pd.DataFrame({"Income": [60], "Lot_Size": [20]})
    voters = model.explain(household)
    assert voters.neighbor.tolist() == [4, 9, 14, 1, 3]
    published = [0.34532669, 0.46448259, 0.50133206, 0.67307542, 0.71721526]
    assert voters.distance.round(8).tolist() == published
    assert model.classes_[1] == "Owner"
    assert model.predict_proba(household)[0, 1].round(8) == 0.79899223
