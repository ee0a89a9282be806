"""Association rules: the confident splits of frequent itemsets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from incomplete.associations.itemsets.baskets import Baskets
from incomplete.associations.itemsets.bounds import Overlaps
from incomplete.associations.itemsets.database import Database, encode_block
from incomplete.associations.itemsets.files import BLOCK_SIZE
from incomplete.associations.itemsets.frequent import (
    Algorithm,
    in_column_order,
    passes_note,
)
from incomplete.associations.itemsets.goal import MAX_ITEMSETS, Goal
from incomplete.associations.itemsets.search import Search, search
from incomplete.associations.itemsets.splitting import Batch, Wanted, confident_splits, overlaps
from incomplete.associations.itemsets.supports import (
    Support,
    join_tallies,
)
from incomplete.associations.lattice import as_ragged
from incomplete.associations.mined import MinedRules
from incomplete.associations.options import MAX_RULES, check_rule_count
from incomplete.errors import check_choice, check_number
from incomplete.io.options import as_list
from incomplete.kernels import Bools
from incomplete.ruleset import Contains

_NARROWING = (
    "Raise min_support or min_confidence, lower max_length, fix the consequent, or keep only "
    "non-redundant rules."
)


@dataclass(frozen=True, eq=False, repr=False)
class AssociationRules(MinedRules):
    """A `RuleSet` that prints support and confidence with the range that the gaps leave open."""

    def matches(self, X: Any, possibly: bool = False) -> pd.DataFrame:
        """As for any `RuleSet`. Rules about baskets take baskets too."""
        return super().matches(self._as_table(X), possibly)

    def score(self, X: Any, y: Any = None) -> Self:
        """As for any `RuleSet`. Rules about baskets take baskets too."""
        return super().score(self._as_table(X), y)

    def _as_table(self, X: Any) -> Any:
        of_baskets = all(isinstance(each, Contains) for each in self.conditions)
        if isinstance(X, pd.DataFrame) or not of_baskets:
            return X
        if not isinstance(baskets := encode_block(X), Baskets):
            return X
        used = np.union1d(self.premises.items, self.conclusions.items)
        marks = baskets.marks([self.conditions[each].columns[0] for each in used] or [None])
        return marks.set_axis(X.index) if isinstance(X, pd.Series) else marks

    def _mined_figures(self, measures: dict[str, Any]) -> str:
        parts = []
        for name in self.shown:
            low, high = measures.get(f"lowest_{name}"), measures.get(f"highest_{name}")
            doubt = "" if low == high else f" ({low:.3g} to {high:.3g})"
            parts.append(f"{name} {measures[name]:.3g}{doubt}")
        return ", ".join(parts)


def association_rules(
    X: Any,
    min_support: float = 0.1,
    min_confidence: float = 0.8,
    support: str | Support = "probabilistic",
    max_length: int | None = None,
    *,
    consequent: Any = None,
    min_length: int = 1,
    max_consequent_length: int | None = 1,
    min_lift: float = 0.0,
    keep: Literal["all", "closed", "maximal", "non-redundant"] = "all",
    n_bins: int | None = 5,
    one_hot: bool = False,
    algorithm: Algorithm = "auto",
    block_size: int = BLOCK_SIZE,
    max_itemsets: int = MAX_ITEMSETS,
    max_rules: int = MAX_RULES,
) -> AssociationRules:
    """Every rule X -> Y with enough support and confidence, the most confident first.

    `support` says what a gap counts for in both measures. Whatever it is, each rule carries the
    lowest and highest support and confidence that any filling of the gaps would give. Lift is the
    confidence divided by the support of Y. Parameters not listed are those of `frequent_itemsets`.

    Parameters
    ----------
    min_length, max_length : int
        The number of conditions in X.
    consequent : name, list of names, or {name: value or values}
        What rules may conclude. Those columns, or items of baskets, then stay out of X.
    max_consequent_length : int or None
        The most items in Y. None tries every split of an itemset.
    keep : {"all", "closed", "maximal", "non-redundant"}
        "closed" and "maximal" speak of X and Y together. A rule is redundant if one with the same
        Y and only a part of X is found too, and is at least as confident.
    max_rules : int
        A search that would return more rules raises `LimitError`.

    Examples
    --------
    >>> X = pd.DataFrame({"a": [1, 1, 1, 0, None, None], "b": [1, 1, None, 0, 1, 0]})
    >>> association_rules(X, 0.4, 0.7, consequent="b")
    1 rule: probabilistic support of at least 0.4, confidence of at least 0.7
    1. IF a = 1 THEN b = 1
       support 0.558 (0.333 to 0.667), confidence 0.744 (0.5 to 1), lift 1.24
    """
    _check(min_confidence, min_lift, min_length, max_length, max_consequent_length, max_rules)
    check_choice("keep", keep, ("all", "closed", "maximal", "non-redundant"))
    longest = max_length + max_consequent_length if max_length and max_consequent_length else None
    goal = Goal.of(support, min_support, longest, max_itemsets)
    found = search(X, goal, n_bins, one_hot, algorithm, block_size)
    lengths = range(min_length, (max_length or goal.max_length) + 1)
    wanted = Wanted(
        *_sides(found.database, consequent),
        float(min_confidence),
        float(min_lift),
        lengths,
        max_consequent_length or goal.max_length,
        keep,
    )
    parts, n_rules = [], 0
    for batch in confident_splits(found, wanted):
        parts.append(batch)
        check_rule_count(n_rules := n_rules + len(batch.lift), max_rules, _NARROWING)
    title = f"{goal}, confidence of at least {wanted.min_confidence:g}"
    return _rule_set(found, parts, title if keep == "all" else f"{title}, {keep}")


def _check(
    min_confidence: float,
    min_lift: float,
    min_length: int,
    max_length: int | None,
    max_consequent_length: int | None,
    max_rules: int,
) -> None:
    check_number("min_confidence", min_confidence, 0, 1)
    check_number("min_lift", min_lift, 0)
    check_number("min_length", min_length, 1, whole=True)
    check_number("max_rules", max_rules, 1, whole=True)
    if max_length is not None:
        check_number("max_length", max_length, min_length, whole=True)
    if max_consequent_length is not None:
        check_number("max_consequent_length", max_consequent_length, 1, whole=True)


def _sides(database: Database, consequent: Any) -> tuple[Bools, Bools]:
    """The items that may be concluded, and those that may be tested."""
    tested = np.ones(len(database.items), np.bool_)
    if consequent is None:
        return tested, tested
    concluded = ~tested
    if not isinstance(consequent, Mapping):
        consequent = dict.fromkeys(as_list(consequent))
    for name, values in consequent.items():
        concluded |= database.select(name, None if values is None else as_list(values))
        tested &= ~database.select(name)
    return concluded, tested


def _rule_set(found: Search, parts: list[Batch], title: str) -> AssociationRules:
    items, support = found.database.items, found.goal.support
    premises = as_ragged([in_column_order(part.premises, items) for part in parts])
    conclusions = as_ragged([in_column_order(part.conclusions, items) for part in parts])
    tallies = join_tallies(support, [part.tallies for part in parts])
    confidence = np.concatenate([[], *(part.confidence for part in parts)])
    lift = np.concatenate([[], *(part.lift for part in parts)])
    # Rounded, so that the order does not hang on the order in which a search added things up.
    order = np.lexsort((-support.share(tallies, items.n_rows).round(10), -confidence.round(10)))
    premises, conclusions = premises.take(order), conclusions.take(order)
    tallies, confidence, lift = tallies[order], confidence[order], lift[order]
    if found.is_ordinary:  # the rows need no second look
        both = tallies[:, 0].round().astype(np.int64)
        premise = (both / confidence).round().astype(np.int64)
        rows = Overlaps(*np.array([premise, both, both, premise, premise, both, both]))
    else:
        rows = overlaps(found.database, premises, conclusions)
    details = support.details(tallies, items.n_rows)
    measures = {
        "support": support.share(tallies, items.n_rows),
        "confidence": confidence,
        "lift": lift,
        **details,
        **rows.measures(items.n_rows),
    }
    shown = ("support", "confidence", "lift", *details)
    notes = tuple(passes_note(found.passes))
    frame = pd.DataFrame(measures, copy=False)
    return AssociationRules(items.conditions, premises, conclusions, frame, title, shown, notes)
