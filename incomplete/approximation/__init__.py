"""Rough approximations of the classes, and the columns that they need."""

from incomplete.approximation.approximate import Approximation, approximate
from incomplete.approximation.reducts import all_reducts, core, find_reduct
from incomplete.approximation.selector import ReductSelector

__all__ = ["Approximation", "ReductSelector", "all_reducts", "approximate", "core", "find_reduct"]
