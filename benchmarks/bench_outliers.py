"""Class outliers."""

import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from benchmarks.harness import load, path_of, report
from incomplete import datasets
from incomplete.outliers import ClassOutlierDetector

# The leading reasons, and their weights, in Leona Nezvalová's slides on RF-OEX.
REASONS = {
    "stingray": ("venomous = true", 0.97),
    "newt": ("tail = true", 0.99),
    "tortoise": ("toothed = false", 0.79),
}


def bench_zoo():
    zoo = datasets.load("zoo")
    detectors = [ClassOutlierDetector(random_state=seed).fit(zoo.X, zoo.y) for seed in range(10)]
    worst = max(each.scores_.rank(ascending=False)["platypus"] for each in detectors)
    report("zoo, the platypus's worst rank in 10 seeds", f"{worst:.0f}", "3", worst <= 3)
    for animal, (reason, published) in REASONS.items():
        leading = [each.explain(animal)[0] for each in detectors]
        n_right = sum([str(each) for each in rule.premise] == [reason] for rule in leading)
        weight = np.mean([rule.measures["weight"] for rule in leading])
        measured = f"{n_right} of 10 seeds, weight {weight:.2f}"
        report(f"zoo, {animal}: {reason}", measured, f"10 (weight {published})", n_right == 10)


def bench_flipped():
    X, y = load("segment")
    classes, n_flipped = y.cat.codes.to_numpy(), round(0.02 * len(X))
    found = {"ClassOutlierDetector": [], 'with normalise="size"': [], "cross-validated forest": []}
    for seed in range(3):
        rng = np.random.default_rng(seed)
        flipped, labels = rng.choice(len(X), n_flipped, replace=False), classes.copy()
        labels[flipped] = (labels[flipped] + rng.integers(1, 7, n_flipped)) % 7
        forest = RandomForestClassifier(random_state=seed)
        folds = StratifiedKFold(5, shuffle=True, random_state=seed)
        shares = cross_val_predict(forest, X, labels, cv=folds, method="predict_proba")
        scores = [
            ClassOutlierDetector(normalise=how, random_state=seed).fit(X, labels).scores_
            for how in ("class", "size")
        ] + [-shares[np.arange(len(X)), labels]]
        for counts, score in zip(found.values(), scores, strict=True):
            counts.append(np.isin(np.argsort(-np.asarray(score))[:n_flipped], flipped).sum())
    for name, counts in found.items():
        job = f"segment, flipped labels in the top {n_flipped}, 3 seeds: {name}"
        report(job, ", ".join(map(str, counts)))


def score_adult():
    X, y = load("adult")
    start = time.perf_counter()
    ClassOutlierDetector(random_state=0).fit(X, y)
    took = time.perf_counter() - start
    # Unlike getrusage's peak, this one is not inherited from the parent process.
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return took, int(kilobytes) / 2**20


def bench_adult():
    path_of("adult")
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # so that the peak is this job's
        took, peak = fresh.submit(score_adult).result()
    measured = f"{took:.0f} s on one thread, {peak:.2f} GB"
    report("outlier scores, adult", measured, "120 s, 2 GB", took <= 120 and peak <= 2)
