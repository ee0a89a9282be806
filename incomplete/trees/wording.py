"""A tree for people to read: as text, as rules and as a graph."""

from collections.abc import Callable, Iterator
from itertools import islice
from math import floor
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from incomplete.errors import counted
from incomplete.kernels import Floats, Ints
from incomplete.ruleset import Between, Condition, IsGap, OneOf, RuleSet
from incomplete.table import Attribute
from incomplete.table.attribute import show
from incomplete.trees.routing import LEAF, NO_CUT, n_known_branches

if TYPE_CHECKING:
    import networkx as nx

    from incomplete.trees.tree import Tree

MOST_INDENTED = 40


def likeliest(shares: Floats) -> Ints:
    """The first of each row's largest shares. Rounding errors settle no tie."""
    best: Ints = (shares >= shares.max(axis=1, keepdims=True) - 1e-12).argmax(axis=1)
    return best


def predictions(tree: Tree) -> list[Any]:
    """Each node's class, or its mean to six digits."""
    if tree.labels:
        return [tree.labels[best] for best in likeliest(tree.values).tolist()]
    return [float(f"{mean:.6g}") for mean in tree.values[:, 0]]


def errors(tree: Tree) -> Floats:
    """The training weight at each node that is not of its class."""
    wrong: Floats = tree.weights * (1 - tree.values.max(axis=1) if tree.labels else 0)
    return wrong


def outcome_condition(attribute: Attribute, cut: int, branch: int) -> Condition:
    """What a row must pass to take one branch of a test."""
    if branch == n_known_branches(int(cut), attribute.n_levels):
        return IsGap(attribute.name, "not applicable")
    if cut == attribute.n_levels:
        return Between(attribute.name, closed="right")
    if cut == NO_CUT:
        return OneOf(attribute.name, (attribute.value(branch),))
    order = () if attribute.is_numeric else tuple(attribute.levels)
    low, high = (attribute.value(cut), None) if branch else (None, attribute.value(cut))
    return Between(attribute.name, low, high, "right", order)


def condition_of(tree: Tree, node: int) -> Condition:
    """What leads to `node` from its parent."""
    parent = tree.parents[node]
    test, branch = tree.tests[parent], int(node - tree.children[parent])
    if test < len(tree.attributes):
        return outcome_condition(tree.attributes[test], tree.cuts[parent], branch)
    listed: tuple[Condition, ...] = tree.conditions[test - len(tree.attributes)]
    return listed[branch]


def tested(tree: Tree, node: int) -> str:
    """The columns that a node reads."""
    return ", ".join(map(str, condition_of(tree, tree.children[node]).columns))


def depth_first(tree: Tree) -> Iterator[int]:
    waiting, children = [0], tree.children.tolist()
    while waiting:
        node = waiting.pop()
        yield node
        waiting.extend(reversed(range(children[node], children[node + 1])))


def summaries(tree: Tree, shorten: Callable[[str], str] = str) -> list[str]:
    """`good (30.96/1.0)` for each node: its prediction, its weight and the part that is wrong."""
    return [
        f"{shorten(show(prediction))} ({_to_hundredths(weight)}"
        + (f"/{_to_hundredths(wrong)})" if wrong > 1e-6 else ")")
        for prediction, weight, wrong in zip(
            predictions(tree), tree.weights, errors(tree), strict=True
        )
    ]


def stand_ins(tree: Tree) -> pd.DataFrame:
    tests, branches, agreements = tree.surrogates
    rows = []
    for node, rank in np.argwhere(tests[..., 0] >= 0).tolist():
        a, cut, start = tests[node, rank].tolist()
        attribute = tree.attributes[a]
        leads = branches[start : start + n_known_branches(cut, attribute.n_levels) + 1]
        for found in np.flatnonzero(leads >= 0).tolist():
            child = tree.children[node] + leads[found]
            words = outcome_condition(attribute, cut, found), condition_of(tree, child)
            rows.append((node, rank + 1, *map(str, words), agreements[node, rank]))
    return pd.DataFrame(rows, columns=["node", "rank", "if", "follow", "agreement"])


def as_text(tree: Tree, most: int | None) -> str:
    leaves = summaries(tree)
    lines = [] if tree.n_nodes > 1 else [f"anything: {leaves[0]}"]
    for node in islice(depth_first(tree), 1, None if most is None else most + 1):
        depth = tree.depths[node] - 1
        # Past a screen's width the depth is a number, so that the text grows with the tree only.
        indent = "|   " * min(depth, MOST_INDENTED) + (
            f"[{depth}] " if depth > MOST_INDENTED else ""
        )
        number = f" [node {node}]" if len(tree.surrogates.tests) else ""  # to look them up by
        ending = f": {leaves[node]}" if tree.tests[node] == LEAF else number
        lines.append(f"{indent}{condition_of(tree, node)}{ending}")
    if most is not None and most < tree.n_nodes - 1:
        lines.append(f"... and {counted(tree.n_nodes - 1 - most, 'more line')}.")
    size = f"{counted(tree.n_leaves, 'leaf', 'leaves')}, {counted(tree.n_nodes, 'node')}"
    return "\n".join([*lines, "", f"{size}, depth {tree.depths[-1]:,}"])


def as_rules(tree: Tree) -> RuleSet:
    premises: dict[int, tuple[Condition, ...]] = {0: ()}
    by_test: dict[tuple[int, int, int], Condition] = {}  # many nodes ask the same
    children, tests, cuts = tree.children.tolist(), tree.tests.tolist(), tree.cuts.tolist()
    leaves = []
    for node in depth_first(tree):
        if tests[node] == LEAF:
            leaves.append(node)
            continue
        above = premises.pop(node)
        for branch, child in enumerate(range(children[node], children[node + 1])):
            if (key := (tests[node], cuts[node], branch)) not in by_test:
                by_test[key] = condition_of(tree, child)
            premises[child] = _narrowed(above, by_test[key])
    outcomes, target = predictions(tree), tree.target
    concluding = {
        each: [OneOf(target, (each,)) if tree.labels else Between(target, each, each, "both")]
        for each in set(outcomes)
    }
    measures = {"weight": tree.weights[leaves]}
    if tree.labels:
        measures["confidence"] = tree.values[leaves].max(axis=1)
    at_gaps = (
        "follows the surrogate tests, or else the heaviest branch"
        if len(tree.surrogates.tests)
        else "is shared among the branches of that test, by their weights"
    )
    return RuleSet.from_rules(
        [premises[leaf] for leaf in leaves],
        [concluding[outcomes[leaf]] for leaf in leaves],
        measures,
        title="the leaves of a tree",
        shown=tuple(measures),
        notes=(f"A row that lacks a tested value {at_gaps}.",),
    )


def as_graph(tree: Tree) -> nx.DiGraph[int]:
    import networkx as nx  # slow to import

    graph: nx.DiGraph[int] = nx.DiGraph()
    labels = summaries(tree)
    for node, prediction in enumerate(predictions(tree)):
        if tree.tests[node] != LEAF:
            labels[node] = tested(tree, node)
        graph.add_node(
            node, label=labels[node], prediction=prediction, weight=float(tree.weights[node])
        )
        if node:
            graph.add_edge(int(tree.parents[node]), node, condition=str(condition_of(tree, node)))
    return graph


def _narrowed(premise: tuple[Condition, ...], condition: Condition) -> tuple[Condition, ...]:
    """The premise and one more condition. A second cut in a column narrows the first."""
    if not isinstance(condition, Between):
        return (*premise, condition)
    column, closed = condition.column, condition.closed
    for position, old in enumerate(premise):
        if isinstance(old, Between) and old.column == column and old.closed == closed:
            low = old.low if condition.low is None else condition.low
            high = old.high if condition.high is None else condition.high
            both = Between(column, low, high, closed, old.order)
            return (*premise[:position], both, *premise[position + 1 :])
    return (*premise, condition)


def _to_hundredths(weight: np.float64) -> float:
    """Halves go up, as in J48's printout."""
    return floor(100 * weight + 0.5) / 100
