"""The default search: depth first, over ever fewer rows and items.

A row has a weight. To add an item to a set is to keep the rows that may have it, and to multiply
the weights of those with a gap there by the item's gap weight. Weights are whole multiples of a
tiny unit, so that sums are exact and can be vectorised. As a set's family of extensions shrinks,
its rows are kept as `words` (any number of items), `masks` (up to 64) and `cells` (a few).
"""

from concurrent.futures import ThreadPoolExecutor
from math import ceil
from typing import Any

import numpy as np

from incomplete.associations.itemsets.goal import Goal
from incomplete.associations.itemsets.masks import HASH_BITS, MOST_MASKED, search_masks
from incomplete.associations.itemsets.rows import Items, Rows
from incomplete.associations.itemsets.supports import TOLERANCE
from incomplete.associations.itemsets.tree import HALT, Family, Job, Masks, Tree, levels_of, plant
from incomplete.associations.itemsets.words import as_masks, as_words, every_piece, search_words
from incomplete.associations.lattice import Level
from incomplete.kernels import Codes, Floats, Ints, Ragged, as_int, kernel
from incomplete.kernels.bitset import ONE, ZERO

_SPARSE = 1 / 16  # the share of rows x items under which most words would be empty


def depth_first(rows: Rows, items: Items, gap_weights: Floats, goal: Goal) -> list[Level]:
    """The frequent sets. Every single item is one."""
    goal.check(len(items))
    job = _job(items, gap_weights, goal)
    singles = items.counts * job.unit + (items.n_missing * job.unit * gap_weights).astype(np.int64)
    tree = plant(singles, goal.max_itemsets)
    # The kernels run in a thread of their own, so that this one can take Ctrl-C and halt them.
    with ThreadPoolExecutor(1) as worker:
        try:
            if job.max_length > 1:
                worker.submit(_search, rows.entries, items, job, tree).result()
        except BaseException:
            tree.state[HALT] = 1
            raise
    if tree.state[HALT]:
        raise goal.too_many()
    return [
        Level(itemsets, goal.support.from_counts(counts, items.n_rows))
        for itemsets, counts in levels_of(tree, job.unit)
    ]


def _job(items: Items, gap_weights: Floats, goal: Goal) -> Job:
    width = 2 if (items.n_missing * gap_weights).any() else 1
    item, is_gap = np.divmod(np.arange(2 * len(items), dtype=np.uint64), 2)
    places = np.where(is_gap < width, width * item + is_gap, width * len(items))
    unit = 1 << (62 - items.n_rows.bit_length())
    least = max(1, ceil(goal.min_support * items.n_rows * (1 - TOLERANCE) * unit))
    max_length = min(goal.max_length, len(np.unique(items.columns)), goal.too_long)
    sure, missing, weights = (
        np.empty(items.n_rows * (max_length + 1), np.uint64) for _ in range(3)
    )
    masks, slots = Masks(sure, missing, weights.view(np.int64)), np.zeros(1 << HASH_BITS, np.int32)
    return Job(items.columns, gap_weights, width, places, unit, least, max_length, slots, masks)


def _search(rows: Ragged, items: Items, job: Job, tree: Tree) -> None:
    if len(items) > MOST_MASKED and len(rows.items) < _SPARSE * rows.size * len(items):
        rows = _compact(rows)
        _search_sparse(rows, _holders(rows, items), job, tree)
        return
    words = as_words(rows, np.arange(rows.size, dtype=np.int32), 0, job)
    family = Family(tree.items[: len(items)], 0, 1)
    if len(items) > MOST_MASKED:
        search_words(words, family, len(items) - 1, job, tree)
    else:
        search_masks(as_masks(every_piece(words, job), words, job), family, job, tree)


@kernel
def _search_sparse(rows: Ragged, holders: Ragged, job: Job, tree: Tree) -> None:
    """Extend each item among its own rows alone, which fill their words better."""
    n_items = len(job.columns)
    for item in range(n_items - 1):
        if not tree.state[HALT]:
            own = holders.items[holders.offsets[item] : holders.offsets[item + 1]]
            family = Family(tree.items[item:n_items], item, 1)
            search_words(as_words(rows, own, item, job), family, as_int(1), job, tree)


def _compact(rows: Ragged) -> Ragged:
    """The rows in narrow integers, since fetching them is most of a sparse search.

    They are sorted by length, so that the processor foresees their ends.
    """
    lengths = rows.lengths
    order = np.argsort(lengths.clip(max=255).astype(np.uint8), kind="stable")
    is_small = len(rows.items) < 2**32 and rows.items.max() < 2**16
    offsets: Any = np.zeros(rows.size + 1, np.uint32 if is_small else np.int64)
    entries: Any = np.empty(len(rows.items), np.uint16 if is_small else np.int32)
    _copy_rows(rows, order, compact := Ragged(offsets, entries))
    return compact


@kernel
def _copy_rows(rows: Ragged, order: Ints, copies: Ragged) -> None:
    end = ZERO
    for place, row in enumerate(order):
        for at in range(np.uint64(rows.offsets[row]), np.uint64(rows.offsets[row + 1])):
            copies.items[end] = rows.items[at]
            end += ONE
        copies.offsets[place + 1] = end


def _holders(rows: Ragged, items: Items) -> Ragged:
    """The rows that may have each item."""
    sizes = items.counts + items.n_missing
    holders = Ragged.from_lengths(sizes, np.empty(len(rows.items), np.int32))
    _list_holders(rows, holders.offsets.copy(), holders.items)
    return holders


@kernel
def _list_holders(rows: Ragged, ends: Ints, holders: Codes) -> None:
    offsets, entries = rows
    for row in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            item = np.uint32(entries[at] >> 1)
            holders[np.uint64(ends[item])] = row
            ends[item] += 1
