"""Fuzzy-rough approximations and reducts, the fuzzy learners, and discretisation."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import (
    WITH_GAPS,
    Unavailable,
    as_numbers,
    cross_validate,
    load,
    report,
    seconds,
    times_ten,
)
from incomplete.approximation import approximate, find_reduct
from incomplete.relations import FuzzyCloseness
from incomplete.rules import FuzzyRoughClassifier, FuzzyRuleClassifier
from incomplete.table.discretisation import Discretiser

MEAN_OF_RANGES = FuzzyCloseness("range", "mean")


def against_peer(name, X, y, numbers, stretch, target):
    """Time both on a table with two classes; `stretch` turns the peer's distances into ours.

    The peer is asked for upper approximations only, since with two classes the lower ones follow.
    It also searches each row's own class, where our degree is 1, so those answers are not compared.
    """
    try:
        from frlearn.classifiers import FRNN
    except ImportError:
        raise Unavailable("pip install fuzzy-rough-learn") from None
    classes = pd.factorize(y, sort=True)[0]
    for label, k, options in (("strict", 1, {}), ("OWA", 20, {"owa": "linear"})):
        answers = []

        def peer(k=k, answers=answers):
            answers.append(FRNN(upper_k=k, lower_k=0)(numbers, classes)(numbers))

        job = partial(approximate, X, classes, MEAN_OF_RANGES, **options)
        theirs, ours = seconds(peer, 3 if stretch == 1 else 1, warm=False), seconds(job)
        differences = 1 - job().upper.to_numpy() - stretch * (1 - answers[0])
        error = np.abs(differences[np.arange(len(X)), 1 - classes]).max()
        report(
            f"Fuzzy-rough approximations, {name}, {label}",
            f"{ours:.3f} s, {theirs / ours:.1f}x fuzzy-rough-learn's {theirs:.2f} s; "
            f"largest difference {error:.0e}",
            f"{target}x",
            theirs / ours >= target and error < 1e-9,
        )


def bench_numeric():
    X, y = load("adult")
    X, y = X.select_dtypes("number")[:8124], y[:8124]
    against_peer("8,124 rows of adult's 6 numbers", X, y, as_numbers(X), 1, 2)
    X = pd.DataFrame(np.random.default_rng(0).random(X.shape))
    against_peer("8,124 rows of 6 random numbers", X, y, as_numbers(X), 1, 2)


def bench_mushroom():
    X, y = load("mushroom")
    X = X.fillna(X.mode().iloc[0])  # the peer takes no gaps
    indicators = pd.get_dummies(X).astype(float)
    indicators = indicators.loc[:, indicators.nunique() > 1]
    against_peer("mushroom", X, y, indicators.to_numpy(), indicators.shape[1] / X.shape[1] / 2, 20)


def bench_memory():
    peaks, times = [], []
    for X, y in (load("adult"), times_ten(*load("adult"))):
        job = partial(approximate, X, y, FuzzyCloseness())
        times.append(seconds(job, 1, warm=not times))
        tracemalloc.start()
        job()
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    report(
        "Fuzzy-rough approximations, adult and adult x10",
        f"{peaks[0]:.0f} and {peaks[1]:.0f} MB; {times[0]:.2f} and {times[1]:.1f} s",
        "memory linear in the rows",
        peaks[1] <= 12 * peaks[0],
    )


def bench_quickreduct():
    for name in ("mushroom", "hypothyroid", "adult"):
        job = partial(find_reduct, *load(name), FuzzyCloseness())
        report(f"QuickReduct, {name}", f"{seconds(job, 1, warm=name == 'mushroom'):.2f} s")


def bench_accuracy():
    for model in (FuzzyRuleClassifier(), FuzzyRoughClassifier()):
        means = [
            np.mean([cross_validate(model, *load(name), seed)[0] for name in WITH_GAPS])
            for seed in range(3)
        ]
        measured = f"{means[0]:.2f}% (two other shuffles: {means[1]:.2f}, {means[2]:.2f})"
        report(f"{model}, 11 tables", measured, "86%", means[0] >= 86)


def bench_adult():
    X, y = load("adult")
    for name, job in {
        "FuzzyRuleClassifier, fit": lambda: FuzzyRuleClassifier().fit(X, y),
        "FuzzyRoughClassifier, fit and predict": lambda: (
            FuzzyRoughClassifier().fit(X, y).predict(X)
        ),
        "Discretiser (MDL)": lambda: Discretiser().fit_transform(X, y),
    }.items():
        report(f"{name}, adult", f"{seconds(job, 1):.2f} s")
