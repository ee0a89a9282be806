"""The encoded table, on which every algorithm works."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from incomplete.errors import unknown_name
from incomplete.kernels import Bools, Codes, Floats, Ints
from incomplete.table.attribute import Attribute
from incomplete.table.gaps import N_GAP_CODES, NOT_APPLICABLE


@dataclass(frozen=True, eq=False)
class Table:
    """Attributes and their cells. Arrays are indexed `[attribute, row]`.

    A code of 0 or more is a level of the attribute, and a negative one is a kind of gap. Nothing
    may write to the arrays. They are not flagged read-only because Numba would then compile each
    kernel twice.
    """

    attributes: tuple[Attribute, ...]
    codes: Codes
    index: pd.Index

    @property
    def n_rows(self) -> int:
        return int(self.codes.shape[1])

    @property
    def n_attributes(self) -> int:
        return len(self.attributes)

    @property
    def names(self) -> list[Hashable]:
        return [attribute.name for attribute in self.attributes]

    @cached_property
    def known(self) -> Bools:
        return self.codes >= 0

    @cached_property
    def missing(self) -> Bools:
        """The gaps that hide a value: all but the not-applicable ones."""
        return (self.codes < 0) & np.not_equal(self.codes, NOT_APPLICABLE)

    @cached_property
    def numbers(self) -> Floats:
        """Every cell as a float (see `Attribute.numbers`), with NaN at the gaps."""
        numbers = np.empty(self.codes.shape)
        for a, attribute in enumerate(self.attributes):
            numbers[a] = attribute.lookup(attribute.numbers, np.nan)[self.codes[a]]
        return numbers

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {name: position for position, name in enumerate(self.names)}

    def position(self, name: Hashable) -> int:
        if name not in self._positions:
            raise unknown_name("column", name, self.names)
        return self._positions[name]

    def column(self, name: Hashable) -> tuple[Attribute, Codes]:
        position = self.position(name)
        return self.attributes[position], self.codes[position]

    def take(self, rows: Ints | Bools | slice) -> Table:
        """Some rows, with the whole table's levels."""
        positions = np.arange(self.n_rows)[rows] if np.asarray(rows).dtype == np.bool_ else rows
        if isinstance(positions, slice):
            return Table(self.attributes, self.codes[:, positions].copy(), self.index[positions])
        return Table(self.attributes, self.codes.take(positions, axis=1), self.index[positions])

    def compact(self) -> Table:
        """The same rows, without the numeric levels that `take` has left unused."""
        attributes, codes = list(self.attributes), self.codes.copy()
        for a, attribute in enumerate(self.attributes):
            if attribute.is_numeric:
                used = np.bincount(codes[a][codes[a] >= 0], minlength=attribute.n_levels) > 0
                if not used.all():
                    attributes[a] = replace(attribute, levels=attribute.levels[used])
                    codes[a] = attribute.lookup(used.cumsum() - 1, range(-N_GAP_CODES, 0))[codes[a]]
        return Table(tuple(attributes), codes, self.index)

    def select(self, positions: Sequence[int]) -> Table:
        """Some attributes."""
        attributes = tuple(self.attributes[position] for position in positions)
        return Table(attributes, self.codes[list(positions)], self.index)
