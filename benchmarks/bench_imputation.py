"""The imputers against scikit-learn's nearest neighbours and R's missForest."""

import tracemalloc
from functools import partial

import numpy as np
from sklearn import impute

from benchmarks.harness import as_numbers, hide, load, report, seconds
from benchmarks.peers import run_r
from incomplete.imputation import IMPUTERS, ForestImputer, KNNImputer, make_imputer

TABLES = ["vehicle", "segment", "diabetes", "credit-g"]
MISSFOREST = """set.seed(0)
    missForest(X[1:60, sapply(X, is.numeric)], maxiter = 1, ntree = 2)
    seconds <- system.time(filled <- missForest(X)$ximp)[["elapsed"]]
    cbind(filled, seconds)"""


def errors(truth, gappy, filled):
    """On the hidden cells: the RMSE in standard deviations, and the share of wrong categories."""
    hidden = gappy.isna() & truth.notna()
    numeric = truth.select_dtypes("number").columns
    nominal = truth.columns.difference(numeric)
    misses = (filled[numeric] - truth[numeric]) / truth[numeric].std().replace(0, 1)
    wrong = (filled[nominal].astype(str) != truth[nominal].astype(str)).to_numpy()
    return (
        np.sqrt(np.mean(misses.to_numpy()[hidden[numeric]] ** 2)),
        wrong[hidden[nominal]].mean() if len(nominal) else np.nan,
    )


def bench_knn():
    X = hide(load("adult")[0])
    ours = seconds(lambda: KNNImputer().fit_transform(X), repeats=1)
    tracemalloc.start()
    KNNImputer().fit_transform(X)
    megabytes = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    # Its time is in proportion to the rows that it fills, and all of them take two minutes.
    numbers = as_numbers(X)
    peer = impute.KNNImputer().fit(numbers)
    theirs = 5 * seconds(lambda: peer.transform(numbers[::5]), repeats=1, warm=False)
    measured = f"{ours:.1f} s; scikit-learn {theirs:.0f} s (five times a fifth of the rows)"
    report("KNNImputer, adult with 20% more gaps", measured, "20x faster", theirs >= 20 * ours)
    report("KNNImputer, its peak memory", f"{megabytes:.0f} MB", "under 1 GB", megabytes < 1024)


def bench_forest():
    """Both use every core, as missForest does by default."""
    results = []
    for name in TABLES:
        truth, runs = load(name)[0], []
        for seed in range(3):
            X, imputer = hide(truth, seed=seed), ForestImputer(random_state=seed, n_jobs=-1)
            filled = imputer.fit_transform(X)
            time = seconds(partial(imputer.fit_transform, X), repeats=1, warm=False)
            peer = run_r(MISSFOREST, ["missForest"], X=X)
            peer_time = peer.pop("seconds")[0]
            theirs = errors(truth, X, peer.set_axis(X.columns, axis=1))
            runs.append([[*errors(truth, X, filled), time], [*theirs, peer_time]])
        results.append(np.mean(runs, axis=0))
        both = (f"{error:.3f} in {time:.2f} s" for error, _, time in results[-1])
        report(f"ForestImputer's error, {name}", "; missForest ".join(both))
    targets = [
        ("mean error", "5% lower", 0.95),
        ("wrong categories", "no more", 1),
        ("mean seconds", "5x faster", 0.2),
    ]
    for (job, target, ratio), (ours, theirs) in zip(
        targets, np.nanmean(results, axis=0).T, strict=True
    ):
        measured = f"{ours:.3f}; missForest {theirs:.3f}"
        report(f"ForestImputer, {job}", measured, target, ours <= ratio * theirs)


def bench_adult():
    truth = load("adult")[0]
    X = hide(truth)
    for name in IMPUTERS:
        if name not in ("constant", "median", "mode") and not name.startswith("class-"):
            imputer, filled = make_imputer(name, random_state=0), []
            imputer.fit_transform(X[:500])
            time = seconds(lambda i=imputer, out=filled: out.append(i.fit_transform(X)), 1, False)
            error, wrong = errors(truth, X, filled[0])
            measured = f"{time:.2f} s; error {error:.3f}, wrong categories {wrong:.3f}"
            target = ("within 30 s", time <= 30) if name == "forest" else ()
            report(f"{name} imputation, adult with 20% more gaps", measured, *target)
