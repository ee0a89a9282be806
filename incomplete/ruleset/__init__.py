"""The one rule language: conditions, and sets of rules made of them."""

from incomplete.ruleset.conditions import Between, Condition, IsGap, OneOf, ValueCondition
from incomplete.ruleset.fuzzy import IsTerm
from incomplete.ruleset.region import Axis, InRegion
from incomplete.ruleset.ruleset import Rule, RuleSet

__all__ = [
    "Axis",
    "Between",
    "Condition",
    "InRegion",
    "IsGap",
    "IsTerm",
    "OneOf",
    "Rule",
    "RuleSet",
    "ValueCondition",
]
