from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incomplete import DataWarning, Gap, InputError, LimitError, datasets
from incomplete.clustering import DivisiveClustering, FurthestPointClustering
from incomplete.clustering.halving import _best_split
from tests.contract import check_contract

POINTS = np.array([[0, 0], [1, 0], [0, 1], [10, 0], [11, 0], [10, 2], [5, 9], [6, 9]], float)
CELLS = st.integers(0, 6)
each_model = pytest.mark.parametrize(
    "make",
    [
        lambda k, **options: FurthestPointClustering(k, **options),
        lambda k, **options: DivisiveClustering(0, max_clusters=k, random_state=0, **options),
    ],
    ids=["furthest", "divisive"],
)


def groups(labels):
    return sorted(np.flatnonzero(labels == label).tolist() for label in set(labels))


def diameter(points, labels):
    pairs = (pair for group in groups(labels) for pair in combinations(points[group], 2))
    return max((np.linalg.norm(a - b) for a, b in pairs), default=0)


@pytest.mark.parametrize("model", [FurthestPointClustering(), DivisiveClustering()])
def test_contract(model):
    check_contract(model)


def test_worked_furthest_points():
    model = FurthestPointClustering(3).fit(POINTS)
    assert model.centre_rows_.tolist() == [0, 4, 6]
    assert model.labels_.tolist() == [0, 0, 0, 1, 1, 1, 2, 2]
    assert model.radii_.max() == diameter(POINTS, model.labels_) == pytest.approx(5**0.5)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=7))
def test_the_diameter_is_within_twice_the_least(rows):
    points = np.array(rows, float)
    least = min(diameter(points, np.array(each)) for each in product([0, 1], repeat=len(rows)))
    assert diameter(points, FurthestPointClustering(2).fit_predict(points)) <= 2 * least + 1e-9


def test_furthest_points_match_the_definition_across_blocks():
    points, rows = np.random.default_rng(0).normal(size=(2500, 3)), [0]
    for _ in range(6):
        distances = np.linalg.norm(points[:, None] - points[rows], axis=2)
        rows.append(distances.min(axis=1).argmax())
    model = FurthestPointClustering(6).fit(points)
    assert model.centre_rows_.tolist() == rows[:6]
    assert (model.labels_ == distances.argmin(axis=1)).all()


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [
        (32.96875, [list(range(8))]),
        (30, [[0, 1, 2], [3, 4, 5, 6, 7]]),
        (2, [[0, 1, 2], [3, 4, 5], [6, 7]]),
        (1, [[0, 1, 2], [3, 4], [5], [6, 7]]),
    ],
)
def test_worked_division(threshold, expected):
    assert groups(DivisiveClustering(threshold, random_state=0).fit_predict(POINTS)) == expected


def test_worked_variances():
    assert DivisiveClustering(99).fit(POINTS).variances_.tolist() == [32.96875]
    summary = DivisiveClustering(30).fit(POINTS).summary()
    assert summary.rows @ summary.variance == pytest.approx(116.53333333333332)


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(*[st.none() | CELLS] * 3), min_size=1, max_size=30), st.integers(0, 4))
def test_every_cluster_ends_within_the_threshold(rows, threshold):
    points = np.array(rows, float) / 10 * 10.1
    model = DivisiveClustering(threshold, sample_size=3, random_state=0).fit(points)
    variances = pd.DataFrame(points).groupby(model.labels_).var(ddof=0).sum(axis=1)
    assert model.variances_ == pytest.approx(variances.to_numpy())
    assert variances.max() <= threshold + 1e-9
    assert (model.predict(points) == model.labels_).all()


def test_one_odd_row_among_many_equal_ones_is_set_apart():
    points = np.r_[np.full((5000, 2), 0.1), [[0.1, 9]]]
    assert DivisiveClustering(0, random_state=0).fit(points).summary().rows.tolist() == [5000, 1]


@each_model
def test_rows_with_gaps_join_their_own_group(make):
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2], 50)
    points = rng.normal(20 * truth[:, None], 1, (150, 4))
    points[np.arange(150), rng.integers(4, size=150)] = np.nan  # no row is complete
    model = make(3).fit(points)
    assert groups(model.labels_) == groups(truth)
    assert (model.predict(points) == model.labels_).all()


@each_model
def test_categories_are_matched_by_value_and_lie_one_apart(make):
    model = make(2).fit(pd.DataFrame({"c": ["red", "red", "blue"], "n": [0, 0.1, 0.9]}))
    new = pd.DataFrame({"c": ["blue", None, "green", "red"], "n": [None, 0.8, 0, 0.9]})
    assert model.predict(new).tolist() == [1, 1, 0, 0]
    assert model.summary().loc[1, ["rows", "c = blue", "n"]].tolist() == [1, 1, 0.9]


@each_model
def test_not_applicable_equals_only_its_like(make):
    X = pd.DataFrame({"a": [1, 1, None, Gap.NOT_APPLICABLE, Gap.NOT_APPLICABLE]})
    assert groups(make(5).fit_predict(X)) == [[0, 1, 2], [3, 4]]


@each_model
def test_standardising_removes_the_units(make):
    plain, scaled = (make(3, standardise=True).fit(X) for X in (POINTS, POINTS * [1e6, 1]))
    assert groups(plain.labels_) == groups(scaled.labels_)
    assert scaled.cluster_centers_ == pytest.approx(plain.cluster_centers_ * [1e6, 1])


@each_model
def test_a_row_and_a_column_with_nothing_known(make):
    X = datasets.load("vote").X.assign(empty=np.nan)
    with pytest.warns(DataWarning, match="'empty'"):
        model = make(2).fit(X)
    assert model.labels_[X.isna().all(axis=1)].tolist() == [0]
    assert (model.predict(X.assign(empty=5.0)) == model.labels_).all()


@each_model
def test_bad_input(make):
    with pytest.raises(InputError, match="clusters must be"):
        make(0).fit(POINTS)
    with pytest.raises(InputError, match="infinity"):
        make(2).fit(POINTS + np.inf)
    with pytest.raises(LimitError, match="'id' has too many categories"):
        make(2).fit(pd.DataFrame({"id": np.arange(20_000).astype(str)}))


def test_the_categories_of_all_columns_count_towards_the_limit():
    words = pd.Categorical(np.arange(20_000) % 2000)
    with pytest.raises(LimitError, match="Rows x categories"):
        FurthestPointClustering().fit(pd.DataFrame(dict.fromkeys("abcdefgh", words)))


@given(st.integers(0, 10**6), st.integers(2, 5), st.sampled_from([1, 15, 16, 17, 40]))
def test_the_best_split_of_a_sample_is_the_best_of_all(seed, size, n_coordinates):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(n_coordinates, 12))
    points[rng.random(points.shape) < 0.3] = np.nan
    sample, middle = pd.DataFrame(points[:, :size]), pd.Series(rng.normal(size=n_coordinates))

    def error_of(centres):
        squares = np.nansum((points - np.array(centres)[:, :, None]) ** 2, axis=1)
        return squares.min(axis=0).sum() if 0 < squares.argmin(axis=0).sum() < 12 else np.inf

    least = min(
        error_of([sample.loc[:, sides == side].mean(axis=1).fillna(middle) for side in (0, 1)])
        for sides in np.arange(1, 2 ** (size - 1))[:, None] >> np.arange(size) & 1
    )
    error, centres = _best_split(points[:, :size].copy(), points, np.array(middle))
    assert error == pytest.approx(least)
    assert least == np.inf or error_of(centres) == pytest.approx(least)
