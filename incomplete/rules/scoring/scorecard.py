"""A multinomial logistic model whose terms are rules, fitted rule by rule."""

from dataclasses import dataclass
from math import exp, sqrt

import numpy as np

from incomplete.kernels import Floats, Ints, kernel
from incomplete.rules.scoring.boxes import RIDGE, Box, Goal, Search

RULE_PRICE = 0.1  # times the root of the rows' weight, in the units of the log loss
CONDITION_PRICE = 0.25  # as a share of a rule's
BASE_RIDGE = 0.01
STRONGEST_PULL = 2.5  # of the ridge; more would make a sure rule worth saying twice
LONGEST_STEP, SETTLED, MOST_SWEEPS = 1.5, 0.1, 10


@dataclass(eq=False)
class Term:
    """A rule, which adds `weight` to the log odds of class `k` in the `rows` of its box."""

    k: int
    box: Box
    rows: Ints
    weight: float = 0.0


class Scorecard:
    """Fits `wanted`, classes x rows: the weight that each row has in each class.

    This is covering made soft. A row that the rules already get right has little slope left, and
    so drops out of the search for the next rule.
    """

    def __init__(self, search: Search, wanted: Floats, penalty: float):
        self.search, self.wanted = search, wanted
        self.weights = wanted.sum(axis=0)
        self.everyone = np.arange(len(self.weights))
        self.price = penalty * RULE_PRICE * sqrt(self.weights.sum())
        self.terms: list[Term] = []
        self.n_changes = 0
        sizes = wanted.sum(axis=1) + BASE_RIDGE
        self.bases = np.log(sizes / sizes.mean())
        self.odds = np.exp(self.bases)[:, None] * np.ones(len(self.weights))
        self.totals = self.odds.sum(axis=0)

    def choose_rules(self, max_rules: int) -> None:
        """Add rules while they pay, reconsider each in the light of the rest, and add again."""
        self._add_rules(max_rules)
        for term in list(self.terms):
            self._reconsider(term)
        self._add_rules(max_rules)

    def weigh_rules(self, wanted: Floats) -> None:
        """Fit the weights of the rules to these classes of the same rows."""
        self.wanted, self.weights = wanted, wanted.sum(axis=0)
        for _ in range(MOST_SWEEPS):
            self._refit_all()

    def _add_rules(self, max_rules: int) -> None:
        n_classes = len(self.bases)
        worths = np.full(n_classes, np.inf)
        while len(self.terms) < max_rules and n_classes > 1:
            # A rule for one of many classes barely changes the others' best rules, so their old
            # worths stand as estimates, and only the leader is searched for again.
            if n_classes <= 3:
                worths[:] = np.inf
            boxes: dict[int, Box] = {}
            while (k := int(worths.argmax())) not in boxes:
                worths[k], boxes[k] = self.search.climb(self._goal(k), self.search.empty())
            if worths[k] <= self.price:
                worths[k], boxes[k] = self.search.explore(self._goal(k))
                if worths[k] <= 2 * self.price:  # a wider search also finds more in noise
                    return
            self._add(k, boxes[k])

    def _reconsider(self, term: Term) -> None:
        """Take a rule out, and put back the best rule near it if that pays."""
        _scale(self.odds[term.k], self.totals, term.rows, exp(-term.weight))
        self.terms.remove(term)
        self._settle(term.k)
        worth, box = self.search.climb(self._goal(term.k), term.box)
        if worth > self.price:
            self._add(term.k, box)

    def _add(self, k: int, box: Box) -> None:
        self.terms.append(Term(k, box, box.rows(self.search.cells)))
        self._settle(k)

    def _goal(self, k: int) -> Goal:
        chances = self.odds[k] / self.totals
        expected = self.weights * chances
        slopes, curvatures = self.wanted[k] - expected, expected * (1 - chances)
        total = float(curvatures.sum()) + 1e-9
        slopes -= curvatures * (slopes.sum() / total)
        return Goal(slopes, curvatures, total, CONDITION_PRICE * self.price)

    def _settle(self, k: int) -> None:
        """Refit the class whose rules changed, and now and then all classes."""
        for _ in range(MOST_SWEEPS):
            if self._refit(k) < SETTLED:
                break
        self.n_changes += 1
        if self.n_changes % (len(self.bases) // 4 + 1) == 0:
            self._refit_all()

    def _refit_all(self) -> None:
        for k in range(len(self.bases)):
            self._refit(k)
        self.totals = self.odds.sum(axis=0)  # or rounding errors would add up

    def _refit(self, k: int) -> float:
        """Step each weight of a class once, and return the longest step. None goes below 0."""
        longest = 0.0
        for term in reversed(self.terms):
            if term.k == k:
                step = self._step(k, term.rows, term.weight, RIDGE, -term.weight)
                term.weight += step
                longest = max(longest, abs(step))
        return max(longest, abs(self._refit_base(k)))

    def _refit_base(self, k: int) -> float:
        step = self._step(k, self.everyone, self.bases[k], BASE_RIDGE, -LONGEST_STEP)
        self.bases[k] += step
        return step

    def _step(self, k: int, rows: Ints, weight: float, ridge: float, least: float) -> float:
        """Take Newton's step for the weight that some rows have in a class, and return it."""
        odds = self.odds[k]
        slope, curvature = _derivatives(odds, self.totals, self.wanted[k], self.weights, rows)
        step = (slope - ridge * min(weight, STRONGEST_PULL)) / (curvature + ridge)
        step = max(least, -LONGEST_STEP, min(step, LONGEST_STEP))
        _scale(odds, self.totals, rows, exp(step))
        return step


@kernel
def _derivatives(
    odds: Floats, totals: Floats, wanted: Floats, weights: Floats, rows: Ints
) -> tuple[float, float]:
    slope = curvature = 0.0
    for row in rows:
        chance = odds[row] / totals[row]
        slope += wanted[row] - weights[row] * chance
        curvature += weights[row] * chance * (1 - chance)
    return slope, curvature


@kernel
def _scale(odds: Floats, totals: Floats, rows: Ints, factor: float) -> None:
    for row in rows:
        totals[row] += odds[row] * (factor - 1)
        odds[row] *= factor
