"""A few cascade rules survey a table, and say how much of its variation they explain."""

from incomplete import datasets
from incomplete.associations import cascade_rules

zoo = datasets.load("zoo")
print(cascade_rules(zoo.X, zoo.y), end="\n\n")
print(cascade_rules(zoo.X, max_length=2))
