"""A bootstrap random forest on an encoded table, kept as flat arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from incomplete.kernels import Bools, Codes, Ints
from incomplete.table import Table
from incomplete.table.gaps import NOT_APPLICABLE

Keys = NDArray[np.float32]
LEAF = -1
_PRIME = 2**24 - 3  # every number below it is exact as a float32


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees, end to end. A node compares one *key* of a row with its threshold.

    The key of an ordered cell is its rank, and -1 if it is not applicable. Each tree puts the
    categories in a random order of its own. A missing cell goes the way that gained most.
    """

    roots: Ints
    shuffles: Ints  # of each tree
    attributes: Codes  # of each node, or LEAF
    thresholds: Keys
    children: Codes  # nodes x (at or below the threshold, above it)
    gaps_above: Bools
    classes: Codes  # the majority at each node

    def paths(self, table: Table, row: int) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
        """The row's way down every tree, a level at a time: the trees in which it goes on, its node
        in each, the side that it takes, and the leaf that it would reach by the other side."""
        keys = self._keys(table, row)
        trees, nodes = np.arange(len(self.roots)), self.roots
        while (inner := self.attributes[nodes] != LEAF).any():
            trees, nodes = trees[inner], nodes[inner]
            sides = self._sides(keys, trees, nodes)
            yield trees, nodes, sides, self._descend(keys, trees, self.children[nodes, 1 - sides])
            nodes = self.children[nodes, sides]

    def leaves(self, table: Table, row: int) -> Ints:
        """The row's leaf in each tree."""
        return self._descend(self._keys(table, row), np.arange(len(self.roots)), self.roots)

    def _keys(self, table: Table, row: int) -> Keys:
        return _keys(table.codes[:, [row]], _unordered(table), self.shuffles)

    def _sides(self, keys: Keys, trees: Ints, nodes: Ints) -> Ints:
        key = keys[self.attributes[nodes], trees]
        return np.where(np.isnan(key), self.gaps_above[nodes], key > self.thresholds[nodes]).astype(
            np.int64
        )

    def _descend(self, keys: Keys, trees: Ints, nodes: Any) -> Ints:
        ends: Ints = nodes.astype(np.int64)
        while len(going := np.flatnonzero(self.attributes[ends] != LEAF)):
            ends[going] = self.children[ends[going], self._sides(keys, trees[going], ends[going])]
        return ends


def grow_forest(
    table: Table, classes: Codes, n_trees: int, max_features: int, seed: int, n_jobs: int | None
) -> tuple[Forest, Codes]:
    """The forest, and trees x rows: the leaf that each row reaches."""
    shuffles = np.random.default_rng(seed).integers(1, _PRIME, n_trees)
    leaves = np.empty((n_trees, table.n_rows), np.int32)
    grown = Parallel(n_jobs or 1, backend="threading")(
        delayed(_grow_tree)(table, classes, max_features, shuffle, own)
        for shuffle, own in zip(shuffles, leaves, strict=True)
    )
    sizes = np.array([len(tree[0]) for tree in grown])
    roots = np.cumsum(sizes) - sizes
    attributes, thresholds, children, gaps_above, majorities = map(
        np.concatenate, zip(*grown, strict=True)
    )
    children += np.repeat(roots.astype(np.int32), sizes)[:, None]
    leaves += roots.astype(np.int32)[:, None]
    return Forest(roots, shuffles, attributes, thresholds, children, gaps_above, majorities), leaves


def _grow_tree(
    table: Table, classes: Codes, max_features: int, shuffle: int, leaves: Codes
) -> tuple[NDArray[Any], ...]:
    keys = _keys(table.codes, _unordered(table), shuffle).T
    drawn = np.random.default_rng(shuffle).integers(table.n_rows, size=table.n_rows)
    model = DecisionTreeClassifier(
        criterion="entropy", max_features=max_features, random_state=shuffle
    )
    weights = np.bincount(drawn, minlength=table.n_rows)
    # The checks cost more than a small tree does, but only those of the input notice gaps.
    with config_context(skip_parameter_validation=True):
        model.fit(keys, classes, weights, check_input=table.missing.any())
    tree = model.tree_
    leaves[:] = tree.apply(keys)
    return (
        np.maximum(tree.feature, LEAF).astype(np.int32),
        np.floor(np.minimum(tree.threshold, np.finfo(np.float32).max)).astype(np.float32),
        np.column_stack([tree.children_left, tree.children_right]).astype(np.int32),
        tree.missing_go_to_left == 0,
        model.classes_[tree.value[:, 0].argmax(axis=1)].astype(np.int32),
    )


def _unordered(table: Table) -> Bools:
    return np.array([not attribute.is_ordered for attribute in table.attributes])


def _keys(codes: Codes, unordered: Bools, shuffles: Any) -> Keys:
    """Attributes x rows for one shuffle, or attributes x shuffles for one row."""
    ranks = np.maximum(codes, -1)
    keys = np.empty(np.broadcast_shapes(codes.shape, np.shape(shuffles)), np.float32)
    keys[:] = ranks
    keys[unordered] = (ranks[unordered] + np.int64(2)) ** 2 % _PRIME * shuffles % _PRIME
    np.copyto(keys, np.nan, where=(codes < 0) & (codes != NOT_APPLICABLE))
    return keys
