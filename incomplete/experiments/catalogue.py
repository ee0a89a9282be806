"""Every treatment and learner by its short name, and which of them go together."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any, NamedTuple

from sklearn.base import is_classifier, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from incomplete import ensembles, rules, trees
from incomplete.errors import InputError, listing, unknown_name
from incomplete.experiments.multiple import ImputeSeveralTimes
from incomplete.experiments.runs import NO_LEARNER
from incomplete.experiments.treatments import (
    DropColumns,
    DropRows,
    Impute,
    MarkGaps,
    Relate,
    Treatment,
    relation_of,
)
from incomplete.imputation import IMPUTERS
from incomplete.relations import Relation
from incomplete.relations.names import RELATIONS

TREATMENTS: dict[str, Callable[[], Any]] = {
    "none": Treatment,
    **RELATIONS,
    "drop-rows": DropRows,
    "drop-columns": DropColumns,
    "weighted-rows": partial(DropRows, weighted=True),
    "indicator": MarkGaps,
    "category": partial(MarkGaps, as_category=True),
    # The imputer that works by tolerance goes by its authors' name, apart from the relation.
    **{"roustida" if name in RELATIONS else name: make for name, make in IMPUTERS.items()},
    "multiple": ensembles.MultipleImputationClassifier,
}
CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "rules": rules.RuleClassifier,
    "c45": trees.C45Classifier,
    "lem2": rules.LEM2Classifier,
    "modlem": rules.MODLEMClassifier,
    "reduct-rules": rules.ReductRuleClassifier,
    "fuzzy-rules": rules.FuzzyRuleClassifier,
    "fuzzy-neighbours": rules.FuzzyRoughClassifier,
    "rule-forest": rules.RuleForestClassifier,
    "pairwise": ensembles.PairwiseClassifier,
    "decomposition": ensembles.DecompositionClassifier,
    "region-tree": trees.RegionTreeClassifier,
    "logistic": lambda: make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    "random-forest": RandomForestClassifier,
}
REGRESSORS: dict[str, Callable[[], Any]] = {
    "ridge": lambda: make_pipeline(StandardScaler(), RidgeCV()),
    "cart": partial(DecisionTreeRegressor, min_samples_leaf=10),
    "region-tree": trees.RegionTreeRegressor,
    "random-forest": RandomForestRegressor,
}


class Size(NamedTuple):
    rows: float = inf
    cells: float = inf


# The defaults, each with the largest table for which it is one.
DEFAULT_TREATMENTS = {
    "none": Size(),
    "indiscernibility": Size(),
    "tolerance": Size(),
    "similarity": Size(),
    "fuzzy-similarity": Size(rows=2_000),
    "drop-rows": Size(),
    "constant": Size(),
    "mean": Size(),
    "indicator": Size(),
    "knn": Size(rows=100_000),
    "forest": Size(cells=150_000),
}
DEFAULT_CLASSIFIERS = {"rules": Size(), "c45": Size(), "lem2": Size(rows=10_000)}
DEFAULT_REGRESSORS = {"ridge": Size(), "cart": Size()}
DEFAULT_IMPUTERS = {
    "mean": Size(),
    "hot-deck": Size(),
    "knn": Size(rows=100_000),
    "forest": Size(rows=10_000),
}


class Methods(NamedTuple):
    treatments: dict[str, Treatment]
    learners: dict[str, dict[str, Any]]  # by treatment, those that follow it
    baseline: tuple[str, str] | None
    left_out: list[str]  # defaults that the table is too large for


def imputers_alone(imputers: Any, size: Size) -> Methods:
    """The methods of a study without a target."""
    left_out: list[str] = []
    chosen = _or_default(imputers, DEFAULT_IMPUTERS, size, left_out)
    treatments = {name: _treatment(each) for name, each in _named(chosen, "imputers").items()}
    if others := [name for name, treatment in treatments.items() if not treatment.fills]:
        raise InputError(f"Without a target only imputers can be compared, not {listing(others)}.")
    return Methods(treatments, {name: {NO_LEARNER: None} for name in treatments}, None, left_out)


def methods(imputers: Any, classifiers: Any, size: Size, classifying: bool) -> Methods:
    """Each treatment with each learner that can follow it, and the baseline."""
    left_out: list[str] = []
    usual = DEFAULT_CLASSIFIERS if classifying else DEFAULT_REGRESSORS
    named = _named(_or_default(classifiers, usual, size, left_out), "classifiers")
    learners = {name: _learner(each, classifying) for name, each in named.items()}
    named = _named(_or_default(imputers, DEFAULT_TREATMENTS, size, left_out), "imputers")
    treatments = {name: _treatment(each) for name, each in named.items()}
    pairs = {name: _followers(each, treatments, learners) for name, each in treatments.items()}
    for name, treatment in treatments.items():
        if any(map(treatment.suits, learners.values())):
            continue
        graded = isinstance(treatment, Relate) and treatment.relation.graded
        if graded and classifying and classifiers is None:
            pairs[name]["fuzzy-rules"] = rules.FuzzyRuleClassifier()  # for this treatment alone
        elif imputers is not None:
            raise InputError(f"No learner can follow {name!r}: {_need(treatment)}.")
    idle = [name for name in learners if not any(name in each for each in pairs.values())]
    if idle and classifiers is not None:
        raise InputError(f"No treatment suits {listing(idle)}. Add one that fills the gaps.")
    baseline = _add_baseline(treatments, pairs, classifying)
    pairs = {name: followers for name, followers in pairs.items() if followers}
    return Methods({name: treatments[name] for name in pairs}, pairs, baseline, left_out)


def wants_classes(classifiers: Any) -> bool | None:
    """Whether the learners are all classifiers or all regressors. None leaves it to the target."""
    kinds = set()
    for each in [] if classifiers is None else _named(classifiers, "classifiers").values():
        each = each.get("use", "") if isinstance(each, Mapping) else each
        if not isinstance(each, str):
            _check_estimator(each, "predict", "learner")
            kinds |= {True} if is_classifier(each) else {False} if is_regressor(each) else set()
        elif (_key(each) in CLASSIFIERS) != (_key(each) in REGRESSORS):
            kinds.add(_key(each) in CLASSIFIERS)
    if len(kinds) > 1:
        raise InputError("Classifiers and regressors cannot be compared with each other.")
    return kinds.pop() if kinds else None


def _followers(
    treatment: Treatment, treatments: dict[str, Treatment], learners: dict[str, Any]
) -> dict[str, Any]:
    """The learners that suit a treatment. "none" skips one whose own relation is there by name."""
    relations = [each.relation for each in treatments.values() if isinstance(each, Relate)]
    return {
        name: learner
        for name, learner in learners.items()
        if treatment.suits(learner)
        and not (type(treatment) is Treatment and relation_of(learner) in relations)
    }


def _add_baseline(
    treatments: dict[str, Treatment], pairs: dict[str, dict[str, Any]], classifying: bool
) -> tuple[str, str]:
    treatment, learner = "none", "majority" if classifying else "average"
    while type(treatments.setdefault(treatment, Treatment())) is not Treatment:
        treatment += "_"
    while any(learner in followers for followers in pairs.values()):
        learner += "_"
    pairs.setdefault(treatment, {})[learner] = (
        DummyClassifier if classifying else DummyRegressor
    )()
    return treatment, learner


def _need(treatment: Treatment) -> str:
    if isinstance(treatment, Relate):
        return f"it needs one such as {'fuzzy-rules' if treatment.relation.graded else 'lem2'}"
    if isinstance(treatment, ImputeSeveralTimes):
        return "it needs a classifier"
    return "it needs one that accepts gaps (scikit-learn's tag allow_nan), such as c45"


def _or_default(chosen: Any, defaults: dict[str, Size], size: Size, left_out: list[str]) -> Any:
    if chosen is not None:
        return chosen
    slow = [n for n, most in defaults.items() if size.rows > most.rows or size.cells > most.cells]
    left_out += slow
    return [name for name in defaults if name not in slow]


def _named(chosen: Any, parameter: str) -> dict[str, Any]:
    """Things by name, from a dict, a list or just one. An object is named after its class."""
    if isinstance(chosen, Mapping):
        named = {str(name): each for name, each in chosen.items()}
    else:
        named = {}
        for each in chosen if isinstance(chosen, list | tuple) else [chosen]:
            name = _key(each) if isinstance(each, str) else type(each).__name__
            if name in named and not isinstance(each, str):
                raise InputError(f"{parameter} holds more than one {name}. Name them in a dict.")
            named[name] = each
    if not named:
        raise InputError(f"{parameter} is empty. Leave it out to get the default ones.")
    return named


def _treatment(thing: Any) -> Treatment:
    if isinstance(thing, str | Mapping):
        thing = _made(thing, TREATMENTS, "treatment")
    if thing is None or isinstance(thing, Treatment):
        return thing or Treatment()
    if isinstance(thing, Relation):
        return Relate(thing)
    if isinstance(thing, ensembles.MultipleImputationClassifier):
        return ImputeSeveralTimes(thing)
    _check_estimator(thing, "transform", "treatment")
    return Impute(thing)


def _learner(thing: Any, classifying: bool) -> Any:
    if not isinstance(thing, str | Mapping):
        return thing
    kind, table = ("classifier", CLASSIFIERS) if classifying else ("regressor", REGRESSORS)
    return _made(thing, table, kind)


def _made(recipe: Any, table: dict[str, Callable[[], Any]], what: str) -> Any:
    """From a name, or from a name and parameters: `{"use": "knn", "n_neighbors": 3}`."""
    settings = dict(recipe) if isinstance(recipe, Mapping) else {"use": recipe}
    name = settings.pop("use", None)
    if not isinstance(name, str):
        raise InputError(f'A {what} with parameters needs its name as well, as in use = "knn".')
    if _key(name) not in table:
        raise unknown_name(what, name, table)
    made = table[_key(name)]()
    if not settings:
        return made
    is_estimator = hasattr(made, "get_params")
    known = made.get_params() if is_estimator else vars(made)
    for parameter in settings.keys() - known.keys():
        if not known:
            raise InputError(f"The {what} {name!r} has no parameters.")
        raise unknown_name(f"parameter of {name}", parameter, known)
    return made.set_params(**settings) if is_estimator else replace(made, **settings)


def _key(name: str) -> str:
    return name.strip().casefold().replace("_", "-")


def _check_estimator(thing: Any, method: str, what: str) -> None:
    if isinstance(thing, type):
        raise InputError(f"Give an instance as a {what}: {thing.__name__}(), not {thing.__name__}.")
    if not all(hasattr(thing, each) for each in ("fit", method, "__sklearn_tags__")):
        raise InputError(
            f"A {what} is a name, or a scikit-learn estimator that has {method}, not {thing!r}."
        )
