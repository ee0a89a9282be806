"""`incomplete associations`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from incomplete.cli.source import Source, reads_table
from incomplete.cli.terminal import note, say


class Method(StrEnum):
    RULES = "rules"
    ITEMSETS = "itemsets"
    FUZZY = "fuzzy"
    GUHA = "guha"
    CASCADE = "cascade"


def _option(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, show_default=False)


Share = float | None
Count = int | None
Word = str | None
_SUPPORTS = "probabilistic (default), partial, approximate, valid, pessimistic or optimistic."
_QUANTIFIERS = (
    "guha, repeatable: above-average=0.5 (default), below-average=P, founded=P, double=P, "
    "equivalence=P, lower-critical=P,ALPHA, upper-critical=P,ALPHA, fisher=ALPHA, "
    "chi-square=ALPHA or deviation=ODDS_RATIO."
)
_COEFFICIENTS = "guha: subsets; or, for ordered columns, intervals, cyclic, left, right or cuts."


@reads_table
def associations(
    source: Source,
    method: Annotated[Method, Option(help="What to mine.")] = Method.RULES,
    top: Annotated[int, Option(min=0, metavar="N", help="How many to print.")] = 15,
    out: Annotated[Path | None, _option("OUT.csv", "Write all that is found.")] = None,
    plot: Annotated[Path | None, _option("OUT.png", "Draw rules, guha or cascade.")] = None,
    max_length: Annotated[Count, _option("N", "Most conditions or items.")] = None,
    min_support: Annotated[Share, _option("SHARE", "rules, itemsets, cascade.")] = None,
    min_confidence: Annotated[Share, _option("SHARE", "rules. Default 0.8.")] = None,
    min_lift: Annotated[Share, _option("X", "rules. Default 1.05.")] = None,
    support: Annotated[Word, _option("READING", _SUPPORTS)] = None,
    min_representativity: Annotated[Share, _option("SHARE", "For valid. Default 0.1.")] = None,
    min_match: Annotated[Share, _option("SHARE", "For approximate. Default 0.75.")] = None,
    only: Annotated[Word, _option("KIND", "all, closed, maximal or non-redundant.")] = None,
    algorithm: Annotated[Word, _option("NAME", "auto, apriori, or dic to read in blocks.")] = None,
    block_size: Annotated[Count, _option("ROWS", "For dic. Default 50000.")] = None,
    baskets: Annotated[bool, _option("", "FILE has a basket on each line.", "--baskets")] = False,
    one_hot: Annotated[bool, _option("", "Only 1 or true makes an item.", "--one-hot")] = False,
    n_bins: Annotated[Count, _option("N", "Bins of a numeric column. Default 5.")] = None,
    n_terms: Annotated[Count, _option("N", "fuzzy: terms of a column. Default 3.")] = None,
    min_difference: Annotated[Share, _option("X", "fuzzy. Default 1.96.")] = None,
    quantifier: Annotated[list[str] | None, _option("NAME=VALUE", _QUANTIFIERS)] = None,
    base: Annotated[Count, _option("ROWS", "guha: the least a. Default 2% of rows.")] = None,
    handling: Annotated[Word, _option("NAME", "guha: deleting, secured or optimistic.")] = None,
    coefficient: Annotated[Word, _option("TYPE", _COEFFICIENTS)] = None,
    max_size: Annotated[Count, _option("N", "guha: most values in a literal.")] = None,
    negate: Annotated[bool, _option("", "guha: try negated literals too.", "--negate")] = False,
    given: Annotated[list[str] | None, _option("COLUMN", "guha: a condition's column.")] = None,
    n_groups: Annotated[Count, _option("N", "cascade: groups of rules. Default 1.")] = None,
    rule: Annotated[Count, _option("N", "cascade: the rule that --plot opens.")] = None,
    max_itemsets: Annotated[Count, _option("N", "Stop with an error past this many.")] = None,
    max_rules: Annotated[Count, _option("N", "Stop with an error past this many.")] = None,
) -> None:
    """Find what goes with what: association rules, itemsets, fuzzy, GUHA or cascade rules.

    With --target, rules conclude about that column alone.
    """
    options = {
        name: value for name, value in locals().items() if value is not None and value is not False
    }
    from incomplete.cli.mining import mine
    from incomplete.errors import InputError, counted
    from incomplete.io.writing import write_csv

    for name in ("source", "method", "top", "out", "plot", "rule"):
        options.pop(name, None)
    if plot and method in (Method.ITEMSETS, Method.FUZZY):
        raise InputError("--plot draws the methods rules, guha and cascade.")
    if rule is not None and not (plot and method is Method.CASCADE):
        raise InputError("--rule goes with --method cascade and --plot.")
    source.check_outputs(out=out, plot=plot)
    found = mine(source, method, options)
    say(found.to_text(top))
    if out:
        write_csv(
            out,
            found.to_frame(text=True)
            if method is Method.ITEMSETS
            else found.to_frame().reset_index(),
        )
        note(f"Wrote {counted(len(found), 'row')} to {out}.")
    if plot:
        from incomplete.report.associations import draw_support_confidence
        from incomplete.report.cascade import draw_cascade
        from incomplete.report.figures import save_figure

        is_cascade = method is Method.CASCADE
        save_figure(
            draw_cascade(found, rule) if is_cascade else draw_support_confidence(found), plot
        )
        note(f"Wrote {plot}.")
