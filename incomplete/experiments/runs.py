"""One piece of work: treat one fold, then fit and score each learner on it."""

import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from incomplete import imputation
from incomplete.errors import InputError
from incomplete.experiments.amputation import Mask, draw_mask, hide
from incomplete.experiments.evidence import observe, rules_of
from incomplete.experiments.measures import Scorer, score_filling, score_predictions
from incomplete.experiments.treatments import Impute, Split, Treatment
from incomplete.imputation.foreign import Numbering, reads_tables, takes_gaps
from incomplete.kernels import Bools, Ints
from incomplete.table import Table, encode
from incomplete.table.estimator import with_seed

Run = dict[str, Any]
"""What one method gave on one fold, in plain JSON values."""

NO_LEARNER = ""  # stands for the learner in a study without a target


def stream(seed: int, *purpose: object) -> int:
    """A seed for one purpose, which depends on nothing else that the study holds."""
    return int.from_bytes(sha256(repr((seed, *purpose)).encode()).digest()[:4]) >> 1


class Scenario(NamedTuple):
    """One draw of cells to hide. A rate of 0 is the table as it is."""

    mechanism: str
    rate: float
    mask: int


@dataclass(frozen=True, eq=False)
class Problem:
    """What all the runs of a study share."""

    X: pd.DataFrame
    y: Any
    scorer: Scorer | None
    classifying: bool
    gaps_in: str
    drivers: tuple[Hashable, ...] | None
    seed: int

    def mask(self, table: Table, scenario: Scenario) -> Mask:
        mechanism = scenario.mechanism if scenario.rate else "mcar"
        rng = np.random.default_rng(stream(self.seed, "mask", *scenario))
        drivers = self.drivers if mechanism == "mar" else None
        return draw_mask(table, scenario.rate, mechanism, rng, drivers)


@dataclass(frozen=True, eq=False)
class Task:
    """A treatment on a fold, and the learners that follow it.

    It carries its own data. Data that a cluster held apart would be lost with a worker.
    """

    problem: Problem
    scenario: Scenario
    fold: int
    train: Ints
    test: Ints
    name: str
    treatment: Treatment
    learners: Mapping[str, Any]

    def seed(self, *purpose: str) -> int:
        return stream(self.problem.seed, *purpose, self.fold)

    def only(self, names: Iterable[str]) -> Task:
        return replace(self, learners={name: self.learners[name] for name in names})


def perform(task: Task) -> dict[str, Run]:
    """Each learner's run. A failure is a run too, which holds its reason."""
    # Sums of floats depend on the number of threads, and results must not depend on n_jobs.
    with warnings.catch_warnings(), _thread_pools().limit(limits=1):
        warnings.simplefilter("ignore")
        table = encode(task.problem.X)
        hidden = _hidden_cells(task, table)
        X, y = hide(task.problem.X, hidden), task.problem.y
        split = Split(X.iloc[task.train], y if y is None else y.iloc[task.train], X.iloc[task.test])
        try:
            start = perf_counter()
            treated = task.treatment.apply(split, task.seed("treatment", task.name))
            shared = {"seconds": perf_counter() - start}
            shared |= _filling(task, table, hidden, split, treated)
        except Exception as error:
            return dict.fromkeys(task.learners, _failure(error))
        incomplete = (table.missing | hidden)[:, task.test].sum(axis=0) > 0
        return {name: _learn(task, name, treated, incomplete, shared) for name in task.learners}


def fit(treatment: Treatment, learner: Any, split: Split, seed: int) -> tuple[Any, pd.DataFrame]:
    """The fitted learner, and the test rows in the form that it takes."""
    model = treatment.adapt(with_seed(learner, seed))
    if split.ensemble is not None:
        model = clone(split.ensemble).set_params(estimator=model)
    elif not reads_tables(model):
        split = _as_numbers(split, takes_gaps(model))
    elif not takes_gaps(model):
        split = _by_mean_and_mode(split)
    weights = {}
    if split.weights is not None and has_fit_parameter(model, "sample_weight"):
        weights = {"sample_weight": split.weights}
    elif split.weights is not None:
        size, chances = len(split.weights), split.weights / split.weights.sum()
        split = split.training_rows(np.random.default_rng(seed).choice(size, size, p=chances))
    model.fit(split.X_train.copy(), split.y_train.copy(), **weights)
    return model, split.X_test.copy()


def _learn(task: Task, name: str, treated: Split, incomplete: Bools, shared: Run) -> Run:
    problem = task.problem
    if problem.scorer is None:
        return shared | {"score": shared.get("recovery", np.nan)}
    try:
        start, y_test = perf_counter(), problem.y.iloc[task.test]
        model, X_test = fit(
            task.treatment, task.learners[name], treated, task.seed("learner", name)
        )
        run = shared | score_predictions(model, X_test, y_test, incomplete, problem.scorer)
        run["seconds"] += perf_counter() - start
        if (rules := rules_of(model)) is not None:
            run |= observe(rules, X_test, y_test)
    except Exception as error:
        return shared | _failure(error)
    return run


def _hidden_cells(task: Task, table: Table) -> Bools:
    hidden = task.problem.mask(table, task.scenario).hidden
    if task.problem.gaps_in != "both":
        hidden[:, task.test if task.problem.gaps_in == "train" else task.train] = False
    return hidden


def _filling(task: Task, table: Table, hidden: Bools, split: Split, treated: Split) -> Run:
    """Recovery and distribution: on the test rows, unless only training rows lost cells."""
    rows, part = (
        (task.train, "X_train") if task.problem.gaps_in == "train" else (task.test, "X_test")
    )
    filled = getattr(treated, part).iloc[:, : table.n_attributes]
    in_place = list(map(str, filled.columns)) == list(map(str, table.names))
    if not (task.treatment.fills and in_place and hidden[:, rows].any()):
        return {}
    plain = getattr(_by_mean_and_mode(split), part)
    return score_filling(table, rows, hidden[:, rows], filled, plain)


def _by_mean_and_mode(split: Split) -> Split:
    return Impute(imputation.StatisticImputer()).apply(split, 0)


def _as_numbers(split: Split, keep_gaps: bool) -> Split:
    """The split as floats. Deleting leaves gaps in test rows, which not every learner takes."""
    numbering = Numbering(split.X_train)
    train, test = numbering.numbers(split.X_train), numbering.numbers(split.X_test)
    if not keep_gaps:
        means = train.mean().to_numpy()
        train, test = (
            pd.DataFrame(np.where(each.isna(), means, each), each.index, each.columns)
            for each in (train, test)
        )
    return replace(split, X_train=train, X_test=test)


def _failure(error: Exception) -> Run:
    """Only our own refusals are sure to happen again; another error is retried on resuming."""
    reason = next(iter(str(error).strip().splitlines()), "")[:300]
    if isinstance(error, InputError):
        return {"error": reason}
    return {"error": f"{type(error).__name__}: {reason}", "retry": True}


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()
