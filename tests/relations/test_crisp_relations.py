from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from incomplete import Gap, InputError, LimitError
from incomplete.approximation import approximate, find_reduct
from incomplete.relations import (
    Characteristic,
    FuzzySimilarity,
    Indiscernibility,
    LimitedTolerance,
    Relation,
    Similarity,
    Tolerance,
    consistent_blocks,
)
from incomplete.relations.names import as_relation
from incomplete.rules import LEM2Classifier
from tests import naive
from tests.strategies import CRISP, as_sets, frame, tables
from tests.worked import rows_in, worked


def listed(matrix):
    return [rows_in(row) for _, row in matrix.iterrows()]


def as_floats(fractions):
    return np.array([[float(Fraction(cell)) for cell in row] for row in fractions])


@worked("tolerance_classes")
def test_tolerance_classes(X, y, expected):
    assert listed(Tolerance().matrix(X)) == expected


@worked("similar_to")
def test_the_rows_that_x_is_similar_to(X, y, expected):
    assert listed(Similarity().matrix(X)) == expected


@worked("similar_from")
def test_the_rows_similar_to_x(X, y, expected):
    assert listed(Similarity().matrix(X, inverse=True)) == expected


@worked("limited_tolerance_classes")
def test_limited_tolerance_classes(X, y, expected):
    assert listed(LimitedTolerance().matrix(X)) == expected


@worked("characteristic_sets")
def test_characteristic_sets(X, y, expected):
    assert listed(Characteristic().matrix(X, y)) == expected


@worked("maximal_consistent_blocks")
def test_consistent_blocks(X, y, expected):
    assert consistent_blocks(X) == expected
    assert sorted(map(sorted, nx.find_cliques(Tolerance().graph(X)))) == expected


@worked("valued_tolerance_matrix")
def test_valued_tolerance(X, y, expected):
    np.testing.assert_allclose(FuzzySimilarity().matrix(X), as_floats(expected))


@worked("valued_tolerance_matrix_both_missing_1_over_V")
def test_valued_tolerance_with_the_true_chance_of_agreement(X, y, expected):
    matrix = FuzzySimilarity(both_missing="agreement").matrix(X)
    np.testing.assert_allclose(matrix, as_floats(expected))


@worked("matrix_if_domains_are_inferred_from_the_data")
def test_valued_tolerance_without_declared_domains(X, y, expected):
    np.testing.assert_allclose(FuzzySimilarity().matrix(X.astype(object)), as_floats(expected))


def test_observed_frequencies():
    matrix = FuzzySimilarity("observed", "agreement").matrix(
        [["a"], ["a"], ["a"], ["b"], [None], [None]]
    )
    np.testing.assert_allclose(matrix.loc[4], [0.75, 0.75, 0.75, 0.25, 1, 0.625])


@pytest.mark.parametrize("name", CRISP)
@given(tables())
def test_relations_match_their_definitions(name, table):
    rows, classes = table
    matrix = as_relation(name).matrix(frame(rows), classes)
    assert as_sets(matrix) == naive.neighbourhoods(name, rows, classes)


@given(tables(gaps=()))
def test_relations_agree_on_complete_data(table):
    X = frame(table[0])
    for name in CRISP:
        assert as_relation(name).matrix(X).equals(Indiscernibility().matrix(X))


@given(tables(gaps=("?",)))
def test_characteristic_spans_similarity_and_tolerance(table):
    X = frame(table[0]).replace({Gap.LOST: None})
    similar, tolerant = Similarity().matrix(X), Tolerance().matrix(X)
    assert (similar <= tolerant).all(axis=None)
    assert Characteristic(Gap.LOST).matrix(X).equals(similar)
    assert Characteristic(Gap.DO_NOT_CARE).matrix(X).equals(tolerant)
    assert Characteristic(columns=dict.fromkeys(X, Gap.DO_NOT_CARE)).matrix(X).equals(tolerant)


def test_a_graph_is_directed_only_where_it_must_be():
    X = pd.DataFrame({"a": ["u", None, "v"]}, index=list("pqr"))
    assert sorted(Similarity().graph(X).edges) == [("q", "p"), ("q", "r")]
    assert not Tolerance().graph(X).is_directed()
    assert FuzzySimilarity().graph(X).edges["p", "q"]["weight"] == 0.5


class Shades(Relation):
    def relates(self, x, y):
        reds = [(each.value == "red") | (each.value == "crimson") for each in (x, y)]
        return x.equals(y) | (reds[0] & reds[1]) | x.missing | y.missing


@pytest.mark.filterwarnings("ignore::incomplete.DataWarning")
def test_a_users_relation_drives_every_engine():
    X = pd.DataFrame({"ink": ["red", "crimson", "blue", "red"], "lid": ["y", "n", "n", "y"]})
    y = ["a", "b", "c", "a"]
    assert approximate(X[["ink"]], y, Shades()).lower.sum().tolist() == [0, 0, 1]
    assert find_reduct(X, y, Shades()) == ["ink", "lid"]
    rules = LEM2Classifier(Shades()).fit(X, y).rules_
    assert "IF lid = n AND ink in {red, crimson} THEN class = b" in list(map(str, rules))


class Never(Relation):
    def relates(self, x, y):
        return x.equals(y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: Characteristic(columns={"wieght": Gap.LOST}).matrix(X), "wieght.*weight"),
        (lambda X: Characteristic(Gap.ATTRIBUTE_CONCEPT).matrix(X), "need the classes"),
        (lambda X: Never().matrix(X), "every cell to itself"),
        (lambda X: consistent_blocks(X, "similarity"), "symmetric"),
        (lambda X: as_relation("tolerence"), "Did you mean 'tolerance'"),
        (lambda X: as_relation(Tolerance), "such as Tolerance()"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call(pd.DataFrame({"weight": [1, None]}))


def test_too_many_blocks_are_refused():
    # Each column makes three rows differ, and a block takes one of each three: 3**12.
    X = np.where(np.eye(12).repeat(3, axis=0), np.arange(36)[:, None], np.nan)
    with pytest.raises(LimitError, match="over 200,000 consistent blocks"):
        consistent_blocks(X)


def test_a_huge_matrix_is_refused():
    with pytest.raises(LimitError, match="20,000"):
        Tolerance().matrix(np.zeros((20_001, 1)))


def test_a_subclass_with_its_own_relates_inherits_no_promise():
    class WithinOne(Tolerance):
        def relates(self, x, y):
            return (abs(x.number - y.number) <= 1) | x.missing | y.missing

    assert WithinOne().matrix(pd.DataFrame({"a": range(100)})).loc[50].sum() == 3


@pytest.mark.parametrize(("is_graded", "at_gaps"), [(False, 0.5), (True, 2), (True, float("nan"))])
def test_degrees_out_of_range_are_refused(is_graded, at_gaps):
    class Careless(Relation):
        graded = is_graded

        def relates(self, x, y):
            return np.where(x.known & y.known, x.equals(y), at_gaps)

    with pytest.raises(InputError, match=f"gives {at_gaps} for two cells of 'a'"):
        Careless().matrix(pd.DataFrame({"a": [1, None]}))
