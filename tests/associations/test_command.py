from pathlib import Path

import pandas as pd
import pytest

from incomplete import datasets
from incomplete.associations import association_rules, cascade_rules
from incomplete.report.associations import draw_support_confidence
from incomplete.report.cascade import draw_cascade
from incomplete.report.figures import figure_bytes
from tests.commands import run

CARS = Path(__file__).with_name("cars.csv")
WITH_GAPS = """vote soybean breast-cancer breast-w labor hepatitis colic credit-a heart-c mushroom
hypothyroid"""


def mined(*arguments):
    outcome = run("associations", *arguments)
    assert outcome.status == 0, outcome.err
    return outcome.out


@pytest.mark.parametrize("name", WITH_GAPS.split())
def test_the_defaults_give_a_short_list(name, data_folder):
    printed = mined(data_folder / f"{name}.arff")
    conclusions = [line.split(" THEN ")[1] for line in printed.splitlines() if " THEN " in line]
    assert len(conclusions) == 15
    assert len(set(conclusions)) >= 10


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ("", "IF size = subcompact THEN mileage = high"),
        (
            "--support valid --algorithm dic --block-size 11",
            "IF size = subcompact THEN mileage = high",
        ),
        ("--method fuzzy", "IF weight = heavy THEN MORE OFTEN mileage = low"),
        (
            "--method guha --quantifier fisher=0.01 --negate",
            "IF size = subcompact THEN mileage = high",
        ),
        ("--method guha --given TURBO --coefficient left", "THEN mileage = high GIVEN turbo = no"),
        (
            "--method cascade --n-groups 2",
            "IF size = subcompact THEN mileage = high moves from 38.1%",
        ),
        ("--method itemsets --only closed", "0.81   turbo = no"),
    ],
)
def test_each_method_prints_and_writes_all_that_it_finds(options, first, tmp_path):
    out = tmp_path / "found.csv"
    printed = mined(CARS, "--target", "Mileage", "--top", 3, "--out", out, *options.split())
    assert first in printed
    assert len(pd.read_csv(out)) == int(printed.split()[0].replace(",", "")) > 3


@pytest.mark.parametrize(
    ("options", "fits"),
    [
        ("--min-support 0.1 --max-itemsets 300", 1),
        ("--method itemsets --max-itemsets 300", 2),
        ("--method guha --max-rules 20", 1),
    ],
)
def test_only_the_default_length_gives_way_to_a_limit(options, fits):
    outcome = run("associations", CARS, *options.split())
    assert f"Trying --max-length {fits}." in outcome.err
    assert outcome.out == mined(CARS, *options.split(), "--max-length", fits)
    assert run("associations", CARS, *options.split(), "--max-length", fits + 1).status == 1


def test_baskets_and_formulas_stay_text(tmp_path):
    path, out = tmp_path / "baskets.txt", tmp_path / "rules.csv"
    path.write_text("=SUM(A1),$x_1$\n=SUM(A1),$x_1$,tea\ntea\njam\n")
    options = "--baskets", "--target", "$x_1$", "--out", out, "--plot", tmp_path / "rules.svg"
    assert "IF =SUM(A1) THEN $x_1$" in mined(path, *options)
    assert not pd.read_csv(out)["if"][0].startswith("=")
    assert "IF =SUM(A1) THEN $x_1$" in (tmp_path / "rules.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target milage", "Did you mean 'mileage'"),
        ("--base 3", "--base does not apply to --method rules"),
        ("--min-match 0.5", "--support approximate"),
        ("--method guha --quantifier fischer", "Did you mean 'fisher'"),
        ("--method guha --quantifier founded", "wrong numbers"),
        ("--method fuzzy --plot a.png", "--plot draws"),
        ("--plot=a.svg --out=a.svg", "--out and --plot name the same file"),
        ("--max-itemsets 10", "limit of 10 itemsets"),
        (f"--out {CARS}", "input"),
    ],
)
def test_a_mistake_is_named_in_one_line(options, message):
    outcome = run("associations", CARS, *options.split(maxsplit=1 if "--out" in options else -1))
    assert (outcome.status, outcome.out) == (1, "")
    assert message in outcome.err.splitlines()[-1]


def test_the_support_confidence_plot_shows_rules_and_their_ranges():
    X = pd.DataFrame({"a": [1, 1, 1, 0, None, None], "b": [1, 1, None, 0, 1, 0]})
    rules = association_rules(X, 0.4, 0.7, consequent="b")
    axes = draw_support_confidence(rules).axes[0]
    assert axes.collections[0].get_offsets().tolist() == [rules.measures.iloc[0, :2].tolist()]
    assert list(axes.lines[1].get_ydata()) == [0.5, 1]
    assert draw_support_confidence(rules[:0]).axes[0].get_title() == "0 rules"


def test_the_cascade_picture_goes_from_the_table_to_the_rows():
    zoo = datasets.load("zoo")
    rules = cascade_rules(zoo.X, zoo.y)
    picture = figure_bytes(draw_cascade(rules[:2], rule=1)).decode()
    for words in "101 rows", "1.  milk = true", "41 rows with the item", "whole table":
        assert words in picture
    assert draw_cascade(rules[:0]).texts[0].get_text() == "No link has any power."


def test_the_cascade_picture_counts_rows_from_one_and_gives_the_whole_rule(tmp_path):
    name = "a very long name for a column, " * 4
    table, picture = tmp_path / "table.csv", tmp_path / "cascade.svg"
    pd.DataFrame({name: list("uuvvvv"), "y": list("ppqqqq")}).to_csv(table, index=False)
    mined(table, "--method", "cascade", "--target", "y", "--plot", picture)
    assert "With the item: 1, 2<" in picture.read_text()
    assert "33.3%" in picture.read_text()
