"""Frequent itemsets."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from incomplete.associations.itemsets.files import BLOCK_SIZE
from incomplete.associations.itemsets.goal import MAX_ITEMSETS, Goal
from incomplete.associations.itemsets.rows import Items
from incomplete.associations.itemsets.search import Search, search
from incomplete.associations.itemsets.supports import Support, join_tallies, reaches
from incomplete.associations.lattice import Level, locate_subsets
from incomplete.errors import check_choice, check_number, counted
from incomplete.kernels import Bools, Codes, Floats
from incomplete.ruleset.ruleset import MOST_PRINTED, conjunction

Keep = Literal["all", "closed", "maximal"]
Algorithm = Literal["auto", "apriori", "dic"]


@dataclass(frozen=True, eq=False, repr=False)
class Itemsets:
    """The result of `frequent_itemsets`. It has a length, prints, and becomes a DataFrame.

    `passes` is how often Apriori or DIC went over the rows, besides the pass that finds the items.
    """

    _items: Items
    _levels: list[Level]
    _support: Support
    title: str
    passes: float | None

    def __len__(self) -> int:
        return sum(len(level.itemsets) for level in self._levels)

    def to_frame(self, text: bool = False) -> pd.DataFrame:
        """A row an itemset, the shortest first: `items` and `support`.

        `items` is a frozenset of (column, value) pairs or of a basket's items; with `text`, it is
        the set in words. The valid support adds `representativity`.
        """
        labels = np.fromiter(self._items.labels, object, len(self._items))
        sets, start = np.empty(len(self), object), 0
        for itemsets, _ in self._levels:
            members = zip(*labels[itemsets.T], strict=True)
            made = self._words(itemsets) if text else map(frozenset, members)
            sets[start : start + len(itemsets)] = np.fromiter(made, object, len(itemsets))
            start += len(itemsets)
        return pd.DataFrame({"items": sets, **self._measures()})

    def to_text(self, most: int | None = None) -> str:
        """The itemsets in words, or the `most` with the highest support."""
        supports = self._measures()["support"]
        starts = np.cumsum([0, *(len(level.itemsets) for level in self._levels)])
        lines = [f"{counted(len(self), 'itemset')}: {self.title}"]
        for at in np.argsort(-supports, kind="stable")[:most]:
            k = np.searchsorted(starts, at, side="right") - 1
            (words,) = self._words(self._levels[k].itemsets[[at - starts[k]]])
            lines.append(f"{supports[at]:<6.3g} {words}")
        if len(lines) <= len(self):
            lines.append(f"... and {len(self) + 1 - len(lines):,} more.")
        return "\n".join([*lines, *passes_note(self.passes)])

    def __repr__(self) -> str:
        return self.to_text(MOST_PRINTED)

    def _measures(self) -> dict[str, Floats]:
        support, n_rows = self._support, self._items.n_rows
        joined = join_tallies(support, [level.tallies for level in self._levels])
        return {"support": support.share(joined, n_rows), **support.details(joined, n_rows)}

    def _words(self, itemsets: Codes) -> list[str]:
        words = np.array([str(condition) for condition in self._items.conditions], object)
        return list(map(conjunction, words[in_column_order(itemsets, self._items)].tolist()))


def frequent_itemsets(
    X: Any,
    min_support: float = 0.1,
    support: str | Support = "probabilistic",
    max_length: int | None = None,
    *,
    min_length: int = 1,
    keep: Keep = "all",
    n_bins: int | None = 5,
    one_hot: bool = False,
    algorithm: Algorithm = "auto",
    block_size: int = BLOCK_SIZE,
    max_itemsets: int = MAX_ITEMSETS,
) -> Itemsets:
    """Every set of items whose support is above 0 and at least `min_support`.

    An item is a column with a value, or a member of a basket. `support` says what a missing cell
    counts for; a not-applicable cell is a known mismatch. The answer is exact under every reading,
    including those where a frequent set can have an infrequent subset.

    Parameters
    ----------
    X : table, baskets, path, function or Dask DataFrame
        A DataFrame or a 2-D array is a table. A list of lists or sets, or a sparse matrix, is
        baskets. A CSV file is read in blocks, and so is a function that yields any of these.
    support : str or Support
        "probabilistic", "partial", "approximate", "valid", "pessimistic" or "optimistic".
    min_length, max_length : int
        The number of items in a set.
    keep : {"all", "closed", "maximal"}
        A set is maximal if no superset within `max_length` is frequent, and closed if none is
        frequent with at least the same support.
    n_bins : int or None
        A numeric column with more values than this is cut into bins of equal frequency.
    one_hot : bool
        Read a table of True and False as baskets, so that False makes no item.
    algorithm : {"auto", "apriori", "dic"}
        All give the same answer. `block_size` is the rows in a block of a file, and of DIC.
    max_itemsets : int
        A search that would hold more sets raises `LimitError`.

    Examples
    --------
    >>> X = pd.DataFrame({"a": [1, 1, 0, 0, 0, 0], "b": [1, 1, None, None, None, 0]})
    >>> frequent_itemsets(X, min_support=0.5, support="valid")
    3 itemsets: valid support of at least 0.5
    0.667  b = 1
    0.667  a = 0
    0.667  a = 1 AND b = 1
    The search made 2 passes over the rows.
    """
    check_number("min_length", min_length, 1, whole=True)
    check_choice("keep", keep, ("all", "closed", "maximal"))
    goal = Goal.of(support, min_support, max_length, max_itemsets)
    found = search(X, goal, n_bins, one_hot, algorithm, block_size)
    levels = [
        level if chosen.all() else Level(level.itemsets[chosen], level.tallies[chosen])
        for level, chosen in zip(found.levels, choose(found, keep), strict=True)
    ]
    title = f"{goal}" + (f", {keep}" * (keep != "all"))
    items = found.database.items
    return Itemsets(items, levels[min_length - 1 :], goal.support, title, found.passes)


def choose(found: Search, keep: str) -> list[Bools]:
    """At each level, the sets that are frequent and, if asked, closed or maximal."""
    goal, n_rows = found.goal, found.database.items.n_rows
    supports = [goal.support.share(level.tallies, n_rows) for level in found.levels]
    chosen = [reaches(each, goal.min_support) for each in supports]
    if keep == "all" or not chosen:
        return chosen
    above = np.zeros(len(supports[-1]))  # the highest support of a frequent superset
    for k in reversed(range(len(chosen))):
        highest = np.maximum(above, supports[k] * chosen[k])
        chosen[k] &= above == 0 if keep == "maximal" else ~reaches(above, supports[k])
        if k:
            above = np.zeros(len(supports[k - 1]) + 1)  # the last takes subsets lost to rounding
            for subsets in locate_subsets(found.levels[k - 1].itemsets, found.levels[k].itemsets):
                np.maximum.at(above, subsets, highest)
            above = above[:-1]
    return chosen


def in_column_order(itemsets: Codes, items: Items) -> Codes:
    """Each set with its items in the order of the table's columns, for people to read."""
    order = np.argsort(items.columns, kind="stable").astype(np.int32)
    return order[np.sort(np.argsort(order).astype(np.int32)[itemsets], axis=1)]


def passes_note(passes: float | None) -> list[str]:
    if passes is None:
        return []
    return [f"The search made {passes:.3g} {'pass' if passes == 1 else 'passes'} over the rows."]
