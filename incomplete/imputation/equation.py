"""One column's regression on the others, and the ways to fill a gap from it."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from incomplete.imputation.chance import Dice
from incomplete.imputation.design import Design
from incomplete.kernels import Floats, Ints

PENALTIES = np.logspace(-8, 0.5, 18)  # for each predictor


class Deck(NamedTuple):
    """Donors' values, in the order of what the regression predicts for them."""

    keys: Floats
    values: Floats

    @classmethod
    def of(cls, keys: Floats, values: Floats) -> "Deck":
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], values[order])

    def draw(self, keys: Floats, n_donors: int, dice: Dice, rows: Ints) -> Floats:
        """For each key, the value of a random one of the nearest donors."""
        k = min(n_donors, len(self.keys))
        first = np.searchsorted((self.keys[:-k] + self.keys[k:]) / 2, keys)
        chosen = self.keys[first + (dice.roll(rows) * k).astype(np.int64)]
        # Donors with one key are equally near. If they are many, all must have their turn.
        low, high = np.searchsorted(self.keys, chosen), np.searchsorted(self.keys, chosen, "right")
        return self.values.take(low + (dice.roll(rows) * (high - low)).astype(np.int64))


class Equation(NamedTuple):
    """Predicts the dimensions of one attribute from the dimensions `inputs` of a design."""

    attribute: int
    inputs: Ints
    slopes: Floats  # [output, input]
    intercepts: Floats
    noise: float  # the standard deviation of a number's errors
    decks: tuple[Deck, ...] = ()

    @classmethod
    def fit(cls, attribute: int, inputs: Ints, x: Floats, y: Floats) -> "Equation":
        """Ridge regression, with the penalty by generalised cross-validation.

        `x` and `y` are [dimension, row].
        """
        n_rows, x_means, y_means = y.shape[1], x.mean(axis=1), y.mean(axis=1)
        y = y - y_means[:, None]
        scales, axes = np.linalg.eigh(x @ x.T - n_rows * np.outer(x_means, x_means))
        real = scales > 1e-10 * n_rows  # the indicators of one attribute are collinear
        scales, axes = scales[real], axes[:, real]
        products = y @ x.T @ axes
        shrinkage = scales / (scales + len(x) * PENALTIES[:, None])
        explained = (shrinkage * (2 - shrinkage)) @ ((products**2).sum(axis=0) / scales)
        errors = ((y**2).sum() - explained).clip(min=0)
        freedom = (n_rows - 1 - shrinkage.sum(axis=1)).clip(min=1e-9)
        best = np.where(freedom >= 0.5, errors / freedom**2, np.inf)[::-1].argmin()
        slopes = products * (shrinkage[~best] / scales) @ axes.T
        noise = np.sqrt(errors[~best] / max(freedom[~best], 0.5))
        return cls(attribute, inputs, slopes, y_means - slopes @ x_means, float(noise))

    def predict(self, x: Floats) -> Floats:
        """[row, output]."""
        return np.asarray(x.T @ self.slopes.T + self.intercepts)

    def with_donors(self, design: Design, x: Floats, values: Floats) -> "Equation":
        """A number has one deck. Each category has one, of its own and the rarer ones' rows."""
        keys, decks, left = self._keys(design, self.predict(x)), [], np.arange(len(values))
        for k, category in enumerate(design.categories[design.span(self.attribute)]):
            if len(left):
                decks.append(Deck.of(keys[left, k], values[left]))
                left = left[values[left] != category]
        return self._replace(decks=tuple(decks))

    def match(self, design: Design, x: Floats, n_donors: int, dice: Dice, rows: Ints) -> Floats:
        """Predictive mean matching. A category is a run of matches: this one, or a rarer one?"""
        keys, values, left = (
            self._keys(design, self.predict(x)),
            np.empty(len(rows)),
            np.arange(len(rows)),
        )
        categories = design.categories[design.span(self.attribute)]
        for k, deck in enumerate(self.decks):
            if len(left):
                values[left] = deck.draw(keys[left, k], n_donors, dice, rows[left])
                left = left[values[left] != categories[k]]
        return values

    def scatter(self, design: Design, x: Floats, dice: Dice, rows: Ints) -> Floats:
        """The predicted number plus a normal error."""
        errors = self.noise * ndtri(dice.roll(rows))
        return design.decode_column(self.attribute, self.predict(x) + errors[:, None])

    def _keys(self, design: Design, predictions: Floats) -> Floats:
        if not design.ordered[self.attribute]:
            shares = (predictions + design.means[design.span(self.attribute)]).clip(min=1e-3)
            predictions = shares / np.cumsum(shares[:, ::-1], axis=1)[:, ::-1]
        return predictions.round(9)  # so that rounding errors part no equal rows
