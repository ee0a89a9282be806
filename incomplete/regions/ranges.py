"""The best range of one ordered column."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from incomplete.errors import InputError, counted
from incomplete.kernels import Bools, Codes, kernel
from incomplete.regions.goals import Goal, as_column, read_hits
from incomplete.regions.sweeps import best_confidence_run, best_gain_run, best_support_run
from incomplete.ruleset import Between
from incomplete.table import Attribute
from incomplete.table.encoding import encode_column
from incomplete.table.target import warn_of_another_order


@dataclass(frozen=True, repr=False)
class Range:
    """The values from `low` to `high`, both included. It is false if no range qualified."""

    column: Hashable
    objective: str
    condition: Between | None  # the range in the rule language
    n_rows: int  # in the range
    n_hits: int
    n_known: int  # the rows with a value and an outcome, of which `support` is a share
    n_left_out: int
    gain: float  # hits beyond `theta` times the rows, or beyond the share of hits in all rows

    @property
    def low(self) -> Any:
        return self.condition.low if self.condition else None

    @property
    def high(self) -> Any:
        return self.condition.high if self.condition else None

    @property
    def support(self) -> float:
        return self.n_rows / max(self.n_known, 1)

    @property
    def confidence(self) -> float:
        return self.n_hits / self.n_rows if self else np.nan

    def __bool__(self) -> bool:
        return self.n_rows > 0

    def __repr__(self) -> str:
        gaps = f" Left out {counted(self.n_left_out, 'row')} with a gap." * (self.n_left_out > 0)
        if not self:
            return f"No range of {self.column} qualifies.{gaps}"
        return (
            f"{self.condition}: support {self.support:.3g} ({self.n_rows:,} of "
            f"{counted(self.n_known, 'row')}), confidence {self.confidence:.3g} "
            f"({counted(self.n_hits, 'hit')}).{gaps}"
        )


def optimal_range(
    values: Any,
    hits: Any,
    *,
    min_support: float | None = None,
    min_confidence: float | None = None,
    theta: float | None = None,
    hit: Any = None,
) -> Range:
    """The exact best range for the rule "if the value is in the range, the row is a hit".

    Support is the share of rows in the range, and confidence the share of hits among those. Equal
    values are never parted. It takes a sort and linear time. Rows with a gap in either column are
    left out, also from the total that support is a share of.

    Parameters
    ----------
    values
        Numbers, dates, durations or ordered categories.
    hits
        True or false for each row, matched to `values` by position.
    min_support
        Find the highest confidence with at least this support.
    min_confidence
        Find the highest support with at least this confidence.
    theta
        Find the highest gain, hits - theta * rows. This is the default goal, with the share of
        hits in all rows as theta.
    hit
        The value that counts as a hit, where `hits` holds classes.

    Examples
    --------
    >>> optimal_range([1, 2, 3, 4, 5, 6], [0, 1, 1, 0, 1, 0], min_confidence=0.75)
    2 <= value <= 5: support 0.667 (4 of 6 rows), confidence 0.75 (3 hits).

    References
    ----------
    Fukuda, Morimoto, Morishita and Tokuyama, "Mining optimized association rules for numeric
    attributes", PODS 1996. The sweeps are reconstructed, and checked against exhaustive search.
    """
    goal = Goal.of(min_support=min_support, min_confidence=min_confidence, theta=theta)
    column, outcomes = as_column(values, "value"), as_column(hits, "hits")
    if len(column) != len(outcomes):
        raise InputError(f"There are {counted(len(column), 'value')}, but {len(outcomes):,} hits.")
    if isinstance(values, pd.Series):
        warn_of_another_order(values.to_frame(), hits)
    keys, attribute = _sort_keys(column)
    of_hits, of_misses = _sorted_apart(keys, *read_hits(outcomes, hit), column.name)
    rows, n_hits = _prefix_sums(of_hits, of_misses)

    n_known = int(rows[-1])
    share = goal.share(n_known, len(of_hits))
    if goal.objective == "confidence":
        start, stop = best_confidence_run(rows, n_hits, goal.min_rows(n_known))
    else:
        sweep = best_gain_run if goal.objective == "gain" else best_support_run
        start, stop = sweep(rows, n_hits, share.numerator, share.denominator)

    hit_keys = of_hits[n_hits[start] : n_hits[stop]]
    miss_keys = of_misses[rows[start] - n_hits[start] : rows[stop] - n_hits[stop]]
    ends = [each[end].item() for each in (hit_keys, miss_keys) if len(each) for end in (0, -1)]
    n_rows = len(hit_keys) + len(miss_keys)
    if goal.objective != "gain":
        share = Goal("gain").share(n_known, len(of_hits))
    return Range(
        column.name,
        goal.objective,
        _between(column.name, min(ends), max(ends), attribute) if ends else None,
        n_rows,
        len(hit_keys),
        n_known,
        len(column) - n_known,
        float(len(hit_keys) - share * n_rows),
    )


def _sort_keys(column: pd.Series) -> tuple[NDArray[Any], Attribute | None]:
    """Plain numbers are their own keys, since ranking them costs several sorts."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "if":
        return column.to_numpy(np.int64 if column.dtype.kind == "i" else np.float64), None
    attribute, codes = encode_column(column.name, column)
    if attribute.n_levels and not attribute.is_ordered:
        raise InputError(f"Column {column.name!r} has no order, so it has no ranges.")
    return np.where(codes >= 0, codes, np.nan), attribute


def _between(name: Hashable, low: Any, high: Any, attribute: Attribute | None) -> Between:
    if attribute is None:
        return Between(name, low, high, "both")
    order = () if attribute.is_numeric else tuple(attribute.levels)
    return Between(name, attribute.value(int(low)), attribute.value(int(high)), "both", order)


def _sorted_apart(
    keys: NDArray[Any], hit: Bools, known: Bools, name: Hashable
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The known keys of the hits and of the misses, rising. This beats an argsort severalfold."""
    both = np.empty_like(keys)
    n_hits, n_misses = _deal(_read_only(keys), _read_only(hit), _read_only(known), both)
    parts = both[:n_hits], both[len(both) - n_misses :]
    for part in parts:
        part.sort()
        if len(part) and np.isinf(part[[0, -1]]).any():
            raise InputError(f"Column {name!r} holds infinity. Give a number or a gap instead.")
    return parts


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    """pandas gives read-only arrays; making them all so compiles the kernel once."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@kernel
def _deal(keys: NDArray[Any], hit: Bools, known: Bools, both: NDArray[Any]) -> tuple[int, int]:
    """Deal hits to the front of `both` and misses to the back, without a branch on which."""
    n_hits = n_misses = 0
    for row in range(len(keys)):
        both[n_hits] = both[len(both) - 1 - n_misses] = keys[row]
        counts = known[row] & (keys[row] == keys[row])
        n_hits += counts & hit[row]
        n_misses += counts & ~hit[row]
    return n_hits, n_misses


def _prefix_sums(of_hits: NDArray[Any], of_misses: NDArray[Any]) -> tuple[Codes, Codes]:
    rows, hits = np.empty((2, len(of_hits) + len(of_misses) + 1), np.int32)
    n_points = _merge(of_hits, of_misses, rows, hits)
    return rows[:n_points], hits[:n_points]


@kernel
def _merge(of_hits: NDArray[Any], of_misses: NDArray[Any], rows: Codes, hits: Codes) -> int:
    """Count the rows and hits below each distinct key, and in all. Returns how many counts."""
    h = m = n_points = 0
    last: Any = 0
    while h < len(of_hits) or m < len(of_misses):
        if h < len(of_hits) and m < len(of_misses):
            # Each step waits for the last, and a check for negative positions would lengthen it.
            hit, miss = of_hits[np.uint64(h)], of_misses[np.uint64(m)]
            is_hit, key = hit < miss, min(hit, miss)
        else:
            is_hit = h < len(of_hits)
            key = of_hits[h] if is_hit else of_misses[m]
        rows[n_points], hits[n_points] = h + m, h
        n_points += (key != last) | (n_points == 0)
        h, m, last = h + is_hit, m + 1 - is_hit, key
    rows[n_points], hits[n_points] = h + m, h
    return n_points + 1
