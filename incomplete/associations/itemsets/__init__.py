"""Frequent itemsets, under each reading of a gap, and the rules that follow from them."""
