"""Where to cut a numeric column into intervals. Gaps take no part."""

from itertools import pairwise
from math import log2
from typing import Any, Literal

import numpy as np

from incomplete.errors import InputError, check_choice, check_number
from incomplete.kernels import Codes, Floats, Ints, kernel
from incomplete.table.attribute import Attribute, show

Method = Literal["mdl", "quantile", "width"]
MOST_BINS = 100_000


def cut_points(
    attribute: Attribute,
    codes: Codes,
    method: Method = "quantile",
    n_bins: int = 5,
    classes: Codes | None = None,
) -> tuple[Any, ...]:
    """The rising cuts of a numeric column. A value equal to a cut belongs above it.

    They are numbers, Timestamps or Timedeltas, as the column is. "mdl" needs each row's class
    code in `classes`, and finds its own number of bins.
    """
    check_method(method, n_bins)
    counts = np.bincount(codes[codes >= 0], minlength=attribute.n_levels)
    seen = np.flatnonzero(counts)
    if len(seen) < 2:
        return ()
    if method == "width":
        return _equal_width(attribute, seen[0], seen[-1], n_bins)
    if method == "quantile":
        starts = equal_frequency(counts[seen], n_bins)
    else:
        starts = np.sort(least_description(codes, classes))
    return tuple(attribute.midpoint(seen[start - 1], seen[start]) for start in starts)


def check_method(method: Method, n_bins: int) -> None:
    check_choice("method", method, ("mdl", "quantile", "width"))
    check_number("n_bins", n_bins, 2, MOST_BINS, whole=True)


def bins_of(attribute: Attribute, cuts: tuple[Any, ...]) -> Ints:
    """The bin of each level of a numeric attribute, counted from 0."""
    plain = [cut.to_numpy() if hasattr(cut, "to_numpy") else cut for cut in cuts]
    if not plain or attribute.n_levels == 0:
        return np.zeros(attribute.n_levels, np.int64)
    # Cut by cut, because an array of both fractions and large integers would round the latter.
    starts = [np.searchsorted(attribute.levels, cut) for cut in plain]
    return np.searchsorted(starts, np.arange(attribute.n_levels), side="right")


def bin_labels(cuts: tuple[Any, ...]) -> list[str]:
    """`under 30`, `30 to under 45`, `45 and over`."""
    if not cuts:
        return ["any"]
    words = [show(cut) for cut in cuts]
    inner = [f"{low} to under {high}" for low, high in pairwise(words)]
    return [f"under {words[0]}", *inner, f"{words[-1]} and over"]


def equal_frequency(counts: Ints, n_bins: int) -> Ints:
    """Which of two or more values start a new bin, given how often each occurs.

    Equal values are never parted: each quantile moves to the nearest change of value.
    """
    below = np.cumsum(counts)[:-1]
    wanted = np.arange(1, n_bins) * counts.sum() / n_bins
    starts: Ints = np.searchsorted((below[:-1] + below[1:]) / 2, wanted) + 1
    return np.unique(starts)


def value_near(attribute: Attribute, number: float, tolerance: float) -> Any:
    """A point on a column's scale as the user's kind of value, as round as `tolerance` allows."""
    candidates: list[float]
    if attribute.levels.dtype.kind in "Mm":
        candidates = [round(number / seconds) * seconds for seconds in (86_400, 3_600, 60, 1)]
    else:
        candidates = [0.0, *(float(f"{number:.{digits}g}") for digits in range(1, 16))]
    near = (each for each in candidates if abs(each - number) <= tolerance)
    return attribute.from_number(next(near, number))


def _equal_width(attribute: Attribute, first: int, last: int, n_bins: int) -> tuple[Any, ...]:
    low, high = attribute.numbers[first], attribute.numbers[last]
    width = high / n_bins - low / n_bins
    shares = np.arange(1, n_bins) / n_bins
    cuts = (low * (1 - shares) + high * shares).tolist()
    return tuple(sorted({value_near(attribute, cut, width / 1000) for cut in cuts}))


def least_description(codes: Codes, row_classes: Codes | None) -> Ints:
    """Which of the values that occur start a new bin by Fayyad and Irani's recursion.

    The cuts that save most bits come first, though never before the cut that led to them.
    """
    if row_classes is None:
        raise InputError("MDL needs the classes. Pass y, or use 'quantile'.")
    known = codes >= 0
    classes, counts = row_classes[known][np.argsort(codes[known])], np.bincount(codes[known])
    offsets = np.concatenate([[0], np.cumsum(counts[counts > 0])])
    sizes = np.arange(len(classes) + 1, dtype=np.float64)
    n_log_n = sizes * np.log2(np.maximum(sizes, 1))

    def describe(first: int, stop: int) -> tuple[Ints, int, float]:
        totals = np.bincount(classes[offsets[first] : offsets[stop]])
        n_rows = offsets[stop] - offsets[first]
        entropy = (n_log_n[n_rows] - n_log_n[totals].sum()) / n_rows
        return totals, int(np.count_nonzero(totals)), entropy

    worth, spans = {}, [(0, len(offsets) - 1, np.inf)]
    while spans:
        first, stop, most = spans.pop()
        totals, k, entropy = describe(first, stop)
        if stop - first < 2 or k < 2:
            continue
        cut = first + _purest_cut(offsets[first : stop + 1], classes, totals, n_log_n)
        _, k_below, below = describe(first, cut)
        _, k_above, above = describe(cut, stop)
        n_below, n_above = offsets[cut] - offsets[first], offsets[stop] - offsets[cut]
        saved = n_below * (entropy - below) + n_above * (entropy - above)
        cost = log2(3**k - 2) - (k * entropy - k_below * below - k_above * above)
        if saved > log2(n_below + n_above - 1) + cost:
            worth[cut] = min(saved, most)
            spans += [(first, cut, worth[cut]), (cut, stop, worth[cut])]
    return np.array(sorted(worth, key=lambda cut: -worth[cut]), np.int64)


@kernel
def _purest_cut(offsets: Ints, classes: Codes, totals: Ints, n_log_n: Floats) -> int:
    """The value that starts the upper side of the cut with least entropy; the first on a tie."""
    below = np.zeros(len(totals), np.int64)
    best, least, purity = 1, np.inf, 0.0
    for value in range(1, len(offsets) - 1):
        for row in range(offsets[value - 1], offsets[value]):
            k = classes[row]
            purity -= n_log_n[below[k]] + n_log_n[totals[k] - below[k]]
            below[k] += 1
            purity += n_log_n[below[k]] + n_log_n[totals[k] - below[k]]
        bits = n_log_n[offsets[value] - offsets[0]] + n_log_n[offsets[-1] - offsets[value]] - purity
        if bits < least - 1e-9:
            best, least = value, bits
    return best
