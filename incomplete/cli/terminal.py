"""Printing. Users' text is never read as markup, and cannot send codes to the terminal."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    import pandas as pd

# Control characters other than tab and line feed, and the marks that reverse the line's direction.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(text: object = "") -> None:
    """Print a result on standard output."""
    _print(text, sys.stdout)


def note(text: object) -> None:
    """Print a remark on standard error."""
    _print(text, sys.stderr)


def show_frame(frame: pd.DataFrame, *, index: bool = False, digits: int = 3) -> None:
    """Print a table in aligned columns, with nothing cut and nothing wrapped."""
    from pandas.api.types import is_numeric_dtype
    from rich.cells import cell_len

    if index:
        names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    columns = []
    for name, column in frame.items():
        cells = [_visible(cell) for cell in (str(name), *_cells(column, digits))]
        width = max(map(cell_len, cells))
        cells.insert(1, "-" * width)
        pad = str.rjust if is_numeric_dtype(column) else str.ljust
        columns.append([pad(cell, width + len(cell) - cell_len(cell)) for cell in cells])
    say("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on standard error, if that is a terminal. It yields `update(done, total)`."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(_visible(description), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@cache
def announce_compiling() -> None:
    """From now on, explain the wait when Numba first compiles what it has not cached."""
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                note("Compiling for this machine (first run only)...")

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Announcer())  # type: ignore[no-untyped-call]


def _cells(column: pd.Series, digits: int) -> list[str]:
    """A column of floats has one number of decimals, or none if all are whole."""
    if column.dtype.kind == "f" and not (column.dropna() % 1).any():
        digits = 0
    return [
        "" if gap else f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell)
        for cell, gap in zip(column, column.isna(), strict=True)
    ]


def _visible(cell: str) -> str:
    return _escaped(cell).replace("\n", r"\n").replace("\t", r"\t")


def _escaped(text: str) -> str:
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def _print(text: object, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    printable = _escaped(str(text)).encode(encoding, "backslashreplace").decode(encoding)
    print(printable, file=stream, flush=True)
