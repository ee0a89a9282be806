from collections import Counter
from itertools import pairwise
from math import log2

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris

from incomplete import DataWarning, Gap, InputError
from incomplete.ruleset import Between
from incomplete.table import encode
from incomplete.table.discretisation import Discretiser, cuts_of, discretise
from tests.contract import check_contract

METHODS = ["mdl", "quantile", "width"]
columns = st.lists(st.none() | st.integers(-20, 20).map(lambda n: n / 10), min_size=1, max_size=40)


def entropy(rows):
    counts = Counter(label for _, label in rows).values()
    return -sum(n / len(rows) * log2(n / len(rows)) for n in counts)


def naive_mdl(rows):
    def sides(cut):
        return [r for r in rows if r[0] < cut], [r for r in rows if r[0] >= cut]

    def remaining(cut):
        return round(sum(len(side) * entropy(side) for side in sides(cut)) / len(rows), 11)

    def weighted(side):
        return len({label for _, label in side}) * entropy(side)

    candidates = [(a + b) / 2 for a, b in pairwise(sorted({value for value, _ in rows}))]
    if not candidates or entropy(rows) == 0:
        return []
    cut = min(candidates, key=remaining)
    below, above = sides(cut)
    k = len({label for _, label in rows})
    delta = log2(3**k - 2) - (weighted(rows) - weighted(below) - weighted(above))
    if entropy(rows) - remaining(cut) <= (log2(len(rows) - 1) + delta) / len(rows):
        return []
    return [*naive_mdl(below), cut, *naive_mdl(above)]


@given(st.integers(0, 10**6), st.integers(2, 150), st.floats(0, 0.5))
def test_mdl_agrees_with_its_definition(seed, n_rows, noise):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 24, n_rows).astype(float)
    classes = np.where(rng.random(n_rows) < noise, rng.integers(0, 3, n_rows), values // 5 % 3)
    values[1:][rng.random(n_rows - 1) < 0.2] = np.nan
    rows = [row for row in zip(values, classes, strict=True) if not np.isnan(row[0])]
    assert list(Discretiser().fit(values[:, None], classes).cuts_["x0"]) == naive_mdl(rows)


def test_mdl_gives_the_well_known_cuts_of_iris():
    cuts = Discretiser().fit(*load_iris(return_X_y=True)).cuts_
    assert list(cuts.values()) == [(5.55, 6.15), (2.95, 3.35), (2.45, 4.75), (0.8, 1.75)]


@pytest.mark.parametrize(
    ("method", "values", "cuts"),
    [
        ("quantile", range(8), (1.5, 3.5, 5.5)),
        ("quantile", [0] * 97 + [1, 2, 3], (0.5,)),
        ("quantile", [7, 7, None], ()),
        ("quantile", [2**60, 2**60 + 1], (2**60 + 1,)),
        ("width", [0, 0.05, None, 0.4], (0.1, 0.2, 0.3)),
        ("width", [-1e308, 1e308], (-5e307, 0, 5e307)),
    ],
)
def test_cuts(method, values, cuts):
    assert Discretiser(method, 4).fit(pd.DataFrame({"a": values})).cuts_ == {"a": cuts}


@given(columns, st.sampled_from(["quantile", "width"]), st.integers(2, 6))
def test_a_bin_is_the_interval_that_a_rule_would_test(values, method, n_bins):
    table = encode(pd.DataFrame({"a": pd.Series(values, dtype=float)}))
    cuts = cuts_of(table, method, n_bins)
    bins = discretise(table, cuts).codes[0]
    assert len(cuts["a"]) < n_bins
    for code, (low, high) in enumerate(pairwise([None, *cuts["a"], None])):
        assert (Between("a", low, high).sure(table) == (bins == code)).all()
        assert method == "width" or not cuts["a"] or (bins == code).any()


@pytest.mark.parametrize("method", METHODS)
def test_every_kind_of_gap_stays_what_it_is(method):
    X = pd.DataFrame({"a": [1, 1, 1, 9, 9, 9, None, *Gap], "b": list("uvuvuvuvuvu")})
    X.index = [5] * len(X)
    before = X.copy()
    result = Discretiser(method, 2).fit_transform(X, list("nnnyyynynyn"))
    assert result.a.tolist()[:6] == ["under 5"] * 3 + ["5 and over"] * 3
    assert pd.isna(result.a.iloc[6])
    assert result.a.tolist()[7:] == list(Gap)
    assert encode(result).attributes[0].levels.tolist() == ["under 5", "5 and over"]
    assert result.a.cat.ordered
    pd.testing.assert_series_equal(result.b, X.b)
    pd.testing.assert_frame_equal(X, before)


def test_new_values_beyond_the_range_and_new_gaps():
    model = Discretiser("width", 3).fit(pd.DataFrame({"a": [0, 30]}))
    result = model.transform(pd.DataFrame({"a": [-5, 10, 99, None]})).a
    assert result.tolist()[:3] == ["under 10", "10 to under 20", "20 and over"]
    assert result.isna().tolist() == [False, False, False, True]
    assert model.transform(pd.DataFrame({"a": [None]})).a.dtype == result.dtype


@pytest.mark.parametrize("timezone", [None, "Asia/Tokyo"])
@pytest.mark.parametrize("method", ["quantile", "width"])
def test_dates_and_durations(method, timezone):
    days = pd.to_timedelta([0, 2], unit="D")
    X = pd.DataFrame({"when": pd.Timestamp("2020-01-01", tz=timezone) + days, "long": days})
    result = Discretiser(method, 2).fit_transform(X)
    assert result.when.iloc[0].startswith("under 2020-01-02")
    assert result.when.cat.codes.tolist() == result.long.cat.codes.tolist() == [0, 1]


def test_an_array_gives_bin_numbers():
    result = Discretiser("quantile", 2).fit_transform(np.array([[1], [np.nan], [3]]))
    np.testing.assert_array_equal(result, [[0], [np.nan], [1]])


def test_a_column_with_nothing_known_comes_out_with_a_warning():
    X = pd.DataFrame({"a": [2, 4], "b": np.nan})
    with pytest.warns(DataWarning, match="'b'"):
        result = Discretiser().fit_transform(X, ["no", "no"])
    assert result.a.tolist() == ["any", "any"]
    assert result.b.isna().all()


@pytest.mark.parametrize(
    ("model", "message"),
    [(Discretiser(), "y"), (Discretiser("mld"), "method"), (Discretiser("width", 1), "n_bins")],
)
def test_bad_options(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(pd.DataFrame({"a": ["u", "v"]}))


@pytest.mark.parametrize("method", ["mdl", "quantile"])
def test_contract(method):
    check_contract(Discretiser(method))
