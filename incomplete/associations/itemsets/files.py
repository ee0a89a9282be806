"""Files that are read a block at a time, and again at every pass."""

import csv
import gzip
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import StringIO, TextIOWrapper
from itertools import batched, islice
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from incomplete.errors import InputError, check_number
from incomplete.io import read_table
from incomplete.io.categories import identity
from incomplete.io.files import Text, likely_encodings, suffix_of
from incomplete.io.formats.delimited import DelimitedSheet
from incomplete.io.formats.grid import keep_data_rows
from incomplete.io.formats.splitting import records
from incomplete.io.numbers import as_number
from incomplete.io.options import FileOptions, as_list, find_name
from incomplete.io.sheet import columns_of
from incomplete.table import Gap
from incomplete.table.attribute import show
from incomplete.table.encoding import encode_column

BLOCK_SIZE = 50_000
_SAMPLE_LINES = 1_000
_SAMPLE_BYTES = 4_000_000
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".data")


def read_blocks(
    path: str | PathLike[str], block_size: int = BLOCK_SIZE, **options: Any
) -> Callable[[], Iterator[pd.DataFrame]]:
    """A CSV file as a function that yields it in blocks of rows, for the miners to call.

    `options` are those of `read_table`, and every column is read. The first lines settle the
    layout. A column keeps the kind, and a word the spelling, that it has where it first occurs.
    Short files and other formats are read whole.
    """
    check_number("block_size", block_size, 1, whole=True)
    path, options = Path(path).expanduser(), options | {"target": False}
    if _is_long_text(path, options.get("encoding"), max(block_size, _SAMPLE_LINES)):
        with _open(path, options.get("encoding")) as lines:
            sample: Any = StringIO(next(_blocks(lines, _SAMPLE_LINES), ""))
        sample.name = path.name
        decoded: dict[str, Any] = options | {"encoding": "utf-8"}
        first: Any = read_table(sample, **decoded)
        if type(first.origin.sheet) is DelimitedSheet:
            return _Table(path, block_size, options, first.origin.sheet, first.X)
    whole = read_table(path, **options).X
    return lambda: (whole.iloc[at : at + block_size] for at in range(0, len(whole), block_size))


def read_baskets(
    path: str | PathLike[str],
    block_size: int = BLOCK_SIZE,
    separator: str | None = None,
    encoding: str | None = None,
) -> Callable[[], Iterator[list[list[str]]]]:
    """A file with a basket on each line, as a function that yields it in blocks.

    Without a `separator`, items are parted by the commonest of comma, semicolon and tab in the
    first lines, or else by spaces. Empty lines are skipped.
    """
    check_number("block_size", block_size, 1, whole=True)
    file = Path(path).expanduser()
    with _open(file, encoding) as lines:
        sample = "".join(islice(lines, _SAMPLE_LINES))
    delimiter = FileOptions(separator=separator).delimiter or max(
        " ,;\t", key=lambda sign: 0.5 if sign == " " else sample.count(sign)
    )

    def blocks() -> Iterator[list[list[str]]]:
        with _open(file, encoding) as lines:
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
            baskets = filter(None, (list(filter(None, map(str.strip, each))) for each in reader))
            try:
                yield from map(list, batched(baskets, block_size, strict=False))
            except csv.Error as error:
                raise InputError(f"Line {reader.line_num} of {file.name}: {error}.") from None

    return blocks


def _is_long_text(path: Path, encoding: str | None, n_lines: int) -> bool:
    if suffix_of(path) not in _TEXT_SUFFIXES or not path.is_file():
        return False
    with _open(path, encoding) as lines:
        return next(islice(lines, n_lines, None), None) is not None


class _Table:
    """Each block goes to `read_table` under the file's header, with what earlier ones settled.

    The file's first rows follow each block, and are then dropped. So dates and decimal marks are
    read alike in all blocks, and a block's last row is not taken for the table's totals.
    """

    def __init__(
        self, path: Path, block_size: int, options: dict[str, Any], sheet: Any, sample: pd.DataFrame
    ) -> None:
        self.path, self.block_size, self.encoding = path, block_size, options.get("encoding")
        self.header = sheet.header.written if sheet.header else ""
        self.n_above, self.names = sheet.start - 1, list(sample.columns)
        rows = islice(sheet.body(), sheet.kept[-1] + 1)
        self.first_rows, self.n_first = "".join(row.written for row in rows), len(sample)
        self.stop = self._line_of_totals(sheet)
        layout = {"separator": sheet.dialect.delimiter, "header": bool(self.header), "skip": 0}
        self.options: dict[str, Any] = options | layout | {"format": "csv", "encoding": "utf-8"}
        self.options |= {"drop_identifiers": False, "keep": None}
        self.options["ignore"] = [name for name in sheet.names if name not in self.names]
        for kind in ("nominal", "numeric"):
            given = options.get(kind)
            self.options[kind] = (
                dict(given) if isinstance(given, dict) else dict.fromkeys(as_list(given))
            )
        declared = (
            name
            for kind in ("nominal", "ordinal", "numeric")
            for name in as_list(options.get(kind))
        )
        self.settled = {find_name(name, sheet.names) for name in declared}
        self.spellings: dict[Any, dict[str, Any]] = {name: {} for name in self.names}
        self._settle(sample)

    def __call__(self) -> Iterator[pd.DataFrame]:
        with _open(self.path, self.encoding) as lines:
            texts = _blocks(islice(lines, self.n_above, self.stop), self.block_size)
            for number, text in enumerate(texts, 1):
                text = self.header + text.rstrip("\r\n") + "\n" + self.first_rows
                try:
                    block = read_table(StringIO(text), **self.options).X
                except InputError as error:
                    raise type(error)(f"In block {number} of {self.path.name}: {error}") from None
                if len(block) > self.n_first:
                    yield self._settle(block.reindex(columns=self.names))[: -self.n_first]

    def _line_of_totals(self, sheet: DelimitedSheet) -> int | None:
        """The line of a last row that `read_table` would skip, counted from 0."""
        blank, width = f" \t\r\n{sheet.dialect.delimiter}", len(sheet.names)

        def rows(text: str) -> list[list[str]]:
            found = records(Text(text.encode(), "utf-8"), sheet.dialect)
            return [each.cells for each in found if len(each.cells) == width]

        def ends_in_totals(table: list[list[str]]) -> bool:
            kept = keep_data_rows(columns_of(table, width), np.zeros(2, bool), sheet.names)[1]
            return len(kept) == 1

        with _open(self.path, self.encoding) as lines:
            ((stop, line),) = deque((each for each in enumerate(lines) if each[1].strip(blank)), 1)
        last = rows(line.rstrip(" \r\n"))
        if len(last) != 1 or not ends_in_totals(last * 2):  # it does not even say so
            return None
        sums = np.zeros(width)
        with _open(self.path, self.encoding) as lines:
            for text in _blocks(islice(lines, self.n_above, stop), BLOCK_SIZE):
                for at, cells in enumerate(map(Counter, zip(*rows(text), strict=True))):
                    sums[at] += sum((as_number(word) or 0) * n for word, n in cells.items())
        return stop if ends_in_totals([list(map(str, sums)), *last]) else None

    def _settle(self, block: pd.DataFrame) -> pd.DataFrame:
        for name in self.names:
            column = block[name]
            if name not in self.settled and column.notna().any():
                self.settled.add(name)
                kind = encode_column(name, column)[0]
                if kind.levels.dtype.kind not in "Mm":
                    self.options["numeric" if kind.is_numeric else "nominal"][name] = None
            if name in self.options["nominal"] or column.dtype == "category":
                spellings, case = self.spellings[name], self.options.get("case", "auto")
                column = column.astype("category")
                words = [
                    word
                    if isinstance(word, Gap)
                    else spellings.setdefault(identity(show(word), case), word)
                    for word in column.cat.categories
                ]
                block[name] = column.cat.rename_categories(words)
        return block


@contextmanager
def _open(path: Path, encoding: str | None) -> Iterator[IO[str]]:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
        try:
            found = encoding or [*likely_encodings(stream.read(_SAMPLE_BYTES)), "utf-8"][0]
            stream.seek(0)
            is_utf8 = found.lower() in ("ascii", "utf-8")
            yield TextIOWrapper(stream, "utf-8-sig" if is_utf8 else found, newline="")
        except (UnicodeError, LookupError, EOFError) as error:
            raise InputError(
                f"{path.name} cannot be read as text ({error}). Give its encoding."
            ) from None


def _blocks(lines: Iterator[str], size: int) -> Iterator[str]:
    """Runs of `size` lines, and more to close a quotation."""
    while block := list(islice(lines, size)):
        is_open = "".join(block).count('"') % 2
        for line in islice(lines, _SAMPLE_LINES * is_open):
            block.append(line)
            if line.count('"') % 2:
                break
        yield "".join(block)
