"""Growing and pruning a region tree."""

from collections import deque
from collections.abc import Hashable
from dataclasses import replace
from math import log
from statistics import NormalDist
from typing import Any

import numpy as np

from incomplete.kernels import Bools, Floats, Ints
from incomplete.ruleset import Condition
from incomplete.table import Table
from incomplete.table.gaps import N_GAP_CODES
from incomplete.trees.pruning import LEEWAY, expected_errors
from incomplete.trees.region_lines import Line
from incomplete.trees.region_scans import Sample
from incomplete.trees.region_splits import NodeSearch, Split, Splitter
from incomplete.trees.routing import LEAF, NO_CUT
from incomplete.trees.training import Settings
from incomplete.trees.tree import Tree

# A test that earns less than this share of its cost is not worth growing on, only to be pruned.
HOPELESS = 0.5
CONFIDENCE = 0.25  # C4.5's own


def grow_region_tree(
    table: Table,
    outcomes: Floats,
    weights: Floats,
    target: Hashable,
    labels: tuple[Any, ...],
    splitter: Splitter,
    max_depth: float,
    prune: bool,
) -> Tree:
    """`outcomes` are positions among `labels`, or a quantity if there are none."""
    parents, sizes, values, splits = [], [], [], []
    waiting = deque([(-1, 0, table, outcomes, weights / min(weights.mean(), 1))])
    while waiting:
        parent, depth, part, outcomes, weights = waiting.popleft()
        parents.append(parent)
        sizes.append(weights.sum())
        if labels:
            values.append(np.bincount(outcomes.astype(int), weights, len(labels)) / sizes[-1])
        else:
            values.append(np.array([np.average(outcomes, weights=weights)]))
        split = None
        if depth < max_depth and sizes[-1] >= 2 * splitter.min_rows and np.ptp(outcomes) > 0:
            split = _best_split(part, outcomes, weights, splitter, is_quantity=not labels)
        splits.append(None if split and prune and split.gain < HOPELESS * split.cost else split)
        for rows, shares in _divide(splits[-1].branches, part, weights) if splits[-1] else ():
            child = _narrowed(part.take(rows)), outcomes[rows], shares
            waiting.append((len(parents) - 1, depth + 1, *child))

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


def _best_split(
    table: Table, outcomes: Floats, weights: Floats, splitter: Splitter, is_quantity: bool
) -> Split | None:
    if is_quantity:
        share = (outcomes - outcomes.min()) / np.ptp(outcomes)
        variance = np.average((share - np.average(share, weights=weights)) ** 2, weights=weights)
        classes = np.repeat(np.array([0, 1], np.int32), len(share))
        sample = Sample(classes, np.concatenate([weights * share, weights * (1 - share)]), 2)
        # With normal errors, this turns a drop in squared error into one in log likelihood.
        codes, nats = np.tile(table.codes, 2), 1 / (2 * float(variance))
    else:
        present, positions = np.unique(outcomes, return_inverse=True)
        sample = Sample(positions.astype(np.int32), weights, len(present))
        codes, nats = table.codes, 1.0
    lines = [Line.of(each, codes[a], sample) for a, each in enumerate(table.attributes)]
    split = NodeSearch(splitter, sample, is_quantity, nats).best_split(lines)
    if split and is_quantity:  # one more mean, at Schwarz's price
        return split._replace(cost=split.cost + log(weights.sum()) / 2)
    return split


def _divide(
    branches: tuple[Condition, ...], table: Table, weights: Floats
) -> list[tuple[Ints, Floats]]:
    """Each branch's rows and their weights. As in prediction, a row that a gap leaves in doubt
    goes down every branch, in proportion to the others."""
    possible = np.array([branch.possible(table) for branch in branches])
    in_doubt = possible.sum(axis=0) > 1
    sizes = (possible & ~in_doubt) @ weights
    shares = np.where(in_doubt, sizes[:, None] / sizes.sum(), possible) * weights
    return [(np.flatnonzero(share), share[share > 0]) for share in shares]


def _narrowed(table: Table) -> Table:
    """The table without the numbers that its rows lack, so that a small node costs little."""
    attributes, codes = list(table.attributes), table.codes.copy()
    for a, attribute in enumerate(attributes):
        if attribute.is_numeric and attribute.n_levels > 8 * table.n_rows:
            gaps = np.arange(-N_GAP_CODES, 0)
            kept, ranks = np.unique(np.append(gaps, codes[a]), return_inverse=True)
            attributes[a] = replace(attribute, levels=attribute.levels[kept[N_GAP_CODES:]])
            codes[a] = ranks[N_GAP_CODES:] - N_GAP_CODES
    return Table(tuple(attributes), codes, table.index)


def _unpaid(tree: Tree, profits: list[float]) -> Bools:
    """The nodes whose best subtree costs more than it gains."""
    for node in range(tree.n_nodes - 1, 0, -1):
        profits[tree.parents[node]] += max(profits[node], 0.0)
    return np.array(profits) <= 0


def _no_surer(tree: Tree) -> Bools:
    """The nodes that C4.5 would expect to err no more as leaves."""
    settings = Settings(
        0.0, 0, CONFIDENCE, NormalDist().inv_cdf(1 - CONFIDENCE), True, False, False
    )
    leaves, errors = np.equal(tree.tests, LEAF), np.zeros(tree.n_nodes)
    for node in range(tree.n_nodes - 1, -1, -1):
        as_leaf = expected_errors(tree.weights[node] * tree.values[node], settings)
        if leaves[node] or as_leaf < errors[node] + LEEWAY:
            leaves[node], errors[node] = True, as_leaf
        if node:
            errors[tree.parents[node]] += errors[node]
    return leaves
