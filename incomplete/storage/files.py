"""Saving a fitted model, and loading it again."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from incomplete.ensembles.templates import Templates
from incomplete.errors import InputError, listing
from incomplete.io.writing import write_text
from incomplete.kernels import Ragged
from incomplete.relations.names import RELATIONS
from incomplete.ruleset.plain import CONDITIONS, Codec, dump, reading
from incomplete.storage.layouts import LAYOUTS, check_state, checked_attribute
from incomplete.table import Attribute
from incomplete.trees import Tree
from incomplete.trees.routing import Surrogates

_RELATIONS = {type(make()) for make in RELATIONS.values()}
_RECORDS = (*CONDITIONS, *_RELATIONS, Attribute, Ragged, Surrogates, Templates, Tree)
_MODELS = {model.__name__: model for model in LAYOUTS}


def save(
    model: Any, path: str | PathLike[str], *, reading: Mapping[str, Any] | None = None
) -> None:
    """Write a fitted model of rules or trees as JSON. The file appears whole or not at all.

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
    parts = _CODEC.write_model(model)
    check_is_fitted(model, "attributes_")
    text = dump("model", {**parts, "reading": _CODEC.write_each(reading or {})})
    loaded, _ = _parse(text, "what was about to be written")
    if hasattr(model, "classes_") and loaded.classes_.tolist() != model.classes_.tolist():
        raise InputError(
            f"JSON cannot hold the classes {listing(model.classes_, 3)}. Make them text or numbers."
        )
    write_text(path, text)


def load(path: str | PathLike[str]) -> Any:
    """The model that `save` wrote. It finds its columns by name, in any order and among others."""
    return load_with_reading(path)[0]


def load_with_reading(path: str | PathLike[str]) -> tuple[Any, dict[str, Any]]:
    return _parse(Path(path).read_bytes(), str(path))


class _ModelCodec(Codec):
    """Adds the type `model`, for the members of an ensemble and the unfitted one that they copy."""

    def write(self, value: Any) -> Any:
        if isinstance(value, BaseEstimator):
            return {"type": "model", **self.write_model(value)}
        return super().write(value)

    def read(self, plain: Any) -> Any:
        if isinstance(plain, dict) and plain["type"] == "model":
            return self.read_model(plain)
        return super().read(plain)

    def write_each(self, parts: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.write(part) for name, part in parts.items()}

    def read_each(self, parts: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.read(part) for name, part in parts.items()}

    def write_model(self, model: Any) -> dict[str, Any]:
        if type(model) not in LAYOUTS:
            raise InputError(
                f"A {type(model).__name__} cannot be saved as JSON; use pickle. "
                f"These can: {listing(_MODELS, 20)}."
            )
        fitted = LAYOUTS[type(model)] if hasattr(model, "attributes_") else {}
        if not all(hasattr(model, name) for name in fitted):
            raise InputError(f"This {type(model).__name__} is not fitted: its last fit failed.")
        return {
            "model": type(model).__name__,
            "parameters": self.write_each(model.get_params(deep=False)),
            "named": hasattr(model, "feature_names_in_"),
            "state": self.write_each({name: getattr(model, name) for name in fitted}),
        }

    def read_model(self, parts: dict[str, Any]) -> Any:
        if parts["model"] not in _MODELS:
            raise InputError(f"it holds an unknown kind of model, {parts['model']!r}.")
        model = _MODELS[parts["model"]](**self.read_each(parts["parameters"]))
        if state := self.read_each(parts["state"]):
            check_state(LAYOUTS[type(model)], state)
            names = [each.name for each in state["attributes_"]]
            vars(model).update(state, n_features_in_=len(names), _finds_columns=True)
            if parts["named"]:
                model.feature_names_in_ = np.array(names, object)
            _try_out(model)
        return model


_CODEC = _ModelCodec(_RECORDS, Attribute=checked_attribute)


def _parse(text: str | bytes, name: str) -> tuple[Any, dict[str, Any]]:
    with reading(text, "model", name) as parts:
        model = _CODEC.read_model(parts)
        check_is_fitted(model, "attributes_")
        return model, _CODEC.read_each(parts["reading"])


def _try_out(model: Any) -> None:
    """Predict a row of gaps and a row of values, so that a fault shows now and not later."""
    cells = np.full((2, len(model.attributes_)), None)
    for a, attribute in enumerate(model.attributes_):
        cells[1, a] = attribute.value(0) if attribute.n_levels else None
    names = pd.Index([each.name for each in model.attributes_], dtype=object, tupleize_cols=False)
    rows = pd.DataFrame(cells, columns=names, dtype=object)
    model.predict(rows)
    if hasattr(model, "classes_") and model.predict_proba(rows).shape[1] != len(model.classes_):
        raise InputError("it is damaged: its classes do not fit the model.")
    str(getattr(model, "tree_", None) or getattr(model, "rules_", ""))
