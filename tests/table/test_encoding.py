import pickle
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incomplete import DataWarning, Gap, InputError
from incomplete.table import Kind, encode, encode_labelled
from incomplete.table.attribute import show

DAYS = ["2021-01-02", None, "2020-01-01", "2021-01-02"]
NUMBERS = [2, None, 1, 2]
RISING = {
    **{t: pd.Series(NUMBERS, dtype=t) for t in ("float32", "float64", "Int8", "UInt64", "Float64")},
    "objects": pd.Series([2, pd.NA, 1.0, 2.0], dtype=object),
    "huge": pd.Series([2**62 + 1, None, 2**62, 2**62 + 1], dtype="Int64"),
    "decimal": pd.Series([Decimal(2), None, Decimal("0.1"), Decimal(2)]),
    "sparse": pd.Series([2, np.nan, 1, 2], dtype="Sparse[float64]"),
    "arrow": pd.Series(NUMBERS, dtype="int32[pyarrow]"),
    "dates": pd.Series(pd.to_datetime(DAYS)),
    "zoned": pd.Series(pd.to_datetime(DAYS).tz_localize("Asia/Tokyo")),
    "arrow dates": pd.Series(pd.to_datetime(DAYS)).astype("timestamp[ms][pyarrow]"),
    "arrow days": pd.Series(pd.to_datetime(DAYS)).astype("date32[pyarrow]"),
    "date objects": pd.Series([date(2021, 1, 2), None, date(2020, 1, 1), date(2021, 1, 2)]),
    "durations": pd.Series(pd.to_timedelta(NUMBERS, "h")),
    "duration objects": pd.Series([timedelta(2), None, timedelta(1), timedelta(2)], dtype=object),
}
ORDINAL = {
    "ordered": pd.Series(pd.Categorical(["a", None, "b", "a"], ["b", "a"], ordered=True)),
    "periods": pd.Series(pd.PeriodIndex(DAYS, freq="M")),
    "intervals": pd.Series([pd.Interval(1, 2), None, pd.Interval(0, 1), pd.Interval(1, 2)]),
}
BOOLEAN = {t: pd.Series([True, None, False, True], dtype=t) for t in ("boolean", "object")}


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        pytest.param(column, kind, id=name)
        for columns, kind in ((RISING, "numeric"), (ORDINAL, "ordinal"), (BOOLEAN, "boolean"))
        for name, column in columns.items()
    ],
)
def test_ordered_dtypes_are_ranked(column, kind):
    table = encode(column.to_frame())
    assert table.attributes[0].kind == kind
    assert table.codes.tolist() == [[1, -1, 0, 1]]
    assert encode(column.to_frame(), table.attributes).codes.tolist() == [[1, -1, 0, 1]]


@pytest.mark.parametrize("dtype", ["str", "string", "object", "category"])
def test_text_is_nominal(dtype):
    table = encode(pd.DataFrame({"pain": pd.Series(["Mild", "None", None], dtype=dtype)}))
    assert table.attributes[0].kind is Kind.NOMINAL
    assert table.codes.tolist() == [[0, 1, -1]]


def test_kinds_of_gap_survive_slicing_and_pickling():
    X = pd.DataFrame({"n": [0, *Gap, 1.5], "c": pd.Categorical(["a", *Gap, "a"], ["z", "a", *Gap])})
    table = encode(pickle.loads(pickle.dumps(X))[1:])
    assert table.codes.tolist() == [[-2, -3, -4, -5, 0], [-2, -3, -4, -5, 1]]
    assert [each.kind for each in table.attributes] == ["numeric", "nominal"]
    assert table.missing[0].tolist() == [True, True, True, False, False]


def test_a_mixed_list_keeps_its_gaps_and_numbers():
    table = encode([["a", 1], [np.nan, 2.5]])
    assert table.codes.tolist() == [[0, -1], [0, 1]]
    assert table.names == ["x0", "x1"]


def test_new_rows_match_by_value_and_unseen_values_are_not_gaps():
    trained = encode(pd.DataFrame({"ink": ["red", "blue"], "code": ["1", "2"], "void": np.nan}))
    new = pd.DataFrame({"ink": ["blue", "green", None], "code": [2.0, 1, 3], "void": list("aab")})
    assert encode(new, trained.attributes).codes.tolist() == [[1, 2, -1], [1, 0, 2], [0, 0, 1]]


@given(st.floats(-1e300, 1e300), st.floats(-1e300, 1e300))
def test_a_printed_cut_separates_its_neighbours(a, b):
    (attribute,) = encode([[a], [b]]).attributes
    if a != b:
        assert attribute.rank(float(show(attribute.midpoint(0, 1)))) == 1


@pytest.mark.parametrize(
    ("values", "cut"),
    [
        ([0.1, 0.2], "0.15"),
        (np.float32([100.2, 100.4]), "100.3"),
        ([2**62, 2**62 + 1], str(2**62 + 1)),
    ],
)
def test_cuts_are_short(values, cut):
    assert show(encode(pd.DataFrame({"a": values})).attributes[0].midpoint(0, 1)) == cut


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"a": []}), "no rows"),
        (pd.DataFrame(index=[0]), "no columns"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "named 'a'"),
        (pd.DataFrame({"a": [np.inf]}), "'a' holds infinity"),
        (pd.DataFrame({"a": [[1], [2]]}), "'a' holds lists"),
    ],
)
def test_bad_tables_are_named(X, message):
    with pytest.raises(InputError, match=message):
        encode(X)


def test_a_word_or_date_in_a_numeric_column_is_named():
    trained = encode(pd.DataFrame({"age": [1, 2]})).attributes
    with pytest.raises(InputError, match="'age' was numeric in training, but holds 'ten'"):
        encode(pd.DataFrame({"age": [1, "ten"]}), trained)
    with pytest.raises(InputError, match="numbers in training, not dates"):
        encode(RISING["dates"].to_frame(), trained)


def test_rows_without_a_class_are_left_out_and_counted():
    with pytest.warns(DataWarning, match="Left out 2 rows"):
        table, target = encode_labelled([[1], [2], [3], [4]], ["b", None, "a", Gap.LOST])
    assert table.index.tolist() == [0, 2]
    assert (target.labels, target.codes.tolist()) == (["a", "b"], [1, 0])


@pytest.mark.parametrize(("y", "message"), [([0.5, 1], "continuous"), ([1], "2 rows, but y has 1")])
def test_bad_targets_are_named(y, message):
    with pytest.raises(InputError, match=message):
        encode_labelled([[1], [2]], y)
