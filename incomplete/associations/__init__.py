"""Association mining that is right when values are missing."""

from incomplete.associations.cascade.miner import cascade_rules
from incomplete.associations.cascade.squares import sums_of_squares
from incomplete.associations.fuzzy.rules import fuzzy_rules
from incomplete.associations.guha.literals import Cedent, Literals
from incomplete.associations.guha.miner import guha_rules
from incomplete.associations.guha.quantifiers import (
    AboveAverage,
    Base,
    BelowAverage,
    ChiSquare,
    DoubleImplication,
    Equivalence,
    Fisher,
    FoundedImplication,
    LowerCriticalImplication,
    Quantifier,
    SimpleDeviation,
    UpperCriticalImplication,
)
from incomplete.associations.itemsets.files import read_baskets, read_blocks
from incomplete.associations.itemsets.frequent import Itemsets, frequent_itemsets
from incomplete.associations.itemsets.rules import association_rules
from incomplete.associations.itemsets.supports import Approximate, Support, Valid

__all__ = [
    "AboveAverage",
    "Approximate",
    "Base",
    "BelowAverage",
    "Cedent",
    "ChiSquare",
    "DoubleImplication",
    "Equivalence",
    "Fisher",
    "FoundedImplication",
    "Itemsets",
    "Literals",
    "LowerCriticalImplication",
    "Quantifier",
    "SimpleDeviation",
    "Support",
    "UpperCriticalImplication",
    "Valid",
    "association_rules",
    "cascade_rules",
    "frequent_itemsets",
    "fuzzy_rules",
    "guha_rules",
    "read_baskets",
    "read_blocks",
    "sums_of_squares",
]
