"""Workers that are copies of this process, so they import, load and unpickle nothing.

A fresh process takes two seconds to get ready, which is much of a usual study. joblib's own
forking backend will not do: it holds results back until the end, and hangs if a worker dies.
"""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from multiprocessing import get_context
from threading import Thread, current_thread, main_thread
from typing import Any

from joblib.parallel import get_active_backend

_job: Callable[[int], Any]  # set in each worker


def can_fork() -> bool:
    """Whether forking is sound here, and the user has chosen no other joblib backend."""
    is_default = type(get_active_backend()[0]).__name__ == "LokyBackend"
    return sys.platform == "linux" and current_thread() is main_thread() and is_default


@contextmanager
def forked(job: Callable[[int], Any], inputs: Iterable[int], workers: int) -> Iterator[Any]:
    """Start `job` on each input, and give the results in the order in which they finish."""
    lifeline, held = os.pipe()
    pool = ProcessPoolExecutor(workers, get_context("fork"), _start, (job, lifeline, held))
    try:
        with warnings.catch_warnings():  # of other threads, whose locks the workers never take
            warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
            futures = [pool.submit(_work, each) for each in inputs]
        yield map(Future.result, as_completed(futures))
    finally:
        os.close(held)
        os.close(lifeline)
        pool.shutdown()


def _start(job: Callable[[int], Any], lifeline: int, held: int) -> None:
    """A worker ends when the parent lets go of the pipe: it is done, interrupted or killed."""
    global _job
    _job = job
    os.close(held)

    def watch() -> None:
        os.read(lifeline, 1)
        os._exit(0)

    Thread(target=watch, daemon=True).start()


def _work(position: int) -> Any:
    return _job(position)
