"""Cutting text into cells: record by record, or many rows at once with pandas' parser."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from incomplete.errors import InputError
from incomplete.io.files import Text
from incomplete.io.numbers import EXACT, narrowed
from incomplete.io.sheet import MOST_CELLS, Cells, Spelt, check_size
from incomplete.kernels.threads import in_threads

_CHUNK_BYTES = 2**22
_CHUNK_BYTES_A_COLUMN = 20_000  # each column of a chunk has a fixed cost

csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


class Dialect(NamedTuple):
    delimiter: str = ","
    quote: str | None = '"'


class Record(NamedTuple):
    """A row of the file. A quoted cell may make it span lines."""

    cells: list[str]
    line: int  # its first
    written: str

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip()


class Forecast(NamedTuple):
    """Which columns probably hold plain numbers. It makes reading quicker, and is checked."""

    numbers: Collection[int] = ()
    markers: Sequence[str] = ()  # of gaps among those numbers
    decimal: str | None = "."  # None if only whole numbers are plain


class Split(NamedTuple):
    columns: list[Any]
    is_even: bool  # every record has all its cells
    is_multiline: bool  # some cell spans lines


def records(text: Text, dialect: Dialect, line: int = 1, strict: bool = False) -> Iterator[Record]:
    """The records from `line` on, blank ones too."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for each in text.lines(line):
            taken.append(each)
            yield each

    delimiter, quote = dialect
    reader = csv.reader(
        lines(), delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=strict
    )
    try:
        for cells in reader:
            yield Record(cells, line, "".join(taken))
            line += len(taken)
            taken.clear()
    except csv.Error:
        raise InputError(f"A quotation mark in line {line} is not closed properly.") from None


def split_cells(
    utf8: bytes, start: int, width: int, dialect: Dialect, forecast: Forecast
) -> Split | None:
    """The cells from byte `start` on, with short rows padded; None if a row is too long."""
    end = len(utf8)
    while end > start and utf8[end - 1] in b"\r\n":
        end -= 1
    if end - start > MOST_CELLS or width > 100:  # counting lines takes time
        check_size(max(utf8.count(b"\n", start), utf8.count(b"\r", start)), width)
    chunks = _chunks(utf8, start, end, max(_CHUNK_BYTES, _CHUNK_BYTES_A_COLUMN * width))
    with suppress(pd.errors.ParserError):
        return _split(chunks, width, dialect, forecast)
    if len(chunks) > 1 and dialect.quote:  # a cut inside quotes leaves them open
        with suppress(pd.errors.ParserError):
            return _split([memoryview(utf8)[start:end]], width, dialect, forecast)
    return None


def _chunks(utf8: bytes, start: int, end: int, size: int) -> list[memoryview]:
    view, chunks = memoryview(utf8), []
    while (cut := utf8.find(b"\n", start + size, end) + 1) > 0:
        chunks.append(view[start:cut])
        start = cut
    return [*chunks, view[start:end]]


def _split(chunks: list[memoryview], width: int, dialect: Dialect, forecast: Forecast) -> Split:
    n_jobs = -1 if len(chunks) > 1 else 1
    parts = in_threads(partial(_parse, width, dialect, forecast), chunks, n_jobs)
    columns = list(zip(*(part.columns for part in parts), strict=True))
    numbers = [at for at in forecast.numbers if all(each is not None for each in columns[at])]
    if len(numbers) < len(forecast.numbers):
        return _split(chunks, width, dialect, forecast._replace(numbers=numbers))
    return Split(
        in_threads(_joined, columns, n_jobs),
        all(part.is_even for part in parts),
        any(part.is_multiline for part in parts),
    )


def _parse(width: int, dialect: Dialect, forecast: Forecast, chunk: memoryview) -> Split:
    delimiter, quote = dialect
    markers: Any = dict.fromkeys(forecast.numbers, forecast.markers)
    # A first row of our own fixes the width, and keeps text from being read as numbers.
    first = delimiter.join("0" if position in markers else "x" for position in range(width))
    data = f"{first}\n".encode() + chunk
    if _has_lone_return(data):
        data = re.sub(rb"\r(?!\n)", b"\n", data)
    n_delimiters, is_padded = _survey(data, delimiter)
    quoting: Any = csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE
    frame = pd.read_csv(
        BytesIO(data),
        sep=delimiter,
        quotechar=quote or '"',
        quoting=quoting,
        skipinitialspace=is_padded,  # it slows pandas down
        skip_blank_lines=False,
        header=None,
        decimal=forecast.decimal or "\x01",
        keep_default_na=False,
        na_values=markers or None,
        low_memory=False,
    )
    columns = [(_numbers if at in markers else _words)(column) for at, column in frame.items()]
    # pandas pads short rows silently, so they show only in the number of delimiters.
    is_multiline, is_countable = False, True
    if quote and quote.encode() in data:
        is_countable = not (markers and forecast.decimal == delimiter)
        for cells in (each for each in columns if isinstance(each, Spelt)):
            joined = "".join(cells.words)
            is_multiline |= "\n" in joined
            if delimiter in joined:
                n_delimiters -= cells.counts @ [word.count(delimiter) for word in cells.words]
    return Split(columns, is_countable and n_delimiters == len(frame) * (width - 1), is_multiline)


def _has_lone_return(data: bytes) -> bool:
    """Whether a line ends as on an old Mac. Mending those takes much longer than looking."""
    signs = np.frombuffer(data, np.uint8)
    return b"\r" in data and bool(((signs[:-1] == ord("\r")) & (signs[1:] != ord("\n"))).any())


def _survey(data: bytes, delimiter: str) -> tuple[int, bool]:
    """The number of delimiters, a run of spaces being one; and whether spaces start some cell."""
    signs = np.frombuffer(data, np.uint8)
    ends_cell = signs == ord(delimiter)
    n_delimiters, n_padding = int(np.count_nonzero(ends_cell)), 0
    if b" " in data:
        ends_cell |= signs == ord("\n")
        n_padding = int(np.count_nonzero(ends_cell[:-1] & (signs[1:] == ord(" "))))
    return n_delimiters - n_padding * (delimiter == " "), n_padding > 0


def _words(column: pd.Series) -> Spelt:
    codes, words = column.array[1:].factorize()
    return Spelt(np.asarray(words).tolist(), _small(codes, len(words)))


def _numbers(column: pd.Series) -> Any:
    """None if there is anything but numbers that a float holds exactly."""
    if column.dtype.kind not in "if":
        return None
    values = column.to_numpy()
    return values[1:] if -EXACT < np.fmin.reduce(values) <= np.fmax.reduce(values) < EXACT else None


def _joined(parts: Sequence[Any]) -> Cells:
    if not isinstance(parts[0], Spelt):
        return pd.Series(narrowed(np.concatenate(parts)), copy=False)
    if len(parts) == 1:
        return parts[0]
    words = Spelt.of(word for part in parts for word in part.words)
    ends = np.cumsum([len(part.words) for part in parts[:-1]])
    recodes = np.split(_small(words.codes, len(words.words)), ends)
    codes = [own.take(part.codes) for own, part in zip(recodes, parts, strict=True)]
    return Spelt(words.words, np.concatenate(codes))


def _small(codes: Any, n_words: int) -> Any:
    return codes.astype(np.min_scalar_type(-n_words - 1))
