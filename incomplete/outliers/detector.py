"""RF-OEX: rows that do not look like their own class, and why."""

from collections.abc import Hashable
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from incomplete.errors import (
    InputError,
    LimitError,
    check_choice,
    check_number,
    counted,
    unknown_name,
)
from incomplete.kernels import Codes
from incomplete.outliers.explaining import (
    Weighted,
    by_frequent_branches,
    by_tree_reduction,
    passed_tests,
)
from incomplete.outliers.factor import TERMS, outlier_terms
from incomplete.outliers.forest import MAJORITY, Forest
from incomplete.outliers.growing import grow_forest
from incomplete.ruleset import OneOf, RuleSet
from incomplete.table import Table, as_frame, encode_labelled
from incomplete.table.attribute import show
from incomplete.table.encoding import encode_column
from incomplete.table.estimator import TableEstimator
from incomplete.table.target import as_series

METHODS = ("tree_reduction", "frequent_branches")
MOST_ROWS_TIMES_TREES = 2**28
MANY_CLASSES, MOST_ROWS_TIMES_CLASSES = 100, 2**23  # a growing tree counts each class at each node
# Frequent branches grow a forest for each set of attributes, so those forests are small.
REFIT_TREES, REFIT_ROWS = 50, 2000
FEWEST_THREADED_ROWS = 1000  # smaller trees spend their time in Python


class ClassOutlierDetector(TableEstimator):
    """Scores how unlike its own class each row is, from a random forest, and explains why.

    Two rows are near if they often reach the same leaf. A row's score adds three terms: its
    *isolation* from its class; *misclassification*, the share of its nearest rows that are of
    another class; and *ambiguity*, how far even those are. Memory grows with rows x trees.

    At each node, missing cells go the way that gains most, so a gap can itself be a reason. A row
    without a class gets no score.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    max_features : int or None
        The columns offered at each node; by default log2(columns) + 1.
    normalise : "class" or "size"
        With "class", isolation is measured from the class's median, in units of its mean absolute
        deviation. With "size" it is the inverse of the mean proximity to the class.
    random_state : int, RandomState or None
    n_jobs : int or None

    Attributes
    ----------
    scores_ : Series
        By the rows' labels. Higher is stranger.
    details_ : DataFrame
        Each row's "class" and "score", the three terms, the share of trees that get it "wrong",
        and the class that most of those say it "resembles".

    Examples
    --------
    >>> from incomplete import datasets
    >>> zoo = datasets.load("zoo")
    >>> detector = ClassOutlierDetector(200, random_state=0).fit(zoo.X, zoo.y)
    >>> print(detector.explain("stingray")[0].premise[0].column)
    venomous

    References
    ----------
    Nezvalová, Popelínský, Torgo and Vaculík, "Class-based outlier detection: staying zombies or
    awaiting for resurrection?", IDA 2015. The three terms' formulas, and the test that makes a
    node decisive, are reconstructed.
    """

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        max_features: int | None = None,
        normalise: Literal["class", "size"] = "class",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.normalise = normalise
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Grow the forest and score every row."""
        check_number("n_estimators", self.n_estimators, 1, whole=True)
        check_choice("normalise", self.normalise, ("class", "size"))
        if self.max_features is not None:
            check_number("max_features", self.max_features, 1, whole=True)
        frame = as_frame(X)
        if len(frame) * self.n_estimators > MOST_ROWS_TIMES_TREES:
            raise LimitError(
                f"Rows x trees may be up to {MOST_ROWS_TIMES_TREES:,}. Lower n_estimators, or "
                "score a sample of the rows."
            )
        column = as_series(y, len(frame))
        table, self.target_ = encode_labelled(frame, column)
        n_classes = self.target_.n_classes
        if n_classes > MANY_CLASSES and n_classes * table.n_rows > MOST_ROWS_TIMES_CLASSES:
            raise LimitError(
                f"{column.name!r} has {n_classes:,} classes. Past {MANY_CLASSES}, rows x classes "
                f"may be up to {MOST_ROWS_TIMES_CLASSES:,}. Is it the right target?"
            )
        self.codes_ = self._remember(X, table).codes
        self.labelled_ = np.flatnonzero(encode_column(column.name, column)[1] >= 0)
        self.seed_ = int(check_random_state(self.random_state).randint(2**31 - 1))

        classes = self.target_.codes
        self.forest_, leaves = self._grow(table, classes, self.n_estimators)
        terms = outlier_terms(leaves, classes, self.normalise == "class", self.n_jobs)
        details = {"class": self.target_.classes[classes], "score": terms.sum(axis=1)}
        details |= dict(zip(TERMS, terms.T, strict=True)) | self._mistakes(leaves)
        self.details_ = pd.DataFrame(details, self.labelled_).reindex(range(len(frame)))
        self.details_.index = frame.index
        self.scores_ = self.details_["score"]
        return self

    def explain(
        self,
        row: Hashable = None,
        method: Literal["tree_reduction", "frequent_branches"] = "tree_reduction",
        *,
        position: int | None = None,
        min_weight: float = 0.2,
        min_support: float = 0.1,
        max_length: int = 3,
    ) -> RuleSet:
        """The reasons why the row looks like another class: conjunctions that it meets, weighted.

        Both methods read the trees that get the row wrong. A number's threshold is the mean of
        those trees' thresholds.

        Parameters
        ----------
        row
            The row's label. Where labels repeat, give its `position` instead.
        method
            "tree_reduction" keeps each tree's tests that alone stand between the row and its
            class; a conjunction weighs its share of the trees. "frequent_branches" takes the sets
            of columns that the row's paths often test, grows a forest on each, and weighs a set by
            what it adds to the row's score. It is slower.
        min_weight
            Lighter reasons are left out, but for the heaviest.
        min_support, max_length
            For frequent branches: the share of paths that must test a set, and its most columns.
        """
        check_is_fitted(self, "forest_")
        check_choice("method", method, METHODS)
        check_number("min_weight", min_weight, 0, 1)
        check_number("min_support", min_support, 0, 1)
        check_number("max_length", max_length, 1, whole=True)
        at = self._locate(row, position)
        table = Table(self.attributes_, self.codes_, self.scores_.index[self.labelled_])
        reduces = method == "tree_reduction"
        tests = passed_tests(self.forest_, table, at, self.target_.codes[at], decisive=reduces)
        if reduces:
            reasons = by_tree_reduction(tests, table, at)
        else:
            reasons = by_frequent_branches(
                tests,
                table,
                at,
                lambda chosen: self._factor_on(table.select(chosen), at),
                min_support,
                max_length,
            )
        return self._as_rules(reasons, min_weight, table.index[at], at, len(tests))

    def _grow(self, table: Table, classes: Codes, n_trees: int) -> tuple[Forest, Codes]:
        offered = min(self.max_features or table.n_attributes.bit_length(), table.n_attributes)
        n_jobs = self.n_jobs if table.n_rows >= FEWEST_THREADED_ROWS else None
        return grow_forest(table, classes, n_trees, int(offered), self.seed_, n_jobs)

    def _mistakes(self, leaves: Codes) -> dict[str, Any]:
        rows = np.arange(leaves.shape[1])
        votes = np.zeros((len(rows), self.target_.n_classes), np.int32)
        for own in leaves:
            votes[rows, self.forest_.nodes[own, MAJORITY]] += 1
        votes[rows, self.target_.codes] = 0
        resembles = self.target_.classes.astype(object)[votes.argmax(axis=1)]
        resembles[~votes.any(axis=1)] = None
        return {"wrong": votes.sum(axis=1) / len(leaves), "resembles": resembles}

    def _factor_on(self, table: Table, row: int) -> float:
        """The row's score by a new forest on `table`, in a sample that has enough of its class."""
        classes = self.target_.codes
        shuffled = np.random.default_rng(self.seed_).permutation(table.n_rows)
        kin = shuffled[classes[shuffled] == classes[row]][: REFIT_ROWS // 40]
        rows = np.union1d(shuffled[:REFIT_ROWS], [row, *kin])
        _, leaves = self._grow(table.take(rows), classes[rows], min(self.n_estimators, REFIT_TREES))
        terms = outlier_terms(leaves, classes[rows], self.normalise == "class")
        return float(terms[rows == row].sum())

    def _locate(self, row: Hashable, position: int | None) -> int:
        """The row's position among those with a class."""
        index = self.scores_.index
        if (row is None) == (position is None):
            raise InputError("Give either the row's label or its position.")
        if position is None:
            if row not in index:
                raise unknown_name("row", row, index[:10_000])
            found = np.atleast_1d(np.arange(len(index))[index.get_loc(row)])
            if len(found) > 1:
                raise InputError(
                    f"{len(found)} rows are labelled {row!r}. Say which: position={found[0]}."
                )
            position = int(found[0])
        check_number("position", position, 0, len(index) - 1, whole=True)
        if position not in self.labelled_:
            raise InputError(f"Row {index[position]!r} has no class, so it has no score.")
        return int(np.searchsorted(self.labelled_, position))

    def _as_rules(
        self, reasons: Weighted, min_weight: float, name: Hashable, row: int, n_wrong: int
    ) -> RuleSet:
        own = self.target_.labels[self.target_.codes[row]]
        shown = reasons[:1] + [reason for reason in reasons[1:] if reason[1] >= min_weight]
        notes = [
            f"{n_wrong:,} of {counted(len(self.forest_.roots), 'tree')} take it for another class."
        ]
        if lighter := len(reasons) - len(shown):
            notes.append(f"Left out {counted(lighter, 'reason')} of weight below {min_weight:g}.")
        return RuleSet.from_rules(
            [conditions for conditions, _ in shown],
            [[OneOf(self.target_.name, (own,), negated=True)]] * len(shown),
            {"weight": np.array([weight for _, weight in shown], np.float64)},
            title=f"why row {show(name)} is unlike its class, {show(own)}",
            shown=("weight",),
            notes=(" ".join(notes),),
        )
