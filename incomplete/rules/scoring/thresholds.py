"""The thresholds that rules may use on an ordered column, as numbers that are short to print."""

from math import floor, log10
from typing import Any

import numpy as np
import pandas as pd

from incomplete.kernels import Codes, Ints
from incomplete.table import Attribute
from incomplete.table.cuts import bins_of, cut_points, equal_frequency

N_QUANTILES = 20
MOST_CLASS_CUTS = 40
# How far a cut may move to become shorter, as a share of the rows on its thinner side.
_QUANTILE_SLACK, _CLASS_SLACK = 0.25, 0.002


def thresholds(attribute: Attribute, codes: Codes, classes: Codes) -> tuple[list[Any], Ints]:
    """Rising cuts, and the bin of each level. A value equal to a cut is above it.

    Quantiles follow gradual trends, and Fayyad and Irani's cuts find the sharp changes of class
    that quantiles would straddle.
    """
    counts = np.bincount(codes[codes >= 0], minlength=attribute.n_levels)
    seen = np.flatnonzero(counts)
    counts = counts[seen]
    few = len(seen) <= N_QUANTILES
    starts = np.arange(1, len(seen)) if few else equal_frequency(counts, N_QUANTILES)
    if not attribute.is_numeric:
        bins = np.searchsorted(seen[starts], np.arange(attribute.n_levels), side="right")
        return [attribute.value(level) for level in seen[starts]], bins
    spans = _spans(starts, counts, 0.0 if few else _QUANTILE_SLACK)
    if not few:
        class_bins = bins_of(attribute, cut_points(attribute, codes, "mdl", classes=classes))
        starts = np.flatnonzero(np.diff(class_bins[seen])) + 1
        spans += _spans(starts[:: len(starts) // MOST_CLASS_CUTS + 1], counts, _CLASS_SLACK)
    cuts = [
        shortest(attribute.value(seen[low]), attribute.value(seen[high])) for low, high in spans
    ]
    by_rank = dict(sorted({attribute.rank(cut): cut for cut in cuts}.items()))
    bins = np.searchsorted(list(by_rank), np.arange(attribute.n_levels), side="right")
    return list(by_rank.values()), bins


def _spans(starts: Ints, counts: Ints, slack: float) -> list[tuple[int, int]]:
    """For each cut, the values that must stay below and above it, given how often each occurs."""
    below = np.concatenate([[0], np.cumsum(counts)])
    sizes = np.diff(below[np.concatenate([[0], starts, [len(counts)]])])
    room = slack * np.minimum(sizes[:-1], sizes[1:])
    lows = np.searchsorted(below, below[starts] - room) - 1
    highs = np.searchsorted(below, below[starts] + room, side="right") - 1
    return list(zip(lows.tolist(), highs.tolist(), strict=True))


def shortest(low: Any, high: Any) -> Any:
    """The roundest value above `low` and up to `high`; of several, the nearest to their middle.

    >>> shortest(5.1, 5.2), shortest(0.3141, 0.3377), shortest(1180, 1730)
    (5.2, 0.33, 1500.0)
    """
    if isinstance(high, pd.Timestamp | pd.Timedelta):
        units = ("D", "h", "min", "s")
        clear = {"ambiguous": "NaT", "nonexistent": "NaT"} if isinstance(high, pd.Timestamp) else {}
        floors = (high.floor(unit, **clear) for unit in units)  # type: ignore[arg-type]
        return next((each for each in floors if each > low), high)
    if (size := max(abs(low), abs(high))) >= 2**53:  # floats no longer hold every whole number
        return high
    middle = low + (high - low) * 0.501  # a half rounds up
    coarsest = -floor(log10(size)) - 1
    cuts = (round(middle, decimals) + 0.0 for decimals in range(coarsest, coarsest + 18))
    return next((cut for cut in cuts if low < cut <= high), high)
