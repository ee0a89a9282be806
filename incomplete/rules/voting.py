"""LERS voting, for rule sets in which several rules, or none, may match a row."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from incomplete.errors import check_choice, check_number
from incomplete.kernels import Bools, Floats, Ragged, kernel
from incomplete.kernels.bitset import unpack
from incomplete.kernels.grouping import group_rows
from incomplete.relations import Relation
from incomplete.rules.model import RuleModel
from incomplete.ruleset import Condition, OneOf, RuleSet
from incomplete.ruleset.matching import add_votes, every_row
from incomplete.table import Table, Target

_TIE_BREAK = 1e-9  # a share of the vote, given out by class size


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

    def _fit_table(self, table: Table, target: Target) -> Self:
        check_number("sharpness", self.sharpness, 1)
        check_choice("specificity", self.specificity, (True, False))
        self.attributes_, self.classes_ = table.attributes, target.classes
        self.class_shares_ = target.sizes / target.sizes.sum()
        self._induce(table.compact(), target)
        return self

    def _induce(self, table: Table, target: Target) -> None:
        """Find the rules, and hand them to `_keep_voters`."""
        raise NotImplementedError

    def support(self, X: Any) -> Floats:
        """Rows x classes: the votes themselves."""
        return self._support(self._encode_new(X))[0]

    def _keep_voters(
        self,
        conditions: Sequence[Condition],
        premises: Ragged,
        concluded: Bools,
        matched: Floats,
        training: tuple[Table, Target, Relation],
        title: str,
        notes: Sequence[str],
        weak: Bools | None = None,
    ) -> None:
        """Keep the rules, strongest first. `concluded` and `matched` are rules x classes."""
        table, target, relation = training
        strengths = matched * concluded
        weak = np.zeros(len(strengths), np.bool_) if weak is None else weak
        order = np.lexsort((-strengths.sum(axis=1), weak))
        self.n_deciding_ = int((~weak).sum())
        if weak.any():
            first = self.n_deciding_ + 1
            notes = [*notes, f"Rules from {first:,} on rest on few rows, and vote only in part."]
        which, examples = group_rows(concluded.T.astype(np.int32), len(concluded))
        labels = target.classes.astype(object)
        conclusions = [OneOf(target.name, tuple(labels[concluded[rule]])) for rule in examples]
        measures = {"strength": strengths.sum(axis=1), "matched": matched.sum(axis=1)}
        rules = RuleSet(
            (*conditions, *conclusions),
            premises.take(order),
            Ragged(np.arange(len(order) + 1), (len(conditions) + which[order]).astype(np.int32)),
            pd.DataFrame({name: each[order].astype(np.int64) for name, each in measures.items()}),
            title=title,
            notes=tuple(notes),
        )
        self._keep_rules(rules.count_rows(table, target.as_table()), table, relation)
        self.strengths_ = strengths[order]

    def _probabilities(self, table: Table) -> Floats:
        return as_shares(self._support(table)[0], self.class_shares_)

    def _support(self, table: Table) -> tuple[Floats, Bools]:
        """The votes, and the rows that some rule matches in full."""
        premises = self.rules_.premises
        lengths = np.maximum(premises.lengths, 1)[:, None]
        votes = self.strengths_ * (lengths if self.specificity else 1)
        support = np.zeros((table.n_rows, len(self.classes_)))
        complete = np.empty(table.n_rows, np.bool_)
        for rows, blocks in self._blocks(table):
            n_rows = rows.stop - rows.start
            everyone = every_row(n_rows)
            reached = add_votes(
                premises, blocks, everyone, votes[: self.n_deciding_], support[rows]
            )
            complete[rows] = unpack(reached, n_rows)
            if not complete[rows].all():
                rest = np.flatnonzero(~complete[rows])
                passes = np.ascontiguousarray(unpack(blocks, n_rows)[:, rest])
                partial = _partial_votes(premises, passes, votes, float(self.sharpness))
                support[rows][rest] = partial.T
        return support, complete

    def _fired(self, table: Table) -> list[list[int]]:
        return [
            [rule for rule in each if rule < self.n_deciding_] for each in super()._fired(table)
        ]

    def _basis_without_rules(self, table: Table) -> NDArray[np.str_]:
        return np.where(self._support(table)[0].any(axis=1), "partial match", "fallback")


def as_shares(votes: Floats, class_shares: Floats) -> Floats:
    """Each row's shares of the vote. Ties go to the larger class; no votes give `class_shares`."""
    total = votes.sum(axis=1, keepdims=True)
    votes = votes + np.where(total > 0, total * _TIE_BREAK, 1.0) * class_shares
    return votes / votes.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


@kernel
def _partial_votes(premises: Ragged, passes: Bools, votes: Floats, sharpness: float) -> Floats:
    """Classes x rows, from `passes`, which is conditions x rows."""
    n_rows = passes.shape[1]
    support = np.zeros((votes.shape[1], n_rows))
    held = np.empty(n_rows, np.uint32)
    factors = np.empty(len(passes) + 1)
    for rule in range(len(votes)):
        start, stop = premises.offsets[rule], premises.offsets[rule + 1]
        held[:] = 0
        for item in range(start, stop):
            passing = passes[premises.items[item]]
            for row in range(n_rows):
                held[row] += passing[row]
        for n_held in range(stop - start + 1):
            factors[n_held] = (n_held / (stop - start)) ** sharpness
        for k in range(votes.shape[1]):
            if votes[rule, k]:
                for row in range(n_rows):
                    support[k, row] += votes[rule, k] * factors[held[row]]
    return support
