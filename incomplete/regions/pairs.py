"""Which pairs of a table's columns to search for a region."""

from itertools import combinations
from math import comb

import numpy as np

from incomplete.errors import InputError, LimitError
from incomplete.kernels import Codes, Ints
from incomplete.regions.grid import default_bins, equal_depth
from incomplete.regions.outcomes import Outcome
from incomplete.regions.pixels import GAP, SCREENING_BINS, Buckets, Bytes, all_pairs, as_two_classes
from incomplete.table import Table

MOST_PAIRED_COLUMNS = 200
MOST_SCREENED_COLUMNS = 1000
MOST_SCREENED_CELLS = 2**31  # pairs x rows: a few seconds


def choose_pairs(
    table: Table, outcome: Outcome, max_pairs: int | None
) -> tuple[list[tuple[int, int]], int]:
    """The pairs of ordered columns to search, in the table's order, and the number of all."""
    ordered = [a for a, each in enumerate(table.attributes) if each.is_ordered or not each.n_levels]
    n_pairs = comb(len(ordered), 2)
    if n_pairs == 0:
        raise InputError("A region needs two columns of numbers, dates or ordered categories.")
    if min(n_pairs, max_pairs or n_pairs) > comb(MOST_PAIRED_COLUMNS, 2):
        raise LimitError(
            f"Up to {comb(MOST_PAIRED_COLUMNS, 2):,} pairs are searched, which is every pair of "
            f"{MOST_PAIRED_COLUMNS} columns. Choose some columns, or set max_pairs lower "
            "to search only the most promising pairs."
        )
    if max_pairs is None or n_pairs <= max_pairs:
        return list(combinations(ordered, 2)), n_pairs
    best = _ranked_pairs(table.codes[ordered], outcome)[:max_pairs]
    return sorted((ordered[a], ordered[b]) for a, b in best), n_pairs


def _ranked_pairs(codes: Codes, outcome: Outcome) -> Ints:
    """Pairs of columns by how much their coarse grids tell about the outcome, the best first."""
    rows = np.flatnonzero(np.isfinite(outcome.values))
    most_rows = MOST_SCREENED_CELLS // comb(min(len(codes), MOST_SCREENED_COLUMNS), 2)
    if len(rows) > most_rows:  # not every n-th row, since rows may come in cycles
        rows = np.random.default_rng(0).choice(rows, most_rows, replace=False)
    values, weights, nats = outcome.values[rows], np.ones(len(rows)), 1.0
    by_variance = not outcome.labels and len(np.unique(values)) > 1
    n_bins = default_bins(len(rows), SCREENING_BINS)
    fine = np.array([_buckets(column[rows], n_bins) for column in codes])
    maps = np.tile(np.arange(GAP + 1, dtype=np.uint8).clip(0, n_bins), (len(codes), 1, 1))
    if by_variance:
        classes, weights, nats = as_two_classes(values, weights)
        fine = np.tile(fine, 2)
    else:
        classes = np.unique(values, return_inverse=True)[1].astype(np.int32)
    buckets = Buckets(fine, maps, classes, weights, int(classes.max(initial=0)) + 1)

    def ranked(pairs: Ints) -> Ints:
        promise = buckets.promise(pairs, 0, by_variance, nats)
        return pairs[np.argsort(-promise.round(6), kind="stable")]

    alone = np.arange(len(codes)).repeat(2).reshape(-1, 2)  # each column paired with itself
    columns = np.sort(ranked(alone)[:MOST_SCREENED_COLUMNS, 0])
    return ranked(columns[all_pairs(len(columns))])


def _buckets(codes: Codes, n_bins: int) -> Bytes:
    levels, starts = equal_depth(codes, n_bins)
    return np.where(codes < 0, GAP, levels[starts].searchsorted(codes, "right")).astype(np.uint8)
