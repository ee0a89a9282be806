"""Region trees against single cuts, on a balance that tips by weight times distance."""

from itertools import product

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score

from incomplete.trees import RegionTreeClassifier

X = pd.DataFrame(product(range(1, 6), repeat=4), columns=["lw", "ld", "rw", "rd"])
y = np.sign(X.lw * X.ld - X.rw * X.rd).map({1: "left", 0: "level", -1: "right"})
folds = StratifiedKFold(10, shuffle=True, random_state=0)
for family in ("cut", "rectangle", "rectilinear_convex"):
    model = RegionTreeClassifier(family)
    error = 1 - cross_val_score(model, X, y, cv=folds).mean()
    print(f"{family}: error {error:.1%} with {model.fit(X, y).get_n_leaves()} leaves")
