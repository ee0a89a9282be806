"""The default learner: a scorecard of a few short rules."""

from collections import defaultdict
from math import log
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from incomplete.errors import check_number
from incomplete.kernels import Floats, Ints
from incomplete.relations import Relation
from incomplete.rules.scoring.bins import Binned
from incomplete.rules.scoring.boxes import Search
from incomplete.rules.scoring.model import ClassWeight, ScoringModel, Training
from incomplete.rules.scoring.scorecard import Scorecard
from incomplete.rules.scoring.variants import lessons, sharpened
from incomplete.ruleset import Condition, OneOf, RuleSet, sql
from incomplete.table import Table, Target
from incomplete.table.attribute import show
from incomplete.table.gaps import MISSING

POINTS_TO_DOUBLE = 5  # a lead of so many points doubles the odds


class RuleClassifier(ScoringModel):
    """A scorecard: a few short rules, each of which gives whole points to one class.

    Each class starts with its `base_points_`, every rule that matches adds its points, and the
    highest total wins; a tie goes to the first of `classes_`. A lead of 5 points doubles the
    odds, which gives `predict_proba`. The printed `rules_` are the whole model.

    Rules are added one at a time to lower the log loss, while they pay for their length. A table
    of under 4,000 rows is first topped up with variants of its rows, labelled by a rule forest,
    so that the choice of rules rests on more than the luck of a small sample.

    Parameters
    ----------
    relation : Relation or str
        What a gap means. Under "indiscernibility" it passes no condition on a value, and a rule
        may say `is missing` or `is known`. Under "similarity" it passes none and is never
        tested. Under "tolerance" it passes all.
    max_rules : int or None
        The most rules. None allows 12, and 2 more for each class.
    max_length : int
        The most conditions in a rule, each on a column of its own.
    penalty : float
        Scales what a rule and a condition must gain to be kept. More gives fewer, shorter rules.
    class_weight : dict, "balanced" or None
        Multiplies the weight of each class's rows, and so its probability.
    random_state : int, RandomState or None
        Seeds the variants. The default gives the same rules every time.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"dose": [1, 2, 3, 4, 6, 7, None, None] * 5})
    >>> model = RuleClassifier().fit(X, (["well"] * 6 + ["ill"] * 2) * 5)
    >>> print(model.rules_[0])
    IF dose is missing THEN class = ill
    >>> model.predict(pd.DataFrame({"dose": [5, None]})).tolist()
    ['well', 'ill']

    Notes
    -----
    The method is this library's own. It joins two known ideas: boosting of rules, as in
    Dembczynski, Kotlowski and Slowinski's rule ensembles, and learning from a forest's labels on
    made-up rows.
    """

    base_points_: Ints

    def __init__(
        self,
        relation: Relation | str = "indiscernibility",
        *,
        max_rules: int | None = None,
        max_length: int = 5,
        penalty: float = 1.0,
        class_weight: ClassWeight = None,
        random_state: Any = 0,
    ):
        self.relation = relation
        self.max_rules = max_rules
        self.max_length = max_length
        self.penalty = penalty
        self.class_weight = class_weight
        self.random_state = random_state

    def points(self, X: Any) -> Ints:
        """Rows x classes: the totals, as one would add them up by hand."""
        return self._points(self._encode_new(X))

    def to_sql(self, table: str = "data") -> str:
        """A query that adds the column `prediction` to `table`, in which NULL is a missing cell."""
        check_is_fitted(self)
        rules = self.rules_
        lenient = self.passing_gaps_[:, MISSING].tolist()
        totals = [[f"{base:d}"] for base in self.base_points_]
        for rule, (k, points) in enumerate(
            zip(self.rule_classes_, rules.measures["points"], strict=True)
        ):
            tests = (sql.passes(rules.conditions[c], lenient[c]) for c in rules.premises.at(rule))
            totals[k].append(f"CASE WHEN {sql.all_of(tests)} THEN {points:d} ELSE 0 END")
        classes = (
            f"SELECT {sql.literal(label)} AS label, {k} AS place, "
            + "\n      + ".join(totals[k])
            + " AS points"
            for k, label in enumerate(self.classes_.tolist())
        )
        return (
            f"SELECT {sql.ROWS}.*, (\n  SELECT totals.label FROM (\n    "
            + "\n    UNION ALL\n    ".join(classes)
            + "\n  ) AS totals ORDER BY totals.points DESC, totals.place LIMIT 1\n) AS prediction\n"
            f"FROM {sql.identifier(table)} AS {sql.ROWS}\n"
        )

    def _check_parameters(self) -> None:
        if self.max_rules is not None:
            check_number("max_rules", self.max_rules, 1, whole=True)
        check_number("max_length", self.max_length, 1, whole=True)
        check_number("penalty", self.penalty, 0, 1e6)

    def _learn(self, training: Training) -> None:
        table, target, relation, binned, class_weights, rng = training
        cells, wanted = lessons(binned, rng)
        search = Search(cells, binned.layout, min(int(self.max_length), table.n_attributes))
        wanted *= class_weights[:, None]
        card = Scorecard(search, sharpened(wanted), self.penalty)
        card.choose_rules(self.max_rules or 12 + 2 * target.n_classes)
        card.weigh_rules(wanted)

        rules = self._round(card, binned, target, f"a scorecard under {relation!r}")
        self._keep_scorers(rules.count_rows(table, target.as_table()), table, relation)

    def _round(self, card: Scorecard, binned: Binned, target: Target, title: str) -> RuleSet:
        """The fitted terms as rules with whole points, by class and then by points."""
        scale = POINTS_TO_DOUBLE / log(2)
        found: dict[tuple[int, tuple[Condition, ...]], float] = defaultdict(float)
        for term in card.terms:
            premise = (binned.columns[a].condition(term.box.passes[a]) for a in term.box.columns)
            found[term.k, tuple(premise)] += term.weight * scale
        kept = [rule for rule in found if round(found[rule])]
        kept.sort(key=lambda rule: (rule[0], -found[rule]))
        self.rule_classes_ = np.array([k for k, _ in kept], np.int32)
        self.base_points_ = np.rint((card.bases - card.bases.min()) * scale).astype(np.int64)
        return RuleSet.from_rules(
            (premise for _, premise in kept),
            ([OneOf(target.name, (target.labels[k],))] for k, _ in kept),
            {"points": np.array([round(found[rule]) for rule in kept], np.int64)},
            title=title,
            shown=("points",),
            notes=self._instructions(target),
        )

    def _instructions(self, target: Target) -> tuple[str, ...]:
        starts = zip(map(show, target.labels), self.base_points_.tolist(), strict=True)
        return (
            f"Start with these points: {', '.join(f'{label} {n}' for label, n in starts)}.",
            "Add the points of every rule that matches. The highest total wins; on a tie, the "
            "class named first above.",
            f"A lead of {POINTS_TO_DOUBLE} points doubles the odds.",
        )

    def _points(self, table: Table) -> Ints:
        return self._totals(table, "points").astype(np.int64) + self.base_points_

    def _probabilities(self, table: Table) -> Floats:
        points = self._points(table)
        odds = np.exp2((points - points.max(axis=1, keepdims=True)) / POINTS_TO_DOUBLE)
        return odds / odds.sum(axis=1, keepdims=True)
