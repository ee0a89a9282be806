from pathlib import Path
from typing import Annotated

from typer import Option

from incomplete.cli.options import RelationName, Settings, relation_with
from incomplete.cli.source import Source, reads_table
from incomplete.cli.terminal import note, progress, say, show_frame


@reads_table
def approximate(
    source: Source,
    relation: RelationName = "tolerance",
    settings: Settings = None,
    kind: Annotated[str, Option(help="singleton, subset, concept or blocks.")] = "singleton",
    alpha: Annotated[
        float | None, Option(help="The share of a neighbourhood that puts it inside a class.")
    ] = None,
    beta: Annotated[float, Option(help="The error allowed, below 0.5.")] = 0.0,
    implicator: Annotated[
        str, Option(help="If graded: lukasiewicz, kleene-dienes, reichenbach, goedel or goguen.")
    ] = "lukasiewicz",
    aggregation: Annotated[str | None, Option(help="If graded: product or min.")] = None,
    owa: Annotated[str | None, Option(help="If graded: linear, exponential or reciprocal.")] = None,
    n_neighbors: Annotated[int, Option(help="The rows that --owa weighs.")] = 20,
    out: Annotated[
        Path | None, Option(help="Write the table here, with each row's memberships added.")
    ] = None,
) -> None:
    """Count the rows surely and possibly in each class."""
    import pandas as pd

    from incomplete import approximation
    from incomplete.io import write_back
    from incomplete.table.attribute import show

    chosen = relation_with(relation, settings)
    source.check_outputs(out=out)
    data = source.load(target="classes")
    with progress("Approximating"):
        result = approximation.approximate(
            data.X,
            data.y,
            chosen,
            kind,
            alpha=alpha,
            beta=beta,
            implicator=implicator,
            aggregation=aggregation,
            owa=owa,
            n_neighbors=n_neighbors,
        )
    summary = result.summary()
    summary.insert(0, "rows", data.y.value_counts().reindex(summary.index).to_numpy())
    show_frame(summary, index=True)
    meaning = "the mean degree to which a row is" if chosen.graded else "the share of rows that are"
    say(f"\nQuality {result.quality:.3f} under {chosen!r}: {meaning} in a lower approximation.")
    if out:
        sides = [
            getattr(result, side).rename(columns=show).add_prefix(f"{side} ")
            for side in ("lower", "upper")
        ]
        write_back(data, out, added=pd.concat(sides, axis=1))
        note(f"Wrote {out}.")
