"""Every example in the manual runs, in an empty folder."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from tests.commands import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)

pytestmark = pytest.mark.filterwarnings("ignore::incomplete.DataWarning")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page):
    namespace = {"__name__": "__docs__"}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, str(page), "exec"), namespace)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("incomplete "):
                outcome = run(*shlex.split(line, comments=True)[1:])
                assert outcome.status == 0, f"{line}\n{outcome.err}"


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_script(script, capsys):
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out
