"""Error-based pruning, with subtree raising."""

from math import sqrt

import numpy as np

from incomplete.kernels import Floats, kernel
from incomplete.trees.dividing import divide, next_child
from incomplete.trees.routing import LEAF
from incomplete.trees.training import SLACK, Sapling, Settings, Training, largest, total

KEPT, CUT, RAISED, NO_ROOM = range(4)
LEEWAY = 0.1 + SLACK  # the smaller tree wins unless it is expected to err this much more


@kernel
def prune(training: Training, sapling: Sapling, settings: Settings, v: int) -> int:
    """Judge node v, whose children are pruned. If RAISED, it now has its heaviest child's test."""
    nodes, counts, surrogates = sapling.nodes, sapling.counts, sapling.surrogates
    node = nodes[v]
    as_tree, heaviest, most = 0.0, 0, 0.0
    for child in range(node["first_child"], node["first_child"] + node["n_children"]):
        as_tree += nodes[child]["estimate"]
        if total(counts[child]) > most - SLACK:
            heaviest, most = child, total(counts[child])
    as_leaf = expected_errors(counts[v], settings)
    as_branch = np.inf
    if settings.raise_subtrees and nodes[heaviest]["test"] != LEAF:
        as_branch = _try_raising(training, sapling, settings, heaviest, as_tree + LEEWAY)
        if as_branch < 0:
            return NO_ROOM
    if as_leaf < min(as_tree, as_branch) + LEEWAY:
        return CUT
    node["estimate"] = as_tree
    if as_branch >= as_tree + LEEWAY:
        return KEPT
    raised = nodes[heaviest]
    node["test"], node["cut"] = raised["test"], raised["cut"]
    node["first_child"], node["n_children"] = raised["first_child"], raised["n_children"]
    for child in range(node["first_child"], node["first_child"] + node["n_children"]):
        nodes[child]["parent"] = v
    for rank in range(surrogates.shape[1]):
        for part in range(3):
            surrogates[v, rank, part] = surrogates[heaviest, rank, part]
    return RAISED


@kernel
def expected_errors(counts: Floats, settings: Settings) -> float:
    """The upper confidence limit of the errors of a leaf with these class weights."""
    weight = total(counts)
    if weight < SLACK:
        return 0.0
    errors = weight - counts[largest(counts)]
    limit = _upper_limit(weight, max(errors, 1.0), settings.deviate)
    if errors >= 1:
        return limit
    without_errors = weight * (1 - settings.confidence ** (1 / weight))
    between: float = without_errors + errors * (limit - without_errors)
    return between


@kernel
def _upper_limit(weight: float, errors: float, z: float) -> float:
    """Wilson's, with a continuity correction."""
    if errors + 0.5 >= weight:
        return max(weight, errors)
    rate = (errors + 0.5) / weight
    margin = z * sqrt(rate * (1 - rate) / weight + z * z / (4 * weight * weight))
    return weight * (rate + z * z / (2 * weight) + margin) / (1 + z * z / weight)


@kernel
def _try_raising(
    training: Training, sapling: Sapling, settings: Settings, root: int, enough: float
) -> float:
    """The expected errors of a subtree that gets all of its parent's cases, or -1 for want of room.

    Its own undivided rows would land where they are, so only the other cases are sent down, and
    a part that neither gains nor loses any keeps its estimate. The count stops past `enough`.
    """
    nodes, settled, cases = sapling.nodes, sapling.settled, sapling.cases
    n_rows = len(sapling.divided)
    counts = np.empty(settled.shape[1])
    errors, v = 0.0, root
    if nodes[nodes[root]["parent"]]["top"] + n_rows > len(cases):
        return -1.0
    _gather_unsettled(sapling, root)
    while True:
        node = nodes[v]
        if node["start"] == node["stop"] and total(settled[v]) == total(sapling.counts[v]):
            errors += node["estimate"]
        elif node["test"] == LEAF:
            for k in range(len(counts)):
                counts[k] = settled[v, k]
            for i in range(node["start"], node["stop"]):
                counts[cases[i]["label"]] += cases[i]["weight"]
            errors += expected_errors(counts, settings)
        else:
            if node["top"] + n_rows > len(cases):
                return -1.0
            divide(training, sapling, v, np.bool_(True))
            v = next_child(nodes, cases, node["last_child"])
            continue
        while v != root and v == nodes[nodes[v]["parent"]]["last_child"]:
            v = nodes[v]["parent"]
        if v == root or errors > enough:
            return errors
        v = next_child(nodes, cases, v)


@kernel
def _gather_unsettled(sapling: Sapling, v: int) -> None:
    """Give node v those of its parent's cases that are not settled in it."""
    nodes, cases, divided = sapling.nodes, sapling.cases, sapling.divided
    parent = nodes[nodes[v]["parent"]]
    top, start = parent["top"], nodes[v]["own_start"]
    stop = parent["stop"] if v == parent["last_child"] else nodes[v]["own_stop"]
    for i in range(parent["start"], parent["stop"]):
        if not start <= i < stop or divided[cases[i]["row"]]:
            cases[top] = cases[i]
            top += 1
    nodes[v]["start"], nodes[v]["stop"], nodes[v]["top"] = parent["top"], top, top
