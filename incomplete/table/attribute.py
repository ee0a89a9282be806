"""What a column is: its name, its kind and the values that its codes stand for."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from math import ceil, floor
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from incomplete.errors import InputError
from incomplete.kernels import Floats
from incomplete.table.gaps import N_GAP_CODES

_SECOND = np.timedelta64(1, "s")
_EPOCH = np.datetime64(0, "s")


class Kind(StrEnum):
    NOMINAL = "nominal"
    BOOLEAN = "boolean"
    ORDINAL = "ordinal"
    NUMERIC = "numeric"


@dataclass(frozen=True, eq=False)
class Attribute:
    """One column. Code c stands for `levels[c]`.

    The levels of a numeric column are its distinct values, rising, so its codes are ranks; dates
    and durations are numeric. Other levels are Python objects: a Categorical's categories, seen
    or not, and otherwise the values in order of first appearance.
    """

    name: Hashable
    kind: Kind
    levels: NDArray[Any]
    timezone: Any = None  # of a date column, whose levels are in UTC

    @property
    def n_levels(self) -> int:
        return len(self.levels)

    @property
    def is_numeric(self) -> bool:
        return self.kind is Kind.NUMERIC

    @property
    def is_ordered(self) -> bool:
        return self.kind is Kind.NUMERIC or self.kind is Kind.ORDINAL

    @cached_property
    def measure(self) -> str:
        """What a numeric column holds, in words. Different measures cannot be compared."""
        return _measure(self.levels.dtype.kind, self.timezone)

    @cached_property
    def numbers(self) -> Floats:
        """The levels as floats: times in seconds, and categories as their codes."""
        if not self.is_numeric:
            return np.arange(self.n_levels, dtype=np.float64)
        if self.levels.dtype.kind == "M":
            return np.asarray((self.levels - _EPOCH) / _SECOND, np.float64)
        if self.levels.dtype.kind == "m":
            return np.asarray(self.levels / _SECOND, np.float64)
        return self.levels.astype(np.float64)

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {self.value(code): code for code in range(self.n_levels)}

    @cached_property
    def _codes_by_spelling(self) -> dict[str, int]:
        return {show(level): code for level, code in self._codes.items()}

    def find(self, value: Any) -> int | None:
        """The code of a value, if it is a level. One file's category "1" is another's number 1."""
        code = self._codes.get(value)
        return self._codes_by_spelling.get(show(value)) if code is None else code

    def value(self, code: int) -> Any:
        """A level as the user wrote it: a plain Python object, a Timestamp or a Timedelta."""
        level = self.levels[code]
        if self.levels.dtype.kind == "M":
            return self._local(pd.Timestamp(level))
        if self.levels.dtype.kind == "m":
            return pd.Timedelta(level)
        return level.item() if isinstance(level, np.generic) else level

    def rank(self, value: Any, inclusive: bool = False) -> int:
        """How many numeric levels are below `value` or, if `inclusive`, not above it."""
        given, kind = value, "f"
        if isinstance(value, pd.Timestamp | pd.Timedelta):
            value = value.to_numpy()
            kind = value.dtype.kind
        if _measure(kind, getattr(given, "tzinfo", None)) != self.measure:
            raise InputError(
                f"Column {self.name!r} holds {self.measure}, which cannot be compared with "
                f"{show(given)}."
            )
        if isinstance(value, float) and self.levels.dtype.kind == "i" and abs(value) < 2**62:
            value = floor(value) if inclusive else ceil(value)  # or every level would be converted
        return int(self.levels.searchsorted(value, "right" if inclusive else "left"))

    def from_number(self, number: float) -> Any:
        """The inverse of `numbers` for a numeric column, also between its levels."""
        if self.levels.dtype.kind == "M":
            return self._local(pd.Timestamp(np.datetime64(round(number * 1e6), "us")))
        if self.levels.dtype.kind == "m":
            return pd.Timedelta(np.timedelta64(round(number * 1e6), "us"))
        return float(number)

    def midpoint(self, below: int, above: int) -> Any:
        """A cut c half way between two numeric levels, with `below` < c <= `above`.

        It is rounded where that barely moves it, so that the printed cut is the one applied.
        """
        low, high = self.value(below), self.value(above)
        if self.levels.dtype.kind in "Mm":
            return high - (high - low) // 2
        middle = low / 2 + high / 2
        for digits in (6, 12, 17):
            cut = float(f"{middle:.{digits}g}")
            if low < cut <= high and abs(cut - middle) <= (high - low) / 1000 and abs(cut) < 2**53:
                return cut
        return high

    def lookup(self, by_level: NDArray[Any], at_gaps: Any) -> NDArray[Any]:
        """An array to index with codes: `by_level`, then `at_gaps` for the negative codes."""
        values = np.empty(self.n_levels + N_GAP_CODES, by_level.dtype)
        values[: self.n_levels] = by_level
        values[self.n_levels :] = at_gaps
        return values

    def _local(self, moment: pd.Timestamp) -> pd.Timestamp:
        return moment.tz_localize("UTC").tz_convert(self.timezone) if self.timezone else moment


def _measure(kind: str, timezone: Any) -> str:
    if kind == "M":
        return "dates without a time zone" if timezone is None else "dates with a time zone"
    return "durations" if kind == "m" else "numbers"


def show(value: Any) -> str:
    """A value as a rule prints it. Nothing is rounded: `6.0` is `6`, and midnight is a date."""
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return str(value)
