"""Choosing and running a search."""

from dataclasses import dataclass
from typing import Any

from incomplete.associations.itemsets.blocks import Held, Partitions
from incomplete.associations.itemsets.database import Database, open_database
from incomplete.associations.itemsets.depth_first import depth_first
from incomplete.associations.itemsets.files import BLOCK_SIZE
from incomplete.associations.itemsets.goal import Goal
from incomplete.associations.itemsets.levelwise import apriori, dic, refuse_long_sets
from incomplete.associations.lattice import Level
from incomplete.errors import check_choice, check_number


@dataclass(frozen=True, eq=False)
class Search:
    """A finished search. `levels` hold every frequent set and all its subsets, frequent or not."""

    database: Database
    goal: Goal
    levels: list[Level]
    passes: float | None  # after the survey; None for the depth-first search

    @property
    def is_ordinary(self) -> bool:
        """Whether supports are plain counts of rows, which gaps leave in no doubt."""
        return self.goal.support.ordinary and not self.database.items.n_missing.any()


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
        (rows,) = blocks
        return Search(database, goal, depth_first(rows, items, database.gap_weights, goal), None)
    if isinstance(blocks, Held) and algorithm == "dic":
        (rows,) = blocks
        blocks = Held(rows.part(at, block_size) for at in range(0, rows.n_rows, block_size))
    if is_stream and items.n_rows <= block_size:  # no more than a block's worth
        blocks = Held(blocks)
    if isinstance(blocks, Held):
        refuse_long_sets(blocks, items, goal)
    run = dic if algorithm == "dic" or (algorithm == "auto" and is_stream) else apriori
    return Search(database, goal, *run(blocks, items, goal))
