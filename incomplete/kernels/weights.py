"""Sums and information of class weights, for use inside other kernels."""

from math import log

from incomplete.kernels.arrays import Floats
from incomplete.kernels.compiling import kernel


@kernel
def total(weights: Floats) -> float:
    """Compiles in a fraction of the time that `weights.sum()` takes."""
    weight = 0.0
    for k in range(len(weights)):
        weight += weights[k]
    return weight


@kernel
def largest(weights: Floats) -> int:
    """The position of the first of the largest."""
    best = 0
    for k in range(len(weights)):
        if weights[k] > weights[best]:
            best = k
    return best


@kernel
def x_log_x(x: float) -> float:
    return x * log(x) if x > 0 else 0.0
