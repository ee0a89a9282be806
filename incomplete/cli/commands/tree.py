from pathlib import Path
from typing import Annotated

from typer import Option

from incomplete.cli.saving import SavePath, fit_model, save_model
from incomplete.cli.source import Source, reads_table
from incomplete.cli.terminal import note, say, show_frame


@reads_table
def tree(
    source: Source,
    min_samples_leaf: Annotated[
        int, Option(help="The rows that at least two branches of every test must have.")
    ] = 2,
    confidence: Annotated[float, Option(help="Up to 0.5. Less prunes more.")] = 0.25,
    prune: Annotated[bool, Option(help="Cut what is unlikely to hold on new rows.")] = True,
    max_depth: Annotated[int | None, Option(help="The most tests on the way to a leaf.")] = None,
    surrogates: Annotated[
        bool, Option("--surrogates", help="Route a gap by other columns, not down every branch.")
    ] = False,
    rules: Annotated[bool, Option("--rules", help="Print a rule for each leaf instead.")] = False,
    everything: Annotated[bool, Option("--all", help="Print all of a very large tree.")] = False,
    plot: Annotated[
        Path | None, Option(help="Draw the tree in this .png, .svg or .pdf file.")
    ] = None,
    save: SavePath = None,
) -> None:
    """Grow a C4.5 decision tree, with the gaps left as they are."""
    from incomplete.trees import C45Classifier
    from incomplete.trees.tree import MOST_PRINTED

    source.check_outputs(plot=plot, save=save)
    data = source.load(target="classes")
    model = C45Classifier(
        min_samples_leaf=min_samples_leaf,
        confidence=confidence,
        prune=prune,
        max_depth=max_depth,
        gaps="surrogate" if surrogates else "fractional",
    )
    fit_model(model, data)

    most = None if everything else MOST_PRINTED
    if rules:
        say(model.rules_.score(data.X, data.y).to_text(most))
    else:
        say(model.tree_.to_text(most))
        note("A leaf shows its class (training rows/those of another class).")
    if surrogates:
        stand_ins = model.tree_.surrogate_tests()
        say("\nSurrogates, for a row that lacks the value that a node tests (the root is 0):")
        show_frame(stand_ins[:most])
        if most and len(stand_ins) > most:
            say(f"... and {len(stand_ins) - most:,} more.")
    if most and (model.get_n_leaves() if rules else model.tree_.n_nodes - 1) > most:
        note("Add --all to print the rest, or --max-depth for a smaller tree.")
    save_model(model, save, source)
    if plot:
        from incomplete.report.figures import save_figure
        from incomplete.report.trees import draw_tree

        save_figure(draw_tree(model.tree_), plot)
        note(f"Drew the tree in {plot}.")
