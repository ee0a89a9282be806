"""CSV and its relatives: TSV, UCI .data, and text in columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse, islice, takewhile

import numpy as np

from incomplete.errors import InputError, counted
from incomplete.io.files import Text
from incomplete.io.formats.grid import Head, blank_rows, find_head, keep_data_rows
from incomplete.io.formats.splitting import Dialect, Forecast, Record, records, split_cells
from incomplete.io.numbers import find_decimal
from incomplete.io.options import FileOptions, fold, is_separator
from incomplete.io.sheet import USUAL_MARKERS, Cells, Change, Column, Edit, Sheet, Spelt, changes
from incomplete.kernels import Codes, Ints

DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": None, ".data": None, "": None}

_SAMPLE_CELLS = 10_000
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)


@dataclass(kw_only=True, eq=False)
class DelimitedSheet(Sheet):
    text: Text
    dialect: Dialect
    suffix: str
    header: Record | None
    start: int  # the first line of data
    kept: Ints  # which records from there on are rows

    def body(self) -> Iterator[Record]:
        return records(self.text, self.dialect, self.start)

    def place(self, row: int) -> str:
        return f"row {row + 1} (line {next(islice(self.body(), self.kept[row], None)).line})"

    def rewrite(self, edits: Sequence[Edit], suffix: str) -> bytes | None:
        own = self.dialect.delimiter
        suits = DELIMITERS.get(suffix, "") in (None, own) or (suffix, own) == (".csv", ";")
        if suffix != self.suffix and not suits:
            return None
        first = self.header.line if self.header else self.start
        pieces = list(islice(self.text.lines(), first - 1))
        names: list[Change] = [(None, edit.name) for edit in edits if edit.position is None]
        heading = records(self.text, self.dialect, first)
        for record in takewhile(lambda each: each.line < self.start, heading):
            is_header = record.line == first
            pieces.append(self._edited(record, names) if is_header else self._padded(record, names))
        rows, by_row = set(self.kept.tolist()), changes(edits, self.n_rows)
        for number, record in enumerate(self.body()):
            if number in rows:
                pieces.append(self._edited(record, next(by_row)))
            else:
                pieces.append(self._padded(record, names))
        return self.text.encode("".join(pieces))

    def _padded(self, record: Record, added: list[Change]) -> str:
        """A record that is not a row, with an empty cell for each new column if it has cells."""
        return self._edited(record, [(None, None)] * len(added) if len(record.cells) > 1 else [])

    def _edited(self, record: Record, new: list[Change]) -> str:
        """A record's text with some cells replaced, and others added after the last column."""
        if not new:
            return record.written
        line, width = record.written.rstrip("\r\n"), self.columns[-1].position + 1
        cells = _as_written(line, self.dialect)
        for position, text in new:
            written = _quoted(text or "", self.dialect)
            if position is None:
                cells.insert(width, written)
                width += 1
            else:
                old = cells[position]
                cells[position] = old.removesuffix(old.lstrip(" ")) + written
        return self.dialect.delimiter.join(cells) + record.written[len(line) :]


def _as_written(line: str, dialect: Dialect) -> list[str]:
    """A record's cells with their quotes and spaces."""
    if str(dialect.quote) not in line and dialect.delimiter != " ":
        return line.split(dialect.delimiter)
    delimiter, quote = map(re.escape, map(str, dialect))
    cell = rf" *(?:{quote}(?:[^{quote}]|{quote}{quote})*+{quote}?)?[^{delimiter}]*"
    return re.findall(f"({cell}){delimiter}", line + dialect.delimiter)


def _quoted(text: str, dialect: Dialect) -> str:
    delimiter, quote = dialect.delimiter, dialect.quote or '"'
    would_vanish = not text and delimiter == " "
    if would_vanish or delimiter in text or quote in text or "\r" in text or "\n" in text:
        return quote + text.replace(quote, 2 * quote) + quote
    return text


def read_delimited(text: Text, suffix: str, options: FileOptions) -> DelimitedSheet:
    line = 1 + (options.skip or 0)
    hint = _SEP_LINE.match(next(text.lines(line), ""))
    line += bool(hint)
    dialect = _find_dialect(text.lines(line), suffix, options.delimiter or (hint and hint[1]))
    if dialect.delimiter == " ":
        start = text.offset(line)
        table = re.sub(rb"(?<! ) ++(?=[\r\n]|\Z)", b"", text.utf8[start:].replace(b"\t", b" "))
        text = replace(text, utf8=text.utf8[:start] + table)
    sample = first_records(text, dialect, line)
    head = find_head([record.cells for record in sample], options, usually_named=suffix != ".data")
    return read_rows(text, dialect, suffix, sample, head, options)


def _find_dialect(lines: Iterable[str], suffix: str, delimiter: str | None) -> Dialect:
    if delimiter and not is_separator(delimiter):
        raise InputError(f"The separator {delimiter!r} cannot be used.")
    beginnings = (line.rstrip("\r\n")[:2000] for line in lines)
    sample = "\n".join(islice(filter(str.strip, beginnings), 40))
    last = re.sub('"[^"]*"', "", sample.rpartition("\n")[2])
    may_be_spaces = suffix not in (".csv", ".tsv") and not re.search("[,;]", last)
    candidates = delimiter or ",;\t|" + " " * may_be_spaces
    usual = delimiter or DELIMITERS.get(suffix) or ","
    if all(sign == usual or sign not in sample for sign in candidates + "'"):
        return Dialect(usual)  # there is nothing to choose between

    from clevercsv import Detector  # slow to import

    found = Detector().detect(sample, delimiters=list(candidates))
    quote = "'" if found and found.quotechar == "'" else '"'
    delimiter = delimiter or (found and found.delimiter) or usual
    return Dialect(delimiter, '"' if quote == delimiter else quote)


def first_records(text: Text, dialect: Dialect, line: int = 1) -> list[Record]:
    sample, n_cells, n_rows = [], 0, 0
    for record in records(text, dialect, line):
        sample.append(record)
        if not record.is_blank:
            n_cells, n_rows = n_cells + len(record.cells), n_rows + 1
        if n_cells > _SAMPLE_CELLS and n_rows > 50:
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
    start, width = sample[head.start].line, len(head.names)
    rows = (record.cells for record in sample[head.start :] if len(record.cells) == width)
    words = [list(dict.fromkeys(column)) for column in zip(*rows, strict=True)]
    decimal = options.decimal or find_decimal(words, trust_points=dialect.delimiter != ";")
    is_long = any(islice(records(text, dialect, sample[-1].line), 1, 2))
    forecast = _forecast(words, head.names, decimal, options) if is_long else Forecast()
    cells, widths = _split(text, start, width, dialect, forecast)
    if any(map(_lost_zeros, words, cells, strict=False)):
        cells, widths = _split(text, start, width, dialect, forecast._replace(numbers=()))
    cells, kept, notes = keep_data_rows(cells, widths == 0, head.names)
    if (widths[kept] != width).any():
        _check_widths(records(text, dialect, start), width)
    separator = {"\t": "tabs", " ": "spaces"}.get(dialect.delimiter, repr(dialect.delimiter))
    return DelimitedSheet(
        description=f"CSV ({text.encoding}, separated by {separator})",
        columns=list(map(Column, head.names, cells, strict=True)),
        markers=USUAL_MARKERS,
        decimal=decimal,
        notes=head.notes + notes,
        text=text,
        dialect=dialect,
        suffix=suffix,
        header=None if head.header is None else sample[head.header],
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
    if isinstance(cells, Spelt):
        return False
    known = [word for word in words if word[-1:].isdigit()]
    widths = set(map(len, known))
    if len(widths) != 1 or not "".join(known).isdecimal():
        return False
    return bool(max(widths) > 1 and cells.min() < 10 ** (max(widths) - 1))


def _split(
    text: Text, start: int, width: int, dialect: Dialect, forecast: Forecast
) -> tuple[list[Cells], Codes]:
    """The columns, and how many cells each record has: 0 if it is blank."""
    split = split_cells(text.utf8, text.offset(start), width, dialect, forecast)
    if split is None:
        _check_widths(records(text, dialect, start, strict=True), width)
        raise InputError("The rows cannot be cut into cells. Give the --separator.")
    n_records = len(split.columns[0])
    if split.is_even and not split.is_multiline and not blank_rows(split.columns).any():
        return split.columns, np.full(n_records, width, np.int32)
    found = records(text, dialect, start, strict=split.is_multiline)
    widths = [0 if record.is_blank else len(record.cells) for record in found]
    return split.columns, np.array(widths[:n_records], np.int32)


def _check_widths(found: Iterable[Record], width: int) -> None:
    for record in found:
        if len(record.cells) > width or (len(record.cells) < width and not record.is_blank):
            cells, columns = counted(len(record.cells), "cell"), counted(width, "column")
            raise InputError(f"Line {record.line} has {cells}, but the table has {columns}.")
