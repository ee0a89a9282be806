"""Approximations under a crisp relation. Each is an array of rows x classes."""

from fractions import Fraction
from functools import cached_property

import numpy as np

from incomplete.kernels import Bools, Ints, Ragged
from incomplete.relations.consistent_blocks import cliques
from incomplete.relations.neighbourhoods import Neighbourhoods
from incomplete.table import Target

KINDS = ("singleton", "subset", "concept", "blocks")


class Concepts:
    """The classes, as the neighbourhoods see them."""

    def __init__(self, neighbourhoods: Neighbourhoods, target: Target):
        self._neighbourhoods = neighbourhoods
        self.members: Bools = target.codes[:, None] == np.arange(target.n_classes)

    @cached_property
    def reached(self) -> Bools:
        """The classes in a row's neighbourhood."""
        return self._neighbourhoods.reaches(self.members)

    def lower(self, kind: str, alpha: Fraction = Fraction(1)) -> Bools:
        """Built from the neighbourhoods of which the class makes up at least `alpha`."""
        return self._gather(kind, self._excess(kind, alpha) >= 0)

    def upper(self, kind: str, beta: Fraction = Fraction(0)) -> Bools:
        """Built from the neighbourhoods of which the class makes up more than `beta`."""
        return self._gather(kind, self._excess(kind, beta) > 0)

    @cached_property
    def _counts(self) -> Ints:
        return self._neighbourhoods.sums(self.members).astype(np.int64)

    @cached_property
    def _blocks(self) -> Ragged:
        return Ragged.from_lists(cliques(self._neighbourhoods))

    def _excess(self, kind: str, share: Fraction) -> Ints:
        """Has the sign of each class's share minus `share`, with no rounding."""
        if kind == "blocks":
            grouped = self._neighbourhoods.sum_by_group(self.members).astype(np.int64)
            counts = np.add.reduceat(grouped[self._blocks.items], self._blocks.offsets[:-1])
        else:  # for all or nothing, one row of a class says as much as their number
            counts = self.reached.astype(np.int64) if share in (0, 1) else self._counts
        return counts * share.denominator - counts.sum(axis=1, keepdims=True) * share.numerator  # type: ignore[no-any-return]

    def _gather(self, kind: str, passing: Bools) -> Bools:
        if kind == "singleton":
            return passing
        if kind == "blocks":
            inside = np.zeros((self._neighbourhoods.n_groups, passing.shape[1]), np.bool_)
            np.logical_or.at(inside, self._blocks.items, passing[self._blocks.owners])
            return inside[self._neighbourhoods.groups]
        centres = passing & self.members if kind == "concept" else passing
        return self._neighbourhoods.reaches(centres, inverse=True)


def exactly(share: float | Fraction) -> Fraction:
    """The fraction that a float such as 1/3 or 0.1 was meant to be."""
    return Fraction(share).limit_denominator(10**9)
