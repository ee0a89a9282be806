"""The one container for rules, whoever found them."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any, Self, overload

import numpy as np
import pandas as pd

from incomplete.errors import InputError, counted, unknown_name
from incomplete.kernels import Bools, Ints, Ragged
from incomplete.kernels.bitset import unpack
from incomplete.ruleset import latex, sql
from incomplete.ruleset.conditions import Condition
from incomplete.ruleset.matching import (
    count_matches,
    every_row,
    matching_rows,
    possible_blocks,
    row_chunks,
    sure_blocks,
)
from incomplete.ruleset.spans import Spans
from incomplete.table import Table, as_frame, encode
from incomplete.table.encoding import columns_named
from incomplete.table.target import as_series, labelled_rows

COUNTS = ("sure", "sure_right", "possible", "possible_right")
MOST_PRINTED = 50


@dataclass(frozen=True)
class Rule:
    """One rule of a `RuleSet`."""

    premise: tuple[Condition, ...]
    conclusion: tuple[Condition, ...]
    measures: dict[str, Any]

    def __str__(self) -> str:
        return f"IF {conjunction(self.premise)} THEN {conjunction(self.conclusion)}"


@dataclass(frozen=True, eq=False, repr=False)
class RuleSet:
    """Rules in columns: a vocabulary of conditions, two lists of them a rule, and measures.

    It prints, slices (`rules[:5]`, `rules[rules.measures.sure > 10]`) and sorts. The index of
    `measures` holds each rule's number, which stays with the rule.

    Four measures count rows. `sure` rows pass every condition on known cells alone. `possible`
    rows pass for some way of filling their gaps, and include the sure ones. `sure_right` and
    `possible_right` are those of them that have the rule's conclusion.
    """

    conditions: tuple[Condition, ...]
    premises: Ragged
    conclusions: Ragged
    measures: pd.DataFrame
    title: str = ""  # how the rules were found
    shown: tuple[str, ...] = ()  # the measures that print, beside the counts
    notes: tuple[str, ...] = ()  # printed below: how to apply the rules, and what was set aside
    out_of: int = 0  # if these rules were taken from a larger set, the size of that

    def __post_init__(self) -> None:
        for side in (self.premises, self.conclusions):
            if side.size != len(self.measures) or side.offsets[-1] != len(side.items):
                raise InputError("Each rule needs one premise, one conclusion and its measures.")
            if ((side.items < 0) | (side.items >= len(self.conditions))).any():
                raise InputError("A rule refers to a condition that the rule set does not have.")
        if isinstance(self.measures.index, pd.RangeIndex) and self.measures.index.name != "rule":
            numbers = pd.RangeIndex(1, len(self.measures) + 1, name="rule")
            object.__setattr__(self, "measures", self.measures.set_axis(numbers))

    @classmethod
    def from_rules(
        cls,
        premises: Iterable[Iterable[Condition]],
        conclusions: Iterable[Iterable[Condition]],
        measures: dict[str, Any] | None = None,
        **details: Any,
    ) -> Self:
        """Build a rule set from each rule's conditions; `details` are `title`, `shown`, `notes`."""
        ids: dict[Condition, int] = {}
        ifs, thens = (
            Ragged.from_lists([ids.setdefault(each, len(ids)) for each in rule] for rule in side)
            for side in (premises, conclusions)
        )
        frame = pd.DataFrame(measures or {}, index=pd.RangeIndex(ifs.size))
        return cls(tuple(ids), ifs, thens, frame, **details)

    def __len__(self) -> int:
        return len(self.measures)

    def __iter__(self) -> Iterator[Rule]:
        columns = {name: column.tolist() for name, column in self.measures.items()}
        for position in range(len(self)):
            yield Rule(
                tuple(self.conditions[each] for each in self.premises.at(position)),
                tuple(self.conditions[each] for each in self.conclusions.at(position)),
                {str(name): column[position] for name, column in columns.items()},
            )

    @overload
    def __getitem__(self, key: int) -> Rule: ...
    @overload
    def __getitem__(self, key: slice | Sequence[int] | Ints | Bools | pd.Series) -> Self: ...
    def __getitem__(self, key: Any) -> Rule | Self:
        """A rule by its position, or the rules at a slice, a list of positions or a mask."""
        if isinstance(key, pd.Series) and key.index.name == "rule" and key.dtype.kind == "b":
            key = key.loc[self.measures.index]  # it may come from these rules in another order
        positions = np.arange(len(self))[key]
        if np.ndim(positions) == 0:
            return next(iter(self[[positions]]))
        return replace(
            self,
            premises=self.premises.take(positions),
            conclusions=self.conclusions.take(positions),
            measures=self.measures.take(positions),
            out_of=self.out_of or (len(self) if len(positions) < len(self) else 0),
        )

    def sort(self, by: str | Sequence[str], ascending: bool = False) -> Self:
        """The rules in order of one or more measures, the largest first."""
        names = [by] if isinstance(by, str) else list(by)
        for name in names:
            if name not in self.measures:
                raise unknown_name("measure", name, self.measures)
        measures = self.measures.reset_index(drop=True)
        return self[
            measures.sort_values(names, ascending=ascending, kind="stable").index.to_numpy()
        ]

    def renumber(self) -> Self:
        """The same rules, numbered from 1 in their present order."""
        return replace(self, measures=self.measures.reset_index(drop=True))

    def side(self, rules: Ragged) -> tuple[list[Condition], Ragged]:
        """The conditions that `premises` or `conclusions` use, and the rules in terms of those."""
        used, items = np.unique(rules.items, return_inverse=True)
        return [self.conditions[each] for each in used], Ragged(
            rules.offsets, items.astype(np.int32)
        )

    def matches(self, X: Any, possibly: bool = False) -> pd.DataFrame:
        """Rows x rules: whether the row matches the rule's premise surely, or `possibly`."""
        conditions, premises = self.side(self.premises)
        table = _encode_for(conditions, as_frame(X))
        blocks = (possible_blocks if possibly else sure_blocks)(conditions, table)
        matched = unpack(matching_rows(premises, blocks, table.n_rows), table.n_rows)
        return pd.DataFrame(matched.T, index=table.index, columns=self.measures.index)

    def score(self, X: Any, y: Any = None) -> Self:
        """The same rules with their four counts taken on other rows. Other measures are kept.

        `y` holds the column that the rules conclude about, if `X` does not. As in fitting, rows
        where it is missing are left out.
        """
        frame = as_frame(X)
        concluded = self.side(self.conclusions)[0]
        outcomes = frame
        if y is not None and concluded:
            column = as_series(y, len(frame))
            labelled = labelled_rows(column)
            frame, outcomes = frame[labelled], column[labelled].to_frame(concluded[0].columns[0])
        return self.count_rows(
            _encode_for(self.side(self.premises)[0], frame), _encode_for(concluded, outcomes)
        )

    def count_rows(self, table: Table, outcomes: Table) -> Self:
        """`score` on encoded rows: premises are tested on `table`, conclusions on `outcomes`."""
        tested, premises = self.side(self.premises)
        concluded, conclusions = self.side(self.conclusions)
        counts = np.zeros((len(self), 4), np.int64)
        tests, truths = Spans(tested, table), Spans(concluded, outcomes)
        for rows in row_chunks(table.n_rows, len(tested) + len(concluded), len(premises.items)):
            rest = (conclusions, truths.sure(rows), every_row(rows.stop - rows.start))
            counts[:, :2] += count_matches(premises, tests.sure(rows), *rest)
            counts[:, 2:] += count_matches(premises, tests.possible(rows), *rest)
        others = {name: self.measures[name] for name in self.measures if name not in COUNTS}
        measures = dict(zip(COUNTS, counts.T, strict=True)) | others
        return replace(self, measures=pd.DataFrame(measures, index=self.measures.index))

    def to_frame(self) -> pd.DataFrame:
        """A row a rule: `if`, `then`, the number of `conditions`, and the measures."""
        words = [str(condition) for condition in self.conditions]
        columns: dict[str, Any] = {
            name: [conjunction([words[each] for each in side.at(r)]) for r in range(len(self))]
            for name, side in (("if", self.premises), ("then", self.conclusions))
        }
        columns["conditions"] = self.premises.lengths
        return pd.concat([pd.DataFrame(columns, index=self.measures.index), self.measures], axis=1)

    def to_text(self, most: int | None = None) -> str:
        """The rules in words, or the first `most` of them."""
        printed = self[:most]
        width = len(str(max(printed.measures.index, default=0)))
        lines = [self._heading()]
        for number, rule in zip(printed.measures.index, printed, strict=True):
            lines.append(f"{number:>{width}}. {self.describe(rule)}")
            if figures := self._figures(rule.measures):
                lines.append(f"{'':>{width}}  {figures}")
        return "\n".join([*lines, *self._footnotes(len(printed))])

    def to_csv(self) -> str:
        """`to_frame` as CSV text, in which a spreadsheet will find no formula."""
        from incomplete.io.writing import csv_text

        return csv_text(self.to_frame(), index=True)

    def to_json(self) -> str:
        """The rules in words, and as the data that `from_json` reads."""
        from incomplete.ruleset.plain import rules_to_json

        return rules_to_json(self)

    @staticmethod
    def from_json(text: str) -> RuleSet:
        """The conditions, measures and notes that `to_json` wrote, as a plain `RuleSet`."""
        from incomplete.ruleset.plain import rules_from_json

        return rules_from_json(text)

    def to_latex(self) -> str:
        """A table that may run over pages. It needs the packages booktabs and longtable."""
        names = [*self.shown, *(name for name in COUNTS if name in self.measures)]
        rows = [["", "rule", *(name.replace("_", " ") for name in names)]]
        for number, rule in zip(self.measures.index, self, strict=True):
            rows.append([number, self.describe(rule), *(_rounded(rule.measures[n]) for n in names)])
        table = latex.tabular(rows, r"rp{0.4\linewidth}" + "r" * len(names), "longtable")
        return "\n\n".join([table, *map(latex.escape, self._footnotes(len(self)))]) + "\n"

    def to_sql(self, table: str = "data") -> str:
        """A query that adds a column a rule to `table`: 1 where the row surely matches, else 0."""
        columns = [f"{sql.ROWS}.*"]
        for number, rule in zip(self.measures.index, self, strict=True):
            premise = sql.all_of(map(sql.passes, rule.premise))
            columns.append(f"CASE WHEN {premise} THEN 1 ELSE 0 END AS rule_{number:d}")
        return "SELECT " + ",\n  ".join(columns) + f"\nFROM {sql.identifier(table)} AS {sql.ROWS}\n"

    def describe(self, rule: Rule) -> str:
        """One rule in words. A family of rules with a wording of its own overrides this."""
        return str(rule.measures.get("wording", rule))  # `from_json` keeps such a wording here

    def __repr__(self) -> str:
        return self.to_text(MOST_PRINTED)

    def _repr_html_(self) -> str:
        printed = self[:MOST_PRINTED]
        with pd.option_context("display.max_colwidth", None):
            rules = printed.to_frame().to_html(float_format="{:.3g}".format)
        notes = "".join(f"<p>{escape(note)}</p>" for note in self._footnotes(len(printed)))
        return f"<p>{escape(self._heading())}</p>{rules}{notes}"

    def _heading(self) -> str:
        size = counted(self.out_of or len(self), "rule")
        size = f"{len(self):,} of {size}" if self.out_of else size
        return size + (f": {self.title}" if self.title else "")

    def _footnotes(self, n_printed: int) -> list[str]:
        cut = [f"... and {len(self) - n_printed:,} more."] if n_printed < len(self) else []
        if self.out_of and self.notes:
            cut.append(f"This is only a part. The notes below are about all {self.out_of:,} rules.")
        return [*cut, *self.notes]

    def _figures(self, measures: dict[str, Any]) -> str:
        parts = [f"{name.replace('_', ' ')} {_rounded(measures[name])}" for name in self.shown]
        for kind, adverb in (("sure", "surely"), ("possible", "possibly")):
            if kind in measures:
                right = measures.get(f"{kind}_right")
                outcome = "" if right is None else f" ({right:,} right)"
                parts.append(f"{counted(measures[kind], 'row')} {adverb}{outcome}")
        return ", ".join(parts)


def conjunction(conditions: Sequence[object]) -> str:
    return " AND ".join(map(str, conditions)) or "anything"


def _rounded(measure: Any) -> str:
    if isinstance(measure, float):
        return f"{measure:.3g}" if abs(measure) < 1000 else f"{measure:,.0f}"
    return str(measure)


def _encode_for(conditions: Sequence[Condition], frame: pd.DataFrame) -> Table:
    """Encode the columns that the conditions read, found by name."""
    names: list[Hashable] = list(dict.fromkeys(n for each in conditions for n in each.columns))
    if not names:
        return Table((), np.empty((0, len(frame)), np.int32), frame.index)
    return encode(columns_named(frame, names))
