import pickle
from collections import Counter
from concurrent.futures import Future
from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from incomplete import Gap, InputError, LimitError, datasets
from incomplete.associations import Approximate, Support, Valid, frequent_itemsets
from incomplete.associations.counting import count_within
from incomplete.associations.itemsets import depth_first
from incomplete.associations.lattice import locate
from incomplete.table.discretisation import Discretiser
from tests.associations import oracles

READINGS = ["probabilistic", "partial", "approximate", "valid", "pessimistic", "optimistic"]
ALGORITHMS = ["auto", "apriori", "dic"]
THRESHOLDS = st.sampled_from([Fraction(0), Fraction(1, 5), Fraction(1, 3), Fraction(1, 2)])


def supports(X, *arguments, **options):
    found = frequent_itemsets(X, *arguments, **options).to_frame()
    assert found["items"].is_unique
    return dict(zip(found["items"], found.support, strict=True))


def items(**values):
    return frozenset(values.items())


@pytest.mark.parametrize("reading", READINGS)
@settings(max_examples=30)
@given(oracles.tables(), THRESHOLDS, st.integers(1, 4))
def test_every_search_agrees_with_the_definition(reading, rows, least, block_size):
    expected = pytest.approx(oracles.frequent(rows, least, reading))
    for algorithm in ALGORITHMS:
        options = {"algorithm": algorithm, "block_size": block_size}
        assert supports(oracles.frame(rows), least, reading, 4, **options) == expected


@given(oracles.tables(), THRESHOLDS, st.sampled_from(READINGS))
def test_closed_and_maximal_sets(rows, least, reading):
    every = oracles.frequent(rows, least, reading)
    maximal = {each for each in every if not any(each < other for other in every)}
    closed = {a for a in every if not any(a < b and every[b] >= every[a] for b in every)}
    for keep, expected in ("maximal", maximal), ("closed", closed):
        assert set(supports(oracles.frame(rows), least, reading, 4, keep=keep)) == expected


@given(oracles.tables(), st.sampled_from([0.3, 0.5]), st.integers(1, 2))
def test_representativity_and_count_bound_the_valid_support(rows, share, n):
    expected = {
        each
        for each in oracles.frequent(rows, Fraction(1, 3), "valid")
        if len(oracles.valid(rows, each)) / len(rows) >= share
        and len(oracles.sure(rows, each)) >= n
    }
    for algorithm in ALGORITHMS:
        found = supports(
            oracles.frame(rows), 1 / 3, Valid(share, n), algorithm=algorithm, block_size=2
        )
        assert set(found) == expected


@pytest.mark.parametrize("reading", ["probabilistic", "pessimistic", "optimistic"])
@pytest.mark.parametrize(("n_columns", "least"), [(32, 0.2), (33, 0.2), (40, 0.17)])
def test_wide_tables_give_the_same_frame_by_either_search(reading, n_columns, least):
    rng = np.random.default_rng(n_columns)
    X = pd.DataFrame(rng.integers(0, 2, (129, n_columns))).mask(rng.random((129, n_columns)) < 0.05)
    first, second = (frequent_itemsets(X, least, reading, algorithm=a) for a in ALGORITHMS[:2])
    assert len(first) > 1000
    pd.testing.assert_frame_equal(first.to_frame(), second.to_frame())


def test_baskets_agree_with_counting_their_subsets():
    rng = np.random.default_rng(0)
    baskets = [rng.integers(0, 90, rng.integers(0, 20)).tolist() for _ in range(150)]
    counts = Counter(
        frozenset(each)
        for basket in baskets
        for k in (1, 2, 3)
        for each in combinations(set(basket), k)
    )
    expected = {each: n / 150 for each, n in counts.items() if n >= 2}
    for algorithm in ALGORITHMS:
        assert supports(baskets, 2 / 150, max_length=3, algorithm=algorithm) == expected
    matrix = csr_array([[item in basket for item in range(90)] for basket in baskets])
    assert supports(matrix, 2 / 150, max_length=3) == expected


def test_more_items_than_narrow_integers_can_number():
    baskets = [[2 * pair, 2 * pair + 1] for pair in range(2**14 + 1)]
    found = supports(baskets, 0, min_length=2)
    assert found == dict.fromkeys(map(frozenset, baskets), 1 / len(baskets))


def test_wide_projections_with_gaps():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((70, 75)) < 0.9).mask(rng.random((70, 75)) < 0.1)
    first, second = (
        frequent_itemsets(X, 0.7, max_length=3, one_hot=True, algorithm=a) for a in ALGORITHMS[:2]
    )
    assert len(first) > 20_000
    pd.testing.assert_frame_equal(first.to_frame(), second.to_frame())


@pytest.mark.parametrize("reading", ["probabilistic", "pessimistic", "optimistic"])
@pytest.mark.parametrize("n_rows", [63, 64, 65])
@pytest.mark.parametrize(("n_items", "density"), [(6, 0.8), (12, 0.7), (70, 0.1), (150, 0.02)])
def test_cells_masks_and_words_sum_the_products_of_scores(reading, n_rows, n_items, density):
    rng = np.random.default_rng(n_rows)
    held = 1.0 * (rng.random((n_rows, n_items)) < density)
    held[:9, -9:] = 1  # so that the search goes deep
    X = pd.DataFrame(held).mask(rng.random(held.shape) < density / 5)
    fill = {"probabilistic": X.mean(), "pessimistic": 0, "optimistic": 1}[reading]
    scores, expected = X.fillna(fill).to_numpy().T, {}
    seen = np.flatnonzero(X.any()).tolist()
    waiting = [((item,), scores[item]) for item in seen]
    for itemset, weights in waiting:
        if weights.mean() >= 0.03:
            expected[frozenset(itemset)] = weights.mean()
            if len(itemset) < 5:
                waiting += [((*itemset, i), weights * scores[i]) for i in seen if i > itemset[-1]]
    assert supports(X, 0.03, reading, 5, one_hot=True) == pytest.approx(expected)


@given(st.sets(st.tuples(*[st.integers(0, 5)] * 2)), st.lists(st.tuples(*[st.integers(0, 6)] * 3)))
def test_parts_of_sets_are_located(known, sets):
    known, parts = sorted(known), [(0, 1), (0, 2)]
    wanted = [[(each[a], each[b]) for each in sets] for a, b in parts]
    matrices = np.array(known, np.int32).reshape(-1, 2), np.array(sets, np.int32).reshape(-1, 3)
    expected = [[known.index(each) if each in known else -1 for each in line] for line in wanted]
    assert locate(*matrices, np.array(parts)).tolist() == expected


def test_sets_are_located_far_from_each_other():
    known = np.arange(2**24, dtype=np.int32)[:, None]
    wanted = np.random.default_rng(0).integers(0, len(known), 100)
    assert (locate(known, known[wanted], np.array([[0]])) == wanted).all()


@pytest.mark.parametrize("block_size", [1, 2, 3, 4])
def test_the_textbook_baskets(block_size):
    baskets = [list(each) for each in ("ACD", "BCE", "ABCE", "BE")]
    counts = {"A": 2, "B": 3, "C": 3, "E": 3, "AC": 2, "BC": 2, "BE": 3, "CE": 2, "BCE": 2}
    for algorithm in ALGORITHMS:
        found = supports(baskets, 0.5, algorithm=algorithm, block_size=block_size)
        assert found == {frozenset(each): n / 4 for each, n in counts.items()}


def test_a_record_counts_for_the_candidates_inside_it():
    candidates = ["ABD", "ABE", "ADE", "BCE", "BDE"]
    for record, inside in ("ACDE", ["ADE"]), ("ABDE", ["ABD", "ABE", "ADE", "BDE"]):
        found = supports([list(record)], 1, algorithm="apriori")
        assert [each for each in candidates if frozenset(each) in found] == inside


def test_support_among_the_known_rows():
    X = pd.DataFrame({"a": [1, 1, 1, 0, None, None], "b": [1, 1, None, 0, 1, 0]})
    assert supports(X, 0.5, "valid") == {
        items(a=1): 3 / 4,
        items(b=1): 3 / 5,
        items(a=1, b=1): 2 / 3,
    }


def test_a_frequent_set_with_an_infrequent_subset():
    X = pd.DataFrame({"a": [1, 1, 0, 0, 0, 0], "b": [1, 1, None, None, None, 0]})
    assert supports(X, 0.5, "valid")[items(a=1, b=1)] == 2 / 3
    assert items(a=1) not in supports(X, 0.5, "valid")
    assert supports(X, 0, "valid")[items(a=1)] == 1 / 3


def test_a_row_with_one_gap_of_three():
    X = pd.DataFrame({"a": [1, 0, 0, 0, 0, 0], "b": [1] * 6, "c": [None, 1, 1, 1, 0, 0]})
    assert 6 * supports(X, 0, "partial")[items(a=1, b=1, c=1)] == pytest.approx(13 / 15)
    assert 6 * supports(X, 0)[items(a=1, b=1, c=1)] == pytest.approx(3 / 5)


def test_not_applicable_is_a_known_mismatch():
    X = pd.DataFrame({"a": ["x", "y", Gap.NOT_APPLICABLE, Gap.LOST]})
    expected = {"probabilistic": 1.5 / 4, "optimistic": 2 / 4, "valid": 1 / 3, "pessimistic": 1 / 4}
    assert {each: supports(X, 0, each)[items(a="x")] for each in expected} == expected


def test_numbers_are_cut_as_the_discretiser_cuts_them():
    X = datasets.load("labor").X[["wage-increase-first-year", "standby-pay", "pension"]]
    X = X.assign(day=pd.date_range("2020-01-01", periods=len(X), tz="Europe/Warsaw"))
    cut = Discretiser("quantile", 3).fit_transform(X)
    assert supports(X, 0.1, n_bins=3) == pytest.approx(supports(cut, 0.1))
    assert items(a=7) in supports(pd.DataFrame({"a": range(10)}), 0, n_bins=None)


def test_a_table_of_true_and_false_can_be_baskets():
    X = pd.DataFrame({"milk": [True, True, False, None], "tea": [1, 0, 0, 1]})
    found = supports(X, 0, "optimistic", one_hot=True)
    assert found == {frozenset(each): n for each, n in [(["milk"], 0.75), (["tea"], 0.5), (X, 0.5)]}
    with pytest.raises(InputError, match="unlike column 'tea'"):
        frequent_itemsets(X.assign(tea=2), one_hot=True)


def test_a_support_of_ones_own():
    class Halves(Support):
        def tally(self, itemsets, rows):
            sure, possible = (
                count_within(itemsets, b, rows.every) for b in (rows.sure, rows.possible)
            )
            return (sure + possible) / 2

    X = pd.DataFrame({"a": [1, None], "b": [1, 1]})
    assert supports(X, 0.7, Halves()) == {items(a=1): 0.75, items(b=1): 1, items(a=1, b=1): 0.75}
    assert list(frequent_itemsets(X[1:], 1, Halves(), min_length=2).to_frame()) == [
        "items",
        "support",
    ]


def test_lengths_are_limited():
    found = supports([list("abcd")], 1, min_length=2, max_length=3)
    assert Counter(map(len, found)) == {2: 6, 3: 4}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_exponential_answer_is_refused(algorithm):
    with pytest.raises(LimitError, match=r"limit of [\d,]+ itemsets.*min_support.*max_length"):
        frequent_itemsets([range(35), range(35)], algorithm=algorithm)
    assert len(frequent_itemsets([range(5)], algorithm=algorithm, max_itemsets=31)) == 31
    with pytest.raises(LimitError):
        frequent_itemsets([range(5)], algorithm=algorithm, max_itemsets=30)
    with pytest.raises(LimitError):
        frequent_itemsets([range(35)], max_length=2, algorithm=algorithm, max_itemsets=600)


def test_an_interrupt_halts_the_search(monkeypatch):
    def interrupted(future):
        raise KeyboardInterrupt

    trees = []
    monkeypatch.setattr(depth_first, "_search", lambda rows, items, job, tree: trees.append(tree))
    monkeypatch.setattr(Future, "result", interrupted)
    with pytest.raises(KeyboardInterrupt):
        frequent_itemsets([[1, 2]])
    assert trees[0].state[depth_first.HALT]


@pytest.mark.parametrize("reading", READINGS)
def test_nothing_found_prints_and_has_its_columns(reading):
    for X in pd.DataFrame({"a": [1, 2], "b": [None, None]}), pd.DataFrame({"b": [None]}), [[], []]:
        found = frequent_itemsets(X, 1, reading, 2)
        assert str(found).startswith("0 itemsets")
        assert list(found.to_frame())[:2] == ["items", "support"]


def test_a_long_list_is_cut_with_a_notice_and_pickles():
    found = pickle.loads(pickle.dumps(frequent_itemsets([range(14)])))
    assert str(found).endswith("... and 16,333 more.")
    assert found.to_frame(text=True)["items"].iloc[-1] == " AND ".join(map(str, range(14)))


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[1]], {"min_support": 10}, "min_support must be a number from 0 to 1"),
        ([[1]], {"support": "certain"}, "support must be one of"),
        ([[1]], {"support": Approximate(0.5)}, "needs a max_length"),
        ([[1]], {"algorithm": "fast"}, "algorithm must be one of"),
        ([[1, None]], {}, "cannot hold gaps"),
        (["milk", "tea"], {}, "not one string"),
        ([[[1]]], {}, "hashable"),
        ([], {}, "no rows"),
        (7, {}, "not int"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(InputError, match=message):
        frequent_itemsets(X, **options)
