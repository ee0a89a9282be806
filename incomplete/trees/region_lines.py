"""The columns at one node of a region tree: their values in order, and the best cut in each.

A node's rows are *cases*, as in C4.5. A row with a quantity is two cases, one of each class.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from incomplete.kernels import Codes, Floats, Ints, kernel
from incomplete.kernels.weights import total
from incomplete.regions.splitting import Search, split_gain
from incomplete.ruleset import Between, Condition, IsGap, OneOf
from incomplete.table import Attribute
from incomplete.table.gaps import N_GAP_CODES
from incomplete.trees.tallying import INAPPLICABLE, Tally, clear, count_values, may_gain
from incomplete.trees.training import Records


class Lines(NamedTuple):
    """The values that occur, column after column. A *place* is a position in a column's run."""

    offsets: Ints  # column a runs from offsets[a] to offsets[a + 1]
    levels: Codes
    counts: Floats  # places x classes
    inapplicable: Floats  # columns x classes

    def part(self, first: int, stop: int) -> Lines:
        """A view of some of the columns."""
        offsets, levels, counts, inapplicable = self
        return Lines(offsets[first : stop + 1], levels, counts, inapplicable[first:stop])

    def order_by_classes(self, a: int) -> None:
        """Along the first principal component of the class shares. With two classes, and for a
        quantity, the best subset of categories is then on one side of a cut."""
        run = slice(self.offsets[a], self.offsets[a + 1])
        counts = self.counts[run]
        if len(counts) <= 2:
            return
        sizes = counts.sum(axis=1, keepdims=True)
        excess = counts / sizes - counts.sum(axis=0) / sizes.sum()
        component = np.linalg.eigh(excess.T @ (excess * sizes))[1][:, -1]
        component *= np.sign(component[np.abs(component).round(9).argmax()])
        order = (excess @ component).round(12).argsort(kind="stable")
        self.levels[run], self.counts[run] = self.levels[run][order], counts[order]

    def line(self, a: int, attribute: Attribute) -> Line:
        run = slice(self.offsets[a], self.offsets[a + 1])
        return Line(attribute, self.levels[run], self.counts[run], self.inapplicable[a].any())


@kernel
def fill_lines(codes: Codes, n_levels: Ints, cases: Records, tally: Tally, lines: Lines) -> None:
    offsets, levels, counts, inapplicable = lines
    weights, slots = tally.weights, tally.slots
    place = offsets[0]
    for a in range(len(codes)):
        first, stop = count_values(codes[a], n_levels[a], cases, tally)
        for k in range(counts.shape[1]):
            inapplicable[a, k] = weights[INAPPLICABLE, k]
        for i in range(first, stop):
            levels[place] = slots[i] - N_GAP_CODES
            for k in range(counts.shape[1]):
                counts[place, k] = weights[slots[i], k]
            place += 1
        offsets[a + 1] = place
        clear(weights, slots[:stop])


@kernel
def best_cuts(lines: Lines, search: Search, starts: Ints) -> Floats:
    """The gain of each column's best cut. The first place above it, or 0, goes in `starts`."""
    offsets, _, counts, inapplicable = lines
    gains = np.zeros(len(starts))
    totals, below = np.empty(counts.shape[1]), np.empty(counts.shape[1])
    for a in range(len(starts)):
        for k in range(len(totals)):
            totals[k] = below[k] = 0.0
            for place in range(offsets[a], offsets[a + 1]):
                totals[k] += counts[place, k]
        n_rows, starts[a] = total(totals), 0
        for place in range(offsets[a] + 1, offsets[a + 1]):
            n_below = 0.0
            for k in range(len(totals)):
                below[k] += counts[place - 1, k]
                n_below += below[k]
            if not search.min_rows <= n_below <= n_rows - search.min_rows:
                continue
            if may_gain(below, totals, n_below, n_rows, gains[a]):
                gain = split_gain(below, totals, search.by_variance)
                if gain > gains[a] * (1 + 1e-9):
                    gains[a], starts[a] = gain, place - offsets[a]
        for k in range(len(totals)):
            totals[k] += inapplicable[a, k]
        gains[a] += split_gain(inapplicable[a], totals, search.by_variance)
    return gains


@dataclass(frozen=True)
class Line:
    """One of the columns, to put a test into the user's words."""

    attribute: Attribute
    levels: Codes
    counts: Floats
    has_inapplicable: bool | np.bool_

    def branches(self, start: int) -> tuple[Condition, ...]:
        """Those of a cut below the place `start`, or of none if it is 0, and one for the cells
        that are not applicable, if there are any."""
        name = self.attribute.name
        others = (IsGap(name, "not applicable"),) if self.has_inapplicable else ()
        if start:
            return (*self._sides(start), *others)
        is_numeric = self.attribute.is_numeric
        return (Between(name) if is_numeric else self._one_of(self.levels), *others)

    def _sides(self, start: int) -> tuple[Condition, Condition]:
        attribute, name = self.attribute, self.attribute.name
        if attribute.is_numeric:
            middle = attribute.midpoint(self.levels[start - 1], self.levels[start])
            return Between(name, None, middle), Between(name, middle)
        if attribute.is_ordered:
            order, first = tuple(attribute.levels), attribute.value(self.levels[start])
            return Between(name, None, first, order=order), Between(name, first, order=order)
        # The lighter side is named, so that a category not seen here joins the heavier one.
        is_lighter = self.counts[:start].sum() <= self.counts[start:].sum()
        named = self._one_of(self.levels[:start] if is_lighter else self.levels[start:])
        return named, OneOf(name, named.values, negated=True)

    def _one_of(self, levels: Codes) -> OneOf:
        return OneOf(self.attribute.name, tuple(map(self.attribute.value, np.sort(levels))))
