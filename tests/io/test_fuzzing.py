"""Any input gives a table or our own error, and a table that was written reads back the same."""

import csv
from io import StringIO

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incomplete import InputError, read_table
from incomplete.io import write_back
from tests.io.helpers import cells, read

SEEDS = [
    ("t.csv", 'Title\na,b,c,y\n1.5,"u, v",2024-01-31,p\n?,w,,q\n007,W,2024-02-01,p\n'),
    ("t.csv", "sep=;\r\na;b;y\r\n1,5;31.01.2024;p\r\n;;\r\n2 000;?;q\r\n"),
    ("t.data", '1 2.5 "a b"\n? 3.5  c\n4 5 c\n'),
    (
        "t.arff",
        "@relation r\n@attribute a real\n@attribute 'b c' {u,'v,w'}\n@attribute d date 'yyyy-MM'\n"
        "@attribute y {p,q}\n@data\n1,'v,w',2024-01,p,{2}\n{0 ?, 3 q}\n?,?,?,q % c\n",
    ),
    (
        "t.dat",
        "@relation r\n@attribute a real [0,1]\n@attribute y {p,q}\n"
        "@inputs a\n@outputs y\n@data\n1, p\n<null>, q\n",
    ),
    ("t.txt", "< a x a d >\n[ a b c y ]\n1 u * p ! c\n? v\n1..2 q\n"),
    ("t.tab", "a\tb\tt\ty\nc\tu v\tt\td\n\t\t\tclass\n1\tu\t2024-01-31\tp\n~\t?\t\tq\n"),
]
PIECES = [
    *",;\t \n\r\"'\\%{}[]<>?*-!.0@#=\0\x0c\x1c\x85\u2028\ufeffé٣²",
    "",
    "1e999",
    "9" * 20,
    "NA",
    "\n\n",
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 999), st.sampled_from([0, 0, 1, 1, 2, 9, 99]), st.sampled_from(PIECES)
    ),
    max_size=5,
)
OPTIONS = [{}] * 4 + [
    {"header": False},
    {"nominal": "a"},
    {"ordinal": "a"},
    {"numeric": "a"},
    {"gaps": [1, "u"], "drop_identifiers": True},
    {"not_gaps": "?", "skip": 1},
    *({"format": name} for name in ["csv", "arff", "lers", "orange"]),
]


def check(content, name, options, folder):
    try:
        data = read(content, name, **options)
    except InputError as error:
        assert "\n" not in str(error)  # noqa: PT017
        return
    assert len(data.X) == len(data.y) > 0
    filled = data.X.ffill()
    try:
        write_back(data, folder / name, filled, pd.DataFrame({"new": "k"}, data.X.index))
    except InputError as error:
        assert "encoding" in str(error) or "cannot be written" in str(error)  # noqa: PT017


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzing")


@pytest.mark.parametrize(("name", "seed"), SEEDS, ids=range(len(SEEDS)))
@given(edits=EDITS, options=st.sampled_from(OPTIONS))
def test_damaged_files(folder, name, seed, edits, options):
    for place, length, piece in edits:
        place %= len(seed) + 1
        seed = seed[:place] + piece + seed[place + length :]
    check(seed, name, options, folder)


@given(st.binary(max_size=40) | st.lists(st.sampled_from([*PIECES, "a", "1"])).map("".join))
def test_noise(folder, content):
    check(content, "t.txt", {}, folder)


def test_what_fuzzing_found(folder):
    check("1\x1c 2.5 a\n? 5 c\n", "t.data", {}, folder)


WORDS = st.text("ab,;'\"\\%{}? \t\n", max_size=5).map(lambda inside: f"<{inside}>")
NUMBERS = st.floats(-1e9, 1e9).map(lambda number: round(number, 5)) | st.integers(-999, 999).map(
    float
)
ROWS = st.lists(st.tuples(st.none() | NUMBERS, st.none() | WORDS, WORDS), min_size=1, max_size=6)


def as_csv(rows, delimiter):
    text = StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("n", "w", "y"), *rows])
    return text.getvalue()


def as_arff(rows):
    def spell(cell):
        if not isinstance(cell, str):
            return "?" if cell is None else repr(cell)
        return "'" + cell.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"

    header = "@relation r\n@attribute n real\n@attribute w string\n@attribute y string\n@data\n"
    return header + "\n".join(",".join(map(spell, row)) for row in rows)


@given(ROWS, st.sampled_from([",", ";", "\t", None]), NUMBERS, WORDS)
def test_tables_survive_reading_filling_and_reading_again(folder, rows, delimiter, number, word):
    options = {"case": "keep", "decimal": ".", "target": "y"}
    name, text = ("t.csv", as_csv(rows, delimiter)) if delimiter else ("t.arff", as_arff(rows))
    options |= {"separator": delimiter} if delimiter else {}
    data = read(text, name, **options)
    assert list(zip(*cells(data).values(), strict=True)) == rows
    write_back(data, folder / name, pd.DataFrame({"n": number, "w": word}, data.X.index))
    filled = [(number if n is None else n, w or word, y) for n, w, y in rows]
    assert list(zip(*cells(read_table(folder / name, **options)).values(), strict=True)) == filled
