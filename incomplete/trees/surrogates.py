"""Surrogate tests (Breiman et al. 1984), widened from two branches to any number."""

import numpy as np

from incomplete.kernels import Codes, Floats, Ints, as_int, kernel
from incomplete.kernels.weights import largest
from incomplete.table.gaps import N_GAP_CODES
from incomplete.trees.choosing import threshold
from incomplete.trees.routing import NO_CUT, UNKNOWN, Surrogates, n_known_branches, outcome
from incomplete.trees.tallying import INAPPLICABLE, Tally, add_slots, clear, count_values
from incomplete.trees.training import SLACK, Records, Sapling, Training

MOST_SURROGATES = 5
MOST_BRANCHES = 16  # a surrogate leads to the heaviest of a node's branches only


class SurrogateFinder:
    """Finds the surrogates of one node after another, and keeps their branches end to end."""

    def __init__(self, training: Training) -> None:
        self.training = training
        self.width = min(training.most_branches, MOST_BRANCHES)
        self.tally = Tally.of(training.n_levels, self.width + 1)  # one for all lighter branches
        self.sizes = np.where(training.columns["ordered"], 2, training.n_levels) + 1
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.n_kept = 0
        self.agreements: dict[int, float] = {}  # by the start of a surrogate's branches

    def add(self, sapling: Sapling, v: int) -> Sapling:
        """Give node v its surrogates."""
        node = sapling.nodes[v]
        cases = sapling.cases[node["start"] : node["stop"]].copy()
        _label_by_branch(self.training, cases, node["test"], node["cut"])
        cases = cases[cases["label"] != UNKNOWN]
        weights = np.bincount(cases["label"], cases["weight"])
        heaviest = np.argsort(-weights, kind="stable")[: self.width]
        ranks = np.full(len(weights), self.width)
        ranks[heaviest] = np.arange(len(heaviest))
        cases["label"] = ranks[cases["label"]]

        cuts, leads = np.empty(len(self.sizes), np.int64), np.full(self.sizes.sum(), UNKNOWN)
        agreeing = _mimic(self.training, cases, self.tally, self.starts, cuts, leads)
        agreeing[node["test"]] = 0
        useful = np.flatnonzero(agreeing > weights.max() + SLACK)
        best = useful[np.argsort(-agreeing[useful].round(9), kind="stable")][:MOST_SURROGATES]

        branches = sapling.branches
        if self.n_kept + len(leads) > len(branches):
            branches = np.pad(branches, (0, len(branches) + len(leads)))
        sapling.surrogates[v] = -1
        to_branch = np.append(heaviest, UNKNOWN)
        for rank, a in enumerate(best):
            start, self.n_kept = self.n_kept, self.n_kept + self.sizes[a]
            branches[start : self.n_kept] = to_branch[leads[self.starts[a] :][: self.sizes[a]]]
            sapling.surrogates[v, rank] = a, cuts[a], start
            self.agreements[start] = agreeing[a] / weights.sum()
        return sapling._replace(branches=branches)

    def kept(self, sapling: Sapling, nodes: Ints) -> Surrogates:
        """The surrogates of the nodes that survived pruning."""
        tests = sapling.surrogates[nodes]
        tests[sapling.nodes["test"][nodes] < 0] = -1
        agreements = np.zeros(tests.shape[:2])
        branches: list[int] = []
        for node, rank in np.argwhere(tests[..., 0] >= 0):
            a, _, start = tests[node, rank]
            agreements[node, rank] = self.agreements[start]
            tests[node, rank, 2] = len(branches)
            branches.extend(sapling.branches[start : start + self.sizes[a]])
        return Surrogates(tests, np.array(branches, np.int32), agreements)


@kernel
def _label_by_branch(training: Training, cases: Records, test: int, cut: int) -> None:
    column, n_levels = training.codes[test], training.n_levels[test]
    for i in range(len(cases)):
        cases[i]["label"] = outcome(column[cases[i]["row"]], cut, n_levels)


@kernel
def _mimic(
    training: Training, cases: Records, tally: Tally, starts: Ints, cuts: Ints, leads: Ints
) -> Floats:
    """For each attribute, the most weight that a test of it can send to the cases' own labels.

    The test's cut goes in `cuts`, and the label that each outcome leads to in `leads`.
    """
    codes, n_levels, columns, numbers, _ = training
    weights = tally.weights
    agreeing = np.empty(len(codes))
    for a in range(len(codes)):
        first, stop = count_values(codes[a], n_levels[a], cases, tally)
        slots, own = tally.slots[first:stop], leads[starts[a] :]
        cuts[a], agreeing[a] = NO_CUT, 0.0
        if columns[a]["ordered"]:
            levels = numbers[columns[a]["first_number"] :][: n_levels[a]]
            agreeing[a], cuts[a] = _mimic_by_cut(
                weights, slots, levels, columns[a]["resolution"], own
            )
        else:
            for slot in slots:
                agreeing[a] += _lead(weights[slot], own, slot - N_GAP_CODES)
        agreeing[a] += _lead(weights[INAPPLICABLE], own, n_known_branches(cuts[a], n_levels[a]))
        clear(weights, tally.slots[:stop])
    return agreeing


@kernel
def _mimic_by_cut(
    weights: Floats, slots: Codes, levels: Floats, resolution: float, leads: Ints
) -> tuple[float, int]:
    low, high = np.zeros(weights.shape[1]), np.empty(weights.shape[1])
    add_slots(weights, slots, high)
    most, cut = _lead(high, leads, as_int(0)), len(levels)
    for i in range(len(slots) - 1):
        for k in range(len(low)):
            low[k] += weights[slots[i], k]
            high[k] -= weights[slots[i], k]
        below, above = slots[i] - N_GAP_CODES, slots[i + 1] - N_GAP_CODES
        agreeing = low[largest(low[:-1])] + high[largest(high[:-1])]
        if agreeing > most + SLACK and levels[below] + resolution < levels[above]:
            most = _lead(low, leads, as_int(0)) + _lead(high, leads, as_int(1))
            cut = threshold(levels, below, above)
    return most, cut


@kernel
def _lead(weights: Floats, leads: Ints, position: int) -> float:
    """Lead one outcome to its heaviest label, and return the weight that this gets right."""
    label = largest(weights[:-1])
    leads[position] = label if weights[label] > SLACK else UNKNOWN
    agreeing: float = weights[label]
    return agreeing
