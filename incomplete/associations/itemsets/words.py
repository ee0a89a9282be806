"""The depth-first search among any number of items, which counts 64 rows a word.

`words[w, entry]` holds those of the rows from 64w on that have the entry. An item has `job.width`
entries: one for the rows that have it and, if there are gaps, one for the rows that may have it.
"""

from typing import NamedTuple

import numpy as np

from incomplete.associations.itemsets.cells import FEW
from incomplete.associations.itemsets.masks import MOST_MASKED, search_masks
from incomplete.associations.itemsets.tree import HALT, SIZE, Family, Job, Tree, add_node
from incomplete.kernels import Bits, Codes, Ints, Ragged, as_int, kernel
from incomplete.kernels.bitset import ONE, ZERO, bit, lowest_bit, popcount

_SHORT_LINE = 16  # entries; with fewer, the loop over pieces is the better one to vectorise


class Pieces(NamedTuple):
    """The rows that may hold a set. Those of one piece share a word and a weight."""

    places: Ints  # the number of the word
    rows: Bits
    weights: Ints


@kernel
def search_words(words: Bits, family: Family, n_extended: int, job: Job, tree: Tree) -> None:
    """Find the frequent supersets, within a family, of its first `n_extended` items."""
    stack = [(words, every_piece(words, job), family, 0, n_extended)]
    while len(stack) and not tree.state[HALT]:
        words, pieces, family, item, stop = stack.pop()
        if item + 1 < stop:
            stack.append((words, pieces, family, item + 1, stop))
        pieces = _select(pieces, words, item, job.gap_weights[family.items[item]], job.width)
        first = tree.state[SIZE]
        frequent = _extend(_count(pieces, words, job.width * (item + 1)), family, item, job, tree)
        child = Family(tree.items[first : tree.state[SIZE]], first, family.length + 1)
        size = len(child.items)
        if size > 1 and child.length < job.max_length:
            words = _narrow(pieces, words, frequent)
            # Masks cost a step a row to make, which pays if many sets are to come of them.
            goes_deep = 2 * size >= len(family.items) - item and child.length + 1 < job.max_length
            if goes_deep and FEW <= size <= MOST_MASKED:
                search_masks(as_masks(pieces, words, job), child, job, tree)
            else:
                stack.append((words, pieces, child, 0, size - 1))


@kernel
def as_words(rows: Ragged, chosen: Codes, first: int, job: Job) -> Bits:
    """The words of the chosen rows, for the items from `first` on."""
    (offsets, entries), places, n_places = rows, job.places, job.width * len(job.columns)
    line = np.zeros(n_places + 1, np.uint64)
    wanted = line[job.width * first : n_places]
    words = np.empty(((len(chosen) + 63) >> 6, len(wanted)), np.uint64)
    starts, stops = np.empty(64, np.uint64), np.empty(64, np.uint64)
    for w in range(len(words)):
        n_rows = min(64, len(chosen) - 64 * w)
        for at in range(n_rows):  # marking only their ends has the processor fetch all rows at once
            row = np.uint32(chosen[64 * w + at])
            starts[at], stops[at] = offsets[row], offsets[row + 1]
            if starts[at] < stops[at]:
                line[places[np.uint32(entries[starts[at]])]] |= bit(at)
                line[places[np.uint32(entries[stops[at] - ONE])]] |= bit(at)
        for at in range(n_rows):
            for entry in range(starts[at], stops[at]):
                line[places[np.uint32(entries[entry])]] |= bit(at)
        for place in range(len(wanted)):
            words[w, place], wanted[place] = wanted[place], 0
    return words


@kernel
def every_piece(words: Bits, job: Job) -> Pieces:
    """The rows of the empty set. Spare bits may be set, as no item has them."""
    pieces = _new_pieces(len(words))
    for w in range(len(words)):
        pieces.places[w], pieces.rows[w], pieces.weights[w] = w, ~ZERO, job.unit
    return pieces


@kernel
def _new_pieces(size: int) -> Pieces:
    return Pieces(np.empty(size, np.int64), np.empty(size, np.uint64), np.empty(size, np.int64))


@kernel
def _select(pieces: Pieces, words: Bits, item: int, gap_weight: float, width: int) -> Pieces:
    """The rows that may also have the item. Those with a gap there make pieces of their own."""
    (places, rows, weights), end = _new_pieces(width * len(pieces.rows)), 0
    for at in range(len(pieces.rows)):
        w, weight = pieces.places[at], pieces.weights[at]
        for is_gap in range(width):
            held = pieces.rows[at] & words[w, width * item + is_gap]
            places[end], rows[end] = w, held
            weights[end] = int(weight * gap_weight) if is_gap else weight
            end += held != ZERO
    return Pieces(places[:end], rows[:end], weights[:end])


@kernel
def _count(pieces: Pieces, words: Bits, first: int) -> Ints:
    """The weight of the rows of each entry from `first` on."""
    counts = np.zeros(words.shape[1] - first, np.int64)
    if len(counts) < _SHORT_LINE:
        for entry in range(len(counts)):
            total = 0
            for at in range(len(pieces.rows)):
                word = words[np.uint64(pieces.places[at]), np.uint64(first + entry)]
                total += pieces.weights[at] * popcount(pieces.rows[at] & word)
            counts[entry] = total
        return counts
    for at in range(len(pieces.rows)):
        w, rows, weight = pieces.places[at], pieces.rows[at], pieces.weights[at]
        for entry in range(len(counts)):
            counts[entry] += weight * popcount(rows & words[w, np.uint64(first + entry)])
    return counts


@kernel
def _extend(counts: Ints, family: Family, item: int, job: Job, tree: Tree) -> Ints:
    """Add the item's frequent extensions to the tree, and return their entries."""
    frequent, end, width = np.empty(len(counts), np.int64), 0, job.width
    node, column = family.first + item, job.columns[family.items[item]]
    for at, added in enumerate(family.items[item + 1 :]):
        weight = counts[width * at]
        if width == 2:
            weight += int(counts[2 * at + 1] * job.gap_weights[added])
        if weight >= job.least and job.columns[added] != column:
            add_node(tree, node, added, family.length + 1, weight)
            for is_gap in range(width):
                frequent[end] = width * (item + 1 + at) + is_gap
                end += 1
    return frequent[:end]


@kernel
def _narrow(pieces: Pieces, words: Bits, entries: Ints) -> Bits:
    """The words of some entries. Only those that the pieces use are filled in."""
    narrow, last = np.empty((len(words), len(entries)), np.uint64), -1
    for w in pieces.places:
        if w != last:
            for at in range(len(entries)):
                narrow[w, at] = words[w, np.uint64(entries[at])]
        last = w
    return narrow


@kernel
def as_masks(pieces: Pieces, words: Bits, job: Job) -> int:
    """Put the rows at the foot of the stack of masks, and return their number."""
    sure, missing, weights = job.masks
    turned, last, end = np.empty((2, 64), np.uint64), -1, ZERO
    for at in range(len(pieces.rows)):
        w, rows = pieces.places[at], pieces.rows[at]
        if w != last:
            for row in range(64):
                turned[0, row] = turned[1, row] = ZERO
            for entry in range(words.shape[1]):
                word, mark = words[w, entry], bit(entry >> (job.width - 1))
                for row in range(64):
                    turned[entry & (job.width - 1), row] |= mark if word & bit(row) else ZERO
        last = w
        while rows:
            has, may = turned[0, lowest_bit(rows)], turned[1, lowest_bit(rows)]
            sure[end], missing[end], weights[end] = has, may, pieces.weights[at]
            end += np.uint64((has | may) != ZERO)
            rows &= rows - ONE
    return as_int(end)
