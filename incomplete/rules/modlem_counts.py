"""MODLEM's rows in play, counted so that any test can be scored without going back to them."""

from typing import NamedTuple

import numpy as np

from incomplete.kernels import Bits, Codes, Ints, Ragged, as_int, kernel
from incomplete.kernels.bitset import bit, members
from incomplete.rules.blocks import Blocks

# The rows of `Counts.by_level`: a level's symbol and the rows that hold it. Then, for the cut just
# above it, the positives and negatives that pass the lower side, and those that fail the upper.
SYMBOL, KNOWN, LOWER_P, LOWER_N, NOT_UPPER_P, NOT_UPPER_N = range(6)


class Counts(NamedTuple):
    by_symbol: Codes  # positives and negatives, for each symbol that is not on a ladder
    by_level: Codes  # a slot for each level that is in play, or at which a gap in play has a key
    starts: Ints  # the first slot of each ordered column


class RowCounter:
    """Numbers all the table's symbols in one run, which ends with the levels of the ladders."""

    def __init__(self, blocks: Blocks):
        table, ladders, values = blocks.table, blocks.ladders, blocks.values
        ordered = ladders.columns[::2].tolist()
        n_symbols = sum(part.related.size for part in blocks.parts)
        self.firsts: Ints = n_symbols + (ladders.starts[::2] - ladders.starts[-1]) // 2
        self.numbers = np.zeros(n_symbols)
        self._cells = np.empty(table.codes.shape[::-1], np.int32)
        gaps, numbering, stop = [np.zeros((0, 3), np.int64)], {}, 0
        for c, a in enumerate(dict.fromkeys([*ordered, *range(table.n_attributes)])):
            part = blocks.parts[a]
            first, end = self.firsts[c : c + 2] if c < len(ordered) else (0, 0)
            start, stop = stop, stop + part.related.size - (end - first)
            numbering[a] = np.append(np.arange(first, end), np.arange(start, stop))
            self._cells[:, c] = numbering[a][part.symbols]
            if c < len(ordered):
                self.numbers[first:end] = table.attributes[a].numbers
                rows = np.flatnonzero(table.codes[a] < 0)
                symbols, examples = np.unique(self._cells[rows, c], return_index=True)
                below, above = ladders.keys[rows[examples], 2 * c : 2 * c + 2].T
                gaps.append(np.column_stack([symbols, first + below, end - 1 - above]))
        self._gaps = np.concatenate(gaps)  # a symbol, and the levels of its two keys
        self._tallies = np.zeros((n_symbols, 6), np.int32)
        self.symbols = Ragged.from_lists(  # those in each value's block
            numbering[a][blocks.parts[a].related.at(symbol)].tolist()
            for a, symbol in zip(values.columns.tolist(), values.symbols.tolist(), strict=True)
        )

    def count(self, positives: Bits, negatives: Bits, n_rows: int) -> Counts:
        n_ordered, n_levels = len(self.firsts) - 1, len(self._tallies) - self.firsts[0]
        counts = Counts(
            np.empty((self.firsts[0], 2), np.int32),
            np.empty((6, min(n_levels, n_rows * n_ordered + 2 * len(self._gaps))), np.int32),
            np.zeros(n_ordered + 1, np.int64),
        )
        _collect(self._tallies, self._tally(positives, negatives), self.firsts, *counts)
        return counts

    def subtract(self, positives: Bits, negatives: Bits, counts: Counts) -> None:
        """Take some of the counted rows out. Their slots stay."""
        _subtract(self._tallies, self._tally(positives, negatives), self.firsts, *counts)

    def _tally(self, positives: Bits, negatives: Bits) -> Ints:
        return _tally(self._cells, self.firsts, self._gaps, positives, negatives, self._tallies)


@kernel
def _tally(
    cells: Codes, firsts: Ints, gaps: Ints, positives: Bits, negatives: Bits, tallies: Codes
) -> Ints:
    """Count each symbol's positives and negatives, and then those of the gaps with a key there.

    Return the levels met, rising.
    """
    met = np.zeros(len(tallies) // 64 + 1, np.uint64)
    for sign in range(2):
        for row in members(negatives if sign else positives):
            for c in range(cells.shape[1]):
                tallies[np.uint32(cells[row, c]), sign] += 1
            for c in range(len(firsts) - 1):
                met[np.uint32(cells[row, c] >> 6)] |= bit(as_int(cells[row, c]))
    for g in range(len(gaps)):
        met[gaps[g, 0] >> 6] &= ~bit(gaps[g, 0])
        for side in range(1, 3):
            met[gaps[g, side] >> 6] |= bit(gaps[g, side])
            for sign in range(2):
                tallies[gaps[g, side], 2 * side + sign] += tallies[gaps[g, 0], sign]
    return members(met)


@kernel
def _collect(
    tallies: Codes, met: Ints, firsts: Ints, by_symbol: Codes, by_level: Codes, starts: Ints
) -> None:
    """Move the tallies into the counts, leaving zeros."""
    for symbol in range(len(by_symbol)):
        for sign in range(2):
            by_symbol[symbol, sign], tallies[symbol, sign] = tallies[symbol, sign], 0
    slot = 0
    for c in range(len(starts) - 1):
        lower_p = lower_n = out_p = out_n = 0
        while slot < len(met) and met[slot] < firsts[c + 1]:
            level, at = np.uint32(met[slot]), np.uint32(slot)
            p, n = tallies[level, 0], tallies[level, 1]
            lower_p, lower_n = lower_p + p + tallies[level, 2], lower_n + n + tallies[level, 3]
            out_p, out_n = out_p + p + tallies[level, 4], out_n + n + tallies[level, 5]
            by_level[SYMBOL, at], by_level[KNOWN, at] = level, p + n
            by_level[LOWER_P, at], by_level[LOWER_N, at] = lower_p, lower_n
            by_level[NOT_UPPER_P, at], by_level[NOT_UPPER_N, at] = out_p, out_n
            for k in range(6):
                tallies[level, k] = 0
            slot += 1
        starts[c + 1] = slot


@kernel
def _subtract(
    tallies: Codes, met: Ints, firsts: Ints, by_symbol: Codes, by_level: Codes, starts: Ints
) -> None:
    """Take the tallies from the counts, leaving zeros."""
    for symbol in range(len(by_symbol)):
        for sign in range(2):
            by_symbol[symbol, sign] -= tallies[symbol, sign]
            tallies[symbol, sign] = 0
    symbols, sums, c = by_level[SYMBOL, : starts[-1]], np.zeros(6, np.int32), 0
    stop = _find(symbols, met[0]) if len(met) else 0
    for i, level in enumerate(met):
        while level >= firsts[c + 1]:
            c += 1
            sums[:] = 0
        slot, stop = stop, _find(symbols, met[i + 1] if i + 1 < len(met) else len(tallies))
        by_level[KNOWN, slot] -= tallies[level, 0] + tallies[level, 1]
        for k in range(LOWER_P, 6):
            sums[k] += tallies[level, k & 1] + tallies[level, k]
            total = sums[k]
            for at in range(slot, min(stop, starts[c + 1]) if total else 0):
                by_level[k, np.uint64(at)] -= total
        for k in range(6):
            tallies[level, k] = 0


@kernel
def _find(rising: Codes, wanted: int) -> int:
    """`np.searchsorted`, which is slow to compile."""
    start, stop = 0, len(rising)
    while start < stop:
        middle = (start + stop) >> 1
        if rising[middle] < wanted:
            start = middle + 1
        else:
            stop = middle
    return start
