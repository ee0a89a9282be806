"""Weka's ARFF, dense and sparse, and KEEL's dialect of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from incomplete.errors import InputError
from incomplete.io.files import LINE, Text, line_at
from incomplete.io.formats.arff_syntax import (
    QUOTED,
    Row,
    fields,
    is_token,
    parse_row,
    quote,
    unquote,
)
from incomplete.io.formats.splitting import Dialect, Forecast, split_cells
from incomplete.io.numbers import as_number
from incomplete.io.options import FileOptions, find_name
from incomplete.io.sheet import (
    Cells,
    Change,
    Column,
    Edit,
    Sheet,
    Spelt,
    changes,
    check_size,
    columns_of,
)

_GAPS = ("?", "<null>", "")
_KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "text"}
_DECLARATION = re.compile(
    rf"@attribute\s+(?P<name>{QUOTED}|[^\s{{]+)\s*"
    rf"(?:\{{(?P<levels>(?:{QUOTED}|\\.|[^}}])*+)\}}|(?P<type>[a-z]+)(?P<rest>[^\r\n]*))"
    r"|@(?P<keyword>relation|inputs?|outputs?|data)\b(?P<names>[^\r\n]*)"
    r"|%[^\r\n]*|\s+",
    re.IGNORECASE,
)
_JAVA_DATES = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_JAVA_DATES |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M"}
_JAVA_DATES |= {"ss": "%S", "SSS": "%f", "a": "%p", "Z": "%z", "X": "%z", "XXX": "%z", "EEE": "%a"}


def is_arff(text: Text) -> bool:
    return bool(re.match(rb"(?i)(?:\s++|%[^\r\n]*+)*+@(relation|attribute)\s", text.utf8))


@dataclass(kw_only=True, eq=False)
class ArffSheet(Sheet):
    text: Text
    content: str
    ends: list[int]  # in the content: of each declaration, or of the levels in it
    after: int  # the line of the last declaration ends here
    start: int  # of the data

    def place(self, row: int) -> str:
        line = next(islice(_data_lines(self.content, self.start), row, None))
        return f"row {row + 1} (line {line_at(self.content, line.start())})"

    def rewrite(self, edits: Sequence[Edit], suffix: str) -> bytes | None:
        if suffix not in (".arff", ".dat"):
            return None
        text = self.content
        pieces, done = [], 0
        for offset, insertion in sorted(self._declarations(edits), key=lambda pair: pair[0]):
            pieces += [text[done:offset], insertion]
            done = offset
        lines = _data_lines(text, self.start)
        for line, new in zip(lines, changes(edits, self.n_rows), strict=True):
            if new:
                written = line[0].rstrip("\r\n")
                row = parse_row(written, len(self.columns))
                pieces += [text[done : line.start()], _edited(row, new, len(self.columns))]
                done = line.start() + len(written)
        return self.text.encode("".join([*pieces, text[done:]]))

    def _declarations(self, edits: Sequence[Edit]) -> Iterator[tuple[int, str]]:
        """What to insert in the header for new levels and new columns, and where."""
        line_end = "\r\n" if "\r\n" in self.content[: self.start] else "\n"
        for edit in edits:
            words = dict.fromkeys(edit.texts.values())
            if edit.position is None:
                values = edit.values.values()
                numeric = all(isinstance(v, Real) and not isinstance(v, bool) for v in values)
                kind = "numeric" if numeric else "{" + ",".join(map(quote, words)) + "}"
                yield self.after, f"{line_end}@attribute {quote(edit.name)} {kind}"
            elif (levels := self.columns[edit.position].levels) is not None:
                declared = set(map(str.strip, levels))
                new = [quote(word) for word in words if word not in declared]
                yield self.ends[edit.position], ",".join([""] * bool(levels and new) + new)


def _edited(row: Row, new: list[Change], width: int) -> str:
    cells = dict(row.cells)
    for position, text in new:
        if position is None:
            position, width = width, width + 1
        old, written = cells.get(position, ""), "?" if text is None else quote(text)
        cells[position] = old[: len(old) - len(old.lstrip())] + written
    return row._replace(cells=cells).written()


def read_arff(text: Text, options: FileOptions) -> Sheet:
    content = text.utf8.decode()
    declared, keywords = _read_header(content)
    columns = [_column(each) for each in declared]
    start = keywords["data"].end("keyword")
    cells, weights = _split_quickly(content[start:], columns, options), None
    if cells is None:
        cells, weights = _split_by_row(content, start, columns)
    for column, found in zip(columns, cells, strict=True):
        column.cells = _unquoted(found) if isinstance(found, Spelt) else found
    _assign_roles(columns, keywords)
    is_keel = "input" in keywords or "output" in keywords
    line_end = re.compile(r"[\r\n]|$").search(content, declared[-1].end())
    return ArffSheet(
        description=f"{'KEEL' if is_keel else 'ARFF'} ({text.encoding})",
        columns=columns,
        weights=weights,
        text=text,
        content=content,
        ends=[each.end("levels") for each in declared],
        after=line_end.start() if line_end else start,
        start=start,
    )


def _read_header(content: str) -> tuple[list[re.Match[str]], dict[str, re.Match[str]]]:
    declared, offset = [], 0
    keywords: dict[str, re.Match[str]] = {}
    while "data" not in keywords:
        if offset == len(content):
            raise InputError("The ARFF header does not end in a line @data.")
        found = _DECLARATION.match(content, offset)
        if found is None:
            line, start = line_at(content, offset), content[offset : offset + 40].splitlines()[0]
            raise InputError(f"Line {line} is not an ARFF declaration: {start!r}.")
        if found["name"]:
            declared.append(found)
        elif found["keyword"]:
            keywords[found["keyword"].lower().removesuffix("s")] = found
        offset = found.end()
    if not declared:
        raise InputError("The ARFF header declares no @attribute.")
    check_size(0, len(declared))
    return declared, keywords


def _column(declared: re.Match[str]) -> Column:
    column = Column(unquote(declared["name"]).strip() or "?", Spelt.of([]))
    kind = (declared["type"] or "").lower()
    if declared["levels"] is not None:
        words = fields(" ".join(re.split("[\r\n]", declared["levels"])), or_spaces=True)[0]
        column.kind = "nominal"
        column.levels = [unquote(word) for word in words if word.strip() not in _GAPS]
    elif kind == "date":
        column.kind = "date"
        column.date_format = _date_format(unquote(fields(declared["rest"])[0][0]))
    elif kind in _KINDS:
        column.kind, column.whole = _KINDS[kind], kind == "integer"
    else:
        raise InputError(f"Column {column.name!r} has the type {kind!r}, which cannot be read.")
    return column


def _date_format(java: str) -> str | None:
    """Java's date pattern as Python's."""

    def translate(part: re.Match[str]) -> str:
        if part[0] == "%" or part[0].startswith("'"):
            return part[0].strip("'").replace("%", "%%")
        is_repeated = unquoted.count(part[0][0]) > len(part[0])
        if is_repeated or part[0] not in _JAVA_DATES:
            raise InputError(f"The date format {java!r} cannot be read.")
        return _JAVA_DATES[part[0]]

    unquoted = re.sub("'[^']*'", "", java)
    return re.sub(r"'[^']*'|%|([A-Za-z])\1*", translate, java) or None


def _assign_roles(columns: list[Column], keywords: dict[str, re.Match[str]]) -> None:
    by_name = {column.name: column for column in columns}
    if "input" in keywords:
        for column in columns if "output" in keywords else columns[:-1]:
            column.role = "ignore"
    for keyword, role in (("input", None), ("output", "target")):
        if keyword in keywords:
            for name in filter(str.strip, fields(keywords[keyword]["names"])[0]):
                listed = unquote(name)
                for each in [listed] if listed in by_name else listed.split():
                    by_name[find_name(each, by_name)].role = role


def _data_lines(content: str, start: int) -> Iterator[re.Match[str]]:
    lines = LINE.finditer(content, start)
    return (line for line in lines if line[0].lstrip()[:1] not in ("", "%"))


def _split_quickly(body: str, columns: list[Column], options: FileOptions) -> list[Cells] | None:
    """The cells, quotes and all, if every comma separates two of them."""
    if "{" in body or len(columns) == 1:
        return None
    if "%" in body:
        body = re.sub(r"\n[ \t]*%[^\r\n]*", "", body)
    numbers = [
        position
        for position, column in enumerate(columns)
        if column.kind == "numeric" and not options.wants_text(column.name)
    ]
    forecast = Forecast(numbers, _GAPS)
    split = split_cells(body.strip().encode(), 0, len(columns), Dialect(quote=None), forecast)
    if split is None or not split.is_even:
        return None
    words = (word for each in split.columns if isinstance(each, Spelt) for word in each.words)
    return split.columns if all(map(is_token, words)) else None


def _split_by_row(content: str, start: int, columns: list[Column]) -> tuple[list[Cells], Any]:
    lines = list(_data_lines(content, start))
    check_size(len(lines), len(columns))
    omitted = [
        "0" if column.kind == "numeric" else quote(column.levels[0]) if column.levels else "?"
        for column in columns
    ]
    rows, weights = [], np.full(len(lines), np.nan)
    for number, line in enumerate(lines):
        try:
            row = parse_row(line[0].rstrip("\r\n"), len(columns))
        except InputError as error:
            raise InputError(f"Line {line_at(content, line.start())} {error}") from None
        cells = omitted.copy()
        for position, cell in row.cells.items():
            cells[position] = cell
        rows.append(cells)
        if row.weight:
            weights[number] = as_number(row.weight)
    weighted = not np.isnan(weights).all()
    return columns_of(rows, len(columns)), np.nan_to_num(weights, nan=1) if weighted else None


def _unquoted(cells: Spelt) -> Spelt:
    """Only a bare `?` is a gap."""
    words = Spelt.of(None if word.strip() in _GAPS else unquote(word) for word in cells.words)
    return Spelt(words.words, cells.spread(words.codes.astype(np.int32), np.int32(-1)))
