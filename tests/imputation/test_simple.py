"""Constants and statistics, and how their values get into a column."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from incomplete import DataWarning, InputError
from incomplete.imputation import ConstantImputer, StatisticImputer
from incomplete.trees import C45Classifier


def fill(values, dtype=None, imputer=None):
    X = pd.DataFrame({"a": pd.Series(values, dtype=dtype)})
    return (imputer or StatisticImputer()).fit_transform(X).a


@pytest.mark.parametrize(("statistic", "expected"), [("mean", 4), ("median", 2), ("mode", 1)])
def test_statistics(statistic, expected):
    assert fill([1, 1, 3, 11, None], imputer=StatisticImputer(statistic))[4] == expected


def test_the_median_of_an_ordinal_column_is_one_of_its_values():
    grades = pd.CategoricalDtype(list("abcde"), ordered=True)
    assert fill([*"aacdee", None], grades, StatisticImputer("median"))[6] == "c"


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, pd.NaT])
def test_every_spelling_of_a_gap(gap):
    assert fill(["u", "u", "v", gap], object).tolist() == ["u", "u", "v", "u"]


def test_an_integer_column_gets_the_nearest_integer():
    assert fill([1, 2, 2, None], "Int64").tolist() == [1, 2, 2, 2]
    assert fill([1, 2, 2, None], "Float64")[3] == pytest.approx(5 / 3)


def test_a_column_of_days_gets_a_day_and_one_of_times_a_time():
    days = pd.to_datetime(["2024-03-30", "2024-03-31", "2024-04-03", None])
    assert fill(days)[3] == pd.Timestamp("2024-04-01")
    assert fill(days.tz_localize("Europe/Warsaw"))[3] == pd.Timestamp(
        "2024-04-01", tz="Europe/Warsaw"
    )
    assert fill(days + pd.Timedelta(hours=1))[3] == pd.Timestamp("2024-04-01 01:00") - pd.Timedelta(
        hours=8
    )


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_categories_are_matched_by_value(dtype):
    imputer = StatisticImputer().fit(pd.DataFrame({"a": ["red", "red", "blue"]}, dtype=dtype))
    for first in "blue", "green":
        new = pd.DataFrame({"a": [first, None]}, dtype=dtype)
        assert imputer.transform(new).a.tolist() == [first, "red"]


def test_a_lacking_ordinal_category_goes_in_its_place():
    def sizes(values, categories):
        return pd.DataFrame({"a": pd.Categorical(values, categories, ordered=True)})

    imputer = StatisticImputer().fit(sizes(["M", "M", "S"], ["S", "M", "L"]))
    filled = imputer.transform(sizes(["L", None], ["S", "L"]))
    pd.testing.assert_frame_equal(filled, sizes(["L", "M"], ["S", "M", "L"]))


def test_the_mean_of_a_column_that_was_complete():
    imputer = StatisticImputer().fit([[1, 10], [None, 20], [3, 30]])
    assert imputer.transform([[2, None]]).tolist() == [[2, 20]]


def test_by_class_falls_back_and_transform_has_no_labels():
    X = pd.DataFrame({"a": [1, None, 5, 9, None, None, None]})
    y = ["p", "p", "q", "q", "q", "r", None]
    imputer = StatisticImputer(by_class=True)
    assert imputer.fit_transform(X, y).a.tolist() == [1, 1, 5, 9, 7, 5, 5]
    assert imputer.transform(X).a.tolist() == [1, 5, 5, 9, 5, 5, 5]


def test_by_class_leaks_nothing_into_a_pipelines_predictions():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(800, 4)), rng.integers(2, size=800)
    X[rng.random(X.shape) < 0.3] = np.nan
    model = make_pipeline(StatisticImputer(by_class=True), C45Classifier()).fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(("y", "message"), [(None, "requires y"), ([0.5, 1.5], "continuous")])
def test_by_class_needs_classes(y, message):
    with pytest.raises(InputError, match=message):
        StatisticImputer(by_class=True).fit_transform([[1], [None]], y)


def test_constants():
    X = pd.DataFrame({"n": [1, None], "w": ["u", None], "own": ["u", None], "empty": np.nan})
    with pytest.warns(DataWarning, match="'empty'"):
        filled = ConstantImputer(-1, category="?", by_column={"own": "x"}).fit_transform(X)
    assert filled.iloc[1].tolist() == [-1, "?", "x", -1]


@pytest.mark.parametrize(("dtype", "number"), [("Int64", 0.5), ("UInt8", -1)])
def test_a_constant_that_does_not_fit_widens_the_column(dtype, number):
    assert fill([1, None], dtype, ConstantImputer(number)).tolist() == [1, number]


@pytest.mark.parametrize(
    ("by_column", "message"),
    [({"wieght": 1}, "Did you mean 'weight'"), ({"weight": "none"}, "'weight' is numeric")],
)
def test_bad_constants(by_column, message):
    with pytest.raises(InputError, match=message):
        ConstantImputer(by_column=by_column).fit(pd.DataFrame({"weight": [1, None]}))
