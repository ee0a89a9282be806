"""Reading a column of text as numbers or as dates. Each gives None if it is something else."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from incomplete.errors import InputError
from incomplete.io.dates import ISO, best_dates, parse_dates, spell_date
from incomplete.io.identifiers import is_named_id
from incomplete.io.numbers import EXACT, Notation, is_padded, narrowed
from incomplete.io.vocabulary import Reading, Vocabulary, among
from incomplete.kernels import Bools, Floats
from incomplete.table.attribute import show

_DASHES = {"-", "*", ".", "..", "--", "\u2013", "\u2014"}  # gaps, but only among numbers
_BOUNDS = set("<>≤≥")  # as in <0.5, which is a measurement however many such there are
_FEW = 10  # so many distinct numbers may be the codes of categories


def as_numbers(column: Vocabulary, *, required: bool) -> Reading | None:
    dashes = _DASHES - column.wish.not_gaps.keys()
    dashed = column.known & np.fromiter(map(dashes.__contains__, column.words), bool)
    tried = column.known & ~dashed
    words = column.chosen(tried)
    if not required and column.known.any() and _are_mostly_words(column, words):
        return None
    (notation, numbers), *rivals = column.parse(words)
    strays = among(tried, np.isnan(numbers))
    if strays.any():
        if required or _are_slips(column, strays, tried & ~strays, numbers):
            raise column.stray_error(strays, "numeric")
        heading = "Read as categories, having words among numbers (see --gap)"
        column.remarks[heading] = column.first(strays)
        return None
    if not required and _are_codes(words, numbers, column.cells.counts[tried]):
        example = max(words, key=lambda word: (word[0] == "0", len(word)))
        column.remarks["Read as codes, not numbers (see --numeric)"] = f"such as {example!r}"
        return None
    if rivals and column.sheet.decimal is None:
        word = column.first(among(tried, numbers != rivals[0][1]))
        raise InputError(
            f"Column {column.column.name!r} holds {word}, whose mark may be for decimals or for "
            "thousands. Say which is the decimal mark: --decimal . or --decimal ,"
        )
    column.known = tried
    column.remark_on_counts("Read as gaps among numbers", np.flatnonzero(dashed))
    _remark_on_notation(column, notation, words, numbers)
    return Reading(_spread(column, words, numbers), "numeric", notation.spell, 0, column.remarks)


def _are_mostly_words(column: Vocabulary, words: list[str]) -> bool:
    sample = words[:: len(words) // 200 + 1]
    if not any(map(str.isdigit, "".join(sample))):
        return True
    return bool(np.isfinite(column.parse(sample)[0][1]).mean() < 0.2)


def _are_slips(column: Vocabulary, strays: Bools, fitting: Bools, numbers: Floats) -> bool:
    """Words among measurements are faults. Among a few small numbers, they are categories."""
    n_strays, n_numbers = column.cells.counts[strays].sum(), column.cells.counts[fitting].sum()
    distinct = fitting.sum()
    n_words = sum(word[:1] not in _BOUNDS for word in column.chosen(strays))
    if is_named_id(column.column.name) or n_words > max(_FEW, distinct / 10):
        return False
    are_measured = distinct > _FEW or (numbers % 1 > 0).any()
    are_rare = distinct > 2 and n_numbers > 3 and n_strays <= max(1, n_numbers / 50)
    return bool(distinct > 2 * _FEW or are_rare or (are_measured and n_numbers > n_strays))


def _are_codes(words: list[str], numbers: Floats, counts: Any) -> bool:
    """`007` is a code, but a count padded with zeros also has `000`, and repeats itself."""
    too_long = np.abs(numbers).max(initial=0) >= 2**63
    if not (too_long or is_padded(words)) or not "".join(words).isdecimal():
        return False
    return bool(too_long or not ((numbers == 0).any() and counts.max() > 1))


def _remark_on_notation(
    column: Vocabulary, notation: Notation, words: list[str], numbers: Floats
) -> None:
    unusual = (",", " ", notation.prefix, notation.suffix, "." * (notation.mark == ","))
    joined = "".join(words)
    if sign := next((each for each in unusual if each and each in joined), None):
        at = next(at for at, word in enumerate(words) if sign in word)
        column.remarks["Read as numbers"] = f"{words[at]!r} is {show(float(numbers[at]))}"


def _spread(column: Vocabulary, words: list[str], numbers: Floats) -> Any:
    is_huge = EXACT <= np.abs(numbers).max(initial=0) < 2**63
    if is_huge and all(word.removeprefix("-").isdecimal() and len(word) < 30 for word in words):
        return column.spread(pd.array([int(word) for word in words], dtype="Int64"))
    if column.known.all() and column.cells.codes.min() >= 0:
        return narrowed(numbers).take(column.cells.codes)
    by_word = np.full(len(column.words), np.nan)
    by_word[column.known] = numbers
    return column.with_kinds_of_gap(column.cells.spread(by_word, np.nan))


def as_dates(column: Vocabulary, *, required: bool) -> Reading | None:
    words, declared = column.chosen(column.known), column.column.date_format
    readings = [] if declared else best_dates(words, column.wish.date_order)
    if not readings and not required:
        return None
    dates, *rivals = readings or [parse_dates(words, declared or ISO)]
    strays = among(column.known, np.asarray(dates.moments.isna()))
    if strays.any():
        if required or 2 * strays.sum() <= len(words):
            raise column.stray_error(strays, "a column of dates")
        return None
    if rivals:
        word = column.first(among(column.known, dates.moments != rivals[0].moments))
        raise InputError(
            f"Column {column.column.name!r} holds the date {word}, whose day and month are "
            "ambiguous. Give --date-order dmy or --date-order mdy."
        )
    if words and dates.format != ISO:
        at = int(dates.moments.argmax())
        column.remarks["Read as dates"] = f"{words[at]!r} is {show(dates.moments[at])}"
    spell = partial(spell_date, dates.format)
    return Reading(column.spread(dates.moments.array), "date", spell, 0, column.remarks)
