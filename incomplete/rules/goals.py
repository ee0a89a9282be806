"""Which rows the rough-set learners describe: an approximation of each class."""

import warnings

import numpy as np

from incomplete.approximation.approximate import why_empty
from incomplete.approximation.crisp import Concepts, exactly
from incomplete.errors import DataWarning, InputError, counted, listing
from incomplete.kernels import Bools
from incomplete.relations import Cells, Relation
from incomplete.table import Table, Target
from incomplete.table.gaps import MISSING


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
