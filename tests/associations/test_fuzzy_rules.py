from itertools import combinations, product
from math import inf, log, sqrt

import pandas as pd
import pytest
from hypothesis import given

from incomplete import Gap, InputError, LimitError, datasets
from incomplete.associations import fuzzy_rules
from incomplete.associations.fuzzy import memberships
from tests.associations import oracles

LOW_HIGH = {"low": (None, None, 0, 1), "high": (0, 1, None, None)}


def measures(rules):
    return {str(rule): rule.measures for rule in rules}


def test_the_worked_example_with_a_gap():
    rows = [(1, 1)] * 6 + [(0, 0)] * 6 + [(0.75, 0.5), (0.25, 0), (None, 1), (1, 0)]
    X = pd.DataFrame(rows, columns=["x", "y"])
    found = measures(fuzzy_rules(X, consequent="y", terms={"x": LOW_HIGH, "y": LOW_HIGH}))
    degrees = [found[f"IF x is {j} THEN y is {k}"]["degree"] for j in LOW_HIGH for k in LOW_HIGH]
    assert degrees == [7, 0.75, 1.75, 7]
    assert found["IF x is high THEN y is high"] == pytest.approx(
        {
            "adjusted_difference": 2.8565167293719997,
            "weight_of_evidence": 1.507655218124158,
            "degree": 7,
            "expected": 4.109848484848484,
            "sign": 1,
        }
    )
    assert found["IF x is high THEN y is low"]["sign"] == -1


def test_on_a_crisp_table_the_difference_squared_is_chi_square():
    X = pd.DataFrame([*["yy"] * 30, *["yn"] * 10, *["ny"] * 20, *["nn"] * 40])[0].str
    rule = measures(fuzzy_rules(pd.DataFrame({"a": X[0], "b": X[1]})))["IF a = y THEN b = y"]
    assert rule["expected"] == 20
    assert rule["adjusted_difference"] ** 2 == pytest.approx(50 / 3)
    assert rule["weight_of_evidence"] == pytest.approx(log(3))


@given(oracles.tables(12))
def test_rules_agree_with_the_formulas(rows):
    def degree(items):
        return sum(min(0.5 if row[a] is None else row[a] == v for a, v in items) for row in rows)

    terms = {a: [(a, v) for v in oracles.values_of(rows, a)] for a in range(len(rows[0]))}
    terms = {a: each for a, each in terms.items() if len(each) > 1}
    expected = {}
    for columns, other in product([*combinations(terms, 1), *combinations(terms, 2)], terms):
        js, ks = list(product(*map(terms.get, columns))), terms[other]
        D = {(j, k): degree([*j, k]) for j in js for k in ks if other not in columns}
        for j, k in D:
            R, C, M = (
                sum(D[j, each] for each in ks),
                sum(D[each, k] for each in js),
                sum(D.values()),
            )
            if 0 < R < M and 0 < C < M:
                d = (D[j, k] - R * C / M) / sqrt(R * C / M * (1 - R / M) * (1 - C / M))
                ratio = D[j, k] / C * (M - C) / (R - D[j, k]) if D[j, k] < R else inf
                words = " AND ".join(f"{a} = {v}" for a, v in j), f"{k[0]} = {k[1]}"
                if abs(d) > 0.4321:
                    expected["IF {} THEN {}".format(*words)] = d, log(ratio) if ratio else -inf
    found = measures(fuzzy_rules(oracles.frame(rows), 0.4321, 2))
    assert found.keys() == expected.keys()
    for rule, each in found.items():
        assert (each["adjusted_difference"], each["weight_of_evidence"]) == pytest.approx(
            expected[rule]
        )


def test_the_rows_and_premises_can_be_taken_in_parts(monkeypatch):
    X = datasets.load("labor").X.iloc[:, :7]
    whole = fuzzy_rules(X, max_length=2).to_frame()
    monkeypatch.setattr(memberships, "_CELLS_AT_ONCE", 200)
    monkeypatch.setattr(memberships, "_SUMS_AT_ONCE", 200)
    pd.testing.assert_frame_equal(fuzzy_rules(X, max_length=2).to_frame(), whole)


def test_not_applicable_belongs_to_no_term():
    X = pd.DataFrame({"x": [0, 0, 1, 1], "y": list("aabb")})
    more = pd.concat(
        [X, pd.DataFrame({"x": [Gap.NOT_APPLICABLE, 1], "y": ["a", Gap.NOT_APPLICABLE]})]
    )
    first, second = (fuzzy_rules(each, terms={"x": LOW_HIGH}) for each in (X, more))
    assert len(first) == 8
    assert measures(first) == measures(second)


def test_evidence_predicts():
    data = datasets.load("breast-w")
    rules = fuzzy_rules(data.X.assign(kind=data.y)[::2], consequent="kind")
    assert (rules.predict(data.X[1::2], "kind") == data.y[1::2].astype(object)).mean() > 0.93
    assert "THEN LESS OFTEN kind = " in str(rules)
    assert " is low: fully up to " in str(rules)
    with pytest.raises(InputError, match="No rule concludes"):
        rules.predict(data.X, "colour")


def test_nothing_found_and_limits():
    rules = fuzzy_rules(pd.DataFrame({"a": [1, 2], "b": [None, None], "c": "x"}))
    assert str(rules).startswith("0 rules")
    assert "weight_of_evidence" in rules.to_frame()
    with pytest.raises(LimitError, match="max_length"):
        fuzzy_rules(datasets.load("soybean").X, max_length=6)
