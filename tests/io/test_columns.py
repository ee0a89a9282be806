import pandas as pd
import pytest

from incomplete import Gap, InputError
from incomplete.table import encode
from tests.io.helpers import cells, notes, one_column, read, refusal, values


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["1", "1.0", "1e0"], [1, 1, 1]),
        (["70,5", "?", "1.234"], [70.5, None, 1234]),
        (["1,234.5", "2,000", "-3"], [1234.5, 2000, -3]),
        (["1\u00a0234,5", "\u22122"], [1234.5, -2]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["12%", "7.5%"], [12, 7.5]),
        (["70.5 kg", "?", "81kg"], [70.5, None, 81]),
        (["36,6 °C", "-2 °C"], [36.6, -2]),
        (["5.5 mg/dl", "7 mg/dl"], [5.5, 7]),
        (["1 year", *(f"{n} years" for n in range(2, 12))], list(range(1, 12))),
        (["2 doors", "4 doors"], ["2 doors", "4 doors"]),
        (["1.6 TDI", "2.0 TDI", "1.4 TSI"], ["1.6 TDI", "2.0 TDI", "1.4 TSI"]),
        ([f"{n}th" for n in range(4, 20)], [f"{n}th" for n in range(4, 20)]),
        (["3", "-", "*", "."], [3, None, None, None]),
        (["9007199254740993", "?"], [9007199254740993, None]),
        (["00202", "00000", "00000"], [202, 0, 0]),
        (["007", "7", "012"], ["007", "7", "012"]),
        (["1" * 25, "1" * 24 + "2"], ["1" * 25, "1" * 24 + "2"]),
        (["+", "-", "*"], ["+", "-", "*"]),
        (["2", "4", "more", "more"], ["2", "4", "more", "more"]),
        (["None", "Mild", ""], ["None", "Mild", None]),
        (["Yes", "yes ", "No", "NO", "yes", "No"], ["yes", "yes", "No", "No", "yes", "No"]),
        (["New  York", "new york"], ["New  York", "New  York"]),
        (["e\u0301", "é"], ["é", "é"]),
        (["AA", "Aa", "aa", "aa "], ["AA", "Aa", "aa", "aa"]),
        (["AaBb", "AABB", "aabb"], ["AaBb", "AABB", "aabb"]),
        (["1.2.3", "1.10.0"], ["1.2.3", "1.10.0"]),
    ],
)
def test_what_words_mean(words, expected):
    assert values(one_column(words).X["a"]) == expected


def test_a_doubtful_decimal_mark_is_asked_for():
    for words, separator in (["1,234", "5"], "\t"), (["1.234", "5"], ";"):
        with pytest.raises(InputError, match=r"'a' holds '1.234' in row 1 \(line 2\).*--decimal"):
            one_column(words, separator)
    assert values(one_column(["1,234"], decimal=",").X["a"]) == [1.234]
    assert values(one_column(["1,234"], decimal=".").X["a"]) == [1234]
    assert cells(read("a;b\n1,234;0,5\n2,345;1\n"))["a"] == [1.234, 2.345]


@pytest.mark.parametrize("stray", ["abc", "<5", "inf", "1e999", "None"])
def test_a_stray_word_among_numbers_is_named(stray):
    words = [*map(str, range(500)), stray]
    with pytest.raises(InputError, match=rf"'a' is numeric.*'{stray}' in row 501 \(line 502\)"):
        one_column(words)
    assert one_column(words, gaps=stray).X["a"].isna().sum() == 1
    assert one_column(words, nominal="a").X["a"].nunique() == 501
    assert list(read(f"a,b,c\n1.5,1,x\n2.5,2,y\n{stray},3,x\n", ignore="a").X) == ["b"]


def test_units():
    assert "in 'a', '70.5 kg' is 70.5" in notes(one_column(["70.5 kg", "81 kg"]))
    assert values(one_column(["2 mg", "4 mg"], numeric="a").X["a"]) == [2, 4]
    with pytest.raises(InputError, match="'a' is numeric, but holds '154 lb' in row 31"):
        one_column([*(f"{n} kg" for n in range(50, 80)), "154 lb"])


def test_a_date_saved_as_a_count_of_days_is_noted():
    text = "visit date,salary,y\n45322,45322,a\n?,45400,b\n"
    assert cells(read(text))["visit date"] == [45322, None]
    assert notes(read(text)).endswith("days: in 'visit date', 45322 would be 2024-01-31.")
    assert "days" not in notes(read(text.replace("45322", "20240131")))
    assert "45300 would be 2024-01-09" in notes(one_column(range(45_300, 45_400, 7)))
    assert "days" not in notes(one_column(range(40_000, 90_000, 700)))


def test_a_word_among_a_few_numbers_is_noted():
    assert "in 'a', 'more' in row 3" in notes(one_column(["2", "4", "more", "more"]))


def test_na_is_a_gap_unless_the_user_says_otherwise():
    text = "region,other,y\nNA,NA,a\nEU,EU,b\nNA,EU,a\n"
    assert "in 'region', 2 of 'NA'; in 'other', 1 of 'NA'" in notes(read(text))
    data = cells(read(text, not_gaps={"region": "NA"}))
    assert (data["region"], data["other"]) == (["NA", "EU", "NA"], [None, "EU", "EU"])


def test_sentinels_are_numbers_until_named():
    text = "a,b,y\n999,999,p\n5,999.0,q\n"
    assert cells(read(text))["a"] == [999, 5]
    assert cells(read(text, gaps=[999]))["b"] == [None, None]
    assert cells(read(text, gaps={"A": 999})) == {"a": [None, 5], "b": [999, 999], "y": ["p", "q"]}


def test_a_marker_may_have_a_kind():
    X = read("a,b,y\n*,u,p\n5,n/a,q\n", gaps={"*": Gap.DO_NOT_CARE, "N/A": Gap.NOT_APPLICABLE}).X
    assert X.to_numpy().tolist() == [[Gap.DO_NOT_CARE, "u"], [5, Gap.NOT_APPLICABLE]]
    assert [attribute.kind for attribute in encode(X).attributes] == ["numeric", "nominal"]


def test_case_is_noted_and_an_option_decides():
    assert "'Yes' as 'yes'" in notes(one_column(["yes", "Yes"]))
    assert "Kept apart" in notes(one_column(["AA", "Aa"]))
    assert "'>50K.'" in notes(one_column([">50K", ">50K."]))
    assert values(one_column(["y", "Y"], case="merge").X["a"]) == ["y", "y"]
    assert values(one_column(["yes", "Yes"], case="keep").X["a"]) == ["yes", "Yes"]


def test_declared_kinds():
    assert one_column(["2", "1.0", "1"], nominal="a").X["a"].cat.categories.tolist() == [1, 2]
    assert values(one_column(["007", "010"], numeric="a").X["a"]) == [7, 10]
    ranked = one_column(["High", "low"], ordinal={"a": ["low", "mid", "high"]}).X["a"]
    assert (ranked.cat.ordered, ranked.cat.codes.tolist()) == (True, [2, 0])
    assert one_column(["10", "9"], ordinal="a").X["a"].cat.codes.tolist() == [1, 0]
    with pytest.raises(InputError, match="Give the order"):
        one_column(["low", "high"], ordinal="a")
    with pytest.raises(InputError, match="'top' in row 2"):
        one_column(["low", "top"], ordinal={"a": ["low", "high"]})


@pytest.mark.parametrize(
    "words",
    [
        ["2024-01-31", "2024-02-01"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/2024", "2/1/2024 0:00"],
        ["31.01.2024", "1.2.2024"],
        ["31.01.24", "01.02.24"],
        ["2024/01/31", "2024/02/01"],
        ["31 Jan 2024", "1 Feb 2024"],
    ],
)
def test_dates(words):
    expected = [pd.Timestamp(2024, 1, 31), pd.Timestamp(2024, 2, 1), None]
    assert values(one_column([*words, "?"]).X["a"]) == expected


def test_doubtful_dates():
    with pytest.raises(InputError, match=r"'01/02/2024' in row 1.*--date-order"):
        one_column(["01/02/2024"])
    assert one_column(["01/02/2024"], date_order="dmy").X["a"][0].month == 2
    assert one_column(["01/02/2024"], date_order="mdy").X["a"][0].month == 1
    for stray in "2024-02-30", "today":
        with pytest.raises(InputError, match=f"'{stray}' in row 3"):
            one_column(["2024-01-01", "2024-01-02", stray])


def test_times_with_offsets_keep_their_order():
    moments = one_column(["2024-01-01T10:00:00+02:00", "2024-01-01T09:00:00Z"]).X["a"]
    assert moments.dt.strftime("%H %Z").tolist() == ["08 UTC", "09 UTC"]


def test_the_target():
    text = "weight,Class,z\n1,a,u\n2,,v\n"
    assert read(text).y.name == "z"
    data = read(text, target=" class")
    assert (list(data.X), values(data.y)) == (["weight", "z"], ["a", None])
    assert "missing in 1 row" in notes(data)
    assert read(text, target=False).y is None
    assert read(text, ignore="z").y.name == "Class"
    assert "both the target and ignored" in refusal(text, target="z", ignore="z")


@pytest.mark.parametrize("option", ["target", "ignore", "keep", "nominal", "numeric", "index"])
def test_a_misspelt_column(option):
    message = refusal("weight,y\n1,a\n", **{option: "wieght"})
    assert message == "There is no column 'wieght'. Did you mean 'weight'?"


def test_identifiers():
    rows = range(30)
    frame = pd.DataFrame(
        {
            "Pořadí": rows,
            "patient_id": [1000 + 7 * row % 29 for row in rows],
            "remark": [f"seen on day {row}" for row in rows],
            "ward_id": [row % 3 for row in rows],
            "age": [20 + row for row in rows],
            "paid": [row * 7 % 31 for row in rows],
            "y": "a",
        }
    )
    text = frame.to_csv(index=False)
    assert read(text).X.shape[1] == 6
    data = read(text, drop_identifiers=True)
    assert list(data.X) == ["ward_id", "age", "paid"]
    assert data.identifiers.loc[1].tolist() == [1, 1007, "seen on day 1"]
    assert "(see --keep): 'Pořadí', 'patient_id', 'remark'." in notes(data)
    assert "remark" in read(text, drop_identifiers=True, keep="remark").X
    assert read(text, drop_identifiers=True, keep="all").X.shape[1] == 6


def test_identifiers_in_a_table_of_a_few_rows():
    text = "Case,who,colour,y\n1,x1,red,a\n2,x2,blue,b\n3,x3,green,a\n4,x4,pink,a\n"
    assert list(read(text, drop_identifiers=True).X) == ["colour"]


def test_a_new_file_is_read_like_the_training_table():
    training = pd.DataFrame(
        {
            "code": ["01", "A2"],
            "answer": ["yes", "no"],
            "region": ["NA", "EU"],
            "flag": [True, False],
            "grade": pd.Categorical([1, 2]),
            "size": [1.5, 2.5],
            7: [1, 2],
        }
    )
    like = encode(training).attributes
    text = "extra,7,SIZE,grade,flag,region,answer,code\n"
    text += "q,007,?,2.0,TRUE,NA,Yes ,01\nr,8,,3,false,,maybe,1\n"
    data = read(text, target=False, like=like)
    assert cells(data) == {
        "code": ["01", "1"],
        "answer": ["yes", "maybe"],
        "region": ["NA", None],
        "flag": [True, False],
        "grade": [2, "3"],
        "size": [None, None],
        7: [7, 8],
    }
    assert encode(data.X, like).codes[:5].tolist() == [[0, 2], [0, 2], [0, -1], [1, 0], [1, 2]]
    assert "no column 'code'" in refusal("a,b\n1,2\n", like=like)


def test_many_detection_limits_do_not_turn_measurements_into_free_text():
    words = [f"{n}.5" for n in range(100)] + [f"<{n}" for n in range(1, 16)]
    with pytest.raises(InputError, match="'a' is numeric, but holds '<1' in row 101"):
        one_column(words)
