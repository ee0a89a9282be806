"""Conditions as standard SQL, in which NULL is a missing cell."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from incomplete.errors import InputError
from incomplete.ruleset.compound import AnyOf
from incomplete.ruleset.conditions import Between, Condition, IsGap, OneOf
from incomplete.ruleset.fuzzy import IsTerm
from incomplete.ruleset.region import InRegion
from incomplete.table.attribute import show

ROWS = "data"  # the table's alias: SQLite would read a misspelt column without one as a string


def identifier(name: Any) -> str:
    return _quoted(str(name), '"')


def literal(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float | np.number):
        return show(value)
    if isinstance(value, pd.Timedelta):
        raise InputError("SQL has no common way to write a duration. Make the column a number.")
    return _quoted(str(value), "'")


def all_of(tests: Iterable[str]) -> str:
    return " AND ".join(tests) or "1 = 1"


def passes(condition: Condition, if_missing: bool = False) -> str:
    """True for the rows that pass surely and, `if_missing`, for those where the cell is NULL."""
    if isinstance(condition, AnyOf):
        return _any_of(passes(part) for part in condition.parts)
    if isinstance(condition, InRegion):
        return _any_of(all_of(map(passes, box)) for box in condition.boxes())
    cell = f"{ROWS}.{identifier(condition.columns[0])}"
    test = _test(condition, cell)
    return _any_of([test, f"{cell} IS NULL"]) if if_missing else test


def _test(condition: Condition, cell: str) -> str:
    if isinstance(condition, IsTerm):
        condition = condition.as_interval()
    if isinstance(condition, Between) and condition.order:
        condition = condition.as_values()
    if isinstance(condition, IsGap):
        tests = {"missing": f"{cell} IS NULL", "known": f"{cell} IS NOT NULL"}
        return tests.get(condition.state, "1 = 0")
    if isinstance(condition, OneOf):
        if not condition.values:
            return f"{cell} IS NOT NULL" if condition.negated else "1 = 0"
        values = ", ".join(map(literal, condition.values))
        return f"{cell} {'NOT IN' if condition.negated else 'IN'} ({values})"
    if isinstance(condition, Between):
        ends = [
            (">" if condition.closed == "right" else ">=", condition.low),
            ("<" if condition.closed == "left" else "<=", condition.high),
        ]
        bounds = [f"{cell} {sign} {literal(end)}" for sign, end in ends if end is not None]
        return all_of(bounds or [f"{cell} IS NOT NULL"])
    raise InputError(f"The condition {condition} has no form in SQL.")


def _any_of(tests: Iterable[str]) -> str:
    return f"({' OR '.join(tests) or '1 = 0'})"


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {text!r}.")
    return mark + text.replace(mark, 2 * mark) + mark
