from fractions import Fraction
from itertools import product
from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incomplete import InputError, LimitError
from incomplete.associations import (
    AboveAverage,
    Base,
    BelowAverage,
    ChiSquare,
    DoubleImplication,
    Equivalence,
    Fisher,
    FoundedImplication,
    LowerCriticalImplication,
    SimpleDeviation,
    UpperCriticalImplication,
)
from incomplete.associations.guha.deciding import decide
from incomplete.associations.guha.quantifiers import Own
from incomplete.associations.guha.tables import Ninefold, lift
from tests.associations.oracles import completions

SMALL = np.array(list(product(range(8), repeat=4))).T.copy()
HALF = Fraction(1, 2)


class MonotoneOwn(Own):
    monotone = True


def binomial(p, counts, r):
    return sum(comb(r, i) * p**i * (1 - p) ** (r - i) for i in counts)


def fisher(a, r, k, n):
    return Fraction(sum(comb(k, i) * comb(n - k, r - i) for i in range(a, r + 1)), comb(n, r))


# Each with its definition, in terms of the cells, the margins r and k, and the total n.
DEFINITIONS = {
    Base(3): lambda a, b, c, d, r, k, n: a >= 3,
    AboveAverage(0.1): lambda a, b, c, d, r, k, n: r * k > 0 and 10 * a * n >= 11 * r * k,
    AboveAverage(-0.3): lambda a, b, c, d, r, k, n: r * k > 0 and 10 * a * n >= 7 * r * k,
    BelowAverage(0.3): lambda a, b, c, d, r, k, n: r * k > 0 and 10 * a * n <= 7 * r * k,
    FoundedImplication(0.7): lambda a, b, c, d, r, k, n: r > 0 and 10 * a >= 7 * r,
    DoubleImplication(1 / 3): lambda a, b, c, d, r, k, n: a > 0 and 3 * a >= a + b + c,
    Equivalence(0.55): lambda a, b, c, d, r, k, n: n > 0 and 20 * (a + d) >= 11 * n,
    LowerCriticalImplication(0.5, 0.1875): (
        lambda a, b, c, d, r, k, n: binomial(HALF, range(a, r + 1), r) <= Fraction(3, 16)
    ),
    UpperCriticalImplication(0.7, 0.09): (
        lambda a, b, c, d, r, k, n: binomial(Fraction(7, 10), range(a + 1), r) > Fraction(9, 100)
    ),
    Fisher(0.05): lambda a, b, c, d, r, k, n: (
        a * d > b * c and fisher(a, r, k, n) <= Fraction(1, 20)
    ),
    ChiSquare(0.05): (
        lambda a, b, c, d, r, k, n: (
            a * d > b * c and n * (a * d - b * c) ** 2 >= 2.705543454 * r * k * (n - r) * (n - k)
        )
    ),
    SimpleDeviation(2.2): lambda a, b, c, d, r, k, n: a * d > 0 and 5 * a * d >= 11 * b * c,
}
OWN = [Own(lambda a, b, c, d: (a + 2 * c) % 5 > 0), MonotoneOwn(lambda a, b, c, d: a >= b * c)]
NINEFOLD = np.random.default_rng(0).poisson([3, 0.6, 1, 0.6, 1.5, 0.6, 1, 0.6, 3], (500, 9))
NINEFOLD[250:] = NINEFOLD[250:, [2, 1, 0, 5, 4, 3, 8, 7, 6]]
COMPLETIONS = [np.array(list(completions(nine))).T.copy() for nine in NINEFOLD.tolist()]


@pytest.mark.parametrize("quantifier", DEFINITIONS, ids=repr)
def test_every_small_table_against_the_definition(quantifier):
    definition = DEFINITIONS[quantifier]
    expected = [
        definition(a, b, c, d, a + b, a + c, a + b + c + d) for a, b, c, d in SMALL.T.tolist()
    ]
    assert quantifier.holds(*SMALL).tolist() == expected
    assert [quantifier(*table) for table in SMALL.T[::67]] == expected[::67]


def test_the_worked_table():
    table = np.array([[30], [10], [20], [40]])
    tests = DoubleImplication(0.5), Equivalence(0.7), SimpleDeviation(6), Fisher(), ChiSquare()
    measures = LowerCriticalImplication(0.6).measures(*table)
    for test in (*tests, AboveAverage(0.5), FoundedImplication(0.75)):
        assert test(30, 10, 20, 40)
        measures |= test.measures(*table)
    assert lift(*table) == 1.5
    assert {name: each[0] for name, each in measures.items()} == pytest.approx(
        {
            "double_implication": 0.5,
            "equivalence": 0.7,
            "odds_ratio": 6,
            "fisher_p": 4.154329353119576e-05,
            "chi_square": 50 / 3,
            "lower_critical_p": 0.035222480114168814,
        }
    )


def test_thresholds_are_exact_where_floats_are_not():
    big = 10**9
    assert SimpleDeviation(1)(big, big, big, big)
    assert not SimpleDeviation(1)(big + 1, big, big, big - 1)
    assert not FoundedImplication(0.7000000000000001)(7, 3, 0, 0)


def test_above_average_is_symmetric():
    a, b, c, d = SMALL
    assert (AboveAverage(0.5).holds(a, b, c, d) == AboveAverage(0.5).holds(a, c, b, d)).all()


def test_above_average_is_not_associational():
    assert [lift(a, 0, 0, 1) for a in (1, 2)] == [2, 1.5]
    assert AboveAverage(1)(1, 0, 0, 1)
    assert not AboveAverage(1)(2, 0, 0, 1)


@pytest.mark.parametrize("p", [-0.99, -0.5, 0, 0.25, 1])
def test_above_average_has_the_f_property(p):
    a, b, c, d = SMALL[:, (SMALL[1] >= SMALL[2] - 1) & (SMALL[2] >= 1)]
    holds = AboveAverage(p).holds
    assert (holds(a, b, c, d) <= holds(a, b + 1, c - 1, d)).all()
    assert (holds(a, c, b, d) <= holds(a, c - 1, b + 1, d)).all()


def test_the_exception_to_the_f_property_needs_an_illegal_p():
    assert lift(0, 1, 1, 3) == 0
    assert np.isnan(lift(0, 2, 0, 3))
    with pytest.raises(InputError, match="must be above -1"):
        AboveAverage(-1)


def test_critical_frequencies():
    a = [5, 10, 20, 30, 50]
    assert FoundedImplication(0.9).critical_frequencies(a).tolist() == [0, 1, 2, 3, 5]
    assert LowerCriticalImplication(0.7).critical_frequencies(a).tolist() == [-1, 0, 2, 5, 12]


@pytest.mark.parametrize(
    ("nine", "tables", "confidences"),
    [
        (
            (10, 1, 2, 1, 6, 1, 3, 0, 26),
            [(10, 2, 3, 26), (10, 7, 7, 26), (12, 2, 3, 33)],
            (0.5, 0.9),
        ),
        (
            (2, 0, 3, 0, 8, 0, 3, 0, 24),
            [(2, 3, 3, 24), (2, 7, 7, 24), (3, 3, 3, 31)],
            (2 / 13, 10 / 13),
        ),
    ],
)
def test_the_worked_nine_fold_tables(nine, tables, confidences):
    def reported(quantifier, gaps):
        _, table = decide(Ninefold(*np.array(nine)[:, None]), [quantifier], gaps)
        return tuple(cell[0] for cell in table)

    handlings = "deleting", "secured", "optimistic"
    assert [reported(AboveAverage(-0.5), gaps) for gaps in handlings] == tables
    implied = [reported(FoundedImplication(0.1), gaps) for gaps in handlings[1:]]
    assert tuple(a / (a + b) for a, b, _, _ in implied) == confidences


def check_against_all_completions(quantifiers):
    every = np.hstack(COMPLETIONS)
    starts = np.cumsum([0, *(each.shape[1] for each in COMPLETIONS[:-1])])
    passes = np.all([quantifier.holds(*every) for quantifier in quantifiers], axis=0)
    for gaps, join in ("secured", np.logical_and), ("optimistic", np.logical_or):
        rules, tables = decide(Ninefold(*NINEFOLD.T), quantifiers, gaps)
        assert rules.tolist() == np.flatnonzero(join.reduceat(passes, starts)).tolist()
        assert all(quantifier.holds(*tables).all() for quantifier in quantifiers)
        for rule, table in zip(rules, np.transpose(tables), strict=True):
            assert (table == COMPLETIONS[rule].T).all(axis=1).any()


@pytest.mark.parametrize("quantifier", [*DEFINITIONS, *OWN], ids=repr)
def test_secured_is_every_completion_and_optimistic_is_some(quantifier):
    check_against_all_completions([quantifier])
    check_against_all_completions([quantifier, Base(3)])


@settings(max_examples=40)
@given(st.lists(st.sampled_from([*DEFINITIONS, *OWN]), min_size=2, max_size=3))
def test_one_completion_must_pass_all_the_quantifiers(quantifiers):
    check_against_all_completions(quantifiers)


def test_too_many_completions_are_refused():
    with pytest.raises(LimitError, match="every filling"):
        decide(Ninefold(*np.full((9, 1), 1000)), [Own(lambda a, b, c, d: a > 0)], "secured")


@pytest.mark.parametrize(
    "make",
    [lambda: BelowAverage(1), lambda: FoundedImplication(90), lambda: Fisher(0), lambda: Base(0.1)],
)
def test_parameters_are_checked(make):
    with pytest.raises(InputError, match="must be"):
        make()
