"""Normal distributions for points with NaN in them: the two steps of EM, for one or a mixture."""

from typing import NamedTuple

import numpy as np

from incomplete.imputation.engine import Positions, list_gaps, row_blocks, writable
from incomplete.kernels import Floats, Ints, kernel

PRODUCTS_A_CALL = 50_000_000  # a fraction of a second, so that Ctrl-C is not kept waiting
RIDGE = 0.05
NEGLIGIBLE = 1e-3  # a row teaches nothing to a component that has less of it than this


class Expectation(NamedTuple):
    points: Floats  # with the expected value at each NaN
    shares: Floats  # [row, component]: the chance that the row came from it
    moments: Floats  # [component]: the expected sum of x x', where x is a point followed by 1


class Normals(NamedTuple):
    """Some multivariate normal distributions, the components."""

    means: Floats
    precisions: Floats  # inverse covariances
    log_scales: Floats  # the logarithms of their determinants

    @classmethod
    def of(cls, means: Floats, covariances: Floats) -> "Normals":
        return cls(
            means, np.asarray(np.linalg.inv(covariances)), -np.linalg.slogdet(covariances)[1]
        )

    @classmethod
    def maximise(cls, moments: Floats, prior: Floats, prior_rows: float) -> "Normals":
        """The M step. Each component also sees `prior_rows` rows with the covariance `prior`."""
        sizes = moments[:, -1, -1:] + 1e-12
        means = moments[:, -1, :-1] / sizes
        scatters = moments[:, :-1, :-1] - moments[:, -1, :-1, None] * means[:, None]
        return cls.of(means, (scatters + prior_rows * prior) / (sizes[:, None] + prior_rows))

    def expect(
        self, points: Floats, log_priors: Floats | None = None, *, learn: bool = False
    ) -> Expectation:
        """The E step. It is quickest when the rows are in the order of `by_pattern`."""
        n_components, size = self.means.shape
        shares = np.zeros((len(points), 1)) if log_priors is None else log_priors.copy()
        filled = np.zeros(points.shape)
        moments = np.zeros((n_components * learn, size + 1, size + 1))
        # With 0 in its gaps, a row's `precision @ (row - mean)` comes from one matrix product.
        terms = np.concatenate([self.precisions, -self.means[:, None] @ self.precisions], axis=1)
        terms = terms.transpose(1, 0, 2).reshape(size + 1, n_components * size)
        inversions = np.count_nonzero(np.isnan(points), axis=1).astype(np.float64) ** 3
        products = (size + 40) ** 2 + inversions.sum() / max(len(points), 1)
        step = 1 + int(PRODUCTS_A_CALL / (n_components * products))
        own = Normals(*writable(self))
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            zeroed = np.where(np.isnan(points[rows]), 0, points[rows])
            pulls = np.column_stack([zeroed, np.ones(len(zeroed))]) @ terms
            _expect(own, points[rows], pulls, filled[rows], shares[rows], moments)
        return Expectation(filled, shares, moments)

    def fill(self, points: Floats) -> Floats:
        """The points with conditional means at their gaps, for a single component."""
        order, filled = by_pattern(points), np.empty(points.shape)
        filled[order] = self.expect(points[order]).points
        return filled


class Estimate(NamedTuple):
    normal: Normals
    n_iterations: int
    converged: bool


def fit_normal(points: Floats, ridge: float, max_iter: int, tol: float) -> Estimate:
    """One normal distribution for centred points, by EM.

    It is drawn towards independence by `ridge` imaginary rows for each dimension, and by more
    where the covariances far outnumber the rows.
    """
    order, size = by_pattern(points), points.shape[1]
    order = order[np.isfinite(points)[order].any(axis=1)]  # empty rows would only slow it down
    blocks = [order[rows] for rows in row_blocks(len(order), size)]
    products, counts = np.zeros((size, size)), np.isfinite(points).sum(axis=0)
    for rows in blocks:
        zeroed = np.nan_to_num(points[rows], copy=False)
        products += zeroed.T @ zeroed
    prior = np.diag((products.diagonal() / counts.clip(min=1)).clip(min=0.1))
    prior_rows = max(ridge * size * (1 + size**2 / (50 * len(order) + 1)), 1e-6)
    start = (products + (1 + prior_rows) * prior) / (len(order) + 1 + prior_rows)
    normal = Normals.of(np.zeros((1, size)), start[None])
    guesses = [np.full(1, np.inf)] * len(blocks)
    for iteration in range(1, max_iter + 1):
        moments, movement = np.zeros((1, size + 1, size + 1)), 0.0
        for b, rows in enumerate(blocks):
            block = points[rows]
            step = normal.expect(block, learn=True)
            moments += step.moments
            previous, guesses[b] = guesses[b], step.points[np.isnan(block)]
            movement += ((guesses[b] - previous) ** 2).sum()
        normal = Normals.maximise(moments, prior, prior_rows)
        if movement <= tol**2 * sum(map(len, guesses)):
            return Estimate(normal, iteration, True)
    return Estimate(normal, max_iter, False)


def by_pattern(points: Floats) -> Ints:
    """An order of the rows in which those with the same gaps are together."""
    patterns = np.packbits(np.isnan(points), axis=1).T
    return np.lexsort(patterns) if len(patterns) else np.arange(len(points))


@kernel
def _expect(
    normals: Normals, points: Floats, pulls: Floats, filled: Floats, shares: Floats, moments: Floats
) -> None:
    """`shares` comes in as log priors. `moments` is added to, unless it is empty."""
    means, precisions, log_scales = normals
    n_components, size = means.shape
    gaps, edge = np.empty(size, np.uint32), np.empty(size)
    spreads = np.empty((n_components, size, size))  # the gaps' covariance, given the known cells
    log_spreads = np.empty(n_components)  # NaN until worked out for this pattern of gaps
    guesses = np.ones((n_components, size + 1))
    for row in range(len(points)):
        same = row > 0 and _same_gaps(points, row, row - 1)
        m = list_gaps(points, row, gaps)
        for k in range(n_components):
            if not same:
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
def _same_gaps(points: Floats, row: int, other: int) -> bool:
    same = True
    for i in range(points.shape[1]):
        same &= np.isnan(points[row, i]) == np.isnan(points[other, i])
    return same


@kernel
def _invert(
    precisions: Floats, k: int, gaps: Positions, m: int, out: Floats, edge: Floats
) -> float:
    """Put the inverse of the gaps' block in `out[k]`, and return the block's log determinant.

    The inverse grows by a row and a column at a time, in loops that vectorise.
    """
    log_determinant, product = 0.0, 1.0
    for n in range(m):
        edge[:n] = 0.0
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
    for i in range(m):
        for j in range(m):
            moments[k, gaps[i], gaps[j]] += share * spreads[k, i, j]
