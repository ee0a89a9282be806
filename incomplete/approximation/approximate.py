"""Lower and upper approximations of the classes, under any relation."""

import warnings
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from incomplete.approximation.crisp import KINDS, Concepts, exactly
from incomplete.approximation.graded import graded_approximations
from incomplete.errors import DataWarning, InputError, check_choice, check_number, counted, listing
from incomplete.kernels import Bools
from incomplete.relations import Relation
from incomplete.relations.names import as_relation
from incomplete.table import Table, Target, encode_labelled


@dataclass(frozen=True, eq=False, repr=False)
class Approximation:
    """`lower` and `upper` are rows x classes: booleans, or degrees under a graded relation."""

    lower: pd.DataFrame
    upper: pd.DataFrame
    relation: Relation
    notes: tuple[str, ...]
    _reached: Bools = field(repr=False)  # the classes in each row's neighbourhood

    @property
    def boundary(self) -> pd.DataFrame:
        """The rows that may belong to a class but need not."""
        if self.relation.graded:
            return self.upper - self.lower
        return self.upper & ~self.lower

    @property
    def positive_region(self) -> pd.Series:
        """The rows in some lower approximation."""
        return self.lower.max(axis=1)

    @property
    def quality(self) -> float:
        """The positive region's share of the rows."""
        return float(self.positive_region.mean())

    @property
    def accuracy(self) -> pd.Series:
        """For each class, the size of its lower approximation over that of its upper one."""
        return (self.lower.sum() / self.upper.sum()).fillna(0.0)

    @property
    def generalised_decisions(self) -> pd.Series:
        """For each row, the set of classes in its neighbourhood."""
        patterns, which = np.unique(self._reached, axis=0, return_inverse=True)
        sets = np.fromiter((frozenset(self.lower.columns[each]) for each in patterns), object)
        return pd.Series(sets[which.ravel()], self.lower.index)

    def summary(self) -> pd.DataFrame:
        """A row a class: the sizes of its approximations and boundary, and its accuracy."""
        sizes = {name: getattr(self, name).sum() for name in ("lower", "upper", "boundary")}
        return pd.DataFrame(sizes).assign(accuracy=self.accuracy)

    def __repr__(self) -> str:
        heading = f"Quality {self.quality:.3f} under {self.relation!r}"
        table = self.summary().to_string(float_format="{:.3f}".format)
        return "\n".join([heading, table, *self.notes])


def approximate(
    X: Any,
    y: Any,
    relation: Relation | str = "tolerance",
    kind: str = "singleton",
    *,
    alpha: float | Fraction | None = None,
    beta: float | Fraction = 0,
    implicator: str = "lukasiewicz",
    aggregation: str | None = None,
    owa: str | None = None,
    n_neighbors: int = 20,
) -> Approximation:
    """Which rows surely belong to each class, and which may.

    With K(x) the neighbourhood of row x, the lower approximation of a class is built from the
    K(x) inside it, and the upper one from those that meet it. The relation says what a gap means.

    Parameters
    ----------
    kind : "singleton", "subset", "concept" or "blocks"
        "singleton" takes the rows x themselves; "subset" the union of their K(x); "concept" that
        union for the x in the class. "blocks" uses maximal consistent blocks in place of K(x).
    alpha : number above 0 and up to 1
        Probabilistic approximations: K(x) counts as inside a class that makes up this share of
        it or more. The result is in `lower`. The default is 1 - `beta`.
    beta : number from 0 to below 0.5
        Variable precision: the error allowed. K(x) meets a class that makes up more than this.
    implicator : "lukasiewicz", "kleene-dienes", "reichenbach", "goedel" or "goguen"
        Under a graded relation R, row x is in a lower approximation as far as R(x, y) implies,
        for all y, that y is in the class. Classes are crisp, so the first three agree: a row
        outside gives 1 - R. Under the last two it gives 0 unless R is 0.
    aggregation : "product" or "min"
        What "for all y" means. The default is the relation's own: the product of valued tolerance,
        or for `FuzzyCloseness` the minimum of fuzzy-rough sets.
    owa : "linear", "exponential" or "reciprocal"
        Soften the minimum and the maximum into weighted means over the `n_neighbors` closest rows,
        so that one noisy row cannot decide them.

    >>> X = pd.DataFrame({"fever": ["high", "high", None, "none"], "cough": [1, 0, 0, 0]})
    >>> approximate(X, ["flu", "flu", "flu", "well"], "tolerance").lower["flu"].tolist()
    [True, True, False, False]
    """
    relation = as_relation(relation)
    check_choice("kind", kind, KINDS)
    table, target = encode_labelled(X, y)
    lower: Any
    upper: Any
    if relation.graded:
        if (kind, alpha, beta) != ("singleton", None, 0):
            raise InputError(f"kind, alpha and beta are for crisp relations, not {relation!r}.")
        lower, upper = graded_approximations(
            table, target, relation, implicator, aggregation, owa, n_neighbors
        )
        reached = upper > 0
    elif (implicator, aggregation, owa, n_neighbors) != ("lukasiewicz", None, None, 20):
        raise InputError(
            f"implicator, aggregation and owa are for graded relations, not {relation!r}."
        )
    else:
        least, most = _thresholds(alpha, beta)
        concepts = Concepts(relation.neighbourhoods(table, target.codes), target)
        lower, upper = concepts.lower(kind, least), concepts.upper(kind, most)
        reached = concepts.reached
    notes = why_empty(table, target, lower, reached)
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=2)
    classes = pd.Index(target.classes, name=target.name)
    frames = [pd.DataFrame(each, table.index, classes) for each in (lower, upper)]
    return Approximation(frames[0], frames[1], relation, notes, reached)


def why_empty(table: Table, target: Target, lower: Bools, reached: Bools) -> tuple[str, ...]:
    """Tell the user why a class has no certain rows."""
    empty = np.flatnonzero(~lower.any(axis=0))
    if len(empty) == 0:
        return ()
    names = listing(target.labels[k] for k in empty)
    blank = np.flatnonzero(table.missing.all(axis=0))
    culprits = [row for row in blank.tolist() if reached[:, target.codes[row]].all()]
    cause = "each of their rows is related to a row of another class"
    if culprits:
        cause = (
            f"nothing is known in {counted(len(culprits), 'row')} "
            f"(index {listing(table.index[culprits].tolist(), 5)}), which is related to every row"
        )
    return (f"No row is certainly in {names}: {cause}.",)


def _thresholds(
    alpha: float | Fraction | None, beta: float | Fraction
) -> tuple[Fraction, Fraction]:
    check_number("beta", beta, 0, 0.5)
    if alpha is not None:
        check_number("alpha", alpha, 0, 1)
    least = 1 - exactly(beta) if alpha is None else exactly(alpha)
    if beta == 0.5 or least <= exactly(beta):
        raise InputError(f"beta must be below 0.5 and below alpha, but is {beta}.")
    return least, exactly(beta)
