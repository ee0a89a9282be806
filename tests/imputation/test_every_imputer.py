"""What all the imputers promise."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from incomplete import DataWarning, Gap, InputError, datasets, imputation
from incomplete.imputation import IMPUTERS, make_imputer
from tests.contract import check_contract

LEARNING = [name for name in IMPUTERS if name != "constant"]
GLOBAL = [name for name in LEARNING if not name.startswith("class-")]
every = pytest.mark.parametrize("name", IMPUTERS)
learning = pytest.mark.parametrize("name", LEARNING)


def fill(name, X, new=None):
    imputer = make_imputer(name, random_state=0)
    filled = imputer.fit_transform(X, np.arange(len(X)) % 2)
    return filled if new is None else imputer.transform(new)


def all_dtypes():
    days = pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-04", "2021-03-05"])
    words = ["b", "a", "b", "c"]
    columns = {
        "float64": pd.Series([0.5, 1.5, 2.0, 7.0]),
        "float32": pd.Series([0.1, 1.5, 2.0, 7.0], dtype="float32"),
        "Float64": pd.Series([0.5, 1.5, 2.0, 7.0], dtype="Float64"),
        "Int64": pd.Series([1, 2, 2, 6], dtype="Int64"),
        "huge": pd.Series([2**62 + 1, 2**62 + 3, 5, 7], dtype="Int64"),
        "UInt8": pd.Series([0, 0, 255, 254], dtype="UInt8"),
        "boolean": pd.Series([True, False, True, True], dtype="boolean"),
        "object bool": pd.Series([True, False, True, True], dtype=object),
        "object": pd.Series(words, dtype=object),
        "object number": pd.Series([1, 2.5, 3, 4], dtype=object),
        "text": pd.Series(words),
        "string": pd.Series(words, dtype="string"),
        "category": pd.Series(words, dtype="category"),
        "coded": pd.Series([10, 30, 10, 20], dtype="category"),
        "ordinal": pd.Series(pd.Categorical(words, ["c", "b", "unused", "a"], ordered=True)),
        "seconds": pd.Series(days.as_unit("s") + pd.Timedelta(1, "s").as_unit("s")),
        "nanoseconds": pd.Series(days.as_unit("ns") + pd.Timedelta(1, "ns")),
        "zoned": pd.Series(days.tz_localize("Europe/Warsaw")),
        "duration": pd.Series(days - days[0]),
        "period": pd.Series(days.to_period("D")),
        "interval": pd.Series(pd.interval_range(0.0, 4.0)),
        "date": pd.Series(days.date),
        "decimal": pd.Series([Decimal("1.10"), Decimal(2), Decimal(2), Decimal(5)]),
    }
    rows = np.arange(12)
    X = pd.DataFrame(
        {name: column.take(rows % 4).reset_index(drop=True) for name, column in columns.items()}
    )
    X = X.mask((rows[:, None] + np.arange(X.shape[1])) % 5 == 0)
    X["sparse"] = pd.arrays.SparseArray([1.0, np.nan, 2.0] * 4)
    X["int8"], X["bool"] = rows.astype("int8"), rows > 3
    return X.set_axis(list("aabbccddeeff")).rename_axis(index="case", columns="field")


def test_every_exported_imputer_has_a_name():
    exported = {name for name in imputation.__all__ if name.endswith("Imputer")}
    assert exported == {type(make()).__name__ for make in IMPUTERS.values()}


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'median'"):
        make_imputer("medain")


@every
def test_scikit_learn_contract(name):
    check_contract(make_imputer(name))


@every
def test_only_the_gaps_change_whatever_the_dtype(name):
    X = all_dtypes()
    before = X.copy(deep=True)
    for filled in fill(name, X), fill(name, X, X):
        assert_frame_equal(X, before)
        assert filled.notna().all().all()
        assert filled.index.identical(X.index)
        assert filled.columns.identical(X.columns)
        for column in X:
            known = X[column].notna().to_numpy()
            assert filled[column][known].tolist() == X[column][known].tolist()
            if name == "constant" and X[column].dtype == "category":
                assert list(filled[column].cat.categories) == [*X[column].cat.categories, "missing"]
            else:
                assert filled[column].dtype == X[column].dtype, column


@learning
def test_fills_are_of_the_columns_own_sort(name):
    X = all_dtypes()
    filled = fill(name, X)
    for column in "object", "text", "category", "coded", "ordinal", "period", "object bool":
        assert set(filled[column]) == set(X[column].dropna())
    assert set(map(type, filled["date"])) == {datetime.date}
    assert set(map(type, filled["decimal"])) == {Decimal}


@pytest.mark.parametrize("name", ["mode", "closest-fit", "hot-deck"])
def test_copied_values_are_exact(name):
    X = all_dtypes()
    filled = fill(name, X)
    for column in X:
        assert set(filled[column]) == set(X[column].dropna()), column


@pytest.mark.parametrize("name", ["constant", "mean", "knn"])
def test_arrow_dtypes(name):
    pytest.importorskip("pyarrow")
    X = all_dtypes()[["float32", "Int64", "boolean", "string", "seconds", "zoned", "duration"]]
    X = X.convert_dtypes(dtype_backend="pyarrow")
    X["date"] = pd.array(all_dtypes()["date"], dtype="date32[pyarrow]")
    filled = fill(name, X)
    assert filled.notna().all().all()
    assert filled.dtypes.equals(X.dtypes)


@every
def test_the_result_shares_no_memory_with_the_input(name):
    X = np.array([[1.0, 2.0], [2.0, np.nan], [3.0, 6.0]])
    frame = pd.DataFrame(X, copy=False)
    assert not np.shares_memory(fill(name, X), X)
    assert not np.shares_memory(fill(name, frame)[0].to_numpy(), X)


@every
def test_arrays_in_give_arrays_out(name):
    numbers = np.array([[1, 2], [2, np.nan], [3, 6]], np.float32)
    assert fill(name, numbers).dtype == np.float32
    assert np.isfinite(fill(name, numbers.tolist())).all()
    mixed = fill(name, [["a", 1.0], [None, 1.0], ["a", np.nan]])
    assert mixed.dtype == object
    if name != "constant":
        assert mixed.tolist() == [["a", 1.0]] * 3


@every
def test_not_applicable_cells_stay_and_other_gaps_are_filled(name):
    gaps = [Gap.NOT_APPLICABLE, Gap.LOST, Gap.DO_NOT_CARE, Gap.ATTRIBUTE_CONCEPT, None]
    X = pd.DataFrame({"word": ["u", "v", "u", *gaps], "number": [*gaps, 1, 2, 4]})
    X["category"] = pd.Categorical(X.word[::-1])
    for filled in fill(name, X), fill(name, X, X):
        is_gap = filled.astype(object).map(lambda cell: isinstance(cell, Gap) or pd.isna(cell))
        assert is_gap.equals(X.astype(object) == Gap.NOT_APPLICABLE)
        assert filled.number[0] is Gap.NOT_APPLICABLE


@learning
@pytest.mark.parametrize("dtype", [float, object, "category", pd.CategoricalDtype(["u", "v"])])
def test_a_column_with_nothing_known_comes_out_with_a_warning(name, dtype):
    X = pd.DataFrame({"a": [2, 4, None], "b": pd.Series([None] * 3, dtype=dtype)})
    with pytest.warns(DataWarning, match="'b'"):
        imputer = make_imputer(name).fit(X)
    filled = imputer.transform(X)
    assert filled.a.notna().all()
    assert filled.b.isna().all()
    later = imputer.transform(pd.DataFrame({"a": [None, 3], "b": ["u", None]}))
    assert later.notna().to_numpy().tolist() == [[True, True], [True, False]]


@learning
@pytest.mark.filterwarnings("ignore:No value is known")
def test_a_table_with_nothing_known_or_one_row(name):
    nothing = pd.DataFrame({"a": [np.nan, np.nan]})
    assert_frame_equal(fill(name, nothing), nothing)
    one = pd.DataFrame({"a": [2.5], "b": ["u"]})
    assert fill(name, one, one.mask(one.notna())).to_numpy().tolist() == [[2.5, "u"]]


@every
def test_a_table_without_gaps_is_unchanged(name):
    X = pd.DataFrame({"a": [False, True, True]})
    assert_frame_equal(fill(name, X), X)


@learning
def test_a_gap_in_a_column_that_was_complete_is_filled(name):
    X = pd.DataFrame({"a": [1, None, 3], "b": [10, 20, 30], "c": ["u", "u", "u"]})
    filled = fill(name, X, pd.DataFrame({"a": [2], "b": [np.nan], "c": [np.nan]}))
    assert np.isfinite(filled.b[0])
    assert filled.c[0] == "u"


@learning
def test_an_unseen_category_stays(name):
    X = pd.DataFrame({"colour": ["red", "red", "blue"], "size": [1.0, 2.0, 3.0]})
    new = pd.DataFrame({"colour": pd.Categorical(["green", None]), "size": [None, 1.0]})
    filled = fill(name, X, new)
    assert filled.colour[0] == "green"
    assert filled.colour[1] in ("red", "blue")
    assert filled["size"].notna().all()


@every
def test_no_complete_row_is_needed_and_a_row_may_be_empty(name):
    X = datasets.load("labor").X
    X = X[X.isna().any(axis=1)].copy()
    X.iloc[0] = np.nan
    assert fill(name, X).notna().all().all()


@every
def test_a_row_is_filled_the_same_alone_or_in_a_batch(name):
    X, y = datasets.load("labor").X, datasets.load("labor").y
    imputer = make_imputer(name, random_state=0)
    imputer.fit_transform(X[:45], y[:45])
    new = pd.concat([X[40:], X[50:52]]).astype({"pension": object})
    new.loc[[46, 47], "pension"] = ["unseen", "also unseen"]
    batch = imputer.transform(new).astype(object)
    for row in range(0, len(new), 2):
        alone = imputer.transform(new.iloc[[row]].reset_index(drop=True))
        assert alone.iloc[0].tolist() == pytest.approx(batch.iloc[row].tolist())
    assert_frame_equal(pickle.loads(pickle.dumps(imputer)).transform(new).astype(object), batch)


@pytest.mark.parametrize("name", GLOBAL)
def test_labels_and_threads_change_nothing(name):
    data = datasets.load("labor")
    filled = make_imputer(name, 0).fit_transform(data.X, data.y)
    assert_frame_equal(make_imputer(name, 0, n_jobs=2).fit(data.X).transform(data.X), filled)


@pytest.mark.parametrize(
    "name", ["mean", "knn", "closest-fit", "tree", "regression", "em", "forest"]
)
@pytest.mark.parametrize("unit", [2.0**600, 2.0**-600])
def test_the_unit_changes_nothing_however_large_or_small(name, unit):
    x = np.random.default_rng(0).normal(size=40)
    X = pd.DataFrame({"x": x, "y": np.where(np.arange(40) % 9, 2 * x, np.nan)})
    assert_frame_equal(fill(name, X * unit) / unit, fill(name, X))
