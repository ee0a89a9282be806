"""The discernibility matrix, boiled down to its minimal entries."""

import numpy as np

from incomplete.approximation.conflicts import Conflicts
from incomplete.errors import LimitError
from incomplete.kernels import Bits, Bools, Codes, Ints, kernel
from incomplete.kernels.bitset import ONE, ZERO, unpack
from incomplete.kernels.hitting import TooMany, minimal_hitting_sets

MOST_COLUMNS = 64
MOST_ROWS = 100_000
MOST_ENTRIES = 50_000
_FIRST_ROWS = 64
_FAILING_ROWS = 16
# So many rows of the matrix cost as much as checking a set of columns, or ten under an equivalence.
_ROWS_A_CHECK = 50
_MOST_TRIAL_WORK = 2**26


def discerning_row(conflicts: Conflicts, row: int) -> Bools:
    """Columns x rows: which columns tell `row` from each row that it must stay apart from."""
    row = conflicts.merged[row]
    watched = conflicts.watched[row, conflicts.classes]
    apart = np.array(
        [~part.neighbours_of(part.symbols[row])[part.symbols[watched]] for part in conflicts.parts]
    )
    return apart[:, apart.any(axis=0)]


def discerning_sets(conflicts: Conflicts, max_length: int | None) -> Bools:
    """Columns x entries: a reduct is a minimal set of columns that meets every entry.

    Comparing all pairs of rows takes quadratic time, but a few rows give most of the entries. They
    have given enough if each minimal set that meets those passes the check on the whole table.
    """
    matrix = _Matrix(conflicts)
    watchers = conflicts.watchers
    matrix.add(watchers[:: len(watchers) // _FIRST_ROWS + 1])
    n_checks = len(watchers) * (10 if conflicts.is_equivalence else 1) // _ROWS_A_CHECK
    if not _complete_by_checks(matrix, conflicts, max_length, n_checks):
        matrix.add(watchers)
    return matrix.entries


class _Matrix:
    """The minimal entries in some rows of the discernibility matrix."""

    def __init__(self, conflicts: Conflicts):
        n_rows, n_columns = len(conflicts.classes), len(conflicts.parts)
        if n_columns > MOST_COLUMNS or n_rows > MOST_ROWS:
            raise LimitError(
                f"Listing all reducts is limited to {MOST_COLUMNS} columns and {MOST_ROWS:,} "
                f"distinct rows, and the table has {n_columns:,} and {n_rows:,}. "
                "Find one reduct instead."
            )
        self._conflicts = conflicts
        self._symbols = np.array([part.symbols for part in conflicts.parts])
        self._entries, self._size = np.empty(MOST_ENTRIES, np.uint64), 0

    @property
    def entries(self) -> Bools:
        """Columns x entries."""
        return unpack(self._entries[: self._size, None], len(self._symbols)).T

    def add(self, rows: Ints) -> None:
        # Rows are sorted by class and then by cells, so a class is a run of rows, and a row
        # differs from the last in few columns: only those columns' bits need rewriting.
        conflicts, symbols = self._conflicts, self._symbols
        starts = np.searchsorted(conflicts.classes, np.arange(conflicts.watched.shape[1] + 1))
        differences, last = np.zeros(symbols.shape[1], np.uint64), np.full(len(symbols), -1)
        for x in rows:
            for a in np.flatnonzero(symbols[:, x] != last).tolist():
                near = conflicts.parts[a].neighbours_of(symbols[a, x])
                _rewrite(differences, a, symbols[a], near)
            last = symbols[:, x]
            for k in np.flatnonzero(conflicts.watched[x]):
                run = differences[starts[k] : starts[k + 1]]
                self._size = _absorb(self._entries, self._size, run)
                if self._size == MOST_ENTRIES:
                    raise LimitError(
                        f"The discernibility matrix has over {MOST_ENTRIES:,} minimal entries, "
                        "which is the limit for listing all reducts. Find one reduct, or the core."
                    )


def _complete_by_checks(
    matrix: _Matrix, conflicts: Conflicts, max_length: int | None, checks_left: int
) -> bool:
    """Add the rows that the would-be reducts fail, until none fails or the checks run out."""
    passed: set[tuple[int, ...]] = set()
    while checks_left > 0:
        try:
            found, _ = minimal_hitting_sets(
                matrix.entries,
                max_size=max_length,
                most_sets=len(passed) + checks_left,
                most_work=_MOST_TRIAL_WORK,
            )
        except TooMany:
            break
        doubtful = {tuple(sorted(found.at(each).tolist())) for each in range(found.size)} - passed
        if not doubtful:
            return True
        for columns in sorted(doubtful):
            if matrix.entries[list(columns)].any(axis=0).all():  # no new entry has ruled it out
                checks_left -= 1
                if len(failing := conflicts.failing(columns)):
                    matrix.add(failing[:: len(failing) // _FAILING_ROWS + 1])
                else:
                    passed.add(columns)
    return False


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
