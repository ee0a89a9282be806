"""The table that a command works on, and the reading options that all commands share."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from incomplete.cli.terminal import announce_compiling, note
from incomplete.errors import InputError

if TYPE_CHECKING:
    from incomplete.io import Dataset
    from incomplete.table import Attribute

Text = str | None
Texts = list[str] | None


def _option(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, show_default=False)


@dataclass(frozen=True)
class Source:
    """FILE or --example, and how to read it."""

    file: Annotated[
        Path | None, Argument(metavar="FILE", help="The table, or - for standard input.")
    ] = None
    example: Annotated[Text, _option("NAME", "vote, soybean, labor, breast-w or zoo.")] = None
    target: Annotated[Text, _option("COLUMN", "The column to explain.")] = None
    ignore: Annotated[Texts, _option("COLUMNS", "Leave these out: a,b,c.")] = None
    keep: Annotated[Texts, _option("COLUMNS", "Keep these identifiers, or all.")] = None
    nominal: Annotated[Texts, _option("COLUMNS", "Read these as categories.")] = None
    ordinal: Annotated[Texts, _option("COLUMN=LOW,..,HIGH", "Ordered categories.")] = None
    numeric: Annotated[Texts, _option("COLUMNS", "Read these as numbers.")] = None
    gap: Annotated[Texts, _option("[COLUMN=]MARKER", "This too means a gap.")] = None
    not_gap: Annotated[Texts, _option("[COLUMN=]MARKER", "This is a value, not a gap.")] = None
    case: Annotated[str, _option("auto|merge|keep", "Are Yes and yes one value?")] = "auto"
    date_order: Annotated[Text, _option("dmy|mdy", "Settles dates such as 01/02/2024.")] = None
    format: Annotated[Text, _option("NAME", "csv, arff, keel, lers, orange, xlsx, parquet.")] = None
    encoding: Annotated[Text, _option("NAME", "The text encoding, such as cp1250.")] = None
    separator: Annotated[Text, _option("CHARACTER", "Between cells; also tab or space.")] = None
    decimal: Annotated[Text, _option(".|,", "The decimal mark.")] = None
    header: Annotated[
        bool | None, _option("", "Whether the first row holds names.", "--header/--no-header")
    ] = None
    skip: Annotated[int | None, _option("N", "Lines above the table.")] = None
    sheet: Annotated[Text, _option("NAME", "The sheet of a workbook, or its number.")] = None

    def load(
        self,
        target: Literal["classes", "any", "optional", "none"] = "classes",
        like: Sequence[Attribute] | None = None,
    ) -> Dataset:
        """Read the table without its identifiers, and say how.

        `target` is what the command needs: "classes"; "any" column; an "optional" one, only if
        --target names it; or "none". With `like`, X has the columns of a fitted model.
        """
        from incomplete import datasets, read_table

        if (self.file is None) == (self.example is None):
            raise InputError("Give either a FILE or --example NAME.")
        announce_compiling()
        options = self.reading_options()
        name = self.target if target in ("classes", "any") else self.target or False
        options.update(target=name, drop_identifiers=True, like=like)
        if self.file is None:
            data = datasets.load(str(self.example), **options)
        else:
            data = read_table(self.file, **options)
        if target == "classes":
            _check_classes(data.y)
        note("\n".join(data.notes))
        return data

    def keeping(self, columns: Sequence[str]) -> Source:
        """The same source, with columns that the user named kept even if they look like ids."""
        if _items(self.keep or ()) == ["all"]:
            return self
        quoted = ['"' + name.replace('"', '""') + '"' for name in columns]
        return replace(self, keep=[*(self.keep or ()), *quoted])

    def reading_options(self) -> dict[str, Any]:
        """The options as `read_table` takes them, but for the target."""
        passed_on = "case date_order format encoding separator decimal header skip sheet"
        lists = "ignore keep nominal numeric"
        ordinal = [given.partition("=") for given in self.ordinal or ()]
        return {
            **{name: getattr(self, name) for name in passed_on.split()},
            **{name: _items(getattr(self, name) or ()) for name in lists.split()},
            "ordinal": {name: _items([levels]) or None for name, _, levels in ordinal},
            "gaps": list(map(_marker, self.gap or ())),
            "not_gaps": list(map(_marker, self.not_gap or ())),
        }

    def check_outputs(self, **paths: Path | None) -> None:
        """Refuse to write the files of these options over the input, or over each other."""
        from incomplete.io.writing import check_not_input

        options: dict[Path, str] = {}
        for option, path in paths.items():
            if path is not None:
                check_not_input(path, Path("/dev/stdin") if self.file == Path("-") else self.file)
                if (other := options.setdefault(path.resolve(), option)) != option:
                    raise InputError(f"--{other} and --{option} name the same file.")


def _check_classes(y: Any) -> None:
    from incomplete.table.target import is_quantity

    if is_quantity(y):
        raise InputError(
            f"The target {y.name!r} is numeric, but this command needs classes. Choose another "
            "with --target, or give it to --nominal if its values are classes."
        )


def _items(lists: Sequence[str]) -> list[str]:
    """The items of comma-separated lists. One with a comma in it goes in double quotes."""
    import csv

    rows = csv.reader((" ".join(each.splitlines()) for each in lists), skipinitialspace=True)
    return [item for row in rows for item in row if item]


def _marker(given: str) -> Any:
    """`[COLUMN=]MARKER[:KIND]` as `read_table` takes it."""
    from incomplete.table import Gap

    kinds = {gap.name.lower().replace("_", "-"): gap for gap in Gap}
    column, _, marker = given.rpartition("=")
    word, colon, kind = marker.rpartition(":")
    meaning = {word: kinds[kind]} if colon and kind in kinds else marker
    return {column: [meaning]} if column else meaning


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's parameter `source: Source` into FILE and the reading options."""
    shared = inspect.signature(Source).parameters
    file, example, target, *reading = shared.values()
    parameters = []
    for name, own in inspect.signature(command, eval_str=True).parameters.items():
        parameters += [file, example, target] if name == "source" else [own]
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters + reading]

    @wraps(command)
    def run(**arguments: Any) -> None:
        source = Source(**{name: arguments.pop(name) for name in shared})
        command(source=source, **arguments)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
