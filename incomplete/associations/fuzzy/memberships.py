"""How far rows belong to fuzzy terms, and to several terms at once."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from incomplete.associations.counting import batches
from incomplete.kernels import Codes, Floats, Ints, kernel
from incomplete.ruleset import Condition, IsTerm
from incomplete.table import Attribute, Table
from incomplete.table.gaps import N_GAP_CODES, NOT_APPLICABLE

GAP_MEMBERSHIP = 0.5
_CELLS_AT_ONCE = 2**16  # rows x terms, to stay in the cache
_SUMS_AT_ONCE = 2**22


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


def joint_degrees(
    memberships: Memberships, premises: Iterable[Ints], concluded: Ints
) -> Iterator[tuple[Ints, Floats]]:
    """For each set of columns, the sums over rows of least memberships.

    They have a line for each combination of the set's terms, and a column for each term of the
    `concluded` columns.
    """
    sizes, n_rows = np.diff(memberships.starts), memberships.codes.shape[1]
    n_terms = int(sizes[concluded].sum())
    for group in _groups(premises, sizes, n_terms):
        sums = [np.zeros((sizes[columns].prod(), n_terms)) for columns in group]
        for rows in batches(n_rows, n_terms, _CELLS_AT_ONCE):
            dense = np.zeros((min(rows.stop, n_rows) - rows.start, n_terms))
            _spread(memberships, concluded, rows.start, dense)
            for columns, each in zip(group, sums, strict=True):
                _add_degrees(memberships, columns, rows.start, dense, each)
        yield from zip(group, sums, strict=True)


def _groups(premises: Iterable[Ints], sizes: Ints, n_terms: int) -> Iterator[list[Ints]]:
    """Runs of premises whose sums fit in memory together, and so can share a pass."""
    group, n_sums = [], 0
    for columns in premises:
        group.append(columns)
        n_sums += int(sizes[columns].prod()) * n_terms
        if n_sums > _SUMS_AT_ONCE:
            yield group
            group, n_sums = [], 0
    yield group


@kernel
def _spread(memberships: Memberships, columns: Ints, start: int, dense: Floats) -> None:
    """Write the memberships of the rows from `start` on, as rows x the terms of `columns`."""
    codes, origins, offsets, terms, degrees, starts = memberships
    first = 0
    for a in columns:
        for row in range(len(dense)):
            code = origins[a] + codes[a, start + row]
            for entry in range(offsets[code], offsets[code + 1]):
                dense[row, first + terms[entry]] = degrees[entry]
        first += starts[a + 1] - starts[a]


@kernel
def _add_degrees(
    memberships: Memberships, columns: Ints, start: int, dense: Floats, sums: Floats
) -> None:
    codes, origins, offsets, terms, degrees, starts = memberships
    premises, least = np.empty(len(sums), np.int64), np.empty(len(sums))
    for row in range(len(dense)):
        n, premises[0], least[0] = 1, 0, 1.0
        for a in columns:  # each combination so far gives way to one for each of the row's terms
            code = origins[a] + codes[a, start + row]
            first, n_terms = offsets[code], offsets[code + 1] - offsets[code]
            for at in range(n - 1, -1, -1):
                premise, degree = premises[at] * (starts[a + 1] - starts[a]), least[at]
                for term in range(n_terms):
                    premises[at * n_terms + term] = premise + terms[first + term]
                    least[at * n_terms + term] = min(degree, degrees[first + term])
            n *= n_terms
        for at in range(n):
            line, others, degree = sums[premises[at]], dense[row], least[at]
            for term in range(len(line)):
                line[term] += others[term] if others[term] < degree else degree
