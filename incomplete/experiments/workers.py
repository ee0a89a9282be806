"""Where tasks run: on this machine's cores, or on a Dask cluster."""

import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from incomplete.errors import InputError
from incomplete.experiments.runs import Run, Task, perform
from incomplete.kernels.processes import Workers

Finished = Generator[tuple[int, dict[str, Run]]]
"""Each task's position and its runs, in the order in which they finish."""

_SPAWN_SECONDS = 2.0  # the work that repays starting one more process
SAMPLING_SECONDS = 0.3
_SMALL_CELLS = 50_000
_REHEARSAL_ROWS = 100


def execute(tasks: Sequence[Task], n_jobs: int | None, cluster: Any = None) -> Finished:
    """`cluster` is Dask's, or `Workers` that the caller keeps for several studies."""
    if not tasks:
        return
    if isinstance(cluster, Workers):
        yield from _on_this_machine(tasks, effective_n_jobs(n_jobs), cluster)
    elif cluster is None:
        with Workers(__name__) as workers:
            yield from _on_this_machine(tasks, effective_n_jobs(n_jobs), workers)
    else:
        with _on_dask(cluster), warnings.catch_warnings():
            # Of the tasks that an interrupted study leaves undone.
            warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning, "joblib")
            parallel = Parallel(-1, return_as="generator_unordered", batch_size=1)
            yield from parallel(map(delayed(_numbered), enumerate(tasks)))


def _on_this_machine(tasks: Sequence[Task], most: int, workers: Workers) -> Finished:
    waiting = list(enumerate(tasks))
    if most == 1:
        yield from map(_numbered, waiting)
        return
    is_small = tasks[0].problem.X.size <= _SMALL_CELLS
    if not is_small:
        workers.start(min(most, len(tasks)) - 1)
    _rehearse(tasks)
    if is_small:  # it may be done before a worker is ready, so time a few tasks
        start, done = perf_counter(), 0
        while waiting and perf_counter() - start < SAMPLING_SECONDS:
            yield _numbered(waiting.pop(0))
            done += 1
        seconds_left = (perf_counter() - start) / done * len(waiting) if done else np.inf
        workers.start(int(min(most - 1, len(waiting) - 1, seconds_left / _SPAWN_SECONDS)))
    # The long tasks go first, so that no core waits for another at the end.
    waiting.sort(key=lambda each: -each[1].treatment.effort)
    yield from workers.share(_numbered, waiting)


def _numbered(each: tuple[int, Task]) -> tuple[int, dict[str, Run]]:
    position, task = each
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
            except OSError, ValueError:
                raise InputError(f"No Dask scheduler answers at {cluster}.") from None
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise InputError("The Dask scheduler has no workers. Start `dask worker`.") from None
        stack.enter_context(parallel_config(backend="dask", client=client))
        yield
