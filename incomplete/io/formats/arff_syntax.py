"""ARFF's quoting, and its rows."""

import re
from typing import NamedTuple

from incomplete.errors import InputError, counted

QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""

_BARE = r"(?:[^,%]|(?<=[^\s,])%)*+"  # 50% is a value
_FIELD = re.compile(rf"(\s*+(?:\d++\s++)?(?:{QUOTED})\s*+|{_BARE})(,|%.*|$)")
_TOKEN = re.compile(rf"""\s*+(?:{QUOTED})\s*+|(?!\s*['"%]){_BARE}""")
_WORD = rf"{QUOTED}|[^\s,%][^\s,]*+"
_SPACED = re.compile(rf"((?:\s*+(?:{_WORD}))*+)\s*+((?:%.*)?)")
_WEIGHT = re.compile(r"[,\s]\{\s*(\d+\.?\d*(?:[eE]-?\d\d?)?)\s*\}\s*+(?:%[^'\"]*)?$")
_SPARSE = re.compile(rf"\s*+\{{((?:{QUOTED}|\\.|[^}}])*+)\}}([\s,]*+(?:%.*)?)")
_ENTRY = re.compile(r"\s*(\d{1,9})\s(.*)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class Row(NamedTuple):
    """A row's cells as they were written, by position."""

    cells: dict[int, str]
    is_sparse: bool
    weight: str | None
    tail: str  # the weight and a comment

    def written(self) -> str:
        if not self.is_sparse:
            space = " " * self.tail.startswith("%")
            return ",".join(self.cells.values()).rstrip() + space + self.tail
        return "{" + ", ".join(f"{at} {cell}" for at, cell in self.cells.items()) + "}" + self.tail


def parse_row(line: str, width: int) -> Row:
    """The error's message lacks its subject, the line."""
    weight = _WEIGHT.match(line, line.rfind("{") - 1) if "{" in line else None
    line, tail = (line[: weight.start()], weight[0]) if weight else (line, "")
    if weight and line.rstrip().endswith(","):
        line, tail = line.rstrip()[:-1], "," + tail
    if not line.lstrip().startswith("{"):
        cells, comment = fields(line, or_spaces=width > 1)
        if len(cells) != width:
            raise InputError(f"has {counted(len(cells), 'cell')}, but {width:,} are declared.")
        return Row(dict(enumerate(cells)), False, weight and weight[1], comment + tail)
    sparse = _SPARSE.fullmatch(line)
    if sparse is None:
        raise InputError("is a sparse row whose braces do not close it.")
    return Row(_entries(sparse[1], width), True, weight and weight[1], sparse[2] + tail)


def _entries(inside: str, width: int) -> dict[int, str]:
    entries: dict[int, str] = {}
    written, comment = fields(inside)
    for each in filter(str.strip, [*written, comment]):
        entry = _ENTRY.fullmatch(each)
        if entry is None or int(entry[1]) >= width or int(entry[1]) in entries:
            raise InputError(f"has {each.strip()[:40]!r}, not a new column's number and a value.")
        entries[int(entry[1])] = entry[2]
    return entries


def fields(line: str, *, or_spaces: bool = False) -> tuple[list[str], str]:
    """The values between commas, or else between spaces, as written; and the comment after them."""
    if or_spaces and (spaced := _SPACED.fullmatch(line)):
        return re.findall(_WORD, spaced[1]), spaced[2]
    if not any(sign in line for sign in "'\"%"):
        return line.split(","), ""
    found = []
    for field in _FIELD.finditer(line):
        found.append(field[1])
        if field[2] != ",":
            break
    return found, field[2]


def is_token(word: str) -> bool:
    """Whether a word is one whole value."""
    return bool(_TOKEN.fullmatch(word))


def unquote(word: str) -> str:
    word = word.strip()
    if len(word) < 2 or word[0] not in "'\"" or word[-1] != word[0]:
        return word
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), word[1:-1])


def quote(word: str) -> str:
    if word not in ("?", "<null>") and re.fullmatch(r"[^\s,'\"%{}\\]+", word):
        return word
    escaped = re.sub(r"[\\']", r"\\\g<0>", word)
    for letter, control in _ESCAPES.items():
        escaped = escaped.replace(control, "\\" + letter)
    return f"'{escaped}'"
