"""Extremely randomised trees that are grown only where there are rows to predict.

Each node's random numbers follow from its path, so a tree is the same whichever of its branches
are grown. No tree needs to be stored, and a column with few gaps costs little.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incomplete.imputation.engine import Positions
from incomplete.kernels import Bools, Codes, Floats, kernel

Features = NDArray[np.float32]  # [feature, row]

SAMPLE_SIZE = 256  # a test is chosen on this many of a node's rows
SMALLEST_SPLIT = 5
LARGE_LEAF = 40
CELLS_A_CALL = 10_000_000  # a fraction of a second, so that Ctrl-C is not kept waiting


class Examples(NamedTuple):
    """Row r adds `amounts[r]` to output `outputs[r]`: a number to output 0, or 1 to its class.

    The squared error of such outputs is the variance of a number, and the Gini index of a class.
    """

    features: Features
    nominal: Bools
    outputs: Codes
    amounts: Floats


class Split(NamedTuple):
    """A number passes if it is at most `low`. Of categories, `low` passes and `high` fails."""

    feature: int
    low: float
    high: float
    salt: int  # decides for the other categories


def predict(examples: Examples, queries: Features, n_outputs: int, seeds: range) -> Floats:
    """[depth, query, output]: the mean over one tree a seed, in full and cut at large leaves."""
    totals = np.zeros((2, queries.shape[1], n_outputs))
    step = 1 + CELLS_A_CALL // (20 * examples.features.size)
    for start in seeds[::step]:
        _grow(examples, queries, start, min(start + step, seeds.stop), totals)
    return totals / len(seeds)


@kernel
def _grow(examples: Examples, queries: Features, first: int, last: int, totals: Floats) -> None:
    features, nominal, outputs, amounts = examples
    rows, asking = np.empty(len(outputs), np.uint32), np.empty(queries.shape[1], np.uint32)
    sums = np.empty((2, totals.shape[2]))  # of a node, and of the rows that pass a test
    for tree in range(first, last):
        for i in range(len(rows)):
            rows[i] = i
        for i in range(len(asking)):
            asking[i] = i
        stack = [(0, len(rows), 0, len(asking), _next(tree), len(rows) + LARGE_LEAF)]
        while stack:
            start, stop, begin, end, seed, parent_size = stack.pop()
            size, test = stop - start, Split(-1, 0.0, 0.0, 0)
            sample = start + min(size, SAMPLE_SIZE)
            _add_up(outputs, amounts, rows, start, sample, sums)
            is_pure = sums.shape[1] > 1 and sums[0, outputs[rows[start]]] == size
            if size >= SMALLEST_SPLIT and not is_pure:
                test = _choose(features, nominal, outputs, amounts, rows, start, sample, sums, seed)
            is_leaf = test.feature < 0
            if is_leaf and sample < stop:
                _add_up(outputs, amounts, rows, start, stop, sums)
            ends_large = parent_size >= LARGE_LEAF and (is_leaf or size < LARGE_LEAF)
            for depth in range(0 if is_leaf else 1, 2 if ends_large else 1):
                for i in range(begin, end):
                    for output in range(sums.shape[1]):
                        totals[depth, asking[i], output] += sums[0, output] / size
            if not is_leaf:
                middle = _partition(features, nominal[test.feature], test, rows, start, stop)
                divide = _partition(queries, nominal[test.feature], test, asking, begin, end)
                if divide > begin:
                    stack.append((start, middle, begin, divide, _next(seed + 1), size))
                if divide < end:
                    stack.append((middle, stop, divide, end, _next(seed + 2), size))


@kernel
def _add_up(
    outputs: Codes, amounts: Floats, rows: Positions, start: int, stop: int, sums: Floats
) -> None:
    for output in range(sums.shape[1]):
        sums[0, output] = 0.0
    if sums.shape[1] == 1:
        total = 0.0
        for i in range(np.uint32(start), np.uint32(stop)):
            total += amounts[rows[i]]
        sums[0, 0] = total
    else:
        for i in range(np.uint32(start), np.uint32(stop)):
            sums[0, np.uint32(outputs[rows[i]])] += 1


@kernel
def _choose(
    features: Features,
    nominal: Bools,
    outputs: Codes,
    amounts: Floats,
    rows: Positions,
    start: int,
    stop: int,
    sums: Floats,
    seed: int,
) -> Split:
    """Of a few random tests, the one that lowers the squared error most. Feature -1 means none."""
    best, best_score = Split(-1, 0.0, 0.0, 0), -1.0
    wanted = max(5, len(features) if sums.shape[1] == 1 else len(features) // 3)
    for attempt in range(3 * len(features)):
        seed = _next(seed)
        feature = _below(len(features), seed) if attempt else 0  # the first is always offered
        test = _propose(features, feature, nominal[feature], rows, start, stop, seed)
        if test.low == test.high:
            continue
        is_nominal, n_passing, total = nominal[feature], 0, 0.0
        if sums.shape[1] == 1:
            for i in range(np.uint32(start), np.uint32(stop)):
                passes = _passes(features[np.uint32(feature), rows[i]], is_nominal, test)
                n_passing += passes
                total += passes * amounts[rows[i]]
            passing, failing = total**2, (sums[0, 0] - total) ** 2
        else:
            for output in range(sums.shape[1]):
                sums[1, output] = 0.0
            for i in range(np.uint32(start), np.uint32(stop)):
                passes = _passes(features[np.uint32(feature), rows[i]], is_nominal, test)
                n_passing += passes
                sums[1, np.uint32(outputs[rows[i]])] += passes
            passing, failing = 0.0, 0.0
            for output in range(sums.shape[1]):
                passing += sums[1, output] ** 2
                failing += (sums[0, output] - sums[1, output]) ** 2
        score = passing / n_passing + failing / (stop - start - n_passing)
        if score > best_score:
            best, best_score = test, score
        wanted -= 1
        if wanted == 0:
            break
    return best


@kernel
def _propose(
    features: Features,
    feature: int,
    nominal: bool,
    rows: Positions,
    start: int,
    stop: int,
    seed: int,
) -> Split:
    """A test that parts two random rows; its `low` equals its `high` if all rows agree."""
    one = other = np.float64(features[feature, rows[start + _below(stop - start, seed >> 32)]])
    seed = _next(seed)
    i = start + _below(stop - start, seed)
    for _ in range(stop - start):
        other = np.float64(features[feature, rows[i]])
        if other != one:
            break
        i = i + 1 if i + 1 < stop else start
    if nominal:
        return Split(feature, one, other, seed)
    low, high = min(one, other), max(one, other)
    return Split(feature, low + (high - low) * (seed >> 32 & 1023) / 1024, high, seed)


@kernel
def _partition(
    features: Features, nominal: bool, test: Split, rows: Positions, start: int, stop: int
) -> int:
    """Move the rows that pass to the front, and return where they end."""
    middle = start
    for i in range(np.uint32(start), np.uint32(stop)):
        row = rows[i]
        rows[i] = rows[np.uint32(middle)]
        rows[np.uint32(middle)] = row
        middle += _passes(features[np.uint32(test.feature), row], nominal, test)
    return middle


@kernel
def _passes(value: float, nominal: bool, test: Split) -> bool:
    if nominal:
        by_chance = (int(value) + 2) * test.salt < 0
        return (value == test.low) | ((value != test.high) & by_chance)
    return value <= test.low


@kernel
def _next(seed: int) -> int:
    """A step of SplitMix64."""
    bits = np.uint64(seed) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@kernel
def _below(limit: int, seed: int) -> int:
    return ((seed & 0x7FFFFFFF) * limit) >> 31
