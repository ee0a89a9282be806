"""Writing files. Output appears whole or not at all, and a failure leaves the old file alone."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from incomplete.errors import InputError

_FORMULA = re.compile(r"\s*[=+\-@]\s*\S")
_SIGNED_NUMBER = re.compile(r"\s*[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*")


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path of the same name, which replaces `path` if the block succeeds.

    Missing folders are made. A link is followed, and an existing file keeps its permissions.
    """
    path = Path(path)
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        yield path
        return
    final = path.resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(final.parent, os.W_OK) or (final.exists() and not os.access(final, os.W_OK)):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    with TemporaryDirectory(prefix=".writing-", dir=final.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)


def check_not_input(path: str | PathLike[str], source: Path | None) -> None:
    """Refuse to write over `source`, under any of its names."""
    if source and source.is_file() and Path(path).exists() and source.samefile(path):
        raise InputError(f"{path} is the input file. Choose another name for the output.")


def write_text(path: str | PathLike[str], text: str) -> None:
    """Write `text` as UTF-8."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def write_csv(path: str | PathLike[str], frame: pd.DataFrame, *, index: bool = False) -> None:
    """Write a table of results, in which a spreadsheet will find no formula."""
    write_text(path, csv_text(frame, index=index))


def csv_text(frame: pd.DataFrame, *, index: bool = False) -> str:
    """What `write_csv` writes."""
    frame = frame.reset_index(allow_duplicates=True) if index else frame.copy()
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind not in "biufMm":
            frame.isetitem(position, column.astype(object).map(inert, na_action="ignore").array)
    # With this line end, a lone carriage return in a cell is quoted and cannot start a row.
    return frame.rename(columns=inert).to_csv(index=False, lineterminator="\r\n")


def inert(cell: Any) -> Any:
    """The cell, after an apostrophe if a spreadsheet would take it for a formula."""
    text = str(cell)
    return "'" + text if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else cell
