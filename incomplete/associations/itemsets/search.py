"""Choosing and running a search."""

from dataclasses import dataclass
from typing import Any

from incomplete.associations.itemsets.blocks import Held, Partitions
from incomplete.associations.itemsets.database import Database, open_database
from incomplete.associations.itemsets.depth_first import depth_first
from incomplete.associations.itemsets.files import BLOCK_SIZE
from incomplete.associations.itemsets.levelwise import Goal, apriori, dic, refuse_long_sets
from incomplete.associations.itemsets.supports import TOLERANCE, Approximate, Support, as_support
from incomplete.associations.lattice import Level
from incomplete.errors import InputError, check_choice, check_number
from incomplete.kernels import Floats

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
    is_stream = not isinstance(blocks, Held | Partitions)
    if isinstance(blocks, Held) and algorithm == "auto" and database.gap_weights is not None:
        return Search(database, goal, _depth_first(database, database.gap_weights, goal), None)
    if isinstance(blocks, Held) and algorithm == "dic":
        (rows,) = blocks
        blocks = Held(rows.part(at, block_size) for at in range(0, rows.n_rows, block_size))
    if is_stream and items.n_rows <= block_size:  # no more than a block's worth
        blocks = Held(blocks)
    if isinstance(blocks, Held):
        refuse_long_sets(blocks, items, goal)
    run = dic if algorithm == "dic" or (algorithm == "auto" and is_stream) else apriori
    return Search(database, goal, *run(blocks, items, goal))


def _depth_first(database: Database, gap_weights: Floats, goal: Goal) -> list[Level]:
    (rows,) = database.blocks
    limits = goal.min_support * rows.n_rows * (1 - TOLERANCE), goal.max_length, goal.max_itemsets
    found = depth_first(rows, database.items.columns, gap_weights, *limits)
    if found is None:
        raise goal.too_many()
    return [Level(sets, goal.support.from_counts(counts, rows.n_rows)) for sets, counts in found]
