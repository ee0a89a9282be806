from fractions import Fraction

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incomplete import InputError, LimitError, datasets
from incomplete.associations import Approximate, association_rules
from tests.associations import oracles

READINGS = ["probabilistic", "partial", "approximate", "valid", "pessimistic", "optimistic"]
RANGES = ["lowest_support", "highest_support", "lowest_confidence", "highest_confidence"]
SIX_ROWS = pd.DataFrame(
    {
        "A": [0, None, 1, 0, 1, 0],
        "B": [1, 0, None, 1, None, 1],
        "C": [1, None, 2, 2, 1, None],
        "d": [1, 1, 1, 1, 0, 0],
    }
)


def by_sides(rules):
    def items(side):
        return frozenset((each.column, each.values[0]) for each in side)

    return {(items(rule.premise), items(rule.conclusion)): rule.measures for rule in rules}


def mine(rows, least, confidence, reading, **options):
    X = oracles.frame(rows)
    return by_sides(
        association_rules(X, least, confidence, reading, 3, max_consequent_length=3, **options)
    )


@pytest.mark.parametrize("reading", READINGS)
@settings(max_examples=25)
@given(oracles.tables(7), st.sampled_from([0, Fraction(1, 2), Fraction(2, 3), 1]))
def test_rules_and_their_ranges_agree_with_the_definitions(reading, rows, confidence):
    found = mine(rows, 0.2, confidence, reading)
    expected = oracles.rules(rows, Fraction(1, 5), confidence, reading)
    assert {rule: each["confidence"] for rule, each in found.items()} == pytest.approx(expected)
    for (premise, conclusion), measures in found.items():
        assert measures["sure"] == len(oracles.sure(rows, premise))
        if ranges := oracles.ranges(rows, premise, conclusion):
            assert [measures[name] for name in RANGES] == pytest.approx(ranges)
        if base := oracles.support(rows, conclusion, reading):
            assert measures["lift"] == pytest.approx(expected[premise, conclusion] / base)


@given(oracles.tables(), st.sampled_from(READINGS))
def test_redundant_rules_are_those_with_a_better_general_one(rows, reading):
    every = oracles.rules(rows, Fraction(1, 5), Fraction(1, 2), reading)
    expected = {
        (x, y)
        for (x, y), share in every.items()
        if not any(z == y and w < x and other >= share for (w, z), other in every.items())
    }
    assert set(mine(rows, 0.2, 0.5, reading, keep="non-redundant")) == expected


@pytest.mark.parametrize(
    ("premise", "conclusion", "expected"),
    [
        ({"A": 0}, {"d": 1}, "2/5 2/3 5/6 1/3 1/2 2/3 3/4 13/30 13/18 7/15 19/30"),
        ({"A": 0, "B": 1}, {"C": 1}, "1/2 1/2 1/3 1/6 1/3 1/3 2/3 1/4 1/2 11/36 37/60"),
        ({"B": 1}, {"A": 0}, "1 1 1/2 1/2 1/2 3/5 1 1/2 2/3 1/2 27/40"),
    ],
)
def test_the_six_row_example(premise, conclusion, expected):
    rule = frozenset(premise.items()), frozenset(conclusion.items())
    wanted = [
        ("valid", ["support", "confidence", "representativity", *RANGES]),
        ("probabilistic", ["support", "confidence"]),
        ("partial", ["support"]),
        (Approximate(0), ["support"]),
    ]
    found = [
        by_sides(association_rules(SIX_ROWS, 0, 0, support, 2))[rule][name]
        for support, names in wanted
        for name in names
    ]
    assert found == pytest.approx([Fraction(each) for each in expected.split()])


def test_partial_confidence_can_pass_one():
    X = pd.DataFrame({"A": [1, 0, 0, 0, None, None], "B": [1, 0, 0, 0, 1, 1]})
    rule = association_rules(X, 0.3, 1, "partial", consequent={"B": 1})[0]
    assert str(rule) == "IF A = 1 THEN B = 1"
    assert (6 * rule.measures["support"], rule.measures["confidence"]) == (9 / 4, 3 / 2)


def test_valid_confidence_leaves_out_rows_with_an_unknown_conclusion():
    X = pd.DataFrame({"a": [1, 1, 1, 0, None, None], "b": [1, 1, None, 0, 1, 0]})
    (rule,) = association_rules(X, 0.5, 0, "valid", consequent="b")
    assert rule.measures["confidence"] == 1


def test_options_select_from_the_full_answer():
    data = datasets.load("vote")
    X = data.X.iloc[:, :6].assign(party=data.y)
    every = by_sides(association_rules(X, 0.2, 0.7))
    chosen = association_rules(
        X, 0.2, 0.7, max_length=3, min_length=2, consequent={"party": "democrat"}, min_lift=1.5
    )
    assert len(chosen) > 5
    assert set(by_sides(chosen)) == {
        (x, y)
        for (x, y), measures in every.items()
        if y == {("party", "democrat")} and len(x) in (2, 3) and measures["lift"] >= 1.5
    }
    pd.testing.assert_frame_equal(chosen.score(X).measures, chosen.measures, check_like=True)
    for algorithm in "apriori", "dic":
        again = association_rules(X, 0.2, 0.7, algorithm=algorithm, block_size=100)
        assert list(by_sides(again)) == list(every)


def test_rules_on_baskets_and_on_bins():
    baskets = [["tea", "milk"], ["tea", "milk", "jam"], ["tea"], ["jam"]]
    (rule,) = association_rules(baskets, 0.5, 0.6, consequent="milk", keep="maximal")
    assert str(rule) == "IF tea THEN milk"
    X = pd.DataFrame({"age": [10, 20, 30, 40], "grown": list("nnyy")})
    rules = association_rules(X, 0.5, consequent={"age": 33}, n_bins=2)
    assert [str(rule) for rule in rules] == ["IF grown = y THEN age >= 25"]


@pytest.mark.parametrize("reading", READINGS)
def test_nothing_found_prints_and_has_its_columns(reading):
    rules = association_rules(SIX_ROWS[["A", "C"]], 1, 1, reading, 2)
    assert str(rules).startswith("0 rules")
    assert {"if", "then", "support", "confidence", *RANGES} <= set(rules.to_frame())


def test_limits_and_misspellings():
    with pytest.raises(LimitError, match=r"limit of 100 rules.*min_confidence"):
        association_rules([range(8)], max_rules=100)
    with pytest.raises(LimitError, match="max_consequent_length"):
        association_rules([range(19)], max_consequent_length=None)
    X = pd.DataFrame({"weight": ["heavy"], "size": ["large"]})
    with pytest.raises(InputError, match="Did you mean 'weight'"):
        association_rules(X, consequent="wieght")
    with pytest.raises(InputError, match="Did you mean 'heavy'"):
        association_rules(X, consequent={"weight": "hevy"})
