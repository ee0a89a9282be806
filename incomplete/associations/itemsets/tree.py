"""What the depth-first search is after, and the prefix tree in which it keeps what it finds."""

from typing import NamedTuple

import numpy as np

from incomplete.associations.categories import count_codes
from incomplete.associations.lattice import Level
from incomplete.kernels import Bits, Codes, Floats, Ints, kernel

SIZE, HALT = 0, 1  # the two cells of `Tree.state`
DEEPEST = 64


class Masks(NamedTuple):
    """A stack of rows, each as its sure items, its missing items and its weight."""

    sure: Bits
    missing: Bits
    weights: Ints


class Job(NamedTuple):
    columns: Codes
    gap_weights: Floats
    width: int  # the entries of an item: 2 if gaps count, else 1
    places: Bits  # of each entry in a line of words; past its end if gaps do not count
    unit: int  # the weight of a whole row
    least: int  # the weight that makes a set frequent
    max_length: int
    slots: Codes  # the hash table for merging
    masks: Masks


class Tree(NamedTuple):
    """The sets found. Node n is the set of node `parents[n]` with the item `items[n]`."""

    parents: Codes
    items: Codes
    lengths: Codes
    weights: Ints
    state: Ints


class Family(NamedTuple):
    """The frequent extensions of one set. They have `length` items, and are nodes from `first`."""

    items: Codes
    first: int
    length: int


def plant(singles: Ints, room: int) -> Tree:
    """A tree of the single items, which have these weights."""
    parents, items, lengths = np.empty((3, room), np.int32)  # pages are taken only when written
    tree = Tree(parents, items, lengths, np.empty(room, np.int64), np.array([len(singles), 0]))
    nodes = np.arange(len(singles))
    parents[nodes], items[nodes], lengths[nodes], tree.weights[nodes] = nodes, nodes, 1, singles
    return tree


def levels_of(tree: Tree, unit: int) -> list[Level]:
    size = tree.state[SIZE]
    sizes = np.zeros(DEEPEST + 1, np.int64)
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
def add_node(tree: Tree, parent: int, item: int, length: int, weight: int) -> bool:
    node = tree.state[SIZE]
    if node == len(tree.items):
        tree.state[HALT] = 1
        return False
    tree.parents[node], tree.items[node] = parent, item
    tree.lengths[node], tree.weights[node] = length, weight
    tree.state[SIZE] = node + 1
    return True
