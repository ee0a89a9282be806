"""The `incomplete` program: its commands, and how a failure reaches the user."""

import sys
import warnings
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import typer

from incomplete.cli import commands
from incomplete.cli.terminal import note

app = typer.Typer(
    help="Readable rules from tables with missing values.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in (module.name for module in iter_modules(commands.__path__)):
    app.command(name)(getattr(import_module(f"{commands.__name__}.{name}"), name))


def main() -> None:
    """Run the command line. Bad input ends in one line and exit status 1."""
    warnings.showwarning = _show_warning
    try:
        app(prog_name="incomplete")
    except OSError as error:
        note(f"error: {error.strerror}: {error.filename}" if error.filename else f"error: {error}")
        sys.exit(1)
    except ValueError as error:
        note("error: " + " ".join(str(error).split("\n")))
        sys.exit(1)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    note(f"note: {message}")
