from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incomplete import InputError, datasets
from incomplete.report.figures import figure_bytes
from incomplete.report.trees import draw_tree
from incomplete.ruleset import Between
from incomplete.table import encode
from incomplete.trees import C45Classifier, Tree
from tests.commands import run

TABLE = encode(pd.DataFrame({"a": [1, 2, np.nan, 4], "b": ["u", "v", None, "u"]}))
MEANS = Tree(
    TABLE.attributes,
    "y",
    labels=(),
    parents=[-1, 0, 0, 1, 1],
    tests=[2, 1, -1, -1, -1],
    cuts=[-1] * 5,
    weights=[4, 3, 1, 2, 1],
    values=[[5], [6], [2], [3], [12]],
    conditions=((Between("a", None, 3), Between("a", 3, None)),),
)


@pytest.fixture(scope="module")
def labor():
    data = datasets.load("labor")
    return data, C45Classifier(prune=False, gaps="surrogate").fit(data.X, data.y).tree_


def texts(figure):
    return [each.get_text() for each in figure.axes[0].texts]


def test_routes_by_conditions_to_means():
    values, ends = MEANS.route(TABLE)
    assert values.ravel().tolist() == [3, 12, 5, 2]
    assert ends.tolist() == [3, 4, -1, 2]


def test_prints_means_as_text_and_rules():
    assert MEANS.to_text().splitlines() == [
        "a < 3",
        "|   b = u: 3 (2.0)",
        "|   b = v: 12 (1.0)",
        "a >= 3: 2 (1.0)",
        "",
        "3 leaves, 5 nodes, depth 2",
    ]
    assert str(MEANS.rules[1]) == "IF a < 3 AND b = v THEN y = 12"


def test_cut_back():
    assert MEANS.cut_back(np.arange(5) == 1).route(TABLE)[0].ravel().tolist() == [6, 6, 5, 2]
    assert MEANS.cut_back(np.arange(5) == 0).conditions == ()


def test_rules_give_the_predictions_of_complete_rows():
    data = datasets.load("breast-w")
    model = C45Classifier().fit(data.X, data.y)
    complete = data.X.dropna()
    matches = model.rules_.matches(complete).to_numpy()
    assert (matches.sum(axis=1) == 1).all()
    concluded = np.array([rule.conclusion[0].values[0] for rule in model.rules_])
    assert (concluded[matches.argmax(axis=1)] == model.predict(complete)).all()


def test_as_a_graph():
    graph = MEANS.to_networkx()
    assert nx.is_arborescence(graph)
    assert graph.nodes[1] == {"label": "b", "prediction": 6, "weight": 3}
    assert graph.edges[1, 4] == {"condition": "b = v"}


@pytest.mark.parametrize(
    "damage",
    [
        {"parents": [-1, 3, 0, 1, 1]},
        {"parents": [-1, -1, 0, 1, 1]},
        {"parents": [-1, 0, 0, 1, 2]},
        {"parents": []},
        {"tests": [3, 1, -1, -1, -1]},
        {"tests": [2, 1, 1, -1, -1]},
        {"tests": [2, -2, -1, -1, -1]},
        {"cuts": [-1, 0, -1, -1, -1]},
        {"weights": [4, 3, 1, 0, 0]},
        {"weights": [4, np.nan, 1, 2, 1]},
        {"values": [[1, 2]] * 5},
        {"conditions": ()},
        {"conditions": ((Between("a", None, 3), Between("b", 3, None)),)},
    ],
)
def test_a_damaged_tree_is_refused(damage):
    with pytest.raises(InputError, match="not a valid tree"):
        replace(MEANS, **damage)


@given(st.integers(0, 4), st.integers(0, 10**4), st.integers(-3, 20) | st.just(2**31 - 1))
def test_a_tree_with_any_one_number_changed_is_refused_or_works(labor, part, position, number):
    data, tree = labor
    arrays = [each.copy() for each in (tree.parents, tree.tests, tree.cuts, *tree.surrogates[:2])]
    arrays[part].flat[position % arrays[part].size] = number
    surrogates = tree.surrogates._replace(tests=arrays[3], branches=arrays[4])
    try:
        changed = replace(
            tree, parents=arrays[0], tests=arrays[1], cuts=arrays[2], surrogates=surrogates
        )
    except InputError:
        return
    values, _ = changed.route(encode(data.X, like=tree.attributes))
    assert values.sum(axis=1) == pytest.approx(1)
    assert changed.surrogate_tests().shape[1] == 5
    assert len(changed.rules) == changed.n_leaves


def test_draws_every_branch_of_a_small_tree():
    assert {"a", "< 3", "≥ 3", "b", "u", "v", "3 (2.0)", "12 (1.0)"} <= set(texts(draw_tree(MEANS)))


def test_a_drawing_counts_the_leaves_that_it_leaves_out():
    data = datasets.load("soybean")
    drawn = texts(draw_tree(C45Classifier().fit(data.X, data.y).tree_, max_leaves=12))[1:]
    notes = [int(each.split()[0]) for each in drawn if each.endswith((" leaf", " leaves"))]
    n_leaves = sum(each.endswith(")") for each in drawn)
    assert (n_leaves + len(notes), n_leaves + sum(notes)) == (12, 61)


def test_names_stay_text_in_a_drawing():
    X = pd.DataFrame({r"$\x_1$": ["<script>"] * 3 + ["b"] * 3})
    svg = figure_bytes(draw_tree(C45Classifier().fit(X, ["_p"] * 3 + ["q"] * 3).tree_)).decode()
    assert r"$\x_1$" in svg
    assert "&lt;script&gt;" in svg


def test_command_prints_and_draws(tmp_path):
    outcome = run("tree", "--example", "labor", "--plot", tmp_path / "tree.png")
    assert outcome.out.startswith("wage-increase-first-year <= 2.5: bad (15.27/2.27)\n")
    assert (tmp_path / "tree.png").read_bytes().startswith(b"\x89PNG")


def test_command_prints_rules_with_their_counts():
    outcome = run("tree", "--example", "vote", "--rules", "--max-depth", 1)
    assert "IF physician-fee-freeze = n THEN Class = democrat" in outcome.out
    assert "247 rows surely (245 right), 258 rows possibly (253 right)" in outcome.out


def test_command_shows_surrogates():
    outcome = run("tree", "--example", "vote", "--surrogates", "--max-depth", 1)
    assert "adoption-of-the-budget-resolution = y" in outcome.out


def test_command_refuses_to_draw_over_its_input(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("a,y\n1,p\n2,q\n")
    assert run("tree", path, "--plot", path).status == 1
    assert path.read_text() == "a,y\n1,p\n2,q\n"
