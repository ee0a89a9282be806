"""One column's regression on the others, and the ways to fill a gap from it."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from incomplete.imputation.chance import Dice
from incomplete.imputation.design import Design
from incomplete.kernels import Floats, Ints

PENALTIES = np.logspace(0.5, -8, 18)  # for each predictor; of equals, the first wins


class Deck(NamedTuple):
    """Donors' values, in the order of what the regression predicts for them."""

    keys: Floats
    values: Floats

    @classmethod
    def of(cls, keys: Floats, values: Floats) -> Deck:
        order = keys.argsort(kind="stable")
        return cls(keys[order], values[order])

    def draw(self, keys: Floats, n_donors: int, dice: Dice, rows: Ints) -> Floats:
        """For each key, the value of a random one of the nearest donors."""
        k = min(n_donors, len(self.keys))
        order, first = keys.argsort(), np.empty(len(keys), np.int64)  # in order, it is much quicker
        first[order] = ((self.keys[:-k] + self.keys[k:]) / 2).searchsorted(keys[order])
        chosen = first + (dice.roll(rows) * k).astype(np.int64)
        # Donors with one key are equally near. If they are many, all must have their turn.
        edges = np.ones(len(self.keys) + 1, np.bool_)
        edges[1:-1] = self.keys[1:] != self.keys[:-1]
        bounds, runs = edges.nonzero()[0], edges.cumsum()[chosen]
        low, high = bounds[runs - 1], bounds[runs]
        drawn: Ints = low + (dice.roll(rows) * (high - low)).astype(np.int64)
        return self.values.take(drawn)


class Equation(NamedTuple):
    """Predicts the dimensions of one attribute from the dimensions `inputs` of a design."""

    attribute: int
    inputs: Ints
    slopes: Floats  # [output, input]
    intercepts: Floats
    noise: float  # the standard deviation of a number's errors
    decks: tuple[Deck, ...] = ()

    @classmethod
    def fit(cls, attribute: int, inputs: Ints, x: Floats, y: Floats, counts: Ints) -> Equation:
        """Ridge regression, with the penalty by generalised cross-validation.

        `x`, which is overwritten, and `y` are [dimension, row]. A row stands for `counts` rows.
        """
        n_rows, roots = counts.sum(), np.sqrt(counts)
        x *= roots
        x_means, y_means = x @ roots / n_rows, y @ counts / n_rows
        y = (y - y_means[:, None]) * roots
        scales, axes = np.linalg.eigh(x @ x.T - n_rows * x_means[:, None] * x_means)
        real = scales > 1e-10 * n_rows  # the indicators of one attribute are collinear
        scales, axes = scales[real], axes[:, real]
        products = y @ x.T @ axes
        shrinkage = scales / (scales + len(x) * PENALTIES[:, None])
        explained = (shrinkage * (2 - shrinkage)) @ ((products**2).sum(axis=0) / scales)
        errors = ((y**2).sum() - explained).clip(min=0)
        freedom = (n_rows - 1 - shrinkage.sum(axis=1)).clip(min=1e-9)
        best = np.where(freedom >= 0.5, errors / freedom**2, np.inf).argmin()
        slopes = products * (shrinkage[best] / scales) @ axes.T
        noise = np.sqrt(errors[best] / max(freedom[best], 0.5))
        return cls(attribute, inputs, slopes, y_means - slopes @ x_means, float(noise))

    def predict(self, x: Floats) -> Floats:
        """[output, row]. The methods below take these predictions."""
        return np.asarray(self.slopes @ x + self.intercepts[:, None])

    def with_donors(self, design: Design, predicted: Floats, values: Floats) -> Equation:
        """A number has one deck. Each category has one, of its own and the rarer ones' rows."""
        keys, decks, left = self._keys(design, predicted), [], np.arange(len(values))
        for k, category in enumerate(design.categories[design.span(self.attribute)]):
            if len(left):
                decks.append(Deck.of(keys[k][left], values[left]))
                left = left[values[left] != category]
        return self._replace(decks=tuple(decks))

    def match(
        self, design: Design, predicted: Floats, n_donors: int, dice: Dice, rows: Ints
    ) -> Floats:
        """Predictive mean matching. A category is a run of matches: this one, or a rarer one?"""
        keys = self._keys(design, predicted)
        categories = design.categories[design.span(self.attribute)]
        values, left = np.empty(len(rows)), np.arange(len(rows))
        for k, deck in enumerate(self.decks):
            if len(left):
                values[left] = drawn = deck.draw(keys[k][left], n_donors, dice, rows[left])
                left = left[drawn != categories[k]]
        return values

    def scatter(self, design: Design, predicted: Floats, dice: Dice, rows: Ints) -> Floats:
        """The predicted number plus a normal error."""
        errors = self.noise * ndtri(dice.roll(rows))
        return design.decode_column(self.attribute, (predicted + errors).T)

    def _keys(self, design: Design, predicted: Floats) -> Floats:
        if not design.ordered[self.attribute]:
            shares = np.maximum(predicted + design.means[design.span(self.attribute), None], 1e-3)
            predicted = shares / shares[::-1].cumsum(axis=0)[::-1]
        return predicted.round(9)  # so that rounding errors part no equal rows
