"""From a file to a `Dataset`."""

import gzip
import re
from io import StringIO
from os import PathLike
from pathlib import Path
from typing import Literal

import pandas as pd

from incomplete.errors import InputError, unknown_name
from incomplete.io.dataset import Dataset


def read_table(path: str | PathLike[str], target: str | Literal[False] | None = None) -> Dataset:
    """Read a CSV or ARFF file. The target is the last column, unless it is named or False."""
    data = Path(path).read_bytes()
    text = (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode("utf-8-sig")
    head, *body = re.split(r"(?im)^@data\s*$", text)
    if body:
        declared = dict(re.findall(r"(?im)^@attribute\s+'?(.+?)'?\s+(\{.*\}|\w+)\s*$", head))
        types = {
            name: pd.CategoricalDtype([level.strip(" '") for level in kind[1:-1].split(",")])
            for name, kind in declared.items()
            if kind[0] == "{"
        }
        frame = pd.read_csv(
            StringIO(body[0]),
            names=list(declared),
            dtype=types,
            quotechar="'",
            comment="%",
            na_values=["?"],
            keep_default_na=False,
            skipinitialspace=True,
        )
    else:
        gaps = ["", "?", "NA", "N/A", "NaN", "NULL", "#N/A"]
        frame = pd.read_csv(StringIO(text), na_values=gaps, keep_default_na=False)
    if frame.empty:
        raise InputError(f"{path} has no rows.")
    if target and target not in frame:
        raise unknown_name("column", target, frame)
    notes = (f"Read {path}: {len(frame):,} rows, {frame.shape[1]} columns.",)
    y = None if target is False else frame.pop(target or frame.columns[-1])
    return Dataset(frame, y, notes)
