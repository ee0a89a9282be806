from pathlib import Path
from typing import Annotated

from typer import Option

from incomplete.cli.source import Source, reads_table
from incomplete.cli.terminal import note, say, show_frame


@reads_table
def profile(
    source: Source,
    no_target: Annotated[
        bool, Option("--no-target", help="The table has no class column.")
    ] = False,
    plot: Annotated[Path | None, Option(help="Draw the gaps in this .png, .svg or .pdf.")] = None,
    out: Annotated[Path | None, Option(help="Write every column's counts to this CSV.")] = None,
) -> None:
    """Count the gaps by column, pattern and class."""
    from incomplete.io.writing import write_csv
    from incomplete.report.wording import fitted, paragraphs
    from incomplete.table.profile import profile

    source.check_outputs(out=out, plot=plot)
    data = source.load("none" if no_target else "any")
    found = profile(data.X, data.y)
    say(paragraphs(" ".join(found.findings())))
    for heading, frame in found.tables().items():
        say(f"\n{heading}")
        show_frame(fitted(frame))
    if found.n_missing:
        say("\n" + paragraphs(found.mechanism()))
    if out:
        write_csv(out, found.columns, index=True)
        note(f"Wrote {out}")
    if plot:
        from incomplete.report.figures import save_figure
        from incomplete.report.gaps import plot_profile

        save_figure(plot_profile(found), plot)
        note(f"Wrote {plot}")
