"""Experiments: hide cells, compare treatments of gaps on one table, and rank them over many."""

from incomplete.experiments.amputation import ampute
from incomplete.experiments.catalogue import CLASSIFIERS, REGRESSORS, TREATMENTS
from incomplete.experiments.comparison import compare
from incomplete.experiments.ranking import Ranking, compare_tables
from incomplete.experiments.result import Comparison
from incomplete.experiments.treatments import DropColumns

__all__ = [
    "CLASSIFIERS",
    "REGRESSORS",
    "TREATMENTS",
    "Comparison",
    "DropColumns",
    "Ranking",
    "ampute",
    "compare",
    "compare_tables",
]
