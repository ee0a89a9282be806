"""Breiman's random forest, by information gain."""

from typing import NamedTuple

import numpy as np
from numpy import uint32
from scipy.special import xlogy

from incomplete.kernels import Codes, Floats, Ints, Positions, kernel
from incomplete.kernels.threads import in_threads
from incomplete.outliers.forest import (
    ATTRIBUTE,
    CHILD,
    FIELDS,
    GAPS_ABOVE,
    LEAF,
    MAJORITY,
    MISSING_KEY,
    THRESHOLD,
    Forest,
    is_above,
    key_of,
)
from incomplete.outliers.splitting import (
    Groups,
    Sample,
    Workspace,
    best_cut,
    list_groups,
    tally_groups,
)
from incomplete.table import Table


class Examples(NamedTuple):
    """What every tree is grown from."""

    codes: Codes
    classes: Codes
    groups: Groups
    x_log_x: Floats  # of each whole number up to the rows'
    max_features: int


def grow_forest(
    table: Table, classes: Codes, n_trees: int, max_features: int, seed: int, n_jobs: int | None
) -> tuple[Forest, Codes]:
    """The forest, and trees x rows: the leaf that each row reaches."""
    n_rows, n_classes, groups = table.n_rows, int(classes.max()) + 1, Groups.of(table, classes)
    x = np.arange(n_rows + 1.0)
    examples = Examples(table.codes, classes, groups, xlogy(x, x), max_features)
    shuffles = np.random.default_rng(seed).integers(MISSING_KEY, size=n_trees) | 1
    leaves = np.empty((n_trees, n_rows), np.int32)

    def grow_tree(tree: int) -> Codes:
        rng = np.random.default_rng([seed, tree])
        weights = np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows)
        sample, space = Sample.of(groups, weights, shuffles[tree]), Workspace.of(n_rows, n_classes)
        rows = np.argsort(weights == 0, kind="stable").astype(np.uint32)
        nodes = np.zeros((2 * n_rows, len(FIELDS)), np.int32)
        n_drawn = int(np.count_nonzero(weights))
        n_nodes = _grow(examples, sample, space, rng, rows, n_drawn, nodes, leaves[tree])
        return nodes[:n_nodes].copy()

    trees = in_threads(grow_tree, range(n_trees), n_jobs)
    roots = np.cumsum([0, *map(len, trees[:-1])])
    for nodes, own, root in zip(trees, leaves, roots.tolist(), strict=True):
        nodes[:, CHILD] += root
        own += root
    return Forest(np.concatenate(trees), roots, shuffles, groups.unordered), leaves


@kernel
def _grow(
    examples: Examples,
    sample: Sample,
    space: Workspace,
    rng: np.random.Generator,
    rows: Positions,
    n_drawn: int,
    nodes: Codes,
    leaves: Codes,
) -> int:
    """Split until each leaf has one class or its rows are alike. Returns the number of nodes.

    A node has two runs of `rows`: from the first `n_drawn`, which choose its test, and the others.
    """
    codes, classes, groups, x_log_x, max_features = examples
    weights, urn = sample.weights, np.arange(len(codes))
    sizes = np.empty(len(space.below), np.int64)
    waiting = np.empty((len(rows), 5), np.int64)  # a node and its runs; a list would be slower
    n_waiting = n_nodes = _push(waiting, 0, (0, 0, n_drawn, n_drawn, len(rows)))
    while n_waiting:
        n_waiting -= 1
        node, start, stop = waiting[n_waiting, 0], waiting[n_waiting, 1], waiting[n_waiting, 2]
        begin, end = waiting[n_waiting, 3], waiting[n_waiting, 4]
        majority, size = _weigh(classes, weights, rows, start, stop, sizes)
        nodes[node, MAJORITY], nodes[node, ATTRIBUTE], best, turn = majority, LEAF, -np.inf, 0
        while sizes[majority] < size and turn < (max_features if best > -np.inf else len(urn)):
            other = turn + int(rng.random() * (len(urn) - turn))
            a, urn[other] = urn[other], urn[turn]
            urn[turn], turn = a, turn + 1
            tally_groups(groups, sample, a, rows, start, stop, space)
            n_listed = list_groups(groups, sample, a, space)
            gain, threshold, gaps_above = best_cut(space, n_listed, sizes, size, x_log_x)
            if gain > best:
                best, nodes[node, ATTRIBUTE], nodes[node, CHILD] = gain, a, n_nodes
                nodes[node, THRESHOLD], nodes[node, GAPS_ABOVE] = threshold, gaps_above
        if nodes[node, ATTRIBUTE] == LEAF:
            for i in range(start, stop):
                leaves[rows[i]] = node
            for i in range(begin, end):
                leaves[rows[i]] = node
        else:
            middle = _partition(examples, sample.shuffle, nodes, node, rows, start, stop)
            divide = _partition(examples, sample.shuffle, nodes, node, rows, begin, end)
            n_waiting = _push(waiting, n_waiting, (n_nodes + 1, middle, stop, divide, end))
            n_waiting = _push(waiting, n_waiting, (n_nodes, start, middle, begin, divide))
            n_nodes += 2
    return n_nodes


@kernel
def _push(stack: Ints, height: int, entry: tuple[int, ...]) -> int:
    for i in range(len(entry)):
        stack[height, i] = entry[i]
    return height + 1


@kernel
def _weigh(
    classes: Codes, weights: Codes, rows: Positions, start: int, stop: int, sizes: Ints
) -> tuple[int, int]:
    """Write each class's weight to `sizes`. Returns the heaviest class, and the sum."""
    for k in range(len(sizes)):
        sizes[k] = 0
    for i in range(uint32(start), uint32(stop)):
        sizes[uint32(classes[rows[i]])] += weights[rows[i]]
    majority = size = 0
    for k in range(len(sizes)):
        majority = k if sizes[k] > sizes[majority] else majority
        size += sizes[k]
    return majority, size


@kernel
def _partition(
    examples: Examples,
    shuffle: int,
    nodes: Codes,
    node: int,
    rows: Positions,
    start: int,
    stop: int,
) -> int:
    """Move the rows that are not above the node's threshold to the front; return where they end."""
    a, threshold = uint32(nodes[node, ATTRIBUTE]), nodes[node, THRESHOLD]
    unordered, gaps_above = examples.groups.unordered[a], nodes[node, GAPS_ABOVE]
    middle = start
    for i in range(uint32(start), uint32(stop)):
        row = rows[i]
        rows[i], rows[uint32(middle)] = rows[uint32(middle)], row
        key = key_of(examples.codes[a, row], unordered, shuffle)
        middle += not is_above(key, threshold, gaps_above)
    return middle
