"""What every estimator does at the door, seen through two of them."""

import numpy as np
import pandas as pd
import pytest

from incomplete import DataWarning, InputError, LimitError
from incomplete.rules import LEM2Classifier, ReductRuleClassifier
from incomplete.trees import C45Classifier

CLASSES = list("aabbcc")


@pytest.fixture(params=[LEM2Classifier, C45Classifier])
def model(request):
    return request.param()


def column(values, dtype=None):
    return pd.DataFrame({"x": pd.Series(values, dtype=dtype).repeat(2).array})


def test_a_masked_cell_is_a_gap(model):
    hidden = [False] * 6 + [True]
    X = np.ma.array([[1.0], [1], [2], [2], [3], [3], [1]], mask=hidden)
    with pytest.warns(DataWarning, match="Left out 1 row"):
        model.fit(X.data, np.ma.array([*CLASSES, "d"], mask=hidden))
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert (model.predict_proba(X)[-1] == model.predict_proba([[np.nan]])[0]).all()


@pytest.mark.parametrize("names", [(1, 2, 0), (True, False, 7), [("a", k) for k in "pqr"]])
def test_columns_whose_names_are_not_text_are_matched_by_name(model, names):
    first, second, other = names
    X = pd.DataFrame({first: [1, 1, 2, 2, 3, 3], second: 0})
    assert model.fit(X, CLASSES).predict(X.iloc[:, ::-1]).tolist() == CLASSES
    assert model.rules_.score(X, CLASSES).measures.sure_right.sum() == 6
    with pytest.raises(InputError, match="no column"):
        model.predict(pd.DataFrame({other: [1], second: [0]}))


def test_times_with_and_without_a_zone_are_not_compared(model):
    hours = pd.date_range("2024-01-01", periods=3, freq="h")
    model.fit(column(hours.tz_localize("Asia/Tokyo")), CLASSES)
    same = hours.tz_localize("Asia/Tokyo").tz_convert("UTC")
    assert model.predict(column(same)).tolist() == CLASSES
    with pytest.raises(InputError, match="with a time zone in training"):
        model.predict(column(hours))


def test_far_dates_are_compared_with_nanoseconds(model):
    model.fit(column(["2020-01-01", "2021-01-01", "2022-01-01"], "M8[ns]"), CLASSES)
    far = column(["1500-01-01", "2021-01-01", "9999-12-31"], "M8[s]")
    assert model.predict(far).tolist() == CLASSES


@pytest.mark.parametrize("start", [2**60, -(2**60)])
def test_large_integers_stay_apart(start):
    X = column([start, start + 1, start + 2])
    assert ReductRuleClassifier().fit(X, CLASSES).predict(X).tolist() == CLASSES


def test_dates_as_classes(model):
    y = pd.Series(["2020-01-01", "2021-01-01", "2022-01-01"], dtype="M8[ns]").repeat(2)
    X = column([1, 2, 3])
    assert model.fit(X, y.astype("category")).predict(X).tolist() == y.tolist()
    assert "class = 2021-01-01\n" in str(model.rules_)


def test_a_target_in_another_order_is_pointed_out(model):
    X = column([1, 2, 3])
    with pytest.warns(DataWarning, match="different orders"):
        model.fit(X, pd.Series(CLASSES)[::-1])
    assert model.predict(X).tolist() == CLASSES[::-1]


def test_an_identifier_as_the_target_is_refused(model):
    with pytest.raises(LimitError, match="20,000 classes"):
        model.fit(np.zeros((20_000, 1)), np.arange(20_000))
