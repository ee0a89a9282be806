"""Positive and negative rules in words, from a table in which a third of the cells are gaps."""

from incomplete import datasets
from incomplete.associations import fuzzy_rules

labor = datasets.load("labor")
print(fuzzy_rules(labor.X.assign(contract=labor.y), consequent="contract").to_text(8))
