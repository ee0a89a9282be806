import json
import os
import re
import shutil
import subprocess
from base64 import b64decode
from html import escape
from xml.etree import ElementTree

import pandas as pd
import pytest

from incomplete.experiments import compare
from tests.experiments.tables import patients

PARTS = ["verdict", "reading", "gaps", "scores", "amputation", "rules", "methods"]
NAMES = ["<script>alert(1)</script>", "$x_{1$", "=SUM(A1)", "'; DROP", "a_very_long_name" * 8]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    X, y = patients()
    result = compare(
        X.set_axis(NAMES, axis=1),
        y.replace("ill", "<img src=x>").rename("</title><b>"),
        imputers={"=SUM(A1)": "mean", "_<i>$\\input{x}$": "knn", "columns": "drop-columns"},
        classifiers=["c45"],
        rates=[0, 0.2],
        mechanisms="mar",
        cv=3,
        n_jobs=1,
    )
    return result.save(tmp_path_factory.mktemp("report"), notes=["Read <b>.csv"]).parent


@pytest.fixture(scope="module")
def page(folder):
    return (folder / "report.html").read_text("utf-8")


def test_the_page_has_seven_parts_and_loads_nothing(page):
    assert re.findall(r'<section id="(\w+)"', page) == PARTS
    addresses = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(address.startswith(("data:", "#")) for address in addresses)
    assert "Every column has gaps" in page
    assert "compare(X, y, imputers=" in page


def test_names_stay_text_in_the_page_and_its_pictures(page):
    for text in (NAMES[0], "<img src=x>", "</title><b>", "Read <b>.csv"):
        assert text not in page
        assert escape(text) in page
    pictures = re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', page)
    words = [set(ElementTree.fromstring(b64decode(each)).itertext()) for each in pictures]
    assert ["$x_{1$" in each for each in words] == [True, True, True, False]
    assert "_<i>$\\input{x}$" in words[3]


def test_names_stay_text_in_spreadsheets_and_latex(folder):
    for name in ("summary", "scores", "curves", "recovery", "distribution"):
        assert "'=SUM(A1)" in pd.read_csv(folder / f"{name}.csv")["treatment"].tolist()
    latex = (folder / "summary.tex").read_text("utf-8")
    assert r"\_\textless{}i\textgreater{}\$\textbackslash{}input\{x\}\$ & c45" in latex


def test_the_tables_in_the_page_are_the_files_beside_it(folder, page):
    links = re.findall(r'base64,([^"]*)" download="([^"]*)"', page)
    assert len(links) == 7
    assert all(b64decode(text) == (folder / name).read_bytes() for text, name in links)


def test_the_record_has_what_is_needed_to_repeat_the_study(folder):
    record = json.loads((folder / "study.json").read_text("utf-8"))
    assert len(record["data_sha256"]) == 64
    assert record["columns"]["=SUM(A1)"] == "nominal"
    assert "n_neighbors=5" in record["methods"][1]["python"]
    assert {"scikit-learn", "source"} <= record["versions"].keys()


@pytest.mark.parametrize("target", [None, "pulse"])
def test_studies_without_classes_have_reports_too(tmp_path, target):
    X, _ = patients(gaps=0)
    learners = target and ["region-tree"]
    y = target and X.pop(target)
    result = compare(
        X, y, imputers=["mean", "knn"], classifiers=learners, rates=0.2, cv=2, n_jobs=1
    )
    page = result.save(tmp_path).read_text("utf-8")
    assert "energy distance" in page
    assert ("No method in this study gives rules" in page) == (target is None)


def test_in_a_browser_the_pictures_load_and_nothing_spills_sideways(page, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        pytest.skip("Chromium is not installed")
    frames = "".join(
        f'<iframe style="width:{width}px" srcdoc="{escape(page)}"></iframe>'
        for width in (360, 1280)
    )
    measure = """<script>onload = () => document.title = JSON.stringify(
        [...document.querySelectorAll("iframe")].map(({contentDocument: d}) => [
            d.documentElement.scrollWidth - d.documentElement.clientWidth,
            [...d.images].filter(image => image.naturalWidth > 0).length,
            d.scripts.length]))</script>"""
    (tmp_path / "frames.html").write_text(f'<meta charset="utf-8">{measure}{frames}', "utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path}/u"]
    command.append((tmp_path / "frames.html").as_uri())
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    assert json.loads(re.search("<title>(.*?)</title>", dom)[1]) == [[0, 4, 0], [0, 4, 0]]
