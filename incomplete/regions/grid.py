"""Grids of pixels: the buckets of a column, and the region that a set of rows stands for."""

from math import isqrt
from typing import Any

import numpy as np

from incomplete.errors import InputError
from incomplete.kernels import Bools, Codes, Floats, Ints
from incomplete.regions.families import MOST_PROBED, family_code, heaviest_region
from incomplete.ruleset.region import Axis, as_mask
from incomplete.table import Attribute
from incomplete.table.cuts import equal_frequency

ROWS_PER_PIXEL = 10


def default_bins(n_rows: int, most: int) -> int:
    return min(max(isqrt(n_rows // ROWS_PER_PIXEL), 2), most)


def equal_depth(codes: Codes, n_bins: int) -> tuple[Ints, Ints]:
    """The levels that occur, and which of them start a bucket after the first."""
    sizes = np.bincount(codes[codes >= 0])
    levels = np.flatnonzero(sizes)
    if len(levels) <= n_bins:
        return levels, np.arange(1, len(levels))
    return levels, equal_frequency(sizes[levels], n_bins)


def make_axis(attribute: Attribute, levels: Codes | Ints, starts: Ints) -> Axis:
    """The axis along which the codes `levels` lie, with a cut before each of `starts`."""
    if attribute.is_numeric:
        cuts = (attribute.midpoint(levels[start - 1], levels[start]) for start in starts)
        return Axis(attribute.name, tuple(cuts))
    if attribute.is_ordered:  # the levels that no row has keep their place
        levels, starts = np.arange(attribute.n_levels), levels[starts]
    order = tuple(attribute.value(level) for level in levels)
    return Axis(attribute.name, tuple(order[start] for start in starts), order)


def settle(spans: Ints, occupied: Bools, family: int) -> Ints:
    """The region with the same rows whose empty pixels go with their neighbours.

    No objective cares about empty pixels, but new rows may fall in them.
    """
    side = occupied * np.where(as_mask(spans, occupied.shape[1]), 1.0, -1.0)
    across, up = (_nearness(size) for size in occupied.shape)
    vote = np.sign(across @ side @ up - 1e-9)
    return heaviest_region(np.where(occupied, side * occupied.size, vote), family)


def _nearness(size: int) -> Floats:
    places = np.arange(size)
    return np.asarray(0.25 ** np.abs(places[:, None] - places), np.float64)


def max_gain_region(gains: Any, family: str = "rectilinear_convex") -> Bools:
    """The region of a grid whose pixels have the greatest sum, as a mask of the grid's shape.

    It is exact, and empty if no pixel is positive. On an N x N grid it takes time N^2 for
    "x_monotone", and N^3 for "rectangle" and "rectilinear_convex".

    Parameters
    ----------
    gains
        Indexed `[x, y]`, as `numpy.histogram2d` gives it: an x-monotone region is one interval in
        each `gains[x]`. A pixel that is NaN counts 0.
    family
        "rectangle", "x_monotone" or "rectilinear_convex".

    Examples
    --------
    >>> max_gain_region([[3, 3, 1], [-5, -5, 1], [3, 3, 1]], "x_monotone").astype(int).tolist()
    [[1, 1, 1], [0, 0, 1], [1, 1, 1]]
    """
    weights = np.require(gains, np.float64, ["C", "W"])
    if weights.ndim != 2 or weights.size == 0:
        raise InputError("gains must be a grid of numbers with at least one pixel.")
    code = family_code(family, max(weights.shape), MOST_PROBED)
    if not np.isfinite(weights).all():
        if np.isinf(weights).any():
            raise InputError("gains holds infinity.")
        weights = np.nan_to_num(weights)
    return as_mask(heaviest_region(weights, code), weights.shape[1])
