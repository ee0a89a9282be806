"""What a reduct must keep apart, and how much of it a set of columns fails to."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from incomplete.errors import InputError, check_choice
from incomplete.kernels import Bools, Codes, Ints, kernel
from incomplete.kernels.grouping import group_rows
from incomplete.relations import Relation
from incomplete.relations.cells import AttributeRelation
from incomplete.relations.neighbourhoods import Neighbourhoods
from incomplete.table import Table

KEEPS = ("lower", "decisions", "neighbourhoods")


class Failure(NamedTuple):
    """The pairs of rows that some columns relate but must not, and the rows that they spoil."""

    pairs: int
    rows: int


class _Partition(NamedTuple):
    failure: Failure
    rows: Codes  # those of groups that hold a conflict
    groups: Codes


class Conflicts:
    """To keep something of row x, certain other rows must stay outside its neighbourhood.

    - "lower": if x is in a lower approximation, the rows of other classes.
    - "decisions": the rows of the classes that its neighbourhood does not reach.
    - "neighbourhoods": all that are outside it now.

    In each case the rows of some classes are `watched` by x, and it must gain none of those.
    """

    def __init__(self, table: Table, classes: Codes | None, relation: Relation, keep: str | None):
        relation.check_monotone()
        keep = keep or ("neighbourhoods" if classes is None else relation.reducts_keep)
        check_choice("keep", keep, KEEPS)
        if classes is None and keep != "neighbourhoods":
            raise InputError(f"A reduct that keeps {keep!r} needs the classes, y.")
        self.table, self.relation = table, relation
        self.parts = relation.on_attributes(table, classes)
        if classes is None or keep == "neighbourhoods":
            classes = np.zeros(table.n_rows, np.int32)
        self.classes = classes
        self._members = classes[:, None] == np.arange(classes.max() + 1)
        self._labels = _equivalence_labels(self.parts)
        self._path: list[tuple[int, _Partition]] = []

        counts = self._counts(range(table.n_attributes))
        self.watched: Bools = (
            np.ones_like(self._members) if keep == "neighbourhoods" else counts == 0
        )
        if keep == "lower":
            self.watched &= ~((counts > 0) & ~self._members).any(axis=1, keepdims=True)
        self._allowed: Ints = (counts * self.watched).sum(axis=1)

    def __call__(self, columns: Sequence[int]) -> Failure:
        if self._labels is not None:
            return self._refined(self._labels, columns)
        gained = (self._counts(columns) * self.watched).sum(axis=1) - self._allowed
        return Failure(int(gained.sum()), int(np.count_nonzero(gained)))

    @cached_property
    def distinct(self) -> Ints:
        """One row for each combination of cells and class."""
        return group_rows(
            [self.classes, *(part.symbols for part in self.parts)], len(self.classes)
        )[1]

    def _counts(self, columns: Sequence[int]) -> Ints:
        """Rows x classes: the make-up of each neighbourhood under some columns."""
        if self._labels is not None:
            groups, _ = group_rows([self._labels[a] for a in columns], len(self.classes))
            width = self._members.shape[1]
            counts = np.bincount(
                groups * width + self.classes, minlength=(groups.max() + 1) * width
            )
            return counts.reshape(-1, width).take(groups, axis=0)
        parts = [self.parts[a] for a in columns]
        found = Neighbourhoods(self.relation, self.table.select(columns), parts)
        return found.sums(self._members.astype(np.float64)).astype(np.int64)

    def _refined(self, labels: list[Codes], columns: Sequence[int]) -> Failure:
        """Under an equivalence one more column only splits groups, so build on the last answer."""
        if not self._path:
            nothing = np.zeros(len(self.classes), np.int32)
            self._path.append(
                (-1, self._split(np.arange(len(nothing), dtype=np.int32), nothing, nothing))
            )
        for depth, a in enumerate(columns, 1):
            last = self._path[depth - 1][1]
            if not last.failure.pairs:
                return last.failure
            if depth == len(self._path) or self._path[depth][0] != a:
                self._path[depth:] = [(a, self._split(last.rows, last.groups, labels[a]))]
        return self._path[len(columns)][1].failure

    def _split(self, rows: Codes, groups: Codes, labels: Codes) -> _Partition:
        n_labels, span = int(labels.max()) + 1, int(groups.max()) + 1
        if span * n_labels > 16 * len(rows) + 2**16:  # too many combinations to list
            groups = group_rows([groups, labels[rows]], len(rows))[0].astype(np.int32)
            labels, n_labels, span = np.zeros_like(labels), 1, len(rows)
        kept = np.empty((2, len(rows)), np.int32)
        slots = np.full((span, n_labels), -1, np.int32)
        size, pairs, spoilt = _split_groups(
            rows, groups, labels, slots, self.classes, self.watched, self._allowed, kept
        )
        return _Partition(Failure(pairs, spoilt), kept[0, :size], kept[1, :size])


def _equivalence_labels(parts: Sequence[AttributeRelation]) -> list[Codes] | None:
    """If the relation is an equivalence on these rows, each cell's class of it."""
    labels = []
    for part in parts:
        present = np.zeros(part.related.size, np.bool_)
        present[part.symbols] = True
        x, y = part.related.owners, part.related.items
        x, y = x[present[x] & present[y]], y[present[x] & present[y]]
        label = np.arange(len(present), dtype=np.int32)
        np.minimum.at(label, x, y)
        if (label[x] != label[y]).any() or len(x) != (np.bincount(label[present]) ** 2).sum():
            return None
        labels.append(part.symbols if len(x) == present.sum() else label[part.symbols])
    return labels


@kernel
def _split_groups(
    rows: Codes,
    groups: Codes,
    labels: Codes,
    slots: Codes,
    classes: Codes,
    watched: Bools,
    allowed: Ints,
    kept: Codes,
) -> tuple[int, int, int]:
    """Split by `labels`, and put the rows of groups still in conflict, and their groups, in `kept`."""
    counts = np.zeros((min(slots.size, len(rows)), watched.shape[1]), np.int32)
    n_groups = 0
    for i, row in enumerate(rows):
        if slots[groups[i], labels[row]] < 0:
            slots[groups[i], labels[row]] = n_groups
            n_groups += 1
        kept[1, i] = slots[groups[i], labels[row]]
        counts[kept[1, i], classes[row]] += 1
    in_conflict = np.zeros(n_groups, np.bool_)
    pairs, spoilt = 0, 0
    for i, row in enumerate(rows):
        gained = -allowed[row]
        for k in range(watched.shape[1]):
            gained += watched[row, k] * counts[kept[1, i], k]
        pairs += gained
        spoilt += gained > 0
        in_conflict[kept[1, i]] |= gained > 0
    size = 0
    for i, row in enumerate(rows):
        kept[0, size], kept[1, size] = row, kept[1, i]
        size += in_conflict[kept[1, i]]
    return size, pairs, spoilt
