"""Every region of a small grid, straight from the definitions. Grids are indexed [x, y]."""

from functools import cache
from itertools import pairwise, product

import numpy as np

FAMILIES = ["rectangle", "x_monotone", "rectilinear_convex"]


def is_interval(line):
    held = np.flatnonzero(line)
    return len(held) == 0 or held[-1] - held[0] + 1 == len(held)


def belongs(mask, family):
    columns = [column for column in mask if column.any()]
    if not (is_interval(mask.any(axis=1)) and all(map(is_interval, columns))):
        return False
    if family == "rectangle":
        return all((a == b).all() for a, b in pairwise(columns))
    connected = all((a & b).any() for a, b in pairwise(columns))
    return connected and (family == "x_monotone" or all(map(is_interval, mask.T)))


@cache
def regions(width, height, family):
    """Regions x width x height, without the empty one."""
    if family != "x_monotone":
        return np.array([m for m in regions(width, height, "x_monotone") if belongs(m, family)])
    lines = [line for line in product([False, True], repeat=height) if is_interval(line)]
    masks = map(np.array, product(lines, repeat=width))
    return np.array([mask for mask in masks if mask.any() and belongs(mask, family)])


def either_way(width, height, family):
    turned = regions(height, width, family).transpose(0, 2, 1)
    return np.concatenate([regions(width, height, family), turned])


def entropy_bits(counts):
    """Sides x classes -> the mean entropy of a side."""
    counts = np.asarray(counts, float)
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    terms = counts * np.log2(np.where(counts > 0, shares, 1))
    return -terms.sum(axis=(-2, -1)) / counts.sum(axis=(-2, -1))
