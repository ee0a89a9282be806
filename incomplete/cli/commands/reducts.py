from pathlib import Path
from typing import Annotated

from typer import Option

from incomplete.cli.options import RelationName, Settings, relation_with
from incomplete.cli.source import Source, reads_table
from incomplete.cli.terminal import note, progress, say
from incomplete.errors import InputError, check_number, counted

MOST_PRINTED = 50


@reads_table
def reducts(
    source: Source,
    relation: RelationName = "similarity",
    settings: Settings = None,
    preserve: Annotated[
        str | None, Option(help="What must not change: lower, decisions or neighbourhoods.")
    ] = None,
    epsilon: Annotated[float, Option(help="The share of rows for which it may change.")] = 0.0,
    everything: Annotated[bool, Option("--all", help="List every reduct.")] = False,
    row: Annotated[int | None, Option(help="List the reducts of this row; the first is 1.")] = None,
    max_length: Annotated[int | None, Option(help="List only reducts up to this size.")] = None,
    out: Annotated[Path | None, Option(help="Write the reducts to this CSV file.")] = None,
) -> None:
    """Find minimal sets of columns that tell as much as all."""
    import pandas as pd

    from incomplete.approximation import all_reducts, core, find_reduct
    from incomplete.io.writing import write_csv

    chosen = relation_with(relation, settings)
    listing = everything or row is not None or max_length is not None
    if listing and epsilon:
        raise InputError("--epsilon finds one reduct, so it cannot go with a list of them.")
    source.check_outputs(out=out)
    data = source.load(target="classes")
    if row is not None:
        check_number("--row", row, 1, len(data.X), whole=True)
    X, y = (each.set_axis(pd.RangeIndex(1, len(each) + 1)) for each in (data.X, data.y))
    with progress("Searching"):
        if listing:
            found = all_reducts(X, y, chosen, preserve=preserve, row=row, max_length=max_length)
        else:
            found = [find_reduct(X, y, chosen, preserve=preserve, epsilon=epsilon)]
        vital = None if row or epsilon else core(X, y, chosen, preserve=preserve)

    what = counted(len(found), "reduct") if listing else "One reduct"
    say(f"{what} of {counted(X.shape[1], 'column')}, under {chosen!r}:")
    for reduct in found[:MOST_PRINTED]:
        say(f"{len(reduct):>3}: {', '.join(map(str, reduct)) or 'no column is needed'}")
    if len(found) > MOST_PRINTED:
        say(f"... and {len(found) - MOST_PRINTED:,} more. Add --out to write them all.")
    if vital is not None:
        say(f"The core, which every reduct holds: {', '.join(map(str, vital)) or 'no column'}")
    if out:
        flags = [[int(name in reduct) for name in X] for reduct in map(set, found)]
        write_csv(out, pd.DataFrame(flags, columns=X.columns))
        note(f"Wrote {out}: a row a reduct, with 1 for its columns.")
