"""The kernels of a region tree's search and prediction, against their definitions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import xlogy

from incomplete import Gap
from incomplete.regions.grid import equal_depth
from incomplete.regions.pixels import pixel_counts, pixel_gains
from incomplete.table import encode
from incomplete.table.gaps import N_GAP_CODES
from incomplete.trees import RegionTreeClassifier
from incomplete.trees.region_grids import BINS, bucket
from incomplete.trees.region_splits import Options, Splitter
from incomplete.trees.tallying import Tally, clear, count_values
from incomplete.trees.training import as_cases

seeds = st.integers(0, 10**6)


def information(counts):
    """In nats, summed over the rows. The classes are on axis 0."""
    sizes = counts.sum(axis=0)
    return xlogy(sizes, sizes).sum() - xlogy(counts, counts).sum()


def node(seed, n_rows, n_values):
    """Two skewed columns with gaps, and a case of one of three classes for most rows."""
    rng = np.random.default_rng(seed)
    values = np.floor(n_values * rng.random((n_rows, 2)) ** 3)
    values[3:][rng.random((n_rows - 3, 2)) < 0.2] = np.nan
    values[:2] = [[0, 0], [1, 1]]
    table = encode(values)
    rows = np.flatnonzero((rng.random(n_rows) < 0.8) | (np.arange(n_rows) < 2))
    cases = as_cases(rows, rng.integers(3, size=len(rows)), np.ones(len(rows)))
    splitter = Splitter(table, Options("cut", 2.0, 5, None), n_labels=3)
    return table.codes[:, rows], cases, splitter, *splitter.scan(cases, 3)[:2]


@pytest.mark.parametrize("n_levels", [1, 58, 59, 60, 4090, 4091, 4092])
@pytest.mark.parametrize("n_cases", [1, 100, 9000])
def test_a_tally_of_few_cases_or_many(n_levels, n_cases):
    rng = np.random.default_rng(0)
    column = rng.integers(-N_GAP_CODES, n_levels, n_cases, np.int32)
    column[0] = n_levels - 1
    cases = as_cases(np.arange(n_cases), rng.integers(2, size=n_cases), rng.random(n_cases))
    tally = Tally.of(np.array([n_levels]), 2)
    first, stop = count_values(column, n_levels, cases, tally)
    expected = np.zeros_like(tally.weights)
    np.add.at(expected, (column + N_GAP_CODES, cases["label"]), cases["weight"])
    assert (tally.weights == expected).all()
    assert (tally.slots[first:stop] - N_GAP_CODES).tolist() == sorted(set(column[column >= 0]))
    clear(tally.weights, tally.slots[:stop])
    assert not any(each.any() for each in tally[:3])


@given(seeds, st.integers(3, 60), st.integers(2, 30))
def test_best_cuts_match_trying_every_cut(seed, n_rows, n_values):
    codes, cases, _, _, gains = node(seed, n_rows, n_values)
    for column, gain in zip(codes, gains, strict=True):
        tried = [0.0]
        for cut in set(column):
            sides = (column >= 0) & (column < cut), (column >= 0) & (column >= cut)
            counts = np.array([np.bincount(cases["label"][side], minlength=3) for side in sides]).T
            if counts.sum(axis=0).min() >= 2:
                tried.append(information(counts.sum(axis=1)) - information(counts))
        assert gain == pytest.approx(max(tried), abs=1e-7)


@given(seeds, st.sampled_from([3, 40, 300, 25_000]), st.sampled_from([2, 5, 32, 33, 50, 1000]))
def test_every_grid_is_that_of_equal_depth(seed, n_rows, n_values):
    codes, cases, splitter, lines, _ = node(seed, n_rows, n_values)
    buckets, firsts = bucket(np.arange(2), splitter.codes, cases, lines, splitter.room)
    condensed, known = buckets.condensed(0, 1), (codes >= 0).all(axis=0)
    assert (condensed is not buckets) == (n_rows == 25_000)
    for grid, n_bins in enumerate(BINS):
        cuts = [equal_depth(column, n_bins) for column in codes]
        x, y = (levels[s].searchsorted(codes[a], "right") for a, (levels, s) in enumerate(cuts))
        expected = np.zeros((3, *(len(starts) + 1 for _, starts in cuts)))
        np.add.at(expected, (cases["label"][known], x[known], y[known]), 1)
        assert firsts[0, grid, 1 : expected.shape[1]].tolist() == cuts[0][1].tolist()
        assert np.array_equal(pixel_counts(*condensed, 0, 1, grid), expected)
        gain = information(expected.sum(axis=(1, 2))) - information(expected)
        found = pixel_gains(*condensed, np.array([[0, 1, grid]]), False, 0.5)
        assert found == pytest.approx(gain - expected.any(axis=0).sum() / 2, abs=1e-7)


def mixed(rng, n_rows, words):
    X = pd.DataFrame(
        {
            "number": rng.normal(size=n_rows).round(1),
            "whole": rng.integers(8, size=n_rows),
            "word": rng.choice(list(words), n_rows),
            "day": pd.to_datetime(rng.integers(9, size=n_rows), unit="D"),
            "grade": pd.Categorical.from_codes(rng.integers(3, size=n_rows), list("cab"), True),
        }
    )
    X = X.astype({"whole": object}).mask(rng.random(X.shape) < 0.15)
    for name in ("whole", "word"):
        X[name] = X[name].astype(object).mask(rng.random(n_rows) < 0.05, Gap.NOT_APPLICABLE)
    return X


@pytest.mark.parametrize("family", ["cut", "x_monotone", "rectilinear_convex"])
@pytest.mark.parametrize("seed", range(3))
def test_rows_go_where_the_conditions_say(family, seed):
    rng = np.random.default_rng(seed)
    X = mixed(rng, 600, "pqrs")
    y = (X.number > X.grade.cat.codes - 1) ^ (X.word.isin(["p", "r"]) & (X.day.dt.day > 4))
    tree = RegionTreeClassifier(family, prune=False, max_depth=5).fit(X, y).tree_
    table = encode(mixed(rng, 300, "pqrsz"), like=tree.attributes)

    chances, expected = {0: np.ones(table.n_rows)}, np.zeros((table.n_rows, 2))
    for v in range(tree.n_nodes):
        children = range(tree.children[v], tree.children[v + 1])
        branches = tree.conditions[tree.tests[v] - len(tree.attributes)] if children else ()
        passes = [each.possible(table) for each in branches]
        n_passed = sum(passes, np.zeros(table.n_rows))
        expected += np.outer(chances[v] * (n_passed == 0), tree.values[v])
        for child, passed in zip(children, passes, strict=True):
            share = tree.weights[child] / tree.weights[children].sum()
            chances[child] = chances[v] * np.where(n_passed > 1, share, passed)
    assert tree.route(table)[0] == pytest.approx(expected)


def test_searching_in_short_calls_changes_nothing(monkeypatch):
    X = mixed(np.random.default_rng(0), 600, "pqrs")
    y = (X.number > X.grade.cat.codes - 1) ^ X.word.isin(["p", "r"])
    whole = RegionTreeClassifier().fit(X, y).tree_
    monkeypatch.setattr("incomplete.trees.region_splits.STEPS_AT_ONCE", 0)
    monkeypatch.setattr("incomplete.regions.pixels.STEPS_AT_ONCE", 0)
    assert whole.n_nodes > 3
    assert RegionTreeClassifier().fit(X, y).tree_.to_text() == whole.to_text()
