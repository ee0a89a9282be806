from collections import Counter
from functools import cache, partial
from itertools import islice
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import xlogy

from incomplete import DataWarning, Gap, InputError, LimitError, datasets
from incomplete.outliers import ClassOutlierDetector
from incomplete.outliers.explaining import added_factor, frequent_sets
from incomplete.outliers.factor import outlier_terms
from incomplete.outliers.forest import LEAF, MISSING_KEY, descend, key_of
from incomplete.outliers.growing import grow_forest
from incomplete.table import encode_labelled
from tests.contract import check_contract

METHODS = ["tree_reduction", "frequent_branches"]


def terms(leaves, classes, by_class):
    leaves = np.array(leaves) + 10 * np.arange(len(leaves))[:, None]
    return outlier_terms(leaves.astype(np.int32), np.int32(classes), by_class)


def naive_terms(leaves, classes, by_class):
    proximity = (leaves[:, :, None] == leaves[:, None]).sum(axis=0)
    same = classes[:, None] == classes
    first = raw = same.sum(axis=1) * len(leaves) / (proximity * same).sum(axis=1)
    if by_class:
        medians = [np.median(raw[own]) for own in same]
        spreads = [np.abs(raw[own] - m).mean() for own, m in zip(same, medians, strict=True)]
        first = [(r - m) / s if s else 0 for r, m, s in zip(raw, medians, spreads, strict=True)]
    rest = []
    for p, own in enumerate(same):
        top = np.lexsort((~own, -proximity[p]))[: own.sum()]
        rest.append([1 - own[top].mean(), 1 - proximity[p, top].mean() / len(leaves)])
    return np.column_stack([first, max(first) / 4 * np.array(rest)])


@cache
def on_zoo(seed):
    zoo = datasets.load("zoo")
    return ClassOutlierDetector(random_state=seed).fit(zoo.X, zoo.y)


def reasons(explanation):
    return [[str(each).lower() for each in rule.premise] for rule in explanation]


def test_contract():
    check_contract(ClassOutlierDetector(3))


@given(st.integers(0, 10**6), st.integers(1, 70), st.integers(1, 12), st.booleans())
def test_the_factor_matches_the_full_proximity_matrix(seed, n_rows, n_trees, by_class):
    rng = np.random.default_rng(seed)
    leaves = rng.integers(1 + seed % 9, size=(n_trees, n_rows))
    classes = rng.integers(3, size=n_rows)
    with patch("incomplete.outliers.factor.TOUR_LENGTH", 10):
        found = terms(leaves, classes, by_class)
    assert found == pytest.approx(naive_terms(leaves, classes, by_class))


def test_more_trees_than_16_bits_count():
    leaves, classes = np.tile([[0, 0, 1], [0, 1, 1]], (35_000, 1)), np.array([0, 0, 1])
    assert terms(leaves, classes, False) == pytest.approx(naive_terms(leaves, classes, False))


@pytest.mark.parametrize(
    ("by_class", "first", "second", "third"),
    [
        (False, [4 / 3, 4 / 3, 2, 12 / 11, 12 / 11, 1.2], 1 / 3, np.array([3, 3, 4, 1, 1, 2]) / 24),
        (True, [0, 0, 3, 0, 0, 3], 1 / 2, np.array([3, 3, 4, 1, 1, 2]) / 16),
    ],
)
def test_worked_factors(by_class, first, second, third):
    leaves = [[0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 1, 1], [0, 0, 1, 1, 1, 2], [0, 0, 1, 2, 2, 2]]
    expected = np.column_stack([first, [0, 0, second, 0, 0, 0], third])
    assert terms(leaves, [0, 0, 0, 1, 1, 1], by_class) == pytest.approx(expected)


def test_worked_pattern_weight():
    factors = {(0,): 7.21, (1,): 1.04, (0, 1): 7.47}
    assert added_factor((0, 1), factors.get) == pytest.approx(0.26)


def test_frequent_sets():
    found = frequent_sets([[0, 1, 2], [0, 1], [0, 3], [1, 2]], 0.5, 3)
    assert sorted(found) == [(0,), (0, 1), (1,), (1, 2), (2,)]


@pytest.mark.parametrize("method", METHODS)
def test_two_reasons_of_one_condition_and_one_of_two(method):
    classes = ["mammal"] * 5 + ["insect"] * 3
    platypus = pd.DataFrame(
        {"eggs": [0] * 4 + [1] * 4, "teeth": [1] * 4 + [0] * 4}, dtype="category"
    )
    sphynx = pd.DataFrame(
        {"fur": [1, 1] + [0] * 6, "aquatic": [0, 0, 1, 1] + [0] * 4}, dtype="category"
    )
    for X, expected in [
        (platypus, [["eggs = 1"], ["teeth = 0"]]),
        (sphynx, [["fur = 0", "aquatic = 0"]]),
    ]:
        detector = ClassOutlierDetector(200, random_state=0).fit(X, classes)
        assert detector.scores_.idxmax() == 4
        assert sorted(reasons(detector.explain(4, method))) == expected


@pytest.mark.parametrize("seed", range(3))
def test_zoo(seed):
    detector = on_zoo(seed)
    assert "platypus" in detector.scores_.nlargest(3)
    assert sorted(reasons(detector.explain("platypus"))) == [["eggs = true"], ["toothed = false"]]
    for animal, reason in [
        ("stingray", "venomous = true"),
        ("newt", "tail = true"),
        ("tortoise", "toothed = false"),
        ("ladybird", "predator = true"),
    ]:
        assert reasons(detector.explain(animal))[0] == [reason]
    for animal, reason in [("seasnake", "aquatic"), ("slug", "breathes"), ("scorpion", "breathes")]:
        leading = reasons(detector.explain(animal, min_weight=0)[:3])
        assert any(f"{reason} = true" in conditions for conditions in leading)


def test_frequent_branches_on_zoo():
    assert reasons(on_zoo(0).explain("stingray", "frequent_branches"))[0] == ["venomous = true"]


@pytest.mark.parametrize("method", METHODS)
def test_a_number_gets_a_mean_threshold(method):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": np.r_[rng.uniform(0, 9, 40), rng.uniform(11, 20, 40)], "same": 1})
    y = np.repeat(["small", "large"], 40)
    X.loc[0, "size"] = 30
    detector = ClassOutlierDetector(50, random_state=0).fit(X, y)
    (condition,) = detector.explain(0, method)[0].premise
    assert detector.details_.loc[detector.scores_.idxmax(), ["class", "resembles"]].tolist() == [
        "small",
        "large",
    ]
    assert (condition.column, condition.high) == ("size", None)
    assert 9 <= condition.low <= 11


def mixed_table(seed=1):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "number": rng.normal(size=60),
            "day": pd.to_datetime(rng.integers(999, size=60), unit="D"),
            "grade": pd.Categorical.from_codes(rng.integers(3, size=60), list("cab"), ordered=True),
            "word": rng.choice(["u", "v", "w", "x", Gap.NOT_APPLICABLE], 60),
            "dose": rng.choice([1, 2, 3, Gap.NOT_APPLICABLE], 60),
        }
    )
    return X.mask(rng.random(X.shape) < 0.2), rng.integers(3, size=60)


def naive_loss(classes, weights, above):
    """The entropy left in the two sides, or infinity if one is empty."""
    sides = [np.bincount(classes[side], weights[side]) for side in (above, ~above)]
    return sum(-xlogy(each, each / each.sum()).sum() if each.any() else np.inf for each in sides)


def check_tree(table, classes, seed, most_nodes):
    """Each node makes the best of all cuts, with gaps on either side, for the tree's sample."""
    forest, (leaves,) = grow_forest(table, classes, 1, table.n_attributes, seed, None)
    drawn = np.random.default_rng([seed, 0]).integers(table.n_rows, size=table.n_rows)
    weights = np.bincount(drawn, minlength=table.n_rows)
    columns = zip(table.codes, forest.unordered, strict=True)
    keys = np.array([[key_of(code, u, forest.shuffles[0]) for code in own] for own, u in columns])
    waiting = [(0, np.arange(table.n_rows))]
    for node, reaching in islice(waiting, most_nodes):
        rows = reaching[weights[reaching] > 0]
        loss = partial(naive_loss, classes[rows], weights[rows])
        least = min(
            loss(np.where(own == MISSING_KEY, gaps_above, own > cut))
            for own in keys[:, rows]
            for cut in np.unique(own)
            for gaps_above in (False, True)
        )
        a, threshold, gaps_above, child, majority = forest.nodes[node]
        assert majority == np.bincount(classes[rows], weights[rows]).argmax()
        assert (a == LEAF) == (len(set(classes[rows])) == 1 or least == np.inf)
        if a == LEAF:
            assert (leaves[reaching] == node).all()
        else:
            above = np.where(keys[a] == MISSING_KEY, gaps_above == 1, keys[a] > threshold)
            assert loss(above[rows]) == pytest.approx(least, abs=1e-8)
            waiting += [(child + side, reaching[above[reaching] == side]) for side in (0, 1)]


@pytest.mark.parametrize("seed", range(4))
def test_a_tree_makes_the_best_cuts(seed):
    table, target = encode_labelled(*mixed_table(seed))
    check_tree(table, target.codes, seed, None)


def test_the_best_cut_among_more_groups_than_one_word_of_words_marks():
    x = np.arange(4300)
    table, target = encode_labelled(x[:, None], (x > 4200) ^ (x % 50 == 0))
    check_tree(table, target.codes, 0, 1)


def test_categories_take_every_order_about_equally_often():
    shuffles = np.random.default_rng(0).integers(MISSING_KEY, size=2400) | 1
    orders = Counter(tuple(np.argsort([key_of(c, True, s) for c in range(4)])) for s in shuffles)
    assert len(orders) == 24
    assert 60 < min(orders.values()) <= max(orders.values()) < 140


def test_the_stored_forest_routes_rows_as_it_did_in_training():
    table, target = encode_labelled(*mixed_table())
    forest, leaves = grow_forest(table, target.codes, 20, 2, 0, None)
    for (tree, row), leaf in np.ndenumerate(leaves):
        start, shuffle = forest.roots[tree], forest.shuffles[tree]
        assert descend(forest.nodes, start, table.codes, row, forest.unordered, shuffle) == leaf


def test_a_row_meets_every_reason_given_for_it():
    X, y = mixed_table()
    detector = ClassOutlierDetector(30, random_state=0).fit(X, y)
    for row in detector.scores_.nlargest(15).index:
        explanation = detector.explain(row, min_weight=0)
        assert explanation.matches(X).loc[row].all()
        assert explanation.measures.weight.sum() == pytest.approx(1)


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr("incomplete.outliers.detector.FEWEST_THREADED_ROWS", 0)
    monkeypatch.setattr("incomplete.outliers.factor.TOUR_LENGTH", 7)
    one, two = (
        ClassOutlierDetector(20, random_state=0, n_jobs=n).fit(*mixed_table()) for n in (1, 2)
    )
    assert one.details_.equals(two.details_)


def test_one_class_has_no_outliers_and_the_empty_explanation_prints():
    detector = ClassOutlierDetector(5).fit([[1], [2]], ["no", "no"])
    assert detector.scores_.tolist() == [0, 0]
    for method in METHODS:
        assert str(detector.explain(0, method)).startswith("0 rules")


def test_rows_are_found_by_label_or_position():
    X = pd.DataFrame({"a": [1, 2, 3, 4]}, index=["ant", "frog", "frog", "bee"])
    with pytest.warns(DataWarning, match="Left out 1 row"):
        detector = ClassOutlierDetector(5).fit(X, [None, "u", "v", "v"])
    assert detector.scores_.isna().tolist() == [True, False, False, False]
    assert detector.explain(position=2).title.endswith("frog is unlike its class, v")
    for row, message in [("ant", "no class"), ("frog", "position=1"), ("bea", "mean 'bee'")]:
        with pytest.raises(InputError, match=message):
            detector.explain(row)


def test_the_limit():
    with pytest.raises(LimitError, match="Lower n_estimators"):
        ClassOutlierDetector(10**9).fit([[1], [2]], [0, 1])


def test_an_identifier_as_the_target_is_refused_at_once():
    rows = np.arange(5000)
    with pytest.raises(LimitError, match="5,000 classes"):
        ClassOutlierDetector().fit(rows[:, None], rows.astype(str))
