"""The n-squared classifier: rules for each pair of classes against rules for all at once."""

from sklearn.model_selection import train_test_split

from incomplete import datasets
from incomplete.ensembles import PairwiseClassifier
from incomplete.rules import LEM2Classifier

soybean = datasets.load("soybean")
X, X_new, y, y_new = train_test_split(soybean.X, soybean.y, stratify=soybean.y, random_state=0)

paired = PairwiseClassifier(relation="tolerance", random_state=0).fit(X, y)
alone = LEM2Classifier(relation="tolerance").fit(X, y)
print(f"All classes at once: {alone.score(X_new, y_new):.1%}")
print(f"{len(paired.pairs_)} pairs: {paired.score(X_new, y_new):.1%}")

print("\nThe least credible answers:")
print(paired.credibility_.stack().nsmallest(5).round(2).to_string())
