from collections import Counter
from itertools import combinations, product

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incomplete import Gap, InputError, LimitError
from incomplete.associations import (
    AboveAverage,
    Base,
    Cedent,
    FoundedImplication,
    Literals,
    guha_rules,
)
from tests.associations import oracles

MONTHS = pd.DataFrame({"month": [*range(1, 13)] * 2, "cold": list("yynnnnnnnnny") * 2})


def cedents(rows, columns, lengths, negations):
    """Tuples of (column, value, negated), without tests that another literal already makes."""
    for length in lengths:
        for chosen in combinations(columns, length):
            options = []
            for column in chosen:
                values = oracles.values_of(rows, column)
                signs = [False, True][: (len(values) > 1) + (negations and len(values) > 2)]
                options.append([(column, value, sign) for value in values for sign in signs])
            yield from product(*options)


def truth(row, cedent, join=min):
    return join([0.5 if row[a] is None else (row[a] == v) != sign for a, v, sign in cedent] or [1])


def words(cedent, disjunction=False):
    parts = [f"{a} {'!=' if sign else '='} {v}" for a, v, sign in cedent]
    return f"({' OR '.join(parts)})" if disjunction and len(parts) > 1 else " AND ".join(parts)


@given(
    oracles.tables(12, 4).filter(lambda rows: len(rows) > 3),
    st.sampled_from(["deleting", "secured", "optimistic"]),
    st.integers(0, 2),
    st.tuples(*[st.booleans()] * 4),
)
def test_the_search_agrees_with_trying_every_rule(rows, gaps, base, switches):
    negations, or_if, or_then, conditional = switches
    columns = range(len(rows[0]))
    literals = [Literals(a, sign="both" if negations else "positive") for a in columns]
    expected = set()
    for condition, ifs, thens in product(
        cedents(rows, [0], [1], False) if conditional else [()],
        cedents(rows, columns, [1, 2, 3], negations),
        cedents(rows, columns[1:], [1, 2], False),
    ):
        if max(Counter(a for a, _, _ in condition + ifs + thens).values()) > 1:
            continue
        counts = Counter(
            (truth(row, ifs, max if or_if else min), truth(row, thens, max if or_then else min))
            for row in rows
            if truth(row, condition) == 1
        )
        nine = [counts[each] for each in product([1, 0.5, 0], repeat=2)]
        tables = [nine[0:3:2] + nine[6::2]] if gaps == "deleting" else oracles.completions(nine)
        passes = (
            a >= base and 0 < 5 * (a + b) * (a + c) <= 4 * a * (a + b + c + d)
            for a, b, c, d in tables
        )
        if (any if gaps == "optimistic" else all)(passes):
            given_ = f" GIVEN {words(condition)}" if condition else ""
            expected.add(f"IF {words(ifs, or_if)} THEN {words(thens, or_then)}{given_}")
    rules = guha_rules(
        oracles.frame(rows),
        Cedent(literals, 3, disjunction=or_if),
        Cedent(columns[1:], 2, disjunction=or_then),
        [AboveAverage(0.25), Base(base)],
        gaps=gaps,
        condition=[0] if conditional else None,
    )
    assert sorted(map(rules.describe, rules)) == sorted(expected)


def test_the_number_of_coefficients_of_each_type():
    expected = {"subsets": 15, "intervals": 9, "cyclic": 10, "left": 2, "right": 2, "cuts": 4}
    assert {kind: len(set(Literals("a", kind, 2).sets(range(5)))) for kind in expected} == expected


def test_a_cyclic_interval_wraps_round():
    def best(coefficient, n_bins):
        antecedent = [Literals("month", coefficient, max_size=3)]
        rules = guha_rules(MONTHS, antecedent, Literals("cold", values="y"), Base(1), n_bins=n_bins)
        return rules.sort(["confidence", "a"])[:1]

    assert str(best("cyclic", None)[0]) == "IF month in {12, 1, 2} THEN cold = y"
    assert str(best("intervals", None)[0]) == "IF month in {1, 2} THEN cold = y"
    binned = guha_rules(MONTHS, Literals("month", "cyclic", 2, 2), quantifiers=Base(6), n_bins=6)
    assert str(binned[0]) == "IF (month < 2.5 OR month >= 10.5) THEN cold = y"
    assert binned.score(MONTHS).measures.sure_right.tolist() == binned.measures.a.tolist()


def test_the_set_of_all_values_is_skipped_and_text_needs_an_order():
    X = pd.DataFrame({"size": ["m", "s", "l"], "ok": ["y", "y", "n"]})
    with pytest.raises(InputError, match="'size' has no order"):
        guha_rules(X, Literals("size", "left"), quantifiers=Base(1))
    rules = guha_rules(X, Literals("size", "left", 3, values=["s", "m", "l"]), quantifiers=Base(1))
    assert rules.to_frame()["if"].tolist() == ["size in {s, m}", "size = s"]


def test_not_applicable_fails_a_literal_and_its_negation():
    X = pd.DataFrame({"a": ["x", "y", "z", Gap.NOT_APPLICABLE, None], "b": [1, 1, 1, 1, 0]})
    rules = guha_rules(X, Literals("a", sign="negative", values=["x"]), quantifiers=Base(1))
    assert rules.measures[["a", "b", "c", "d"]].values.tolist() == [[2, 0, 2, 0]]


def test_a_function_is_a_quantifier():
    def sure_thing(a, b, c, d):
        return (b == 0) & (a > 0)

    own, founded = (
        guha_rules(MONTHS, quantifiers=[q]) for q in (sure_thing, FoundedImplication(1))
    )
    assert len(own) == 4
    assert own.to_frame().equals(founded.to_frame())
    with pytest.raises(InputError, match="booleans"):
        guha_rules(MONTHS, quantifiers=[lambda a, b, c, d: a])


def test_nothing_found_prints_and_has_its_columns():
    for X in MONTHS, MONTHS.assign(month=None), MONTHS.assign(cold="y"):
        rules = guha_rules(X, quantifiers=[AboveAverage(9), Base(2)], gaps="optimistic")
        assert str(rules).startswith("0 rules")
        assert {"if", "then", "a", "d", "lift"} <= set(rules.to_frame())


def test_limits_and_bad_options():
    with pytest.raises(LimitError, match=r"limit of 3 rules.*Base"):
        guha_rules(MONTHS, quantifiers=Base(0), max_rules=3)
    with pytest.raises(LimitError, match="'a' gives over"):
        Literals("a", max_size=20).sets(range(40))
    with pytest.raises(InputError, match="Did you mean 'month'"):
        guha_rules(MONTHS, ["mnoth"], quantifiers=Base(1))
    for quantifiers in [], [Base], ["Base"]:
        with pytest.raises(InputError, match="list of quantifiers"):
            guha_rules(MONTHS, quantifiers=quantifiers)
