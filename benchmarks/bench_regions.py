"""Ranges, regions, region trees and clustering."""

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks.harness import cross_validate, load, report, seconds
from incomplete.clustering import FurthestPointClustering
from incomplete.regions import max_gain_region, optimal_range
from incomplete.trees import C45Classifier, RegionTreeClassifier, RegionTreeRegressor

# Ten-fold results from Shinichi Morishita's lectures on data mining, University of Tokyo. His
# credit-g is the table's all-numeric form.
FAMILIES = ["x_monotone", "rectilinear_convex", "rectangle", "cut"]
PUBLISHED = {
    "balance-scale": [15.52, 15.52, 19.34, 20.95],
    "breast-w": [5.01, 4.15, 4.58, 5.72],
    "credit-g": [27.30, 23.80, 26.90, 25.60],
    "liver-disorders": [34.81, 33.36, 31.08, 34.87],
    "diabetes": [24.47, 25.12, 23.69, 26.82],
    "segment": [4.81, 4.37, 4.89, 4.50],
    "vehicle": [30.02, 28.47, 27.65, 26.23],
    "waveform-5000": [22.54, 21.32, 22.94, 24.36],
}
PUBLISHED_ABALONE = [0.521, 0.515, 0.534, 0.539]


def error_and_leaves(name, family):
    accuracy, models = cross_validate(RegionTreeClassifier(family), *load(name))
    return 100 - accuracy, np.mean([model.get_n_leaves() for model in models])


def bench_accuracy():
    families = [*FAMILIES, "staircase"]
    load("waveform-5000")  # an absent table is reported from this process
    jobs = (delayed(error_and_leaves)(name, family) for name in PUBLISHED for family in families)
    results = np.reshape(Parallel(n_jobs=2)(jobs), (len(PUBLISHED), len(families), 2))
    for (name, published), row in zip(PUBLISHED.items(), results, strict=True):
        measured = " / ".join(f"{error:.1f} ({leaves:.0f})" for error, leaves in row)
        job = f"{name}, error % (leaves): {' / '.join(families)}"
        report(job, measured, "published " + " / ".join(f"{each:.1f}" for each in published))
    means = results[..., 0].mean(axis=0)
    for family, mean, goal in zip(FAMILIES, means, np.mean([*PUBLISHED.values()], 0), strict=False):
        report(f"mean error, {family}", f"{mean:.2f}", f"{goal:.2f} + 1", mean <= goal + 1)
    report("mean error, staircase", f"{means[-1]:.2f}")
    best = means[: len(FAMILIES)].min()
    report("mean error, best of the four published families", f"{best:.2f}", "< 19.5", best < 19.5)


def bench_other_tables():
    """Tables that played no part in the design of the trees."""
    names = "heart-c credit-a hepatitis colic labor vote soybean breast-cancer"
    for model in (RegionTreeClassifier(), RegionTreeClassifier("cut"), C45Classifier()):
        error = np.mean([100 - cross_validate(model, *load(name))[0] for name in names.split()])
        report(f"mean error on eight tables with gaps, {model}", f"{error:.1f}")


def bench_abalone():
    X, y = load("abalone")
    folds, errors = KFold(10, shuffle=True, random_state=0), []
    for family, published in zip(FAMILIES, PUBLISHED_ABALONE, strict=True):
        predicted = cross_val_predict(RegionTreeRegressor(family), X, y, cv=folds)
        errors.append(np.mean((predicted - y) ** 2) / np.var(y))
        report(
            f"abalone, relative squared error, {family}",
            f"{errors[-1]:.3f}",
            f"published {published}",
        )
    default = errors[FAMILIES.index(RegionTreeRegressor().family)]
    report("abalone, the default family", f"{default:.3f}", "0.52", default <= 0.52)


def bench_tree():
    X, y = load("waveform-5000")
    for family in FAMILIES:
        took = seconds(lambda family=family: RegionTreeClassifier(family).fit(X, y), repeats=1)
        report(f"region tree, waveform-5000, {family}", f"{took:.2f} s", "20 s", took <= 20)


def report_ratio(job, took, yardstick, name, most):
    measured = f"{took * 1000:.1f} ms, {took / yardstick:.1f}x {name}"
    report(job, measured, f"{most}x", took <= most * yardstick)


def bench_grid():
    gains = np.random.default_rng(0).normal(size=(1000, 1000))
    took = seconds(lambda: max_gain_region(gains, "x_monotone"), repeats=10)
    yardstick = seconds(lambda: np.cumsum(gains), repeats=10)
    report_ratio("x-monotone region, 1,000 x 1,000", took, yardstick, "np.cumsum", 10)


def bench_range():
    rng = np.random.default_rng(0)
    values = rng.normal(size=10_000_000)
    hits = rng.random(len(values)) < 0.2 + 0.5 * np.exp(-4 * (values - 0.5) ** 2)
    yardstick = seconds(lambda: np.sort(values))
    for goal in ({"min_support": 0.1}, {"min_confidence": 0.6}, {"theta": 0.5}):
        took = seconds(lambda goal=goal: optimal_range(values, hits, **goal))
        report_ratio(f"range of 10 million rows, {next(iter(goal))}", took, yardstick, "np.sort", 3)


def bench_furthest():
    for width in (2, 10):
        points = np.random.default_rng(0).normal(size=(1_000_000, width))
        took = seconds(lambda points=points: FurthestPointClustering(100).fit(points), repeats=1)
        report(f"furthest point, 1,000,000 x {width}, k = 100", f"{took:.2f} s", "3 s", took <= 3)
