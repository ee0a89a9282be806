"""The last few items of a depth-first search, all of whose subsets are counted at once.

A row's cell is a number with a digit for each item: 0 if the row lacks the item, 1 if it has it,
and 2 if it may have it. Without gaps the base is 2.
"""

from typing import NamedTuple

import numpy as np

from incomplete.associations.itemsets.tree import SIZE, Family, Job, Masks, Tree, add_node
from incomplete.kernels import Bits, Floats, Ints, kernel
from incomplete.kernels.bitset import ONE, ZERO, bit, lowest_bit, popcount

FEW = 6


class Cells(NamedTuple):
    weights: Floats
    steps: Bits  # for each item of the family, the value of its digit
    starts: Ints  # of the runs of cells whose higher digits are summed
    queue: Ints  # of sets to extend: each one's cell, node, length, and the items to try


@kernel
def new_cells() -> Cells:
    starts, queue = np.zeros(2**FEW, np.int64), np.empty((2**FEW, 4), np.int64)
    return Cells(np.empty(3**FEW), np.empty(64, np.uint64), starts, queue)


@kernel
def tabulate(masks: Masks, start: int, end: int, items: np.uint64, base: int, cells: Cells) -> None:
    """Sum the weights of the rows in each cell. The first item has the highest digit."""
    sure, missing, weights = masks
    first, homes, n_rows = np.uint64(start), np.uint64(end), np.uint64(end - start)
    step = np.uint64(base ** popcount(items))
    for cell in range(step):
        cells.weights[cell] = 0
    for row in range(n_rows):
        sure[homes + row] = 0  # each row's cell is worked out in the free part of the stack
    while items:
        item, step = lowest_bit(items), step // np.uint64(base)
        cells.steps[item], items = step, items & (items - ONE)
        for row in range(n_rows):
            has, may = sure[first + row] & bit(item), missing[first + row] & bit(item)
            sure[homes + row] += (step if has else ZERO) + (step + step if may else ZERO)
    for row in range(n_rows):
        cells.weights[sure[homes + row]] += weights[first + row]


@kernel
def accumulate(cells: Cells, items: np.uint64, family: Family, job: Job) -> None:
    """Digit by digit, make 0 mean any row, and 1 the rows that count for the item.

    A cell whose digits are all 0 or 1 then holds the weight of a set.
    """
    weights, starts, n_starts = cells.weights, cells.starts, 1
    while items:
        item, items = lowest_bit(items), items & (items - ONE)
        step, gap_weight = cells.steps[item], job.gap_weights[family.items[item]]
        for run in range(n_starts):
            start = np.uint64(starts[run])
            starts[n_starts + run] = start + step
            for cell in range(start, start + step):
                has, may = weights[cell + step], weights[cell + step + step] if job.width > 1 else 0
                weights[cell] += has + may
                weights[cell + step] = has + may * gap_weight
        n_starts *= 2


@kernel
def add_subsets(
    cells: Cells, items: np.uint64, apart: Bits, family: Family, job: Job, tree: Tree
) -> None:
    """Add the frequent subsets of two items or more to the tree, breadth first."""
    queue, head, end = cells.queue, 0, 0
    while items:
        item, items = lowest_bit(items), items & (items - ONE)
        queue[end, 0], queue[end, 1] = cells.steps[item], family.first + end
        queue[end, 2], queue[end, 3] = family.length, items & apart[item]
        end += 1
    while head < end and queue[head, 2] < job.max_length:
        cell, node, length = np.uint64(queue[head, 0]), queue[head, 1], queue[head, 2] + 1
        others, head = np.uint64(queue[head, 3]), head + 1
        while others:
            item, others = lowest_bit(others), others & (others - ONE)
            weight = int(cells.weights[cell + cells.steps[item]])
            if weight >= job.least:
                queue[end, 0], queue[end, 1] = cell + cells.steps[item], tree.state[SIZE]
                queue[end, 2], queue[end, 3] = length, others & apart[item]
                end += others != ZERO
                add_node(tree, node, family.items[item], length, weight)
