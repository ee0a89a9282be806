"""DISCAS: from a table to groups of rules."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from incomplete.associations.cascade.links import NO_POWER, Lattice, Link, frequent_nodes
from incomplete.associations.cascade.result import CascadeRules, Change, Details
from incomplete.associations.cascade.squares import Variables
from incomplete.associations.categories import categories_of
from incomplete.associations.itemsets.goal import Goal
from incomplete.errors import InputError, LimitError, check_number, counted
from incomplete.kernels import Bits, Codes, Floats
from incomplete.kernels.bitset import count
from incomplete.ruleset import Condition
from incomplete.ruleset.matching import every_row
from incomplete.table import Table, encode
from incomplete.table.target import as_series

USUAL_LENGTH = 3
MOST_NOMINATIONS = 100
_SHOWN_SHARE = 0.5  # of the most changed variable's sum of squares, which another needs to be shown
_MEASURES = dict.fromkeys(
    ("group", "upper_rows", "lower_rows", "new_rows"), np.int64
) | dict.fromkeys(("l_power", "e_power", "r_power", "own_e_power", "own_r_power"), np.float64)


def cascade_rules(
    X: Any,
    y: Any = None,
    max_length: int | None = None,
    min_support: float = 0.01,
    *,
    n_groups: int = 1,
    nominate: int = 2,
    min_between: float | None = None,
    links: Sequence[Mapping[Hashable, Any]] | None = None,
    n_bins: int | None = 5,
    max_itemsets: int = 2_000_000,
) -> CascadeRules:
    """Rules `IF item ADDED ON context THEN a share moves from p to q`.

    With `y` they are discrimination rules, about `y`. Without, they are characteristic rules, about
    the other columns. A rule's L-power is the sum of squares between the rows of the context and
    those that also have the item. E-power is the part of that for rows that no earlier rule of the
    group covers, and R-power is the sum of squares between the whole table and those rows. A gap
    matches no item, and a column's shares are taken among its known cells.

    Parameters
    ----------
    max_length, min_support
        The most items, and the least share of the rows, in a node of the lattice. By default a
        node has up to 3 items, or fewer if those pass a limit, which the result then notes.
    n_groups : int
        Each group of rules covers the rows afresh, without the links of earlier groups.
    nominate : int
        How many of its strongest links each row puts forward.
    min_between : float or None
        The sum of squares that puts a column in the THEN part; by default, half the largest.
    links : list of {column: value}
        Score these, in order, and search for none. The last entry of each is the added item.
    n_bins : int or None
        A numeric column with more values than this, `y` too, is cut into bins of equal frequency.

    Examples
    --------
    >>> X = pd.DataFrame({"size": ["small", "small", "large", "large", None]})
    >>> print(cascade_rules(X, ["high", "high", "low", "high", "low"]).to_text(1))
    2 rules: cascade, discrimination
    1. IF size = small THEN class = high moves from 60.0% to 100.0%
       group 1, 5 rows to 2 (2 new), L 0.32, E 0.32, R 0.32
    ... and 1 more.
    The total sum of squares is 1.20, of which no node can explain 0.72.
    Group 1 (2 rules) explains 28.3% of the total.

    References
    ----------
    Okada (1999), Datascape and rule induction based on cascade model. E-power, R-power and the
    details of the search are reconstructed from its examples.
    """
    check_number("n_groups", n_groups, 1, whole=True)
    check_number("nominate", nominate, 1, MOST_NOMINATIONS, whole=True)
    if min_between is not None:
        check_number("min_between", min_between, 0)
    longest = USUAL_LENGTH if max_length is None else max_length
    goal = Goal.of("pessimistic", min_support, longest, max_itemsets)
    table = encode(X)
    explanatory = explained = Variables(table, categories_of(table, n_bins))
    if y is not None:
        target = encode(as_series(y, table.n_rows).to_frame())
        if target.names[0] in table.names:
            raise InputError(
                f"The target {target.names[0]!r} is also a column of X. Drop it there."
            )
        explained = Variables(target, categories_of(target, n_bins))
    every = every_row(table.n_rows)
    levels, notes = _nodes(explanatory, len(explained.blocks), every, goal, max_length is None)
    lattice = Lattice(levels, explanatory, explained, every)
    if links is None:
        groups = lattice.rule_groups(nominate, n_groups)
    else:
        groups = [list(dict.fromkeys(_as_link(each, table, explanatory) for each in links))]
    title = f"cascade, {'characteristic' if y is None else 'discrimination'}"
    return replace(_rule_set(lattice, groups, min_between, table.index, title), notes=notes)


def _nodes(
    explanatory: Variables, n_values: int, every: Bits, goal: Goal, may_stop: bool
) -> tuple[list[Codes], tuple[str, ...]]:
    """The frequent sets by length, and a note if they stop short at a limit."""
    levels: list[Codes] = []
    try:
        for level in frequent_nodes(explanatory, n_values, every, goal):
            levels.append(level)
    except LimitError:
        if not (may_stop and levels):
            raise
        return levels, (
            f"Nodes have at most {counted(len(levels), 'item')}, as longer ones pass a limit. For "
            "longer ones, raise min_support or leave out columns.",
        )
    return levels, ()


def _as_link(items: Mapping[Hashable, Any], table: Table, explanatory: Variables) -> Link:
    if not isinstance(items, Mapping) or not items:
        raise InputError("A link maps columns to values, with the added item last.")
    columns = [table.position(name) for name in items]
    *context, added = (
        int(explanatory.starts[a] + explanatory.columns[a].find(value))
        for a, value in zip(columns, items.values(), strict=True)
    )
    return Link(tuple(sorted(context)), added)


def _rule_set(
    lattice: Lattice, groups: list[list[Link]], least: float | None, index: pd.Index, title: str
) -> CascadeRules:
    details, conclusions, rows = {}, [], []
    for number, group in enumerate(groups, 1):
        for each, figures, concluded in _scores(lattice, group, least):
            items = (*each.link.context, each.link.added)
            details[tuple(map(lattice.explanatory.condition, items))] = each
            conclusions.append(concluded)
            rows.append((number, *figures))
    measures = pd.DataFrame(rows, columns=list(_MEASURES)).astype(_MEASURES)
    measures["change"] = ["; ".join(map(str, each.changes)) for each in details.values()]
    return CascadeRules.from_rules(
        details,
        conclusions,
        {str(name): column.to_numpy() for name, column in measures.items()},
        title=title,
        total=float(lattice.squares[0]),
        unexplainable=lattice.unexplainable(),
        _lattice=lattice,
        _index=index,
        _details=details,
    )


def _scores(
    lattice: Lattice, group: list[Link], least: float | None
) -> Iterator[tuple[Details, tuple[float, ...], list[Condition]]]:
    explained, uncovered = lattice.explained, lattice.every.copy()
    for link in group:
        every, upper, lower = lattice.rows_along(link)
        new = lower & uncovered
        uncovered &= ~lower
        shares = explained.shares_in(np.array([lower, new, upper, every]))
        between = shares[:2].between(shares[2:])
        (l_power, r_power), (own_l, own_r) = lattice.power(between, np.full(2, link.added))
        part = count(new) / max(1, count(lower))
        sizes = count(upper), count(lower), count(new)
        if explained is lattice.explanatory:
            between[:, explained.owners[link.added]] = 0
        changes, concluded = _changes(explained, shares.shares[2], shares.shares[0], between, least)
        figures = (*sizes, l_power, l_power * part, r_power, own_l * part, own_r)
        yield Details(link, changes, int(between[0].argmax())), figures, concluded


def _changes(
    explained: Variables, upper: Floats, lower: Floats, between: Floats, least: float | None
) -> tuple[list[Change], list[Condition]]:
    """For each variable that changes enough, the value that moves most; on a tie, the commoner."""
    least = _SHOWN_SHARE * between[0].max() if least is None else least
    changes, conclusions = [], []
    for variable in np.flatnonzero(between[0] >= max(NO_POWER, least - NO_POWER)):
        values = np.flatnonzero(explained.owners == variable)
        value = values[np.lexsort((-lower[values], -np.abs(lower - upper)[values].round(12)))[0]]
        figures = upper[value], lower[value], *between[:, variable]
        changes.append(Change(explained.condition(value), *map(float, figures)))
        conclusions.append(explained.condition(value, negated=bool(lower[value] < upper[value])))
    return changes, conclusions
