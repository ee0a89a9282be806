"""The discernibility matrix, boiled down to its minimal entries."""

import numpy as np

from incomplete.approximation.conflicts import Conflicts
from incomplete.errors import LimitError
from incomplete.kernels import Bits, Bools, Codes, kernel
from incomplete.kernels.bitset import ONE, ZERO, unpack

MOST_COLUMNS = 64
MOST_ROWS = 100_000
MOST_ENTRIES = 50_000


def discerning_row(conflicts: Conflicts, row: int) -> Bools:
    """Columns x rows: which columns tell `row` from each row that it must stay apart from."""
    row = conflicts.merged[row]
    watched = conflicts.watched[row, conflicts.classes]
    apart = np.array(
        [~part.neighbours_of(part.symbols[row])[part.symbols[watched]] for part in conflicts.parts]
    )
    return apart[:, apart.any(axis=0)]


def discerning_sets(conflicts: Conflicts) -> Bools:
    """Columns x entries: a reduct is a minimal set of columns that meets every entry."""
    n_rows, n_columns = len(conflicts.classes), len(conflicts.parts)
    if n_columns > MOST_COLUMNS or n_rows > MOST_ROWS:
        raise LimitError(
            f"Listing all reducts is limited to {MOST_COLUMNS} columns and {MOST_ROWS:,} distinct "
            f"rows, and the table has {n_columns:,} and {n_rows:,}. Find one reduct instead."
        )
    # Rows are sorted by class and then by cells, so a class is a run of rows, and a row
    # differs from the last in few columns: only those columns' bits need rewriting.
    symbols = np.array([part.symbols for part in conflicts.parts])
    starts = np.searchsorted(conflicts.classes, np.arange(conflicts.watched.shape[1] + 1))
    differences = np.zeros(n_rows, np.uint64)
    entries, size = np.empty(MOST_ENTRIES, np.uint64), 0
    last = np.full(n_columns, -1)
    for x in np.flatnonzero(conflicts.watched.any(axis=1)):
        for a in np.flatnonzero(symbols[:, x] != last).tolist():
            near = conflicts.parts[a].neighbours_of(symbols[a, x])
            _rewrite(differences, a, symbols[a], near)
        last = symbols[:, x]
        for k in np.flatnonzero(conflicts.watched[x]):
            size = _absorb(entries, size, differences[starts[k] : starts[k + 1]])
            if size == MOST_ENTRIES:
                raise LimitError(
                    f"The discernibility matrix has over {MOST_ENTRIES:,} minimal entries, which "
                    "is the limit for listing all reducts. Find one reduct, or the core."
                )
    return unpack(entries[:size, None], n_columns).T


@kernel
def _rewrite(differences: Bits, column: int, symbols: Codes, near: Bools) -> None:
    flag = ONE << np.uint64(column)
    for y in range(len(symbols)):
        differences[y] = differences[y] & ~flag if near[symbols[y]] else differences[y] | flag


@kernel
def _absorb(entries: Bits, size: int, differences: Bits) -> int:
    """Add the differences to `entries[:size]`, keeping only minimal ones. Return the new size."""
    for difference in differences:
        if difference == ZERO or size == len(entries):
            continue
        i = 0
        while i < size and entries[i] & ~difference:
            i += 1
        if i < size:  # move the absorbing entry forward: the next rows are much alike
            entries[i], entries[i >> 1] = entries[i >> 1], entries[i]
            continue
        kept = 0
        for i in range(size):
            if difference & ~entries[i]:
                entries[kept] = entries[i]
                kept += 1
        entries[kept] = difference
        size = kept + 1
    return size
