"""A small table with a column of every kind, gaps in each, and names that need quoting."""

import numpy as np
import pandas as pd

from incomplete import Gap

NASTY = ["<script>", "'; DROP", "$x_1$", "=SUM(A1)", 'a "b"']


def mixed_table(n_rows=90, seed=0, kinds_of_gap=False):
    rng = np.random.default_rng(seed)
    classes = rng.integers(0, 3, n_rows)

    def telling(n_values):
        noise = rng.integers(0, n_values, n_rows)
        return np.where(rng.random(n_rows) < 0.5, classes * (n_values - 1) // 2, noise)

    X = pd.DataFrame(
        {
            'text "quoted"': np.array(NASTY)[telling(5)],
            "=size": pd.Categorical.from_codes(telling(3), ["S", "M", "L"], ordered=True),
            "weight": telling(9) * 0.1 + rng.random(n_rows).round(2),
            "count": pd.array(telling(7), "Int64"),
            "flag": pd.array(telling(2).astype(bool), "boolean"),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(telling(9), "D"),
        }
    )
    X = X.mask(rng.random(X.shape) < 0.15)
    if kinds_of_gap:
        X["weight"] = X["weight"].astype(object)
        X.loc[:7, "weight"] = list(Gap) * 2
        X["day"] = X["day"].dt.tz_localize("Europe/Warsaw")
        X["wait"] = pd.to_timedelta(telling(5) - 2, "h")
        X["band"] = pd.cut(telling(9), 3)
    return X, pd.Series(np.array(NASTY)[classes], name="the class")
