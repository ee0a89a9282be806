"""The 4ft-Miner search."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from incomplete.associations.counting import batches
from incomplete.associations.guha.cedents import NARROWING, Side
from incomplete.associations.guha.deciding import decide, least_a
from incomplete.associations.guha.literals import Cedent, Literals, LiteralTable
from incomplete.associations.guha.quantifiers import Own, Quantifier
from incomplete.associations.guha.result import Found, GuhaRules, assemble
from incomplete.associations.guha.tables import Ninefold
from incomplete.associations.options import MAX_RULES, check_rule_count, encode_columns
from incomplete.errors import InputError, LimitError, check_choice, check_number
from incomplete.io.options import as_list
from incomplete.kernels import Bits, Bools, Codes, Ints
from incomplete.ruleset.matching import every_row
from incomplete.table import as_frame

MOST_TESTS = 500_000_000  # pairs of an antecedent and a succedent
_PAIRS_AT_ONCE = 2**17
_SUCCEDENT_WORDS = 2**22


def guha_rules(
    X: Any,
    antecedent: Any = None,
    succedent: Any = None,
    quantifiers: Sequence[Quantifier | Callable[..., Any]] = (),
    max_length: int = 3,
    gaps: Literal["deleting", "secured", "optimistic"] = "deleting",
    *,
    condition: Any = None,
    n_bins: int | None = 5,
    max_rules: int = MAX_RULES,
) -> GuhaRules:
    """Every rule whose four-fold table passes all the quantifiers, the highest lift first.

    A literal on a missing cell is unknown. "deleting" leaves out the rows where either side is
    unknown. A "secured" rule holds however those rows turn out, and an "optimistic" one holds for
    at least one outcome. A literal on a not-applicable cell is false, and so is its negation.

    Parameters
    ----------
    antecedent, succedent : list of column names and `Literals`, or a `Cedent`
        The succedent is by default the last column, and has one literal. The antecedent is by
        default every other column, and has up to `max_length`. No rule uses a column twice.
    quantifiers : list of `Quantifier`
        A function of the arrays a, b, c and d will do too. Only `Base` prunes the search.
    condition : as for the succedent
        Each rule is then judged on the rows where one condition is known to hold.
    n_bins : int or None
        A numeric column with more values than this is cut into bins of equal frequency.
    max_rules : int
        A search that would return more rules raises `LimitError`.

    Examples
    --------
    >>> import pandas as pd
    >>> from incomplete.associations import AboveAverage, Base
    >>> X = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain", None], "go": [1, 1, 0, 0, 1]})
    >>> guha_rules(X, ["sky"], ["go"], [AboveAverage(0.5), Base(2)], gaps="secured")
    2 rules: AboveAverage(p=0.5), Base(count=2), secured
    1. IF sky = sun THEN go = 1
       a 2, b 0, c 1, d 2, confidence 1, lift 1.67
    2. IF sky = rain THEN go = 0
       a 2, b 1, c 0, d 2, confidence 0.667, lift 1.67

    References
    ----------
    Hajek and Havranek (1978), Mechanizing Hypothesis Formation. Burian, The AA quantifier.
    """
    check_choice("gaps", gaps, ("deleting", "secured", "optimistic"))
    check_number("max_length", max_length, 1, whole=True)
    check_number("max_rules", max_rules, 1, whole=True)
    tests = _as_quantifiers(quantifiers)
    frame = as_frame(X)
    thens = _as_cedent(frame.columns[-1:] if succedent is None else succedent, 1)
    givens = _as_cedent(condition, 1)
    if antecedent is None:
        taken = {each.column for each in (*thens.literals, *givens.literals)}
        antecedent = [name for name in frame.columns if name not in taken]
    cedents = _as_cedent(antecedent, max_length), thens, givens
    if not cedents[0].literals or not thens.literals:
        raise InputError("The antecedent and the succedent each need at least one column.")
    table = encode_columns(frame, (each.column for cedent in cedents for each in cedent.literals))
    sides = [Side(each, LiteralTable(table, list(each.literals), n_bins)) for each in cedents]
    miner = _Miner(sides[0], sides[1], sides[2], tests, gaps, max_rules)
    miner.run(every_row(table.n_rows))
    return assemble(miner.found, sides, tests, f"{', '.join(map(repr, tests))}, {gaps}")


def _as_quantifiers(quantifiers: Any) -> list[Quantifier]:
    tests = as_list(quantifiers)
    if not tests or not all(callable(each) and not isinstance(each, type) for each in tests):
        raise InputError("Give a list of quantifiers, such as [AboveAverage(0.5), Base(20)].")
    return [each if isinstance(each, Quantifier) else Own(each) for each in tests]


def _as_cedent(given: Any, max_length: int) -> Cedent:
    cedent = given if isinstance(given, Cedent) else Cedent(given, max_length)
    listed = as_list(cedent.literals)
    literals = [each if isinstance(each, Literals) else Literals(each) for each in listed]
    return replace(cedent, literals=literals)


class _Succedents(NamedTuple):
    """Some succedents under one condition. Each array of rows starts with the condition's own."""

    condition: Codes
    cedents: Codes
    sure: Bits
    possible: Bits


class _Miner:
    def __init__(
        self, ifs: Side, thens: Side, givens: Side, tests: list[Quantifier], gaps: str, most: int
    ) -> None:
        self.ifs, self.thens, self.givens = ifs, thens, givens
        self.tests, self.max_rules, self.base = tests, most, least_a(tests)
        self.has_gaps = ifs.has_gaps or thens.has_gaps
        self.gaps = gaps if self.has_gaps else "deleting"
        self.hopeful = self.gaps == "optimistic"  # whether unknown rows count towards Base
        self.found: list[Found] = []
        self.n_rules = self.n_tests = 0

    def run(self, every: Bits) -> None:
        for condition, within in self._conditions(every):
            for cedents in self.thens.frequent(within, self.base, self.hopeful):
                cedents = cedents[self._apart(self.thens, cedents, self.givens, condition)[:, 0]]
                for some in batches(len(cedents), len(every), _SUCCEDENT_WORDS):
                    sure, possible = (
                        np.vstack([within, self.thens.rows(cedents[some], possibly) & within])
                        for possibly in (False, True)
                    )
                    if len(sure) > 1:
                        succedents = _Succedents(condition, cedents[some], sure, possible)
                        self.ifs.grow(partial(self._examine, succedents))

    def _conditions(self, every: Bits) -> Iterator[tuple[Codes, Bits]]:
        if not self.givens.cedent.literals:
            yield np.empty((1, 0), np.int32), every
        for cedents in self.givens.frequent(every, max(1, self.base), possibly=False):
            for condition in cedents[:, None]:
                yield condition, self.givens.rows(condition, possibly=False)[0]

    def _examine(self, succedents: _Succedents, antecedents: Codes) -> Bools:
        """Test some antecedents against the succedents, and tell which may yet reach Base."""
        alive = self._apart(self.ifs, antecedents, self.givens, succedents.condition)[:, 0]
        if len(succedents.cedents) > 1:  # one count may spare many
            alive &= (
                self.ifs.count(antecedents, succedents.sure[:1], self.hopeful)[:, 0] >= self.base
            )
        chosen = np.flatnonzero(alive)
        self.n_tests += len(chosen) * len(succedents.cedents)
        if self.n_tests > MOST_TESTS:
            raise LimitError(f"The search passes the limit of {MOST_TESTS:,} tests. {NARROWING}")
        for some in batches(len(chosen), len(succedents.sure), _PAIRS_AT_ONCE):
            alive[chosen[some]] = self._test(succedents, antecedents[chosen[some]])
        return alive

    def _test(self, succedents: _Succedents, antecedents: Codes) -> Bools:
        counts = self._count(succedents, antecedents)
        pairs = counts[3 if self.hopeful else 0][:, 1:] >= self.base
        pairs &= self._apart(self.ifs, antecedents, self.thens, succedents.cedents)
        if antecedents.shape[1] >= self.ifs.cedent.min_length:
            ifs, thens = np.nonzero(pairs)
            rules, tables = decide(_ninefold(counts, succedents, ifs, thens), self.tests, self.gaps)
            self.n_rules += len(rules)
            check_rule_count(self.n_rules, self.max_rules, f"Tighten a quantifier. {NARROWING}")
            sides = antecedents[ifs[rules]], succedents.cedents[thens[rules]]
            self.found.append(Found(*sides, succedents.condition.repeat(len(rules), 0), tables))
        return np.asarray(pairs.any(axis=1))

    def _count(self, succedents: _Succedents, antecedents: Codes) -> list[Ints]:
        """Antecedents x succedents: both sure, sure-possible, possible-sure, both possible."""
        targets = [succedents.sure, succedents.possible][: 1 + self.thens.has_gaps]
        counts = [
            [self.ifs.count(antecedents, rows, possibly) for rows in targets]
            for possibly in (False, True)[: 1 + self.ifs.has_gaps]
        ]
        return [counts[0][0], counts[0][-1], counts[-1][0], counts[-1][-1]]

    @staticmethod
    def _apart(first: Side, some: Codes, second: Side, others: Codes) -> Bools:
        """Some x others: whether two cedents share no column."""
        apart = np.ones((len(some), len(others)), np.bool_)
        for mine in first.literals.columns[some].T:
            for theirs in second.literals.columns[others].T:
                apart &= mine[:, None] != theirs
        return apart


def _ninefold(counts: list[Ints], succedents: _Succedents, ifs: Ints, thens: Ints) -> Ninefold:
    """The cells, as differences of the counts of rows that are true, possible, or anything."""
    sure, possible = (
        np.bitwise_count(rows).sum(axis=1, dtype=np.int64)
        for rows in (succedents.sure, succedents.possible)
    )
    true_true, true_may, may_true, may_may = (each[ifs, thens + 1] for each in counts)
    reached = np.array([
        [true_true, true_may, counts[0][ifs, 0]],
        [may_true, may_may, counts[2][ifs, 0]],
        [sure[thens + 1], possible[thens + 1], np.full(len(ifs), sure[0])],
    ])  # fmt: skip
    return Ninefold(*np.diff(np.diff(reached, axis=0, prepend=0), axis=1, prepend=0).reshape(9, -1))
