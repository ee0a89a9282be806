"""A relation as bit sets, and the pairs of rows that pass them all.

A row's neighbourhood is the intersection of one bit set an attribute. Sorted rows begin like their
neighbours, so they share the first intersections, and these soon have so few words left that the
rest cost almost nothing.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from incomplete.kernels import Bits, Bools, Codes, Floats, Ints, Positions, kernel
from incomplete.kernels.bitset import ONE, ZERO, lowest_bit, n_words, pack, unite_rows
from incomplete.relations.cells import AttributeRelation

_PAIRS_AT_ONCE = 2**15  # which stay in the processor's cache
_WORDS_AT_ONCE = 2**22  # keeps a kernel call short, for Ctrl-C and for callers that stop early


class Sieve(NamedTuple):
    """An attribute's symbols in buckets. A pair of those is `possible` if any symbols are related.

    If a bucket holds several symbols the sieve is coarse, and `sure` lists the pairs of buckets
    in which all are related. Only the rows of the other pairs then need a closer look.
    """

    part: AttributeRelation
    buckets: Codes  # by row
    sizes: Ints  # the rows in each bucket
    possible: tuple[Ints, Ints]
    sure: tuple[Ints, Ints] | None

    @classmethod
    def of(cls, part: AttributeRelation, n_levels: int, most: int) -> Sieve:
        """With the levels in at most `most` buckets. Any other symbol has one to itself."""
        counts = part.counts
        x, y, _ = part.pairs_among(counts > 0)
        if n_levels <= most:
            return cls(part, part.symbols, counts, (x, y), None)
        symbol = np.arange(len(counts))
        bucket = np.where(symbol < n_levels, symbol * most // n_levels, symbol - n_levels + most)
        widths = np.bincount(bucket[counts > 0], minlength=bucket[-1] + 1)
        related = np.bincount(bucket[x] * len(widths) + bucket[y])
        pairs = np.flatnonzero(related)
        x, y = np.divmod(pairs, len(widths))
        sure = related[pairs] == widths[x] * widths[y]
        buckets, sizes = bucket.astype(np.int32).take(part.symbols), np.bincount(bucket, counts)
        return cls(part, buckets, sizes.astype(np.int64), (x, y), (x[sure], y[sure]))

    def inverse(self) -> Sieve:
        """The same with the buckets of each pair swapped."""
        return self._replace(possible=self.possible[::-1], sure=self.sure and self.sure[::-1])

    @property
    def share_passed(self) -> float:
        """The share of all pairs of rows."""
        x, y = self.possible
        return float(self.sizes[x] @ self.sizes[y]) / len(self.buckets) ** 2

    def popularity(self, rows: Ints) -> Floats:
        """For each of `rows`, the share of all rows that let it pass."""
        x, y = self.possible
        shares = np.bincount(y, self.sizes[x], len(self.sizes)) / len(self.buckets)
        return shares[self.buckets[rows]]


class _Candidates(NamedTuple):
    """Some groups, and bit sets over them."""

    groups: Ints
    blocks: Bits  # by layer and bucket
    offering: Bits  # by thing sought
    everyone: Bits
    n_sieves: int


def paths_of(sieves: Sequence[Sieve], rows: Ints) -> Codes:
    """Rows x layers: the block of each."""
    layers = list(_layers(sieves))
    paths = np.empty((len(rows), len(layers)), np.int32)
    for depth, (sieve, start, _) in enumerate(layers):
        paths[:, depth] = start + sieve.buckets.take(rows)
    return paths


def sift(
    sieves: Sequence[Sieve], paths: Codes, seeks: Bools, offers: Bools, groups: Ints, rows: Ints
) -> Iterator[tuple[Ints, Ints, int]]:
    """Batches of pairs x and y that pass every sieve, and how many at the front are sure.

    Each y is one of `groups`, whose examples are `rows`, and offers something that x seeks.
    """
    layers = list(_layers(sieves))
    n_blocks = sum(len(sieve.sizes) for sieve, _, _ in layers)
    blocks = np.zeros((n_blocks, n_words(len(groups))), np.uint64)
    for sieve, first, (x, y) in layers:
        unite_rows(sieve.buckets.take(rows), len(sieve.sizes), first + x, y, blocks)
    offering, everyone = pack(offers.take(groups, axis=0).T), pack(np.ones(len(groups), np.bool_))
    among = _Candidates(groups, blocks, offering, everyone, len(sieves))
    start, room = 0, min(len(paths) * len(groups), _PAIRS_AT_ONCE) + 64 * len(everyone)
    while start < len(paths):
        pairs = np.empty((2, room), np.int64)
        start, n_sure, back = _search(paths, seeks, start, among, _WORDS_AT_ONCE, pairs)
        if end := n_sure + room - back:
            pairs[:, n_sure:end] = pairs[:, back:]
            yield pairs[0, :end], pairs[1, :end], n_sure


def _layers(sieves: Sequence[Sieve]) -> Iterator[tuple[Sieve, int, tuple[Ints, Ints]]]:
    """The possible pairs of every sieve and then the sure ones, each with its first block."""
    start = 0
    for sieve, pairs in [(s, s.possible) for s in sieves] + [(s, s.sure) for s in sieves if s.sure]:
        yield sieve, start, pairs
        start += len(sieve.sizes)


@kernel
def _search(
    paths: Codes, seeks: Bools, start: int, among: _Candidates, most_work: int, pairs: Ints
) -> tuple[int, int, int]:
    """List the pairs of each x from `start` on: sure ones from the front, others from the back.

    Return the x at which room or time ran out, and where the two lists end.
    """
    groups, blocks, offering, everyone, depths = among
    # Level d holds the non-empty words of the intersection of the first d blocks of x.
    words = np.empty((depths + 1, len(everyone)), np.uint64)
    places = np.empty((depths + 1, len(everyone)), np.uint32)
    sizes, sought = np.zeros(depths + 1, np.int64), np.empty(seeks.shape[1], np.uint32)
    sizes[0] = len(everyone)
    for w in range(len(everyone)):
        words[0, w], places[0, w] = everyone[w], w
    front, back, work, last = 0, pairs.shape[1], 0, -1
    for x in range(start, len(paths)):
        n_sought = 0
        for k in range(len(sought)):
            sought[n_sought] = k
            n_sought += seeks[x, k]
        if n_sought == 0:
            continue
        shared = 0
        while last >= 0 and shared < depths and paths[x, shared] == paths[last, shared]:
            shared += 1
        for d in range(shared, depths):
            sizes[d + 1] = _intersect(words, places, d, sizes[d], blocks, np.uint32(paths[x, d]))
            work += sizes[d]
        if last >= 0 and (front + 64 * sizes[depths] > back or work > most_work):
            return x, front, back
        last, work = x, work + sizes[depths] * n_sought
        for i in range(sizes[depths]):
            place, wanted = places[depths, i], ZERO
            for k in range(n_sought):
                wanted |= offering[sought[k], place]
            word = sure = words[depths, i] & wanted
            for d in range(depths, paths.shape[1]):
                sure &= blocks[np.uint32(paths[x, d]), place]
            front = _list(x, sure, place, groups, pairs, front, 1)
            back = _list(x, word & ~sure, place, groups, pairs, back - 1, -1) + 1
    return len(paths), front, back


@kernel
def _intersect(
    words: Bits, places: Positions, d: int, size: int, blocks: Bits, block: np.uint32
) -> np.uint64:
    """Make level d + 1 from level d and a block, and return its size."""
    kept = ZERO
    for i in range(size):
        word = words[d, i] & blocks[block, places[d, i]]
        words[d + 1, kept], places[d + 1, kept] = word, places[d, i]
        kept += np.uint64(word != ZERO)
    return kept


@kernel
def _list(
    x: int, word: np.uint64, place: int, groups: Ints, pairs: Ints, at: int, step: int
) -> int:
    """Pair x with the groups in a word. Return where the next pair goes."""
    while word:
        pairs[0, at], pairs[1, at] = x, groups[64 * np.int64(place) + lowest_bit(word)]
        at += step
        word &= word - ONE
    return at
