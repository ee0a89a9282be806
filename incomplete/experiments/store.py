"""Finished runs on disk, so that a study goes on where it stopped."""

import inspect
import json
import platform
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from pickle import PicklingError
from typing import Any
from uuid import uuid4

import joblib
import pandas as pd

from incomplete.errors import InputError, listing
from incomplete.experiments.runs import Run
from incomplete.table import encode

FORMAT = 1
RUNS, RECORD = "runs.jsonl", "study.json"
_TABLES = ("summary", "scores", "curves", "recovery", "distribution", "pairs", "folds")
FILES = (RUNS, RECORD, "report.html", "summary.tex", "ranks.svg", *(f"{n}.csv" for n in _TABLES))
"""All that a study, of one table or of many, may write in its folder."""
_PACKAGES = ("incomplete", "numpy", "pandas", "scipy", "scikit-learn", "numba")
_VERSIONED = {"builtins", "incomplete", "numpy", "pandas", "scipy", "sklearn"}


class Store:
    """Runs by key, one JSON object a line. Without a folder, nothing is kept.

    Lines are only ever added, so a kill can damage the last one alone. A damaged line, or one in
    another format, is passed over, and its run is done again.
    """

    def __init__(self, folder: str | Path | None) -> None:
        self.path = None if folder is None else check_folder(folder) / RUNS
        self.runs: dict[str, Run] = {}
        if self.path is None:
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a+b") as file:  # an unwritable folder fails before the work is done
            file.seek(0)
            line = b"\n"
            for line in file:
                with suppress(ValueError, TypeError, KeyError, RecursionError):
                    entry = json.loads(line)
                    if entry["format"] == FORMAT and {"score", "error"} & dict(entry["run"]).keys():
                        self.runs[entry["key"]] = entry["run"]
            file.write(b"" if line.endswith(b"\n") else b"\n")

    def add(self, key: str, run: Run) -> None:
        self.runs[key] = run
        if self.path is not None and not run.get("retry"):
            with self.path.open("a", encoding="utf-8") as file:
                file.write(json.dumps({"format": FORMAT, "key": key, "run": run}) + "\n")


def check_folder(folder: str | Path) -> Path:
    """Refuse a folder that holds no study, but has files that a study would replace."""
    folder = Path(folder)
    if folder.is_file():
        raise InputError(f"The results need a folder, but {folder} is a file.")
    present = [name for name in FILES if (folder / name).exists()]
    recorded = RECORD in present and b'"data_sha256"' in (folder / RECORD).read_bytes()
    if present and RUNS not in present and not recorded:
        raise InputError(
            f"{folder} holds no study, and the results would replace its {listing(present)}. "
            "Choose another folder."
        )
    return folder


def record_text(record: dict[str, Any]) -> str:
    return json.dumps({"format": FORMAT, **record}, indent=1, default=str) + "\n"


def digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()


def data_digest(X: pd.DataFrame, y: pd.Series | None) -> str:
    """A digest of every name, type, value and gap."""
    total = sha256()
    for frame in (X,) if y is None else (X, y.to_frame()):
        table = encode(frame)
        total.update(table.codes.tobytes())
        for each, dtype in zip(table.attributes, frame.dtypes, strict=True):
            levels = each.levels.tolist() if each.levels.dtype == object else each.levels.tobytes()
            total.update(repr((each.name, each.kind, str(dtype), levels)).encode())
    return total.hexdigest()


def fingerprint(thing: object) -> str:
    """A digest of an estimator's settings, and of the version and source of others' code in it.

    What cannot be pinned down, such as a lambda or a notebook's class, gets a new digest each
    time, so its runs are never reused.
    """
    try:
        return str(joblib.hash((thing, sorted(set(_sources(thing, set()))))))
    except PicklingError, AttributeError, TypeError, OSError:
        return uuid4().hex


def _sources(thing: Any, seen: set[int]) -> Iterator[str]:
    if id(thing) in seen:
        return
    seen.add(id(thing))
    for code in [thing] if inspect.isroutine(thing) else type(thing).__mro__:
        module = inspect.getmodule(code)
        if module and (package := module.__name__.partition(".")[0]) not in _VERSIONED:
            yield f"{package} {getattr(sys.modules.get(package), '__version__', '')}"
            if package == "__main__" or getattr(module, "__file__", "").endswith(".py"):
                yield inspect.getsource(module)
    parts: Any = thing.values() if isinstance(thing, dict) else thing
    if isinstance(thing, partial):
        parts = [thing.func, *thing.args, *thing.keywords.values()]
    elif not isinstance(thing, dict | list | tuple):
        parts = () if isinstance(thing, type) else getattr(thing, "__dict__", {}).values()
    for part in parts:
        yield from _sources(part, seen)


@cache
def versions() -> dict[str, str]:
    """What results depend on. Our source has a digest too, as it changes between releases."""
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return found | {"source": sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]}
