"""Kryszkiewicz's cars: two of four columns, and three rules, say all that the table does."""

import pandas as pd

from incomplete.approximation import all_reducts
from incomplete.rules import ReductRuleClassifier

X = pd.DataFrame(
    {
        "price": ["high", "low", None, "high", None, "low"],
        "mileage": ["high", None, None, None, None, "high"],
        "size": ["full", "full", "compact", "full", "full", "full"],
        "speed": ["low", "low", "high", "high", "high", None],
    }
)
y = pd.Series(["good", "good", "poor", "good", "excellent", "good"], name="rating")

print("Reducts:", all_reducts(X, y, "tolerance"))
print(ReductRuleClassifier("tolerance", "generalised").fit(X, y).rules_)
