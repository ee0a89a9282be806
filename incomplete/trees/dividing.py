"""Fractional cases: how a node hands its cases to its children.

The children are visited in a circle that ends at the heaviest. That one works on its parent's
cases where they lie, so that copies are made for light branches only, however deep the tree.
"""

import numpy as np

from incomplete.kernels import as_int, kernel
from incomplete.kernels.weights import largest, total
from incomplete.table.gaps import NOT_APPLICABLE
from incomplete.trees.routing import UNKNOWN, outcome, surrogate_branch
from incomplete.trees.training import SLACK, Records, Sapling, Training


@kernel
def divide(training: Training, sapling: Sapling, v: int, trial: np.bool_) -> None:
    """Sort node v's cases by branch, those without one last, and give each child its share.

    In a `trial` the settled rows are not among the cases, but they weigh on the shares.
    """
    nodes, _, settled, surrogates, branches, cases, spare, taken, divided = sapling
    node, undivided = nodes[v], surrogates.shape[1] > 0
    first, n_children, start = node["first_child"], node["n_children"], node["start"]
    # UNKNOWN indexes the last entry, so the loops need no test that gaps would make unpredictable.
    places, weights = np.empty(n_children + 1, np.int64), np.empty(n_children + 1)
    for b in range(n_children + 1):
        places[b], weights[b] = 0, total(settled[first + b]) if trial and b < n_children else 0.0
    codes, n_levels = training.codes, training.n_levels
    column, cut, n_tested = codes[node["test"]], node["cut"], n_levels[node["test"]]
    own = cases[start : node["stop"]]
    for i in range(len(own)):
        spare[i], taken[i] = own[i], outcome(column[np.uint64(own[i]["row"])], cut, n_tested)
    for i in range(len(own) if undivided else 0):
        if taken[i] == UNKNOWN:
            row = as_int(own[i]["row"])
            taken[i] = surrogate_branch(codes, n_levels, surrogates, branches, v, row)
    for i in range(len(own)):
        places[taken[i]] += 1
        weights[taken[i]] += own[i]["weight"]
    heaviest, known = largest(weights[:-1]), total(weights[:-1])
    for turn in range(n_children):
        b = (heaviest + 1 + turn) % n_children
        child = nodes[first + b]
        child["share"] = int(b == heaviest) if undivided else weights[b] / known
        child["own_start"], child["own_stop"] = start, start + places[b]
        places[b], start = start, child["own_stop"]
    node["last_child"], node["gaps"], places[UNKNOWN] = first + heaviest, start, start
    for i in range(len(own)):
        cases[places[taken[i]]] = spare[i]
        places[taken[i]] += 1
    for i in range(start, start if trial else node["stop"]):
        divided[cases[i]["row"]] = True


@kernel
def next_child(nodes: Records, cases: Records, after: int) -> int:
    """The sibling to visit next, given its own cases and its share of those without a branch."""
    parent = nodes[nodes[after]["parent"]]
    first, top = parent["first_child"], parent["top"]
    v: int = first + (after + 1 - first) % parent["n_children"]
    node = nodes[v]
    node["start"], node["stop"] = node["own_start"], node["own_stop"]
    if v == parent["last_child"]:
        for i in range(parent["gaps"], parent["stop"]):
            cases[i]["weight"] *= node["share"]
        node["stop"] = parent["stop"]
    elif parent["gaps"] < parent["stop"] and node["share"] > SLACK:
        for i in range(node["start"], node["stop"]):
            cases[top] = cases[i]
            top += 1
        for i in range(parent["gaps"], parent["stop"]):
            cases[top] = cases[i]
            cases[top]["weight"] *= node["share"]
            top += 1
        node["start"], node["stop"] = parent["top"], top
    node["top"] = top
    return v


@kernel
def take_back(training: Training, nodes: Records, cases: Records, v: int) -> None:
    """Restore the weights that node v's last child scaled in place."""
    node = nodes[v]
    child, column = nodes[node["last_child"]], training.codes[node["test"]]
    if node["gaps"] < node["stop"]:
        for i in range(child["start"], child["stop"]):
            code = column[cases[i]["row"]]
            cases[i]["weight"] /= child["share"] if NOT_APPLICABLE < code < 0 else 1.0
