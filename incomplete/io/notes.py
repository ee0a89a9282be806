"""Saying briefly how a file was read."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

import numpy as np

from incomplete.errors import counted
from incomplete.io.sheet import Sheet
from incomplete.io.vocabulary import Reading

_MOST_NAMES = 40
_MOST_REMARKS = 8
_MANY_LEVELS = 50


def describe(name: str, sheet: Sheet, readings: Mapping[Hashable, Reading]) -> Iterator[str]:
    gaps = sum(int(np.count_nonzero(reading.gaps)) for reading in readings.values())
    shape = f"{counted(sheet.n_rows, 'row')}, {counted(len(sheet.columns), 'column')}"
    yield f"Read {name} as {sheet.description}: {shape}, {counted(gaps, 'gap')}."
    yield from sheet.notes
    if sheet.weights is not None:
        yield "The rows have weights. They are in .weights; only rules and tree use them."


def describe_guess(text: str) -> Iterator[str]:
    """A word by which the user can tell whether the code page is the right one."""
    if sign := re.search(r"[^\0-\x7f]", text):
        around = text[max(sign.start() - 20, 0) : sign.end() + 20]
        word = next(each for each in re.split("[\0-@]", around) if not each.isascii())
        yield f"The encoding is a guess (see --encoding): it gives {word!r}."


def describe_target(name: Hashable, reading: Reading, *, is_guess: bool) -> str:
    what = counted(reading.n_levels, "class", "classes") if reading.n_levels else reading.kind
    unknown = int(reading.gaps.sum())
    return f"Target: {name!r} ({what}{'; the last column, see --target' * is_guess})" + (
        f", missing in {counted(unknown, 'row')}." if unknown else "."
    )


def describe_kinds(readings: Mapping[Hashable, Reading]) -> Iterator[str]:
    by_kind = defaultdict(list)
    for name, reading in readings.items():
        many = f" ({reading.n_levels:,} values)" * (reading.n_levels > _MANY_LEVELS)
        by_kind[reading.kind].append(f"{name}{many}")
    for kind, names in sorted(by_kind.items()):
        yield f"{kind.capitalize()}: {_joined(names, ', ', _MOST_NAMES)}."


def describe_remarks(readings: Mapping[Hashable, Reading]) -> Iterator[str]:
    by_heading = defaultdict(list)
    for name, reading in readings.items():
        for heading, detail in reading.remarks.items():
            by_heading[heading].append(f"in {name!r}, {detail}")
    for heading, details in by_heading.items():
        yield f"{heading}: {_joined(details, '; ', _MOST_REMARKS)}."


def _joined(parts: Sequence[str], between: str, most: int) -> str:
    more = f" and {len(parts) - most:,} more" if len(parts) > most else ""
    return between.join(parts[:most]) + more
