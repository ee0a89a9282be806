"""Extremely randomised trees that are grown only where there are rows to predict.

Each node's random numbers follow from its path, so a tree is the same whichever of its branches
are grown. No tree needs to be stored, and a column with few gaps costs little.

Features are 32-bit integers, and a row passes a test if `feature * factor <= limit`. A number has
the factor 1. A nominal feature has a random odd one, whose overflow shuffles the categories. So
all tests are alike, and a node tries one for each feature in the same vectorised loop.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incomplete.kernels import Bools, Codes, Floats, Ints, Positions, as_int, kernel

LANES = 16  # the loops over features are quickest for a multiple of this many
SAMPLE_SIZE = 256  # a test is chosen on this many of a node's rows
SMALLEST_SPLIT = 5
LARGE_LEAF = 40
IN_FULL, CUT_SHORT = range(2)  # the two depths at which a tree is read
NO_LIMIT = 2**31 - 1


class Examples(NamedTuple):
    """Row r adds `amounts[r]` to output `outputs[r]`: a number to output 0, or 1 to its class.

    The squared error of such outputs is the variance of a number, and the Gini index of a class.
    """

    features: Codes  # [row, feature]; no category is 0, which no factor would move
    nominal: Bools
    outputs: Codes
    amounts: Floats


class Node(NamedTuple):
    """Room to work on a node in. The last index is the feature, or in `sums` the output."""

    sums: Floats
    factors: Codes
    limits: Codes
    n_passing: NDArray[np.float32]
    passing_sums: NDArray[np.float32]  # [output, feature]; all 0 between nodes
    gains: NDArray[np.float32]


def predict(examples: Examples, queries: Codes, n_outputs: int, seeds: range) -> Floats:
    """[depth, query, output]: the mean over one tree a seed, in full and cut at large leaves.

    For a number a node tries every feature, and for a class the first and a third of the others.
    """
    n_features = len(examples.nominal)
    chance = 1.0 if n_outputs == 1 else max(1 / 3, 5 / n_features)
    features, nominal, queries = map(_padded, (examples.features, examples.nominal, queries))
    examples = examples._replace(features=features, nominal=nominal)
    factors, limits = np.zeros((2, len(nominal)), np.int32)
    floats = np.zeros((2 + n_outputs, len(nominal)), np.float32)
    node = Node(np.zeros(n_outputs), factors, limits, floats[0], floats[2:], floats[1])
    totals = np.zeros((2, len(queries), n_outputs))
    stack = np.empty((len(queries) + 2, 6), np.int64)
    for seed in seeds:
        rows, asking = (np.arange(len(each), dtype=np.uint32) for each in (features, queries))
        stack[0] = 0, len(rows), 0, len(asking), len(rows) + LARGE_LEAF, seed
        _grow(examples, queries, chance, rows, asking, stack, node, totals)
    return totals / len(seeds)


def _padded(features: NDArray[Any]) -> NDArray[Any]:
    """With constant features at the end, which no test can part."""
    *shape, n_features = features.shape
    padded = np.zeros((*shape, n_features + -n_features % LANES), np.int32)
    padded[..., :n_features] = features
    return padded


@kernel
def _grow(
    examples: Examples,
    queries: Codes,
    chance: float,
    rows: Positions,
    asking: Positions,
    stack: Ints,
    node: Node,
    totals: Floats,
) -> None:
    """Add one tree's answers to `totals`.

    A node on the stack is a span of `rows`, a span of `asking`, its parent's size and its seed.
    """
    features, nominal, outputs, amounts = examples
    sums, height = node.sums, 1
    while height:
        height -= 1
        start, stop, begin, end, parent_size, seed = _pop(stack, height)
        size, feature = stop - start, -1
        sample = start + min(size, SAMPLE_SIZE)
        _add_up(outputs, amounts, rows, start, sample, sums)
        is_pure = len(sums) > 1 and sums[outputs[rows[start]]] == size
        while size >= SMALLEST_SPLIT and not is_pure:
            seed = _next(seed)
            _propose(features, nominal, rows, start, sample, seed, chance, node)
            feature = _choose(features, outputs, amounts, rows, start, sample, node)
            if feature >= 0:
                break
            if sample < stop:  # the rows that differ may be too few to be in the sample
                sample = stop
                _add_up(outputs, amounts, rows, start, stop, sums)
            if _are_alike(features, rows, start, stop):
                break
        is_leaf = feature < 0
        if parent_size >= LARGE_LEAF and (is_leaf or size < LARGE_LEAF):
            _answer(sums, size, asking, begin, end, totals[CUT_SHORT])
        if is_leaf:
            _answer(sums, size, asking, begin, end, totals[IN_FULL])
        else:
            test = feature, node.factors[feature], node.limits[feature]
            middle = _partition(features, test, rows, start, stop)
            divide = _partition(queries, test, asking, begin, end)
            _put(stack, height, (start, middle, begin, divide, size, _next(seed - 1)))
            height += divide > begin
            _put(stack, height, (middle, stop, divide, end, size, _next(seed - 2)))
            height += divide < end


@kernel
def _answer(
    sums: Floats, size: int, asking: Positions, begin: int, end: int, totals: Floats
) -> None:
    for i in range(begin, end):
        for output in range(len(sums)):
            totals[asking[i], output] += sums[output] / size


@kernel
def _add_up(
    outputs: Codes, amounts: Floats, rows: Positions, start: int, stop: int, sums: Floats
) -> None:
    for output in range(len(sums)):
        sums[output] = 0.0
    if len(sums) == 1:
        total = 0.0
        for i in range(np.uint32(start), np.uint32(stop)):
            total += amounts[rows[i]]
        sums[0] = total
    else:
        for i in range(np.uint32(start), np.uint32(stop)):
            sums[np.uint32(outputs[rows[i]])] += 1


@kernel
def _propose(
    features: Codes,
    nominal: Bools,
    rows: Positions,
    start: int,
    stop: int,
    seed: int,
    chance: float,
    node: Node,
) -> None:
    """For each feature, a test that parts two of four random rows.

    If all four agree, it parts them from the higher values or from the lower. A feature that the
    `chance` leaves out gets a test that every row passes.
    """
    n, factors, limits = stop - start, node.factors, node.limits
    a, b = rows[start + _below(n, seed)], rows[start + _below(n, seed >> 16)]
    c, d = rows[start + _below(n, seed >> 32)], rows[start + _below(n, seed >> 48)]
    for f in range(len(nominal)):
        p, q, r, s = features[a, f], features[b, f], features[c, f], features[d, f]
        bits = _next(seed + 1 + f)
        one, other = p if bits & 1 else q, r if bits & 2 else s
        if other == one:
            other = p if p != one else q if q != one else r if r != one else s
        factors[f] = factor = np.int32((bits >> 32) * nominal[f] | 1)
        one, other = np.int32(one * factor), np.int32(other * factor)
        low, high = min(one, other), max(one, other)
        parts_from_lower = (low == high) & (bits >> 2)
        limit = low + _below(as_int(high - low), bits >> 3) - parts_from_lower
        is_tried = (f == 0) | ((bits >> 20 & 255) < 256 * chance)
        limits[f] = limit if is_tried else NO_LIMIT


@kernel
def _choose(
    features: Codes,
    outputs: Codes,
    amounts: Floats,
    rows: Positions,
    start: int,
    stop: int,
    node: Node,
) -> int:
    """The feature whose test lowers the squared error most, or -1 if none parts the rows."""
    sums, factors, limits, n_passing, passing_sums, gains = node
    n, zero, one = np.float32(stop - start), np.float32(0), np.float32(1)
    centre = sums[0] / n if len(sums) == 1 else 0.0  # single precision needs small numbers
    for f in range(len(gains)):
        n_passing[f] = gains[f] = zero
    for i in range(np.uint32(start), np.uint32(stop)):
        row = rows[i]
        output, amount = np.uint32(outputs[row]), np.float32(amounts[row] - centre)
        for f in range(len(gains)):
            passes = np.int32(features[row, f] * factors[f]) <= limits[f]
            n_passing[f] += one if passes else zero
            passing_sums[output, f] += amount if passes else zero
    for k in range(len(sums)):
        total = np.float32(sums[k] - centre * n)
        for f in range(len(gains) if len(sums) == 1 or total else 0):
            excess = passing_sums[k, f] * n - total * n_passing[f]
            balance = n_passing[f] * (n - n_passing[f])
            gains[f] += excess * excess / balance if balance > 0 else -one
            passing_sums[k, f] = zero
    best, best_gain = -1, -one
    for f in range(len(gains)):
        if gains[f] > best_gain:
            best, best_gain = f, gains[f]
    return best


@kernel
def _are_alike(features: Codes, rows: Positions, start: int, stop: int) -> bool:
    for i in range(start + 1, stop):
        for f in range(features.shape[1]):
            if features[rows[i], f] != features[rows[start], f]:
                return False
    return True


@kernel
def _partition(
    features: Codes, test: tuple[int, int, int], rows: Positions, start: int, stop: int
) -> int:
    """Move the rows that pass to the front, and return where they end."""
    (feature, factor, limit), middle = test, start
    for i in range(np.uint32(start), np.uint32(stop)):
        row = rows[i]
        rows[i] = rows[np.uint32(middle)]
        rows[np.uint32(middle)] = row
        middle += as_int(np.int32(features[row, np.uint32(feature)] * factor) <= limit)
    return middle


@kernel
def _put(stack: Ints, i: int, entry: tuple[int, ...]) -> None:
    for j in range(len(entry)):
        stack[i, j] = entry[j]


@kernel
def _pop(stack: Ints, i: int) -> tuple[int, ...]:
    return stack[i, 0], stack[i, 1], stack[i, 2], stack[i, 3], stack[i, 4], stack[i, 5]


@kernel
def _next(seed: int) -> int:
    """A step of SplitMix64."""
    bits = np.uint64(seed) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return as_int(bits ^ (bits >> np.uint64(31)))


@kernel
def _below(limit: int, bits: int) -> int:
    """A number from 0 up to the limit, chosen by the lowest 16 bits."""
    return (bits & 0xFFFF) * limit >> 16
