"""Worker processes that share a list of tasks with this one.

joblib's `Parallel` leaves the caller idle, so it needs one more worker, and nothing is done while
they all import the package. Here the caller works from the start, and they join in when ready.
"""

import os
import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pickle import PicklingError
from queue import Empty, SimpleQueue
from threading import Thread, current_thread, main_thread
from time import sleep
from typing import Any, Self

from joblib.externals.loky import ProcessPoolExecutor

from incomplete.errors import LimitError

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Workers:
    """Processes that import `module` as they start, and are killed when the `with` block ends."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._started: list[tuple[Any, Any]] = []  # an executor, and the future of its import

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with warnings.catch_warnings():
            # Without psutil or pgrep, loky cannot look for a worker's children. It is killed still.
            warnings.filterwarnings("ignore", "Failed to kill subprocesses")
            for executor, _ready in self._started:
                executor.shutdown(kill_workers=True)

    def start(self, count: int) -> None:
        """Have at least `count` workers, without waiting for them."""
        while len(self._started) < count:
            with _deaf_to_ctrl_c():
                executor = ProcessPoolExecutor(1, env=_ONE_THREAD)
                ready = executor.submit(_prepare, self._module, os.getpid())
            self._started.append((executor, ready))

    def share[Task, Result](
        self, job: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> Iterator[Result]:
        """`job` of each task, which is never None, as they finish. Whoever is free takes one."""
        waiting: SimpleQueue[Task] = SimpleQueue()
        finished: SimpleQueue[Result | BaseException] = SimpleQueue()
        for task in tasks:
            waiting.put(task)

        def feed(executor: Any, ready: Any) -> None:
            try:
                ready.result()
                for task in _taken(waiting):
                    finished.put(executor.submit(job, task).result())
            except BaseException as error:
                finished.put(error)

        for worker in self._started:
            Thread(target=feed, args=worker, daemon=True).start()
        own = map(job, _taken(waiting))
        for _ in tasks:
            result = next(own, None) if finished.empty() else None
            yield _unless_failed(finished.get()) if result is None else result


def _taken[Task](waiting: SimpleQueue[Task]) -> Iterator[Task]:
    with suppress(Empty):
        while True:
            yield waiting.get_nowait()


def _unless_failed[Result](result: Result | BaseException) -> Result:
    if isinstance(result, BrokenProcessPool | PicklingError):
        raise LimitError(
            "A worker failed. If memory ran out, use fewer jobs. If an estimator cannot be sent "
            "to another process, use one."
        ) from result
    if isinstance(result, BaseException):
        raise result
    return result


def _prepare(module: str, parent: int) -> None:
    """Run in each worker, which would otherwise outlive a killed parent."""

    def watch() -> None:
        while os.getppid() == parent:
            sleep(0.2)
        os._exit(0)

    if os.name == "posix":  # on Windows a launcher may stand between the two
        Thread(target=watch, daemon=True).start()
    import_module(module)


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Workers started meanwhile inherit this. They print no traceback, and we stop them."""
    handler = signal.getsignal(signal.SIGINT)
    with ExitStack() as stack:
        if handler is not None and current_thread() is main_thread():
            stack.callback(signal.signal, signal.SIGINT, handler)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
        yield
