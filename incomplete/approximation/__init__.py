"""Rough approximations of the classes, and the columns that they need."""

from incomplete.approximation.approximate import Approximation, approximate

__all__ = ["Approximation", "approximate"]
