"""Kryszkiewicz's tolerance, and Wang's limit on it."""

from dataclasses import dataclass

from incomplete.kernels import Bools, Ints
from incomplete.kernels.bitset import pack
from incomplete.relations.base import Relation, reads_only_codes
from incomplete.relations.cells import Cells
from incomplete.table import Table


@dataclass(frozen=True)
class Tolerance(Relation):
    """Rows are related unless a column is known in both and differs: a gap could be any value.

    It is symmetric but not transitive. It is the most cautious reading: what is certain under it
    holds however the gaps are filled, and with many gaps little is certain.

    Kryszkiewicz (1998), Rough set approach to incomplete information systems.
    """

    by_equality = True
    reducts_preserve = "decisions"

    @reads_only_codes
    def relates(self, x: Cells, y: Cells) -> Bools:
        return x.missing | y.missing | x.equals(y)


@dataclass(frozen=True)
class LimitedTolerance(Tolerance):
    """Tolerant rows are related only if a column is known in both, or none is known in either.

    One more column can join two rows, so it has no reducts.

    Wang (2002), Extension of rough set under incomplete information systems.
    """

    monotone = False

    def admits(self, table: Table, x: Ints, y: Ints) -> Bools:
        stated = pack(~table.missing.T)
        first, second = stated[x], stated[y]
        return (first & second).any(axis=1) | ~(first | second).any(axis=1)
