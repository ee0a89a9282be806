"""The commands regions, cluster and outliers, and their pictures."""

import numpy as np
import pandas as pd
import pytest

from incomplete.clustering import FurthestPointClustering
from incomplete.regions import optimal_region
from incomplete.report.clusters import draw_clusters
from incomplete.report.regions import draw_region
from tests.commands import run

ODD = "$x_1$ <b>"


@pytest.fixture
def plots(tmp_path):
    """Crops fail on the plots that are dry and hot. One good plot is labelled as failed."""
    rain, heat = np.mgrid[:6, :6].reshape(2, -1).repeat(5, axis=1)
    frame = pd.DataFrame(
        {"rain": rain, ODD: heat, "crop": np.where((rain < 2) & (heat > 2), "failed", "good")}
    )
    frame.loc[150, "crop"] = "failed"
    frame = frame.astype({"rain": "Int64"}).sample(frac=1, random_state=0, ignore_index=True)
    frame.loc[len(frame)] = [None, 0, "good"]
    frame.to_csv(tmp_path / "plots.csv", index=False)
    return tmp_path / "plots.csv"


def test_a_region_with_its_picture(plots):
    picture = plots.with_suffix(".svg")
    result = run("regions", plots, "--n-bins", 6, "--min-confidence", 1, "--plot", picture)
    assert f"  rain < 1.5 and {ODD} >= 2.5\n" in result.out
    assert "Left out 1 row with a gap" in result.out
    assert "crop = failed" in result.err
    assert "$x_1$ &lt;b&gt;" in picture.read_text()


def test_a_range(plots):
    result = run("regions", plots, "--column", "rain", "--hit", "good", "--min-confidence", 1)
    assert result.out.startswith("2 <= rain <= 4: support 0.5 (90 of 180 rows), confidence 1")


def test_a_wide_table_is_screened_and_the_user_is_told(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((200, 250)).round(2)).add_prefix("c")
    frame.assign(y=frame.c3 > frame.c240).to_csv(tmp_path / "wide.csv", index=False)
    result = run("regions", tmp_path / "wide.csv")
    assert "region of (c3, c240)" in result.out
    assert "Screened 31,125 pairs of columns, and searched only the 300" in result.out
    assert "--max-pairs" in result.err


def test_a_tree(plots):
    assert "2 leaves" in run("regions", plots, "--tree", "--family", "x-monotone").out


@pytest.mark.parametrize("method", ["divisive", "furthest"])
def test_clusters_are_written_beside_the_rows(plots, method):
    out, picture = plots.with_name("out.csv"), plots.with_suffix(".svg")
    result = run(
        "cluster",
        plots,
        "--target",
        "crop",
        "--method",
        method,
        "--n-clusters",
        3,
        "--out",
        out,
        "--plot",
        picture,
    )
    written = pd.read_csv(out)
    assert result.out.startswith("3 clusters")
    assert written.drop(columns="cluster").equals(pd.read_csv(plots))
    assert set(written.cluster) == {0, 1, 2}
    assert "$x_1$ &lt;b&gt;" in picture.read_text()


def test_the_mislabelled_row_leads_the_outliers(plots):
    out = plots.with_name("out.csv")
    result = run("outliers", plots, "--top", 1, "--n-estimators", 50, "--out", out)
    written = pd.read_csv(out)
    row = written.outlier_score.idxmax()
    assert written.loc[row].tolist()[:3] == [5, 0, "failed"]
    assert result.out.splitlines()[-1].split()[:2] == [str(row + 1), "failed"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["regions", "--column", "rian"], "Did you mean 'rain'"),
        (["regions", "--hit", "fialed"], "Did you mean 'failed'"),
        (["regions", "--tree", "--theta", 0.5], "takes no --theta"),
        (["regions", "--target", "rain", "--column", "crop"], "'crop' has no order"),
        (["cluster", "--out", "same.svg", "--plot", "same.svg"], "the same file"),
        (["cluster", "--method", "furthest", "--max-variance", 1], "takes --n-clusters"),
        (["outliers", "--method", "guess"], "--method must be"),
    ],
)
def test_bad_options(plots, arguments, message):
    result = run(*arguments, plots)
    assert (result.status, message in result.err) == (1, True)


@pytest.mark.parametrize(
    ("command", "option"), [("regions", "--plot"), ("cluster", "--out"), ("outliers", "--out")]
)
def test_the_input_is_never_overwritten(plots, command, option):
    before = plots.read_bytes()
    assert run(command, plots, option, plots).status == 1
    assert plots.read_bytes() == before


def test_the_outline_goes_round_the_region():
    X = pd.DataFrame({"a": [1, 1, 2, 2], "b": pd.Categorical([*"uvuv"], ordered=True)})
    axes = draw_region(optimal_region(X, [0, 0, 1, 0])).axes[0]
    corners = {tuple(end) for edge in axes.collections[1].get_segments() for end in edge}
    assert corners == {(1, 0), (2, 0), (1, 1), (2, 1)}
    assert [each.get_text() for each in axes.get_yticklabels()] == ["u", "v"]
    assert draw_region(optimal_region(X, [0] * 4)).axes[0].get_title() == "No region qualifies"


def test_the_heat_map_gathers_each_cluster():
    X = pd.DataFrame({"a": [0, 2, 0, 2], "b": [None, 1, None, 1]})
    model = FurthestPointClustering(2).fit(X)
    before, after = (axes.images[0].get_array() for axes in draw_clusters(model, X).axes[:2])
    assert before.tolist() == [[-1, None], [1, 0], [-1, None], [1, 0]]
    assert after.tolist() == [[1, 0], [1, 0], [-1, None], [-1, None]]
    assert model.describe(X) == ["high a", "low a"]


def test_outliers_are_named_by_their_identifier(plots):
    frame = pd.read_csv(plots)
    frame.insert(0, "plot id", [f"p{row + 1}" for row in frame.index])
    frame.insert(0, "remark", [f"seen on day {row}" for row in frame.index])
    frame.to_csv(plots, index=False)
    result = run("outliers", plots, "--top", 1, "--n-estimators", 50)
    row, name, crop = result.out.splitlines()[-1].split()[:3]
    assert (name, crop) == (f"p{row}", "failed")


def test_a_named_column_is_used_in_any_letter_case_even_if_it_counts_the_rows(tmp_path):
    rows = "".join(f"{day},{day % 2},{'Ill' if day > 15 else 'well'}\n" for day in range(1, 21))
    (tmp_path / "days.csv").write_text(f"day,odd,state\n{rows}")
    result = run("regions", tmp_path / "days.csv", "--column", "DAY", "--hit", "ill")
    assert result.out.startswith("16 <= day <= 20")


def test_a_declared_class_is_compared_and_not_clustered_by(tmp_path):
    path = tmp_path / "t.txt"
    path.write_text("< d a >\n[ kind size ]\np 1\nq 1\np 1\nq 1\n")
    assert run("cluster", path).out.startswith("1 cluster")
    assert "kind in each cluster" in run("cluster", path).out
    assert run("cluster", path, "--keep", "KIND").out.startswith("2 clusters")
    zoo = ("cluster", "--example", "zoo")
    assert run(*zoo).out == run(*zoo, "--target", "type").out
