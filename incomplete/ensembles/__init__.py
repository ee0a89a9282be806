"""Classifiers made of several models."""

from incomplete.ensembles.decomposition import DecompositionClassifier
from incomplete.ensembles.multiple_imputation import MultipleImputationClassifier
from incomplete.ensembles.pairwise import PairwiseClassifier

__all__ = ["DecompositionClassifier", "MultipleImputationClassifier", "PairwiseClassifier"]
