"""Every minimal rule: the rules that the reducts of single rows give."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from incomplete.approximation.crisp import Concepts
from incomplete.errors import LimitError, check_number, counted
from incomplete.kernels import Bools, Floats, Ragged
from incomplete.kernels.bitset import pack, unpack
from incomplete.kernels.hitting import TooMany, minimal_hitting_sets
from incomplete.relations import Relation
from incomplete.relations.names import as_crisp
from incomplete.relations.neighbourhoods import Neighbourhoods
from incomplete.rules.blocks import Blocks, Is
from incomplete.rules.goals import goals_of, informative_rows
from incomplete.rules.voting import Induced, VotingModel
from incomplete.ruleset import Between, Condition, OneOf
from incomplete.ruleset.matching import count_matches
from incomplete.table import Table, Target
from incomplete.table.cuts import Method
from incomplete.table.discretisation import cuts_of, discretise

# Limits on rules, and on work in words visited: about a second, and about a minute.
_QUICK = (100_000, 2**30)
_PATIENT = (2_000_000, 2**36)

Aim = tuple[Bools, Bools, Bools]  # the classes concluded, the rows to describe, those to shut out
Found = list[tuple[Bools, Ragged]]  # for each conclusion, its rules as lists of values


class ReductRuleClassifier(VotingModel):
    """All the rules from which no condition can be dropped, voting as in LERS.

    A rule is kept if every row that passes its conditions has its class, and some row has its
    values. Under tolerance these are Kryszkiewicz's optimal certain rules, which hold however the
    gaps are filled; under similarity they are Stefanowski and Tsoukias's minimal rules.

    Parameters
    ----------
    relation : a crisp Relation, or its name
    rules : "auto", "certain", "possible", a number, or "generalised"
        As in `LEM2Classifier`. A generalised rule concludes one of several classes, for the rows
        that are not certain.
    max_length : int, None or "auto"
        The most conditions in a rule. There can be exponentially many rules: "auto" takes all if
        that is quick and gives at most 100,000, and otherwise all up to the greatest length for
        which that holds, which `rules_.notes` states. Other settings stop with `LimitError` at
        2,000,000 rules or about a minute of search.
    min_support : int
        The fewest rows that must have a rule's values.
    discretiser : "mdl", "quantile" or "width"
        How numeric columns are cut into intervals; the last two give `n_bins` of them.
    specificity, sharpness
        As in `LEM2Classifier`.

    >>> import pandas as pd
    >>> X = pd.DataFrame({"size": ["s", "s", "l"], "ink": ["red", None, "blue"]})
    >>> for rule in ReductRuleClassifier("tolerance").fit(X, ["keep", "keep", "sell"]).rules_:
    ...     print(rule)
    IF size = s THEN class = keep
    IF ink = red THEN class = keep
    IF size = l THEN class = sell

    Kryszkiewicz (1998), Rough set approach to incomplete information systems.
    """

    def __init__(
        self,
        relation: Relation | str = "similarity",
        rules: str | float = "auto",
        max_length: int | str | None = "auto",
        min_support: int = 1,
        discretiser: Method = "mdl",
        n_bins: int = 5,
        specificity: bool = False,
        sharpness: float = 4,
    ):
        self.relation = relation
        self.rules = rules
        self.max_length = max_length
        self.min_support = min_support
        self.discretiser = discretiser
        self.n_bins = n_bins
        self.specificity = specificity
        self.sharpness = sharpness

    def _induce(self, table: Table, target: Target) -> Induced:
        relation = self._checked_relation()
        kept, notes = informative_rows(table, relation)
        classes = target.take(kept)
        cuts = cuts_of(table, self.discretiser, self.n_bins, target.codes)
        binned = discretise(table, cuts).take(kept)
        blocks = Blocks(binned, relation.on_attributes(binned, classes.codes), bounds=False)
        concepts = Concepts(Neighbourhoods(relation, binned, blocks.parts), classes)
        if self.rules == "generalised":
            aims = _generalised_aims(concepts)
        else:
            aims = _class_aims(concepts, goals_of(self.rules, concepts, binned, classes, notes))
        found = self._search(_Search(blocks, aims, self.min_support), notes)

        premises = Ragged.from_lengths(
            np.concatenate([np.zeros(0, np.int64), *(rules.lengths for _, rules in found)]),
            np.concatenate([np.zeros(0, np.int32), *(rules.items for _, rules in found)]),
        )
        in_column_order = premises.items[np.lexsort((premises.items, premises.owners))]
        conclusions = np.array([each for each, _ in found], bool).reshape(-1, target.n_classes)
        return Induced(
            [_condition(blocks, value, cuts) for value in range(len(blocks.values.sizes))],
            Ragged(premises.offsets, in_column_order),
            conclusions.repeat([rules.size for _, rules in found], axis=0),
            np.vstack([np.zeros((0, target.n_classes)), *_matched(found, blocks, classes)]),
            relation,
            f"all minimal rules under {relation!r}",
            notes,
        )

    def _checked_relation(self) -> Relation:
        check_number("min_support", self.min_support, 1, whole=True)
        if self.max_length not in (None, "auto"):
            check_number("max_length", self.max_length, 1, whole=True)
        relation = as_crisp(self.relation, type(self).__name__)
        relation.check_monotone()
        return relation

    def _search(self, search: _Search, notes: list[str]) -> Found:
        if not isinstance(self.max_length, str):
            try:
                return search(self.max_length, *_PATIENT)
            except TooMany:
                raise LimitError(
                    f"There are too many minimal rules: the limit is {_PATIENT[0]:,}, or about a "
                    "minute of search. Lower max_length, or raise min_support."
                ) from None
        try:
            return search(None, *_QUICK)
        except TooMany:
            found = search(1, *_PATIENT)
        for length in count(2):
            try:
                found = search(length, *_QUICK)
            except TooMany:
                most = counted(length - 1, "condition")
                notes.append(f"These are the rules of up to {most}; longer ones are too many.")
                break
        return found


def _class_aims(concepts: Concepts, goals: Bools) -> list[Aim]:
    each_class = np.eye(goals.shape[1], dtype=np.bool_)
    return list(
        zip(each_class, (goals & concepts.members).T, ~(goals | concepts.members).T, strict=True)
    )


def _generalised_aims(concepts: Concepts) -> list[Aim]:
    decisions, decision_of = np.unique(concepts.reached, axis=0, return_inverse=True)
    return [
        (classes, decision_of.ravel() == d, np.asarray(~concepts.members[:, classes].any(axis=1)))
        for d, classes in enumerate(decisions)
    ]


class _Search:
    """A rule is a minimal set of values that shuts out every row outside its aim."""

    def __init__(self, blocks: Blocks, aims: list[Aim], least: int):
        values = blocks.values
        self._passes = unpack(values.rows, blocks.table.n_rows)
        self._has = self._passes.copy()
        for v in np.flatnonzero(~values.is_gap):
            self._has[v] = blocks.parts[values.columns[v]].symbols == values.symbols[v]
        self._aims, self._least = aims, least

    def __call__(self, max_length: int | None, most_rules: int, most_work: int) -> Found:
        found = []
        for classes, supporters, outsiders in self._aims:
            rules, work = minimal_hitting_sets(
                ~self._passes[:, outsiders],
                self._has[:, supporters],
                max_size=max_length,
                min_support=self._least,
                most_sets=most_rules,
                most_work=most_work,
            )
            most_rules, most_work = most_rules - rules.size, most_work - work
            found.append((classes, rules))
        return found


def _matched(found: Found, blocks: Blocks, target: Target) -> Iterator[Floats]:
    """For each conclusion, rules x classes: the rows that pass."""
    for _, rules in found:
        matched = np.zeros((rules.size, target.n_classes))
        nothing = Ragged(np.zeros(rules.size + 1, np.int64), np.zeros(0, np.int32))
        for k in range(target.n_classes):
            rows, values = pack(target.codes == k), blocks.values.rows
            matched[:, k] = count_matches(rules, values, nothing, values, rows)[:, 0]
        yield matched


def _condition(blocks: Blocks, value: int, cuts: dict[Any, tuple[Any, ...]]) -> Condition:
    """The test for a value, with a bin turned back into an interval."""
    condition = blocks.condition([Is((value,))])
    if not (isinstance(condition, OneOf) and condition.column in cuts):
        return condition
    attribute, _ = blocks.table.column(condition.column)
    bins = np.flatnonzero(condition.holds(attribute))
    ends = (None, *cuts[condition.column], None)
    return Between(condition.column, ends[bins[0]], ends[bins[-1] + 1])
