"""The tests that rules are made of. They hold the user's values, so they apply to any table."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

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
        attribute, codes = table.column(self.column)
        passes = attribute.lookup(self.holds(attribute), True)
        passes[NOT_APPLICABLE] = False
        return passes.take(codes)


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
        if attribute.n_levels == 0:
            return np.zeros(0, np.bool_)
        if not attribute.is_numeric:
            raise InputError(f"The condition {self} needs numbers in column {self.column!r}.")
        return self._within(attribute.levels, _comparable(self.low), _comparable(self.high))

    def as_values(self) -> OneOf:
        """The same test on an ordinal column, as the levels that pass."""
        low, high = (
            None if end is None else self.order.index(end) for end in (self.low, self.high)
        )
        passing = np.flatnonzero(self._within(np.arange(len(self.order)), low, high))
        return OneOf(self.column, tuple(self.order[rank] for rank in passing))

    def _within(self, values: Any, low: Any, high: Any) -> Bools:
        passes = np.ones(len(values), np.bool_)
        if low is not None:
            passes &= values > low if self.closed == "right" else values >= low
        if high is not None:
            passes &= values < high if self.closed == "left" else values <= high
        return passes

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
        return (codes < 0) & ((codes == NOT_APPLICABLE) == (self.state == "not applicable"))

    def possible(self, table: Table) -> Bools:
        return self.sure(table)

    def __str__(self) -> str:
        return f"{self.column} is {self.state}"


def _comparable(bound: Any) -> Any:
    return bound.to_numpy() if isinstance(bound, pd.Timestamp | pd.Timedelta) else bound
