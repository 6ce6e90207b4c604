"""Whatever mix of subsets, levels and models is scored, it can be printed, stored, read and compared."""

import numpy as np
import pytest

from corruptions import Bootstrap, Options, Scorer, compare, read_result
from corruptions.evaluation.counting.frames import predicted_frame
from corruptions.evaluation.provenance import SubsetInfo
from corruptions.evaluation.stored.files import write_run
from corruptions.evaluation.stored.runs import ModelRun
from corruptions.report.scores.outputs import Outputs
from corruptions.report.scores.summary import summary_text
from tests.evaluation.cases import draw, inserted, read_results

QUICK = Bootstrap(resamples=100)
INFOS = {
    "fog": SubsetInfo(scoring="semantic"),
    "buried": SubsetInfo(scoring="semantic"),  # Its last level hides everything.
    "things": SubsetInfo(scoring="both"),
    "lost": SubsetInfo(scoring="ood"),
    "dashcam": SubsetInfo(scoring="semantic", labelled=False),
}
# Each subset's levels, and whether there are confidences.
SHAPES = {
    "clean frames alone": ({"fog": [0]}, True),
    "real sets alone": ({"fog": [None], "lost": [None]}, True),
    "anomalies alone": ({"lost": [None]}, True),
    "objects without confidences": ({"things": [0, 1, 2]}, False),
    "other levels for each": ({"fog": [0, 1, 2], "things": [0, 3], "lost": [None]}, True),
    "unlabelled beside real": ({"dashcam": [0, 1, 2], "fog": [None]}, True),
    "all hidden": ({"buried": [0, 1, 2]}, True),
}


def frame(subset, level, scene, error, confident):
    maps = draw(scene, (8, 16), error + 0.1 * (level or 0))
    invalid = (maps.invalid & (level != 0)) | (subset == "buried" and level == 2)
    labels = np.full_like(maps.labels, 255) if subset == "dashcam" else maps.labels
    objects = [inserted("vase", distance_m=10 * level)] if subset == "things" and level else []
    return predicted_frame(
        maps.prediction, maps.confidence if confident else None, labels, invalid, objects=objects
    )


def run(name, shape, error, scenes=3):
    (levels, confident), scorer = SHAPES[shape], Scorer({}, Options(bootstrap=QUICK, pictures=True))
    for subset, own in levels.items():
        for level in own:
            scorer.declare({subset: INFOS[subset]}, level)
        for scene in range(scenes):
            frames = {level: frame(subset, level, scene, error, confident) for level in own}
            scorer.add(frames, subset=subset, key=str(scene))
    swept = {subset for subset, own in levels.items() if len(own) > 2}
    return ModelRun(name, scorer, planned=dict.fromkeys(levels, scenes), swept=swept)


def results(shape, folder):
    for name, error in (("a", 0.1), ("b", 0.3)):
        write_run(run(name, shape, error), folder)
    return read_results(folder, QUICK)


@pytest.mark.parametrize("shape", SHAPES)
def test_it_is_stored_read_and_compared(shape, tmp_path):
    each = results(shape, tmp_path)
    for name, result in each.items():
        (path := tmp_path / f"{name}.json").write_text(result.to_json())
        assert read_result(path).to_json() == result.to_json()
        assert summary_text(result).startswith(f"{name}: ")
    if shape != "all hidden":
        stored, direct = compare([tmp_path / "a.json", tmp_path / "b.json"]), compare(each)
        assert stored.ranked_figures[0].values == direct.ranked_figures[0].values
        assert summary_text(stored).split("\n\n")[1] == summary_text(direct).split("\n\n")[1]


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_it_has_a_page(shape, tmp_path):
    each = results(shape, tmp_path / "runs")
    for result in [each["a"], *([compare(each)] if shape != "all hidden" else [])]:
        Outputs(report=tmp_path / "r.html", tables=tmp_path / "paper").write(result)
        assert "<td" in (page := (tmp_path / "r.html").read_text()) and ">nan" not in page


def test_pooled_scenes_are_stored_whole(tmp_path):
    """Beyond 64, scenes are kept in groups."""
    own = run("a", "real sets alone", 0.1, scenes=70)
    write_run(own, tmp_path)
    assert read_results(tmp_path, QUICK)["a"].rows == own.scores(QUICK).table.rows("a")
