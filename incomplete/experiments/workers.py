"""Where tasks run: in this process, on the machine's other cores, or on a Dask cluster."""

import signal
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from numbers import Integral
from threading import current_thread, main_thread
from time import perf_counter
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError

from incomplete.errors import InputError, LimitError
from incomplete.experiments.runs import Run, Task, perform
from incomplete.experiments.treatments import Impute

Finished = Generator[tuple[int, dict[str, Run]], None, None]
"""Each task's position and its runs, in the order in which they finish."""

WORKER_SECONDS = 1.5  # the work that repays starting one more process
SAMPLING_SECONDS = 0.3
_SMALL_CELLS = 50_000
_REHEARSAL_ROWS = 100


def check_n_jobs(n_jobs: object) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of processes, or -1 for all, not {n_jobs!r}.")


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
            # Small tables may be done before a worker has imported its libraries: time a few.
            start = perf_counter()
            while waiting and perf_counter() - start < SAMPLING_SECONDS:
                position = next(iter(waiting))
                yield position, perform(waiting.pop(position))
            left = (perf_counter() - start) / max(1, len(tasks) - len(waiting)) * len(waiting)
            workers = min(workers, int(left / WORKER_SECONDS)) if WORKER_SECONDS else workers
    if min(workers, len(waiting)) > 1:
        yield from _in_parallel(waiting, min(workers, len(waiting)))
    else:
        yield from map(_numbered, waiting, waiting.values())


def _in_parallel(tasks: dict[int, Task], workers: int) -> Finished:
    # Memory maps are read-only, and would have every kernel compiled a second time.
    pool = Parallel(workers, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    with _deaf_to_ctrl_c() if workers > 0 else nullcontext():
        finished = pool(delayed(_numbered)(position, task) for position, task in tasks.items())
    try:
        yield from finished
    except TerminatedWorkerError as error:
        raise LimitError("A worker died, perhaps for lack of memory. Use fewer jobs.") from error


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
    small, everything = replace(problem, X=problem.X.iloc[rows], y=y), np.arange(len(rows))
    tried: set[str] = set()
    for task in {task.name: task for task in tasks}.values():
        if not isinstance(task.treatment, Impute) or _is_ours(task.treatment.imputer):
            new = [n for n, each in task.learners.items() if _is_ours(each) and n not in tried]
            runs = perform(
                replace(task.only(new), problem=small, train=everything, test=everything)
            )
            tried |= {name for name, run in runs.items() if "error" not in run}


def _is_ours(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("incomplete.")


@contextmanager
def _on_dask(cluster: Any) -> Iterator[None]:
    """Send joblib's work to a scheduler, given by its address or as a connected client."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask: pip install 'incomplete[dask]'.") from None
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
