import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from incomplete import InputError, datasets
from incomplete.ensembles import MultipleImputationClassifier
from incomplete.imputation import HotDeckImputer, StatisticImputer
from tests.contract import check_contract


def test_scikit_learn_contract():
    check_contract(MultipleImputationClassifier(n_estimators=2))


def test_it_averages_members_that_saw_different_tables():
    labor = datasets.load("labor")
    model = MultipleImputationClassifier(imputer=HotDeckImputer(random_state=1), random_state=0)
    model.fit(labor.X, labor.y)
    tables = [imputer.transform(labor.X) for imputer in model.imputers_]
    assert not tables[0].equals(tables[1])
    shares = [m.predict_proba(table) for m, table in zip(model.estimators_, tables, strict=True)]
    expected = np.mean(shares, axis=0)
    assert np.allclose(model.predict_proba(labor.X), expected)
    assert np.allclose(model.predict_proba(labor.X[7:8]), expected[7:8])
    assert np.allclose(
        model.set_params(n_jobs=2).fit(labor.X, labor.y).predict_proba(labor.X), expected
    )


def test_a_gap_that_matters_makes_the_answer_unsure():
    X, y = pd.DataFrame({"a": ["u", "v"] * 20}), ["no", "yes"] * 20
    model = MultipleImputationClassifier(n_estimators=30, random_state=0).fit(X, y)
    known, unknown = model.predict_proba(pd.DataFrame({"a": ["v", None]}))[:, 1]
    assert known == 1
    assert 0.2 < unknown < 0.8


@pytest.mark.parametrize(
    ("estimator", "imputer"),
    [
        (LogisticRegression(), None),
        (RidgeClassifier(), StatisticImputer(by_class=True)),
        (None, SimpleImputer()),
        (None, SimpleImputer(strategy="most_frequent")),
    ],
)
def test_other_peoples_estimators_on_a_table_of_words(estimator, imputer):
    vote = datasets.load("vote")
    model = MultipleImputationClassifier(estimator, imputer, n_estimators=2, random_state=0)
    assert model.fit(vote.X[:300], vote.y[:300]).score(vote.X[300:], vote.y[300:]) > 0.88


def test_what_is_not_an_imputer_is_refused():
    with pytest.raises(InputError, match="is not an imputer"):
        MultipleImputationClassifier(imputer="chained").fit([[1], [2]], [0, 1])


@pytest.mark.parametrize(
    "imputer", [make_pipeline(StandardScaler(), SimpleImputer()), SimpleImputer(add_indicator=True)]
)
def test_an_imputer_that_does_more_than_fill_is_refused(imputer):
    labor = datasets.load("labor")
    with pytest.raises(InputError, match="may only fill gaps"):
        MultipleImputationClassifier(imputer=imputer).fit(labor.X, labor.y)
