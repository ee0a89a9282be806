import csv
import io
import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incomplete import Gap, InputError
from incomplete.associations import fuzzy_rules
from incomplete.rules import LEM2Classifier, MODLEMClassifier
from incomplete.ruleset import (
    AnyOf,
    Axis,
    Between,
    InRegion,
    IsGap,
    IsTerm,
    OneOf,
    RuleSet,
    matching,
)
from tests.mixed import mixed_table
from tests.strategies import frame, tables

X = pd.DataFrame(
    {"age": [20, 30, None, 40, Gap.NOT_APPLICABLE], "ink": ["red", None, "red", "blue", "red"]}
)
Y = ["p", "q", "p", "p", "p"]


def rules_of(*premises):
    return RuleSet.from_rules(premises, [[OneOf("class", ("p",))]] * len(premises))


@pytest.mark.parametrize(
    ("condition", "text", "sure", "possible"),
    [
        (Between("age", 30), "age >= 30", [1, 3], [1, 2, 3]),
        (Between("age", 20, 30.5, "right"), "20 < age <= 30.5", [1], [1, 2]),
        (Between("age", None, 30), "age < 30", [0], [0, 2]),
        (OneOf("age", (20.0, 40)), "age in {20, 40}", [0, 3], [0, 2, 3]),
        (OneOf("ink", ("red",), negated=True), "ink != red", [3], [1, 3]),
        (Between("ink", "red", order=("blue", "red")), "ink >= red", [0, 2, 4], [0, 1, 2, 4]),
        (IsGap("age"), "age is missing", [2], [2]),
        (IsGap("age", "not applicable"), "age is not applicable", [4], [4]),
    ],
)
def test_conditions(condition, text, sure, possible):
    assert str(condition) == text
    assert np.flatnonzero(rules_of([condition]).matches(X)).tolist() == sure
    assert np.flatnonzero(rules_of([condition]).matches(X, possibly=True)).tolist() == possible


def test_a_rule_prints_with_its_counts():
    rules = rules_of([Between("age", None, 35), OneOf("ink", ("red",))]).score(X, Y)
    assert str(rules).splitlines() == [
        "1 rule",
        "1. IF age < 35 AND ink = red THEN class = p",
        "   1 row surely (1 right), 3 rows possibly (2 right)",
    ]


@given(tables(max_rows=150, max_columns=2), st.floats(0, 4), st.sampled_from([1, 2**26]))
def test_counts_match_their_definition(table, cut, cells_at_once):
    rows, classes = [[*row, 0.0][:2] for row in table[0]], table[1]
    rules = RuleSet.from_rules([[OneOf(0, ("a",)), Between(1, cut)]], [[OneOf("d", ("c0",))]])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matching, "_CELLS_AT_ONCE", cells_at_once)
        counts = rules.score(frame(rows), classes).measures.iloc[0].tolist()
    expected = []
    for gaps in ((), ("?", "*", "-")):
        matched = [
            label
            for (a, b), label in zip(rows, classes, strict=True)
            if a in ("a", *gaps) and (b in gaps or (isinstance(b, float) and b >= cut))
        ]
        expected += [len(matched), matched.count("c0")]
    assert counts == expected


def test_rules_keep_their_numbers_when_sliced_and_sorted():
    rules = rules_of([Between("age", 40)], [], [Between("age", 30)]).score(X, Y)
    assert rules.sort("sure").to_frame()["if"].to_dict() == {
        2: "anything",
        3: "age >= 30",
        1: "age >= 40",
    }
    assert rules[rules.measures.sure > 1].measures.index.tolist() == [2, 3]
    assert str(rules[-1]) == "IF age >= 30 THEN class = p"
    assert rules[1:].renumber().measures.index.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("n_rules", "last"), [(0, "0 rules"), (1, "1. IF"), (10_000, "... and 9,950 more.")]
)
def test_any_number_of_rules_prints(n_rules, last):
    rules = rules_of(*([Between("age", k)] for k in range(n_rules)))
    assert str(rules).splitlines()[-1].startswith(last)
    assert list(rules.score(X, Y).to_frame())[:4] == ["if", "then", "conditions", "sure"]
    assert len(RuleSet.from_json(rules.to_json())) == n_rules


def test_a_lacking_column_or_measure_is_named():
    with pytest.raises(InputError, match=r"'aeg'.*'age'"):
        rules_of([Between("aeg", 1)]).matches(X)
    with pytest.raises(InputError, match=r"'shure'.*'sure'"):
        rules_of([]).score(X, Y).sort("shure")


def test_json_keeps_every_kind_of_value():
    table, classes = mixed_table(kinds_of_gap=True)
    rules = LEM2Classifier("indiscernibility").fit(table, classes).rules_[::-1]
    again = RuleSet.from_json(rules.to_json())
    assert again.to_text() == rules.to_text()
    assert again.score(table, classes).measures.equals(rules.measures)
    assert json.loads(rules.to_json())["text"] == list(map(str, rules))


def test_sql_matches_the_same_rows():
    table, classes = mixed_table()
    region = InRegion(Axis("count", (3,)), Axis("weight", (0.7,)), ((0, 1), (1, 2)), negated=True)
    others = rules_of(
        [],
        [region],
        [IsTerm("weight", "high", (0.5, 1.0, None, None))],
        [AnyOf((IsGap("flag"), OneOf("count", (1, 2), negated=True)))],
    )
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("my table", database, index=False)
        for rules in (MODLEMClassifier("indiscernibility").fit(table, classes).rules_, others):
            found = pd.read_sql(rules.to_sql("my table"), database).iloc[:, table.shape[1] :]
            assert (found.to_numpy() == rules.matches(table).to_numpy()).all()
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            database.execute(rules_of([IsGap("absent")]).to_sql("my table"))


def test_users_text_stays_text():
    rules = rules_of([OneOf("=SUM(A1)", (r"<script>$x_1$ & \end",))])
    assert list(csv.reader(io.StringIO(rules.to_csv())))[1][1].startswith("'=SUM(A1) = <script>")
    assert "<script>" not in rules._repr_html_()
    assert r"\$x\_1\$ \& \textbackslash{}end" in rules.to_latex()


def test_a_part_says_that_it_is_one():
    tests = [[OneOf("a", (value,))] for value in "uvw"]
    whole = RuleSet.from_rules(tests, tests, {"n": [1, 2, 3]}, title="all", notes=("Add them.",))
    assert str(whole.sort("n")).startswith("3 rules: all")
    assert "only a part" not in whole.to_text(1)
    for part in (whole[:1], whole[:2][:1].renumber(), RuleSet.from_json(whole[:1].to_json())):
        assert str(part).startswith("1 of 3 rules: all")
        assert "about all 3 rules" in str(part)
        assert "about all 3 rules" in part.to_latex()


def test_rows_without_a_class_do_not_count_against_a_rule():
    rules = RuleSet.from_rules([[OneOf("a", ("u",))]], [[OneOf("class", ("p",))]])
    with pytest.warns(UserWarning, match="Left out 1 row"):
        scored = rules.score(pd.DataFrame({"a": ["u", "u"]}), ["p", None])
    assert scored.measures.iloc[0].tolist() == [1, 1, 1, 1]


def test_a_mask_picks_rules_by_their_numbers():
    tests = [[OneOf("a", (value,))] for value in "uvw"]
    rules = RuleSet.from_rules(tests, tests, {"n": [1, 2, 3]})
    assert rules.sort("n")[rules.measures.n > 2].measures.n.tolist() == [3]


@pytest.mark.parametrize(
    ("bound", "cell"),
    [
        (5, pd.Timedelta(9, "s")),
        (pd.Timestamp("2024"), 9),
        (pd.Timestamp("2024", tz="Asia/Tokyo"), pd.Timestamp("2024")),
    ],
)
def test_a_bound_is_not_compared_with_another_measure(bound, cell):
    rules = RuleSet.from_rules([[Between("a", bound)]], [[]])
    with pytest.raises(InputError, match="cannot be compared"):
        rules.matches(pd.DataFrame({"a": [cell]}))


def test_json_keeps_a_familys_own_wording():
    rules = fuzzy_rules(mixed_table(300)[0]).sort("sign", ascending=True)
    again = RuleSet.from_json(rules.to_json())
    assert "LESS OFTEN" in again.describe(again[0])
    assert [again.describe(rule) for rule in again[::-1]] == list(map(rules.describe, rules[::-1]))
