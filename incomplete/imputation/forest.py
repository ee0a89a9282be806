"""The most accurate imputer: forests, blended with normal models."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import nnls

from incomplete.errors import check_number
from incomplete.imputation.chance import draw_seed
from incomplete.imputation.design import Design
from incomplete.imputation.engine import Imputer, known
from incomplete.imputation.groups import Groups, fits_in_group
from incomplete.imputation.panel import CATEGORY_WEIGHTS, NUMBER_WEIGHTS, Panel
from incomplete.kernels import Bools, Floats
from incomplete.kernels.threads import in_threads

MOST_TRIAL_ROWS = 10_000
HIDE_ONE_IN = 8
ROWS_AT_ONCE = 100_000
# The trial is noisy, so weights are drawn to the usual ones, and a column's to the table's.
TABLE_DOUBT = 40.0
COLUMN_DOUBT = 100.0


@dataclass(frozen=True, eq=False)
class Blend:
    """The models of a group of attributes, and the weight of each model for each attribute."""

    panel: Panel
    weights: tuple[Floats, ...]


class ForestImputer(Imputer):
    """Fill each gap with a blend of random forests and normal models, weighted by a trial.

    The blend for a column takes in:

    - the conditional mean under one normal distribution, as in `EMImputer`;
    - the same under several mixtures of normal distributions and categories;
    - extremely randomised trees on the other columns and that first prediction, read at small
      and at large leaves. For a number, half of the trees predict that prediction's error.

    In the trial, one known cell in eight is hidden from a second, smaller set of models. The
    weights are those that recover them best. Numbers stay within the training range.

    This is the imputer to use when the aim is to get each cell right. Like every conditional
    mean it understates the spread, so for standard errors use `ChainedImputer`.

    Parameters
    ----------
    n_estimators : int
        Trees for each column. There is one mixture for every three trees.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Threads. The result does not depend on it.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"x": np.linspace(-3, 3, 301)})
    >>> X["square"] = (X.x**2).mask(X.index == 50)
    >>> round(ForestImputer(random_state=0).fit_transform(X).square.tolist()[50])
    4

    References
    ----------
    Stekhoven and Buhlmann (2012), MissForest, which iterates forests alone; Geurts, Ernst and
    Wehenkel (2006), Extremely randomized trees; Breiman (1996), Stacked regressions.
    """

    def __init__(
        self, n_estimators: int = 30, *, random_state: Any = None, n_jobs: int | None = None
    ) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, cells: Floats) -> None:
        check_number("n_estimators", self.n_estimators, 1, 100_000, whole=True)
        seed, design = draw_seed(self.random_state), Design.of(cells, self._ordered)
        is_wide = not fits_in_group(design, design.present)
        self.groups_ = Groups.related(design, cells) if is_wide else Groups.whole(design)
        self.blends_ = []
        for attributes, own, ordered in self.groups_.parts(cells):
            panel = Panel.fit(own, ordered, self.n_estimators, seed, self.n_jobs)
            self.blends_.append(Blend(panel, self._weigh(panel, len(attributes))))

    def _weigh(self, panel: Panel, n_attributes: int) -> tuple[Floats, ...]:
        """Hide some known cells, fit smaller models without them, and see whom to believe."""
        cells, ordered = panel.cells[:, :MOST_TRIAL_ROWS], panel.design.ordered
        hidden = _choose_hidden(cells, np.random.default_rng(panel.seed + 1))
        hidden[n_attributes:] = False  # the summaries never have gaps
        rest = np.where(hidden, np.nan, cells)
        trial = Panel.fit(rest, ordered, (panel.n_trees + 1) // 2, panel.seed, self.n_jobs)

        def errors(a: int, opinions: Floats) -> Floats:
            truth = trial.outputs.encode_column(a, cells[a, hidden[a]])
            misses = (opinions - truth).reshape(len(opinions), -1)
            return misses @ misses.T

        products = self._consult(trial, rest, hidden, errors)
        counts = hidden.sum(axis=1)
        weights = {}
        for kind, usual in (ordered, NUMBER_WEIGHTS), (~ordered, CATEGORY_WEIGHTS):
            pooled = sum(products[a] for a in products if kind[a])
            shared = _best_mix(pooled, int(counts[kind].sum()), usual, TABLE_DOUBT)
            for a in np.flatnonzero(kind).tolist():
                weights[a] = _best_mix(products.get(a), counts[a], shared, COLUMN_DOUBT)
        return tuple(weights[a] for a in range(len(cells)))

    def _estimate(self, cells: Floats) -> Floats:
        estimates = cells.copy()
        parts = self.groups_.parts(cells)
        for (attributes, own, _), blend in zip(parts, self.blends_, strict=True):
            gappy = np.flatnonzero(np.isnan(own).any(axis=0))
            for start in range(0, len(gappy), ROWS_AT_ONCE):
                rows = gappy[start : start + ROWS_AT_ONCE]
                filled = self._blend(blend, own.take(rows, axis=1))
                estimates[np.ix_(attributes, rows)] = filled[: len(attributes)]
        return estimates

    def _blend(self, blend: Blend, cells: Floats) -> Floats:
        panel, gaps = blend.panel, np.isnan(cells)

        def verdict(a: int, opinions: Floats) -> Floats:
            values = panel.outputs.decode_column(a, np.tensordot(blend.weights[a], opinions, 1))
            seen = known(panel.cells[a])
            return values.clip(seen.min(), seen.max())

        for a, values in self._consult(panel, cells, gaps, verdict).items():
            cells[a, gaps[a]] = values
        return cells

    def _consult(self, panel: Panel, cells: Floats, asked: Bools, digest: Any) -> dict[int, Floats]:
        """`digest(a, the panel's opinions)` for each attribute a with cells that are asked for."""
        linear, mixed = panel.prepare(cells)

        def consult(a: int) -> Any:
            rows = asked[a]
            return digest(a, panel.opinions(a, cells[:, rows], linear[rows], mixed[rows]))

        attributes = np.flatnonzero(asked.any(axis=1)).tolist()
        return dict(zip(attributes, in_threads(consult, attributes, self.n_jobs), strict=True))


def _choose_hidden(cells: Floats, rng: np.random.Generator) -> Bools:
    """Known cells to hide, spread evenly over the rows so that each keeps most of what it knew."""
    places = rng.random(cells.shape).argsort(axis=0)
    places += rng.integers(HIDE_ONE_IN, size=cells.shape[1])
    hidden: Bools = (places % HIDE_ONE_IN == 0) & np.isfinite(cells)
    hidden[(np.isfinite(cells) & ~hidden).sum(axis=1) < 2] = False
    return hidden


def _best_mix(products: Any, n_cells: int, prior: Floats, doubt: float) -> Floats:
    """Weights, none negative and with sum 1, that minimise the squared error of the blend.

    `products` holds the inner products of the models' errors on `n_cells` cells. Leaving the
    `prior` weights is penalised in proportion to the noise, which is the best model's error.
    """
    if n_cells == 0 or np.trace(products) < 1e-12:
        return prior
    noise = products.diagonal().min() / n_cells
    away = np.eye(len(prior)) - prior  # with weights of sum 1, `weights @ away` is their move
    form = products + doubt * noise * away @ away.T
    # Minimising w'Fw + (1 - sum(w))^2 gives the minimum on the simplex, scaled.
    values, vectors = np.linalg.eigh(form / np.trace(form))
    system = np.vstack([np.sqrt(values.clip(min=0))[:, None] * vectors.T, np.ones(len(prior))])
    weights = nnls(system, np.eye(len(system))[-1])[0]
    return np.asarray(weights / weights.sum())
