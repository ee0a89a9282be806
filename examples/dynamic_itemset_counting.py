"""Dynamic Itemset Counting finds Apriori's itemsets in fewer passes over the rows."""

from incomplete import datasets
from incomplete.associations import frequent_itemsets

X = datasets.load("vote").X
for algorithm in ("apriori", "dic"):
    found = frequent_itemsets(X, min_support=0.2, algorithm=algorithm, block_size=30)
    print(f"{algorithm}: {len(found):,} itemsets in {found.passes:.1f} passes")
