"""The best range of one column, and the best region of two."""

from incomplete.regions.grid import max_gain_region
from incomplete.regions.planar import optimal_region
from incomplete.regions.ranges import Range, optimal_range
from incomplete.regions.result import Region

__all__ = ["Range", "Region", "max_gain_region", "optimal_range", "optimal_region"]
