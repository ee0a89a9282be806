"""C4.5 divides a row with a gap among the branches, so it needs no imputation."""

from incomplete import datasets
from incomplete.trees import C45Classifier

vote = datasets.load("vote")
model = C45Classifier().fit(vote.X, vote.y)
print(model.tree_)

member = vote.X[vote.X["physician-fee-freeze"].isna()].head(1)
print("\nA member whose vote on the first test is unknown reaches several leaves:")
for party, probability in zip(model.classes_, model.predict_proba(member)[0], strict=True):
    print(f"  {party}: {probability:.2f}")
