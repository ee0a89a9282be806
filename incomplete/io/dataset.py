"""A table as it was read."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from incomplete.io.files import File
from incomplete.io.options import FileOptions
from incomplete.io.sheet import Column, Sheet
from incomplete.io.vocabulary import Reading


class Origin(NamedTuple):
    """What `write_back` needs to know of the file."""

    file: File
    options: FileOptions
    sheet: Sheet
    labels: pd.Index
    columns: dict[Hashable, tuple[Column, Reading]]  # those in X and y


@dataclass(frozen=True, eq=False)
class Dataset:
    """What `read_table` returns.

    Attributes
    ----------
    X : DataFrame
        The columns other than the target.
    y : Series or None
        The target.
    notes : tuple of str
        How the file was read, a line each.
    weights : Series or None
        The weights that an ARFF file gives its rows, to pass on as `sample_weight`.
    identifiers : DataFrame or None
        With `drop_identifiers`, the identifiers that are not in `X`, to name rows in a result.
    """

    X: pd.DataFrame
    y: Any
    notes: tuple[str, ...]
    weights: pd.Series | None = field(default=None, repr=False)
    identifiers: pd.DataFrame | None = field(default=None, repr=False)
    origin: Origin | None = field(default=None, repr=False)
