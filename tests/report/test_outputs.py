"""Printed results, JSON, tables and the HTML page."""

import csv
import json
import re
import subprocess
import sys

import numpy as np
import pytest

from corruptions.report.scores.latex import as_latex
from corruptions.report.scores.tables import Figure, Table, as_csv, as_markdown
from tests.evaluation.cases import KEYS, Case, draw, inserted, save
from tests.folders import snapshot

HOSTILE = "<script>alert(1)<script>"
TABLE = Table(
    "name",
    "A 50% title",
    ("class", "n", "IoU"),
    [["=1+1", 3, Figure(0.12345, (0.1, 0.15))], ["a_b | <i> & \\x", 4, Figure(None)]],
    "A note.",
)


def test_an_interval_that_says_nothing_is_left_out():
    table = Table("t", "T", ("a", "b"), [[Figure(0.5, (0, 1)), Figure(0.25, (0.25, 0.25))]])
    assert r"50.0 & 25.0 \\" in as_latex(table) and "is left out" in as_latex(table)
    assert as_csv(table).splitlines() == ["a,a low,a high,b", "0.5,0,1,0.25"]


def test_csv():
    assert as_csv(TABLE).splitlines() == [
        "class,n,IoU,IoU low,IoU high",
        "'=1+1,3,0.12345,0.1,0.15",
        "a_b | <i> & \\x,4,,,",
    ]


def test_markdown():
    assert as_markdown(TABLE).splitlines()[2:6] == [
        "| class | n | IoU |",
        "| :-- | --: | --: |",
        "| =1+1 | 3 | 12.3 [10.0, 15.0] |",
        r"| a\_b \| \<i\> \& \\x | 4 | n/a |",
    ]


def test_latex():
    lines = as_latex(TABLE).splitlines()
    assert lines[2:4] == [r"\caption{A 50\% title. A note.}", r"\label{tab:name}"]
    assert lines[6] == r"\begin{tabular}{lrr@{\,}l}"  # The interval has its own column, so digits line up.
    assert r"\ensuremath{\alpha}-\ensuremath{\Omega}" in as_latex(Table("t", "\u03b1-\u03a9", ["a"], [[1]]))
    assert lines[10:12] == [
        r"=1+1 & 3 & 12.3 & {\scriptsize [10.0, 15.0]} \\",
        r"a\_b \textbar{} \textless{}i\textgreater{} \& \textbackslash{}x & 4 & n/a &  \\",
    ]


@pytest.fixture
def hostile(tmp_path):
    names = (HOSTILE, "=1+1")
    frames = {
        key: draw(seed) for seed, key in enumerate([*KEYS[:2], *(f"bravo_synobjs/{n}/0" for n in names)])
    }
    objects = {f"bravo_synobjs/{name}/0": ((inserted(name),), None) for name in names}
    case = Case(tmp_path, frames).add_manifest(objects=objects)
    save(case.dataset / f"images/{KEYS[0]}_leftImg8bit.png", np.zeros((24, 32, 3), np.uint8))
    return case


def test_every_output_agrees_and_names_stay_text(hostile, cli):
    out = hostile.root / "out"
    outputs = ("--json", out / "r.json", "--report", out / "r.html", "--tables", out / "tables", "--details")
    outcome = cli("evaluate", hostile.submission, "--truth", hostile.dataset, "--resamples", 100, *outputs)
    assert outcome.status == 0
    result, page = json.loads((out / "r.json").read_text()), (out / "r.html").read_text()
    assert (result["format"], result["format_version"]) == ("bravo-corruptions-evaluation", 2)
    row = next(csv.DictReader((out / "tables/semantic.csv").read_text().splitlines()))
    miou = result["metrics"]["synrain_miou_valid"]
    assert [float(row[f"mIoU{end}"]) for end in ("", " low", " high")] == [
        miou,
        *result["intervals"]["synrain_miou_valid"],
    ]
    for text in (
        outcome.out,
        page,
        (out / "tables/semantic.md").read_text(),
        (out / "tables/semantic.tex").read_text(),
    ):
        assert f"{100 * miou:.1f}" in text
        assert "Unofficial" in text
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert ",'=1+1," in (out / "tables/objects.csv").read_text()
    for part in (
        "Reliability",
        "ROC: right",
        "recall: wrong",
        "ROC: unknown",
        "UIoU",
        "Confusion",
        'alt="image"',
    ):
        assert part in page


def test_only_an_earlier_result_is_replaced_by_a_file_that_is_named(case, refusal):
    case.add_manifest()
    for option in ("--json", "--report"):
        assert "is no earlier output" in refusal(option, case.dataset / "manifest.json")
        assert "is only ever read" in refusal(option, case.path("mask"))
    assert "named for two outputs" in refusal("--json", case.root / "a", "--report", case.root / "a")


def test_a_command_replaces_only_its_own_unchanged_tables(case, cli):
    (paper := case.root / "paper").mkdir()
    (paper / "semantic.tex").write_text("my own")

    def run(*more):
        outcome = cli("evaluate", case.submission, "--truth", case.truth, "--tables", paper, *more)
        assert outcome.status == 0
        return outcome.out

    assert "semantic.tex is semantic-2.tex" in run("--no-intervals", "--details")
    assert r"\label{tab:semantic-2}" in (paper / "semantic-2.tex").read_text()
    for name in ("costs.tex", "uiou.md"):
        (paper / name).write_text("edited")
    run("--resamples", 100)  # The same command, now with intervals and without the details.
    assert "low" in (paper / "costs.csv").read_text() and not (paper / "uiou.csv").exists()
    before = snapshot(paper)
    assert {"semantic.tex": "my own", "costs.tex": "edited", "uiou.md": "edited"}.items() <= {
        name: (paper / name).read_text() for name in map(str, before)
    }.items()
    run("--subsets", "synrain", "--no-intervals")  # Another command.
    after = snapshot(paper)
    assert [str(name) for name in before if after[name] != before[name]] == ["tables.json"]
    assert "synobjs" not in (paper / "costs-2.csv").read_text()


def test_a_report_can_leave_the_scenes_out(hostile, cli):
    page = hostile.root / "r.html"
    arguments = ("--truth", hostile.dataset, "--no-intervals", "--report", page, "--no-pictures")
    assert cli("evaluate", hostile.submission, *arguments).status == 0
    assert not re.search("image/(png|jpeg)", page.read_text())


@pytest.mark.parametrize("grid", ["1", "0.5,0.2", "0,2", "many", "nan,1"])
def test_bad_threshold_grids(refusal, grid):
    assert "thresholds" in refusal("--uiou-thresholds", grid)


def test_the_commands_module_imports_nothing_heavy():
    code = (
        "import sys, corruptions.commands.evaluate; print(*{'numpy', 'pydantic', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_the_anomaly_page(hostile, cli):
    page = hostile.root / "r.html"
    assert cli("anomaly", hostile.submission, "--truth", hostile.dataset, "--report", page).status == 0
    assert all(part in page.read_text() for part in ("sIoU", "ROC: unknown objects", "anomaly in blue"))
    assert "<script" not in page.read_text()
