"""Work that is spread over threads stops when any part of it fails."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from knn_nb.search.threads import spread


def test_ctrl_c_while_the_threads_are_starting_stops_the_work(monkeypatch):
    submit, begun = ThreadPoolExecutor.submit, []

    def submit_and_interrupt(*arguments):
        submit(*arguments)
        raise KeyboardInterrupt

    def task(part):
        begun.append(part)
        time.sleep(0.01)

    monkeypatch.setattr(ThreadPoolExecutor, "submit", submit_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        spread(task, 1000, 1, n_jobs=2)
    assert len(begun) < 1000
