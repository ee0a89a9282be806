"""RuleClassifier and RuleForestClassifier, as their users meet them."""

import pickle
import re
import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score
from sklearn.model_selection import StratifiedKFold, cross_val_score

from incomplete import DataWarning, Gap, datasets
from incomplete.errors import InputError, LimitError
from incomplete.relations import Characteristic, Similarity, Tolerance
from incomplete.rules import RuleClassifier, RuleForestClassifier
from tests.contract import check_contract

SmallForest = partial(RuleForestClassifier, n_estimators=25)
both = pytest.mark.parametrize("learner", [RuleClassifier, SmallForest], ids=["card", "forest"])


def planted(n_rows, seed=0, noise=0.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "colour": rng.choice(["red", "green", "blue"], n_rows),
            "smoker": rng.random(n_rows) < 0.5,
            "weight": rng.normal(70, 10, n_rows),
            "dose": rng.random(n_rows),
            "junk": rng.random(n_rows),
        }
    )
    ill = ((X.colour == "red") & (X.dose >= 0.3)) | (X.smoker & (X.weight >= 80))
    return X, pd.Series(np.where(ill ^ (rng.random(n_rows) < noise), "ill", "well"), name="state")


def with_gaps(X, rate=0.2):
    return X.mask(np.random.default_rng(1).random(X.shape) < rate)


def texts(model):
    return [str(rule) for rule in model.rules_]


@both
def test_contract(learner):
    check_contract(learner())


def test_planted_rules_are_found_with_their_round_thresholds():
    model = RuleClassifier().fit(*planted(6000))
    assert sorted(texts(model)) == [
        "IF colour = red AND dose >= 0.3 THEN state = ill",
        "IF smoker = True AND weight >= 80 THEN state = ill",
    ]


@both
def test_noisy_labels_are_seen_through(learner):
    assert learner().fit(*planted(1000, noise=0.1)).score(*planted(2000, seed=1)) > 0.94


@both
def test_pure_noise_gives_the_class_shares(learner):
    X, _ = planted(600)
    y = np.random.default_rng(5).random(600) < 0.3
    chances = learner().fit(X, y).predict_proba(planted(500, seed=1)[0])[:, 1]
    assert np.abs(chances - y.mean()).mean() < 0.06


@both
@pytest.mark.parametrize("n_rows", [400, 5000])
def test_columns_that_speak_only_together(learner, n_rows):
    X = np.random.default_rng(0).integers(2, size=(n_rows, 8))
    assert learner().fit(X, X[:, 2] ^ X[:, 5]).score(X, X[:, 2] ^ X[:, 5]) == 1


def test_the_printed_text_is_the_whole_model():
    data = datasets.load("soybean")
    model = RuleClassifier().fit(data.X, data.y)
    text = model.rules_.to_text()
    starts = re.search(r"Start with these points: (.*)\.", text)[1].split(", ")
    totals = pd.DataFrame({s.split()[0]: int(s.split()[1]) for s in starts}, index=data.X.index)
    for premise, label, points in re.findall(r"IF (.*) THEN \S+ = (.*)\n *points (\d+)", text):
        matches = pd.Series(True, data.X.index)
        for test in premise.split(" AND "):
            name, sign, values = re.fullmatch(
                r"(\S+) (=|!=|in|not in|is) \{?(.*?)\}?", test
            ).groups()
            column = data.X[name]
            if sign == "is":
                matches &= column.isna() == (values == "missing")
            else:
                matches &= column.notna() & (
                    column.isin(values.split(", ")) == (sign in ("=", "in"))
                )
        totals[label] += int(points) * matches
    assert np.array_equal(totals, model.points(data.X))
    assert totals.idxmax(axis=1).tolist() == model.predict(data.X).tolist()
    odds = 2 ** (totals / 5)
    assert np.allclose(odds.div(odds.sum(axis=1), axis=0), model.predict_proba(data.X))
    assert set(model.predict(data.X)) == set(data.y)  # even the class of eight rows


@pytest.mark.parametrize(
    "relation", ["indiscernibility", "similarity", "tolerance", "characteristic"]
)
def test_sql_gives_the_same_predictions(relation):
    X, y = planted(1500, noise=0.3)
    X["colour"] = X.colour.replace({"red": "'; DROP TABLE t; --", "blue": 'a"b'})
    X["grade"] = pd.cut(X.dose, 3, labels=["low", "mid", "high"])
    X = with_gaps(X).rename(columns={"dose": 'do"se', "weight": "points", "junk": "label"})
    y = y.replace({"ill": "it's"}).mask(X["label"] > 0.8, "other")
    model = RuleClassifier(relation, penalty=0.3).fit(X, y)
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("my table", database, index=False)
        answers = pd.read_sql(model.to_sql("my table"), database)
    top = np.sort(model.points(X), axis=1)
    assert (top[:, -1] == top[:, -2]).any()  # there are ties
    assert answers.columns.tolist() == [*X, "prediction"]
    assert answers["prediction"].tolist() == model.predict(X).tolist()


@both
def test_a_gap_that_tells_something_is_used_only_where_it_is_a_value(learner):
    X, _ = planted(400)
    y = np.arange(400) % 4 == 0
    X["junk"] = X.junk.mask(y)
    assert "IF junk is missing THEN class = True" in texts(learner().fit(X, y))
    for relation in (Similarity(), Tolerance()):
        assert not any(" is " in text for text in texts(learner(relation).fit(X, y)))


def test_the_relation_says_which_gaps_pass():
    X = pd.DataFrame({"sky": ["sun", "sun", "rain"] * 2000})
    new = pd.DataFrame({"sky": ["rain", Gap.LOST, Gap.DO_NOT_CARE, Gap.NOT_APPLICABLE]})
    for relation, stays, note in [
        (Similarity(), [1, 0, 0, 0], "passes no condition"),
        (Tolerance(), [1, 1, 1, 0], "passes any condition"),
        (Characteristic(), [1, 0, 1, 0], "Gap."),
    ]:
        model = RuleClassifier(relation, max_rules=1).fit(X, (X.sky == "rain") * 1)
        assert model.predict(new).tolist() == stays
        assert note in model.rules_.notes[-1]


@both
def test_not_applicable_is_not_missing(learner):
    X = pd.DataFrame({"births": [0, 2, None, Gap.NOT_APPLICABLE] * 20})
    y = [0, 0, 0, 1] * 20
    model = learner().fit(X, y)
    assert model.predict(X).tolist() == y
    assert "IF births is not applicable THEN class = 1" in texts(model)


@both
def test_no_rule_applies(learner):
    model = learner().fit(pd.DataFrame({"sky": ["sun", "sun", "rain"]}), ["go", "go", "stay"])
    explained = model.explain(pd.DataFrame({"sky": ["fog", None, "rain"]}))
    assert explained.prediction.tolist() == ["go", "go", "stay"]
    assert explained.basis.tolist() == ["fallback", "fallback", "rules"]
    assert explained.could_change.tolist() == [[], ["sky"], []]


@both
def test_one_class(learner):
    model = learner().fit([[1], [2]], ["no", "no"])
    assert model.predict_proba([[3]]).tolist() == [[1]]
    assert str(model.rules_).startswith("0 rules")


@both
def test_a_column_and_a_row_with_nothing_known(learner):
    X = pd.DataFrame({"a": [2, 4, 2, 4, None] * 4, "b": np.nan})
    with pytest.warns(DataWarning, match="'b'"):
        model = learner().fit(X, [0, 1, 0, 1, 0] * 4)
    assert model.predict(X.assign(b="x")).tolist() == [0, 1, 0, 1, 0] * 4
    with pytest.warns(DataWarning):
        assert learner().fit(X[["b"]], [0, 1, 1, 1] * 5).predict(X[["b"]]).all()


@both
def test_dates_and_grades(learner):
    days = pd.date_range("2024-03-01 07:13", periods=200, freq="31h", tz="Europe/Warsaw")
    grades = pd.Categorical(list("lmhm") * 50, list("lmh"), ordered=True)
    X = pd.DataFrame({"day": days, "grade": grades})
    y = (X.day >= days[90]) & (X.grade > "l")
    assert learner().fit(X, y).score(X, y) == 1


@both
def test_the_order_of_rows_and_categories_does_not_matter(learner):
    X, y = planted(300, noise=0.1)
    X = with_gaps(X)
    other = X.astype({"colour": pd.CategoricalDtype(["unused", "red", "green", "blue"])})[::-1]
    assert learner().fit(X, y).rules_.to_text() == learner().fit(other, y[::-1]).rules_.to_text()


@both
def test_whole_weights_repeat_rows_and_others_are_relative(learner):
    X, y = planted(200, noise=0.1)
    weights = np.arange(200) % 3
    rows = np.repeat(np.arange(200), weights)
    assert texts(learner().fit(X, y, weights)) == texts(learner().fit(X.iloc[rows], y.iloc[rows]))
    assert texts(learner().fit(X, y, np.full(200, 1 / 256))) == texts(learner().fit(X, y))
    heavy = learner().fit(X, y, np.where(y == "ill", 30.5, 0.5))
    assert (heavy.predict(X) == "ill").sum() > (learner().fit(X, y).predict(X) == "ill").sum()


@both
def test_class_weights_raise_recall(learner):
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.08
    X = rng.normal(size=(3000, 2)) + y[:, None]
    plain, balanced, heavy = (
        recall_score(y[1500:], learner(class_weight=each).fit(X[:1500], y[:1500]).predict(X[1500:]))
        for each in (None, "balanced", {True: 100})
    )
    assert plain + 0.25 < balanced < heavy


@pytest.mark.parametrize("most", [1, 3])
def test_caps_hold(most):
    data = datasets.load("vote")
    model = RuleClassifier(max_rules=most, max_length=most).fit(data.X, data.y)
    assert len(model.rules_) == most
    assert model.rules_.premises.lengths.max() <= most
    assert model.score(data.X, data.y) > 0.94


def test_a_penalty_shortens_the_scorecard():
    data = datasets.load("breast-w")
    sizes = [len(RuleClassifier(penalty=p).fit(data.X, data.y).rules_) for p in (1, 5, 1000)]
    assert sizes[0] > sizes[1] > sizes[2] == 0


@both
def test_many_categories_and_many_columns(learner):
    rng = np.random.default_rng(0)
    shop = rng.integers(40, size=1200)
    X = pd.DataFrame(rng.normal(size=(1200, 150))).add_prefix("noise")
    X = X.assign(shop=[f"s{each}" for each in shop], name=[f"n{row}" for row in range(1200)])
    model = learner().fit(X[:800], shop[:800] % 2)
    assert model.score(X[800:], shop[800:] % 2) > 0.97
    assert not any("name" in text for text in texts(model))


@pytest.mark.parametrize(("learner", "least"), [(RuleClassifier, 0.955), (SmallForest, 0.96)])
def test_accuracy_on_a_real_table(learner, least):
    data = datasets.load("breast-w")
    folds = StratifiedKFold(5, shuffle=True, random_state=3)
    assert cross_val_score(learner(), data.X, data.y, cv=folds).mean() > least


def test_importances_ignore_noise_of_many_values():
    model = SmallForest().fit(*planted(1000, noise=0.1))
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.importances().index[-1] == "junk"
    assert model.importances()["junk"] < 0.02


def test_threads_and_pickling_change_nothing_in_a_forest_of_part_bags():
    X, y = planted(20_000)
    one, two = (RuleForestClassifier(n_estimators=40, n_jobs=n).fit(X, y) for n in (1, 2))
    assert np.array_equal(one.predict_proba(X), pickle.loads(pickle.dumps(two)).predict_proba(X))
    assert one.score(*planted(2000, seed=1)) > 0.995


def test_bags_are_small_for_noisy_classes_and_large_for_intricate_ones():
    rng = np.random.default_rng(0)
    X = rng.random((6000, 4))
    noisy, intricate = rng.random(6000) < X[:, 0], np.sin(14 * X[:, 0]) > np.sin(14 * X[:, 1])
    for y, is_smaller in [(noisy, True), (intricate, False)]:
        untried, tried = (RuleForestClassifier(n_estimators=n).fit(X, y) for n in (39, 40))
        assert (len(tried.rules_) < len(untried.rules_) / 2) == is_smaller


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (RuleClassifier(max_rules=0), "max_rules"),
        (RuleClassifier(max_length=1.5), "max_length"),
        (RuleClassifier(penalty=-1), "penalty"),
        (RuleClassifier("tolerence"), "Did you mean 'tolerance'"),
        (RuleClassifier("fuzzy-similarity"), "crisp"),
        (RuleClassifier(class_weight={"il": 2}), "Did you mean 'ill'"),
        (RuleClassifier(class_weight={"ill": -1}), "class_weight"),
        (RuleClassifier(class_weight={"ill": 0, "well": 0}), "zero"),
        (RuleForestClassifier(class_weight="even"), "class_weight"),
        (RuleForestClassifier(n_estimators=0), "n_estimators"),
        (RuleForestClassifier(n_jobs=0), "n_jobs"),
    ],
)
def test_bad_parameters_are_named(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*planted(30))


@both
def test_too_many_classes_are_refused(learner):
    with pytest.raises(LimitError, match="1,001 classes"):
        learner().fit(np.zeros((1001, 1)), [f"c{row}" for row in range(1001)])


@both
def test_extreme_weights_and_numbers(learner):
    X = pd.DataFrame({"a": [-1.7e308, 1.7e308, 0, 5e-324] * 5})
    assert learner().fit(X, [0, 1, 0, 1] * 5, np.full(20, 1e300)).score(X, [0, 1, 0, 1] * 5) == 1
