"""The models behind `ForestImputer`, each of which gives its opinion of a gap."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from incomplete.imputation import extra_trees
from incomplete.imputation.design import MOST_CLASSES, Design
from incomplete.imputation.em import RIDGE, ridge_normal
from incomplete.imputation.engine import ABSENT, writable
from incomplete.imputation.extra_trees import Examples
from incomplete.imputation.mixture import Mixture, fill_by_mixtures, fit_mixture
from incomplete.kernels import Bools, Codes, Floats, Ints, kernel
from incomplete.kernels.normals import Normals
from incomplete.kernels.threads import in_threads

MOST_ROWS_FOR_NORMAL = 10_000
MOST_ROWS_FOR_TREES = 50_000
TREES_A_MIXTURE = 3
MOST_HINTS = 8  # dimensions of the linear prediction that the trees see
STEPS = 2.0**20  # in a standard deviation, when a number is an integer feature
FARTHEST_STEP = 2.0**30
# How far to trust each model before any trial: the normal distribution, the mixtures, trees in
# full and cut short, and for a number the same two for trees that correct the first model.
CATEGORY_WEIGHTS = np.array([0.15, 0.35, 0.2, 0.3])
NUMBER_WEIGHTS = np.array([0.1, 0.5, 0.1, 0.05, 0.15, 0.1])


@dataclass(frozen=True, eq=False)
class Panel:
    """One normal distribution, some mixtures, and the rows from which trees are grown."""

    cells: Floats
    design: Design
    outputs: Design  # the same, with room for more categories
    normal: Normals
    mixtures: tuple[Mixture, ...]
    n_trees: int
    seed: int

    @classmethod
    def fit(
        cls, cells: Floats, ordered: Bools, n_trees: int, seed: int, n_jobs: int | None
    ) -> Panel:
        rng = np.random.default_rng(seed)
        # Shuffled, so that the first rows are a sample.
        cells = cells.take(rng.permutation(cells.shape[1]), axis=1)
        design = Design.of(cells, ordered)
        sample = cells[:, :MOST_ROWS_FOR_NORMAL]
        normal = ridge_normal(design, sample, RIDGE, max_iter=10, tol=0.01).normal
        n_mixtures = max(1, n_trees // TREES_A_MIXTURE)
        fit = partial(fit_mixture, design, design.encode(sample), normal)
        mixtures = tuple(in_threads(fit, rng.spawn(n_mixtures), n_jobs))
        outputs = Design.of(cells, ordered, MOST_CLASSES)
        return cls(cells, design, outputs, normal, mixtures, n_trees, seed)

    def prepare(self, cells: Floats) -> tuple[Floats, Floats]:
        """The rows' points, filled by the normal distribution and by the mixtures."""
        points = self.design.encode(cells)
        return self.normal.fill(points), fill_by_mixtures(self.mixtures, self.design, points)

    def opinions(self, a: int, cells: Floats, linear: Floats, mixed: Floats) -> Floats:
        """[model, row, dimension of `outputs`] for attribute a, which the rows must lack."""
        span, outputs = self.design.span(a), self.outputs.span(a)
        given = np.zeros((2, len(linear), outputs.stop - outputs.start))
        given[:, :, : span.stop - span.start] = linear[:, span], mixed[:, span]
        best = mixed.copy()  # at the other gaps; for attribute a the trees know the linear guess
        best[:, span] = linear[:, span]
        queries = self._features(a, cells, best)
        truth, features, nominal = self._examples(a)

        def grow(codes: Floats | Ints, amounts: Floats, n_outputs: int, n_trees: int) -> Floats:
            examples = Examples(features, nominal, codes.astype(np.int32), amounts)
            first = (self.seed << 31) + (a << 20)
            return extra_trees.predict(examples, queries, n_outputs, range(first, first + n_trees))

        if self.design.ordered[a]:
            numbers, zeros = self.design.encode_column(a, truth)[:, 0].copy(), np.zeros(len(truth))
            half = (self.n_trees + 1) // 2
            corrections = grow(zeros, numbers - features[:, 0] / STEPS, 1, half)
            return np.concatenate([given, grow(zeros, numbers, 1, half), given[0] + corrections])
        common = self.outputs.categories[outputs].astype(np.int64)
        classes = np.full(int(max(truth.max(), common.max())) + 1, len(common))
        classes[common] = np.arange(len(common))
        labels = classes[truth.astype(np.int64)]  # the last class is for all the rare categories
        votes = grow(labels, np.ones(len(truth)), len(common) + 1, self.n_trees)
        return np.concatenate([given, votes[:, :, :-1] - self.outputs.means[outputs]])

    def _examples(self, a: int) -> tuple[Floats, Codes, Bools]:
        """Attribute a's known values, and the features of their rows.

        The other gaps are filled with a hidden, as it is in the rows to predict. Filled with its
        help, they would give it away, and the trees would learn to trust them too much.
        """
        rows = np.flatnonzero(np.isfinite(self.cells[a]))[:MOST_ROWS_FOR_TREES]
        cells = self.cells.take(rows, axis=1)
        truth, cells[a] = cells[a].copy(), np.nan
        features = self._features(a, cells, self.normal.fill(self.design.encode(cells)))
        nominal = np.zeros(features.shape[1], np.bool_)
        nominal[len(nominal) - len(cells) + 1 :] = np.delete(~self.design.ordered, a)
        return truth, features, nominal

    def _features(self, a: int, cells: Floats, filled: Floats) -> Codes:
        """[row, feature]: what the points `filled` predict for attribute a, then the others."""
        design, span = self.design, self.design.span(a)
        hints = filled[:, span][:, :MOST_HINTS]
        features = np.empty((len(filled), hints.shape[1] + len(cells) - 1), np.int32)
        features[:, : hints.shape[1]] = np.rint(hints * STEPS).clip(-FARTHEST_STEP, FARTHEST_STEP)
        layout = design.offsets, design.ordered, design.categories, design.means
        offsets, ordered, categories, means = writable(layout)
        cells = np.ascontiguousarray(cells)
        _describe(a, cells, filled, offsets, ordered, categories, means, features)
        return features


@kernel
def _describe(
    a: int,
    cells: Floats,
    filled: Floats,
    offsets: Ints,
    ordered: Bools,
    categories: Floats,
    means: Floats,
    features: Codes,
) -> None:
    """Put every attribute but a in the last features. A missing category is the likeliest one.

    Categories count from 1, and a not-applicable cell is below every value.
    """
    first = features.shape[1] - len(cells) + 1
    for b in range(len(cells)):
        start, stop = offsets[b], offsets[b + 1]
        for row in range(len(filled) if b != a else 0):
            value = cells[b, row]
            if value == ABSENT or start == stop:
                value = -FARTHEST_STEP - 1
            elif ordered[b]:
                value = min(max(np.rint(filled[row, start] * STEPS), -FARTHEST_STEP), FARTHEST_STEP)
            elif np.isnan(value):
                most = -np.inf
                for i in range(start, stop):
                    share = np.rint((filled[row, i] + means[i]) * STEPS)
                    if share > most:
                        value, most = categories[i], share
            features[row, first + b - (b > a)] = value + (not ordered[b])
