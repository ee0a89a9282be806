"""Rules that read `IF ... is high`, and fuzzy-rough nearest neighbours, on a table with gaps."""

from sklearn.model_selection import cross_val_score

from incomplete import datasets
from incomplete.rules import FuzzyRoughClassifier, FuzzyRuleClassifier

data = datasets.load("breast-w")
print(FuzzyRuleClassifier().fit(data.X, data.y).rules_)
for model in (FuzzyRuleClassifier(), FuzzyRoughClassifier()):
    print(f"{model}: {cross_val_score(model, data.X, data.y).mean():.1%} right on new rows")
