from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from incomplete import InputError
from incomplete.experiments import Ranking
from incomplete.experiments.statistics import corrected_t, friedman, holm, wilcoxon
from incomplete.report.scores import _groups


def test_without_shared_rows_the_corrected_test_is_the_plain_one():
    values = np.random.default_rng(0).normal(0.3, 1, 12)
    plain, ours = stats.ttest_1samp(values, 0), corrected_t(values, 0)
    assert ours.p_value == pytest.approx(plain.pvalue)
    assert (ours.low, ours.high) == pytest.approx(plain.confidence_interval())


def test_the_correction_takes_away_a_win_that_the_plain_test_gives():
    values = np.array([1, 2, 3, 4, 5]) / 100 - 0.005  # s^2 = 0.00025
    t = 0.025 / np.sqrt((1 / 5 + 1 / 4) * 0.00025)
    assert corrected_t(values, 1 / 4).p_value == pytest.approx(2 * stats.t.sf(t, 4))
    assert corrected_t(values, 0).p_value < 0.05 < corrected_t(values, 1 / 4).p_value


def test_constant_differences_and_undefined_folds():
    assert corrected_t(np.zeros(5), 0.25) == (0, 0, 0, 1)
    assert corrected_t(np.full(5, 0.5), 0.25).p_value == 0
    assert corrected_t(np.array([1, np.nan, 3]), 0.25) == corrected_t(np.array([1.0, 3]), 0.25)


def test_holm():
    adjusted = holm(np.array([0.01, 0.04, np.nan, 0.03, 0.005]))
    assert adjusted == pytest.approx([0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True)


def test_friedman_agrees_with_scipy_also_with_ties():
    scores = np.random.default_rng(0).integers(0, 4, (9, 4)).astype(float)
    assert friedman(scores) == pytest.approx(tuple(stats.friedmanchisquare(*scores.T)))
    assert friedman(np.ones((5, 3))) == (0, 1)


@given(st.lists(st.integers(-3, 3), max_size=8))
def test_wilcoxon_counts_every_signing(differences):
    kept = np.array([each for each in differences if each])
    ranks = stats.rankdata(np.abs(kept))
    sums = [abs(np.dot(signs, ranks)) for signs in product((-1, 1), repeat=len(kept))]
    expected = np.mean(np.array(sums) >= abs(np.dot(np.sign(kept), ranks)))
    assert wilcoxon(np.array(differences, float)) == pytest.approx(expected)


def test_a_ranking_tells_a_steady_loser_from_a_tie():
    level, wobble = np.linspace(0.6, 0.9, 10), np.tile([0.01, -0.01], 5)
    ranking = Ranking(pd.DataFrame({"bad": level - 0.1, "a": level + wobble, "b": level}))
    assert ranking.summary[["method", "rank", "wins", "standing"]].values.tolist() == [
        ["a", 1.5, 5, "best"],
        ["b", 1.5, 5, "tie"],
        ["bad", 3.0, 0, "worse"],
    ]
    assert ranking.summary["p_value"][2] == pytest.approx(3 * 2 / 2**10)
    assert "Detectably worse than it: bad." in ranking.verdict
    assert _groups(["a", "b", "bad"], ranking.pairs) == [(0, 1)]


def test_a_failure_ranks_last_and_few_tables_are_said_to_be_few():
    ranking = Ranking(pd.DataFrame({"a": [np.nan, 0.9], "b": [0.1, 0.2], "c": [0.3, 0.1]}))
    assert ranking.summary.set_index("method").loc["a", ["rank", "failures"]].tolist() == [2, 1]
    assert "So few tables" in ranking.verdict
    with pytest.raises(InputError, match="at least 2 tables"):
        Ranking(pd.DataFrame({"a": [1], "b": [2]}))
