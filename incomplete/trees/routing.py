"""Which branch a row takes, and what becomes of a row whose tested value is missing."""

from typing import NamedTuple

import numpy as np

from incomplete.kernels import Bools, Codes, Floats, Ints, as_int, kernel
from incomplete.table import Attribute
from incomplete.table.gaps import GAP_CODES, MISSING, N_GAP_CODES, NOT_APPLICABLE

LEAF = -1  # in place of a test
NO_CUT = -1  # in place of a cut: the test has a branch for each level
UNKNOWN = -1  # in place of a branch: the value is missing
UNSEEN = min(GAP_CODES.values()) - 1  # the code of a value that training did not have
NOWHERE = 2**31 - 1  # the branch of such a value
STEPS_AT_ONCE = 2**24  # keeps a kernel call short enough for Ctrl-C


class Surrogates(NamedTuple):
    """Tests that stand in for a node's own, the best first. Empty if rows are divided instead."""

    tests: Codes  # nodes x ranks x (attribute or -1 after the last, cut, start in `branches`)
    branches: Codes  # the node's branch for each outcome of a surrogate, or UNKNOWN
    agreements: Floats  # nodes x ranks: the share of training rows that it sends the same way

    @classmethod
    def none(cls) -> Surrogates:
        return cls(np.empty((0, 0, 3), np.int32), np.empty(0, np.int32), np.empty((0, 0)))

    def take(self, nodes: Ints, leaves: Bools) -> Surrogates:
        """Those of some nodes, of which some have become leaves."""
        if len(self.tests) == 0:
            return self
        tests = np.where(leaves[:, None, None], -1, self.tests[nodes])
        return Surrogates(tests, self.branches, self.agreements[nodes])


def training_codes(codes: Codes, attribute: Attribute, trained: Attribute) -> Codes:
    """A column encoded `like` a training column, in codes that compare with the training cuts."""
    if attribute is trained or attribute.n_levels == 0:
        return codes
    if trained.is_numeric:
        by_level = np.searchsorted(trained.levels, attribute.levels).astype(np.int32)
    else:
        by_level = np.arange(attribute.n_levels, dtype=np.int32)
        by_level[trained.n_levels :] = UNSEEN
    return attribute.lookup(by_level, np.arange(-N_GAP_CODES, MISSING + 1)).take(codes)


@kernel
def n_known_branches(cut: int, n_levels: int) -> int:
    """A cut past the last level parts nothing but the not-applicable cells from the known ones."""
    return n_levels if cut == NO_CUT else 1 + int(cut < n_levels)


@kernel
def outcome(code: int, cut: int, n_levels: int) -> int:
    """The branch of a test for one cell. Not-applicable cells have their own, after the others."""
    at_gap = NOWHERE if code == UNSEEN else UNKNOWN
    at_gap = n_known_branches(cut, n_levels) if code == NOT_APPLICABLE else at_gap
    known = code if cut == NO_CUT else int(code > cut)
    return known if code >= 0 else at_gap


@kernel
def surrogate_branch(
    codes: Codes, n_levels: Ints, tests: Codes, branches: Codes, node: int, row: int
) -> int:
    """The branch given by the node's first surrogate that has an answer for the row."""
    for rank in range(tests.shape[1]):
        a = tests[node, rank, 0]
        if a < 0:
            break
        found = outcome(codes[a, row], tests[node, rank, 1], n_levels[a])
        if found != UNKNOWN and found != NOWHERE:
            branch: int = branches[tests[node, rank, 2] + found]
            if branch != UNKNOWN:
                return branch
    return UNKNOWN


class Charts(NamedTuple):
    """Tests that are lists of conditions, in one table's codes.

    Each has two *sides*, which are step functions of a column's codes. Their sum is a position in
    `branches`.
    """

    sides: Ints  # tests x 2 x (the row of codes that it reads, its first step, one past its last)
    edges: Ints  # the lowest code of each step
    steps: Ints
    branches: Ints


class Paths(NamedTuple):
    """A tree as `descend` reads it. A test is a row of codes or, after those, a chart."""

    children: Ints  # those of node v run from children[v] to children[v + 1]
    tests: Codes
    cuts: Codes
    shares: Floats  # how much of a row that its parent cannot place goes to each node
    values: Floats
    n_levels: Ints
    surrogates: Codes
    branches: Codes


@kernel
def descend(
    paths: Paths, charts: Charts, codes: Codes, row: int, values: Floats, ends: Ints
) -> int:
    """Add up the values of the nodes where each row ends, weighted by its chance to get there.

    Starts at `row`, and returns the row to go on from.
    """
    children, tests, cuts, shares, node_values, n_levels, surrogates, branches = paths
    sides, edges, steps, charted = charts
    waiting, chances = np.empty(len(tests), np.int64), np.empty(len(tests))
    work = 0
    while row < len(ends) and work < STEPS_AT_ONCE:
        waiting[0], chances[0], top = 0, 1.0, 1
        n_ends = 0
        while top:
            top -= 1
            node, chance = waiting[top], chances[top]
            branch = NOWHERE
            while tests[node] != LEAF:
                work += 1
                a = tests[node]
                if a < len(n_levels):
                    branch = outcome(codes[a, row], cuts[node], n_levels[a])
                else:
                    branch = charted[_place(sides, edges, steps, a - len(n_levels), codes, row)]
                if len(surrogates) and branch == UNKNOWN:
                    branch = surrogate_branch(codes, n_levels, surrogates, branches, node, row)
                if branch == UNKNOWN or children[node] + branch >= children[node + 1]:
                    break
                node = children[node] + branch
            if branch == UNKNOWN:
                for child in range(children[node], children[node + 1]):
                    if shares[child] > 0:
                        waiting[top], chances[top] = child, chance * shares[child]
                        top += 1
            else:
                for k in range(values.shape[1]):
                    values[row, k] += chance * node_values[node, k]
                work += values.shape[1]
                n_ends += 1
                ends[row] = node if n_ends == 1 else -1
        row += 1
    return row


@kernel
def charted_branches(charts: Charts, codes: Codes, rows: Codes) -> Ints:
    """The branch that each of the rows takes at the first chart."""
    sides, edges, steps, branches = charts
    taken = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        taken[i] = branches[_place(sides, edges, steps, as_int(0), codes, as_int(rows[i]))]
    return taken


@kernel
def _place(sides: Ints, edges: Ints, steps: Ints, chart: int, codes: Codes, row: int) -> int:
    """A row's position in the charts' `branches`, by a binary search on each side."""
    place = 0
    for side in range(2):
        code, step = codes[sides[chart, side, 0], row], sides[chart, side, 1]
        n_left = sides[chart, side, 2] - step
        while n_left > 1:
            step += (n_left >> 1) * (edges[step + (n_left >> 1)] <= code)
            n_left -= n_left >> 1
        place += steps[step]
    return place
