"""The cut of one attribute that gains most information at a node.

No node sorts its rows. An attribute's rows of one key and class form a *group*, and the groups are
numbered in the order of their keys, so a node has only to list those that it holds.

Indices are made unsigned to spare the test for a negative one.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint32

from incomplete.kernels import Bits, Bools, Codes, Floats, Ints, Positions, as_int, kernel
from incomplete.kernels.bitset import ONE, ZERO, bit, lowest_bit, n_words
from incomplete.outliers.forest import MISSING_KEY, key_of
from incomplete.table import Table

KEY, CLASS, WEIGHT = range(3)


class Groups(NamedTuple):
    """The groups of all attributes, end to end, with those of the unordered attributes first."""

    of_cells: Codes  # attributes x rows
    firsts: Ints  # of each attribute
    unordered: Bools
    contents: Codes  # groups x (code, class)
    owners: Ints  # the attribute of each group of the unordered ones

    @classmethod
    def of(cls, table: Table, classes: Codes) -> Groups:
        unordered = np.array([not attribute.is_ordered for attribute in table.attributes])
        of_cells, firsts = np.empty_like(table.codes), np.empty(table.n_attributes, np.int64)
        attributes, contents, n_groups = np.argsort(~unordered, kind="stable"), [], 0
        for a in attributes:
            keys = np.where(table.missing[a], as_int(MISSING_KEY), table.codes[a])
            pairs = keys * (classes.max() + 1) + classes
            _, rows, own = np.unique(pairs, return_index=True, return_inverse=True)
            of_cells[a], firsts[a] = n_groups + own, n_groups
            contents.append(np.column_stack([table.codes[a, rows], classes[rows]]))
            n_groups += len(rows)
        owners = np.repeat(attributes, [len(each) for each in contents])
        return cls(of_cells, firsts, unordered, np.concatenate(contents), owners[unordered[owners]])


class Sample(NamedTuple):
    """One tree's weights for the rows, and its order for the categories."""

    weights: Codes
    shuffle: int
    order: Ints  # the groups of the unordered attributes, by attribute and key
    places: Ints  # the inverse of `order`

    @classmethod
    def of(cls, groups: Groups, weights: Ints, shuffle: int) -> Sample:
        keys = np.empty_like(groups.owners)
        _fill_keys(groups, shuffle, keys)
        order = np.lexsort((keys, groups.owners))
        return cls(weights.astype(np.int32), shuffle, order, order.argsort())


class Workspace(NamedTuple):
    """`tally` and `marks` are all 0 between calls."""

    tally: Codes  # the weight of each group, by its place in the attribute
    marks: Bits  # a bit for each place that has weight, then a bit for each word of those
    listed: Codes  # groups x (KEY, CLASS, WEIGHT)
    below: Ints  # the weight of each class below a cut

    @classmethod
    def of(cls, n_rows: int, n_classes: int) -> Workspace:
        return cls(
            np.zeros(n_rows, np.int32),
            np.zeros((2, n_words(n_rows)), np.uint64),
            np.zeros((n_rows + 1, 3), np.int32),
            np.zeros(n_classes, np.int64),
        )


@kernel
def _fill_keys(groups: Groups, shuffle: int, keys: Ints) -> None:
    for group in range(len(keys)):
        keys[group] = key_of(
            groups.contents[group, 0], groups.unordered[groups.owners[group]], shuffle
        )


@kernel
def tally_groups(
    groups: Groups, sample: Sample, a: int, rows: Positions, start: int, stop: int, space: Workspace
) -> None:
    """Weigh and mark attribute a's groups among `rows[start:stop]`."""
    tally, marks, listed, _ = space
    first, unordered = groups.firsts[a], groups.unordered[a]
    n_met = 0
    for i in range(uint32(start), uint32(stop)):
        group = uint32(groups.of_cells[uint32(a), rows[i]])
        place = uint32((sample.places[group] if unordered else group) - first)
        listed[uint32(n_met), KEY] = place
        n_met += tally[place] == 0
        tally[place] += sample.weights[rows[i]]
    for i in range(n_met):
        met = as_int(uint32(listed[i, KEY]))
        marks[0, met >> 6] |= bit(met)
        marks[1, met >> 12] |= bit(met >> 6)


@kernel
def list_groups(groups: Groups, sample: Sample, a: int, space: Workspace) -> int:
    """List the marked groups by key, clear their tally, and return their number."""
    tally, marks, listed, _ = space
    first, unordered = groups.firsts[a], groups.unordered[a]
    n_listed = 0
    for top in range((len(tally) + 4095) >> 12):
        words, marks[1, top] = marks[1, top], ZERO
        while words:
            w = uint32(64 * top + lowest_bit(words))
            word, marks[0, w] = marks[0, w], ZERO
            while word:
                place, at = uint32(64 * w + lowest_bit(word)), uint32(n_listed)
                group = uint32(sample.order[first + place] if unordered else first + place)
                listed[at, KEY] = key_of(groups.contents[group, 0], unordered, sample.shuffle)
                listed[at, CLASS] = groups.contents[group, 1]
                listed[at, WEIGHT], tally[place] = tally[place], 0
                n_listed += 1
                word &= word - ONE
            words &= words - ONE
    return n_listed


@kernel
def best_cut(
    space: Workspace, n_listed: int, sizes: Ints, size: int, x_log_x: Floats
) -> tuple[float, int, bool]:
    """The best cut of the listed groups, whose classes weigh `sizes` and `size` in all.

    Returns its gain, less a constant of the node, or -inf if all keys are equal; its threshold;
    and whether gaps go above. Where there are none, they will follow the heavier side.
    """
    _, _, listed, below = space
    n_known = n_listed
    while n_known > 0 and listed[n_known - 1, KEY] == MISSING_KEY:
        n_known -= 1
    n_missing = n_listed - n_known
    best, best_at, gaps_above = -np.inf, 0, True
    for gaps_first in range(1 + (n_known > 0 and n_missing > 0)):
        below.fill(0)
        n_below, terms = 0, 0.0
        for i in range(-n_missing * gaps_first, min(n_known - gaps_first, n_listed - 1)):
            at = uint32(i + n_listed if i < 0 else i)
            k, weight = uint32(listed[at, CLASS]), listed[at, WEIGHT]
            low, high = below[k], sizes[k] - below[k]
            terms += (x_log_x[uint32(low + weight)] - x_log_x[uint32(low)]) + (
                x_log_x[uint32(high - weight)] - x_log_x[uint32(high)]
            )
            below[k] += weight
            n_below += weight
            gain = terms - (x_log_x[uint32(n_below)] + x_log_x[uint32(size - n_below)])
            if (gain > best) & (i >= 0) & (listed[at, KEY] != listed[at + 1, KEY]):
                best, best_at = gain, i
                gaps_above = gaps_first == 0 if n_missing else 2 * n_below <= size
    last, following = listed[best_at, KEY], listed[best_at + 1, KEY]
    return best, following - 1 if following == MISSING_KEY else (last + following) >> 1, gaps_above
