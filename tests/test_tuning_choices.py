"""What the tuners try, what they choose, and when they warn."""

import warnings

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold

from knn_nb import KNNClassifierCV, KNNRegressorCV, candidates, tuner

PLAIN = {"weights": "uniform", "scale": None, "feature_weights": None}
expects_no_skill = pytest.mark.filterwarnings("ignore:The best model scores")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def tried(model, name="n_neighbors"):
    return list(dict.fromkeys(params[name] for params in model.cv_results_["params"]))


def spaces(model):
    names = ("metric", "scale", "feature_weights")
    return {tuple(params[name] for name in names) for params in model.cv_results_["params"]}


@pytest.mark.filterwarnings("error::UserWarning")
def test_equal_scores_go_to_the_larger_k_and_then_to_the_plainest(rng):
    y = np.repeat([0, 1], 20)
    model = KNNClassifierCV([9, 1, 5, 39]).fit(rng.random((40, 2)) + 10 * y[:, None], y)
    assert model.best_score_ == 1 and tried(model) == [1, 5, 9, 39]
    assert model.best_params_ == PLAIN | {
        "n_neighbors": 39,
        "weights": "distance",
        "metric": "auto",
    }
    assert model.cv_results_["rank_test_score"][model.best_index_] == 1
    assert model.best_estimator_.get_params().items() >= model.best_params_.items()


@expects_no_skill
@pytest.mark.parametrize("peak, last", [(10, 30), (30, 60), (100, 120), (10_000, 480)])
def test_range_grows_only_while_its_edge_is_best(rng, peak, last):
    model = KNNRegressorCV(scoring=lambda model, X, y: -abs(model.n_neighbors - peak), **PLAIN)
    model.fit(rng.random((500, 1)), rng.random(500))
    assert tried(model)[:30] == list(range(1, 31)) and tried(model)[-1] == last


@expects_no_skill
def test_range_stops_at_the_number_of_rows_and_a_given_range_never_grows(rng):
    X, y = rng.random((50, 1)), rng.random(50)
    model = KNNRegressorCV(scoring=lambda model, X, y: model.n_neighbors, **PLAIN)
    assert tried(model.fit(X, y))[-1] == 48
    assert tried(model.fit(X[:8], y[:8]))[-1] == 7
    assert tried(model.set_params(cv=2).fit(X, y))[-1] == 25
    assert tried(model.set_params(n_neighbors=range(1, 6)).fit(X, y))[-1] == 5


def test_weak_signal_gets_a_large_k_scored_as_if_asked_for(rng):
    X = rng.random((1500, 1))
    y = X[:, 0] + rng.normal(size=1500)
    model = KNNRegressorCV(**PLAIN).fit(X, y)
    assert model.best_params_["n_neighbors"] > 30
    direct = KNNRegressorCV(tried(model), **PLAIN).fit(X, y).cv_results_
    for column in ("mean_test_score", "sem_test_score"):
        np.testing.assert_allclose(model.cv_results_[column], direct[column])


def test_rare_class_stops_the_range_and_the_warning_names_a_remedy_that_works(rng):
    y = np.arange(1000) < 20
    X = rng.normal(size=(1000, 2)) + 0.8 * y[:, None]
    with pytest.warns(UserWarning, match="majority class.*class_weight='balanced'") as caught:
        model = KNNClassifierCV(**PLAIN).fit(X, y)
    assert tried(model)[-1] == 30 and model.baseline_score_ == 0.98
    assert [warning.filename for warning in caught] == [__file__]
    model.set_params(class_weight="balanced", scoring="balanced_accuracy").fit(X, y)
    assert model.baseline_score_ == 0.5 and model.best_score_ > 0.6


def test_regressor_warns_when_the_mean_is_as_good(rng):
    with pytest.warns(UserWarning, match="no better than always giving the overall average"):
        KNNRegressorCV(range(1, 5), **PLAIN).fit(rng.random((200, 2)), rng.random(200))


@expects_no_skill
@pytest.mark.parametrize("cv", [None, 5])
def test_learnt_weights_leave_pure_noise_at_chance(rng, cv):
    X, y = rng.integers(0, 2, (100, 400)), np.arange(100) % 2
    options = {"weights": "uniform", "scale": None, "cv": cv}
    honest = KNNClassifierCV(15, feature_weights="auto", **options).fit(X, y)
    leaky = KNNClassifierCV(15, feature_weights=honest.feature_weights_, **options).fit(X, y)
    assert honest.best_score_ < 0.6 and leaky.best_score_ > 0.7


@expects_no_skill
def test_best_of_all_the_defaults_stays_near_chance_on_noise(rng):
    """Within three standard errors. That of R² on 300 rows of noise is about 0.03 at k = 30."""
    X = rng.normal(size=(300, 60))
    assert KNNClassifierCV().fit(X, np.arange(300) % 2).best_score_ < 0.5 + 3 * 0.5 / 300**0.5
    assert KNNRegressorCV().fit(X, rng.normal(size=300)).best_score_ < 3 * 0.03


def test_xor_keeps_the_unweighted_candidate(rng):
    X = rng.uniform(-1, 1, (400, 3))
    y = X[:, 0] * X[:, 1] > 0
    X[:, 2] = 0.3 * y + rng.normal(0, 0.5, 400)  # the only column that says anything alone
    model = KNNClassifierCV().fit(X, y)
    assert model.best_params_["feature_weights"] is None and model.best_score_ > 0.85


def test_irrelevant_columns_and_bad_units_are_dealt_with(rng):
    X = rng.normal(size=(300, 12))
    model = KNNRegressorCV().fit(X * ([1] + [1e4] * 11), X[:, 0])
    assert model.best_params_["scale"] is not None and model.best_score_ > 0.9
    assert model.best_params_["feature_weights"] == "auto"


def test_learnt_weights_are_not_tried_on_raw_units_unless_asked(rng):
    X = rng.random((40, 2))
    for options, scales in (({}, ["range", "standard"]), ({"scale": None}, [None])):
        model = KNNRegressorCV(3, feature_weights="auto", **options).fit(X, X[:, 0])
        assert tried(model, "scale") == scales


@pytest.mark.parametrize(
    "options, metrics",
    [
        ({}, ["auto", "manhattan"]),
        ({"scale": "range"}, ["auto"]),
        ({"feature_weights": None}, ["auto"]),
        ({"p": 3}, ["auto"]),
        ({"metric": "euclidean"}, ["euclidean"]),
    ],
)
def test_manhattan_joins_only_when_the_distance_is_left_to_the_tuner(rng, options, metrics):
    X = rng.random((40, 2))
    assert tried(KNNRegressorCV(3, **options).fit(X, X[:, 0]), "metric") == metrics


def test_groups_stop_copies_from_flattering_one_neighbour(rng):
    group = np.arange(300) // 3
    X, y = rng.random((100, 2))[group], rng.integers(0, 2, 100)[group]
    assert KNNClassifierCV(1, **PLAIN).fit(X, y).best_score_ == 1
    with warnings.catch_warnings(action="ignore"):
        model = KNNClassifierCV(1, cv=GroupKFold(5), **PLAIN).fit(X, y, groups=group)
    assert model.best_score_ < 0.65


def test_rows_of_weight_zero_are_absent(rng):
    X = rng.random((80, 2))
    y, weight = X[:, 0] + rng.normal(0, 0.1, 80), np.arange(80) % 4 > 0
    X[~weight], y[~weight] = 1000, -1000
    weighted = KNNRegressorCV(range(1, 9)).fit(X, y, sample_weight=weight).cv_results_
    dropped = KNNRegressorCV(range(1, 9)).fit(X[weight], y[weight]).cv_results_
    for column in ("mean_test_score", "sem_test_score"):
        np.testing.assert_allclose(weighted[column], dropped[column])


@pytest.fixture
def small_heat(monkeypatch):
    monkeypatch.setattr(tuner, "HEAT_ROWS", 100)
    monkeypatch.setattr(tuner, "HEAT_RARE_ROWS", 20)


@pytest.mark.parametrize("cv", [None, 3])
def test_heat_picks_one_space_which_is_then_scored_in_full(rng, small_heat, cv):
    X = rng.normal(size=(500, 6))
    X, y = X * ([1] + [1e4] * 5), X[:, 0]
    model = KNNRegressorCV([3, 9], cv=cv).fit(X, y)
    [(_, scale, feature_weights)] = spaces(model)
    assert scale is not None and feature_weights == "auto" and model.best_score_ > 0.9
    alone = KNNRegressorCV(cv=cv, **model.best_params_).fit(X, y)
    assert model.best_score_ == pytest.approx(alone.best_score_)


@expects_no_skill
def test_no_heat_for_listed_spaces_or_a_very_rare_class(rng, small_heat):
    X = rng.normal(size=(500, 2))
    listed = KNNRegressorCV(3, scale=list(candidates.SCALES_TO_TRY)).fit(X, X[:, 0])
    assert len(spaces(listed)) == 4
    assert len(spaces(KNNClassifierCV(3).fit(X, X[:, 0] > 2))) == 8
