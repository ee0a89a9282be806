"""How far rows belong to fuzzy terms, and to several terms at once."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from incomplete.associations.counting import batches
from incomplete.kernels import Codes, Floats, Ints, kernel
from incomplete.ruleset import Condition, IsTerm
from incomplete.table import Attribute, Table
from incomplete.table.gaps import N_GAP_CODES, NOT_APPLICABLE

GAP_MEMBERSHIP = 0.5


class Memberships(NamedTuple):
    """For each code of each column, the column's terms that it belongs to, and how far.

    Code c of column a has the entries from `offsets[origins[a] + c]` to the next offset.
    """

    codes: Codes
    origins: Ints
    offsets: Ints
    terms: Codes  # counted within the column
    degrees: Floats
    starts: Ints  # of each column's terms, among all terms


def degrees_of(term: Condition, table: Table) -> Floats:
    if isinstance(term, IsTerm):
        return term.degrees(table)
    return np.where(term.sure(table), 1.0, GAP_MEMBERSHIP * term.possible(table))


def memberships_of(table: Table, by_column: list[list[Condition]]) -> Memberships:
    lists = [_by_code(*column) for column in zip(table.attributes, by_column, strict=True)]
    lengths, terms, degrees = map(np.concatenate, zip(*lists, strict=True))
    origins = np.cumsum([0, *(len(each[0]) for each in lists[:-1])]) + N_GAP_CODES
    starts = np.cumsum([0, *map(len, by_column)])
    offsets = np.append(0, np.cumsum(lengths))
    return Memberships(table.codes, origins, offsets, terms.astype(np.int32), degrees, starts)


def _by_code(attribute: Attribute, terms: list[Any]) -> tuple[Ints, Ints, Floats]:
    """From the lowest gap code up: each code's number of entries, and their terms and degrees."""
    codes = np.arange(-N_GAP_CODES, attribute.n_levels, dtype=np.int32)
    fuzzy = attribute.is_numeric
    some = codes if fuzzy else codes[:N_GAP_CODES]
    if fuzzy and terms:
        cells = Table((attribute,), codes[None], pd.RangeIndex(len(codes)))
        degrees = np.column_stack([term.degrees(cells) for term in terms])
    else:
        degrees = np.outer(some != NOT_APPLICABLE, np.full(len(terms), GAP_MEMBERSHIP))
    owners, found = np.nonzero(degrees)
    entries = [owners, found, degrees[owners, found]]
    if not fuzzy:  # a value is its own term, so no values x terms table is needed
        levels = np.array([attribute.find(term.values[0]) for term in terms], np.int64)
        crisp = levels + N_GAP_CODES, np.arange(len(terms)), np.ones(len(terms))
        entries = [np.append(*pair) for pair in zip(entries, crisp, strict=True)]
    return np.bincount(entries[0], minlength=len(codes)), entries[1], entries[2]


def joint_degrees(memberships: Memberships, columns: Ints, others: Ints) -> Floats:
    """Combinations of the terms of `columns` x terms of `others`: sums of least memberships."""
    sizes = np.diff(memberships.starts)
    sums = np.zeros((sizes[columns].prod(), sizes[others].sum()))
    n_rows = memberships.codes.shape[1]
    for rows in batches(n_rows, len(others) << len(columns), 2**22):
        _add_degrees(memberships, columns, others, rows.start, min(rows.stop, n_rows), sums)
    return sums


@kernel
def _add_degrees(
    memberships: Memberships, columns: Ints, others: Ints, start: int, stop: int, sums: Floats
) -> None:
    codes, origins, offsets, terms, degrees, starts = memberships
    premises, least = np.empty(len(sums), np.int64), np.empty(len(sums))
    for row in range(start, stop):
        n, premises[0], least[0] = 1, 0, 1.0
        for a in columns:  # each combination so far gives way to one for each of the row's terms
            first, last = (
                offsets[origins[a] + codes[a, row]],
                offsets[origins[a] + codes[a, row] + 1],
            )
            for at in range(n - 1, -1, -1):
                premise, degree = premises[at] * (starts[a + 1] - starts[a]), least[at]
                for entry in range(first, last):
                    place = at * (last - first) + entry - first
                    premises[place], least[place] = (
                        premise + terms[entry],
                        min(degree, degrees[entry]),
                    )
            n *= last - first
        column = 0
        for a in others:
            code = origins[a] + codes[a, row]
            for entry in range(offsets[code], offsets[code + 1]):
                for at in range(n):
                    sums[premises[at], column + terms[entry]] += min(least[at], degrees[entry])
            column += starts[a + 1] - starts[a]
