"""Relations, approximations, reducts and the rough-set rule learners."""

import os
import subprocess
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import (
    WITH_GAPS,
    Unavailable,
    adult_disc,
    as_numbers,
    cross_validate,
    hide,
    load,
    report,
    seconds,
    times_ten,
    tree_seconds,
)
from incomplete.approximation import approximate, find_reduct
from incomplete.rules import LEM2Classifier, MODLEMClassifier, ReductRuleClassifier

SCIKIT_ROUGH = """
import sys, timeit
import numpy as np
from skrough.algorithms.reducts import get_approx_reduct_greedy_heuristic as greedy
from skrough.disorder_measures import conflicts_count, entropy, gini_impurity
table = np.load(sys.argv[1])
times = []
for measure in (conflicts_count, entropy, gini_impurity):
    job = lambda: greedy(table[:, :-1], table[:, -1], measure, epsilon=0.0)
    times += timeit.repeat(job, number=1, repeat=7)
print(min(times))
"""


def bench_lem2():
    tree = tree_seconds(*load("adult"))
    X, y = adult_disc()
    ours = seconds(lambda: LEM2Classifier().fit(X, y))
    measured = f"{ours:.2f} s, {ours / tree:.1f} trees of {tree:.2f} s"
    report("LEM2, adult-disc", measured, "5 trees", ours <= 5 * tree)
    X, y = times_ten(X, y)
    report("LEM2, adult-disc x10", f"{seconds(lambda: LEM2Classifier().fit(X, y), 1, False):.1f} s")
    X, y = load("adult")
    ours = seconds(lambda: LEM2Classifier().fit(X, y), 1, warm=False)
    report("MLEM2, adult", f"{ours:.1f} s", "60 s", ours <= 60)
    MODLEMClassifier().fit(X[:99], y[:99])
    report("MODLEM, adult", f"{seconds(lambda: MODLEMClassifier().fit(X, y), 1, False):.1f} s")


def bench_accuracy():
    for model, least in (
        (LEM2Classifier(), 87),
        (MODLEMClassifier(), 86),
        (ReductRuleClassifier(), 86),
    ):
        means = [
            np.mean([cross_validate(model, *load(name), seed)[0] for name in WITH_GAPS])
            for seed in range(3)
        ]
        measured = f"{means[0]:.2f}% (two other shuffles: {means[1]:.2f}, {means[2]:.2f})"
        report(f"{model}, 11 tables", measured, f"{least}%", means[0] >= least)


def bench_approximations():
    tree = tree_seconds(*load("adult"))
    for relation in ("tolerance", "similarity"):
        X, y = random_table(100_000)
        ours = seconds(lambda: approximate(X, y, relation))  # noqa: B023
        measured = f"{ours:.3f} s, {ours / tree:.2f} trees"
        report(f"{relation}, 100,000 x 20", measured, "2 trees", ours <= 2 * tree)
        X, y = random_table(1_000_000)
        ours = seconds(lambda: approximate(X, y, relation), 1, warm=False)  # noqa: B023
        tracemalloc.start()
        approximate(X, y, relation)
        peak = tracemalloc.get_traced_memory()[1] / 1e9
        tracemalloc.stop()
        measured = f"{ours:.1f} s, {peak:.2f} GB"
        report(f"{relation}, 1,000,000 x 20", measured, "30 s, 2 GB", ours <= 30 and peak <= 2)


def bench_reducts():
    X, y = adult_disc(keep_gaps=True)
    ours = seconds(lambda: find_reduct(X, y, "tolerance"))
    report("reduct under tolerance, adult-disc with its gaps", f"{ours:.2f} s", "2 s", ours <= 2)
    X, y = load("mushroom")
    ours = seconds(lambda: ReductRuleClassifier(max_length=None).fit(X, y))
    measured = f"{ours:.3f} s, {5.1 / ours:.0f}x Rseslib's stated 5.1 s"
    report("ReductRuleClassifier, mushroom", measured, "10x", ours <= 0.51)
    X, y = adult_disc()
    ours, peer = seconds(lambda: find_reduct(X, y), 7), scikit_rough_seconds(X, y)
    measured = f"{ours:.3f} s against scikit-rough's {peer:.3f} s: {peer / ours:.1f}x"
    report("greedy reduct, adult-disc", measured, "2x", peer >= 2 * ours)


def random_table(n_rows):
    """20 columns of 5 values with 10% gaps, and two classes."""
    rng = np.random.default_rng(1)
    return hide(pd.DataFrame(rng.integers(0, 5, (n_rows, 20))), 0.1), rng.integers(0, 2, n_rows)


def scikit_rough_seconds(X, y):
    python = os.environ.get("INCOMPLETE_SKROUGH_PYTHON")
    if not python:
        raise Unavailable("set INCOMPLETE_SKROUGH_PYTHON to a Python that has scikit-rough")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.npy")
        np.save(path, np.column_stack([as_numbers(X), pd.factorize(y)[0]]).astype(np.int64))
        command = [python, "-c", SCIKIT_ROUGH, path]
        return float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
