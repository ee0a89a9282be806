"""Running jobs side by side. Kernels release the GIL, so threads are enough."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral

from joblib import cpu_count

from incomplete.errors import InputError


def check_n_jobs(n_jobs: object) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}.")


def n_cores(n_jobs: int | None) -> int:
    """As in scikit-learn, None is one core, -1 is all of them and -2 is all but one."""
    check_n_jobs(n_jobs)
    if n_jobs is None:
        return 1
    return int(n_jobs) if n_jobs > 0 else max(1, int(cpu_count() + 1 + n_jobs))


def in_threads[Task, Result](
    job: Callable[[Task], Result], tasks: Iterable[Task], n_jobs: int | None
) -> list[Result]:
    """`job` of each task, in order."""
    tasks = list(tasks)
    n_threads = min(n_cores(n_jobs), len(tasks))
    if n_threads < 2:
        return list(map(job, tasks))
    # joblib's threads would add up to 10 ms a call, since it polls for their results.
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(job, tasks))
