"""Normal distributions for points with NaN in them: the two steps of EM, for one or a mixture."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from incomplete.kernels.arrays import Bools, Floats, Ints, Positions, as_int
from incomplete.kernels.compiling import kernel

PRODUCTS_A_CALL = 50_000_000  # a fraction of a second, so that Ctrl-C is not kept waiting
NEGLIGIBLE = 1e-3  # a row teaches nothing to a component that has less of it than this


class Expectation(NamedTuple):
    points: Floats  # with the expected value at each NaN
    shares: Floats  # [row, component]: the chance that the row came from it
    moments: Floats  # [component]: the expected sum of x x', where x is a point followed by 1


class Scratch(NamedTuple):
    """What the E step knows of the row in hand."""

    gaps: Positions  # the first m are in use
    edge: Floats  # room for `_invert`
    spreads: Floats  # [component]: the gaps' covariance, given the known cells
    log_spreads: Floats  # of its determinant; NaN until worked out for this pattern of gaps
    guesses: Floats  # [component]: the completed row, with its 1

    @classmethod
    def of(cls, n_components: int, size: int) -> Scratch:
        return cls(
            np.zeros(size + 1, np.uint32),
            np.empty(size),
            np.empty((n_components, size, size)),
            np.empty(n_components),
            np.empty((n_components, size + 1)),
        )


class Normals(NamedTuple):
    """Some multivariate normal distributions, the components."""

    means: Floats
    precisions: Floats  # inverse covariances
    log_scales: Floats  # the logarithms of their determinants

    @classmethod
    def of(cls, means: Floats, covariances: Floats) -> Normals:
        precisions = np.asarray(np.linalg.inv(covariances))
        return cls(means, precisions, -np.linalg.slogdet(covariances)[1])

    @classmethod
    def maximise(cls, moments: Floats, prior: Floats, prior_rows: float) -> Normals:
        """The M step. Each component also sees `prior_rows` rows with the covariance `prior`."""
        sizes = moments[:, -1, -1:] + 1e-12
        means = moments[:, -1, :-1] / sizes
        scatters = moments[:, :-1, :-1] - moments[:, -1, :-1, None] * means[:, None]
        return cls.of(means, (scatters + prior_rows * prior) / (sizes[:, None] + prior_rows))

    def expect(
        self, points: Floats, log_priors: Floats | None = None, *, learn: bool = False
    ) -> Expectation:
        """The E step, for points that are each followed by 1. It is quickest `by_pattern`."""
        n_components, size = self.means.shape
        shares = np.zeros((len(points), 1)) if log_priors is None else log_priors.copy()
        filled = np.zeros((len(points), size))
        moments = np.zeros((n_components * learn, size + 1, size + 1))
        # A row's *pulls* are `precision @ (row - mean)`, with 0 in its gaps: one matrix product.
        terms = np.concatenate([self.precisions, -self.means[:, None] @ self.precisions], axis=1)
        terms = terms.transpose(1, 0, 2).reshape(size + 1, n_components * size)
        # Copies, since the kernel would be compiled again for read-only, memory-mapped arrays.
        own = Normals(*map(np.array, self))
        scratch, is_gap = Scratch.of(n_components, size), np.isnan(points)
        step = _rows_a_call(is_gap, n_components)
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            pulls = np.where(is_gap[rows], 0, points[rows]) @ terms
            outputs = Expectation(filled[rows], shares[rows], moments)
            _expect(own, points[rows], pulls, scratch, outputs)
        return Expectation(filled, shares, moments)

    def fill(self, points: Floats) -> Floats:
        """The points with conditional means at their gaps, for a single component."""
        order, filled = by_pattern(points)[0], np.empty(points.shape)
        filled[order] = self.expect(with_ones(points.take(order, axis=0))).points
        return filled


class Estimate(NamedTuple):
    normal: Normals
    n_iterations: int
    converged: bool


def fit_normal(parts: Iterable[Floats], prior_rows: float, max_iter: int, tol: float) -> Estimate:
    """One normal distribution, by EM, for centred points that come in parts of some rows each.

    It is drawn towards independence by `prior_rows` imaginary rows. EM stops when the filled
    values move by less than `tol`, as a root mean square.
    """
    blocks, n_rows, counts, products = [], 0, np.zeros(1), np.zeros((1, 1))
    for part in parts:
        points = part[np.isfinite(part).any(axis=1)]  # empty rows would only slow it down
        zeroed, n_rows = np.nan_to_num(points), n_rows + len(points)
        counts, products = counts + np.isfinite(points).sum(axis=0), products + zeroed.T @ zeroed
        blocks.append(_condensed(points))
    prior = np.diag((products.diagonal() / counts.clip(min=1)).clip(min=0.1))
    start = (products + (1 + prior_rows) * prior) / (n_rows + 1 + prior_rows)
    normal = Normals.of(np.zeros((1, len(prior))), start[None])
    guesses = [np.full(1, np.inf)] * len(blocks)
    for iteration in range(1, max_iter + 1):
        moments, movement = np.zeros((1, len(prior) + 1, len(prior) + 1)), 0.0
        for b, block in enumerate(blocks):
            step = normal.expect(block, learn=True)
            moments += step.moments
            previous, guesses[b] = guesses[b], step.points[np.isnan(block[:, :-1])]
            movement += ((guesses[b] - previous) ** 2).sum()
        normal = Normals.maximise(moments, prior, prior_rows)
        if movement <= tol**2 * (n_rows - counts).sum():
            return Estimate(normal, iteration, True)
    return Estimate(normal, max_iter, False)


def by_pattern(points: Floats) -> tuple[Ints, Ints]:
    """An order of the rows in which those with the same gaps are together, and each run's start."""
    patterns = np.packbits(np.isnan(points), axis=1).T
    order = np.lexsort(patterns) if len(patterns) else np.arange(len(points))
    changes = np.diff(patterns[:, order]).any(axis=0)
    return order, np.flatnonzero(np.append(len(points) > 0, changes))


def with_ones(points: Floats) -> Floats:
    return np.column_stack([points, np.ones(len(points))])


def _rows_a_call(is_gap: Bools, n_components: int) -> int:
    """A row costs an outer product, some overhead, and an inversion of the block of its gaps."""
    n_rows, size = is_gap.shape
    inversions = (is_gap @ np.ones(size)) ** 3
    products = (size + 40) ** 2 + inversions.sum() / max(n_rows, 1)
    return 1 + int(PRODUCTS_A_CALL / (n_components * products))


def _condensed(points: Floats) -> Floats:
    """The points with their ones, and with a few rows in place of many that have the same gaps.

    The E step of one normal is linear in a row and its 1, so any rows with the same sums of
    products will do, such as the triangle of a QR decomposition.
    """
    order, starts = by_pattern(points)
    points, kept = with_ones(points.take(order, axis=0)), np.ones(len(points), np.bool_)
    runs = np.column_stack([starts, np.append(starts, len(points))[1:]])
    for start, stop in runs[np.diff(runs)[:, 0] > 2 * points.shape[1]]:
        known = ~np.isnan(points[start])
        triangle = np.linalg.qr(points[start:stop, known], "r")
        points[start : start + len(triangle), known] = triangle
        kept[start + len(triangle) : stop] = False
    return points[kept]


@kernel
def _expect(
    normals: Normals, points: Floats, pulls: Floats, scratch: Scratch, outputs: Expectation
) -> None:
    """The shares come in as log priors. The moments are added to, unless they are empty."""
    means, precisions, log_scales = normals
    gaps, edge, spreads, log_spreads, guesses = scratch
    filled, shares, moments = outputs
    n_components, size = means.shape
    for row in range(len(points)):
        m, is_new = as_int(0), row == 0
        for i in range(size):
            gaps[m] = i
            m += np.isnan(points[row, i])
            is_new |= np.isnan(points[row, i]) != np.isnan(points[row - 1, i])
        for k in range(n_components):
            if is_new:
                log_spreads[k] = np.nan
            if shares[row, k] > -np.inf:
                if np.isnan(log_spreads[k]):
                    log_spreads[k] = -_invert(precisions, k, gaps, m, spreads, edge)
                distance = _guess(means, k, points, pulls, row, gaps, m, spreads, guesses)
                shares[row, k] += (log_scales[k] + log_spreads[k] - distance) / 2
        _softmax(shares, row)
        for k in range(n_components):
            share = shares[row, k]
            for i in range(size if share > 0 else 0):
                filled[row, i] += share * guesses[k, i]
            if len(moments) and share > NEGLIGIBLE:
                _add_moments(moments, k, share, guesses, gaps, m, spreads)


@kernel
def _invert(
    precisions: Floats, k: int, gaps: Positions, m: int, out: Floats, edge: Floats
) -> float:
    """Put the inverse of the gaps' block in `out[k]`, and return the block's log determinant.

    The inverse grows by a row and a column at a time, in loops that vectorise.
    """
    log_determinant, product = 0.0, 1.0
    for n in range(m):
        for j in range(n):
            edge[j] = 0.0
        for i in range(n):
            border = precisions[k, gaps[n], gaps[i]]
            for j in range(n):
                edge[j] += border * out[k, i, j]
        rest = precisions[k, gaps[n], gaps[n]]  # the Schur complement
        for i in range(n):
            rest -= precisions[k, gaps[n], gaps[i]] * edge[i]
        out[k, n, n] = scale = 1 / rest
        for i in range(n):
            factor = edge[i] * scale
            for j in range(n):
                out[k, i, j] += factor * edge[j]
            out[k, i, n] = out[k, n, i] = -factor
        product *= rest
        if n % 16 == 15 or n == m - 1:  # few logarithms, and no overflow
            log_determinant, product = log_determinant + np.log(product), 1.0
    return log_determinant


@kernel
def _guess(
    means: Floats,
    k: int,
    points: Floats,
    pulls: Floats,
    row: int,
    gaps: Positions,
    m: int,
    spreads: Floats,
    guesses: Floats,
) -> float:
    """Complete the row as component k would; return its squared Mahalanobis distance."""
    distance, first = 0.0, np.uint64(k * means.shape[1])
    for i in range(means.shape[1]):
        guesses[k, i] = value = 0.0 if np.isnan(points[row, i]) else points[row, i]
        distance += (value - means[k, i]) * pulls[row, first + np.uint64(i)]
    guesses[k, -1] = points[row, -1]
    for i in range(m):
        shift = 0.0
        for j in range(m):
            shift += spreads[k, i, j] * pulls[row, first + gaps[j]]
        guesses[k, gaps[i]] = -shift
        distance -= shift * pulls[row, first + gaps[i]]
    return distance


@kernel
def _softmax(scores: Floats, row: int) -> None:
    best, total = -np.inf, 0.0
    for k in range(scores.shape[1]):
        best = max(best, scores[row, k])
    for k in range(scores.shape[1]):
        scores[row, k] = np.exp(scores[row, k] - best) if scores[row, k] > best - 50 else 0.0
        total += scores[row, k]
    for k in range(scores.shape[1]):
        scores[row, k] /= total


@kernel
def _add_moments(
    moments: Floats, k: int, share: float, guesses: Floats, gaps: Positions, m: int, spreads: Floats
) -> None:
    for i in range(guesses.shape[1]):
        weighted = share * guesses[k, i]
        for j in range(guesses.shape[1]):
            moments[k, i, j] += weighted * guesses[k, j]
    n_rows = share * guesses[k, -1] ** 2  # a condensed row stands for several
    for i in range(m):
        for j in range(m):
            moments[k, gaps[i], gaps[j]] += n_rows * spreads[k, i, j]
