"""What every format's reader yields: named columns of cells, not yet interpreted."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from incomplete.errors import InputError, LimitError, listing
from incomplete.io.options import Markers
from incomplete.table.attribute import show

MOST_COLUMNS = 100_000
MOST_CELLS = 200_000_000

_ERRORS = "#n/a #div/0! #value! #ref! #name? #num! #null! #spill! #calc!"
USUAL_MARKERS: Markers = dict.fromkeys(["", *f"? na n/a nan null <na> <null> {_ERRORS}".split()])


@dataclass(frozen=True, eq=False)
class Spelt:
    """A column of text. Row r holds `words[codes[r]]`, or is a gap if its code is -1."""

    words: list[str]
    codes: NDArray[Any]

    @classmethod
    def of(cls, cells: Iterable[str | None]) -> Spelt:
        codes, words = pd.factorize(np.fromiter(cells, object))
        return cls(words.tolist(), codes)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def counts(self) -> NDArray[Any]:
        return np.bincount(self.codes.astype(np.intp) + 1, minlength=len(self.words) + 1)[1:]

    def spread(self, by_word: Any, at_gaps: Any) -> NDArray[Any]:
        """A value for each row, from a value for each word."""
        return np.append(by_word, [at_gaps]).take(self.codes)

    def texts(self) -> NDArray[Any]:
        return self.spread(np.array(self.words, dtype=object), "")

    def take(self, rows: Any) -> Spelt:
        """Some rows, without the words that only the others had."""
        some = Spelt(self.words, self.codes[rows])
        used = some.counts > 0
        return Spelt(list(compress(self.words, used)), some.spread(used.cumsum() - 1, -1))


Cells = Spelt | pd.Series
"""Text, or values that have their type already."""


@dataclass
class Column:
    """Cells, and what the file declares about them."""

    name: str
    cells: Cells
    kind: str | None = None  # "nominal", "numeric", "date" or "text"
    whole: bool = False  # a numeric column of integers
    levels: list[str] | None = None
    date_format: str | None = None
    role: str | None = None  # "target" or "ignore"
    position: int = 0  # among the file's columns


@dataclass(frozen=True, eq=False)
class Edit:
    """New values for some rows of a column, which is a new one if `position` is None."""

    name: str
    position: int | None
    values: dict[int, Any]
    spell: Callable[[Any], str]

    @cached_property
    def texts(self) -> dict[int, str]:
        return {row: self.spell(value) for row, value in self.values.items()}


Change = tuple[int | None, str | None]
"""A cell's position, or None in a new column; and its text, or None for a gap."""


def changes(edits: Sequence[Edit], n_rows: int) -> Iterator[list[Change]]:
    """Those of each row in turn."""
    columns = [(edit.position, edit.texts) for edit in edits]
    for row in range(n_rows):
        yield [(at, texts.get(row)) for at, texts in columns if at is None or row in texts]


@dataclass(kw_only=True, eq=False)
class Sheet:
    """A file's table. A format that can be written back overrides `rewrite`."""

    description: str
    columns: list[Column]
    markers: Markers = field(default_factory=dict)
    decimal: str | None = "."  # settles a number such as 1,234; None if the file leaves it open
    open_levels: bool = False  # whether a column may hold values that it does not declare
    lines: Sequence[int] | None = None  # where each row starts in the file
    weights: NDArray[Any] | None = None
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for position, column in enumerate(self.columns):
            column.name = " ".join(unicodedata.normalize("NFC", column.name).split())
            column.position = position
        self.columns = [
            each for each in self.columns if each.name or not is_blank(each.cells).all()
        ]
        for column in self.columns:
            column.name = column.name or unnamed(column.position)
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise InputError(f"More than one column is named {listing(repeated)}.")

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return dict(zip(self.names, self.columns, strict=True))

    @property
    def n_rows(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0

    def place(self, row: int) -> str:
        """A row, for a message."""
        return f"row {row + 1}" + ("" if self.lines is None else f" (line {self.lines[row]})")

    def rewrite(self, edits: Sequence[Edit], suffix: str) -> bytes | None:
        """The file with `edits` made, or None if `suffix` asks for another format."""
        return None


def unnamed(position: int) -> str:
    return f"column{position + 1}"


def is_blank(cells: Cells) -> NDArray[np.bool_]:
    if isinstance(cells, pd.Series):
        return cells.isna().to_numpy()
    return cells.spread(np.array([not word.strip() for word in cells.words], bool), True)


def spelt(cells: Cells) -> Spelt:
    if isinstance(cells, Spelt):
        return cells
    shown = (show(cell).replace("\0", "") for cell in cells)
    return Spelt.of(None if gap else text for text, gap in zip(shown, cells.isna(), strict=True))


def columns_of(rows: Sequence[Sequence[str | None]], width: int) -> list[Cells]:
    """Rows of `width` cells, by column."""
    return [Spelt.of(row[position] for row in rows) for position in range(width)]


def check_size(n_rows: int, n_columns: int) -> None:
    if n_columns > MOST_COLUMNS:
        raise LimitError(f"The table has {n_columns:,} columns; the limit is {MOST_COLUMNS:,}.")
    if n_rows * n_columns > MOST_CELLS:
        raise LimitError(f"The table has more cells than the limit of {MOST_CELLS:,}.")
