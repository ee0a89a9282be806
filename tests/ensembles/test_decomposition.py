from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

from incomplete import DataWarning, Gap, InputError, datasets
from incomplete.ensembles import DecompositionClassifier
from incomplete.ensembles.templates import find_templates
from incomplete.rules import FuzzyRuleClassifier, LEM2Classifier
from incomplete.trees import C45Classifier
from tests.contract import check_contract


def table(rows):
    cells = [[None if cell == "*" else cell for cell in row] for row in rows.split()]
    return pd.DataFrame(cells, index=range(1, len(cells) + 1), columns=list("ABC"))


def naive_templates(rows, n_columns, alpha, min_rows):
    """Every subset of the columns, the wider first. `rows` holds each row's known columns."""
    subsets = [set(s) for w in range(n_columns, 0, -1) for s in combinations(range(n_columns), w)]
    subsets = [s for s in subsets if sum(s <= row for row in rows) >= min_rows]
    uncovered, found = rows, []
    while any(s <= row for s in subsets for row in uncovered):
        best = max(subsets, key=lambda s: len(s) ** alpha * sum(s <= row for row in uncovered))
        found.append(
            (best, sum(best <= row for row in rows), sum(best <= row for row in uncovered))
        )
        uncovered = [row for row in uncovered if not best <= row]
    return found


@pytest.mark.parametrize(
    ("rows", "classes", "expected"),
    [
        (
            "011 1*1 11* 012 **1 010",
            "111100",
            [
                ("ABC", 9, [1, 4, 6]),
                ("AB", 2, [1, 3, 4, 6]),
                ("AC", 2, [1, 2, 4, 6]),
                ("C", 1, [1, 2, 4, 5, 6]),
            ],
        ),
        (
            "011 *0* 1*2 012 1*1 01*",
            "111100",
            [("AC", 8, [1, 3, 4, 5]), ("AB", 2, [1, 4, 6]), ("B", 1, [1, 2, 4, 6])],
        ),
    ],
)
def test_worked_templates(rows, classes, expected):
    X, y = table(rows), pd.Series(list(classes), range(1, 7))
    model = DecompositionClassifier().fit(X, y)
    found = model.templates_[["columns", "quality", "rows"]].to_numpy().tolist()
    assert found == [[tuple(columns), quality, len(part)] for columns, quality, part in expected]
    for member, (columns, _, part) in zip(model.estimators_, expected, strict=True):
        assert [each.name for each in member.attributes_] == list(columns)
        assert member.rules_.measures.equals(member.rules_.score(X.loc[part], y.loc[part]).measures)


@given(
    st.integers(0, 10**6),
    st.sampled_from([1, 5, 30, 63, 64, 65, 130]),
    st.integers(1, 6),
    st.sampled_from([0, 0.5, 1, 2]),
    st.sampled_from([0, 2, 10]),
)
def test_templates_agree_with_exhaustive_search(seed, n_rows, n_columns, alpha, min_rows):
    rng, min_rows = np.random.default_rng(seed), min(min_rows, n_rows)
    present = rng.random((n_columns, n_rows)) < rng.uniform(0.3, 1.1, (n_columns, 1))
    columns, n_fitting, n_new = find_templates(present, alpha, min_rows)
    found = list(zip((set(np.flatnonzero(c)) for c in columns), n_fitting, n_new, strict=True))
    rows = [set(np.flatnonzero(row)) for row in present.T]
    assert found == naive_templates(rows, n_columns, alpha, min_rows)


def test_answers_vote_and_a_row_that_fits_nothing_gets_the_largest_class():
    X, y = table("uu* uu* vv* vv* vv* **x **x **y"), list("ppqqqppq")
    X.loc[9], y = ["v", "v", None], [*y, "q"]
    model = DecompositionClassifier().fit(X, y)
    new = table("uu* uux uuy ***")
    none = Gap.NOT_APPLICABLE
    assert model.answers(new).to_numpy().tolist() == [
        ["p", none],
        ["p", "p"],
        ["p", "q"],
        [none, none],
    ]
    assert model.answers(new).index.equals(new.index)
    assert model.predict(new).tolist() == list("ppqq")
    assert model.predict_proba(new)[:, 0] == pytest.approx([1, 1, 0.5, 4 / 9])


@pytest.mark.parametrize("combiner", ["learn", LogisticRegression(), LinearSVC(), LEM2Classifier()])
def test_a_learnt_combiner_finds_the_model_to_trust(combiner):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    X = pd.DataFrame({"sign": y, "noise": rng.random(400), "din": rng.random(400)})
    training = X.mask(
        (np.arange(400)[:, None] % 7 // 2 != np.arange(3)) & (np.arange(400)[:, None] % 7 < 6)
    )
    model = DecompositionClassifier(alpha=0, combiner=combiner, random_state=0).fit(training, y)
    assert model.templates_.width.tolist() == [1, 1, 1]
    new = X.assign(noise=rng.random(400), din=rng.random(400))
    assert (
        model.score(new, y)
        > 0.95
        > clone(model).set_params(combiner="vote").fit(training, y).score(new, y)
    )


@pytest.mark.parametrize("base", [GaussianNB(), LogisticRegression(max_iter=500)])
def test_classifiers_that_refuse_gaps_and_text_work_where_hardly_a_row_is_complete(base):
    data = datasets.load("labor")
    model = DecompositionClassifier(base, combiner="learn", random_state=0).fit(data.X, data.y)
    assert (model.templates_.rows >= 6).all()
    assert model.score(data.X, data.y) > 0.8


def test_not_applicable_is_a_value():
    X = pd.DataFrame({"births": [1, 2, Gap.NOT_APPLICABLE, Gap.NOT_APPLICABLE]})
    model = DecompositionClassifier().fit(X, list("ffmm"))
    assert model.templates_.rows.tolist() == [4]
    assert model.predict(X).tolist() == list("ffmm")


@pytest.mark.parametrize("combiner", ["vote", "learn"])
def test_nothing_known_at_all(combiner):
    X = table("*** *** ***")
    with pytest.warns(DataWarning, match="No value is known"):
        model = DecompositionClassifier(combiner=combiner).fit(X, list("pqq"))
    assert model.templates_.empty
    assert model.predict(X).tolist() == list("qqq")


def test_a_row_gets_the_same_alone_as_in_a_batch():
    data = datasets.load("vote")
    model = DecompositionClassifier(C45Classifier()).fit(data.X, data.y)
    rows = data.X[240:255]
    assert rows.isna().all(axis=1).any()
    alone = [model.predict_proba(rows[row : row + 1])[0] for row in range(len(rows))]
    assert (model.predict_proba(rows) == alone).all()


@pytest.mark.parametrize("options", [{}, {"estimator": C45Classifier(), "combiner": "learn"}])
def test_contract(options):
    check_contract(DecompositionClassifier(**options))


@pytest.mark.parametrize("options", [{"combiner": "tree"}, {"alpha": -1}, {"min_support": 5}])
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        DecompositionClassifier(**options).fit([[1], [2]], list("pq"))


def test_classes_that_are_fractions_reach_the_members_and_the_combiner():
    X, y = pd.DataFrame({"a": ["u", "v"] * 10}), pd.Series([0.5, 1.5] * 10, dtype="category")
    model = DecompositionClassifier(FuzzyRuleClassifier(), combiner="learn", random_state=0)
    assert model.fit(X, y).predict(X).tolist() == y.tolist()
