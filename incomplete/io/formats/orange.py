"""Orange's .tab: three header rows, of names, types and flags."""

import re
from itertools import islice

from incomplete.errors import InputError
from incomplete.io.files import Text
from incomplete.io.formats.delimited import first_records, read_rows
from incomplete.io.formats.grid import Head
from incomplete.io.formats.splitting import Dialect, records
from incomplete.io.options import FileOptions
from incomplete.io.sheet import Column, Sheet

_KINDS = {"continuous": "numeric", "discrete": "nominal", "string": "text", "time": "date"}
_KINDS |= {word[0]: kind for word, kind in _KINDS.items()} | {"text": "text"}
_ROLES = {"class": "target", "meta": "ignore", "ignore": "ignore", "weight": "ignore"}
_ROLES |= {word[0]: role for word, role in _ROLES.items()}
_WORD = re.compile(r"(?:\\ |[^ ])+")
_MOST_HEADER_LINES = 20


def is_orange(text: Text) -> bool:
    rows = [record.cells for record in islice(records(text, _dialect(text)), _MOST_HEADER_LINES)]
    heading = _find_heading(rows)
    if heading is None or len(rows[heading[0]]) < 2:
        return False
    names, types, flags = (rows[at] for at in heading)
    if not (_are_types(types) and _are_flags(flags)):
        return False
    kinds, roles = [cell.strip() for cell in types], _WORD.findall(" ".join(flags))
    if any(len(word) > 1 and (word in _KINDS or word in _ROLES) for word in kinds + roles):
        return True
    has_tabs = "\t" in text.opening(10_000)
    # Single letters might be data, unless the third row has the holes that flags leave.
    return has_tabs and bool(_KINDS.keys() & kinds) and len(roles) < len(names) - 1


def _find_heading(rows: list[list[str]]) -> tuple[int, int, int] | None:
    """The rows of names, types and flags. The last two may be blank, or have blank lines above."""
    filled = [at for at, row in enumerate(rows) if "".join(row).strip()]
    if len(filled) < 3:
        return None
    names, second, third = filled[:3]
    if second > names + 1 and not _are_types(rows[second]):
        return names, names + 1, second if _are_plainly_flags(rows[second]) else names + 2
    return names, second, third if _are_plainly_flags(rows[third]) else second + 1


def _are_types(row: list[str]) -> bool:
    return all(not word or word in _KINDS or " " in word for word in map(str.strip, row))


def _are_flags(row: list[str]) -> bool:
    return all(flag in _ROLES or "=" in flag for flag in _WORD.findall(" ".join(row)))


def _are_plainly_flags(row: list[str]) -> bool:
    """A row of data may hold `m` or `a=b`, but hardly `meta`, or the `c` of a class and no more."""
    flags = _WORD.findall(" ".join(row))
    return _are_flags(row) and (flags == ["c"] or any(len(f) > 1 and f in _ROLES for f in flags))


def read_orange(text: Text, suffix: str, options: FileOptions) -> Sheet:
    dialect = _dialect(text)
    sample = first_records(text, dialect)
    heading = _find_heading([record.cells for record in sample])
    below = range(heading[-1] + 1, len(sample)) if heading else ()
    start = next((at for at in below if not sample[at].is_blank), None)
    if heading is None or start is None:
        raise InputError("An Orange file has three rows of header, and this one has no rows after.")
    names = sample[heading[0]].cells
    types, flags = (sample[at].cells + [""] * len(names) for at in heading[1:])
    as_text = FileOptions(decimal=options.decimal, verbatim=None)
    sheet = read_rows(text, dialect, suffix, sample, Head(names, heading[0], start, []), as_text)
    for column in sheet.columns:
        _declare(column, types[column.position].strip(), _WORD.findall(flags[column.position]))
    sheet.description = f"an Orange table ({text.encoding})"
    sheet.markers = dict.fromkeys(["", "?", "~", ".", "na", "nan"])
    sheet.open_levels = True
    return sheet


def _dialect(text: Text) -> Dialect:
    return Dialect("\t" if re.match(rb"[ \r\n]*+[^\r\n]*\t", text.utf8) else ",")


def _declare(column: Column, declared: str, flags: list[str]) -> None:
    column.role = next((_ROLES[flag] for flag in flags if flag in _ROLES), None)
    if declared in _KINDS:
        column.kind = _KINDS[declared]
    elif declared:
        column.kind = "nominal"
        column.levels = [word.replace("\\ ", " ") for word in _WORD.findall(declared)]
