"""What a gap does to support and confidence: one class a reading."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from incomplete.associations.counting import batches, count_within, intersect_prefix, starts_family
from incomplete.associations.itemsets.bounds import Overlaps
from incomplete.associations.itemsets.rows import Rows
from incomplete.errors import check_choice, check_number
from incomplete.kernels import Bits, Bools, Codes, Floats, Ragged, kernel
from incomplete.kernels.bitset import ONE, count_common, lowest_bit, unpack

TOLERANCE = 1e-11  # relative; sums of probabilities may round to just under a threshold


def reaches(values: Floats, threshold: float | Floats) -> Bools:
    return (values >= threshold * (1 - TOLERANCE)) & (values > 0)


class Splits(NamedTuple):
    """Rules X -> Y: the tallies of X and Y together, those of X, and a pass over the rows."""

    whole: Floats
    premise: Floats
    overlaps: Callable[[], Overlaps]

    @property
    def ratio(self) -> Floats:
        return self.whole[:, 0] / self.premise[:, 0]


class Support(ABC):
    """A reading of gaps. Subclass it and write `tally` to mine with a support of your own.

    Override `ceiling` too unless the support never rises when an item is added.
    """

    ordinary: ClassVar[bool] = False
    """Whether it is the ordinary support on a table without gaps."""
    narrowing: ClassVar[str] = ""
    """What else would narrow a search, for the message at a limit."""

    @abstractmethod
    def tally(self, itemsets: Codes, rows: Rows) -> Floats:
        """Itemsets x figures, which add up over blocks of rows. The first figure is the count."""

    def share(self, tallies: Floats, n_rows: int) -> Floats:
        """The support of each itemset."""
        return tallies[:, 0] / n_rows

    def ceiling(self, tallies: Floats, n_rows: int) -> Floats:
        """A bound on the support of the set and its supersets, which no added item can raise."""
        return self.share(tallies, n_rows)

    def confidence(self, splits: Splits) -> Floats:
        return splits.ratio

    def details(self, tallies: Floats, n_rows: int) -> dict[str, Floats]:
        """Measures to report beside the support."""
        return {}

    def gap_weights(self, shares: Floats) -> Floats | None:
        """If a row counts as a product over the items, the factor of each where it is missing."""
        return None

    def from_counts(self, counts: Floats, n_rows: int) -> Floats:
        """The tallies, from a column of counts made with `gap_weights` or without gaps."""
        return counts

    def __str__(self) -> str:
        return f"{type(self).__name__.lower()} support"


class Probabilistic(Support):
    """A gap counts as each value by that value's share of the column's known cells."""

    ordinary = True

    def gap_weights(self, shares: Floats) -> Floats:
        return shares

    def tally(self, itemsets: Codes, rows: Rows) -> Floats:
        counts = np.empty((len(itemsets), 1))
        blocks = rows.sure, rows.missing, rows.possible
        for some in batches(len(itemsets), rows.n_rows):
            _expected_counts(itemsets[some], *blocks, rows.shares, counts[some])
        return counts


class Pessimistic(Support):
    """The lowest support and confidence that any filling of the gaps would give."""

    ordinary = True

    def gap_weights(self, shares: Floats) -> Floats:
        return np.zeros(len(shares))

    def tally(self, itemsets: Codes, rows: Rows) -> Floats:
        return count_within(itemsets, rows.sure, rows.every).astype(np.float64)

    def confidence(self, splits: Splits) -> Floats:
        return splits.overlaps().lowest_confidence


class Optimistic(Support):
    """The highest support and confidence that any filling of the gaps would give."""

    ordinary = True

    def gap_weights(self, shares: Floats) -> Floats:
        return np.ones(len(shares))

    def tally(self, itemsets: Codes, rows: Rows) -> Floats:
        return count_within(itemsets, rows.possible, rows.every).astype(np.float64)

    def confidence(self, splits: Splits) -> Floats:
        return splits.overlaps().highest_confidence


@dataclass(frozen=True)
class Valid(Support):
    """Ragel and Cremilleux: an itemset is judged on the rows where all its columns are known.

    Its representativity is the share of those rows. A set that is known in two rows can have
    support 1, so on a table with many gaps set `min_representativity` or `min_count`.
    """

    min_representativity: float = 0.0
    min_count: int = 1
    ordinary = True
    narrowing = "Raise the valid support's min_representativity or min_count."

    def __post_init__(self) -> None:
        check_number("min_representativity", self.min_representativity, 0, 1)
        check_number("min_count", self.min_count, 1, whole=True)

    def tally(self, itemsets: Codes, rows: Rows) -> Floats:
        """The rows that match, the valid rows, and the complete rows that do not match."""
        complete = np.bitwise_and.reduce(rows.known, axis=0, keepdims=True) & rows.every
        matching = count_within(itemsets, rows.sure, np.vstack([rows.every, complete]))
        valid = count_within(itemsets, rows.known, rows.every)
        against = int(np.bitwise_count(complete).sum()) - matching[:, 1]
        return np.column_stack([matching[:, 0], valid, against]).astype(np.float64)

    def from_counts(self, counts: Floats, n_rows: int) -> Floats:
        return np.hstack([counts, np.full_like(counts, n_rows), n_rows - counts])

    def share(self, tallies: Floats, n_rows: int) -> Floats:
        return self._ratio(tallies, tallies[:, 1], n_rows)

    def ceiling(self, tallies: Floats, n_rows: int) -> Floats:
        # Complete rows that mismatch stay among the valid rows of every superset.
        fewest_valid = np.maximum(tallies[:, 0] + tallies[:, 2], self.min_representativity * n_rows)
        return self._ratio(tallies, fewest_valid, n_rows)

    def _ratio(self, tallies: Floats, valid: Floats, n_rows: int) -> Floats:
        counts, representativity = tallies[:, 0], tallies[:, 1] / n_rows
        allowed = reaches(representativity, self.min_representativity) & (counts >= self.min_count)
        return np.where(allowed, counts / valid.clip(1), 0)

    def confidence(self, splits: Splits) -> Floats:
        return splits.whole[:, 0] / splits.overlaps().sure_known

    def details(self, tallies: Floats, n_rows: int) -> dict[str, Floats]:
        return {"representativity": tallies[:, 1] / n_rows}


class Partial(Support):
    """Nayak and Cook, gated: a row that may hold the set counts as the mean of its items' scores.

    A known item scores 1, and a missing one its share. Confidence can exceed 1.
    """

    ordinary = True

    def tally(self, itemsets: Codes, rows: Rows) -> Floats:
        """The count, and the rows that may hold the set."""
        tallies = np.empty((len(itemsets), 2))
        for some in batches(len(itemsets), itemsets.shape[1] * rows.every.size):
            _gated_counts(itemsets[some], rows.missing, rows.possible, rows.shares, tallies[some])
        return tallies

    def from_counts(self, counts: Floats, n_rows: int) -> Floats:
        return np.hstack([counts, counts])

    def ceiling(self, tallies: Floats, n_rows: int) -> Floats:
        return tallies[:, 1] / n_rows


@dataclass(frozen=True)
class Approximate(Support):
    """Nayak and Cook: a row counts as the mean of its items' scores, if that reaches `min_match`.

    A mismatch scores 0 but does not rule the row out, so this is not the ordinary support even
    without gaps. Nothing can be pruned, and `max_length` is required.
    """

    min_match: float = 0.75

    def __post_init__(self) -> None:
        check_number("min_match", self.min_match, 0, 1)

    def tally(self, itemsets: Codes, rows: Rows) -> Floats:
        counts = np.empty((len(itemsets), 1))
        for some in batches(len(itemsets), rows.n_rows, 2**18):
            scores = np.zeros((len(counts[some]), rows.n_rows))
            for items in itemsets[some].T:
                scores += unpack(rows.sure[items], rows.n_rows)
                scores += unpack(rows.missing[items], rows.n_rows) * rows.shares[items, None]
            scores /= itemsets.shape[1]
            counts[some, 0] = (scores * reaches(scores, self.min_match)).sum(axis=1)
        return counts

    def ceiling(self, tallies: Floats, n_rows: int) -> Floats:
        return np.ones(len(tallies))


SUPPORTS: dict[str, Callable[[], Support]] = {
    "probabilistic": Probabilistic,
    "partial": Partial,
    "approximate": Approximate,
    "valid": Valid,
    "pessimistic": Pessimistic,
    "optimistic": Optimistic,
}


def join_tallies(support: Support, parts: list[Floats]) -> Floats:
    """All the parts, or no tallies of the right width."""
    if parts:
        return np.concatenate(parts)
    return support.tally(np.empty((0, 1), np.int32), Rows(Ragged.from_lists([[]]), np.ones(1)))


def as_support(support: str | Support) -> Support:
    if isinstance(support, Support):
        return support
    check_choice("support", support, SUPPORTS)
    return SUPPORTS[support]()


@kernel
def _expected_counts(
    itemsets: Codes, sure: Bits, missing: Bits, possible: Bits, shares: Floats, counts: Floats
) -> None:
    """Rows that surely hold all items but the last are counted by words; the others, by weight."""
    n_words = sure.shape[1]
    certain, doubtful = np.empty(n_words, np.uint64), np.empty(n_words, np.uint64)
    weights = np.empty(64 * n_words)
    for c in range(len(itemsets)):
        if starts_family(itemsets, c):
            intersect_prefix(itemsets[c], sure, 0, certain)
            intersect_prefix(itemsets[c], possible, 0, doubtful)
            for w in range(n_words):
                doubtful[w] &= ~certain[w]
                _weigh_rows(itemsets[c], missing, shares, w, doubtful[w], weights)
        last = itemsets[c, -1]
        has = count_common(certain, sure[last]) + _total(doubtful, sure[last], weights)
        may = count_common(certain, missing[last]) + _total(doubtful, missing[last], weights)
        counts[c, 0] = has + may * shares[last]


@kernel
def _weigh_rows(
    itemset: Codes, missing: Bits, shares: Floats, w: int, rows: np.uint64, weights: Floats
) -> None:
    word = rows
    while word:
        weights[64 * w + lowest_bit(word)] = 1.0
        word &= word - ONE
    for at in range(len(itemset) - 1):
        word = rows & missing[itemset[at], w]
        while word:
            weights[64 * w + lowest_bit(word)] *= shares[itemset[at]]
            word &= word - ONE


@kernel
def _total(first: Bits, second: Bits, weights: Floats) -> float:
    total = 0.0
    for w in range(len(first)):
        word = first[w] & second[w]
        while word:
            total += weights[64 * w + lowest_bit(word)]
            word &= word - ONE
    return total


@kernel
def _gated_counts(
    itemsets: Codes, missing: Bits, possible: Bits, shares: Floats, tallies: Floats
) -> None:
    prefix, rows = np.empty(missing.shape[1], np.uint64), np.empty(missing.shape[1], np.uint64)
    for c in range(len(itemsets)):
        if starts_family(itemsets, c):
            intersect_prefix(itemsets[c], possible, 0, prefix)
        last = possible[itemsets[c, -1]]
        for w in range(len(rows)):
            rows[w] = prefix[w] & last[w]
        lost = 0.0
        for item in itemsets[c]:
            lost += (1 - shares[item]) * count_common(rows, missing[item])
        tallies[c, 1] = count_common(rows, rows)
        tallies[c, 0] = tallies[c, 1] - lost / itemsets.shape[1]
