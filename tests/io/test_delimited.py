import gzip
from io import StringIO

import numpy as np
import pandas as pd
import pytest

from incomplete import InputError, LimitError, read_table
from incomplete.io import files, sheet
from incomplete.io.formats import delimited, splitting
from tests.io.helpers import cells, notes, read, refusal

PLAIN = "wiek,waga,płeć,ból\n31,70.5,mężczyzna,żaden\n45,?,kobieta,słaby\n52,81.25,kobieta,żaden\n"
POLISH = PLAIN.replace(",", ";").replace(".", ",")
TABS = PLAIN.replace(",", "\t")
EXPECTED = {
    "wiek": [31, 45, 52],
    "waga": [70.5, None, 81.25],
    "płeć": ["mężczyzna", "kobieta", "kobieta"],
    "ból": ["żaden", "słaby", "żaden"],
}
SAME_TABLE = {
    "plain": PLAIN,
    "decimal commas": POLISH,
    "cp1250": POLISH.encode("cp1250"),
    "byte order mark": POLISH.encode("utf-8-sig"),
    "unicode text": TABS.encode("utf-16"),
    "bars": PLAIN.replace(",", "|"),
    "gzip": gzip.compress(PLAIN.encode()),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.strip(),
    "sep line": "sep=;\n" + POLISH,
    "title": "Badanie 2024\n\n" + POLISH,
    "title with a comma": "Badanie, Łódź\n" + PLAIN,
    "padded title": "Badanie;;;\n;;;\n" + POLISH,
    "export details": "Exported,2024-01-05\nBy,clinic,east\n\n" + PLAIN,
    "comment": "# age, weight, sex, pain, as measured\n" + PLAIN,
    "group names": "body,,person,\n" + PLAIN,
    "empty rows": PLAIN.replace("\n45", "\n\n  \n,,,\n45") + ",,,\n\n",
    "totals": PLAIN + "128,151.75,Total,\n",
    "dashes": PLAIN.replace("\n", "\n-,-,-,-\n", 1),
    "a rule": PLAIN.replace("\n", "\n----,----,----,---\n", 1),
    "units": PLAIN.replace("\n", "\nlata,kg,,-\n", 1),
    "units in brackets": PLAIN.replace("\n", "\n[a],[kg],(m/k),\n", 1),
    "a unit in each cell": PLAIN.replace("70.5", "70.5 kg").replace("81.25", "81.25kg"),
    "source": PLAIN + "Source: GUS,,,\n",
    "source with commas": PLAIN + "Źródło: Nowak, Kowalska, 2024\n",
    "footnotes": PLAIN + "\nNotes:\n1. Weighed\n* in the morning\n",
    "a sentence below numbers": POLISH + "Dane z badania wiosennego;;;\n",
    "totals and source": PLAIN + "128,151.75,Total,\n\nSource: GUS\n",
    "code fence": "```csv\n" + PLAIN + "```\n",
    "count of rows": PLAIN + "(3 rows)\n",
    "spaces": PLAIN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in PLAIN.splitlines()),
    "separator ends each row": PLAIN.replace("\n", ",\n"),
    "separator ends the header": PLAIN.replace("\n", ",\n", 1),
    "separator ends the rows": PLAIN.replace("\n", ",\n").replace(",\n", "\n", 1),
    **{gap: PLAIN.replace("?", gap) for gap in ["", "NA", "n/a", "NAN", "Null", "#N/A", "-", "*"]},
}


@pytest.mark.parametrize("variant", SAME_TABLE)
def test_the_same_table_reads_the_same(variant):
    data = read(SAME_TABLE[variant])
    assert cells(data) == EXPECTED
    assert data.X.dtypes.equals(read(PLAIN).X.dtypes)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_two_rows_with_decimal_commas(mark):
    assert cells(read(f"{mark}wiek;waga\n31;70,5\n45;81,2\n")) == {
        "wiek": [31, 45],
        "waga": [70.5, 81.2],
    }


def test_japanese_excel():
    text = "年齢,性別,結果\r\n31,男,陽性\r\n45,女,陰性\r\n"
    assert cells(read(text.encode("cp932")))["結果"] == ["陽性", "陰性"]


def test_options_override_the_content():
    data = read("x\nné;b,c\n1;2,3\n".encode("cp437"), encoding="cp437", separator=",", skip=1)
    assert cells(data) == {"né;b": ["1;2"], "c": [3]}
    assert "--encoding" in refusal(POLISH.encode("cp1250"), encoding="utf-8")
    assert "no text encoding" in refusal(PLAIN, encoding="klingon")
    assert "separator" in refusal(PLAIN, separator="ab")


@pytest.mark.parametrize(
    ("text", "name", "n_rows"),
    [
        ("b, 30.8, +\na, ?, -\na, 2, +\n", "crx.data", 3),
        ("|1x3 Cross validator\n25, Private, a\n38, ?, b\n", "adult.data", 2),
        ("1,A\n2,B\n3,A\n", "t.csv", 3),
        ("n,y,red\nn,n,red\ny,y,blue\n", "t.csv", 3),
        ("5.1,3.5,1.4,odd\n4.9,3,1.4,a\n4.7,3.2,1.3,a\n", "t.csv", 3),
        ("red,,,\nblue,2,3,b\nred,4,3,a\n", "t.data", 3),
        ("1,,,\n2,3,4,5\n6,7,8,9\n", "t.csv", 3),
        (" 1  2.5 a \n10\t?  b\n 7  3.5 a\n", "t.data", 3),
    ],
)
def test_a_first_row_of_data_is_not_lost(text, name, n_rows):
    data = read(text, name)
    assert (len(data.X), data.X.columns[0]) == (n_rows, "column1")
    assert "no header" in notes(data)


@pytest.mark.parametrize(
    "header", ["age,size,kind,class", "0,1,2,3", "2019,2020,2021,land", "400,410,420,class"]
)
def test_a_header_is_not_data(header):
    assert list(cells(read(f"{header}\n5,6,7,a\n8,9,4,a\n1,5,5,b\n"))) == header.split(",")


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n-,-\n+,-\n+,+\n",
        "a,b\n?,?\n1,2\n3,4\n",
        "a,b\n<5,<3\n6,7\n8,9\n",
        "a,b\nmore,x\n2,y\n4,z\n",
        "a,b\nAnn,1\nBob,2\nCarl van Dyke,\n",
        "a,b\nAnn,1\nBob,2\nNote: call back,3\n",
        "a,b\n1,1\n2,2\n3,\n",
        "a,b\n#1,1\n#2,2\n#3,\n",
        "a,b\nNote: late,1\nfine,2\nNote: call back,\n",
        "a,b,c\nSource: web,1,x\nSource: shop,2,y\nSource: post,3,\n",
        "a,b\nIt came late,x\nAll was well,y\n\nNever again for me,\n",
        "a,b\n* on the list,\nplain,y\n* on the list,\n",
    ],
)
def test_rows_of_data_are_not_taken_for_units_or_a_footer(text):
    assert len(read(text, header=True).X) == 3


def test_skipped_units_and_footers_are_quoted():
    said = notes(read(SAME_TABLE["units"] + "Source: GUS\nand others\n"))
    assert "units or dashes below the header: 'lata kg -'" in said
    assert "2 lines below the table, from 'Source: GUS'" in said


def test_the_header_option_decides():
    assert len(read(PLAIN.replace("wiek,waga", "1,2"), header=False).X) == 4
    assert list(read("1,A\n2,B\n3,A\n", header=True).X) == ["1"]
    assert list(read("a,b\n1,x\n2,y\n", "t.data").X) == ["a"]


def test_the_unnamed_index_that_pandas_writes():
    assert cells(read(",a\n0,x\n1,y\n")) == {"column1": [0, 1], "a": ["x", "y"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Line 3 has 2 cells"),
        ("a,b,c\n1,2,3\n\n4,5,6,7\n6,7,8\n", "Line 4 has 4 cells"),
        ("a,b\nr1,1,2\nr2,3,4\n", "Line 2 has 3 cells"),
        ('a,b\n"x,1\ny,2\nz,3\n', "line 2|Line 2"),
        ('a,b\n1,p\n"x,1\n"y,2\nz,3\n', "line 3"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8\nSource: x\n", "Line 4 has 2 cells"),
        ("a,b,c\nx,y\n1,2,3\n4,5,6\n", "Line 2 has 2 cells"),
        ("a,b,a\n1,2,3\n", "named 'a'"),
        ("a,b\nx,y\na,b\nx,z\nw,y\n", "repeats the header"),
        ("a,b\n", "no rows"),
        ("", "no rows"),
        (",,\n,,\n", "no rows"),
        ("a b\n1 2\n", "--separator"),
    ],
)
def test_a_broken_table_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text, header=True)


def test_a_cell_may_hold_separators_and_line_breaks():
    data = read('a,b\n"x, ""y""\nz",1\nw,2\n')
    assert cells(data) == {"a": ['x, "y"\nz', "w"], "b": [1, 2]}


@pytest.mark.parametrize(
    ("content", "name", "what"),
    [
        ("**ATTRIBUTES\n+ a: [1, 2]\n", "t.txt", "ISF"),
        ("TABLE t\nATTRIBUTES 2\n a numeric 0\n", "t.tab", "RSES"),
        ('[{"a": 1, "b": 2}]', "t.csv", "JSON"),
        ("<html><table>", "t.xls", "HTML"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "t.xls", "old Excel"),
        (b"$FL2@(#) SPSS", "t.sav", "SPSS"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-6], "t.gz", "damaged gzip"),
        (bytes(range(256)), "t.csv", "no known format"),
    ],
)
def test_other_formats_are_refused_by_name(content, name, what):
    assert what in refusal(content, name)


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", StringIO(PLAIN))
    assert cells(read_table("-")) == EXPECTED


def test_limits(monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 10_000)
    with pytest.raises(LimitError, match="GB"):
        read(gzip.compress(b"1,2\n" * 5_000))
    monkeypatch.setattr(sheet, "MOST_COLUMNS", 3)
    with pytest.raises(LimitError, match="4 columns"):
        read(PLAIN)


def test_a_wide_table():
    frame = pd.DataFrame(np.arange(10_000.0).reshape(5, 2_000) % 7).add_prefix("g")
    frame.iloc[1, [3, 700, 1999]] = np.nan
    X = read(frame.to_csv(index=False), target=False).X
    assert list(X.columns[X.isna().any()]) == ["g3", "g700", "g1999"]


@pytest.mark.parametrize(
    "last",
    [
        "7,1.5,20001,a",
        "null,-,20001,a",
        "7,1.5,02134,a",
        "9007199254740993,1e3,20001,a",
        '7,1.5,20001,"a,\nb"',
        "7,abc,20001,a",
        "7,inf,20001,a",
        "7,1.5,20001",
        "7,1.5,20001,a,",
        ",,,\n7,1.5,20001,a",
        "\nSource: the registry",
        ",,,\n?,?,?,\n7,1.5,20001,A",
    ],
)
def test_a_surprise_late_in_a_long_file_is_read_as_in_a_short_one(monkeypatch, last):
    rows = [f"{row % 40},{row / 8},{10_000 + row % 9},{'ab'[row % 2]}" for row in range(90)]
    text = "\n".join(["n,x,zip,class", *rows, last])

    def outcome():
        try:
            data = read(text)
        except InputError as error:
            return str(error)
        return cells(data), data.X.dtypes.tolist(), data.notes

    whole = outcome()
    monkeypatch.setattr(delimited, "_SAMPLE_CELLS", 0)
    monkeypatch.setattr(
        splitting,
        "_chunks",
        lambda *where, cut=splitting._chunks: cut(*where[:3], 5 + len(text) // 2),
    )
    assert outcome() == whole


@pytest.mark.parametrize(
    ("row", "last", "options"),
    [
        ("1 2 a\n", "1  2\n", {"separator": "space"}),
        ("1,2,a\n", '"1,5",2\n', {"separator": ",", "decimal": ","}),
    ],
)
def test_a_delimiter_that_parts_nothing_does_not_hide_a_short_row(row, last, options):
    assert "Line 4001 has 2 cells" in refusal(row * 4000 + last, header=False, **options)


def test_the_whole_file_decides_that_it_is_utf8():
    text = "a;y\n0;<meta charset=windows-1252>\n" + f"1;{'x' * 5000}\n" * 1000 + "2;żółć\n"
    assert read(text).y.iloc[-1] == "żółć"


def test_a_guessed_code_page_is_shown_on_a_word():
    assert "a guess (see --encoding): it gives 'płeć', where " in notes(
        read(POLISH.encode("cp1250"))
    )
    western = "id;año;tamaño\n1;2;niño\n".encode("cp1252")
    assert "'año'" in notes(read(western))  # whichever of the two it is taken for
    assert "guess" not in notes(read(POLISH)) + notes(
        read(POLISH.encode("cp1250"), encoding="cp1250")
    )


@pytest.mark.parametrize(
    "word", ["é", "Ł", "°", "男", "~{ab~}", "+AGE-", "<meta charset=windows-1252>ż"]
)
def test_valid_utf8_is_read_as_such(word):
    assert read(f"a,y\n1,{word}\n2,b\n").y[0] == word
