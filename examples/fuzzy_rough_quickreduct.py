"""Select numeric columns without cutting them, on Jensen and Shen's six rows."""

import pandas as pd

from incomplete.approximation import approximate, find_reduct
from incomplete.relations import FuzzyCloseness

X = pd.DataFrame(
    {
        "a": [-0.4, -0.4, -0.3, 0.3, 0.2, 0.2],
        "b": [-0.3, 0.2, -0.4, -0.3, -0.3, 0.0],
        "c": [-0.5, -0.1, -0.3, 0.0, 0.0, 0.0],
    }
)
y = ["no", "yes", "no", "yes", "yes", "no"]

for columns in (["a"], ["b"], ["c"], ["a", "c"], ["b", "c"]):
    print(f"dependency on {columns}: {approximate(X[columns], y, FuzzyCloseness()).quality:.4f}")
print("reduct:", find_reduct(X, y, FuzzyCloseness()))
