"""From a row a run to a row a method, with each method tested against the best."""

from typing import Any

import numpy as np
import pandas as pd

from incomplete.experiments.statistics import ALPHA, DECIMALS, corrected_t, holm
from incomplete.kernels import Floats

METHOD = ["treatment", "classifier"]
SCENARIO = ["mechanism", "rate"]
PREDICTION = ["score_incomplete", "coverage", "matched", "rules"]
FILLING = ["recovery", "scaled_rmse", "wrong_categories", "energy_distance"]


def scores_of(records: list[dict[str, Any]]) -> pd.DataFrame:
    numbers = ["score", *PREDICTION, *FILLING, "seconds"]
    scores = pd.DataFrame(records, columns=[*METHOD, *SCENARIO, "mask", "fold", *numbers, "error"])
    scores["error"] = [record.get("error", "") for record in records]
    return scores.astype(dict.fromkeys(numbers, np.float64))


def summarise(scores: pd.DataFrame, test_to_train: float) -> pd.DataFrame:
    """A row a method, the best first.

    Masks and rates reuse the same rows, so they are averaged within a fold and add nothing to J.
    A method that failed anywhere has no score, since it was not scored on the same rows.
    """
    methods = scores.groupby(METHOD, sort=False)
    failed = scores[scores["error"] != ""].groupby(METHOD)["error"]
    rest = methods[[*PREDICTION, "seconds"]].mean()
    rest["failures"] = failed.size().reindex(rest.index, fill_value=0)
    rest["error"] = failed.first().reindex(rest.index, fill_value="")
    by_fold = scores.groupby([*METHOD, "fold"])["score"].mean().unstack().reindex(rest.index)
    values = np.where(rest[["failures"]] > 0, np.nan, by_fold)
    summary = _against_the_best(values, test_to_train).set_axis(rest.index).join(rest)
    order = np.argsort(-summary["score"].to_numpy().round(DECIMALS), kind="stable")
    return summary.iloc[order].reset_index()


def summarise_apart(scores: pd.DataFrame, test_to_train: float) -> pd.DataFrame:
    """`summarise` for each mechanism and rate."""
    parts = {
        scenario: summarise(part, test_to_train)
        for scenario, part in scores.groupby(SCENARIO, sort=False)
    }
    return pd.concat(parts, names=SCENARIO).reset_index(SCENARIO).reset_index(drop=True)


def filling(scores: pd.DataFrame, measures: list[str]) -> pd.DataFrame:
    """The mean of some measures for each imputer, mechanism and rate."""
    keys = [*SCENARIO, "treatment"]
    once = scores.drop_duplicates([*keys, "mask", "fold"])  # each learner's run repeats them
    means = once.groupby(keys, sort=False)[measures].mean()
    return means.dropna(how="all").reset_index()


def _against_the_best(values: Floats, test_to_train: float) -> pd.DataFrame:
    """Methods x folds in; each method's interval, and its paired difference from the best, out."""
    own = np.array([corrected_t(each, test_to_train) for each in values])
    best = int(np.nan_to_num(own[:, 0].round(DECIMALS), nan=-np.inf).argmax())
    differences = values - values[best]
    paired = np.array([corrected_t(each, test_to_train) for each in differences])
    identical = ~np.nan_to_num(differences).round(DECIMALS).any(axis=1)
    paired[best, 3] = np.nan
    p_values = holm(paired[:, 3])
    standing = np.select(
        [np.isnan(own[:, 0]), np.arange(len(values)) == best, identical, p_values < ALPHA],
        ["failed", "best", "identical", "worse"],
        "tie",
    )
    names = ["score", "low", "high", "difference", "difference_low", "difference_high"]
    frame = pd.DataFrame(np.hstack([own[:, :3], paired[:, :3]]), columns=names)
    return frame.assign(p_value=p_values, standing=standing)
