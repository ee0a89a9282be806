"""Four-fold tables, and the nine-fold ones of data with gaps. Each field holds many tables."""

from typing import Any, NamedTuple

import numpy as np

from incomplete.kernels import Floats, Ints


class Fourfold(NamedTuple):
    """Rows with both cedents true, the antecedent only, the succedent only, and neither."""

    a: Ints
    b: Ints
    c: Ints
    d: Ints

    def take(self, which: Any) -> Fourfold:
        return Fourfold(*(cell[which] for cell in self))


class Ninefold(NamedTuple):
    """Rows by the antecedent and then the succedent: true (1), unknown (x) or false (0)."""

    f11: Ints
    f1x: Ints
    f10: Ints
    fx1: Ints
    fxx: Ints
    fx0: Ints
    f01: Ints
    f0x: Ints
    f00: Ints

    def take(self, which: Any) -> Ninefold:
        return Ninefold(*(cell[which] for cell in self))

    def deleting(self) -> Fourfold:
        return Fourfold(self.f11, self.f10, self.f01, self.f00)

    def worst(self, to_b: Any) -> Fourfold:
        """Every doubtful row against the rule, with `to_b` of the doubly unknown ones in b."""
        b = self.f10 + self.f1x + self.fx0 + to_b
        return Fourfold(self.f11, b, self.f01 + self.fx1 + self.f0x + self.fxx - to_b, self.f00)

    def best(self, to_a: Any) -> Fourfold:
        """Every doubtful row for the rule, with `to_a` of the doubly unknown ones in a."""
        a = self.f11 + self.f1x + self.fx1 + to_a
        return Fourfold(a, self.f10, self.f01, self.f00 + self.fx0 + self.f0x + self.fxx - to_a)

    def evenly_worst(self, least_a: int = 0) -> Fourfold:
        """The worst table with b and c as equal as they can be, and a raised to `least_a`."""
        raised = np.clip(least_a - self.f11, 0, self.f1x + self.fx1 + self.fxx)
        fewest_b = self.f10 + self.fx0 + (self.f1x - raised).clip(0)
        fewest_c = self.f01 + self.f0x + (self.fx1 - raised).clip(0)
        both = sum(self) - self.f11 - self.f00 - raised
        b = np.clip(both // 2, fewest_b, both - fewest_c)
        return Fourfold(self.f11 + raised, b, both - b, self.f00)

    def evenly_best(self) -> Fourfold:
        """The best table with a and d as equal as they can be."""
        a, _, _, d = self.best(0)
        return self.best(np.clip((d - a) // 2, 0, self.fxx))

    def highest_lift(self) -> Fourfold:
        """Lift peaks at a = sqrt(bc): the step from a to a + 1 helps while a(a + 1) < bc."""
        a, b, c, _ = self.best(0)
        peak = np.floor(np.sqrt(b * c)).astype(np.int64)
        peak += peak * (peak + 1) < b * c
        return self.best(np.clip(peak.clip(1) - a, 0, self.fxx))


def ratio(top: Any, bottom: Any) -> Floats:
    """NaN where both are 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.true_divide(top, bottom))


def lift(a: Ints, b: Ints, c: Ints, d: Ints) -> Floats:
    return ratio(a * (a + b + c + d), (a + b) * (a + c))
