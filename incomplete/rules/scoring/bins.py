"""A table shrunk to one byte a cell, on which a condition is a set of one column's bins."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incomplete.errors import LimitError
from incomplete.kernels import Bools, Codes, Floats, Ints, kernel
from incomplete.kernels.grouping import group_rows
from incomplete.relations import Cells, Relation
from incomplete.rules.scoring.thresholds import thresholds
from incomplete.ruleset import Between, Condition, IsGap, OneOf
from incomplete.table import Attribute, Table, Target
from incomplete.table.attribute import show
from incomplete.table.gaps import MISSING, NOT_APPLICABLE

Bytes = NDArray[np.uint8]

# A column's bins of values are followed by three of gaps.
PASSING, FAILING, INAPPLICABLE = range(3)
N_GAP_BINS = 3
GAP_TESTS = MISSING_TEST, INAPPLICABLE_TEST, KNOWN_TEST = range(3)

MOST_CATEGORIES = 250
FEW_CATEGORIES = 32  # of more than these, one with under three rows gets no bin of its own
MOST_CLASSES = 1000
MOST_CLASS_CELLS = 100_000_000  # rows x classes
MOST_COPIES = 2**16


@dataclass(frozen=True)
class Column:
    """What an attribute's bins stand for.

    On an ordered one, `values` are the cuts between bins. Otherwise they are the categories, and
    one more bin holds all others, rare or never seen.
    """

    attribute: Attribute
    values: list[Any]
    missing_bin: int

    def condition(self, passes: Bools) -> Condition:
        """The condition that lets these bins pass."""
        attribute, name, size = self.attribute, self.attribute.name, len(self.values) + 1
        inside = np.flatnonzero(passes[:size]).tolist()
        if not inside:
            return IsGap(name, "missing" if passes[size + FAILING] else "not applicable")
        if len(inside) == size:
            return IsGap(name, "known")
        if attribute.is_ordered:
            ends = [None, *self.values, None]
            order = () if attribute.is_numeric else tuple(attribute.levels)
            return Between(name, ends[inside[0]], ends[inside[-1] + 1], order=order)
        negated = bool(passes[size - 1])
        listed = [self.values[b] for b in np.flatnonzero(passes[: size - 1] != negated)]
        return OneOf(name, tuple(sorted(listed, key=show)), negated)


class Layout(NamedTuple):
    """The columns, for kernels."""

    sizes: Ints  # the number of bins of values
    ordered: Bools
    gap_tests: Bools  # columns x GAP_TESTS: those that a rule may use

    @property
    def width(self) -> int:
        return int(self.sizes.max()) + N_GAP_BINS


@dataclass(frozen=True)
class Binned:
    """The distinct rows, in an order that does not depend on the order in which they came."""

    columns: list[Column]
    layout: Layout
    cells: Bytes  # rows x columns
    classes: Codes
    weights: Floats
    n_classes: int

    @property
    def class_sizes(self) -> Floats:
        return np.bincount(self.classes, self.weights, self.n_classes).astype(np.float64)

    def draw(self, n_rows: int) -> Ints:
        """So many rows, each as often as its weight deserves, rising."""
        return systematic_sample(self.weights, n_rows)


def bin_table(table: Table, target: Target, relation: Relation) -> Binned:
    """Whole weights count rows. Other weights are relative, and scaled to a mean of 1."""
    _check_size(target)
    relation.check(table)
    weights = target.weights
    if (weights % 1).any() or weights.max() > 2**53:
        weights = weights / weights.max()
        weights /= weights.mean()
    sample = systematic_sample(weights, n_copies(weights))
    classes = target.codes[sample]
    cells = np.empty(table.codes.shape, np.uint8)
    columns, gap_tests = [], []
    for a, (attribute, codes) in enumerate(zip(table.attributes, table.codes, strict=True)):
        if attribute.is_ordered:
            values, bins = thresholds(attribute, codes[sample], classes)
        else:
            values, bins = _categories(attribute, codes[sample])
        gap_bins = np.where(relation.stand_ins(attribute, codes).any(axis=0), PASSING, FAILING)
        gap_bins[NOT_APPLICABLE] = INAPPLICABLE
        cells[a] = attribute.lookup(bins, len(values) + 1 + gap_bins)[codes]
        columns.append(Column(attribute, values, len(values) + 1 + gap_bins[MISSING]))
        gap_tests.append(_gap_tests(attribute, codes, relation))
    layout = Layout(
        np.array([len(column.values) + 1 for column in columns]),
        np.array([attribute.is_ordered for attribute in table.attributes]),
        np.array(gap_tests),
    )
    groups, rows = group_rows([target.codes, *cells], table.n_rows)
    merged = np.bincount(groups, weights).astype(np.float64)
    return Binned(columns, layout, cells.T[rows], target.codes[rows], merged, target.n_classes)


def _check_size(target: Target) -> None:
    most = min(MOST_CLASSES, MOST_CLASS_CELLS // len(target.codes))
    if target.n_classes > most:
        raise LimitError(
            f"The target {target.name!r} has {target.n_classes:,} classes, and the limit for so "
            f"many rows is {most:,}. Merge the rare ones, or check that it is the right column."
        )


def n_copies(weights: Floats) -> int:
    """How many rows it takes to show these weights by repetition, within reason."""
    return min(round(weights.sum()), max(len(weights), MOST_COPIES))


def systematic_sample(weights: Floats, n_rows: int) -> Ints:
    """Positions at even steps along the running total of the weights."""
    copies = np.diff(np.rint(np.cumsum(weights) * (n_rows / weights.sum())), prepend=0)
    return np.repeat(np.arange(len(weights)), copies.astype(np.int64))


def _categories(attribute: Attribute, codes: Codes) -> tuple[list[Any], Ints]:
    """The categories that get a bin of their own, most frequent first, and each level's bin."""
    counts = np.bincount(codes[codes >= 0], minlength=attribute.n_levels)
    least = 3 if np.count_nonzero(counts) > FEW_CATEGORIES else 1
    frequent = np.flatnonzero(counts >= least).tolist()
    kept = sorted(frequent, key=lambda level: (-counts[level], show(attribute.value(level))))
    kept = kept[:MOST_CATEGORIES]
    bins = np.full(attribute.n_levels, len(kept))
    bins[kept] = np.arange(len(kept))
    return [attribute.value(level) for level in kept], bins


def _gap_tests(attribute: Attribute, codes: Codes, relation: Relation) -> tuple[bool, bool, bool]:
    """Which of GAP_TESTS tell rows apart. A missing cell is tested only where it is a value."""
    n_gaps, n_inapplicable = int(np.sum(codes < 0)), int(np.sum(codes == NOT_APPLICABLE))
    if n_gaps == 0:
        return False, False, False
    gap, cells = (Cells(attribute, each, codes) for each in (np.array([MISSING], np.int32), codes))
    is_value = not np.any(relation.relates(gap, cells) & cells.known)
    return (
        is_value and 0 < n_gaps - n_inapplicable < len(codes),
        0 < n_inapplicable < len(codes),
        is_value and n_gaps < len(codes),
    )


@kernel
def write_gap_test(test: int, size: int, passes: Bools) -> None:
    """Set the bins that pass one of GAP_TESTS, in a column with `size` bins of values."""
    for b in range(len(passes)):
        if test == KNOWN_TEST:
            passes[b] = b < size
        elif test == MISSING_TEST:
            passes[b] = b - size in (PASSING, FAILING)
        else:
            passes[b] = b - size == INAPPLICABLE
