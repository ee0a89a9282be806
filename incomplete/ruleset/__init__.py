"""The one rule language: conditions, and sets of rules made of them."""

from incomplete.ruleset.conditions import Between, Condition, IsGap, OneOf, ValueCondition
from incomplete.ruleset.fuzzy import IsTerm
from incomplete.ruleset.ruleset import Rule, RuleSet

__all__ = ["Between", "Condition", "IsGap", "IsTerm", "OneOf", "Rule", "RuleSet", "ValueCondition"]
