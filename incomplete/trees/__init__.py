"""Decision trees that need no imputation."""

from incomplete.trees.c45 import C45Classifier
from incomplete.trees.region_tree import RegionTreeClassifier, RegionTreeRegressor
from incomplete.trees.tree import Tree

__all__ = ["C45Classifier", "RegionTreeClassifier", "RegionTreeRegressor", "Tree"]
