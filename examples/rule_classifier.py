"""A dozen rules that can be applied by hand come close to a forest of thousands."""

from sklearn.model_selection import StratifiedKFold, cross_val_score

from incomplete import datasets
from incomplete.rules import RuleClassifier, RuleForestClassifier

data = datasets.load("breast-w")
print(RuleClassifier().fit(data.X, data.y).rules_, end="\n\n")

folds = StratifiedKFold(5, shuffle=True, random_state=0)
for model in (RuleClassifier(max_rules=3), RuleClassifier(), RuleForestClassifier()):
    accuracy = cross_val_score(model, data.X, data.y, cv=folds).mean()
    print(f"{model}: {len(model.fit(data.X, data.y).rules_):,} rules, {accuracy:.1%} right")
