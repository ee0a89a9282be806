"""What the two classifiers whose rules give points share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from sklearn.utils import check_random_state

from incomplete.errors import InputError, check_number, unknown_name
from incomplete.kernels import Codes, Floats
from incomplete.relations import Relation
from incomplete.relations.names import as_crisp
from incomplete.rules.model import RuleModel
from incomplete.rules.scoring.bins import Binned, bin_table
from incomplete.rules.scoring.points import add_points
from incomplete.ruleset import RuleSet
from incomplete.ruleset.matching import every_row
from incomplete.table import Table, Target
from incomplete.table.gaps import GAP_CODES, MISSING

ClassWeight = Mapping[Any, float] | Literal["balanced"] | None


class Training(NamedTuple):
    """What a fit starts from."""

    table: Table
    target: Target
    relation: Relation
    binned: Binned
    class_weights: Floats
    rng: np.random.Generator


class ScoringModel(RuleModel):
    """Every rule that matches a row adds one of its measures to its class's total."""

    relation: Relation | str
    class_weight: ClassWeight
    random_state: Any
    rule_classes_: Codes  # the position in `classes_` of each rule's conclusion

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the rules. Rows without a class are left out.

        Sample weights that are all whole numbers count rows: a weight of 3 is three equal rows.
        Any others are relative, so their scale does not matter.
        """
        return self._fit_table(*self._encode_labelled(X, y, sample_weight))

    def _fit_table(self, table: Table, target: Target) -> Self:
        self._check_parameters()
        relation = as_crisp(self.relation, type(self).__name__)
        binned = bin_table(table, target, relation)
        class_weights = _class_weights(self.class_weight, target)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        self.attributes_, self.classes_ = table.attributes, target.classes
        self._learn(Training(table, target, relation, binned, class_weights, rng))
        return self

    def _check_parameters(self) -> None:
        raise NotImplementedError

    def _learn(self, training: Training) -> None:
        raise NotImplementedError

    def _keep_scorers(self, rules: RuleSet, table: Table, relation: Relation) -> None:
        """Keep the rules, adding a note on what gaps do."""
        self._keep_rules(rules, table, relation)
        passing = self.passing_gaps_.sum(axis=0) > 0
        kinds = [repr(gap) for gap, code in GAP_CODES.items() if passing[code]]
        if passing[MISSING]:
            failing = [repr(gap) for gap, code in GAP_CODES.items() if not passing[code]]
            note = (
                f"A missing cell passes any condition on its value; {' or '.join(failing)} fails."
            )
        elif kinds:
            note = f"A missing cell passes no condition on its value; {' or '.join(kinds)} passes."
        else:
            note = "A missing cell passes no condition on its value, not even != or 'not in'."
        self.rules_ = replace(rules, notes=(*rules.notes, note))

    def _totals(self, table: Table, measure: str) -> Floats:
        """Rows x classes: the sums of a measure over the rules that match."""
        amounts = self.rules_.measures[measure].to_numpy(np.float64, copy=True)
        premises = self.rules_.premises
        totals = np.zeros((table.n_rows, len(self.classes_)))
        for rows, blocks in self._blocks(table):
            everyone = every_row(rows.stop - rows.start)
            add_points(premises, self.rule_classes_, amounts, blocks, everyone, totals[rows])
        return totals


def _class_weights(class_weight: ClassWeight, target: Target) -> Floats:
    """Each class's weight, scaled so that the rows weigh as much in all as before."""
    sizes = target.sizes
    if class_weight is None:
        return np.ones(target.n_classes)
    if isinstance(class_weight, str) and class_weight == "balanced":
        weights = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 0)
    elif isinstance(class_weight, Mapping):
        # A fold may lack a rare class, so a strange key is a fault only if a class has no weight.
        complete = all(label in class_weight for label in target.labels)
        for label, weight in class_weight.items():
            check_number(f"The class_weight of {label!r}", weight, 0, 1e100)
            if label not in target.declared and not complete:
                raise unknown_name("class", label, target.labels)
        weights = np.array([class_weight.get(label, 1) for label in target.labels], np.float64)
    else:
        raise InputError(f"class_weight must be None, 'balanced' or a dict, not {class_weight!r}.")
    if not weights @ sizes > 0:
        raise InputError("Every class_weight is zero, so there is nothing to learn from.")
    return weights * (sizes.sum() / (weights @ sizes))
