import sys
from datetime import datetime
from io import BytesIO

import pandas as pd
import pytest

from incomplete import Gap, InputError, LimitError, read_table
from incomplete.io import sheet
from tests.io.helpers import cells, notes, read, refusal, values

HEADER = """% A comment
@RELATION 'a table'
@Attribute 'the size' REAL % in cm
@attribute colour {red, 'dark, blue', "it's", '?', NA, 50%}
@attribute class{b,a,unseen}
@DATA
"""


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("1.5,red,a", [1.5, "red", "a"]),
        (" ? , ? , 'b' ", [None, None, "b"]),
        ("2,'?',a", [2, "?", "a"]),
        ("2,NA,a", [2, "NA", "a"]),
        ("2,50%,a % a remark, 'too", [2, "50%", "a"]),
        ("2,'dark, blue',a", [2, "dark, blue", "a"]),
        (r"2,'it\'s',a", [2, "it's", "a"]),
        ("2\t'dark, blue' a", [2, "dark, blue", "a"]),
        ("{}", [0, "red", "b"]),
        ("{1 'dark, blue', 0 ?}", [None, "dark, blue", "b"]),
    ],
)
def test_arff_rows(row, expected):
    data = read(f"{HEADER}7,red,b\n% between\n\n{row}\n%\n")
    assert [column[1] for column in cells(data).values()] == expected
    assert list(data.X) == ["the size", "colour"]
    assert list(data.y.cat.categories) == ["b", "a", "unseen"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,red", "Line 8 has 2 cells"),
        ("1,red,a,b", "Line 8 has 4 cells"),
        ("1,'dark, blue'", "Line 8 has 2 cells"),
        ("1,green,a", "'green' in row 2 (line 8)"),
        ("one,red,a", "'one' in row 2 (line 8)"),
        ("{3 a}", "Line 8"),
        ("{0 1, 0 2}", "Line 8"),
        ("{0 1", "Line 8"),
    ],
)
def test_broken_arff_rows(row, message):
    assert message in refusal(f"{HEADER}7,red,b\n{row}\n")


def test_broken_arff_headers():
    assert "no rows" in refusal(HEADER)
    assert "@data" in refusal(HEADER.replace("@DATA", ""))
    assert "'relational'" in refusal(HEADER.replace("REAL", "relational") + "1,red,a")
    assert "Line 3" in refusal(HEADER.replace("@Attribute", "@atribute"))


def test_arff_weights_dates_and_strings():
    data = read(
        "@relation r\n@attribute day date 'dd/MM/yyyy'\n@attribute iso date\n@attribute s string\n"
        "@data\n01/02/2024,2024-03-04T05:06:07,'12',{2.5}\n?,?,'a\\nb'\n"
    )
    assert cells(data) == {
        "day": [pd.Timestamp(2024, 2, 1), None],
        "iso": [pd.Timestamp(2024, 3, 4, 5, 6, 7), None],
        "s": ["12", "a\nb"],
    }
    assert data.weights.tolist() == [2.5, 1]


def test_sparse_rows_cannot_pass_the_limit(monkeypatch):
    monkeypatch.setattr(sheet, "MOST_CELLS", 100)
    with pytest.raises(LimitError):
        read(HEADER + "{}\n" * 40)


def test_keel():
    text = (
        "@relation r\r\n@attribute y {0, 1}\r\n@attribute a integer[1, 9]\r\n"
        "@attribute unused real [0.0, 1.0]\r\n@inputs a\r\n@outputs y\r\n@data\r\n"
        "1.0, <null>, 0.5\r\n0, 3, 0.5\r\n"
    )
    assert cells(read(text, "t.dat")) == {"a": [None, 3], "y": ["1", "0"]}
    assert list(read(text, keep="unused").X) == ["a", "unused"]


def test_lers():
    text = "! made up\n< x a d a a >\n[ who temp flu\n age pain ]\n"
    text += "p1 38.5 yes 12..14 -! why\np2 *\nno 15 ?\n"
    data = read(text, "t.txt")
    assert cells(data) == {
        "temp": [38.5, Gap.DO_NOT_CARE],
        "age": ["12..14", "15"],
        "pain": [Gap.ATTRIBUTE_CONCEPT, Gap.LOST],
        "flu": ["yes", "no"],
    }
    assert "as the file says (see --keep): 'who'" in notes(data)


@pytest.mark.parametrize(
    "rows", ["1 2 3\n4 5\n", "1 2 3\n4 5\n6 7 8\n9 1 2 3\n", "1 2 3\n4 5 6 7\n"]
)
def test_lers_rows_are_never_shifted(rows):
    assert "line 3 does not have 3 values" in refusal("[ a b c ]\n" + rows, "t.txt")


def test_orange():
    text = "y\tname\tpain\tcode\tage\nd\ts\tlow very\\ high\td\tc\nclass\tmeta\t\t\t\n"
    data = read(text + "a\tAl\tvery high\t2\t~\nb\tBo\t?\t1\t.\nb\tCy\t\t1\t3\n", "t.tab")
    assert cells(data) == {
        "pain": ["very high", None, None],
        "code": [2, 1, 1],
        "age": [None, None, 3],
        "y": ["a", "b", "b"],
    }
    assert list(data.X["pain"].cat.categories) == ["low", "very high"]
    assert data.X["code"].dtype == "category"


def test_rows_of_single_letters_are_not_an_orange_header():
    assert len(read("p\tq\tr\nc\td\ts\nc\tm\ti\n", "t.tab").X) == 2


def workbook(**sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        worksheet = book.create_sheet(title)
        for row in rows:
            worksheet.append(row)
    book.save(saved := BytesIO())
    return saved.getvalue()


def test_xlsx():
    rows = [
        ["Trial"],
        [],
        [None, "a", "b", "day", "y"],
        [None, 1.234, "70,5", datetime(2024, 1, 2), True],
    ]
    rows += [[], [None, "#DIV/0!", 3.5, None, False]]
    content = workbook(About=[["Read me"]], Data=rows, More=[["p", "q"], [1, 2]])
    data = read(content, "t.xlsx")
    assert cells(data) == {
        "a": [1.234, None],
        "b": [70.5, 3.5],
        "day": [pd.Timestamp(2024, 1, 2), None],
        "y": ["True", "False"],
    }
    assert "Other sheets (see --sheet): 'About', 'More'" in notes(data)
    assert list(read(content, sheet="more").X) == list(read(content, sheet="3").X) == ["p"]
    assert "Did you mean 'Data'" in refusal(content, sheet="Date")


def test_xlsx_that_must_not_be_misread():
    assert "B2 holds a formula" in refusal(workbook(S=[["a", "b"], [1, "=A2*2"]]))
    assert "--decimal" in refusal(workbook(S=[["a", "b"], ["1.200", "x"], [35, "y"]]))
    assert "cannot be used as Excel" in refusal(workbook(S=[["a", "b"], [1, 2]])[:-50])


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert "pip install openpyxl" in refusal(b"PK\x03\x04")


def test_parquet_is_trusted():
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame(
        {
            "text": ["NA", "?", None],
            "digits": ["1", "2", "3"],
            "big": pd.array([2**53 + 1, None, 999]),
            "flag": pd.array([True, None, False]),
            "rank": pd.Categorical(["low", "Low", None], ["low", "Low", "top"], ordered=True),
        },
        index=[5, 3, 9],
    )
    data = read(frame.to_parquet(), target=False)
    assert cells(data) == {name: values(column) for name, column in frame.items()}
    assert data.X["rank"].dtype == frame["rank"].dtype
    asked = cells(read(frame.to_parquet(), gaps=["?", 999], numeric="digits"))
    assert (asked["text"], asked["digits"]) == (["NA", None, None], [1, 2, 3])
    assert asked["big"] == [2**53 + 1, None, None]


@pytest.mark.parametrize(
    ("name", "rows", "columns", "gaps", "numeric"),
    [
        ("crx.data", 690, 16, 67, 6),
        ("labor.arff", 57, 17, 326, 8),
        ("keel_cleveland.dat", 303, 14, 6, 13),
        ("orange_heart_disease.tab", 303, 14, 6, 6),
        ("orange_missing.xlsx", 4, 3, 4, 2),
        ("lers_attitude.txt", 8, 4, 0, 0),
        ("lers_trip_missing.txt", 8, 4, 8, 0),
    ],
)
def test_files_from_other_tools(formats_folder, name, rows, columns, gaps, numeric):
    X = read_table(formats_folder / name, target=False).X
    assert X.shape == (rows, columns)
    assert (X.isna() | X.astype(object).isin(list(Gap))).sum().sum() == gaps
    assert X.select_dtypes("number").shape[1] == numeric


def test_an_isf_file_is_refused(formats_folder):
    with pytest.raises(InputError, match="ISF"):
        read_table(formats_folder / "windsor-mv.isf")


@pytest.mark.parametrize("blank", ["\n", "\t\t\n", "\r\n\n"])
@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("flag", ["class", "c"])
def test_a_blank_line_in_an_orange_header(blank, place, flag):
    lines = ["y\ta\tb\n", "d\tc\td\n", f"{flag}\t\t\n", "p\t1\tu\nq\t2\tv\n"]
    lines.insert(place, blank)
    data = read("".join(lines), "t.tab")
    assert (cells(data), data.y.name) == ({"a": [1, 2], "b": ["u", "v"], "y": ["p", "q"]}, "y")


def test_data_below_an_empty_row_of_flags_stays_data():
    data = read("sex\tcolour\ndiscrete\td\n\nm\tw\nf\tc\n", "t.tab")
    assert cells(data) == {"sex": ["m", "f"], "colour": ["w", "c"]}


def test_a_meta_column_names_the_rows():
    text = "name\tsize\ta\ty\ns\tc\tc\td\nmeta\tmeta\t\tclass\nAl\t5\t1\tp\nBo\t6\t1\tq\n"
    named = read(text, "t.tab", drop_identifiers=True).identifiers
    assert named.to_dict("list") == {"name": ["Al", "Bo"]}


def test_columns_declared_as_integers_are_marked():
    pytest.importorskip("pyarrow")
    arff = "@relation r\n@attribute a integer\n@attribute b real\n@data\n1,2\n?,3\n"
    parquet = pd.DataFrame({"a": pd.array([1, None]), "b": [2.0, 3.0]}).to_parquet()
    for content in arff, parquet:
        assert [column.whole for column in read(content).origin.sheet.columns] == [True, False]
