"""A table as it was read."""

from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True, eq=False)
class Dataset:
    X: pd.DataFrame
    y: Any
    notes: tuple[str, ...]
