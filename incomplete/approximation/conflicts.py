"""What a reduct must keep apart, and whether a set of columns does."""

import heapq
from collections.abc import Iterator, Sequence

import numpy as np

from incomplete.approximation.partitions import Demands, Partitions, equivalence
from incomplete.errors import InputError, check_choice
from incomplete.kernels import Bools, Codes, Ints
from incomplete.kernels.grouping import group_rows
from incomplete.relations import Relation
from incomplete.relations.neighbourhoods import Neighbourhoods, add_along
from incomplete.table import Table

PRESERVED = ("lower", "decisions", "neighbourhoods")
_FIRST_SAMPLE = 200  # rows
_ENOUGH_PAIRS = 1000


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
        self._labels = [equivalence(part) for part in self.parts]

        counts = self._counts()
        self.watched: Bools = np.ones_like(members) if preserve == "neighbourhoods" else counts == 0
        if preserve == "lower":
            self.watched &= ~((counts > 0) & ~members).any(axis=1, keepdims=True)
        allowed = np.einsum("ij,ij->i", counts, self.watched)
        self._demands = Demands(self.classes.astype(np.uint32), copies, self.watched, allowed)
        self._partitions = Partitions(self._labels, self._demands)

    def spoil(self, columns: Sequence[int], spare: int = 0) -> bool:
        """Whether these columns fail more than `spare` rows."""
        # Columns on which the relation is an equivalence just split groups, which is cheap. Only
        # the groups that they leave in conflict are searched for related pairs.
        splitting = [a for a in columns if self._labels[a] is not None]
        partition = self._partitions(splitting)
        if partition.spoilt <= spare or len(splitting) == len(columns):
            return partition.spoilt > spare
        rows = partition.rows.astype(np.int64)
        _, copies, watched, allowed = (each[rows] for each in self._demands)
        found = self._neighbourhoods(columns, rows)
        sizes = found.by_group(self._weights[rows])
        counts = np.zeros_like(sizes)
        for x, y, degrees in found.pairs(np.asarray(watched.any(axis=1))):
            add_along(x, y, degrees, sizes, counts)
            if copies[np.einsum("ij,ij->i", counts[found.groups], watched) > allowed].sum() > spare:
                return True
        return False

    def best_columns(self) -> Iterator[int]:
        """Each column in turn that separates the most pairs still in conflict."""
        exact = all(each is not None for each in self._labels)
        return self._best_by_count() if exact else self._best_by_sample()

    def _best_by_count(self) -> Iterator[int]:
        chosen: list[int] = []
        left = self._partitions(chosen).pairs
        # A column separates fewer pairs as others join, so an old gain bounds the present one.
        queue = [(-left, a) for a in range(len(self.parts))]
        while queue:
            _, a = heapq.heappop(queue)
            after = self._partitions([*chosen, a]).pairs
            if queue and (after - left, a) > queue[0]:
                heapq.heappush(queue, (after - left, a))
            else:
                chosen.append(a)
                left = after
                yield a

    def _best_by_sample(self) -> Iterator[int]:
        """Pairs must be listed to be counted, so use evenly spaced rows while they give enough."""
        chosen: list[int] = []
        everyone, watchers = np.arange(len(self.classes)), np.flatnonzero(self.watched.any(axis=1))
        size = _FIRST_SAMPLE
        while True:
            x, y = self._pairs(
                chosen, *(each[:: len(each) // size + 1] for each in (watchers, everyone))
            )
            copies = self._demands.copies[x].astype(np.float64) * self._demands.copies[y]
            gains = np.array([copies @ (part.between(x, y) == 0) for part in self.parts])
            if size <= len(everyone) and gains.max() < _ENOUGH_PAIRS:
                size *= 2
            else:
                chosen.append(int(gains.argmax()))
                yield chosen[-1]

    def _pairs(self, columns: Sequence[int], asked: Ints, others: Ints) -> tuple[Ints, Ints]:
        """The pairs of rows that the columns relate, and in which x, one of `asked`, watches y."""
        rows = np.union1d(asked, others)
        found = self._neighbourhoods(columns, rows, merge=False)
        kept = []
        for x, y, _ in found.pairs(np.isin(rows, asked)):
            x, y = rows[found.examples[x]], rows[found.examples[y]]
            watching = self.watched[x, self.classes[y]]
            kept.append((x[watching], y[watching]))
        x, y = map(np.concatenate, zip(*kept, strict=True))
        return x, y

    def _neighbourhoods(
        self, columns: Sequence[int], rows: Ints, merge: bool = True
    ) -> Neighbourhoods:
        parts = [self.parts[a].take(rows) for a in columns]
        return Neighbourhoods(self._relation, self._table.select(columns).take(rows), parts, merge)

    def _counts(self) -> Ints:
        """Rows x classes: the make-up of each neighbourhood under all the columns."""
        labels = [each.view(np.int32) for each in self._labels if each is not None]
        if len(labels) < len(self.parts):
            found = Neighbourhoods(self._relation, self._table, self.parts)
            return found.sums(self._weights).astype(np.int64)
        groups, _ = group_rows(labels, len(self.classes))
        sums = [np.bincount(groups, each)[groups] for each in self._weights.T]
        return np.column_stack(sums).astype(np.int64)
