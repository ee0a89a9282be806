"""Stefanowski and Tsoukiàs's induction: each row proposes its known values, which are shortened."""

from collections.abc import Callable, Iterator
from itertools import combinations
from math import comb

import numpy as np

from incomplete.errors import LimitError
from incomplete.rules.credibility import Premise, Supports

MOST_CANDIDATES = 1_000_000
_PUBLISHED_THRESHOLD = 0.9
_SAMPLED = 100

Credible = Callable[[Premise], bool]


def reachable_threshold(supports: Supports, k: int) -> float:
    """The product credibility that most of a class's proposals reach, and 0.9 at most.

    A product over rows shrinks as the table grows, so no fixed threshold suits all tables.
    """
    proposals = sorted(_proposals(supports, k))
    sample = proposals[:: len(proposals) // _SAMPLED + 1]
    reached = [value for each in sample if (value := supports.product_credibility(each, k)) > 0]
    return min(_PUBLISHED_THRESHOLD, float(np.quantile(reached or [1.0], 0.1, method="lower")))


def shortened(supports: Supports, k: int, credible: Credible, max_length: int) -> Iterator[Premise]:
    """Drop conditions in column order while the rule stays credible.

    A row proposes nothing if an earlier rule is already part of its proposal.
    """
    found: list[frozenset[int]] = []
    for premise in _proposals(supports, k):
        whole = frozenset(premise)
        if any(rule <= whole for rule in found) or not credible(premise):
            continue
        for condition in premise:
            shorter = tuple(other for other in premise if other != condition)
            if shorter and credible(shorter):
                premise = shorter
        if len(premise) <= max_length:
            found.append(frozenset(premise))
            yield premise


def all_minimal(
    supports: Supports, k: int, credible: Credible, max_length: int
) -> Iterator[Premise]:
    """Every credible part of a proposal that has no credible part itself."""
    proposals = _proposals(supports, k)
    found: list[frozenset[int]] = []
    for length in range(1, max_length + 1):
        for premise in sorted({part for each in proposals for part in combinations(each, length)}):
            whole = frozenset(premise)
            if not any(rule <= whole for rule in found) and credible(premise):
                found.append(whole)
                yield premise


def check_exhaustive(supports: Supports, max_length: int) -> None:
    total = 0
    for k in range(supports.target.n_classes):
        for proposal in _proposals(supports, k):
            total += sum(comb(len(proposal), length) for length in range(1, max_length + 1))
            if total > MOST_CANDIDATES:
                raise LimitError(
                    f"search='all' is limited to {MOST_CANDIDATES:,} candidate rules. "
                    "Lower max_length, or use search='greedy'."
                )


def _proposals(supports: Supports, k: int) -> list[Premise]:
    rows = np.flatnonzero(supports.target.codes == k).tolist()
    return list(dict.fromkeys(filter(None, map(supports.proposal, rows))))
