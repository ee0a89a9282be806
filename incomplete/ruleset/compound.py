"""The conditions that association rules add: a disjunction, and an item in a basket."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from incomplete.kernels import Bools
from incomplete.ruleset.conditions import Condition, OneOf
from incomplete.table import Table


@dataclass(frozen=True)
class AnyOf(Condition):
    """`(age < 30 OR age >= 60)`."""

    parts: tuple[Condition, ...]

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return tuple(dict.fromkeys(name for part in self.parts for name in part.columns))

    def sure(self, table: Table) -> Bools:
        return np.asarray(np.any([part.sure(table) for part in self.parts], axis=0))

    def possible(self, table: Table) -> Bools:
        return np.asarray(np.any([part.possible(table) for part in self.parts], axis=0))

    def __str__(self) -> str:
        return f"({' OR '.join(map(str, self.parts))})"


@dataclass(frozen=True)
class Contains(OneOf):
    """`milk`: the basket holds the item. In a table, the item is a column of True and False."""

    values: tuple[Any, ...] = (True,)

    def __str__(self) -> str:
        return str(self.column)
