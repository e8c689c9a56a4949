"""A model in a running program: small jobs stay light, and threads may share it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from knn_nb import KNNRegressor

SMALL_JOB = """
import sys
from knn_nb import KNNClassifier, KNNRegressor
from knn_nb.datasets import load_xy

X, y = load_xy("penguins")
model = KNNClassifier().fit(X, y)
model.predict(X), model.score(), model.explain(X)
X, y = load_xy("concrete")
KNNRegressor(scale="standard").fit(X[:150], y[:150]).predict_interval(X[:150])
print(*sorted({"numba", "matplotlib", "dask", "polars"} & set(sys.modules)))
"""


def test_a_small_job_loads_no_compiler():
    run = subprocess.run(
        [sys.executable, "-c", SMALL_JOB], capture_output=True, text=True, check=True
    )
    assert run.stdout.split() == []


@pytest.mark.parametrize("rows", [600, 30_000])
def test_threads_that_share_a_new_model_get_the_same_answers(rows):
    rng = np.random.default_rng(0)
    X, y = rng.integers(6, size=(rows, 4)), rng.normal(size=rows)
    batches = [rng.normal(3, 2, size=(size, 4)) for size in [1, 30] * 8]

    def new_model():
        return KNNRegressor().fit(X, y).set_params(aggregate="median")

    alone, shared = new_model(), new_model()
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(shared.predict, batches))
    for batch, answer in zip(batches, answers):
        assert_array_equal(answer, alone.predict(batch))
