from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from incomplete.cli.source import Source, reads_table
from incomplete.cli.terminal import note, say, show_frame
from incomplete.errors import InputError, listing, unknown_name

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@reads_table
def regions(
    source: Source,
    column: Annotated[
        list[str] | None,
        Option(help="Once for a range, twice for a region. By default every pair is searched."),
    ] = None,
    hit: Annotated[str | None, Option(help="The value of the target to look for.")] = None,
    family: Annotated[
        str,
        Option(
            help="rectangle, x-monotone or rectilinear-convex; for --tree also staircase or cut."
        ),
    ] = "rectilinear-convex",
    objective: Annotated[
        str | None,
        Option(help="gain, confidence, support, entropy or variance. By default, what fits."),
    ] = None,
    min_support: Annotated[
        float | None, Option(help="Find the best confidence with this share of the rows.")
    ] = None,
    min_confidence: Annotated[
        float | None, Option(help="Find the best support with this share of hits.")
    ] = None,
    theta: Annotated[float | None, Option(help="Find the most hits - theta * rows.")] = None,
    n_bins: Annotated[int | None, Option(help="Buckets a side of the grid.")] = None,
    tree: Annotated[bool, Option("--tree", help="Grow a tree of regions instead.")] = False,
    plot: Annotated[
        Path | None, Option(help="Draw the region or tree in this .png, .svg or .pdf file.")
    ] = None,
) -> None:
    """Find the range of one column, or the region of two, that best explains the target."""
    from incomplete.regions import optimal_range, optimal_region
    from incomplete.table.target import is_quantity

    source.check_output(plot)
    data = source.load(target="any")
    X, y, family = _chosen(data.X, column), data.y, family.replace("-", "_")
    goal: dict[str, Any] = {
        "min_support": min_support,
        "min_confidence": min_confidence,
        "theta": theta,
    }
    has_goal = any(value is not None for value in goal.values())
    if tree:
        _refuse("A tree", hit=hit, objective=objective, n_bins=n_bins, **goal)
        _grow(X, y, family, plot)
    elif X.shape[1] == 1:
        _refuse("The range of one column", objective=objective, n_bins=n_bins, plot=plot)
        say(optimal_range(X.iloc[:, 0], y, hit=hit or _default_hit(y), **goal))
    else:
        if objective is None and hit is None and not has_goal:
            objective = "variance" if is_quantity(y) else "entropy"
        if hit is None and objective not in ("entropy", "variance"):
            hit = _default_hit(y)
        region = optimal_region(
            X, y, family=family, objective=objective, hit=hit, n_bins=n_bins, **goal
        )
        say(f"{region}\n")
        show_frame(region.summary, index=True)
        if plot:
            from incomplete.report.regions import draw_region

            _save(draw_region(region), plot)


def _chosen(X: "pd.DataFrame", names: list[str] | None) -> "pd.DataFrame":
    for name in names or ():
        if name not in X.columns:
            raise unknown_name("column", name, X.columns)
    return X[list(dict.fromkeys(names))] if names else X


def _refuse(what: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{what} takes no --{name.replace('_', '-')}.")


def _default_hit(y: "pd.Series") -> Any:
    """True or 1, or else the rarer of two classes."""
    from incomplete.table import Gap

    sizes = y.value_counts()
    values = [value for value in sizes[sizes > 0].index if not isinstance(value, Gap)]
    if len(values) != 2:
        raise InputError(f"Say which {y.name!r} to look for with --hit: {listing(values)}.")
    hit = max(values) if set(values) == {0, 1} else values[-1]
    note(f"A hit is a row with {y.name} = {hit}; --hit chooses another value.")
    return hit


def _grow(X: "pd.DataFrame", y: "pd.Series", family: str, plot: Path | None) -> None:
    from incomplete.table.target import is_quantity
    from incomplete.trees import RegionTreeClassifier, RegionTreeRegressor

    model = (RegionTreeRegressor if is_quantity(y) else RegionTreeClassifier)(family).fit(X, y)
    say(model.tree_)
    if plot:
        from incomplete.report.trees import draw_tree

        _save(draw_tree(model.tree_), plot)


def _save(figure: "Figure", path: Path) -> None:
    from incomplete.report.figures import save_figure

    save_figure(figure, path)
    note(f"Drew it in {path}.")
