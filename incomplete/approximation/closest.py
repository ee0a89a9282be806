"""Each row's largest degrees with the rows of each class, and the approximations made of them."""

from collections.abc import Iterator

import numpy as np

from incomplete.errors import LimitError, check_choice, check_number
from incomplete.kernels import Codes, Floats, Ints, kernel
from incomplete.kernels.grouping import group_rows
from incomplete.relations import Relation
from incomplete.relations.neighbourhoods import Pairs
from incomplete.relations.space import Space, insert
from incomplete.table import Table
from incomplete.table.gaps import N_GAP_CODES

OWA_WEIGHTS = ("linear", "exponential", "reciprocal")
MOST_DEGREES = 500_000_000  # rows x classes x neighbours
_MOST_LISTED_LEVELS = 1_000  # beyond it, a list of the related values could outgrow the table


def check_owa(owa: str | None, n_neighbors: int) -> None:
    check_choice("owa", owa, [None, *OWA_WEIGHTS])
    check_number("n_neighbors", n_neighbors, 1, whole=True)


def owa_weights(owa: str | None, k: int) -> Floats:
    """Weights for k values, which fall with the rank and sum to 1."""
    ranks = np.arange(1.0, k + 1)
    weights = {"linear": k + 1 - ranks, "exponential": 0.5**ranks, "reciprocal": 1 / ranks}
    chosen = weights[owa] if owa else (ranks == 1).astype(np.float64)
    return chosen / (chosen.sum() or 1)


def soft_extremes(
    best: Floats, sizes: Ints, owa: str | None, strict: bool = False
) -> tuple[Floats, Floats]:
    """Lower and upper approximations from `best[row, class]`, the largest degrees, falling.

    `sizes` counts each class's rows. With `strict`, any degree above 0 rules a class out.
    """
    n_rows, n_classes, k = best.shape
    lower, upper = np.empty((2, n_rows, n_classes))
    leaders, everyone = np.zeros((n_rows, 1, k)), np.arange(n_rows)
    _merge_others(best, -1, everyone, leaders)
    for c, size in enumerate(sizes):
        inside, outside = (owa_weights(owa, min(k, n)) for n in (size, sizes.sum() - size))
        upper[:, c] = best[:, c, : len(inside)] @ inside
        # Leaving a class out changes only the rows where it is among the leaders.
        rivals, changed = leaders.copy(), np.flatnonzero(best[:, c, 0] >= leaders[:, 0, -1])
        changed = changed[best[changed, c, 0] > 0]
        rivals[changed] = 0
        _merge_others(best, c, changed, rivals)
        against = rivals[:, 0, : len(outside)]
        lower[:, c] = 1 - (against > 0 if strict else against) @ outside
    return lower.clip(0, 1), upper.clip(0, 1)


def closest(table: Table, classes: Codes, relation: Relation, k: int) -> Floats:
    """Rows x classes x k: each row's largest degrees. Those with its own class may be left at 0."""
    best, space = _new_lists(table.n_rows, classes, k), relation.space(table)
    if space is None:
        groups, pairs = related_pairs(table, classes, relation)
        sizes = count_classes(groups, classes)
        for x, y, degrees in pairs:
            _insert_pairs(x, y, degrees, sizes, best)
    else:
        groups, examples = equal_rows(table, classes)
        space = space._replace(queries=space.rows.take(examples))
        space.search(classes, classes[examples], best[: len(examples)])
    return best[groups]


def closest_to_new(space: Space, classes: Codes, k: int) -> Floats:
    """The same for the queries of a space, which have no class."""
    best = _new_lists(len(space.queries.position), classes, k)
    space.search(classes, np.full(len(best), -1, np.int32), best)
    return best


def related_pairs(table: Table, classes: Codes, relation: Relation) -> tuple[Ints, Iterator[Pairs]]:
    """Each row's group, and the pairs of groups with a degree above 0, a run at a time.

    Pairs within one class may be left out.
    """
    few_levels = all(attribute.n_levels <= _MOST_LISTED_LEVELS for attribute in table.attributes)
    reads_classes = relation.overrides("on_attribute")
    if reads_classes or ((relation.by_equality or few_levels) and relation.space(table) is None):
        found = relation.neighbourhoods(table, classes)
        members = classes[:, None] == np.arange(classes.max() + 1)
        seeks, offers = found.any_in_group(~members), found.any_in_group(members)
        return found.groups, found.witnesses(seeks, offers, settles=False)
    return np.arange(table.n_rows), _pairs_of_blocks(relation.blocks(table))


def equal_rows(table: Table, classes: Codes) -> tuple[Ints, Ints]:
    """Each row's group of equal rows of one class, and a row of each group."""
    return group_rows([classes, *(table.codes + N_GAP_CODES)], table.n_rows)


def count_classes(groups: Ints, classes: Codes) -> Floats:
    """Groups x classes: the number of rows."""
    sizes = np.zeros((groups.max() + 1, classes.max() + 1))
    np.add.at(sizes, (groups, classes), 1.0)
    return sizes


def _new_lists(n_rows: int, classes: Codes, k: int) -> Floats:
    shape = (n_rows, int(classes.max()) + 1, min(k, len(classes)))
    if np.prod(shape, dtype=float) > MOST_DEGREES:
        raise LimitError(
            f"Rows x classes x n_neighbors is limited to {MOST_DEGREES:,}, and is "
            f"{shape[0]:,} x {shape[1]:,} x {shape[2]:,}."
        )
    return np.zeros(shape)


def _pairs_of_blocks(blocks: Iterator[Floats]) -> Iterator[Pairs]:
    start = 0
    for block in blocks:
        x, y = np.divmod(np.flatnonzero(block > 0), block.shape[1])
        yield x + start, y, block[x, y]
        start += len(block)


@kernel
def _insert_pairs(x: Ints, y: Ints, degrees: Floats, sizes: Floats, best: Floats) -> None:
    for pair in range(len(x)):
        for c in range(sizes.shape[1]):
            for _ in range(int(sizes[y[pair], c])):
                if degrees[pair] <= best[x[pair], c, -1]:
                    break
                insert(best, x[pair], c, degrees[pair])


@kernel
def _merge_others(best: Floats, own: int, rows: Ints, rivals: Floats) -> None:
    for row in rows:
        for c in range(best.shape[1]):
            for rank in range(best.shape[2] if c != own else 0):
                if best[row, c, rank] <= rivals[row, 0, -1]:
                    break
                insert(rivals, row, 0, best[row, c, rank])
