"""The search for related rows, for any relation and without an n x n matrix.

Equal rows are merged and the rest sorted. A row's neighbourhood is the intersection of one bit
set an attribute. Rows next to each other begin alike, so they share the first intersections, and
these soon have so few words left that the rest cost almost nothing.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from incomplete.kernels import Bits, Bools, Codes, Floats, Ints, kernel
from incomplete.kernels.bitset import ONE, ZERO, lowest_bit, n_words, pack, unite_rows
from incomplete.kernels.grouping import group_rows
from incomplete.relations.cells import AttributeRelation
from incomplete.table import Table

if TYPE_CHECKING:
    from incomplete.relations.base import Relation

Pairs = tuple[Ints, Ints, Floats]

_PAIRS_AT_ONCE = 2**20
_ROWS_AT_ONCE = 2**13  # keeps a kernel call short enough for Ctrl-C
_BLOCKS = 2048  # bit sets in all; beyond it, levels share one and the pairs found are checked


class Neighbourhoods:
    """Who is related to whom. Rows with the same symbols form a group, and pairs are of groups."""

    def __init__(
        self,
        relation: "Relation",
        table: Table,
        parts: Sequence[AttributeRelation],
        merge: bool = True,
    ):
        self._relation, self._table = relation, table
        most = max(64, _BLOCKS // max(1, len(parts)))
        sieves = sorted(
            (
                _Sieve(part, a.n_levels, most)
                for part, a in zip(parts, table.attributes, strict=True)
            ),
            key=lambda sieve: sieve.share_passed,
        )
        coarse = [sieve.part for sieve in sieves if sieve.is_coarse]
        self._checked = parts if relation.graded else coarse
        keys = [sieve.buckets for sieve in sieves] + [part.symbols for part in coarse]
        keys += [] if merge else [np.arange(table.n_rows, dtype=np.int32)]
        self.groups, self.examples = group_rows(keys, table.n_rows)
        starts = np.cumsum([0] + [len(sieve.related) for sieve in sieves])
        self._blocks = np.zeros((starts[-1], n_words(self.n_groups)), np.uint64)
        self._paths = np.empty((self.n_groups, len(sieves)), np.int32)
        for depth, sieve in enumerate(sieves):
            buckets = sieve.buckets[self.examples]
            self._paths[:, depth] = starts[depth] + buckets
            x, y = np.argwhere(sieve.related).T.copy()
            unite_rows(buckets, len(sieve.related), starts[depth] + x, y, self._blocks)

    @property
    def n_groups(self) -> int:
        return len(self.examples)

    def pairs(self, of_rows: Bools | None = None) -> Iterator[Pairs]:
        """Arrays x, y and degree, for y in the neighbourhood of x, a run of whole x at a time.

        A group is paired with itself at the degree of two different rows in it. `of_rows` limits x
        to the groups of those rows.
        """
        asked = np.arange(self.n_groups) if of_rows is None else np.unique(self.groups[of_rows])
        paths = self._paths if of_rows is None else self._paths[asked]
        everyone = pack(np.ones(self.n_groups, np.bool_))
        room = min(len(asked) * (self.n_groups + 64), _PAIRS_AT_ONCE + self.n_groups)
        start = 0
        while start < len(asked):
            x, y = np.empty((2, room), np.int64)
            some = paths[: start + _ROWS_AT_ONCE]
            start, found = _search(some, start, self._blocks, everyone, x, y)
            yield self._check(x[:found] if of_rows is None else asked[x[:found]], y[:found])

    def by_group(self, weights: Floats) -> Floats:
        """Sum rows x k into groups x k."""
        sums = np.zeros((self.n_groups, weights.shape[1]))
        rows = np.arange(len(weights))
        add_along(self.groups, rows, np.ones(len(rows)), np.ascontiguousarray(weights, float), sums)
        return sums

    def sums(self, weights: Floats, inverse: bool = False) -> Floats:
        """For each row, `weights` (rows x k) summed over its neighbourhood.

        With `inverse`, they are summed over the rows whose neighbourhood it is in.
        """
        grouped = self.by_group(weights)
        sums = np.zeros_like(grouped)
        for x, y, degrees in self.pairs():
            add_along(*((y, x) if inverse else (x, y)), degrees, grouped, sums)
        return sums[self.groups]

    def _check(self, x: Ints, y: Ints) -> Pairs:
        x_rows, y_rows = self.examples[x], self.examples[y]
        degrees = self._relation.admits(self._table, x_rows, y_rows).astype(np.float64)
        for part in self._checked:
            degrees = self._relation.combine(degrees, part.between(x_rows, y_rows))
        related = degrees > 0
        return (x, y, degrees) if related.all() else (x[related], y[related], degrees[related])


class _Sieve:
    """A relation on one attribute, with its levels in at most `most` buckets."""

    def __init__(self, part: AttributeRelation, n_levels: int, most: int):
        self.part, self.is_coarse = part, n_levels > most
        x, y, self.buckets = part.related.owners, part.related.items, part.symbols
        size = part.related.size
        if self.is_coarse:
            symbol = np.arange(size)
            bucket = np.where(
                symbol < n_levels, symbol * most // n_levels, symbol - n_levels + most
            )
            x, y, size = bucket[x], bucket[y], size - n_levels + most
            self.buckets = bucket.astype(np.int32)[part.symbols]
        self.related = np.zeros((size, size), np.bool_)
        self.related[x, y] = True
        counts = np.bincount(self.buckets, minlength=size)
        self.share_passed = counts @ self.related @ counts / len(self.buckets) ** 2


@kernel
def add_along(into: Ints, source: Ints, factors: Floats, weights: Floats, sums: Floats) -> None:
    """For each pair, `sums[into] += factor * weights[source]`."""
    for pair in range(len(into)):
        for k in range(weights.shape[1]):
            sums[into[pair], k] += factors[pair] * weights[source[pair], k]


@kernel
def _search(
    paths: Codes, start: int, blocks: Bits, everyone: Bits, x: Ints, y: Ints
) -> tuple[int, int]:
    """List the pairs of the rows from `start` on, while there is room. Return where both stop."""
    depths = paths.shape[1]
    # Level d holds the non-empty words of the intersection of the row's first d blocks.
    words = np.empty((depths + 1, len(everyone)), np.uint64)
    places = np.empty((depths + 1, len(everyone)), np.uint32)
    sizes = np.zeros(depths + 1, np.int64)
    sizes[0] = len(everyone)
    for w in range(len(everyone)):
        words[0, w], places[0, w] = everyone[w], w
    found = 0
    for row in range(start, len(paths)):
        shared = 0
        while row > start and shared < depths and paths[row, shared] == paths[row - 1, shared]:
            shared += 1
        for d in range(shared, depths):
            block, kept = paths[row, d], ZERO
            for i in range(sizes[d]):
                word = words[d, i] & blocks[block, places[d, i]]
                words[d + 1, kept], places[d + 1, kept] = word, places[d, i]
                kept += np.uint64(word != ZERO)
            sizes[d + 1] = kept
        if row > start and found + 64 * sizes[depths] > len(x):
            return row, found
        for i in range(sizes[depths]):
            word = words[depths, i]
            while word:
                x[found], y[found] = row, 64 * np.int64(places[depths, i]) + lowest_bit(word)
                found += 1
                word &= word - ONE
    return len(paths), found
