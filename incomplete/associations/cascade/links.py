"""The lattice of itemsets, the power of its links, and the choice of rules among them."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from incomplete.associations.cascade.squares import Variables
from incomplete.associations.counting import batches, count_within
from incomplete.associations.itemsets.goal import Goal
from incomplete.associations.itemsets.levelwise import next_candidates
from incomplete.associations.itemsets.supports import reaches
from incomplete.associations.lattice import as_ragged, locate_subsets, singles
from incomplete.errors import LimitError
from incomplete.kernels import Bits, Codes, Floats, Ints, Ragged, kernel
from incomplete.kernels.bitset import count
from incomplete.ruleset.matching import intersect, matching_rows

MOST_SHARES = 2**30  # nodes x values, and an eighth of that for a level with another below it
NO_POWER = 1e-9


class Link(NamedTuple):
    """An item added on a context. Items are numbered as the explanatory variables' values."""

    context: tuple[int, ...]
    added: int


class Lattice:
    """Nodes, the root first, and every link between them with its L-power.

    `levels` hold the other nodes by length. The powers are of `explained`. If those are the
    explanatory variables themselves, a link's power leaves out that of the added item.
    """

    def __init__(
        self, levels: list[Codes], explanatory: Variables, explained: Variables, every: Bits
    ) -> None:
        self.explanatory, self.explained, self.every = explanatory, explained, every
        self.n_rows = count(every)
        self.root = explained.shares_in(every[None])
        self.nodes = as_ragged([np.empty((1, 0), np.int32), *levels])
        squares = [self.root.within().sum(axis=1)]
        powers, uppers = [np.empty(0)], [np.empty(0, np.int64)]
        above, first = np.empty((1, 0), np.int32), 0  # the level above, and its first node
        for level in levels:
            subsets = locate_subsets(above, level)
            level_squares, level_powers = self._measure(above, level, subsets)
            squares.append(level_squares)
            powers.append(level_powers.ravel())
            uppers.append(first + subsets.T.ravel())
            above, first = level, first + len(above)
        sizes = [count_within(level, explanatory.blocks, every[None])[:, 0] for level in levels]
        self.sizes: Ints = np.concatenate([[self.n_rows], *sizes])
        self.squares: Floats = np.concatenate(squares)
        # A link is a place in `nodes.items`: it adds that item to the rest of that node.
        self.powers: Floats = np.concatenate(powers)
        self.uppers: Ints = np.concatenate(uppers)
        self.lowers: Ints = self.nodes.owners

    def _measure(self, above: Codes, level: Codes, subsets: Ints) -> tuple[Floats, Floats]:
        blocks = self.explanatory.blocks
        upper = self.explained.shares(above, blocks) if above.size else self.root
        squares, powers = np.empty(len(level)), np.empty(level.shape)
        for some in batches(len(level), len(self.explained.blocks), 2**17):
            lower = self.explained.shares(level[some], blocks)
            squares[some] = lower.within().sum(axis=1)
            for at, added in enumerate(level[some].T):
                powers[some, at] = self.power(lower.between(upper, subsets[at, some]), added)[0]
        return squares, powers

    def power(self, between: Floats, added: Codes) -> tuple[Floats, Floats]:
        """Links' sums of squares over the other variables, and over the added item's own."""
        own = np.zeros(len(between))
        if self.explained is self.explanatory:
            own = between[np.arange(len(between)), self.explanatory.owners[added]]
        return between.sum(axis=1) - own, own

    def link(self, place: int) -> Link:
        added = int(self.nodes.items[place])
        return Link(tuple(self.nodes.at(self.uppers[place]).tolist()), added)

    def rows_along(self, link: Link) -> Bits:
        """The rows of the root, of the link's upper node and of its lower one."""
        nodes = Ragged.from_lists([(), link.context, (*link.context, link.added)])
        return matching_rows(nodes, self.explanatory.blocks, self.n_rows)

    def above(self, links: Iterable[Link]) -> Lattice:
        """The lattice of just the nodes on the ways from the root to some links."""
        lowers = [sorted((*context, added)) for context, added in links]
        levels = [
            np.array(sorted({s for node in lowers for s in combinations(node, length)}), np.int32)
            for length in range(1, max(map(len, lowers), default=0) + 1)
        ]
        return Lattice(levels, self.explanatory, self.explained, self.every)

    def unexplainable(self) -> float:
        """The sum over rows of the least sum of squares a row, among the nodes that hold it."""
        per_row = self.squares / self.sizes
        order = np.argsort(per_row, kind="stable")
        return float(self._claims(order, 1) @ per_row[order])

    def rule_groups(self, nominate: int, n_groups: int) -> list[list[Link]]:
        """Each row nominates its strongest links, and the best of those cover the rows in turn."""
        ranked = np.argsort(-self.powers.round(9), kind="stable")
        ranked = ranked[self.powers[ranked] > NO_POWER]
        groups: list[list[Link]] = []
        while len(groups) < n_groups and len(ranked):
            chosen = self._cover(ranked[self._claims(self.lowers[ranked], nominate) > 0])
            groups.append([self.link(place) for place in chosen])
            ranked = ranked[~np.isin(ranked, chosen)]
        return groups

    def _cover(self, nominated: Ints) -> list[int]:
        lowers = self.lowers[nominated]
        rows = matching_rows(self.nodes.take(lowers), self.explanatory.blocks, self.n_rows)
        per_row, uncovered = self.powers[nominated] / self.sizes[lowers], self.every.copy()
        chosen = []
        while (new := count_within(singles(len(rows)), rows, uncovered[None])[:, 0]).any():
            best = np.argmax((per_row * new / (per_row * new).max()).round(9))
            chosen.append(int(nominated[best]))
            uncovered &= ~rows[best]
        return chosen

    def _claims(self, order: Ints, a_row: int) -> Ints:
        """How many rows each node in turn gets, if a row goes to the first `a_row` that hold it."""
        claims = np.zeros(len(order), np.int64)
        wanting = np.tile(self.every, (a_row, 1))
        for some in batches(len(order), 4 * len(self.every), 2**24):
            if wanting[-1].any():
                _claim(self.nodes, order[some], self.explanatory.blocks, wanting, claims[some])
        return claims


def frequent_nodes(
    explanatory: Variables, n_values: int, every: Bits, goal: Goal
) -> Iterator[Codes]:
    """Apriori's levels, in order of columns and values, which is how ties are settled."""
    columns, n_rows = explanatory.owners.astype(np.int32), count(every)
    candidates: Iterable[Codes] = [singles(len(columns))]
    sizes: list[int] = []
    while True:
        parts = []
        sizes.append(0)
        for nodes in candidates:
            rows = count_within(nodes, explanatory.blocks, every[None])[:, 0]
            parts.append(nodes[reaches(rows / n_rows, goal.min_support)])
            sizes[-1] += len(parts[-1])
            _check_size(sizes, n_values, goal.max_itemsets)
        if not sizes[-1]:
            return
        yield (level := np.concatenate(parts))
        if len(sizes) == goal.max_length:
            return
        candidates = next_candidates(level, columns, goal)


def _check_size(level_sizes: list[int], n_values: int, max_itemsets: int) -> None:
    n_nodes = sum(level_sizes)
    held = max(level_sizes[:-1], default=0) if level_sizes[-1] else 0
    if n_nodes > max_itemsets:
        limit = f"{max_itemsets:,} itemsets (max_itemsets)"
    elif max(n_nodes, 8 * held) * n_values > MOST_SHARES:
        limit = f"nodes for {n_values:,} values to explain"
    else:
        return
    raise LimitError(
        f"The cascade passes the limit of {limit} at length {len(level_sizes)}. Lower max_length, "
        "raise min_support, or leave out the columns with most values."
    )


@kernel
def _claim(nodes: Ragged, order: Ints, blocks: Bits, wanting: Bits, claims: Ints) -> None:
    """`wanting[t]` holds the rows that have been claimed at most t times."""
    rows = np.empty(wanting.shape[1], np.uint64)
    for at in range(len(order)):
        intersect(nodes, order[at], blocks, wanting[-1], rows)
        claims[at] = count(rows)
        if claims[at]:
            for w in range(len(rows)):
                for t in range(len(wanting) - 1, 0, -1):
                    wanting[t, w] &= ~rows[w] | wanting[t - 1, w]
                wanting[0, w] &= ~rows[w]
