"""Growing and pruning a region tree."""

from collections import deque
from collections.abc import Hashable
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from incomplete.kernels import Bools, Codes, Floats
from incomplete.regions.pixels import as_two_classes
from incomplete.ruleset import Condition
from incomplete.table import Table
from incomplete.trees.charting import chart
from incomplete.trees.pruning import LEEWAY, expected_errors
from incomplete.trees.region_splits import NodeSearch, Options, Split, Splitter
from incomplete.trees.routing import LEAF, NO_CUT, UNKNOWN, charted_branches
from incomplete.trees.training import Confidence, as_cases
from incomplete.trees.tree import Tree

# A test that earns less than this share of its cost is not worth growing on, only to be pruned.
HOPELESS = 0.5
CONFIDENCE = 0.25  # C4.5's own


def grow_region_tree(
    table: Table,
    outcomes: Codes | Floats,
    weights: Floats,
    target: Hashable,
    labels: tuple[Any, ...],
    options: Options,
    max_depth: float,
    prune: bool,
) -> Tree:
    """`outcomes` are positions among `labels`, or a quantity if there are none."""
    splitter = Splitter(table, options, len(labels))
    parents: list[int] = []
    sizes, values, splits = [], [], []
    rows = np.arange(table.n_rows, dtype=np.int32)
    waiting = deque([(-1, 0, rows, weights / min(weights.mean(), 1))])
    while waiting:
        parent, depth, rows, weights = waiting.popleft()
        own: NDArray[Any] = outcomes.take(rows)
        size, split = weights.sum(), None
        if depth < max_depth and size >= 2 * options.min_rows and own.min() < own.max():
            split = (_split_classes if labels else _split_quantity)(splitter, rows, own, weights)
        if split and prune and split.gain < HOPELESS * split.cost:
            split = None
        for child in _divide(split.branches, table, rows, weights) if split else ():
            waiting.append((len(parents), depth + 1, *child))
        sums = (
            np.bincount(own, weights, len(labels)) if labels else np.array([(own * weights).sum()])
        )
        parents.append(parent)
        sizes.append(size)
        values.append(sums / size)
        splits.append(split)

    inner = np.array([split is not None for split in splits])
    tree = Tree(
        table.attributes,
        target,
        labels,
        np.array(parents),
        np.where(inner, table.n_attributes + inner.cumsum() - 1, LEAF),
        np.full(len(parents), NO_CUT, np.int32),
        np.array(sizes),
        np.array(values),
        tuple(split.branches for split in splits if split),
    )
    if not prune:
        return tree
    tree = tree.cut_back(_unpaid(tree, [s.gain - s.cost if s else 0.0 for s in splits]))
    return tree.cut_back(_no_surer(tree)) if labels else tree


def _split_classes(splitter: Splitter, rows: Codes, classes: Any, weights: Floats) -> Split | None:
    positions = np.cumsum(np.bincount(classes) > 0) - 1  # among those that are present
    cases = as_cases(rows, positions.take(classes), weights)
    return NodeSearch(splitter, cases, int(positions[-1]) + 1, nats=1.0).best_split()


def _split_quantity(splitter: Splitter, rows: Codes, values: Any, weights: Floats) -> Split | None:
    classes, parts, nats = as_two_classes(values, weights)
    split = NodeSearch(splitter, as_cases(np.tile(rows, 2), classes, parts), 2, nats).best_split()
    # There is one more mean to pay for, at Schwarz's price.
    return split._replace(cost=split.cost + log(weights.sum()) / 2) if split else None


def _divide(
    branches: tuple[Condition, ...], table: Table, rows: Codes, weights: Floats
) -> list[tuple[Codes, Floats]]:
    """Each branch's rows and their weights. As in prediction, a row that a gap leaves in doubt
    goes down every branch, in proportion to the others."""
    positions = {name: table.position(name) for name in branches[0].columns}
    taken = charted_branches(chart([branches], table, positions), table.codes, rows)
    in_doubt = taken == UNKNOWN
    sure = [taken == branch for branch in range(len(branches))]
    sizes = [(weights * each).sum() for each in sure]
    children = []
    for is_sure, size in zip(sure, sizes, strict=True):
        shares = (is_sure + in_doubt * (size / sum(sizes))) * weights
        kept = (shares > 0).nonzero()[0]
        children.append((rows.take(kept), shares.take(kept)))
    return children


def _unpaid(tree: Tree, profits: list[float]) -> Bools:
    """The nodes whose best subtree costs more than it gains."""
    for node in range(tree.n_nodes - 1, 0, -1):
        profits[tree.parents[node]] += max(profits[node], 0.0)
    return np.array(profits) <= 0


def _no_surer(tree: Tree) -> Bools:
    """The nodes that C4.5 would expect to err no more as leaves."""
    confidence = Confidence.of(CONFIDENCE)
    leaves, errors = np.equal(tree.tests, LEAF), np.zeros(tree.n_nodes)
    for node in range(tree.n_nodes - 1, -1, -1):
        as_leaf = expected_errors(tree.weights[node] * tree.values[node], confidence)
        if leaves[node] or as_leaf < errors[node] + LEEWAY:
            leaves[node], errors[node] = True, as_leaf
        if node:
            errors[tree.parents[node]] += errors[node]
    return leaves
