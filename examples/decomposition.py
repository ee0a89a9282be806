"""Decomposition lets a classifier that refuses gaps learn from a table with one complete row."""

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from incomplete import datasets
from incomplete.ensembles import DecompositionClassifier

labor = datasets.load("labor")
print(f"Complete rows: {len(labor.X.dropna())} of {len(labor.X)}\n")

model = DecompositionClassifier(LogisticRegression(max_iter=1000))
print(model.fit(labor.X, labor.y).templates_.to_string(max_colwidth=60))
print(f"\nCross-validated accuracy: {cross_val_score(model, labor.X, labor.y).mean():.1%}")
