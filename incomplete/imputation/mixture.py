"""A mixture for mixed types: in each component, normal numbers and independent categories."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from incomplete.imputation.design import Design
from incomplete.kernels import Floats
from incomplete.kernels.normals import Normals, by_pattern, with_ones

MOST_ROWS = 4000
N_ITERATIONS = 10
FAR = 1e-3  # a component with less of a row than this is not tried on it again
PRIOR_ROWS = 0.5  # imaginary rows, like the whole table, in each component
EVIDENCE = 0.5  # categories are not really independent, so each counts for less


class Mixture(NamedTuple):
    log_sizes: Floats
    normals: Normals  # over the design's ordered dimensions
    frequencies: Floats  # [component, indicator]

    def log_priors(self, indicators: Floats) -> Floats:
        """[row, component]: what the sizes and the categories alone say."""
        return np.asarray(self.log_sizes + indicators @ (EVIDENCE * np.log(self.frequencies).T))


def fit_mixture(
    design: Design, points: Floats, normal: Normals, rng: np.random.Generator
) -> Mixture:
    """A few steps of EM from a random start. `normal` is one distribution for all dimensions."""
    points = points[rng.permutation(len(points))[:MOST_ROWS]]
    ordered = design.ordered[design.owners]
    points = points[by_pattern(points[:, ordered])[0]]
    numbers, indicators = _parts(design, points)
    seen = np.isfinite(points[:, ~ordered]).astype(np.float64)
    prior = np.linalg.inv(normal.precisions[0])[np.ix_(ordered, ordered)]
    overall = Normals.of(normal.means.compress(ordered, axis=1), prior[None])
    groups = _random_groups(np.column_stack([overall.expect(numbers).points, indicators]), rng)
    copies = Normals(*(part.repeat(groups.shape[1], axis=0) for part in overall))
    step = copies.expect(numbers, np.where(groups, 0, -np.inf), learn=True)
    for iteration in range(1, N_ITERATIONS + 1):
        counts = step.shares.T @ indicators + PRIOR_ROWS * design.means[~ordered]
        mixture = Mixture(
            np.log(step.shares.sum(axis=0) + 1e-6),
            Normals.maximise(step.moments, prior, PRIOR_ROWS),
            counts / (step.shares.T @ seen + PRIOR_ROWS),
        )
        if iteration < N_ITERATIONS:
            far = (step.shares < FAR) & (iteration > 1)
            log_priors = np.where(far, -np.inf, mixture.log_priors(indicators))
            step = mixture.normals.expect(numbers, log_priors, learn=True)
    return mixture


def fill_by_mixtures(mixtures: Sequence[Mixture], design: Design, points: Floats) -> Floats:
    """The expected value of every dimension at the gaps of `points`, averaged over the mixtures."""
    ordered = design.ordered[design.owners]
    order = by_pattern(points[:, ordered])[0]
    numbers, indicators = _parts(design, points[order])
    means, frequencies = np.zeros((len(points), ordered.sum())), np.zeros(indicators.shape)
    for mixture in mixtures:
        step = mixture.normals.expect(numbers, mixture.log_priors(indicators))
        means += step.points / len(mixtures)
        frequencies += step.shares @ mixture.frequencies / len(mixtures)
    filled = np.empty(points.shape)
    filled[order[:, None], ordered] = means
    filled[order[:, None], ~ordered] = frequencies - design.means[~ordered]
    return filled


def _parts(design: Design, points: Floats) -> tuple[Floats, Floats]:
    """The ordered dimensions with their ones, and the indicators as 0 or 1, with 0 at a gap."""
    ordered = design.ordered[design.owners]
    indicators = points.compress(~ordered, axis=1) > 0
    return with_ones(points.compress(ordered, axis=1)), indicators.astype(np.float64)


def _random_groups(points: Floats, rng: np.random.Generator) -> Floats:
    """[row, group], 0 or 1: two steps of k-means on a random half of the dimensions."""
    n_groups = 1 + int(np.sqrt(len(points)) / 4)
    points = np.tanh(points) * np.where(rng.random(points.shape[1]) < 0.5, 1, 0.01)
    centres = points[rng.permutation(len(points))[:n_groups]]
    for _ in range(2):
        nearest = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        groups: Floats = np.eye(n_groups)[nearest]
        centres = groups.T @ points / groups.sum(axis=0).clip(min=1)[:, None]
    return groups
