import shlex
import sys
from inspect import signature
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from incomplete.cli.source import Source, Text, Texts, reads_table
from incomplete.cli.terminal import note, progress, say, show_frame
from incomplete.errors import InputError, check_number

if TYPE_CHECKING:
    from incomplete.experiments import Comparison

# Where the library's name for an option differs.
_PARAMETERS = {
    "treatments": "imputers",
    "learners": "classifiers",
    "score": "scoring",
    "folds": "cv",
    "seed": "random_state",
    "jobs": "n_jobs",
}


@reads_table
def compare(
    source: Source,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="For the report, and to resume from.")
    ] = None,
    treatments: Annotated[
        Texts, Option("--treatment", "--imputer", metavar="NAMES", help="Such as none,mean,knn.")
    ] = None,
    learners: Annotated[
        Texts, Option("--learner", "--classifier", metavar="NAMES", help="Such as rules,c45,lem2.")
    ] = None,
    list_names: Annotated[bool, Option("--list", help="List treatments and learners.")] = False,
    no_target: Annotated[bool, Option("--no-target", help="Compare imputers alone.")] = False,
    score: Annotated[
        Text, Option(metavar="NAME", help="A scikit-learn scorer, such as accuracy.")
    ] = None,
    folds: Annotated[
        int | None, Option(metavar="N", help="Folds to cross-validate in (10).")
    ] = None,
    repeats: Annotated[int | None, Option(metavar="N", help="Shuffles of the folds (1).")] = None,
    groups: Annotated[
        Text, Option(metavar="COLUMN", help="Keep each of its groups in one fold.")
    ] = None,
    rates: Annotated[
        Texts, Option("--rate", metavar="SHARES", help="Hide cells: 0,0.2,0.4.")
    ] = None,
    mechanisms: Annotated[
        Texts, Option("--mechanism", metavar="NAMES", help="mcar, mar, mnar, block.")
    ] = None,
    masks: Annotated[int | None, Option(metavar="N", help="Masks for each rate (1).")] = None,
    gaps_in: Annotated[
        Text, Option(metavar="train|test|both", help="Where to hide cells (both).")
    ] = None,
    drivers: Annotated[
        Texts, Option("--driver", metavar="COLUMN", help="A column that drives mar.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Of folds, masks and methods (0).")
    ] = None,
    jobs: Annotated[
        int | None, Option("--jobs", "--n-jobs", metavar="N", help="The most cores to use (all).")
    ] = None,
    cluster: Annotated[Text, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")] = None,
) -> None:
    """Find the best way to treat the gaps. FILE is a table, or a study in TOML."""
    given = {name: value for name, value in locals().items() if name != "source"}
    options: dict[str, Any] = {
        n: value for n, value in given.items() if value or type(value) is int
    }
    tables = {"": source}
    if source.file and source.file.suffix.lower() == ".toml":
        from incomplete.cli.study import read_study

        tables, from_file = read_study(signature(compare).parameters, source)
        options = from_file | options
    if options.pop("list_names", False):
        _list_names()
        return
    from incomplete.kernels.processes import Workers
    from incomplete.kernels.threads import n_cores

    with Workers("incomplete.experiments") as workers:
        if "cluster" not in options and n_cores(options.get("jobs", -1)) > 1:
            workers.start(1)  # it imports the library while this process does
        _run(tables, options.pop("no_target", False), {"cluster": workers} | _for_library(options))


def _for_library(options: dict[str, Any]) -> dict[str, Any]:
    check_number("--folds", options.get("folds", 2), 2, whole=True)
    for name in ("treatments", "learners", "mechanisms", "rates"):
        if isinstance(options.get(name), list):
            words = ",".join(options[name]).casefold().split(",")
            options[name] = [word.strip() for word in words if word.strip()]
    try:
        if "rates" in options:
            options["rates"] = [
                float(rate.removesuffix("%")) / (100 if "%" in rate else 1)
                for rate in options["rates"]
            ]
    except ValueError:
        raise InputError(f"A rate is a share such as 0.2, not {options['rates']}.") from None
    return {_PARAMETERS.get(name, name): value for name, value in options.items()}


def _run(tables: dict[str, Source], no_target: bool, options: dict[str, Any]) -> None:
    from incomplete import experiments
    from incomplete.experiments import store
    from incomplete.report import wording

    out, command = options.get("out"), shlex.join(["incomplete", *sys.argv[1:]])
    if out:
        for source, name in product(tables.values(), store.FILES):
            source.check_outputs(out=out / name)
        store.check_folder(out)
    kept = [options["groups"]] if "groups" in options else []  # it looks like an identifier
    data = {
        name: source.keeping(kept).load("none" if no_target else "any")
        for name, source in tables.items()
    }
    _resolve_columns(options, next(iter(data.values())).X.columns)
    found: Any
    if len(data) > 1:
        with progress("Comparing") as update:
            found = experiments.compare_tables(data, progress=update, **options)
        show_frame(wording.fitted(wording.ranking_table(found.summary)))
        say("\n" + wording.paragraphs(found.verdict))
        reading = {}
    else:
        (table,) = data.values()
        with progress("Comparing") as update:
            found = experiments.compare(table.X, table.y, progress=update, **options)
        _show(found)
        reading = {"notes": table.notes}
    if out:
        note(f"\nWrote {found.save(out, command=command, **reading)} and its tables.")
    else:
        note("\nAdd --out FOLDER for the full report.")


def _resolve_columns(options: dict[str, Any], columns: Any) -> None:
    from incomplete.io.options import find_name

    if "groups" in options:
        options["groups"] = find_name(options["groups"], columns)
    if "drivers" in options:
        options["drivers"] = [find_name(name, columns) for name in options["drivers"]]


def _show(result: Comparison) -> None:
    from incomplete.report import wording

    if result.n_reused:
        note(f"Reused {result.n_reused:,} of {len(result.scores):,} runs from an earlier start.")
    say(f"\nMean {result.metric} over {result.scores['fold'].nunique()} folds")
    show_frame(wording.fitted(wording.short_table(result.summary)))
    if len(result.recovery):
        say("\nHidden cells, averaged over the masks")
        show_frame(wording.fitted(wording.filling_table(result.scores)))
    say("\n" + result.remarks())


def _list_names() -> None:
    from incomplete.experiments import CLASSIFIERS, REGRESSORS, TREATMENTS
    from incomplete.report.wording import paragraphs

    kinds = {"Treatments": TREATMENTS, "Classifiers": CLASSIFIERS, "Regressors": REGRESSORS}
    say(paragraphs(*(f"{kind}: {', '.join(names)}" for kind, names in kinds.items())))
