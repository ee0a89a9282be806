"""How far rows support a rule under a graded relation, and how credible that makes the rule."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np
from scipy.sparse import block_diag, csr_array

from incomplete.approximation.graded import products
from incomplete.kernels import Codes, Floats, Ints, kernel
from incomplete.relations import Relation
from incomplete.relations.cells import AttributeRelation, symbol_codes, symbols_of
from incomplete.relations.neighbourhoods import Neighbourhoods
from incomplete.ruleset import Condition, IsTerm, OneOf
from incomplete.table import Attribute, Kind, Table, Target
from incomplete.table.gaps import N_GAP_CODES
from incomplete.table.terms import Term, with_unions

Premise = tuple[int, ...]  # positions in `Supports.conditions`

_DEGREES_KEPT = 2**24


class Supports:
    """Every condition that a rule may use, and the degree to which each row meets it.

    A cell meets `a = v` as far as the relation relates v to it, and `a is high` by its membership.
    """

    def __init__(
        self,
        table: Table,
        target: Target,
        relation: Relation,
        terms: Mapping[Hashable, Sequence[Term]],
    ):
        relation.check(table)
        self.table, self.target, self._relation, self._terms = table, target, relation, terms
        self.conditions: list[Condition] = []
        self.symbols = np.empty_like(table.codes)  # cells, numbered on across the attributes
        blocks, n_symbols = [], 0
        for a, attribute in enumerate(table.attributes):
            conditions, symbols, block = self._on_attribute(attribute, table.codes[a])
            self.conditions += conditions
            self.symbols[a] = n_symbols + symbols
            n_symbols += block.shape[1]
            blocks.append(block)
        self.degrees = csr_array(block_diag(blocks))  # conditions x symbols
        self.columns = np.repeat(np.arange(len(blocks)), [block.shape[0] for block in blocks])
        self._starts = np.cumsum([0] + [block.shape[1] for block in blocks])
        met = self.degrees.T.tocsr()
        self._met = met.indptr.astype(np.int64), met.indices.astype(np.int64), met.data
        self._scratch = np.zeros((n_symbols, 2))
        remember = lru_cache(_DEGREES_KEPT // table.n_rows + 1)
        self.of_condition: Callable[[int], Floats] = remember(self._of_condition)
        self._lower: Callable[[tuple[int, ...]], Floats] = remember(self._lower_on)

    def by_symbol(self, condition: int) -> Floats:
        """The degree to which each symbol of the condition's own attribute meets it."""
        first, stop = self._starts[self.columns[condition] : self.columns[condition] + 2]
        stored = slice(*self.degrees.indptr[condition : condition + 2])
        degrees = np.zeros(stop - first)
        degrees[self.degrees.indices[stored] - first] = self.degrees.data[stored]
        return degrees

    def of(self, premise: Premise) -> Floats:
        """Each row's support: the product of its degrees."""
        support = np.ones(self.table.n_rows)
        for condition in premise:
            support *= self.of_condition(condition)
        return support

    def masses(self, rows: Ints, weights: Floats) -> Floats:
        """Conditions x 2: the two columns of `weights` summed over `rows`, each by its degree."""
        masses = np.zeros((len(self.conditions), 2))
        _add_masses(self.symbols, rows, weights, *self._met, self._scratch, masses)
        return masses

    def mean_credibility(self, premise: Premise, k: int) -> float:
        """The share of the support that comes from class k."""
        by_class = np.bincount(self.target.codes, self.of(premise))
        return float(by_class[k] / by_class.sum()) if by_class.any() else 0.0

    def product_credibility(self, premise: Premise, k: int, least: float = 0.0) -> float:
        """The product over the rows of "support implies the lower approximation of class k".

        That approximation is on the premise's own attributes. Below `least`, a bound may be given.
        """
        support, inside = self.of(premise), self.target.codes == k
        against = float(np.prod(1 - support[~inside]))
        if against == 0 or against < least:
            return against
        lower = self._lower(tuple(sorted(self.columns[list(premise)].tolist())))
        return against * float(np.prod(1 - support[inside] * (1 - lower[inside])))

    def proposal(self, row: int) -> Premise:
        """The conditions that state a row's known values, a number as its best term."""
        codes = self._by_terms.codes[:, row]
        known = np.flatnonzero(codes >= 0)
        return tuple((np.searchsorted(self.columns, known) + codes[known]).tolist())

    def _on_attribute(
        self, attribute: Attribute, codes: Codes
    ) -> tuple[list[Condition], Codes, csr_array]:
        conditions: list[Condition]
        if attribute.is_numeric:
            terms, cells = with_unions(self._terms[attribute.name]), symbol_codes(attribute)
            conditions = [IsTerm(attribute.name, term.name, term.corners) for term in terms]
            degrees = np.reshape(
                [term.degrees(attribute, cells) for term in terms], (-1, len(cells))
            )
            return conditions, symbols_of(attribute, codes), csr_array(degrees)
        conditions = [OneOf(attribute.name, (value,)) for value in attribute.levels.tolist()]
        symbols, related, degrees = self._relation.on_attribute(attribute, codes, self.target.codes)
        offsets = related.offsets[: len(conditions) + 1]
        stored = (degrees[: offsets[-1]], related.items[: offsets[-1]], offsets)
        return conditions, symbols, csr_array(stored, shape=(len(conditions), related.size))

    def _of_condition(self, condition: int) -> Floats:
        a = self.columns[condition]
        return self.by_symbol(condition).take(self.symbols[a] - self._starts[a])

    @cached_property
    def _by_terms(self) -> Table:
        """The table with each number replaced by the term that fits it best."""
        attributes, codes = list(self.table.attributes), self.table.codes.copy()
        for name, terms in self._terms.items():
            a = self.table.position(name)
            levels = np.arange(attributes[a].n_levels, dtype=np.int32)
            fits = [np.zeros(len(levels)), *(term.degrees(attributes[a], levels) for term in terms)]
            best = np.argmax(fits, axis=0) - 1  # a number that no term fits is as good as missing
            codes[a] = attributes[a].lookup(best, np.arange(-N_GAP_CODES, 0))[codes[a]]
            names = np.array([term.name for term in terms], object)
            attributes[a] = Attribute(name, Kind.ORDINAL, names)
        return Table(tuple(attributes), codes, self.table.index)

    @cached_property
    def _parts(self) -> list[AttributeRelation]:
        return self._relation.on_attributes(self._by_terms, self.target.codes)

    def _lower_on(self, attributes: tuple[int, ...]) -> Floats:
        """The degree of each row in the lower approximation of its own class."""
        parts = [self._parts[a] for a in attributes]
        found = Neighbourhoods(self._relation, self._by_terms.select(attributes), parts)
        return products(found.groups, found.pairs(), self.target.codes)[0].max(axis=1)  # type: ignore[no-any-return]


@kernel
def _add_masses(
    symbols: Codes,
    rows: Ints,
    weights: Floats,
    offsets: Ints,
    conditions: Ints,
    degrees: Floats,
    by_symbol: Floats,
    masses: Floats,
) -> None:
    """Sum by symbol first, since a gap meets every condition. `by_symbol` is left at 0."""
    for a in range(len(symbols)):
        for i in range(len(rows)):
            by_symbol[symbols[a, rows[i]], 0] += weights[i, 0]
            by_symbol[symbols[a, rows[i]], 1] += weights[i, 1]
        for row in rows:
            symbol = symbols[a, row]
            inside, outside = by_symbol[symbol, 0], by_symbol[symbol, 1]
            if inside + outside > 0:
                by_symbol[symbol, 0] = by_symbol[symbol, 1] = 0.0
                for item in range(offsets[symbol], offsets[symbol + 1]):
                    masses[conditions[item], 0] += degrees[item] * inside
                    masses[conditions[item], 1] += degrees[item] * outside
