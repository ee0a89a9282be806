import pickle
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import cross_val_score

from incomplete import DataWarning, Gap, InputError, LimitError, datasets
from incomplete.relations import FuzzyCloseness, FuzzySimilarity
from incomplete.rules import FuzzyRoughClassifier, FuzzyRuleClassifier
from incomplete.rules.credibility import Supports
from incomplete.ruleset import OneOf
from incomplete.table import encode_labelled
from tests.contract import check_contract
from tests.fuzzy import oracles

quiet = pytest.mark.filterwarnings("ignore::incomplete.DataWarning")
seeds = st.integers(0, 10**6)
PUBLISHED = {"credibility": "product", "min_credibility": 0.9}


def naive_credibility(rows, y, premise, label, form):
    """`premise` maps positions to values."""
    sizes = [len(set(column) - {None}) for column in zip(*rows, strict=True)]

    def degree(u, v, a):
        return 1 / sizes[a] ** [u, v].count(None) if None in (u, v) else float(u == v)

    def lower(x):
        apart = (
            1 - (1 if x == z else prod(degree(rows[x][a], rows[z][a], a) for a in premise))
            for z in range(len(rows))
            if y[z] != label
        )
        return prod(apart)

    supports = [prod(degree(row[a], v, a) for a, v in premise.items()) for row in rows]
    if form == "mean":
        return sum(s for s, own in zip(supports, y, strict=True) if own == label) / sum(supports)
    return prod(1 - s + s * lower(x) for x, s in enumerate(supports))


def credibilities(model):
    return {str(rule): rule.measures["credibility"] for rule in model.rules_}


def test_support_and_credibility_of_the_twelve_rows():
    supports = Supports(*encode_labelled(*oracles.twelve_rows()), FuzzySimilarity(), {})
    c1, c2, c3, c4 = (
        supports.conditions.index(OneOf(f"c{a + 1}", (value,))) for a, value in enumerate("3210")
    )
    assert supports.of((c1, c2, c3, c4)).tolist() == [1, *[0] * 9, 1 / 64, 1 / 4]
    assert supports.product_credibility((c1, c2, c3, c4), 0) == pytest.approx(0.90489453)
    assert supports.product_credibility((c1, c3, c4), 0) == pytest.approx(0.90489453)


def test_minimal_rules_and_classification_of_the_twelve_rows():
    model = FuzzyRuleClassifier(search="all", **PUBLISHED).fit(*oracles.twelve_rows())
    assert credibilities(model) == pytest.approx(
        {
            "IF c1 = 3 AND c3 = 1 AND c4 = 0 THEN d = Phi": 0.90489453,
            "IF c1 = 2 AND c2 = 3 AND c4 = 1 THEN d = Psi": 1,
            "IF c2 = 3 AND c3 = 2 AND c4 = 1 THEN d = Psi": 0.96899414,
        }
    )
    new = oracles.coded("3*10 23*1 *3**", "0123")
    expected = [[0.90489453, 0], [0, 1], [0.01413898, 0.0625]]
    np.testing.assert_allclose(model.scores(new), expected, atol=1e-8)
    assert model.predict(new).tolist() == ["Phi", "Psi", "Psi"]


def test_greedy_dropping_on_the_twelve_rows():
    model = FuzzyRuleClassifier(**PUBLISHED).fit(*oracles.twelve_rows())
    assert set(credibilities(model)) == {
        "IF c1 = 3 AND c3 = 1 AND c4 = 0 THEN d = Phi",
        "IF c2 = 3 AND c3 = 2 AND c4 = 1 THEN d = Psi",
    }


@quiet
@given(
    seeds, st.integers(2, 10), st.sampled_from(["mean", "product"]), st.sampled_from([0.47, 0.83])
)
def test_the_exhaustive_search_finds_exactly_the_minimal_rules(seed, n_rows, form, least):
    rows, y = oracles.random_rows(seed, n_rows, "www")
    credible = {}
    for row, label in zip(rows, y, strict=True):
        known = [(a, value) for a, value in enumerate(row) if value is not None]
        for part in (each for n in (1, 2, 3) for each in combinations(known, n)):
            if (value := naive_credibility(rows, y, dict(part), label, form)) >= least:
                credible[part, label] = value
    expected = {
        f"IF {' AND '.join(f'{chr(97 + a)} = {v}' for a, v in part)} THEN class = {label}": value
        for (part, label), value in credible.items()
        if not any(set(other) < set(part) for other, own in credible if own == label)
    }
    model = FuzzyRuleClassifier(credibility=form, min_credibility=least, search="all")
    assert credibilities(model.fit(oracles.frame(rows), y)) == pytest.approx(expected)


@quiet
@given(
    seeds,
    st.integers(1, 60),
    st.text("nw", min_size=1, max_size=4),
    st.sampled_from(["mean", "product"]),
    st.sampled_from([None, 0, 0.8]),
    st.sampled_from([FuzzySimilarity("observed"), FuzzyCloseness()]),
)
def test_rules_keep_their_promises(seed, n_rows, kinds, form, least, relation):
    rows, y = oracles.random_rows(seed, n_rows, kinds, [None, Gap.LOST, Gap.NOT_APPLICABLE])
    X = oracles.frame(rows)
    model = FuzzyRuleClassifier(relation, credibility=form, min_credibility=least, max_length=2)
    degrees, scores = model.fit(X, y).degrees(X), model.scores(X) * 0
    for rule, (_, support) in zip(model.rules_, degrees.items(), strict=True):
        (label,), credibility = rule.conclusion[0].values, rule.measures["credibility"]
        assert 1 <= len(rule.premise) <= 2
        assert credibility >= (least or 0) - 1e-9
        assert rule.measures["strength"] == pytest.approx(support[np.equal(y, label)].sum())
        if form == "mean":
            assert credibility == pytest.approx(rule.measures["strength"] / support.sum())
        scores[label] = np.maximum(scores[label], support * credibility)
    np.testing.assert_allclose(model.scores(X), scores)
    for row, why in model.explain(X).iterrows():
        if why.basis == "rules":
            assert scores.loc[row, why.prediction] == pytest.approx(scores.loc[row].max())
            assert why.because.endswith(f"= {why.prediction}")
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_numbers_meet_the_users_terms_by_degrees():
    X = pd.DataFrame({"age": [20, 25, 30, 60, 65, 70]})
    terms = {"age": {"young": (None, None, 30, 50), "old": (40, 60, None, None)}}
    model = FuzzyRuleClassifier(terms=terms).fit(X, ["well"] * 3 + ["ill"] * 3)
    assert "IF age is old THEN class = ill" in str(model.rules_)
    assert "age is old: not at all up to 40, fully from 60" in str(model.rules_)
    new = pd.DataFrame({"age": [42, 99, None, Gap.NOT_APPLICABLE]})
    np.testing.assert_allclose(model.scores(new), [[0.1, 0.4], [1, 0], [0.5, 0.5], [0, 0]])
    assert model.explain(new).could_change.tolist() == [[], [], ["age"], []]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("terms", ["mdl", "quantile", "cmeans"])
@pytest.mark.parametrize("scale", [1e-310, 1, 1.7e308])
def test_the_scale_of_a_column_does_not_matter(scale, terms):
    X, y = np.linspace(-1, 1, 40)[:, None] * scale, np.repeat([0, 1], 20)
    model = FuzzyRuleClassifier(terms=terms, n_terms=2).fit(X, y)
    assert model.predict(X[[0, 15, 24, 39]]).tolist() == [0, 0, 1, 1]


def test_a_tie_goes_to_the_rule_that_covers_more_of_its_class():
    X = pd.DataFrame({"a": list("ppqqzzz"), "b": list("zzzzrrr")})
    model = FuzzyRuleClassifier(min_credibility=1, search="all").fit(X, list("AAAABBB"))
    assert model.predict(pd.DataFrame({"a": ["p"], "b": ["r"]})).tolist() == ["B"]


@pytest.mark.parametrize("form", ["mean", "product"])
def test_the_default_threshold_adapts_where_a_fixed_one_admits_nothing(form):
    rng = np.random.default_rng(0)
    complete = pd.DataFrame(rng.choice(list("uv"), (400, 2)), columns=["a", "b"])
    X, y = complete.mask(rng.random((400, 2)) < 0.1), complete.a
    with pytest.warns(DataWarning, match="No rule is credible"):
        assert "0 rules" in str(FuzzyRuleClassifier(**PUBLISHED).fit(X, y).rules_)
    assert FuzzyRuleClassifier(credibility=form).fit(X, y).score(complete, y) == 1


def test_no_rule_applies():
    X = pd.DataFrame({"sky": ["sun", "sun", "rain"]})
    model = FuzzyRuleClassifier().fit(X, ["go", "go", "stay"])
    why = model.explain(pd.DataFrame({"sky": ["fog", None, "rain"]}))
    assert why.prediction.tolist() == ["go", "go", "stay"]
    assert why.basis.tolist() == ["fallback", "fallback", "rules"]


def test_row_order_changes_no_rule():
    data = datasets.load("breast-w")
    forwards, backwards = (
        credibilities(FuzzyRuleClassifier().fit(data.X[::step], data.y[::step])) for step in (1, -1)
    )
    assert forwards == pytest.approx(backwards)


def test_an_exponential_search_is_refused():
    X = pd.DataFrame([["u"] * 35, ["v"] * 35])
    with pytest.raises(LimitError, match="max_length"):
        FuzzyRuleClassifier(search="all").fit(X, [0, 1])


@pytest.mark.parametrize(
    ("k", "no", "yes"),
    [
        (1, [0.33968254, 0.71587302, 0.52777778], [0.28412698, 0.66031746, 0.47222222]),
        (3, [0.36957672, 0.6489418, 0.50925926], [0.3510582, 0.63042328, 0.49074074]),
    ],
)
def test_nearest_neighbours_of_the_six_rows(k, no, yes):
    model = FuzzyRoughClassifier(n_neighbors=k).fit(*oracles.six_rows())
    new = pd.DataFrame({"a": [0], "b": [-0.1], "c": [-0.2]})
    found = np.vstack([*model.approximations(new), model.predict_proba(new)])
    np.testing.assert_allclose(found.T, [no, yes], atol=1e-8)


@quiet
@given(
    seeds,
    st.integers(1, 80),
    st.text("nw", min_size=1, max_size=3),
    st.tuples(
        st.sampled_from(["triangle", "range", "gaussian"]),
        st.sampled_from(list(oracles.T_NORMS)),
        st.sampled_from(["expected", "match", "differ"]),
    ),
    st.sampled_from(list(oracles.WEIGHTS)),
)
def test_new_rows_are_approximated_on_the_training_scale(seed, n_rows, kinds, options, owa):
    rows, y = oracles.random_rows(seed, n_rows, kinds)
    new, _ = oracles.random_rows(seed + 1, 5, kinds, [None, Gap.NOT_APPLICABLE])
    new.append([40.5 if kind == "n" else "unseen" for kind in kinds])
    model = FuzzyRoughClassifier(FuzzyCloseness(*options), 4, owa).fit(oracles.frame(rows), y)
    expected = oracles.approximations(oracles.closeness(rows, *options, new), y, owa=owa, k=4)
    np.testing.assert_allclose(model.approximations(oracles.frame(new)), expected, atol=1e-12)


@pytest.mark.parametrize("learner", [FuzzyRuleClassifier, FuzzyRoughClassifier])
class TestBothLearners:
    def test_contract(self, learner):
        check_contract(learner())

    @pytest.mark.parametrize("name", ["vote", "breast-w"])
    def test_accuracy(self, learner, name):
        data = datasets.load(name)
        assert cross_val_score(learner(), data.X, data.y, cv=3).mean() > 0.9

    def test_one_class(self, learner):
        model = learner().fit([[1], [2]], ["no", "no"])
        assert model.predict([[5]]).tolist() == ["no"]
        np.testing.assert_allclose(model.predict_proba([[1], [np.nan]]), 1)

    def test_an_empty_column_and_categories_in_another_order(self, learner):
        X = pd.DataFrame({"colour": ["red", "red", "blue"], "b": np.nan})
        with pytest.warns(DataWarning, match="'b'"):
            model = pickle.loads(pickle.dumps(learner().fit(X, ["hot", "hot", "cold"])))
        new = pd.DataFrame({"colour": ["blue", "green", None, "red"], "b": ["u", None, None, "v"]})
        assert model.predict(new).tolist() == ["cold", "hot", "hot", "hot"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (FuzzyRuleClassifier("tolerance"), "need a graded relation"),
        (FuzzyRuleClassifier(credibility="sum"), "credibility must be"),
        (FuzzyRuleClassifier(min_credibility=2), "min_credibility must be"),
        (FuzzyRuleClassifier(search="best"), "search must be"),
        (FuzzyRuleClassifier(max_length=0), "max_length must be"),
        (FuzzyRuleClassifier(n_terms=9), "n_terms must be"),
        (FuzzyRoughClassifier("fuzzy-similarity"), "need distances"),
        (FuzzyRoughClassifier(n_neighbors=0), "n_neighbors must be"),
        (FuzzyRoughClassifier(owa="flat"), "owa must be"),
    ],
)
def test_bad_options(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*oracles.six_rows())
