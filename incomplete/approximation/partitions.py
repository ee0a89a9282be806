"""Counting conflicts where the relation is an equivalence, so that a column only splits groups."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incomplete.kernels import Bools, Codes, Ints, kernel
from incomplete.kernels.grouping import group_rows
from incomplete.relations.cells import AttributeRelation

Rows = NDArray[np.uint32]  # unsigned, so that kernels index without a test for negatives


class Demands(NamedTuple):
    """By distinct row: see `Conflicts`."""

    classes: Rows
    copies: Codes
    watched: Bools  # rows x classes
    allowed: Ints  # the watched rows that all the columns together let in


class Partition(NamedTuple):
    pairs: int  # of rows that share a group but must not
    spoilt: int  # the rows that those pairs fail
    rows: Rows  # those of groups that hold a conflict
    groups: Rows


class Partitions:
    def __init__(self, labels: list[Rows | None], demands: Demands):
        self._labels, self._demands = labels, demands
        rows = np.arange(len(demands.classes), dtype=np.uint32)
        self._path = [(-1, self._split(rows, np.zeros_like(rows), np.zeros_like(rows)))]

    def __call__(self, columns: list[int]) -> Partition:
        """Split by each column in turn, starting from what the last call has in common."""
        for depth, a in enumerate(columns, 1):
            last, labels = self._path[depth - 1][1], self._labels[a]
            if labels is None or last.pairs == 0:
                return last
            if depth == len(self._path) or self._path[depth][0] != a:
                self._path[depth:] = [(a, self._split(last.rows, last.groups, labels))]
        return self._path[len(columns)][1]

    def _split(self, rows: Rows, groups: Rows, labels: Rows) -> Partition:
        n_labels, n_groups = int(labels.max()) + 1, int(groups.max()) + 1
        if n_groups * n_labels > 16 * len(rows) + 2**16:  # too many combinations to list
            both = [groups.view(np.int32), labels[rows].view(np.int32)]
            groups = group_rows(both, len(rows))[0].astype(np.uint32)
            labels, n_labels, n_groups = np.zeros_like(labels), 1, len(rows)
        kept = np.empty((2, len(rows)), np.uint32)
        slots = np.zeros((n_groups, n_labels), np.uint32)
        size, pairs, spoilt = _split_groups(rows, groups, labels, slots, self._demands, kept)
        return Partition(pairs, spoilt, kept[0, :size], kept[1, :size])


def equivalence(part: AttributeRelation) -> Rows | None:
    """If the relation is an equivalence on these rows, each cell's class of it."""
    present = np.bincount(part.symbols, minlength=part.related.size) > 0
    x, y = part.related.owners, part.related.items
    x, y = x[present[x] & present[y]], y[present[x] & present[y]]
    label = np.arange(len(present), dtype=np.int32)
    np.minimum.at(label, x, y)
    if (label[x] != label[y]).any() or len(x) != (np.bincount(label[present]) ** 2).sum():
        return None
    return label.take(part.symbols).view(np.uint32)


@kernel
def _split_groups(
    rows: Rows, groups: Rows, labels: Rows, slots: Rows, demands: Demands, kept: Rows
) -> tuple[int, int, int]:
    """Split by `labels`. `kept` gets the rows of groups still in conflict, and their groups."""
    classes, copies, watched, allowed = demands
    counts = np.zeros((min(slots.size, len(rows)) + 1, watched.shape[1]), np.int32)
    kept_rows, split = kept[0], kept[1]
    n_groups = np.uint32(0)
    for i in range(len(rows)):
        row = rows[i]
        slot = slots[groups[i], labels[row]]
        n_groups += np.uint32(slot == 0)
        slot = slot if slot else np.uint32(n_groups)
        slots[groups[i], labels[row]] = split[i] = slot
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
    return size, pairs, spoilt
