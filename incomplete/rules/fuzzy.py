"""Rules that hold by degrees, each with a credibility."""

import warnings
from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from incomplete.errors import DataWarning, InputError, check_choice, check_number
from incomplete.kernels import Bools, Floats, Ints, Ragged, kernel
from incomplete.relations import Relation
from incomplete.relations.cells import symbol_codes
from incomplete.relations.names import as_relation
from incomplete.rules.credibility import Premise, Supports
from incomplete.rules.fuzzy_growing import grown
from incomplete.rules.fuzzy_shortening import (
    all_minimal,
    check_exhaustive,
    reachable_threshold,
    shortened,
)
from incomplete.rules.model import RuleModel
from incomplete.ruleset import IsGap, IsTerm, OneOf, RuleSet
from incomplete.table import Attribute, Table
from incomplete.table.gaps import N_GAP_CODES, NOT_APPLICABLE
from incomplete.table.terms import Term, TermChoice, terms_of

_ROWS_AT_ONCE = 2**11  # so that their degrees stay in the processor's cache
_TIE_BREAK = 1e-9
_ROUNDING = 1e-13
_MOST_TRIED = 32  # values along a column's slopes that `explain` puts in a gap


class FuzzyRuleClassifier(RuleModel):
    """Rules such as `IF age is high AND smokes = yes THEN ill`, which rows meet by degrees.

    A row's support s for a rule is the product of its degrees in the conditions. A number meets a
    term by its membership, and a missing number by 1/2. Any other cell meets `a = v` as far as the
    relation relates the two: by default a gap scores 1/V in a column of V values.

    A class scores the largest support x credibility among its rules, and the highest score wins.
    Ties go to the rule that covers more of its class. A row that meets no rule on any known cell
    gets the largest class.

    Parameters
    ----------
    relation : a graded relation, or its name
    credibility : "mean" or "product"
        "product" is the published one: the product over the rows of 1 - s + s x lower, where lower
        is the row's degree in the class's lower approximation on the rule's columns. One sure
        counter-example makes it 0, and it shrinks as the table grows. "mean" is our size-free form:
        the share of all support that comes from the class.
    min_credibility : number from 0 to 1, or None
        The threshold. None adapts it to each class. For "mean" it is the class's share of the rows,
        and at least 1/2; for "product", what nine in ten of the class's own rows reach, up to 0.9.
    search : "greedy" or "all"
        "greedy" grows rules by covering for "mean", and for "product" drops conditions from each
        row's known values. "all" lists every minimal rule, which takes exponential time.
    terms : "mdl", "quantile", "cmeans" or dict
    n_terms : int
        The terms of numeric columns: see `Fuzzifier`.
    max_length : int or None
        The most conditions in a rule.

    >>> X = pd.DataFrame({"age": [20, 25, 30, None, 60, 65, 70]})
    >>> model = FuzzyRuleClassifier().fit(X, ["well"] * 4 + ["ill"] * 3)
    >>> print(model.rules_[0])
    IF age is low THEN class = well

    Stefanowski and Tsoukiàs (2001), Incomplete information tables and rough classification. Its
    formulas are reconstructed, and it has no fuzzy terms.
    """

    class_shares_: Floats
    met_by_: Ragged  # for each `a = v` of `rules_.conditions`, the codes that meet it
    met_degrees_: Floats  # beside `met_by_.items`

    def __init__(
        self,
        relation: Relation | str = "fuzzy-similarity",
        *,
        credibility: Literal["mean", "product"] = "mean",
        min_credibility: float | None = None,
        search: Literal["greedy", "all"] = "greedy",
        terms: TermChoice = "mdl",
        n_terms: int = 3,
        max_length: int | None = None,
    ) -> None:
        self.relation = relation
        self.credibility = credibility
        self.min_credibility = min_credibility
        self.search = search
        self.terms = terms
        self.n_terms = n_terms
        self.max_length = max_length

    def fit(self, X: Any, y: Any) -> Self:
        """Induce the rules. Rows without a class are left out."""
        relation = self._check_options()
        table, target = self._encode_labelled(X, y)
        terms = terms_of(table, self.terms, self.n_terms, target.codes)
        supports = Supports(table, target, relation, terms)
        self.class_shares_ = target.sizes / target.sizes.sum()
        found = list(dict.fromkeys((tuple(sorted(each)), k) for each, k in self._induce(supports)))
        if not found and target.n_classes > 1:
            message = "No rule is credible enough, so every row will get the largest class."
            warnings.warn(message, DataWarning, stacklevel=2)
        rules = self._as_rules(supports, found, f"fuzzy rules under {relation!r}")
        self.rules_ = rules.count_rows(table, target.as_table())
        self._keep_degrees(supports)
        return self

    def degrees(self, X: Any) -> pd.DataFrame:
        """Rows x rules: how far each row supports each rule."""
        table = self._encode_new(X)
        premises = self.rules_.premises
        degrees = np.ones((premises.size, table.n_rows))
        for rows, meets, _ in self._meetings(table):
            for rule, c in zip(premises.owners.tolist(), premises.items.tolist(), strict=True):
                degrees[rule, rows] *= meets[c]
        return pd.DataFrame(degrees.T, table.index, self.rules_.measures.index)

    def scores(self, X: Any) -> pd.DataFrame:
        """Rows x classes: the largest support x credibility among the class's rules."""
        table = self._encode_new(X)
        return pd.DataFrame(self._best_rules(table)[0], table.index, self.classes_)

    def _check_options(self) -> Relation:
        check_choice("credibility", self.credibility, ["mean", "product"])
        check_choice("search", self.search, ["greedy", "all"])
        if self.min_credibility is not None:
            check_number("min_credibility", self.min_credibility, 0, 1)
        if self.max_length is not None:
            check_number("max_length", self.max_length, 1, whole=True)
        relation = as_relation(self.relation)
        if not relation.graded:
            raise InputError(
                f"Fuzzy rules need a graded relation, and {relation!r} is crisp. Use "
                "FuzzySimilarity, or LEM2Classifier."
            )
        return relation

    def _induce(self, supports: Supports) -> Iterator[tuple[Premise, int]]:
        n_attributes = supports.table.n_attributes
        max_length = min(self.max_length or n_attributes, n_attributes)
        if self.search == "all":
            check_exhaustive(supports, max_length)
        for k in range(len(self.classes_)):
            least = self._threshold(supports, k) * (1 - _ROUNDING)

            def credible(premise: Premise, k: int = k, least: float = least) -> bool:
                value = self._credibility(supports, premise, k, least)
                return value >= least and value > 0

            if self.search == "all":
                premises = all_minimal(supports, k, credible, max_length)
            elif self.credibility == "product":
                premises = shortened(supports, k, credible, max_length)
            else:
                premises = grown(supports, k, least, max_length, self.min_credibility is not None)
            yield from ((premise, k) for premise in premises)

    def _threshold(self, supports: Supports, k: int) -> float:
        if self.min_credibility is not None:
            return self.min_credibility
        if self.credibility == "mean":
            return max(0.5, float(self.class_shares_[k]))
        return reachable_threshold(supports, k)

    def _credibility(self, supports: Supports, premise: Premise, k: int, least: float = 0) -> float:
        if self.credibility == "mean":
            return supports.mean_credibility(premise, k)
        return supports.product_credibility(premise, k, least)

    def _as_rules(
        self, supports: Supports, found: list[tuple[Premise, int]], title: str
    ) -> RuleSet:
        target = supports.target
        own = [supports.of(premise)[target.codes == k].sum() for premise, k in found]
        measures = {
            "credibility": np.array([self._credibility(supports, *rule) for rule in found]),
            "strength": np.array(own),
            "relative_support": own / target.sizes[[k for _, k in found]],
        }
        used = [supports.conditions[c] for c in sorted({c for each, _ in found for c in each})]
        legend = [
            f"{each.column} is {Term(each.term, each.corners)}"
            for each in used
            if isinstance(each, IsTerm)
        ]
        rules = RuleSet.from_rules(
            ([supports.conditions[c] for c in premise] for premise, _ in found),
            ([OneOf(target.name, (target.labels[k],))] for _, k in found),
            measures,
            title=title,
            shown=("credibility", "strength"),
            notes=("The rule with the largest degree x credibility decides.", *legend),
        )
        return rules.sort("strength").renumber()

    def _keep_degrees(self, supports: Supports) -> None:
        positions = {condition: c for c, condition in enumerate(supports.conditions)}
        met_by: list[list[int]] = []
        degrees = [np.zeros(0)]
        for condition in self.rules_.conditions:
            if not isinstance(condition, OneOf) or condition not in positions:
                met_by.append([])
                continue
            codes = symbol_codes(supports.table.column(condition.columns[0])[0])
            by_code = supports.by_symbol(positions[condition])[: len(codes)]
            met_by.append(codes[by_code > 0].tolist())
            degrees.append(by_code[by_code > 0])
        self.met_by_, self.met_degrees_ = Ragged.from_lists(met_by), np.concatenate(degrees)

    def _by_code(self, c: int, attribute: Attribute) -> Floats:
        """How far each code meets one of `rules_.conditions`. An unseen category meets none."""
        condition, by_code = self.rules_.conditions[c], np.zeros(attribute.n_levels + N_GAP_CODES)
        if isinstance(condition, IsTerm):
            return Term(condition.term, condition.corners).degrees(
                attribute, symbol_codes(attribute)
            )
        if isinstance(condition, IsGap):
            by_code[NOT_APPLICABLE] = 1
        by_code[self.met_by_.at(c)] = self.met_degrees_[slice(*self.met_by_.offsets[c : c + 2])]
        return by_code

    def _meetings(self, table: Table) -> Iterator[tuple[slice, Floats, Bools]]:
        """For each run of rows, conditions x rows: the degree, and whether the cell is known."""
        conditions, used = self.rules_.conditions, np.unique(self.rules_.premises.items).tolist()
        columns = {c: table.position(conditions[c].columns[0]) for c in used}
        by_code = {c: self._by_code(c, table.attributes[columns[c]]) for c in used}
        for start in range(0, table.n_rows, _ROWS_AT_ONCE):
            rows = slice(start, min(start + _ROWS_AT_ONCE, table.n_rows))
            meets = np.zeros((len(conditions), rows.stop - start))
            known = np.zeros(meets.shape, np.bool_)
            for c, a in columns.items():
                meets[c], known[c] = by_code[c].take(table.codes[a, rows]), ~table.missing[a, rows]
            yield rows, meets, known

    def _best_rules(self, table: Table) -> tuple[Floats, Ints]:
        """Rows x classes: the score, and the rule that gives it. A row that falls back has -1."""
        rules, labels = self.rules_, self.classes_.tolist()
        credibility = rules.measures["credibility"].to_numpy(np.float64)
        ranking = self._with_tie_break(credibility, np.arange(len(rules)))
        concluded = [labels.index(rules.conditions[c].values[0]) for c in rules.conclusions.items]
        classes = np.array(concluded, np.int64)
        supports = np.zeros((table.n_rows, len(labels)))
        winners, informed = np.full(supports.shape, -1), np.zeros(table.n_rows, np.bool_)
        for rows, meets, known in self._meetings(table):
            found = (supports[rows], winners[rows], informed[rows])
            _find_best(rules.premises, classes, ranking, meets, known, *found)
        scores = supports * np.append(credibility, 0.0)[winners]
        return scores, np.where((scores > 0) & informed[:, None], winners, -1)

    def _with_tie_break(self, scores: Floats, rules: Ints) -> Floats:
        relative = np.append(self.rules_.measures["relative_support"].to_numpy(), 0.0)
        return scores * (1 + _TIE_BREAK * relative[rules])  # type: ignore[no-any-return]

    def _probabilities(self, table: Table) -> Floats:
        """The scores, with what the best lacks of 1 shared out evenly, scaled to sum to 1."""
        scores, winners = self._best_rules(table)
        scores = self._with_tie_break(scores, winners) * (1 + _ROUNDING * self.class_shares_)
        best = scores.max(axis=1, keepdims=True)
        shares = scores + np.maximum(1 - best, 0) / len(self.classes_)
        shares /= shares.sum(axis=1, keepdims=True)
        # Rounding must not take the lead from a class whose score is tiny.
        shares[np.arange(len(shares)), scores.argmax(axis=1)] *= 1 + _ROUNDING
        return np.where((winners >= 0).any(axis=1, keepdims=True), shares, self.class_shares_)

    def _fired(self, table: Table) -> Ragged:
        """The best rule of each class, the strongest first."""
        scores, winners = self._best_rules(table)
        order = np.argsort(-self._with_tie_break(scores, winners), axis=1, kind="stable")
        ranked = np.take_along_axis(winners, order, axis=1).astype(np.int32)
        return Ragged.from_lengths((ranked >= 0).sum(axis=1), ranked[ranked >= 0])

    def _telling_values(self, position: int) -> Ints:
        """On a term's slope every value differs, so take the slopes' ends and some between."""
        values, attribute = super()._telling_values(position), self.attributes_[position]
        if not attribute.is_numeric or len(values) <= _MOST_TRIED:
            return values
        ends = (np.diff(values, prepend=-2) > 1) | (np.diff(values, append=np.inf) > 1)
        return np.union1d(values[ends], values[:: len(values) // _MOST_TRIED])


@kernel
def _find_best(
    premises: Ragged,
    classes: Ints,
    ranking: Floats,
    meets: Floats,
    known: Bools,
    supports: Floats,
    winners: Ints,
    informed: Bools,
) -> None:
    """For each row and class, the first rule with the most support x `ranking`, and its support.

    A row is `informed` if it supports some rule of which it has a known cell.
    """
    n_rows = len(informed)
    best = np.zeros((supports.shape[1], n_rows))
    support, has_known = np.empty(n_rows), np.empty(n_rows, np.bool_)
    for rule in range(len(classes)):
        support[:], has_known[:] = 1.0, False
        for item in range(premises.offsets[rule], premises.offsets[rule + 1]):
            c = premises.items[item]
            for row in range(n_rows):
                support[row] *= meets[c, row]
                has_known[row] |= known[c, row]
        for row in range(n_rows):
            informed[row] |= has_known[row] & (support[row] > 0)
        k = classes[rule]
        for row in range(n_rows):
            if support[row] * ranking[rule] > best[k, row]:
                best[k, row] = support[row] * ranking[rule]
                supports[row, k], winners[row, k] = support[row], rule
