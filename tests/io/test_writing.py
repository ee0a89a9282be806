import gzip
import pickle

import pandas as pd
import pytest

from incomplete import Gap, InputError, read_table
from incomplete.io import write_back
from incomplete.io.writing import replacing, write_csv, write_text
from tests.io.helpers import cells, read
from tests.io.test_formats import workbook


def test_a_failure_leaves_the_old_file(tmp_path):
    path = tmp_path / "new" / "out.txt"
    write_text(path, "old")

    def fail():
        with replacing(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


def test_links_and_permissions_survive(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_text(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_results_hold_no_formula(tmp_path):
    words = ["=SUM(A1)", " @x", "-2+3", "a\r=1", "-", "-1.5", None]
    write_csv(tmp_path / "t.csv", pd.DataFrame({"=name": pd.Categorical(words), "n": -1}))
    written = pd.read_csv(tmp_path / "t.csv", keep_default_na=False)
    assert written["'=name"].tolist() == ["'=SUM(A1)", "' @x", "'-2+3", "a\r=1", "-", "-1.5", ""]
    assert set(written["n"]) == {-1}


MESSY = (
    'Próba;;;;\r\n\r\nid;waga;"płeć";uwagi;klasa\r\n'
    '007; 70,50;"mężczyzna";=A1;tak\r\n;;;;\r\n'
    '008; ?;NA;"a;\r\nb";Tak\r\n009; 1e2;Kobieta ;?;\r\n'
)


def test_units_and_a_footer_are_written_back(tmp_path):
    data = read("w,y\n-,-\n70.5 kg,a\n?,b\n81 kg,a\nSource: x\n")
    write_back(data, tmp_path / "out.csv", data.X.fillna(75), pd.DataFrame({"k": [1, 2, 3]}))
    expected = "w,y,k\n-,-,\n70.5 kg,a,1\n75 kg,b,2\n81 kg,a,3\nSource: x\n"
    assert (tmp_path / "out.csv").read_text() == expected


def test_only_the_gaps_change(tmp_path):
    data = read(MESSY.encode("cp1250"), ignore="uwagi", drop_identifiers=True)
    filled = pd.DataFrame({"waga": [0, 85.25, 0], "płeć": ["x", "inna;płeć", "x"]})
    write_back(pickle.loads(pickle.dumps(data)), tmp_path / "out.csv", filled)
    expected = MESSY.replace(" ?;NA", ' 85,25;"inna;płeć"')
    assert (tmp_path / "out.csv").read_bytes() == expected.encode("cp1250")


def test_columns_are_added_by_row_label(tmp_path):
    data = read("a,y,\n1,p,\n\n2,q,\n3,p,")
    added = pd.DataFrame({"y": ["=cmd()", "+ve"], "p": [0.5, None]}, index=[2, 0])
    write_back(data, tmp_path / "out.csv.gz", added=added)
    written = gzip.decompress((tmp_path / "out.csv.gz").read_bytes()).decode()
    assert written == "a,y,y_2,p,\n1,p,+ve,,\n\n2,q,,,\n3,p,'=cmd(),0.5,"


def test_dates_and_units_are_filled_in_the_file_s_style(tmp_path):
    data = read("day,share,y\n31.01.2024,5%,a\n?,?,b\n")
    write_back(data, tmp_path / "out.csv", data.X.ffill())
    assert (tmp_path / "out.csv").read_text().endswith("\n31.01.2024,5%,b\n")


ARFF = "% hi\n@relation r\n@attribute a real\n@attribute b {u,v} % two\n@attribute y {p,q}\n@data\n"
ROWS = "1.50, ?, 'p' % first\n{0 ?, 2 q}, {3}\n"


def test_arff_stays_arff(tmp_path):
    filled = pd.DataFrame({"a": [1.5, 2.0], "b": ["not known", "u"]})
    write_back(read(ARFF + ROWS), tmp_path / "o.arff", filled, pd.DataFrame({"z": [0.5, None]}))
    header = ARFF.replace("v}", "v,'not known'}").replace("@data", "@attribute z numeric\n@data")
    rows = "1.50, 'not known', 'p' ,0.5 % first\n{0 2, 2 q, 3 ?}, {3}\n"
    assert (tmp_path / "o.arff").read_text() == header + rows
    assert cells(read_table(tmp_path / "o.arff"))["z"] == [0.5, None]


def test_any_format_can_become_csv(tmp_path):
    data = read(ARFF + "1.50,?,p\n?,u,q\n", "t.arff")
    write_back(data, tmp_path / "o.csv", data.X.ffill())
    assert (tmp_path / "o.csv").read_text() == "a,b,y\n1.50,,p\n1.5,u,q\n"
    with pytest.raises(InputError, match=r"cannot be written as a \.xlsx"):
        write_back(data, tmp_path / "o.xlsx")


def test_a_gap_left_unfilled_keeps_its_kind(tmp_path):
    data = read("[ a y ]\n* p\n- q\n", "t.txt")
    write_back(data, tmp_path / "o.tsv", pd.DataFrame({"a": ["u", Gap.ATTRIBUTE_CONCEPT]}))
    assert (tmp_path / "o.tsv").read_text() == "a\ty\nu\tp\n-\tq\n"


def test_a_workbook_stays_a_workbook(tmp_path):
    data = read(workbook(S=[["Title"], ["a", "y"], [1, "p"], [None, "q"]], T=[["kept"]]))
    added = pd.DataFrame({"z": ["=1+1", "b"]})
    write_back(data, tmp_path / "o.xlsx", data.X.fillna(2.5), added)
    again = read_table(tmp_path / "o.xlsx")
    assert cells(again) == {"a": [1, 2.5], "y": ["p", "q"], "z": ["=1+1", "b"]}
    assert "'T'" in "".join(again.notes)


def test_parquet_keeps_its_types(tmp_path):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame({"n": pd.array([1, None]), "c": pd.Categorical([None, "v"], ["v", "u"])})
    data = read(frame.to_parquet(), target=False)
    write_back(data, tmp_path / "o.parquet", data.X.ffill().bfill())
    assert pd.read_parquet(tmp_path / "o.parquet").equals(frame.ffill().bfill())
    write_back(data, tmp_path / "o.parquet", data.X[["n"]].fillna(1.5))
    assert pd.read_parquet(tmp_path / "o.parquet")["n"].tolist() == [1, 1.5]


def test_the_input_is_never_overwritten(tmp_path):
    write_text(tmp_path / "in.csv", "a,y\n?,p\n")
    (tmp_path / "alias.csv").symlink_to(tmp_path / "in.csv")
    with pytest.raises(InputError, match="is the input file"):
        write_back(read_table(tmp_path / "in.csv"), tmp_path / "alias.csv")
