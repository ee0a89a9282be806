"""What every classifier made of rules shares: matching under a relation, and `explain`."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from incomplete.kernels import Bits, Bools, Ints, Ragged
from incomplete.kernels.bitset import members
from incomplete.relations import Relation
from incomplete.ruleset import Condition, RuleSet, ValueCondition
from incomplete.ruleset.matching import matching_rows, row_chunks
from incomplete.ruleset.spans import Spans
from incomplete.table import Table
from incomplete.table.estimator import TableClassifier
from incomplete.table.gaps import N_GAP_CODES

_TRIALS_AT_ONCE = 2**16


class RuleModel(TableClassifier):
    """A subclass calls `_keep_rules` in `fit`, and supplies `_probabilities`."""

    rules_: RuleSet
    passing_gaps_: Bools  # conditions x gap codes: the kinds of gap that pass each condition

    def explain(self, X: Any) -> pd.DataFrame:
        """Why each row gets its class.

        Returns a frame with `X`'s index and the columns

        - `prediction` and `probability`;
        - `basis`: "rules" where rules match, "partial match" where some of their conditions
          decide, and "fallback" where nothing applies;
        - `rules`: the numbers of the rules that fired, as `rules_` prints them;
        - `because`: the first of those that is for the predicted class, in words;
        - `could_change`: the unknown cells of which some value would change the prediction.
        """
        table = self._encode_new(X)
        probabilities = self._probabilities(table)
        best = probabilities.argmax(axis=1)
        fired = self._fired(table)
        numbers = self.rules_.measures.index.to_numpy()[fired.items].tolist()
        unmatched = self._basis_without_rules(table)
        columns = {
            "prediction": self.classes_[best],
            "probability": probabilities.max(axis=1),
            "basis": np.where(fired.lengths > 0, "rules", unmatched),
            "rules": [numbers[start:stop] for start, stop in pairwise(fired.offsets.tolist())],
            "because": self._reasons(fired, best),
            "could_change": self._could_change(table, best),
        }
        return pd.DataFrame(columns, index=table.index)

    def _keep_rules(self, rules: RuleSet, table: Table, relation: Relation) -> None:
        self.rules_ = rules
        self.passing_gaps_ = passing_gaps(rules.conditions, table, relation)

    def _blocks(self, table: Table) -> Iterator[tuple[slice, Bits]]:
        """For each run of rows, the rows that pass each of `rules_.conditions`."""
        blocks_of = self._block_finder(table)
        return ((rows, blocks_of(rows)) for rows in self._runs(table.n_rows))

    def _block_finder(self, table: Table) -> Callable[[slice | Ints], Bits]:
        conditions = self.rules_.conditions
        used = np.flatnonzero(np.bincount(self.rules_.premises.items))
        spans = Spans([conditions[c] for c in used.tolist()], table)

        def blocks_of(rows: slice | Ints) -> Bits:
            found = spans.sure(rows, self.passing_gaps_[used])
            blocks = np.zeros((len(conditions), found.shape[1]), np.uint64)
            blocks[used] = found
            return blocks

        return blocks_of

    def _runs(self, n_rows: int, cost: int = 1) -> Iterator[slice]:
        n_tests = cost * len(self.rules_.premises.items)
        return row_chunks(n_rows, len(self.rules_.conditions), n_tests)

    def _fired(self, table: Table) -> Ragged:
        """For each row, the positions of the rules that decide it. By default, all that match."""
        return self._matching(table, self.rules_.premises)

    def _matching(self, table: Table, premises: Ragged) -> Ragged:
        lengths, found = np.zeros(table.n_rows, np.int64), [np.zeros(0, np.int64)]
        for run, blocks in self._blocks(table):
            matched = matching_rows(premises, blocks, run.stop - run.start)
            rules, rows = np.divmod(members(matched.ravel()), 64 * matched.shape[1])
            lengths[run] = np.bincount(rows, minlength=run.stop - run.start)
            found.append(rules[rows.argsort(kind="stable")])
        return Ragged.from_lengths(lengths, np.concatenate(found).astype(np.int32))

    def _basis_without_rules(self, table: Table) -> NDArray[np.str_]:
        return np.full(table.n_rows, "fallback")

    def _reasons(self, fired: Ragged, best: Ints) -> list[str]:
        """For each row, the first rule fired that is for its class, in words."""
        used, items = np.unique(fired.items, return_inverse=True)
        rules, labels = list(self.rules_[used.astype(np.int64)]), self.classes_.tolist()
        backs = np.zeros((len(rules), len(labels)), np.bool_)
        for backed, rule in zip(backs, rules, strict=True):
            backed[:] = [label in getattr(rule.conclusion[0], "values", ()) for label in labels]
        rows = fired.owners
        backing = backs[items, best[rows]]
        rows, firsts = np.unique(rows[backing], return_index=True)
        reasons = np.full(fired.size, len(rules))
        reasons[rows] = items[backing][firsts]
        texts = [*map(self.rules_.describe, rules), ""]
        return [texts[each] for each in reasons.tolist()]

    def _could_change(self, table: Table, best: Ints) -> list[list[Hashable]]:
        """Fill each gap in turn with each value that the rules tell apart, and predict again."""
        decisive: list[list[Hashable]] = [[] for _ in range(table.n_rows)]
        for a in np.flatnonzero(table.missing.any(axis=1)).tolist():
            values = self._telling_values(a)
            gaps = np.flatnonzero(table.missing[a])
            attributes = (*table.attributes[:a], self.attributes_[a], *table.attributes[a + 1 :])
            step = max(1, _TRIALS_AT_ONCE // max(1, len(values)))
            for start in range(0, len(gaps) if len(values) else 0, step):
                rows = gaps[start : start + step]
                trials = table.take(np.repeat(rows, len(values)))
                trials.codes[a] = np.tile(values, len(rows))
                answers = self._probabilities(Table(attributes, trials.codes, trials.index))
                changed = answers.argmax(axis=1).reshape(len(rows), -1) != best[rows, None]
                for row in rows[changed.any(axis=1)].tolist():
                    decisive[row].append(table.attributes[a].name)
        return decisive

    def _telling_values(self, position: int) -> Ints:
        """One training level of the column for each way of passing the rules' conditions."""
        attribute = self.attributes_[position]
        levels = np.arange(attribute.n_levels, dtype=np.int32)
        alone = Table((attribute,), levels[None], pd.RangeIndex(len(levels)))
        tests = [each for each in self.rules_.conditions if each.columns == (attribute.name,)]
        differs = levels == 0 if tests else levels < 0
        for test in tests:
            passes = getattr(test, "degrees", test.sure)(alone)
            differs[1:] |= passes[1:] != passes[:-1]
        return np.flatnonzero(differs)


def passing_gaps(conditions: Sequence[Condition], table: Table, relation: Relation) -> Bools:
    """Conditions x gap codes: whether the gap stands in for some value that passes."""
    passing = np.zeros((len(conditions), N_GAP_CODES), np.bool_)
    by_column: dict[Hashable, list[tuple[int, ValueCondition]]] = {}
    for c, condition in enumerate(conditions):
        if isinstance(condition, ValueCondition):
            by_column.setdefault(condition.column, []).append((c, condition))
    for attribute, codes in zip(table.attributes, table.codes, strict=True):
        if attribute.name in by_column and attribute.n_levels:
            stand_ins = relation.stand_ins(attribute, codes)
            alike = (stand_ins == stand_ins[0]).all()
            for c, condition in by_column[attribute.name]:
                passing[c] = stand_ins[0] if alike else stand_ins[condition.holds(attribute)].any(0)
    return passing
