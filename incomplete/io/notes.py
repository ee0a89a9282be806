"""Saying briefly how a file was read."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

import numpy as np

from incomplete.errors import counted, listing
from incomplete.io.roles import Roles
from incomplete.io.sheet import Sheet
from incomplete.io.vocabulary import Reading

_MOST_NAMES = 40
_MOST_REMARKS = 8
_MANY_LEVELS = 50


def describe(
    file_name: str,
    sheet: Sheet,
    roles: Roles,
    readings: Mapping[Hashable, Reading],
    identifiers: Sequence[Hashable],
) -> Iterator[str]:
    """`readings` lacks the identifiers if they were dropped."""
    gaps = sum(int(np.count_nonzero(reading.gaps)) for reading in readings.values())
    shape = f"{counted(sheet.n_rows, 'row')}, {counted(len(sheet.columns), 'column')}"
    yield f"Read {file_name} as {sheet.description}: {shape}, {counted(gaps, 'gap')}."
    yield from sheet.notes
    if sheet.weights is not None:
        yield "The rows have weights. They are in .weights; only rules and tree use them."
    if roles.target is not None:
        yield _target(roles.target, readings[roles.target], is_guess=roles.is_guess)
    yield from _kinds({name: readings[name] for name in roles.features if name in readings})
    yield from roles.notes
    if identifiers and identifiers[0] in readings:
        yield f"Identifiers or free text, best left out of learning: {listing(identifiers)}."
    elif identifiers:
        yield f"Left out as identifiers or free text (see --keep): {listing(identifiers)}."
    yield from _remarks(readings)


def _target(name: str, reading: Reading, *, is_guess: bool) -> str:
    what = counted(reading.n_levels, "class", "classes") if reading.n_levels else reading.kind
    why = "; the last column, see --target" if is_guess else ""
    n_gaps = int(np.count_nonzero(reading.gaps))
    missing = f", missing in {counted(n_gaps, 'row')}" if n_gaps else ""
    return f"Target: {name!r} ({what}{why}){missing}."


def _kinds(readings: Mapping[Hashable, Reading]) -> Iterator[str]:
    by_kind = defaultdict(list)
    for name, reading in readings.items():
        many = f" ({reading.n_levels:,} values)" * (reading.n_levels > _MANY_LEVELS)
        by_kind[reading.kind].append(f"{name}{many}")
    for kind, names in sorted(by_kind.items()):
        yield f"{kind.capitalize()}: {_joined(names, ', ', _MOST_NAMES)}."


def _remarks(readings: Mapping[Hashable, Reading]) -> Iterator[str]:
    by_heading = defaultdict(list)
    for name, reading in readings.items():
        for heading, detail in reading.remarks.items():
            by_heading[heading].append(f"in {name!r}, {detail}")
    for heading, details in by_heading.items():
        yield f"{heading}: {_joined(details, '; ', _MOST_REMARKS)}."


def _joined(parts: Sequence[str], between: str, most: int) -> str:
    more = f" and {len(parts) - most:,} more" if len(parts) > most else ""
    return between.join(parts[:most]) + more
