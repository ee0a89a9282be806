import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_all_start_methods, get_context
from pathlib import Path

import pytest

import incomplete
from incomplete import datasets
from incomplete.rules import LEM2Classifier

HELPER = """
from incomplete.kernels import kernel
STEP = {step}
@kernel
def helper():
    return {value}
"""
CALLER = """
from helper import STEP, helper
from incomplete.kernels import kernel
@kernel
def caller():
    return helper() + STEP
"""


def call(folder, value, step, **variables):
    (folder / "helper.py").write_text(HELPER.format(value=value, step=step))
    if not (folder / "caller.py").exists():
        (folder / "caller.py").write_text(CALLER)
    code = "from caller import caller; print(caller(), sum(caller.stats.cache_hits.values()))"
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA")}
    environment |= {"PYTHONPATH": str(Path(incomplete.__file__).parents[1]), **variables}
    command = [sys.executable, "-B", "-c", code]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def test_an_upgrade_never_runs_stale_code(tmp_path):
    assert call(tmp_path, 1, 10) == ["11", "0"]
    assert call(tmp_path, 1, 10) == ["11", "1"]
    assert call(tmp_path, 2, 20) == ["22", "0"]


def test_no_folder_to_cache_in(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    assert call(tmp_path, 1, 10, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["11", "0"]


def rules_of(name):
    data = datasets.load(name)
    return LEM2Classifier().fit(data.X, data.y).rules_.to_text()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forks_give_the_same_rules():
    names = ["labor", "vote"] * 2
    expected = list(map(rules_of, names))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(rules_of, names)) == expected
    if "fork" in get_all_start_methods():
        context = get_context("fork")
        answers = context.Queue()
        context.Process(target=lambda: answers.put(rules_of("labor")), daemon=True).start()
        assert answers.get(timeout=120) == expected[0]
