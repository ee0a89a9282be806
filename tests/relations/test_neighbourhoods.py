"""The search for related rows, with its limits so low that small tables reach every path."""

import numpy as np
import pandas as pd
import pytest

from incomplete.imputation import ToleranceImputer
from incomplete.relations import (
    FuzzySimilarity,
    LimitedTolerance,
    Relation,
    Similarity,
    Tolerance,
    degrees,
    neighbourhoods,
    sieve,
)
from incomplete.table import encode

pytestmark = pytest.mark.parametrize("n_rows", [1, 63, 64, 65, 400])


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setattr(neighbourhoods, "_BLOCKS", 0)
    monkeypatch.setattr(neighbourhoods, "_FEW_PAIRS", 0)
    monkeypatch.setattr(sieve, "_PAIRS_AT_ONCE", 50)
    monkeypatch.setattr(sieve, "_WORDS_AT_ONCE", 20)
    monkeypatch.setattr(degrees, "_MOST_KINDS", 6)


class Above(Relation):
    def relates(self, x, y):
        return x.missing | ((x.number <= y.number) & (y.number <= x.number + 40))


class Near(Relation):
    graded = True

    def relates(self, x, y):
        return np.nan_to_num(np.maximum(0, 1 - abs(x.number - y.number) / 40), nan=0.5)

    def combine(self, first, second):
        return np.minimum(first, second)


def cells(n_rows):
    rng = np.random.default_rng(n_rows)
    X = rng.integers(0, [300, 200, 2, 3], (n_rows, 4)).astype(float)
    X[rng.random(X.shape) < 0.35] = np.nan
    return X


def tolerant(x, y):
    return ~(abs(x - y) > 0).any(axis=2)


def limited(x, y):
    blank = np.isnan(x).all(axis=2) & np.isnan(y).all(axis=2)
    return tolerant(x, y) & ((x == y).any(axis=2) | blank)


@pytest.mark.parametrize(
    ("relation", "definition"),
    [
        (Tolerance(), tolerant),
        (LimitedTolerance(), limited),
        (Similarity(), lambda x, y: ((x == y) | np.isnan(x)).all(axis=2)),
        (Above(), lambda x, y: (np.isnan(x) | ((x <= y) & (y <= x + 40))).all(axis=2)),
    ],
)
def test_listing_counting_and_reaching(n_rows, relation, definition):
    X = cells(n_rows)
    related, found = definition(X[:, None], X[None]), relation.neighbourhoods(encode(X))
    flags = np.random.default_rng(0).random((n_rows, 4)) < [0.5, 0.1, 0.01, 0]
    assert (relation.matrix(X).to_numpy() == related).all()
    assert (found.sums(flags) == related.astype(int) @ flags).all()
    assert (found.reaches(flags) == related @ flags).all()
    assert (found.reaches(flags, inverse=True) == related.T @ flags).all()


@pytest.mark.parametrize("relation", [FuzzySimilarity(), FuzzySimilarity("observed"), Near()])
def test_degrees_are_those_of_the_columns_combined(n_rows, relation):
    X = cells(n_rows)
    expected = np.vstack(list(relation.blocks(encode(X))))
    np.fill_diagonal(expected, 1)
    np.testing.assert_allclose(relation.matrix(X), expected, rtol=1e-13)


@pytest.mark.filterwarnings("ignore:No value is known")
def test_the_tolerance_imputer_hears_every_tolerant_row(n_rows):
    X = cells(n_rows)
    X[:, 0] = np.arange(n_rows) // 3  # so that some gaps are filled
    expected = X.copy()
    while True:
        seen = np.where(tolerant(expected[:, None], expected[None])[..., None], expected, np.nan)
        low, high = np.fmin.reduce(seen, axis=1), np.fmax.reduce(seen, axis=1)
        if not (fresh := np.isnan(expected) & (low == high)).any():
            break
        expected[fresh] = low[fresh]
    imputer = ToleranceImputer(fallback=None)
    np.testing.assert_array_equal(imputer.fit_transform(pd.DataFrame(X)), expected)
    np.testing.assert_array_equal(imputer.transform(pd.DataFrame(X)), expected)
