"""Files, functions and Dask partitions give the answer of the table in memory."""

import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from incomplete import InputError, datasets, read_table
from incomplete.associations import (
    association_rules,
    categories,
    frequent_itemsets,
    read_baskets,
    read_blocks,
)
from incomplete.associations.itemsets import files


@pytest.fixture(scope="module")
def mixed():
    """Text, numbers, dates and gaps. Some values, and one column, are unknown in the first rows."""
    X = datasets.load("labor").X.iloc[:, [1, 4, 6, 7, 10]].astype({"pension": object})
    late = [None] * 30 + ["p", "q", "p"] * 9
    return X.assign(late=late, day=pd.date_range("2021-03-01", periods=len(X)))


@pytest.fixture(autouse=True)
def short_sample(monkeypatch):
    """A file no longer than the sample is read whole."""
    monkeypatch.setattr(files, "_SAMPLE_LINES", 12)


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.to_frame(), second.to_frame())


@pytest.mark.parametrize("support", ["probabilistic", "valid"])
def test_a_file_is_read_in_blocks(mixed, support, tmp_path):
    path = tmp_path / "table.csv"
    mixed.to_csv(path, index=False)
    whole = read_table(path, target=False).X
    found = frequent_itemsets(path, 0.1, support, 2, block_size=20)
    assert_same(found, frequent_itemsets(whole, 0.1, support, 2))
    assert len(found) > 20
    assert 1 < found.passes <= 2


def test_blocks_are_read_as_the_whole_file_is(tmp_path):
    lines = ["A title", "", "weight;answer;note;id"]
    lines += [
        f'{n},5;{word};"two\r\nlines";{n}'
        for n, word in enumerate(["Yes", "Yes", "yes ", "no", "?"] * 4)
    ]
    path = tmp_path / "table.csv.gz"
    path.write_bytes(gzip.compress("\r\n".join([*lines, "", ""]).encode("utf-16")))
    blocks = read_blocks(path, 3, ignore="id")
    assert len(list(blocks())) == 10
    whole = read_table(path, target=False, ignore="id").X
    assert_same(frequent_itemsets(blocks, 0.1), frequent_itemsets(whole, 0.1))


@pytest.mark.parametrize(
    ("rest", "n_rows"),
    [
        (["u;1,5"] * 25 + ["Total;60", ";", ""], 40),
        (["u;1,5"] * 25 + ["Total;7"], 41),
        (["u;1,5"] * 4 + ["Total;28,5"] + ["v;2"] * 5, 25),
        (["u;1,5"] * 5 + ["Total;30"], 20),
    ],
)
def test_only_the_totals_of_the_whole_file_are_skipped(rest, n_rows, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["kind;amount", *["u;1,5"] * 15, *rest]))
    whole = read_table(path, target=False).X
    assert len(whole) == n_rows
    assert_same(frequent_itemsets(read_blocks(path, 20), 0), frequent_itemsets(whole, 0))


@pytest.mark.parametrize(
    ("first", "later"), [("13/02/2020", "01/03/2020"), ('"1,5"', '"1,250"'), ("x", "1.0")]
)
def test_the_first_rows_settle_what_later_blocks_leave_open(first, later, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["a,b", *[f"{first},u"] * 20, *[f"{later},v"] * 20]))
    whole = read_table(path, target=False).X
    assert_same(frequent_itemsets(read_blocks(path, 10), 0), frequent_itemsets(whole, 0))


def test_a_word_among_numbers_is_an_error_in_any_block(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("a,b\n" + "1,x\n2,y\n" * 600 + "many,x\n")
    with pytest.raises(InputError, match=r"block 3 of table.csv.*'a'.*'many'"):
        frequent_itemsets(path, block_size=600)
    assert len(frequent_itemsets(read_blocks(path, 600, nominal="a"))) == 6


def test_other_formats_are_read_whole(tmp_path):
    path = tmp_path / "table.arff"
    path.write_text("@relation t\n@attribute a {x,y}\n@attribute b {u,v}\n@data\nx,u\nx,?\ny,v\n")
    assert_same(frequent_itemsets(path, block_size=2), frequent_itemsets(read_table(path, False).X))


@pytest.mark.parametrize(
    "text", ["a b\nb  c b \n\nb\n", "a, b\nb,c,b,\n\nb\n", 'a;"b"\r\nb;c\r\nb']
)
def test_a_file_of_baskets(text, tmp_path):
    path = tmp_path / "baskets.txt"
    path.write_bytes(text.encode())
    assert_same(
        frequent_itemsets(read_baskets(path, 2)), frequent_itemsets([["a", "b"], ["b", "c"], ["b"]])
    )


def test_dic_needs_fewer_passes_than_apriori():
    X = datasets.load("vote").X.iloc[:, :9]
    dic, apriori = (
        frequent_itemsets(X, 0.2, algorithm=a, block_size=30) for a in ("dic", "apriori")
    )
    assert_same(dic, apriori)
    assert 1 < dic.passes < apriori.passes - 1
    assert f"made {apriori.passes} passes" in str(apriori)


def test_memory_does_not_grow_with_the_rows(monkeypatch):
    def peak(n_blocks):
        def blocks():
            rng = np.random.default_rng(0)
            return (pd.DataFrame(rng.random((4000, 2))) for _ in range(n_blocks))

        tracemalloc.start()
        frequent_itemsets(blocks)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    monkeypatch.setattr(categories, "MOST_DISTINCT", 500)
    frequent_itemsets(lambda: [pd.DataFrame({"a": [1, None], "b": 1})])
    assert peak(20) < 1.5 * peak(2)


def test_bins_of_very_many_numbers_do_not_depend_on_the_blocks(monkeypatch):
    monkeypatch.setattr(categories, "MOST_DISTINCT", 200)
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(5, 2, 3000)})
    whole = frequent_itemsets(X)
    assert whole.to_frame().support.tolist() == pytest.approx([0.2] * 5, abs=0.02)
    assert_same(whole, frequent_itemsets(lambda: (X[at : at + 170] for at in range(0, 3000, 170))))
    rules = association_rules(X.assign(y=1), consequent="y")
    assert rules.score(X.assign(y=1)).measures.sure.equals(rules.measures.sure)


def test_blocks_that_cannot_be_read_again_are_refused():
    once = iter([[["a"]], [["a"]]])
    with pytest.raises(InputError, match="no blocks"):
        frequent_itemsets(lambda: once)
    sizes = iter(range(2, 9))
    for algorithm in "apriori", "dic":
        with pytest.raises(InputError, match="changed"):
            frequent_itemsets(lambda: [[["a"]] * next(sizes)], algorithm=algorithm, block_size=1)


def test_a_dask_frame_on_a_local_cluster(mixed):
    dask_frame, distributed = map(pytest.importorskip, ("dask.dataframe", "distributed"))
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "scheduler_port": 0}
    # Even without a dashboard the scheduler answers health checks, on every address unless told.
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, processes=False, **local
        ) as cluster,
        distributed.Client(cluster),
    ):
        X = mixed.assign(row=range(len(mixed)))
        parts = dask_frame.from_pandas(X, npartitions=4)
        parts, X = parts[parts.row > 16], X[X.row > 16]  # the first partition is left empty
        assert_same(frequent_itemsets(parts, 0.1), frequent_itemsets(X, 0.1))
        rules = association_rules(parts, 0.3, 0.8, "valid", 1)
        assert len(rules) == 4
        assert_same(rules, association_rules(X, 0.3, 0.8, "valid", 1))
