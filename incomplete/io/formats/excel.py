"""Excel workbooks, through openpyxl."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from io import BytesIO
from itertools import zip_longest
from typing import Any
from zipfile import ZipFile

import pandas as pd

from incomplete.errors import InputError, listing
from incomplete.io.files import File, check_bytes, optional_library
from incomplete.io.formats.grid import blank_rows, find_head, keep_data_rows
from incomplete.io.numbers import Notation, find_decimal
from incomplete.io.options import FileOptions, find_name
from incomplete.io.sheet import USUAL_MARKERS, Column, Edit, Sheet, check_size, columns_of


@dataclass(kw_only=True, eq=False)
class ExcelSheet(Sheet):
    file: File
    title: str
    header: int | None  # its row in the worksheet

    def place(self, row: int) -> str:
        return super().place(row).replace("line", "worksheet row")

    def rewrite(self, edits: Sequence[Edit], suffix: str) -> bytes | None:
        if suffix != ".xlsx" or self.lines is None:
            return None
        # Formulas become their values: openpyxl would save them without any.
        with _opened(self.file, data_only=True) as book:
            worksheet, last = book[self.title], self.columns[-1].position
            for edit in edits:
                values = {self.lines[row]: value for row, value in edit.values.items()}
                if edit.position is None:
                    last += 1
                    values |= {self.header: edit.name} if self.header else {}
                position = last if edit.position is None else edit.position
                for line, value in values.items():
                    cell = worksheet.cell(line, position + 1)
                    is_moment = isinstance(value, pd.Timestamp)
                    cell.value = value.tz_localize(None) if is_moment else value
                    if isinstance(value, str):
                        cell.data_type = "s"  # never a formula
            book.save(saved := BytesIO())
        return saved.getvalue()


def read_excel(file: File, options: FileOptions) -> Sheet:
    with _opened(file, read_only=True, data_only=True) as book:
        title, grid, notes = _choose_worksheet(book, options.sheet)
    _check_formulas(file, title, grid)
    skipped = options.skip or 0
    width = max(map(len, grid), default=0)
    check_size(len(grid), width)
    texts = (
        [cell for cell in cells if isinstance(cell, str)] for cells in zip_longest(*grid[:500])
    )
    decimal = options.decimal or find_decimal(texts, trust_points=False)
    spell = Notation(decimal or ".").spell
    rows = [
        ["" if cell is None else spell(cell) for cell in row] + [""] * (width - len(row))
        for row in grid[skipped:]
    ]
    head = find_head(rows, options)
    cells = columns_of(rows[head.start :], width)
    cells, kept, skips = keep_data_rows(cells, blank_rows(cells), head.names)
    return ExcelSheet(
        description=f"an Excel workbook (sheet {title!r})",
        columns=list(map(Column, head.names, cells, strict=True)),
        markers=USUAL_MARKERS,
        decimal=decimal,
        lines=(kept + skipped + head.start + 1).tolist(),
        notes=notes + head.notes + skips,
        file=file,
        title=title,
        header=None if head.header is None else skipped + head.header + 1,
    )


@contextmanager
def _opened(file: File, **how: bool) -> Iterator[Any]:
    with optional_library(file, "Excel", "openpyxl"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
        import openpyxl

        parts = ZipFile(BytesIO(file.data)).infolist()
        if not any(part.filename == "xl/workbook.xml" for part in parts):
            raise file.foreign("a ZIP archive that is not an .xlsx workbook")
        check_bytes(sum(part.file_size for part in parts))
        yield openpyxl.load_workbook(BytesIO(file.data), **how)


Grid = list[list[str | float | None]]
"""Rows of cells: floats, or else text. None is a cell without a value, which may hold a formula."""


def _choose_worksheet(book: Any, wanted: str | None) -> tuple[str, Grid, list[str]]:
    """The named worksheet, or else the first visible one that holds a table."""
    titles = [worksheet.title for worksheet in book.worksheets]
    if wanted is not None:
        is_number = str(wanted) not in titles and str(wanted).isdecimal()
        by_number = titles[int(wanted) - 1 :][:1] if is_number and int(wanted) else []
        title = by_number[0] if by_number else find_name(wanted, titles, "sheet")
        return title, _grid(book[title]), []
    visible = [title for title in titles if book[title].sheet_state == "visible"]
    for title in visible:
        grid = _grid(book[title])
        n_full = sum(sum(cell not in ("", None) for cell in row) > 1 for row in grid[:1000])
        if n_full > 1 or len(visible) == 1:
            others = [each for each in titles if each != title]
            return title, grid, [f"Other sheets (see --sheet): {listing(others)}."] * bool(others)
    raise InputError(f"No sheet has rows of two cells or more. Give --sheet: {listing(titles)}.")


def _grid(worksheet: Any) -> Grid:
    from openpyxl.cell.read_only import EMPTY_CELL

    worksheet.reset_dimensions()  # programs often state them wrongly
    grid: Grid = []
    width = 0
    for cells in worksheet.iter_rows():
        grid.append(["" if cell is EMPTY_CELL else _text(cell) for cell in cells])
        width = max(width, len(cells))
        check_size(len(grid), width)
    return grid


def _text(cell: Any) -> str | float | None:
    value = cell.value
    if value is None:
        return None if cell.data_type == "n" else ""
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return value if isinstance(value, float) else str(value)


def _check_formulas(file: File, title: str, grid: Grid) -> None:
    """A formula that no spreadsheet has yet calculated must not pass for a gap."""
    if not any(None in row for row in grid):
        return
    with _opened(file, read_only=True) as book:
        book[title].reset_dimensions()
        for cells, texts in zip(book[title].iter_rows(), grid, strict=False):
            for cell, text in zip(cells, texts, strict=False):
                if text is None and cell.data_type == "f":
                    raise InputError(
                        f"Cell {cell.coordinate} holds a formula without a value. Open the "
                        "workbook in a spreadsheet and save it."
                    )
