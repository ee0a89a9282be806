"""How far rows support a rule under a graded relation, and how credible that makes the rule."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np
from scipy.sparse import block_diag, csr_array, vstack

from incomplete.approximation.graded import products
from incomplete.kernels import Codes, Floats, Ints, kernel
from incomplete.relations import Relation
from incomplete.relations.cells import AttributeRelation
from incomplete.relations.neighbourhoods import Neighbourhoods
from incomplete.ruleset import Condition, IsGap, IsTerm, OneOf
from incomplete.table import Attribute, Kind, Table, Target
from incomplete.table.gaps import N_GAP_CODES, NOT_APPLICABLE
from incomplete.table.terms import Term, bends_of, with_unions

Premise = tuple[int, ...]  # positions in `Supports.conditions`

_DEGREES_KEPT = 2**23


class Supports:
    """Every condition that a rule may use, and the degree to which each row meets it.

    A cell meets `a = v` as far as the relation relates v to it, and `a is high` by its membership.
    Degrees are kept by symbol: a category, a gap, or a number at which some term bends. Any other
    number lies a fraction of the way from one symbol to the next.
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
        # Attributes x rows, but with a row's cells side by side in memory.
        self._symbols = np.empty(table.codes.shape, np.int32, order="F")
        self._fractions = np.zeros(table.codes.shape, order="F")
        blocks = [self._add_conditions(a) for a in range(table.n_attributes)]
        self._degrees = csr_array(block_diag(blocks))  # conditions x symbols
        self._starts = np.cumsum([0] + [block.shape[1] for block in blocks])
        self.columns = np.repeat(np.arange(len(blocks)), [block.shape[0] for block in blocks])
        remember = lru_cache(_DEGREES_KEPT // table.n_rows + 1)
        self.of_condition: Callable[[int], Floats] = remember(self._of_condition)
        self._lower: Callable[[tuple[int, ...]], Floats] = remember(self._lower_on)

    def by_symbol(self, condition: int) -> Floats:
        """The degree to which each symbol of the condition's own attribute meets it."""
        first, stop = self._starts[self.columns[condition] : self.columns[condition] + 2]
        stored = slice(*self._degrees.indptr[condition : condition + 2])
        degrees = np.zeros(stop - first)
        degrees[self._degrees.indices[stored] - first] = self._degrees.data[stored]
        return degrees

    def of(self, premise: Premise) -> Floats:
        """Each row's support: the product of its degrees."""
        support = np.ones(self.table.n_rows)
        for condition in premise:
            support *= self.of_condition(condition)
        return support

    def masses(self, rows: Ints, weights: Floats) -> Floats:
        """Conditions x 2: the two columns of `weights` summed over `rows`, each by its degree."""
        by_symbol = np.zeros((self._starts[-1] + 1, 2))
        _sum_by_symbol(self._symbols.T, self._fractions.T, self._starts, rows, weights, by_symbol)
        return np.asarray(self._degrees @ by_symbol[:-1])

    def mean_credibility(self, premise: Premise, k: int) -> float:
        """The share of the support that comes from class k."""
        support = self.of(premise)
        rows = np.flatnonzero(support != 0)
        by_class = np.bincount(self.target.codes[rows], support[rows], self.target.n_classes)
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
        stated = np.flatnonzero((codes >= 0) | (codes == NOT_APPLICABLE))
        first, stop = np.searchsorted(self.columns, [stated, stated + 1])
        return tuple(np.where(codes[stated] >= 0, first + codes[stated], stop - 1).tolist())

    def _add_conditions(self, a: int) -> csr_array:
        """Add a column's conditions, and give their degrees. The last may be "not applicable"."""
        attribute = self.table.attributes[a]
        degrees = self._add_terms(a) if attribute.is_numeric else self._add_values(a)
        symbols = self._symbols[a, self.table.codes[a] == NOT_APPLICABLE]
        if len(symbols) == 0:
            return degrees
        self.conditions.append(IsGap(attribute.name, "not applicable"))
        return csr_array(vstack([degrees, csr_array(np.eye(1, degrees.shape[1], symbols[0]))]))

    def _add_values(self, a: int) -> csr_array:
        """Add the conditions of a column of categories, and give their degrees by symbol."""
        attribute, codes = self.table.attributes[a], self.table.codes[a]
        self.conditions += [OneOf(attribute.name, (value,)) for value in attribute.levels.tolist()]
        part = self._relation.on_attribute(attribute, codes, self.target.codes)
        self._symbols[a], offsets = part.symbols, part.related.offsets[: attribute.n_levels + 1]
        stored = (part.degrees[: offsets[-1]], part.related.items[: offsets[-1]], offsets)
        return csr_array(stored, shape=(attribute.n_levels, part.related.size))

    def _add_terms(self, a: int) -> csr_array:
        """The same for a column of numbers."""
        attribute, codes = self.table.attributes[a], self.table.codes[a]
        terms = with_unions(self._terms[attribute.name])
        self.conditions += [IsTerm(attribute.name, term.name, term.corners) for term in terms]
        bends = bends_of(terms, attribute)
        by_code = attribute.lookup(_places(attribute, bends), len(bends) + np.arange(N_GAP_CODES))
        self._fractions[a], self._symbols[a] = np.modf(by_code.take(codes))
        cells = np.append(bends, np.arange(-N_GAP_CODES, 0)).astype(np.int32)
        degrees = [term.degrees(attribute, cells) for term in terms]
        return csr_array(np.reshape(degrees, (-1, len(cells))))

    def _of_condition(self, condition: int) -> Floats:
        degrees, a = self.by_symbol(condition), self.columns[condition]
        slopes = np.diff(degrees, append=0)
        symbols = self._symbols[a]
        return np.asarray(degrees.take(symbols) + self._fractions[a] * slopes.take(symbols))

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
        return products(found.groups, found.pairs(), self.target.codes)[0].max(axis=1)


def _places(attribute: Attribute, bends: Ints) -> Floats:
    """Each level's place among the bends. `np.interp` would overflow on very short steps."""
    below = np.searchsorted(bends, np.arange(attribute.n_levels), side="right") - 1
    halves = attribute.numbers / 2
    starts, steps = halves[bends][below], np.diff(halves[bends], append=np.inf)[below]
    return np.asarray(below + (halves - starts) / np.where(steps > 0, steps, 1.0))


@kernel
def _sum_by_symbol(
    symbols: Codes, fractions: Floats, starts: Ints, rows: Ints, weights: Floats, sums: Floats
) -> None:
    for i in range(len(rows)):
        for side in range(2):
            row, weight = np.uint64(rows[i]), weights[i, side]
            for a in range(symbols.shape[1] if weight else 0):
                symbol, fraction = starts[a] + symbols[row, a], fractions[row, a]
                sums[np.uint64(symbol), side] += weight * (1 - fraction)
                sums[np.uint64(symbol + 1), side] += weight * fraction
