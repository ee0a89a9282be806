"""Fuzzy association rules, after Chan and Au."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from incomplete.associations.fuzzy.memberships import (
    degrees_of,
    joint_degrees,
    memberships_of,
)
from incomplete.associations.lattice import as_ragged
from incomplete.associations.mined import MinedRules
from incomplete.associations.options import MAX_RULES, check_rule_count, encode_columns
from incomplete.errors import InputError, LimitError, check_number
from incomplete.io.options import as_list
from incomplete.kernels import Codes, Floats, Ints
from incomplete.ruleset import Condition, IsTerm, OneOf, Rule
from incomplete.ruleset.ruleset import conjunction
from incomplete.table import Table, encode

if TYPE_CHECKING:
    from incomplete.table.terms import TermChoice

MOST_CELLS = 200_000_000  # pairs of a premise and a conclusion
STRONGEST_EVIDENCE = 30.0  # what an infinite weight counts for in a prediction
_FIGURES = "adjusted_difference", "weight_of_evidence", "degree", "expected"
_NARROWING = "Lower max_length, fix the consequent, or leave out the columns with most values."


@dataclass(frozen=True, eq=False, repr=False)
class FuzzyRules(MinedRules):
    """Rules with an `adjusted_difference`, a `weight_of_evidence` and a `sign` of 1 or -1."""

    def describe(self, rule: Rule) -> str:
        way = "MORE" if rule.measures["sign"] > 0 else "LESS"
        return f"IF {conjunction(rule.premise)} THEN {way} OFTEN {conjunction(rule.conclusion)}"

    def _footnotes(self, n_printed: int) -> list[str]:
        """The usual ones, and what the printed terms mean."""
        from incomplete.table.terms import Term

        printed = self[:n_printed]
        used = [
            self.conditions[c]
            for c in np.union1d(printed.premises.items, printed.conclusions.items)
        ]
        terms = [each for each in used if isinstance(each, IsTerm)]
        legend = [f"{each.column} is {Term(each.term, each.corners)}" for each in terms]
        return [*super()._footnotes(n_printed), *legend]

    def predict(self, X: Any, column: Hashable) -> pd.Series:
        """For each row, the term of `column` with the most evidence, or None if no rule applies.

        A rule's evidence is its weight times the row's membership in its premise.
        """
        about = np.array([each.columns == (column,) for each in self.conditions], np.bool_)
        rules = self[about[self.conclusions.items]]
        if not len(rules):
            raise InputError(f"No rule concludes about column {column!r}.")
        tested, premises = rules.side(rules.premises)
        table = encode_columns(X, (each.columns[0] for each in tested))
        degrees = np.array([degrees_of(each, table) for each in tested])
        terms = np.flatnonzero(about)
        evidence, applied = np.zeros((len(terms), table.n_rows)), np.zeros(table.n_rows, np.bool_)
        weights = rules.measures.weight_of_evidence.clip(-STRONGEST_EVIDENCE, STRONGEST_EVIDENCE)
        for rule, term in enumerate(np.searchsorted(terms, rules.conclusions.items)):
            degree = degrees[premises.at(rule)].min(axis=0)
            evidence[term] += weights.iloc[rule] * degree
            applied |= degree > 0
        labels = np.fromiter((_label(self.conditions[term]) for term in terms), object)
        best = np.where(applied, labels[evidence.argmax(axis=0)], np.array(None))
        return pd.Series(best, table.index, object, column)


def fuzzy_rules(
    X: Any,
    min_difference: float = 1.96,
    max_length: int = 1,
    *,
    consequent: Any = None,
    terms: "TermChoice" = "quantile",  # noqa: UP037
    n_terms: int = 3,
    max_rules: int = MAX_RULES,
) -> FuzzyRules:
    """The pairs of terms that go together more or less often than chance would have it.

    A numeric column has fuzzy terms, and each value of another column is a crisp term. A missing
    cell belongs to every term of its column by 1/2, and a not-applicable one to none. The degree of
    a rule is the sum over rows of the least membership in its terms. The adjusted difference tells
    how many standard errors that is from independence, and the weight of evidence is the natural
    logarithm of P(premise | conclusion) / P(premise | another term of the conclusion's column).

    Parameters
    ----------
    min_difference : float
        A rule's adjusted difference is above this, or below its negative.
    max_length : int
        The most terms in a premise.
    consequent : name or list of names
        The columns that rules may conclude about. They then stay out of premises.
    terms, n_terms
        "quantile", "cmeans", or `{column: {term: corners}}`, and the number of terms to make.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [20, 25, 30, 60, 65, 70, None], "ill": list("nnnyyyy")})
    >>> rules = fuzzy_rules(X, consequent="ill", n_terms=2)
    >>> len(rules), rules.describe(rules[0])
    (4, 'IF age is low THEN MORE OFTEN ill = n')

    References
    ----------
    Chan and Au (1997), Mining fuzzy association rules. The formulas are reconstructed.
    """
    check_number("min_difference", min_difference, 0)
    check_number("max_length", max_length, 1, whole=True)
    check_number("max_rules", max_rules, 1, whole=True)
    table = encode(X)
    by_column = _terms(table, terms, n_terms)
    sizes = np.array([len(each) for each in by_column])
    concluded, tested = sizes > 1, sizes > 1
    if consequent is not None:
        named = np.isin(np.arange(len(sizes)), [table.position(n) for n in as_list(consequent)])
        concluded, tested = concluded & named, tested & ~named
    _check_size(sizes[tested], int(sizes[concluded].sum()), max_length)
    memberships = memberships_of(table, by_column)
    parts, n_rules = [], 0
    premises = _premise_columns(np.flatnonzero(tested).tolist(), max_length)
    others = np.flatnonzero(concluded)
    for columns, degree in joint_degrees(memberships, premises, others):
        parts.append(_rules_of(memberships.starts, columns, others, degree, min_difference))
        n_rules += len(parts[-1].premises)
        check_rule_count(n_rules, max_rules, f"Raise min_difference. {_NARROWING}")
    conditions = tuple(term for column in by_column for term in column)
    title = f"fuzzy, with an adjusted difference beyond {float(min_difference):g}"
    return _rule_set(conditions, parts, title)


class _Part(NamedTuple):
    premises: Codes
    conclusions: Codes
    figures: Floats  # `_FIGURES` x rules


def _rules_of(starts: Ints, columns: Ints, others: Ints, degree: Floats, least: float) -> _Part:
    """The rules whose premises have one term of each of `columns`."""
    sizes = np.diff(starts)
    # Each of the other columns makes a table of its own, with its own margins.
    owner = np.repeat(np.arange(len(others)), sizes[others])
    firsts = np.cumsum(sizes[others]) - sizes[others]
    premise = np.add.reduceat(degree, firsts, axis=1)[:, owner]
    conclusion, total = degree.sum(axis=0), premise.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        expected = premise * conclusion / total
        spread = expected * (1 - premise / total) * (1 - conclusion / total)
        difference = (degree - expected) / np.sqrt(spread)
        kept = (np.abs(difference) > least) & (spread > 1e-12 * expected)
        weight = np.log(degree / conclusion * (total - conclusion) / (premise - degree).clip(0))
    kept &= (others[owner, None] != columns).all(axis=1)
    ifs, thens = np.nonzero(kept)
    terms = np.column_stack(np.unravel_index(ifs, sizes[columns])) + starts[columns]
    thens += (starts[others] - firsts)[owner[thens]]
    figures = np.array([each[kept] for each in (difference, weight, degree, expected)])
    return _Part(terms.astype(np.int32), thens.astype(np.int32)[:, None], figures)


def _rule_set(conditions: tuple[Condition, ...], parts: list[_Part], title: str) -> FuzzyRules:
    figures = np.hstack([np.empty((len(_FIGURES), 0)), *(part.figures for part in parts)])
    signs = np.sign(figures[0]).astype(np.int64)
    measures = pd.DataFrame(dict(zip(_FIGURES, figures, strict=True)) | {"sign": signs})
    premises = as_ragged([part.premises for part in parts])
    conclusions = as_ragged([part.conclusions for part in parts])
    rules = FuzzyRules(conditions, premises, conclusions, measures, title, _FIGURES[:2])
    return rules[np.lexsort((-signs, -np.abs(figures[0]).round(9)))].renumber()


def _terms(table: Table, terms: TermChoice, n_terms: int) -> list[list[Condition]]:
    from incomplete.table.terms import terms_of  # scikit-fuzzy is slow to import

    fuzzy = terms_of(table, terms, n_terms)
    by_column: list[list[Condition]] = []
    for attribute, codes in zip(table.attributes, table.codes, strict=True):
        name = attribute.name
        if name in fuzzy:
            by_column.append([IsTerm(name, term.name, term.corners) for term in fuzzy[name]])
        else:
            seen = np.flatnonzero(np.bincount(codes[codes >= 0]))
            by_column.append([OneOf(name, (attribute.value(code),)) for code in seen.tolist()])
    return by_column


def _check_size(sizes: Ints, n_conclusions: int, max_length: int) -> None:
    premises = np.zeros(min(max_length, len(sizes)) + 1)  # of each length
    premises[0] = 1
    for size in sizes:
        premises[1:] += size * premises[:-1]
    if (n_cells := premises[1:].sum() * n_conclusions) > MOST_CELLS:
        raise LimitError(
            f"There are {n_cells:,.0f} rules to try, and the limit is {MOST_CELLS:,}. {_NARROWING}"
        )


def _premise_columns(tested: list[int], max_length: int) -> Iterator[Ints]:
    for length in range(1, min(max_length, len(tested)) + 1):
        yield from map(np.array, combinations(tested, length))


def _label(term: Any) -> Any:
    return term.term if isinstance(term, IsTerm) else term.values[0]
