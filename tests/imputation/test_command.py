import pandas as pd
import pytest

from incomplete import read_table
from incomplete.cli.commands.impute import METHODS
from incomplete.imputation import IMPUTERS
from tests.commands import run

FILE = """code;weight;children;smoker;remark;empty;ward
007;70,50;2;yes;"a; b";;A
008;;0;no;;;B
009;81,25;?;;x;;A
010;90,00;2;yes;;;
011;60,10;1;yes;x;;B
"""


@pytest.fixture
def paths(tmp_path):
    (tmp_path / "in.csv").write_text(FILE)
    return tmp_path / "in.csv", tmp_path / "out.csv"


def impute(paths, *options):
    return run("impute", paths[0], "--out", paths[1], "--ignore", "code,remark", *options)


def test_only_the_gaps_change(paths):
    outcome = impute(paths, "--method", "mean", "--target", "ward")
    assert outcome.status == 0
    assert paths[1].read_text() == FILE.replace("008;", "008;75,4625").replace("?;", "1,25;yes")
    assert "Filled 3 gaps in 3 columns by mean" in outcome.err
    assert "Left 5 gaps in 'empty'" in outcome.err


def test_rounding_to_the_columns_decimals(paths):
    impute(paths, "--method", "mean", "--target", "ward", "--round")
    assert paths[1].read_text() == FILE.replace("008;", "008;75,46").replace("?;", "1;yes")


def test_an_arff_integer_gets_a_whole_number(tmp_path):
    source, out = tmp_path / "in.arff", tmp_path / "out.arff"
    header = "@relation r\n@attribute a integer\n@attribute b numeric\n@data\n1,1\n2,2\n2,2\n2,2\n"
    source.write_text(header + "?,?\n")
    assert run("impute", source, "--out", out, "--method", "mean").status == 0
    assert out.read_text() == header + "2,1.75\n"


def test_a_parquet_integer_keeps_its_type(tmp_path):
    pa, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    source, out = tmp_path / "in.parquet", tmp_path / "out.parquet"
    table = pa.table({"a": pa.array([1, 2, 2, None], pa.int8()), "b": [0.5, 1.5, 2.5, 3.5]})
    parquet.write_table(table, source)
    assert run("impute", source, "--out", out).status == 0
    assert parquet.read_table(out).schema == table.schema
    assert parquet.read_table(out)["a"].to_pylist()[-1] in (1, 2)


@pytest.mark.parametrize("method", IMPUTERS)
def test_every_method_fills_the_file_the_same_each_time(paths, method):
    assert impute(paths, "--method", method, "--target", "ward").status == 0
    first = paths[1].read_text()
    assert read_table(paths[1]).X[["weight", "children", "smoker"]].notna().all(axis=None)
    impute(paths, "--method", method, "--target", "ward", "--jobs", "1")
    assert paths[1].read_text() == first


def test_the_help_lists_every_method():
    assert set(METHODS.split(", ")) == set(IMPUTERS)


def test_several_imputations(tmp_path):
    options = ("--method", "chained", "--imputations", "2")
    assert (
        run("impute", "--example", "labor", "--out", tmp_path / "a.b.csv.gz", *options).status == 0
    )
    first, second = (pd.read_csv(tmp_path / f"a.b-{number}.csv.gz") for number in (1, 2))
    assert first.shape == second.shape == (57, 17)
    assert not first.equals(second)


def test_not_applicable_cells_stay(tmp_path):
    (tmp_path / "in.csv").write_text("a,b\n1,x\nnone,x\n3,\n,x\n")
    options = ("--method", "mean", "--gap", "none:not-applicable")
    run("impute", tmp_path / "in.csv", "--out", tmp_path / "out.csv", *options)
    assert (tmp_path / "out.csv").read_text() == "a,b\n1,x\nnone,x\n3,x\n2,x\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "forrest"], "Did you mean 'forest'"),
        (["--method", "class-mean"], "needs --target"),
        (["--imputations", "3"], "--method chained"),
        (["--imputations", "3", "--method", "regression"], "--method chained"),
    ],
)
def test_bad_options_get_one_line_and_write_nothing(paths, options, message):
    outcome = impute(paths, *options)
    assert outcome.status == 1
    assert message in outcome.err
    assert outcome.err.count("\n") == 1
    assert list(paths[0].parent.iterdir()) == [paths[0]]


def test_the_input_is_never_overwritten(paths):
    assert impute((paths[0], paths[0])).status == 1
    assert paths[0].read_text() == FILE


def test_an_output_that_cannot_be_written_is_refused_before_filling(paths, monkeypatch):
    (paths[0].parent / "folder.csv").mkdir()
    monkeypatch.setattr("incomplete.imputation.ForestImputer._learn", pytest.fail)
    for name, message in ("out.xlsx", "cannot be written"), ("folder.csv", "Is a directory"):
        outcome = impute((paths[0], paths[0].with_name(name)))
        assert outcome.status == 1
        assert message in outcome.err


@pytest.mark.parametrize(("options", "fills"), [([], [5, 5]), (["--use-class"], [1, 9])])
def test_the_class_does_not_leak_into_the_other_columns(paths, options, fills):
    paths[0].write_text("x,class\n" + "1,a\n9,b\n" * 10 + "?,a\n?,b\n9,?\n")
    assert run("impute", paths[0], "--out", paths[1], "--method", "em", *options).status == 0
    filled = pd.read_csv(paths[1])
    assert filled.x[20:22].tolist() == pytest.approx(fills, abs=0.3)
    assert filled["class"][22] == "b"


def test_a_declared_class_is_held_back_wherever_it_stands(tmp_path):
    source, out = tmp_path / "in.tab", tmp_path / "out.tab"
    source.write_text("y\tx\nd\tc\nclass\t\n" + "a\t1.5\nb\t9.5\n" * 10 + "a\t?\nb\t?\n")
    assert run("impute", source, "--out", out, "--method", "em").status == 0
    assert read_table(out).X.x.tolist()[20:] == pytest.approx([5.5, 5.5])
