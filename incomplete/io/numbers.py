"""Numbers as people write them: `1234.5`, `1 234,5`, `$1,234.50`, `12%`."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from incomplete.kernels import Floats
from incomplete.table.attribute import show

EXACT = 2**53  # floats hold every whole number below this

_GROUPING = {".": ", \u00a0\u202f'\u2019", ",": ". \u00a0\u202f"}
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)([{mark}]\d+|\.(?<=[{mark}]))?|[{mark}]\d+)"
        r"([eE][+-]?\d+)?"
    )
    for mark, groups in _GROUPING.items()
}
_TO_PYTHON = {
    mark: str.maketrans({**dict.fromkeys(groups), mark: "."}) for mark, groups in _GROUPING.items()
}
_TYPOGRAPHY = str.maketrans("\u2212\u2013\uff0d\uff0e", "---.")
_NOT_PLAIN = re.compile(r"[^0-9.eE+\-]")
_UNIT = re.compile(r"-?([$€£¥]\s?)?-?\d[\d.,\s]*?(\s?(?:[%$€£]|zł|Kč))?")
_GROUPED = re.compile(r"\D{0,3}[1-9]\d{0,2}([.,])\d{3}\D{0,3}")
_PADDED = re.compile(r"\n0\d+\n")


@dataclass(frozen=True)
class Notation:
    """How one column writes its numbers."""

    mark: str = "."
    prefix: str = ""
    suffix: str = ""

    def parse(self, words: Sequence[str]) -> Floats:
        """Each word's number, or NaN if it is none."""
        numbers = None
        if self == Notation() and not _NOT_PLAIN.search("".join(words)):
            with suppress(ValueError):
                numbers = np.fromiter(map(float, words), float, len(words))
        if numbers is None:
            numbers = np.fromiter(map(self.number, words), float, len(words))
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def number(self, word: str) -> float:
        if self.prefix not in word or not word.endswith(self.suffix):
            return np.nan
        word = word.replace(self.prefix, "", 1).removesuffix(self.suffix)
        word = word if word.isascii() else word.translate(_TYPOGRAPHY)
        if not _PATTERNS[self.mark].fullmatch(word):
            return np.nan
        return float(word.translate(_TO_PYTHON[self.mark]))

    def spell(self, value: Any) -> str:
        if not isinstance(value, Real):
            return show(value)
        return self.prefix + show(value).replace(".", self.mark) + self.suffix


def as_number(word: str) -> float | None:
    """A word's number under either decimal mark."""
    numbers = [Notation(mark).number(word.strip()) for mark in ".,"]
    return next((number for number in numbers if np.isfinite(number)), None)


def best_notations(words: Sequence[str], marks: str) -> list[tuple[Notation, Floats]]:
    """The notation that reads most words, with their numbers; two if they tie and disagree."""
    if len(marks) > 1 and not any(mark in "".join(words) for mark in marks):
        marks = marks[0]
    units = {("", "")} | {found.groups("") for found in map(_UNIT.fullmatch, words[:5]) if found}
    best: list[tuple[Notation, Floats]] = []
    most = -1
    for notation in (Notation(mark, *unit) for unit in sorted(units) for mark in marks):
        numbers = notation.parse(words)
        count = int(np.isfinite(numbers).sum())
        if count > most:
            best, most = [(notation, numbers)], count
        elif count == most and (np.abs(numbers - best[0][1]) > 0).any():
            best.append((notation, numbers))
    return best


def find_decimal(columns: Iterable[Sequence[str]], *, trust_points: bool) -> str | None:
    """The table's decimal mark: the one that some column can only be read with, or else a point.

    None if that leaves a doubt: about `1,234`, or without `trust_points` also about `1.234`.
    """
    marks, doubted = set(), set()
    for words in columns:
        marked = [word.strip() for word in words[:200] if "." in word or "," in word]
        fitting = [mark for mark in ".," if all(map(_PATTERNS[mark].fullmatch, marked))]
        if len(fitting) == 1:
            marks.add(fitting[0])
        doubted |= {found[1] for found in map(_GROUPED.fullmatch, marked) if found}
    if marks:
        return marks.pop() if len(marks) == 1 else None
    return None if "," in doubted or (doubted and not trust_points) else "."


def is_padded(words: Sequence[str]) -> bool:
    """Whether some whole number has a leading zero, as codes do."""
    return bool(_PADDED.search("\n".join(["", *words, ""])))


def narrowed(numbers: Floats) -> NDArray[Any]:
    """Integers if all are whole and known, so that `1` and `1.0` read alike."""
    if (numbers[:100] % 1 != 0).any() or not np.abs(numbers).max(initial=0) < EXACT:
        return numbers
    whole = numbers.astype(np.int64)
    return whole if (whole == numbers).all() else numbers
