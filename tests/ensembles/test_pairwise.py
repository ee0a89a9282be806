import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from incomplete import DataWarning, InputError, LimitError, datasets
from incomplete.ensembles import PairwiseClassifier
from incomplete.ensembles.pairwise import credibility, weigh_answers
from incomplete.relations import Tolerance
from incomplete.rules import LEM2Classifier
from incomplete.trees import C45Classifier
from tests.contract import check_contract

PETS = pd.DataFrame({"sound": ["woof", "miaow", "tweet"] * 6, "legs": [4, 4, 2] * 6})
KINDS = ["dog", "cat", "bird"] * 6


class OnFrames(C45Classifier):
    """As a user's subclass, it is fitted through `fit`."""

    def fit(self, X, y):
        self.n_rows_ = len(X)
        return super().fit(X, y)


@pytest.fixture(scope="module")
def soybean():
    data = datasets.load("soybean")
    rows = data.y.isin(data.y.value_counts().index[:4]).to_numpy()
    return data.X[rows], data.y[rows]


def test_worked_arithmetic():
    # Of ten rows a class: those of the first that the model calls the first, and of the second.
    called = {(0, 1): (9, 4), (0, 2): (8, 1), (1, 2): (7, 0)}
    table = np.zeros((3, 3))
    for (i, j), (right, wrong) in called.items():
        said = np.repeat([i, j, i, j], [right, 10 - right, wrong, 10 - wrong])
        table[i, j], table[j, i] = credibility(said, np.repeat([i, j], 10), 3)[[i, j]]
    assert table.tolist() == [[0, 9 / 13, 8 / 9], [6 / 7, 0, 1], [9 / 11, 10 / 13, 0]]
    support = weigh_answers(np.array([[0], [2], [1]]), table, 1)
    assert support.tolist() == [[9 / 13, 1, 9 / 11]]


def test_an_answer_that_is_never_given_has_no_credibility():
    model = PairwiseClassifier(DummyClassifier()).fit(
        np.zeros((27, 1)), list("a" * 3 + "b" * 6 + "c" * 18)
    )
    expected = [[np.nan, 0, 0], [6 / 9, np.nan, 0], [18 / 21, 18 / 24, np.nan]]
    np.testing.assert_allclose(model.credibility_, expected)
    assert model.credibility_.loc["c", "a"] == 18 / 21


def test_credibility_comes_from_held_out_rows():
    rng = np.random.default_rng(0)
    model = PairwiseClassifier(KNeighborsClassifier(1), random_state=0)
    model.fit(rng.random((300, 2)), rng.integers(3, size=300))
    assert 0.4 < np.nanmean(model.credibility_) < 0.6


def test_each_model_is_that_of_its_two_classes(soybean):
    X, y = soybean
    model = PairwiseClassifier(relation=Tolerance(), random_state=0).fit(X, y)
    assert len(model.pairs_) == 6
    for pair, member in zip(model.pairs_, model.estimators_, strict=True):
        alone = LEM2Classifier(Tolerance()).fit(X[y.isin(pair)], y[y.isin(pair)])
        assert str(member.rules_) == str(alone.rules_)
        assert (member.predict(X) == alone.predict(X)).all()


def test_encoded_rows_frames_and_workers_give_the_same(soybean):
    X, y = soybean
    direct = PairwiseClassifier(C45Classifier(), random_state=1).fit(X, y)
    framed = PairwiseClassifier(OnFrames(), random_state=1).fit(X, y)
    assert sum(each.n_rows_ for each in framed.estimators_) == 3 * len(X)
    with parallel_config("threading"):
        parallel = PairwiseClassifier(C45Classifier(), random_state=1, n_jobs=2).fit(X, y)
    assert (direct.support(X) == framed.support(X)).all()
    assert (direct.support(X) == parallel.support(X)).all()


def test_rules_with_nothing_to_say_abstain():
    model = PairwiseClassifier(random_state=0).fit(PETS[1:-1], KINDS[1:-1])
    new = pd.DataFrame({"sound": [None, "moo"], "legs": [None, None]})
    assert not model.support(new).any()
    assert model.predict(new).tolist() == ["cat", "cat"]


@pytest.mark.parametrize(
    "base",
    [
        LogisticRegression(),
        LinearSVC(),
        DecisionTreeClassifier(),
        make_pipeline(
            make_column_transformer(
                (OneHotEncoder(handle_unknown="ignore"), make_column_selector("sound"))
            ),
            LogisticRegression(),
        ),
    ],
)
def test_takes_any_classifier(base):
    X = PETS.set_axis([7] * len(PETS))
    with pytest.warns(DataWarning, match="Left out 1 row"):
        model = PairwiseClassifier(base, random_state=0).fit(X, [None, *KINDS[1:]])
    assert model.predict(X).tolist() == KINDS


def test_a_class_of_one_row():
    model = PairwiseClassifier(LogisticRegression()).fit(PETS, ["wolf", *KINDS[1:]])
    assert model.predict(PETS[1:]).tolist() == KINDS[1:]


def test_one_class():
    model = PairwiseClassifier().fit([[1], [2]], ["no", "no"])
    assert model.predict_proba([[3]]).tolist() == [[1]]


@pytest.mark.parametrize("base", [None, C45Classifier()])
def test_contract(base):
    check_contract(PairwiseClassifier(base, cv=2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": C45Classifier(), "relation": "tolerance"}, "relation is for the default"),
        ({"estimator": LinearRegression()}, "not a classifier"),
        ({"estimator": C45Classifier}, "not a classifier"),
        ({"estimator": "tree"}, "not a classifier"),
        ({"relation": "tolerence"}, "tolerance"),
        ({"cv": 1}, "cv must be"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        PairwiseClassifier(**options).fit(PETS, KINDS)


def test_too_many_classes():
    with pytest.raises(LimitError, match="201 classes"):
        PairwiseClassifier().fit(np.zeros((201, 1)), np.arange(201))
