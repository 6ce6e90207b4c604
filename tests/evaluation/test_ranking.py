"""`compare` of any number of kept results, and the tables and figures for a paper."""

import csv
import json
import re
import shutil
import subprocess
import tarfile
import warnings
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from sklearn.metrics import jaccard_score

from corruptions import compare, read_result
from corruptions.core.errors import InputError
from corruptions.evaluation.counting.frames import predicted_frame
from corruptions.evaluation.options import Bootstrap, Options
from corruptions.evaluation.provenance import SubsetInfo
from corruptions.evaluation.results.layouts import result_of
from corruptions.evaluation.scorer import SweepScorer
from corruptions.evaluation.stored.files import write_run
from corruptions.evaluation.stored.runs import ModelRun
from corruptions.report.scores.latex import as_latex
from corruptions.report.scores.outputs import Outputs
from corruptions.report.scores.summary import summary_text
from corruptions.report.scores.tables import as_markdown
from corruptions.report.scores.view import View
from tests.evaluation.cases import draw, read_results, tables_of, words_of
from tests.stored.test_v1 import V1, assert_holds

QUICK = Options(bootstrap=Bootstrap(resamples=100))
SEVERITIES, SCENES = (0.0, 2.0, 5.0), range(6)
ODD = "_b & 50% #1 $x^2$ naïve"
ERRORS = {"weak": 0.3, "both": 0.1, ODD: 0.13}


def frame(name, scene, severity):
    maps = draw(scene, error=ERRORS[name] + 0.05 * scene + 0.04 * severity)
    return maps._replace(invalid=maps.invalid & (severity > 0))


def keep(folder, name, scenes=SCENES):
    """What `benchmark --out` leaves of one model."""
    scorer = SweepScorer({s: {"fog": "semantic", "things": "both"} for s in SEVERITIES}, QUICK)
    for scene, subset in product(scenes, ("fog", "things")):
        levels = {severity: predicted_frame(*frame(name, scene, severity)) for severity in SEVERITIES}
        scorer.add(levels, subset=subset, key=str(scene), scene=str(scene))
    settings = {"models": ["left", "right"] if name == "both" else [name]}
    write_run(ModelRun(name, scorer, settings, dict.fromkeys(scorer.infos, len(scenes)), {"fog"}), folder)
    return folder


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    for name in ERRORS:
        keep(folder, name)
    return folder


@pytest.fixture(scope="module")
def results(kept):
    return read_results(kept, QUICK.bootstrap)


@pytest.fixture(scope="module")
def ranked(kept):
    return compare(kept, options=QUICK)


def corrupted_miou(name):
    def at(severity):
        guess, _, labels, _ = map(np.array, zip(*(frame(name, n, severity) for n in SCENES), strict=True))
        valid = (labels != 255) & ~np.array([frame(name, n, severity).invalid for n in SCENES])
        return jaccard_score(labels[valid], guess[valid], labels=np.unique(labels[valid]), average="macro")

    return np.mean([at(severity) for severity in SEVERITIES[1:]])


def test_kept_models_are_ranked_with_paired_leads(ranked):
    assert [(s.rank, s.name) for s in ranked.ranking] == [(1, "both"), (2, ODD), (3, "weak")]
    expected, values = {name: corrupted_miou(name) for name in ERRORS}, ranked.ranked_figures[0].values
    assert {name: measure.value for name, measure in values.items()} == pytest.approx(expected)
    for one, other in combinations(ranked.ranking, 2):
        assert one.leads[other.name].value == pytest.approx(expected[one.name] - expected[other.name])
        assert one.leads[other.name].interval[0] > 0
    assert values["both"].interval[0] < values[ODD].value  # Only pairing tells these two apart.
    assert "ranks first" in summary_text(ranked)


def test_two_models_also_get_the_differences_of_bravos_means(results):
    weak, both = (results[name].levels[2] for name in ("weak", "both"))
    pair, gain = compare(weak, both), both.metrics["semantic_hmean"] - weak.metrics["semantic_hmean"]
    assert pair.metrics["semantic_hmean"] == pytest.approx(gain) and pair.intervals["semantic_hmean"]


def test_json_files_rank_as_their_tallies_do(ranked, results, tmp_path):
    for name in ("both", "weak"):
        Outputs(json=tmp_path / f"{name}.json").write(results[name])
    mixed = compare([tmp_path / "weak.json", keep(tmp_path / "later", ODD), tmp_path / "both.json"])
    assert [standing.name for standing in mixed.ranking] == [standing.name for standing in ranked.ranking]
    for name, lead in mixed.ranking[0].leads.items():
        assert lead.interval == pytest.approx(ranked.ranking[0].leads[name].interval, abs=1e-6)
    with pytest.raises(InputError, match="cannot be drawn anew"):
        compare([tmp_path / "weak.json"], options=Options(bootstrap=Bootstrap(seed=1)))


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (["duo", "solo"], ["duo", "solo"]),
        (["same", "same"], ["e1", "e2"]),
        (["ensemble of left + right", "weak"], ["e1", "e2"]),
    ],
)
def test_a_json_file_goes_by_the_name_that_was_given(results, tmp_path, given, shown):
    paths = [tmp_path / "e1.json", tmp_path / "e2.json"]
    for path, result, name in zip(paths, (results["both"], results["weak"]), given, strict=True):
        path.write_text(replace(result, inputs=result.inputs | {"name": name}).to_json())
    assert [standing.name for standing in compare(paths).ranking] == shown


def test_a_comparison_says_what_its_mean_holds_and_ranks_each_subset_by_its_harm(ranked):
    words = words_of(ranked)
    assert (
        "by mIoU in fog, averaged over severities 2 and 5. The mean leaves out things"
        in words["Which model is best?"]
    )
    assert re.match(r"weak loses least: .* surely less than .* less to lose", words["Which loses least?"])
    assert [row[:2] for row in tables_of(ranked)["by_subset"].rows] == [["fog", "mIoU"], ["things", "found"]]
    harm = {figure.subset: figure for figure in ranked.ranked_figures if figure.measures_harm}
    assert (harm["fog"].ranks, harm["things"].metric) == ({"both": 1, ODD: 2, "weak": 3}, "objects_found")


def test_each_model_of_a_comparison_has_its_classes_and_worst_frames(ranked, results, tmp_path):
    assert tables_of(ranked)["model_classes"].columns[1:] == ["both (ensemble of left + right)", ODD, "weak"]
    (path := tmp_path / "ranked.json").write_text(ranked.to_json())
    stored = read_result(path)
    assert stored.models["weak"].levels[5].subsets["fog"].worst_frames["miou_drop"]
    assert stored.models["weak"].answers == results["weak"].answers
    assert stored.table.measure("weak", "fog", 5, "iou_drop", "car") == ranked.table.measure(
        "weak", "fog", 5, "iou_drop", "car"
    )


def test_tied_models_are_called_tied(results):
    assert words_of(compare(dict.fromkeys("ab", results["weak"])))["Which model is best?"].startswith(
        "a and b tie"
    )


def test_a_model_near_chance_is_called_out_first_and_in_captions():
    def result(name, error):
        scorer = SweepScorer([0, 3], QUICK)
        scorer.update(dict.fromkeys((0, 3), draw(0, error=error)))
        return result_of(ModelRun(name, scorer, planned={"val": 1}).scores(None))

    weak = result("weak", 1)
    for own, name in ((weak, "costs"), (compare([weak, result("good", 0)]), "ranking")):
        text, table = summary_text(own), tables_of(own)[name]
        assert text.split("\n\n")[1].startswith("Warning: weak") and text.count("near chance") == 1
        assert all("weak is near chance" in render(table) for render in (as_latex, as_markdown))


def test_letters_that_the_font_lacks_raise_no_warning(results):
    from corruptions.report.scores.plots import paper_plots

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        plot = paper_plots(View.of(compare({"模型": results["weak"]})))[0]
        assert "模型" in plot.saved("svg").decode() and plot.saved("pdf")


def test_a_model_has_one_colour_in_every_plot(results):
    from corruptions.report.scores.plots import difference_plot, severity_plot

    view = View.of(compare([results["weak"], results["both"]]))
    (curves,), (gaps,) = severity_plot(view, "miou_present"), difference_plot(view, "miou_present")
    leader = next(line for line in curves.figure.axes[0].lines if "both" in line.get_label())
    assert gaps.figure.axes[0].lines[0].get_color() == leader.get_color()
    assert gaps.figure.axes[0].get_xlabel().startswith("mIoU of both")


def test_what_cannot_be_compared_is_refused(kept, tmp_path, refused):
    weak = next(kept.glob("weak*"))
    other = keep(tmp_path / "other", "both", range(1, 7))
    assert "different scenes" in refused("compare", weak, other, "--resamples", 100)
    assert "--subsets" in refused("compare", weak, "--subsets", "things", "--resamples", 100)
    assert "give --truth" in refused("compare", tmp_path)
    (cut := tmp_path / "cut.json").write_text('{"format": "bravo-corruptions-sweep", "format_version": 1}')
    assert "is damaged" in refused("compare", cut)


@pytest.mark.slow
def test_the_papers_table_and_figure(ranked, tmp_path):
    Outputs(tables=tmp_path, figures=tmp_path).write(ranked)
    rows = list(csv.DictReader((tmp_path / "ranking.csv").read_text("utf-8").splitlines()))
    assert [row["model"] for row in rows] == ["both (ensemble of left + right)", ODD, "weak"]
    assert float(rows[2]["behind the best low"]) == ranked.ranking[0].leads["weak"].interval[0]
    assert "each level's valid ones" in rows[0]["scored pixels"]
    svg, pdf = ((tmp_path / f"severity-miou_valid.{end}").read_bytes() for end in ("svg", "pdf"))
    assert all(text in svg for text in (b"ensemble of", b"weak", b"50% #1 $x^2$", b"severity"))
    assert b"/MediaBox [ 0 0 234 " in pdf and b"/Type3" not in pdf  # 3.25 inches.


@pytest.mark.slow
@pytest.mark.parametrize("names", [["steady"], ["steady", "shaky"]])
def test_models_on_unlabelled_frames_stand_side_by_side(names, tmp_path):
    def result(step):
        scorer = SweepScorer(
            {s: {"fog": SubsetInfo(scoring="semantic", labelled=False)} for s in (0, 1, 2)}, QUICK
        )
        for scene in (1, 2, 3):
            classes = {s: (np.arange(100)[None] < step * s * scene).astype(int) for s in (0, 1, 2)}
            scorer.update(
                {s: (own, None, own * 0 + 255) for s, own in classes.items()}, subset="fog", scene=scene
            )
        return scorer.compute()

    outputs = Outputs(json=tmp_path / "r.json", report=tmp_path / "r.html", tables=tmp_path, figures=tmp_path)
    each = {name: result(5 * step) for step, name in enumerate(names, 1)}
    text = outputs.write(compare(each) if names[1:] else each["steady"], "steady")
    for shown in (text, (tmp_path / "r.html").read_text(), (tmp_path / "changed_valid.md").read_text()):
        assert "20.0" in shown and all(name in shown for name in names)
    assert ("shaky changes its class for 40.0%" in " ".join(text.split())) == ("shaky" in names)
    assert len(list(tmp_path.glob("severity-changed*.pdf"))) == 1
    assert read_result(tmp_path / "r.json").to_json() == (tmp_path / "r.json").read_text()


@pytest.mark.slow
def test_every_output_of_an_ensemble_says_so(results, tmp_path):
    outputs = Outputs(json=tmp_path / "r.json", report=tmp_path / "r.html", tables=tmp_path, figures=tmp_path)
    assert "ensemble of left + right" in outputs.write(results["both"])
    assert json.loads((tmp_path / "r.json").read_text())["inputs"]["models"] == ["left", "right"]
    for path in tmp_path.iterdir():
        assert path.suffix in (".json", ".pdf") or "ensemble of left + right" in path.read_text("utf-8"), path


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_and_fits_a_column(ranked, results, tmp_path):
    pair = compare({name: results[name] for name in (ODD, "weak")})
    for folder, result in {"ranked": ranked, "pair": pair, "one": results[ODD]}.items():
        Outputs(
            tables=tmp_path / folder, figures=tmp_path / folder if result is ranked else None, details=True
        ).write(result, f"{ODD} 模型 \u03b1\u03a9\u039f" * (result is not ranked))
    body = [
        rf"\input{{{path.relative_to(tmp_path).as_posix()}}}\clearpage" for path in tmp_path.glob("*/*.tex")
    ]
    head = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
    figure = r"\noindent\includegraphics[width=\linewidth]{ranked/severity-miou_valid.pdf}"
    (tmp_path / "paper.tex").write_text("\n".join([head, figure, *body, r"\end{document}"]))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert run.returncode == 0 and len(body) > 25, run.stdout[-2000:]
    assert not re.findall(r"Overfull \\hbox \(\d\d+\.|Float too large", run.stdout)


@pytest.mark.parametrize("name", ["dataset", "sweep", "encoded", "dataset-anomaly"])
def test_results_of_the_first_release_open_whole_and_rank(name, tmp_path):
    with tarfile.open(V1 / "results.tar.xz") as archive:
        (path := tmp_path / "old.json").write_bytes(archive.extractfile(f"results/{name}.json").read())
    result = read_result(path)
    assert_holds(result.as_dict(), json.loads(path.read_text()))
    if "anomaly" not in name:
        twice = compare([path, shutil.copy(path, tmp_path / "copy.json")])
        assert [standing.rank for standing in twice.ranking] == [1, 1]
        assert "no resamples" in summary_text(twice)
