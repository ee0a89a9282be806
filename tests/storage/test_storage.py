import json
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier

from incomplete import Gap, InputError, load, save
from incomplete.ensembles import DecompositionClassifier, PairwiseClassifier
from incomplete.imputation import KNNImputer
from incomplete.relations import Characteristic, Tolerance
from incomplete.rules import FuzzyRuleClassifier, LEM2Classifier, RuleForestClassifier
from incomplete.storage.layouts import LAYOUTS
from incomplete.trees import C45Classifier
from tests.mixed import mixed_table

VERSION_1 = Path(__file__).with_name("version_1")
MODELS = [kind(n_estimators=3) if kind is RuleForestClassifier else kind() for kind in LAYOUTS]
VARIANTS = [
    C45Classifier(gaps="surrogate"),
    LEM2Classifier(Characteristic(columns={"count": Gap.DO_NOT_CARE})),
    PairwiseClassifier(C45Classifier(max_depth=2)),
    PairwiseClassifier(FuzzyRuleClassifier()),
    DecompositionClassifier(C45Classifier(), combiner="learn"),
]


def fitted(model, n_rows=90):
    X, y = mixed_table(n_rows, kinds_of_gap=True)
    return clone(model).fit(X, y if is_classifier(model) else pd.factorize(y)[0] * 0.5)


def answers(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


@pytest.mark.parametrize("model", MODELS + VARIANTS, ids=repr)
def test_a_loaded_model_is_the_fitted_one(model, tmp_path):
    model, (X, _) = fitted(model), mixed_table(seed=1, kinds_of_gap=True)
    save(model, tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    shuffled = X[X.columns[::-1]].assign(extra=1)
    assert (answers(loaded, shuffled) == answers(model, X)).all()
    assert (loaded.predict(X) == model.predict(X)).all()
    assert repr(loaded.get_params()) == repr(model.get_params())
    for table in ("credibility_", "templates_"):
        if hasattr(model, table):
            assert getattr(loaded, table).equals(getattr(model, table))
    if hasattr(model, "rules_"):
        assert loaded.rules_.to_text() == model.rules_.to_text()
    if hasattr(model, "explain"):
        assert loaded.explain(X).equals(model.explain(X))
    with pytest.raises(InputError, match="no column 'weight'"):
        loaded.predict(X.drop(columns="weight"))


@pytest.mark.parametrize("kind", LAYOUTS)
def test_files_of_version_1_open_and_predict_as_they_did(kind):
    expected = json.loads((VERSION_1 / "answers.json").read_text())[kind.__name__]
    model = load(VERSION_1 / f"{kind.__name__}.json")
    X, _ = mixed_table(12, seed=1, kinds_of_gap=True)
    np.testing.assert_allclose(answers(model, X), expected, atol=1e-12)


class Lenient(Tolerance):
    pass


def test_a_users_relation_is_not_needed_to_predict(tmp_path):
    model, (X, _) = fitted(LEM2Classifier(Lenient())), mixed_table(seed=1, kinds_of_gap=True)
    save(model, tmp_path / "model.json")
    assert (load(tmp_path / "model.json").predict_proba(X) == model.predict_proba(X)).all()


@pytest.mark.parametrize("labels", [[1, 2], [True, False], [1.0, 2.0], [1, "a"]])
def test_labels_keep_their_types(labels, tmp_path):
    save(LEM2Classifier().fit(np.eye(2), labels), tmp_path / "model.json")
    predicted = load(tmp_path / "model.json").predict(np.eye(2)).tolist()
    assert list(map(repr, predicted)) == list(map(repr, labels))


@pytest.mark.parametrize("zone", ["UTC", "+05:30", "Asia/Tokyo", "dateutil/Europe/London"])
def test_any_time_zone_is_saved(zone, tmp_path):
    X = pd.DataFrame({"when": pd.date_range("2024-06-01", periods=4, freq="h", tz=zone)})
    save(C45Classifier().fit(X, list("aabb")), tmp_path / "model.json")
    assert load(tmp_path / "model.json").predict(X).tolist() == list("aabb")


def test_a_model_fitted_on_an_array_takes_a_frame_by_position(tmp_path):
    save(LEM2Classifier().fit(np.eye(2), ["a", "b"]), tmp_path / "model.json")
    assert load(tmp_path / "model.json").predict(pd.DataFrame(np.eye(2))).tolist() == ["a", "b"]


def test_what_cannot_be_saved_leaves_the_file_alone(tmp_path):
    (tmp_path / "model.json").write_text("old")
    with pytest.raises(InputError, match="KNNImputer cannot be saved"):
        save(KNNImputer().fit([[1]]), tmp_path / "model.json")
    with pytest.raises(InputError, match="DummyClassifier cannot be saved"):
        save(PairwiseClassifier(DummyClassifier()).fit([[1], [2]], [1, 2]), tmp_path / "model.json")
    with pytest.raises(InputError, match="cannot hold the classes"):
        save(LEM2Classifier().fit([[1], [2]], [b"a", b"b"]), tmp_path / "model.json")
    with pytest.raises(ValueError, match="not fitted"):
        save(LEM2Classifier(), tmp_path / "model.json")
    assert (tmp_path / "model.json").read_text() == "old"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b", "not JSON"),
        ("[]", "lacks"),
        ("[" * 100_000, "damaged"),
        ('{"format": "incomplete-model", "version": 2}', "version 2; upgrade"),
        ('{"format": "incomplete-model", "version": 1, "model": "os.system"}', "unknown kind"),
    ],
    ids=range(5),
)
def test_other_files_are_refused(text, message, tmp_path):
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "model.json")


@cache
def new_rows():
    return mixed_table(12, seed=1, kinds_of_gap=True)[0]


@settings(max_examples=4 * settings.default.max_examples)
@given(st.randoms(use_true_random=True))
def test_a_damaged_file_gives_a_model_or_our_error(tmp_path, random):
    document = json.loads((VERSION_1 / f"{random.choice(list(LAYOUTS)).__name__}.json").read_text())
    part = document["state"] if random.random() < 0.9 else document["parameters"]
    while True:
        key = random.choice(list(part) if isinstance(part, dict) else range(len(part)))
        if not isinstance(part[key], dict | list) or not part[key] or random.random() < 0.1:
            break
        part = part[key]
    part[key] = random.choice([-1, -7, 0, 1, 2, 99, 2**31 - 1, 2**70, 0.5, "x", None, [], [0], {}])
    if random.random() < 0.2:
        del part[key]
    (tmp_path / "model.json").write_text(json.dumps(document))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            predicted = load(tmp_path / "model.json").predict(new_rows())
    except InputError:
        return
    assert len(predicted) == 12
