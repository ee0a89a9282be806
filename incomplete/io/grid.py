"""Finding the table in a grid of cells: the title above it, its header, and a total below it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from incomplete.errors import InputError, counted
from incomplete.io.numbers import as_number
from incomplete.io.options import FileOptions, fold
from incomplete.io.sheet import USUAL_MARKERS, Cells, Spelt, check_size, is_blank, take, unnamed

Row = Sequence[str]

_MOST_TITLE_ROWS = 30
_TOTAL = re.compile(r"((grand )?totals?|sum[a]?|summe|gesamt|razem|ogółem|celkem|合計):?")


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
    return Head(names, numbers[top], numbers[top + 1], notes)


def _find_top(
    rows: list[Row], numbers: list[int], options: FileOptions, usually_named: bool
) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""

    def is_header(top: int, usually: bool) -> bool:
        if options.header is not None and (usually or not top):
            return options.header
        expected = options.expected & set(map(fold, rows[top]))
        return bool(expected) or _looks_like_header(rows[top], rows[top + 1 :], usually)

    if options.skip is None:
        for top in _possible_tops(rows, numbers):
            if is_header(top, False) and options.header is not False:
                return top, True
            if options.header is False or not (usually_named or options.header):
                if all(_filled(row) == 1 for row in rows[:top]):
                    return top, False
            elif _filled(rows[top - 1]) == 1 < _filled(rows[top]) and is_header(top, True):
                return top, True
    return 0, is_header(0, usually_named)


def _possible_tops(rows: list[Row], numbers: list[int]) -> list[int]:
    """The first full row, if only titles stand above it: thin rows, comments, or set apart."""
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
        is_data = any(
            other[row.index(first) :][:1] == [first] for other in lower if other is not row
        )
        if is_data or not (is_comment or is_title):
            return [top] if top else []
    return []


def _looks_like_header(first: Row, body: Sequence[Row], usually: bool) -> bool:
    """Each column votes on whether its first cell is like those below it."""
    body = body[:100]
    votes = Counter(
        _vote(cell.strip(), [row[at].strip() for row in body if at < len(row)])
        for at, cell in enumerate(first[:200])
    )
    if not body:
        return usually
    if not usually:
        return votes["name"] + votes["rare"] > votes["value"] + votes["number"] or _are_labels(
            first
        )
    numbers = [number for number in map(as_number, first[:200]) if number is not None]
    are_steps = len(numbers) > 2 and (np.diff(numbers) > 0).all()  # wavelengths, say
    if votes["name"] or (are_steps and votes["rare"] and not votes["value"]) or _are_labels(first):
        return True
    return 2 * (votes["value"] + votes["number"]) <= votes.total() - votes["blank"]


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


def blank_rows(columns: Sequence[Cells]) -> NDArray[Any]:
    blank = np.ones(len(columns[0]), bool)
    for cells in reversed(columns):
        if blank.any():
            blank &= is_blank(cells)
    return blank


def keep_data_rows(
    columns: list[Cells], blank: NDArray[Any], names: Sequence[str], notes: list[str]
) -> tuple[list[Cells], NDArray[Any]]:
    """The columns without blank rows and a last row of totals, and which rows remain."""
    rows = np.flatnonzero(~blank)
    if blank[: rows.max(initial=0)].any():
        notes.append(f"Skipped {counted(int(blank[: rows[-1]].sum()), 'empty row')}.")
    if len(rows) > 1 and _is_total(columns, rows):
        notes.append("Skipped the last row, which holds totals.")
        rows = rows[:-1]
    if len(rows) < len(blank):
        columns = [take(cells, rows) for cells in columns]
    _check_no_second_header(columns, names)
    return columns, rows


def _is_total(columns: Sequence[Cells], rows: NDArray[Any]) -> bool:
    """The last row says so in its only word, and one of its numbers is the sum of those above."""
    texts = [cells for cells in columns if isinstance(cells, Spelt)]
    last = [cells.words[cells.codes[rows[-1]]].strip() for cells in texts]
    words = [word for word in last if word and as_number(word) is None]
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
