"""Fractional cases: how a node hands its cases to its children."""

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
    for b in range(n_children):
        size = children[b]["own_stop"]
        children[b]["own_start"] = children[b]["own_stop"] = start
        start += size
    node["gaps"] = start
    for i in range(len(own)):
        if taken[i] == UNKNOWN:
            cases[start] = spare[i]
            start += 1
        else:
            cases[children[taken[i]]["own_stop"]] = spare[i]
            children[taken[i]]["own_stop"] += 1
    _weights_to_shares(children, surrogates.shape[1] > 0)


@kernel
def _weights_to_shares(children: Records, undivided: bool) -> None:
    known, heaviest = 0.0, 0
    for b in range(len(children)):
        known += children[b]["share"]
        if children[b]["share"] > children[heaviest]["share"]:
            heaviest = b
    for b in range(len(children)):
        children[b]["share"] = int(b == heaviest) if undivided else children[b]["share"] / known


@kernel
def gather(nodes: Records, cases: Records, v: int) -> None:
    """Give node v its share of its parent's cases that have no branch, beside its own."""
    node = nodes[v]
    parent = nodes[node["parent"]]
    top = parent["top"]
    node["start"], node["stop"] = node["own_start"], node["own_stop"]
    if parent["gaps"] < parent["stop"] and node["share"] > SLACK:
        for i in range(node["start"], node["stop"]):
            cases[top] = cases[i]
            top += 1
        for i in range(parent["gaps"], parent["stop"]):
            cases[top] = cases[i]
            cases[top]["weight"] *= node["share"]
            top += 1
        node["start"], node["stop"] = parent["top"], top
    node["top"] = top


@kernel
def is_last_child(nodes: Records, v: int) -> bool:
    parent = nodes[nodes[v]["parent"]]
    last: bool = v == parent["first_child"] + parent["n_children"] - 1
    return last
