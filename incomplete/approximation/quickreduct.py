"""Jensen and Shen's fuzzy-rough QuickReduct, for any graded relation."""

from collections.abc import Sequence

import numpy as np

from incomplete.approximation.closest import equal_rows
from incomplete.approximation.graded import graded_approximations
from incomplete.approximation.greedy import without
from incomplete.kernels import Bools, Floats
from incomplete.relations import Relation
from incomplete.table import Table, Target

TOLERANCE = 1e-12


class Dependency:
    """How far the classes depend on some attributes: the `quality` that `approximate` gives."""

    def __init__(self, table: Table, target: Target, relation: Relation):
        relation.check_monotone()
        self._table, self._target, self._relation = table, target, relation
        self._space = relation.space(table) if relation.aggregation == "min" else None

    def __call__(self, attributes: Sequence[int]) -> float:
        return float(self.by_row(attributes, np.ones(self._table.n_rows, np.bool_)).mean())

    def by_row(self, attributes: Sequence[int], rows: Bools) -> Floats:
        """The degree to which each of `rows` is in its own class's lower approximation."""
        if not attributes:
            return np.full(rows.sum(), float(self._target.n_classes == 1))
        table = self._table.select(sorted(attributes))
        if self._space is None:
            lower, _ = graded_approximations(table, self._target, self._relation)
            return lower[rows, self._target.codes[rows]]
        # Only the closest row of any other class matters, and equal rows need one search.
        groups, examples = equal_rows(table, self._target.codes)
        asked, answer = np.unique(groups[rows], return_inverse=True)
        points = self._space.rows.select(sorted(attributes)).take(examples)
        classes, best = self._target.codes[examples], np.zeros((len(asked), 1, 1))
        space = self._space._replace(rows=points, queries=points.take(asked))
        space.search(classes, classes[asked], best)
        return 1 - best.ravel()[answer]


def quick_reduct(table: Table, target: Target, relation: Relation, share: float = 1.0) -> list[int]:
    """Attributes that keep `share` of the dependency on them all, in the order chosen.

    Each step adds the attribute that raises the dependency most, the first on a tie. Unlike the
    paper, the search goes on past a step that gains nothing, which parity needs, and then drops
    the attributes that later ones made needless.
    """
    dependency = Dependency(table, target, relation)
    left, unsettled = list(range(table.n_attributes)), np.ones(table.n_rows, np.bool_)
    final = dependency.by_row(left, unsettled)
    goal = share * final.mean() - TOLERANCE
    chosen: list[int] = []
    reached = dependency.by_row(chosen, unsettled)
    while left and reached.mean() < goal:
        unsettled = reached < final  # the other rows have nothing more to gain
        best, gained = left[0], np.array([-np.inf])
        for a in left:
            degrees = dependency.by_row([*chosen, a], unsettled)
            if degrees.sum() > gained.sum() + TOLERANCE * table.n_rows:
                best, gained = a, degrees
        reached[unsettled] = gained
        chosen.append(best)
        left.remove(best)
    for a in chosen[-2::-1]:
        if dependency(without(chosen, a)) >= goal:
            chosen.remove(a)
    return chosen
