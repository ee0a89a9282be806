"""Choosing and running a search."""

from dataclasses import dataclass
from typing import Any

from incomplete.associations.itemsets.blocks import Held, Partitions
from incomplete.associations.itemsets.database import Database, open_database
from incomplete.associations.itemsets.depth_first import depth_first
from incomplete.associations.itemsets.files import BLOCK_SIZE
from incomplete.associations.itemsets.levelwise import Goal, apriori, dic
from incomplete.associations.itemsets.supports import TOLERANCE, Approximate, Support, as_support
from incomplete.associations.lattice import Level
from incomplete.errors import InputError, check_choice, check_number

MAX_ITEMSETS = 10_000_000
_ANY_LENGTH = 2**31


@dataclass(frozen=True, eq=False)
class Search:
    """A finished search. `levels` hold every frequent set and all its subsets, frequent or not."""

    database: Database
    goal: Goal
    levels: list[Level]
    passes: float | None  # after the survey; None for the depth-first search


def make_goal(
    support: str | Support, min_support: float, max_length: int | None, max_itemsets: int
) -> Goal:
    check_number("min_support", min_support, 0, 1)
    check_number("max_itemsets", max_itemsets, 1, 10**9, whole=True)
    support = as_support(support)
    if max_length is not None:
        check_number("max_length", max_length, 1, whole=True)
    elif isinstance(support, Approximate):
        raise InputError("The approximate support prunes nothing, so it needs a max_length.")
    return Goal(support, float(min_support), int(max_length or _ANY_LENGTH), int(max_itemsets))


def search(
    X: Any,
    goal: Goal,
    n_bins: int | None,
    one_hot: bool = False,
    algorithm: str = "auto",
    block_size: int = BLOCK_SIZE,
) -> Search:
    check_choice("algorithm", algorithm, ("auto", "apriori", "dic"))
    check_number("block_size", block_size, 1, whole=True)
    database = open_database(X, goal.support, goal.min_support, n_bins, one_hot, block_size)
    items, blocks = database.items, database.blocks
    if not len(items):
        return Search(database, goal, [], None if algorithm == "auto" else 0)
    if isinstance(blocks, Held):
        (rows,) = blocks
        if algorithm == "auto" and database.gap_weights is not None:
            least = goal.min_support * items.n_rows * (1 - TOLERANCE)
            limits = least, goal.max_length, goal.max_itemsets
            found = depth_first(rows, items.columns, database.gap_weights, *limits)
            if found is None:
                raise goal.too_many()
            levels = [Level(sets, goal.support.from_counts(n, items.n_rows)) for sets, n in found]
            return Search(database, goal, levels, None)
        if algorithm == "dic":
            blocks = Held(rows.part(at, block_size) for at in range(0, rows.n_rows, block_size))
    if algorithm == "dic" or (algorithm == "auto" and not isinstance(blocks, Held | Partitions)):
        return Search(database, goal, *dic(blocks, items, goal))
    return Search(database, goal, *apriori(blocks, items, goal))
