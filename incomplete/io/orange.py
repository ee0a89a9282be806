"""Orange's .tab: three header rows, of names, types and flags."""

import re
from itertools import islice

from incomplete.errors import InputError
from incomplete.io.delimited import first_records, read_rows, records
from incomplete.io.files import Text
from incomplete.io.grid import Head
from incomplete.io.options import FileOptions
from incomplete.io.sheet import Column, Sheet
from incomplete.io.splitting import Dialect

_KINDS = {"continuous": "numeric", "discrete": "nominal", "string": "text", "time": "date"}
_KINDS |= {word[0]: kind for word, kind in _KINDS.items()} | {"text": "text"}
_ROLES = {"class": "target", "meta": "ignore", "ignore": "ignore", "weight": "ignore"}
_ROLES |= {word[0]: role for word, role in _ROLES.items()}
_WORD = re.compile(r"(?:\\ |[^ ])+")


def is_orange(text: str) -> bool:
    rows = [record.cells for record in islice(records(text, _dialect(text)), 3)]
    if len(rows) < 3 or len(rows[0]) < 2:
        return False
    types = [cell.strip() for cell in rows[1] if cell.strip()]
    flags = _WORD.findall(" ".join(rows[2]))
    if not all(word in _KINDS or " " in word for word in types):
        return False
    if not all(flag in _ROLES or "=" in flag for flag in flags):
        return False
    if any(len(word) > 1 and (word in _KINDS or word in _ROLES) for word in types + flags):
        return True
    # Single letters might be data, unless the third row has the holes that flags leave.
    return "\t" in text[:10_000] and bool(_KINDS.keys() & types) and len(flags) < len(rows[0]) - 1


def read_orange(text: Text, suffix: str, options: FileOptions) -> Sheet:
    dialect = _dialect(text.content)
    sample = first_records(text.content, dialect, 0)
    start = next((at for at in range(3, len(sample)) if "".join(sample[at].cells).strip()), None)
    if start is None or not sample[0].cells:
        raise InputError("An Orange file has three rows of header, and this one has no rows after.")
    names = sample[0].cells
    types, flags = (record.cells + [""] * len(names) for record in sample[1:3])
    as_text = FileOptions(decimal=options.decimal, verbatim=None)
    sheet = read_rows(text, dialect, suffix, sample, Head(names, 0, start, []), as_text)
    for column in sheet.columns:
        _declare(column, types[column.position].strip(), _WORD.findall(flags[column.position]))
    sheet.description = f"an Orange table ({text.encoding})"
    sheet.markers = dict.fromkeys(["", "?", "~", ".", "na", "nan"])
    sheet.heading = sample[:3]
    sheet.open_levels = True
    return sheet


def _dialect(text: str) -> Dialect:
    return Dialect("\t" if re.match(r"[^\r\n]*\t", text) else ",")


def _declare(column: Column, declared: str, flags: list[str]) -> None:
    column.role = next((_ROLES[flag] for flag in flags if flag in _ROLES), None)
    if declared in _KINDS:
        column.kind = _KINDS[declared]
    elif declared:
        column.kind = "nominal"
        column.levels = [word.replace("\\ ", " ") for word in _WORD.findall(declared)]
