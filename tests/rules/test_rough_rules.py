import pickle
import re
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from incomplete import DataWarning, Gap, LimitError, datasets
from incomplete.approximation import approximate
from incomplete.kernels.bitset import members
from incomplete.relations import Characteristic
from incomplete.rules import LEM2Classifier, MODLEMClassifier, ReductRuleClassifier, reduct_rules
from incomplete.rules.blocks import Blocks, Bound, Is
from incomplete.ruleset import OneOf
from incomplete.table import encode_labelled
from tests import naive
from tests.contract import check_contract
from tests.rules.wording import elementary
from tests.strategies import CRISP, frame, tables
from tests.worked import EXAMPLES, frame_of, rows_in, worked

pytestmark = pytest.mark.filterwarnings("ignore::incomplete.DataWarning")
LEARNERS = [LEM2Classifier, MODLEMClassifier, ReductRuleClassifier]


def parsed(premise):
    found = set()
    for column, operator, value in re.findall(r"(\w+)(=|<|>=| in )\{?([\w,]+)", premise):
        value = float(value) if operator in ("<", ">=") else value
        value = frozenset(value.split(",")) if "," in str(value) else value
        found.add((column, operator.replace(" in ", "="), value))
    return frozenset(found)


def assert_rules(model, expected):
    """`expected` holds texts such as `a=1 & b<2 -> yes|no (specificity,strength,matched)`."""
    wanted = {}
    for text in expected:
        premise, labels, counts = re.fullmatch(r"(.*) -> (\S+) ?(.*)", text).groups()
        wanted[parsed(premise), frozenset(labels.split("|"))] = counts
    found = {
        (
            elementary(rule.premise),
            frozenset(rule.conclusion[0].values),
        ): f"({len(rule.premise)},{rule.measures['strength']},{rule.measures['matched']})"
        for rule in model.rules_
    }
    assert len(model.rules_) == len(expected)
    assert found.keys() == wanted.keys()
    assert all(counts in ("", found[rule]) for rule, counts in wanted.items())


@worked("blocks")
def test_blocks(X, y, expected):
    table, target = encode_labelled(X, y)
    blocks = Blocks(table, Characteristic().on_attributes(table, target.codes))
    tests = [Is((v,)) for v in range(len(blocks.values.sizes))]
    for ladder, n_levels in enumerate(np.diff(blocks.ladders.starts)):
        tests += [Bound(ladder, bound) for bound in range(1, n_levels)]
    found = {
        elementary([blocks.condition([t])]): (members(blocks.matching([t])) + 1).tolist()
        for t in tests
    }
    assert found == {parsed(test): rows for test, rows in expected.items()}


@worked("lem2_certain_rules")
def test_lem2_certain_rules(X, y, expected):
    assert_rules(LEM2Classifier("characteristic", "certain").fit(X, y), expected)


@worked("lem2_possible_rules")
def test_lem2_possible_rules(X, y, expected):
    assert_rules(LEM2Classifier("characteristic", "possible").fit(X, y), expected)


@pytest.mark.parametrize(
    ("name", "rules", "end"),
    [("lem2_contradictory_rule", "certain", "lower"), ("lem2_dead_end", "possible", "upper")],
)
def test_lem2_where_the_textbook_loop_fails(name, rules, end):
    X, y = frame_of(name)
    assert (
        rows_in(getattr(approximate(X, y, "tolerance", "concept"), end)["p"])
        == EXAMPLES[name]["target"]
    )
    model = LEM2Classifier("tolerance", rules).fit(X, y)
    found = {
        elementary(rule.premise) for rule in model.rules_ if rule.conclusion[0].values == ("p",)
    }
    assert found == set(map(parsed, EXAMPLES[name]["recommended_with_repair"]["rules"]))


@worked("modlem_rules_laplace")
def test_modlem_by_laplace(X, y, expected):
    assert_rules(MODLEMClassifier(criterion="laplace").fit(X, y), expected)


@worked("modlem_rules_entropy")
def test_modlem_by_entropy(X, y, expected):
    assert_rules(MODLEMClassifier(criterion="entropy").fit(X, y), expected)


@worked("optimal_certain_rules")
def test_optimal_certain_rules(X, y, expected):
    assert_rules(ReductRuleClassifier("tolerance", "certain").fit(X, y), expected)


@worked("tolerance_optimal_certain_rules")
def test_optimal_certain_rules_of_the_twelve_rows(X, y, expected):
    assert_rules(ReductRuleClassifier("tolerance", "certain").fit(X, y), expected)


@worked("optimal_generalised_rules")
def test_optimal_generalised_rules(X, y, expected):
    assert_rules(ReductRuleClassifier("tolerance", "generalised").fit(X, y), expected)


@worked("similarity_all_minimal_certain_rules")
def test_minimal_rules_under_similarity(X, y, expected):
    assert_rules(ReductRuleClassifier("similarity", "certain").fit(X, y), expected)


@worked("lers_with_certain_rules")
def test_lers_voting(X, y, expected):
    model = LEM2Classifier("characteristic", "certain", sharpness=1).fit(X, y)
    new, _ = frame_of("flu_lost", [case["row"] for case in expected])
    votes = [[float(Fraction(case["support"][c])) for c in model.classes_] for case in expected]
    np.testing.assert_allclose(model.support(new), votes)
    complete = [case["mode"] == "complete" for case in expected]
    assert (model.explain(new).basis == "rules").tolist() == complete


def test_sharpness_is_the_power_of_the_matched_share():
    X, y = frame_of("flu_lost")
    new, _ = frame_of("flu_lost", [["very_high", "yes", "no"]])
    assert LEM2Classifier().fit(X, y).support(new).tolist() == [[0, (4 + 2) / 2**4]]


@pytest.mark.parametrize("learner", [LEM2Classifier, MODLEMClassifier])
@given(tables(gaps=("?", "*"), max_rows=25), st.sampled_from(CRISP))
def test_certain_rules_cover_just_the_lower_approximation(learner, table, name):
    rows, classes = table
    assume(name != "limited-tolerance" and all(set(row) - set(naive.GAPS) for row in rows))
    X = frame(rows)
    model = learner(name, "certain").fit(X, classes)
    assert (model.rules_.measures.strength == model.rules_.measures.matched).all()
    certain = approximate(X, classes, name, "concept").positive_region
    explained = model.explain(X)
    assert (explained.basis == "rules").tolist() == certain.tolist()
    assert (explained.prediction == classes)[certain].all()


@pytest.mark.parametrize("learner", LEARNERS)
@given(tables(), st.sampled_from(CRISP[:2] + CRISP[3:]))
def test_certain_rules_are_pure_with_every_kind_of_gap(learner, table, name):
    measures = learner(name, "certain").fit(frame(table[0]), table[1]).rules_.measures
    assert (measures.strength == measures.matched).all()
    assert (measures.strength > 0).all()


@pytest.mark.parametrize("learner", LEARNERS)
@given(tables(gaps=("?",), max_rows=8, max_columns=3))
def test_a_certain_rule_under_tolerance_holds_however_the_gaps_are_filled(learner, table):
    rows, classes = table
    assume(all(set(row) != {"?"} for row in rows))
    rules = learner("tolerance", "certain").fit(frame(rows), classes).rules_
    filled, labels = [], []
    for row, label in zip(rows, classes, strict=True):
        options = [[c] if c != "?" else range(5) if a % 2 else "abc" for a, c in enumerate(row)]
        filled += product(*options)
        labels += [label] * (len(filled) - len(labels))
    measures = rules.score(frame(filled), labels).measures
    assert (measures.sure == measures.sure_right).all()


@given(
    tables(gaps=("?",), max_rows=12, max_columns=5), st.sampled_from(["tolerance", "similarity"])
)
def test_reduct_rules_are_the_reducts_of_the_rows(table, name):
    rows, classes = [[str(cell) for cell in row] for row in table[0]], table[1]
    assume(all(set(row) != {"?"} for row in rows))
    whole = naive.kept(name, rows, classes, "decisions", None)
    expected = {
        (frozenset((a, "=", row[a]) for a in reduct), frozenset(whole[x]))
        for x, row in enumerate(rows)
        for reduct in naive.minimal_sets(
            range(len(row)),
            lambda B, x=x: naive.kept(name, rows, classes, "decisions", B)[x] == whole[x],
        )
    }
    rules = ReductRuleClassifier(name, "generalised").fit(frame(rows), classes).rules_
    assert {(elementary(r.premise), frozenset(r.conclusion[0].values)) for r in rules} == expected
    assert len(rules) == len(expected)


def test_too_many_minimal_rules_are_never_cut_in_silence(monkeypatch):
    monkeypatch.setattr(reduct_rules, "_QUICK", (300, 2**30))
    monkeypatch.setattr(reduct_rules, "_PATIENT", (300, 2**30))
    vote = datasets.load("vote")
    rules = ReductRuleClassifier().fit(vote.X, vote.y).rules_
    assert "rules of up to 2 conditions" in str(rules)
    assert len(rules) == len(ReductRuleClassifier(max_length=2).fit(vote.X, vote.y).rules_)
    with pytest.raises(LimitError, match="max_length"):
        ReductRuleClassifier(max_length=None).fit(vote.X, vote.y)


@pytest.mark.parametrize("name", CRISP)
def test_a_row_with_nothing_known_leaves_the_rules_useful(name):
    vote = datasets.load("vote")
    model = LEM2Classifier(name).fit(vote.X[::2], vote.y[::2])
    assert model.score(vote.X[1::2], vote.y[1::2]) > 0.85
    assert ("nothing known" in str(model.rules_)) == (name != "indiscernibility")


def test_an_empty_lower_approximation_is_explained_or_avoided():
    X, y = [["a"], ["a"], ["a"], ["b"]], ["p", "p", "q", "q"]
    with pytest.warns(DataWarning, match="No row is certainly in 'p'"):
        LEM2Classifier(rules="certain").fit(X, y)
    model = LEM2Classifier().fit(X, y)
    assert model.predict([["a"], ["b"]]).tolist() == ["p", "q"]
    assert "probable" in str(model.rules_)


def test_by_default_a_weak_rule_votes_only_in_part():
    rows = [["a", "u"]] * 50 + [["b", "u"]] * 50 + [["a", "v"]] * 50 + [["a", "w"]]
    y = ["p"] * 50 + ["q"] * 50 + ["p"] * 50 + ["q"]
    assert LEM2Classifier(rules="certain").fit(rows, y).explain([["a", "w"]]).rules[0] == [4]
    model = LEM2Classifier().fit(rows, y)
    assert "Rules from 4 on" in str(model.rules_)
    assert model.explain([["a", "w"]])[["prediction", "basis"]].to_numpy().tolist() == [
        ["p", "partial match"]
    ]


def test_a_gap_is_a_value_under_indiscernibility():
    X = pd.DataFrame({"dose": [1, None, Gap.LOST, Gap.NOT_APPLICABLE]})
    rules = LEM2Classifier("indiscernibility").fit(X, ["a", "b", "b", "c"]).rules_
    assert [str(rule.premise[0]) for rule in rules] == [
        "dose is missing",
        "dose = 1",
        "dose is not applicable",
    ]


@pytest.mark.parametrize("learner", [LEM2Classifier, MODLEMClassifier])
def test_rules_speak_in_levels_and_dates(learner):
    size = pd.Categorical(list("SMLL"), list("SML"), ordered=True)
    by_size = learner().fit(pd.DataFrame({"size": size}), list("aabb")).rules_
    assert [str(rule.premise[0]) for rule in by_size] == ["size <= M", "size >= L"]
    days = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", "2020-01-03"])})
    assert str(learner().fit(days, list("ab")).rules_[0]) == "IF day < 2020-01-02 THEN class = a"


def test_explain_names_the_rule_and_the_cell_that_matters():
    X = pd.DataFrame({"sky": ["sun", "sun", "rain"], "tide": ["in", "out", "in"]})
    model = LEM2Classifier().fit(X, ["go", "go", "stay"])
    new = pd.DataFrame({"sky": ["sun", "fog", None], "tide": [None, "in", "in"]}, index=[7, 7, 9])
    explained = model.explain(new)
    assert explained.index.tolist() == [7, 7, 9]
    assert explained.prediction.tolist() == ["go"] * 3
    assert explained.basis.tolist() == ["rules", "fallback", "fallback"]
    assert explained.rules.tolist() == [[1], [], []]
    assert explained.because.iloc[0] == "IF sky = sun THEN class = go"
    assert explained.could_change.tolist() == [[], [], ["sky"]]


def test_an_unseen_value_is_not_a_gap():
    model = LEM2Classifier("tolerance").fit([["sun"], ["sun"], ["rain"]], ["go", "go", "stay"])
    assert model.explain([["fog"], [None]]).rules.tolist() == [[], [1, 2]]
    assert model.rules_[0].premise == (OneOf("x0", ("sun",)),)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_row_gets_the_same_answer_alone(learner):
    labor = datasets.load("labor")
    model = pickle.loads(pickle.dumps(learner("tolerance").fit(labor.X[:40], labor.y[:40])))
    alone = [model.predict_proba(labor.X[row : row + 1])[0] for row in range(40, 57)]
    np.testing.assert_allclose(alone, model.predict_proba(labor.X[40:]))


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_contract(learner):
    check_contract(learner())
