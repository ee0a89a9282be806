"""The imputers that take values from other rows, against their definitions."""

import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incomplete import Gap
from incomplete.imputation import ClosestFitImputer, HotDeckImputer, KNNImputer, ToleranceImputer
from incomplete.imputation.search import DonorSearch, Places
from tests.imputation import oracles
from tests.strategies import frame, tables

pytestmark = pytest.mark.filterwarnings("ignore:No value is known")
small_tables = tables(gaps=("?", "?", "n/a"))


def assert_rows(filled, expected):
    cells = [cell.value if isinstance(cell, Gap) else cell for cell in filled.to_numpy().ravel()]
    assert cells == pytest.approx([cell for row in expected for cell in row])


@given(small_tables, st.integers(1, 6))
def test_nearest_neighbours(table, k):
    rows, _ = table
    expected = oracles.from_neighbours(rows, rows, oracles.expected_distance(rows), k)
    assert_rows(KNNImputer(k).fit_transform(frame(rows)), expected)


@given(small_tables)
def test_closest_fit(table):
    rows, _ = table
    expected = oracles.from_neighbours(rows, rows, oracles.closest_fit_distance(rows), 1)
    assert_rows(ClosestFitImputer().fit_transform(frame(rows)), expected)


@pytest.mark.parametrize(("n_values", "n_columns"), [(2, 2), (3, 4), (30, 3)])
def test_the_search_tree_passes_over_no_nearer_or_earlier_donor(n_values, n_columns):
    choose = random.Random(n_values).choice
    numbers = [float(value) for value in range(n_values)] * 3 + ["?", "n/a"] * (n_values // 2)
    words = [*"aaabbc", "?", "n/a"]
    rows = [[choose(words if a % 2 else numbers) for a in range(n_columns)] for _ in range(1200)]
    receivers = [row for row in rows if "?" in row][:25]
    for imputer, distance, k in [
        (KNNImputer(4), oracles.expected_distance(rows), 4),
        (ClosestFitImputer(), oracles.closest_fit_distance(rows), 1),
    ]:
        assert imputer.fit(frame(rows)).search_._tree.height > 2
        expected = oracles.from_neighbours(rows, receivers, distance, k)
        assert_rows(imputer.transform(frame(receivers)), expected)


@pytest.mark.parametrize("imputer", [KNNImputer(1), ClosestFitImputer()])
def test_a_gap_in_a_column_with_no_value_favours_no_donor(imputer):
    X = frame([["?", 1.0], ["n/a", 2.0], ["?", "?"]])
    assert imputer.fit_transform(X).iloc[2, 1] == 1


@pytest.mark.parametrize("n_rows", [1, 32, 33, 1500])
def test_equally_near_donors_take_turns_from_the_origin(n_rows):
    rng = np.random.default_rng(n_rows)
    points = rng.choice([0, 1, 1, np.nan], (2, n_rows))
    cells = Places.of(points, np.full(points.shape, 0.5), np.array([True, False]))
    gaps, origins = np.isnan(points.T), rng.integers(n_rows, size=n_rows)
    found = DonorSearch(cells, squared=True).nearest(cells, gaps, origins, 3)
    for (row, a), donors in zip(np.argwhere(gaps), found, strict=True):
        costs = np.nan_to_num(abs(points.T - points[:, row]), nan=0.5) @ ~gaps[row]
        order = np.lexsort(((np.arange(n_rows) - origins[row]) % n_rows, costs))
        assert donors.tolist() == [*order[~gaps[order, a]], -1, -1, -1][:3]


@given(small_tables)
def test_roustida(table):
    rows, _ = table
    imputer, expected = ToleranceImputer(fallback=None), oracles.roustida(rows)
    assert_rows(imputer.fit_transform(frame(rows)), expected)
    assert_rows(imputer.transform(frame(rows)), expected)
    assert_rows(imputer.transform(frame(rows[-1:])), expected[-1:])


def test_new_rows_are_no_donors_to_each_other():
    imputer = ToleranceImputer(fallback=None).fit(pd.DataFrame({"a": ["p"], "b": ["u"]}))
    filled = imputer.transform(pd.DataFrame({"a": ["q", "q", "p"], "b": ["v", None, None]}))
    assert filled.b.isna().tolist() == [False, True, False]


def test_units_do_not_matter():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 3))).mask(rng.random((60, 3)) < 0.2)
    scales = np.array([1e-6, 1, 1e9])
    assert np.allclose(
        KNNImputer().fit_transform(X * scales) / scales, KNNImputer().fit_transform(X)
    )


def test_the_hot_deck_draws_evenly_from_equally_near_donors():
    X = pd.DataFrame({"group": ["a", "b"] * 2000, "rank": np.arange(4000.0)})
    X.loc[2000:, "rank"] = np.nan
    drawn = HotDeckImputer(random_state=0).fit_transform(X)["rank"][2000:]
    assert (drawn % 2 == drawn.index % 2).all()
    assert drawn.nunique() > 1000
    assert drawn.mean() == pytest.approx(1000, abs=50)


def test_the_hot_deck_takes_a_rows_values_from_one_donor():
    X = pd.DataFrame({"key": np.arange(100) % 7, "a": np.arange(100.0), "b": -np.arange(100.0)})
    X.loc[70:, ["a", "b"]] = np.nan
    filled = HotDeckImputer(random_state=0).fit_transform(X)
    assert (filled.a == -filled.b).all()


def test_the_hot_deck_over_a_whole_column_or_class():
    X = pd.DataFrame({"a": ["u", "u", "u", "v"] + [None] * 1000})
    y = ["no", "no", "no", "yes"] + ["yes"] * 1000
    drawn = HotDeckImputer(None, random_state=0).fit_transform(X).a
    assert (drawn == "v").mean() == pytest.approx(0.25, abs=0.05)
    assert (HotDeckImputer(None, by_class=True).fit_transform(X, y).a[3:] == "v").all()
