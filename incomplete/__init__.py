"""Readable rules from tables with missing values."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from incomplete import datasets
    from incomplete.errors import DataWarning, InputError, LimitError
    from incomplete.io import read_table
    from incomplete.storage import load, save
    from incomplete.table import Gap
    from incomplete.table.profile import profile

__all__ = [
    "DataWarning",
    "Gap",
    "InputError",
    "LimitError",
    "datasets",
    "load",
    "profile",
    "read_table",
    "save",
]

# Names load on first use, so that `incomplete --help` need not wait for pandas.
_HOMES = {
    "DataWarning": "errors",
    "Gap": "table",
    "InputError": "errors",
    "LimitError": "errors",
    "load": "storage",
    "profile": "table.profile",
    "read_table": "io",
    "save": "storage",
}


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("incomplete.datasets")
    if name in _HOMES:
        return getattr(import_module(f"incomplete.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'incomplete' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
