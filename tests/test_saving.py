"""A saved model loads and predicts the same, now and after any upgrade."""

import copy
import io
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.pipeline import make_pipeline

from knn_nb import KNNClassifier, KNNRegressor, training_set
from knn_nb.search import saving

rng = np.random.default_rng(0)
X, Y = rng.normal(size=(40, 4)), rng.integers(3, size=40)
TIMES = pd.date_range("2024-03-30", periods=40, freq="h", tz="Europe/Paris")
FRAME = pd.DataFrame(
    {
        "number": np.where(X[:, 0] > 1, np.nan, X[:, 0]),
        "text": np.where(X[:, 1] > 0, "yes", "no"),
        "band": pd.cut(X[:, 2], [-9, 0, 1, 9]),
        "month": pd.period_range("2020-01", periods=4, freq="M").repeat(10),
        "wait": pd.Categorical(pd.to_timedelta(Y, unit="D")),
        pd.Timestamp("2020-01-01"): TIMES,
    },
    index=TIMES,
)
GRAPH = np.abs(X[:, :1] - X[:, 0])
MODELS = {
    "array": (KNNClassifier(weights="distance", scale="robust"), X, Y),
    "float32": (KNNRegressor(metric="mahalanobis"), X.astype(np.float32), X[:, :2]),
    "frame": (KNNClassifier(feature_weights="auto"), FRAME, pd.cut(X[:, 1], [-9, 0, 9])),
    "by label": (
        KNNRegressor(feature_weights=pd.Series({"text": 3}), aggregate="median"),
        FRAME,
        Y,
    ),
    "covariance": (
        KNNRegressor(metric="mahalanobis", metric_params={"V": pd.DataFrame(X).cov()}),
        X,
        Y,
    ),
    "sparse": (KNNClassifier(metric="cosine"), sparse.csr_array(X * (X > 0)), np.c_[Y, Y % 2]),
    "series": (KNNClassifier(metric="dtw"), X.reshape(40, 2, 2), Y),
    "precomputed": (KNNRegressor(metric="precomputed"), GRAPH, Y),
}


class PlainUnpickler(pickle.Unpickler):
    """Refuses everything but built-in types, NumPy's and the two estimators."""

    def find_class(self, module, name):
        assert module.split(".")[0] in ("builtins", "numpy") or module == "knn_nb.estimators"
        return super().find_class(module, name)


@pytest.mark.parametrize("weight", [None, np.arange(40) % 3], ids=["plain", "weighted"])
@pytest.mark.parametrize("name", MODELS)
def test_round_trips(name, weight, tmp_path):
    model, table, y = MODELS[name]
    model = sklearn.clone(model).fit(table, y, weight)
    joblib.dump(model, tmp_path / "model.joblib")
    for loaded in (
        PlainUnpickler(io.BytesIO(pickle.dumps(model))).load(),
        joblib.load(tmp_path / "model.joblib", mmap_mode="r"),
        copy.deepcopy(model),
    ):
        assert_array_equal(loaded.predict(table), model.predict(table), strict=True)
        assert_array_equal(loaded.predict(), model.predict())
        assert loaded.explain(table).astype(str).equals(model.explain(table).astype(str))
        assert vars(loaded).keys() == vars(model).keys() and repr(loaded) == repr(model)


@pytest.mark.parametrize("zone", [None, "UTC", "+05:30", "America/Lima"])
def test_times_keep_their_zones(zone):
    times = pd.date_range("2024-01-01", periods=2, tz=zone)
    table = pd.DataFrame({"day": pd.Categorical(times)}, index=times)
    saved = pickle.dumps(KNNRegressor(1).fit(table, [10, 20]))
    why = PlainUnpickler(io.BytesIO(saved)).load().explain(table)
    assert why.distance.tolist() == [0, 0] and list(map(str, why.neighbor)) == list(map(str, times))


def test_a_model_from_a_file_of_rows_outlives_the_file(tmp_path):
    np.save(tmp_path / "rows.npy", X)
    saved = pickle.dumps(KNNRegressor().fit(np.load(tmp_path / "rows.npy", mmap_mode="r"), Y))
    np.save(tmp_path / "rows.npy", X * 0)
    assert_array_equal(pickle.loads(saved).predict(X), KNNRegressor().fit(X, Y).predict(X))


def test_an_unfitted_model_stays_unfitted():
    loaded = pickle.loads(pickle.dumps(KNNClassifier(3, scale="range")))
    assert vars(loaded) == vars(KNNClassifier(3, scale="range"))


def test_options_changed_since_the_fit_do_not_change_the_index_or_stop_the_load():
    model = KNNRegressor().fit(X, Y).set_params(metric="cosine", n_neighbors=99)
    loaded = pickle.loads(pickle.dumps(model))
    assert (loaded.metric, loaded.n_neighbors) == ("cosine", 99)
    assert_array_equal(loaded.kneighbors(X, 3), KNNRegressor(3).fit(X, Y).kneighbors(X))


def test_learnt_weights_are_saved_and_not_learnt_again(monkeypatch):
    model = KNNRegressor(feature_weights="auto").fit(X, X[:, 0])
    monkeypatch.setattr(training_set, "relevance", lambda *given: np.ones(4))
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_added_attributes_and_routing_requests_survive():
    with sklearn.config_context(enable_metadata_routing=True):
        model = KNNRegressor().set_fit_request(sample_weight=True).fit(X, Y)
        model.trained_by_ = "the night shift"
        loaded = pickle.loads(pickle.dumps(model))
        routed = make_pipeline(loaded).fit(X, Y, sample_weight=Y).predict(X)
    assert loaded.trained_by_ == "the night shift"
    assert_array_equal(routed, KNNRegressor().fit(X, Y, Y).predict(X))


def test_a_newer_format_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(saving, "FORMAT", saving.FORMAT + 1)
        saved = pickle.dumps(KNNClassifier().fit(X, Y))
    with pytest.raises(ValueError, match=f"format {saving.FORMAT + 1}.*Upgrade"):
        pickle.loads(saved)


def test_models_stored_in_format_1():
    """The file stands for users' saved models, so it must never be written again.

    It holds `KNNClassifier(2, weights="distance")`, fitted with sample weights 1, 1, 2, 1 on

             age  home  band      paid
        Ana   20  rent  (0, 30]   no
        Bo    30  own   (0, 30]   yes
        Cy    60  own   (30, 99]  no
        Di     -  rent  (30, 99]  yes

    and `KNNRegressor(2, p=1, aggregate="median")`, fitted on the sparse rows (1, 0), (0, 2) and
    (5, 5) with targets 10, 20 and 90.
    """
    with (Path(__file__).parent / "format_1.pickle").open("rb") as file:
        classifier, regressor = PlainUnpickler(file).load()
    query = pd.DataFrame({"home": ["own"], "band": pd.cut([40], [0, 30, 99]), "age": [40]})
    why = classifier.explain(query)
    assert why.neighbor.tolist() == ["Cy", "Bo"]
    assert_allclose(why.distance, [0.5 / 3, 1.25 / 3])
    assert_allclose(classifier.predict_proba(query), [[5 / 6, 1 / 6]])
    assert classifier.predict(query) == "no"
    assert regressor.predict([[0, 0]]) == 15
    assert regressor.kneighbors([[0, 0]])[0].tolist() == [[1, 2]]
