"""Counting conflicts where the relation is an equivalence, so that a column only splits groups."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from incomplete.kernels import Bools, Codes, Ints, Positions, kernel
from incomplete.kernels.grouping import group_rows
from incomplete.relations.cells import AttributeRelation

_MANY_ROWS = 4096  # on fewer, a kernel for counting alone does not repay its compilation


class Demands(NamedTuple):
    """By distinct row: see `Conflicts`."""

    classes: Positions
    copies: Codes
    watched: Bools  # rows x classes
    allowed: Ints  # the watched rows that all the columns together let in


class Labels(NamedTuple):
    """Numbers below `size` that name the classes of an equivalence."""

    by_row: Positions
    size: int


class Partition(NamedTuple):
    pairs: int  # of rows that share a group but must not
    spoilt: int  # the rows that those pairs fail
    rows: Positions  # those of groups that hold a conflict
    groups: Labels  # beside `rows`


class Partitions:
    def __init__(self, labels: list[Labels | None], demands: Demands):
        self._labels, self._demands = labels, demands
        rows = np.arange(len(demands.classes), dtype=np.uint32)
        alike = Labels(np.zeros_like(rows), 1)
        self._path = [(-1, self._split(Partition(0, 0, rows, alike), alike))]

    def __call__(self, columns: Sequence[int]) -> Partition:
        """Split by each column that has labels, starting from what the last call has in common."""
        splitting = [(a, labels) for a in columns if (labels := self._labels[a]) is not None]
        for depth, (a, labels) in enumerate(splitting, 1):
            last = self._path[depth - 1][1]
            if last.pairs == 0:
                return last
            if depth == len(self._path) or self._path[depth][0] != a:
                self._path[depth:] = [(a, self._split(last, labels))]
        return self._path[len(splitting)][1]

    def pairs_with(self, columns: Sequence[int], a: int) -> int:
        """The pairs left if column `a` were added. Counting them is quicker than splitting."""
        last, labels = self(columns), self._labels[a]
        n_tallies = last.groups.size * self._demands.watched.shape[1]
        if labels is None or len(last.rows) < max(_MANY_ROWS, n_tallies * labels.size // 2):
            return self([*columns, a]).pairs
        return _count_pairs(last.rows, last.groups, labels, self._demands)

    def _split(self, last: Partition, labels: Labels) -> Partition:
        rows, groups = last.rows, last.groups
        if groups.size * labels.size > 16 * len(rows) + 2**16:  # too many combinations to list
            both = [groups.by_row.view(np.int32), labels.by_row[rows].view(np.int32)]
            groups = Labels(group_rows(both, len(rows))[0].astype(np.uint32), len(rows))
            labels = Labels(np.zeros_like(labels.by_row), 1)
        kept = np.empty((2, len(rows)), np.uint32)
        size, n_groups, pairs, spoilt = _split_groups(rows, groups, labels, self._demands, kept)
        return Partition(pairs, spoilt, kept[0, :size], Labels(kept[1, :size], n_groups))


def equivalence(part: AttributeRelation) -> Labels | None:
    """If the relation is an equivalence on these rows, each cell's class of it."""
    x, y, _ = part.pairs_among(occurring := part.counts > 0)
    label = np.arange(len(occurring), dtype=np.int32)
    np.minimum.at(label, x, y)
    sizes = np.bincount(label[occurring])
    if (label[x] != label[y]).any() or len(x) != sizes @ sizes:
        return None
    return Labels(label.take(part.symbols).view(np.uint32), len(sizes))


@kernel
def _count_pairs(rows: Positions, groups: Labels, labels: Labels, demands: Demands) -> int:
    classes, copies, watched, allowed = demands
    held = np.zeros((groups.size, labels.size, watched.shape[1]), np.int64)
    watching = np.zeros((groups.size, labels.size, watched.shape[1]), np.int64)
    pairs = 0
    for i in range(len(rows)):
        row = rows[i]
        group, label, size = groups.by_row[i], labels.by_row[row], copies[row]
        held[group, label, classes[row]] += size
        for k in range(watched.shape[1]):
            watching[group, label, k] += size * watched[row, k]
        pairs -= size * allowed[row]
    for place in range(held.size):
        pairs += int(held.flat[place] * watching.flat[place])
    return pairs


@kernel
def _split_groups(
    rows: Positions, groups: Labels, labels: Labels, demands: Demands, kept: Positions
) -> tuple[int, int, int, int]:
    """Split by `labels`. `kept` gets the rows of groups still in conflict, and their groups."""
    classes, copies, watched, allowed = demands
    slots = np.zeros((groups.size, labels.size), np.uint32)
    counts = np.zeros((min(slots.size, len(rows)) + 1, watched.shape[1]), np.int32)
    kept_rows, split = kept[0], kept[1]
    n_groups = np.uint32(0)
    for i in range(len(rows)):
        row = rows[i]
        slot = slots[groups.by_row[i], labels.by_row[row]]
        n_groups += np.uint32(slot == 0)
        slot = slot if slot else np.uint32(n_groups)
        slots[groups.by_row[i], labels.by_row[row]] = split[i] = slot
        counts[slot, classes[row]] += copies[row]
    in_conflict = np.zeros(n_groups + 1, np.bool_)
    pairs, spoilt = 0, 0
    for i in range(len(rows)):
        row = rows[i]
        gained = -allowed[row]
        for k in range(watched.shape[1]):
            gained += watched[row, k] * counts[split[i], k]
        pairs += gained * copies[row]
        spoilt += (gained > 0) * copies[row]
        in_conflict[split[i]] |= gained > 0
    size = 0
    for i in range(len(rows)):
        kept_rows[size], split[size] = rows[i], split[i]
        size += in_conflict[split[i]]
    return size, len(in_conflict), pairs, spoilt
