"""LERS voting, for rule sets in which several rules, or none, may match a row."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from incomplete.kernels import Bools, Floats, Ragged
from incomplete.kernels.bitset import unpack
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
    that hold. Ties go to the larger class. `predict_proba` gives shares of the vote.
    """

    specificity: bool
    strengths_: Floats  # rules x classes
    class_shares_: Floats

    def support(self, X: object) -> Floats:
        """Rows x classes: the votes themselves."""
        return self._support(self._encode_new(X))[0]

    def _keep_voters(
        self,
        premises: Sequence[Sequence[Condition]],
        concluded: Bools,
        matched: Floats,
        training: tuple[Table, Target, Relation],
        title: str,
        notes: Sequence[str],
    ) -> None:
        """Keep the rules, strongest first. `concluded` and `matched` are rules x classes."""
        table, target, relation = training
        strengths = matched * concluded
        order = np.argsort(-strengths.sum(axis=1), kind="stable")
        labels = target.classes.astype(object)
        rules = RuleSet.from_rules(
            (premises[rule] for rule in order),
            ([OneOf(target.name, tuple(labels[concluded[rule]]))] for rule in order),
            {
                "strength": strengths.sum(axis=1)[order].astype(np.int64),
                "matched": matched.sum(axis=1)[order].astype(np.int64),
            },
            title=title,
            notes=tuple(notes),
        )
        self._keep_rules(rules.count_rows(table, target.as_table()), table, relation)
        self.strengths_ = strengths[order]
        self.class_shares_ = target.sizes / target.sizes.sum()

    def _probabilities(self, table: Table) -> Floats:
        support, _ = self._support(table)
        total = support.sum(axis=1, keepdims=True)
        support += np.where(total > 0, total * _TIE_BREAK, 1.0) * self.class_shares_
        return support / support.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]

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
            reached = add_votes(premises, blocks, everyone, votes, support[rows])
            complete[rows] = unpack(reached, n_rows)
            if not complete[rows].all():
                # A partial vote is a sum over conditions, so each can vote as a rule of its own.
                shares = np.zeros((len(blocks), votes.shape[1]))
                np.add.at(shares, premises.items, (votes / lengths)[premises.owners])
                singles = Ragged(np.arange(len(blocks) + 1), np.arange(len(blocks), dtype=np.int32))
                add_votes(singles, blocks, everyone & ~reached, shares, support[rows])
        return support, complete

    def _basis_without_rules(self, table: Table) -> NDArray[np.str_]:
        return np.where(self._support(table)[0].any(axis=1), "partial match", "fallback")
