"""The class-outlier factor, from the leaves that rows share. No rows x rows matrix is built.

The proximity of two rows is the share of trees in which they reach the same leaf.
"""

import numpy as np
from joblib import Parallel, delayed

from incomplete.kernels import Codes, Floats, Ints, Ragged, kernel

TERMS = ("isolation", "misclassification", "ambiguity")
_STEPS_AT_ONCE = 2**27  # keeps a kernel call short enough for Ctrl-C


def outlier_terms(
    leaves: Codes, classes: Codes, by_class: bool, rows: Ints, n_jobs: int | None = None
) -> Floats:
    """`rows` x TERMS. `leaves` is trees x all rows, with leaves numbered across the trees."""
    members, shared_with_own = _index(leaves, classes)
    sizes = np.bincount(classes)[classes]
    isolation = sizes * len(leaves) / shared_with_own
    for label in np.unique(classes) if by_class else ():
        own = classes == label
        deviations = isolation[own] - np.median(isolation[own])
        isolation[own] = deviations / (np.abs(deviations).mean() or 1.0)

    # Rows of one leaf have much the same neighbours, so taking them together spares the cache.
    order = np.argsort(leaves[0, rows], kind="stable")
    step = max(1, _STEPS_AT_ONCE // (len(classes) * (1 + len(leaves) // 16)))
    parts = Parallel((n_jobs or 1) if len(rows) > step else 1, backend="threading")(
        delayed(_nearest)(leaves, members, classes, sizes, rows[order[start : start + step]])
        for start in range(0, len(rows), step)
    )
    shares = np.empty((len(rows), 2))
    shares[order] = np.concatenate(parts)
    return np.column_stack([isolation[rows], isolation.max() / 4 * shares])


def _index(leaves: Codes, classes: Codes) -> tuple[Ragged, Ints]:
    """The rows in each leaf; and for each row, the leaves that it shares with its class, summed."""
    lengths = np.zeros(leaves.max() + 1, np.int64)
    items, shared = np.empty_like(leaves), np.zeros(len(classes), np.int64)
    for tree, own in enumerate(leaves):
        first = own.min()
        counts = np.bincount(own - first)
        lengths[first : first + len(counts)] = counts
        cells = (own - first).astype(np.int64) * (classes.max() + 1) + classes
        shared += np.bincount(cells)[cells]
        items[tree] = np.argsort(own, kind="stable")
    return Ragged.from_lengths(lengths, items.ravel()), shared


@kernel
def _nearest(leaves: Codes, members: Ragged, classes: Codes, sizes: Ints, rows: Ints) -> Floats:
    """Of each row's nearest rows, as many as its class has: the share in another class, and 1 less
    their mean proximity. Its own class comes first among equals."""
    n_trees = len(leaves)
    shares, shared = np.empty((len(rows), 2)), np.zeros(len(classes), np.int32)
    tally = np.empty((n_trees + 1, 2), np.int64)  # rows by the leaves shared, and own class or not
    for position, row in enumerate(rows):
        for tree in range(n_trees):
            leaf = leaves[tree, row]
            for other in members.items[members.offsets[leaf] : members.offsets[leaf + 1]]:
                shared[np.uint32(other)] += 1  # unsigned, to spare the test for a negative index
        tally[:] = 0
        for other in range(len(classes)):
            tally[np.uint32(shared[other]), int(classes[other] != classes[row])] += 1
            shared[other] = 0
        room, strangers, total = sizes[row], 0, 0
        for count in range(n_trees, 0, -1):
            for is_stranger in range(2):
                taken = min(room, tally[count, is_stranger])
                room, strangers, total = (
                    room - taken,
                    strangers + taken * is_stranger,
                    total + taken * count,
                )
        shares[position, 0] = strangers / sizes[row]
        shares[position, 1] = 1 - total / (n_trees * sizes[row])
    return shares
