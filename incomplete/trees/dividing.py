"""Fractional cases: how a node hands its cases to its children.

The children are visited in a circle that ends at the heaviest. That one works on its parent's
cases where they lie, so that copies are made for light branches only, however deep the tree.
"""

import numpy as np

from incomplete.kernels import kernel
from incomplete.trees.routing import UNKNOWN, outcome, surrogate_branch
from incomplete.trees.training import SLACK, Records, Sapling, Training, total


@kernel
def divide(training: Training, sapling: Sapling, v: int, trial: np.bool_) -> None:
    """Sort node v's cases by branch, those without one last, and give each child its share.

    In a `trial` the settled rows are not among the cases, but they weigh on the shares.
    """
    nodes, _, settled, surrogates, branches, cases, spare, taken, divided = sapling
    node = nodes[v]
    first, n_children, start = node["first_child"], node["n_children"], node["start"]
    children = nodes[first : first + n_children]
    for b in range(n_children):
        children[b]["own_stop"] = 0
        children[b]["share"] = total(settled[first + b]) if trial else 0.0
    codes, n_levels = training.codes, training.n_levels
    column, cut, n_tested = codes[node["test"]], node["cut"], n_levels[node["test"]]
    own = cases[start : node["stop"]]
    for i in range(len(own)):
        row = own[i]["row"]
        branch = outcome(column[row], cut, n_tested)
        if branch == UNKNOWN:
            branch = surrogate_branch(codes, n_levels, surrogates, branches, v, row)
        if branch != UNKNOWN:
            children[branch]["own_stop"] += 1
            children[branch]["share"] += own[i]["weight"]
        elif not trial:
            divided[row] = True
        spare[i], taken[i] = own[i], branch
    heaviest = _weights_to_shares(children, surrogates.shape[1] > 0)
    for turn in range(n_children):
        child = children[(heaviest + 1 + turn) % n_children]
        size = child["own_stop"]
        child["own_start"] = child["own_stop"] = start
        start += size
    node["last_child"], node["gaps"] = first + heaviest, start
    for i in range(len(own)):
        if taken[i] == UNKNOWN:
            cases[start] = spare[i]
            start += 1
        else:
            cases[children[taken[i]]["own_stop"]] = spare[i]
            children[taken[i]]["own_stop"] += 1


@kernel
def _weights_to_shares(children: Records, undivided: bool) -> int:
    """Returns the heaviest child, which gets all if rows are to stay undivided."""
    known, heaviest = 0.0, 0
    for b in range(len(children)):
        known += children[b]["share"]
        if children[b]["share"] > children[heaviest]["share"]:
            heaviest = b
    for b in range(len(children)):
        children[b]["share"] = int(b == heaviest) if undivided else children[b]["share"] / known
    return heaviest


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
            if (
                outcome(column[cases[i]["row"]], node["cut"], training.n_levels[node["test"]])
                == UNKNOWN
            ):
                cases[i]["weight"] /= child["share"]
