"""Cutting many rows into cells at once, with pandas' parser."""

import csv
import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from incomplete.io.numbers import EXACT, narrowed
from incomplete.io.sheet import MOST_CELLS, Cells, Spelt, check_size

T = TypeVar("T")

_CHUNK = 2**23  # characters
_MOST_THREADS = 4


class Dialect(NamedTuple):
    delimiter: str = ","
    quote: str | None = '"'


class Forecast(NamedTuple):
    """Which columns probably hold plain numbers. It makes reading quicker, and is checked."""

    numbers: Collection[int] = ()
    markers: Sequence[str] = ()  # of gaps among those numbers
    decimal: str | None = "."  # None if only whole numbers are plain


class Split(NamedTuple):
    columns: list[Any]
    is_even: bool  # every record has all its cells
    is_multiline: bool  # some cell spans lines


def split_cells(
    text: str, start: int, width: int, dialect: Dialect, forecast: Forecast
) -> Split | None:
    """The cells from `start` on, a row a record, with short rows padded; None if a row is long."""
    end = len(text)
    while end > start and text[end - 1] in "\r\n":
        end -= 1
    if end - start > MOST_CELLS or width > 100:  # counting lines takes time
        check_size(max(text.count("\n", start), text.count("\r", start)), width)
    chunks = _chunks(text, start, end, max(_CHUNK, 20_000 * width))
    # A cut inside quotes leaves them open, and fails. The text is then taken whole.
    for attempt in [chunks] + [[slice(start, end)]] * (len(chunks) > 1 and bool(dialect.quote)):
        with suppress(pd.errors.ParserError):
            return _split(text, attempt, width, dialect, forecast)
    return None


def in_threads(function: Callable[[Any], T], items: Iterable[Any], *, worth_it: bool) -> list[T]:
    if not worth_it:
        return list(map(function, items))
    with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
        return list(pool.map(function, items))


def _chunks(text: str, start: int, end: int, size: int) -> list[slice]:
    chunks = []
    while (cut := text.find("\n", start + size, end) + 1) > 0:
        chunks.append(slice(start, cut))
        start = cut
    return [*chunks, slice(start, end)]


def _split(
    text: str, chunks: list[slice], width: int, dialect: Dialect, forecast: Forecast
) -> Split:
    parse = partial(_parse, text, width, dialect, forecast)
    parts = in_threads(parse, chunks, worth_it=len(chunks) > 1)
    columns = list(zip(*(part.columns for part in parts), strict=True))
    numbers = [at for at in forecast.numbers if all(each is not None for each in columns[at])]
    if len(numbers) < len(forecast.numbers):
        return _split(text, chunks, width, dialect, forecast._replace(numbers=numbers))
    return Split(
        in_threads(_joined, columns, worth_it=len(chunks) > 1),
        all(part.is_even for part in parts),
        any(part.is_multiline for part in parts),
    )


def _parse(text: str, width: int, dialect: Dialect, forecast: Forecast, chunk: slice) -> Split:
    delimiter, quote = dialect
    markers: Any = dict.fromkeys(forecast.numbers, forecast.markers)
    # A first row of our own fixes the width, and keeps text from being read as numbers.
    first = delimiter.join("0" if position in markers else "x" for position in range(width))
    data = f"{first}\n{text[chunk]}".encode(errors="replace")
    if b"\r" in data:
        data = re.sub(rb"\r(?!\n)", b"\n", data)
    signs = np.frombuffer(data, np.uint8)
    is_delimiter = signs == ord(delimiter)
    quoting: Any = csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE
    frame = pd.read_csv(
        BytesIO(data),
        sep=delimiter,
        quotechar=quote or '"',
        quoting=quoting,
        skipinitialspace=b" " in data and _has_padding(signs, is_delimiter),
        skip_blank_lines=False,
        header=None,
        decimal=forecast.decimal or "\x01",
        keep_default_na=False,
        na_values=markers or None,
        low_memory=False,
    )
    columns = [(_numbers if at in markers else _words)(frame[at]) for at in range(width)]
    between, is_multiline = np.count_nonzero(is_delimiter), False
    for cells in columns if quote and quote.encode() in data else ():
        if isinstance(cells, Spelt):
            joined = "".join(cells.words)
            is_multiline |= "\n" in joined
            if delimiter in joined:
                between -= cells.counts @ [word.count(delimiter) for word in cells.words]
    return Split(columns, between == len(frame) * (width - 1), is_multiline)


def _has_padding(signs: Any, is_delimiter: Any) -> bool:
    """Whether a cell starts with a space. Skipping them slows pandas down."""
    ends_cell = is_delimiter[:-1] | (signs[:-1] == ord("\n"))
    return bool((ends_cell & (signs[1:] == ord(" "))).any())


def _words(column: pd.Series) -> Spelt:
    codes, words = pd.factorize(column.iloc[1:])
    return Spelt(np.asarray(words).tolist(), codes.astype(np.min_scalar_type(-len(words) - 1)))


def _numbers(column: pd.Series) -> Any:
    """None if there is anything but numbers that a float holds exactly."""
    if column.dtype.kind not in "if":
        return None
    values = column.to_numpy()
    return values[1:] if -EXACT < np.fmin.reduce(values) <= np.fmax.reduce(values) < EXACT else None


def _joined(parts: Sequence[Any]) -> Cells:
    if not isinstance(parts[0], Spelt):
        numbers = np.concatenate(parts)
        return pd.Series(narrowed(numbers) if numbers.dtype == float else numbers, copy=False)
    if len(parts) == 1:
        return parts[0]
    words = Spelt.of(word for part in parts for word in part.words)
    recode = words.codes.astype(np.min_scalar_type(-len(words.words) - 1))
    recodes = np.split(recode, np.cumsum([len(part.words) for part in parts[:-1]]))
    codes = [own.take(part.codes) for own, part in zip(recodes, parts, strict=True)]
    return Spelt(words.words, np.concatenate(codes))
