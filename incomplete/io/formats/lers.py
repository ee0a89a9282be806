"""LERS: `< a a x d >`, `[ names ]`, then values apart by white space."""

import re

from incomplete.errors import InputError
from incomplete.io.files import LINE, Text, line_at
from incomplete.io.sheet import Column, Sheet, Spelt, check_size
from incomplete.table import Gap

_MARKERS = {gap.value: gap for gap in (Gap.LOST, Gap.DO_NOT_CARE, Gap.ATTRIBUTE_CONCEPT)}
_ROLES = {"a": None, "x": "ignore", "d": "target"}
_COMMENT = re.compile(r"![^\r\n]*")
_HEADER = re.compile(r"\s*(?:<([\saxdAXD]*)>\s*)?\[([^\[\]]*)\][ \t]*(?=[\r\n]|\Z)")


def is_lers(text: Text, suffix: str) -> bool:
    header = _HEADER.match(_COMMENT.sub("", text.opening(1_000_000)))
    if header is None:
        return False
    return header[1] is not None or (len(header[2].split()) > 1 and suffix not in (".csv", ".tsv"))


def read_lers(text: Text) -> Sheet:
    content = _COMMENT.sub(" ", text.utf8.decode())
    header = _HEADER.match(content)
    if header is None or not header[2].split():
        raise InputError("A LERS file begins with its column names in square brackets.")
    names = header[2].split()
    roles = list("".join((header[1] or "").lower().split())) or ["a"] * len(names)
    if len(roles) != len(names):
        raise InputError(f"There are {len(roles)} letters in < >, but {len(names)} names in [ ].")
    values, lines = _values(content, header.end(), len(names))
    columns = []
    for position, (name, role) in enumerate(zip(names, roles, strict=True)):
        cells = Spelt.of(values[position :: len(names)])
        has_intervals = any(".." in word for word in cells.words)
        columns.append(Column(name, cells, "text" if has_intervals else None, role=_ROLES[role]))
    description = f"LERS ({text.encoding})"
    return Sheet(description=description, columns=columns, markers=dict(_MARKERS), lines=lines)


def _values(content: str, start: int, width: int) -> tuple[list[str], list[int]]:
    """All values in order, and the line of each row. A row may span lines, but ends with one."""
    values: list[str] = []
    lines: list[int] = []
    for number, line in enumerate(LINE.findall(content, start), line_at(content, start)):
        words, begun = line.split(), len(values) % width
        if words and not begun:
            lines += [number] * max(1, len(words) // width)
        values += words
        check_size(len(lines), width)
        if begun + len(words) > width and (begun or len(words) % width):
            break
    else:
        if len(values) % width == 0:
            return values, lines
    raise InputError(f"The row that starts in line {lines[-1]} does not have {width} values.")
