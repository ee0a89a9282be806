"""The literals of a task: which sets of a column's values to try, and their rows."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any, Literal

import numpy as np

from incomplete.associations.categories import Categories, Census
from incomplete.associations.counting import category_blocks, empty_blocks
from incomplete.errors import InputError, LimitError, check_choice, check_number
from incomplete.io.options import as_list
from incomplete.kernels import Bits, Codes
from incomplete.ruleset import Condition
from incomplete.table import Kind, Table

COEFFICIENTS = ("subsets", "intervals", "cyclic", "left", "right", "cuts")
MOST_LITERALS = 200_000  # of one column


@dataclass(frozen=True)
class Literals:
    """The literals to try for one column. A bare column name stands for `Literals(name)`.

    Parameters
    ----------
    coefficient : {"subsets", "intervals", "cyclic", "left", "right", "cuts"}
        The sets of values: any, neighbours, neighbours that may wrap round, the first few, the last
        few, or both of those. The set of all values is never tried.
    min_size, max_size : int
        The number of values in a set.
    sign : {"positive", "negative", "both"}
        A negative literal holds where the value is known and is not in the set.
    values : sequence
        Use only these values, in this order. It gives a nominal column the order that intervals
        and cuts need, and with one value it is 4ft-Miner's "one category".

    >>> Literals("month", "cyclic", max_size=3).sets(range(4))[4:9]
    [(0, 1), (1, 2), (2, 3), (3, 0), (0, 1, 2)]
    """

    column: Hashable
    coefficient: Literal["subsets", "intervals", "cyclic", "left", "right", "cuts"] = "subsets"
    max_size: int = 1
    min_size: int = 1
    sign: Literal["positive", "negative", "both"] = "positive"
    values: Sequence[Any] | None = None

    def __post_init__(self) -> None:
        check_choice("coefficient", self.coefficient, COEFFICIENTS)
        check_choice("sign", self.sign, ("positive", "negative", "both"))
        check_number("min_size", self.min_size, 1, whole=True)
        check_number("max_size", self.max_size, self.min_size, whole=True)

    def sets(self, values: Sequence[int]) -> list[tuple[int, ...]]:
        """The coefficients over some values, the smallest first."""
        sizes = range(self.min_size, min(self.max_size, len(values)) + 1)
        every = (each for size in sizes for each in self._of_size(tuple(values), size))
        sets = list(islice(every, MOST_LITERALS + 1))
        if len(sets) > MOST_LITERALS:
            raise LimitError(
                f"Column {self.column!r} gives over {MOST_LITERALS:,} literals. "
                "Lower max_size, or name its values."
            )
        return sets

    def _of_size(self, values: tuple[int, ...], size: int) -> Iterator[tuple[int, ...]]:
        n = len(values)
        if self.coefficient == "subsets" or size == n:
            return combinations(values, size)
        starts = {
            "intervals": range(n - size + 1),
            "cyclic": range(n),
            "left": [0],
            "right": [n - size],
            "cuts": [0, n - size],
        }[self.coefficient]
        twice = values + values
        return (twice[start : start + size] for start in starts)


@dataclass(frozen=True)
class Cedent:
    """One side of a rule: `min_length` to `max_length` literals, on different columns.

    They are joined by AND or, with `disjunction`, by OR.
    """

    literals: Sequence[Any]
    max_length: int = 1
    min_length: int = 1
    disjunction: bool = False

    def __post_init__(self) -> None:
        check_number("min_length", self.min_length, 1, whole=True)
        check_number("max_length", self.max_length, self.min_length, whole=True)


class LiteralTable:
    """Every literal of a cedent, in order of columns, with the rows where it is true or may be."""

    def __init__(self, table: Table, wanted: list[Literals], n_bins: int | None) -> None:
        self._meanings: list[tuple[Categories, tuple[int, ...], bool]] = []
        self._of_column: dict[int, tuple[Categories, list[tuple[tuple[int, ...], bool]]]] = {}
        for literals in wanted:
            a = table.position(literals.column)
            if a not in self._of_column:
                census = Census.of(*table.column(literals.column))
                self._of_column[a] = census.categories(n_bins), []
            categories, signed = self._of_column[a]
            signed += _signed_sets(literals, categories)
        columns = []
        for a, (categories, signed) in sorted(self._of_column.items()):
            distinct = _distinct(categories, signed)
            self._meanings += [(categories, *each) for each in distinct]
            columns += [a] * len(distinct)
        self.columns: Codes = np.array(columns, np.int32)
        self.sure, self.possible = self._blocks(table)

    def condition(self, literal: int) -> Condition:
        categories, chosen, negated = self._meanings[literal]
        return categories.condition(chosen, negated)

    def _blocks(self, table: Table) -> tuple[Bits, Bits]:
        has_gaps = any(categories.n_missing for categories, _ in self._of_column.values())
        sure = empty_blocks(len(self.columns), table.n_rows)
        possible = empty_blocks(len(self.columns), table.n_rows) if has_gaps else sure
        for a, (categories, _) in self._of_column.items():
            blocks = category_blocks(categories.codes(table), categories.size)
            known = np.bitwise_or.reduce(blocks[:-1], axis=0)
            for literal in np.flatnonzero(self.columns == a):
                _, chosen, negated = self._meanings[literal]
                inside = np.bitwise_or.reduce(blocks[list(chosen)], axis=0)
                sure[literal] = known & ~inside if negated else inside
                possible[literal] = sure[literal] | blocks[-1]
        return sure, possible


def _signed_sets(literals: Literals, categories: Categories) -> list[tuple[tuple[int, ...], bool]]:
    attribute = categories.attribute
    if literals.values is not None:
        values = list(dict.fromkeys(map(categories.find, as_list(literals.values))))
    elif literals.coefficient == "subsets":
        values = np.flatnonzero(categories.counts).tolist()
    elif attribute.kind is Kind.NOMINAL and attribute.n_levels:
        raise InputError(
            f"Column {attribute.name!r} has no order, which {literals.coefficient!r} needs. "
            "Make it ordinal, or list its values in order."
        )
    else:
        values = list(range(categories.size))
    signs = {"positive": [False], "negative": [True], "both": [False, True]}[literals.sign]
    seen = set(np.flatnonzero(categories.counts).tolist())
    sets = [each for each in literals.sets(values) if len(each) < len(seen) or seen - set(each)]
    return [(each, negated) for negated in signs for each in sets]


def _distinct(
    categories: Categories, signed: list[tuple[tuple[int, ...], bool]]
) -> list[tuple[tuple[int, ...], bool]]:
    """Each test once: of two values, `not yes` is `no`."""
    positive = {frozenset(chosen) for chosen, negated in signed if not negated}
    sizes, seen = set(map(len, positive)), frozenset(np.flatnonzero(categories.counts).tolist())
    kept: dict[Any, tuple[tuple[int, ...], bool]] = {}
    for chosen, negated in signed:
        if not (negated and len(seen) - len(chosen) in sizes and seen - set(chosen) in positive):
            kept.setdefault((frozenset(chosen), negated), (chosen, negated))
    return list(kept.values())
