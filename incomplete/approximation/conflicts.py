"""What a reduct must keep apart, and whether a set of columns does."""

from collections.abc import Sequence

import numpy as np

from incomplete.approximation.partitions import Demands, Partitions, equivalence
from incomplete.errors import InputError, check_choice
from incomplete.kernels import Bools, Floats, Ints
from incomplete.kernels.grouping import group_rows
from incomplete.relations import Relation
from incomplete.relations.neighbourhoods import Neighbourhoods, add_along, any_by_row
from incomplete.table import Table, Target

PRESERVED = ("lower", "decisions", "neighbourhoods")
_PAIRS_REMEMBERED = 256  # of each batch


class Conflicts:
    """To keep something of row x, certain other rows must stay outside its neighbourhood.

    - "lower": if x is in a lower approximation, the rows of other classes.
    - "decisions": the rows of the classes that its neighbourhood does not reach.
    - "neighbourhoods": all that are outside it now.

    In each case the rows of some classes are `watched` by x, and it must gain none of those.
    Equal rows of one class are merged, and sorted by class and then by their cells.
    """

    def __init__(
        self, table: Table, target: Target | None, relation: Relation, preserve: str | None
    ):
        relation.check_monotone()
        preserve = preserve or ("neighbourhoods" if target is None else relation.reducts_preserve)
        check_choice("preserve", preserve, PRESERVED)
        if target is None and preserve != "neighbourhoods":
            raise InputError(f"A reduct that keeps {preserve!r} needs the classes, y.")
        classes = None if target is None else target.codes
        parts = relation.on_attributes(table, classes)
        if classes is None or preserve == "neighbourhoods":
            classes = np.zeros(table.n_rows, np.int32)
        self.merged, rows = group_rows([classes, *(part.symbols for part in parts)], table.n_rows)
        self.parts = [part.take(rows) for part in parts]
        self.classes = classes[rows]
        self._table, self._rows, self._relation = table, rows, relation
        self._copies = np.bincount(self.merged).astype(np.int32)
        self._members = np.eye(classes.max() + 1, dtype=np.bool_).take(self.classes, axis=0)
        self.by_columns = not relation.overrides("admits")  # whether they alone decide on a pair
        self._labels = [equivalence(part) if self.by_columns else None for part in self.parts]
        self.is_equivalence = all(labels is not None for labels in self._labels)
        self.watched, self._allowed = self._watch(preserve)
        self.watchers = np.flatnonzero(any_by_row(self.watched))
        demands = Demands(self.classes.astype(np.uint32), self._copies, self.watched, self._allowed)
        self.partitions = Partitions(self._labels, demands)
        self._known = np.zeros((len(parts), 0), np.bool_)  # columns x pairs met: which part them

    def spoil(self, columns: Sequence[int], spare: int = 0) -> bool:
        """Whether these columns fail more than `spare` rows."""
        if self.by_columns:
            if spare == 0 and not self._known[list(columns)].any(axis=0).all():
                return True
            spoilt = self.partitions(columns).spoilt
            if spoilt <= spare or all(self._labels[a] is not None for a in columns):
                return spoilt > spare
        return bool(self._copies[self.failing(columns, spare)].sum() > spare)

    def failing(self, columns: Sequence[int], spare: int = 0) -> Ints:
        """Rows that these columns fail. The search stops once it has more than `spare`."""
        # Columns on which the relation is an equivalence just split groups, which is cheap. Only
        # the groups that they leave in conflict are searched for related pairs.
        rows = self.partitions(columns).rows.astype(np.int64)
        if len(rows) == 0:
            return rows
        copies, allowed = self._copies[rows], self._allowed[rows]
        watched = self.watched.take(rows, axis=0)
        found = self._neighbourhoods(columns, rows)
        sizes = found.sum_by_group(self._members.take(rows, axis=0) * copies[:, None])
        seeks, counts = found.any_in_group(watched), np.zeros_like(sizes)
        failed = np.zeros(len(rows), np.bool_)
        for x, y, degrees in found.witnesses(seeks, sizes > 0, settles=not allowed.any()):
            add_along(x, y, degrees, sizes, counts)
            failed = np.einsum("ij,ij->i", counts.take(found.groups, axis=0), watched) > allowed
            if copies @ failed > spare:
                self._parting(*(rows[found.examples[each[:_PAIRS_REMEMBERED]]] for each in (x, y)))
                break
            if spare:
                seeks[:] = found.any_in_group(watched & ~failed[:, None])
        return rows[failed]

    def sample(self, columns: Sequence[int], size: int) -> tuple[Bools, Floats]:
        """The conflicts that these columns leave among about `size` evenly spaced rows.

        They come as columns x pairs, which says what would part each, and each pair's weight.
        """
        asked, taken = np.zeros((2, len(self.classes)), np.bool_)
        asked[self.watchers[:: len(self.watchers) // size + 1]] = True
        taken[:: len(taken) // size + 1] = True
        rows = np.flatnonzero(asked | taken)
        found = self._neighbourhoods(columns, rows, merge=False)
        rows = rows[found.examples]
        seeks = self.watched[rows] & asked[rows, None]
        batches = [(self._known[:, :0], np.zeros(0))]
        for x, y, _ in found.witnesses(seeks, self._members[rows], settles=False):
            batches.append(self._parting(rows[x], rows[y]))
        parting, weights = map(np.hstack, zip(*batches, strict=True))
        return parting, weights

    def _parting(self, x: Ints, y: Ints) -> tuple[Bools, Floats]:
        """`sample` for given pairs. The hardest to part are remembered, to spare later searches."""
        parting = np.array([part.between(x, y) == 0 for part in self.parts])
        ways = parting.sum(axis=0)
        real = np.flatnonzero((ways > 0) & self.watched[x, self.classes[y]])
        hardest = real[np.argsort(ways[real])[:_PAIRS_REMEMBERED]]
        self._known = np.hstack([self._known, parting[:, hardest]])
        weights = self._copies[x[real]].astype(np.float64) * self._copies[y[real]]
        return parting.take(real, axis=1), weights

    def _neighbourhoods(
        self, columns: Sequence[int], rows: Ints, merge: bool = True
    ) -> Neighbourhoods:
        parts = [self.parts[a].take(rows) for a in columns]
        table = self._table.select(columns).take(self._rows[rows])
        return Neighbourhoods(self._relation, table, parts, merge)

    def _watch(self, preserve: str) -> tuple[Bools, Ints]:
        """The classes that each row watches, and how many such rows its neighbourhood holds."""
        everyone = np.arange(len(self.classes))
        if preserve == "neighbourhoods":
            found = self._neighbourhoods(range(len(self.parts)), everyone)
            return self._members, found.sums(self._copies[:, None])[:, 0].astype(np.int64)
        if self.is_equivalence:
            labels = [each.by_row.view(np.int32) for each in self._labels if each is not None]
            groups, _ = group_rows(labels, len(everyone))
            reached = np.zeros_like(self._members)
            reached[groups, self.classes] = True
            reached = reached.take(groups, axis=0)
        else:
            reached = self._neighbourhoods(range(len(self.parts)), everyone).reaches(self._members)
        watched = ~reached
        if preserve == "lower":
            watched[any_by_row(reached & ~self._members)] = False
        return watched, np.zeros_like(everyone)
