"""Many randomised coverings that vote, for when accuracy comes first."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from incomplete.errors import check_number, counted
from incomplete.kernels import Floats, Ragged
from incomplete.relations import Relation
from incomplete.rules.scoring.bins import Binned
from incomplete.rules.scoring.forest import Forest, calibrated, grow_forest
from incomplete.rules.scoring.model import ClassWeight, ScoringModel, Training
from incomplete.ruleset import OneOf, RuleSet
from incomplete.table import Table, Target


class RuleForestClassifier(ScoringModel):
    """Bagged coverings. Every rule that matches a row votes for its class.

    Each covering takes a random 70% of the rows. For each class it picks a row that no rule covers
    yet, and grows a rule round it from conditions drawn at random, until no row of another class
    matches. A rule's vote is its precision on those rows. The rows left out then set how sharply
    votes turn into probabilities, and measure the importance of the columns. On a table of over
    3,000 rows, smaller bags are tried first, and are used if they predict about as well.

    Parameters
    ----------
    relation : Relation or str
        What a gap means, as for `RuleClassifier`.
    n_estimators : int
        The number of coverings.
    max_length : int
        The most conditions in a rule.
    class_weight : dict, "balanced" or None
        Multiplies each class's probability. The rules stay the same.
    n_jobs : int or None
        Threads that grow coverings. The result does not depend on it.
    random_state : int, RandomState or None
        The default gives the same forest every time.

    Attributes
    ----------
    rules_ : RuleSet
        The rules of all the coverings, each with its `vote`.
    feature_importances_ : ndarray
        Each column's share of what the conditions gain on rows that they were not grown on. A
        column of noise gets about 0, however many values it has.

    Examples
    --------
    >>> X = pd.DataFrame({"dose": [1, 2, 3, 7, 8, 9] * 4, "ward": ["a", "b"] * 12})
    >>> model = RuleForestClassifier().fit(X, (["ill"] * 3 + ["well"] * 3) * 4)
    >>> model.predict(pd.DataFrame({"dose": [2, 8], "ward": [None, "a"]})).tolist()
    ['ill', 'well']
    >>> model.importances().index.tolist()
    ['dose', 'ward']
    """

    feature_importances_: Floats
    class_shares_: Floats
    class_weights_: Floats
    sharpness_: float

    def __init__(
        self,
        relation: Relation | str = "indiscernibility",
        *,
        n_estimators: int = 200,
        max_length: int = 20,
        class_weight: ClassWeight = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ):
        self.relation = relation
        self.n_estimators = n_estimators
        self.max_length = max_length
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state

    def importances(self) -> pd.Series:
        """`feature_importances_` by column name, the largest first."""
        check_is_fitted(self)
        names = [attribute.name for attribute in self.attributes_]
        shares = pd.Series(self.feature_importances_, names, name="importance")
        return shares.sort_values(ascending=False, kind="stable")

    def _check_parameters(self) -> None:
        check_number("n_estimators", self.n_estimators, 1, 100_000, whole=True)
        check_number("max_length", self.max_length, 1, 1000, whole=True)

    def _learn(self, training: Training) -> None:
        table, target, relation, binned, class_weights, rng = training
        forest = grow_forest(binned, self.n_estimators, int(self.max_length), rng, self.n_jobs)
        self.rule_classes_, self.class_weights_ = forest.classes, class_weights
        self.class_shares_, self.sharpness_ = forest.class_shares, forest.sharpness
        self.feature_importances_ = forest.importances
        title = f"{counted(self.n_estimators, 'covering')} under {relation!r}"
        self._keep_scorers(_as_rules(forest, binned, target, title), table, relation)

    def _probabilities(self, table: Table) -> Floats:
        totals = self._totals(table, "vote")
        odds = calibrated(totals, self.class_shares_, self.sharpness_) * self.class_weights_
        return odds / odds.sum(axis=1, keepdims=True)


def _as_rules(forest: Forest, binned: Binned, target: Target, title: str) -> RuleSet:
    columns, passes = forest.vocabulary.columns, forest.vocabulary.passes
    used = np.bincount(forest.premises.items, minlength=len(columns)) > 0
    tests = [binned.columns[columns[c]].condition(passes[c]) for c in np.flatnonzero(used)]
    renumbered = (np.cumsum(used) - 1).astype(np.int32)
    return RuleSet(
        (*tests, *(OneOf(target.name, (label,)) for label in target.labels)),
        Ragged(forest.premises.offsets, renumbered[forest.premises.items]),
        Ragged(np.arange(len(forest.classes) + 1), len(tests) + forest.classes),
        pd.DataFrame({"vote": forest.votes}),
        title,
        ("vote",),
        ("Every rule that matches adds its vote to its class.",),
    )
