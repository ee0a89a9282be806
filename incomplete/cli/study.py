"""A study in a TOML file: the options of `compare` as keys, for one table or many."""

import tomllib
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from typer import BadParameter, Context

from incomplete.cli.source import Source
from incomplete.errors import InputError, unknown_name

_READING = [field.name for field in fields(Source)]


def read_study(context: Context, source: Source) -> tuple[dict[str, Source], dict[str, Any]]:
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
    options = _options(context, study, path.parent)
    shared = {name: options.pop(name) for name in _READING if name in options}
    typed = {
        name: getattr(source, name)
        for name in _READING
        if name != "file" and getattr(source, name) not in (getattr(Source(), name), [], ())
    }
    tables: dict[str, Source] = {}
    for entry in entries:
        name, own = entry.pop("name", None), _options(context, entry, path.parent)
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


def _options(context: Context, keys: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The keys as the command's parameters, checked as they would be on the command line."""
    parameters: dict[str, Any] = {}
    for parameter in context.command.params:
        for spelling in (*parameter.opts, str(parameter.name)):
            parameters[spelling.lstrip("-").replace("_", "-")] = parameter
    options = {}
    for key, value in keys.items():
        if (parameter := parameters.get(key.replace("_", "-"))) is None:
            raise unknown_name("study setting", key, parameters)
        if parameter.name in ("treatments", "learners") and isinstance(value, dict):
            options[parameter.name] = value
            continue
        values = value if isinstance(value, list) else [value]
        if any(isinstance(each, dict | list) for each in values) or (
            isinstance(value, list) and not parameter.multiple
        ):
            raise InputError(f"The study's {key!r} cannot be {value!r}.")
        try:
            cast = [parameter.type.convert(str(each), parameter, context) for each in values]
        except BadParameter as error:
            raise InputError(f"The study's {key!r}: {error.message}") from None
        if parameter.name in ("file", "out"):
            cast = [folder / Path(each).expanduser() for each in cast]
        options[parameter.name] = cast if parameter.multiple else cast[0]
    return options
