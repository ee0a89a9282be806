"""Stefanowski and Tsoukias's non-symmetric similarity."""

from dataclasses import dataclass

from incomplete.kernels import Bools
from incomplete.relations.base import Relation, reads_only_codes
from incomplete.relations.cells import Cells


@dataclass(frozen=True)
class Similarity(Relation):
    """Row x is similar to row y when y repeats every known value of x.

    A gap is absent rather than unknown, so it passes no condition of a rule. The neighbourhood
    of x holds the rows that x is similar to; `matrix(X, inverse=True)` gives the other class, the
    rows that are similar to x. It is transitive but not symmetric.

    Stefanowski and Tsoukias (2001), Incomplete information tables and rough classification.
    """

    by_equality = True

    @reads_only_codes
    def relates(self, x: Cells, y: Cells) -> Bools:
        return x.missing | x.equals(y)
