"""Comparisons that are right on the threshold: floats decide, and near ties are done again."""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from math import comb, exp, lgamma
from operator import mul
from typing import Any

import numpy as np

from incomplete.kernels import Bools, Floats, Ints, kernel

MOST_EXACT_TERMS = 2_000  # a longer tail is judged in floating point alone


def as_fraction(number: Any) -> Fraction:
    """The number that was meant: 0.1 is 1/10, and 1/3 is a third."""
    if isinstance(number, Fraction | int):
        return Fraction(number)
    simple = Fraction(float(number)).limit_denominator(10**6)
    return simple if float(simple) == float(number) else Fraction(repr(float(number)))


def compare(left: list[Ints], threshold: Fraction, right: list[Ints]) -> Floats:
    """The sign of the product of `left`, less `threshold` times the product of `right`."""
    first = reduce(mul, left, 1.0)
    second = reduce(mul, right, float(threshold))
    signs: Floats = np.sign(first - second)
    near = np.flatnonzero(np.abs(first - second) < 1e-12 * np.abs(first))
    if len(near):
        whole_left = reduce(
            mul, (each[near].astype(object) for each in left), threshold.denominator
        )
        whole_right = reduce(
            mul, (each[near].astype(object) for each in right), threshold.numerator
        )
        signs[near] = np.sign(whole_left - whole_right)
    return signs


def at_most(
    chances: Floats, alpha: Fraction, exactly: Callable[..., Fraction | None], *counts: Ints
) -> Bools:
    """Whether each chance is at most `alpha`. `exactly` works one out from its `counts`."""
    passes = chances <= float(alpha)
    near = np.flatnonzero(np.abs(chances - float(alpha)) < 1e-7 * float(alpha))
    cases = list(zip(*(each[near].tolist() for each in counts), strict=True))
    known = {case: exactly(*case) for case in set(cases)}
    for at, case in zip(near, cases, strict=True):
        if (chance := known[case]) is not None:
            passes[at] = chance <= alpha
    return passes


def binomial_chance(p: Fraction, first: int, last: int, trials: int) -> Fraction | None:
    """The chance of `first` to `last` successes."""
    if trials > MOST_EXACT_TERMS:
        return None
    hit, miss = p.numerator, p.denominator - p.numerator
    ways = (comb(trials, i) * hit**i * miss ** (trials - i) for i in range(first, last + 1))
    return Fraction(sum(ways), p.denominator**trials)


def fisher_chance(a: int, b: int, c: int, d: int) -> Fraction | None:
    """The chance of `a` or more, among the tables with these margins."""
    if min(a + b, a + c) > min(d + b, d + c):
        a, d = d, a
    r, k, n = a + min(b, c), a + max(b, c), a + b + c + d
    if r > MOST_EXACT_TERMS:
        return None
    return Fraction(sum(comb(k, i) * comb(n - k, r - i) for i in range(a, r + 1)), comb(n, r))


@kernel
def fisher_tails(a: Ints, b: Ints, c: Ints, d: Ints) -> Floats:
    """`fisher_chance` in floating point, or 1 unless ad > bc."""
    tails = np.ones(len(a))
    for t in range(len(a)):
        if a[t] * d[t] > b[t] * c[t]:
            ways = _log_choose(a[t], c[t]) + _log_choose(b[t], d[t])
            term, tails[t] = exp(ways - _log_choose(a[t] + b[t], c[t] + d[t])), 0.0
            for moved in range(min(b[t], c[t]) + 1):
                tails[t] += term
                term *= (b[t] - moved) / (a[t] + moved + 1) * (c[t] - moved) / (d[t] + moved + 1)
                if term <= 1e-17 * tails[t]:
                    break
    return tails


@kernel
def _log_choose(chosen: int, others: int) -> float:
    return lgamma(chosen + others + 1.0) - lgamma(chosen + 1.0) - lgamma(others + 1.0)
