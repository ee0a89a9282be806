"""The class that every relation, ours or a user's, derives from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from incomplete.errors import InputError, LimitError
from incomplete.kernels import Bools, Codes, Floats, Ints
from incomplete.relations.cells import AttributeRelation, Cells, symbol_codes, symbols_of
from incomplete.relations.neighbourhoods import Neighbourhoods
from incomplete.relations.space import Space
from incomplete.table import Attribute, Table
from incomplete.table.gaps import N_GAP_CODES, NOT_APPLICABLE
from incomplete.table.target import encode_maybe_labelled

if TYPE_CHECKING:
    import networkx as nx

MOST_MATRIX_ROWS = 20_000
MOST_GRAPH_EDGES = 5_000_000
MOST_VALUE_PAIRS = 100_000_000
_PAIRS_AT_ONCE = 2**22
_MOST_REMEMBERED_LEVELS = 256

_CODES_ONLY: set[Callable[..., Any]] = set()
_remembered: dict[tuple[Callable[..., Any], int], AttributeRelation] = {}


def reads_only_codes[Relates: Callable[..., Any]](relates: Relates) -> Relates:
    """Marks a `relates` whose data depend on the number of levels alone, and so can be reused.

    A study is thousands of small fits, in which making that data again would take a quarter.
    """
    _CODES_ONLY.add(relates)
    return relates


class Relation(ABC):
    """Says which rows cannot be told apart. A subclass defines `relates`, on one attribute.

    Two rows are related when they are related on every attribute. The engines take care of
    not-applicable cells, which are related only to their like.

    >>> class WithinFive(Relation):
    ...     def relates(self, x, y):
    ...         return (abs(x.number - y.number) <= 5) | x.missing | y.missing
    >>> WithinFive().matrix(pd.DataFrame({"age": [20, 24, 40]})).loc[0].tolist()
    [True, True, False]
    """

    graded: ClassVar[bool] = False
    """Whether `relates` gives degrees from 0 to 1, and not just True or False."""
    aggregation: ClassVar[str] = "product"
    """How approximations join the degrees of many rows: by "product", or by "min" and max."""
    by_equality: ClassVar[bool] = False
    """A promise that different known values are never related, so they need not be compared."""
    monotone: ClassVar[bool] = True
    """Whether one more attribute can only separate rows. Reducts need this."""
    reducts_preserve: ClassVar[str] = "lower"
    """What a reduct keeps unless told otherwise: see `find_reduct`."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # The promise is about one `relates`, so a subclass with another must make it anew.
        if "relates" in vars(cls) and "by_equality" not in vars(cls):
            cls.by_equality = False

    @abstractmethod
    def relates(self, x: Cells, y: Cells) -> NDArray[Any]:
        """Whether, or to what degree, cell `y` is in the neighbourhood of cell `x`."""

    def combine(self, first: Floats, second: Floats) -> Floats:
        """Join the degrees of two attributes. This must be a t-norm."""
        return first * second

    def admits(self, table: Table, x: Ints, y: Ints) -> Bools:
        """A last word on pairs of rows that are related on every attribute, from their cells."""
        return np.ones(len(x), np.bool_)

    def overrides(self, method: str) -> bool:
        """Whether the relation has its own version of a method that an engine could skip."""
        return getattr(type(self), method) is not getattr(Relation, method)

    def check(self, table: Table) -> None:  # noqa: B027
        """Raise an error if the relation's options do not fit the table."""

    def check_monotone(self) -> None:
        if not self.monotone:
            raise InputError(
                f"{self!r} has no reducts, because one more column can bring two rows closer."
            )

    def matrix(self, X: Any, y: Any = None, *, inverse: bool = False) -> pd.DataFrame:
        """Rows x rows, where row x holds the neighbourhood of x: booleans, or degrees.

        With `inverse`, row x holds the rows whose neighbourhood x is in. Only a relation that
        reads the classes needs `y`.
        """
        table, target = encode_maybe_labelled(X, y)
        if table.n_rows > MOST_MATRIX_ROWS:
            raise LimitError(
                f"A matrix is limited to {MOST_MATRIX_ROWS:,} rows, and the table has "
                f"{table.n_rows:,}. approximate() and the learners need no matrix."
            )
        degrees = self.dense(table, None if target is None else target.codes)
        return pd.DataFrame(degrees.T if inverse else degrees, table.index, table.index, copy=False)

    def graph(self, X: Any, y: Any = None) -> "nx.Graph[Any]":  # noqa: UP037
        """A node a row, and an edge from x to each other row in its neighbourhood.

        The graph is directed only if the relation is not symmetric on this table. Edges of a
        graded relation have a `weight`.
        """
        import networkx as nx

        matrix = self.matrix(X, y)
        if not matrix.index.is_unique:
            raise InputError("A graph names its nodes by the index, which has repeated labels.")
        degrees, labels = matrix.to_numpy(), matrix.index
        if np.count_nonzero(degrees) > MOST_GRAPH_EDGES:
            raise LimitError(f"A graph is limited to {MOST_GRAPH_EDGES:,} related pairs of rows.")
        graph: nx.Graph[Any] = nx.Graph() if np.array_equal(degrees, degrees.T) else nx.DiGraph()
        graph.add_nodes_from(labels)
        tails, heads = np.nonzero(degrees)
        tails, heads = tails[tails != heads], heads[tails != heads]
        if self.graded:
            weights = degrees[tails, heads].tolist()
            graph.add_weighted_edges_from(zip(labels[tails], labels[heads], weights, strict=True))
        else:
            graph.add_edges_from(zip(labels[tails], labels[heads], strict=True))
        return graph

    def dense(self, table: Table, classes: Codes | None = None) -> NDArray[Any]:
        """`matrix` on an encoded table."""
        found = self.neighbourhoods(table, classes)
        degrees: NDArray[Any] = np.zeros((found.n_groups,) * 2, float if self.graded else bool)
        for x, y, degree in found.pairs():
            degrees[x, y] = degree
        degrees = degrees[np.ix_(found.groups, found.groups)]
        np.fill_diagonal(degrees, 1)
        return degrees

    def space(self, table: Table, new: Table | None = None) -> Space | None:
        """The rows as points, if degrees follow from distances. The engines then search a tree."""
        return None

    def blocks(self, table: Table) -> Iterator[Floats]:
        """Every degree, a run of rows at a time. The diagonal is that of two equal rows."""
        if (space := self.space(table)) is not None:
            yield from space.blocks()
            return
        self.check(table)
        rows, step = np.arange(table.n_rows), max(1, _PAIRS_AT_ONCE // 8 // table.n_rows)
        for start in range(0, table.n_rows, step):
            x, y = np.broadcast_arrays(rows[start : start + step, None], rows)
            block = self.admits(table, x.ravel(), y.ravel()).reshape(x.shape).astype(np.float64)
            for attribute, codes in zip(table.attributes, table.codes, strict=True):
                cells = codes[start : start + step, None], codes[None, :]
                block = self.combine(block, self.degrees(attribute, codes, *cells))
            yield block

    def neighbourhoods(self, table: Table, classes: Codes | None = None) -> Neighbourhoods:
        return Neighbourhoods(self, table, self.on_attributes(table, classes))

    def on_attributes(self, table: Table, classes: Codes | None = None) -> list[AttributeRelation]:
        self.check(table)
        return [
            self.on_attribute(attribute, codes, classes)
            for attribute, codes in zip(table.attributes, table.codes, strict=True)
        ]

    def on_attribute(
        self, attribute: Attribute, codes: Codes, classes: Codes | None
    ) -> AttributeRelation:
        """Turn `relates` into data. A relation that reads the classes overrides this."""
        symbols, key = symbols_of(attribute, codes), (type(self).relates, attribute.n_levels)
        if key in _remembered:
            return _remembered[key]._replace(symbols=symbols)
        x, y, degrees = self._related_symbols(attribute, codes)
        if not self.graded and not np.isin(symbols, x[x == y], kind="table").all():
            raise InputError(
                f"{self!r} must relate every cell to itself, gaps too, but does not in "
                f"{attribute.name!r}."
            )
        part = AttributeRelation.from_pairs(
            symbols, attribute.n_levels + N_GAP_CODES, x, y, degrees
        )
        if key[0] in _CODES_ONLY and attribute.n_levels <= _MOST_REMEMBERED_LEVELS:
            _remembered[key] = part._replace(symbols=symbols[:0].copy())
        return part

    def stand_ins(self, attribute: Attribute, codes: Codes) -> Bools:
        """Levels x gap codes: whether that gap passes a rule's test for that value."""
        code = symbol_codes(attribute)
        return (
            self.degrees(attribute, codes, code[:-N_GAP_CODES, None], code[None, -N_GAP_CODES:]) > 0
        )

    def _related_symbols(self, attribute: Attribute, codes: Codes) -> tuple[Ints, Ints, Floats]:
        code = symbol_codes(attribute)
        found, total = [], 0
        for x, y in self._pairs_to_compare(attribute):
            degrees = self.degrees(attribute, codes, code[x], code[y])
            related = degrees > 0
            found.append([each[related] for each in np.broadcast_arrays(x, y, degrees)])
            total += len(found[-1][0])
            if total > MOST_VALUE_PAIRS:
                raise LimitError(
                    f"{self!r} relates over {MOST_VALUE_PAIRS:,} pairs of values of "
                    f"{attribute.name!r}. Round or discretise the column."
                )
        x, y, degrees = map(np.concatenate, zip(*found, strict=True))
        return x, y, degrees

    def _pairs_to_compare(self, attribute: Attribute) -> Iterator[tuple[Ints, Ints]]:
        symbols = np.arange(attribute.n_levels + N_GAP_CODES)
        if self.by_equality and len(symbols) > 64:
            levels, gaps = symbols[:-N_GAP_CODES], symbols[-N_GAP_CODES:]
            yield from ((levels, levels), (levels[:, None], gaps), (gaps[:, None], symbols))
        else:
            step = max(1, _PAIRS_AT_ONCE // len(symbols))
            for start in range(0, len(symbols), step):
                yield symbols[start : start + step, None], symbols

    def degrees(self, attribute: Attribute, column: Codes, x: Codes, y: Codes) -> Floats:
        """`relates` on two arrays of codes, with not-applicable cells taken care of."""
        degrees = self.relates(Cells(attribute, x, column), Cells(attribute, y, column))
        degrees = np.where((x == NOT_APPLICABLE) | (y == NOT_APPLICABLE), x == y, degrees)
        if degrees.dtype == np.bool_:
            return degrees
        fit = (degrees >= 0) & (degrees <= 1) if self.graded else (degrees == 0) | (degrees == 1)
        if not fit.all():
            wanted = "degrees from 0 to 1" if self.graded else "True or False, or set graded = True"
            raise InputError(
                f"{self!r} gives {degrees[~fit][0]} for two cells of {attribute.name!r}. For gaps "
                f"too, it must give {wanted}."
            )
        return degrees if self.graded else degrees == 1

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"
