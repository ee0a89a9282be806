"""Splitting frequent itemsets into premises and conclusions."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from incomplete.associations.counting import batches
from incomplete.associations.itemsets.bounds import Overlaps, count_overlaps
from incomplete.associations.itemsets.database import Database
from incomplete.associations.itemsets.frequent import choose
from incomplete.associations.itemsets.search import Search
from incomplete.associations.itemsets.supports import TOLERANCE, Splits, reaches
from incomplete.associations.lattice import as_ragged, locate, locate_subsets
from incomplete.errors import LimitError
from incomplete.kernels import Bools, Codes, Floats, Ints, Ragged

SPLITS_AN_ITEMSET = 10  # how far the splits that are tried may outnumber `max_itemsets`
_SPLITS_AT_ONCE = 2**17


class Wanted(NamedTuple):
    """Which splits make rules."""

    concluded: Bools  # by item: whether it may stand in a conclusion
    tested: Bools  # and in a premise
    min_confidence: float
    min_lift: float
    lengths: range  # of the premise
    widest: int  # conclusion
    keep: str


class Batch(NamedTuple):
    premises: Codes
    conclusions: Codes
    tallies: Floats
    confidence: Floats
    lift: Floats


def confident_splits(found: Search, wanted: Wanted) -> Iterator[Batch]:
    """The rules, the shortest first. A way to split a set is the places of its conclusion."""
    levels = found.levels
    shapes = [
        (length, width)
        for width in range(1, min(wanted.widest + 1, len(levels)))
        for length in range(width + 1, min(len(levels), width + wanted.lengths[-1]) + 1)
    ]
    n_splits = sum(len(levels[length - 1].itemsets) * comb(length, m) for length, m in shapes)
    if n_splits > (most := SPLITS_AN_ITEMSET * found.goal.max_itemsets):
        raise LimitError(
            f"There are {n_splits:,} rules to try, and the limit is {most:,} ({SPLITS_AN_ITEMSET} "
            "x max_itemsets). Raise min_support, or lower max_length or max_consequent_length."
        )
    chosen = choose(found, "all" if wanted.keep == "non-redundant" else wanted.keep)
    best = np.empty((0, 0))  # itemsets x splits: the confidence of the rule or a more general one
    for length, width in shapes:
        ways = list(combinations(range(length), width))
        if wanted.keep == "non-redundant":
            best = _inherit(found, best, length, ways)
        frequent = np.flatnonzero(chosen[length - 1])
        for some in batches(len(frequent), len(ways), _SPLITS_AT_ONCE):
            places, batch = _split(found, wanted, frequent[some], length, ways)
            passes = np.full(len(batch.lift), length - width in wanted.lengths)
            if wanted.keep == "non-redundant":
                passes &= batch.confidence > best[places] * (1 + TOLERANCE)
                best[places] = np.maximum(best[places], batch.confidence)
            yield Batch(*(each.compress(passes, axis=0) for each in batch))


def _split(
    found: Search, wanted: Wanted, rows: Ints, length: int, ways: list[tuple[int, ...]]
) -> tuple[tuple[Ints, Ints], Batch]:
    """The rules from some itemsets that pass the thresholds, and each one's itemset and way."""
    support, database, width = found.goal.support, found.database, len(ways[0])
    wholes, premises, conclusions = (found.levels[k - 1] for k in (length, length - width, width))
    thens = np.array(ways)
    ifs = np.array([[at for at in range(length) if at not in way] for way in ways])
    sets = wholes.itemsets.take(rows, axis=0)
    allowed = wanted.concluded[sets.T][thens].all(axis=1) & wanted.tested[sets.T][ifs].all(axis=1)
    useful = allowed.any(axis=0)
    rows, sets = rows[useful], sets.compress(useful, axis=0)
    row, way = np.nonzero(allowed[:, useful].T)
    whole = rows[row]
    premise = locate(premises.itemsets, sets, ifs)[way, row]
    conclusion = locate(conclusions.itemsets, sets, thens)[way, row]

    def second_look() -> Overlaps:
        sides = premises.itemsets[premise], conclusions.itemsets[conclusion]
        return overlaps(database, *(as_ragged([side]) for side in sides))

    splits = Splits(wholes.tallies[whole], premises.tallies[premise], second_look)
    with np.errstate(divide="ignore", invalid="ignore"):
        confidence = splits.ratio if found.is_ordinary else support.confidence(splits)
        confidence = np.where(np.abs(confidence - 1) < TOLERANCE, 1.0, confidence)
        lift = confidence / support.share(conclusions.tallies[conclusion], database.items.n_rows)
    passes = np.isfinite(confidence) & (confidence >= wanted.min_confidence * (1 - TOLERANCE))
    if wanted.min_lift:
        passes &= reaches(lift, wanted.min_lift)
    kept = np.flatnonzero(passes)
    return (whole[kept], way[kept]), Batch(
        premises.itemsets.take(premise[kept], axis=0),
        conclusions.itemsets.take(conclusion[kept], axis=0),
        splits.whole[kept],
        confidence[kept],
        lift[kept],
    )


def _inherit(found: Search, shorter: Floats, length: int, ways: list[tuple[int, ...]]) -> Floats:
    """Itemsets x ways: the best confidence of a rule with the same conclusion and fewer tests."""
    itemsets, width = found.levels[length - 1].itemsets, len(ways[0])
    best = np.full((len(itemsets), len(ways)), -1.0)
    if length > width + 1:
        earlier = {way: at for at, way in enumerate(combinations(range(length - 1), width))}
        without = locate_subsets(found.levels[length - 2].itemsets, itemsets)
        for dropped, subsets in enumerate(without):
            here = [at for at, way in enumerate(ways) if dropped not in way]
            there = [earlier[tuple(p - (p > dropped) for p in ways[at])] for at in here]
            best[:, here] = np.maximum(best[:, here], shorter[subsets][:, there])
    return best


def overlaps(database: Database, premises: Ragged, conclusions: Ragged) -> Overlaps:
    if not premises.size:
        return Overlaps(*np.empty((len(Overlaps._fields), 0), np.int64))
    return Overlaps(*database.blocks.total(partial(count_overlaps, premises, conclusions)))
