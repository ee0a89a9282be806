from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline

from incomplete import InputError, LimitError, datasets
from incomplete.approximation import (
    ReductSelector,
    all_reducts,
    approximate,
    core,
    discernibility,
    find_reduct,
    partitions,
)
from incomplete.relations import Relation
from incomplete.rules import LEM2Classifier
from tests import naive
from tests.contract import check_contract
from tests.strategies import MONOTONE, frame, tables
from tests.worked import worked

pytestmark = pytest.mark.filterwarnings("ignore::incomplete.DataWarning")
KEEPS = st.sampled_from(["lower", "decisions", "neighbourhoods"])


@worked("decision_reducts")
def test_decision_reducts(X, y, expected):
    assert all_reducts(X, y) == expected
    assert find_reduct(X, y) in expected


@worked("information_system_reducts")
def test_reducts_without_classes(X, y, expected):
    assert all_reducts(X) == expected


@worked("object_reducts")
def test_reducts_of_one_row(X, y, expected):
    assert [all_reducts(X, y, row=row) for row in X.index] == expected


@worked("tolerance_reducts_keeping_lower_approximations")
def test_tolerance_reducts_of_lower_approximations(X, y, expected):
    assert all_reducts(X, y, preserve="lower") == expected


@worked("similarity_reducts_keeping_lower_approximations")
def test_similarity_reducts(X, y, expected):
    assert all_reducts(X, y, "similarity") == expected
    assert core(X, y, "similarity") == ["c1", "c4"]


@pytest.mark.parametrize("name", MONOTONE)
@given(tables(max_rows=10, max_columns=5), KEEPS)
def test_reducts_match_their_definition(name, table, keep):
    rows, classes = table
    X, columns = frame(rows), range(len(rows[0]))
    whole = naive.kept(name, rows, classes, keep, columns)
    reducts = naive.minimal_sets(
        columns, lambda B: naive.kept(name, rows, classes, keep, B) == whole
    )
    assert all_reducts(X, classes, name, preserve=keep) == [sorted(each) for each in reducts]
    assert all_reducts(X, classes, name, preserve=keep, max_length=2) == [
        sorted(each) for each in reducts if len(each) <= 2
    ]
    assert set(find_reduct(X, classes, name, preserve=keep)) in reducts
    assert set(core(X, classes, name, preserve=keep)) == set.intersection(*reducts)
    of_row = naive.minimal_sets(
        columns, lambda B: naive.kept(name, rows, classes, keep, B)[0] == whole[0]
    )
    assert all_reducts(X, classes, name, preserve=keep, row=0) == [sorted(each) for each in of_row]


@pytest.mark.parametrize("rows_a_check", [0.1, 3])
@given(tables(max_rows=30, max_columns=6), st.sampled_from(MONOTONE), KEEPS, st.integers(1, 6))
def test_checking_would_be_reducts_finds_what_all_pairs_do(rows_a_check, table, name, keep, most):
    job = partial(all_reducts, frame(table[0]), table[1], name, preserve=keep, max_length=most)
    with patch.multiple(discernibility, _FIRST_ROWS=1, _ROWS_A_CHECK=rows_a_check):
        by_checks = job()
    assert by_checks == job()


@pytest.mark.parametrize("name", ["tolerance", "similarity"])
@pytest.mark.parametrize("epsilon", [0, 0.05])
def test_a_reduct_of_a_long_table_with_many_gaps(name, epsilon):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 3, (1500, 9)))
    y = (X[0] + X[1] + X[2]) % 3
    X = X.mask(rng.random(X.shape) < [0, 0.02, 0.02, *[0.6] * 6])

    def lost(columns):
        return (approximate(X, y, name).lower != approximate(X[columns], y, name).lower).any(axis=1)

    reduct = find_reduct(X, y, name, preserve="lower", epsilon=epsilon)
    assert lost(reduct).mean() <= epsilon
    assert all(lost([b for b in reduct if b != a]).mean() > epsilon for a in reduct)


@given(tables(max_columns=6), st.sampled_from(MONOTONE), KEEPS)
def test_an_approximate_reduct_is_minimal_within_its_allowance(table, name, keep):
    rows, classes = table
    whole = naive.kept(name, rows, classes, keep, None)

    def good(columns):
        now = naive.kept(name, rows, classes, keep, columns)
        return sum(a != b for a, b in zip(now, whole, strict=True)) <= len(rows) / 4

    reduct = set(find_reduct(frame(rows), classes, name, preserve=keep, epsilon=0.25))
    assert good(reduct)
    assert not any(good(reduct - {a}) for a in reduct)


@pytest.mark.parametrize("rate", [0, 0.05])
def test_columns_of_many_values(rate):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 700, (3000, 9))).mask(rng.random((3000, 9)) < rate)
    y = rng.integers(0, 2, len(X))
    reduct = find_reduct(X, y)
    assert approximate(X[reduct], y).quality == 1
    assert reduct in all_reducts(X, y)


@given(tables(gaps=(), max_rows=60, max_columns=6), KEEPS)
def test_counting_pairs_chooses_as_splitting_does(table, keep):
    job = partial(find_reduct, frame(table[0]), table[1], preserve=keep)
    with patch.object(partitions, "_MANY_ROWS", 0):
        by_counting = job()
    assert by_counting == job()


def test_an_exponential_answer_is_refused():
    # Row k differs from the last in three columns of its own: 3**15 reducts.
    X = np.vstack([np.eye(15).repeat(3, axis=1), np.zeros(45)])
    with pytest.raises(LimitError, match=r"100,000.*max_length"):
        all_reducts(X, [0] * 15 + [1])
    with pytest.raises(LimitError, match="64 columns"):
        all_reducts(np.eye(65), [0] * 64 + [1])


def test_limited_tolerance_has_no_reducts():
    with pytest.raises(InputError, match="no reducts"):
        find_reduct([[1], [2]], [0, 1], "limited-tolerance")


def test_reducts_heed_a_relations_last_word():
    class OneSlip(Relation):
        def relates(self, x, y):
            return x.known | y.known | x.missing

        def admits(self, table, x, y):
            return (table.codes[:, x] != table.codes[:, y]).sum(axis=0) <= 1

    X = pd.DataFrame({"a": [0, 0], "b": [0, 1], "c": [0, 1]})
    assert find_reduct(X, [0, 1], OneSlip()) == core(X, [0, 1], OneSlip()) == ["b", "c"]
    with pytest.raises(InputError, match="admits"):
        all_reducts(X, [0, 1], OneSlip())


def test_the_selector_keeps_dtypes_in_a_pipeline():
    data = datasets.load("labor")
    pipeline = make_pipeline(ReductSelector("similarity"), LEM2Classifier()).fit(data.X, data.y)
    reduct = find_reduct(data.X, data.y, "similarity")
    assert pipeline[0].transform(data.X).equals(data.X[reduct])
    assert pipeline.score(data.X, data.y) > 0.9


def test_the_selector_keeps_the_contract():
    check_contract(ReductSelector())
