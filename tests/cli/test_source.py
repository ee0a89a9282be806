from pathlib import Path
from typing import Annotated

import pandas as pd
import pytest
import typer
from numba import njit

from incomplete import Gap, InputError
from incomplete.cli.source import Source, reads_table
from incomplete.cli.terminal import announce_compiling, say, show_frame


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text('id,"a,b",size,region,score\n1,999,low,NA,0.5\n2,3,high,*,1.5\n')
    return path


def test_options_reach_the_reader(table, capsys):
    app, seen = typer.Typer(), []

    @app.command()
    @reads_table
    def command(source: Source, own: Annotated[int, typer.Option()] = 0):
        seen.extend([own, source.load()])

    options = "--own 4 --gap a,b=999 --gap *:do-not-care --not-gap region=NA --nominal score"
    app([str(table), *options.split(), "--ordinal", "size=low,high"], standalone_mode=False)
    own, data = seen
    assert (own, list(data.X)) == (4, ["a,b", "size", "region"])
    assert data.X["a,b"].isna().tolist() == [True, False]
    assert data.X["region"].tolist() == ["NA", Gap.DO_NOT_CARE]
    assert data.X["size"].cat.codes.tolist() == [0, 1]
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "Left out as identifiers or free text (see --keep): 'id'." in printed.err


def test_what_a_command_needs_of_the_target(table):
    with pytest.raises(InputError, match="'score' is numeric"):
        Source(table).load("classes")
    assert Source(table).load("any").y.name == "score"
    assert Source(table, target="SIZE").load("optional").y.name == "size"
    data = Source(table, keep=["id"], ignore=['"a,b", size']).load("optional")
    assert (data.y, list(data.X)) == (None, ["id", "region", "score"])


def test_one_table_is_needed(table):
    for source in Source(), Source(table, "vote"):
        with pytest.raises(InputError, match="either a FILE or --example"):
            source.load()


def test_the_input_is_no_output(table, monkeypatch):
    monkeypatch.chdir(table.parent)
    Source(table).check_outputs(out=Path("other.csv"))
    with pytest.raises(InputError, match="is the input file"):
        Source(table).check_outputs(out=Path(table.name))


def test_text_stays_text(capsys):
    say("[bold]\x1b[2J:smile:\r")
    show_frame(pd.DataFrame({"名前": ["a\nb", None], "x": [1.25, 10], "n": [1.0, None]}))
    assert capsys.readouterr().out.splitlines() == [
        r"[bold]\x1b[2J:smile:\r",
        "名前       x  n",
        "----  ------  -",
        r"a\nb   1.250  1",
        "      10.000",
    ]


def test_compiling_is_announced_once(capsys):
    announce_compiling.__wrapped__()
    assert njit(lambda: 1)() == 1
    assert "Compiling" in capsys.readouterr().err
    assert njit(lambda: 2)() == 2
    assert capsys.readouterr().err == ""
