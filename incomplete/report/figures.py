"""What all pictures share: one style, text that stays text, and safe saving."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from incomplete.errors import check_choice
from incomplete.io.writing import replacing
from incomplete.report.wording import shortened

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#999999")
GREY, PALE = "#8a939c", "#e6eaee"

_STYLE: Any = {
    "axes.edgecolor": GREY,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "svg.hashsalt": "incomplete",  # the same picture gives the same bytes
    "text.parse_math": False,
    "text.usetex": False,
}


class _Picture(Figure):
    def _repr_png_(self) -> bytes:
        """Shows in a notebook, where pyplot may never have been imported."""
        return figure_bytes(self, "png")


def picture[**P](draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Draw in the house style, in which a name such as `$x_1$` is not read as mathematics."""

    @wraps(draw)
    def styled(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with _style():
            return draw(*args, **kwargs)

    return styled


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of that many inches."""
    return _Picture(figsize=(width, height), layout="constrained")


def label(name: object, most: int = 28) -> str:
    """A name on one line, cut in the middle if it is long."""
    text = " ".join("".join(c if c.isprintable() else " " for c in str(name)).split())
    return shortened(text, most)


def figure_bytes(figure: Figure, form: str = "svg") -> bytes:
    """The figure as the contents of a file. In SVG, the viewer's fonts set the text."""
    contents = BytesIO()
    undated = {"metadata": {"Date": None, "Creator": None}} if form == "svg" else {}
    with _style(), rc_context({"svg.fonttype": "none"}):
        figure.savefig(contents, format=form, dpi=150, **undated)  # type: ignore[arg-type]
    return contents.getvalue()


def save_figure(figure: Figure, path: str | Path) -> None:
    """Write the figure whole or not at all, in the format that the file's ending names."""
    form = Path(path).suffix.removeprefix(".").lower() or "png"
    forms = [each for each in figure.canvas.get_supported_filetypes() if each != "pgf"]
    check_choice("A picture's ending", form, forms)  # pgf would hand users' text to TeX
    contents = figure_bytes(figure, form)
    with replacing(path) as temporary:
        temporary.write_bytes(contents)


@contextmanager
def _style() -> Iterator[None]:
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield
