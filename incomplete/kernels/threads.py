"""Running jobs side by side. Kernels release the GIL, so threads are enough."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from joblib import cpu_count

from incomplete.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")


def check_n_jobs(n_jobs: object) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}.")


def in_threads(
    job: Callable[[Task], Result], tasks: Iterable[Task], n_jobs: int | None
) -> list[Result]:
    """`job` of each task, in order. As in scikit-learn, None is one thread and -1 is one a core."""
    check_n_jobs(n_jobs)
    tasks = list(tasks)
    if n_jobs is None or n_jobs == 1 or len(tasks) < 2:
        return list(map(job, tasks))
    # joblib's threads would add up to 10 ms a call, since it polls for their results.
    with ThreadPoolExecutor(n_jobs if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs)) as pool:
        return list(pool.map(job, tasks))
