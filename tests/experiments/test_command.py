import json

import pandas as pd
import pytest

from tests.commands import run
from tests.experiments.tables import patients

QUICK = ("--treatment", "none,mean", "--learner", "c45", "--folds", 3, "--jobs", 1)


@pytest.fixture
def table(tmp_path):
    X, y = patients()
    X.join(y).to_csv(tmp_path / "patients.csv", index=False)
    return tmp_path / "patients.csv"


def test_it_prints_a_verdict_writes_the_files_and_resumes(table, tmp_path):
    command = ("compare", table, *QUICK, "--rate", "0,20%", "--out", tmp_path / "out")
    first, second = run(*command), run(*command)
    assert first.status == 0
    assert "wrong categories" in first.out
    assert max(map(len, first.out.splitlines())) <= 80
    assert second.out == first.out
    assert "Reused 18 of 18 runs" in second.err
    summary, scores = (pd.read_csv(tmp_path / "out" / f"{n}.csv") for n in ("summary", "scores"))
    means = scores.groupby(["treatment", "classifier"])["score"].mean()
    assert summary["score"].tolist() == pytest.approx(sorted(means, reverse=True))
    assert "--rate 0,20%" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_without_a_target(table):
    status, out, _ = run("compare", table, "--no-target", "--imputer", "mean,knn", *QUICK[4:])
    assert status == 0
    assert "Mean recovery over 3 folds" in out


def test_a_study_file_is_the_same_as_its_options_and_the_command_line_wins(table, tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(
        'file = "patients.csv"\ntarget = "stage"\ntreatments = ["none", "mean"]\n'
        'learner = "c45"\nfolds = 3\njobs = 1\nrates = [0.2]\nseed = 5\n'
    )
    expected = run("compare", table, *QUICK, "--target", "stage", "--rate", 0.2)
    assert expected.status == 0
    assert run("compare", study, "--seed", 0).out == expected.out != run("compare", study).out


def test_a_study_of_many_tables(table, tmp_path):
    (tmp_path / "study.toml").write_text(
        'out = "results"\nfolds = 3\njobs = 1\nlearners = ["c45"]\n'
        '[treatments]\nmean = "mean"\nknn3 = { use = "knn", n_neighbors = 3 }\n'
        '[[tables]]\nfile = "patients.csv"\n[[tables]]\nexample = "labor"\n'
    )
    status, out, _ = run("compare", tmp_path / "study.toml")
    assert status == 0
    assert "Friedman" in out
    scores = pd.read_csv(tmp_path / "results" / "scores.csv", index_col="table")
    assert scores.index.tolist() == ["patients.csv", "labor"]
    assert "knn3 + c45" in scores
    assert "knn3 + c45" in (tmp_path / "results" / "ranks.svg").read_text("utf-8")
    folds = pd.read_csv(tmp_path / "results" / "folds.csv").query("treatment == 'knn3'")
    means = folds.groupby("table", sort=False)["score"].mean()
    assert means.tolist() == pytest.approx(scores["knn3 + c45"].tolist())
    record = json.loads((tmp_path / "results" / "study.json").read_text("utf-8"))
    assert record["tables"]["labor"]["rows"] == 57


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("folds = ", "not valid TOML"),
        ("", "either a file or an example"),
        ('example = "vote"\nflods = 3', "Did you mean 'folds'"),
        ('example = "vote"\nfolds = "many"', "'folds'"),
        ('example = "vote"\nfolds = [1, 2]', "'folds' cannot be"),
        ('tables = "vote"', "[[tables]]"),
        ('[[tables]]\nexample = "vote"\nfolds = 3', "put 'folds' above"),
        ('[[tables]]\nexample = "vote"\n[[tables]]\nexample = "vote"', "two tables are called"),
        ('example = "vote"\nrates = ["some"]', "A rate is a share"),
        ('example = "vote"\n[treatments]\na = 3', "A treatment is a name"),
        ('example = "vote"\n[learners]\na = { max_rules = 3 }', "needs its name"),
    ],
)
def test_a_bad_study_gets_one_line(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    status, out, err = run("compare", tmp_path / "study.toml")
    assert (status, out) == (1, "")
    assert message in err.splitlines()[-1]


def test_the_input_is_never_overwritten(table, tmp_path):
    scores = table.rename(tmp_path / "scores.csv")
    before = scores.read_bytes()
    assert "is the input file" in run("compare", scores, *QUICK, "--out", tmp_path).err
    assert "is a file" in run("compare", scores, *QUICK, "--out", scores).err
    assert scores.read_bytes() == before


@pytest.mark.parametrize("name", ["summary.csv", "report.html", "study.json"])
def test_the_users_own_files_are_not_replaced(table, tmp_path, name):
    (tmp_path / name).write_text("mine")
    status, _, err = run("compare", table, *QUICK, "--out", tmp_path)
    assert (status, name in err) == (1, True)
    assert {each.name for each in tmp_path.iterdir()} == {name, table.name}
    assert (tmp_path / name).read_text() == "mine"


def test_the_names_can_be_listed():
    assert "weighted-rows" in run("compare", "--list").out


def test_a_profile_without_a_target_counts_the_last_column_too(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,x\n2,\n2,y\n")
    assert "Missing: 1 cell" in run("profile", tmp_path / "t.csv", "--no-target").out


def test_a_profile_refuses_tex_and_one_file_for_two_outputs(table, tmp_path):
    assert "not 'pgf'" in run("profile", table, "--plot", tmp_path / "a.pgf").err
    both = tmp_path / "a.svg"
    assert "the same file" in run("profile", table, "--plot", both, "--out", both).err
    assert list(tmp_path.iterdir()) == [table]


@pytest.mark.parametrize("keep", [(), ("--keep", "all")])
def test_groups_may_be_an_identifier(tmp_path, keep):
    X, y = patients()
    X.assign(id=[f"p{n}" for n in X.index]).join(y).to_csv(tmp_path / "t.csv", index=False)
    assert run("compare", tmp_path / "t.csv", *QUICK, "--groups", "id", *keep).status == 0
