"""GUHA's findings as a rule set."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from incomplete.associations.guha.cedents import Side
from incomplete.associations.guha.quantifiers import Quantifier
from incomplete.associations.guha.tables import Fourfold, lift, ratio
from incomplete.associations.lattice import as_ragged
from incomplete.associations.mined import MinedRules
from incomplete.kernels import Codes
from incomplete.ruleset import Condition, Rule
from incomplete.ruleset.ruleset import conjunction


class Found(NamedTuple):
    antecedents: Codes
    succedents: Codes
    conditions: Codes
    tables: Fourfold


@dataclass(frozen=True, eq=False, repr=False)
class GuhaRules(MinedRules):
    """Rules with their four-fold tables `a`, `b`, `c` and `d`.

    A rule's condition is the end of its premise, and the measure `given` counts its parts.
    """

    def describe(self, rule: Rule) -> str:
        if not (n_given := rule.measures.get("given")):
            return str(rule)
        plain = Rule(rule.premise[:-n_given], rule.conclusion, rule.measures)
        return f"{plain} GIVEN {conjunction(rule.premise[-n_given:])}"


def assemble(
    found: list[Found], sides: list[Side], tests: list[Quantifier], title: str
) -> GuhaRules:
    found = [each for each in found if len(each.antecedents)]
    numbers: dict[Condition, int] = {}
    ifs, thens, givens = (
        [_renumbered(each[at], side, numbers) for each in found]  # type: ignore[arg-type]
        for at, side in enumerate(sides)
    )
    table = Fourfold(*np.hstack([np.empty((4, 0), np.int64), *(each.tables for each in found)]))
    measures = {
        **table._asdict(),
        "confidence": ratio(table.a, table.a + table.b),
        "lift": lift(*table),
    }
    for test in tests:
        measures |= test.measures(*table)
    shown = tuple(measures)
    measures["support"] = ratio(table.a, sum(table))
    if sides[2].cedent.literals:
        measures["given"] = as_ragged(givens).lengths
    premises = as_ragged([np.hstack(pair) for pair in zip(ifs, givens, strict=True)])
    rules = GuhaRules(
        tuple(numbers), premises, as_ragged(thens), pd.DataFrame(measures), title, shown
    )
    return rules[np.lexsort((-table.a, -measures["lift"]))].renumber()


def _renumbered(cedents: Codes, side: Side, numbers: dict[Condition, int]) -> Codes:
    """Cedents in terms of the rule set's conditions, in which a whole disjunction is one."""
    if not cedents.size:
        return cedents
    parts = cedents if side.cedent.disjunction else cedents.reshape(-1, 1)
    distinct: Any
    if side.cedent.disjunction:
        distinct, which = np.unique(parts, axis=0, return_inverse=True)
    else:
        present = np.bincount(parts[:, 0]) > 0
        distinct, which = np.flatnonzero(present)[:, None], (np.cumsum(present) - 1)[parts]
    known = [numbers.setdefault(side.condition(each), len(numbers)) for each in distinct.tolist()]
    return np.array(known, np.int32)[which].reshape(len(cedents), -1)
