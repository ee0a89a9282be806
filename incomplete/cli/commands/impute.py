from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from incomplete.cli.options import Jobs, Seed
from incomplete.cli.source import Source, reads_table
from incomplete.cli.terminal import note
from incomplete.errors import InputError, counted, listing

if TYPE_CHECKING:
    import pandas as pd

    from incomplete.io import Dataset
    from incomplete.table import Table

# Spelt out, because --help must not import the library. A test keeps it in step with IMPUTERS.
METHODS = (
    "forest, knn, tree, em, regression, stochastic-regression, chained, hot-deck, closest-fit, "
    "tolerance, mean, median, mode, constant, class-mean, class-closest-fit"
)


@reads_table
def impute(
    source: Source,
    out: Annotated[Path, Option(help="Write the filled table here.")],
    method: Annotated[str, Option(help=f"One of {METHODS}.")] = "forest",
    imputations: Annotated[
        int,
        Option(min=1, max=1000, help="Write this many tables, numbered, for multiple imputation."),
    ] = 1,
    rounded: Annotated[
        bool, Option("--round", help="Give each filled number as many decimals as its column has.")
    ] = False,
    use_class: Annotated[
        bool, Option("--use-class", help="Let a declared or last column of classes help to fill.")
    ] = False,
    seed: Seed = 0,
    jobs: Jobs = -1,
) -> None:
    """Fill the gaps of a file, and change nothing else.

    A column named by --target is left as it is, and only the class- methods read it. Without
    --target, a declared or last column of classes is filled but does not help to fill the others.
    """
    from incomplete.imputation import make_imputer
    from incomplete.imputation.chance import RandomImputer, draw_seeds
    from incomplete.io import write_back
    from incomplete.io.writing import replacing
    from incomplete.table import encode

    seeds = [seed] if imputations == 1 else draw_seeds(seed, imputations)
    imputer = make_imputer(method)
    settings = imputer.get_params()
    if settings.get("by_class") and source.target is None:
        raise InputError(f"--method {method} needs --target, the column that holds the classes.")
    is_random = isinstance(imputer, RandomImputer) and settings.get("stochastic", True)
    if imputations > 1 and not is_random:
        raise InputError("--imputations needs a method that draws its values: --method chained.")
    paths = [out] if imputations == 1 else [_numbered(out, n + 1) for n in range(imputations)]
    for path in paths:
        source.check_outputs(out=path)
    data = source.load(target="optional")
    with TemporaryDirectory() as folder:  # a format that cannot be written fails before the work
        write_back(data, Path(folder, out.name or "out"))
    # Multiple imputation is for inference, which is biased unless the outcome takes part.
    hidden = None if use_class or source.target or imputations > 1 else _likely_class(data)
    if hidden is not None:
        note(
            f"Took {hidden!r} for the class: it helps to fill other columns only with --use-class."
        )

    before = encode(data.X)
    places = _places(data, before, rounded)
    for own_seed, path in zip(seeds, paths, strict=True):
        with replacing(path) as draft:
            filled = _fill(make_imputer(method, own_seed, jobs), data, hidden)
            write_back(data, draft, filled=_rounded(filled, places))
        note(_summary(before, encode(filled), method, path))


def _likely_class(data: Dataset) -> str | None:
    """The column of classes that the other commands would predict from the filled file."""
    from incomplete.table.target import is_quantity

    columns = data.origin.columns if data.origin else {}
    declared = (name for name, (column, _) in columns.items() if column.role == "target")
    name = str(next(declared, data.X.columns[-1]))
    return name if data.X.shape[1] > 1 and not is_quantity(data.X[name]) else None


def _fill(imputer: Any, data: Dataset, hidden: str | None) -> pd.DataFrame:
    """Fill every column, but none with the help of `hidden`, which its cells would give away."""
    from incomplete.table import encode

    X = data.X.copy()
    others = X.columns.drop([] if hidden is None else [hidden])
    X[others] = imputer.fit_transform(X[others], data.y)
    if hidden is not None and encode(X[[hidden]]).missing.any():
        X[hidden] = imputer.fit_transform(data.X)[hidden]
    return X


def _numbered(path: Path, number: int) -> Path:
    """`filled.csv.gz` becomes `filled-1.csv.gz`."""
    suffixes = "".join(path.suffixes[-2 if path.suffix.lower() == ".gz" else -1 :])
    return path.with_name(f"{path.name.removesuffix(suffixes)}-{number}{suffixes}")


def _places(data: Dataset, table: Table, rounded: bool) -> dict[Any, int]:
    """The decimals to round columns to. One that the file declares whole always has none."""
    columns = data.origin.columns if data.origin else {}
    places = {name: 0 for name, (column, _) in columns.items() if column.whole}
    for attribute in table.attributes if rounded else ():
        if attribute.levels.dtype.kind in "iuf":
            numbers = attribute.numbers
            if enough := [d for d in range(15) if (numbers.round(d) == numbers).all()]:
                places.setdefault(attribute.name, enough[0])
    return places


def _rounded(filled: pd.DataFrame, places: dict[Any, int]) -> pd.DataFrame:
    filled = filled.copy()
    for name, column in filled.items():
        if name in places and column.dtype.kind in "fO":
            # Adding 0 turns -0.0 into 0.0.
            filled[name] = [
                round(x, places[name]) + 0 if isinstance(x, float) else x for x in column
            ]
    return filled


def _summary(before: Table, after: Table, method: str, path: Path) -> str:
    left = after.missing.sum(axis=1)
    filled = before.missing.sum(axis=1) - left
    gaps, columns = counted(int(filled.sum()), "gap"), counted(int((filled > 0).sum()), "column")
    summary = f"Filled {gaps} in {columns} by {method}, and wrote {path}."
    if not left.any():
        return summary
    names = listing(name for name, count in zip(after.names, left, strict=True) if count)
    return f"{summary} Left {counted(int(left.sum()), 'gap')} in {names}, where no value is known."
