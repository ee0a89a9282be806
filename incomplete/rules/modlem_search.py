"""How MODLEM grows one rule: by the test that best separates the rows still in play.

Successive rules mostly begin alike. So the rows in play after each test of the last rule stay
counted, and only those that have been covered since are taken out.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from incomplete.kernels import Bits, Bools, Codes, Floats, Ints, Ragged, as_int, kernel
from incomplete.kernels.bitset import count, members
from incomplete.rules.blocks import Blocks, Bound, Is, Test
from incomplete.rules.modlem_counts import (
    KNOWN,
    LOWER_N,
    LOWER_P,
    NOT_UPPER_N,
    NOT_UPPER_P,
    SYMBOL,
    Counts,
    RowCounter,
)

_TIE = 1e-12
_FAR_BELOW = 1e-9  # no run of ties leads from a score so far below the best up to it
_RECOUNT_BELOW = 0.6  # of the rows once counted; above it, the others are subtracted
_BYTES_KEPT = 2**26  # of counts; later stages are counted again for each rule
_RUN = 8  # cuts that are tried one by one

# A test's merit is its score, and then the positives that it keeps.
Merit = tuple[float, int]
# The positives and negatives in play, and the classes for Laplace's score, or 0 for entropy.
Scoring = tuple[int, int, int]


@dataclass(slots=True)
class _Stage:
    """The rows in play after a rule's first tests."""

    positives: Bits
    negatives: Bits
    allowed: Bools  # the values that a set may hold
    n_positives: int
    n_negatives: int
    counts: Counts | None = None
    n_counted: int = 0  # the rows for which `counts` has slots
    test: Test | None = None  # the last rule's next test
    next: _Stage | None = None

    def is_near(self, counted: _Stage) -> bool:
        return self.n_positives + self.n_negatives > _RECOUNT_BELOW * counted.n_counted


class MODLEMSearch:
    """Grows rules that match no row of `outside`. `n_classes` is Laplace's; 0 asks for entropy."""

    def __init__(self, blocks: Blocks, counter: RowCounter, n_classes: int, outside: Bits):
        self._blocks, self._counter, self._n_classes = blocks, counter, n_classes
        # k log k for every count. Looking it up is several times quicker than working it out.
        counts = np.arange(blocks.table.n_rows + 1.0)
        self._logs = xlogy(counts, counts)
        self._bounds: dict[tuple[int, int, int], Bound] = {}
        inside, allowed = blocks.everyone & ~outside, np.ones(len(blocks.values.sizes), np.bool_)
        self._first = _Stage(inside, outside, allowed, count(inside), count(outside))

    def __call__(self, left: Bits) -> list[Test] | int:
        tests: list[Test] = []
        stage, room = self._update(self._first, left), _BYTES_KEPT
        while stage.n_negatives:
            if stage.counts is None:
                stage.n_counted = stage.n_positives + stage.n_negatives
            counts = stage.counts or self._counter.count(
                stage.positives, stage.negatives, stage.n_counted
            )
            stage.counts = counts if room > 0 else None
            room -= counts.by_level.nbytes + counts.by_symbol.nbytes
            if (test := self._best_test(stage, counts)) is None:
                break
            if stage.next and test == stage.test:
                after = self._update(stage.next, left)
            else:
                after = self._after(stage, test)
                stage.test, stage.next = test, after
            if not after.n_positives or after.n_negatives == stage.n_negatives:
                break
            tests.append(test)
            stage = after
        return int(members(stage.positives)[0]) if stage.n_negatives else tests

    def _update(self, stage: _Stage, left: Bits) -> _Stage:
        covered = stage.positives & ~left
        n_covered = count(covered)
        stage.positives ^= covered
        stage.n_positives -= n_covered
        if not stage.is_near(stage):
            stage.counts = None
        elif n_covered and stage.counts:
            self._counter.subtract(covered, covered[:0], stage.counts)
        return stage

    def _after(self, stage: _Stage, test: Test) -> _Stage:
        block, allowed = self._blocks.rows([test])[0], stage.allowed
        if isinstance(test, Is):  # a later set on this column can only narrow this one
            columns = self._blocks.values.columns
            allowed = allowed & (columns != columns[test.values[0]])
            allowed[list(test.values)] = True
        positives, negatives = stage.positives & block, stage.negatives & block
        after = _Stage(positives, negatives, allowed, count(positives), count(negatives))
        if stage.counts and after.is_near(stage):
            by_symbol, by_level, starts = stage.counts
            after.counts = Counts(by_symbol.copy(), by_level[:, : starts[-1]].copy(), starts)
            after.n_counted = stage.n_counted
            self._counter.subtract(stage.positives & ~block, stage.negatives & ~block, after.counts)
        return after

    def _best_test(self, stage: _Stage, counts: Counts) -> Test | None:
        values, counter, logs = self._blocks.values, self._counter, self._logs
        scoring = (stage.n_positives, stage.n_negatives, self._n_classes)
        chosen = np.zeros(len(stage.allowed), np.bool_)
        options = (values.columns, values.is_gap, stage.allowed, counter.symbols)
        by_set, column = _best_set(*options, counts.by_symbol, scoring, logs, chosen)
        by_cut, cut = _best_cut(
            counts.by_level, counts.starts, counter.numbers, scoring, logs, by_set[0]
        )
        if cut[0] < 0 or (
            column >= 0
            and not _beats(by_cut, by_set)
            and (_beats(by_set, by_cut) or column < self._blocks.ladders.columns[cut[0]])
        ):
            best = (chosen & (values.columns == column)).nonzero()[0]
            return Is(tuple(best.tolist())) if column >= 0 else None
        if cut not in self._bounds:
            self._bounds[cut] = self._bound(*cut)
        return self._bounds[cut]

    def _bound(self, ladder: int, low: int, high: int) -> Bound:
        attribute = self._blocks.table.attributes[self._blocks.ladders.columns[ladder]]
        first = int(self._counter.firsts[ladder // 2])
        cut = attribute.midpoint(low - first, high - first) if attribute.is_numeric else None
        rank = attribute.rank(cut) if attribute.is_numeric else (low + high + 1) // 2 - first
        return Bound(ladder, attribute.n_levels - rank if ladder % 2 else rank, cut)


@kernel
def _best_set(
    columns: Ints,
    is_gap: Bools,
    allowed: Bools,
    symbols: Ragged,
    by_symbol: Codes,
    scoring: Scoring,
    logs: Floats,
    chosen: Bools,
) -> tuple[Merit, int]:
    """Grow a set in each column while a value improves the score. Return the best column."""
    best, best_column = (-np.inf, 0), -1
    taken = np.zeros(len(by_symbol), np.bool_)
    stop = 0
    while stop < len(allowed):
        start = stop
        while stop < len(allowed) and columns[stop] == columns[start]:
            stop += 1
        merit, n_kept = (-np.inf, 0), as_int(0)
        while True:
            step, added, step_n = (-np.inf, 0), -1, 0
            for v in range(start, stop):
                if allowed[v] and not chosen[v] and (merit[1] == 0 or not is_gap[v]):
                    p, n, own = merit[1], n_kept, 0
                    for item in range(symbols.offsets[v], symbols.offsets[v + 1]):
                        symbol = symbols.items[item]
                        own += by_symbol[symbol, 0]
                        if not taken[symbol]:
                            p, n = p + by_symbol[symbol, 0], n + by_symbol[symbol, 1]
                    # A value without a positive is no use to a rule.
                    if own and _beats(_merit(p, n, scoring, logs), step):
                        step, added, step_n = _merit(p, n, scoring, logs), v, n
            if not step[0] > merit[0] + _TIE:
                break
            merit, n_kept, chosen[added] = step, step_n, True
            for item in range(symbols.offsets[added], symbols.offsets[added + 1]):
                taken[symbols.items[item]] = True
            if is_gap[added]:  # `is missing` stands alone
                break
        if _beats(merit, best):
            best, best_column = merit, columns[start]
    return best, best_column


@kernel
def _best_cut(
    by_level: Codes, starts: Ints, numbers: Floats, scoring: Scoring, logs: Floats, floor: float
) -> tuple[Merit, tuple[int, int, int]]:
    """The best ladder, and the symbols of the neighbouring levels in play between which to cut it.

    A sample of the cuts raises the `floor` to beat. Then all are tried, but for runs below it.
    """
    for sampling in range(1, -1, -1):
        best, best_cut = (-np.inf, 0), (-1, 0, 0)
        for c in range(len(starts) - 1):
            start, stop = starts[c], starts[c + 1]
            leap = int(2 * np.sqrt(stop - start)) if sampling else 0
            slot, hopeful = start + leap, stop if sampling else start
            while slot < stop - 1:
                if slot >= hopeful:
                    slot = _skip_hopeless(by_level, slot, stop, scoring, logs, floor - _FAR_BELOW)
                    hopeful = slot + _RUN
                    continue
                below, cut, above = _cut_at(by_level, numbers, start, slot, stop)
                slot = above + leap
                for side in range(2 if below >= start and above < stop else 0):
                    p, n = _passing(by_level, cut, side, scoring)
                    merit = _merit(p, n, scoring, logs)
                    if _beats(merit, best):
                        best, floor = merit, max(floor, merit[0])
                        best_cut = (2 * c + side, by_level[SYMBOL, below], by_level[SYMBOL, above])
    return best, best_cut


@kernel
def _cut_at(
    by_level: Codes, numbers: Floats, start: int, slot: int, stop: int
) -> tuple[int, int, int]:
    """The slots in play up to `slot` and beyond it, and between them the last below the middle."""
    below, above = slot, slot + 1
    while below >= start and not by_level[KNOWN, below]:
        below -= 1
    while above < stop and not by_level[KNOWN, above]:
        above += 1
    cut = below
    if below >= start and below + 1 < above < stop:
        middle = numbers[by_level[SYMBOL, below]] / 2 + numbers[by_level[SYMBOL, above]] / 2
        while cut + 1 < above and numbers[by_level[SYMBOL, cut + 1]] < middle:
            cut += 1
    return below, cut, above


@kernel
def _skip_hopeless(
    by_level: Codes, slot: int, stop: int, scoring: Scoring, logs: Floats, floor: float
) -> int:
    """The start of the next short run of slots in which a cut may reach `floor`.

    No cut of a run scores more than the positives at one end would with the negatives at the other.
    """
    reach = _RUN
    while slot < stop:
        end, ceiling = min(slot + reach, stop), -np.inf
        for side in range(2):
            first_p, first_n = _passing(by_level, slot, side, scoring)
            last_p, last_n = _passing(by_level, end - 1, side, scoring)
            ceiling = max(ceiling, _score(first_p, last_n, scoring, logs))
            ceiling = max(ceiling, _score(last_p, first_n, scoring, logs))
        if ceiling < floor:
            slot, reach = end, 2 * reach
        elif reach > _RUN:
            reach //= 2
        else:
            break
    return slot


@kernel
def _passing(by_level: Codes, slot: int, side: int, scoring: Scoring) -> tuple[int, int]:
    if side:
        return scoring[0] - by_level[NOT_UPPER_P, slot], scoring[1] - by_level[NOT_UPPER_N, slot]
    return as_int(by_level[LOWER_P, slot]), as_int(by_level[LOWER_N, slot])


@kernel
def _score(p: int, n: int, scoring: Scoring, logs: Floats) -> float:
    """Of a test that keeps p positives and n negatives."""
    positives, negatives, n_classes = scoring
    shed_p, shed_n = positives - p, negatives - n
    entropy = logs[p + n] - logs[p] - logs[n] + logs[shed_p + shed_n] - logs[shed_p] - logs[shed_n]
    return (p + 1) / (p + n + n_classes) if n_classes else -entropy / (positives + negatives)


@kernel
def _merit(p: int, n: int, scoring: Scoring, logs: Floats) -> Merit:
    """A test must keep a positive and shed a negative."""
    return (_score(p, n, scoring, logs), p) if p > 0 and n < scoring[1] else (-np.inf, 0)


@kernel
def _beats(first: Merit, second: Merit) -> bool:
    return first[0] > second[0] + _TIE or (first[0] >= second[0] - _TIE and first[1] > second[1])
