"""Sequential covering: what LEM2 and MODLEM share."""

from collections.abc import Callable, Iterator
from itertools import compress

import numpy as np

from incomplete.approximation.crisp import Concepts
from incomplete.kernels import Bits, Bools, Ints, kernel
from incomplete.kernels.bitset import ZERO, bit, count, members, pack
from incomplete.relations import Relation
from incomplete.relations.names import as_crisp
from incomplete.relations.neighbourhoods import Neighbourhoods
from incomplete.rules.blocks import Blocks, Test
from incomplete.rules.goals import goals_of, informative_rows
from incomplete.rules.voting import Induced, VotingModel
from incomplete.table import Table, Target

# A rule below both of these is mostly there to fit noise.
_WEAK_ROWS, _WEAK_SHARE = 8, 0.04

Search = Callable[[Bits], Callable[[Bits], list[Test] | int]]
"""It is made for the rows outside a target, and then called with the ever fewer rows left to cover.

It gives tests that some of those pass, and no outsider. At a dead end it gives the first row that
it was trying to cover."""

Covering = list[tuple[list[Test], Ints]]  # each rule's tests, and the rows that pass them


class CoveringModel(VotingModel):
    """Covers an approximation of each class with the rules that `_search` finds."""

    relation: Relation | str
    rules: str | float

    def _induce(self, table: Table, target: Target) -> Induced:
        relation = as_crisp(self.relation, type(self).__name__)
        kept, notes = informative_rows(table, relation)
        table, target = table.take(kept), target.take(kept)

        blocks = Blocks(table, relation.on_attributes(table, target.codes))
        neighbourhoods = Neighbourhoods(relation, table, blocks.parts)
        goals = goals_of(self.rules, Concepts(neighbourhoods, target), table, target, notes)
        search = self._search(blocks)
        coverings = [cover(blocks, neighbourhoods, goal, search) for goal in goals.T]

        rules = [rule for covering in coverings for rule in covering]
        classes = np.repeat(np.arange(target.n_classes), [len(each) for each in coverings])
        concluded = classes[:, None] == np.arange(target.n_classes)
        matched = np.zeros(concluded.shape)
        for counts, (_, rows) in zip(matched, rules, strict=True):
            counts += np.bincount(target.codes[rows], minlength=len(counts))
        least = np.minimum(_WEAK_ROWS, _WEAK_SHARE * target.sizes[classes])
        return Induced(
            *blocks.premises(tests for tests, _ in rules),
            concluded,
            matched,
            relation,
            f"{type(self).__name__.removesuffix('Classifier')} under {relation!r}",
            notes,
            weak=matched[concluded] < least if self.rules == "auto" else None,
        )

    def _search(self, blocks: Blocks) -> Search:
        raise NotImplementedError


def cover(
    blocks: Blocks, neighbourhoods: Neighbourhoods, target: Bools, search: Search
) -> Covering:
    """Rules that match only rows of `target`, and together cover it."""
    left, outside = pack(target), pack(~target)
    grow, centres = search(outside), None
    rules: Covering = []
    while count(left):
        tests = grow(left)
        if isinstance(tests, int):
            row = tests
            if centres is None:
                centres = np.flatnonzero(~neighbourhoods.reaches(~target[:, None]))
            repaired = next(_repairs(blocks, centres, row, outside), None)
            if repaired is None:  # the relation tells it from an outsider, but no condition does
                left[row >> 6] &= ~np.uint64(bit(row))
                continue
            tests = repaired
        matched = blocks.everyone.copy()
        needed = _drop_tests(blocks.rows(tests), outside, matched)
        rules.append((list(compress(tests, needed.tolist())), members(matched)))
        left &= ~matched
    return _drop_rules(rules)


def _repairs(blocks: Blocks, centres: Ints, row: int, outside: Bits) -> Iterator[list[Test]]:
    """The values of the rows whose neighbourhood holds `row` and lies inside the target."""
    for part in blocks.parts:
        centres = centres[part.between(centres, np.full(len(centres), row)) > 0]
    for centre in centres:
        tests = blocks.describe(centre, row)
        matched = blocks.matching(tests)
        if matched[row >> 6] & np.uint64(bit(row)) and not (matched & outside).any():
            yield tests


@kernel
def _drop_tests(rows: Bits, outside: Bits, matched: Bits) -> Bools:
    """Which tests are needed, tried in order. `matched` is narrowed to the rows that pass those."""
    n_tests, n_words = rows.shape
    # Row t holds the outsiders that pass all the tests after t.
    later = np.empty((n_tests, n_words), np.uint64)
    for t in range(n_tests - 1, -1, -1):
        for w in range(n_words):
            later[t, w] = outside[w] if t == n_tests - 1 else later[t + 1, w] & rows[t + 1, w]
    needed = np.zeros(n_tests, np.bool_)
    n_needed = 0
    for t in range(n_tests):
        intruders = ZERO
        for w in range(n_words):
            intruders |= matched[w] & later[t, w]
        if intruders or (t == n_tests - 1 and n_needed == 0):
            needed[t] = True
            n_needed += 1
            for w in range(n_words):
                matched[w] &= rows[t, w]
    return needed


def _drop_rules(rules: Covering) -> Covering:
    """Drop, in order, each rule whose rows the others cover."""
    covered = np.concatenate([np.zeros(0, np.int64), *(rows for _, rows in rules)])
    times_covered = np.bincount(covered)
    kept = []
    for tests, rows in rules:
        if times_covered[rows].min() > 1:
            times_covered[rows] -= 1
        else:
            kept.append((tests, rows))
    return kept
