"""Counting the rows of many conjunctions at once, by bit sets.

Conjunctions of one length are the rows of a matrix of item numbers. Neighbours that differ only in
their last item share the work for the rest, so sorted matrices are the quickest.
"""

from collections.abc import Iterator

import numpy as np

from incomplete.errors import LimitError
from incomplete.kernels import Bits, Codes, Ints, kernel
from incomplete.kernels.bitset import ZERO, bit, count_common, n_words
from incomplete.table.gaps import MISSING

MOST_BYTES = 2**32  # of one array of bit sets
_WORDS_A_CALL = 2**28  # keeps a kernel call short enough for Ctrl-C
_WORDS_A_SWEEP = 1024  # keeps the bit sets in use within the cache


def empty_blocks(n_blocks: int, n_rows: int) -> Bits:
    if 8 * n_blocks * n_words(n_rows) > MOST_BYTES:
        raise LimitError(
            f"{n_blocks:,} values in {n_rows:,} rows pass the limit of {MOST_BYTES >> 30} GB of "
            "bit sets. Leave out the columns with most values."
        )
    return np.zeros((n_blocks, n_words(n_rows)), np.uint64)


def category_blocks(codes: Codes, n_categories: int) -> Bits:
    """The rows of each category of a column, and last the rows in which it is missing."""
    blocks = empty_blocks(n_categories + 1, len(codes))
    _mark_rows(codes, blocks)
    return blocks


def batches(n_jobs: int, cost: int, budget: int = _WORDS_A_CALL) -> Iterator[slice]:
    """Runs of jobs that stay within a budget. There is always one, if only an empty one."""
    step = max(1, budget // max(1, cost))
    return (slice(start, start + step) for start in range(0, max(1, n_jobs), step))


def count_within(conjunctions: Codes, blocks: Bits, targets: Bits) -> Ints:
    """Conjunctions x targets: the rows of the target that are in all the conjunction's blocks."""
    conjunctions = np.ascontiguousarray(conjunctions, np.int32)
    counts = np.zeros((len(conjunctions), len(targets)), np.int64)
    for some in batches(len(counts), targets.size + conjunctions.shape[1] * blocks.shape[1]):
        _count_within(conjunctions[some], blocks, targets, counts[some])
    return counts


@kernel
def starts_family(conjunctions: Codes, c: int) -> bool:
    """Whether a conjunction differs from the one before it in more than its last item."""
    differs = c == 0
    for position in range(conjunctions.shape[1] - 1):
        differs |= conjunctions[c, position] != conjunctions[c - 1, position]
    return differs


@kernel
def intersect_prefix(conjunction: Codes, blocks: Bits, first_word: int, rows: Bits) -> None:
    """Set `rows` to those in the blocks of all items but the last, from `first_word` on."""
    for w in range(len(rows)):
        rows[w] = ~ZERO
    for position in range(len(conjunction) - 1):
        block = blocks[conjunction[position]][first_word:]
        for w in range(len(rows)):
            rows[w] &= block[w]


@kernel
def _count_within(conjunctions: Codes, blocks: Bits, targets: Bits, counts: Ints) -> None:
    for first in range(0, blocks.shape[1], _WORDS_A_SWEEP):
        width = min(_WORDS_A_SWEEP, blocks.shape[1] - first)
        prefix, rows = np.empty(width, np.uint64), np.empty(width, np.uint64)
        for c in range(len(conjunctions)):
            if starts_family(conjunctions, c):
                intersect_prefix(conjunctions[c], blocks, first, prefix)
            last = blocks[conjunctions[c, -1]][first:]
            for w in range(width):
                rows[w] = prefix[w] & last[w]
            for target in range(len(targets)):
                counts[c, target] += count_common(rows, targets[target][first:])


@kernel
def _mark_rows(codes: Codes, blocks: Bits) -> None:
    for row in range(len(codes)):
        if codes[row] >= MISSING:
            blocks[codes[row], row >> 6] |= bit(row)
