"""The forms that baskets come in, and rules that are scored on other rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from incomplete import InputError, datasets
from incomplete.associations import (
    Base,
    association_rules,
    cascade_rules,
    frequent_itemsets,
    fuzzy_rules,
    guha_rules,
)

BASKETS = [[1, 2], [1, 3], [2, 1], [2]]


@pytest.mark.parametrize("form", [np.array, pd.Series, pd.array, pd.Index, pd.Categorical, set])
def test_a_basket_is_any_collection(form):
    found = frequent_itemsets([BASKETS[0], *map(form, BASKETS[1:])], 0.5).to_frame()
    assert dict(found.to_numpy()) == {
        frozenset({1}): 0.75,
        frozenset({2}): 0.75,
        frozenset({1, 2}): 0.5,
    }


def test_records_are_not_read_as_baskets_of_their_keys():
    with pytest.raises(InputError, match="DataFrame"):
        frequent_itemsets([{"a": 1, "b": 0}, {"a": 0, "b": 0}])


def test_marks_with_gaps_in_place_of_zeros_are_not_all_read_as_present():
    X = pd.DataFrame({"a": [1, None, None, None], "b": [None, 1, 1, 1]})
    with pytest.raises(InputError, match="pessimistic"):
        frequent_itemsets(X, one_hot=True)
    found = frequent_itemsets(X, support="pessimistic", one_hot=True)
    assert found.to_frame().support.tolist() == [0.25, 0.75]


def test_rules_about_baskets_are_scored_on_baskets():
    rules = association_rules(BASKETS, 0.5, 0.5, consequent=2)
    others = pd.Series([[1, 2, 9], [1], [], [1, 1, 0]], list("wxyz"))
    matrix = csr_array([[0, 1, 1], [0, 1, 0], [0, 0, 0], [1, 1, 0]])
    for X in others, others.tolist(), matrix:
        assert rules.score(X).measures[["sure", "sure_right"]].to_numpy().tolist() == [[3, 1]]
    assert rules.matches(others)[1].to_dict() == {"w": True, "x": True, "y": False, "z": True}
    assert rules.score([[7]]).measures.sure.tolist() == [0]
    assert len(rules[:0].score(others)) == 0


@pytest.mark.parametrize(
    "mine",
    [association_rules, fuzzy_rules, cascade_rules, lambda X: guha_rules(X, quantifiers=[Base(9)])],
)
def test_scored_rules_print_their_new_counts_apart(mine):
    X = datasets.load("vote").X.iloc[:, 2:6]
    rules = mine(X)
    scored = rules.score(X[:50])[:1]
    assert "scored" not in str(rules)
    assert f"of the 50 scored: {scored.measures.sure.iloc[0]} rows surely" in str(scored)


def test_a_confidence_of_one_is_not_lost_to_rounding():
    labor = datasets.load("labor")
    measures = association_rules(labor.X.assign(same="x"), max_length=2, consequent="same").measures
    assert set(measures.confidence) == {1}
