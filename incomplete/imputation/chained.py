"""Imputers that go round the columns, regressing each on the others."""

from typing import Any

import numpy as np
from sklearn.base import clone

from incomplete.errors import check_number
from incomplete.imputation.chance import Dice, RandomImputer, draw_seed, draw_seeds
from incomplete.imputation.design import Design
from incomplete.imputation.engine import known
from incomplete.imputation.equation import Equation
from incomplete.imputation.statistic import centres
from incomplete.kernels import Floats, Ints

EARLY_DONORS = 2000  # kept of each round but the last, which keeps them all
CATEGORY_DONORS = 5


class Chain:
    """Rows whose gaps hold provisional values, as cells and as points [dimension, row]."""

    def __init__(self, design: Design, cells: Floats, start: Floats, bounds: Floats) -> None:
        self.design, self.bounds = design, bounds
        self.gaps = [np.flatnonzero(np.isnan(column)) for column in cells]
        self.cells = np.where(np.isnan(cells), start, cells)
        self.points = np.nan_to_num(design.encode(self.cells).T.copy(), copy=False)

    def read(self, dimensions: Ints, rows: Ints) -> Floats:
        if len(dimensions) < len(self.points) / 2:  # a wide table: first narrow it
            return self.points[dimensions].take(rows, axis=1)
        return self.points.take(rows, axis=1)[dimensions]

    def write(self, a: int, values: Floats) -> None:
        self.cells[a, self.gaps[a]] = values
        # As a predictor a value stays in the training range, or the chain could run away.
        points = self.design.encode_column(a, values.clip(*self.bounds[a]))
        self.points[self.design.span(a), self.gaps[a]] = points.T


class ChainImputer(RandomImputer):
    """Learns a run of equations on the training rows, and takes new rows through the same run."""

    max_iter: int
    random_state: Any

    def _start(self, cells: Floats, dice: Dice) -> Floats:
        return dice.draw_from(self.values_, cells)

    def _sample(self, n_rows: int, rng: np.random.Generator) -> Ints:
        """How often each of the rows that know a column counts in its regression."""
        return np.ones(n_rows, np.int64)

    def _needs_donors(self, a: int) -> bool:
        return True

    def _apply(self, equation: Equation, predicted: Floats, dice: Dice, rows: Ints) -> Floats:
        raise NotImplementedError

    def _learn(self, cells: Floats) -> None:
        check_number("max_iter", self.max_iter, 1, whole=True)
        self.seed_, self.design_ = draw_seed(self.random_state), Design.of(cells, self._ordered)
        self.values_ = [known(column) for column in cells]
        self.centres_ = centres(cells, self.attributes_)
        self.bounds_ = np.array([(v.min(), v.max()) if len(v) else (0, 0) for v in self.values_])
        self.equations_, self.n_iter_ = self._run(cells), self.max_iter

    def _run(self, cells: Floats) -> list[Equation]:
        """Go round the training columns, from the fewest gaps to the most; keep the equations."""
        dice = Dice(cells, self.seed_, tell_copies_apart=True)
        rng = np.random.default_rng(self.seed_)
        chain = Chain(self.design_, cells, self._start(cells, dice), self.bounds_)
        design, present = self.design_, self.design_.present.tolist()
        inputs = [np.flatnonzero(np.isin(design.owners, each)) for each in design.predictors(cells)]

        def learn(a: int, is_last: bool) -> Equation:
            rows = np.flatnonzero(np.isfinite(cells[a]))
            counts = self._sample(len(rows), rng)
            drawn = np.flatnonzero(counts > 0)
            rows, counts = rows[drawn], counts[drawn]
            x, y = chain.read(inputs[a], rows), chain.points[design.span(a)].take(rows, axis=1)
            equation = Equation.fit(a, inputs[a], x, y, counts)
            if self._needs_donors(a):
                donors = rows.repeat(counts)
                donors = donors if is_last else rng.permutation(donors)[:EARLY_DONORS]
                predicted = equation.predict(chain.read(inputs[a], donors))
                equation = equation.with_donors(design, predicted, cells[a, donors])
            self._step(chain, equation, dice)
            return equation

        gappy = sorted((a for a in present if len(chain.gaps[a])), key=lambda a: len(chain.gaps[a]))
        rounds = [[learn(a, left == 0) for a in gappy] for left in reversed(range(self.max_iter))]
        # New rows may lack what the training rows all had. One equation serves every round.
        spare = [learn(a, is_last=True) for a in present if len(chain.gaps[a]) == 0]
        return [equation for own in rounds for equation in (*spare, *own)]

    def _draw(self, cells: Floats, dice: Dice) -> Floats:
        chain = Chain(self.design_, cells, self._start(cells, dice), self.bounds_)
        for equation in self.equations_:
            self._step(chain, equation, dice)
        return chain.cells

    def _step(self, chain: Chain, equation: Equation, dice: Dice) -> None:
        rows = chain.gaps[equation.attribute]
        if len(rows):
            predicted = equation.predict(chain.read(equation.inputs, rows))
            chain.write(equation.attribute, self._apply(equation, predicted, dice, rows))


class RegressionImputer(ChainImputer):
    """Fill each gap from a linear regression of its column on the others.

    The gaps start at the mean or mode. Each column is then regressed and refilled in turn, for a
    few rounds. A nominal column is regressed as indicators and gets the highest one's category.
    The plain form overstates correlations; the stochastic form keeps them, and the spread.

    Parameters
    ----------
    stochastic : bool
        Add a normal error of the residuals' size to each number, and draw each category from
        rows with a similar prediction.
    max_iter : int
        The number of rounds.
    random_state : int, RandomState or None
        For the stochastic form.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"x": [1, 2, 3, 4, 5], "y": [3, 5, 7, 9, None]})
    >>> RegressionImputer().fit_transform(X).y.round(3).tolist()
    [3.0, 5.0, 7.0, 9.0, 11.0]

    References
    ----------
    Little and Rubin (2002), Statistical Analysis with Missing Data, chapter 4.
    """

    def __init__(
        self, *, stochastic: bool = False, max_iter: int = 5, random_state: Any = None
    ) -> None:
        self.stochastic = stochastic
        self.max_iter = max_iter
        self.random_state = random_state

    def _start(self, cells: Floats, dice: Dice) -> Floats:
        return self.centres_[:, None]

    def _needs_donors(self, a: int) -> bool:
        return self.stochastic and not self.attributes_[a].is_numeric

    def _apply(self, equation: Equation, predicted: Floats, dice: Dice, rows: Ints) -> Floats:
        if equation.decks:
            return equation.match(self.design_, predicted, CATEGORY_DONORS, dice, rows)
        if self.stochastic:
            return equation.scatter(self.design_, predicted, dice, rows)
        return self.design_.decode_column(equation.attribute, predicted.T)


class ChainedImputer(ChainImputer):
    """Multiple imputation by chained equations, with predictive mean matching.

    The gaps start as random values of their columns. In each round, each column is regressed on
    the others in a bootstrap sample of the rows that know it. A gap then takes the value of a
    random one of the sample's rows whose predictions are nearest to its own.

    `fit_transform` gives one completed table, and `complete` gives several. Analyse each, and
    combine the results with `pool`. Keep the outcome of that analysis among the columns.

    Parameters
    ----------
    n_neighbors : int
        The number of nearest rows to draw from.
    max_iter : int
        The number of rounds.
    random_state : int, RandomState or None

    Examples
    --------
    >>> from incomplete import datasets
    >>> tables = ChainedImputer(random_state=0).complete(datasets.load("labor").X, 3)
    >>> [int(table.isna().sum().sum()) for table in tables]
    [0, 0, 0]

    References
    ----------
    Van Buuren and Groothuis-Oudshoorn (2011), mice: Multivariate Imputation by Chained Equations
    in R. There the coefficients are drawn from their posterior and categories come from logistic
    models; here the bootstrap carries the uncertainty, and categories are matched too.
    """

    def __init__(
        self, n_neighbors: int = 5, *, max_iter: int = 10, random_state: Any = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter
        self.random_state = random_state

    def complete(self, X: Any, n_imputations: int = 5) -> list[Any]:
        """Completed copies of `X`, each from a chain of its own. This imputer is not changed."""
        check_number("n_imputations", n_imputations, 1, whole=True)
        seeds = draw_seeds(self.random_state, n_imputations)
        return [clone(self).set_params(random_state=seed).fit_transform(X) for seed in seeds]

    def _learn(self, cells: Floats) -> None:
        check_number("n_neighbors", self.n_neighbors, 1, whole=True)
        super()._learn(cells)

    def _sample(self, n_rows: int, rng: np.random.Generator) -> Ints:
        return np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows)

    def _apply(self, equation: Equation, predicted: Floats, dice: Dice, rows: Ints) -> Floats:
        return equation.match(self.design_, predicted, self.n_neighbors, dice, rows)
