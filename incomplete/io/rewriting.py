"""Writing a file again with its gaps filled or with columns added, and nothing else changed."""

import gzip
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from incomplete.errors import InputError, unknown_name
from incomplete.io.dataset import Dataset, Origin
from incomplete.io.files import suffix_of
from incomplete.io.formats import read_sheet
from incomplete.io.formats.delimited import DELIMITERS
from incomplete.io.numbers import Notation
from incomplete.io.options import fold
from incomplete.io.sheet import Edit, spelt
from incomplete.io.writing import check_not_input, inert, replacing
from incomplete.table import Gap


def write_back(
    data: Dataset,
    path: str | PathLike[str],
    filled: pd.DataFrame | None = None,
    added: pd.DataFrame | None = None,
) -> None:
    """Write the file that `data` was read from to `path`, with gaps filled or columns added.

    All else stays as it was: spelling, quotes, comments, encoding, the order of the columns, and
    the rows and columns that were left out. The suffix of `path` chooses between the file's own
    format and CSV or TSV.

    Parameters
    ----------
    data : Dataset
        As `read_table` returned it.
    filled : DataFrame, optional
        Any of its columns, matched by name and row label. Only cells that were gaps are taken.
    added : DataFrame, optional
        New columns, matched by row label. A name that the file has already gets a number.
    """
    origin = data.origin
    if origin is None:
        raise InputError("This table was not read from a file, so it cannot be written back.")
    check_not_input(path, origin.file.path)
    suffix = suffix_of(path)
    edits = [*_fills(origin, filled), *_additions(origin, added, suffix)]
    content = origin.sheet.rewrite(edits, suffix)
    if content is None:
        content = _as_csv(origin, edits, suffix)
    with replacing(path) as draft:
        is_packed = Path(path).suffix.lower() == ".gz"
        draft.write_bytes(gzip.compress(content, 6, mtime=0) if is_packed else content)


def _fills(origin: Origin, filled: pd.DataFrame | None) -> Iterator[Edit]:
    if filled is None:
        return
    rows = _rows(origin, filled)
    for name, values in filled.items():
        if name not in origin.columns:
            raise unknown_name("column", name, origin.columns)
        column, reading = origin.columns[name]
        were_gaps = reading.gaps[rows]
        if cells := _known(rows[were_gaps], values[were_gaps]):
            yield Edit(column.name, column.position, cells, reading.spell)


def _additions(origin: Origin, added: pd.DataFrame | None, suffix: str) -> Iterator[Edit]:
    if added is None:
        return
    rows, taken = _rows(origin, added), set(map(fold, origin.sheet.names))
    for label, values in added.items():
        name, number = str(label), 1
        while fold(name) in taken:
            name = f"{label}_{(number := number + 1)}"
        taken.add(fold(name))
        spell = Notation(origin.sheet.decimal or ".").spell
        if suffix in DELIMITERS:
            name, spell = _harmless(str, name), partial(_harmless, spell)
        yield Edit(name, None, _known(rows, values), spell)


def _harmless(spell: Any, value: Any) -> str:
    """Text that a spreadsheet will not run. A class such as `+ve` calls nothing, and stays."""
    text: str = spell(value)
    return inert(text) if re.search(r"^\s*[=@]|[(|!]", text) else text


def _rows(origin: Origin, frame: pd.DataFrame) -> Any:
    if frame.index.equals(origin.labels):
        return np.arange(len(frame))
    rows = origin.labels.get_indexer(frame.index) if origin.labels.is_unique else np.array([-1])
    if (rows < 0).any():
        raise InputError("The rows to write do not have the labels of the rows that were read.")
    return rows


def _known(rows: Any, values: pd.Series) -> dict[int, Any]:
    known = values.notna().to_numpy()
    pairs = zip(rows[known].tolist(), values[known].tolist(), strict=True)
    return {row: value for row, value in pairs if not isinstance(value, Gap)}


def _as_csv(origin: Origin, edits: Sequence[Edit], suffix: str) -> bytes:
    if suffix not in DELIMITERS:
        raise InputError(
            f"{origin.file.name} cannot be written as a {suffix} file. Name a .csv or .tsv file."
        )
    sheet = read_sheet(origin.file, replace(origin.options, verbatim=None))
    texts = {column.name: spelt(column.cells).texts() for column in sheet.columns}
    for edit in edits:
        column = texts.setdefault(edit.name, np.full(sheet.n_rows, "", object))
        for row, text in edit.texts.items():
            column[row] = text
    frame = pd.DataFrame(texts, dtype=object)
    written = frame.to_csv(index=False, sep=DELIMITERS[suffix] or ",", lineterminator="\n")
    return written.encode(errors="replace")
