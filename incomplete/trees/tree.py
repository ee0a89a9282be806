"""A fitted decision tree, as flat arrays. Nothing here recurses, so any depth will do."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from incomplete.errors import InputError
from incomplete.kernels import Bools, Codes, Floats, Ints
from incomplete.ruleset import Condition, RuleSet
from incomplete.table import Attribute, Table
from incomplete.trees import wording
from incomplete.trees.charting import can_chart, chart
from incomplete.trees.routing import LEAF, NO_CUT, Paths, Surrogates, descend, training_codes

if TYPE_CHECKING:
    import networkx as nx

MOST_PRINTED = 500
_TYPES = {"parents": "i8", "tests": "i4", "cuts": "i4", "weights": "f8", "values": "f8"}


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """Nodes in breadth-first order: 0 is the root, and a node's children follow one another.

    `tests[v]` is -1 at a leaf. Below `len(attributes)` it is the attribute that node v reads: the
    node has a branch for each level or, if `cuts[v]` is a level's code, one for the values up to
    that level and one for those above. One more branch may follow, for not-applicable cells.
    From `len(attributes)` on, it counts through `conditions`, which gives one condition a branch:
    tests of one column, or regions of one grid. These exclude one another, and a row's value is
    missing if it could pass more than one.

    A row whose tested value is missing goes down every branch, in proportion to their `weights`.
    If the tree has `surrogates` it follows those instead, or else the heaviest branch. A row that
    has no branch, such as one with an unseen category, ends at that node.
    """

    attributes: tuple[Attribute, ...]
    target: Hashable
    labels: tuple[Any, ...]  # the classes, in the order that settles ties; none for a quantity
    parents: Ints  # -1 for the root
    tests: Codes
    cuts: Codes
    weights: Floats  # of the training rows that reached each node
    values: Floats  # nodes x classes: their shares; or nodes x 1: the mean
    conditions: tuple[tuple[Condition, ...], ...] = ()
    surrogates: Surrogates = field(default_factory=Surrogates.none)

    def __post_init__(self) -> None:
        # Kernels check no bounds, and a tree may come from a damaged file.
        for name, dtype in _TYPES.items():
            object.__setattr__(self, name, np.array(getattr(self, name), dtype, order="C"))
        parts = zip(self.surrogates, (np.int32, np.int32, np.float64), strict=True)
        typed = Surrogates(*(np.array(part, dtype, order="C") for part, dtype in parts))
        object.__setattr__(self, "surrogates", typed if typed.tests.size else Surrogates.none())
        self._check_nodes()
        self._check_tests()
        self._check_surrogates()

    @property
    def n_nodes(self) -> int:
        return len(self.parents)

    @property
    def n_leaves(self) -> int:
        return int((self.tests == LEAF).sum())

    @cached_property
    def children(self) -> Ints:
        """The children of node v are `range(children[v], children[v + 1])`."""
        return np.searchsorted(self.parents, np.arange(self.n_nodes + 1))

    @cached_property
    def depths(self) -> Ints:
        """The number of tests above each node."""
        starts = [0]
        while starts[-1] < self.n_nodes:
            starts.append(self.children[starts[-1]])
        return np.repeat(np.arange(len(starts) - 1), np.diff(starts))

    @cached_property
    def rules(self) -> RuleSet:
        """One rule a leaf, in the printed order."""
        return wording.as_rules(self)

    def route(self, table: Table) -> tuple[Floats, Ints]:
        """Each row's `values`, and the node at which it ends, or -1 if it ends at several.

        `table` is the training table or is encoded `like` it. Columns are found by name.
        """
        values = np.zeros((table.n_rows, self.values.shape[1]))
        ends = np.zeros(table.n_rows, np.int64)
        tested, listed, paths = self._paths
        # Cuts read a column in the training codes, and charts read it in the table's own.
        charted = dict.fromkeys(name for each in listed for name in each[0].columns)
        positions = {name: position for position, name in enumerate(charted, len(tested))}
        codes = np.empty((len(tested) + len(positions), table.n_rows), np.int32)
        for position, trained in enumerate(tested):
            attribute, own = table.column(trained.name)
            codes[position] = training_codes(own, attribute, trained)
        for name, position in positions.items():
            codes[position] = table.column(name)[1]
        charts = chart(listed, table, positions)
        row = 0
        while row < table.n_rows:
            row = descend(paths, charts, codes, row, values, ends)
        return values, ends

    def cut_back(self, leaves: Bools) -> Tree:
        """The tree in which the marked nodes are leaves."""
        kept = np.ones(self.n_nodes, np.bool_)
        for node, parent in enumerate(self.parents[1:].tolist(), 1):
            kept[node] = kept[parent] and not leaves[parent]
        nodes = np.flatnonzero(kept)
        tests = np.where(leaves, LEAF, self.tests)[nodes]
        listed = tests >= len(self.attributes)
        used, positions = np.unique(tests[listed] - len(self.attributes), return_inverse=True)
        tests[listed] = positions + len(self.attributes)
        return replace(
            self,
            parents=np.append(-1, np.searchsorted(nodes, self.parents[nodes[1:]])),
            tests=tests,
            cuts=self.cuts[nodes],
            weights=self.weights[nodes],
            values=self.values[nodes],
            conditions=tuple(self.conditions[each] for each in used),
            surrogates=self.surrogates.take(nodes, tests == LEAF),
        )

    def to_text(self, most: int | None = None) -> str:
        """The tree with a line a branch, or its first `most` lines."""
        return wording.as_text(self, most)

    def to_networkx(self) -> "nx.DiGraph[int]":  # noqa: UP037
        """Nodes have a `weight`, a `prediction` and a `label`; edges have a `condition`."""
        return wording.as_graph(self)

    def surrogate_tests(self) -> pd.DataFrame:
        """Where a `node`'s value is missing: `if` a row passes this, it is to `follow` that branch.

        The lowest `rank` that has an answer decides. `agreement` is the share of the node's
        training rows, of those with its value known, that the surrogate sends the same way.
        """
        return wording.stand_ins(self)

    def __repr__(self) -> str:
        return self.to_text(MOST_PRINTED)

    @cached_property
    def _n_levels(self) -> Ints:
        sizes = [each.n_levels for each in self.attributes] + list(map(len, self.conditions))
        return np.array(sizes, np.int64)

    @cached_property
    def _paths(self) -> tuple[list[Attribute], list[tuple[Condition, ...]], Paths]:
        """The attributes and conditions that prediction reads, and the tree by their positions."""
        surrogates, n_attributes = self.surrogates.tests.copy(), len(self.attributes)
        read = np.setdiff1d(np.append(self.tests, surrogates[..., 0]), [LEAF])
        positions = np.full(len(self._n_levels) + 1, LEAF, np.int32)
        positions[read] = np.arange(len(read))
        surrogates[..., 0] = positions[surrogates[..., 0]]
        tested = read[read < n_attributes]
        listed = [self.conditions[test - n_attributes] for test in read[len(tested) :]]
        return (
            [self.attributes[a] for a in tested],
            listed,
            Paths(
                self.children,
                positions[self.tests],
                self.cuts,
                self._shares(),
                self.values,
                self._n_levels[tested],
                surrogates,
                self.surrogates.branches,
            ),
        )

    def _shares(self) -> Floats:
        shares = np.zeros(self.n_nodes)
        parents, weights = self.parents[1:], self.weights[1:]
        if len(self.surrogates.tests):
            by_weight = 1 + np.lexsort((-weights, parents))
            shares[by_weight[self.children[:-1][self.tests != LEAF] - 1]] = 1
        else:
            shares[1:] = weights / np.bincount(parents, weights)[parents]
        return shares

    def _check_nodes(self) -> None:
        n = self.parents.size
        columns = (self.parents, self.tests, self.cuts, self.weights)
        _require(n > 0 and all(each.shape == (n,) for each in columns), "arrays")
        _require(self.values.shape == (n, max(len(self.labels), 1)), "values")
        _require(np.isfinite(self.values), "values")
        _require(self.parents[0] == -1 and (self.parents[1:] >= 0).all(), "parents")
        _require(
            (self.parents < np.arange(n)).all() and (np.diff(self.parents) >= 0).all(), "parents"
        )
        _require(np.isfinite(self.weights) & (self.weights >= 0), "weights")
        below = np.bincount(self.parents[1:], self.weights[1:], n)
        _require((below > 0) | (self.tests == LEAF), "weights")

    def _check_tests(self) -> None:
        _require((self.tests >= LEAF) & (self.tests < len(self._n_levels)), "tests")
        _require(all(map(can_chart, self.conditions)), "conditions")
        inner = self.tests != LEAF
        n_branches = np.diff(self.children)
        _require(n_branches[~inner] == 0, "leaves")
        spare = n_branches[inner] - self._n_outcomes(self.tests[inner], self.cuts[inner])
        _require((spare == 0) | (spare == (self.tests[inner] < len(self.attributes))), "branches")

    def _check_surrogates(self) -> None:
        tests, branches, agreements = self.surrogates
        if tests.size == 0:
            return
        _require(agreements.ndim == 2 and len(agreements) == self.n_nodes, "surrogates")
        _require(tests.shape == (*agreements.shape, 3) and branches.ndim == 1, "surrogates")
        attributes, cuts, starts = tests.reshape(-1, 3).T
        n_branches = np.repeat(np.diff(self.children), tests.shape[1])
        _require((attributes >= -1) & (attributes < len(self.attributes)), "surrogates")
        used = attributes >= 0
        stops = starts[used] + self._n_outcomes(attributes[used], cuts[used]) + 1
        _require((starts[used] >= 0) & (stops <= len(branches)), "surrogates")
        for start, stop, most in zip(starts[used], stops, n_branches[used], strict=True):
            _require(
                branches[start:stop].min() >= -1 and branches[start:stop].max() < most, "surrogates"
            )

    def _n_outcomes(self, tests: Codes, cuts: Codes) -> Ints:
        """The number of branches of each test, not counting one for not-applicable cells."""
        ordered = [each.is_ordered for each in self.attributes] + [False] * len(self.conditions)
        n_levels = self._n_levels[tests]
        fits = np.where(
            np.array(ordered, np.bool_)[tests], (cuts >= 0) & (cuts <= n_levels), cuts == NO_CUT
        )
        _require(fits, "cuts")
        return np.where(cuts == NO_CUT, n_levels, 1 + (cuts < n_levels))


def _require(holds: Any, part: str) -> None:
    if not np.all(holds):
        raise InputError(f"This is not a valid tree: its {part} do not fit.")
