"""The default search: depth first, over ever smaller projections of the rows.

A row has a weight. To add an item to a set is to keep the rows that may have it, and to multiply
the weights of those with a gap there by the item's gap weight. Rows that agree on the items still
to be tried are merged, so deep in the search a few rows stand for thousands. A row is a list of
entries while over 64 items are left, and then two words: its sure items and its missing ones.

Weights are whole multiples of a tiny unit, so that sums are exact and can be vectorised.
"""

from concurrent.futures import ThreadPoolExecutor
from math import ceil
from typing import NamedTuple

import numpy as np

from incomplete.associations.categories import count_codes
from incomplete.associations.itemsets.rows import Rows
from incomplete.associations.lattice import Level
from incomplete.kernels import Bits, Codes, Floats, Ints, Ragged, kernel
from incomplete.kernels.bitset import ONE, ZERO, bit, lowest_bit

SIZE, HALT = 0, 1  # the two cells of `Tree.state`
_DEEPEST = 64
_HASH_BITS = 18


class Job(NamedTuple):
    columns: Codes
    gap_weights: Floats
    least: int  # the weight that makes a set frequent
    max_length: int
    slots: Codes  # the hash table for merging


class Tree(NamedTuple):
    """The sets found. Node n is the set of node `parents[n]` with the item `items[n]`."""

    parents: Codes
    items: Codes
    lengths: Codes
    weights: Ints
    state: Ints


class Projection(NamedTuple):
    """The rows that may hold a set, cut down to the items that extend it to a frequent one.

    Entries number the items by their place in `items`. The extensions have `length` items, and
    are the nodes from `first` on.
    """

    entries: Ragged
    weights: Ints
    items: Codes
    first: int
    length: int


class Masks(NamedTuple):
    """A stack of projections onto at most 64 items."""

    sure: Bits
    missing: Bits
    weights: Ints


def depth_first(
    rows: Rows, columns: Codes, gap_weights: Floats, least: float, max_length: int, most: int
) -> list[Level] | None:
    """The sets whose count reaches `least`, as every single item does; None if over `most`."""
    n_items = len(columns)
    if n_items > most:
        return None
    unit = 1 << (62 - rows.n_rows.bit_length())
    slots = np.zeros(1 << _HASH_BITS, np.int32)
    job = Job(columns, gap_weights, max(1, ceil(least * unit)), min(max_length, _DEEPEST), slots)
    nodes = (np.empty(most, np.int32) for _ in range(3))  # pages are taken only when written
    tree = Tree(*nodes, np.empty(most, np.int64), np.zeros(2, np.int64))  # type: ignore[call-arg]
    root = Projection(
        rows.entries, np.full(rows.n_rows, unit), np.arange(n_items, dtype="i4"), 0, 1
    )
    # The kernels run in a thread of their own, so that this one can take Ctrl-C and halt them.
    with ThreadPoolExecutor(1) as worker:
        try:
            worker.submit(_search_from_root, root, job, tree).result()
        except BaseException:
            tree.state[HALT] = 1
            raise
    return None if tree.state[HALT] else _levels(tree, unit)


def _search_from_root(root: Projection, job: Job, tree: Tree) -> None:
    _add_singles(root, job, tree)
    if job.max_length > 1:
        _search(root, job, tree)


def _search(projection: Projection, job: Job, tree: Tree) -> None:
    if len(projection.items) <= 64:
        _search_masks(projection, job, tree)
        return
    holders, item = _holders(projection), 0
    while item < len(projection.items):
        item, wide = _search_lists(projection, holders, item, job, tree)
        if item < len(projection.items):
            _search(wide, job, tree)


def _levels(tree: Tree, unit: int) -> list[Level]:
    size = tree.state[SIZE]
    sizes = np.zeros(_DEEPEST + 1, np.int64)
    count_codes(tree.lengths[:size], sizes)
    firsts, cells = (np.append(0, np.cumsum(n)) for n in (sizes, sizes * np.arange(len(sizes))))
    items, counts = np.empty(cells[-1], np.int32), np.empty((size, 1))
    _spell_out(tree, 1 / unit, firsts.copy(), cells.copy(), items, counts)
    return [
        Level(items[cells[k] : cells[k + 1]].reshape(-1, k), counts[firsts[k] : firsts[k + 1]])
        for k in np.flatnonzero(sizes)
    ]


@kernel
def _spell_out(
    tree: Tree, scale: float, rows: Ints, cells: Ints, items: Codes, counts: Floats
) -> None:
    """Write each set in full. Those of one length were found in sorted order."""
    homes = tree.weights  # a weight, once read, gives way to the place of the set's items
    for node in range(tree.state[SIZE]):
        length = tree.lengths[node]
        counts[rows[length], 0] = tree.weights[node] * scale
        home = homes[node] = cells[length]
        prefix = homes[tree.parents[node]]
        for at in range(length - 1):
            items[home + at] = items[prefix + at]
        items[home + length - 1] = tree.items[node]
        rows[length] += 1
        cells[length] += length


@kernel
def _add(tree: Tree, parent: int, item: int, length: int, weight: int) -> bool:
    node = tree.state[SIZE]
    if node == len(tree.items):
        tree.state[HALT] = 1
        return False
    tree.parents[node], tree.items[node] = parent, item
    tree.lengths[node], tree.weights[node] = length, weight
    tree.state[SIZE] = node + 1
    return True


@kernel
def _add_singles(root: Projection, job: Job, tree: Tree) -> None:
    counts = np.zeros(2 * len(root.items), np.int64)
    for entry in root.entries.items:
        counts[entry] += root.weights[0]
    for item in range(len(root.items)):
        weight = counts[2 * item] + int(counts[2 * item + 1] * job.gap_weights[item])
        _add(tree, item, item, root.length, weight)


@kernel
def _holders(projection: Projection) -> Ragged:
    """For each item, 2 * row for the rows that have it, and 1 more for those that may."""
    starts, entries = projection.entries
    offsets = np.zeros(len(projection.items) + 2, np.int64)
    for at in range(starts[-1]):
        offsets[(entries[at] >> 1) + 2] += 1
    for item in range(2, len(offsets)):
        offsets[item] += offsets[item - 1]
    holders = np.empty(starts[-1], np.int32)
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            after = (entries[at] >> 1) + 1
            holders[offsets[after]] = 2 * row + (entries[at] & 1)
            offsets[after] += 1
    return Ragged(offsets[:-1], holders)


@kernel
def _search_lists(
    projection: Projection, holders: Ragged, start: int, job: Job, tree: Tree
) -> tuple[int, Projection]:
    """Extend the items from `start` on. Stop after one whose own projection is too wide."""
    (starts, entries), items, length = projection.entries, projection.items, projection.length + 1
    counts = np.zeros(2 * len(items), np.int64)
    for item in range(start, len(items) - 1):
        if tree.state[HALT]:
            break
        held = holders.items[holders.offsets[item] : holders.offsets[item + 1]]
        weights, n_entries = np.empty(len(held), np.int64), 0
        for h in range(len(held)):
            row = held[h] >> 1
            weight = projection.weights[row]
            weights[h] = int(weight * job.gap_weights[items[item]]) if held[h] & 1 else weight
            n_entries += starts[row + 1] - starts[row]
            for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                counts[np.uint32(entries[at])] += weights[h]
        first, places = tree.state[SIZE], np.full(len(items), -1, np.int32)
        for other in range(item + 1, len(items)):
            added = items[other]
            weight = counts[2 * other] + int(counts[2 * other + 1] * job.gap_weights[added])
            if weight >= job.least and job.columns[added] != job.columns[items[item]]:
                places[other] = tree.state[SIZE] - first
                _add(tree, projection.first + item, added, length, weight)
        counts.fill(0)
        kept = tree.items[first : tree.state[SIZE]]
        if len(kept) > 1 and length < job.max_length and not tree.state[HALT]:
            rows = _project(projection.entries, held, weights, places, n_entries)
            child = Projection(rows, weights, kept, first, length)
            if len(kept) > 64:
                return item + 1, child
            _search_masks(child, job, tree)
    return len(items), projection


@kernel
def _project(rows: Ragged, held: Codes, weights: Ints, places: Codes, n_entries: int) -> Ragged:
    """The held rows with items renumbered. Useless ones go, and `weights` closes up to match."""
    starts, entries = rows
    offsets, kept = np.zeros(len(held) + 1, np.int64), np.empty(n_entries + 1, np.int32)
    n_rows = 0
    for h in range(len(held)):
        row, end = held[h] >> 1, offsets[n_rows]
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            place = places[np.uint32(entries[at] >> 1)]
            kept[np.uint64(end)] = 2 * place + (entries[at] & 1)
            end += place >= 0
        weights[n_rows], offsets[n_rows + 1] = weights[h], end
        n_rows += (end - offsets[n_rows] > 1) & (weights[h] > 0)
    return Ragged(offsets[: n_rows + 1], kept)


@kernel
def _search_masks(projection: Projection, job: Job, tree: Tree) -> None:
    items = projection.items
    n_depths = max(1, min(len(items), job.max_length - projection.length)) + 1
    masks = _as_masks(projection, n_depths)
    apart = np.zeros(len(items), np.uint64)  # the items of other columns
    for item in range(len(items)):
        for other in range(len(items)):
            if job.columns[items[item]] != job.columns[items[other]]:
                apart[item] |= bit(other)
    # At each depth: its rows, the items yet to be extended, and the node of the next of them.
    bounds, nodes = np.zeros(n_depths + 1, np.int64), np.zeros(n_depths, np.int64)
    waiting = np.zeros(n_depths, np.uint64)
    for item in range(len(items)):
        waiting[0] |= bit(item)
    bounds[1], nodes[0], depth = len(projection.entries.offsets) - 1, projection.first, 0
    while depth >= 0 and not tree.state[HALT]:
        left, start = waiting[depth], bounds[depth]
        if left & (left - ONE) == ZERO:
            depth -= 1
            continue
        item, node = lowest_bit(left), nodes[depth]
        if node & 3 == 0:
            bounds[depth + 1] = _merge(masks, start, bounds[depth + 1], left, job.slots)
        waiting[depth], nodes[depth] = left & (left - ONE), node + 1
        others, start = waiting[depth] & apart[item], bounds[depth + 1]
        end = _select(masks, bounds[depth], start, item, others, job.gap_weights[items[item]])
        first, frequent, length = tree.state[SIZE], ZERO, projection.length + depth + 1
        while others:
            other = lowest_bit(others)
            others &= others - ONE
            weight = _weigh(masks, start, end, other, job.gap_weights[items[other]])
            if weight >= job.least and _add(tree, node, items[other], length, weight):
                frequent |= bit(other)
        if frequent & (frequent - ONE) and length < job.max_length:
            depth += 1
            waiting[depth], nodes[depth] = frequent, first
            bounds[depth + 1] = _merge(masks, start, end, frequent, job.slots)


@kernel
def _as_masks(projection: Projection, n_depths: int) -> Masks:
    starts, entries = projection.entries
    size = (len(starts) - 1) * n_depths + 1
    masks = Masks(np.empty(size, np.uint64), np.empty(size, np.uint64), np.empty(size, np.int64))
    for row in range(len(starts) - 1):
        sure = missing = ZERO
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            is_missing, item = np.uint64(entries[at] & 1), np.uint64(entries[at] >> 1)
            sure |= (is_missing ^ ONE) << item
            missing |= is_missing << item
        masks.sure[row], masks.missing[row] = sure, missing
        masks.weights[row] = projection.weights[row]
    return masks


@kernel
def _select(masks: Masks, start: int, end: int, item: int, others: np.uint64, share: float) -> int:
    """Put the rows that may have the item and one of `others` after `end`. Return their end."""
    sure, missing, weights = masks
    wanted, out = bit(item), np.uint64(end)
    for row in range(np.uint64(start), np.uint64(end)):
        has, may, weight = sure[row], missing[row], weights[row]
        sure[out], missing[out] = has, may
        weights[out] = np.int64(weight * (share if may & wanted else 1.0))
        possible = has | may if share else has
        out += np.uint64((possible & wanted != ZERO) & ((has | may) & others != ZERO))
    return np.int64(out)  # type: ignore[return-value]


@kernel
def _weigh(masks: Masks, start: int, end: int, item: int, share: float) -> int:
    sure, missing, weights = masks
    wanted, surely, perhaps = bit(item), 0, 0
    for row in range(np.uint64(start), np.uint64(end)):
        weight = weights[row]
        surely += weight if sure[row] & wanted else 0
        perhaps += weight if missing[row] & wanted else 0
    return surely + int(perhaps * share)


@kernel
def _merge(masks: Masks, start: int, end: int, items: np.uint64, slots: Codes) -> int:
    """Merge rows that agree on `items`, and return the new end. A collision only misses a merge."""
    sure, missing, weights = masks
    shift = np.uint64(64 - (_HASH_BITS if end - start > 2048 else 12))
    first = out = np.uint64(start)
    for row in range(first, np.uint64(end)):
        has, may, weight = sure[row] & items, missing[row] & items, weights[row]
        slot = (has * np.uint64(0x9E3779B97F4A7C15) + may * np.uint64(0xC2B2AE3D27D4EB4F)) >> shift
        twin = min(first + np.uint64(slots[slot]), out)
        sure[out], missing[out], weights[out] = has, may, 0
        home = twin if (sure[twin] ^ has) | (missing[twin] ^ may) == ZERO else out
        weights[home] += weight
        slots[slot] = home - first
        out += np.uint64(home == out)
    return np.int64(out)  # type: ignore[return-value]
