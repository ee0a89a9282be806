import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incomplete import Gap, InputError
from incomplete.ruleset import IsTerm
from incomplete.table import encode
from incomplete.table.fuzzification import Fuzzifier
from incomplete.table.terms import Term, terms_of, with_unions
from tests.contract import check_contract

columns = st.lists(st.integers(-30, 30).map(lambda n: n / 10), min_size=2, max_size=40).filter(
    lambda values: len(set(values)) > 1
)
methods = st.sampled_from(["quantile", "cmeans"])


def one_column(values):
    return encode(pd.DataFrame({"a": values}))


def test_quantile_terms_peak_at_the_medians_of_the_thirds():
    assert terms_of(one_column(range(1, 10)))["a"] == (
        Term("low", (None, None, 2, 5)),
        Term("medium", (2, 5, 5, 8)),
        Term("high", (5, 8, None, None)),
    )


def test_a_column_that_is_nearly_all_zero_still_has_two_terms():
    assert list(map(str, terms_of(one_column([0] * 97 + [4, 5, 6]))["a"])) == [
        "low: fully up to 0, not at all from 5",
        "high: not at all up to 0, fully from 5",
    ]


def test_cmeans_finds_clusters_of_unequal_size_and_leaves_the_global_seed_alone():
    values = np.repeat([0, 10, 30], [5000, 2500, 1500]) + np.linspace(-1, 1, 9000)
    before = np.random.get_state()[1].copy()
    medium = terms_of(one_column(values), "cmeans")["a"][1]
    assert medium.corners == pytest.approx((0, 10, 10, 30), abs=1)
    assert (np.random.get_state()[1] == before).all()


def test_mdl_terms_cross_at_the_cut_and_fall_back_on_quantiles():
    X = pd.DataFrame({"a": [0, 0, 0, 8, 12, 30, 30, 30], "b": [1, 2, 3, 4] * 2})
    terms = Fuzzifier("mdl").fit(X, list("nnnnyyyy")).terms_
    assert terms["a"] == (Term("low", (None, None, 5, 15)), Term("high", (5, 15, None, None)))
    assert terms["b"] == Fuzzifier().fit(X).terms_["b"]


def test_mdl_terms_keep_the_six_cuts_that_save_most():
    classes = np.repeat(np.arange(9), [10, *[100] * 7, 10])
    terms = Fuzzifier("mdl").fit(np.arange(720)[:, None], classes).terms_["x0"]
    crossings = [(term.corners[2] + term.corners[3]) / 2 for term in terms[:-1]]
    assert crossings == pytest.approx([110, 210, 310, 410, 510, 610], abs=2)


def test_a_union_is_the_sum_of_its_terms():
    table = one_column(range(30))
    degrees = {t.name: t.degrees(*table.column("a")) for t in with_unions(terms_of(table)["a"])}
    np.testing.assert_allclose(degrees["at most medium"], degrees["low"] + degrees["medium"])
    np.testing.assert_allclose(degrees["at least medium"], degrees["high"] + degrees["medium"])


@given(columns, methods, st.integers(2, 7))
def test_memberships_of_a_known_value_sum_to_one(values, method, n_terms):
    model = Fuzzifier(method, n_terms).fit(pd.DataFrame({"a": values}))
    result = model.transform(pd.DataFrame({"a": [*values, -99, 99]}))
    assert 2 <= result.shape[1] <= n_terms
    assert result.columns.is_unique
    np.testing.assert_allclose(result.sum(axis=1), 1)


@given(columns, methods)
def test_the_condition_is_sure_where_membership_reaches_a_half(values, method):
    table = one_column([*values, None, Gap.NOT_APPLICABLE])
    for term in terms_of(table, method)["a"]:
        condition = IsTerm("a", term.name, term.corners)
        reached = (condition.degrees(table)[:-2] > 0.5 - 1e-9).tolist()
        assert condition.sure(table).tolist() == [*reached, False, False]
        assert condition.possible(table).tolist() == [*reached, True, False]
        assert str(condition) == f"a is {term.name}"


@pytest.mark.parametrize(
    ("corners", "degrees"),
    [
        ((0, 10, 20, 40), [0, 0.5, 1, 1, 0.5, 0]),
        ((0, 10, 50), [0, 0.5, 1, 0.75, 0.5, 0]),
        ((None, None, 10, 50), [1, 1, 1, 0.75, 0.5, 0]),
        ((0, 20, np.inf), [0, 0.25, 0.5, 1, 1, 1]),
        ((10, 10, 20, 20), [0, 0, 1, 1, 0, 0]),
        ((None, None, -20, -10), [0] * 6),
    ],
)
def test_given_terms_and_gaps(corners, degrees):
    X = pd.DataFrame({"a": [-5, 5, 10, 20, 30, 99, None, *Gap], "b": "u"})
    result = Fuzzifier({"a": {"mine": corners}}).fit_transform(X)
    assert result.columns.tolist() == ["a is mine", "b"]
    assert result["a is mine"].tolist() == [*degrees, 0.5, 0.5, 0.5, 0.5, 0]


@pytest.mark.parametrize("timezone", [None, "Asia/Tokyo"])
def test_terms_of_dates(timezone):
    table = one_column(pd.date_range("2020-01-01", periods=5, tz=timezone))
    (late,) = terms_of(table, {"a": {"late": ("2020-01-01", "2020-01-05", None)}})["a"]
    condition = IsTerm("a", late.name, late.corners)
    assert condition.degrees(table).tolist() == [0, 0.25, 0.5, 0.75, 1]
    assert condition.sure(table).tolist() == [False, False, True, True, True]


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("kmeans", "terms must be one of"),
        ({"wieght": "cmeans"}, "Did you mean 'weight'"),
        ({"sex": "cmeans"}, "'sex' is not numeric"),
        *(
            ({"weight": {"odd": corners}}, "three or four rising values")
            for corners in [
                (3, 2, 1),
                (1, 2),
                (1, None, 2, 3),
                (None,) * 4,
                "abc",
                5,
                (np.nan,) * 3,
            ]
        ),
    ],
)
def test_bad_terms(terms, message):
    with pytest.raises(InputError, match=message):
        Fuzzifier(terms).fit(pd.DataFrame({"weight": [60, 80], "sex": ["f", "m"]}))


def test_contract():
    check_contract(Fuzzifier())
