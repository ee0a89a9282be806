"""Approximations under a graded relation. Each is an array of rows x classes."""

import numpy as np

from incomplete.kernels import Floats
from incomplete.relations import Relation
from incomplete.relations.neighbourhoods import add_along
from incomplete.table import Table, Target

_LOG_OF_ZERO = -1e6  # finite, so that a class with no rows in a group adds 0 and not NaN


def graded_approximations(
    table: Table, target: Target, relation: Relation
) -> tuple[Floats, Floats]:
    """lower = the product of 1 - R(x, y) over y outside the class; upper = 1 - that inside it."""
    found = relation.neighbourhoods(table, target.codes)
    members = target.codes[:, None] == np.arange(target.n_classes)
    sizes = found.by_group(members.astype(np.float64))
    logs = np.zeros_like(sizes)
    for x, y, degrees in found.pairs():
        apart = np.log1p(-degrees, out=np.full(len(x), _LOG_OF_ZERO), where=degrees < 1)
        add_along(x, y, apart, sizes, logs)
    logs = np.where(members, 0.0, logs[found.groups])
    lower = np.where(members, np.exp(logs.sum(axis=1, keepdims=True)), 0.0)
    return lower, np.where(members, 1.0, 0.0 - np.expm1(logs))
