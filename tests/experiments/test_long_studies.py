import json
import os
import signal
import subprocess
import sys
from importlib import import_module, reload
from pathlib import Path

import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from incomplete.experiments import compare, store, study, workers
from tests.experiments.tables import Fatal, numbers_of, patients
from tests.kernels.test_processes import wait_until

ROOT = Path(__file__).parents[2]
X, y = patients()
OPTIONS = {"imputers": ["mean", "hot-deck"], "classifiers": ["c45"], "cv": 3, "n_jobs": 1}


def fatal_study(fuse, **options):
    learners = {"c45": "c45", "fatal": Fatal(str(fuse))}
    return compare(X, y, **OPTIONS | {"classifiers": learners, "cv": 5, "rates": 0.2} | options)


def test_after_ctrl_c_the_study_goes_on_where_it_stopped(tmp_path):
    def interrupt(done, total):
        if done >= 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare(X, y, **OPTIONS, out=tmp_path, progress=interrupt)
    resumed, whole = compare(X, y, **OPTIONS, out=tmp_path), compare(X, y, **OPTIONS)
    assert resumed.n_reused == 4
    pd.testing.assert_frame_equal(numbers_of(resumed), numbers_of(whole))
    assert resumed.rules.to_frame().equals(whole.rules.to_frame())


def test_after_a_kill_another_process_goes_on(tmp_path):
    fuse = tmp_path / "fuse"
    fuse.touch()
    script = f"import sys, {__name__} as t; t.fatal_study(sys.argv[1], out=sys.argv[2])"
    # Both processes name the same versions, even if the package is edited between their starts.
    script = f"import {study.__name__} as s; s.versions = lambda: {store.versions()}; {script}"
    killed = subprocess.run([sys.executable, "-c", script, fuse, tmp_path], cwd=ROOT)
    assert killed.returncode == -signal.SIGKILL
    fuse.unlink()
    resumed = fatal_study(fuse, out=tmp_path)
    assert resumed.n_reused == 10  # two folds, each of 2 x 2 methods and the baseline
    pd.testing.assert_frame_equal(numbers_of(resumed), numbers_of(fatal_study(fuse)))


def test_only_runs_with_the_same_data_settings_and_version_are_reused(tmp_path, monkeypatch):
    def reused(X=X, y=y, **changes):
        return compare(X, y, **OPTIONS | changes, out=tmp_path).n_reused

    assert (reused(), reused(), reused(classifiers=["c45", "lem2"])) == (0, 9, 9)
    assert reused(X.assign(age=X["age"].mask(X.index == 0, 1))) == 0
    assert reused(y=y.mask(y.index == 0, "other")) == 0
    assert reused(random_state=1) == reused(scoring="accuracy") == reused(rates=0.1) == 0
    assert reused(cv=4) == reused(rates=0.1, gaps_in="test") == 0
    assert reused(classifiers={"c45": DecisionTreeClassifier()}) == 3  # the baseline
    assert reused(imputers={"mean": "median"}) == 3
    for score in (0.25, 0.75):
        assert reused(scoring=lambda *_, score=score: score) == 0
    monkeypatch.setattr(study, "versions", lambda: {"incomplete": "next"})
    assert reused() == 0


def test_editing_a_users_own_class_changes_its_fingerprint(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source = tmp_path / "own_learner.py"
    source.write_text("class Own:\n    def predict(self): return 1\n")
    module = import_module("own_learner")
    before = store.fingerprint([module.Own()])
    assert store.fingerprint([module.Own()]) == before
    source.write_text("class Own:\n    def predict(self): return 20\n")
    assert store.fingerprint([reload(module).Own()]) != before


def test_damaged_lines_and_other_formats_are_passed_over(tmp_path):
    compare(X, y, **OPTIONS, out=tmp_path)
    path = tmp_path / "runs.jsonl"
    first, *middle, last = path.read_bytes().splitlines()
    newer = json.dumps(json.loads(first) | {"format": 2}).encode()
    path.write_bytes(b"\n".join([newer, b"\xff\x00", b"[]", *middle, last[:20]]))
    assert [compare(X, y, **OPTIONS, out=tmp_path).n_reused for _ in range(2)] == [7, 9]


def test_two_processes_give_the_serial_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "SAMPLING_SECONDS", 0)
    fuse = tmp_path / "fuse"
    fuse.write_text(f"{os.getpid()}\n" * 5)  # blown already, so it only lists who has fitted

    def wait_for_a_worker(done, total):
        if done:
            wait_until(lambda: len(set(fuse.read_text().split())) == 2)

    learners = {"c45": "c45", "logistic": "logistic", "fatal": Fatal(str(fuse))}
    options = OPTIONS | {"classifiers": learners, "rates": 0.2}
    serial = compare(X, y, **options)
    parallel = compare(X, y, **options | {"n_jobs": 2}, progress=wait_for_a_worker)
    pd.testing.assert_frame_equal(numbers_of(serial), numbers_of(parallel), check_exact=True)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_workers_end_when_their_parent_is_killed():
    script = (
        f"import os, {__name__} as t; t.workers.SAMPLING_SECONDS = 0; "
        "t.compare(t.X, t.y, **t.OPTIONS | {'n_jobs': 2}, "
        "progress=lambda done, _: done and os.kill(os.getpid(), 9))"
    )
    # The pipes stay open for as long as any worker lives, and an idle one would wait for ever.
    ended = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, timeout=200
    )
    assert ended.returncode == -signal.SIGKILL


def test_the_users_code_runs_on_folds_alone_whatever_n_jobs(monkeypatch):
    monkeypatch.setattr(workers, "SAMPLING_SECONDS", float("inf"))
    sizes = []

    def scorer(model, X, y):
        sizes.append(len(X))
        return 0.5

    compare(X, y, **OPTIONS | {"n_jobs": 2}, scoring=scorer)
    assert max(sizes) == len(X) // 3


def test_a_new_release_of_anothers_package_changes_its_fingerprint(monkeypatch):
    before = store.fingerprint(Fatal())
    monkeypatch.setattr(sys.modules["tests"], "__version__", "2", raising=False)
    assert store.fingerprint(Fatal()) != before


def test_a_cluster_gives_the_serial_numbers_though_a_worker_is_killed(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    fuse = tmp_path / "fuse"
    serial = fatal_study(fuse)
    fuse.touch()
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        local_directory=str(tmp_path),
    ) as cluster:
        spread = fatal_study(fuse, cluster=cluster.scheduler_address)
    fits = fuse.read_text().split()
    assert len(fits) > 10  # the fit that died was done again
    assert len(set(fits)) >= 2
    pd.testing.assert_frame_equal(numbers_of(serial), numbers_of(spread), check_exact=True)
