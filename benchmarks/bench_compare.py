"""The default comparison, as a user runs it, and its guard against leaks."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import load, path_of, report, seconds
from incomplete import profile
from incomplete.experiments import TREATMENTS, ampute, compare


def command_seconds(*arguments, repeats=1, warm=False, **environment):
    command = [sys.executable, "-m", "incomplete", "compare", *map(str, arguments)]
    options = {"check": True, "capture_output": True, "env": os.environ | environment}
    return seconds(lambda: subprocess.run(command, **options), repeats, warm)


def bench_help():
    took = command_seconds("--help", repeats=3)
    report("compare --help", f"{took:.2f} s", "0.3 s", took <= 0.3)


def bench_vote():
    with TemporaryDirectory() as cache, TemporaryDirectory() as out:
        first, warm = (command_seconds("--example", "vote", NUMBA_CACHE_DIR=cache) for _ in "12")
        saved = command_seconds("--example", "vote", "--out", out, NUMBA_CACHE_DIR=cache)
    report("compare --example vote, the very first run", f"{first:.1f} s", "45 s", first <= 45)
    report("compare --example vote", f"{warm:.1f} s", "10 s", warm <= 10)
    report("compare --example vote --out", f"{saved:.1f} s", "15 s", saved <= 15)


def bench_adult():
    command_seconds("--example", "labor", "--folds", 2)  # compiles
    two, one = (command_seconds(path_of("adult"), "--jobs", jobs) for jobs in (2, 1))
    report("compare, adult", f"{two:.0f} s", "300 s", two <= 300)
    measured = f"{one:.1f} s on one; {two:.1f} s on two; {one / two:.2f}x"
    report("compare, adult, two cores", measured, "1.7x", one >= 1.7 * two)


def bench_shuffled():
    """Every treatment must be near chance, and none detectably above it."""
    X, y = load("heart-c")
    shuffled = np.random.default_rng(0).permutation(y)
    treatments = [name for name in TREATMENTS if not name.startswith("fuzzy")]
    result = compare(X, shuffled, imputers=treatments, classifiers=["c45", "lem2"], rates=0.3, cv=5)
    scores = result.summary.set_index(["treatment", "classifier"])
    measured = f"mean {scores['score'].mean():.3f}, top {scores['score'].max():.3f}"
    at_chance = scores.loc[result.baseline, "standing"] != "worse"
    report("balanced accuracy on shuffled labels, 30% gaps", measured, "chance", at_chance)


def bench_profile():
    X, y = load("adult")
    gappy = ampute(X, 0.2, random_state=0)
    report("ampute, adult, MAR", f"{seconds(lambda: ampute(X, 0.2, 'mar')):.2f} s")
    report("profile, adult with 20% more gaps", f"{seconds(lambda: profile(gappy, y)):.2f} s")
