"""Templates: sets of columns that many rows have without a gap."""

from typing import NamedTuple

import numpy as np

from incomplete.kernels import Bits, Bools, Ints, kernel
from incomplete.kernels.bitset import count, pack, popcount
from incomplete.ruleset.matching import every_row

BEAM = 32  # the templates that the search widens at each step


class Templates(NamedTuple):
    """In the order found. A row fits a template if it has all of its columns."""

    columns: Bools  # templates x attributes
    n_rows: Ints  # that fit
    n_new: Ints  # that fit no earlier template


def find_templates(present: Bools, alpha: float, min_rows: int) -> Templates:
    """Cover the rows greedily, by the most width ** alpha x newly covered rows.

    `present` is attributes x rows. A template must fit `min_rows`, covered before or not. Rows
    that no such template fits stay uncovered.
    """
    columns, everyone = pack(present), every_row(present.shape[1])
    uncovered = everyone.copy()
    found, sizes = [], []
    while (best := _best_template(columns, everyone, uncovered, alpha, min_rows)) is not None:
        fitting = np.bitwise_and.reduce(columns[best])
        found.append(best)
        sizes.append((count(fitting), count(fitting & uncovered)))
        uncovered &= ~fitting
    n_rows, n_new = np.array(sizes, np.int64).reshape(-1, 2).T
    return Templates(np.array(found, np.bool_).reshape(-1, len(present)), n_rows, n_new)


def _best_template(
    columns: Bits, everyone: Bits, uncovered: Bits, alpha: float, min_rows: int
) -> Bools | None:
    """A beam search that adds a column at a time, and with it every column that costs no row.

    Ties go to the wider template, and then to the earlier columns.
    """
    best: tuple[float, int, bytes] = (0.0, 0, b"")
    beam, seen = everyone[None], set[bytes]()
    while len(beam):
        n_rows, n_new = _count_widened(beam, columns, uncovered)
        templates = n_rows[:, :-1] == n_rows[:, -1:]
        widths = templates.sum(axis=1)
        for template, width, height in zip(templates, widths, n_new[:, -1], strict=True):
            if width and height:
                best = max(best, (width**alpha * height, width, template.tobytes()))
        n_rows, n_new = n_rows[:, :-1], n_new[:, :-1]
        open_columns = ~templates & (n_rows >= min_rows) & (n_new > 0)
        widest = widths + open_columns.sum(axis=1)
        hopeful = open_columns & (widest[:, None] ** alpha * n_new >= best[0])
        states, added = np.nonzero(hopeful)
        promise = (widths[states] + 1) ** alpha * n_new[states, added]
        widened = []
        for choice in np.lexsort((-n_rows[states, added], -promise)):
            fitting = beam[states[choice]] & columns[added[choice]]
            if (key := fitting.tobytes()) not in seen:
                seen.add(key)
                widened.append(fitting)
                if len(widened) == BEAM:
                    break
        beam = np.array(widened)
    return np.frombuffer(best[2], np.bool_) if best[1] else None


@kernel
def _count_widened(beam: Bits, columns: Bits, uncovered: Bits) -> Ints:
    """The rows, and the uncovered ones, that each of the beam keeps with each column, then none."""
    counts = np.empty((2, len(beam), len(columns) + 1), np.int64)
    for b in range(len(beam)):
        for a in range(len(columns) + 1):
            column = columns[a] if a < len(columns) else beam[b]
            n_rows = n_new = 0
            for w in range(len(uncovered)):
                both = beam[b, w] & column[w]
                n_rows += popcount(both)
                n_new += popcount(both & uncovered[w])
            counts[0, b, a], counts[1, b, a] = n_rows, n_new
    return counts
