"""The one rule language: conditions, and sets of rules made of them."""

from incomplete.ruleset.compound import AnyOf, Contains
from incomplete.ruleset.conditions import Between, Condition, IsGap, OneOf, ValueCondition
from incomplete.ruleset.fuzzy import IsTerm
from incomplete.ruleset.region import Axis, InRegion
from incomplete.ruleset.ruleset import Rule, RuleSet

__all__ = [
    "AnyOf",
    "Axis",
    "Between",
    "Condition",
    "Contains",
    "InRegion",
    "IsGap",
    "IsTerm",
    "OneOf",
    "Rule",
    "RuleSet",
    "ValueCondition",
]
