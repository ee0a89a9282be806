"""The imputers by the short names that commands and studies use."""

from collections.abc import Callable
from functools import partial
from typing import Any

from incomplete.errors import unknown_name
from incomplete.imputation.chained import ChainedImputer, RegressionImputer
from incomplete.imputation.constant import ConstantImputer
from incomplete.imputation.donors import ClosestFitImputer, HotDeckImputer, KNNImputer
from incomplete.imputation.em import EMImputer
from incomplete.imputation.engine import Imputer
from incomplete.imputation.forest import ForestImputer
from incomplete.imputation.statistic import StatisticImputer
from incomplete.imputation.tolerance import ToleranceImputer
from incomplete.imputation.tree import TreeImputer

IMPUTERS: dict[str, Callable[[], Imputer]] = {
    "constant": ConstantImputer,
    "mean": StatisticImputer,
    "median": partial(StatisticImputer, "median"),
    "mode": partial(StatisticImputer, "mode"),
    "class-mean": partial(StatisticImputer, by_class=True),
    "knn": KNNImputer,
    "closest-fit": ClosestFitImputer,
    "class-closest-fit": partial(ClosestFitImputer, by_class=True),
    "hot-deck": HotDeckImputer,
    "tolerance": ToleranceImputer,
    "tree": TreeImputer,
    "regression": RegressionImputer,
    "stochastic-regression": partial(RegressionImputer, stochastic=True),
    "em": EMImputer,
    "chained": ChainedImputer,
    "forest": ForestImputer,
}


def make_imputer(name: str, random_state: Any = None, n_jobs: int | None = None) -> Imputer:
    """A new imputer from `IMPUTERS`, with those of the two settings that it takes."""
    if name not in IMPUTERS:
        raise unknown_name("imputer", name, IMPUTERS)
    imputer = IMPUTERS[name]()
    settings = {"random_state": random_state, "n_jobs": n_jobs}
    imputer.set_params(**{key: settings[key] for key in settings.keys() & imputer.get_params()})
    return imputer
