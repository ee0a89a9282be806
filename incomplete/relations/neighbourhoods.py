"""The search for related rows, for any relation and without an n x n matrix.

Equal rows are merged, the rest are sorted and sifted, and doubtful pairs are checked one by one.

With many gaps a fixed share of all pairs is related. Most questions need only a witness, though,
and the rows with most gaps are witnesses for nearly all others, so those are tried first.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from incomplete.kernels import Bools, Floats, Ints, kernel
from incomplete.kernels.grouping import group_rows
from incomplete.relations.cells import AttributeRelation
from incomplete.relations.degrees import DegreeTable, tabulate
from incomplete.relations.sieve import Sieve, paths_of, sift
from incomplete.table import Table

if TYPE_CHECKING:
    from incomplete.relations.base import Relation

Pairs = tuple[Ints, Ints, Floats]

_BLOCKS = 2048  # bit sets in all; beyond it, levels share one
_FEW_PAIRS = 2**16  # are listed sooner than a way round them is prepared
_TIER_GROWTH = 4


class Neighbourhoods:
    """Who is related to whom. Rows with the same symbols form a group, and pairs are of groups."""

    def __init__(
        self,
        relation: Relation,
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
        paths = paths_of(sieves, self.examples)
        offering = np.flatnonzero(any_by_row(offers))
        for tier in self._tiers(sieves, offering) if settles else [offering]:
            if not seeks.any():
                return
            for x, y, n_sure in sift(sieves, paths, seeks, offers, tier, self.examples[tier]):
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
        seeks = ~reached & offers.any(axis=0)
        for x, y, _ in self.witnesses(seeks, offers, inverse=inverse):
            pairs, k = _places(offers.take(y, axis=0))
            reached[x[pairs], k], seeks[x[pairs], k] = True, False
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
        """Join rows x k into groups x k."""
        joined = np.zeros((self.n_groups, flags.shape[1]), np.bool_)
        rows, k = _places(flags)
        joined[self.groups[rows], k] = True
        return joined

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


def _places(flags: Bools) -> tuple[Ints, Ints]:
    """`np.nonzero`, which is slow on two axes."""
    return np.divmod(np.flatnonzero(flags), flags.shape[1])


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
