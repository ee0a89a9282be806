"""The search for related rows, for any relation and without an n x n matrix.

Equal rows are merged and the rest sorted. A row's neighbourhood is the intersection of one bit
set an attribute. Rows next to each other begin alike, so they share the first intersections, and
these soon have so few words left that the rest cost almost nothing.

With many gaps a fixed share of all pairs is related. Most questions need only a witness, though,
and the rows with most gaps are witnesses for nearly all others, so those are tried first.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incomplete.kernels import Bits, Bools, Codes, Floats, Ints, kernel
from incomplete.kernels.bitset import ONE, ZERO, lowest_bit, n_words, pack, unite_rows
from incomplete.kernels.grouping import group_rows
from incomplete.relations.cells import AttributeRelation
from incomplete.relations.degrees import DegreeTable, tabulate
from incomplete.relations.sieve import Sieve
from incomplete.table import Table

if TYPE_CHECKING:
    from incomplete.relations.base import Relation

Pairs = tuple[Ints, Ints, Floats]

_PAIRS_AT_ONCE = 2**15  # which stay in the processor's cache
_WORDS_AT_ONCE = 2**22  # keeps a kernel call short, for Ctrl-C and for callers that stop early
_BLOCKS = 2048  # bit sets in all; beyond it, levels share one
_FEW_PAIRS = 2**16  # are listed sooner than a way round them is prepared
_TIER_GROWTH = 4


class Neighbourhoods:
    """Who is related to whom. Rows with the same symbols form a group, and pairs are of groups."""

    def __init__(
        self,
        relation: "Relation",
        table: Table,
        parts: Sequence[AttributeRelation],
        merge: bool = True,
    ):
        self._relation, self._table, self._parts = relation, table, parts
        most = max(64, _BLOCKS // max(1, len(parts)))
        sieves = [
            Sieve.of(part, attribute.n_levels, most)
            for part, attribute in zip(parts, table.attributes, strict=True)
        ]
        shares = [sieve.share_passed for sieve in sieves]
        self._sieves = [sieves[a] for a in np.argsort(shares, kind="stable")]
        self._coarse = [sieve.part for sieve in self._sieves if sieve.sure]
        keys = [sieve.buckets for sieve in self._sieves] + [part.symbols for part in self._coarse]
        keys += [] if merge else [np.arange(table.n_rows, dtype=np.int32)]
        self.groups, self.examples = group_rows(keys, table.n_rows)
        self._expected_pairs = prod(shares) * self.n_groups**2  # if the columns are independent

    @property
    def n_groups(self) -> int:
        return len(self.examples)

    def pairs(self) -> Iterator[Pairs]:
        """Arrays x, y and degree, for y in the neighbourhood of x, a batch at a time.

        A group is paired with itself at the degree of two different rows in it.
        """
        everyone = np.ones((self.n_groups, 1), np.bool_)
        return self.witnesses(everyone, everyone, settles=False)

    def witnesses(
        self, seeks: Bools, offers: Bools, *, settles: bool = True, inverse: bool = False
    ) -> Iterator[Pairs]:
        """The pairs in which y offers something that x seeks. Both arrays are groups x things.

        If it `settles`, the caller clears in `seeks` what each batch has answered, and is spared
        most further pairs for it. With `inverse`, x is in the neighbourhood of y.
        """
        sieves = [sieve.inverse() for sieve in self._sieves] if inverse else self._sieves
        paths = _paths(sieves, self.examples)
        offering = np.flatnonzero(any_by_row(offers))
        for tier in self._tiers(sieves, offering) if settles else [offering]:
            if not seeks.any():
                return
            candidates = _candidates(sieves, tier, self.examples[tier], offers)
            for x, y, n_sure in _batches(paths, seeks, candidates):
                pairs = self._confirm(*((y, x) if inverse else (x, y)), n_sure)
                yield (pairs[1], pairs[0], pairs[2]) if inverse else pairs

    def reaches(self, flags: Bools, inverse: bool = False) -> Bools:
        """For each row, which of `flags` (rows x k) some row in its neighbourhood has.

        With `inverse`, it is some row whose neighbourhood it is in. The relation must be crisp.
        """
        offers = self.any_in_group(flags)
        reached = offers.copy()
        if self._relation.overrides("admits"):  # which may part even equal rows
            reached[:] = False
        seeks = ~reached & any_by_row(offers.T)
        for x, y, _ in self.witnesses(seeks, offers, inverse=inverse):
            _settle(x, y, offers, reached, seeks)
        return reached.take(self.groups, axis=0)

    def sums(self, weights: NDArray[Any]) -> Floats:
        """For each row, `weights` (rows x k) summed over its neighbourhood."""
        grouped = self.sum_by_group(weights)
        sums = np.zeros_like(grouped)
        for x, y, degrees in self.pairs():
            add_along(x, y, degrees, grouped, sums)
        return sums.take(self.groups, axis=0)

    def sum_by_group(self, weights: NDArray[Any]) -> Floats:
        """Sum rows x k into groups x k."""
        sums = np.zeros((self.n_groups, weights.shape[1]))
        rows = np.arange(len(weights))
        add_along(self.groups, rows, np.ones(len(rows)), np.ascontiguousarray(weights, float), sums)
        return sums

    def any_in_group(self, flags: Bools) -> Bools:
        return self.sum_by_group(flags) > 0

    def _tiers(self, sieves: Sequence[Sieve], groups: Ints) -> list[Ints]:
        """The groups, the most popular first, in tiers that should each give a row a few more."""
        if self._expected_pairs < max(_FEW_PAIRS, self.n_groups) or not sieves:
            return [groups]
        popularity = reduce(np.multiply, (s.popularity(self.examples[groups]) for s in sieves))
        order = np.argsort(-popularity)
        neighbours = np.cumsum(popularity[order]).clip(1)
        tier = (np.log(neighbours) / np.log(_TIER_GROWTH)).astype(np.int64)
        return [
            np.sort(each) for each in np.split(groups[order], np.flatnonzero(np.diff(tier)) + 1)
        ]

    @cached_property
    def _factors(self) -> Sequence[AttributeRelation | DegreeTable]:
        """By group, what gives the degrees of a graded relation."""
        parts = [part.take(self.examples) for part in self._parts]
        few = self._expected_pairs < _FEW_PAIRS
        return parts if few else tabulate(parts, self._relation.combine)

    def _confirm(self, x: Ints, y: Ints, n_sure: int) -> Pairs:
        """Drop the pairs that only seemed related, and find the degrees of the rest."""
        for part in self._coarse:
            doubtful = x[n_sure:], y[n_sure:]
            related = part.between(*(self.examples[each] for each in doubtful)) > 0
            end = n_sure + np.count_nonzero(related)
            x[n_sure:end], y[n_sure:end] = (each[related] for each in doubtful)
            x, y = x[:end], y[:end]
        degrees = np.ones(len(x))
        if self._relation.overrides("admits"):
            degrees *= self._relation.admits(self._table, self.examples[x], self.examples[y])
        for factor in self._factors if self._relation.graded else ():
            degrees = self._relation.combine(degrees, factor.between(x, y))
        related = degrees > 0
        return (x, y, degrees) if related.all() else (x[related], y[related], degrees[related])


def any_by_row(flags: Bools) -> Bools:
    """`flags.any(axis=1)`, which is slow on short rows."""
    return flags @ np.ones(flags.shape[1], np.bool_)


class _Candidates(NamedTuple):
    """Some groups, and bit sets over them."""

    groups: Ints
    blocks: Bits  # by bucket those that it may be related to, and then those that it surely is
    offering: Bits  # by thing sought
    everyone: Bits
    n_sieves: int


def _layers(sieves: Sequence[Sieve]) -> Iterator[tuple[Sieve, int, tuple[Ints, Ints]]]:
    """Each set of pairs of buckets, with its sieve and the place of its first block."""
    start = 0
    for sieve, pairs in [(s, s.possible) for s in sieves] + [(s, s.sure) for s in sieves if s.sure]:
        yield sieve, start, pairs
        start += len(sieve.sizes)


def _paths(sieves: Sequence[Sieve], rows: Ints) -> Codes:
    """Rows x layers: the block of each."""
    layers = list(_layers(sieves))
    paths = np.empty((len(rows), len(layers)), np.int32)
    for depth, (sieve, start, _) in enumerate(layers):
        paths[:, depth] = start + sieve.buckets.take(rows)
    return paths


def _candidates(sieves: Sequence[Sieve], groups: Ints, rows: Ints, offers: Bools) -> _Candidates:
    layers = list(_layers(sieves))
    n_blocks = sum(len(sieve.sizes) for sieve, _, _ in layers)
    blocks = np.zeros((n_blocks, n_words(len(groups))), np.uint64)
    for sieve, start, (x, y) in layers:
        unite_rows(sieve.buckets.take(rows), len(sieve.sizes), start + x, y, blocks)
    offering, everyone = pack(offers.take(groups, axis=0).T), pack(np.ones(len(groups), np.bool_))
    return _Candidates(groups, blocks, offering, everyone, len(sieves))


def _batches(paths: Codes, seeks: Bools, among: _Candidates) -> Iterator[tuple[Ints, Ints, int]]:
    """Pairs x and y that pass every sieve, and how many at the front are sure to be related."""
    room = min(len(paths) * len(among.groups), _PAIRS_AT_ONCE) + 64 * len(among.everyone)
    start = 0
    while start < len(paths):
        pairs = np.empty((2, room), np.int64)
        start, n_sure, n_doubtful = _search(paths, seeks, start, among, _WORDS_AT_ONCE, pairs)
        end = n_sure + n_doubtful
        pairs[:, n_sure:end] = pairs[:, room - n_doubtful :]
        if end:
            yield pairs[0, :end], pairs[1, :end], n_sure


@kernel
def add_along(into: Ints, source: Ints, factors: Floats, weights: Floats, sums: Floats) -> None:
    """For each pair, `sums[into] += factor * weights[source]`."""
    for k in range(weights.shape[1]):
        total = 0.0  # over a run of pairs with one `into`
        for pair in range(len(into)):
            total += factors[pair] * weights[source[pair], k]
            if pair + 1 == len(into) or into[pair + 1] != into[pair]:
                sums[into[pair], k] += total
                total = 0.0


@kernel
def _settle(x: Ints, y: Ints, offers: Bools, reached: Bools, seeks: Bools) -> None:
    for pair in range(len(x)):
        for k in range(offers.shape[1]):
            reached[x[pair], k] |= offers[y[pair], k]
            seeks[x[pair], k] &= not offers[y[pair], k]


@kernel
def _search(
    paths: Codes, seeks: Bools, start: int, among: _Candidates, most_work: int, pairs: Ints
) -> tuple[int, int, int]:
    """List the pairs of the groups from `start` on: sure ones from the front, others from the back.

    Return the group at which room or time ran out, and the number of each kind of pair.
    """
    groups, blocks, offering, everyone, depths = among
    x, y = pairs[0], pairs[1]
    # Level d holds the non-empty words of the intersection of the row's first d blocks.
    words = np.empty((depths + 1, len(everyone)), np.uint64)
    places = np.empty((depths + 1, len(everyone)), np.uint32)
    sizes, sought = np.zeros(depths + 1, np.int64), np.empty(seeks.shape[1], np.uint32)
    sizes[0] = len(everyone)
    for w in range(len(everyone)):
        words[0, w], places[0, w] = everyone[w], w
    front, back, work, last = 0, len(x), 0, -1
    for row in range(start, len(paths)):
        n_sought = 0
        for k in range(len(sought)):
            sought[n_sought] = k
            n_sought += seeks[row, k]
        if n_sought == 0:
            continue
        shared = 0
        while last >= 0 and shared < depths and paths[row, shared] == paths[last, shared]:
            shared += 1
        for d in range(shared, depths):
            block, kept = np.uint32(paths[row, d]), ZERO
            for i in range(sizes[d]):
                word = words[d, i] & blocks[block, places[d, i]]
                words[d + 1, kept], places[d + 1, kept] = word, places[d, i]
                kept += np.uint64(word != ZERO)
            sizes[d + 1] = kept
            work += sizes[d]
        if last >= 0 and (front + 64 * sizes[depths] > back or work > most_work):
            return row, front, len(x) - back
        last = row
        work += sizes[depths] * n_sought
        for i in range(sizes[depths]):
            place, wanted = places[depths, i], ZERO
            for k in range(n_sought):
                wanted |= offering[sought[k], place]
            word = sure = words[depths, i] & wanted
            for d in range(depths, paths.shape[1]):
                sure &= blocks[np.uint32(paths[row, d]), place]
            doubtful = word & ~sure
            while sure:
                x[front], y[front] = row, groups[64 * np.int64(place) + lowest_bit(sure)]
                front += 1
                sure &= sure - ONE
            while doubtful:
                back -= 1
                x[back], y[back] = row, groups[64 * np.int64(place) + lowest_bit(doubtful)]
                doubtful &= doubtful - ONE
    return len(paths), front, len(x) - back
