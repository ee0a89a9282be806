"""Reading a column of text as dates, as people write them."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from incomplete.errors import InputError
from incomplete.io.vocabulary import Reading, Vocabulary, among
from incomplete.table.attribute import show

_ISO = "ISO8601"
_TIMES = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
_END = r"($|[ T]\d\d?:\d\d)"

# A shape of text, and the formats that it may stand for. Dots always put the day first.
_SHAPES = {
    r"\d{4}-\d\d?-\d\d?": [_ISO],
    r"\d{4}/\d\d?/\d\d?": ["%Y/%m/%d"],
    r"\d{4}\.\d\d\.\d\d": ["%Y.%m.%d"],
    r"\d{4}年\d\d?月\d\d?日": ["%Y年%m月%d日"],
    r"\d\d?/\d\d?/\d{4}": ["%d/%m/%Y", "%m/%d/%Y"],
    r"\d\d?/\d\d?/\d\d": ["%d/%m/%y", "%m/%d/%y"],
    r"\d\d?-\d\d?-\d{4}": ["%d-%m-%Y", "%m-%d-%Y"],
    r"\d\d?\.\d\d?\.\d{4}": ["%d.%m.%Y", "%m.%d.%Y"],
    r"\d\d\.\d\d\.\d\d": ["%d.%m.%y", "%m.%d.%y"],
    r"\d\d?\. \d\d?\. \d{4}": ["%d. %m. %Y"],
    r"\d\d? [A-Za-z]{3,9} \d{4}": ["%d %b %Y", "%d %B %Y"],
    r"\d\d?-[A-Za-z]{3}-\d{4}": ["%d-%b-%Y"],
    r"\d\d?-[A-Za-z]{3}-\d\d": ["%d-%b-%y"],
    r"[A-Za-z]{3,9} \d\d?, \d{4}": ["%b %d, %Y", "%B %d, %Y"],
}
_ANY_SHAPE = re.compile(f"({'|'.join(_SHAPES)}){_END}")


class Dates(NamedTuple):
    """Words read in one format; NaT where they do not fit it."""

    format: str
    moments: pd.DatetimeIndex


def as_dates(column: Vocabulary, *, required: bool) -> Reading | None:
    """None if the column is something else."""
    words, declared = column.chosen(column.known), column.column.date_format
    readings = [] if declared else _best_dates(words, column.wish.date_order)
    if not readings and not required:
        return None
    dates, *rivals = readings or [_parse_dates(words, declared or _ISO)]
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
    if words and dates.format != _ISO:
        at = int(dates.moments.argmax())
        column.remarks["Read as dates"] = f"{words[at]!r} is {show(dates.moments[at])}"
    spell = partial(_spell_date, dates.format)
    return Reading(column.spread(dates.moments.array), "date", spell, 0, column.remarks)


def _spell_date(date_format: str, value: Any) -> str:
    if date_format == _ISO or not isinstance(value, pd.Timestamp):
        return show(value)
    needs_time = value != value.normalize() and not re.search("%[HI]", date_format)
    return value.strftime(date_format + " %H:%M:%S" * needs_time)


def _best_dates(words: Sequence[str], order: str | None) -> list[Dates]:
    """The reading that fits most words; two if day and month can change places; or none."""
    example = next(filter(_ANY_SHAPE.match, words[:50]), None)
    if example is None:
        return []
    formats = next(each for shape, each in _SHAPES.items() if re.match(shape + _END, example))
    if len(formats) == 2 and "%m" in formats[0] and order:
        formats = [formats[order == "mdy"]]
    readings = [_parse_dates(words, each, times=_TIMES) for each in formats]
    most = max(len(each.moments.dropna()) for each in readings)
    best = [each for each in readings if most and len(each.moments.dropna()) == most]
    if len(best) == 2 and ("." in example[:3] or best[0].moments.equals(best[1].moments)):
        return best[:1]
    return best


def _parse_dates(words: Sequence[str], date_format: str, times: Sequence[str] = ("",)) -> Dates:
    """Words in `date_format` followed by any of `times`. Moments with an offset go to UTC."""
    # pandas reads "now" and "today" whatever the format.
    left = pd.Series([word if word[-1:].isdigit() or len(word) > 5 else "" for word in words])
    moments = pd.Series(pd.NaT, index=left.index, dtype="datetime64[us, UTC]")
    for time in [""] if date_format == _ISO else times:
        found = pd.to_datetime(left, format=date_format + time, errors="coerce", utc=True).dropna()
        moments[found.index] = found.dt.as_unit("us")
        left = left.drop(found.index)
    zoned = any(re.search(r":\d\d(\.\d+)? ?(Z|[+-]\d\d(:?\d\d)?)$", word) for word in words[:50])
    index = pd.DatetimeIndex(moments)
    return Dates(date_format, index if zoned else index.tz_localize(None))
