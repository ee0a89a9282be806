from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from incomplete.cli.options import Seed
from incomplete.cli.source import Source, reads_table
from incomplete.cli.terminal import note, say, show_frame
from incomplete.errors import InputError, check_choice, counted, listing

if TYPE_CHECKING:
    from incomplete.clustering.base import Clustering
    from incomplete.io import Dataset

USUAL_CLUSTERS, MOST_PRINTED = 8, 50


@reads_table
def cluster(
    source: Source,
    method: Annotated[
        str, Option(help="divisive, for small variances, or furthest, for small diameters.")
    ] = "divisive",
    n_clusters: Annotated[
        int | None, Option(help="The most clusters: 8, unless --max-variance is given.")
    ] = None,
    max_variance: Annotated[
        float | None, Option(help="Halve every cluster whose variance is above this.")
    ] = None,
    standardise: Annotated[
        bool, Option(help="Divide each numeric column by its standard deviation.")
    ] = True,
    seed: Seed = 0,
    out: Annotated[Path | None, Option(help="Write the table with a column 'cluster'.")] = None,
    plot: Annotated[
        Path | None, Option(help="Draw the heat map, before and after, in this .png, .svg or .pdf.")
    ] = None,
) -> None:
    """Group similar rows, with the gaps left as they are. The class is compared, not used."""
    import pandas as pd

    from incomplete.io import write_back
    from incomplete.table.target import is_quantity

    source.check_outputs(out=out, plot=plot)
    model = _model(method, n_clusters, max_variance, standardise, seed)
    data = _without_classes(source.load(target="optional"), source)
    model.fit(data.X)

    summary = model.summary().iloc[:MOST_PRINTED, :2]
    summary["stands out by"] = model.describe(data.X)[:MOST_PRINTED]
    units = ", with numbers in standard deviations" if standardise else ""
    say(f"{counted(model.n_clusters_, 'cluster')}{units}:")
    show_frame(summary, index=True)
    if model.n_clusters_ > MOST_PRINTED:
        say(f"... and {model.n_clusters_ - MOST_PRINTED:,} more.")
    if data.y is not None:
        say(f"\n{data.y.name} in each cluster:")
        by_cluster = data.y.groupby(model.labels_)
        seen = (
            by_cluster.agg(["mean"])
            if is_quantity(data.y)
            else by_cluster.value_counts().unstack(fill_value=0)
        )
        show_frame(seen.rename_axis("cluster").iloc[:MOST_PRINTED, :MOST_PRINTED], index=True)
    if out:
        write_back(data, out, added=pd.DataFrame({"cluster": model.labels_}, data.X.index))
        note(f"Wrote {out}.")
    if plot:
        from incomplete.report.clusters import draw_clusters
        from incomplete.report.figures import save_figure

        save_figure(draw_clusters(model, data.X), plot)
        note(f"Drew the heat map in {plot}.")


def _without_classes(data: Dataset, source: Source) -> Dataset:
    """Set aside the class that the file declares or that a bundled table has, unless it is kept."""
    from incomplete.io.options import fold

    columns = data.origin.sheet.columns if data.origin else []
    declared = columns[-1:] if source.example else [c for c in columns if c.role == "target"]
    kept = set(map(fold, source.reading_options()["keep"]))
    names = [c.name for c in declared if c.name in data.X and not {fold(c.name), "all"} & kept]
    if names:
        note(f"Not clustered by, being the table's class (see --keep): {listing(names)}.")
        y = data.X[names[0]] if data.y is None else data.y
        return replace(data, X=data.X.drop(columns=names), y=y)
    if data.y is None and not declared:
        note("Clustering by all these columns. If one is the class, give it to --target.")
    return data


def _model(
    method: str, n_clusters: int | None, max_variance: float | None, standardise: bool, seed: int
) -> Clustering:
    from incomplete.clustering import DivisiveClustering, FurthestPointClustering

    check_choice("--method", method, ("divisive", "furthest"))
    if n_clusters is None and max_variance is None:
        n_clusters = USUAL_CLUSTERS
    if method == "divisive":
        return DivisiveClustering(
            max_variance or 0, max_clusters=n_clusters, standardise=standardise, random_state=seed
        )
    if n_clusters is None or max_variance is not None:
        raise InputError("--method furthest takes --n-clusters, not --max-variance.")
    return FurthestPointClustering(n_clusters, standardise=standardise, random_state=seed)
