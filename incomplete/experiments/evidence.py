"""How far each rule can be trusted: on what cells it rests, and whether it comes up again."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from incomplete.ruleset import Between, Condition, RuleSet

MOST_TRACKED = 500  # rules of one run, those that match most rows first
_MOST_MATCHES = 2**24

Sightings = dict[str, list[int]]
"""For each rule's signature: the held-out rows that it matched, and those that it got right."""


def rules_of(model: Any) -> RuleSet | None:
    rules = getattr(model, "rules_", None)
    return rules if isinstance(rules, RuleSet) else None


def observe(rules: RuleSet, X_test: pd.DataFrame, y_test: pd.Series) -> dict[str, Any]:
    """What one fold shows of its rules."""
    step = 1 + len(X_test) * len(rules) // _MOST_MATCHES
    tests = rules[rules.premises.lengths > 0]
    matched = tests.matches(X_test.iloc[::step]).to_numpy().any(axis=1).mean() if len(tests) else 0
    tracked = rules.score(X_test, y_test)
    if len(tracked) > MOST_TRACKED:
        tracked = tracked.sort("sure")[:MOST_TRACKED]
    sightings: Sightings = {}
    counts = tracked.measures[["sure", "sure_right"]].to_numpy()
    for signature, count in zip(signatures(tracked), counts, strict=True):
        sightings[signature] = (count + sightings.get(signature, [0, 0])).tolist()
    return {"rules": len(rules), "matched": float(matched), "sightings": sightings}


def signatures(rules: RuleSet) -> list[str]:
    """A digest of each rule that ignores where its cuts lie, as those move from fold to fold."""
    sides = rules.premises, rules.conclusions
    used = np.unique(np.concatenate([side.items for side in sides]))
    shapes = {each: _shape(rules.conditions[each]) for each in used.tolist()}
    outlines = (
        repr([sorted({shapes[each] for each in side.at(r).tolist()}) for side in sides])
        for r in range(len(rules))
    )
    return [sha256(outline.encode()).hexdigest()[:12] for outline in outlines]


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
            as_given.isetitem(position, originals[str(name)].array)  # type: ignore[arg-type]
    counted = rules.score(as_given, y)
    found = signatures(rules)
    held_out = np.zeros((len(rules), 2))
    for fold in folds:
        held_out += np.reshape([fold.get(each, [0, 0]) for each in found], (-1, 2))
    measures = counted.measures.assign(
        through_filled=rules.score(treated, y).measures["sure"] - counted.measures["sure"],
        held_out_rows=held_out[:, 0].astype(np.int64),
        held_out_precision=held_out[:, 1] / np.where(held_out[:, 0], held_out[:, 0], np.nan),
        folds=[np.mean([each in fold for fold in folds]) for each in found],
        treatments=[np.mean([each in seen for seen in treatments]) for each in found],
    )
    return replace(counted, measures=measures)
