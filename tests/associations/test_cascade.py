"""cars.csv is Ziarko's (1991) table, reconstructed: it gives every figure in Okada's two tables."""

from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from incomplete import InputError, LimitError, datasets
from incomplete.associations import cascade_rules, sums_of_squares
from tests.associations import oracles

CARS = pd.read_csv(Path(__file__).with_name("cars.csv"), dtype=str)
X, MILEAGE = CARS.drop(columns="mileage"), CARS.mileage
FIGURES = ["upper_rows", "lower_rows", "new_rows", "l_power", "e_power", "r_power"]


def near(expected):
    return pytest.approx(np.array(expected), abs=1e-4)


def premises(rules):
    return [rules.describe(rule).split(" THEN ")[0].removeprefix("IF ") for rule in rules]


def test_figure_1():
    values = ["yes"] * 760 + ["no"] * 40 + ["yes"] * 40 + ["no"] * 160
    split = sums_of_squares(values, [1] * 800 + [2] * 200)
    assert split.to_numpy() == near([[800, 38, 18], [200, 32, 72]])
    assert cascade_rules(pd.DataFrame({"a": [0] * 1000}), values).total == pytest.approx(160)


def test_numbers_have_the_usual_sums_of_squares():
    split = sums_of_squares([1, 3, 8, None, 5], ["a", "a", "b", "b", None])
    assert split.to_numpy().tolist() == [[2, 2, 8], [1, 0, 16]]


def test_table_1():
    links = [
        {"size": "subcompact"},
        {"weight": "heavy"},
        {"fuelsys": "EFI", "comp": "high", "cyl": "6"},
        {"cyl": "4", "turbo": "no", "size": "compact"},
        {"fuelsys": "EFI", "trans": "manual", "cyl": "6"},
    ]
    rules = cascade_rules(X, MILEAGE, links=links)
    assert (rules.total, rules.unexplainable) == pytest.approx((6, 0))
    assert rules.measures[FIGURES].to_numpy() == near(
        [
            [21, 6, 6, 2, 2, 2],
            [21, 2, 2, 1.2381, 1.2381, 1.2381],
            [7, 2, 2, 1.0204, 1.0204, 0.381],
            [11, 6, 6, 0.8609, 0.8609, 0.4524],
            [11, 4, 2, 0.9442, 0.4721, 0.381],
        ]
    )
    assert rules.measures.change.tolist() == [
        "mileage = high moves from 38.1% to 100.0%",
        "mileage = low moves from 9.5% to 100.0%",
        "mileage = medium moves from 28.6% to 100.0%",
        "mileage = medium moves from 45.5% to 83.3%",
        "mileage = high moves from 54.5% to 0.0%",
    ]
    assert premises(rules)[4] == "cyl = 6 ADDED ON fuelsys = EFI AND trans = manual"
    assert str(rules[4].conclusion[0]) == "mileage != high"


@pytest.mark.parametrize("max_length", [2, 3, 4])
def test_table_2(max_length):
    rules = cascade_rules(X, max_length=max_length, min_between=0.99)
    assert rules.total == near(41.8095)
    assert premises(rules) == [
        "displace = small",
        "power = high ADDED ON turbo = no",
        "displace = medium",
    ]
    assert rules.measures[[*FIGURES, "own_e_power", "own_r_power"]].to_numpy() == near(
        [
            [21, 9, 9, 4.3333, 4.3333, 4.3333, 2.9388, 2.9388],
            [17, 5, 5, 3.9433, 3.9433, 3.8898, 1.9377, 1.2698],
            [21, 12, 7, 3.25, 1.8958, 1.3016, 1.2857, 1.2857],
        ]
    )
    changes = rules.changes()
    assert changes.pop("item").tolist() == [
        "cyl = 4",
        "comp = high",
        "cyl = 6",
        "displace = medium",
    ]
    assert changes.reset_index().to_numpy() == near(
        [
            [1, 0.6667, 1, 1, 1],
            [1, 0.5238, 0.8889, 1.1995, 1.1995],
            [2, 0.3529, 0.8, 0.9993, 1.0889],
            [2, 0.5294, 1, 1.1073, 0.9184],
        ]
    )
    sums = rules.explained().loc[1, ["e_power", "own_e_power", "e_share"]]
    assert sums.to_numpy() == near([10.1724, 6.1622, 0.3907])


def test_the_links_of_table_2_explain_little_of_the_class():
    links = [{"displace": "small"}, {"turbo": "no", "power": "high"}, {"displace": "medium"}]
    rules = cascade_rules(X, MILEAGE, links=links)
    powers = rules.measures[["e_power", "r_power"]].to_numpy()
    assert powers == near([[0.5714, 0.5714], [0.5114, 0.581], [0.25, 0.0476]])
    assert rules.explained().e_share[1] == near(0.2221)


def test_the_search_for_discrimination_rules():
    rules = cascade_rules(X, MILEAGE, n_groups=2)
    first = rules[rules.measures.group == 1]
    assert premises(first) == [
        "size = subcompact",
        "weight = heavy ADDED ON size = compact",
        "cyl = 6 ADDED ON fuelsys = EFI AND comp = high",
        "size = compact ADDED ON cyl = 4 AND turbo = no",
        "cyl = 6 ADDED ON fuelsys = EFI AND trans = manual",
        "weight = light",
        "cyl = 6 ADDED ON fuelsys = EFI",
        "size = compact ADDED ON cyl = 4",
    ]
    assert (
        near(
            [
                [2, 1.3067, 1.0204, 0.8609, 0.9442, 1, 0.9116, 0.8265],
                [2, 1.3067, 1.0204, 0.8609, 0.4721, 0.3333, 0.1519, 0.1033],
                [2, 1.2381, 0.381, 0.4524, 0.381, 0.3333, 0.1905, 0.1905],
            ]
        )
        == first.measures[["l_power", "e_power", "r_power"]].to_numpy().T
    )
    assert rules.explained().new_rows.tolist() == [21, 21]
    assert rules.explained().share[1] == near(5.1667 / 6)
    assert len(set(premises(rules))) == len(rules)


@given(oracles.tables())
def test_the_lattice_agrees_with_the_definitions(rows):
    def shares(items, column):
        counts = Counter(rows[r][column] for r in oracles.sure(rows, items))
        n = counts.total() - counts[None]
        return n, np.array([counts[v] / max(1, n) for v in oracles.values_of(rows, column)])

    def as_items(node):
        return frozenset((each.column, each.values[0]) for each in node)

    columns = range(len(rows[0]))
    rules = cascade_rules(oracles.frame(rows), min_support=0)
    graph = rules.lattice(whole=True)
    nodes = {each for each in oracles.itemsets(rows, 3) if oracles.sure(rows, each)}
    assert set(map(as_items, graph)) == nodes | {frozenset()}
    assert graph.number_of_edges() == sum(map(len, nodes))
    least = [np.inf] * len(rows)
    for node, figures in graph.nodes(data=True):
        squares = sum(n / 2 * (1 - p @ p) for n, p in (shares(as_items(node), a) for a in columns))
        assert figures["sum_of_squares"] == pytest.approx(squares)
        for r in oracles.sure(rows, as_items(node)):
            least[r] = min(least[r], squares / figures["rows"])
    assert rules.unexplainable == pytest.approx(sum(least))
    for upper, lower, link in graph.edges(data=True):
        others = [a for a in columns if a != link["added"].column]
        pairs = [(shares(as_items(upper), a), shares(as_items(lower), a)) for a in others]
        power = sum(n / 2 * ((q - p) ** 2).sum() for (_, p), (n, q) in pairs)
        assert link["l_power"] == pytest.approx(power, abs=1e-9)
    assert (rules.explained().share <= 1 + 1e-9).all()


def test_from_a_rule_to_its_part_of_the_lattice_and_its_rows():
    rules = cascade_rules(X.set_axis(range(100, 121)), MILEAGE)[2:3]
    graph = rules.lattice()
    assert nx.is_directed_acyclic_graph(graph)
    assert (len(graph), [n for _, _, n in graph.edges(data="rule") if n]) == (8, [3])
    rows = rules.rows(3)
    assert (len(rows), rows.index[rows.added].tolist()) == (7, [100, 102])
    assert rules.renumber().rows(1).equals(rows)
    with pytest.raises(InputError, match="no rule number 1"):
        rules.rows(1)


def test_one_class_a_numeric_target_and_limits():
    rules = cascade_rules(X, ["car"] * 21)
    assert str(rules).startswith("0 rules")
    assert {"if", "then", *FIGURES} <= set(rules.to_frame())
    assert "class < 9.5 moves" in str(cascade_rules(X, np.arange(21), n_bins=2))
    with pytest.raises(InputError, match="also a column"):
        cascade_rules(CARS, MILEAGE)
    with pytest.raises(LimitError, match="max_length"):
        cascade_rules(datasets.load("soybean").X, max_length=9)


def test_the_default_length_gives_way_to_a_limit_and_says_so():
    rules, short = cascade_rules(X, MILEAGE, max_itemsets=300), cascade_rules(X, MILEAGE, 2)
    pd.testing.assert_frame_equal(rules.to_frame(), short.to_frame())
    assert "Nodes have at most 2 items" in str(rules)
    assert not short.notes
    for options in {"max_length": 3, "max_itemsets": 300}, {"max_itemsets": 5}:
        with pytest.raises(LimitError, match="max_itemsets"):
            cascade_rules(X, MILEAGE, **options)
