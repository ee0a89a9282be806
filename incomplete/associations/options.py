"""What the miners' options share: lists of columns, and the limit on rules."""

from collections.abc import Iterable
from typing import Any

from incomplete.errors import LimitError
from incomplete.table import Table, as_frame, encode
from incomplete.table.encoding import columns_named

MAX_RULES = 5_000_000


def encode_columns(X: Any, names: Iterable[Any]) -> Table:
    """The named columns, in the table's order."""
    frame = as_frame(X)
    named = columns_named(frame, list(dict.fromkeys(names)))
    return encode(named.iloc[:, frame.columns.get_indexer(named.columns).argsort()])


def check_rule_count(n_rules: int, max_rules: int, narrowing: str) -> None:
    if n_rules > max_rules:
        raise LimitError(
            f"The search passes the limit of {max_rules:,} rules (max_rules). {narrowing}"
        )
