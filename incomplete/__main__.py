"""Run the commands as `python -m incomplete`."""

from incomplete.cli import main

main()
