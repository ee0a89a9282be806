"""The searches that count candidates in passes: Apriori, and Dynamic Itemset Counting."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from incomplete.associations.itemsets.blocks import Blocks
from incomplete.associations.itemsets.goal import Goal
from incomplete.associations.itemsets.rows import Items, Rows
from incomplete.associations.itemsets.supports import join_tallies, reaches
from incomplete.associations.lattice import Joins, Level, locate, singles
from incomplete.kernels import Bools, Codes, Floats, Ints

_SETS_A_PASS = 2**22


def refuse_long_sets(blocks: Blocks[Rows], items: Items, goal: Goal) -> None:
    """Grow one set greedily. If its subsets alone pass the limit, the search need not start."""
    if goal.too_long > min(goal.max_length, len(np.unique(items.columns))):
        return
    itemsets = singles(len(items))
    for _ in range(goal.too_long):
        tallies = blocks.total(partial(goal.support.tally, itemsets))
        viable = goal.viable(tallies, items.n_rows)
        if not viable.any():
            return
        best = itemsets[viable][tallies[viable, 0].argmax()]
        others = itemsets[viable, -1:]
        others = others[items.columns[others[:, 0]] != items.columns[best[-1]]]
        itemsets = np.hstack([np.tile(best, (len(others), 1)), others])
    raise goal.too_many()


def apriori(blocks: Blocks[Rows], items: Items, goal: Goal) -> tuple[list[Level], int]:
    """Agrawal and Srikant's search, and its passes: one a length, unless candidates abound."""
    levels: list[Level] = []
    waiting: Iterable[Codes] = [singles(len(items))]
    n_kept = passes = 0
    while True:
        parts = []
        for itemsets in _gathered(waiting):
            tallies = blocks.total(partial(goal.support.tally, itemsets))
            viable = goal.viable(tallies, items.n_rows)
            parts.append(Level(itemsets[viable], tallies[viable]))
            n_kept, passes = n_kept + int(viable.sum()), passes + 1
            goal.check(n_kept)
        if not any(len(part.itemsets) for part in parts):
            break
        levels.append(Level(*map(np.concatenate, zip(*parts, strict=True))))
        if len(levels) == goal.max_length:
            break
        waiting = next_candidates(levels[-1].itemsets, items.columns, goal)
    return levels, passes


def next_candidates(itemsets: Codes, columns: Codes, goal: Goal) -> Iterator[Codes]:
    """The sets one item longer whose subsets are all in `itemsets`, in sorted batches."""
    joins = Joins(itemsets, columns)
    goal.check(0, joins.most // 10)  # those that are thrown away cost time, but no memory
    return joins.candidates()


def _gathered(batches: Iterable[Codes]) -> Iterator[Codes]:
    """Fewer, larger batches, since each costs a pass."""
    held: list[Codes] = []
    for batch in batches:
        held += [batch] if len(batch) else []
        if sum(map(len, held)) >= _SETS_A_PASS:
            yield np.concatenate(held)
            held = []
    if held:
        yield np.concatenate(held)


@dataclass
class _Counters:
    """The itemsets of one length that are being counted, or have been."""

    itemsets: Codes
    tallies: Floats
    unseen: Ints  # the rows that each has yet to see
    marked: Bools  # whether its supersets are worth counting

    def count(self, rows: Rows, goal: Goal, n_rows: int) -> bool:
        """Count a block, and tell whether that marked an itemset."""
        counting = np.flatnonzero(self.unseen)
        if not len(counting):
            return False
        self.tallies[counting] += goal.support.tally(self.itemsets[counting], rows)
        self.unseen[counting] -= rows.n_rows
        tallies = self.tallies[counting]
        enough = reaches(tallies[:, 0] / n_rows, goal.min_support)
        marked = np.where(self.unseen[counting] > 0, enough, goal.viable(tallies, n_rows))
        fresh = counting[marked & ~self.marked[counting]]
        self.marked[fresh] = True
        return len(fresh) > 0

    @classmethod
    def start(cls, itemsets: Codes, n_tallies: int, n_rows: int) -> _Counters:
        n = len(itemsets)
        return cls(itemsets, np.zeros((n, n_tallies)), np.full(n, n_rows), np.zeros(n, np.bool_))

    def take_over(self, earlier: _Counters) -> None:
        (at,) = locate(self.itemsets, earlier.itemsets, np.arange(self.itemsets.shape[1])[None])
        self.tallies[at], self.unseen[at] = earlier.tallies, earlier.unseen
        self.marked[at] = earlier.marked


def dic(blocks: Blocks[Rows], items: Items, goal: Goal) -> tuple[list[Level], float]:
    """Brin and others' search, which starts counting a set as soon as its subsets look frequent.

    It goes round the blocks until every counter has seen each row once, and returns the passes.
    """
    counters: list[_Counters] = []
    n_read = 0
    for rows in (rows for _ in count() for rows in blocks if rows.n_rows):
        if not counters:
            n_tallies = join_tallies(goal.support, []).shape[1]
            counters = [_Counters.start(singles(len(items)), n_tallies, items.n_rows)]
        n_read += rows.n_rows
        grown = [k for k, level in enumerate(counters) if level.count(rows, goal, items.n_rows)]
        goal.check(sum(int(level.marked.sum()) for level in counters))
        for k in grown:
            if k + 1 < goal.max_length:
                _start_supersets(counters, k, items, goal)
        if not any(level.unseen.any() for level in counters):
            break
    kept = [(level, goal.viable(level.tallies, items.n_rows)) for level in counters]
    levels = [Level(level.itemsets[at], level.tallies[at]) for level, at in kept if at.any()]
    return levels, n_read / items.n_rows


def _start_supersets(counters: list[_Counters], k: int, items: Items, goal: Goal) -> None:
    level, batches = counters[k], []
    n_counted = sum(len(each.itemsets) for at, each in enumerate(counters) if at != k + 1)
    for batch in next_candidates(level.itemsets[level.marked], items.columns, goal):
        batches.append(batch)
        goal.check(0, n_counted := n_counted + len(batch))
    longer = _Counters.start(np.concatenate(batches), level.tallies.shape[1], items.n_rows)
    if k + 1 < len(counters):
        longer.take_over(counters[k + 1])
    counters[k + 1 : k + 2] = [longer]
