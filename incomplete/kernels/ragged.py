"""Lists of integers of unequal length, in two flat arrays."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from incomplete.kernels.arrays import Codes, Ints


class Ragged(NamedTuple):
    """List i is `items[offsets[i]:offsets[i + 1]]`. A kernel can take it whole."""

    offsets: Ints
    items: Codes

    @classmethod
    def from_lists(cls, lists: Iterable[Sequence[int]]) -> Ragged:
        lists = list(lists)
        lengths = np.fromiter(map(len, lists), np.int64, len(lists))
        return cls.from_lengths(lengths, np.fromiter(chain.from_iterable(lists), np.int32))

    @classmethod
    def from_lengths(cls, lengths: Ints, items: Codes) -> Ragged:
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(offsets, np.ascontiguousarray(items, np.int32))

    @property
    def size(self) -> int:
        """The number of lists."""
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Ints:
        """For each item, the list that it is in."""
        return np.repeat(np.arange(self.size), self.lengths)

    def at(self, position: int) -> Codes:
        return self.items[self.offsets[position] : self.offsets[position + 1]]

    def take(self, positions: Ints) -> Ragged:
        starts = self.offsets[positions]
        lengths = self.offsets[positions + 1] - starts
        shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        return Ragged.from_lengths(lengths, self.items[np.arange(len(shifts)) + shifts])
