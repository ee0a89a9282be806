"""The condition that holds by degrees."""

from dataclasses import dataclass
from typing import Any

from incomplete.kernels import Bools, Floats
from incomplete.ruleset.conditions import Between, ValueCondition
from incomplete.table import Attribute, Table


@dataclass(frozen=True)
class IsTerm(ValueCondition):
    """`age is high`, for a fuzzy term with the given `corners` (see `table.terms.Term`).

    `degrees` gives each row's membership: 1/2 for a missing cell, 0 for a not-applicable one.
    Where rows are counted, one passes *surely* if its value is known and belongs to the term by at
    least 1/2, and *possibly* if it does so or is missing.

    >>> high = IsTerm("age", "high", (40, 60, None, None))
    >>> print(high, "|", high.as_interval())
    age is high | age >= 50
    """

    term: str
    corners: tuple[Any, ...]

    def degrees(self, table: Table) -> Floats:
        from incomplete.table.terms import Term  # scikit-fuzzy is slow to import

        return Term(self.term, self.corners).degrees(*table.column(self.column))

    def as_interval(self) -> Between:
        """The values that belong to the term by at least 1/2."""
        a, b, c, d = self.corners
        return Between(self.column, _half_way(a, b), _half_way(c, d), closed="both")

    def holds(self, attribute: Attribute) -> Bools:
        return self.as_interval().holds(attribute)

    def __str__(self) -> str:
        return f"{self.column} is {self.term}"


def _half_way(low: Any, high: Any) -> Any:
    if low is None:
        return None
    if not isinstance(low, int | float):
        return low + (high - low) / 2
    middle = low / 2 + high / 2
    short = float(f"{middle:.15g}")  # 0.1 and 0.2 meet at 0.15, not at 0.15000000000000002
    return short if low < short < high else middle
