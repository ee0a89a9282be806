"""What a file holds for each kind of model. These names are the format: a change needs a migration.

Kernels check no bounds, so the type and shape of every part is checked on the way in.
"""

from typing import Any, NamedTuple

import numpy as np

from incomplete import ensembles, rules, trees
from incomplete.ensembles.templates import Templates
from incomplete.errors import InputError
from incomplete.kernels import Ragged
from incomplete.ruleset import Condition, OneOf, RuleSet
from incomplete.table import Attribute, Kind
from incomplete.table.estimator import TableClassifier
from incomplete.table.gaps import N_GAP_CODES


class Array(NamedTuple):
    dtype: type
    shape: tuple[str, ...]
    below: str | None = None  # the size that its numbers index


_SHARES = Array(np.float64, ("classes",))
_COLUMNS = {"attributes_": tuple}
_CLASSIFIER = {**_COLUMNS, "classes_": np.ndarray}
_RULES = {
    **_CLASSIFIER,
    "rules_": RuleSet,
    "passing_gaps_": Array(np.bool_, ("conditions", "gaps")),
}
_VOTING = {
    **_RULES,
    "strengths_": Array(np.float64, ("rules", "classes")),
    "n_deciding_": int,
    "class_shares_": _SHARES,
}
_SCORING = {**_RULES, "rule_classes_": Array(np.int32, ("rules",), below="classes")}
_PARTS = {**_CLASSIFIER, "class_shares_": _SHARES, "estimators_": tuple}

LAYOUTS: dict[type, dict[str, Any]] = {
    rules.LEM2Classifier: _VOTING,
    rules.MODLEMClassifier: _VOTING,
    rules.ReductRuleClassifier: _VOTING,
    rules.RuleClassifier: {**_SCORING, "base_points_": Array(np.int64, ("classes",))},
    rules.RuleForestClassifier: {
        **_SCORING,
        "class_shares_": _SHARES,
        "class_weights_": _SHARES,
        "sharpness_": float,
        "feature_importances_": Array(np.float64, ("columns",)),
    },
    rules.FuzzyRuleClassifier: {
        **_CLASSIFIER,
        "rules_": RuleSet,
        "class_shares_": _SHARES,
        "met_by_": Ragged,
        "met_degrees_": np.ndarray,
    },
    rules.FuzzyRoughClassifier: {
        **_CLASSIFIER,
        "class_codes_": Array(np.int32, ("rows",), below="classes"),
        "codes_": Array(np.int32, ("columns", "rows")),
    },
    trees.C45Classifier: {**_CLASSIFIER, "tree_": trees.Tree},
    trees.RegionTreeClassifier: {**_CLASSIFIER, "tree_": trees.Tree},
    trees.RegionTreeRegressor: {**_COLUMNS, "tree_": trees.Tree},
    ensembles.PairwiseClassifier: {
        **_PARTS,
        "precisions_": Array(np.float64, ("classes", "classes")),
    },
    ensembles.DecompositionClassifier: {
        **_PARTS,
        "cover_": Templates,
        "combiner_": TableClassifier | None,
    },
}


def check_state(layout: dict[str, Any], state: dict[str, Any]) -> None:
    _require(state.keys() == layout.keys(), "parts")
    sizes = {
        "gaps": N_GAP_CODES,
        "columns": len(state["attributes_"]),
        "classes": len(state.get("classes_", ())),
        "rows": len(state.get("class_codes_", ())),
    }
    if "rules_" in state:
        sizes |= {"rules": len(state["rules_"]), "conditions": len(state["rules_"].conditions)}
        _check_rules(state["rules_"])
    if "cover_" in state:
        columns, *counts = state["cover_"]
        n = len(state["estimators_"])
        _require(columns.dtype == np.bool_ and columns.shape == (n, sizes["columns"]), "templates")
        _require(all(each.shape == (n,) for each in counts), "templates")
    for name, expected in layout.items():
        part = state[name]
        if isinstance(expected, Array):
            shape = tuple(sizes[each] for each in expected.shape)
            _require(part.dtype == expected.dtype and part.shape == shape, name)
            _require(np.isfinite(part).all(), name)
            if expected.below:
                _require(((part >= 0) & (part < sizes[expected.below])).all(), name)
        else:
            _require(isinstance(part, expected), name)
    _require(all(isinstance(each, Attribute) for each in state["attributes_"]), "attributes_")
    _require(
        "classes_" not in state or (state["classes_"].ndim == 1 and sizes["classes"]), "classes_"
    )


def checked_attribute(name: Any, kind: str, levels: Any, timezone: Any) -> Attribute:
    attribute = Attribute(name, Kind(kind), levels, timezone)
    _require(levels.ndim == 1 and (levels.dtype != object) == attribute.is_numeric, "levels")
    if attribute.is_numeric:
        _require(
            (levels[1:] > levels[:-1]).all() and np.isfinite(attribute.numbers).all(), "levels"
        )
    else:
        _require(len(set(levels)) == len(levels), "levels")
    return attribute


def _check_rules(found: RuleSet) -> None:
    _require(all(isinstance(each, Condition) for each in found.conditions), "conditions")
    concluded = (found.conditions[each] for each in np.unique(found.conclusions.items))
    _require(all(isinstance(each, OneOf) for each in concluded), "conclusions")
    _require((found.conclusions.lengths == 1).all(), "conclusions")


def _require(holds: Any, part: str) -> None:
    if not holds:
        raise InputError(f"it is damaged: its {part} do not fit the model.")
