"""Decision and regression trees whose tests are regions of two columns."""

from collections.abc import Hashable
from math import inf
from typing import Any, Self

from sklearn.base import RegressorMixin

from incomplete.errors import InputError, check_choice, check_number
from incomplete.kernels import Codes, Floats
from incomplete.table import Table, Target, as_frame, encode
from incomplete.table.encoding import encode_column
from incomplete.table.target import as_series, as_weights, labelled_rows, warn_of_another_order
from incomplete.trees.base import TreeClassifier, TreeEstimator
from incomplete.trees.region_growing import grow_region_tree
from incomplete.trees.region_splits import SHAPES, Options


class _RegionTree(TreeEstimator):
    def __init__(
        self,
        family: str = "rectilinear_convex",
        *,
        min_samples_leaf: int = 2,
        max_depth: int | None = None,
        prune: bool = True,
        rows_per_pixel: float = 5,
        max_pairs: int | None = 16,
    ) -> None:
        self.family = family
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.prune = prune
        self.rows_per_pixel = rows_per_pixel
        self.max_pairs = max_pairs

    def _grow(
        self,
        table: Table,
        outcomes: Codes | Floats,
        weights: Floats,
        name: Hashable,
        labels: tuple[Any, ...],
    ) -> Self:
        check_choice("family", self.family, SHAPES)
        check_number("min_samples_leaf", self.min_samples_leaf, 1, whole=True)
        check_number("rows_per_pixel", self.rows_per_pixel, 0.01)
        if self.max_depth is not None:
            check_number("max_depth", self.max_depth, 0, whole=True)
        if self.max_pairs is not None:
            check_number("max_pairs", self.max_pairs, 1, whole=True)
        min_rows = self.min_samples_leaf - 1e-9  # sums of divided rows are not exact
        options = Options(self.family, min_rows, self.rows_per_pixel, self.max_pairs)
        max_depth = inf if self.max_depth is None else self.max_depth
        self.tree_ = grow_region_tree(
            table, outcomes, weights, name, labels, options, max_depth, self.prune
        )
        return self


class RegionTreeClassifier(_RegionTree, TreeClassifier):
    """A decision tree that asks whether two columns together fall in a region.

    Each node takes the region, or the cut in one column, whose drop in entropy most exceeds the
    log of the number of such tests. That also chooses how fine the grid is. Pruning removes the
    subtrees that do not pay that cost, and then those that C4.5's error estimate would remove.

    A test is scored on the rows known in its columns. A row that a gap leaves in doubt goes down
    every branch in proportion, as in C4.5. Not-applicable cells get a branch of their own at a
    cut. Categories are put in order by their classes, and take part like numbers.

    Parameters
    ----------
    family : str
        "rectilinear_convex", "x_monotone" or "rectangle", as in `optimal_region`; "staircase",
        the regions on one side of a rising or falling outline; or "cut", for no regions.
    min_samples_leaf : int
        The weight of known rows that both sides of a test must have.
    max_depth : int or None
        The most tests on the way to a leaf.
    prune : bool
        If False, the tree grows until no test gains.
    rows_per_pixel : float
        The finest grid tried has at least this many rows a pixel, and up to 32 buckets a side.
    max_pairs : int or None
        Each node searches this many pairs of columns, those whose coarse grids tell most about
        the target, out of the 50 columns with the best cuts. None searches every pair.

    Attributes
    ----------
    tree_ : Tree
    rules_ : RuleSet
        One rule a leaf.

    Examples
    --------
    >>> X = [[a, b] for a in range(3) for b in range(3)] * 10
    >>> RegionTreeClassifier().fit(X, [a + b > 2 for a, b in X]).get_n_leaves()
    2

    References
    ----------
    Morimoto, Fukuda, Morishita and Tokuyama, "Implementation and evaluation of decision trees
    with range and region splitting", Constraints 2, 1997. The costs, the pruning, the choice of
    pairs and the local search for more than two classes are our own.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree. Weights count rows; if they average less than 1 they are scaled up."""
        return self._fit_table(*self._encode_labelled(X, y, sample_weight))

    def _fit_table(self, table: Table, target: Target) -> Self:
        self.attributes_, self.classes_ = table.attributes, target.classes
        return self._grow(table, target.codes, target.weights, target.name, tuple(target.labels))


class RegionTreeRegressor(RegressorMixin, _RegionTree):
    """A regression tree that asks whether two columns together fall in a region.

    It is `RegionTreeClassifier`, with the same parameters and the same treatment of gaps, for a
    numeric target. A test is judged by the variance between its two sides, relative to that at
    the node, and a leaf predicts its mean.

    Examples
    --------
    >>> X = [[a, b] for a in range(3) for b in range(3)] * 10
    >>> model = RegionTreeRegressor().fit(X, [10 * (a + b > 2) for a, b in X])
    >>> model.predict([[2, 1], [0, None]]).tolist()
    [10.0, 0.0]

    References
    ----------
    Morimoto, Ishii and Morishita, "Efficient construction of regression trees with range and
    region splitting", VLDB 1997.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree. Weights count rows; if they average less than 1 they are scaled up."""
        frame = as_frame(X)
        column, weights = as_series(y, len(frame)), as_weights(sample_weight, len(frame))
        warn_of_another_order(X, y)
        kept = labelled_rows(column) & (weights > 0)
        if not kept.any():
            raise InputError("Every sample weight is zero, so there is nothing to learn from.")
        attribute, codes = encode_column(column.name, column[kept])
        if not attribute.is_numeric or attribute.levels.dtype.kind in "Mm":
            raise InputError(f"The target {column.name!r} must hold numbers.")
        table = self._remember(X, encode(frame[kept]))
        return self._grow(table, attribute.numbers[codes], weights[kept], column.name, ())

    def predict(self, X: Any) -> Floats:
        """The mean of each row's leaf, or of its leaves, weighted, where gaps divide it."""
        return self._fitted_tree().route(self._encode_new(X))[0][:, 0]
