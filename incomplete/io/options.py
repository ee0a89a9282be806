"""What the user says about a file, beyond what it says itself."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from incomplete.errors import InputError, check_choice, check_number, listing, unknown_name
from incomplete.table import Attribute, Gap
from incomplete.table.attribute import show

FORMATS = ("csv", "arff", "keel", "lers", "orange", "xlsx", "parquet")
_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}

Names = str | Sequence[str] | None
Markers = dict[str, Gap | None]
"""Folded words that mean a gap, each with its kind if it has one."""


def fold(word: object) -> str:
    """A word without its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", show(word)).casefold().split())


def find_name(name: object, names: Collection[str], what: str = "column") -> str:
    """The one of `names` that the user means, whatever its letter case and spacing."""
    if str(name) in names:
        return str(name)
    alike = [each for each in names if fold(each) == fold(name)]
    if len(alike) > 1:
        raise InputError(f"{name!r} could be {listing(alike)}. Spell it exactly.")
    if not alike:
        raise unknown_name(what, name, names)
    return alike[0]


def is_separator(sign: str) -> bool:
    return len(sign) == 1 and sign.isascii() and not sign.isalnum() and sign not in '"\r\n\0'


def as_list(given: Any) -> list[Any]:
    """One name or marker, several, or None."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


@dataclass(frozen=True)
class FileOptions:
    """How to cut a file into cells. None leaves a choice to the content."""

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int | None = None
    sheet: str | None = None
    expected: frozenset[str] = frozenset()  # folded names that the header should hold
    verbatim: frozenset[str] | None = frozenset()  # columns wanted as text; None for all

    def __post_init__(self) -> None:
        check_choice("format", self.format, (*FORMATS, None))
        check_choice("decimal", self.decimal, (".", ",", None))
        check_number("skip", self.skip or 0, 0, whole=True)
        mark = self.delimiter
        if mark is not None and not is_separator(mark):
            raise InputError(f"separator must be one sign, 'tab' or 'space', not {mark!r}.")

    @property
    def delimiter(self) -> str | None:
        return _SEPARATORS.get(self.separator or "", self.separator)

    def wants_text(self, name: str) -> bool:
        return self.verbatim is None or fold(name) in self.verbatim


@dataclass
class Wish:
    """How to read one column."""

    case: str = "auto"
    date_order: str | None = None
    decimal: str | None = None
    kind: str | None = None
    levels: list[str] | None = None
    like: Attribute | None = None
    gaps: Markers = field(default_factory=dict)
    not_gaps: Markers = field(default_factory=dict)


@dataclass(frozen=True)
class ColumnOptions:
    """The options of `read_table` that say what cells mean."""

    nominal: Any = None
    ordinal: Any = None
    numeric: Any = None
    gaps: Any = None
    not_gaps: Any = None
    case: str = "auto"
    date_order: str | None = None
    decimal: str | None = None
    like: Sequence[Attribute] = ()

    def __post_init__(self) -> None:
        check_choice("case", self.case, ("auto", "merge", "keep"))
        check_choice("date_order", self.date_order, ("dmy", "mdy", None))

    def wanted_as_text(self) -> frozenset[str] | None:
        """The columns whose spelling matters even if they hold only numbers; None for all."""
        (gaps, with_gaps), (spared, with_spared) = _split(self.gaps), _split(self.not_gaps)
        if spared or any(gaps.values()):
            return None
        names = [*as_list(self.nominal), *as_list(self.ordinal), *with_gaps, *with_spared]
        return frozenset(map(fold, names + [a.name for a in self.like if not a.is_numeric]))

    def wishes(self, names: Sequence[str]) -> dict[str, Wish]:
        wishes = {name: Wish(self.case, self.date_order, self.decimal) for name in names}
        for kind in ("nominal", "ordinal", "numeric"):
            given = getattr(self, kind)
            for name in as_list(given):
                wish = wishes[find_name(name, wishes)]
                if wish.kind not in (None, kind):
                    raise InputError(f"Column {name!r} cannot be both {wish.kind} and {kind}.")
                wish.kind = kind
                if isinstance(given, Mapping) and given[name] is not None:
                    wish.levels = [show(level) for level in as_list(given[name])]
        for option in ("gaps", "not_gaps"):
            everywhere, by_column = _split(getattr(self, option))
            for wish in wishes.values():
                getattr(wish, option).update(everywhere)
            for name, markers in by_column.items():
                getattr(wishes[find_name(name, wishes)], option).update(markers)
        for attribute in self.like:
            wishes[find_name(attribute.name, wishes)].like = attribute
        return wishes


def _split(given: Any) -> tuple[Markers, dict[str, Markers]]:
    """The markers for the whole table, and those for single columns."""
    everywhere: Markers = {}
    by_column: dict[str, Markers] = {}
    for each in [given] if isinstance(given, Mapping) else as_list(given):
        for key, value in each.items() if isinstance(each, Mapping) else [(each, None)]:
            if value is None or isinstance(value, Gap):
                everywhere[fold(key)] = value
            else:
                by_column.setdefault(key, {}).update(_split(value)[0])
    return everywhere, by_column
