"""Rows that do not look like their own class, and why."""

from incomplete.outliers.detector import ClassOutlierDetector

__all__ = ["ClassOutlierDetector"]
