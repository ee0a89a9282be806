"""All minimal sets of vertices that hit every edge: what reducts and minimal rules both are.

This is the depth-first search MMCS of Murakami and Uno (2014), Efficient algorithms for dualizing
large-scale hypergraphs, with one addition: a set must also keep some supporters.
"""

from typing import NamedTuple

import numpy as np

from incomplete.kernels.arrays import Bits, Bools, Codes
from incomplete.kernels.bitset import ONE, ZERO, bit, lowest_bit, n_words, pack, popcount
from incomplete.kernels.compiling import kernel
from incomplete.kernels.ragged import Ragged

_WORK_AT_ONCE = 2**26  # keeps a kernel call short enough for Ctrl-C
_EDGES_TRIED = 16  # branching on the smallest of a few edges is nearly as good as of all


class TooMany(Exception):
    """The search passed its limit on sets or on work."""


class _Stack(NamedTuple):
    """By depth d, the state of the search once d vertices are chosen."""

    chosen: Codes
    unhit: Bits  # the edges that no chosen vertex hits
    critical: Bits  # [d, i]: the edges that only the i-th chosen vertex hits
    supporters: Bits
    candidates: Bits  # the vertices that may be added
    branches: Bits  # the vertices still to try at this depth


def minimal_hitting_sets(
    hits: Bools,
    supports: Bools | None = None,
    *,
    max_size: int | None = None,
    min_support: int = 1,
    most_sets: int,
    most_work: float = np.inf,
) -> tuple[Ragged, int]:
    """The sets, and the work done in words visited. Raises `TooMany` past a limit.

    `hits` is vertices x edges. `supports` is vertices x supporters; a set's supporters are those
    of all its vertices.
    """
    n_vertices, n_edges = hits.shape
    supports = np.ones((n_vertices, 1), np.bool_) if supports is None else supports
    if n_edges == 0 or supports.shape[1] < min_support:
        return Ragged.from_lists([[]] * (supports.shape[1] >= min_support)), 0
    depth = min(n_vertices, n_edges, int(supports.sum(axis=0).max()), max_size or n_vertices)
    hit_by, hitting, supporting = pack(hits), pack(hits.T), pack(supports)
    stack = _Stack(
        np.zeros(depth + 1, np.int32),
        np.tile(pack(np.ones(n_edges, np.bool_)), (depth + 1, 1)),
        np.empty((depth + 1, depth, n_words(n_edges)), np.uint64),
        np.tile(pack(np.ones(supports.shape[1], np.bool_)), (depth + 1, 1)),
        np.tile(pack(supports.sum(axis=1) >= min_support), (depth + 1, 1)),
        np.zeros((depth + 1, n_words(n_vertices)), np.uint64),
    )
    _branch(stack, 0, hitting)
    lengths, items = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
    level, work = 0 if depth else -1, 0
    while level >= 0:
        sets = np.empty((4096, depth), np.int32)
        level, found, spent = _search(stack, level, hit_by, hitting, supporting, min_support, sets)
        work += spent
        lengths.append((sets[:found] >= 0).sum(axis=1))
        items.append(sets[:found][sets[:found] >= 0])
        if work > most_work or sum(map(len, lengths)) > most_sets:
            raise TooMany
    return Ragged.from_lengths(np.concatenate(lengths), np.concatenate(items)), work


@kernel
def _search(
    stack: _Stack, d: int, hit_by: Bits, hitting: Bits, supporting: Bits, least: int, sets: Codes
) -> tuple[int, int, int]:
    """Go on from depth d until `sets` is full. Return the depth, the sets found and the work."""
    chosen, unhit, critical, supporters, candidates, branches = stack
    found, work = 0, 0
    while d >= 0 and found < len(sets) and work < _WORK_AT_ONCE:
        v = _pop(branches[d])
        if v < 0:
            d -= 1
            continue
        chosen[d] = v
        for w in range(candidates.shape[1]):
            candidates[d + 1, w] = candidates[d, w]
        candidates[d, v >> 6] |= bit(v)  # later branches may use it: each set is then met once

        support = 0
        for w in range(supporters.shape[1]):
            supporters[d + 1, w] = supporters[d, w] & supporting[v, w]
            support += popcount(supporters[d + 1, w])
        work += 32 + supporters.shape[1]
        if support < least:
            continue
        left = ZERO
        for w in range(unhit.shape[1]):
            unhit[d + 1, w] = unhit[d, w] & ~hit_by[v, w]
            critical[d + 1, d, w] = unhit[d, w] & hit_by[v, w]
            left |= unhit[d + 1, w]
        work += unhit.shape[1]
        minimal = not (left and d + 1 == sets.shape[1])
        for i in range(d - 1, -1, -1):
            if minimal:
                needed = ZERO
                for w in range(unhit.shape[1]):
                    critical[d + 1, i, w] = critical[d, i, w] & ~hit_by[v, w]
                    needed |= critical[d + 1, i, w]
                minimal = needed != ZERO
                work += unhit.shape[1]
        if minimal and left:
            d += 1
            _branch(stack, d, hitting)
        elif minimal:
            for i in range(sets.shape[1]):
                sets[found, i] = chosen[i] if i <= d else -1
            found += 1
    return d, found, work


@kernel
def _branch(stack: _Stack, d: int, hitting: Bits) -> None:
    """Pick an unhit edge, and move the candidates that hit it to the branches."""
    candidates, unhit = stack.candidates[d], stack.unhit[d]
    best, fewest, tried = 0, 64 * len(candidates) + 1, 0
    for w in range(len(unhit)):
        word = unhit[w]
        while word and tried < _EDGES_TRIED:
            edge, size = 64 * w + lowest_bit(word), 0
            for k in range(len(candidates)):
                size += popcount(hitting[edge, k] & candidates[k])
            if size < fewest:
                best, fewest = edge, size
            tried += 1
            word &= word - ONE
    for k in range(len(candidates)):
        stack.branches[d, k] = candidates[k] & hitting[best, k]
        candidates[k] &= ~hitting[best, k]


@kernel
def _pop(vertices: Bits) -> int:
    for w in range(len(vertices)):
        if vertices[w]:
            v = 64 * w + lowest_bit(vertices[w])
            vertices[w] &= vertices[w] - ONE
            return v
    return -1
