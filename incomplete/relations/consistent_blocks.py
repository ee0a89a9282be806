"""Maximal consistent blocks: the largest sets of rows that are all related to each other."""

from collections.abc import Hashable
from itertools import islice
from typing import Any

import numpy as np

from incomplete.errors import InputError, LimitError
from incomplete.kernels import Ints
from incomplete.relations.base import MOST_GRAPH_EDGES, Relation
from incomplete.relations.names import as_crisp
from incomplete.relations.neighbourhoods import Neighbourhoods
from incomplete.table import encode

MOST_BLOCKS = 200_000


def consistent_blocks(X: Any, relation: Relation | str = "tolerance") -> list[list[Hashable]]:
    """The maximal cliques of a symmetric relation's graph, as lists of row labels.

    Blocks overlap, and there can be exponentially many: over 200,000 is an error.

    >>> consistent_blocks([["a"], [None], ["b"]])
    [[0, 1], [1, 2]]

    Leung and Li (2003), Maximal consistent block technique for rule acquisition in incomplete
    information systems.
    """
    table = encode(X)
    found = as_crisp(relation, "Finding blocks").neighbourhoods(table)
    rows = np.split(np.argsort(found.groups), np.cumsum(np.bincount(found.groups))[:-1])
    blocks = [sorted(row for group in clique for row in rows[group]) for clique in cliques(found)]
    return [table.index[block].tolist() for block in sorted(blocks)]


def cliques(found: Neighbourhoods) -> list[Ints]:
    """The blocks, in terms of groups of equal rows."""
    import networkx as nx

    related: set[tuple[int, int]] = set()
    for x, y, _ in found.pairs():
        related.update(zip(x.tolist(), y.tolist(), strict=True))
        if len(related) > MOST_GRAPH_EDGES:
            raise LimitError(f"Blocks are limited to {MOST_GRAPH_EDGES:,} related pairs of rows.")
    if any((y, x) not in related for x, y in related):
        raise InputError("Consistent blocks need a symmetric relation, such as Tolerance().")
    blocks = list(islice(nx.find_cliques(nx.Graph(list(related))), MOST_BLOCKS + 1))
    if len(blocks) > MOST_BLOCKS:
        raise LimitError(
            f"There are over {MOST_BLOCKS:,} consistent blocks, which is the limit. "
            "Leave out the rows with the most gaps."
        )
    return [np.array(block) for block in blocks]
