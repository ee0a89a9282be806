"""Numbers as people write them: `1234.5`, `1 234,5`, `$1,234.50`, `12%`, `70.5 kg`."""

import math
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
_SIGN = r"[%$€£]|zł|Kč"
_UNIT_NAME = r"(?!th\b)(?:°|[^\W\d_])+(?:/\w+|(?<=m)[23])?"  # kg, °C, mg/dl or m2, but not 4th
_UNIT = re.compile(rf"-?([$€£¥]\s?)?-?\d[\d.,\s]*?(\s?(?:{_SIGN}|{_UNIT_NAME}))?")
_GROUPED = re.compile(r"\D{0,3}[1-9]\d{0,2}([.,])\d{3}\D{0,3}")
_PADDED = re.compile(r"\n0\d+\n")


@dataclass(frozen=True)
class Notation:
    """How one column writes its numbers."""

    mark: str = "."
    prefix: str = ""
    suffix: str = ""

    @property
    def has_named_unit(self) -> bool:
        """Whether the suffix is a word, which might also be part of a category's name."""
        return bool(self.suffix) and not re.fullmatch(_SIGN, self.suffix.strip())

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
        if self.prefix or self.suffix:
            word = self._without_unit(word)
        word = word if word.isascii() else word.translate(_TYPOGRAPHY)
        if not _PATTERNS[self.mark].fullmatch(word):
            return np.nan
        return float(word.translate(_TO_PYTHON[self.mark]))

    def _without_unit(self, word: str) -> str:
        """Nothing if the word lacks the unit. `1 year` has that of `2 years`."""
        unit = self.suffix.strip()
        if len(unit) > 3 and not word.endswith(unit):
            unit = unit[:-1] if unit.endswith("s") else unit + "s"
        if self.prefix not in word or not word.endswith(unit):
            return ""
        return word.replace(self.prefix, "", 1).removesuffix(unit).rstrip()

    def spell(self, value: Any) -> str:
        if not isinstance(value, (float, Real)):  # the first is many times quicker to test
            return show(value)
        return self.prefix + show(value).replace(".", self.mark) + self.suffix


_BARE = Notation("."), Notation(",")


def as_number(word: str) -> float | None:
    """A word's number under either decimal mark."""
    for notation in _BARE:
        if math.isfinite(number := notation.number(word.strip())):
            return number
    return None


def best_notation(words: Sequence[str], marks: str) -> tuple[Notation, Floats]:
    """The notation that reads most words, the first of equals; and their numbers."""
    if not any(mark in "".join(words) for mark in marks):
        marks = marks[0]
    units = {("", "")} | {found.groups("") for found in map(_UNIT.fullmatch, words[:5]) if found}
    readings = []
    for notation in (Notation(mark, *unit) for unit in sorted(units) for mark in marks):
        readings.append((notation, numbers := notation.parse(words)))
        if np.isfinite(numbers).all():
            break
    return min(readings, key=lambda reading: np.isnan(reading[1]).sum())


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


def narrowed(numbers: NDArray[Any]) -> NDArray[Any]:
    """Integers if all are whole and known, so that `1` and `1.0` read alike."""
    if numbers.dtype.kind == "i":
        return numbers
    if (numbers[:100] % 1 != 0).any() or not np.abs(numbers).max(initial=0) < EXACT:
        return numbers
    whole = numbers.astype(np.int64)
    return whole if (whole == numbers).all() else numbers
