"""The tests that rules are made of. They hold the user's values, so they apply to any table."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from incomplete.errors import InputError
from incomplete.kernels import Bools
from incomplete.table import Attribute, Table
from incomplete.table.attribute import show
from incomplete.table.gaps import NOT_APPLICABLE


class Condition(ABC):
    """A test on a row. Subclasses are frozen dataclasses of plain values."""

    @property
    @abstractmethod
    def columns(self) -> tuple[Hashable, ...]:
        """The columns that it reads."""

    @abstractmethod
    def sure(self, table: Table) -> Bools:
        """The rows that pass however their gaps are filled."""

    @abstractmethod
    def possible(self, table: Table) -> Bools:
        """The rows that pass for some way of filling their gaps; this includes the sure ones."""


@dataclass(frozen=True)
class ValueCondition(Condition):
    """A test on the value of one column. A missing cell may pass; a not-applicable one cannot."""

    column: Hashable

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return (self.column,)

    @abstractmethod
    def holds(self, attribute: Attribute) -> Bools:
        """Which of the attribute's levels pass."""

    def sure(self, table: Table) -> Bools:
        attribute, codes = table.column(self.column)
        return attribute.lookup(self.holds(attribute), False).take(codes)

    def possible(self, table: Table) -> Bools:
        missing: Bools = table.missing[table.position(self.column)]
        return self.sure(table) | missing


@dataclass(frozen=True)
class OneOf(ValueCondition):
    """`colour = red`, `colour in {red, blue}` or, negated, `colour != red`."""

    values: tuple[Any, ...]
    negated: bool = False

    def holds(self, attribute: Attribute) -> Bools:
        passes = np.zeros(attribute.n_levels, np.bool_)
        passes[[code for code in map(attribute.find, self.values) if code is not None]] = True
        return passes ^ self.negated

    def __str__(self) -> str:
        if len(self.values) == 1:
            return f"{self.column} {'!=' if self.negated else '='} {show(self.values[0])}"
        values = ", ".join(map(show, self.values))
        return f"{self.column} {'not in' if self.negated else 'in'} {{{values}}}"


@dataclass(frozen=True)
class Between(ValueCondition):
    """`18 <= age < 65`. A bound of None leaves that end open.

    `closed` says which bounds are included. For an ordinal column, `order` lists its levels.
    """

    low: Any = None
    high: Any = None
    closed: Literal["left", "right", "both"] = "left"
    order: tuple[Any, ...] = ()

    def holds(self, attribute: Attribute) -> Bools:
        if self.order:
            return self.as_values().holds(attribute)
        passes = np.zeros(attribute.n_levels, np.bool_)
        passes[slice(*self.ranks(attribute))] = True
        return passes

    def sure(self, table: Table) -> Bools:
        if self.order:
            return super().sure(table)
        attribute, codes = table.column(self.column)
        start, stop = self.ranks(attribute)
        return (codes >= start) & (codes < stop)

    def as_values(self) -> OneOf:
        """The same test on an ordinal column, as the levels that pass."""
        start = 0 if self.low is None else self.order.index(self.low) + (self.closed == "right")
        stop = None if self.high is None else self.order.index(self.high) + (self.closed != "left")
        return OneOf(self.column, self.order[start:stop])

    def ranks(self, attribute: Attribute) -> tuple[int, int]:
        """The first numeric level that passes, and the one after the last."""
        start, stop = 0, attribute.n_levels
        if stop and not attribute.is_numeric:
            raise InputError(f"The condition {self} needs numbers in column {self.column!r}.")
        if stop and self.low is not None:
            start = attribute.rank(self.low, inclusive=self.closed == "right")
        if stop and self.high is not None:
            stop = attribute.rank(self.high, inclusive=self.closed != "left")
        return start, stop

    def __str__(self) -> str:
        from_low = "" if self.closed == "right" else "="
        to_high = "" if self.closed == "left" else "="
        if self.low is None and self.high is None:
            return f"{self.column} is known"
        if self.high is None:
            return f"{self.column} >{from_low} {show(self.low)}"
        if self.low is None:
            return f"{self.column} <{to_high} {show(self.high)}"
        if self.low == self.high and self.closed == "both":
            return f"{self.column} = {show(self.low)}"
        return f"{show(self.low)} <{from_low} {self.column} <{to_high} {show(self.high)}"


@dataclass(frozen=True)
class IsGap(Condition):
    """`weight is missing`, `weight is not applicable` or `weight is known`.

    It looks at the gap and not behind it, so it is never in doubt.
    """

    column: Hashable
    state: Literal["missing", "not applicable", "known"] = "missing"

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return (self.column,)

    def sure(self, table: Table) -> Bools:
        _, codes = table.column(self.column)
        if self.state == "known":
            return codes >= 0
        inapplicable: Bools = codes == NOT_APPLICABLE
        return inapplicable if self.state == "not applicable" else (codes < 0) & ~inapplicable

    def possible(self, table: Table) -> Bools:
        return self.sure(table)

    def __str__(self) -> str:
        return f"{self.column} is {self.state}"
