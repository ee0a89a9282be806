import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier

from incomplete import DataWarning, Gap, InputError, LimitError, datasets, read_table
from incomplete.trees import C45Classifier
from tests.contract import check_contract
from tests.trees.naive_c45 import NA, NaiveC45

J48_TABLES = [
    "breast-cancer", "breast-w", "colic", "credit-a", "credit-g", "diabetes", "heart-c",
    "hepatitis", "hypothyroid", "labor", "mushroom", "soybean", "vote",
]  # fmt: skip


def branches(model):
    return model.tree_.to_text().split("\n\n")[0].splitlines()


def fit(y, options=None, **columns):
    return C45Classifier(**options or {}).fit(pd.DataFrame(columns), y)


@pytest.mark.filterwarnings("ignore:No value is known")
@pytest.mark.parametrize("name", J48_TABLES)
def test_grows_the_trees_of_j48(name, data_folder, j48_folder):
    data = read_table(data_folder / f"{name}.arff")
    _, expected, leaves, _ = (j48_folder / f"{name}.txt").read_text().strip().split("\n\n")
    model = C45Classifier().fit(data.X, data.y)
    assert branches(model) == expected.splitlines()
    assert model.get_n_leaves() == len(model.rules_) == int(leaves.split()[-1])


@pytest.mark.parametrize(
    ("name", "n_leaves", "n_nodes"), [("vote", 6, 11), ("soybean", 61, 93), ("breast-w", 14, 27)]
)
def test_bundled_tables_give_the_sizes_of_j48(name, n_leaves, n_nodes):
    data = datasets.load(name)
    tree = C45Classifier().fit(data.X, data.y).tree_
    assert (tree.n_leaves, tree.n_nodes) == (n_leaves, n_nodes)


def random_problem(seed, gap_rate, inapplicable_rate, weighted):
    """Noisy classes that depend on every column, so that there is something to prune."""
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(20, 90)
    domains = [[None, list("ab"), list("abcd")][kind] for kind in rng.integers(3, size=4)]
    codes = np.column_stack([rng.integers(len(d) if d else 9, size=n_rows) for d in domains])
    score = (codes / (codes.max(axis=0) + 1)) @ rng.normal(size=4) + rng.normal(0, 0.2, n_rows)
    labels = pd.qcut(score, 3, labels=False)
    weights = rng.integers(1, 4, n_rows) if weighted else np.ones(n_rows)
    cells = [[d[c] if d else int(c) for d, c in zip(domains, row, strict=True)] for row in codes]
    for row, a in np.argwhere(rng.random(codes.shape) < inapplicable_rate):
        cells[row][a] = NA
    for row, a in np.argwhere(rng.random(codes.shape) < gap_rate):
        cells[row][a] = None
    X = pd.DataFrame([[Gap.NOT_APPLICABLE if c == NA else c for c in row] for row in cells])
    for a, domain in enumerate(domains):
        if domain:
            X[a] = pd.Categorical(X[a], [*domain, Gap.NOT_APPLICABLE])
    return (
        X,
        labels,
        weights,
        list(zip(cells, labels.tolist(), weights.tolist(), strict=True)),
        domains,
    )


def assert_same_tree(problem, m=2, cf=0.25, prune=True, raising=True, surrogates=False):
    X, labels, weights, rows, domains = problem
    naive = NaiveC45(rows, domains, 3, m, cf, prune, raising, surrogates)
    model = C45Classifier(
        min_samples_leaf=m,
        confidence=cf,
        prune=prune,
        subtree_raising=raising,
        gaps="surrogate" if surrogates else "fractional",
    ).fit(X, labels, weights)
    tree, nodes = model.tree_, naive.breadth_first()
    tests = [
        None if a < 0 else (a, None if cut < 0 else [*tree.attributes[a].levels, np.inf][cut])
        for a, cut in zip(tree.tests, tree.cuts, strict=True)
    ]
    assert tests == [node.test for node in nodes]
    assert tree.weights == pytest.approx([sum(w for *_, w in node.rows) for node in nodes])
    expected = [naive.probabilities(cells) for cells, _, _ in rows]
    assert model.predict_proba(X) == pytest.approx(np.array(expected))
    return naive


@given(
    st.builds(
        random_problem,
        st.integers(0, 10**6),
        st.sampled_from([0, 0.1, 0.3]),
        st.sampled_from([0, 0, 0.15]),
        st.booleans(),
    ),
    st.integers(1, 3),
    st.sampled_from([0.1, 0.25, 0.5]),
    st.booleans(),
    st.booleans(),
    st.booleans(),
)
def test_agrees_with_the_definition(problem, m, cf, prune, raising, surrogates):
    assert_same_tree(problem, m, cf, prune, raising, surrogates)


@pytest.mark.parametrize("surrogates", [False, True])
def test_raises_subtrees_as_the_definition_does(surrogates):
    problems = (random_problem(seed, 0.15, 0, False) for seed in range(70))
    assert sum(assert_same_tree(each, surrogates=surrogates).n_raised for each in problems) > 5


def test_raising_may_move_the_rows_that_follow_the_heaviest_branch():
    assert_same_tree(random_problem(1482, 0.1, 0.15, False), m=1, cf=0.5, surrogates=True)


@pytest.mark.parametrize("gaps", ["fractional", "surrogate"])
def test_contract(gaps):
    check_contract(C45Classifier(gaps=gaps))


@pytest.mark.parametrize("gap", [None, np.nan, Gap.LOST, Gap.DO_NOT_CARE, Gap.ATTRIBUTE_CONCEPT])
def test_a_gap_weighs_each_leaf_by_the_chance_of_reaching_it(gap):
    model = fit(list("ppppppqq"), sky=["sun"] * 6 + ["rain"] * 2)
    new = pd.DataFrame({"sky": [gap, "rain"]}, dtype=object)
    assert model.predict_proba(new).tolist() == [[0.75, 0.25], [0, 1]]
    assert model.apply(new).tolist() == [-1, 2]


def test_an_unseen_category_is_not_a_gap():
    model = fit(list("ppqqqqqq"), a=list("uuuuvvvv"), b=list("xxyyxxxx"))
    assert branches(model)[0] == "a = u"
    new = pd.DataFrame({"a": ["fog", None], "b": ["x", "x"]})
    assert model.predict_proba(new).tolist() == [[0.25, 0.75], [0.5, 0.5]]


def test_not_applicable_cells_have_their_own_branch():
    none = Gap.NOT_APPLICABLE
    model = fit(list("pppqqq"), births=[1, 1, 2, none, none, none])
    assert branches(model) == ["births is known: p (3.0)", "births is not applicable: q (3.0)"]
    new = pd.DataFrame({"births": [99, none, None]})
    assert model.predict_proba(new).tolist() == [[1, 0], [0, 1], [0.5, 0.5]]


def test_surrogates_route_a_row_whole():
    height = [150, 155, 160, 165, 170, 175, 180, 185, 190]
    shoe = [36, 37, 38, 39, 41, 42, 43, 44, 35]
    model = fit(list("ffffmmmmm"), {"gaps": "surrogate"}, height=height, shoe=shoe)
    new = pd.DataFrame({"height": [np.nan] * 3, "shoe": [36, 45, np.nan]})
    assert model.predict_proba(new).tolist() == [[1, 0], [0, 1], [0, 1]]
    assert model.tree_.surrogate_tests().to_numpy().tolist() == [
        [0, 1, "shoe <= 39", "height <= 165", 8 / 9],
        [0, 1, "shoe > 39", "height > 165", 8 / 9],
    ]


def test_surrogates_of_a_test_with_many_branches():
    towns = [f"town {number}" for number in range(40)] * 4
    y = [number % 2 for number in range(40)] * 4
    model = fit(y, {"gaps": "surrogate"}, town=towns, code=[each.upper() for each in towns])
    new = pd.DataFrame({"town": [None, None], "code": ["TOWN 2", "TOWN 3"]})
    assert model.predict(new).tolist() == [0, 1]


@pytest.mark.parametrize(
    "values",
    [
        np.arange(8) * 1e-9,
        np.arange(8) + 2**60,
        np.linspace(-1, 1, 8) * 1e307,
        pd.date_range("2020-01-01", periods=8, tz="Europe/Warsaw"),
        pd.to_timedelta(np.arange(8), "ns"),
        pd.Categorical(list("hgfedcba"), list("hgfedcba"), ordered=True),
    ],
)
def test_cuts_any_ordered_column_exactly(values):
    X, y = pd.DataFrame({"a": values}), list("pppqqqqq")
    model = C45Classifier().fit(X, y)
    assert model.get_n_leaves() == 2
    assert model.predict(X[2:5]).tolist() == y[2:5]
    assert model.rules_.score(X, y).measures.sure_right.tolist() == [3, 5]


def test_ties_go_to_the_first_declared_class():
    y = pd.Series(pd.Categorical(list("abab"), ["unseen", "b", "a"]))
    model = fit(y, a=[1, 1, 1, 1])
    assert branches(model) == ["anything: b (4.0/2.0)"]
    assert model.classes_.tolist() == ["a", "b"]
    assert model.predict(pd.DataFrame({"a": [1]})).tolist() == ["b"]


def test_probabilities_follow_classes_whatever_the_declared_order():
    y = pd.Series(pd.Categorical(list("aabbcc"), list("cab")))
    X = pd.DataFrame({"a": list("uuvvww")})
    assert C45Classifier().fit(X, y).predict_proba(X[::2]).tolist() == np.eye(3).tolist()


def test_weights_count_as_rows_unless_they_are_shares():
    data = datasets.load("vote")
    times = np.arange(len(data.X)) % 3
    rows = np.repeat(np.arange(len(times)), times)
    repeated = C45Classifier().fit(data.X.iloc[rows], data.y.iloc[rows])
    assert branches(C45Classifier().fit(data.X, data.y, times)) == branches(repeated)
    shares = C45Classifier().fit(data.X, data.y, np.full(len(times), 1 / len(times)))
    assert branches(shares) == branches(C45Classifier().fit(data.X, data.y))


def test_boosting_and_bagging():
    data = datasets.load("breast-w")
    X, y = data.X.dropna(), data.y[data.X.notna().all(axis=1)]
    stump = C45Classifier(max_depth=1)
    boosted = AdaBoostClassifier(stump, n_estimators=15, random_state=0).fit(X, y)
    assert boosted.score(X, y) > stump.fit(X, y).score(X, y) + 0.03
    vote = datasets.load("vote")
    bagged = BaggingClassifier(C45Classifier(), 5, random_state=0).fit(vote.X, vote.y)
    assert bagged.score(vote.X, vote.y) > 0.95


def test_a_tree_thousands_of_levels_deep():
    X, y = pd.DataFrame({"a": np.arange(2001)}), np.arange(2001) % 2
    model = C45Classifier().fit(X, y, np.full(len(y), 30))
    assert model.get_depth() == 2000
    assert len(branches(model)) == 4000
    assert "... and 3,500 more lines." in repr(model.tree_)
    assert model.rules_.premises.lengths.max() == 1
    assert (pickle.loads(pickle.dumps(model)).predict(X) == y).all()
    assert model.tree_.to_networkx().number_of_edges() == 4000


def test_one_class():
    model = fit(["no", "no"], a=[1, 2])
    assert model.predict_proba(pd.DataFrame({"a": [3]})).tolist() == [[1]]
    assert str(model.rules_[0]) == "IF anything THEN class = no"


@pytest.mark.parametrize("gaps", ["fractional", "surrogate"])
def test_a_column_and_a_row_with_nothing_known(gaps):
    with pytest.warns(DataWarning, match="'b'"):
        model = fit(list("pppqqq"), {"gaps": gaps}, a=[1, 1, 1, 2, 2, None], b=[None] * 6)
    new = pd.DataFrame({"a": [2, None], "b": ["word", None]})
    assert model.predict(new)[0] == "q"
    assert model.predict_proba(new[1:]).sum() == pytest.approx(1)


def test_a_row_gets_the_same_alone_as_in_a_batch():
    data = datasets.load("labor")
    model = C45Classifier(prune=False).fit(data.X[::2], data.y[::2])
    alone = [model.predict_proba(data.X[row : row + 1])[0] for row in range(len(data.X))]
    assert (model.predict_proba(data.X) == alone).all()


@pytest.mark.parametrize(
    "options",
    [
        {"confidence": 0.6},
        {"confidence": 0},
        {"min_samples_leaf": 0.1},
        {"gaps": "drop"},
        {"max_depth": -1},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        fit(list("pq"), options, a=[1, 2])


def test_an_identifier_as_the_target_is_refused():
    with pytest.raises(LimitError, match="20,000 classes"):
        fit(np.arange(20_000), a=np.arange(20_000))
