from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from incomplete.cli.source import Source, reads_table
from incomplete.cli.terminal import note, say, show_frame
from incomplete.errors import InputError, listing

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MOST_PAIRS = 300  # every pair of 25 columns


@reads_table
def regions(
    source: Source,
    column: Annotated[
        list[str] | None,
        Option(help="Once for a range, twice for a region. By default, the best pair."),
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
    max_pairs: Annotated[
        int | None,
        Option(
            help="Search only this many pairs of columns, the most promising.",
            show_default=f"{MOST_PAIRS}; in a tree, 16 a node",
        ),
    ] = None,
    tree: Annotated[bool, Option("--tree", help="Grow a tree of regions instead.")] = False,
    plot: Annotated[
        Path | None, Option(help="Draw the region or tree in this .png, .svg or .pdf file.")
    ] = None,
) -> None:
    """Find the range of one column, or the region of two, that best explains the target."""
    from incomplete.regions import optimal_range, optimal_region
    from incomplete.table.target import is_quantity

    source.check_outputs(plot=plot)
    data = source.keeping(column or ()).load(target="any")
    X, y, family = _chosen(data.X, column, any_kind=tree), data.y, family.replace("-", "_")
    hit = _as_spelt(hit, y)
    goal: dict[str, Any] = {
        "min_support": min_support,
        "min_confidence": min_confidence,
        "theta": theta,
    }
    has_goal = any(value is not None for value in goal.values())
    if tree:
        _refuse("A tree", hit=hit, objective=objective, n_bins=n_bins, **goal)
        _grow(X, y, family, max_pairs, plot)
    elif X.shape[1] == 1:
        _refuse(
            "The range of one column",
            objective=objective,
            n_bins=n_bins,
            max_pairs=max_pairs,
            plot=plot,
        )
        say(optimal_range(X.iloc[:, 0], y, hit=hit or _default_hit(y), **goal))
    else:
        if objective is None and hit is None and not has_goal:
            objective = "variance" if is_quantity(y) else "entropy"
        if hit is None and objective not in ("entropy", "variance"):
            hit = _default_hit(y)
        goal |= {"n_bins": n_bins, "max_pairs": MOST_PAIRS if max_pairs is None else max_pairs}
        region = optimal_region(X, y, family=family, objective=objective, hit=hit, **goal)
        say(f"{region}\n")
        show_frame(region.summary, index=True)
        if region.n_pairs_searched < region.n_pairs:
            note("--max-pairs searches more pairs, and --column names the two to search.")
        if plot:
            from incomplete.report.regions import draw_region

            _save(draw_region(region), plot)


def _chosen(X: pd.DataFrame, names: list[str] | None, *, any_kind: bool) -> pd.DataFrame:
    from incomplete.io.options import find_name
    from incomplete.table import encode

    if not names:
        return X
    X = X[list(dict.fromkeys(find_name(name, X.columns) for name in names))]
    for each in () if any_kind else encode(X).attributes:
        if each.n_levels and not each.is_ordered:
            raise InputError(f"Column {each.name!r} has no order. Give it one with --ordinal.")
    return X


def _as_spelt(hit: str | None, y: pd.Series) -> str | None:
    """The hit as the table spells it, whose letter case the reader may have chosen."""
    from incomplete.io.options import fold

    alike = [value for value in y.unique() if hit and fold(value) == fold(hit)]
    return alike[0] if len(alike) == 1 and isinstance(alike[0], str) else hit


def _refuse(what: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{what} takes no --{name.replace('_', '-')}.")


def _default_hit(y: pd.Series) -> Any:
    """True or 1, or else the rarer of two classes."""
    from incomplete.table import Gap
    from incomplete.table.target import is_quantity

    if is_quantity(y):
        raise InputError(f"A range or a threshold needs classes, but {y.name!r} is a quantity.")
    sizes = y.value_counts()
    values = [value for value in sizes[sizes > 0].index if not isinstance(value, Gap)]
    if len(values) != 2:
        raise InputError(f"Say which {y.name!r} to look for with --hit: {listing(values)}.")
    hit = max(values) if set(values) == {0, 1} else values[-1]
    note(f"A hit is a row with {y.name} = {hit}; --hit chooses another value.")
    return hit


def _grow(
    X: pd.DataFrame, y: pd.Series, family: str, max_pairs: int | None, plot: Path | None
) -> None:
    from incomplete.table.target import is_quantity
    from incomplete.trees import RegionTreeClassifier, RegionTreeRegressor

    model = (RegionTreeRegressor if is_quantity(y) else RegionTreeClassifier)(family)
    if max_pairs is not None:
        model.set_params(max_pairs=max_pairs)
    say(model.fit(X, y).tree_)
    if plot:
        from incomplete.report.trees import draw_tree

        _save(draw_tree(model.tree_), plot)


def _save(figure: Figure, path: Path) -> None:
    from incomplete.report.figures import save_figure

    save_figure(figure, path)
    note(f"Drew it in {path}.")
