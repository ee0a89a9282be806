"""How MODLEM grows one rule: by the test that best separates the rows still in play."""

from math import log2

import numpy as np

from incomplete.kernels import Bits, Bools, Codes, Floats, kernel
from incomplete.kernels.bitset import count, count_common, members, popcount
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
    chosen = np.zeros(len(allowed), np.bool_)
    by_set, column = _best_set(blocks.values, allowed, positives, negatives, scoring, chosen)
    by_cut, ladder, below, above = _best_cut(
        blocks.ladders, blocks.table.codes, positives, negatives, scoring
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
                    if _beats(_merit(p, n, scoring), step):
                        step, added = _merit(p, n, scoring), v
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
    ladders: Ladders, codes: Codes, positives: Bits, negatives: Bits, scoring: Scoring
) -> tuple[Merit, int, int, int]:
    """The best ladder, and the neighbouring levels in play between which to cut it."""
    best, best_ladder, best_below, best_above = (-np.inf, 0), -1, 0, 0
    rows = (members(positives), members(negatives))
    for d in range(0, len(ladders.columns), 2):
        start, n_levels = ladders.starts[d], ladders.starts[d + 1] - ladders.starts[d]
        present = np.zeros(n_levels, np.bool_)
        passing = np.zeros((n_levels + 1, 2, 2), np.int32)  # bound, side, positive or negative
        for sign in range(2):
            for row in rows[sign]:
                passing[ladders.keys[row, d] + 1, 0, sign] += 1
                passing[ladders.keys[row, d + 1] + 1, 1, sign] += 1
                if codes[ladders.columns[d], row] >= 0:
                    present[codes[ladders.columns[d], row]] = True
        flat = passing.reshape(-1)
        for i in range(4, len(flat)):
            flat[i] += flat[i - 4]
        below = -1
        for above in range(n_levels):
            if not present[above]:
                continue
            if below >= 0:
                rank = _rank_of_midpoint(ladders.numbers[start:], below, above)
                for side in range(2):
                    bound = n_levels - rank if side else rank
                    merit = _merit(passing[bound, side, 0], passing[bound, side, 1], scoring)
                    if _beats(merit, best):
                        best, best_ladder, best_below, best_above = merit, d + side, below, above
            below = above
    return best, best_ladder, best_below, best_above


@kernel
def _rank_of_midpoint(numbers: Floats, below: int, above: int) -> int:
    rank = below + 1
    while rank < above and 2 * numbers[rank] < numbers[below] + numbers[above]:
        rank += 1
    return rank


@kernel
def _merit(p: int, n: int, scoring: Scoring) -> Merit:
    """Of a test that keeps p positives and n negatives. It must keep the one and shed the other."""
    positives, negatives, n_classes = scoring
    if p == 0 or n == negatives:
        return -np.inf, 0
    if n_classes:
        return (p + 1) / (p + n + n_classes), np.int64(p)  # type: ignore[return-value]
    bits = _information(p, n) + _information(positives - p, negatives - n)
    return -bits / (positives + negatives), np.int64(p)  # type: ignore[return-value]


@kernel
def _information(p: int, n: int) -> float:
    return p * log2((p + n) / p) + n * log2((p + n) / n) if p and n else 0.0


@kernel
def _beats(first: Merit, second: Merit) -> bool:
    return first[0] > second[0] + _TIE or (first[0] >= second[0] - _TIE and first[1] > second[1])
