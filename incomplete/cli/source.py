"""The table that a command works on, and the reading options that all commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from incomplete.cli.terminal import announce_compiling, note
from incomplete.errors import InputError

if TYPE_CHECKING:
    from incomplete.io import Dataset


@dataclass(frozen=True)
class Source:
    file: Annotated[Path | None, Argument(metavar="FILE", help="The table.")] = None
    example: Annotated[str | None, Option(help="A bundled table.")] = None
    target: Annotated[str | None, Option(help="The column to explain.")] = None

    def load(self, target: Literal["classes", "any", "optional", "none"] = "classes") -> "Dataset":
        from incomplete import datasets, read_table
        from incomplete.table.target import is_quantity

        announce_compiling()
        if (self.file is None) == (self.example is None):
            raise InputError("Give either a FILE or --example NAME.")
        name: Any = self.target or (None if target in ("classes", "any") else False)
        data = (
            read_table(self.file, name)
            if self.file
            else datasets.load(str(self.example), target=name)
        )
        if target == "classes" and is_quantity(data.y):
            raise InputError(f"The target {data.y.name!r} is numeric, but classes are needed.")
        note("\n".join(data.notes))
        return data

    def check_output(self, path: Path | None) -> None:
        if path and self.file and path.exists() and self.file.exists() and path.samefile(self.file):
            raise InputError(f"{path} is the input file. Choose another name for the output.")


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's parameter `source: Source` into FILE and the reading options."""
    shared = inspect.signature(Source).parameters
    own = inspect.signature(command, eval_str=True).parameters
    parameters = [
        each.replace(kind=each.KEYWORD_ONLY)
        for name, parameter in own.items()
        for each in (shared.values() if name == "source" else [parameter])
    ]

    @wraps(command)
    def run(**arguments: Any) -> None:
        source = Source(**{name: arguments.pop(name) for name in shared})
        command(source=source, **arguments)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
