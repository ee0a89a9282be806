"""One reduct under a crisp relation, by Johnson's greedy covering of the pairs in conflict."""

import heapq
from collections.abc import Iterator, Sequence

import numpy as np

from incomplete.approximation.conflicts import Conflicts

_FIRST_SAMPLE = 200  # rows
_ENOUGH_PAIRS = 1000


def greedy_reduct(conflicts: Conflicts, spare: int = 0) -> list[int]:
    """Columns that fail at most `spare` rows, and of which none can be dropped."""
    best = _best_by_count(conflicts) if conflicts.is_equivalence else _best_by_sample(conflicts)
    chosen: list[int] = []
    while conflicts.spoil(chosen, spare):
        chosen.append(next(best))
    for a in chosen[-2::-1]:
        if not conflicts.spoil(without(chosen, a), spare):
            chosen.remove(a)
    return chosen


def without(columns: Sequence[int], left_out: int) -> list[int]:
    return [a for a in columns if a != left_out]


def _best_by_count(conflicts: Conflicts) -> Iterator[int]:
    """Each column in turn that parts the most pairs still in conflict."""
    chosen: list[int] = []
    left = conflicts.partitions(chosen).pairs
    # A column parts fewer pairs as others join, so an old gain bounds the present one.
    queue = [(-left, a) for a in range(len(conflicts.parts))]
    while queue:
        _, a = heapq.heappop(queue)
        after = conflicts.partitions.pairs_with(chosen, a)
        if queue and (after - left, a) > queue[0]:
            heapq.heappush(queue, (after - left, a))
        else:
            chosen.append(a)
            left = after
            yield a


def _best_by_sample(conflicts: Conflicts) -> Iterator[int]:
    """The same where pairs must be listed to be counted: a sample serves while it has enough."""
    chosen: list[int] = []
    size = _FIRST_SAMPLE
    parting, weights = conflicts.sample(chosen, size)
    while True:
        gains = np.array([weights @ pairs for pairs in parting])
        gains[chosen] = -1
        if size <= len(conflicts.classes) and gains.max() < _ENOUGH_PAIRS:
            size *= 2
            parting, weights = conflicts.sample(chosen, size)
        else:
            chosen.append(int(gains.argmax()))
            yield chosen[-1]
            left = ~parting[chosen[-1]]
            parting, weights = parting.compress(left, axis=1), weights[left]
