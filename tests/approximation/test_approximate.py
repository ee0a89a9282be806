from fractions import Fraction
from math import prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incomplete import DataWarning, InputError, datasets
from incomplete.approximation import approximate
from incomplete.relations import FuzzySimilarity, Indiscernibility
from tests import naive
from tests.strategies import CRISP, as_sets, frame, tables
from tests.worked import EXAMPLES, frame_of, rows_in, worked

pytestmark = pytest.mark.filterwarnings("ignore::incomplete.DataWarning")
KINDS = ["singleton", "subset", "concept"]
SETTINGS = {
    "approximations": ("tolerance", "singleton"),
    "tolerance_approximations": ("tolerance", "singleton"),
    "similarity_approximations": ("similarity", "singleton"),
    "limited_tolerance_approximations": ("limited-tolerance", "singleton"),
    "block_approximations": ("tolerance", "blocks"),
    **{f"{kind}_approximations": ("characteristic", kind) for kind in KINDS},
}


def sets_of(result):
    return {
        c: {"lower": rows_in(result.lower[c]), "upper": rows_in(result.upper[c])}
        for c in result.lower
    }


@pytest.mark.parametrize(
    ("name", "key"), [(name, key) for name in EXAMPLES for key in SETTINGS if key in EXAMPLES[name]]
)
def test_worked_approximations(name, key):
    assert sets_of(approximate(*frame_of(name), *SETTINGS[key])) == EXAMPLES[name][key]


@worked("approximation_of_good")
def test_the_cars(X, y, expected):
    result = approximate(X, y)
    assert sets_of(result)["good"] == expected
    assert result.quality == Fraction(EXAMPLES["kryszkiewicz_cars"]["quality"])
    assert rows_in(result.boundary["good"]) == [4, 5, 6]
    assert result.accuracy.to_dict() == {"excellent": 0, "good": 0.4, "poor": 1}


@worked("concept_approximation_of_low")
def test_attribute_concept_gaps(X, y, expected):
    assert sets_of(approximate(X, y, "characteristic", "concept"))["low"] == expected


@worked("tolerance_quality")
def test_quality(X, y, expected):
    assert approximate(X, y).quality == pytest.approx(float(Fraction(expected)))


@worked("generalised_decision")
def test_generalised_decisions(X, y, expected):
    assert approximate(X, y).generalised_decisions.map(sorted).tolist() == expected


@worked("concept_probabilistic")
def test_probabilistic_approximations(X, y, expected):
    for alpha, sets in expected.items():
        lower = approximate(X, y, "characteristic", "concept", alpha=float(Fraction(alpha))).lower
        assert {label: rows_in(lower[label]) for label in lower} == sets


@worked("vprs_on_Headache_only")
def test_variable_precision(X, y, expected):
    for beta, sets in expected.items():
        assert sets_of(approximate(X[["Headache"]], y, beta=float(Fraction(beta)))) == sets


@worked("by_attribute_subset")
def test_indiscernibility_on_each_subset(X, y, expected):
    for columns, values in expected.items():
        result = approximate(X[list(columns)], y, Indiscernibility())
        matrix = Indiscernibility().matrix(X[list(columns)])
        assert {str(x): rows_in(row) for x, row in matrix.iterrows()} == values["classes"]
        assert sets_of(result) == values["approximations"]
        assert result.quality == pytest.approx(float(Fraction(values["quality"])))


@worked("valued_approximability_per_object")
def test_valued_approximations(X, y, expected):
    result = approximate(X, y, FuzzySimilarity())
    for label, degrees in expected.items():
        np.testing.assert_allclose(result.lower[label], degrees["lower"], atol=1e-8)
        np.testing.assert_allclose(result.upper[label], degrees["upper"], atol=1e-8)


@worked("valued_approximability_of_object_1")
def test_the_published_degrees_of_row_1(X, y, expected):
    result = approximate(X, y, FuzzySimilarity())
    for label, degrees in expected.items():
        assert {end: getattr(result, end).loc[1, label] for end in degrees} == pytest.approx(
            degrees
        )


@given(tables())
def test_valued_approximations_are_products_over_the_matrix(table):
    X, classes = frame(table[0]), table[1]
    result, matrix = approximate(X, classes, FuzzySimilarity()), FuzzySimilarity().matrix(X)
    for label in result.lower:
        for x, row in enumerate(matrix.to_numpy()):
            apart = [
                [1 - r for r, d in zip(row, classes, strict=True) if (d == label) == inside]
                for inside in (0, 1)
            ]
            assert result.lower[label][x] == pytest.approx(prod(apart[0]))
            assert result.upper[label][x] == pytest.approx(1 - prod(apart[1]))


@pytest.mark.parametrize("name", CRISP)
@given(tables(), st.sampled_from(KINDS), st.sampled_from([0, Fraction(1, 3), Fraction(1, 4)]))
def test_approximations_match_their_definitions(name, table, kind, beta):
    rows, classes = table
    result = approximate(frame(rows), classes, name, kind, beta=float(beta))
    near = naive.neighbourhoods(name, rows, classes)
    for label, lower, upper in zip(
        result.lower, as_sets(result.lower.T), as_sets(result.upper.T), strict=True
    ):
        concept = {x for x, d in enumerate(classes) if d == label}
        assert lower == naive.gather(near, concept, kind, lambda k, n: k >= (1 - beta) * n)
        assert upper == naive.gather(near, concept, kind, lambda k, n: k > beta * n)
        assert beta or lower <= concept <= upper


@given(tables(n_classes=2), st.sampled_from(CRISP))
def test_duality(table, name):
    result = approximate(frame(table[0]), table[1], name)
    if result.lower.shape[1] == 2:
        assert result.upper["c0"].equals(~result.lower["c1"])


@given(tables(), st.sampled_from(CRISP), st.sampled_from(KINDS))
def test_row_order_changes_nothing(table, name, kind):
    X, y = frame(table[0]), np.array(table[1])
    forwards, backwards = approximate(X, y, name, kind), approximate(X[::-1], y[::-1], name, kind)
    assert forwards.lower.equals(backwards.lower[::-1])
    assert forwards.upper.equals(backwards.upper[::-1])


def test_a_row_with_nothing_known_is_named_as_the_cause():
    vote = datasets.load("vote")
    with pytest.warns(DataWarning, match=r"'democrat': nothing is known in 1 row \(index 248\)"):
        result = approximate(vote.X, vote.y, "tolerance")
    assert not result.lower["democrat"].any()
    assert "nothing is known" in str(result)


@pytest.mark.parametrize(
    "options",
    [
        {"kind": "other"},
        {"alpha": 0},
        {"alpha": 2},
        {"beta": 0.5},
        {"relation": "fuzzy-similarity", "beta": 0.1},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=list(options)[-1]):
        approximate([[1], [2]], ["a", "b"], **options)
