from threading import Barrier, get_ident

import pytest

from incomplete import InputError
from incomplete.kernels.threads import in_threads


@pytest.mark.parametrize("n_jobs", [None, 1, 3, -1, -1000])
def test_results_keep_the_order_of_the_tasks(n_jobs):
    assert in_threads(lambda x: x * x, range(50), n_jobs) == [x * x for x in range(50)]


def test_one_job_stays_in_the_calling_thread():
    assert set(in_threads(lambda _: get_ident(), range(5), None)) == {get_ident()}


def test_two_jobs_run_at_once():
    meeting = Barrier(2, timeout=30)
    assert sorted(in_threads(lambda _: meeting.wait(), range(2), 2)) == [0, 1]


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda x: 1 / x, [1, 0, 2], 2)


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all"])
def test_a_bad_n_jobs_is_named_even_with_nothing_to_do(n_jobs):
    with pytest.raises(InputError, match="n_jobs must be a number of cores"):
        in_threads(str, [], n_jobs)
