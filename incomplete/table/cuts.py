"""Where to cut a numeric column into intervals. Gaps take no part."""

from math import log2
from typing import Any, Literal

import numpy as np

from incomplete.errors import InputError, check_choice, check_number
from incomplete.kernels import Codes, Floats, Ints, kernel
from incomplete.table.attribute import Attribute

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
    known = codes >= 0
    counts = np.bincount(codes[known], minlength=attribute.n_levels)
    seen = np.flatnonzero(counts)
    if len(seen) < 2:
        return ()
    if method == "width":
        return _equal_width(attribute, seen[0], seen[-1], n_bins)
    if method == "quantile":
        starts = equal_frequency(counts[seen], n_bins)
    elif classes is None:
        raise InputError("MDL cuts need the classes. Pass y, or use 'quantile' or 'width'.")
    else:
        starts = _least_description(counts[seen], classes[known][np.argsort(codes[known])])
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


def equal_frequency(counts: Ints, n_bins: int) -> Ints:
    """Which of two or more values start a new bin, given how often each occurs.

    Equal values are never parted: each quantile moves to the nearest change of value.
    """
    below = np.cumsum(counts)[:-1]
    wanted = np.arange(1, n_bins) * counts.sum() / n_bins
    return np.unique(np.searchsorted((below[:-1] + below[1:]) / 2, wanted)) + 1


def rounded(number: float, tolerance: float) -> float:
    """The number with the fewest digits that is within `tolerance`."""
    shortened = (float(f"{number:.{digits}g}") for digits in range(1, 18))
    return next(each for each in shortened if abs(each - number) <= tolerance)


def _equal_width(attribute: Attribute, first: int, last: int, n_bins: int) -> tuple[Any, ...]:
    low, high = attribute.numbers[first], attribute.numbers[last]
    width = high / n_bins - low / n_bins
    shares = np.arange(1, n_bins) / n_bins
    cuts = (low * (1 - shares) + high * shares).tolist()
    if attribute.levels.dtype.kind not in "Mm":
        cuts = [rounded(cut, width / 1000) for cut in cuts]
    return tuple(sorted({attribute.from_number(cut) for cut in cuts}))


def _least_description(counts: Ints, classes: Codes) -> list[int]:
    """Fayyad and Irani's recursion. `classes` lists the rows in order of their values."""
    offsets = np.concatenate([[0], np.cumsum(counts)])
    sizes = np.arange(len(classes) + 1)
    n_log_n = sizes * np.log2(np.maximum(sizes, 1))

    def describe(first: int, stop: int) -> tuple[Ints, int, float]:
        totals = np.bincount(classes[offsets[first] : offsets[stop]])
        n_rows = offsets[stop] - offsets[first]
        entropy = (n_log_n[n_rows] - n_log_n[totals].sum()) / n_rows
        return totals, int(np.count_nonzero(totals)), entropy

    starts, spans = [], [(0, len(counts))]
    while spans:
        first, stop = spans.pop()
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
            starts.append(cut)
            spans += [(first, cut), (cut, stop)]
    return sorted(starts)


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
