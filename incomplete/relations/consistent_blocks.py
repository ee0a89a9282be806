"""Maximal consistent blocks: the largest sets of rows that are all related to each other."""

from collections.abc import Hashable
from itertools import chain, islice
from typing import Any

import numpy as np

from incomplete.errors import InputError, LimitError
from incomplete.kernels import Ints
from incomplete.relations.base import MOST_GRAPH_EDGES, Relation
from incomplete.relations.names import as_crisp
from incomplete.relations.neighbourhoods import Neighbourhoods
from incomplete.table import encode

MOST_BLOCKS = 200_000
_ADVICE = "Leave out the rows with the most gaps, which multiply them."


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
    members: list[list[int]] = [[] for _ in range(found.n_groups)]
    for row, group in enumerate(found.groups.tolist()):
        members[group].append(row)
    blocks = [sorted(row for group in each for row in members[group]) for each in cliques(found)]
    labels = table.index.tolist()
    return [[labels[row] for row in block] for block in sorted(blocks)]


def cliques(found: Neighbourhoods) -> list[list[int]]:
    """The blocks, in terms of groups of equal rows."""
    import networkx as nx

    x, y = _related(found)
    alone = np.flatnonzero(np.bincount(x[x != y], minlength=found.n_groups) == 0)
    graph: nx.Graph[int] = nx.Graph()
    graph.add_edges_from(zip(x[x < y].tolist(), y[x < y].tolist(), strict=True))
    blocks = list(islice(chain(alone[:, None].tolist(), nx.find_cliques(graph)), MOST_BLOCKS + 1))
    if len(blocks) > MOST_BLOCKS:
        raise LimitError(f"There are over {MOST_BLOCKS:,} consistent blocks, the limit. {_ADVICE}")
    return blocks


def _related(found: Neighbourhoods) -> tuple[Ints, Ints]:
    batches, total = [np.zeros((2, 0), np.int64)], 0
    for x, y, _ in found.pairs():
        batches.append(np.array([x, y]))
        total += len(x)
        if total > MOST_GRAPH_EDGES:
            raise LimitError(
                f"Blocks are limited to {MOST_GRAPH_EDGES:,} related pairs of rows. {_ADVICE}"
            )
    x, y = np.hstack(batches)
    if not np.array_equal(np.sort(x * found.n_groups + y), np.sort(y * found.n_groups + x)):
        raise InputError("Consistent blocks need a symmetric relation, such as Tolerance().")
    return x, y
