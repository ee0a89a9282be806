"""One depth-first walk grows the tree on its way down, and prunes it on its way up."""

import numpy as np

from incomplete.kernels import Ints, kernel
from incomplete.kernels.weights import largest, total
from incomplete.trees.choosing import choose_test
from incomplete.trees.dividing import divide, next_child, take_back
from incomplete.trees.pruning import NO_ROOM, expected_errors, prune, try_raising
from incomplete.trees.routing import LEAF, NO_CUT, STEPS_AT_ONCE, n_known_branches
from incomplete.trees.tallying import Tally
from incomplete.trees.training import SLACK, Records, Sapling, Settings, Training

UNDECIDED = -2  # in place of a test
AT, WAY, N_NODES = range(3)  # a walk's place: its node, its direction and the nodes in use
DOWN, UP = range(2)
DONE, PAUSED, MORE_NODES, MORE_CASES, NEW_TEST = range(5)


@kernel
def walk(
    training: Training,
    sapling: Sapling,
    settings: Settings,
    tally: Tally,
    most_branches: int,
    place: Ints,
) -> int:
    """Walk on from `place`, and keep it up to date.

    Numba compiles a callee again at each level above it, so the large steps are called from here.
    Returns why it stopped: the tree is DONE, Ctrl-C gets its turn, an array is full, or the node
    has a NEW_TEST that needs surrogates.
    """
    nodes, cases, steps = sapling.nodes, sapling.cases, 0
    while steps < STEPS_AT_ONCE:
        v, node = place[AT], nodes[place[AT]]
        steps += (16 + node["stop"] - node["start"]) * len(training.codes)
        if node["top"] + len(sapling.divided) > len(cases):
            return MORE_CASES
        if place[WAY] == DOWN:
            _weigh(sapling, v)
            if node["test"] == UNDECIDED:
                if place[N_NODES] + most_branches > len(nodes):
                    return MORE_NODES
                node["test"], node["cut"] = LEAF, NO_CUT
                if _may_split(sapling, settings, v):
                    node["test"], node["cut"] = choose_test(training, sapling, settings, tally, v)
                place[N_NODES] += _sprout(training, nodes, v, place[N_NODES])
                if settings.surrogates and node["test"] != LEAF:
                    return NEW_TEST
            if node["test"] != LEAF:
                divide(training, sapling, v, np.bool_(False))
                place[AT] = next_child(nodes, cases, node["last_child"])
                continue
        elif not node["grown"] and _collapses(sapling, v):
            node["test"] = LEAF
        elif settings.prune:
            steps += (node["stop"] - node["start"]) * (place[N_NODES] - node["first_child"])
            as_branch = try_raising(training, sapling, settings, v)
            if as_branch == NO_ROOM:
                return MORE_CASES
            if prune(sapling, settings, v, as_branch):
                node["grown"], place[WAY] = True, DOWN
                continue
        if node["test"] == LEAF and not node["grown"]:
            place[N_NODES] = node["first_child"]  # every later node was below this one
        _close(sapling, settings, v)
        if v == 0:
            return DONE
        place[AT], place[WAY] = _leave(training, nodes, cases, v)
    return PAUSED


@kernel
def _leave(training: Training, nodes: Records, cases: Records, v: int) -> tuple[int, int]:
    """Go on to node v's next sibling, or back up to its parent."""
    parent: int = nodes[v]["parent"]
    if v != nodes[parent]["last_child"]:
        return next_child(nodes, cases, v), DOWN
    take_back(training, nodes, cases, parent)
    return parent, UP


@kernel
def _weigh(sapling: Sapling, v: int) -> None:
    counts, cases, node = sapling.counts, sapling.cases, sapling.nodes[v]
    for k in range(counts.shape[1]):
        counts[v, k] = 0.0
    for i in range(node["start"], node["stop"]):
        counts[v, cases[i]["label"]] += cases[i]["weight"]


@kernel
def _may_split(sapling: Sapling, settings: Settings, v: int) -> bool:
    counts, node = sapling.counts[v], sapling.nodes[v]
    node["errors"] = total(counts) - counts[largest(counts)]
    is_heavy = total(counts) > 2 * settings.min_weight - SLACK
    may: bool = is_heavy and node["errors"] >= SLACK and node["depth"] < settings.max_depth
    return may


@kernel
def _sprout(training: Training, nodes: Records, v: int, first: int) -> int:
    """Put the children that node v's test needs from `first` on, and return their number."""
    node = nodes[v]
    node["first_child"], node["n_children"] = first, 0
    if node["test"] == LEAF:
        return 0
    n_children: int = n_known_branches(node["cut"], training.n_levels[node["test"]])
    n_children += int(training.columns[node["test"]]["inapplicable"])
    node["n_children"] = n_children
    for child in range(first, first + n_children):
        nodes[child]["parent"], nodes[child]["depth"] = v, node["depth"] + 1
        nodes[child]["test"], nodes[child]["grown"] = UNDECIDED, False
    return n_children


@kernel
def _collapses(sapling: Sapling, v: int) -> bool:
    """Whether the subtree, as it was grown, gets no more training cases right than a leaf."""
    nodes, counts = sapling.nodes, sapling.counts[v]
    node = nodes[v]
    errors = 0.0
    for child in range(node["first_child"], node["first_child"] + node["n_children"]):
        errors += nodes[child]["errors"]
    node["errors"] = errors
    useless: bool = errors >= total(counts) - counts[largest(counts)] - 1e-3
    return useless


@kernel
def _close(sapling: Sapling, settings: Settings, v: int) -> None:
    """Note what pruning will ask of node v when it judges the nodes above."""
    settled, cases, divided = sapling.settled, sapling.cases, sapling.divided
    node = sapling.nodes[v]
    node["grown"] = True
    if node["test"] == LEAF:
        node["estimate"] = expected_errors(sapling.counts[v], settings.confidence)
    for k in range(settled.shape[1]):
        settled[v, k] = 0.0
    for i in range(node["start"], node["stop"]):
        if not divided[cases[i]["row"]]:
            settled[v, cases[i]["label"]] += cases[i]["weight"]
