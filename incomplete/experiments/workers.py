"""Where tasks run: in this process, on the machine's other cores, or on a Dask cluster."""

import os
import signal
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from threading import Thread, current_thread, main_thread
from time import perf_counter, sleep
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from incomplete.errors import InputError, LimitError
from incomplete.experiments.runs import Run, Task, perform

Finished = Generator[tuple[int, dict[str, Run]], None, None]
"""Each task's position and its runs, in the order in which they finish."""

_SPAWN_SECONDS = 2.5  # the work that repays starting one more process
SAMPLING_SECONDS = 0.3
_SMALL_CELLS = 50_000
_REHEARSAL_ROWS = 100


def execute(tasks: Sequence[Task], n_jobs: int | None, cluster: Any = None) -> Finished:
    if not tasks:
        return
    waiting = dict(enumerate(tasks))
    if cluster is not None:
        with _on_dask(cluster):
            yield from _in_parallel(waiting, -1)
        return
    workers = effective_n_jobs(n_jobs)
    if workers > 1:
        _rehearse(tasks)
        if tasks[0].problem.X.size <= _SMALL_CELLS:
            # Small tables may be done before a worker is ready: time a few tasks.
            start = perf_counter()
            while waiting and perf_counter() - start < SAMPLING_SECONDS:
                position = next(iter(waiting))
                yield position, perform(waiting.pop(position))
            if len(waiting) < len(tasks):
                left = (perf_counter() - start) / (len(tasks) - len(waiting)) * len(waiting)
                workers = min(workers, int(left / _SPAWN_SECONDS))
    if min(workers, len(waiting)) > 1:
        yield from _in_parallel(waiting, min(workers, len(waiting)))
    else:
        yield from map(_numbered, waiting, waiting.values())


def _in_parallel(tasks: dict[int, Task], workers: int) -> Finished:
    parallel = Parallel(
        workers,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,  # memory maps are read-only, and would have every kernel compiled again
        initializer=_end_with,
        initargs=(os.getpid(),),
    )
    try:
        with _deaf_to_ctrl_c() if workers > 0 else nullcontext():
            finished = parallel(delayed(_numbered)(*each) for each in tasks.items())
        with warnings.catch_warnings():  # of the tasks that an interrupted study leaves undone
            warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning, "joblib")
            yield from finished
    except BrokenProcessPool as error:
        raise LimitError(
            "A worker failed. If memory ran out, use fewer jobs. If an estimator cannot be sent "
            "to another process, use one."
        ) from error


def _end_with(parent: int) -> None:
    """Run in each worker, which would otherwise outlive a killed parent by minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            sleep(0.2)
        os._exit(0)

    if os.name == "posix":  # on Windows a launcher may stand between the two
        Thread(target=watch, daemon=True).start()


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Workers started meanwhile inherit this. They print no traceback, and we stop them."""
    handler = signal.getsignal(signal.SIGINT)
    with ExitStack() as stack:
        if handler is not None and current_thread() is main_thread():
            stack.callback(signal.signal, signal.SIGINT, handler)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
        yield


def _numbered(position: int, task: Task) -> tuple[int, dict[str, Run]]:
    return position, perform(task)


def _rehearse(tasks: Sequence[Task]) -> None:
    """Try our own methods on a few rows, so that kernels compile once and not once a worker."""
    problem = tasks[0].problem
    rows = np.random.default_rng(0).permutation(len(problem.X))[:_REHEARSAL_ROWS]
    y = None if problem.y is None else problem.y.iloc[rows]
    scorer = None if y is None else lambda *_: 0.0  # the user's sees held-out rows only
    small = replace(problem, X=problem.X.iloc[rows], y=y, scorer=scorer)
    everything = np.arange(len(rows))
    tried: set[str] = set()
    for task in {task.name: task for task in tasks}.values():
        if _is_ours(*vars(task.treatment).values()):
            new = [n for n, each in task.learners.items() if _is_ours(each) and n not in tried]
            task = replace(task.only(new), problem=small, train=everything, test=everything)
            # Another mechanism might not reach its rate on these few rows.
            runs = perform(replace(task, scenario=task.scenario._replace(mechanism="mcar")))
            tried |= {name for name, run in runs.items() if "error" not in run}


def _is_ours(*parts: Any) -> bool:
    """Whether every estimator among these, and within them, is this package's."""
    estimators = [each for each in parts if hasattr(each, "get_params")]
    return all(
        type(each).__module__.startswith("incomplete.") and _is_ours(*each.get_params().values())
        for each in estimators
    )


@contextmanager
def _on_dask(cluster: Any) -> Iterator[None]:
    """Send joblib's work to a scheduler, given by its address or as a connected client."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask: pip install 'dask[distributed]'.") from None
    with ExitStack() as stack:
        client = cluster
        if not isinstance(cluster, Client):
            try:
                client = stack.enter_context(Client(cluster, timeout=10, set_as_default=False))  # type: ignore[no-untyped-call]
            except (OSError, ValueError):
                raise InputError(f"No Dask scheduler answers at {cluster}.") from None
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise InputError("The Dask scheduler has no workers. Start `dask worker`.") from None
        stack.enter_context(parallel_config(backend="dask", client=client))
        yield
