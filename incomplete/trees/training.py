"""What C4.5 works on while it grows a tree: the training table, the cases and the nodes."""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from incomplete.errors import LimitError
from incomplete.kernels import Bools, Codes, Floats, Ints
from incomplete.table import Attribute, Table
from incomplete.table.gaps import NOT_APPLICABLE

Records = NDArray[Any]

SLACK = 1e-6  # weights and gains closer than this are equal
MOST_BYTES = 2**31  # in any one working array

# A case is a row, or the part of one that reaches a node.
CASE = np.dtype([("row", np.int32), ("label", np.int32), ("weight", np.float64)])

COLUMN = np.dtype(
    [
        ("first_number", np.int64),  # where its levels begin in `Training.numbers`
        ("resolution", np.float64),  # no cut parts two values that are this close
        ("spent_at", np.int64),  # the depth below which it can part nothing, on the walk's path
        ("ordered", np.bool_),
        ("averaged", np.bool_),  # whether its gain counts towards the average
        ("inapplicable", np.bool_),  # whether it has not-applicable cells
    ],
    align=True,
)

NODE = np.dtype(
    [
        ("parent", np.int64),
        ("test", np.int64),
        ("cut", np.int64),
        ("first_child", np.int64),
        ("n_children", np.int64),
        ("last_child", np.int64),  # to be visited: the heaviest
        ("depth", np.int64),
        ("own_start", np.int64),  # the run of its parent's cases that take its branch
        ("own_stop", np.int64),
        ("start", np.int64),  # its cases run from `start` to `stop` in the stack of cases;
        ("gaps", np.int64),  # once they are divided, those from here on have no branch
        ("stop", np.int64),
        ("top", np.int64),  # the stack is free from here on
        ("share", np.float64),  # how much it gets of its parent's cases that have no branch
        ("errors", np.float64),  # on the training cases, of its subtree as grown
        ("estimate", np.float64),  # of the errors of its subtree as pruned
        ("grown", np.bool_),
    ],
    align=True,
)


class Confidence(NamedTuple):
    level: float
    deviate: float  # the normal quantile of 1 - level

    @classmethod
    def of(cls, level: float) -> Confidence:
        return cls(float(level), NormalDist().inv_cdf(1 - level))


class Settings(NamedTuple):
    min_weight: float
    max_depth: int
    confidence: Confidence
    prune: bool
    raise_subtrees: bool
    surrogates: bool


class Training(NamedTuple):
    codes: Codes
    n_levels: Ints
    columns: Records
    numbers: Floats  # the levels of every column, end to end
    n_declared: int  # classes, seen or not

    @classmethod
    def from_table(cls, table: Table, total_weight: float, n_declared: int) -> Training:
        attributes = table.attributes
        n_levels = np.array([each.n_levels for each in attributes], np.int64)
        columns = np.zeros(len(attributes), COLUMN)
        columns["first_number"] = np.cumsum(n_levels) - n_levels
        columns["resolution"] = [_resolution(each) for each in attributes]
        columns["ordered"] = [each.is_ordered for each in attributes]
        few_valued = columns["ordered"] | (n_levels < 0.3 * total_weight - SLACK)
        columns["averaged"] = few_valued | ~few_valued.any()
        columns["inapplicable"] = table.codes.min(axis=1) == NOT_APPLICABLE
        numbers = np.concatenate([np.empty(0), *(each.numbers for each in attributes)])
        return cls(np.ascontiguousarray(table.codes), n_levels, columns, numbers, n_declared)

    @property
    def most_branches(self) -> int:
        """Of any one test."""
        return int(self.n_levels[~self.columns["ordered"]].max(initial=2)) + 1


class Sapling(NamedTuple):
    """A tree that is still growing. A node's children follow one another, after it."""

    nodes: Records
    counts: Floats  # nodes x classes: the weight of the node's cases
    settled: Floats  # nodes x classes: the same, for rows that were never divided
    surrogates: Codes  # as in `routing.Surrogates`
    branches: Codes
    cases: Records  # a stack: those of the node at hand, and of the nodes above it
    spare: Records  # room to sort one node's cases
    taken: Codes  # room for the branch of each of them
    divided: Bools  # the rows that have met a test that they had no branch of


def as_cases(rows: ArrayLike, labels: ArrayLike, weights: Floats) -> Records:
    cases = np.empty(len(weights), CASE)
    cases["row"], cases["label"], cases["weight"] = rows, labels, weights
    return cases


def check_memory(n_bytes: int, what: str) -> None:
    if n_bytes > MOST_BYTES:
        raise LimitError(
            f"A tree with {what} needs over {MOST_BYTES >> 30} GB. Check the target, leave out "
            "columns with very many categories, or raise min_samples_leaf."
        )


def _resolution(attribute: Attribute) -> float:
    """J48's 0.00001, unless that would merge most of the column's neighbouring values."""
    if not attribute.is_numeric:
        return 0.0
    steps = attribute.numbers[1:] - attribute.numbers[:-1]
    return 1e-5 if 2 * np.count_nonzero(steps > 1e-5) >= len(steps) else -np.inf
