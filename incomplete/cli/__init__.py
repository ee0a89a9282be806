"""The commands. Each parses its options, calls the library and prints.

A command imports the library inside its body, so that `--help` stays quick.
"""

from incomplete.cli.app import main

__all__ = ["main"]
