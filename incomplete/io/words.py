"""Which spellings are one value."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from incomplete.io.numbers import as_number
from incomplete.io.options import fold
from incomplete.table.attribute import show

_SHORT_WORDS = {"no", "ok", "on", "up", "in", "ja", "ne", "si", "sí", "da"}
_GENOTYPE = re.compile(r"(?:(\w)\1[ /]?){1,6}|(\w)\2\2")


def tidy_all(words: Sequence[str]) -> list[str]:
    """Words without spaces around them, and with accents in one form."""
    stripped = list(map(str.strip, words))
    joined = "\0".join(stripped)
    if joined.isascii():
        return stripped
    composed = re.sub("[\ufeff\u200b]", "", unicodedata.normalize("NFC", joined))
    composed = composed.replace("\u00a0", " ")
    return list(map(str.strip, composed.split("\0")))


def fold_all(tidy_words: Sequence[str]) -> list[str]:
    """`fold` for many words at once."""
    return fold("\0".join(tidy_words)).split("\0") if tidy_words else []


def identity(word: str, case: str) -> str:
    """What is left of a word once the differences that carry no meaning are gone."""
    if case == "keep":
        return word
    folded = fold(word)
    return " ".join(word.split()) if case == "auto" and _is_code(folded) else folded


def _is_code(folded: str) -> bool:
    """Whether letter case may carry meaning, as in `Aa`, `AaBb` or `mW`."""
    is_short = sum(map(str.isalpha, folded)) <= 2 and folded not in _SHORT_WORDS
    return is_short or bool(_GENOTYPE.fullmatch(folded))


def match_levels(words: Sequence[str], levels: Sequence[Any], case: str) -> list[int]:
    """The level that each word means, or -1: as spelt, or else as the only one like it."""
    exact = {show(level): position for position, level in enumerate(levels)}
    found = [exact.get(word, -1) for word in words]
    if -1 not in found:
        return found

    def key(word: str) -> str | float:
        number = None if re.fullmatch(r"0\d+|\d{16,}", word) else as_number(word)
        return identity(word, case) if number is None else number

    alike: dict[str | float, int] = {}
    for spelling, position in exact.items():
        alike[key(spelling.strip())] = -1 if key(spelling.strip()) in alike else position
    return [at if at >= 0 else alike.get(key(w), -1) for w, at in zip(words, found, strict=True)]
