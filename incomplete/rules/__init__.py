"""Classifiers made of rules."""

from incomplete.rules.fuzzy import FuzzyRuleClassifier
from incomplete.rules.fuzzy_rough import FuzzyRoughClassifier
from incomplete.rules.lem2 import LEM2Classifier
from incomplete.rules.modlem import MODLEMClassifier
from incomplete.rules.reduct_rules import ReductRuleClassifier
from incomplete.rules.rule_classifier import RuleClassifier
from incomplete.rules.rule_forest import RuleForestClassifier

__all__ = [
    "FuzzyRoughClassifier",
    "FuzzyRuleClassifier",
    "LEM2Classifier",
    "MODLEMClassifier",
    "ReductRuleClassifier",
    "RuleClassifier",
    "RuleForestClassifier",
]
