"""Approximations under a graded relation. Each is an array of rows x classes.

    lower(x) = for all y, R(x, y) implies that y is in the class
    upper(x) = for some y, R(x, y) and y is in the class

A class is crisp, so only the y outside it can lower the first and only those inside it can raise
the second. Of the implicator, only what it gives for "R implies 0" is left.
"""

from collections.abc import Iterator

import numpy as np

from incomplete.approximation.closest import (
    check_owa,
    closest,
    count_classes,
    related_pairs,
    soft_extremes,
)
from incomplete.errors import InputError, check_choice
from incomplete.kernels import Codes, Floats, Ints
from incomplete.relations import Relation
from incomplete.relations.neighbourhoods import Pairs, add_along
from incomplete.table import Table, Target

# Whether "R implies 0" is 0 for every R above 0. Otherwise it is 1 - R.
IMPLICATORS = {
    "lukasiewicz": False,
    "kleene-dienes": False,
    "reichenbach": False,
    "goedel": True,
    "goguen": True,
}
_LOG_OF_ZERO = -1e6  # finite, so that a class with no rows in a group adds 0 and not NaN


def graded_approximations(
    table: Table,
    target: Target,
    relation: Relation,
    implicator: str = "lukasiewicz",
    aggregation: str | None = None,
    owa: str | None = None,
    n_neighbors: int = 20,
) -> tuple[Floats, Floats]:
    """The lower and the upper approximations; `approximate` describes the options."""
    check_choice("implicator", implicator, IMPLICATORS)
    check_choice("aggregation", aggregation, [None, "min", "product"])
    check_owa(owa, n_neighbors)
    if owa and aggregation == "product":
        raise InputError("owa softens a minimum, so it cannot go with aggregation='product'.")
    if not owa and n_neighbors != 20:
        raise InputError("n_neighbors needs owa, since a plain minimum looks at one neighbour.")
    strict = IMPLICATORS[implicator]
    if not owa and (aggregation or relation.aggregation) == "product":
        return products(*related_pairs(table, target.codes, relation), target.codes, strict)
    best = closest(table, target.codes, relation, n_neighbors if owa else 1)
    lower, upper = soft_extremes(best, np.bincount(target.codes), owa, strict)
    # A row's own class is certain. OWA would average that away, and lower could then pass upper.
    members = target.codes[:, None] == np.arange(target.n_classes)
    return np.where(members, lower, 0.0), np.where(members, 1.0, upper)


def products(
    groups: Ints, pairs: Iterator[Pairs], classes: Codes, strict: bool = False
) -> tuple[Floats, Floats]:
    """lower = the product of 1 - R(x, y) over y outside the class; upper = 1 - that inside it."""
    sizes = count_classes(groups, classes)
    members = classes[:, None] == np.arange(sizes.shape[1])
    logs = np.zeros_like(sizes)
    for x, y, degrees in pairs:
        apart = np.log1p(-degrees, out=np.full(len(x), _LOG_OF_ZERO), where=degrees < 1)
        add_along(x, y, apart, sizes, logs)
    logs = np.where(members, 0.0, logs[groups])
    outside = logs.sum(axis=1, keepdims=True)
    lower = np.where(members, outside == 0 if strict else np.exp(outside), 0.0)
    return lower, np.where(members, 1.0, 0.0 - np.expm1(logs))
