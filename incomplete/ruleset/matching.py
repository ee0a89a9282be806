"""Which rows match which rules, by bit sets."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from incomplete.kernels import Bits, Bools, Floats, Ints, Ragged, kernel
from incomplete.kernels.bitset import ONE, count, count_common, lowest_bit, n_words, pack
from incomplete.ruleset.conditions import Condition
from incomplete.table import Table

_CELLS_AT_ONCE = 2**26  # conditions x rows, which bounds memory
_WORDS_AT_ONCE = 2**28  # tests x words, which keeps a kernel call short enough for Ctrl-C


def row_chunks(n_rows: int, n_conditions: int, n_tests: int = 1) -> Iterator[slice]:
    """Runs of rows short enough to match at once. `n_tests` sums the lengths of the rules."""
    step = max(64, min(_CELLS_AT_ONCE // (n_conditions + 1), 64 * _WORDS_AT_ONCE // (n_tests + 1)))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def blocks_of(
    conditions: Sequence[Condition], table: Table, passes: Callable[[Condition], Bools]
) -> Bits:
    """Conditions x words: the rows of `table` that `passes` gives for each condition."""
    masks = np.empty((len(conditions), table.n_rows), np.bool_)
    for position, condition in enumerate(conditions):
        masks[position] = passes(condition)
    return pack(masks)


def sure_blocks(conditions: Sequence[Condition], table: Table) -> Bits:
    return blocks_of(conditions, table, lambda condition: condition.sure(table))


def possible_blocks(conditions: Sequence[Condition], table: Table) -> Bits:
    return blocks_of(conditions, table, lambda condition: condition.possible(table))


def every_row(n_rows: int) -> Bits:
    return pack(np.ones(n_rows, np.bool_))


def matching_rows(rules: Ragged, blocks: Bits, n_rows: int) -> Bits:
    """Rules x words: the rows in all of a rule's blocks."""
    matched = np.empty((rules.size, n_words(n_rows)), np.uint64)
    _intersect_all(rules, blocks, every_row(n_rows), matched)
    return matched


@kernel
def intersect(rules: Ragged, rule: int, blocks: Bits, rows: Bits, matched: Bits) -> None:
    """Set `matched` to those of `rows` that are in all of the rule's blocks."""
    for w in range(len(rows)):
        matched[w] = rows[w]
    for item in range(rules.offsets[rule], rules.offsets[rule + 1]):
        block = blocks[rules.items[item]]
        for w in range(len(rows)):
            matched[w] &= block[w]


@kernel
def _intersect_all(rules: Ragged, blocks: Bits, rows: Bits, matched: Bits) -> None:
    for rule in range(len(matched)):
        intersect(rules, rule, blocks, rows, matched[rule])


@kernel
def count_matches(
    premises: Ragged, blocks: Bits, conclusions: Ragged, truths: Bits, rows: Bits
) -> Ints:
    """Rules x 2: the rows that match the premise, and those of them that bear the rule out."""
    counts = np.empty((len(premises.offsets) - 1, 2), np.int64)
    matched = np.empty(len(rows), np.uint64)
    concluded = np.empty(len(rows), np.uint64)
    for rule in range(len(counts)):
        intersect(premises, rule, blocks, rows, matched)
        intersect(conclusions, rule, truths, rows, concluded)
        counts[rule, 0] = count(matched)
        counts[rule, 1] = count_common(matched, concluded)
    return counts


@kernel
def add_votes(premises: Ragged, blocks: Bits, rows: Bits, votes: Floats, totals: Floats) -> Bits:
    """Add `votes[rule]` to `totals[row]` for every match, and return the rows that had one."""
    reached = np.zeros(len(rows), np.uint64)
    matched = np.empty(len(rows), np.uint64)
    for rule in range(len(votes)):
        intersect(premises, rule, blocks, rows, matched)
        for w in range(len(rows)):
            word = matched[w]
            reached[w] |= word
            while word:
                row = 64 * w + lowest_bit(word)
                for k in range(votes.shape[1]):
                    totals[row, k] += votes[rule, k]
                word &= word - ONE
    return reached
