"""Relations: each says which rows cannot be told apart, and so what a gap means."""

from incomplete.relations.base import Relation
from incomplete.relations.cells import Cells
from incomplete.relations.characteristic import Characteristic
from incomplete.relations.consistent_blocks import consistent_blocks
from incomplete.relations.fuzzy_closeness import FuzzyCloseness
from incomplete.relations.fuzzy_similarity import FuzzySimilarity
from incomplete.relations.indiscernibility import Indiscernibility
from incomplete.relations.similarity import Similarity
from incomplete.relations.tolerance import LimitedTolerance, Tolerance

__all__ = [
    "Cells",
    "Characteristic",
    "FuzzyCloseness",
    "FuzzySimilarity",
    "Indiscernibility",
    "LimitedTolerance",
    "Relation",
    "Similarity",
    "Tolerance",
    "consistent_blocks",
]
