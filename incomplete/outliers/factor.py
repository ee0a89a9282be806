"""The class-outlier factor, from the leaves that rows share. No rows x rows matrix is built.

The proximity of two rows is the share of trees in which they reach the same leaf.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from incomplete.kernels import Codes, Floats, Ints, Ragged, as_int, kernel
from incomplete.kernels.threads import in_threads

TERMS = ("isolation", "misclassification", "ambiguity")
TOUR_LENGTH = 2048  # rows; more would be nearer to each other, but would keep Ctrl-C waiting

Counts = NDArray[np.unsignedinteger[Any]]


def outlier_terms(
    leaves: Codes, classes: Codes, by_class: bool, n_jobs: int | None = None
) -> Floats:
    """Rows x TERMS. `leaves` is trees x rows, with leaves numbered across the trees."""
    # Each class becomes a run of rows, in which those of one leaf lie together.
    order = np.lexsort((leaves[0], classes))
    members = Ragged(np.zeros(leaves.max() + 3, np.int64), np.empty(leaves.size, np.int32))
    _fill_leaves(leaves, order, members)
    ends = np.cumsum(np.bincount(classes)).tolist()
    runs = [(start, stop) for start, stop in zip([0, *ends], ends, strict=False) if start < stop]
    narrowest = np.promote_types(np.min_scalar_type(len(leaves)), np.uint16)

    def tour(task: tuple[int, int, int]) -> Floats:
        first, start, stop = task
        own = np.ascontiguousarray(leaves[:, order[first : min(first + TOUR_LENGTH, stop)]].T)
        return _tour(own, first, start, stop, members, np.zeros(len(order), narrowest))

    tasks = [(first, *run) for run in runs for first in range(*run, TOUR_LENGTH)]
    terms = np.concatenate(in_threads(tour, tasks, n_jobs))
    for start, stop in runs if by_class else ():
        deviations = terms[start:stop, 0] - np.median(terms[start:stop, 0])
        terms[start:stop, 0] = deviations / (np.abs(deviations).mean() or 1.0)
    terms[:, 1:] *= terms[:, 0].max() / 4
    return terms[order.argsort()]


@kernel
def _fill_leaves(leaves: Codes, order: Ints, members: Ragged) -> None:
    """List the places in `order` of each leaf's rows, by a counting sort."""
    offsets, items = members
    for tree in range(len(leaves)):
        for row in range(len(order)):
            offsets[leaves[tree, row] + 2] += 1
    for leaf in range(1, len(offsets)):
        offsets[leaf] += offsets[leaf - 1]
    for tree in range(len(leaves)):
        for place, row in enumerate(order):
            items[offsets[leaves[tree, row] + 1]] = place
            offsets[leaves[tree, row] + 1] += 1


@kernel
def _tour(
    leaves: Codes, first: int, start: int, stop: int, members: Ragged, shared: Counts
) -> Floats:
    """The unscaled terms of the rows from `first` on, whose class is the rows `start` to `stop`.

    `shared` counts the leaves that each row shares with the one visited. The tour goes on to the
    nearest row left, and counts again only in the trees that part the two.
    """
    n_rows, n_trees = leaves.shape
    terms, waiting = np.empty((n_rows, 3)), np.arange(n_rows)
    row = previous = -1
    for n_waiting in range(n_rows, 0, -1):
        nearest, most = 0, 0
        for i in range(n_waiting):
            if shared[first + waiting[i]] > most:
                nearest, most = i, shared[first + waiting[i]]
        previous, row = row, waiting[nearest]
        waiting[nearest] = waiting[n_waiting - 1]
        for tree in range(n_trees):
            if previous < 0 or leaves[previous, tree] != leaves[row, tree]:
                _add(members, leaves[row, tree], 1, shared)
                if previous >= 0:
                    _add(members, leaves[previous, tree], -1, shared)
        terms[row, 0], terms[row, 1], terms[row, 2] = _terms(shared, start, stop, n_trees)
    return terms


@kernel
def _add(members: Ragged, leaf: int, change: int, shared: Counts) -> None:
    offsets, items = members
    for i in range(np.uint64(offsets[leaf]), np.uint64(offsets[leaf + 1])):
        shared[np.uint32(items[i])] += change  # unsigned, to spare the test for a negative index


@kernel
def _terms(shared: Counts, start: int, stop: int, n_trees: int) -> tuple[float, float, float]:
    """A row's neighbours are as many as its class has rows, and its class leads among equals."""
    size, least, most = stop - start, 0, n_trees
    n_nearer = total = 0
    while least < most:  # seek the leaves shared with the last neighbour, which are usually few
        guess = min(2 * least, (least + most) // 2)
        n_above, sum_above = _above(shared, 0, len(shared), guess)
        if n_above > size:
            least = guess + 1
        else:
            most, n_nearer, total = guess, n_above, sum_above
    n_own_nearer = _above(shared, start, stop, least)[0]
    n_own_as_near = _above(shared, start, stop, least - 1)[0] - n_own_nearer
    n_own = n_own_nearer + min(n_own_as_near, size - n_nearer)
    total += least * (size - n_nearer)
    isolation = size * n_trees / _above(shared, start, stop, 0)[1]
    return isolation, (size - n_own) / size, 1 - total / (n_trees * size)


@kernel
def _above(shared: Counts, start: int, stop: int, least: int) -> tuple[int, int]:
    """The number and the sum of the counts above `least`. 32 bits hold rows x trees."""
    n_above = total = np.int32(0)
    for row in range(np.uint64(start), np.uint64(stop)):
        count = np.int32(shared[row])
        n_above = np.int32(n_above + (count > np.int32(least)))
        total = np.int32(total + (count if count > np.int32(least) else np.int32(0)))
    return as_int(n_above), as_int(total)
