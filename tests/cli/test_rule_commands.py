import json
import subprocess
import sys

import pandas as pd
import pytest

from incomplete import load
from incomplete.cli.commands.rules import LEARNERS
from tests.commands import run

WEATHER = """id,sky,wind,trip
r01,sun,5,go
r02,sun,999,go
r03,rain,30,stay
r04,?,40,stay
r05,sun,8,go
r06,rain,9,stay
"""


@pytest.fixture(autouse=True)
def weather(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weather.csv").write_text(WEATHER)
    (tmp_path / "empty.csv").write_text("a,b\n")
    (tmp_path / "amounts.csv").write_text("a,b\nu,0.5\nv,1.25\n")


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_learner_prints_saves_and_predicts(learner):
    learnt = run("rules", "--example", "labor", "--learner", learner, "--save", "model.json")
    assert learnt.status == 0
    assert "THEN class = good" in learnt.out
    assert (
        run("predict", "model.json", "--example", "labor", "--explain", "--out", "p.csv").status
        == 0
    )
    written = pd.read_csv("p.csv")
    assert written.prediction.tolist() == load("model.json").predict(written).tolist()
    assert (written.prediction == written["class"]).mean() > 0.8


def test_a_tree_is_saved_too():
    assert run("tree", "--example", "vote", "--save", "tree.json").status == 0
    assert "republican" in run("predict", "tree.json", "--example", "vote").out


def test_predict_reads_as_training_did_and_changes_no_cell(tmp_path):
    run(
        "rules",
        "weather.csv",
        "--learner",
        "lem2",
        "--ignore",
        "id,sky",
        "--gap",
        "999",
        "--save",
        "m.json",
    )
    (tmp_path / "new.csv").write_text("note;wind\n007;4,0\nx;999\n")
    assert run("predict", "m.json", "new.csv", "--explain", "--out", "out.csv").status == 0
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines[0].startswith("note;wind;prediction;probability;basis")
    assert lines[1].startswith("007;4,0;go;1;rules")
    assert lines[2].startswith("x;999;go;0,5;fallback")


@pytest.mark.parametrize(
    ("suffix", "start"),
    [
        ("csv", "rule,if,then"),
        ("json", "{"),
        ("tex", r"\begin"),
        ("sql", "SELECT"),
        ("txt", "2 rules"),
    ],
)
def test_rules_are_exported(suffix, start, tmp_path):
    run("rules", "weather.csv", "--ignore", "id", "--learner", "lem2", "--out", f"rules.{suffix}")
    assert (tmp_path / f"rules.{suffix}").read_text().startswith(start)


def test_settings_reach_the_learner(tmp_path):
    settings = ["--set", "rules=possible", "--set", "specificity=false", "--relation", "tolerance"]
    run("rules", "weather.csv", "--learner", "lem2", *settings, "--save", "m.json")
    saved = json.loads((tmp_path / "m.json").read_text())["parameters"]
    assert (saved["rules"], saved["specificity"], saved["relation"]) == (
        "possible",
        False,
        {"type": "Tolerance"},
    )


@pytest.mark.parametrize("command", ["rules", "tree"])
def test_the_weights_of_an_arff_file_count(command, tmp_path):
    rows = "u,p\n" * 6 + "u,q,{50}\n" * 2 + "v,p,{20}\n" * 4
    head = "@relation r\n@attribute a {u,v}\n@attribute c {p,q}\n@data\n"
    (tmp_path / "w.arff").write_text(head + rows)
    assert "with the rows' weights" in run(command, "w.arff", "--save", "m.json").err
    assert load("m.json").predict(pd.DataFrame({"a": ["u", "v"]})).tolist() == ["q", "p"]
    assert "cannot weigh rows" in run("rules", "w.arff", "--learner", "lem2").err


def test_predict_names_the_categories_that_training_lacked(tmp_path):
    run("tree", "weather.csv", "--ignore", "id", "--save", "m.json")
    assert "Never seen" not in run("predict", "m.json", "weather.csv").err
    (tmp_path / "new.csv").write_text("sky,wind\nsunny,1\nsunny,2\n?,3\nrain,4\n")
    assert "in 2 rows of 'sky': 'sunny'." in run("predict", "m.json", "new.csv").err


def test_settings_are_understood_or_refused():
    reading = ["--relation", "characteristic", "--set", "missing=do-not-care"]
    assert "Gap.DO_NOT_CARE" in run("approximate", "weather.csv", *reading).out
    refused = run("rules", "weather.csv", "--learner", "lem2", "--set", "specificity=no")
    assert "specificity must be" in refused.err


def test_approximate():
    outcome = run("approximate", "weather.csv", "--ignore", "id,wind", "--out", "out.csv")
    assert "Quality 0.333 under Tolerance()" in outcome.out
    assert pd.read_csv("out.csv")["lower stay"].tolist() == [False, False, True, False, False, True]
    graded = run(
        "approximate", "weather.csv", "--relation", "fuzzy-closeness", "--set", "shape=range"
    )
    assert "shape='range'" in graded.out


def test_reducts():
    outcome = run("reducts", "--example", "zoo", "--all", "--out", "out.csv")
    assert outcome.out.startswith("33 reducts of 16 columns")
    assert "every reduct holds: aquatic, legs" in outcome.out
    assert pd.read_csv("out.csv").legs.sum() == 33
    assert "1: milk" in run("reducts", "--example", "zoo", "--row", 1).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rules absent.csv", "absent.csv"),
        ("rules weather.csv --target tirp", "Did you mean 'trip'"),
        ("rules empty.csv", "no rows"),
        ("rules amounts.csv", "is numeric"),
        ("rules weather.csv --learner lem", "Did you mean 'lem2'"),
        ("rules weather.csv --set max_rule=3", "Did you mean 'max_rules'"),
        ("rules weather.csv --save weather.csv", "input file"),
        ("rules weather.csv --out weather.csv", "input file"),
        ("rules weather.csv --save a.json --out ./a.json", "same file"),
        ("tree weather.csv --save a.png --plot ./a.png", "same file"),
        ("approximate weather.csv --relation characteristic --set columns=3", "dict"),
        ("rules weather.csv --out rules.doc", "'.tex'"),
        ("predict weather.csv weather.csv", "not JSON"),
        ("approximate weather.csv --relation tolerence", "Did you mean 'tolerance'"),
        ("reducts weather.csv --all --epsilon 0.1", "--epsilon"),
    ],
)
def test_bad_input_gets_one_line(arguments, message, tmp_path):
    outcome = run(*arguments.split())
    assert (outcome.status, outcome.out) == (1, "")
    assert len(outcome.err.splitlines()) == 1
    assert message in outcome.err
    assert (tmp_path / "weather.csv").read_text() == WEATHER


def test_help_imports_nothing_heavy():
    code = "import sys, incomplete.cli; print(*{'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
