"""One rule under each reading of a gap, and the range that the gaps leave open."""

from incomplete import datasets
from incomplete.associations import association_rules

X = datasets.load("vote").X[["el-salvador-aid", "export-administration-act-south-africa"]]
consequent = {"export-administration-act-south-africa": "y"}
for support in ("pessimistic", "probabilistic", "partial", "optimistic", "valid"):
    rule = association_rules(X, 0.1, 0.5, support, consequent=consequent)[0]
    share, confidence = rule.measures["support"], rule.measures["confidence"]
    print(f"{support:>13}: {rule}, support {share:.2f}, confidence {confidence:.2f}")
