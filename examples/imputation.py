"""How well does each imputer recover cells that we hid?"""

import numpy as np

from incomplete import datasets
from incomplete.imputation import make_imputer

truth = datasets.load("breast-w").X.dropna().astype(float)
hidden = np.random.default_rng(0).random(truth.shape) < 0.2

print(f"{'':22}{'error':>7}{'spread':>8}   (1 is the true standard deviation)")
for name in (
    "mean",
    "closest-fit",
    "knn",
    "tree",
    "regression",
    "em",
    "forest",
    "hot-deck",
    "chained",
):
    filled = make_imputer(name, random_state=0).fit_transform(truth.mask(hidden))
    errors = ((filled - truth) / truth.std()).to_numpy()[hidden]
    spread = (filled.where(hidden).std() / truth.std()).mean()
    print(f"{name:22}{np.sqrt(np.mean(errors**2)):7.2f}{spread:8.2f}")
print("Means are nearer to each cell; draws keep the spread.")
