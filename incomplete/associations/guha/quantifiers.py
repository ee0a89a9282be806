"""Quantifiers: tests on a four-fold table. An undefined ratio fails the test."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from incomplete.associations.guha.exact import (
    as_fraction,
    at_most,
    binomial_chance,
    compare,
    fisher_chance,
    fisher_tails,
)
from incomplete.associations.guha.tables import Fourfold, Ninefold, ratio
from incomplete.errors import InputError, check_number
from incomplete.kernels import Bools, Floats, Ints


class Quantifier(ABC):
    """A test on four-fold tables. Subclass it and write `holds` to mine with your own.

    Call one on four numbers to try it: `AboveAverage(0.5)(30, 10, 20, 40)`.
    """

    monotone: ClassVar[bool] = False
    """Whether a rule stays true when a row moves from b or c to a or d.

    If so, secured and optimistic rules need no search over all the ways to fill the gaps.
    """

    @abstractmethod
    def holds(self, a: Ints, b: Ints, c: Ints, d: Ints) -> Bools:
        """Which tables pass. Each argument is an array, with one count for each table."""

    def measures(self, a: Ints, b: Ints, c: Ints, d: Ints) -> dict[str, Floats]:
        """Figures to report beside confidence and lift."""
        return {}

    def hardest(self, tables: Ninefold) -> Fourfold | None:
        """A completion that passes only if all do, where one is known."""
        return None

    def easiest(self, tables: Ninefold) -> Fourfold | None:
        """A completion that passes if any does, where one is known."""
        return None

    def __call__(self, a: int, b: int, c: int, d: int) -> bool:
        return bool(self.holds(*np.array([[a], [b], [c], [d]], np.int64))[0])

    def __repr__(self) -> str:
        return type(self).__name__


@dataclass(frozen=True, repr=False)
class Own(Quantifier):
    """A user's function of the four arrays."""

    function: Callable[..., Any]

    def holds(self, a: Ints, b: Ints, c: Ints, d: Ints) -> Bools:
        with np.errstate(divide="ignore", invalid="ignore"):
            passes = np.asarray(self.function(a, b, c, d))
        if passes.dtype != np.bool_ or passes.shape != a.shape:
            raise InputError("A quantifier takes the arrays a, b, c, d and gives one of booleans.")
        return passes

    def __repr__(self) -> str:
        return str(getattr(self.function, "__name__", "own")).strip("<>")


class _Implicational(Quantifier):
    """Rows in b hurt at least as much as those in c, and rows in a help as much as those in d."""

    monotone = True

    def hardest(self, tables: Ninefold) -> Fourfold:
        return tables.worst(tables.fxx)

    def easiest(self, tables: Ninefold) -> Fourfold:
        return tables.best(tables.fxx)


class _Symmetric(Quantifier):
    """A test of independence, which is hardest when b = c and easiest when a = d."""

    monotone = True

    def hardest(self, tables: Ninefold) -> Fourfold:
        return tables.evenly_worst()

    def easiest(self, tables: Ninefold) -> Fourfold:
        return tables.evenly_best()


@dataclass(frozen=True)
class Base(_Implicational):
    """a >= count. The search prunes on it."""

    count: int

    def __post_init__(self) -> None:
        check_number("Base's count", self.count, 0, 2**62, whole=True)

    def holds(self, a: Ints, b: Ints, c: Ints, d: Ints) -> Bools:
        return a >= self.count


@dataclass(frozen=True)
class AboveAverage(_Symmetric):
    """Lift is at least 1 + p, for p > -1: the succedent is that much commoner than on average."""

    p: float

    def __post_init__(self) -> None:
        _check_open("AboveAverage's p", self.p, -1, np.inf)

    def holds(self, a: Ints, b: Ints, c: Ints, d: Ints) -> Bools:
        return (a > 0) & (compare([a, a + b + c + d], 1 + as_fraction(self.p), [a + b, a + c]) >= 0)

    def easiest(self, tables: Ninefold) -> Fourfold:
        return tables.highest_lift()


@dataclass(frozen=True)
class BelowAverage(Quantifier):
    """Lift is at most 1 - p, for 0 < p < 1."""

    p: float

    def __post_init__(self) -> None:
        _check_open("BelowAverage's p", self.p, 0, 1)

    def holds(self, a: Ints, b: Ints, c: Ints, d: Ints) -> Bools:
        below = compare([a, a + b + c + d], 1 - as_fraction(self.p), [a + b, a + c]) <= 0
        return below & (a + b > 0) & (a + c > 0)

    def hardest(self, tables: Ninefold) -> Fourfold:
        # A completion with an empty margin has no lift, and fails too.
        a, b, c, _ = tables.deleting()
        n, none = sum(tables), 0 * a
        empty = (a + b + tables.f1x == 0) | (a + c + tables.fx1 == 0)
        return Fourfold(*np.where(empty, np.array([none, none, none, n]), tables.highest_lift()))

    def easiest(self, tables: Ninefold) -> Fourfold:
        return tables.evenly_worst()


@dataclass(frozen=True)
class _Share(_Implicational):
    p: float

    def __post_init__(self) -> None:
        _check_open(f"{type(self).__name__}'s p", self.p, 0, 1, high_too=True)

    def _reaches(self, part: Ints, whole: Ints) -> Bools:
        return (whole > 0) & (compare([part], as_fraction(self.p), [whole]) >= 0)


class FoundedImplication(_Share):
    """a / (a + b) >= p: the confidence."""

    def holds(self, a: Ints, b: Ints, c: Ints, d: Ints) -> Bools:
        return self._reaches(a, a + b)

    def critical_frequencies(self, a: Any) -> Ints:
        """For each a, the largest b that passes, or -1."""
        p = as_fraction(self.p)
        return np.array([int(each) * (1 - p) // p if each else -1 for each in a], np.int64)


class DoubleImplication(_Share):
    """a / (a + b + c) >= p."""

    def holds(self, a: Ints, b: Ints, c: Ints, d: Ints) -> Bools:
        return self._reaches(a, a + b + c)

    def measures(self, a: Ints, b: Ints, c: Ints, d: Ints) -> dict[str, Floats]:
        return {"double_implication": ratio(a, a + b + c)}


class Equivalence(_Share):
    """(a + d) / n >= p."""

    def holds(self, a: Ints, b: Ints, c: Ints, d: Ints) -> Bools:
        return self._reaches(a + d, a + b + c + d)

    def measures(self, a: Ints, b: Ints, c: Ints, d: Ints) -> dict[str, Floats]:
        return {"equivalence": ratio(a + d, a + b + c + d)}


@dataclass(frozen=True)
class _Critical(_Implicational):
    """A binomial test of the confidence against p."""

    p: float
    alpha: float = 0.05

    def __post_init__(self) -> None:
        _check_open(f"{type(self).__name__}'s p", self.p, 0, 1)
        _check_open("alpha", self.alpha, 0, 0.5, high_too=True)

    @abstractmethod
    def _test(self, a: Ints, b: Ints) -> Bools: ...

    def holds(self, a: Ints, b: Ints, c: Ints, d: Ints) -> Bools:
        distinct, which = np.unique(a, return_inverse=True)
        if len(a) <= 30 * len(distinct):  # a critical frequency costs about that many tests
            return self._test(a, b)
        return b <= self.critical_frequencies(distinct)[which]

    def critical_frequencies(self, a: Any) -> Ints:
        """For each a, the largest b that passes, or -1."""
        a = np.asarray(a, np.int64)
        passing, failing = np.full(len(a), -1), np.full(len(a), 2**30)
        while (failing - passing > 1).any():
            middle = (passing + failing + 1) // 2
            passes = self._test(a, middle)
            passing, failing = np.where(passes, middle, passing), np.where(passes, failing, middle)
        return passing


class LowerCriticalImplication(_Critical):
    """The chance of a or more successes in a + b trials, at rate p, is at most alpha."""

    def _chances(self, a: Ints, b: Ints) -> Floats:
        from scipy.special import betainc

        return np.where(a > 0, betainc(a.clip(1), b + 1, float(self.p)), 1.0)

    def _test(self, a: Ints, b: Ints) -> Bools:
        exactly = partial(binomial_chance, as_fraction(self.p))
        return at_most(self._chances(a, b), as_fraction(self.alpha), exactly, a, a + b, a + b)

    def measures(self, a: Ints, b: Ints, c: Ints, d: Ints) -> dict[str, Floats]:
        return {"lower_critical_p": self._chances(a, b)}


class UpperCriticalImplication(_Critical):
    """The chance of a or fewer successes in a + b trials, at rate p, is above alpha."""

    def _chances(self, a: Ints, b: Ints) -> Floats:
        from scipy.special import betainc

        return np.where(b > 0, betainc(b.clip(1), a + 1, float(1 - as_fraction(self.p))), 1.0)

    def _test(self, a: Ints, b: Ints) -> Bools:
        exactly = partial(binomial_chance, as_fraction(self.p), 0)
        return ~at_most(self._chances(a, b), as_fraction(self.alpha), exactly, a, a + b)

    def measures(self, a: Ints, b: Ints, c: Ints, d: Ints) -> dict[str, Floats]:
        return {"upper_critical_p": self._chances(a, b)}


@dataclass(frozen=True)
class _Significance(_Symmetric):
    alpha: float = 0.05

    def __post_init__(self) -> None:
        _check_open("alpha", self.alpha, 0, 0.5, high_too=True)


class Fisher(_Significance):
    """ad > bc, and Fisher's one-sided exact test gives at most alpha."""

    def holds(self, a: Ints, b: Ints, c: Ints, d: Ints) -> Bools:
        (tails,) = self.measures(a, b, c, d).values()
        return at_most(tails, as_fraction(self.alpha), fisher_chance, a, b, c, d)

    def measures(self, a: Ints, b: Ints, c: Ints, d: Ints) -> dict[str, Floats]:
        return {"fisher_p": fisher_tails(*map(np.ascontiguousarray, (a, b, c, d)))}


class ChiSquare(_Significance):
    """ad > bc, and chi-square passes a one-sided test at level alpha: 2.706 for 0.05."""

    def holds(self, a: Ints, b: Ints, c: Ints, d: Ints) -> Bools:
        from scipy.special import chdtri

        (statistic,) = self.measures(a, b, c, d).values()
        return (a * d > b * c) & (statistic >= chdtri(1, 2 * float(self.alpha)))

    def measures(self, a: Ints, b: Ints, c: Ints, d: Ints) -> dict[str, Floats]:
        margins = 1.0 * (a + b) * (a + c) * (b + d) * (c + d)
        return {"chi_square": ratio((a + b + c + d) * (1.0 * (a * d - b * c)) ** 2, margins)}


@dataclass(frozen=True)
class SimpleDeviation(_Symmetric):
    """ad > 0, and the odds ratio ad / bc is at least `odds_ratio`."""

    odds_ratio: float

    def __post_init__(self) -> None:
        _check_open("odds_ratio", self.odds_ratio, 0, np.inf)

    def holds(self, a: Ints, b: Ints, c: Ints, d: Ints) -> Bools:
        return (a * d > 0) & (compare([a, d], as_fraction(self.odds_ratio), [b, c]) >= 0)

    def measures(self, a: Ints, b: Ints, c: Ints, d: Ints) -> dict[str, Floats]:
        return {"odds_ratio": ratio(a * d, b * c)}


def _check_open(name: str, value: float, low: float, high: float, high_too: bool = False) -> None:
    check_number(name, value, low, high)
    if value == low or (value == high and not high_too):
        raise InputError(f"{name} must be {'above' if value == low else 'below'} {value}.")
