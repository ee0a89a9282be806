"""Pawlak's indiscernibility."""

from dataclasses import dataclass

from incomplete.kernels import Bools
from incomplete.relations.base import Relation, reads_only_codes
from incomplete.relations.cells import Cells


@dataclass(frozen=True)
class Indiscernibility(Relation):
    """Rows are related when they are equal in every column.

    The relation was made for complete tables. Here **a gap is one more value**: it equals other
    gaps and nothing else, and rules may say `weight is missing`.

    Pawlak (1982), Rough sets.
    """

    by_equality = True

    @reads_only_codes
    def relates(self, x: Cells, y: Cells) -> Bools:
        return x.equals(y) | (x.missing & y.missing)
