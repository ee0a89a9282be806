from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from incomplete.cli.source import Source, reads_table
from incomplete.cli.terminal import note
from incomplete.errors import InputError, counted, listing

if TYPE_CHECKING:
    import pandas as pd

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
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Of the random draws.")] = 0,
    jobs: Annotated[int, Option(help="The most threads; -1 is one a core.")] = -1,
) -> None:
    """Fill the gaps of a file, and change nothing else.

    A column named by --target is left as it is, and only the class- methods read it.
    """
    from incomplete.imputation import make_imputer
    from incomplete.imputation.chance import RandomImputer, draw_seeds
    from incomplete.io import write_back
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
        source.check_output(path)
    data = source.load(target="optional")

    before = encode(data.X)
    for own_seed, path in zip(seeds, paths, strict=True):
        filled = make_imputer(method, own_seed, jobs).fit_transform(data.X, data.y)
        write_back(data, path, filled=_rounded(filled, before) if rounded else filled)
        note(_summary(before, encode(filled), method, path))


def _numbered(path: Path, number: int) -> Path:
    """`filled.csv.gz` becomes `filled-1.csv.gz`."""
    suffixes = "".join(path.suffixes[-2 if path.suffix.lower() == ".gz" else -1 :])
    return path.with_name(f"{path.name.removesuffix(suffixes)}-{number}{suffixes}")


def _rounded(filled: "pd.DataFrame", before: "Table") -> "pd.DataFrame":
    filled = filled.copy()
    for a, attribute in enumerate(before.attributes):
        if attribute.levels.dtype.kind in "iuf":
            numbers = attribute.numbers
            places = next((d for d in range(15) if (numbers.round(d) == numbers).all()), None)
            if places is not None and filled.dtypes.iloc[a].kind in "fO":
                cells = [
                    round(x, places) + 0 if isinstance(x, float) else x for x in filled.iloc[:, a]
                ]
                filled[attribute.name] = cells
    return filled


def _summary(before: "Table", after: "Table", method: str, path: Path) -> str:
    left = after.missing.sum(axis=1)
    filled = before.missing.sum(axis=1) - left
    gaps, columns = counted(int(filled.sum()), "gap"), counted(int((filled > 0).sum()), "column")
    summary = f"Filled {gaps} in {columns} by {method}, and wrote {path}."
    if not left.any():
        return summary
    names = listing(name for name, count in zip(after.names, left, strict=True) if count)
    return f"{summary} Left {counted(int(left.sum()), 'gap')} in {names}, where no value is known."
