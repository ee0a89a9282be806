"""How far each rule can be trusted: on what cells it rests, and whether it comes up again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from incomplete.kernels import Ints
from incomplete.ruleset import Between, Condition, RuleSet
from incomplete.ruleset.matching import add_votes, count_matches, every_row, row_chunks, sure_blocks
from incomplete.table import encode

MOST_TRACKED = 500  # rules of one run, those that match most rows first

Sightings = dict[str, list[list[float]]]
"""By signature, for each rule: the held-out rows that it matched and got right, then its cuts."""


def rules_of(model: Any) -> RuleSet | None:
    rules = getattr(model, "rules_", None)
    return rules if isinstance(rules, RuleSet) else None


def observe(rules: RuleSet, X_test: pd.DataFrame, y_test: pd.Series) -> dict[str, Any]:
    """What one fold shows of its rules."""
    table, outcomes = encode(X_test), encode(y_test.to_frame())
    tested, premises = rules.side(rules.premises)
    concluded, conclusions = rules.side(rules.conclusions)
    real = premises.take(np.flatnonzero(premises.lengths))  # a default rule matches anything
    counts, matched = np.zeros((len(rules), 2), np.int64), 0
    for rows in row_chunks(table.n_rows, len(tested) + len(concluded), len(premises.items)):
        blocks, everyone = sure_blocks(tested, table.take(rows)), every_row(rows.stop - rows.start)
        truths = sure_blocks(concluded, outcomes.take(rows))
        counts += count_matches(premises, blocks, conclusions, truths, everyone)
        no_votes = np.empty((real.size, 0)), np.empty((table.n_rows, 0))
        matched += np.bitwise_count(add_votes(real, blocks, everyone, *no_votes)).sum()
    tracked = np.argsort(-counts[:, 0], kind="stable")[:MOST_TRACKED]
    sightings: Sightings = {}
    for (signature, cuts), count in zip(outlines(rules, tracked), counts[tracked], strict=True):
        sightings.setdefault(signature, []).append([*count.tolist(), *cuts])
    return {"rules": len(rules), "matched": float(matched / table.n_rows), "sightings": sightings}


def outlines(rules: RuleSet, positions: Ints) -> Iterator[tuple[str, list[float]]]:
    """Each rule's signature, which ignores its cuts as they move between folds, and those cuts."""
    sides = rules.premises.take(positions), rules.conclusions.take(positions)
    used = np.unique(np.concatenate([side.items for side in sides])).tolist()
    parts = {each: (_shape(rules.conditions[each]), _cuts(rules.conditions[each])) for each in used}
    for r in range(len(positions)):
        premise, conclusion = (dict(sorted(parts[c] for c in s.at(r).tolist())) for s in sides)
        signature = sha256(repr([list(premise), list(conclusion)]).encode()).hexdigest()[:12]
        yield signature, [cut for cuts in premise.values() for cut in cuts]


def _cuts(condition: Condition) -> list[float]:
    """A range's ends as numbers: an ordinal one by its rank, and a time by its ticks."""
    if not isinstance(condition, Between):
        return []
    ends = [end for end in (condition.low, condition.high) if end is not None]
    if condition.order:
        ends = list(map(condition.order.index, ends))
    return [float(end if isinstance(end, Real) else getattr(end, "value", 0)) for end in ends]


def _nearest(seen: list[list[float]], cuts: list[float]) -> list[float]:
    """The counts of the one among a fold's rules of a signature whose cuts are nearest."""
    apart = np.abs(np.array(seen)[:, 2:] - cuts)
    return seen[int((apart / np.maximum(apart.max(axis=0), 1e-300)).sum(axis=1).argmin())][:2]


def _shape(condition: Condition) -> str:
    if isinstance(condition, Between):
        return f"{condition.column} {condition.low is None} {condition.high is None}"
    return str(condition if len(condition.columns) == 1 else condition.columns)


def weigh(
    rules: RuleSet,
    X: pd.DataFrame,
    treated: pd.DataFrame,
    y: pd.Series,
    folds: Sequence[Sightings],
    treatments: Sequence[set[str]],
) -> RuleSet:
    """`rules` with their counts on `X`, and what the `folds` and all `treatments` saw of them."""
    as_given = treated.copy()
    originals = {str(name): column for name, column in X.items()}
    for position, name in enumerate(treated.columns):
        if str(name) in originals:
            as_given.isetitem(position, originals[str(name)].array)
    counted = rules.score(as_given, y)
    found, held_out = [], np.zeros((len(rules), 2))
    for r, (signature, cuts) in enumerate(outlines(rules, np.arange(len(rules)))):
        found.append(signature)
        for fold in folds:
            if signature in fold:
                held_out[r] += _nearest(fold[signature], cuts)
    measures = counted.measures.assign(
        through_filled=rules.score(treated, y).measures["sure"] - counted.measures["sure"],
        held_out_rows=held_out[:, 0].astype(np.int64),
        held_out_precision=held_out[:, 1] / np.where(held_out[:, 0], held_out[:, 0], np.nan),
        folds=[np.mean([each in fold for fold in folds]) for each in found],
        treatments=[np.mean([each in seen for seen in treatments]) for each in found],
    )
    return replace(counted, measures=measures)
