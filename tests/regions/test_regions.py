from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from incomplete import DataWarning, Gap, InputError, LimitError
from incomplete.regions import max_gain_region, optimal_range, optimal_region
from incomplete.ruleset import Axis, InRegion, OneOf, RuleSet
from incomplete.table import encode
from incomplete.trees import RegionTreeRegressor
from tests.regions.enumeration import FAMILIES, belongs, either_way, entropy_bits, regions

each_family = pytest.mark.parametrize("family", FAMILIES)
SHAPES = st.sampled_from([(1, 4), (4, 1), (3, 3), (4, 4), (3, 5), (5, 3)])
SEEDS = st.integers(0, 10**6)


def as_rows(counts):
    """Classes x width x height -> a table with those counts."""
    cells = np.repeat(np.argwhere(np.ones_like(counts)), np.ravel(counts), axis=0)
    return pd.DataFrame(cells[:, 1:], columns=["x", "y"]), cells[:, 0]


def random_counts(seed, n_classes=2, size=4):
    """Some pixels are empty, but no whole line of them."""
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 7, (n_classes, size, size)) * (rng.random((size, size)) < 0.8)
    counts[0] += np.eye(size, dtype=int)
    return counts


def points(counts, family):
    """Regions x classes."""
    return np.einsum("rxy,kxy->rk", either_way(*counts.shape[1:], family), counts)


def solve(counts, family, **goal):
    X, y = as_rows(counts)
    found = optimal_region(X, y, family=family, n_bins=9, **goal)
    assert found.contains(X).sum() == found.n_rows
    assert belongs(found.condition.pixels(), family)
    return found


@pytest.mark.parametrize(
    ("shape", "sizes"),
    [
        ((3, 3), [36, 190, 167]),
        ((4, 4), [100, 5260, 2685]),
        ((5, 3), [90, 4120, 1615]),
        ((3, 5), [90, 2092, 1615]),
    ],
)
def test_the_oracle_has_the_right_family_sizes(shape, sizes):
    assert [len(regions(*shape, family)) for family in FAMILIES] == sizes


@each_family
@given(arrays(int, SHAPES, elements=st.integers(-9, 9), fill=st.nothing()))
def test_max_gain_matches_enumeration(family, gains):
    mask = max_gain_region(gains, family)
    assert belongs(mask, family)
    assert gains[mask].sum() == max(
        0, (regions(*gains.shape, family) * gains).sum(axis=(1, 2)).max()
    )


@pytest.mark.parametrize(
    ("gains", "best"),
    [
        ([[5, -9, -9], [-9, 5, -9], [-9, -9, 4]], [5, 5, 5]),  # corners do not connect
        ([[3, 3, 1], [-5, -5, 1], [3, 3, 1]], [7, 15, 9]),  # a U
        ([[3, -5, 3], [3, -5, 3], [1, 1, 1]], [7, 9, 9]),  # on its side
    ],
)
def test_worked_gain_grids(gains, best):
    assert [np.sum(gains, where=max_gain_region(gains, f)) for f in FAMILIES] == best


@pytest.mark.parametrize(
    ("family", "gain", "confidence", "rows", "entropy", "variance"),
    [
        ("rectangle", 15, 7 / 10, 30, 0.8664361491121649, 7921 / 179200),
        ("x_monotone", 25, 49 / 60, 80, 0.6530262824207735, 2809 / 25600),
        ("rectilinear_convex", 19, 4 / 5, 60, 0.793928525346459, 8427 / 128000),
    ],
)
def test_worked_grid_of_four(family, gain, confidence, rows, entropy, variance):
    hits = np.array([[9, 1, 8, 2], [8, 2, 9, 1], [7, 9, 7, 0], [1, 8, 2, 3]]).T
    for goal, expected in [
        ({"theta": 0.5}, gain),
        ({"min_support": 60 / 160}, confidence),
        ({"min_confidence": 0.8}, rows / 160),
        ({"objective": "entropy"}, entropy),
        ({"objective": "variance"}, variance),
    ]:
        found = solve(np.array([10 - hits, hits]), family, **goal)
        assert (found.value, found.exact) == (pytest.approx(expected), True)


@each_family
def test_an_optimum_inside_the_hull_is_found(family):
    found = solve(np.array([[[0], [2], [4]], [[10], [0], [16]]]), family, min_support=11 / 32)
    assert (found.n_rows, found.total, found.exact) == (12, 10, True)


@each_family
@given(SEEDS, st.fractions(0, 1, max_denominator=10))
def test_confidence_and_support_are_exact_or_bounded(family, seed, share):
    counts = random_counts(seed)
    misses, hits = points(counts, family).T
    rows, (p, q) = misses + hits, share.as_integer_ratio()
    enough = (rows > 0) & (q * rows >= p * counts.sum())
    for goal, best in [
        ({"min_support": float(share)}, (hits[enough] / rows[enough]).max()),
        (
            {"min_confidence": float(share)},
            rows[q * hits >= p * rows].max(initial=0) / counts.sum(),
        ),
    ]:
        hull = solve(counts, family, max_probes=0, **goal)
        assert hull.value <= best <= hull.bound
        full = solve(counts, family, max_probes=10**5, **goal)
        assert (full.value, full.exact) == (best, True)
        reached = full.support if "min_support" in goal else full.confidence if full else 1
        assert reached >= float(share)


@each_family
@given(SEEDS, st.integers(2, 4))
def test_entropy_is_exact_for_two_classes_and_bounded_for_more(family, seed, n_classes):
    counts = random_counts(seed, n_classes)
    inside = points(counts, family)
    best = entropy_bits(np.stack([inside, counts.sum(axis=(1, 2)) - inside], axis=1)).min()
    found = solve(counts, family, objective="entropy")
    assert found.value == pytest.approx(entropy_bits(found.summary.iloc[:, 1:]))
    assert found.bound - 1e-9 <= best <= found.value + 1e-9
    assert found.exact or n_classes > 2


@each_family
@given(SEEDS)
def test_variance_matches_enumeration(family, seed):
    counts, quantity = random_counts(seed, 4), np.array([-3.5, 0.25, 1.0, 40.0]) + 1000
    inside = points(counts, family)
    X, classes = as_rows(counts)
    rows, excess = inside.sum(axis=1), inside @ (quantity - quantity[classes].mean())
    best = (excess**2 / np.maximum(rows * (len(X) - rows), 1)).max()
    found = optimal_region(X, quantity[classes], family=family, objective="variance", n_bins=4)
    assert (found.value, found.exact) == (pytest.approx(best), True)
    assert found.confidence == pytest.approx(quantity[classes][found.contains(X)].mean())


def test_the_best_pair_is_found_and_gaps_earn_it_nothing():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((2000, 3)), columns=["a", "noise", "b"]).assign(word="w")
    y = (X.a + X.b > 1.4) & (rng.random(2000) < 0.9)
    X["sparse"] = X.noise.where(y & (X.noise < 0.2))  # known in a few rows, all of them hits
    for goal in ({"min_support": 0.1}, {"min_confidence": 0.8}, {}, {"objective": "entropy"}):
        assert optimal_region(X, y, max_probes=20, **goal).condition.columns == ("a", "b")


def test_new_points_with_gaps():
    X, y = as_rows(np.array([[[0, 1], [1, 1]], [[2, 0], [0, 0]]]))
    X.loc[len(X)] = [0, np.nan]
    found = optimal_region(X, [*y, 1])
    assert (found.support, found.confidence, found.n_left_out) == (2 / 5, 1, 1)
    new = pd.DataFrame({"y": [-99, 99, None, None, 0], "x": [-99, 0, 0, 1, Gap.NOT_APPLICABLE]})
    assert found.contains(new).tolist() == [True, False, pd.NA, False, False]
    rules = RuleSet.from_rules([[found.condition]], [[OneOf("hit", (1,))]]).score(X, [*y, 1])
    assert rules.measures.iloc[0].tolist() == [2, 2, 3, 3]


def test_empty_pixels_go_with_their_neighbours():
    hits = np.zeros((5, 5), int)
    hits[:3, :3] = 3
    counts = np.array([3 - hits, hits])
    counts[:, 0, 0] = counts[:, 4, 4] = counts[:, 3, 3] = 0
    found = solve(counts, "x_monotone")
    assert found.condition.describe_boxes() == ["x < 2.5 and y < 2.5"]


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=3, max_size=3), st.booleans()
)
def test_a_condition_is_the_union_of_its_boxes(spans, negated):
    spans = np.sort(spans, axis=1)
    axes = Axis("a", (1.5, 2.5)), Axis("b", ("m", "l"), ("s", "m", "l"))
    cells = [(a, b) for a in (1, 2, 3, None) for b in ("s", "m", "l", "unseen", None)]
    table = encode(pd.DataFrame(cells, columns=["a", "b"]))
    condition = replace(InRegion.on_grid(*axes, spans), negated=negated)
    boxes = condition.boxes()
    sure = sum((x.sure(table) & y.sure(table) for x, y in boxes), np.zeros(20, int))
    possible = sum((x.possible(table) & y.possible(table) for x, y in boxes), np.zeros(20, int))
    assert (sure == condition.sure(table)).all()
    assert ((possible > 0) == condition.possible(table)).all()
    expected = [[(low <= row < high) != negated for row in range(3)] for low, high in spans]
    assert sure.reshape(4, 5)[:3, :3].tolist() == expected


@each_family
@pytest.mark.parametrize(
    "goal", [{}, {"min_confidence": 0.5}, {"objective": "entropy"}, {"objective": "variance"}]
)
@pytest.mark.parametrize("b", [[1, 2, 3], [None, None, None]])
def test_nothing_found_is_an_empty_result_that_prints(family, goal, b):
    X = pd.DataFrame({"a": [1, 2, 3], "b": b})
    found = optimal_region(X, [0, 0, 0], family=family, **goal)
    assert (bool(found), found.support, found.exact) == (False, 0, True)
    assert str(found).startswith("No ")


def test_dates_and_ordered_categories():
    sizes = pd.Categorical(["s", "m", "l"] * 4, ["xs", "s", "m", "l"], ordered=True)
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=4).repeat(3), "size": sizes})
    found = optimal_region(X, (X.day > "2020-01-02") & (X["size"] < "l"), n_bins=4)
    assert found.condition.describe_boxes() == ["day >= 2020-01-02 12:00:00 and size in {xs, s, m}"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"family": "circle"}, InputError, "family must be"),
        ({"objective": "support"}, InputError, "needs min_confidence"),
        ({"objective": "entropy", "theta": 0.5}, InputError, "takes no theta"),
        ({"n_bins": 5000}, LimitError, "up to 128 buckets"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        optimal_region([[1, 2], [3, 4]], [0, 1], **options)


def test_a_target_in_another_order_is_pointed_out():
    X = pd.DataFrame({"a": [1, 2, 3, 4], "b": [1, 2, 1, 2]})
    y = pd.Series([0, 0, 1, 1])[::-1]
    for fit, values in (optimal_region, X), (optimal_range, X.a), (RegionTreeRegressor().fit, X):
        with pytest.warns(DataWarning, match="different orders"):
            fit(values, y)


def test_dates_are_not_averaged_as_seconds():
    with pytest.raises(InputError, match="not times"):
        optimal_region(np.eye(2), pd.date_range("2024", periods=2), objective="variance")


def test_searching_many_classes_in_short_calls_changes_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.random((300, 2)), rng.integers(5, size=300)
    whole = optimal_region(X, y, objective="entropy")
    monkeypatch.setattr("incomplete.regions.splitting.STEPS_AT_ONCE", 0)
    assert optimal_region(X, y, objective="entropy").condition == whole.condition


@pytest.mark.parametrize("goal", [{}, {"objective": "entropy"}, {"objective": "variance"}])
def test_screening_finds_a_pair_whose_columns_tell_nothing_alone(goal):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((600, 210)))
    y = (abs(X[7] - X[205]) < 0.2) * 1.0
    X, y = X.mask(rng.random(X.shape) < 0.1), y.mask(rng.random(600) < 0.1)
    with pytest.raises(LimitError, match="max_pairs"):
        optimal_region(X, y, **goal)
    found = optimal_region(X, y, max_pairs=3, **goal)
    assert found.condition == optimal_region(X[[7, 205]], y, **goal).condition
    assert (found.n_pairs, found.n_pairs_searched) == (21_945, 3)
    assert "searched only the 3 most promising" in str(found)


def test_screening_some_of_the_rows_and_columns(monkeypatch):
    monkeypatch.setattr("incomplete.regions.pairs.MOST_SCREENED_COLUMNS", 4)
    monkeypatch.setattr("incomplete.regions.pairs.MOST_SCREENED_CELLS", 1800)
    X = pd.DataFrame(np.random.default_rng(0).random((900, 12)))
    assert optimal_region(X, X[3] + X[10] > 1, max_pairs=1).condition.columns == (3, 10)


@pytest.mark.parametrize("objective", ["gain", "entropy", "variance"])
@pytest.mark.parametrize("y", [[1, 1, 1], [np.nan] * 3])
def test_screening_with_nothing_to_find(objective, y):
    X = pd.DataFrame({"a": [1, 2, 3], "b": None, "c": [3, 1, 2]})
    assert not optimal_region(X, y, objective=objective, max_pairs=1)
