"""LERS voting, for rule sets in which several rules, or none, may match a row."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from incomplete.errors import check_choice, check_number
from incomplete.kernels import Bits, Bools, Floats, Ints, Ragged, kernel
from incomplete.kernels.bitset import ZERO, bit, unpack
from incomplete.kernels.grouping import group_rows
from incomplete.relations import Relation
from incomplete.rules.model import RuleModel
from incomplete.ruleset import Condition, OneOf, RuleSet
from incomplete.ruleset.matching import add_votes, every_row
from incomplete.table import Table, Target

_TIE_BREAK = 1e-9  # a share of the vote, given out by class size
_PARTIAL_COST = 16  # of a test in a partial vote, against one in a match
_MEASURES = pd.Index(["strength", "matched"])


class Induced(NamedTuple):
    """The rules that a learner has found, in any order."""

    conditions: Sequence[Condition]
    premises: Ragged
    concluded: Bools  # rules x classes
    matched: Floats  # rules x classes: the training rows that pass
    relation: Relation
    title: str
    notes: Sequence[str]
    weak: Bools | None = None  # the rules that vote only in part


class VotingModel(RuleModel):
    """Each matching rule gives its class strength x specificity votes.

    Strength counts the training rows of the class that the rule matches, and specificity its
    conditions. Only if no rule matches do the rules vote in part, by the share of their conditions
    that hold, to the power `sharpness`. Ties go to the larger class. `predict_proba` gives shares
    of the vote.
    """

    specificity: bool
    sharpness: float
    strengths_: Floats  # rules x classes
    n_deciding_: int  # the first rules; the others are too weak, and vote only in part
    class_shares_: Floats

    def fit(self, X: Any, y: Any) -> Self:
        """Induce the rules. Rows without a class are left out."""
        return self._fit_table(*self._encode_labelled(X, y))

    def support(self, X: Any) -> Floats:
        """Rows x classes: the votes themselves."""
        return self._support(self._encode_new(X))

    def _fit_table(self, table: Table, target: Target) -> Self:
        check_number("sharpness", self.sharpness, 1)
        check_choice("specificity", self.specificity, (True, False))
        self.attributes_, self.classes_ = table.attributes, target.classes
        self.class_shares_ = target.sizes / target.sizes.sum()
        table = table.compact()
        found = self._induce(table, target)

        strengths = found.matched * found.concluded
        weak = np.zeros(len(strengths), np.bool_) if found.weak is None else found.weak
        order = np.lexsort((-strengths.sum(axis=1), weak))
        self.strengths_, self.n_deciding_ = strengths[order], int((~weak).sum())
        if weak.any():
            note = (
                f"Rules from {self.n_deciding_ + 1:,} on rest on few rows, and vote only in part."
            )
            found = found._replace(notes=[*found.notes, note])
        rules = _as_rules(found, order, target).count_rows(table, target.as_table())
        self._keep_rules(rules, table, found.relation)
        return self

    def _induce(self, table: Table, target: Target) -> Induced:
        raise NotImplementedError

    def _probabilities(self, table: Table) -> Floats:
        return as_shares(self._support(table), self.class_shares_)

    def _support(self, table: Table) -> Floats:
        premises, blocks_of = self.rules_.premises, self._block_finder(table)
        lengths = np.maximum(premises.lengths, 1)[:, None]
        votes = self.strengths_ * (lengths if self.specificity else 1)
        support = np.zeros((table.n_rows, len(self.classes_)))
        decided = np.empty(table.n_rows, np.bool_)
        for rows in self._runs(table.n_rows):
            n_rows, deciding = rows.stop - rows.start, votes[: self.n_deciding_]
            bits = add_votes(premises, blocks_of(rows), every_row(n_rows), deciding, support[rows])
            decided[rows] = unpack(bits, n_rows)

        rest, held = np.flatnonzero(~decided), np.arange(lengths.max(initial=0) + 1)
        factors = np.minimum(held / np.maximum(held, 1)[:, None], 1) ** self.sharpness
        for run in self._runs(len(rest), cost=_PARTIAL_COST):
            partial = _partial_votes(premises, blocks_of(rest[run]), votes, factors)
            support[rest[run]] = partial.T[: run.stop - run.start]
        return support

    def _fired(self, table: Table) -> Ragged:
        return self._matching(table, self.rules_.premises.take(np.arange(self.n_deciding_)))

    def _basis_without_rules(self, table: Table) -> NDArray[np.str_]:
        return np.where(self._support(table).any(axis=1), "partial match", "fallback")


def _as_rules(found: Induced, order: Ints, target: Target) -> RuleSet:
    concluded, matched = found.concluded[order], found.matched[order]
    which, examples = group_rows(concluded.T.astype(np.int32), len(order))
    labels = target.classes.astype(object)
    conclusions = [OneOf(target.name, tuple(labels[concluded[rule]])) for rule in examples]
    measures = np.array([matched * concluded, matched], np.int64).sum(axis=2).T
    return RuleSet(
        (*found.conditions, *conclusions),
        found.premises.take(order),
        Ragged(np.arange(len(order) + 1), (len(found.conditions) + which).astype(np.int32)),
        pd.DataFrame(measures, pd.RangeIndex(1, len(order) + 1, name="rule"), _MEASURES),
        title=found.title,
        notes=tuple(found.notes),
    )


def as_shares(votes: Floats, class_shares: Floats) -> Floats:
    """Each row's shares of the vote. Ties go to the larger class; no votes give `class_shares`."""
    total = votes.sum(axis=1, keepdims=True)
    votes = votes + np.where(total > 0, total * _TIE_BREAK, 1.0) * class_shares
    return votes / votes.sum(axis=1, keepdims=True)


@kernel
def _partial_votes(premises: Ragged, blocks: Bits, votes: Floats, factors: Floats) -> Floats:
    """Classes x rows, for all the rows that the words of `blocks` have room for.

    `factors[n, m]` is the share of its vote that a rule gives if m of its n conditions hold.
    """
    n_words, offsets = blocks.shape[1], premises.offsets
    support = np.zeros((votes.shape[1], 64 * n_words))
    at_least = np.empty((len(factors) + 1, n_words), np.uint64)  # the rows that pass so many tests
    for rule in range(len(votes)):
        length = offsets[rule + 1] - offsets[rule]
        for held in range(length + 2):
            for w in range(n_words):
                at_least[held, w] = ZERO if held else ~ZERO
        for t in range(length):
            condition = premises.items[offsets[rule] + t]
            for held in range(t, -1, -1):
                for w in range(n_words):
                    at_least[held + 1, w] |= at_least[held, w] & blocks[condition, w]
        for k in range(votes.shape[1]):
            for held in range(1, length + 1 if votes[rule, k] else 0):
                amount = votes[rule, k] * factors[length, held]
                for w in range(n_words):
                    word = at_least[held, w] & ~at_least[held + 1, w]
                    if word:
                        for row in range(64):
                            support[k, np.uint64(64 * w + row)] += (
                                amount if word & bit(row) else 0.0
                            )
    return support
