"""The compiled search among threads and processes, and on other machines."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest

from knn_nb import NeighborIndex
from knn_nb.search import compiled, threads

X, Q = np.split(np.random.default_rng(0).normal(size=(22_000, 8)), [20_000])
on_posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


@pytest.fixture(scope="module")
def index():
    return NeighborIndex(X, n_jobs=2)


def python(*arguments, **environment):
    command, environment = [sys.executable, *map(str, arguments)], os.environ | environment
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def test_several_python_threads_share_an_index(index):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda k: index.query(Q, k)[1], range(1, 13)))
    for k, rows in enumerate(answers, start=1):
        np.testing.assert_array_equal(rows, answers[-1][:, :k])


def test_a_built_shard_that_has_been_searched_can_be_sent_to_a_worker(index):
    expected = index.query(Q, 3)
    store = pickle.loads(pickle.dumps(index._rows)).store
    np.testing.assert_equal(store.nearest(store.prepare(Q), 3), expected)


@on_posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_a_fork(index):
    expected = index.query(Q, 3)[1]
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(index.query(Q, 3)[1], expected), daemon=True
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_joblib_workers_keep_to_their_share(index):
    def work(index, queries):
        return threads.thread_count(None), index.query(queries, 3)[1]

    with joblib.parallel_config("loky", inner_max_num_threads=1):
        results = joblib.Parallel(2)(joblib.delayed(work)(index, half) for half in np.split(Q, 2))
    assert [count for count, _ in results] == [1, 1]
    np.testing.assert_array_equal(np.vstack([rows for _, rows in results]), index.query(Q, 3)[1])


@on_posix
def test_ctrl_c_abandons_the_rest_of_a_search(index, monkeypatch):
    walked, walk, once = [], compiled.walk, threading.Lock()

    def walk_and_interrupt(tree, data, group, *rest):
        walked.append(len(group.queries))
        if sum(walked) > 5000 and once.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)
        walk(tree, data, group, *rest)

    expected, many = index.query(Q, 3)[1], np.tile(Q, (500, 1))
    monkeypatch.setattr(compiled, "walk", walk_and_interrupt)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            index.query(many, 3)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert sum(walked) < len(many) / 10
    np.testing.assert_array_equal(index.query(Q, 3)[1], expected)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_search_shows_progress_only_on_a_terminal(index, is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(threads.Progress, "patience", 0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    index.query(Q, 3)
    assert ("queries" in capsys.readouterr().err) == is_terminal


def test_small_jobs_load_neither_numba_nor_matplotlib():
    python(
        "-c",
        "import sys, numpy as np; from knn_nb import KNNClassifier\n"
        "X = np.random.default_rng(0).random((150, 4))\n"
        "KNNClassifier().fit(X, np.arange(150) % 3).predict(X)\n"
        "assert not {'numba', 'matplotlib'} & set(sys.modules)",
    )


def test_on_a_generic_processor_with_bounds_checks(tmp_path):
    python(
        *("-m", "pytest", Path(__file__).with_name("test_search.py"), "-p", "no:cacheprovider"),
        *("-k", "not plain and not narrow and not threads"),
        NUMBA_CPU_NAME="generic",
        NUMBA_BOUNDSCHECK="1",
        NUMBA_CACHE_DIR=str(tmp_path),
    )


def test_bytes_with_bounds_checks(tmp_path):
    python(
        *("-m", "pytest", Path(__file__).with_name("test_search.py"), "-p", "no:cacheprovider"),
        *("-k", "bytes"),
        NUMBA_BOUNDSCHECK="1",
        NUMBA_CACHE_DIR=str(tmp_path),
    )
