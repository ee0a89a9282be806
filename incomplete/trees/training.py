"""What C4.5 works on while it grows a tree: the training table, the cases and the nodes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incomplete.errors import LimitError
from incomplete.kernels import Bits, Bools, Codes, Floats, kernel
from incomplete.kernels.bitset import n_words
from incomplete.table import Attribute, Table
from incomplete.table.gaps import N_GAP_CODES, NOT_APPLICABLE

Records = NDArray[Any]

SLACK = 1e-6  # weights and gains closer than this are equal
MOST_BYTES = 2**31  # in any one working array

# A case is a row, or the part of one that reaches a node.
CASE = np.dtype([("row", np.int32), ("label", np.int32), ("weight", np.float64)])

COLUMN = np.dtype(
    [
        ("first_number", np.int64),  # where its levels begin in `Training.numbers`
        ("resolution", np.float64),  # no cut parts two values that are this close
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


class Settings(NamedTuple):
    min_weight: float
    max_depth: int
    confidence: float
    deviate: float  # the normal quantile of 1 - confidence
    prune: bool
    raise_subtrees: bool
    surrogates: bool


class Training(NamedTuple):
    codes: Codes
    n_levels: NDArray[np.int64]
    columns: Records
    numbers: Floats  # the levels of every column, end to end
    n_declared: int  # classes, seen or not

    @classmethod
    def from_table(cls, table: Table, total_weight: float, n_declared: int) -> "Training":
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


class Tally(NamedTuple):
    """Room to weigh one column's cases by value and label. It is all zero between uses."""

    weights: Floats  # slots x labels; a code's slot is N_GAP_CODES above it
    marks: Bits  # the slots in use
    marked_words: Bits  # the words of `marks` in use, so that small nodes skip the rest
    slots: Codes  # the slots in use, rising

    @classmethod
    def for_training(cls, training: Training, n_labels: int) -> "Tally":
        n_slots = int(training.n_levels.max(initial=0)) + N_GAP_CODES
        check_size(8 * n_slots * n_labels, f"{n_labels:,} classes against {n_slots:,} values")
        return cls(
            np.zeros((n_slots, n_labels)),
            np.zeros(n_words(n_slots), np.uint64),
            np.zeros(n_words(n_words(n_slots)), np.uint64),
            np.zeros(n_slots, np.int32),
        )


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


def check_size(n_bytes: int, what: str) -> None:
    if n_bytes > MOST_BYTES:
        raise LimitError(
            f"A tree with {what} needs over {MOST_BYTES >> 30} GB. Check the target, leave out "
            "columns with very many categories, or raise min_samples_leaf."
        )


@kernel
def total(weights: Floats) -> float:
    weight = 0.0
    for k in range(len(weights)):
        weight += weights[k]
    return weight


@kernel
def largest(weights: Floats) -> int:
    """The position of the first of the largest."""
    best = 0
    for k in range(len(weights)):
        if weights[k] > weights[best]:
            best = k
    return best


def _resolution(attribute: Attribute) -> float:
    """J48's 0.00001, unless that would merge most of the column's neighbouring values."""
    if not attribute.is_numeric:
        return 0.0
    steps = attribute.numbers[1:] - attribute.numbers[:-1]
    return 1e-5 if 2 * np.count_nonzero(steps > 1e-5) >= len(steps) else -np.inf
