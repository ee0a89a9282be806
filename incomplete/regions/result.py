"""A region that was found, with what is known about it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from incomplete.errors import counted, unknown_name
from incomplete.kernels import Bools, Floats, Ints
from incomplete.ruleset.region import Axis, InRegion
from incomplete.table import as_frame, encode


@dataclass(frozen=True, eq=False)
class Grid:
    """The rows in each pixel of two axes, and the sum of their outcomes. Indexed `[x, y]`."""

    x: Axis
    y: Axis
    rows: Ints
    sums: Floats
    outcome: str  # what `sums / rows` is, in words


@dataclass(frozen=True, eq=False, repr=False)
class Region:
    """A region of two columns. It is false if none qualified.

    `value` is its objective. No region of the family on this grid does better than `bound`, which
    for entropy is the least possible, and for the others the most.
    """

    condition: InRegion  # the region in the rule language
    family: str
    objective: str
    value: float
    bound: float
    grid: Grid
    pixels: Bools  # those of the grid that it holds
    n_rows: int  # in the region
    total: float  # of their outcomes: the hits, or the sum of a quantity
    n_left_out: int
    summary: pd.DataFrame  # inside and outside: the rows of each class, or their mean
    n_pairs: int = 1  # of ordered columns in the table
    n_pairs_searched: int = 1  # `bound` and `exact` speak of these only

    @property
    def exact(self) -> bool:
        """Whether it is proved to be the best region on its grid."""
        return self.value == self.bound

    @property
    def error(self) -> float:
        """How much better the best region can be, at most."""
        return abs(self.bound - self.value)

    @property
    def support(self) -> float:
        """Its share of the rows in the grid."""
        return self.n_rows / max(int(self.grid.rows.sum()), 1)

    @property
    def confidence(self) -> float:
        """The share of hits among its rows. For a quantity it is their mean, and for classes
        the share of the class that it gathers most."""
        return self.total / self.n_rows if self else np.nan

    def contains(self, X: Any) -> pd.Series:
        """Whether each row is inside, and NA where that depends on a missing cell."""
        frame = as_frame(X)
        for name in self.condition.columns:
            if name not in frame.columns:
                raise unknown_name("column", name, frame.columns)
        table = encode(frame[list(self.condition.columns)])
        sure, possible = self.condition.sure(table), self.condition.possible(table)
        return pd.Series(pd.arrays.BooleanArray(sure, possible & ~sure), frame.index, name="inside")

    def __bool__(self) -> bool:
        return self.n_rows > 0

    def __repr__(self) -> str:
        x, y = self.condition.columns
        what = f"{self.family.replace('_', '-')} region".replace("rectangle region", "rectangle")
        where = f"({x}, {y}) on a grid of {self.grid.x.n_buckets} x {self.grid.y.n_buckets}"
        proof = "exact" if self.exact else f"not proved best; none can pass {self.bound:.4g}"
        if self:
            lines = [
                f"The best {what} of {where}",
                f"has {self.objective} {self.value:.4g} ({proof}):",
                *(f"  {box}" for box in self.condition.describe_boxes()),
                f"Support {self.support:.3g} ({self.n_rows:,} of "
                f"{counted(int(self.grid.rows.sum()), 'row')}); "
                f"{self.grid.outcome}: {self.confidence:.4g}, against "
                f"{self.grid.sums.sum() / self.grid.rows.sum():.4g} in all.",
            ]
        else:
            lines = [f"No {what} of {where} was found to qualify ({proof})."]
        if self.n_left_out:
            lines.append(f"Left out {counted(self.n_left_out, 'row')} with a gap.")
        if self.n_pairs_searched < self.n_pairs:
            lines.append(
                f"Screened {self.n_pairs:,} pairs of columns, and searched only the "
                f"{self.n_pairs_searched:,} most promising. Another pair may do better."
            )
        return "\n".join(lines)
