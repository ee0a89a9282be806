"""What `sweep` times. A job is a generator that yields the name of each step once it is done."""

import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.tree import DecisionTreeClassifier

import incomplete
from benchmarks.harness import as_numbers
from incomplete import (
    approximation,
    associations,
    cli,
    clustering,
    ensembles,
    experiments,
    imputation,
    outliers,
    regions,
    relations,
    rules,
    trees,
)
from incomplete.io import write_back
from incomplete.table.discretisation import Discretiser
from incomplete.table.fuzzification import Fuzzifier


class Case(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    path: Path


def estimator(kind, case):
    X, y = case.X, case.y
    if kind.__name__.endswith("Regressor"):
        y = y.map({"low": 0.0, "mid": 1.5, "top": 2.5})
    model = kind()
    if hasattr(model, "fit_transform"):
        model.fit_transform(X, y)
        yield "fit_transform"
        return
    model.fit(X, y)
    yield "fit"
    if hasattr(model, "predict"):
        model.predict(X)
        yield "predict"


def function(call, case):
    call(case.X, case.y)
    yield ""


def command(words, case):
    names = {
        "FILE": case.path,
        "OUT": case.path.with_name("out.csv"),
        "MODEL": case.path.with_suffix(".json"),
    }
    with patch.object(sys, "argv", ["incomplete", *(str(names.get(w, w)) for w in words.split())]):
        try:
            cli.main()
        except SystemExit as stop:
            if stop.code:
                raise
    yield ""


def stored(case):
    model = rules.RuleClassifier().fit(case.X[:300], case.y[:300])
    yield "fit on 300 rows"
    incomplete.save(model, case.path.with_name("model.json"))
    model = incomplete.load(case.path.with_name("model.json"))
    yield "save and load"
    model.explain(case.X)
    yield "explain"


def rule_set(case):
    found = rules.LEM2Classifier().fit(case.X[:300], case.y[:300]).rules_
    yield "fit on 300 rows"
    found = found.score(case.X, case.y)
    yield "score"
    found.matches(case.X)
    yield "matches"
    for export in (found.to_text, found.to_csv, found.to_json, found.to_latex, found.to_sql):
        export()
    yield "five exports"


def reading(case):
    incomplete.read_table(case.path)
    yield ""


def reading_blocks(case):
    list(associations.read_blocks(case.path, 10_000)())
    yield ""


def writing(case):
    data = incomplete.read_table(case.path)
    filled = imputation.StatisticImputer().fit_transform(data.X)
    yield "read and fill"
    write_back(data, case.path.with_name("out.csv"), filled)
    yield "write"


def yardstick(X, y):
    DecisionTreeClassifier(criterion="entropy", random_state=0).fit(as_numbers(X), y)


FUNCTIONS = {
    "scikit-learn's tree, for scale": yardstick,
    "profile": incomplete.profile,
    "ampute": lambda X, y: experiments.ampute(X, 0.2, "mnar", random_state=0),
    "compare, 2 folds": partial(experiments.compare, cv=2, n_jobs=1),
    **{
        f"approximate, {name}": partial(approximation.approximate, relation=name)
        for name in ("tolerance", "similarity", "fuzzy-similarity", "fuzzy-closeness")
    },
    "consistent_blocks": lambda X, y: relations.consistent_blocks(X),
    "find_reduct": approximation.find_reduct,
    "core": approximation.core,
    "all_reducts": approximation.all_reducts,
    "frequent_itemsets": lambda X, y: associations.frequent_itemsets(X, max_length=3),
    "association_rules": lambda X, y: associations.association_rules(X, max_length=2),
    "fuzzy_rules": lambda X, y: associations.fuzzy_rules(X),
    "guha_rules": lambda X, y: associations.guha_rules(
        X.join(y),
        succedent=["class"],
        quantifiers=[associations.AboveAverage(0.5), associations.Base(len(X) // 20)],
        max_length=2,
    ),
    "cascade_rules": associations.cascade_rules,
    "optimal_range": lambda X, y: regions.optimal_range(X["c0"], y == "top", min_support=0.1),
    "optimal_region": lambda X, y: regions.optimal_region(X[["c0", "c1"]], y == "top"),
}
ESTIMATORS = [
    kind
    for package in (rules, trees, ensembles, imputation, approximation, clustering, outliers)
    for kind in map(vars(package).get, package.__all__)
    if isinstance(kind, type) and issubclass(kind, BaseEstimator)
]
COMMANDS = [
    "profile FILE",
    "compare FILE --folds 2 --treatment none,mean --learner c45 --jobs 1",
    "rules FILE --save MODEL",
    "predict MODEL FILE --out OUT",
    "tree FILE",
    "impute FILE --out OUT",
    "approximate FILE",
    "reducts FILE",
    "associations FILE",
    "regions FILE",
    "outliers FILE",
    "cluster FILE",
]
JOBS = {
    "read_table": reading,
    "read_blocks": reading_blocks,
    "write_back": writing,
    **{name: partial(function, call) for name, call in FUNCTIONS.items()},
    **{kind.__name__: partial(estimator, kind) for kind in (*ESTIMATORS, Discretiser, Fuzzifier)},
    "a saved RuleClassifier": stored,
    "a rule set": rule_set,
    **{f"incomplete {words.split()[0]}": partial(command, words) for words in COMMANDS},
}
