"""Classifiers made of rules."""

from incomplete.rules.lem2 import LEM2Classifier

__all__ = ["LEM2Classifier"]
