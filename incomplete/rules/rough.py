"""From the approximations of each class to voting rules: what LEM2 and MODLEM share."""

import warnings

import numpy as np

from incomplete.approximation.approximate import why_empty
from incomplete.approximation.crisp import Concepts, exactly
from incomplete.errors import DataWarning, InputError, counted, listing
from incomplete.kernels import Bools, Ragged
from incomplete.relations import Cells, Relation
from incomplete.relations.names import as_crisp
from incomplete.relations.neighbourhoods import Neighbourhoods
from incomplete.rules.blocks import Blocks
from incomplete.rules.covering import Search, cover
from incomplete.rules.voting import VotingModel
from incomplete.ruleset import Condition
from incomplete.table import Table, Target
from incomplete.table.gaps import MISSING

# A rule below both of these is mostly there to fit noise.
_WEAK_ROWS, _WEAK_SHARE = 8, 0.04


class CoveringModel(VotingModel):
    """Covers an approximation of each class with the rules that `_search` finds."""

    relation: Relation | str
    rules: str | float

    def _induce(self, table: Table, target: Target) -> None:
        relation = as_crisp(self.relation, type(self).__name__)
        search = self._search()
        kept, notes = informative_rows(table, relation)
        rows, classes = table.take(kept), target.take(kept)

        blocks = Blocks(rows, relation.on_attributes(rows, classes.codes))
        neighbourhoods = Neighbourhoods(relation, rows, blocks.parts)
        goals = goals_of(self.rules, Concepts(neighbourhoods, classes), rows, classes, notes)
        ids: dict[Condition, int] = {}
        premises, concluded, matched = [], [], []
        for k in range(target.n_classes):
            for tests, covered in cover(blocks, neighbourhoods, goals[:, k], search):
                premises.append([ids.setdefault(each, len(ids)) for each in blocks.premise(tests)])
                concluded.append(k)
                matched.append(np.bincount(classes.codes[covered], minlength=target.n_classes))

        counts = np.array(matched, float).reshape(-1, target.n_classes)
        strengths = counts[np.arange(len(counts)), concluded]
        least = np.minimum(_WEAK_ROWS, _WEAK_SHARE * classes.sizes[concluded])
        self._keep_voters(
            list(ids),
            Ragged.from_lists(premises),
            np.array(concluded, int)[:, None] == np.arange(target.n_classes),
            counts,
            (table, target, relation),
            f"{type(self).__name__.removesuffix('Classifier')} under {relation!r}",
            notes,
            weak=strengths < least if self.rules == "auto" else None,
        )

    def _search(self) -> Search:
        raise NotImplementedError


def goals_of(
    rules: str | float, concepts: Concepts, table: Table, target: Target, notes: list[str]
) -> Bools:
    """Rows x classes: the concept approximations that the rules describe. It may add a note."""
    if rules == "possible":
        return concepts.upper("concept")
    if rules not in ("auto", "certain"):
        if not (isinstance(rules, float | int) and 0 < rules <= 1):
            raise InputError(
                "rules must be 'auto', 'certain', 'possible' or a share above 0 and up to 1, "
                f"not {rules!r}."
            )
        return concepts.lower("concept", exactly(rules))
    lower = concepts.lower("concept")
    thin = lower.sum(axis=0) < target.sizes / 2
    if rules == "certain":
        for reason in why_empty(table, target, lower, concepts.reached):
            warnings.warn(reason, DataWarning, stacklevel=2)
            notes.append(reason)
    elif thin.any():
        lower[:, thin] = concepts.lower("concept", exactly(0.5))[:, thin]
        notes.append(
            f"Under half of the rows of {listing(target.classes[thin].tolist())} are certain, so "
            "those rules describe the rows where the class is probable."
        )
    return lower


def informative_rows(table: Table, relation: Relation) -> tuple[Bools, list[str]]:
    """Leave out rows with nothing known, unless a gap is a value. One such row is related to all
    others, and would leave no rule of another class certain."""
    blank = np.asarray(table.missing.all(axis=0))
    if blank.any() and not blank.all():
        a = int(table.known.any(axis=1).argmax())
        attribute, codes = table.attributes[a], table.codes[a]
        gap = Cells(attribute, np.array([MISSING], np.int32), codes)
        values = Cells(attribute, codes, codes)
        if np.all(relation.relates(gap, values) | ~values.known):
            rows = counted(int(blank.sum()), "row")
            return ~blank, [
                f"Left out {rows} with nothing known, which no rule can tell from others."
            ]
    return np.ones(table.n_rows, np.bool_), []
