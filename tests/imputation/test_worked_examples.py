"""The small tables of the rough-set literature. A cell is (row, column)."""

import numpy as np
import pandas as pd
import pytest

from incomplete import Gap
from incomplete.imputation import ClosestFitImputer, StatisticImputer, ToleranceImputer
from incomplete.imputation.search import _GRAINS, _measure
from incomplete.relations.boxes import FAN
from tests.worked import frame_of

FLU_GAPS = [(1, "Headache"), (3, "Temperature"), (5, "Headache"), (8, "Temperature"), (8, "Nausea")]


def numeric_flu():
    X, y = frame_of("flu_lost")
    return X.assign(Temperature=[100.2, 102.6, None, 99.6, 99.8, 96.4, 96.6, None]), y


def gaps_of(X):
    return [
        (row, column)
        for row in X.index
        for column in X
        if isinstance(X.at[row, column], Gap) or pd.isna(X.at[row, column])
    ]


@pytest.mark.parametrize(
    ("example", "imputer", "expected"),
    [
        (frame_of("flu_lost"), StatisticImputer(), ["yes", "high", "yes", "high", "yes"]),
        (
            frame_of("flu_lost"),
            StatisticImputer(by_class=True),
            ["yes", "normal", "no", "high", "yes"],
        ),
        (numeric_flu(), StatisticImputer(), ["yes", 99.2, "yes", 99.2, "yes"]),
        (numeric_flu(), StatisticImputer(by_class=True), ["yes", 97.6, "no", 100.8, "yes"]),
        (numeric_flu(), ClosestFitImputer(), ["yes", 100.2, "yes", 102.6, "yes"]),
        (numeric_flu(), ClosestFitImputer(by_class=True), ["yes", 96.4, "no", 102.6, "yes"]),
    ],
)
def test_flu(example, imputer, expected):
    assert gaps_of(example[0]) == FLU_GAPS
    filled = imputer.fit_transform(*example)
    assert [filled.at[cell] for cell in FLU_GAPS] == pytest.approx(expected)


def test_closest_fit_distances_from_the_first_patient():
    X, _ = numeric_flu()
    imputer = ClosestFitImputer().fit(X)
    tree, distances = imputer.search_._tree, np.empty((1, FAN))
    _measure(tree, 0, imputer._placed(imputer.donors_), 0, False, distances, 0)
    own_gap = 1  # it costs the same against every donor, so the search leaves it out
    expected = [2.38709677, 2, 2.09677419, 2.06451613, 1.61290323, 2.58064516, 3]
    assert distances[0, 1 : len(X)] / _GRAINS + own_gap == pytest.approx(expected)


def test_concept_mode_of_the_three_column_table():
    X, y = frame_of("abc_data_model")
    filled = StatisticImputer(by_class=True).fit_transform(X, y)
    expected = {(2, "A"): "0", (2, "C"): "2", (3, "B"): "1", (5, "B"): "1", (6, "C"): "1"}
    assert {cell: filled.at[cell] for cell in gaps_of(X)} == expected


@pytest.mark.parametrize(
    ("name", "by_class", "rounds", "left"),
    [
        (
            "stefanowski_tsoukias_12",
            False,
            ["4.c3=1 5.c3=1 8.c4=3 10.c3=0 10.c4=1 11.c3=1", "4.c1=3 5.c1=3 8.c1=3 11.c1=3"],
            "7.c2 7.c3 10.c2 11.c4 12.c4",
        ),
        (
            "stefanowski_tsoukias_12",
            True,
            ["4.c3=1 7.c2=2 7.c3=1 10.c2=2 10.c4=1 11.c1=3 11.c3=1", "5.c1=3 5.c3=1 10.c3=1"],
            "4.c1 8.c1 8.c4 11.c4 12.c4",
        ),
        ("abc_tolerance_and_similarity", False, ["2.B=1 3.C=1 5.B=1"], "5.A"),
        ("abc_data_model", False, ["2.A=1 3.B=0 5.B=0"], "2.C 6.C"),
    ],
)
def test_roustida(name, by_class, rounds, left):
    X, y = frame_of(name)
    filled = ToleranceImputer(None, by_class=by_class).fit_transform(X, y)
    assert " ".join(f"{row}.{column}" for row, column in gaps_of(filled)) == left

    when = ToleranceImputer(None).fit(X.assign(d=y) if by_class else X).rounds_
    found = [
        " ".join(
            f"{row + 1}.{X.columns[a]}={filled.iat[row, a]}"
            for row, a in np.argwhere(number == when.T)
        )
        for number in range(1, when.max() + 1)
    ]
    assert found == rounds
    assert gaps_of(ToleranceImputer(by_class=by_class).fit_transform(X, y)) == []
