"""Finding the rows that are alike."""

from collections.abc import Iterable

import numpy as np

from incomplete.kernels.arrays import Bools, Codes, Ints


def group_rows(columns: Iterable[Codes | Bools], n_rows: int) -> tuple[Ints, Ints]:
    """Each row's group, and one row of each group. The columns hold no negative number.

    Rows equal in every column share a group, and groups are numbered in dictionary order.
    """
    keys, span = np.zeros(n_rows, np.int64), 1
    for column in columns:
        size = int(column.max(initial=0)) + 1
        if span * size >= 2**63:
            distinct, keys = np.unique(keys, return_inverse=True)
            span = len(distinct)
            if span == n_rows:
                break
        keys *= size
        keys += column
        span *= size
    distinct, groups = np.unique(keys, return_inverse=True)
    examples = np.empty(len(distinct), np.int64)
    examples[groups] = np.arange(n_rows)
    return groups, examples
