"""The default search: depth first, over ever smaller projections of the rows.

A row has a weight. To add an item to a set is to keep the rows that may have it, and to multiply
the weights of those with a gap there by the item's gap weight. Weights are whole multiples of a
tiny unit, so that sums are exact and can be vectorised. Rows are lists of entries while over 64
items are left to try, and `masks` takes over from there.
"""

from concurrent.futures import ThreadPoolExecutor
from math import ceil
from typing import NamedTuple

import numpy as np

from incomplete.associations.itemsets.masks import HASH_BITS, Spans, search_masks
from incomplete.associations.itemsets.rows import Rows
from incomplete.associations.itemsets.tree import (
    HALT,
    SIZE,
    Family,
    Job,
    Masks,
    Tree,
    add_node,
    levels_of,
)
from incomplete.associations.lattice import Level
from incomplete.kernels import Codes, Floats, Ints, Ragged, kernel

_SORTED_LENGTHS = 32


class Projection(NamedTuple):
    """The rows that may hold a set, with rising entries that number the items of its family.

    `holders` lists each item's rows. A row's start moves past each item as it is dealt with.
    """

    rows: Spans
    holders: Ragged
    family: Family


def depth_first(
    rows: Rows, columns: Codes, gap_weights: Floats, least: float, max_length: int, most: int
) -> list[Level] | None:
    """The sets whose count reaches `least`, as every single item does; None if over `most`."""
    if len(columns) > most:
        return None
    unit = 1 << (62 - rows.n_rows.bit_length())
    # A longer set would have over `most` subsets, so nothing is cut without the search failing.
    max_length = min(max_length, len(np.unique(columns)), most.bit_length() + 1)
    sure, missing, weights = (np.empty(rows.n_rows * max_length + 1, np.uint64) for _ in range(3))
    stack = Masks(sure, missing, weights.view(np.int64))
    slots = np.zeros(1 << HASH_BITS, np.int32)
    job = Job(columns, gap_weights, max(1, ceil(least * unit)), max_length, slots, stack)
    parents, items, lengths = np.empty((3, most), np.int32)  # pages are taken only when written
    tree = Tree(parents, items, lengths, np.empty(most, np.int64), np.zeros(2, np.int64))
    offsets, entries = rows.entries
    spans = Spans(entries, offsets[:-1], offsets[1:], np.full(rows.n_rows, unit))
    # The kernels run in a thread of their own, so that this one can take Ctrl-C and halt them.
    with ThreadPoolExecutor(1) as worker:
        try:
            worker.submit(_search_from_root, spans, job, tree).result()
        except BaseException:
            tree.state[HALT] = 1
            raise
    return None if tree.state[HALT] else levels_of(tree, unit)


def _search_from_root(rows: Spans, job: Job, tree: Tree) -> None:
    every = np.arange(len(job.columns), dtype=np.int32)
    counts = np.zeros(2 * len(every), np.int64)
    _count(rows, counts)
    tree.parents[every] = tree.items[every] = every
    tree.lengths[every], tree.state[SIZE] = 1, len(every)
    tree.weights[every] = counts[::2] + (counts[1::2] * job.gap_weights).astype(np.int64)
    if job.max_length > 1:
        _search(rows, every, Family(every, 0, 1), job, tree)


def _search(rows: Spans, places: Codes, family: Family, job: Job, tree: Tree) -> None:
    """Find the frequent supersets within a family. `places` says where each item is in that."""
    if len(family.items) <= 64:
        search_masks(rows, places, family, job, tree)
        return
    projection, item = _project(rows, places, family), 0
    while not tree.state[HALT]:
        item, rows, places, wide = _search_lists(projection, item, job, tree)
        if item == len(family.items):
            return
        _search(rows, places, wide, job, tree)


@kernel
def _search_lists(
    projection: Projection, start: int, job: Job, tree: Tree
) -> tuple[int, Spans, Codes, Family]:
    """Extend the items from `start` on. Stop after one whose own family is over 64, and give it."""
    items, length = projection.family.items, projection.family.length + 1
    counts, places = np.zeros(2 * len(items), np.int64), np.full(len(items), -1, np.int32)
    for item in range(start, len(items) - 1):
        rows = _take_holders(projection, item, job.gap_weights[items[item]])
        _count(rows, counts)
        first, places[item] = tree.state[SIZE], -1
        for other in range(item + 1, len(items)):
            added, places[other] = items[other], -1
            weight = counts[2 * other] + int(counts[2 * other + 1] * job.gap_weights[added])
            counts[2 * other] = counts[2 * other + 1] = 0
            if weight >= job.least and job.columns[added] != job.columns[items[item]]:
                places[other] = tree.state[SIZE] - first
                add_node(tree, projection.family.first + item, added, length, weight)
        if tree.state[HALT]:
            break
        family = Family(tree.items[first : tree.state[SIZE]], first, length)
        if len(family.items) > 1 and length < job.max_length:
            if len(family.items) > 64:
                return item + 1, rows, places, family
            search_masks(rows, places, family, job, tree)
    return len(items), projection.rows, places, projection.family


@kernel
def _take_holders(projection: Projection, item: int, gap_weight: float) -> Spans:
    """The rows that may have the item, from the entry after it. All earlier items are done."""
    (entries, starts, stops, weights), (offsets, holders) = projection.rows, projection.holders
    held = holders[offsets[item] : offsets[item + 1]]
    found, taken = np.empty((3, len(held)), np.int64), np.empty((3, len(held)), np.int64)
    for at in range(len(held)):
        row = np.uint32(held[at] >> 1)
        starts[row] += 1
        found[0, at], found[1, at] = starts[row], stops[row]
        found[2, at] = np.int64(weights[row] * (gap_weight if held[at] & 1 else 1.0))
    # Sorted by length, so that the processor can foresee where each row ends.
    firsts = np.zeros(_SORTED_LENGTHS + 2, np.int64)
    for at in range(len(held)):
        firsts[np.uint64(min(found[1, at] - found[0, at], _SORTED_LENGTHS) + 1)] += 1
    for length in range(1, len(firsts)):
        firsts[length] += firsts[length - 1]
    for at in range(len(held)):
        bucket = np.uint64(min(found[1, at] - found[0, at], _SORTED_LENGTHS))
        to = np.uint64(firsts[bucket])
        taken[0, to], taken[1, to], taken[2, to] = found[0, at], found[1, at], found[2, at]
        firsts[bucket] += 1
    return Spans(entries, taken[0], taken[1], taken[2])


@kernel
def _count(rows: Spans, counts: Ints) -> None:
    entries, starts, stops, weights = rows
    for row in range(len(weights)):
        weight = weights[row]
        for at in range(np.uint64(starts[row]), np.uint64(stops[row])):
            counts[np.uint32(entries[at])] += weight


@kernel
def _project(rows: Spans, places: Codes, family: Family) -> Projection:
    """Sort the entries into each item's holders, and from those back into rows."""
    entries, starts, stops, weights = rows
    offsets = np.zeros(len(family.items) + 2, np.int64)
    ends, end = np.empty(len(weights), np.int64), 0
    for row in range(len(weights)):
        for at in range(np.uint64(starts[row]), np.uint64(stops[row])):
            place = places[np.uint32(entries[at] >> 1)]
            offsets[np.uint32(place + 2)] += place >= 0
            end += place >= 0
        ends[row] = end
    for item in range(2, len(offsets)):
        offsets[item] += offsets[item - 1]
    holders, kept = np.empty(end, np.int32), np.empty(end, np.int32)
    for row in range(len(weights)):
        for at in range(np.uint64(starts[row]), np.uint64(stops[row])):
            after = np.uint32(places[np.uint32(entries[at] >> 1)] + 1)
            if after > 0:
                holders[np.uint64(offsets[after])] = 2 * row + (entries[at] & 1)
                offsets[after] += 1
    firsts = ends.copy()
    for item in range(len(family.items) - 1, -1, -1):
        for holder in holders[offsets[item] : offsets[item + 1]]:
            owner = np.uint32(holder >> 1)
            firsts[owner] -= 1
            kept[np.uint64(firsts[owner])] = 2 * item + (holder & 1)
    return Projection(Spans(kept, firsts, ends, weights), Ragged(offsets, holders), family)
