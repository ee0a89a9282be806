"""A small table, and estimators that tell what happened to them."""

import os
import signal
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin


def patients(n_rows=90, gaps=0.15, seed=0):
    rng = np.random.default_rng(seed)
    age = rng.normal(50, 10, n_rows).round()
    X = pd.DataFrame(
        {
            "age": age,
            "pulse": age + rng.normal(20, 3, n_rows),
            "stage": np.where(age > 50, "late", "early"),
            "pain": pd.Categorical.from_codes(rng.integers(0, 3, n_rows), list("lmh"), True),
            "smokes": pd.array(rng.random(n_rows) < 0.4, dtype="boolean"),
        }
    )
    y = pd.Series(np.where(age + rng.normal(0, 3, n_rows) > 52, "ill", "well"), name="state")
    return X.mask(rng.random(X.shape) < gaps), y


def numbers_of(result):
    return result.scores.drop(columns="seconds")


class Fatal(ClassifierMixin, BaseEstimator):
    """Guesses at random. If the file `fuse` exists, the fifth fit kills its own process."""

    def __init__(self, fuse=None, random_state=None):
        self.fuse = fuse
        self.random_state = random_state

    def fit(self, X, y):
        if Path(self.fuse).exists():
            with open(self.fuse, "a") as fuse:
                fuse.write(f"{os.getpid()}\n")
                fuse.flush()
                position = fuse.tell()
            if Path(self.fuse).read_text()[:position].count("\n") == 5:
                os.kill(os.getpid(), signal.SIGKILL)
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.random.default_rng(self.random_state).choice(self.classes_, len(X))
