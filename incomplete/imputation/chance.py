"""Random numbers that belong to a row, so that it is filled the same alone or in a batch."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from incomplete.imputation.engine import Imputer
from incomplete.kernels import Bits, Floats


class RandomImputer(Imputer):
    """An imputer that draws its values. It supplies `_draw`, and `_learn` sets `seed_`."""

    seed_: int

    def _draw(self, cells: Floats, dice: Dice) -> Floats:
        raise NotImplementedError

    def _estimate(self, cells: Floats) -> Floats:
        return self._draw(cells, Dice(cells, self.seed_))

    def _estimate_training(self, cells: Floats) -> Floats:
        # Equal rows are different cases here. One draw for them all would distort the table.
        return self._draw(cells, Dice(cells, self.seed_, tell_copies_apart=True))


class Dice:
    """One stream of random numbers for each row, which depends on its cells and the seed."""

    def __init__(self, cells: Floats, seed: int, tell_copies_apart: bool = False) -> None:
        keys = np.full(cells.shape[1], seed, np.uint64)
        for column in np.where(np.isnan(cells), np.inf, cells):  # NaN has many bit patterns
            keys = _mix(keys ^ column.view(np.uint64))
        if tell_copies_apart:
            keys += pd.Series(keys).groupby(keys).cumcount().to_numpy(np.uint64)
        self.keys = _mix(keys)

    def roll(self, rows: Any) -> Floats:
        """The next number of these rows, uniform between 0 and 1 and never either."""
        self.keys[rows] = keys = _mix(self.keys[rows])
        return ((keys >> 12) + 0.5) / 2.0**52

    def draw_from(self, decks: Iterable[Floats], cells: Floats) -> Floats:
        """The cells, with a random value of the attribute's deck at each gap."""
        filled = cells.copy()
        for column, deck in zip(filled, decks, strict=True):
            if len(deck):
                gaps = np.isnan(column)
                column[gaps] = deck[(self.roll(gaps) * len(deck)).astype(np.int64)]
        return filled


def draw_seed(random_state: Any) -> int:
    return draw_seeds(random_state, 1)[0]


def draw_seeds(random_state: Any, count: int) -> list[int]:
    return list(check_random_state(random_state).randint(2**31 - 1, size=count).tolist())


def _mix(keys: Bits) -> Bits:
    """SplitMix64's scrambling, as in `pd.util.hash_array`, whose checks cost more than it does."""
    keys = keys + 1  # 0 would stay 0
    keys ^= keys >> 30
    keys *= 0xBF58476D1CE4E5B9
    keys ^= keys >> 27
    keys *= 0x94D049BB133111EB
    keys ^= keys >> 31
    return keys
