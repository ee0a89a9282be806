"""The plan of a comparison: its folds, masks and methods, and the running of it."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    PredefinedSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
)

from incomplete.errors import InputError, check_choice, check_number, counted
from incomplete.experiments.amputation import MECHANISMS
from incomplete.experiments.catalogue import Methods
from incomplete.experiments.runs import Problem, Scenario, Task, stream
from incomplete.experiments.store import Store, data_digest, digest, fingerprint, versions
from incomplete.experiments.workers import execute
from incomplete.kernels import Codes, Ints
from incomplete.table import encode
from incomplete.table.encoding import encode_column

Fold = tuple[Ints, Ints]
Progress = Callable[[int, int], None]


@dataclass(frozen=True, eq=False)
class Study:
    problem: Problem
    methods: Methods
    folds: list[Fold]
    scenarios: list[Scenario]
    metric: str
    splitting: str  # how the folds were made, in words
    call: str  # the Python that repeats it
    n_unlabelled: int

    @property
    def test_to_train(self) -> float:
        train, test = np.mean([[len(rows) for rows in fold] for fold in self.folds], axis=0)
        return float(test / train)

    @cached_property
    def data_digest(self) -> str:
        return data_digest(self.problem.X, self.problem.y)

    @cached_property
    def masks(self) -> pd.DataFrame:
        """A row a mask, with the rate that it achieved and its drivers."""
        table = encode(self.problem.X)
        drawn = (self.problem.mask(table, scenario) for scenario in self.scenarios)
        found = [(mask.rate, mask.drivers) for mask in drawn]
        return pd.DataFrame(self.scenarios).join(
            pd.DataFrame(found, columns=["achieved", "drivers"])
        )

    def run(
        self, store: Store, n_jobs: int | None, cluster: Any, progress: Progress | None
    ) -> tuple[list[dict[str, Any]], int]:
        """A record for each method, fold and mask, and how many of them the store already had."""
        self.masks  # noqa: B018 - a rate that cannot be reached is refused before any work
        planned = self._plan()
        undone = [
            (task.only([name for name in keys if keys[name] not in store.runs]), keys)
            for task, keys in planned
        ]
        undone = [(task, keys) for task, keys in undone if task.learners]
        total = sum(len(keys) for _, keys in planned)
        done = reused = total - sum(len(task.learners) for task, _ in undone)
        report = progress or (lambda done, total: None)
        report(done, total)
        with closing(execute([task for task, _ in undone], n_jobs, cluster)) as finished:
            for position, runs in finished:
                for name, run in runs.items():
                    store.add(undone[position][1][name], run)
                report(done := done + len(runs), total)
        records = [
            {"treatment": task.name, "classifier": name, **task.scenario._asdict()}
            | {"fold": task.fold, **store.runs[key]}
            for task, keys in planned
            for name, key in keys.items()
        ]
        return records, reused

    def _plan(self) -> list[tuple[Task, dict[str, str]]]:
        """Every task, with a key for each of its runs that covers all that the run depends on."""
        problem, (treatments, learners, *_) = self.problem, self.methods
        settings = problem.gaps_in, problem.drivers, problem.seed, fingerprint(problem.scorer)
        shared = digest(self.data_digest, settings, versions())
        prints = {
            name: {
                each: fingerprint((treatment, learner)) for each, learner in learners[name].items()
            }
            for name, treatment in treatments.items()
        }
        splits = [digest(train.tobytes(), test.tobytes()) for train, test in self.folds]
        return [
            (
                Task(problem, scenario, fold, *rows, name, treatment, learners[name]),
                {
                    each: digest(shared, scenario, fold, splits[fold], name, each, method)
                    for each, method in prints[name].items()
                },
            )
            for scenario in self.scenarios
            for fold, rows in enumerate(self.folds)
            for name, treatment in treatments.items()
        ]


def scenarios_of(rates: Any, mechanisms: str | Sequence[str], masks: int) -> list[Scenario]:
    """Each mask of each mechanism at each rate, the lowest rate first."""
    rates = [rates] if isinstance(rates, Real | str) else list(rates)
    mechanisms = [mechanisms] if isinstance(mechanisms, str) else list(mechanisms)
    if not rates or not mechanisms:
        raise InputError("Give at least one rate and one mechanism.")
    check_number("masks", masks, 1, whole=True)
    for rate in rates:
        check_number("rate", rate, 0, 0.95)
    for mechanism in mechanisms:
        check_choice("mechanism", mechanism, MECHANISMS)
    hiding = [
        Scenario(mechanism, rate, mask)
        for rate in sorted(set(map(float, rates)) - {0})
        for mechanism in dict.fromkeys(mechanisms)
        for mask in range(masks)
    ]
    return [Scenario("none", 0.0, 0)] * (0 in rates) + hiding


def own_folds(
    problem: Problem, n_folds: int, repeats: int, groups: Codes | None
) -> tuple[list[Fold], str]:
    """Shuffled folds that keep the classes' shares and hold each group whole, and their name."""
    check_number("cv", n_folds, 2, whole=True)
    check_number("repeats", repeats, 1, whole=True)
    rows = np.zeros(len(problem.X))
    classes = encode_column("y", problem.y)[1] if problem.classifying else rows.astype(np.int32)
    units = len(rows) if groups is None else len(np.unique(groups))
    if units < 2:
        what = "rows" if groups is None else "groups"
        raise InputError(f"A comparison needs at least 2 {what}, and there is only 1.")
    n_folds = min(n_folds, units)
    stratified = problem.classifying and np.bincount(classes).max() >= n_folds
    plain, grouped = (StratifiedKFold, StratifiedGroupKFold) if stratified else (KFold, GroupKFold)
    folds = []
    for repeat in range(repeats):
        seed = stream(problem.seed, "folds", repeat)
        splitter = (plain if groups is None else grouped)(n_folds, shuffle=True, random_state=seed)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class|The number of unique")
            folds += [fold for fold in splitter.split(rows, classes, groups) if len(fold[1])]
    words = f"{n_folds}-fold {'stratified ' * bool(stratified)}cross-validation"
    words += f", repeated {repeats} times" * (repeats > 1)
    return folds, words + f", with each of {units:,} groups kept in one fold" * (groups is not None)


def given_folds(
    problem: Problem, cv: Any, groups: Codes | None, kept: Ints, n_given: int
) -> tuple[list[Fold], str]:
    """A splitter's folds, or a list of them by positions among all `n_given` rows."""
    if isinstance(cv, PredefinedSplit):  # it too counts the rows that have no target
        cv = cv.split()
    if hasattr(cv, "get_n_splits"):
        if getattr(cv, "random_state", 0) is None:
            cv = copy(cv)
            cv.random_state = stream(problem.seed, "folds")
        folds, maker = list(cv.split(problem.X, problem.y, groups)), type(cv).__name__
    else:
        place = np.full(n_given, -1)
        place[kept] = np.arange(len(kept))
        try:
            placed = [(place[np.asarray(train)], place[np.asarray(test)]) for train, test in cv]
        except TypeError, ValueError, IndexError:
            raise InputError(
                "cv must be a number, a splitter, or (train, test) pairs of row positions."
            ) from None
        folds, maker = [(train[train >= 0], test[test >= 0]) for train, test in placed], "the user"
    if len(folds) < 2:
        raise InputError(f"A paired test needs at least 2 splits, and cv gives {len(folds)}.")
    labels = np.arange(len(problem.X)) if groups is None else groups
    for train, test in folds:
        if len(train) == 0 or len(test) == 0:
            raise InputError("A split of cv has no training rows or no test rows.")
        if np.isin(labels[test], labels[train]).any():
            what = "row" if groups is None else "group"
            raise InputError(f"cv puts a {what} in both training and test rows, which would leak.")
    return folds, f"{counted(len(folds), 'split')} made by {maker}"
