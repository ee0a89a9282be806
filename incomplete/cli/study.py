"""A study in a TOML file: the options of `compare` as keys, for one table or many."""

import tomllib
from collections.abc import Mapping
from dataclasses import fields, replace
from inspect import Parameter
from pathlib import Path
from types import UnionType
from typing import Any, get_args

from incomplete.cli.source import Source
from incomplete.errors import InputError, unknown_name

Parameters = Mapping[str, Parameter]

_SYNONYMS = {"imputer": "treatment", "classifier": "learner"}
_READING = [field.name for field in fields(Source)]


def read_study(parameters: Parameters, source: Source) -> tuple[dict[str, Source], dict[str, Any]]:
    """The study's tables by name, and its other options. `source.file` is the study.

    Reading options at the top hold for every table, and the command line's hold over all.
    """
    path = Path(str(source.file))
    try:
        study = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    entries = study.pop("tables", [{}])
    if not (isinstance(entries, list) and entries and all(isinstance(e, dict) for e in entries)):
        raise InputError(f"In {path}, start each table with a line [[tables]].")
    options = _options(parameters, study, path.parent)
    shared = {name: options.pop(name) for name in _READING if name in options}
    typed = {
        name: getattr(source, name)
        for name in _READING
        if name != "file" and getattr(source, name) not in (getattr(Source(), name), [], ())
    }
    tables: dict[str, Source] = {}
    for entry in entries:
        name, own = entry.pop("name", None), _options(parameters, entry, path.parent)
        if misplaced := sorted(own.keys() - _READING):
            raise InputError(f"In {path}, put {misplaced[0]!r} above the first [[tables]].")
        table = replace(Source(), **(shared | own | typed))
        if (table.file is None) == (table.example is None):
            raise InputError(f"In {path}, give each table either a file or an example.")
        name = str(name or table.example or Path(str(table.file)).name)
        if name in tables:
            raise InputError(f"In {path}, two tables are called {name!r}. Give each a name.")
        tables[name] = table
    return tables, options


def _options(parameters: Parameters, keys: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The keys as the command's parameters. A key may be singular or plural."""
    options = {}
    for key, value in keys.items():
        stem = key.replace("-", "_").removesuffix("s")
        stem = _SYNONYMS.get(stem, stem)
        name = next((name for name in parameters if name.removesuffix("s") == stem), None)
        if name is None:
            raise unknown_name("study setting", key, parameters)
        if name in ("treatments", "learners") and isinstance(value, dict):
            options[name] = value
        else:
            options[name] = _typed(key, value, get_args(parameters[name].annotation)[0], folder)
    return options


def _typed(key: str, value: Any, hint: Any, folder: Path) -> Any:
    """The value as the command line would have given it."""
    kind = get_args(hint)[0] if isinstance(hint, UnionType) else hint
    values = value if isinstance(value, list) else [value]
    if kind == list[str] and all(type(each) in (str, int, float) for each in values):
        return list(map(str, values))
    if kind is Path and isinstance(value, str):
        return folder / Path(value).expanduser()
    if type(value) is kind or (kind is str and type(value) is int):
        return kind(value)
    raise InputError(f"The study's {key!r} cannot be {value!r}.")
