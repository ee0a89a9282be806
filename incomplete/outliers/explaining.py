"""Why the trees take a row for another class, as weighted conjunctions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import combinations
from math import ceil, log10
from typing import Any, Literal

import numpy as np

from incomplete.outliers.forest import Forest
from incomplete.ruleset import Between, Condition, IsGap, OneOf
from incomplete.table import Attribute, Table
from incomplete.table.gaps import NOT_APPLICABLE

Operator = Literal["<", ">=", "is"]
# The tests that a row passed in one tree: for an attribute and an operator, the tightest cut. A cut
# is the rank of the last value below it.
Tests = dict[tuple[int, Operator], int]
Weighted = list[tuple[list[Condition], float]]

MOST_SETS = 30


def passed_tests(
    forest: Forest, table: Table, row: int, label: int, *, decisive: bool
) -> list[Tests]:
    """The row's tests in each tree that does not give it `label`. A test is `decisive` if the row
    would have got that label by the other branch."""
    found = []
    for tree, root in enumerate(forest.roots.tolist()):
        if forest.label(table.codes, row, tree, root) != label:
            tests: Tests = {}
            for a, cut, above, other_side in forest.path(table.codes, row, tree):
                if not decisive or forest.label(table.codes, row, tree, other_side) == label:
                    _add_test(tests, table, row, a, cut, above)
            found.append(tests)
    return found


def _add_test(tests: Tests, table: Table, row: int, a: int, cut: int, above: bool) -> None:
    attribute = table.attributes[a]
    if attribute.is_ordered and table.known[a, row] and 0 <= cut < attribute.n_levels - 1:
        key: tuple[int, Operator] = (a, ">=" if above else "<")
        tests[key] = (max if above else min)(cut, tests.get(key, cut))
        tests.pop((a, "is"), None)
    elif (a, "<") not in tests and (a, ">=") not in tests:
        tests[a, "is"] = 0


def by_tree_reduction(decisive: list[Tests], table: Table, row: int) -> Weighted:
    """Each kind of conjunction of decisive tests, weighted by its share of the trees."""
    groups = _grouped(tests for tests in decisive if tests)
    total = sum(map(len, groups))
    return [(_conjunction(group, table, row), len(group) / total) for group in groups]


def by_frequent_branches(
    paths: list[Tests],
    table: Table,
    row: int,
    factor_on: Callable[[tuple[int, ...]], float],
    min_support: float,
    max_length: int,
) -> Weighted:
    """The sets of attributes that many paths test, weighted by what each adds to the factor."""
    tested = [sorted({a for a, _ in tests}) for tests in paths]
    factor_on, gains = cache(factor_on), {}
    for chosen in frequent_sets(tested, min_support, max_length):
        if (gain := added_factor(chosen, factor_on)) > 1e-9:
            gains[chosen] = gain
    weighted = []
    for chosen, gain in gains.items():
        usual = _grouped(
            {key: cut for key, cut in tests.items() if key[0] in chosen}
            for tests, attributes in zip(paths, tested, strict=True)
            if set(chosen) <= set(attributes)
        )[0]
        weighted.append((_conjunction(usual, table, row), gain / sum(gains.values())))
    return sorted(weighted, key=lambda each: -each[1])


def frequent_sets(
    transactions: list[list[int]], min_support: float, max_length: int
) -> list[tuple[int, ...]]:
    """The `MOST_SETS` most frequent sets that reach `min_support`. Each costs a forest."""
    found: Counter[tuple[int, ...]] = Counter()
    for length in range(1, max_length + 1):
        items = {a for chosen in found if len(chosen) == length - 1 for a in chosen}
        for each in transactions:
            found.update(combinations([a for a in each if length == 1 or a in items], length))
        least = min_support * len(transactions) - 1e-9
        found = Counter({chosen: n for chosen, n in found.most_common(MOST_SETS) if n >= least})
    return list(found)


def added_factor(chosen: tuple[int, ...], factor_on: Callable[[tuple[int, ...]], float]) -> float:
    """The factor on a set, less the largest on its subsets of one attribute fewer."""
    subsets = combinations(chosen, len(chosen) - 1)
    return factor_on(chosen) - max(0.0, *(factor_on(each) if each else 0.0 for each in subsets))


def _grouped(conjunctions: Iterable[Tests]) -> list[list[Tests]]:
    """By their attributes and operators, the largest group first."""
    groups = defaultdict(list)
    for tests in conjunctions:
        groups[frozenset(tests)].append(tests)
    return sorted(groups.values(), key=len, reverse=True)


def _conjunction(group: list[Tests], table: Table, row: int) -> list[Condition]:
    conditions = []
    for a in sorted({a for a, _ in group[0]}):
        attribute, code = table.attributes[a], int(table.codes[a, row])
        cuts = ([tests[key] for tests in group if key in tests] for key in ((a, ">="), (a, "<")))
        conditions.append(_condition(attribute, code, *cuts))
    return conditions


def _condition(attribute: Attribute, code: int, lows: list[int], highs: list[int]) -> Condition:
    if code < 0:
        return IsGap(attribute.name, "not applicable" if code == NOT_APPLICABLE else "missing")
    if not attribute.is_ordered:
        return OneOf(attribute.name, (attribute.value(code),))
    if not lows and not highs:
        return IsGap(attribute.name, "known")
    low, high = (_mean_cut(attribute, code, cuts) if cuts else None for cuts in (lows, highs))
    return Between(
        attribute.name, low, high, order=() if attribute.is_numeric else tuple(attribute.levels)
    )


def _mean_cut(attribute: Attribute, code: int, cuts: list[int]) -> Any:
    """The mean of some cuts, which all lie on one side of the row's value, and so does it."""
    below, numbers = np.array(cuts), attribute.numbers
    if not attribute.is_numeric:
        return attribute.value(round(below.mean()) + 1)
    mean = float(np.mean(numbers[below] / 2 + numbers[below + 1] / 2))
    margin = abs(mean - numbers[code])
    if margin <= 1e-14 * abs(mean):  # floats cannot tell these values apart
        return attribute.value(round(below.mean()) + 1)
    if attribute.levels.dtype.kind in "Mm":
        return attribute.from_number(mean)
    return round(mean, 2 + ceil(-log10(margin)))  # far too little to pass the value
