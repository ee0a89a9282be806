import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, make_scorer
from sklearn.model_selection import KFold, PredefinedSplit, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from incomplete import DataWarning, Gap, InputError, datasets, experiments
from incomplete.ensembles import MultipleImputationClassifier
from incomplete.experiments import CLASSIFIERS, REGRESSORS, TREATMENTS, compare_tables
from incomplete.experiments.catalogue import Size, methods
from incomplete.experiments.verdict import recommend
from incomplete.imputation import StatisticImputer
from incomplete.relations import Tolerance
from incomplete.rules import LEM2Classifier
from incomplete.trees import C45Classifier
from tests.experiments.tables import numbers_of, patients

X, y = patients()


def compare(X=X, y=y, **options):
    usual = {"imputers": ["mean"], "classifiers": None if y is None else ["c45"], "cv": 3}
    return experiments.compare(X, y, **(usual | {"n_jobs": 1} | options))


def pairs(result):
    return set(zip(result.summary["treatment"], result.summary["classifier"], strict=True))


def row(result, treatment, classifier):
    return result.summary.set_index(["treatment", "classifier"]).loc[treatment, classifier]


@pytest.mark.parametrize(
    "scoring", ["balanced_accuracy", "roc_auc", make_scorer(f1_score, pos_label="ill")]
)
def test_scores_are_those_of_scikit_learns_own_cross_validation(scoring):
    cv = StratifiedKFold(4, shuffle=True, random_state=1)
    scores = compare(cv=cv, scoring=scoring).scores.query("classifier == 'c45'")["score"]
    pipeline = make_pipeline(StatisticImputer(), C45Classifier())
    assert scores.tolist() == pytest.approx(cross_val_score(pipeline, X, y, cv=cv, scoring=scoring))


def test_the_default_study_on_vote():
    vote = datasets.load("vote")
    before = vote.X.copy()
    result = experiments.compare(vote.X, vote.y, cv=3, n_jobs=1)
    assert {("tolerance", "lem2"), ("knn", "rules"), ("none", "c45")} <= pairs(result)
    assert ("none", "lem2") not in pairs(result)  # it is there under its relation's name
    assert result.summary["failures"].sum() == 0
    assert result.summary["score"].iloc[0] > 0.93
    assert row(result, "none", "majority")[["score", "standing"]].tolist() == [0.5, "worse"]
    assert max(map(len, repr(result).splitlines())) <= 80
    assert "<table" in result._repr_html_()
    assert pickle.loads(pickle.dumps(result)).verdict == result.verdict
    pd.testing.assert_frame_equal(vote.X, before)


def test_slow_defaults_are_left_out_of_a_large_table_unless_named():
    large = methods(None, None, Size(50_000, 100_000), True)
    assert large.left_out == ["lem2", "fuzzy-similarity"]
    assert methods(None, None, Size(1_000, 500_000), True).left_out == ["forest"]
    assert not any("lem2" in learners for learners in large.learners.values())
    assert "lem2" in methods(None, ["lem2"], Size(50_000), True).learners["tolerance"]


def test_every_named_treatment_and_learner_runs():
    gappy = X.assign(age=X["age"].fillna(50))
    for result in (
        compare(gappy, imputers=list(TREATMENTS), classifiers=["lem2", "fuzzy-rules"], cv=2),
        compare(
            gappy,
            imputers=["none", "tolerance", "weighted-rows"],
            classifiers=list(CLASSIFIERS),
            cv=2,
        ),
        compare(X.drop(columns="age"), gappy["age"], classifiers=list(REGRESSORS), cv=2),
    ):
        assert result.summary.query("failures > 0")["error"].tolist() == []


def test_given_methods_replace_the_default_ones():
    imputers = {"mine": SimpleImputer(), "t": Tolerance(), "k": {"use": "knn", "n_neighbors": 2}}
    result = compare(imputers=imputers, classifiers={"a": LEM2Classifier(), "b": "c45"})
    expected = {("mine", "a"), ("mine", "b"), ("k", "a"), ("k", "b"), ("t", "a")}
    assert pairs(result) == expected | {("none", "majority")}


def test_foreign_estimators_work_on_text_columns():
    by_name = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["stage"]))
    imputers = {
        "none": None,
        "drop": "drop-rows",
        "weighted": "weighted-rows",
        "ours": "mean",
        "simple": SimpleImputer(),
        "flags": SimpleImputer(add_indicator=True),
        "knn": KNNImputer(),
    }
    learners = {
        "boost": HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=3, learning_rate=0.5),
        "near": KNeighborsClassifier(),
        "own gaps": make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression()),
        "by name": make_pipeline(by_name, LogisticRegression()),
        "ours last": make_pipeline(SimpleImputer(), C45Classifier()),
        "c45": "c45",
    }
    messy = X.assign(born=pd.Timestamp("2000-01-01") - pd.to_timedelta(X["age"], unit="D"))
    result = compare(messy.set_axis([7] * len(X)), imputers=imputers, classifiers=learners, cv=2)
    assert result.summary.query("failures > 0")["error"].tolist() == []
    assert result.summary["score"].iloc[:-1].min() > 0.6
    assert ("none", "own gaps") in pairs(result)
    assert ("none", "near") not in pairs(result)


def test_a_foreign_imputer_is_scored_on_the_users_columns_unless_it_rescales_them():
    imputers = {
        "ours": "mean",
        "simple": SimpleImputer(),
        "scaled": make_pipeline(StandardScaler(), SimpleImputer()),
    }
    result = compare(X.drop(columns="pain"), imputers=imputers, rates=0.2)
    recovery = result.recovery.set_index("treatment")
    assert recovery.index.tolist() == ["ours", "simple"]
    assert recovery.loc["simple", "scaled_rmse"] == pytest.approx(
        recovery.loc["ours", "scaled_rmse"]
    )
    assert row(result, "scaled", "c45")["score"] > 0.7


class Spy(StatisticImputer):
    calls = []  # noqa: RUF012

    def fit_transform(self, X, y=None):
        self.calls.append(X)
        return super().fit_transform(X, y)

    def transform(self, X):
        self.calls.append(X)
        return super().transform(X)


def spied(**options):
    """The training and test rows that the imputer got, fold by fold."""
    Spy.calls.clear()
    compare(**{"imputers": {"spy": Spy()}} | options)
    return list(zip(Spy.calls[::2], Spy.calls[1::2], strict=True))


def test_an_imputer_is_fitted_once_a_fold_on_training_rows_alone():
    folds = spied(classifiers=["c45", "lem2"])
    assert len(folds) == 3
    for train, test in folds:
        assert sorted([*train.index, *test.index]) == list(range(len(X)))


def test_multiple_imputation_shares_its_imputers_and_scores_as_the_ensemble_does():
    Spy.calls.clear()
    compare(imputers=[MultipleImputationClassifier(imputer=Spy())], classifiers=["c45", "lem2"])
    assert sum(len(rows) == 60 for rows in Spy.calls) == 3
    ensemble, cv = MultipleImputationClassifier(n_estimators=3, random_state=0), KFold(2)
    options = {"cv": cv, "scoring": "neg_log_loss"}
    scores = compare(imputers=[ensemble], classifiers=["lem2", "c45"], **options).scores
    expected = cross_val_score(ensemble, X, y, **options)
    assert scores.query("classifier == 'c45'")["score"].tolist() == pytest.approx(expected)


def test_groups_stay_in_one_fold_and_are_no_feature():
    grouped = X.assign(patient=np.arange(len(X)) // 5)
    for train, test in spied(X=grouped, groups="patient", repeats=2):
        assert "patient" not in train
        assert not set(train.index // 5) & set(test.index // 5)
    with (
        pytest.raises(InputError, match="group in both"),
        pytest.warns(UserWarning, match="groups"),
    ):
        compare(grouped, groups="patient", cv=KFold(3, shuffle=True, random_state=0))


@pytest.mark.parametrize("gaps_in", ["train", "test", "both"])
def test_cells_are_hidden_where_asked_and_methods_share_the_mask(gaps_in):
    imputers = {"a": Spy(), "b": Spy()}
    folds = spied(X=patients(gaps=0)[0], imputers=imputers, rates=0.3, gaps_in=gaps_in)
    for first, second in zip(folds[::2], folds[1::2], strict=True):
        assert all(a.equals(b) for a, b in zip(first, second, strict=True))
        hidden = [bool(part.isna().any(axis=None)) for part in first]
        assert hidden == [gaps_in != "test", gaps_in != "train"]


def test_shuffled_labels_score_at_chance_also_by_class():
    X, y = patients(400, gaps=0)
    treatments = ["none", "class-mean", "class-closest-fit", "weighted-rows", "indicator"]
    shuffled = np.random.default_rng(0).permutation(y)
    result = compare(X, shuffled, imputers=treatments, rates=0.3, cv=5)
    assert result.summary["score"].max() < 0.56
    assert result.verdict.startswith("Not even the top score is detectably better than always")


def test_adding_a_method_or_a_rate_changes_no_other_number():
    alone = compare(imputers=["hot-deck"], classifiers=["rules"], rates=0.2)
    more = compare(imputers=["knn", "hot-deck"], classifiers=["c45", "rules"], rates=[0.1, 0.2])
    own = "treatment == 'hot-deck' and classifier == 'rules' and rate == 0.2"
    first, second = (numbers_of(each).query(own).reset_index(drop=True) for each in (alone, more))
    pd.testing.assert_frame_equal(first, second)
    assert not numbers_of(alone).equals(
        numbers_of(compare(imputers=["hot-deck"], classifiers=["rules"], rates=0.2, random_state=1))
    )


def test_equal_scores_are_identical_and_the_simplest_is_taken():
    result = compare(patients(gaps=0)[0], imputers=["knn", "mean", "none"])
    assert result.summary["standing"].tolist() == ["best", "identical", "identical", "worse"]
    assert result.summary["p_value"][1] == 1
    assert result.recommended == ("none", "c45")
    assert any("no gaps" in note for note in result.notes)


def test_a_detectably_better_treatment_is_taken_though_it_is_less_simple():
    X, _ = patients(200, gaps=0.3)
    result = compare(X, X["pulse"].isna(), imputers=["none", "indicator"], cv=5)
    assert result.recommended == ("indicator", "c45")
    assert result.verdict == (
        "Use indicator + c45 (balanced accuracy 1.000), which has the top score. "
        "No other method ties with it. Avoid none + c45 (detectably worse)."
    )
    assert "pulse was missing" in str(result.rules)


@pytest.mark.parametrize(
    ("standings", "high", "expected"),
    [
        (["tie", "tie"], 0.01, "none"),
        (["worse", "tie"], 0.01, "knn"),
        (["tie", "tie"], -0.01, "mean"),
    ],
)
def test_a_tie_with_signs_of_being_worse_is_not_recommended(standings, high, expected):
    study = SimpleNamespace(methods=methods(["knn", "mean", "none"], ["c45"], Size(), True))
    summary = pd.DataFrame({"treatment": ["knn", "mean", "none"], "score": [0.9, 0.8, 0.7]}).assign(
        classifier="c45", standing=["best", *standings], difference_high=[0, 0.01, high]
    )
    assert recommend(study, summary)["treatment"] == expected


def test_the_simplest_treatment_is_taken_with_its_own_best_learner():
    study = SimpleNamespace(methods=methods(["knn", "none"], ["c45", "rules"], Size(), True))
    summary = pd.DataFrame(
        {"treatment": ["knn", "none", "none"], "classifier": ["c45", "rules", "c45"]}
    ).assign(score=[0.9, 0.89, 0.7], standing=["best", "tie", "tie"], difference_high=[0, 0.1, 0.1])
    assert recommend(study, summary).tolist()[:2] == ["none", "rules"]


def test_a_failure_stays_in_the_table_with_its_reason():
    result = compare(X.assign(empty=np.nan), imputers=["drop-rows", "mean", "category"])
    failed = row(result, "drop-rows", "c45")
    assert failed[["standing", "failures", "error"]].tolist() == [
        "failed",
        3,
        "No training row is complete.",
    ]
    assert np.isnan(failed["score"])
    assert result.summary["failures"].sum() == 3
    with pytest.raises(InputError, match="No training row is complete"):
        compare(X.assign(empty=np.nan), imputers=["drop-rows"])


class Shy(ClassifierMixin, BaseEstimator):
    """Right about everyone over 50, and silent about the rest."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.where(X["age"] > 50, "old", None)


def test_abstentions_are_errors_and_show_in_the_coverage():
    X = pd.DataFrame({"age": [20, 70] * 15})
    result = compare(X, ["young", "old"] * 15, classifiers={"shy": Shy()}, scoring="accuracy")
    assert row(result, "mean", "shy")[["score", "coverage"]].tolist() == [0.5, 0.5]
    assert "coverage" in repr(result)


def test_incomplete_rows_are_also_scored_alone():
    X = pd.DataFrame({"a": ["u", "u", "v", None] * 12})
    result = compare(X, ["p", "p", "q", "q"] * 12, scoring="accuracy", cv=KFold(3))
    assert row(result, "mean", "c45")[["score", "score_incomplete"]].tolist() == [0.75, 0]


def test_rows_without_a_target_are_left_out_also_from_given_splits():
    halves = np.arange(45), np.arange(45, 90)
    with pytest.warns(DataWarning, match="Left out 2 rows"):
        folds = spied(y=y.mask(y.index.isin([0, 50])), cv=[halves, halves[::-1]])
    assert folds[0][0].index.tolist() == list(range(1, 45))
    assert 50 not in folds[0][1].index


def test_a_sweep_gives_curves_and_names_the_drivers():
    result = compare(rates=[0, 0.1, 0.4], mechanisms=["mcar", "mar"], masks=2)
    assert len(result.summary) == 2
    assert len(result.curves) == 2 * 5
    assert len(result.scores) == 2 * 9 * 3
    assert result.masks["achieved"].tolist() == pytest.approx(result.masks["rate"], abs=0.003)
    assert (result.masks["drivers"].map(len) > 0).equals(result.masks["mechanism"] == "mar")


class Draws(BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X, y=None):
        return X.mask(X.isna(), np.random.default_rng(1).normal(size=X.shape))

    fit_transform = transform


def test_without_a_target_recovery_and_distribution_disagree():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)))
    imputers = {"mean": "mean", "draws": Draws()}
    result = compare(noise, None, imputers=imputers, rates=0.4)
    rmse = result.recovery.set_index("treatment")["scaled_rmse"]
    energy = result.distribution.set_index("treatment")["energy_distance"]
    assert rmse.tolist() == pytest.approx([1, np.sqrt(2)], abs=0.15)
    assert energy["draws"] < energy["mean"] / 3
    assert result.recommended == ("mean", "")
    assert any("best kept by draws" in note for note in result.notes)


def test_a_numeric_target_gets_regressors():
    X, _ = patients(gaps=0.05)
    result = compare(X, patients(gaps=0)[0]["pulse"] / 2, classifiers=None, imputers=None)
    assert set(result.summary["classifier"]) == {"ridge", "cart", "average"}
    assert result.metric == "R²"
    assert result.summary["score"].iloc[0] > 0.8


def test_the_rules_tell_known_cells_from_filled_ones():
    X = pd.DataFrame({"sky": ["sun"] * 30 + ["rain"] * 18 + [None] * 6})
    result = compare(X, ["go"] * 30 + ["stay"] * 18 + ["go"] * 6, imputers=["mean", "constant"])
    rules = result.rules.to_frame().set_index("if")
    counts = ["sure", "possible", "through_filled", "held_out_rows", "held_out_precision", "folds"]
    assert rules.loc["sky = sun", counts].tolist() == [30, 36, 6, 36, 1, 1]
    assert rules.loc["sky = rain", [*counts, "treatments"]].tolist() == [18, 24, 0, 18, 1, 1, 1]


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (pd.DataFrame({"a": [1, 2]}), ["no", "no"]),
        (np.array([[1, np.nan], [2, 1], [np.nan, 3], [4, 4]]), [0, 1, 0, 1]),
        (pd.DataFrame({0: [1, None, 3, 4], 1: list("uvuv")}), [True, False, True, False]),
        (pd.DataFrame({("a", 1): [1, None, 3, 4], ("a", 2): list("uvuv")}), list("pqpq")),
        (pd.DataFrame({"a": [1, Gap.NOT_APPLICABLE, Gap.LOST, 4] * 3}), list("pq") * 6),
    ],
)
def test_odd_tables(X, y):
    imputers = ["none", "indicator", "category", "knn", SimpleImputer()]
    result = compare(X, y, imputers=imputers, classifiers=["c45", "lem2"], cv=10)
    assert result.summary.query("failures > 0")["error"].tolist() == []
    assert len(result.rules) > 0


def test_a_target_in_another_order_is_warned_of():
    with pytest.warns(DataWarning, match="different orders"):
        compare(y=y[::-1])


def test_the_seed_also_settles_a_splitter_that_shuffles():
    cv = KFold(3, shuffle=True)
    first, again, other = (numbers_of(compare(cv=cv, random_state=seed)) for seed in (0, 0, 1))
    assert first.equals(again)
    assert not first.equals(other)
    assert cv.random_state is None


@pytest.mark.filterwarnings("ignore:Left out")
def test_predefined_folds_count_the_rows_without_a_target():
    cv, gappy = PredefinedSplit(np.arange(len(X)) % 3), y.mask(y.index < 5)
    expected = compare(y=gappy, cv=list(cv.split()))
    assert numbers_of(compare(y=gappy, cv=cv)).equals(numbers_of(expected))


def test_every_fold_of_a_tiny_table_has_an_r_squared():
    result = compare(X[:9], np.arange(9) / 4, classifiers=["ridge"], cv=10)
    assert result.scores["score"].notna().all()


def test_folds_that_lack_a_class_or_a_score_are_counted():
    notes = " ".join(compare(y=["rare"] * 2 + ["usual"] * 88, scoring="roc_auc", cv=5).notes)
    assert "absent from the test rows of 3 of the 5 folds" in notes
    assert "3 folds whose roc auc is undefined" in notes


def test_a_result_replaces_an_earlier_study_and_no_other_files(tmp_path):
    result = compare()
    (tmp_path / "scores.csv").write_text("mine")
    with pytest.raises(InputError, match=r"would replace its 'scores\.csv'"):
        result.save(tmp_path)
    assert result.save(tmp_path / "new") == result.save(tmp_path / "new")


def test_rules_that_differ_only_in_their_cuts_have_their_own_held_out_rows():
    x = np.tile([1.0, 2, 3, 4, 5], [30]).repeat(np.tile([1, 1, 1, 3, 1], 30))
    result = compare(pd.DataFrame({"x": x}), x % 2 == 0, imputers=["none"])
    measures = result.rules.measures
    assert sorted(measures["sure"]) == [30, 30, 30, 30, 90]
    assert measures["held_out_rows"].tolist() == measures["sure"].tolist()


@pytest.mark.parametrize("option", [{"masks": 2}, {"gaps_in": "test"}, {"mechanisms": "mnar"}])
def test_an_option_for_hiding_cells_hides_some(option):
    assert set(compare(**option).masks["rate"]) == {0.2}


def test_many_tables():
    tables = {seed: patients(seed=seed) for seed in range(3)}
    options = {"imputers": ["none", "mean"], "classifiers": ["c45"], "cv": 3, "n_jobs": 1}
    ranking = compare_tables(tables, **options)
    assert ranking.summary.iloc[-1][["method", "rank"]].tolist() == ["none + majority", 3]
    own = row(compare(*tables[1], **options), "mean", "c45")["score"]
    assert ranking.scores.loc["1", "mean + c45"] == own
    assert set(ranking.within("c45").summary["method"]) == {"none", "mean"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"imputers": ["meen"]}, "Did you mean 'mean'"),
        ({"imputers": []}, "imputers is empty"),
        ({"imputers": [SimpleImputer]}, r"SimpleImputer\(\)"),
        ({"imputers": {"k": {"use": "knn", "neighbors": 2}}}, "Did you mean 'n_neighbors'"),
        ({"imputers": ["tolerance"]}, "No learner can follow 'tolerance'"),
        ({"imputers": ["none"], "classifiers": ["logistic"]}, "accepts gaps"),
        ({"classifiers": ["c45", "ridge"]}, "Classifiers and regressors"),
        ({"classifiers": ["ridge"]}, "holds classes"),
        ({"y": np.linspace(0, 1, len(X))}, "is numeric"),
        ({"y": "stage"}, "y holds the target's values"),
        ({"X": X.join(y)}, "also in X"),
        ({"y": y[:5]}, "y has 5"),
        ({"y": None, "imputers": ["drop-rows"]}, "only imputers"),
        ({"scoring": "acuracy"}, "Did you mean 'accuracy'"),
        ({"scoring": accuracy_score}, "make_scorer"),
        ({"cv": 1}, "cv must be"),
        ({"cv": [(range(60), range(50, 90))] * 2}, "would leak"),
        ({"groups": "agee"}, "Did you mean 'age'"),
        ({"groups": "age"}, "group is missing"),
        ({"rates": 30}, "rate must be"),
        ({"rates": 0.9, "mechanisms": "mar"}, "at most"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        compare(**options)
