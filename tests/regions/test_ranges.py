from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incomplete import Gap, InputError
from incomplete.regions import optimal_range
from incomplete.table import encode

ROWS = st.lists(st.tuples(st.none() | st.integers(0, 14), st.booleans()), min_size=1, max_size=50)
SHARES = st.fractions(0, 1, max_denominator=10)


def every_range(rows):
    known = [(value, hit) for value, hit in rows if value is not None]
    values = sorted({value for value, _ in known})
    ranges = [[h for v, h in known if a <= v <= b] for a in values for b in values if a <= b]
    return [(len(hits), sum(hits)) for hits in ranges], len(known)


def solve(rows, **goal):
    values = np.array([value for value, _ in rows], float)
    hits = np.array([hit for _, hit in rows])
    found = optimal_range(values, hits, **{name: float(share) for name, share in goal.items()})
    if found:
        inside = (found.low <= values) & (values <= found.high)
        assert (inside.sum(), hits[inside].sum()) == (found.n_rows, found.n_hits)
    return found


@given(ROWS, SHARES)
def test_best_confidence(rows, share):
    ranges, n_known = every_range(rows)
    best = max((Fraction(h, n) for n, h in ranges if n >= share * n_known), default=None)
    found = solve(rows, min_support=share)
    assert (Fraction(found.n_hits, found.n_rows) if found else None) == best
    assert found.n_rows >= share * n_known


@given(ROWS, SHARES)
def test_best_support(rows, share):
    best = max(((n, h) for n, h in every_range(rows)[0] if h >= share * n), default=(0, 0))
    found = solve(rows, min_confidence=share)
    assert (found.n_rows, found.n_hits) == best


@given(ROWS, SHARES)
def test_best_gain(rows, share):
    best = max([0, *(h - share * n for n, h in every_range(rows)[0])])
    assert solve(rows, theta=share).gain == float(best)


@pytest.mark.parametrize("seed", range(10))
def test_many_distinct_values(seed):
    rng = np.random.default_rng(seed)
    hits = rng.random(400) < 0.5 + 0.3 * np.sin(np.arange(400) / 40 + seed)
    sums, (s, t) = np.r_[0, hits.cumsum()], np.triu_indices(401, 1)
    confidence = (sums[t] - sums[s]) / (t - s)
    for least in (4, 40, 200):
        found = optimal_range(np.arange(400), hits, min_support=least / 400)
        assert found.confidence == confidence[t - s >= least].max()
    found = optimal_range(np.arange(400), hits, min_confidence=0.625)
    assert found.n_rows == (t - s)[confidence >= 0.625].max()


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ({"min_support": 0.3}, (3, 5, 40, 30)),
        ({"min_confidence": 0.6}, (1, 5, 70, 45)),
        ({"theta": 0.55}, (3, 5, 40, 30)),
    ],
)
def test_eight_buckets(goal, expected):
    sizes, hits = [10, 10, 20, 10, 10, 20, 10, 10], [1, 6, 9, 9, 8, 13, 2, 5]
    outcomes = np.concatenate([np.arange(n) < h for n, h in zip(sizes, hits, strict=True)])
    found = optimal_range(np.repeat(np.arange(8), sizes), outcomes, **goal)
    assert (found.low, found.high, found.n_rows, found.n_hits) == expected


def test_gaps_of_any_spelling_are_left_out_of_the_total():
    values = [1, 2, None, Gap.LOST, 3, 4, Gap.NOT_APPLICABLE, 2]
    found = optimal_range(values, [0, 1, 1, 1, 1, 0, 1, pd.NA], min_support=0.5)
    assert (found.low, found.high, found.support, found.n_left_out) == (2, 3, 0.5, 4)
    assert "Left out 4 rows" in str(found)


@pytest.mark.parametrize(
    "values",
    [
        pd.date_range("2020-01-01", periods=4, tz="Europe/Prague"),
        pd.Categorical(["s", "m", "l", "xl"], ["s", "m", "l", "xl"], ordered=True),
        np.arange(4) + 2**60,
        pd.array([1, 2, 3, 4], "Int64"),
    ],
)
def test_the_ends_are_the_users_own_values(values):
    column = pd.Series(values, name="v")
    found = optimal_range(column, ["no", "yes", "yes", "no"], hit="yes")
    assert (found.low, found.high) == (column[1], column[2])
    assert found.condition.sure(encode(column.to_frame())).tolist() == [False, True, True, False]


@pytest.mark.parametrize("values", [[1, 2], [None, None]])
def test_nothing_found_is_an_empty_result_that_prints(values):
    found = optimal_range(values, [False, False], min_confidence=0.5)
    assert (bool(found), found.low, found.support) == (False, None, 0)
    assert str(found).startswith("No range")


@pytest.mark.parametrize(
    ("values", "hits", "goal", "message"),
    [
        ([1, 2], [0, 1], {"min_support": 10}, "from 0 to 1"),
        ([1, 2], [0, 1], {"min_support": 0.1, "theta": 0.5}, "only one"),
        ([1, 2], [0], {}, "2 values, but 1"),
        ([1, 2], ["yes", "no"], {}, "hit='yes'"),
        ([1, 2], np.array([1, 2]), {}, "holds 2"),
        ([1, 2], ["yes", "no"], {"hit": "yse"}, "Did you mean 'yes'"),
        (["a", "b"], [0, 1], {}, "no order"),
        (np.array([1, np.inf]), [0, 1], {}, "infinity"),
    ],
)
def test_bad_input(values, hits, goal, message):
    with pytest.raises(InputError, match=message):
        optimal_range(values, hits, **goal)
