"""From whatever the user brings to items and blocks of rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from incomplete.associations.itemsets.baskets import BasketCensus, BasketItems, Baskets
from incomplete.associations.itemsets.blocks import Blocks, Held, Partitions
from incomplete.associations.itemsets.files import read_blocks
from incomplete.associations.itemsets.rows import Items, Rows
from incomplete.associations.itemsets.supports import Pessimistic, Support, reaches
from incomplete.associations.itemsets.tables import TableCensus, TableItems
from incomplete.errors import InputError
from incomplete.kernels import Bools, Codes, Floats, Ints
from incomplete.table import Table, encode


@dataclass(frozen=True, eq=False)
class Database:
    items: Items
    blocks: Blocks[Rows]
    gap_weights: Floats | None  # if a count is a sum of products, as the depth-first search needs
    surveyed: TableItems | BasketItems  # every item, kept or not
    kept: Ints

    def select(self, column: Any, values: Iterable[Any] | None = None) -> Bools:
        """Which of `items` belong to a column, or to some of its values."""
        return np.isin(self.kept, self.surveyed.find(column, values))


def open_database(
    X: Any, support: Support, min_support: float, n_bins: int | None, one_hot: bool, block_size: int
) -> Database:
    """Survey `X` in one pass, and keep the items that may be in a frequent set."""
    blocks = _blocks_of(X, block_size, one_hot)
    census = blocks.total(_census)
    if not census.n_rows:
        raise InputError("There are no rows to mine.")
    is_table = isinstance(census, TableCensus)
    found = TableItems(census, n_bins, one_hot) if is_table else BasketItems(census)
    columns, counts, n_missing, _ = found.frequencies
    shares, worthwhile = found.frequencies.shares, counts > 0
    is_never_false = one_hot and n_missing.any() and (shares == 1).all()
    if is_never_false and not isinstance(support, Pessimistic):
        raise InputError(
            "No cell is 0 or False, so every gap would count as an item that is there. If a gap "
            "means absent, fill the gaps with 0 or choose the pessimistic support."
        )
    weights = support.gap_weights(shares)
    if support.ordinary and not n_missing[worthwhile].any():
        weights = np.zeros(len(counts))
    if weights is not None:
        worthwhile &= reaches((counts + weights * n_missing) / found.n_rows, min_support)
    described = {item: found.describe(item) for item in np.flatnonzero(worthwhile).tolist()}
    # Ties are settled by name, because the order of levels may depend on the order of blocks.
    kept = sorted(described, key=lambda item: (counts[item], str(described[item][1])))
    items = Items(
        tuple(described[item][0] for item in kept),
        tuple(described[item][1] for item in kept),
        columns[kept].astype(np.int32),
        shares[kept],
        counts[kept],
        n_missing[kept],
        found.n_rows,
    )
    numbers = np.full(len(counts), -1, np.int32)
    numbers[kept] = np.arange(len(kept))
    rows = _for_passes(blocks.map(partial(_rows, found, numbers, items.shares)), items.n_rows)
    weights = None if weights is None else weights[kept]
    return Database(items, rows, weights, found, np.array(kept, np.int64))


def _blocks_of(X: Any, block_size: int, one_hot: bool) -> Blocks[Table | Baskets]:
    if hasattr(X, "to_delayed"):
        return Partitions(X.to_delayed()).map(encode_block)
    if isinstance(X, str | PathLike):
        X = read_blocks(X, block_size)
    if callable(X):
        return Blocks(lambda: _some(X())).map(encode_block)
    return Held([encode_block(X)])


def _for_passes(blocks: Blocks[Rows], n_rows: int) -> Blocks[Rows]:
    """Partitions are kept on the workers, and a stream is checked to be the same at every pass."""
    if isinstance(blocks, Partitions | Held):
        return blocks.persist() if isinstance(blocks, Partitions) else blocks
    sizes: dict[int, int] = {}
    changed = InputError("The blocks changed between two passes over the data.")

    def read() -> Iterator[Rows]:
        n_read = 0
        for position, rows in enumerate(blocks):
            n_read += rows.n_rows
            if sizes.setdefault(position, rows.n_rows) != rows.n_rows or n_read > n_rows:
                raise changed
            yield rows
        if n_read != n_rows:
            raise changed

    return Blocks(read)


def _some(blocks: Iterable[Any]) -> Iterator[Any]:
    rest = iter(blocks)
    for first in rest:
        return chain([first], rest)
    raise InputError("The function gave no blocks. It must start from the first at every call.")


def encode_block(block: Any) -> Table | Baskets:
    if isinstance(block, Table):
        return block
    if isinstance(block, pd.DataFrame) and not len(block):  # as a filtered partition may be
        return Table((), np.empty((0, 0), np.int32), block.index)
    if hasattr(block, "tocsr"):
        return Baskets.of_matrix(block)
    if getattr(block, "ndim", 1) == 2 or hasattr(block, "columns"):
        return encode(block)
    if not isinstance(block, Iterable):
        raise InputError(f"Give a table or a list of baskets, not {type(block).__name__}.")
    return Baskets.of(block if isinstance(block, list) else list(block))


def _census(block: Table | Baskets) -> Any:
    return TableCensus.of(block) if isinstance(block, Table) else BasketCensus.of(block)


def _rows(found: Any, numbers: Codes, shares: Floats, block: Table | Baskets) -> Rows:
    return Rows(found.entries(block, numbers), shares)
