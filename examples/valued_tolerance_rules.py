"""Every minimal rule with a credibility of 0.9, on Stefanowski and Tsoukiàs's twelve rows."""

import pandas as pd

from incomplete.rules import FuzzyRuleClassifier

ROWS = "3210 2320 2320 *2*1 *2*1 2321 3**3 *00* 3213 1*** *2** 321*"
CLASSES = "Phi Phi Psi Phi Psi Psi Phi Psi Psi Phi Psi Phi"

X = pd.DataFrame([list(row) for row in ROWS.split()], columns=["c1", "c2", "c3", "c4"])
# Each column has four values, seen or not, so a gap is a given one with chance 1/4.
X = X.mask(X == "*").astype(pd.CategoricalDtype(list("0123")))

model = FuzzyRuleClassifier(credibility="product", min_credibility=0.9, search="all")
print(model.fit(X, CLASSES.split()).rules_)
