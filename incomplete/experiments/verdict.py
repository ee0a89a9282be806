"""A comparison in words: the verdict, its caveats, and a paragraph for a paper."""

import numpy as np
import pandas as pd

from incomplete.errors import counted
from incomplete.experiments.statistics import DECIMALS
from incomplete.experiments.store import versions
from incomplete.experiments.study import Study
from incomplete.report.wording import figure, joined, method_name, method_names, names_among, some
from incomplete.table import encode

_PLACES = {"both": "training and test rows", "train": "training rows", "test": "test rows"}


def recommend(study: Study, summary: pd.DataFrame) -> pd.Series:
    """Of the methods that show no sign of being worse, the top one among those of least effort.

    A tie is not enough, as erratic scores tie easily. Even the unadjusted interval must reach the
    best, and the score must be above that of every method found to be worse.
    """
    ranked = _contenders(study, summary)
    worse = (ranked["standing"] == "worse").cummax()
    sound = ~worse & ~(ranked["difference_high"].round(DECIMALS) < 0)
    sound.iloc[0] = True
    tied: pd.DataFrame = ranked[sound]
    efforts = [study.methods.treatments[name].effort for name in tied["treatment"]]
    return tied.iloc[int(np.argmin(efforts))]


def verdict(study: Study, summary: pd.DataFrame) -> tuple[str, str, str]:
    """What to use, what ties with it, and what to avoid."""
    chosen, ranked = recommend(study, summary), _contenders(study, summary)
    others = ranked.drop(index=chosen.name)
    return _use(study, summary, chosen), _ties(chosen, others), _avoid(summary, others)


def _contenders(study: Study, summary: pd.DataFrame) -> pd.DataFrame:
    """The methods that have a score, less the baseline."""
    return summary[summary["score"].notna() & ~_is_baseline(study, summary)]


def _is_baseline(study: Study, summary: pd.DataFrame) -> pd.Series:
    pairs = zip(summary["treatment"], summary["classifier"], strict=True)
    return pd.Series([pair == study.methods.baseline for pair in pairs], summary.index)


def _use(study: Study, summary: pd.DataFrame, chosen: pd.Series) -> str:
    best, name = summary.iloc[0], method_name(chosen["treatment"], chosen["classifier"])
    score = f"{study.metric} {figure(chosen['score'])}"
    if study.methods.treatments[chosen["treatment"]].effort == 0:
        score = f"no imputation; {score}"
    baseline = summary[_is_baseline(study, summary)]
    if len(baseline) and baseline["standing"].iloc[0] in ("best", "identical", "tie"):
        return (
            f"Not even the top score is detectably better than always answering with the "
            f"{baseline['classifier'].iloc[0]} ({figure(baseline['score'].iloc[0])}); "
            f"if one is needed, use {name} ({score})."
        )
    if chosen["standing"] == "best":
        return f"Use {name} ({score}), which has the top score."
    top = method_name(best["treatment"], best["classifier"])
    if chosen["standing"] == "identical":
        return f"Use {name} ({score}): it is identical to {top} in every fold, and simpler."
    return (
        f"Use {name} ({score}): there is no detectable difference from the top score "
        f"({top}, {figure(best['score'])}), so take the simplest treatment."
    )


def _ties(chosen: pd.Series, others: pd.DataFrame) -> str:
    tied = others[others["standing"] != "worse"]
    if tied.empty:
        return "No other method ties with it."
    same = tied["standing"].isin(["best", "identical"]).all() and chosen["standing"] != "tie"
    alike = "is identical to" if same else "ties with"
    if len(tied) == len(others) > 1:
        return f"It {alike} all {len(tied)} other methods that ran: no detectable difference."
    return f"It {alike} {some(method_names(tied))}."


def _avoid(summary: pd.DataFrame, others: pd.DataFrame) -> str:
    worse = others[others["standing"] == "worse"][::-1]
    failed = summary[summary["standing"] == "failed"]
    parts = [
        f"{names_among(rows, summary)} ({why})"
        for rows, why in ((worse, "detectably worse"), (failed, "failed"))
        if len(rows)
    ]
    return f"Avoid {'; and '.join(parts)}." if parts else "No method is shown to be worth avoiding."


def caveats(study: Study, scores: pd.DataFrame, distribution: pd.DataFrame) -> list[str]:
    found = [
        "The top score is optimistic, since it was picked on these same folds. "
        "A tie means that these folds cannot tell two methods apart, not that they are equal."
    ]
    if len(study.masks[["mechanism", "rate"]].drop_duplicates()) > 1:
        found.append("Scores are averaged over the rates and mechanisms.")
    if not study.masks["rate"].any() and not encode(study.problem.X).missing.any():
        found.append("The table has no gaps to treat. Give a rate, to hide some cells.")
    found += _thin_folds(study, scores)
    if study.problem.y is None and len(distribution):
        closest = distribution.groupby("treatment")["energy_distance"].mean().idxmin()
        found.append(f"Recovery favours averages. The distribution is best kept by {closest}.")
    if study.n_unlabelled:
        found.append(f"Left out: {counted(study.n_unlabelled, 'row')} without a target.")
    if study.methods.left_out:
        (n_rows, n_columns), slow = study.problem.X.shape, joined(study.methods.left_out)
        found.append(
            f"Left out as slow on {n_rows:,} rows x {n_columns:,} columns, unless named: {slow}."
        )
    return found


def _thin_folds(study: Study, scores: pd.DataFrame) -> list[str]:
    """What to know where test folds lack a class, or a score."""
    found, y, n_folds = [], study.problem.y, len(study.folds)
    if study.problem.classifying:
        n_classes = y.nunique()
        if lacking := sum(y.iloc[test].nunique() < n_classes for _, test in study.folds):
            found.append(
                f"A class is absent from the test rows of {lacking} of the {n_folds} folds, which "
                "are scored without it. That can raise every score, so read them against the "
                "baseline's."
            )
    if unscored := n_folds - scores["fold"][scores["score"].notna()].nunique():
        found.append(f"Left out: {counted(unscored, 'fold')} whose {study.metric} is undefined.")
    return found


def methods_paragraph(study: Study) -> str:
    problem, (treatments, learners, baseline, _) = study.problem, study.methods
    names = dict.fromkeys(name for followers in learners.values() for name in followers)
    table = f"{counted(len(problem.X), 'row')} and {counted(problem.X.shape[1], 'column')}"
    sentences = [f"We compared the treatments of missing values {joined(treatments)} on {table}."]
    if baseline:
        sentences.append(
            f"The target was {problem.y.name}, and each treatment was followed by those of the "
            f"learners {joined(name for name in names if name != baseline[1])} that it suits; "
            f"always answering with the {baseline[1]} was the baseline."
        )
    sentences += _hiding(study)
    software = f"incomplete {versions().get('incomplete', '')}".strip()
    sentences.append(
        f"Methods were scored by {study.metric} in {study.splitting}. Every treatment and learner "
        "was fitted on the training rows of a fold alone, and all were scored on the same test "
        "rows. Each method was compared with the top-scoring one by a paired t-test on "
        f"{len(study.folds)} folds, with the variance correction of Nadeau and Bengio (2003) and "
        "Holm's adjustment, at the 5% level; intervals are at 95% and are not adjusted. "
        f"The software was {software}, with seed {problem.seed}."
    )
    return " ".join(sentences)


def _hiding(study: Study) -> list[str]:
    masks = study.masks[study.masks["rate"] > 0]
    if masks.empty:
        return []
    rates = joined(f"{100 * rate:g}%" for rate in study.masks["rate"].unique())
    mechanisms = joined(
        name if name == "block" else name.upper() for name in masks["mechanism"].unique()
    )
    return [
        f"On top of the table's own gaps, {rates} of the known cells were hidden in the "
        f"{_PLACES[study.problem.gaps_in]} ({mechanisms}; "
        f"{counted(masks['mask'].nunique(), 'mask')} each, shared by all methods). "
        "Scores were averaged over these within each fold."
    ]
