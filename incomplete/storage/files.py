"""Saving a fitted model, and loading it again."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from incomplete import relations
from incomplete.errors import InputError, listing
from incomplete.io.writing import write_text
from incomplete.kernels import Ragged
from incomplete.ruleset.plain import CONDITIONS, Codec, dump, reading
from incomplete.storage.layouts import LAYOUTS, check_state, checked_attribute
from incomplete.table import Attribute, Table
from incomplete.table.gaps import MISSING
from incomplete.trees import Tree
from incomplete.trees.routing import Surrogates

_RELATIONS = (
    relations.Characteristic,
    relations.FuzzyCloseness,
    relations.FuzzySimilarity,
    relations.Indiscernibility,
    relations.LimitedTolerance,
    relations.Similarity,
    relations.Tolerance,
)
_CODEC = Codec(
    (*CONDITIONS, *_RELATIONS, Attribute, Ragged, Surrogates, Tree), Attribute=checked_attribute
)
_MODELS = {model.__name__: model for model in LAYOUTS}


def save(
    model: Any, path: str | PathLike[str], *, reading: Mapping[str, Any] | None = None
) -> None:
    """Write a fitted rule or tree model as JSON. The file appears whole or not at all.

    It holds the distinct values of each training column. A relation of your own is stored by its
    name only: the loaded model predicts without it, but must be given it to be fitted again.
    `reading` holds the options with which the command `predict` is to read new files.

    >>> from incomplete import datasets
    >>> from incomplete.rules import LEM2Classifier
    >>> labor = datasets.load("labor")
    >>> model = LEM2Classifier().fit(labor.X, labor.y)
    >>> save(model, "labor.json")
    >>> bool((load("labor.json").predict(labor.X) == model.predict(labor.X)).all())
    True
    """
    if type(model) not in LAYOUTS:
        raise InputError(
            f"A {type(model).__name__} cannot be saved as JSON; use pickle. "
            f"These can: {listing(_MODELS, 20)}."
        )
    check_is_fitted(model, "attributes_")
    parts = {
        "model": type(model).__name__,
        "parameters": _written(model.get_params(deep=False)),
        "named": hasattr(model, "feature_names_in_"),
        "reading": _written(reading or {}),
        "state": _written({name: getattr(model, name) for name in LAYOUTS[type(model)]}),
    }
    text = dump("model", parts)
    _parse(text, "what was about to be written")
    write_text(path, text)


def load(path: str | PathLike[str]) -> Any:
    """The model that `save` wrote. It finds its columns by name, in any order and among others."""
    return load_with_reading(path)[0]


def load_with_reading(path: str | PathLike[str]) -> tuple[Any, dict[str, Any]]:
    return _parse(Path(path).read_bytes(), str(path))


def _written(parts: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _CODEC.write(part) for name, part in parts.items()}


def _parse(text: str | bytes, name: str) -> tuple[Any, dict[str, Any]]:
    with reading(text, "model", name) as parts:
        if parts["model"] not in _MODELS:
            raise InputError(f"it holds an unknown kind of model, {parts['model']!r}.")
        parameters, options, state = (
            {key: _CODEC.read(each) for key, each in parts[section].items()}
            for section in ("parameters", "reading", "state")
        )
        model = _MODELS[parts["model"]](**parameters)
        check_state(LAYOUTS[type(model)], state)
        vars(model).update(state, n_features_in_=len(state["attributes_"]), _finds_columns=True)
        if parts["named"]:
            model.feature_names_in_ = np.array([each.name for each in model.attributes_], object)
        _try_out(model)
        return model, options


def _try_out(model: Any) -> None:
    """Predict a row of gaps and a row of values, so that a fault shows now and not later."""
    codes = [[MISSING, 0 if each.n_levels else MISSING] for each in model.attributes_]
    rows = Table(model.attributes_, np.array(codes, np.int32), pd.RangeIndex(2))
    if hasattr(model, "classes_"):
        model._probabilities(rows)
    else:
        model.tree_.route(rows)
    str(getattr(model, "tree_", None) or getattr(model, "rules_", ""))
