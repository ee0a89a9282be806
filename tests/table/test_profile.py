import numpy as np
import pandas as pd
import pytest

from incomplete import Gap, datasets, profile
from incomplete.report.gaps import plot_profile
from tests.commands import run


def test_gaps_by_column_pattern_and_class():
    X = pd.DataFrame({"a": [1, None, None, 4, 4], "b": ["u", None, "v", "u", "u"]})
    found = profile(X.set_axis(list("pqrst")), ["no", "yes", "yes", "no", "yes"])
    assert found.columns.values.tolist() == [["numeric", 2, 2, 0.4], ["nominal", 2, 1, 0.2]]
    assert found.patterns.values.tolist() == [[(), 3, 0.6], [("a",), 1, 0.2], [("a", "b"), 1, 0.2]]
    assert found.by_class["yes"].tolist() == pytest.approx([2 / 3, 1 / 3])
    assert found.classes.loc["yes"].tolist() == pytest.approx([3, 2, 0.5])
    assert found.inconsistent.tolist() == ["s", "t"]
    assert "Nothing known: 1 row." in found.findings()


def test_a_not_applicable_cell_is_not_missing_and_a_missing_target_is_counted():
    found = profile(pd.DataFrame({"a": [Gap.NOT_APPLICABLE, Gap.LOST, 1]}), ["x", None, "y"])
    assert (found.n_missing, found.n_complete, found.n_unlabelled) == (1, 2, 1)
    assert found.columns.loc["a", ["lost", "not_applicable"]].tolist() == [1, 1]


def test_a_complete_table_and_an_empty_one_print_and_draw():
    for cells, words in (([1.0, 2.0], "No cell is missing"), ([np.nan] * 2, "Nothing known")):
        found = profile(pd.DataFrame({"a": cells}), [0.5, 1.5])
        assert words in repr(found)
        assert found.classes.empty
        assert plot_profile(found)._repr_png_().startswith(b"\x89PNG")


def test_a_wide_table_names_its_three_columns_with_gaps():
    X = pd.DataFrame(np.ones((5, 2000))).add_prefix("c")
    X.iloc[0, [7, 900, 1999]] = np.nan
    found, names = profile(X), ["c7", "c900", "c1999"]
    assert found.with_gaps.index.tolist() == names
    assert all(name in repr(found) for name in names)
    for axes in plot_profile(found).axes:
        assert [each.get_text() for each in axes.get_yticklabels()] == names


def test_with_gaps_in_one_of_two_columns_littles_statistic_is_that_of_an_anova():
    rng = np.random.default_rng(0)
    a = rng.normal(size=60)
    gaps = rng.random(60) < 0.3
    test = profile(
        pd.DataFrame({"a": a, "b": np.where(gaps, np.nan, a + rng.normal(size=60))})
    ).little
    between = sum(part.size * (part.mean() - a.mean()) ** 2 for part in (a[gaps], a[~gaps]))
    assert test.statistic == pytest.approx(between / a.var(), rel=1e-3)
    assert test.degrees_of_freedom == 1


def test_littles_test_keeps_its_level_on_mixed_types():
    rng, rejected = np.random.default_rng(0), 0
    for _ in range(100):
        X = pd.DataFrame(rng.normal(size=(120, 3)) + rng.normal(size=(120, 1))).add_prefix("c")
        X["kind"] = np.where(X["c0"] > 0, "high", "low")
        rejected += profile(X.mask(rng.random(X.shape) < 0.2)).little.p_value < 0.05
    assert 1 <= rejected <= 10


def test_names_stay_text():
    found = profile(pd.DataFrame({"<script>": [1, None], "$x_{$": [None, 2]}), ["$\\a$", "b"])
    assert "<script>" not in found._repr_html_()
    assert plot_profile(found)._repr_png_().startswith(b"\x89PNG")  # as mathematics it would fail


def test_the_command(tmp_path):
    files = "--plot", tmp_path / "gaps.png", "--out", tmp_path / "gaps.csv"
    status, out, _ = run("profile", "--example", "vote", *files)
    assert status == 0
    assert "Missing: 392 cells (5.6%) in 16 columns" in out
    assert max(map(len, out.splitlines())) <= 80
    assert (tmp_path / "gaps.png").read_bytes().startswith(b"\x89PNG")
    written = pd.read_csv(tmp_path / "gaps.csv")["missing"]
    assert written.tolist() == datasets.load("vote").X.isna().sum().tolist()
