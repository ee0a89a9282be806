"""What ranges and regions share: the hits, and the goal that the thresholds set."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from incomplete.errors import InputError, check_number, listing, unknown_name
from incomplete.kernels import Bools
from incomplete.table.encoding import encode_column

_THRESHOLD_OF = {"confidence": "min_support", "support": "min_confidence", "gain": "theta"}


@dataclass(frozen=True)
class Goal:
    """An objective and its threshold. Gain's threshold is None until the hits are counted."""

    objective: str
    threshold: Fraction | None = None

    @classmethod
    def of(cls, objective: str | None = None, **thresholds: float | None) -> Goal:
        given = {name: value for name, value in thresholds.items() if value is not None}
        if len(given) > 1:
            raise InputError(f"Give only one of {listing(given)}: each sets another objective.")
        if objective is None:
            objective = next((o for o, name in _THRESHOLD_OF.items() if name in given), "gain")
        for name, value in given.items():
            check_number(name, value, 0, 1)
            if _THRESHOLD_OF.get(objective) != name:
                raise InputError(f"The objective {objective!r} takes no {name}.")
            # 0.6 means 3/5, so that 3 hits in 5 rows reach it.
            return cls(objective, Fraction(float(value)).limit_denominator(10**9))
        if objective in ("confidence", "support"):
            raise InputError(f"The objective {objective!r} needs {_THRESHOLD_OF[objective]}.")
        return cls(objective)

    def share(self, n_rows: int, n_hits: int) -> Fraction:
        """The threshold, which by default is the share of hits among all rows."""
        return Fraction(n_hits, max(n_rows, 1)) if self.threshold is None else self.threshold

    def min_rows(self, n_rows: int) -> int:
        return max(1, ceil((self.threshold or 0) * n_rows))


def as_column(cells: Any, default_name: str) -> pd.Series:
    """A sequence as a named Series, without copying an array."""
    if isinstance(cells, list | tuple):
        cells = np.array(cells, dtype=object)
    if np.ndim(cells) != 1:
        raise InputError(f"{default_name} must be one column of values.")
    column = pd.Series(cells, copy=False)
    return column if column.name is not None else column.rename(default_name)


def read_hits(column: pd.Series, value: Any = None) -> tuple[Bools, Bools]:
    """Which rows are hits, and which are known. A hit equals `value`, or else is true."""
    if value is not None:
        attribute, codes = encode_column(column.name, column)
        if (code := attribute.find(value)) is None:
            raise unknown_name(f"{column.name}", value, attribute.levels.tolist())
        return codes == code, codes >= 0
    if column.dtype == np.bool_:
        return column.to_numpy(), np.ones(len(column), np.bool_)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        hit, known = (column == 1).to_numpy(), column.notna().to_numpy()
        strange = column[known & ~hit & (column != 0)].iloc[:1].tolist()
    else:
        attribute, codes = encode_column(column.name, column)
        levels = attribute.levels.tolist()
        hit = attribute.lookup(np.array([level == 1 for level in levels], bool), False)[codes]
        known, strange = codes >= 0, [level for level in levels if level not in (0, 1)]
    if strange:
        raise InputError(
            f"Hits are true or false (1 or 0), but {column.name!r} holds {strange[0]!r}. "
            f"Name the value that counts as a hit, as in hit={strange[0]!r}."
        )
    return hit, known
