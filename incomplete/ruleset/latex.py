"""Tables of text as LaTeX."""

from collections.abc import Iterable

_ESCAPES = str.maketrans(
    {special: "\\" + special for special in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"²": r"\textsuperscript{2}"}
    | dict.fromkeys(map(chr, range(32)), " ")
)


def escape(text: object) -> str:
    return str(text).translate(_ESCAPES)


def tabular(rows: Iterable[Iterable[object]], columns: str, environment: str = "tabular") -> str:
    """The first row is the heading. It needs the package booktabs."""
    head, *body = (" & ".join(map(escape, row)) + r" \\" for row in rows)
    lines = [r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([rf"\begin{{{environment}}}{{{columns}}}", *lines, rf"\end{{{environment}}}"])
