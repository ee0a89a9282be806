"""The searches behind the scorecard and the forest, against their definitions."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incomplete import Gap
from incomplete.kernels.bitset import pack, unpack
from incomplete.relations.names import as_relation
from incomplete.rules.model import passing_gaps
from incomplete.rules.scoring.bins import bin_table
from incomplete.rules.scoring.boxes import Goal, Search
from incomplete.rules.scoring.coverings import Menu, credit_conditions, random_covering
from incomplete.rules.scoring.scorecard import Scorecard
from incomplete.rules.scoring.thresholds import shortest
from incomplete.rules.scoring.vocabulary import Vocabulary
from incomplete.table import encode_labelled

seeds = st.integers(0, 10**6)


def mixed(seed, n_rows, relation="indiscernibility"):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "number": rng.normal(size=n_rows),
            "count": rng.integers(4, size=n_rows),
            "word": rng.choice(np.array(["a", "b", "c", Gap.NOT_APPLICABLE, Gap.LOST]), n_rows),
            "grade": pd.Categorical(rng.choice(list("lmh"), n_rows), list("lmh"), ordered=True),
            "day": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(9000, size=n_rows), "h"),
        }
    ).mask(rng.random((n_rows, 5)) < 0.15)
    table, target = encode_labelled(X, rng.integers(3, size=n_rows))
    return table, bin_table(table, target, as_relation(relation))


@given(seeds, st.sampled_from([5, 63, 64, 65]), st.sampled_from(["indiscernibility", "tolerance"]))
def test_a_condition_passes_the_same_rows_as_its_bins(seed, n_rows, relation):
    table, binned = mixed(seed, n_rows, relation)
    vocabulary = Vocabulary.of(binned.layout)
    blocks = unpack(vocabulary.blocks(binned.cells), len(binned.cells))
    conditions = [
        binned.columns[a].condition(passes)
        for a, passes in zip(vocabulary.columns, vocabulary.passes, strict=True)
    ]
    lenient = passing_gaps(conditions, table, as_relation(relation))
    for condition, a, gaps, block in zip(
        conditions, vocabulary.columns, lenient, blocks, strict=True
    ):
        codes = table.codes[a]
        passing = condition.sure(table) | ((codes < 0) & gaps[np.minimum(codes, -1)])
        assert binned.weights[block].sum() == passing.sum(), condition


@given(st.floats(-1e20, 1e20), st.floats(-1e20, 1e20))
def test_a_threshold_parts_its_neighbours(low, high):
    if low < high:
        assert low < shortest(low, high) <= high


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (30, 31, 31),
        (-0.004, 0.3, 0),
        (0.29981, 0.30042, 0.3),
        (6849, 7298, 7000),
        (2**60, 2**60 + 1, 2**60 + 1),
        (
            pd.Timestamp("2020-03-01 17:20"),
            pd.Timestamp("2020-03-02 09:41"),
            pd.Timestamp("2020-03-02"),
        ),
        (pd.Timedelta("61min"), pd.Timedelta("130min"), pd.Timedelta("2h")),
    ],
)
def test_a_threshold_is_round(low, high, cut):
    assert shortest(low, high) == cut


def naive_worth(rows, slopes, curvatures, cost, price):
    slope, curvature = slopes[rows].sum(), curvatures[rows].sum()
    spread = curvature * (1 - 0.999 * curvature / curvatures.sum()) + 1
    return slope * abs(slope) / (2 * spread) / (1 + 0.02 * cost) - price * cost


@given(seeds)
def test_no_change_of_one_interval_betters_the_box_found(seed):
    rng = np.random.default_rng(seed)
    table, target = encode_labelled(rng.integers(4, size=(80, 3)), rng.integers(2, size=80))
    binned = bin_table(table, target, as_relation("indiscernibility"))
    cells = binned.cells
    slopes, curvatures = rng.normal(size=len(cells)), rng.random(len(cells))
    slopes -= slopes.mean()
    search = Search(cells, binned.layout, 3)
    worth, box = search.climb(Goal(slopes, curvatures, curvatures.sum(), 0.1), search.empty())

    def worth_of(spans):
        inside = [
            (low <= cells[:, a]) & (cells[:, a] <= high) for a, (low, high) in enumerate(spans)
        ]
        cost = sum(int(low > 0) + int(high < 3) for low, high in spans)
        return (
            naive_worth(np.all(inside, axis=0), slopes, curvatures, cost, 0.1) if cost else -np.inf
        )

    spans = [
        np.flatnonzero(passes[:4])[[0, -1]] if cost else (0, 3)
        for passes, cost in zip(*box, strict=True)
    ]
    assert worth == pytest.approx(worth_of(spans))
    for a, low, high in product(range(3), range(4), range(4)):
        if low <= high:
            assert worth_of([*spans[:a], (low, high), *spans[a + 1 :]]) <= worth + 1e-5


@given(seeds)
def test_the_worth_of_a_box_on_mixed_columns_is_that_of_its_rows(seed):
    _, binned = mixed(seed, 70, "tolerance" if seed % 2 else "indiscernibility")
    rng = np.random.default_rng(seed)
    slopes, curvatures = rng.normal(size=len(binned.cells)), rng.random(len(binned.cells))
    search, goal = (
        Search(binned.cells, binned.layout, 2),
        Goal(slopes, curvatures, curvatures.sum(), 0.1),
    )
    for worth, box in (search.climb(goal, search.empty()), search.explore(goal)):
        assert 1 <= len(box.columns) <= 2
        rows = box.rows(binned.cells)
        assert worth == pytest.approx(naive_worth(rows, slopes, curvatures, box.costs.sum(), 0.1))


def test_the_weights_minimise_the_penalised_log_loss():
    _, binned = mixed(0, 300)
    wanted = binned.weights * (binned.classes == np.arange(3)[:, None])
    card = Scorecard(Search(binned.cells, binned.layout, 3), wanted, 0.4)
    card.choose_rules(6)
    card.weigh_rules(wanted)
    scores = np.tile(card.bases[:, None], len(binned.cells))
    for term in card.terms:
        scores[term.k, term.rows] += term.weight
    residuals = wanted - binned.weights * np.exp(scores) / np.exp(scores).sum(axis=0)
    assert len(card.terms) == 6
    assert residuals.sum(axis=1) == pytest.approx(0, abs=0.05)
    for term in card.terms:
        assert residuals[term.k, term.rows].sum() == pytest.approx(min(term.weight, 2.5), abs=0.05)


@given(seeds, st.sampled_from([20, 63, 64, 65, 130, 2200]))
def test_a_covering_covers_each_class_and_credits_its_conditions(seed, n_rows):
    rng = np.random.default_rng(seed)
    X = rng.integers(4, size=(n_rows, 3))
    table, target = encode_labelled(X, (X[:, 0] + X[:, 1] > 2) * 1 + (X[:, 2] > 2))
    binned = bin_table(table, target, as_relation("indiscernibility"))
    rows = binned.draw(n_rows)
    vocabulary, classes = Vocabulary.of(binned.layout), binned.classes[rows]
    blocks = vocabulary.blocks(binned.cells[rows])
    members = pack(classes == np.arange(binned.n_classes)[:, None])
    menu = Menu(vocabulary.starts, vocabulary.broad_from, np.arange(3), 2, 20)
    covering = random_covering(blocks, members, menu, rng)

    passing = [set(np.flatnonzero(block)) for block in unpack(blocks, n_rows)]
    covered, expected = set(), np.zeros(len(blocks))
    for rule, k in enumerate(covering.classes):
        own, matched = set(np.flatnonzero(classes == k)), set(range(n_rows))
        for c in covering.premises.at(rule):
            share = len(matched & own) / len(matched)
            matched &= passing[c]
            expected[c] += len(matched & own) - share * len(matched)
        new = (matched & own) - covered
        assert new
        assert 0 < covering.precisions[rule] <= len(new) / (len(new) + len(matched - own))
        assert (covering.precisions[rule] == 1) == (matched <= own)
        covered |= new
    assert len(covered) >= 0.6 * n_rows  # a row is passed over if no condition drawn helps it
    credit = np.zeros(len(blocks))
    credit_conditions(covering, blocks, members, pack(np.ones(n_rows, bool)), credit)
    assert credit == pytest.approx(expected)
