"""Cutting many rows into cells at once, with pandas' parser."""

import csv
import os
import re
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from incomplete.io.numbers import EXACT, narrowed
from incomplete.io.sheet import MOST_CELLS, Cells, Spelt, check_size

_CHUNK_BYTES = 2**22
_MOST_THREADS = 4


class Dialect(NamedTuple):
    delimiter: str = ","
    quote: str | None = '"'


class Forecast(NamedTuple):
    """What the columns probably hold. It makes reading quicker, and changes no result."""

    numbers: Collection[int] = ()
    markers: Sequence[str] = ()  # of gaps among those numbers
    decimal: str = "."
    unique: Collection[int] = ()  # text that seldom repeats


def split_cells(
    body: bytes, width: int, dialect: Dialect, forecast: Forecast
) -> list[Cells] | None:
    """The columns of `body`, a row a record, with short rows padded; None if it will not split."""
    if b"\r" in body:
        body = re.sub(rb"\r(?!\n)", b"\n", body)
    if len(body) * width > MOST_CELLS:
        check_size(count_byte(body, "\n"), width)
    chunks = list(_chunks(body, max(_CHUNK_BYTES, 20_000 * width), dialect.quote))
    as_text = Forecast(unique={*forecast.unique, *forecast.numbers})
    attempts = [(chunks, forecast)] + [(chunks, as_text)] * bool(forecast.numbers)
    if len(chunks) > 1 and dialect.quote:  # a stray quotation mark may have misled a cut
        attempts.append(([memoryview(body)], as_text))
    for parts, expected in attempts:
        with suppress(ValueError):
            return _split(parts, width, dialect, expected)
    return None


def count_byte(data: bytes | memoryview, character: str) -> int:
    """`bytes.count`, several times quicker."""
    array, step = np.frombuffer(data, np.uint8), 2**18
    pieces = (array[start : start + step] for start in range(0, len(array), step))
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)


def _chunks(body: bytes, size: int, quote: str | None) -> Iterator[memoryview]:
    """Whole lines, with their quotation marks paired."""
    view, start, end = memoryview(body), 0, size
    quote = quote if quote and quote.encode() in body else None
    while 0 < (end := body.find(b"\n", end) + 1) < len(body):
        if quote and count_byte(view[start:end], quote) % 2:
            if (end := body.find(quote.encode(), end)) < 0 or end - start > 2 * size:
                break
        else:
            yield view[start:end]
            start, end = end, end + size
    yield view[start:]


def _split(
    chunks: list[memoryview], width: int, dialect: Dialect, expected: Forecast
) -> list[Cells]:
    parse = partial(_parse, width=width, dialect=dialect, forecast=expected)
    if len(chunks) == 1:
        return [_joined([part]) for part in parse(chunks[0])]
    with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
        return list(pool.map(_joined, zip(*pool.map(parse, chunks), strict=True)))


def _parse(chunk: memoryview, width: int, dialect: Dialect, forecast: Forecast) -> list[Any]:
    dtypes: dict[Any, Any] = dict.fromkeys(range(width), "category")
    dtypes |= dict.fromkeys(forecast.unique, object) | dict.fromkeys(forecast.numbers, float)
    # A first row of our own fixes the width, and stops pandas turning categories into numbers.
    first = ("0" if dtype is float else "x" for dtype in dtypes.values())
    quoting: Any = csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE
    markers: Any = dict.fromkeys(forecast.numbers, forecast.markers) or None
    frame = pd.read_csv(
        BytesIO(f"{dialect.delimiter.join(first)}\n".encode() + chunk),
        sep=dialect.delimiter,
        quotechar=dialect.quote or '"',
        quoting=quoting,
        skipinitialspace=True,
        skip_blank_lines=False,
        header=None,
        dtype=dtypes,
        decimal=forecast.decimal,
        na_filter=bool(forecast.numbers),
        keep_default_na=False,
        na_values=markers,
        low_memory=False,
    )
    return [_after_first(column) for _, column in frame.items()]


def _after_first(column: pd.Series) -> Any:
    """Numbers, or words and their codes."""
    if isinstance(cells := column.array, pd.Categorical):
        words, first, codes = cells.categories.to_numpy(object), cells.codes[0], cells.codes[1:]
        if (codes == first).any():
            return words, codes
        return np.delete(words, first), codes - (codes > first)
    values = column.to_numpy()[1:]
    if values.dtype == object:
        return pd.factorize(values)[::-1]
    if max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)) >= EXACT:
        raise ValueError("A float cannot be trusted with these numbers.")
    return values


def _joined(parts: Sequence[Any]) -> Cells:
    if isinstance(parts[0], np.ndarray):
        return pd.Series(narrowed(np.concatenate(parts)), copy=False)
    recode, words = pd.factorize(np.concatenate([words for words, _ in parts]))
    recode = recode.astype(np.min_scalar_type(-len(words) - 1))
    recodes = np.split(recode, np.cumsum([len(words) for words, _ in parts]))
    codes = np.concatenate(
        [own.take(codes) for own, (_, codes) in zip(recodes, parts, strict=False)]
    )
    return Spelt(words.tolist(), codes)
