"""What every benchmark shares: the tables, the clock, and the line that reports a result."""

import os
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from incomplete import DataWarning, read_table

WITH_GAPS = [
    "vote",
    "soybean",
    "breast-cancer",
    "breast-w",
    "labor",
    "hepatitis",
    "colic",
    "credit-a",
    "heart-c",
    "mushroom",
    "hypothyroid",
]

warnings.simplefilter("ignore", DataWarning)


class Unavailable(Exception):
    """A table or a peer is not on this machine; the message says how to get it."""


def path_of(name):
    folder = Path(os.environ.get("INCOMPLETE_DATA", "."))
    for path in folder.glob(f"{name}.arff*"):
        return path
    raise Unavailable(f"set INCOMPLETE_DATA to a folder that holds {name}.arff")


@cache
def load(name):
    data = read_table(path_of(name))
    return data.X.drop(columns="animal", errors="ignore"), data.y


def adult_disc(keep_gaps=False):
    """adult with numbers cut at quintiles, and modes filled in unless `keep_gaps`."""
    X, y = load("adult")
    X = X.copy()
    for name in X.select_dtypes("number"):
        X[name] = pd.qcut(X[name], 5, labels=False, duplicates="drop").astype("category")
    return (X if keep_gaps else X.fillna(X.mode().iloc[0])), y


def times_ten(X, y):
    """Ten copies, each cell swapped with probability 0.2 for that of a row of the same class."""
    rng = np.random.default_rng(0)
    rows = np.tile(np.arange(len(X)), 10)
    classes = pd.factorize(y)[0]
    columns = {}
    for name in X:
        source = rows.copy()
        for label in range(classes.max() + 1):
            swapped = (classes[rows] == label) & (rng.random(len(rows)) < 0.2)
            source[swapped] = rng.choice(np.flatnonzero(classes == label), swapped.sum())
        columns[name] = X[name].array.take(source)
    return pd.DataFrame(columns), y.iloc[rows].reset_index(drop=True)


def hide(X, rate=0.2, seed=0):
    return X.mask(np.random.default_rng(seed).random(X.shape) < rate)


def as_numbers(X):
    """Categories as their codes, for peers that take only numbers."""
    columns = [c.cat.codes.where(c.notna()) if c.dtype == "category" else c for _, c in X.items()]
    return np.column_stack(columns).astype(float)


def seconds(job, repeats=3, warm=True):
    """The best wall time of a few runs, after one that compiles."""
    if warm:
        job()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def tree_seconds(X, y, repeats=3):
    """scikit-learn's unpruned entropy tree, the yardstick where no peer finishes."""
    numbers, classes = as_numbers(X), pd.factorize(y)[0]
    tree = DecisionTreeClassifier(criterion="entropy", random_state=0)
    return seconds(lambda: tree.fit(numbers, classes), repeats, warm=False)


def cross_validate(model, X, y, seed=0):
    """Mean accuracy in percent over ten stratified folds, and the fitted models."""
    scores, models = [], []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        folds = list(StratifiedKFold(10, shuffle=True, random_state=seed).split(X, y))
    for train, test in folds:
        models.append(clone(model).fit(X.iloc[train], y.iloc[train]))
        scores.append(np.mean(models[-1].predict(X.iloc[test]) == y.iloc[test].to_numpy()))
    return 100 * np.mean(scores), models


def report(job, measured, target="", met=None):
    verdict = {None: "", True: "met", False: "MISSED"}[None if met is None else bool(met)]
    print(f"| {job} | {measured} | {target} | {verdict} |", flush=True)
