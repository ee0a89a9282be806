"""Peers that live in other runtimes: R in a process of its own, and Weka through JPype.

Both get their tables before the clock starts, and run once to warm up unless `warm=False`.
"""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Unavailable, seconds


def run_r(code, packages=(), **tables):
    """Run R code and return the value of its last expression as a DataFrame.

    Each keyword is a DataFrame, which the code sees under that name: numeric columns as numbers,
    others as factors, and gaps as NA. R makes the column names syntactic, but keeps their order.
    """
    rscript = shutil.which(os.environ.get("INCOMPLETE_RSCRIPT", "Rscript"))
    if rscript is None:
        raise Unavailable("install R, and put Rscript on PATH or in INCOMPLETE_RSCRIPT")
    lines = [f'if (!suppressMessages(require("{name}"))) quit(status = 9)' for name in packages]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for variable, frame in tables.items():
            frame.to_csv(folder / f"{variable}.csv", index=False)
            kinds = ", ".join('"numeric"' if _is_numeric(frame[c]) else '"factor"' for c in frame)
            lines.append(
                f'{variable} <- read.csv("{variable}.csv", na.strings = "",'
                f" colClasses = c({kinds}), blank.lines.skip = FALSE)"
            )
        lines.append(f'write.csv({{\n{code}\n}}, "result.out", row.names = FALSE, na = "")')
        (folder / "job.R").write_text("\n".join(lines))
        done = subprocess.run([rscript, "job.R"], cwd=folder, capture_output=True, text=True)
        if done.returncode == 9:
            raise Unavailable(f"install the R packages {', '.join(packages)}")
        if done.returncode:
            raise RuntimeError(f"R failed: {done.stderr}")
        return pd.read_csv(folder / "result.out", keep_default_na=False, na_values=[""])


def r_seconds(job, packages=(), setup="", repeats=3, warm=True, **tables):
    """The best wall time of the R expression `job`, after `setup`. See `run_r` for the tables."""
    code = f"""{setup}
        job <- function() {{ {job} }}
        {"job()" if warm else ""}
        min(replicate({repeats}, system.time(job())[["elapsed"]]))"""
    return float(run_r(code, packages, **tables).iloc[0, 0])


def c50_seconds(X, y, rules=False, repeats=3):
    """C5.0's tree, or its rules."""
    job = f"C5.0(X, labels[[1]], rules = {str(rules).upper()})"
    return r_seconds(job, ["C50"], repeats=repeats, X=X, labels=y.astype("category").to_frame())


def weka_table(X, y):
    """Weka's `Instances`. Categoricals declare their categories, so slices of a table agree."""
    jpype = _java()
    attributes, columns = jpype.JClass("java.util.ArrayList")(), []
    for name, column in [*X.items(), (y.name or "class", y.astype("category"))]:
        declaration = [str(name)]
        if not _is_numeric(column):
            column = column.astype("category")
            declaration.append(
                jpype.JClass("java.util.ArrayList")([*map(str, column.cat.categories)])
            )
            column = column.cat.codes.where(column.notna())
        attributes.add(jpype.JClass("weka.core.Attribute")(*declaration))
        columns.append(column.to_numpy(float, na_value=np.nan))
    table = jpype.JClass("weka.core.Instances")("table", attributes, len(X))
    instance = jpype.JClass("weka.core.DenseInstance")
    for row in jpype.JArray.of(np.column_stack(columns)):
        table.add(instance(1.0, row))
    table.setClassIndex(len(columns) - 1)
    return table


def weka_fit(name, table, options=()):
    """A fitted Weka classifier, such as "trees.J48" or "rules.JRip". `str` prints it."""
    model = _java().JClass(f"weka.classifiers.{name}")()
    model.setOptions(list(options))
    model.buildClassifier(table)
    return model


def weka_predict(model, table):
    """The predicted labels, as text."""
    classes = table.classAttribute()
    return np.array([str(classes.value(int(model.classifyInstance(row)))) for row in table])


def weka_seconds(name, X, y, options=(), repeats=3, warm=True):
    """The best wall time of fitting a Weka classifier."""
    table = weka_table(X, y)
    return seconds(lambda: weka_fit(name, table, options), repeats, warm)


@cache
def _java():
    weka = find_spec("weka")
    if weka is None or find_spec("jpype") is None:
        raise Unavailable("pip install python-weka-wrapper3, which brings Weka and JPype")
    import jpype

    try:
        jars = Path(weka.origin).parent / "lib" / "*"
        jpype.startJVM("-Djava.awt.headless=true", classpath=[str(jars)], interrupt=False)
    except jpype.JVMNotFoundException:
        raise Unavailable("install Java") from None
    return jpype


def _is_numeric(column):
    return column.dtype.kind in "iuf"
