"""Inputs that break other tools, on every classifier that the package exports."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import ClassifierMixin, clone

from incomplete import DataWarning, Gap, InputError, datasets, ensembles, rules, trees
from tests.mixed import mixed_table

CLASSIFIERS = [
    kind
    for package in (rules, trees, ensembles)
    for kind in map(vars(package).get, package.__all__)
    if isinstance(kind, type) and issubclass(kind, ClassifierMixin)
]
pytestmark = pytest.mark.filterwarnings("ignore::incomplete.DataWarning")


@pytest.fixture(params=CLASSIFIERS)
def model(request):
    model = request.param()
    small = {"random_state": 0, "n_estimators": min(model.get_params().get("n_estimators", 0), 20)}
    return model.set_params(**{k: v for k, v in small.items() if k in model.get_params()})


def test_a_column_with_nothing_known_is_named(model):
    X = pd.DataFrame({"a": [2, 4] * 10, "b": np.nan})
    with pytest.warns(DataWarning, match="'b'"):
        model.fit(X, ["p", "q"] * 10)
    assert model.predict(pd.DataFrame({"a": [4, 2], "b": ["u", None]})).tolist() == ["q", "p"]


def test_one_class(model):
    model.fit([[1], [2]], ["no", "no"])
    assert model.predict([[3], [np.nan]]).tolist() == ["no", "no"]
    assert model.predict_proba([[3]]).tolist() == [[1]]


def test_no_rule_applies(model):
    model.fit(pd.DataFrame({"sky": ["sun", "sun", "rain"]}), ["go", "go", "stay"])
    new = pd.DataFrame({"sky": ["fog", None]})
    assert model.predict(new).tolist() == ["go", "go"]
    if hasattr(model, "explain"):
        assert model.explain(new).basis.tolist() == ["fallback", "fallback"]


def test_a_table_with_nothing_known(model):
    assert model.fit(np.full((3, 2), np.nan), list("abb")).predict([[1, 2]]).tolist() == ["b"]


@pytest.mark.parametrize("dtype", ["int64", "category"])
def test_integer_coded_categories(model, dtype):
    X, y = pd.DataFrame({"code": [1, 2, 3] * 20}).astype(dtype), ["A", "B", "A"] * 20
    assert model.fit(X, y).predict(pd.DataFrame({"code": [1.0, 2.0, 3.0]})).tolist() == y[:3]


def test_a_row_with_nothing_known(model):
    vote = datasets.load("vote")
    model.fit(vote.X[::2], vote.y[::2])
    assert model.score(vote.X[1::2], vote.y[1::2]) > 0.85
    assert model.predict_proba(vote.X[248:249]).sum() == pytest.approx(1)


def test_every_kind_of_column_and_gap(model):
    (X, y), (new, truth) = (mixed_table(150, seed, kinds_of_gap=True) for seed in (0, 1))
    before = X.copy()
    shares = model.fit(X, y).predict_proba(new)
    assert X.equals(before)
    assert model.score(new, truth) > 0.6
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_allclose(
        [model.predict_proba(new[k : k + 1])[0] for k in range(9)], shares[:9]
    )


def test_rows_without_a_class_change_nothing(model):
    X, y = mixed_table(60)
    with pytest.warns(DataWarning, match="10 rows"):
        model.fit(X, y.where(y.index >= 10))
    assert (model.predict_proba(X) == clone(model).fit(X[10:], y[10:]).predict_proba(X)).all()


def test_a_numeric_target_is_refused(model):
    with pytest.raises(InputError, match="continuous"):
        model.fit([[1], [2]], [0.5, 1.5])


@pytest.mark.parametrize("values", [[1, 3], ["u", "v"]])
def test_not_applicable_can_tell_the_class(model, values):
    X = pd.DataFrame({"a": [*values, Gap.NOT_APPLICABLE] * 20})
    y = ["p", "q", "r"] * 20
    assert model.fit(X, y).predict(X).tolist() == y
