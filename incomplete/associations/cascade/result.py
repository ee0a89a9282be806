"""The cascade model's findings as a rule set."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from incomplete.associations.cascade.links import Lattice, Link
from incomplete.associations.categories import Categories
from incomplete.associations.counting import count_within
from incomplete.associations.lattice import singles
from incomplete.associations.mined import MinedRules
from incomplete.errors import InputError, LimitError, counted
from incomplete.kernels import Bits
from incomplete.kernels.bitset import members, unpack
from incomplete.ruleset import Condition, Rule
from incomplete.ruleset.ruleset import conjunction

if TYPE_CHECKING:
    import networkx as nx

MOST_GRAPH_LINKS = 2_000_000


class Change(NamedTuple):
    """An item's share in a link's upper and lower nodes, and its variable's sums of squares."""

    item: Condition
    upper: float
    lower: float
    between: float
    between_root: float  # from the root to the newly covered rows

    def __str__(self) -> str:
        return f"{self.item} moves from {self.upper:.1%} to {self.lower:.1%}"


class Details(NamedTuple):
    link: Link
    changes: list[Change]
    most_changed: int  # among the explained variables


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CascadeRules(MinedRules):
    """Rules whose premise is a context and then the added item.

    The conclusion holds an item whose share rises, and the negation of one whose share falls.
    `total` is the table's sum of squares, and `unexplainable` the part that no node removes.
    """

    total: float
    unexplainable: float
    _lattice: Lattice
    _index: pd.Index
    _details: dict[tuple[Condition, ...], Details]

    def describe(self, rule: Rule) -> str:
        *context, added = rule.premise
        on = f" ADDED ON {conjunction(context)}" if context else ""
        changes = " AND ".join(map(str, self._details[rule.premise].changes))
        return f"IF {added}{on} THEN {changes or 'no one share moves much'}"

    def changes(self) -> pd.DataFrame:
        """A row for each item of each rule's THEN part."""
        rows = [
            (number, str(change.item), *change[1:])
            for number, rule in zip(self.measures.index, self, strict=True)
            for change in self._details[rule.premise].changes
        ]
        return pd.DataFrame(rows, columns=["rule", *Change._fields]).set_index("rule")

    def explained(self) -> pd.DataFrame:
        """A row a rule group: its powers, and the `share` of the total that it explains.

        `share` sums R-power, the added items' own included, and is at most 1. `e_share` does the
        same with E-power, as Okada does, and can pass 1.
        """
        groups = self.measures.groupby("group")
        sums = groups[["new_rows", "e_power", "r_power", "own_e_power", "own_r_power"]].sum()
        sums.insert(0, "rules", groups.size())
        return sums.assign(
            share=(sums.r_power + sums.own_r_power) / self.total,
            e_share=(sums.e_power + sums.own_e_power) / self.total,
        )

    def rows(self, number: int) -> pd.DataFrame:
        """The mined rows in one rule's context: whether each has the `added` item, and its value
        in the column that changes most."""
        _, upper, lower = unpack(self._nodes_of(number), self._lattice.n_rows)
        column, blocks = self._most_changed(number)
        codes = np.full(len(upper), -1)
        for category, block in enumerate(blocks):
            codes[members(block)] = category
        labels = pd.Index(column.labels, dtype=object)
        cells = {0: lower[upper], 1: pd.Categorical.from_codes(codes[upper], labels)}
        return pd.DataFrame(cells, self._index[upper]).set_axis(["added", column.name], axis=1)

    def counts(self, number: int) -> pd.DataFrame:
        """That column's values in the whole table, in the context, and with the item added."""
        column, blocks = self._most_changed(number)
        counts = count_within(singles(3), self._nodes_of(number), blocks)
        values = pd.Index(column.labels, dtype=object, name=column.name)
        return pd.DataFrame(counts, ["whole", "context", "added"], values)

    def lattice(self, whole: bool = False) -> "nx.DiGraph[frozenset[Condition]]":  # noqa: UP037
        """The nodes on the ways from the root to these rules, or the `whole` lattice.

        A node is a frozenset of conditions, with `rows` and `sum_of_squares`. An edge runs from
        the upper node to the lower, with `added`, `l_power` and, if it is one, `rule`.
        """
        import networkx as nx

        lattice, links = self._lattice, {self._link(n): n for n in self.measures.index}
        if whole and len(lattice.powers) > MOST_GRAPH_LINKS:
            raise LimitError(
                f"The lattice has {len(lattice.powers):,} links, and a graph is limited to "
                f"{MOST_GRAPH_LINKS:,}. Raise min_support, or lower max_length."
            )
        lattice = lattice if whole else lattice.above(links)
        items = {
            item: lattice.explanatory.condition(item) for item in np.unique(lattice.nodes.items)
        }
        nodes = [frozenset(map(items.get, lattice.nodes.at(n))) for n in range(lattice.nodes.size)]
        graph: Any = nx.DiGraph()
        for node, rows, squares in zip(nodes, lattice.sizes, lattice.squares, strict=True):
            graph.add_node(node, rows=int(rows), sum_of_squares=float(squares))
        for place, (upper, lower) in enumerate(zip(lattice.uppers, lattice.lowers, strict=True)):
            link = lattice.link(place)
            rule = {"rule": links[link]} if link in links else {}
            power = float(lattice.powers[place])
            graph.add_edge(
                nodes[upper], nodes[lower], added=items[link.added], l_power=power, **rule
            )
        return graph  # type: ignore[no-any-return]

    def _link(self, number: int) -> Link:
        return self._details_of(number).link

    def _details_of(self, number: int) -> Details:
        if number not in self.measures.index:
            raise InputError(f"There is no rule number {number!r}.")
        return self._details[self[int(np.argmax(self.measures.index == number))].premise]

    def _nodes_of(self, number: int) -> Bits:
        """The rows of the root, of the rule's upper node and of its lower one."""
        return self._lattice.rows_along(self._link(number))

    def _most_changed(self, number: int) -> tuple[Categories, Bits]:
        explained, variable = self._lattice.explained, self._details_of(number).most_changed
        column = explained.columns[variable]
        return column, explained.blocks[explained.starts[variable] :][: column.size]

    def _mined_figures(self, measures: dict[str, Any]) -> str:
        rows = f"{measures['upper_rows']:,} rows to {measures['lower_rows']:,}"
        powers = ", ".join(f"{p.upper()} {measures[f'{p}_power']:.2f}" for p in "ler")
        return f"group {measures['group']}, {rows} ({measures['new_rows']:,} new), {powers}"

    def _footnotes(self, n_printed: int) -> list[str]:
        whole = f"The total sum of squares is {self.total:,.2f}"
        lines = [f"{whole}, of which no node can explain {self.unexplainable:,.2f}."]
        for group, each in self.explained().iterrows():
            rules = counted(int(each.rules), "rule")
            lines.append(f"Group {group} ({rules}) explains {each.share:.1%} of the total.")
        return [*super()._footnotes(n_printed), *lines]
