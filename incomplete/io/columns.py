"""From a column's cells to its values: numbers, dates or categories."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from incomplete.errors import InputError
from incomplete.io.categories import as_categorical, as_text
from incomplete.io.dates import as_dates
from incomplete.io.identifiers import is_named_id
from incomplete.io.numbers import EXACT, Notation, is_padded, narrowed
from incomplete.io.options import Wish
from incomplete.io.sheet import Column, Sheet
from incomplete.io.vocabulary import Reading, Vocabulary, among, sentinels
from incomplete.kernels import Bools, Floats
from incomplete.table.attribute import show

_DASHES = {"-", "*", ".", "..", "--", "\u2013", "\u2014"}  # gaps, but only among numbers
_BOUNDS = set("<>≤≥")  # as in <0.5, which is a measurement however many such there are
_FEW = 10  # so many distinct numbers may be the codes of categories
_DATE_NAME = re.compile(r"(?i:(\b|_)((birth)?date|datum|dob|born|fecha|data)(\b|_))|[a-z]Date")
_DAY_ZERO = pd.Timestamp("1899-12-30")  # of spreadsheets
_LIFETIME_DAYS = 3_000, 60_000  # from then: 1908 to 2064
_RECENT_DAYS = 36_526, 49_674  # 2000 to 2035


def read_column(column: Column, sheet: Sheet, wish: Wish) -> Reading:
    reading = _read(column, sheet, wish)
    if reading.kind == "numeric" and not wish.kind:
        _remark_on_serial_dates(column.name, reading)
    return reading


def _read(column: Column, sheet: Sheet, wish: Wish) -> Reading:
    cells, kind = column.cells, _declared_kind(column, wish)
    if isinstance(cells, pd.Series):
        if cells.dtype.kind in "iuf" and kind in (None, "numeric"):
            return _typed_numbers(cells, sheet, wish)
        if wish.kind is None and (cells.dtype.kind in "bMm" or not (wish.gaps or wish.like)):
            return _typed(cells)
        kind = kind or ("nominal" if cells.dtype == "category" else "text")
    words = Vocabulary(column, sheet, wish)
    if kind in ("nominal", "ordinal"):
        return as_categorical(words, kind)
    reading = None
    if kind in (None, "date"):
        reading = as_dates(words, required=kind == "date")
    if reading is None and kind in (None, "numeric"):
        reading = _as_numbers(words, required=kind == "numeric")
    return reading or as_text(words)


def _remark_on_serial_dates(name: str, reading: Reading) -> None:
    """Nothing proves that numbers are dates, so they stay numbers, which keep the dates' order."""
    is_named, values = _DATE_NAME.search(name), np.asarray(reading.values)
    earliest, latest = _LIFETIME_DAYS if is_named else _RECENT_DAYS
    first = values[reading.gaps.argmin()]
    if values.dtype.kind not in "iuf" or not earliest <= first <= latest:
        return
    days = values[~reading.gaps]
    are_plausible = is_named or (len(days) >= _FEW and not (days % 1).any())
    if are_plausible and earliest <= days.min() and days.max() <= latest:
        date = (_DAY_ZERO + pd.Timedelta(days=int(first))).date()
        heading = "Read as numbers, but may be dates that a spreadsheet saved as counts of days"
        reading.remarks[heading] = f"{show(float(first))} would be {date}"


def _declared_kind(column: Column, wish: Wish) -> str | None:
    """A model's word counts before the user's, and the user's before the file's."""
    like = wish.like
    if like is None or not like.n_levels:
        return wish.kind or column.kind
    if like.is_numeric:
        return {"M": "date", "m": "text"}.get(like.levels.dtype.kind, "numeric")
    return "nominal"


def _typed_numbers(cells: Any, sheet: Sheet, wish: Wish) -> Reading:
    for number, gap in sentinels(wish.gaps).items():
        if (hit := cells == number).any():
            cells = cells.astype(object).mask(hit, gap) if gap else cells.mask(hit)
    return Reading(cells.array, "numeric", Notation(sheet.decimal or ".").spell)


def _typed(cells: pd.Series) -> Reading:
    kind = {"M": "date", "m": "numeric"}.get(cells.dtype.kind, "nominal")
    n_levels = cells.nunique() if kind == "nominal" else 0
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
        kind = "ordinal"
    return Reading(cells.array, kind, n_levels=n_levels)


def _as_numbers(column: Vocabulary, *, required: bool) -> Reading | None:
    """None if the column is something else."""
    dashes = _DASHES - column.wish.not_gaps.keys()
    dashed = column.known & np.fromiter(map(dashes.__contains__, column.words), bool)
    tried = column.known & ~dashed
    words = column.chosen(tried)
    if not required and column.known.any() and _are_mostly_words(column, words):
        return None
    notation, numbers = column.parse(words)
    if not required and notation.has_named_unit and _are_few_amounts(numbers):
        return None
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
    if column.sheet.decimal is None:
        _check_mark(column, tried, notation, numbers)
    column.known = tried
    column.remark_on_counts("Read as gaps among numbers", np.flatnonzero(dashed))
    _remark_on_notation(column, notation, words, numbers)
    return Reading(_spread(column, words, numbers), "numeric", notation.spell, 0, column.remarks)


def _are_mostly_words(column: Vocabulary, words: list[str]) -> bool:
    sample = words[:: len(words) // 200 + 1]
    if not any(map(str.isdigit, "".join(sample))):
        return True
    return bool(np.isfinite(column.parse(sample)[1]).mean() < 0.2)


def _are_few_amounts(numbers: Floats) -> bool:
    """`2 doors` and `4 doors` are categories, and so are a few ages beside `under 1 year`."""
    if np.isnan(numbers).any():
        return bool(np.isfinite(numbers).sum() <= 2 * _FEW)
    return len(numbers) < _FEW and not (numbers % 1).any()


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


def _check_mark(column: Vocabulary, tried: Bools, notation: Notation, numbers: Floats) -> None:
    """Refuse numbers that the other decimal mark would read as well, and differently."""
    rival = replace(notation, mark="," if notation.mark == "." else ".")
    others = rival.parse(column.chosen(tried))
    if np.isfinite(others).all() and (others != numbers).any():
        word = column.first(among(tried, others != numbers))
        raise InputError(
            f"Column {column.column.name!r} holds {word}, whose mark may be for decimals or for "
            "thousands. Say which is the decimal mark: --decimal . or --decimal ,"
        )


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
