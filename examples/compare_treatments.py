"""Deleting incomplete rows looks harmless on vote, until more cells are missing."""

from incomplete import datasets
from incomplete.experiments import compare

vote = datasets.load("vote")
result = compare(
    vote.X,
    vote.y,
    imputers=["none", "drop-rows", "mean", "knn"],
    classifiers=["c45"],
    rates=[0, 0.1, 0.2],
    cv=5,
)
curves = result.curves.query("classifier == 'c45'")
print(curves.pivot(index="treatment", columns="rate", values="score").round(3))
print(result.verdict)
