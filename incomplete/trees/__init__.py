"""Decision trees that need no imputation."""

from incomplete.trees.tree import Tree

__all__ = ["Tree"]
