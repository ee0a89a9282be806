"""What a reduct must keep apart, and how much of it a set of columns fails to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incomplete.errors import InputError, check_choice
from incomplete.kernels import Bools, Codes, Ints, kernel
from incomplete.kernels.grouping import group_rows
from incomplete.relations import Relation
from incomplete.relations.cells import AttributeRelation
from incomplete.relations.neighbourhoods import Neighbourhoods
from incomplete.table import Table

Rows = NDArray[np.uint32]  # unsigned, so that kernels index without a test for negatives

PRESERVED = ("lower", "decisions", "neighbourhoods")


class Failure(NamedTuple):
    """The pairs of rows that some columns relate but must not, and the rows that they spoil."""

    pairs: int
    rows: int


class _Partition(NamedTuple):
    failure: Failure
    rows: Rows  # those of groups that hold a conflict
    groups: Rows


class _Demands(NamedTuple):
    """By distinct row."""

    classes: Rows
    copies: Codes
    watched: Bools  # rows x classes
    allowed: Ints  # the watched rows that all the columns together let in


class Conflicts:
    """To keep something of row x, certain other rows must stay outside its neighbourhood.

    - "lower": if x is in a lower approximation, the rows of other classes.
    - "decisions": the rows of the classes that its neighbourhood does not reach.
    - "neighbourhoods": all that are outside it now.

    In each case the rows of some classes are `watched` by x, and it must gain none of those.
    Equal rows of one class are merged, and sorted by class and then by their cells.
    """

    def __init__(
        self, table: Table, classes: Codes | None, relation: Relation, preserve: str | None
    ):
        relation.check_monotone()
        preserve = preserve or ("neighbourhoods" if classes is None else relation.reducts_preserve)
        check_choice("preserve", preserve, PRESERVED)
        if classes is None and preserve != "neighbourhoods":
            raise InputError(f"A reduct that keeps {preserve!r} needs the classes, y.")
        parts = relation.on_attributes(table, classes)
        if classes is None or preserve == "neighbourhoods":
            classes = np.zeros(table.n_rows, np.int32)
        self.merged, rows = group_rows([classes, *(part.symbols for part in parts)], table.n_rows)
        self.parts = [part.take(rows) for part in parts]
        self.classes = classes[rows]
        self._table, self._relation = table.take(rows), relation
        copies = np.bincount(self.merged).astype(np.int32)
        members = self.classes[:, None] == np.arange(classes.max() + 1)
        self._weights = members * copies[:, None].astype(np.float64)
        self._labels = [_equivalence(part) for part in self.parts]

        counts = self._counts(range(len(parts)), np.arange(len(rows)))
        self.watched: Bools = np.ones_like(members) if preserve == "neighbourhoods" else counts == 0
        if preserve == "lower":
            self.watched &= ~((counts > 0) & ~members).any(axis=1, keepdims=True)
        allowed = np.einsum("ij,ij->i", counts, self.watched)
        self._demands = _Demands(self.classes.astype(np.uint32), copies, self.watched, allowed)
        nothing = np.zeros(len(rows), np.uint32)
        self._path = [(-1, self._split(np.arange(len(rows), dtype=np.uint32), nothing, nothing))]

    def __call__(self, columns: Sequence[int]) -> Failure:
        # Columns on which the relation is an equivalence just split groups, which is cheap. Only
        # the groups that they leave in conflict are searched for related pairs.
        splitting = [a for a in columns if self._labels[a] is not None]
        failure, rows, _ = self._partition(splitting)
        if failure.pairs == 0 or len(splitting) == len(columns):
            return failure
        _, copies, watched, allowed = (each[rows] for each in self._demands)
        counts = self._counts(columns, rows.astype(np.int64))
        gained = np.einsum("ij,ij->i", counts, watched) - allowed
        return Failure(int(gained @ copies), int(copies[gained > 0].sum()))

    def _counts(self, columns: Sequence[int], rows: Ints) -> Ints:
        """Rows x classes: the make-up of each neighbourhood, among `rows` and under `columns`."""
        labels = [self._labels[a] for a in columns]
        weights = self._weights.take(rows, axis=0)
        if any(each is None for each in labels):
            parts = [self.parts[a].take(rows) for a in columns]
            found = Neighbourhoods(self._relation, self._table.select(columns).take(rows), parts)
            return found.sums(weights).astype(np.int64)
        groups, _ = group_rows(
            [each[rows].view(np.int32) for each in labels if each is not None], len(rows)
        )
        return np.column_stack([np.bincount(groups, each)[groups] for each in weights.T]).astype(
            np.int64
        )

    def _partition(self, columns: list[int]) -> _Partition:
        """Split by each column in turn, starting from what the last call has in common."""
        for depth, a in enumerate(columns, 1):
            last, labels = self._path[depth - 1][1], self._labels[a]
            if labels is None or last.failure.pairs == 0:
                return last
            if depth == len(self._path) or self._path[depth][0] != a:
                self._path[depth:] = [(a, self._split(last.rows, last.groups, labels))]
        return self._path[len(columns)][1]

    def _split(self, rows: Rows, groups: Rows, labels: Rows) -> _Partition:
        n_labels, n_groups = int(labels.max()) + 1, int(groups.max()) + 1
        if n_groups * n_labels > 16 * len(rows) + 2**16:  # too many combinations to list
            both = [groups.view(np.int32), labels[rows].view(np.int32)]
            groups = group_rows(both, len(rows))[0].astype(np.uint32)
            labels, n_labels, n_groups = np.zeros_like(labels), 1, len(rows)
        kept = np.empty((2, len(rows)), np.uint32)
        slots = np.zeros((n_groups, n_labels), np.uint32)
        size, pairs, spoilt = _split_groups(rows, groups, labels, slots, self._demands, kept)
        return _Partition(Failure(pairs, spoilt), kept[0, :size], kept[1, :size])


def _equivalence(part: AttributeRelation) -> Rows | None:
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
    rows: Rows, groups: Rows, labels: Rows, slots: Rows, demands: _Demands, kept: Rows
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
