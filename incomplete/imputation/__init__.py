"""Filling gaps. Every imputer learns in `fit`, takes mixed types and changes only the gaps."""

from incomplete.imputation.constant import ConstantImputer
from incomplete.imputation.donors import ClosestFitImputer, HotDeckImputer, KNNImputer
from incomplete.imputation.names import IMPUTERS, make_imputer
from incomplete.imputation.statistic import StatisticImputer

__all__ = [
    "IMPUTERS",
    "ClosestFitImputer",
    "ConstantImputer",
    "HotDeckImputer",
    "KNNImputer",
    "StatisticImputer",
    "make_imputer",
]
