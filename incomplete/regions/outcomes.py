"""The outcome that a region is to explain, in the form that its objective needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from incomplete.errors import InputError, LimitError
from incomplete.kernels import Bools, Floats, Ints
from incomplete.regions.goals import read_hits
from incomplete.table.attribute import show
from incomplete.table.encoding import encode_column

MOST_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each row's class among `labels`, or its quantity if there are none. NaN is unknown."""

    name: str
    values: Floats
    labels: tuple[Any, ...] = ()
    hit: int | None = None  # the class that confidence is about, if one was asked for

    @classmethod
    def read(cls, column: pd.Series, objective: str, hit: Any) -> Outcome:
        name = str(column.name)
        if hit is not None or objective not in ("entropy", "variance"):
            hits, known = read_hits(column, hit)
            labels = (False, True) if hit is None else (f"not {show(hit)}", hit)
            return cls(name, np.where(known, hits, np.nan), labels, hit=1)
        attribute, codes = encode_column(name, column)
        if attribute.levels.dtype.kind in "Mm":
            raise InputError(f"The target {name!r} must hold numbers or classes, not times.")
        if objective == "variance":
            if not attribute.is_numeric and attribute.n_levels:
                return cls.read(column, "gain", None)
            return cls(name, attribute.lookup(attribute.numbers, np.nan)[codes])
        if attribute.n_levels > MOST_CLASSES:
            raise LimitError(f"Entropy takes up to {MOST_CLASSES} classes; {name!r} has more.")
        if attribute.is_numeric and (attribute.numbers % 1).any():
            raise InputError(f"{name!r} is a quantity, so use the objective 'variance'.")
        labels = tuple(attribute.value(code) for code in range(attribute.n_levels)) or ("?",)
        is_truth = labels in ((False, True), (0, 1))
        return cls(name, np.where(codes >= 0, codes, np.nan), labels, 1 if is_truth else None)

    def counts(self, rows: Bools, pixels: Ints, n_pixels: int) -> Floats:
        """Classes x pixels. A quantity is two classes: its share of its range, and the rest."""
        values = self.values[rows]
        if self.labels:
            cells = values.astype(np.int64) * n_pixels + pixels
            counts = np.bincount(cells, minlength=len(self.labels) * n_pixels)
            return counts.reshape(-1, n_pixels).astype(np.float64)
        low, spread = self.extent(rows)
        share = (values - low) / spread
        return np.array([np.bincount(pixels, part, n_pixels) for part in (1 - share, share)], float)

    def extent(self, rows: Bools) -> tuple[float, float]:
        """The number that `counts` scales to 0, and the length that it scales to 1."""
        if self.labels or not rows.any():
            return 0.0, 1.0
        return float(self.values[rows].min()), float(np.ptp(self.values[rows])) or 1.0
