"""Values, conditions and rule sets as JSON. Reading builds only the types listed here."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from datetime import timedelta, timezone, tzinfo
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from incomplete.errors import InputError
from incomplete.kernels import Ragged
from incomplete.ruleset.compound import AnyOf, Contains
from incomplete.ruleset.conditions import Between, Condition, IsGap, OneOf
from incomplete.ruleset.fuzzy import IsTerm
from incomplete.ruleset.region import Axis, InRegion
from incomplete.ruleset.ruleset import RuleSet
from incomplete.table import Gap
from incomplete.table.attribute import show

VERSION = 1
CONDITIONS = (AnyOf, Axis, Between, Contains, InRegion, IsGap, IsTerm, OneOf)
_TIMES = [
    f"{kind}64[{unit}]" for kind in ("datetime", "timedelta") for unit in ("s", "ms", "us", "ns")
]
_DTYPES = ("bool", "int32", "int64", "uint64", "float64", "object", *_TIMES)


class Codec:
    """A tuple is a JSON array. Anything else that JSON lacks is an object with a `type`."""

    def __init__(self, records: tuple[type, ...] = CONDITIONS, **builders: Callable[..., Any]):
        self._records = {record.__name__: record for record in records}
        self._builders = _BUILDERS | self._records | builders

    def write(self, value: Any) -> Any:
        value = value.item() if isinstance(value, np.number | np.bool_) else value
        if isinstance(value, float) and not isfinite(value):
            return {"type": "float", "value": repr(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, RuleSet):
            return {"type": "RuleSet", **self._write_rules(value)}
        if self._records.get(type(value).__name__) is type(value):
            return self._tagged(type(value).__name__, **_fields_of(value))
        if isinstance(value, tuple | list):
            return [self.write(each) for each in value]
        if isinstance(value, Mapping):
            return self._tagged("dict", items=list(value.items()))
        if isinstance(value, np.ndarray):
            return self._write_array(value)
        if isinstance(value, Condition):
            raise InputError(f"A {type(value).__name__} is not a condition that can be stored.")
        return self._write_cell(value)

    def read(self, plain: Any) -> Any:
        if isinstance(plain, list):
            return tuple(map(self.read, plain))
        if not isinstance(plain, dict):
            return plain
        kind = plain["type"]
        if kind == "array":
            return self._read_array(plain)
        build = self._builders.get(kind)
        if build is None:
            raise InputError(f"it holds an unknown type, {kind!r}.")
        return build(**{name: self.read(each) for name, each in plain.items() if name != "type"})

    def _tagged(self, tag: str, /, **parts: Any) -> dict[str, Any]:
        return {"type": tag, **{name: self.write(each) for name, each in parts.items()}}

    def _write_cell(self, value: Any) -> Any:
        if isinstance(value, Gap):
            return self._tagged("Gap", name=value.name)
        if isinstance(value, pd.Timestamp):
            return self._tagged("Timestamp", value=value.isoformat())
        if isinstance(value, pd.Timedelta):
            return self._tagged("Timedelta", value=value.isoformat())
        if isinstance(value, pd.Interval):
            return self._tagged("Interval", left=value.left, right=value.right, closed=value.closed)
        if isinstance(value, tzinfo):  # times are kept in UTC, so a zone only says how they print
            name = getattr(value, "key", None) or getattr(value, "zone", None)  # zoneinfo, pytz
            return name or str(timezone(value.utcoffset(None) or timedelta()))
        return show(value)  # a cell that is spelt the same will match it

    def _write_array(self, array: Any) -> dict[str, Any]:
        if array.dtype.name not in _DTYPES:
            array = array.astype(object)
        cells = (array.astype(np.int64) if array.dtype.kind in "Mm" else array).ravel().tolist()
        if array.dtype == object or (array.dtype.kind == "f" and not np.isfinite(array).all()):
            cells = self.write(cells)
        return {"type": "array", "dtype": array.dtype.name, "shape": array.shape, "cells": cells}

    def _read_array(self, plain: dict[str, Any]) -> Any:
        if plain["dtype"] not in _DTYPES:
            raise InputError(f"it holds an unknown dtype, {plain['dtype']!r}.")
        cells = self.read(plain["cells"])
        return np.fromiter(cells, plain["dtype"], len(cells)).reshape(plain["shape"])

    def _write_rules(self, rules: RuleSet) -> dict[str, Any]:
        sides = {
            name: [side.at(rule).tolist() for rule in range(len(rules))]
            for name, side in (("premises", rules.premises), ("conclusions", rules.conclusions))
        }
        measures = {name: column.to_numpy() for name, column in rules.measures.items()}
        return {
            "title": rules.title,
            "conditions": self.write(rules.conditions),
            "numbers": rules.measures.index.tolist(),
            **sides,
            "measures": self.write(measures),
            "shown": rules.shown,
            "notes": rules.notes,
            **({"out_of": rules.out_of} if rules.out_of else {}),
        }


def _fields_of(record: Any) -> dict[str, Any]:
    """Of a NamedTuple or a dataclass."""
    names = getattr(record, "_fields", None) or [each.name for each in fields(record)]
    return {name: getattr(record, name) for name in names}


def _rules(numbers: Any, premises: Any, conclusions: Any, measures: Any, **rest: Any) -> RuleSet:
    return RuleSet(
        premises=Ragged.from_lists(premises),
        conclusions=Ragged.from_lists(conclusions),
        measures=pd.DataFrame(measures, pd.Index(numbers, dtype=np.int64, name="rule")),
        **rest,
    )


_BUILDERS: dict[str, Callable[..., Any]] = {
    "Gap": lambda name: Gap[name],
    "Interval": pd.Interval,
    "RuleSet": _rules,
    "Timedelta": lambda value: pd.Timedelta(value),
    "Timestamp": lambda value: pd.Timestamp(value),
    "dict": lambda items: dict(items),
    "float": lambda value: float(value),
}


def dump(kind: str, parts: dict[str, Any]) -> str:
    """A document of ours, with a line for each part."""
    parts = {"format": f"incomplete-{kind}", "version": VERSION, **parts}
    lines = (f'"{key}": {json.dumps(part, allow_nan=False)}' for key, part in parts.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


@contextmanager
def reading(text: str | bytes, kind: str, name: str) -> Iterator[dict[str, Any]]:
    """Yield a document's parts. Whatever goes wrong in using them is the document's fault."""
    try:
        parts = json.loads(text)
        if not isinstance(parts, dict) or parts.get("format") != f"incomplete-{kind}":
            raise InputError(f'it lacks "format": "incomplete-{kind}".')
        if parts["version"] != VERSION:
            raise InputError(f"it has format version {parts['version']!r}; upgrade incomplete.")
        yield parts
    except json.JSONDecodeError as error:
        raise InputError(
            f"Cannot read {name} as a saved {kind}: it is not JSON ({error})."
        ) from None
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else f"it is damaged ({error!r:.200})."
        raise InputError(f"Cannot read {name} as a saved {kind}: {cause}") from error


def rules_to_json(rules: RuleSet) -> str:
    words = [rules.describe(rule) for rule in rules]
    return dump("rule-set", {"text": words, "rules": Codec().write(rules)})


def rules_from_json(text: str) -> RuleSet:
    with reading(text, "rule-set", "the text") as parts:
        rules = Codec().read(parts["rules"])
        if not isinstance(rules, RuleSet):
            raise InputError("it holds no rules.")
        if parts["text"] == list(map(rules.describe, rules)):
            return rules
        return replace(rules, measures=rules.measures.assign(wording=list(map(str, parts["text"]))))
