"""The main job: which way of dealing with gaps is best for this table."""

from collections.abc import Collection, Hashable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from incomplete.errors import InputError, check_choice, check_number, unknown_name
from incomplete.experiments import catalogue
from incomplete.experiments.measures import as_scorer
from incomplete.experiments.result import Comparison
from incomplete.experiments.runs import Problem
from incomplete.experiments.store import Store
from incomplete.experiments.study import Progress, Study, given_folds, own_folds, scenarios_of
from incomplete.kernels import Codes
from incomplete.kernels.threads import check_n_jobs
from incomplete.table import as_frame, encode, encode_labelled
from incomplete.table.encoding import encode_column
from incomplete.table.target import as_series, is_quantity, labelled_rows, warn_of_another_order


def compare(
    X: Any,
    y: Any = None,
    *,
    imputers: Any = None,
    classifiers: Any = None,
    scoring: Any = None,
    cv: Any = 10,
    repeats: int = 1,
    groups: Any = None,
    rates: float | Sequence[float] | None = None,
    mechanisms: str | Sequence[str] | None = None,
    masks: int = 1,
    gaps_in: str = "both",
    drivers: Sequence[Hashable] | None = None,
    random_state: Any = 0,
    n_jobs: int | None = -1,
    cluster: Any = None,
    out: str | Path | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Cross-validate each treatment of gaps with each learner, and say which to use.

    Everything is fitted inside the training fold, an imputer once however many learners follow
    it. All methods share the folds and masks, and are scored on the same test rows. Each is
    tested against the best with Nadeau and Bengio's corrected t-test and Holm's adjustment.

    Parameters
    ----------
    X, y
        The table, and its classes or numeric target. Rows without a target are left out. Without
        `y`, imputers are compared on how they restore hidden cells.
    imputers
        The treatments, in place of the default ones: a list, or a dict by name. Each is a name
        in `TREATMENTS`, a scikit-learn imputer, a relation, or None for no imputation.
    classifiers
        The learners, likewise: names in `CLASSIFIERS` or `REGRESSORS`, or scikit-learn
        estimators. The baseline that ignores `X` is always added.
    scoring
        A scikit-learn scorer or its name. By default, balanced accuracy or R squared.
    cv, repeats
        A number of folds and how often to shuffle them; or a splitter, or a list of splits.
    groups
        A label for each row, or the name of the column that holds them, which is then no feature.
        Rows of one group stay in one fold.
    rates, mechanisms, masks, drivers
        Hide these shares of the known cells, by each mechanism, `masks` times: see `ampute`.
        A rate of 0 is the table as it is, and is the default. Without a target, or with
        `mechanisms`, `masks` or `gaps_in`, the default is 0.2.
    gaps_in
        Where cells are hidden: in "train" rows, "test" rows or "both".
    random_state
        The seed of folds, masks and methods. Adding a method changes no other method's scores.
    n_jobs, cluster
        The most processes to use, by default one a core; or a Dask scheduler's address or client.
    out
        A folder in which each finished run is kept at once, and found again by a later call with
        the same data, settings and versions.
    progress
        Called with the number of runs done, and the total.

    Examples
    --------
    >>> from incomplete import datasets
    >>> vote = datasets.load("vote")
    >>> result = compare(vote.X, vote.y, imputers=["none", "mean"], classifiers=["c45"], n_jobs=1)
    >>> result.recommended
    ('none', 'c45')

    References
    ----------
    Nadeau and Bengio (2003), Inference for the generalization error.
    """
    call = _call(locals())
    check_choice("gaps_in", gaps_in, ("both", "train", "test"))
    check_n_jobs(n_jobs)
    if rates is None:
        hiding = y is None or mechanisms is not None or masks != 1 or gaps_in != "both"
        rates = 0.2 if hiding else 0
    scenarios = scenarios_of(rates, "mcar" if mechanisms is None else mechanisms, masks)
    if drivers is not None and not any(each.mechanism == "mar" for each in scenarios):
        raise InputError("drivers are for the mechanism 'mar', at a rate above 0.")
    frame, codes = _without_groups(as_frame(X), groups)
    kept, target, scorer, classifying = np.arange(len(frame)), None, None, False
    if y is None:
        if classifiers is not None or scoring is not None:
            raise InputError("Learners and scores need a target.")
        if not any(each.rate for each in scenarios):
            raise InputError("Without a target, a rate above 0 is needed to have cells to restore.")
        size = catalogue.Size(len(frame), frame.size)
        methods, metric = catalogue.imputers_alone(imputers, size), "recovery"
    else:
        column = _apart_from(frame, y)
        warn_of_another_order(X, y)
        kept = np.flatnonzero(labelled_rows(column))
        target, classifying = _target(column.iloc[kept], catalogue.wants_classes(classifiers))
        size = catalogue.Size(len(kept), len(kept) * frame.shape[1])
        methods = catalogue.methods(imputers, classifiers, size, classifying)
        scoring = scoring or ("balanced_accuracy" if classifying else "r2")
        scorer, metric = as_scorer(scoring), _name_of(scoring)
    rows, codes = frame.iloc[kept], None if codes is None else codes[kept]
    named = None if drivers is None else (drivers,) if isinstance(drivers, str) else tuple(drivers)
    problem = Problem(rows, target, scorer, classifying, gaps_in, named, _seed(random_state))
    if isinstance(cv, Integral):
        most = max(2, len(rows) // 2) if scoring == "r2" else int(cv)  # one row has no R squared
        folds, splitting = own_folds(problem, min(int(cv), most), repeats, codes)
    elif repeats != 1:
        raise InputError("repeats goes with a number of folds. Give a repeated splitter instead.")
    else:
        folds, splitting = given_folds(problem, cv, codes, kept, len(frame))
    study = Study(
        problem, methods, folds, scenarios, metric, splitting, call, len(frame) - len(kept)
    )
    return Comparison(study, *study.run(Store(out), n_jobs, cluster, progress))


def _call(arguments: dict[str, Any]) -> str:
    """The call as Python, with the options that were changed and that results depend on."""
    words = ["X"] if arguments["y"] is None else ["X", "y"]
    for name, default in (compare.__kwdefaults__ or {}).items():
        text = " ".join(repr(arguments[name]).split())
        if name not in ("n_jobs", "cluster", "out", "progress") and text != repr(default):
            is_data = name in ("cv", "groups") and isinstance(arguments[name], Collection)
            words.append(f"{name}={name if is_data and len(text) > 40 else text}")
    return f"compare({', '.join(words)})"


def _without_groups(frame: pd.DataFrame, groups: Any) -> tuple[pd.DataFrame, Codes | None]:
    """The features, and each row's group as a code."""
    if groups is None:
        return frame, None
    if np.ndim(groups) == 0:
        if groups not in frame.columns:
            raise unknown_name("column", groups, frame.columns)
        frame, groups = as_frame(frame.drop(columns=groups)), frame[groups]
    if len(groups) != len(frame):
        raise InputError(f"X has {len(frame):,} rows, but groups has {len(groups):,}.")
    codes = encode_column("groups", pd.Series(groups))[1]
    if (codes < 0).any():
        raise InputError(f"The group is missing in {(codes < 0).sum():,} of the rows.")
    return frame, codes


def _apart_from(frame: pd.DataFrame, y: Any) -> pd.Series:
    """The target as a Series. Left among the features, it would give every method full marks."""
    if isinstance(y, str):
        raise InputError(f"y holds the target's values: give X.drop(columns={y!r}) and X[{y!r}].")
    column = as_series(y, len(frame))
    for name, feature in frame.items():
        if name == getattr(y, "name", None) and feature.equals(y):
            raise InputError(f"The target {name!r} is also in X, which would leak. Drop it from X.")
    return column


def _target(column: pd.Series, wants_classes: bool | None) -> tuple[pd.Series, bool]:
    """The target in a plain dtype that any estimator takes, and whether it holds classes."""
    table = encode(column.to_frame())
    if not is_quantity(column) if wants_classes is None else wants_classes:
        if table.attributes[0].is_numeric and is_quantity(column):
            raise InputError(
                f"The target {column.name!r} is numeric, but a classifier needs classes. Choose a "
                "regressor, or declare the target nominal."
            )
        target = encode_labelled(column.to_frame(), column)[1]
        return pd.Series(target.classes[target.codes], column.index, name=column.name), True
    if not table.attributes[0].is_numeric:
        raise InputError(
            f"The target {column.name!r} holds classes, but a regressor needs numbers."
        )
    return pd.Series(table.numbers[0], column.index, name=column.name), False


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        check_number("random_state", random_state, 0, whole=True)
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def _name_of(scoring: Any) -> str:
    if isinstance(scoring, str):
        return "R²" if scoring == "r2" else scoring.replace("neg_", "negated_").replace("_", " ")
    return str(getattr(scoring, "__name__", scoring))
