import os
import signal
from multiprocessing import active_children
from threading import Lock
from time import monotonic, sleep

import pytest

from incomplete import LimitError
from incomplete.kernels.processes import Workers


def wait_until(condition):
    deadline = monotonic() + 200
    while not condition():
        assert monotonic() < deadline
        sleep(0.01)


def shared(workers, marker, in_worker, n_tasks=6):
    """Each task with the process that did it. This one waits until a worker has had a task."""
    parent = os.getpid()

    def job(task):
        if os.getpid() == parent:
            wait_until(marker.exists)
        else:
            marker.touch()
            in_worker()
        return task, os.getpid()

    workers.start(1)
    return sorted(workers.share(job, range(n_tasks)))


def test_without_workers_this_process_does_everything():
    with Workers("json") as workers:
        assert list(workers.share(str, range(3))) == ["0", "1", "2"]


def test_each_task_is_done_once_and_a_worker_serves_several_lists(tmp_path):
    with Workers("json") as workers:
        rounds = [shared(workers, tmp_path / name, lambda: None, 40) for name in "ab"]
    for done in rounds:
        assert [task for task, _ in done] == list(range(40))
    (helper,) = {pid for done in rounds for _, pid in done} - {os.getpid()}
    assert helper not in [child.pid for child in active_children()]


def test_a_workers_error_is_raised_here(tmp_path):
    with Workers("json") as workers, pytest.raises(ZeroDivisionError):
        shared(workers, tmp_path / "marker", lambda: 1 / 0)


def test_a_killed_worker_is_reported(tmp_path):
    with Workers("json") as workers, pytest.raises(LimitError, match="A worker failed"):
        shared(workers, tmp_path / "marker", lambda: os.kill(os.getpid(), signal.SIGTERM))


def test_a_task_that_cannot_be_sent_is_reported():
    class Unsendable:
        def __reduce__(self):
            tried.append(self)
            return type(self), (Lock(),)

    tried = []
    with Workers("json") as workers:
        workers.start(1)
        with pytest.raises(LimitError, match="cannot be sent"):
            list(workers.share(lambda _: wait_until(lambda: tried) or 0, [Unsendable()] * 3))
