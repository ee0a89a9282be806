"""Error-based pruning, with subtree raising."""

from math import sqrt

import numpy as np

from incomplete.kernels import Floats, kernel
from incomplete.kernels.weights import largest, total
from incomplete.trees.dividing import divide, next_child
from incomplete.trees.routing import LEAF
from incomplete.trees.training import SLACK, Confidence, Records, Sapling, Settings, Training

NO_ROOM = -1.0  # in place of an estimate
LEEWAY = 0.1 + SLACK  # the smaller tree wins unless it is expected to err this much more


@kernel
def prune(sapling: Sapling, settings: Settings, v: int, as_branch: float) -> bool:
    """Keep node v, whose children are pruned, make it a leaf, or raise its heaviest child.

    `as_branch` is from `try_raising`. Returns whether the node has taken that child's test.
    """
    nodes, surrogates = sapling.nodes, sapling.surrogates
    node = nodes[v]
    node["estimate"], heaviest = _survey(nodes, sapling.counts, v)
    as_leaf = expected_errors(sapling.counts[v], settings.confidence)
    if as_leaf < min(node["estimate"], as_branch) + LEEWAY:
        node["test"] = LEAF
    if node["test"] == LEAF or as_branch >= node["estimate"] + LEEWAY:
        return False
    raised = nodes[heaviest]
    node["test"], node["cut"] = raised["test"], raised["cut"]
    node["first_child"], node["n_children"] = raised["first_child"], raised["n_children"]
    for child in range(node["first_child"], node["first_child"] + node["n_children"]):
        nodes[child]["parent"] = v
    for rank in range(surrogates.shape[1]):
        for part in range(3):
            surrogates[v, rank, part] = surrogates[heaviest, rank, part]
    return True


@kernel
def _survey(nodes: Records, counts: Floats, v: int) -> tuple[float, int]:
    """The expected errors of node v's children together, and the heaviest of them."""
    first = nodes[v]["first_child"]
    errors, heaviest, most = 0.0, first, 0.0
    for child in range(first, first + nodes[v]["n_children"]):
        errors += nodes[child]["estimate"]
        if total(counts[child]) > most - SLACK:
            heaviest, most = child, total(counts[child])
    return errors, heaviest


@kernel
def expected_errors(counts: Floats, confidence: Confidence) -> float:
    """The upper confidence limit of the errors of a leaf with these class weights."""
    weight = total(counts)
    if weight < SLACK:
        return 0.0
    errors = weight - counts[largest(counts)]
    limit = _upper_limit(weight, max(errors, 1.0), confidence.deviate)
    if errors >= 1:
        return limit
    without_errors = weight * (1 - confidence.level ** (1 / weight))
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
def try_raising(training: Training, sapling: Sapling, settings: Settings, parent: int) -> float:
    """The expected errors of the heaviest child's subtree, given all of the parent's cases.

    Its own undivided rows would land where they are, so only the other cases are sent down, and
    a part that neither gains nor loses any keeps its estimate. The count stops once it has lost.
    """
    nodes, settled, cases = sapling.nodes, sapling.settled, sapling.cases
    as_tree, root = _survey(nodes, sapling.counts, parent)
    if not settings.raise_subtrees or nodes[root]["test"] == LEAF:
        return np.inf
    counts = np.empty(settled.shape[1])
    errors, v = 0.0, root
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
            errors += expected_errors(counts, settings.confidence)
        else:
            if node["top"] + len(sapling.divided) > len(cases):
                return NO_ROOM
            divide(training, sapling, v, np.bool_(True))
            v = next_child(nodes, cases, node["last_child"])
            continue
        while v != root and v == nodes[nodes[v]["parent"]]["last_child"]:
            v = nodes[v]["parent"]
        if v == root or errors > as_tree + LEEWAY:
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
