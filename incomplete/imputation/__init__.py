"""Filling gaps. Every imputer learns in `fit`, takes mixed types and changes only the gaps."""

from incomplete.imputation.chained import ChainedImputer, RegressionImputer
from incomplete.imputation.constant import ConstantImputer
from incomplete.imputation.donors import ClosestFitImputer, HotDeckImputer, KNNImputer
from incomplete.imputation.em import EMImputer
from incomplete.imputation.forest import ForestImputer
from incomplete.imputation.names import IMPUTERS, make_imputer
from incomplete.imputation.pooling import pool
from incomplete.imputation.statistic import StatisticImputer
from incomplete.imputation.tolerance import ToleranceImputer
from incomplete.imputation.tree import TreeImputer

__all__ = [
    "IMPUTERS",
    "ChainedImputer",
    "ClosestFitImputer",
    "ConstantImputer",
    "EMImputer",
    "ForestImputer",
    "HotDeckImputer",
    "KNNImputer",
    "RegressionImputer",
    "StatisticImputer",
    "ToleranceImputer",
    "TreeImputer",
    "make_imputer",
    "pool",
]
