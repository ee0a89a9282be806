"""Reducts: minimal sets of columns that tell as much as all of them do."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from incomplete.approximation.conflicts import Conflicts
from incomplete.approximation.discernibility import discerning_row, discerning_sets
from incomplete.approximation.greedy import greedy_reduct, without
from incomplete.approximation.quickreduct import TOLERANCE, Dependency, quick_reduct
from incomplete.errors import InputError, LimitError, check_number, unknown_name
from incomplete.kernels.hitting import TooMany, minimal_hitting_sets
from incomplete.relations import Relation
from incomplete.relations.names import as_crisp, as_relation
from incomplete.table import Table, Target
from incomplete.table.target import encode_maybe_labelled

MOST_REDUCTS = 100_000
_MOST_WORK = 2**33


def find_reduct(
    X: Any,
    y: Any = None,
    relation: Relation | str = "tolerance",
    *,
    preserve: str | None = None,
    epsilon: float = 0.0,
) -> list[Hashable]:
    """One reduct, found greedily: a list of column names, none of which can be dropped.

    Each step adds the column that separates the most pairs of rows still to be told apart, and a
    last pass drops what became needless. Where gaps make pairs costly to count, a sample guides
    the choice; the result is checked on all rows. Under a graded relation this is QuickReduct.

    Parameters
    ----------
    preserve : "lower", "decisions" or "neighbourhoods"
        What the columns must leave unchanged: the lower approximations, each row's generalised
        decision, or the relation itself. The default is "decisions" under tolerance, as
        Kryszkiewicz has it, "neighbourhoods" without `y`, and otherwise "lower".
    epsilon : number from 0 to 1
        For an approximate reduct: the share of the rows for which that may change. Under a graded
        relation, the share of the dependency that may be lost.

    >>> X = {"size": ["s", "s", "l", "l"], "ink": ["red", "blue", None, "red"], "lid": [1, 1, 0, 1]}
    >>> import pandas as pd
    >>> find_reduct(pd.DataFrame(X), ["keep", "keep", "sell", "sell"])
    ['size']
    """
    table, target = encode_maybe_labelled(X, y)
    positions = reduct_of(table, target, as_relation(relation), preserve, epsilon)
    return [table.attributes[a].name for a in positions]


def core(
    X: Any, y: Any = None, relation: Relation | str = "tolerance", *, preserve: str | None = None
) -> list[Hashable]:
    """The columns that are in every reduct. It takes no exponential search."""
    table, target = encode_maybe_labelled(X, y)
    relation = as_relation(relation)
    columns = range(table.n_attributes)
    if relation.graded:
        target = _graded_target(target, relation, preserve)
        dependency = Dependency(table, target, relation)
        least = dependency(columns) - TOLERANCE
        suspects = quick_reduct(table, target, relation)
        needed = [a for a in suspects if dependency(without(columns, a)) < least]
    else:
        conflicts = Conflicts(table, target, relation, preserve)
        needed = [a for a in greedy_reduct(conflicts) if conflicts.spoil(without(columns, a))]
    return [table.attributes[a].name for a in sorted(needed)]


def all_reducts(
    X: Any,
    y: Any = None,
    relation: Relation | str = "tolerance",
    *,
    preserve: str | None = None,
    row: Hashable | None = None,
    max_length: int | None = None,
) -> list[list[Hashable]]:
    """Every reduct under a crisp relation, the shortest first.

    There can be exponentially many. Past 100,000, or on over 64 columns or 100,000 distinct rows,
    this raises `LimitError`; it never returns part of the list.

    Parameters
    ----------
    preserve : as in `find_reduct`
    row : an index label
        Give the reducts of this row alone, which has no limit on columns or rows.
    max_length : int
        Give only the reducts of at most this many columns.
    """
    if max_length is not None:
        check_number("max_length", max_length, 1, whole=True)
    table, target = encode_maybe_labelled(X, y)
    relation = as_crisp(relation, "Listing all reducts")
    conflicts = Conflicts(table, target, relation, preserve)
    if not conflicts.by_columns:
        raise InputError(
            f"{relation!r} defines `admits`, so no discernibility matrix lists its reducts. "
            "Find one reduct, or the core."
        )
    if row is None:
        entries = discerning_sets(conflicts, max_length)
    else:
        entries = discerning_row(conflicts, _position_of(row, table))
    try:
        found, _ = minimal_hitting_sets(
            entries, max_size=max_length, most_sets=MOST_REDUCTS, most_work=_MOST_WORK
        )
    except TooMany:
        raise LimitError(
            f"There are too many reducts to list: the limit is {MOST_REDUCTS:,}, or some seconds "
            "of search. Set max_length, leave out columns, or find one reduct."
        ) from None
    reducts = sorted(sorted(found.at(each).tolist()) for each in range(found.size))
    names = table.names
    return [[names[a] for a in reduct] for reduct in sorted(reducts, key=len)]


def reduct_of(
    table: Table, target: Target | None, relation: Relation, preserve: str | None, epsilon: float
) -> list[int]:
    """`find_reduct` on an encoded table, as positions."""
    check_number("epsilon", epsilon, 0, 1)
    if relation.graded:
        target = _graded_target(target, relation, preserve)
        return quick_reduct(table, target, relation, 1 - epsilon)
    conflicts = Conflicts(table, target, relation, preserve)
    return sorted(greedy_reduct(conflicts, spare=int(epsilon * table.n_rows + 1e-9)))


def _graded_target(target: Target | None, relation: Relation, preserve: str | None) -> Target:
    if target is None or preserve not in (None, "lower"):
        raise InputError(f"A reduct under {relation!r} keeps the lower approximations of y.")
    return target


def _position_of(row: Hashable, table: Table) -> int:
    if row not in table.index:
        raise unknown_name("row", row, table.index[:1000].tolist())
    positions = np.arange(table.n_rows)[table.index.get_loc(row)]
    if np.size(positions) > 1:
        raise InputError(f"More than one row is labelled {row!r}.")
    return int(positions.item())
