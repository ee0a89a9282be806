"""What the miners' rule sets share."""

from dataclasses import dataclass, replace
from typing import Any, Self

from incomplete.ruleset import RuleSet
from incomplete.ruleset.ruleset import COUNTS
from incomplete.table import Table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MinedRules(RuleSet):
    """Rules whose measures are those of the mined table. Once scored, they print both apart."""

    scored_rows: int | None = None

    def count_rows(self, table: Table, outcomes: Table) -> Self:
        return replace(super().count_rows(table, outcomes), scored_rows=table.n_rows)

    def _figures(self, measures: dict[str, Any]) -> str:
        mined = self._mined_figures({n: v for n, v in measures.items() if n not in COUNTS})
        if self.scored_rows is None:
            return mined
        counts = RuleSet._figures(replace(self, shown=()), measures)
        return f"as mined: {mined}; of the {self.scored_rows:,} scored: {counts}"

    def _mined_figures(self, measures: dict[str, Any]) -> str:
        return super()._figures(measures)
