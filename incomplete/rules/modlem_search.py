"""How MODLEM grows one rule: by the test that best separates the rows still in play."""

from functools import lru_cache

import numpy as np
from scipy.special import xlogy

from incomplete.kernels import Bits, Bools, Codes, Floats, kernel
from incomplete.kernels.bitset import bit, count, count_common, members, popcount
from incomplete.rules.blocks import Blocks, Bound, Is, Ladders, Test, Values

_TIE = 1e-12

# A test's merit is its score, and then the positives that it keeps.
Merit = tuple[float, int]
# The positives and negatives in play, and the classes for Laplace's score, or 0 for entropy.
Scoring = tuple[int, int, int]


def grow_modlem(blocks: Blocks, left: Bits, outside: Bits, n_classes: int) -> list[Test] | int:
    """`n_classes` is for Laplace's score; 0 asks for entropy."""
    positives, negatives = left.copy(), outside.copy()
    allowed = np.ones(len(blocks.values.sizes), np.bool_)
    tests: list[Test] = []
    while negatives.any():
        test = _best_test(blocks, positives, negatives, allowed, n_classes)
        block = blocks.rows([test] if test else [])
        if test is None or not (positives & block).any() or not (negatives & ~block).any():
            return int(members(positives)[0])
        tests.append(test)
        positives &= block[0]
        negatives &= block[0]
        if isinstance(test, Is):  # a later set on this column can only narrow this one
            allowed[blocks.values.columns == blocks.values.columns[test.values[0]]] = False
            allowed[list(test.values)] = True
    return tests


def _best_test(
    blocks: Blocks, positives: Bits, negatives: Bits, allowed: Bools, n_classes: int
) -> Test | None:
    scoring = (count(positives), count(negatives), n_classes)
    logs = _logs(blocks.table.n_rows)
    chosen = np.zeros(len(allowed), np.bool_)
    by_set, column = _best_set(blocks.values, allowed, positives, negatives, scoring, logs, chosen)
    by_cut, ladder, below, above = _best_cut(
        blocks.ladders, blocks.table.codes, positives, negatives, scoring, logs
    )
    if ladder < 0 or (
        column >= 0
        and not _beats(by_cut, by_set)
        and (_beats(by_set, by_cut) or column < blocks.ladders.columns[ladder])
    ):
        values = np.flatnonzero(chosen & (blocks.values.columns == column))
        return Is(tuple(values.tolist())) if column >= 0 else None
    attribute = blocks.table.attributes[blocks.ladders.columns[ladder]]
    cut = attribute.midpoint(below, above) if attribute.is_numeric else None
    rank = attribute.rank(cut) if attribute.is_numeric else (below + above + 1) // 2
    return Bound(ladder, attribute.n_levels - rank if ladder % 2 else rank, cut)


@kernel
def _best_set(
    values: Values,
    allowed: Bools,
    positives: Bits,
    negatives: Bits,
    scoring: Scoring,
    logs: Floats,
    chosen: Bools,
) -> tuple[Merit, int]:
    """Grow a set in each column while a value improves the score. Return the best column."""
    best, best_column = (-np.inf, 0), -1
    union = np.empty(len(positives), np.uint64)
    stop = 0
    while stop < len(allowed):
        start = stop
        while stop < len(allowed) and values.columns[stop] == values.columns[start]:
            stop += 1
        # A value without a positive cannot raise Laplace's score, and is no use to a rule.
        options = [
            v for v in range(start, stop) if allowed[v] and count_common(values.rows[v], positives)
        ]
        union[:] = 0
        merit = (-np.inf, 0)
        while True:
            step, added = (-np.inf, 0), -1
            for v in options:
                if not chosen[v] and (merit[1] == 0 or not values.is_gap[v]):
                    p, n = 0, 0
                    for w in range(len(union)):
                        p += popcount((union[w] | values.rows[v, w]) & positives[w])
                        n += popcount((union[w] | values.rows[v, w]) & negatives[w])
                    if _beats(_merit(p, n, scoring, logs), step):
                        step, added = _merit(p, n, scoring, logs), v
            if not step[0] > merit[0] + _TIE:
                break
            merit, chosen[added] = step, True
            for w in range(len(union)):
                union[w] |= values.rows[added, w]
            if values.is_gap[added]:  # `is missing` stands alone
                break
        if _beats(merit, best):
            best, best_column = merit, values.columns[start]
    return best, best_column


@kernel
def _best_cut(
    ladders: Ladders, codes: Codes, positives: Bits, negatives: Bits, scoring: Scoring, logs: Floats
) -> tuple[Merit, int, int, int]:
    """The best ladder, and the neighbouring levels in play between which to cut it."""
    best, best_ladder, best_below, best_above = (-np.inf, 0), -1, 0, 0
    rows = (members(positives), members(negatives))
    keys, numbers = ladders.keys, ladders.numbers
    for d in range(0, len(ladders.columns), 2):
        start, n_levels = ladders.starts[d], ladders.starts[d + 1] - ladders.starts[d]
        column = codes[ladders.columns[d]]
        present = np.zeros(n_levels // 64 + 1, np.uint64)
        # By rank: the rows that a cut just above it lets in below, and shuts out of the upper side.
        changes = np.zeros((n_levels, 2, 2), np.int32)  # rank, side, positive or negative
        for sign in range(2):
            for row in rows[sign]:
                changes[keys[row, d], 0, sign] += 1
                changes[n_levels - 1 - keys[row, d + 1], 1, sign] += 1
                if column[row] >= 0:
                    present[column[row] >> 6] |= bit(column[row])
        lower_p, lower_n, upper_p, upper_n = 0, 0, scoring[0], scoring[1]
        rank, below = 0, -1
        for above in members(present):
            if below >= 0:
                middle = numbers[start + below] / 2 + numbers[start + above] / 2
                while rank <= below or (rank < above and numbers[start + rank] < middle):
                    lower_p, lower_n = lower_p + changes[rank, 0, 0], lower_n + changes[rank, 0, 1]
                    upper_p, upper_n = upper_p - changes[rank, 1, 0], upper_n - changes[rank, 1, 1]
                    rank += 1
                for side, (p, n) in enumerate(((lower_p, lower_n), (upper_p, upper_n))):
                    merit = _merit(p, n, scoring, logs)
                    if _beats(merit, best):
                        best, best_ladder, best_below, best_above = merit, d + side, below, above
            below = above
    return best, best_ladder, best_below, best_above


@kernel
def _merit(p: int, n: int, scoring: Scoring, logs: Floats) -> Merit:
    """Of a test that keeps p positives and n negatives. It must keep the one and shed the other."""
    positives, negatives, n_classes = scoring
    shed_p, shed_n = positives - p, negatives - n
    entropy = logs[p + n] - logs[p] - logs[n] + logs[shed_p + shed_n] - logs[shed_p] - logs[shed_n]
    score = (p + 1) / (p + n + n_classes) if n_classes else -entropy / (positives + negatives)
    return (score, p) if p > 0 and shed_n > 0 else (-np.inf, 0)


@lru_cache(1)
def _logs(n_rows: int) -> Floats:
    """k log k for every count. Looking it up is several times quicker than working it out."""
    return np.asarray(xlogy(np.arange(n_rows + 1.0), np.arange(n_rows + 1.0)))


@kernel
def _beats(first: Merit, second: Merit) -> bool:
    return first[0] > second[0] + _TIE or (first[0] >= second[0] - _TIE and first[1] > second[1])
