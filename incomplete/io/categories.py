"""Reading a column of text as categories, and which spellings are one value."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from incomplete.errors import InputError, listing
from incomplete.io.numbers import EXACT, Notation, as_number, is_padded, narrowed
from incomplete.io.options import fold
from incomplete.io.vocabulary import Reading, Vocabulary, among
from incomplete.table.attribute import show

_MERGED = "Read as one value (see --case)"
_SHORT_WORDS = {"no", "ok", "on", "up", "in", "ja", "ne", "si", "sí", "da"}
_GENOTYPE = re.compile(r"(?:(\w)\1[ /]?){1,6}|(\w)\2\2")


def as_text(column: Vocabulary) -> Reading:
    """Words with no declared domain."""
    words = _merged(column, column.chosen(column.known))
    distinct = set(words)
    _remark_on_gaps(column)
    if stopped := sorted(word for word in distinct if word[-1:] == "." and word[:-1] in distinct):
        column.remarks["Kept apart from the same word without its full stop"] = listing(stopped, 4)
    values = column.spread(pd.Index(words, dtype=None if words else object).array)
    return Reading(values, "nominal", show, len(distinct), column.remarks)


def as_categorical(column: Vocabulary, kind: str) -> Reading:
    words, levels = column.chosen(column.known), column.levels
    if levels is None:
        levels, found = _own_levels(column, words, kind)
    else:
        levels, found = _declared_levels(column, words, levels)
    _remark_on_gaps(column)
    by_word = np.full(len(column.words), -1, np.int32)
    by_word[column.known] = found
    gaps = list(dict.fromkeys(column.kinds_of_gap.values()))
    for word, gap in column.kinds_of_gap.items():
        by_word[word] = len(levels) + gaps.index(gap)
    categories = pd.Index([*levels, *gaps], tupleize_cols=False)
    codes = column.cells.spread(by_word, np.int32(-1))
    values = pd.Categorical.from_codes(codes, categories, ordered=kind == "ordinal")
    spell = Notation(column.sheet.decimal or ".").spell
    return Reading(values, kind, spell, len(set(found)), column.remarks)


def _own_levels(column: Vocabulary, words: list[str], kind: str) -> tuple[list[Any], list[int]]:
    """The values that occur, sorted. They are numbers if all can be, so that 1 equals 1.0."""
    notation, numbers = column.parse(words)
    values: list[Any]
    if (np.abs(numbers) < EXACT).all():
        are_plain = not (is_padded(words) or notation.prefix or notation.suffix)
        values = narrowed(numbers).tolist() if are_plain else words
        order = dict(zip(values, numbers.tolist(), strict=True))
        levels = sorted(order, key=lambda value: (order[value], value))
    elif kind == "ordinal":
        name = column.column.name
        raise InputError(
            f"Give the order of {listing(dict.fromkeys(words))} in column {name!r}: "
            f"--ordinal {name}=LOWEST,...,HIGHEST."
        )
    else:
        values = _merged(column, words)
        levels = sorted(set(values))
    position = {level: at for at, level in enumerate(levels)}
    return levels, [position[value] for value in values]


def _declared_levels(
    column: Vocabulary, words: list[str], levels: list[Any]
) -> tuple[list[Any], list[int]]:
    """The levels, with any that a model never saw after them, and the level of each word."""
    found = _match_levels(words, levels, _case(column))
    unmatched = among(column.known, np.array(found) < 0)
    wish = column.wish
    if unmatched.any() and not (wish.like or (column.sheet.open_levels and not wish.levels)):
        raise InputError(
            f"Column {column.column.name!r} holds {column.first(unmatched)}, which is not among "
            f"its declared values {listing(levels)}."
        )
    meant = [levels[at] if at >= 0 else word for word, at in zip(words, found, strict=True)]
    _remark_on_merges(column, words, list(map(show, meant)))
    position = {level: at for at, level in enumerate(dict.fromkeys([*levels, *meant]))}
    return list(position), [position[level] for level in meant]


def _match_levels(words: Sequence[str], levels: Sequence[Any], case: str) -> list[int]:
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


def _case(column: Vocabulary) -> str:
    """Values that came with a type were not typed by hand."""
    return "keep" if isinstance(column.column.cells, pd.Series) else column.wish.case


def _merged(column: Vocabulary, words: list[str]) -> list[str]:
    """Each word in the commonest spelling of its value; of equals, the first in the file."""
    if len(set(column.folded)) == len(column.folded):
        return words
    case = _case(column)
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for word in pd.unique(column.cells.codes):
        if word >= 0 and column.known[word]:
            spelling = column.words[word]
            tallies[identity(spelling, case)][spelling] += column.cells.counts[word]
    usual = {key: tally.most_common(1)[0][0] for key, tally in tallies.items()}
    merged = [usual[identity(word, case)] for word in words]
    if len(set(words)) < len(words):
        column.remarks[_MERGED] = "words with and without spaces around them"
    _remark_on_merges(column, words, merged)
    spellings = list(usual.values())
    alike = Counter(folded := list(map(fold, spellings)))
    apart = [word for word, key in zip(spellings, folded, strict=True) if alike[key] > 1]
    if apart and case == "auto":
        heading = "Kept apart, as letter case may matter in short codes (see --case)"
        column.remarks[heading] = listing(apart, 6)
    return merged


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


def _remark_on_merges(column: Vocabulary, words: list[str], merged: list[str]) -> None:
    pairs = dict(zip(words, merged, strict=True)).items()
    changed = [(word, to) for word, to in pairs if word != to and as_number(to) is None]
    changes = [f"{word[:40]!r} as {to[:40]!r}" for word, to in changed]
    if changes:
        column.remarks[_MERGED] = ", ".join(changes[:4]) + ", ..." * (len(changes) > 4)


def _remark_on_gaps(column: Vocabulary) -> None:
    """`NA` might be North America."""
    gaps = np.flatnonzero(~column.known).tolist()
    wordy = (word for word in gaps if any(map(str.isalpha, column.words[word])))
    column.remark_on_counts("Read as gaps in text (see --not-gap)", wordy)
