import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer

from incomplete import Gap
from incomplete.experiments import DropColumns
from incomplete.experiments.measures import energy_distance, score_filling
from incomplete.experiments.treatments import DropRows, Impute, MarkGaps, Split
from incomplete.table import encode

TRAIN = pd.DataFrame(
    {"n": [1, None, 3, 8], "c": ["red", "red", None, "blue"], "full": [1, 2, 3, 4]}
)
TEST = pd.DataFrame({"n": [None, 5], "c": [None, "green"], "full": [None, 1]})
SPLIT = Split(TRAIN, pd.Series(list("pqpq")), TEST)


def test_deleting_rows_touches_training_rows_only():
    kept = DropRows().apply(SPLIT, 0)
    assert kept.X_train.index.tolist() == kept.y_train.index.tolist() == [0, 3]
    assert kept.X_test.equals(TEST)


def test_a_not_applicable_cell_leaves_its_row_complete():
    X = pd.DataFrame({"a": [Gap.NOT_APPLICABLE, Gap.LOST, 1]})
    assert DropRows().apply(Split(X, pd.Series([0, 1, 0]), X), 0).X_train.index.tolist() == [0, 2]


def test_columns_are_deleted_by_their_training_gaps():
    assert DropColumns().apply(SPLIT, 0).X_test.columns.tolist() == ["full"]
    assert DropColumns(max_missing=0.25).apply(SPLIT, 0).X_test.shape == TEST.shape


def test_weights_undo_the_bias_of_complete_rows():
    rng = np.random.default_rng(0)
    age = rng.normal(size=4000)
    X = pd.DataFrame({"age": age, "b": np.where(rng.logistic(size=4000) < age, np.nan, 1)})
    kept = DropRows(weighted=True).apply(Split(X, pd.Series(rng.random(4000) < 0.5), X), 0)
    assert kept.X_train["age"].mean() < -0.3
    assert np.average(kept.X_train["age"], weights=kept.weights) == pytest.approx(0, abs=0.06)


def test_missing_as_an_indicator_or_a_category():
    assert MarkGaps().apply(SPLIT, 0).X_test.to_dict("list") == {
        "n": [4, 5],
        "c": ["red", "green"],
        "full": [2.5, 1],
        "n was missing": [True, False],
        "c was missing": [True, False],
    }
    marked = MarkGaps(as_category=True).apply(SPLIT, 0).X_test
    assert marked.columns.tolist() == ["n", "c", "full", "n was missing"]
    assert marked["c"].tolist() == ["missing", "green"]


def test_a_foreign_imputer_fills_text_with_its_own_values_and_keeps_unseen_ones():
    filled = Impute(SimpleImputer()).apply(SPLIT, 0).X_test
    assert filled.to_dict("list") == {"n": [4, 5], "c": ["red", "green"], "full": [2.5, 1]}
    named = Impute(SimpleImputer(strategy="constant", fill_value="?"))
    words = Split(TRAIN[["c"]], None, pd.DataFrame({"c": [None, "green"]}, dtype=object))
    assert named.apply(words, 0).X_test["c"].tolist() == ["?", "green"]


def test_recovery_is_scaled_by_each_columns_spread():
    truth = pd.DataFrame({"n": [0.0, 0, 4, 4], "c": list("uuvv")})  # n has a spread of 2
    hidden = np.array([[True, False, False, False], [False, True, True, False]])
    filled = pd.DataFrame({"n": [1.0, 0, 4, 4], "c": list("uuuv")})
    plain = pd.DataFrame({"n": [2.0, 0, 4, 4], "c": list("uvuv")})
    scores = score_filling(encode(truth), np.arange(4), hidden, filled, plain)
    assert scores["scaled_rmse"] == scores["wrong_categories"] == 0.5
    assert scores["recovery"] == pytest.approx(1 - 1.25 / 3)


def test_energy_distance_follows_its_definition():
    first, second = np.random.default_rng(0).integers(0, 3, (2, 6, 2)).astype(float)

    def mean(x, y):
        pairs = [(x[i], y[j]) for i in range(6) for j in range(6) if i != j]
        return np.mean([np.hypot(a[0] - b[0], float(a[1] != b[1])) for a, b in pairs])

    expected = 2 * mean(first, second) - mean(first, first) - mean(second, second)
    assert energy_distance(first, second, np.array([True, False])) == pytest.approx(expected)
