import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incomplete import Gap, InputError
from incomplete.relations import FuzzyCloseness, Relation, Tolerance
from incomplete.table import encode
from tests.fuzzy import oracles

SHAPES = ["triangle", "range", "gaussian"]


@given(
    st.integers(0, 10**6),
    st.integers(1, 40),
    st.text("nw", min_size=1, max_size=3),
    st.sampled_from(SHAPES),
    st.sampled_from(list(oracles.T_NORMS)),
    st.sampled_from(["expected", "match", "differ"]),
)
def test_the_matrix_agrees_with_the_definition(seed, n_rows, kinds, shape, t_norm, gaps):
    rows, _ = oracles.random_rows(seed, n_rows, kinds, [None, None, Gap.NOT_APPLICABLE])
    relation, X = FuzzyCloseness(shape, t_norm, gaps), oracles.frame(rows)
    expected = oracles.closeness(rows, shape, t_norm, gaps)
    np.testing.assert_allclose(relation.matrix(X), expected, atol=1e-12)
    if t_norm != "mean":  # the same through `relates` and `combine`
        np.testing.assert_allclose(Relation.dense(relation, encode(X)), expected, atol=1e-12)


def test_on_categories_with_matching_gaps_it_is_tolerance():
    X, _ = oracles.twelve_rows()
    assert (FuzzyCloseness(gaps="match").matrix(X) == Tolerance().matrix(X)).all(axis=None)


@pytest.mark.parametrize(
    "column",
    [
        [0, 1, 4],
        [-1.6e308, -0.8e308, 1.6e308],
        [0, 1e-300, 4e-300],
        pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-05"]),
        pd.Categorical(list("abe"), list("abcde"), ordered=True),
    ],
)
def test_every_ordered_column_is_compared_by_distance_on_any_scale(column):
    X = pd.DataFrame({"a": column})
    assert FuzzyCloseness("range").matrix(X).loc[0].tolist() == pytest.approx([1, 0.75, 0])
    assert FuzzyCloseness().matrix(X).loc[0, 1] == pytest.approx(1 - 1 / np.std([0, 1, 4], ddof=1))


def test_every_kind_of_missing_cell_is_read_alike():
    X = pd.DataFrame({"a": [0, 1, 4, None, Gap.LOST, Gap.DO_NOT_CARE, Gap.ATTRIBUTE_CONCEPT]})
    assert FuzzyCloseness("range").matrix(X).loc[0, 3:].tolist() == pytest.approx([1.75 / 3] * 4)


@pytest.mark.parametrize("shape", SHAPES)
def test_pooling_a_long_column_barely_moves_the_expected_degree(shape):
    values = np.random.default_rng(0).lognormal(size=1500)
    distances = abs(values[:, None] - values)
    distances /= np.ptp(values) if shape == "range" else values.std(ddof=1)
    exact = np.exp(-(distances**2) / 2) if shape == "gaussian" else np.maximum(0, 1 - distances)
    matrix = FuzzyCloseness(shape).matrix(pd.DataFrame({"a": [*values, None]}))
    np.testing.assert_allclose(matrix.iloc[-1, :-1], exact.mean(axis=0), atol=1e-4)


def test_the_graph_is_undirected_and_weighted():
    X = pd.DataFrame({"a": [0, 1, 4]}, index=list("xyz"))
    graph = FuzzyCloseness("range", "mean").graph(X)
    assert not graph.is_directed()
    assert list(graph.edges(data="weight")) == [("x", "y", 0.75), ("y", "z", 0.25)]


def test_a_subclass_keeps_its_own_degrees():
    class Squared(FuzzyCloseness):
        def relates(self, x, y):
            return super().relates(x, y) ** 2

    assert Squared("range").matrix(pd.DataFrame({"a": [0, 1, 2]})).loc[0, 1] == 0.25


@pytest.mark.parametrize("option", ["shape", "t_norm", "gaps"])
def test_bad_options(option):
    with pytest.raises(InputError, match=option):
        FuzzyCloseness(**{option: "other"})
