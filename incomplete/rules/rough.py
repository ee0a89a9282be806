"""From the approximations of each class to voting rules: what LEM2 and MODLEM share."""

import warnings
from typing import Any, Self

import numpy as np

from incomplete.approximation.approximate import why_empty
from incomplete.approximation.crisp import Concepts, exactly
from incomplete.errors import DataWarning, InputError, counted, listing
from incomplete.kernels import Bools
from incomplete.relations import Cells, Relation
from incomplete.relations.names import as_crisp
from incomplete.relations.neighbourhoods import Neighbourhoods
from incomplete.rules.blocks import Blocks
from incomplete.rules.covering import Grow, cover
from incomplete.rules.voting import VotingModel
from incomplete.table import Table, Target
from incomplete.table.gaps import MISSING


class CoveringModel(VotingModel):
    """Covers an approximation of each class with the rules that `_grower` finds."""

    relation: Relation | str
    rules: str | float

    def fit(self, X: Any, y: Any) -> Self:
        """Induce the rules. Rows without a class are left out."""
        relation = as_crisp(self.relation, type(self).__name__)
        grow = self._grower()
        table, target = self._encode_labelled(X, y)
        kept, notes = informative_rows(table, relation)
        rows, classes = table.take(kept), target.take(kept)

        blocks = Blocks(rows, relation.on_attributes(rows, classes.codes))
        neighbourhoods = Neighbourhoods(relation, rows, blocks.parts)
        goals = self._goals(Concepts(neighbourhoods, classes), rows, classes, notes)
        premises, concluded, matched = [], [], []
        for k in range(target.n_classes):
            for tests, covered in cover(blocks, neighbourhoods, goals[:, k], grow):
                premises.append(blocks.premise(tests))
                concluded.append(k)
                matched.append(np.bincount(classes.codes[covered], minlength=target.n_classes))

        self._keep_voters(
            premises,
            np.array(concluded, int)[:, None] == np.arange(target.n_classes),
            np.array(matched, float).reshape(-1, target.n_classes),
            (table, target, relation),
            f"{type(self).__name__.removesuffix('Classifier')} under {relation!r}",
            notes,
        )
        return self

    def _grower(self) -> Grow:
        raise NotImplementedError

    def _goals(self, concepts: Concepts, table: Table, target: Target, notes: list[str]) -> Bools:
        """Rows x classes: the concept approximations to cover."""
        if self.rules == "possible":
            return concepts.upper("concept")
        if self.rules not in ("auto", "certain"):
            if not (isinstance(self.rules, float | int) and 0 < self.rules <= 1):
                raise InputError(
                    "rules must be 'auto', 'certain', 'possible' or a share above 0 and up to 1, "
                    f"not {self.rules!r}."
                )
            return concepts.lower("concept", exactly(self.rules))
        lower = concepts.lower("concept")
        if self.rules == "certain":
            for reason in why_empty(table, target, lower, concepts.counts > 0):
                warnings.warn(reason, DataWarning, stacklevel=3)
                notes.append(reason)
            return lower
        thin = lower.sum(axis=0) < THIN * target.sizes
        if thin.any():
            lower[:, thin] = concepts.lower("concept", exactly(ALPHA))[:, thin]
            notes.append(
                f"Under half of the rows of {listing(target.classes[thin].tolist())} are certain, so "
                "those rules describe the rows where the class is probable."
            )
        return lower


THIN = 0.5
ALPHA = 0.5


def informative_rows(table: Table, relation: Relation) -> tuple[Bools, list[str]]:
    """Leave out rows with nothing known, unless a gap is a value. One such row is related to all
    others, and would leave no rule of another class certain."""
    blank = table.missing.all(axis=0)
    if blank.any() and not blank.all():
        a = int(table.known.any(axis=1).argmax())
        attribute, codes = table.attributes[a], table.codes[a]
        gap, values = (Cells(attribute, each, codes) for each in (np.int32([MISSING]), codes))
        if np.all(relation.relates(gap, values) | ~values.known):
            rows = counted(int(blank.sum()), "row")
            return ~blank, [
                f"Left out {rows} with nothing known, which no rule can tell from others."
            ]
    return np.ones(table.n_rows, np.bool_), []
