"""From the options of `incomplete associations` to the miners, with defaults for a first look."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from incomplete import associations as miners
from incomplete.associations.guha.literals import COEFFICIENTS
from incomplete.associations.itemsets.files import BLOCK_SIZE
from incomplete.cli.source import Source
from incomplete.cli.terminal import announce_compiling, note
from incomplete.errors import InputError, LimitError, check_choice, counted, unknown_name
from incomplete.io.options import find_name
from incomplete.ruleset import RuleSet
from incomplete.table import Kind, encode

Options = dict[str, Any]

_USUAL_SUPPORT = 0.02
_FEWEST_ROWS = 5
_SEARCH = (
    "max_length min_support support min_representativity min_match only algorithm block_size "
    "baskets one_hot n_bins max_itemsets"
)
_QUANTIFIERS: dict[str, Callable[..., miners.Quantifier]] = {
    "above-average": miners.AboveAverage,
    "below-average": miners.BelowAverage,
    "founded": miners.FoundedImplication,
    "double": miners.DoubleImplication,
    "equivalence": miners.Equivalence,
    "lower-critical": miners.LowerCriticalImplication,
    "upper-critical": miners.UpperCriticalImplication,
    "fisher": miners.Fisher,
    "chi-square": miners.ChiSquare,
    "deviation": miners.SimpleDeviation,
}


def mine(source: Source, method: str, options: Options) -> Any:
    """Run one method with the options that the user gave."""
    run, accepted = _METHODS[method]
    for name in options:
        if name not in accepted.split():
            raise InputError(f"--{name.replace('_', '-')} does not apply to --method {method}.")
    return run(source, options)


def _itemsets(source: Source, options: Options) -> miners.Itemsets:
    X, _ = _searched(source, options)
    return _longest_that_fits(partial(miners.frequent_itemsets, X), options, 3)


def _rules(source: Source, options: Options) -> RuleSet:
    X, target = _searched(source, options)
    least = _USUAL_SUPPORT if callable(X) else _usual_count(len(X)) / max(1, len(X))
    usual: Options = {"min_support": float(f"{least:.2g}"), "min_lift": 1.05}
    usual |= {"keep": "non-redundant", "consequent": target}
    rules = _longest_that_fits(partial(miners.association_rules, X), usual | options, 2)
    lift = options.get("min_lift", usual["min_lift"])
    return _varied_first(replace(rules, title=f"{rules.title}, lift of at least {lift:g}"))


def _fuzzy(source: Source, options: Options) -> RuleSet:
    X, target = _table(source)
    rules = miners.fuzzy_rules(X, consequent=target, **options)
    return _in_turns(rules, rules.measures.adjusted_difference.abs(), rules.measures.sign < 0)


def _guha(source: Source, options: Options) -> RuleSet:
    data = source.load("any")
    X = pd.concat([data.X, data.y], axis=1)
    tests = list(map(_quantifier, options.pop("quantifier", ["above-average=0.5"])))
    tests.append(miners.Base(options.pop("base", _usual_count(len(X)))))
    condition = [find_name(name, data.X.columns) for name in options.pop("given", ())]
    coefficient, sign = options.pop("coefficient", "subsets"), options.pop("negate", False)
    check_choice("--coefficient", coefficient, COEFFICIENTS)
    size = options.pop("max_size", 1 if coefficient == "subsets" else 2)
    antecedent = []
    for column in encode(data.X).attributes:
        fits = coefficient == "subsets" or column.kind is not Kind.NOMINAL
        sets: tuple[Any, int] = (coefficient, size) if fits else ("subsets", 1)
        if column.name not in condition:
            antecedent.append(
                miners.Literals(column.name, *sets, sign="both" if sign else "positive")
            )
    options = {"gaps": options.pop("handling", "deleting"), "condition": condition} | options
    search = partial(miners.guha_rules, X, antecedent, [data.y.name], tests)
    return _varied_first(_longest_that_fits(search, options, 2))


def _cascade(source: Source, options: Options) -> RuleSet:
    data = source.load("optional")
    rows = data.X.index
    if rows.dtype.kind == "i":  # the picture names rows, and commands count them from 1
        rows = rows + 1
    y = None if data.y is None else data.y.set_axis(rows)
    return miners.cascade_rules(data.X.set_axis(rows), y, **options)


_METHODS: dict[str, tuple[Callable[[Source, Options], Any], str]] = {
    "itemsets": (_itemsets, _SEARCH),
    "rules": (_rules, f"{_SEARCH} min_confidence min_lift max_rules"),
    "fuzzy": (_fuzzy, "max_length n_terms min_difference max_rules"),
    "guha": (
        _guha,
        "max_length n_bins quantifier base handling coefficient max_size negate given max_rules",
    ),
    "cascade": (_cascade, "max_length min_support n_bins n_groups max_itemsets"),
}


def _table(source: Source) -> tuple[pd.DataFrame, Any]:
    """Every column, and the name of the target if the user gave one."""
    data = source.load("optional")
    if data.y is None:
        return data.X, None
    return pd.concat([data.X, data.y], axis=1), data.y.name


def _searched(source: Source, options: Options) -> tuple[Any, Any]:
    """What to search, and the target. `options` become those of the library."""
    if "only" in options:
        options["keep"] = options.pop("only")
    if options.get("support") == "valid":
        options["support"] = miners.Valid(options.pop("min_representativity", 0.1))
    elif options.get("support") == "approximate":
        options["support"] = miners.Approximate(options.pop("min_match", 0.75))
    for name, support in ("min_representativity", "valid"), ("min_match", "approximate"):
        if name in options:
            raise InputError(f"--{name.replace('_', '-')} goes with --support {support}.")
    in_blocks, size = options.get("algorithm") == "dic", options.get("block_size", BLOCK_SIZE)
    file = source.file if source.file and source.file.is_file() and not source.example else None
    announce_compiling()
    if options.pop("baskets", False):
        if file is None:
            raise InputError("--baskets needs a FILE that exists, with a basket on each line.")
        blocks = miners.read_baskets(file, size, source.separator, source.encoding)
        first = next(blocks(), [[]])[0]
        note(f"Read {file.name} as baskets. The first has {counted(len(first), 'item')}.")
        return blocks if in_blocks else list(chain.from_iterable(blocks())), source.target
    if file is None or not in_blocks:
        return _table(source)
    table = miners.read_blocks(file, size, drop_identifiers=True, **source.reading_options())
    names = next(table()).columns
    note(f"Reading {counted(len(names), 'column')} of {file.name} in blocks of {size:,} rows.")
    return table, source.target and find_name(source.target, names)


def _longest_that_fits[T](search: Callable[..., T], options: Options, usual: int) -> T:
    """Search to the user's `max_length`. Without one, go below `usual` if need be, and say so."""
    if "max_length" in options:
        return search(**options)
    for length in range(usual, 1, -1):
        try:
            return search(max_length=length, **options)
        except LimitError as error:
            reason = str(error).partition(". ")[0]
            note(f"{reason} at --max-length {length}. Trying --max-length {length - 1}.")
    return search(max_length=1, **options)


def _usual_count(n_rows: int) -> int:
    return max(ceil(_USUAL_SUPPORT * n_rows), min(_FEWEST_ROWS, ceil(n_rows / 5)))


def _quantifier(given: str) -> miners.Quantifier:
    name, _, numbers = given.partition("=")
    if name not in _QUANTIFIERS:
        raise unknown_name("quantifier", name, _QUANTIFIERS)
    try:
        return _QUANTIFIERS[name](*map(float, filter(None, numbers.split(","))))
    except InputError:
        raise
    except TypeError, ValueError:
        raise InputError(f"--quantifier {given} has the wrong numbers. See --help.") from None


def _varied_first(rules: RuleSet) -> RuleSet:
    """By leverage: how far the rule's support is from that of independent sides."""
    support, lift = rules.measures.support, rules.measures.lift
    return _in_turns(rules, (support - support / lift).abs().fillna(0), lift < 0)


def _in_turns(rules: RuleSet, merit: pd.Series, last: pd.Series) -> RuleSet:
    """The best rule for each conclusion, then the second best for each, and so on."""
    rules = rules[np.lexsort((-merit.round(10), last))]
    turns = pd.Series(0, rules.conclusions.items).groupby(level=0).cumcount()
    remark = "The best rule for each conclusion comes first, then the second best for each."
    rules = replace(rules, notes=(*rules.notes, remark)) if len(rules) > 2 else rules
    return rules[np.argsort(turns.to_numpy(), kind="stable")].renumber()
