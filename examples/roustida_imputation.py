"""ROUSTIDA fills a gap only where every row that could be the same agrees on its value."""

import pandas as pd

from incomplete.imputation import ToleranceImputer

X = pd.DataFrame(
    [[0, 1, 1], [1, None, 1], [1, 1, None], [0, 1, 2], [None, None, 1], [0, 1, 0]],
    columns=["A", "B", "C"],
    dtype="Int64",
)
print(X, ToleranceImputer(fallback=None).fit_transform(X), sep="\n\n")
print("\nThe tolerant rows disagree on A in row 4, so that gap stays.")
