"""Clusters of small diameter or small variance, on rows with gaps."""

from incomplete.clustering.divisive import DivisiveClustering
from incomplete.clustering.furthest import FurthestPointClustering

__all__ = ["DivisiveClustering", "FurthestPointClustering"]
