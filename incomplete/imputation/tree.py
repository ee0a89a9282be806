"""Filling each column from a C4.5 tree on the other columns."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from incomplete.errors import check_number
from incomplete.imputation.design import MOST_CLASSES, Design
from incomplete.imputation.engine import ABSENT, Imputer
from incomplete.imputation.statistic import centres
from incomplete.kernels import Bools, Codes, Floats, Ints
from incomplete.kernels.threads import in_threads
from incomplete.table import Attribute, Table, Target, encode
from incomplete.table.gaps import MISSING, NOT_APPLICABLE
from incomplete.trees import Tree
from incomplete.trees.c45 import grow_c45
from incomplete.trees.routing import UNSEEN


class TreeImputer(Imputer):
    """Grow a C4.5 tree for each column with gaps, and let it classify the rows that lack it.

    A gap is filled when its row reaches one leaf, that is, when the row knows every value that
    is tested on the way. That may open the way in another tree, so this is repeated. A row that
    still meets a gap on its way is divided among the branches, and takes the heaviest outcome.

    A tree learns from all the rows that know its column, complete or not. A numeric column is
    cut into bands of equal size, and gets the bands' means weighted by their shares of the leaf.

    Parameters
    ----------
    min_samples_leaf : int
        See `C45Classifier`.
    n_bins : int
        The most bands of a numeric column.
    n_jobs : int, optional
        Threads. The result does not depend on it.

    Attributes
    ----------
    trees_ : dict
        The trees of the columns that had gaps in training, by name. They print. The tree of
        another column is grown when new rows need it.

    Examples
    --------
    >>> X = pd.DataFrame({"legs": [2, 4] * 10, "call": ["cluck", "moo"] * 9 + [None, None]})
    >>> TreeImputer().fit_transform(X).call.tolist()[-2:]
    ['cluck', 'moo']

    References
    ----------
    Quinlan (1986), Induction of decision trees, which credits the idea to Shapiro. The classic
    form learns from complete rows only.
    """

    def __init__(
        self, *, min_samples_leaf: int = 5, n_bins: int = 10, n_jobs: int | None = None
    ) -> None:
        self.min_samples_leaf = min_samples_leaf
        self.n_bins = n_bins
        self.n_jobs = n_jobs

    def _learn(self, cells: Floats) -> None:
        check_number("min_samples_leaf", self.min_samples_leaf, 1, whole=True)
        check_number("n_bins", self.n_bins, 2, MOST_CLASSES, whole=True)
        self.cells_, self.centres_ = cells, centres(cells, self.attributes_)
        self.predictors_ = Design.of(cells, self._ordered).predictors(cells)
        self.trees_: dict[Hashable, Tree] = {}
        self.trees_ = {self.attributes_[a].name: tree for a, tree in self._trees(cells).items()}

    def _trees(self, cells: Floats) -> dict[int, Tree]:
        """The trees that these cells need, where there is something to grow one from."""
        gappy = np.flatnonzero(np.isnan(cells).any(axis=1) & ~np.isnan(self.centres_)).tolist()
        wanted = [a for a in gappy if len(self.predictors_[a])]
        trees = {a: self.trees_.get(self.attributes_[a].name) for a in wanted}
        if lacking := [a for a in wanted if trees[a] is None]:
            table = self._as_table(self.cells_)
            grown = in_threads(lambda a: self._grow(a, table), lacking, self.n_jobs)
            trees.update(zip(lacking, grown, strict=True))
        return {a: tree for a, tree in trees.items() if tree is not None}

    def _grow(self, a: int, table: Table) -> Tree:
        attribute, rows = self.attributes_[a], np.flatnonzero(table.known[a])
        if attribute.is_numeric:
            classes, means = _bands(self.cells_[a, rows], self.n_bins)
            labels = [attribute.from_number(mean) for mean in means]
        else:
            counts = np.bincount(table.codes[a, rows])
            common = np.argsort(-counts, kind="stable")[:MOST_CLASSES]
            rows = rows[np.isin(table.codes[a, rows], common)]
            codes, classes = np.unique(table.codes[a, rows], return_inverse=True)
            labels = [attribute.value(code) for code in codes]
        names, weights = np.fromiter(labels, object), np.ones(len(rows))
        target = Target(attribute.name, names, classes.astype(np.int32), weights, tuple(labels))
        return grow_c45(
            table.select(self.predictors_[a].tolist()).take(rows), target, self.min_samples_leaf
        )

    def _estimate(self, cells: Floats) -> Floats:
        cells, trees = cells.copy(), self._trees(cells)
        labels = {a: _label_cells(tree, self.attributes_[a]) for a, tree in trees.items()}
        rows = np.flatnonzero(np.isnan(cells).any(axis=0))
        while len(rows):
            table, goes_on = self._as_table(cells[:, rows]), np.zeros(len(rows), np.bool_)
            open_columns = [a for a in trees if table.missing[a].any()]
            outcomes = {a: self._classify(a, trees[a], labels[a], table) for a in open_columns}
            for asked, _, at_leaf in outcomes.values():
                goes_on[asked[at_leaf]] = True
            for a, (asked, values, at_leaf) in outcomes.items():
                settled = at_leaf | ~goes_on[asked]
                cells[a, rows[asked[settled]]] = values[settled]
            rows = rows[goes_on]
        return np.where(np.isnan(cells), self.centres_[:, None], cells)

    def _classify(
        self, a: int, tree: Tree, labels: Floats, table: Table
    ) -> tuple[Ints, Floats, Bools]:
        """The rows that lack attribute a, their outcomes, and whether each ended at one node."""
        asked = np.flatnonzero(table.missing[a])
        shares, ends = tree.route(table.select(self.predictors_[a].tolist()).take(asked))
        if self.attributes_[a].is_numeric:
            values = (shares @ labels).clip(labels.min(), labels.max())
        else:
            values = labels[shares.round(9).argmax(axis=1)]
        return asked, values, ends >= 0

    def _as_table(self, cells: Floats) -> Table:
        """The cells in the training table's codes, as the trees read them."""
        codes = np.array([_codes(*pair) for pair in zip(cells, self.attributes_, strict=True)])
        return Table(self.attributes_, codes, pd.RangeIndex(cells.shape[1]))


def _label_cells(tree: Tree, attribute: Attribute) -> Floats:
    """The tree's labels, which are the user's values, as cells."""
    if attribute.is_numeric:
        return np.asarray(encode(pd.DataFrame(tree.labels)).numbers[0])
    return np.array([attribute.find(label) for label in tree.labels], np.float64)


def _codes(column: Floats, attribute: Attribute) -> Codes:
    codes = np.searchsorted(attribute.numbers, column).astype(np.int32)
    if not attribute.is_numeric:
        codes[codes == attribute.n_levels] = UNSEEN
    codes[np.isnan(column)], codes[column == ABSENT] = MISSING, NOT_APPLICABLE
    return codes


def _bands(values: Floats, n_bins: int) -> tuple[Ints, Floats]:
    """Each value's band, and each band's mean. Few distinct values each have their own."""
    levels, bands, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(levels) <= n_bins:
        return bands, levels
    middles = (np.cumsum(counts) - counts / 2) / len(values)
    bands = np.unique((middles * n_bins).astype(np.int64), return_inverse=True)[1][bands]
    return bands, np.bincount(bands, values) / np.bincount(bands)
