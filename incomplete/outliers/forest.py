"""A random forest as flat arrays, and the way that a row takes through it."""

from collections.abc import Iterator
from dataclasses import dataclass

from incomplete.kernels import Bools, Codes, Ints, kernel
from incomplete.table.gaps import NOT_APPLICABLE

# What is kept of a node. Its child at or below the threshold is followed by the one above.
ATTRIBUTE, THRESHOLD, GAPS_ABOVE, CHILD, MAJORITY = FIELDS = range(5)
LEAF = -1  # in place of an attribute
MISSING_KEY = 2**30  # above all other keys


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees, end to end. A node compares a cell's key with its threshold."""

    nodes: Codes  # nodes x FIELDS
    roots: Ints
    shuffles: Ints  # of each tree
    unordered: Bools  # of each attribute

    def label(self, codes: Codes, row: int, tree: int, node: int) -> int:
        """The class that the row gets, going down from a node."""
        leaf = descend(self.nodes, node, codes, row, self.unordered, self.shuffles[tree])
        return int(self.nodes[leaf, MAJORITY])

    def path(self, codes: Codes, row: int, tree: int) -> Iterator[tuple[int, int, bool, int]]:
        """Each test on the row's way down a tree: its attribute and threshold, whether the row is
        above that, and the node of the other side."""
        node = self.roots[tree]
        while self.nodes[node, ATTRIBUTE] != LEAF:
            a, threshold, gaps_above, child, _ = self.nodes[node].tolist()
            key = key_of(codes[a, row], self.unordered[a], self.shuffles[tree])
            above = is_above(key, threshold, gaps_above)
            yield a, threshold, above, child + (not above)
            node = child + above


@kernel
def key_of(code: int, unordered: bool, shuffle: int) -> int:
    """An ordered cell's rank, with -1 for not applicable. Each odd `shuffle` puts categories in a
    random order of its own, by steps that can be undone, so that no two get the same key."""
    key = max(code, -1)
    mixed = (key + 2) * shuffle & (MISSING_KEY - 1)
    mixed = (mixed ^ mixed >> 15) * shuffle & (MISSING_KEY - 1)
    return MISSING_KEY if (code < 0) & (code != NOT_APPLICABLE) else mixed if unordered else key


@kernel
def is_above(key: int, threshold: int, gaps_above: int) -> bool:
    return (key > threshold) & ((key != MISSING_KEY) | (gaps_above != 0))


@kernel
def descend(nodes: Codes, node: int, codes: Codes, row: int, unordered: Bools, shuffle: int) -> int:
    """The leaf that a row reaches from a node."""
    while nodes[node, ATTRIBUTE] != LEAF:
        a = nodes[node, ATTRIBUTE]
        key = key_of(codes[a, row], unordered[a], shuffle)
        node = nodes[node, CHILD] + is_above(key, nodes[node, THRESHOLD], nodes[node, GAPS_ABOVE])
    return node
