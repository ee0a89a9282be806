"""CSV and its relatives: TSV, UCI .data, and text in columns."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incomplete.errors import InputError
from incomplete.io.files import Text
from incomplete.io.grid import Head, blank_rows, find_head, keep_data_rows
from incomplete.io.numbers import find_decimal
from incomplete.io.options import FileOptions, fold, is_separator
from incomplete.io.sheet import USUAL_MARKERS, Cells, Column, Edit, Sheet, Spelt, wrong_width
from incomplete.io.splitting import Dialect, Forecast, split_cells

DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": None, ".data": None, "": None}
LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")

_SAMPLE_CELLS = 10_000
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)

csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


class Record(NamedTuple):
    cells: list[str]
    start: int  # in the text
    end: int


def records(text: str, dialect: Dialect, start: int = 0, strict: bool = False) -> Iterator[Record]:
    """The rows of `text`, blank ones too. A quoted cell may span lines."""
    end = start

    def lines() -> Iterator[str]:
        nonlocal end
        for line in LINE.finditer(text, end):
            end = line.end()
            yield line[0]

    delimiter, quote = dialect
    reader = csv.reader(
        lines(), delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=strict
    )
    try:
        for cells in reader:
            yield Record(cells, start, end)
            start = end
    except csv.Error:
        line = line_at(text, start)
        raise InputError(f"A quotation mark in line {line} is not closed properly.") from None


def line_at(text: str, offset: int) -> int:
    count = text.count
    return 1 + count("\n", 0, offset) + count("\r", 0, offset) - count("\r\n", 0, offset)


@dataclass(kw_only=True, eq=False)
class DelimitedSheet(Sheet):
    text: Text
    dialect: Dialect
    suffix: str
    heading: Sequence[Record]  # the names, and any rows of declarations
    start: int  # of the data in the text
    kept: NDArray[Any]  # which records from there on are rows

    def place(self, row: int) -> str:
        found = islice(records(self.text.content, self.dialect, self.start), self.kept[row], None)
        return f"row {row + 1} (line {line_at(self.text.content, next(found).start)})"

    def rewrite(self, edits: Sequence[Edit], suffix: str) -> bytes | None:
        if suffix != self.suffix:
            wanted = DELIMITERS.get(suffix, "")
            own = self.dialect.delimiter
            if wanted not in (None, own) and (suffix, own) != (".csv", ";"):
                return None
        text, changes = self.text.content, [(edit.position, edit.texts()) for edit in edits]
        names = [(None, edit.name) for edit in edits if edit.position is None]
        blanks = [(None, "")] * len(names)
        width = self.columns[-1].position + 1
        pieces, done = [], 0
        for record, new in self._changed_records(changes, names, blanks):
            pieces += [text[done : record.start], self._edited(record, new, width)]
            done = record.end
        return self.text.encode("".join([*pieces, text[done:]]))

    def _changed_records(
        self, changes: list[tuple[int | None, dict[int, str]]], names: Any, blanks: Any
    ) -> Iterator[tuple[Record, list[tuple[int | None, str]]]]:
        for number, record in enumerate(self.heading if names else ()):
            yield record, blanks if number else names
        rows = dict(zip(self.kept.tolist(), range(self.n_rows), strict=True))
        for number, record in enumerate(records(self.text.content, self.dialect, self.start)):
            row = rows.get(number, -1)
            new = [(at, texts.get(row, "")) for at, texts in changes if row in texts or at is None]
            if new and len(record.cells) > (row < 0):
                yield record, new

    def _edited(self, record: Record, new: list[tuple[int | None, str]], width: int) -> str:
        """A record's text with some cells replaced, and others added after the first `width`."""
        whole = self.text.content[record.start : record.end]
        line = whole.rstrip("\r\n")
        cells = _as_written(line, self.dialect)
        for position, text in new:
            written = _quoted(text, self.dialect)
            if position is None:
                cells.insert(width, written)
                width += 1
            else:
                old = cells[position]
                cells[position] = old[: len(old) - len(old.lstrip(" "))] + written
        return self.dialect.delimiter.join(cells) + whole[len(line) :]


def _as_written(line: str, dialect: Dialect) -> list[str]:
    """A record's cells with their quotes and spaces."""
    delimiter, quote = map(re.escape, map(str, dialect))
    if str(dialect.quote) not in line and dialect.delimiter != " ":
        return line.split(dialect.delimiter)
    cell = rf" *(?:{quote}(?:[^{quote}]|{quote}{quote})*+{quote}?)?[^{delimiter}]*"
    return re.findall(f"({cell}){delimiter}", line + dialect.delimiter)


def _quoted(text: str, dialect: Dialect) -> str:
    quote = dialect.quote or '"'
    if any(sign in text for sign in (dialect.delimiter, quote, "\r", "\n")) or (
        not text and dialect.delimiter == " "
    ):
        return quote + text.replace(quote, 2 * quote) + quote
    return text


def read_delimited(text: Text, suffix: str, options: FileOptions) -> DelimitedSheet:
    start = 0
    for line in islice(LINE.finditer(text.content), options.skip or 0):
        start = line.end()
    hint = _SEP_LINE.match(text.content, start)
    start = hint.end() if hint else start
    dialect = _find_dialect(text.content, start, suffix, options.delimiter or (hint and hint[1]))
    if dialect.delimiter == " ":
        content = re.sub(r"(?<! ) ++(?=[\r\n]|\Z)", "", text.content[start:].replace("\t", " "))
        text = text._replace(content=text.content[:start] + content)
    sample = first_records(text.content, dialect, start)
    head = find_head([record.cells for record in sample], options, usually_named=suffix != ".data")
    return read_rows(text, dialect, suffix, sample, head, options)


def _find_dialect(text: str, start: int, suffix: str, delimiter: str | None) -> Dialect:
    from clevercsv import Detector  # slow to import, and other formats do without it

    if delimiter and not is_separator(delimiter):
        raise InputError(f"The separator {delimiter!r} cannot be used.")
    lines = (line[0].rstrip("\r\n")[:2000] for line in LINE.finditer(text, start))
    sample = "\n".join(islice(filter(str.strip, lines), 40))
    last = re.sub('"[^"]*"', "", sample.rpartition("\n")[2])
    may_be_spaces = suffix not in (".csv", ".tsv") and not re.search("[,;]", last)
    usual = ",;\t|" + " " * may_be_spaces
    found = Detector().detect(sample, delimiters=list(delimiter or usual))
    quote = "'" if found and found.quotechar == "'" else '"'
    delimiter = delimiter or (found and found.delimiter) or DELIMITERS.get(suffix) or ","
    return Dialect(delimiter, '"' if quote == delimiter else quote)


def first_records(text: str, dialect: Dialect, start: int) -> list[Record]:
    sample, cells, filled = [], 0, 0
    for record in records(text, dialect, start):
        sample.append(record)
        if any(map(str.strip, record.cells)):
            cells, filled = cells + len(record.cells), filled + 1
        if cells > _SAMPLE_CELLS and filled > 50:
            break
    return sample


def read_rows(
    text: Text,
    dialect: Dialect,
    suffix: str,
    sample: list[Record],
    head: Head,
    options: FileOptions,
) -> DelimitedSheet:
    """The table that `head` finds in the `sample` of first records."""
    start, width = sample[head.start].start, len(head.names)
    _check_records(text.content, sample[head.start :], width)
    rows = (record.cells for record in sample[head.start :] if len(record.cells) == width)
    words = [list(dict.fromkeys(column)) for column in zip(*rows, strict=True)]
    decimal = options.decimal or find_decimal(words, trust_points=dialect.delimiter != ";")
    forecast = Forecast()
    if sample[-1].end < len(text.content) and words:
        forecast = _forecast(words, head.names, decimal, options)
    cells, blank = _split(text.content, start, width, dialect, forecast)
    if any(map(_lost_zeros, words, cells)):
        cells, blank = _split(text.content, start, width, dialect, forecast._replace(numbers=()))
    notes = list(head.notes)
    cells, kept = keep_data_rows(cells, blank, head.names, notes)
    separator = {"\t": "tabs", " ": "spaces"}.get(dialect.delimiter, repr(dialect.delimiter))
    return DelimitedSheet(
        description=f"CSV ({text.encoding}, separated by {separator})",
        columns=[Column(name, column) for name, column in zip(head.names, cells, strict=True)],
        markers=USUAL_MARKERS,
        decimal=decimal,
        notes=notes,
        text=text,
        dialect=dialect,
        suffix=suffix,
        heading=[] if head.header is None else [sample[head.header]],
        start=start,
        kept=kept,
    )


def _forecast(
    words: list[list[str]], names: list[str], decimal: str | None, options: FileOptions
) -> Forecast:
    fraction = rf"([{decimal}]\d+)?([eE][+-]?\d+)?" if decimal else ""
    plain = re.compile(rf"-?(0|[1-9]\d{{0,14}}){fraction}", re.ASCII)
    numbers, markers = [], {"", "?", "NA"}
    for position, column in enumerate(words):
        others = set(filterfalse(plain.fullmatch, column))
        are_gaps = len(others) < len(column) and all(fold(word) in USUAL_MARKERS for word in others)
        if are_gaps and not options.wants_text(names[position]):
            numbers.append(position)
            markers |= others
    return Forecast(numbers, sorted(markers), decimal)


def _lost_zeros(words: list[str], cells: Cells) -> bool:
    """Whether codes of one width, such as postcodes, may go on with leading zeros."""
    known = [word for word in words if word[-1:].isdigit()]
    widths = set(map(len, known))
    if isinstance(cells, Spelt) or len(widths) != 1 or not "".join(known).isdecimal():
        return False
    return bool(max(widths) > 1 and cells.min() < 10 ** (max(widths) - 1))


def _split(
    text: str, start: int, width: int, dialect: Dialect, forecast: Forecast
) -> tuple[list[Cells], NDArray[Any]]:
    """The columns, and which rows are blank. Records are only checked one by one if in doubt."""
    split = split_cells(text, start, width, dialect, forecast)
    if split is None:
        _check_records(text, records(text, dialect, start, strict=True), width)
        raise InputError("The rows cannot be cut into cells. Give the --separator.")
    blank = blank_rows(split.columns)
    if split.is_multiline or not split.is_even or blank.any():
        found = records(text, dialect, start, strict=split.is_multiline)
        blank = np.array(_check_records(text, found, width)[: len(blank)])
    return split.columns, blank


def _check_records(text: str, found: Any, width: int) -> list[bool]:
    """Which records are blank. The others must have `width` cells."""
    blank = []
    for cells, start, _ in found:
        blank.append(not "".join(cells).strip())
        if len(cells) > width or (len(cells) < width and not blank[-1]):
            raise wrong_width(line_at(text, start), len(cells), width)
    return blank
