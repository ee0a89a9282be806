"""Five public tables from the UCI Machine Learning Repository."""

from incomplete.datasets.bundled import NAMES, load

__all__ = ["NAMES", "load"]
