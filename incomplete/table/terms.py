"""Fuzzy terms, such as low, medium and high, for numeric columns."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from skfuzzy import cmeans, trapmf

from incomplete.errors import InputError, check_choice, check_number
from incomplete.kernels import Codes, Floats, Ints
from incomplete.table.attribute import Attribute, show
from incomplete.table.cuts import equal_frequency, least_description, value_near
from incomplete.table.gaps import NOT_APPLICABLE
from incomplete.table.table import Table

TermMethod = Literal["quantile", "cmeans", "mdl"]
TermChoice = TermMethod | Mapping[Hashable, TermMethod | Mapping[str, Sequence[Any]]]

GAP_MEMBERSHIP = 0.5
_METHODS = ("quantile", "cmeans", "mdl")
_MOST_CLUSTERED = 2_000  # a longer column is clustered on this many of its quantiles
_NAMES = ("extremely low", "very low", "low", "medium", "high", "very high", "extremely high")


@dataclass(frozen=True)
class Term:
    """A trapezoid with corners (a, b, c, d): it rises from a to b, and falls from c to d.

    `None, None` in place of a, b or of c, d leaves that side at 1 for ever. A missing cell belongs
    to every term by 1/2, and a not-applicable one to none.

    >>> print(Term("young", (None, None, 25, 40)))
    young: fully up to 25, not at all from 40
    """

    name: str
    corners: tuple[Any, ...]

    def degrees(self, attribute: Attribute, codes: Codes) -> Floats:
        """The membership of each cell of a column."""
        by_code = attribute.lookup(self._by_level(attribute), GAP_MEMBERSHIP)
        by_code[NOT_APPLICABLE] = 0
        return by_code.take(codes)

    def _by_level(self, attribute: Attribute) -> Floats:
        if attribute.n_levels == 0:
            return np.zeros(0)
        if not attribute.is_numeric:
            raise InputError(f"The term {self.name!r} needs numbers in column {attribute.name!r}.")
        a, b, c, d = (None if corner is None else _number(corner) for corner in self.corners)
        numbers = attribute.numbers
        if b is None:
            a = b = min(numbers[0], np.inf if c is None else c)
        if c is None:
            c = d = max(numbers[-1], b)
        return np.asarray(trapmf(numbers / 2, np.array([a, b, c, d]) / 2))  # halves cannot overflow

    def __str__(self) -> str:
        a, b, c, d = map(show, self.corners)
        if self.corners[0] is None:
            return f"{self.name}: fully up to {c}, not at all from {d}"
        if self.corners[3] is None:
            return f"{self.name}: not at all up to {a}, fully from {b}"
        top = f"at {b}" if b == c else f"from {b} to {c}"
        return f"{self.name}: fully {top}, not at all up to {a} or from {d}"


def terms_of(
    table: Table, terms: TermChoice = "quantile", n_terms: int = 3, classes: Codes | None = None
) -> dict[Hashable, tuple[Term, ...]]:
    """The terms of every numeric column, by name. A constant column has none.

    `terms` is a method, or maps some columns to a method or to `{term: corners}`; the columns
    that it leaves out get quantile terms. Three corners make a triangle. "mdl" needs each
    row's class code in `classes`.
    """
    check_number("n_terms", n_terms, 2, len(_NAMES), whole=True)
    if isinstance(terms, Mapping):
        chosen, default = terms, "quantile"
    else:
        check_choice("terms", terms, _METHODS)
        chosen, default = {}, terms
    for name in chosen:
        attribute, _ = table.column(name)
        if attribute.n_levels and not attribute.is_numeric:
            raise InputError(f"Column {name!r} is not numeric, so it cannot have fuzzy terms.")
    return {
        attribute.name: _column_terms(
            attribute, codes, chosen.get(attribute.name, default), n_terms, classes
        )
        for attribute, codes in zip(table.attributes, table.codes, strict=True)
        if attribute.is_numeric
    }


def with_unions(terms: Sequence[Term]) -> list[Term]:
    """The terms, then `at least medium` and the like if each term rises as the last one falls."""
    slopes = [(lower.corners[2:], higher.corners[:2]) for lower, higher in pairwise(terms)]
    if any(fall != rise or None in fall for fall, rise in slopes):
        return list(terms)
    unions = []
    for term in terms[1:-1]:
        unions.append(Term(f"at most {term.name}", terms[0].corners[:2] + term.corners[2:]))
        unions.append(Term(f"at least {term.name}", term.corners[:2] + terms[-1].corners[2:]))
    return [*terms, *unions]


def bends_of(terms: Sequence[Term], attribute: Attribute) -> Ints:
    """Rising levels between which every term is a straight line: the ends, and those at corners."""
    corners = [_number(corner) for term in terms for corner in term.corners if corner is not None]
    near = np.searchsorted(attribute.numbers, corners)[:, None] + [-1, 0, 1]
    levels = np.unique([0, attribute.n_levels - 1, *near.ravel()])
    return levels[(levels >= 0) & (levels < attribute.n_levels)]


def _column_terms(
    attribute: Attribute, codes: Codes, choice: Any, n_terms: int, classes: Codes | None
) -> tuple[Term, ...]:
    if isinstance(choice, Mapping):
        return tuple(_given(attribute, str(name), corners) for name, corners in choice.items())
    check_choice(f"terms[{attribute.name!r}]", choice, _METHODS)
    counts = np.bincount(codes[codes >= 0], minlength=attribute.n_levels)
    seen = np.flatnonzero(counts)
    if len(seen) < 2:
        return ()
    reached = np.cumsum(counts)

    def medians(starts: Ints) -> Ints:
        edges = np.array([0, *reached[seen[starts - 1]], reached[-1]])
        return np.asarray(np.searchsorted(reached, (edges[:-1] + edges[1:]) / 2))

    if choice == "mdl" and len(starts := least_description(codes, classes)):
        starts = np.sort(starts[: len(_NAMES) - 1])
        cuts = attribute.numbers[seen[starts - 1]] / 2 + attribute.numbers[seen[starts]] / 2
        return _partition(_slopes_across(attribute, cuts, attribute.numbers[medians(starts)]))
    # A term peaks at the median of an equal-frequency bin, so ties never make two peaks coincide.
    levels = medians(equal_frequency(counts[seen], n_terms))
    centres = _cluster_centres(attribute, reached, levels) if choice == "cmeans" else []
    peaks = centres if len(centres) > 1 else [attribute.value(level) for level in levels]
    return _partition(list(pairwise(peaks)))


def _cluster_centres(attribute: Attribute, reached: Ints, start: Ints) -> list[Any]:
    """Fuzzy c-means with m = 2, begun at the levels `start` so that nothing is random."""
    size = min(reached[-1], _MOST_CLUSTERED)
    ranks = (np.arange(size) + 0.5) * reached[-1] / size
    unit = np.abs(attribute.numbers).max()  # on this scale no square can overflow
    numbers = attribute.numbers[np.searchsorted(reached, ranks)] / unit
    peaks = attribute.numbers[start] / unit
    low, spread = peaks[0], peaks[-1] - peaks[0]
    if spread < 1e-100 or numbers[0] == numbers[-1]:
        return []
    memberships = np.array([np.interp(numbers, peaks, own) for own in np.eye(len(peaks))])
    scaled = (numbers - low) / spread
    centres = cmeans(scaled[None], len(peaks), 2, 1e-4, 200, init=memberships)[0][:, 0]
    found = (low + spread * centres) * unit
    return sorted({value_near(attribute, centre, spread / 1000 * unit) for centre in found})


def _slopes_across(attribute: Attribute, cuts: Floats, medians: Floats) -> list[tuple[Any, Any]]:
    """A slope is centred on its cut, and reaches half way to the nearer of the bins' medians."""
    reaches = np.minimum(cuts - medians[:-1], medians[1:] - cuts) / 2
    return [
        (
            value_near(attribute, cut - reach, reach / 20),
            value_near(attribute, cut + reach, reach / 20),
        )
        for cut, reach in zip(cuts, reaches, strict=True)
    ]


def _partition(slopes: list[tuple[Any, Any]]) -> tuple[Term, ...]:
    """On each slope one term falls as the next rises, so every value's memberships sum to 1."""
    side, middle = divmod(len(slopes) + 1, 2)
    names = [*_NAMES[3 - side : 3 + middle], *_NAMES[4 : 4 + side]]
    sides = pairwise([(None, None), *slopes, (None, None)])
    return tuple(Term(name, rise + fall) for name, (rise, fall) in zip(names, sides, strict=True))


def _given(attribute: Attribute, name: str, corners: Any) -> Term:
    """A user's term, checked."""
    try:
        points = [_corner(attribute, corner) for corner in corners]
        a, b, c, d = points if len(points) == 4 else [*points[:2], *points[1:]]
        rise = (None, None) if a is None else (a, b)
        fall = (None, None) if d is None else (c, d)
        closed = [*(() if a is None else rise), *(() if d is None else fall)]
        if closed and closed == sorted(closed):
            return Term(name, (*rise, *fall))
    except TypeError, ValueError:
        pass
    raise InputError(
        f"The term {name!r} of column {attribute.name!r} needs three or four rising values of "
        f"that column, with None for an open end, not {corners!r}."
    )


def _corner(attribute: Attribute, corner: Any) -> Any:
    if corner is None or corner in (np.inf, -np.inf):
        return None
    kind = attribute.levels.dtype.kind
    if kind == "M" and isinstance(corner, str | date | np.datetime64):
        moment = pd.Timestamp(corner)
        return moment if moment.tzinfo else moment.tz_localize(attribute.timezone)
    if kind == "m" and isinstance(corner, str | timedelta | np.timedelta64):
        return pd.Timedelta(corner)
    if kind not in "Mm" and isinstance(corner, Real) and not np.isnan(float(corner)):
        return float(corner)
    raise ValueError(corner)


def _number(corner: Any) -> float:
    """A corner on the scale of `Attribute.numbers`."""
    if isinstance(corner, pd.Timestamp):
        return corner.timestamp()
    return corner.total_seconds() if isinstance(corner, pd.Timedelta) else float(corner)
