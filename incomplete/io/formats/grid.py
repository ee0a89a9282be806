"""Finding the table in a grid of cells: its header, and what stands above and below it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from incomplete.errors import InputError, counted
from incomplete.io.numbers import as_number, narrowed
from incomplete.io.options import FileOptions, fold
from incomplete.io.sheet import USUAL_MARKERS, Cells, Spelt, check_size, is_blank, unnamed
from incomplete.kernels import Bools, Ints

Row = Sequence[str]

_MOST_TITLE_ROWS = 30
_MOST_FOOTER_ROWS = 30
_TOTAL = re.compile(r"((grand )?totals?|sum[a]?|summe|gesamt|razem|ogółem|celkem|合計):?")
_FOOTER_LABEL = re.compile(
    r"\W*((data )?sources?|(foot)?notes?|legend|quellen?|anmerkung(en)?|fuentes?|font[ei]s?|notas?"
    r"|źródło|uwagi?|zdroj|poznámk[ay]|bron|источник|出典|注) ?\d? ?:"
)
_FOOTER_MARK = re.compile(r"[*#©†].* .*[^\W\d]|\(\d+ rows?\b|```")
_NOT_A_VALUE = re.compile(r"[-=_\u2013\u2014 ]*|\(\D.*\)|\[\D.*\]")
_UNIT = re.compile(
    r"(?!\W*\d).*([^\W\d]|[%‰°$€£¥]).*"
)  # has a letter or a sign, and no number first


class Head(NamedTuple):
    names: list[str]
    header: int | None  # the row that holds them
    start: int  # the first row of data
    notes: list[str]


def find_head(grid: Sequence[Row], options: FileOptions, *, usually_named: bool = True) -> Head:
    """Where the table begins among the first rows of a file, and what its columns are called."""
    numbers = [number for number, row in enumerate(grid) if any(map(str.strip, row))][:200]
    rows = [grid[number] for number in numbers]
    if not rows:
        raise InputError("The file has no rows.")
    check_size(0, max(map(len, rows)))
    top, named = _find_top(rows, numbers, options, usually_named)
    body = rows[top + named :]
    if not body:
        raise InputError("The file has a header, but no rows.")
    width = Counter(map(len, body)).most_common(1)[0][0]
    notes = [f"Skipped {counted(top, 'line')} above the table (see --skip)."] if top else []
    if not named:
        notes.append("There is no header, so the columns are numbered (see --header).")
        return Head(_numbered(body, width, options), None, numbers[top], notes)
    names = list(rows[top])
    if not any(_filled(row[len(names) :]) for row in body) and not _filled(names[width:]):
        names = (names + [""] * width)[:width]  # a separator ends only the header, or only the rows
    has_units = len(body) > 2 and len(body[0]) == len(names) and _are_units(body[0], body[1:])
    if has_units:
        notes.append(f"Skipped a row of units or dashes below the header: {_quote(body[0])}.")
    return Head(names, numbers[top], numbers[top + 1 + has_units], notes)


def _find_top(
    rows: list[Row], numbers: list[int], options: FileOptions, usually_named: bool
) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""

    def is_header(top: int, usually: bool) -> bool:
        if options.header is not None and (usually or not top):
            return options.header
        expected = options.expected & set(map(fold, rows[top]))
        return bool(expected) or _looks_like_header(rows[top], rows[top + 1 :], usually)

    if options.skip is None and (top := _count_titles(rows, numbers)):
        if options.header is not False and is_header(top, False):
            return top, True
        if options.header is False or not (usually_named or options.header):
            if all(_filled(row) == 1 for row in rows[:top]):
                return top, False
        elif _filled(rows[top - 1]) == 1 < _filled(rows[top]) and is_header(top, True):
            return top, True
    return 0, is_header(0, usually_named)


def _count_titles(rows: list[Row], numbers: list[int]) -> int:
    """The rows above the first full one, if all may be titles: thin, comments, or set apart."""
    lower = rows[len(rows) // 2 :]
    used = len({at for row in lower for at, cell in enumerate(row) if cell.strip()})
    for top, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        filled = _filled(row)
        first = next(cell for cell in row if cell.strip())
        is_comment = first.startswith("#") and len(row) != len(lower[-1])
        is_apart = any(numbers[at + 1] > numbers[at] + 1 for at in range(top, len(rows[:10]) - 1))
        is_thin = filled <= max(2, used / 2) or is_apart
        lacks_corner = filled == used - 1 and not row[0].strip() and used <= 2 * filled
        lacks_corner |= 1 < filled == len(row) == used - 1 and not is_apart  # as R writes
        is_title = is_thin and filled < used and not lacks_corner and as_number(first) is None
        at = row.index(first)
        is_data = any(first in other[at : at + 1] for other in lower if other is not row)
        if is_data or not (is_comment or is_title):
            return top
    return 0


def _looks_like_header(first: Row, body: Sequence[Row], usually: bool) -> bool:
    """Each column votes on whether its first cell is like those below it."""
    if not body:
        return usually
    if _are_labels(first):
        return True
    votes: Counter[str] = Counter()
    for vote in _votes(first[:200], body[:100]):
        if usually and vote == "name":
            return True
        votes[vote] += 1
    if not usually:
        return votes["name"] + votes["rare"] > votes["value"] + votes["number"]
    numbers = [number for number in map(as_number, first[:200]) if number is not None]
    are_steps = len(numbers) > 2 and (np.diff(numbers) > 0).all()  # wavelengths, say
    if are_steps and votes["rare"] and not votes["value"]:
        return True
    return 2 * (votes["value"] + votes["number"]) <= votes.total() - votes["blank"]


def _are_units(first: Row, body: Sequence[Row]) -> bool:
    """Whether a row holds nothing like data: only dashes, brackets, and words above numbers."""
    return len(first) > 1 and all(
        vote not in ("value", "number")
        and (_NOT_A_VALUE.fullmatch(cell) or (vote == "name" and _UNIT.fullmatch(cell)))
        for cell, vote in zip(map(str.strip, first), _votes(first, body), strict=True)
    )


def _votes(first: Row, body: Sequence[Row]) -> Iterator[str]:
    for at, cell in enumerate(first):
        yield _vote(cell.strip(), [row[at].strip() for row in body if at < len(row)])


def _vote(cell: str, below: list[str]) -> str:
    known = [word for word in below if word.casefold() not in USUAL_MARKERS]
    numeric = 2 * sum(as_number(word) is not None for word in known[:20]) > len(known[:20])
    if not cell:
        return "blank"
    if cell == "?" or (numeric and cell.casefold() in USUAL_MARKERS):
        return "number"
    if numeric:
        return "number" if as_number(cell) is not None else "value" if cell in below else "name"
    if cell in below:
        return "value"
    return "rare" if len(set(known)) < len(known) else "unsure"


def _are_labels(row: Row) -> bool:
    """Whether the numbers in a row name its columns: 0, 1, 2, ... or rising years."""
    numbers = [int(cell) for cell in map(str.strip, row) if re.fullmatch(r"\d{1,5}", cell)]
    are_years = all(1900 <= year <= 2100 for year in numbers) and numbers == sorted(set(numbers))
    if len(numbers) < len(row) / 2 or len(numbers) < 2:
        return False
    return are_years or (len(numbers) > 2 and numbers == list(range(len(numbers))))


def _numbered(body: Sequence[Row], width: int, options: FileOptions) -> list[str]:
    names = [unnamed(position) for position in range(width)]
    if names[-1] not in options.expected and not any(_filled(row[width - 1 :]) for row in body):
        names[-1] = ""  # left by a separator at the end of each row
    return names


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _quote(row: Row) -> str:
    text = " ".join(" ".join(row).split())
    return repr(text[:40] + "..." * (len(text) > 40))


def blank_rows(columns: Sequence[Cells]) -> Bools:
    blank = np.ones(len(columns[0]), bool)
    for cells in reversed(columns):
        if blank.any():
            blank &= is_blank(cells)
    return blank


def keep_data_rows(
    columns: list[Cells], blank: Bools, names: Sequence[str]
) -> tuple[list[Cells], Ints, list[str]]:
    """The columns without blank rows, totals and a footer; which rows remain; and notes."""
    rows, notes = np.flatnonzero(~blank), []
    rows, footer = np.split(rows, [_footer_start(columns, rows)])
    if n_blank := int(blank[: rows.max(initial=0)].sum()):
        notes.append(f"Skipped {counted(n_blank, 'empty row')}.")
    if len(rows) > 1 and _is_total(columns, rows):
        notes.append("Skipped the last row, which holds totals.")
        rows = rows[:-1]
    if len(footer):
        beginning = _quote(_row(columns, footer[0]))
        notes.append(f"Skipped {counted(len(footer), 'line')} below the table, from {beginning}.")
    if len(rows) < len(blank):
        columns = [_take(cells, rows) for cells in columns]
    _check_no_second_header(columns, names)
    return columns, rows, notes


def _row(columns: Sequence[Cells], row: int) -> list[str]:
    def text(cells: Cells) -> str:
        if isinstance(cells, Spelt):
            return cells.words[int(cells.codes[row])].strip()
        return "" if np.isnan(number := cells.to_numpy()[row]) else str(number)

    return list(map(text, columns))


def _take(cells: Cells, rows: Ints) -> Cells:
    if isinstance(cells, Spelt):
        return cells.take(rows)
    return pd.Series(narrowed(cells.to_numpy()[rows]), copy=False)


def _footer_start(columns: Sequence[Cells], rows: Ints) -> int:
    """How many of `rows` stand above the remarks that end the file, such as "Source: WHO".

    A row of data may have only its first cell too, so a footer must begin with a label, a mark,
    or a sentence that is set apart or stands below numbers; and be unlike the first cells above.
    """
    start = len(rows)
    for at in range(len(rows) - 1, max(len(rows) - 1 - _MOST_FOOTER_ROWS, 0), -1):
        first, *others = _row(columns, rows[at])
        style = _style(first)
        if not others or others[-1] or (any(others) and style != "label"):
            break
        if style == "sentence":
            is_apart = rows[at] > rows[at - 1] + 1
            if not is_apart and as_number(_row(columns[:1], rows[at - 1])[0]) is None:
                continue
        if style and not _is_usual(first, columns, rows[:at]):
            start = at
    return start


def _style(text: str) -> str | None:
    if _FOOTER_LABEL.match(fold(text)):
        return "label"
    if _FOOTER_MARK.match(text):
        return "mark"
    return "sentence" if len(re.findall(r"[^\W\d]+", text)) > 2 else None


def _is_usual(first: str, columns: Sequence[Cells], above: Ints) -> bool:
    """Whether a first cell stands above too, or a quarter of the full rows begin in its style."""
    nearest = [_row(columns, row) for row in above[-2 * _MOST_FOOTER_ROWS :]]
    styles = [_style(cells[0]) for cells in nearest if cells[0] and cells[-1]]
    return first in (cells[0] for cells in nearest) or 4 * styles.count(_style(first)) > len(styles)


def _is_total(columns: Sequence[Cells], rows: Ints) -> bool:
    """The last row says so in its only word, and one of its numbers is the sum of those above."""
    words = [word for word in _row(columns, rows[-1]) if word and as_number(word) is None]
    if len(words) != 1 or not _TOTAL.fullmatch(fold(words[0])):
        return False
    for cells in columns:
        if isinstance(cells, pd.Series):
            numbers = cells.to_numpy(float)[rows]
        else:
            numbers = cells.spread(np.array(list(map(as_number, cells.words)), float), np.nan)[rows]
        if numbers[-1] and np.isclose(numbers[-1], np.nansum(numbers[:-1]), rtol=1e-3):
            return True
    return False


def _check_no_second_header(columns: Sequence[Cells], names: Sequence[str]) -> None:
    repeats = np.ones(len(columns[0]), bool)
    for cells, name in zip(columns, names, strict=True):
        if isinstance(cells, pd.Series) or name not in cells.words:
            return
        repeats &= cells.codes == cells.words.index(name)
    if len(columns) > 1 and repeats.any():
        raise InputError(f"Row {repeats.argmax() + 1} repeats the header. Delete it.")
