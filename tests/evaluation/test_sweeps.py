"""Scores against severity."""

import shutil

import numpy as np
import pytest

from corruptions.evaluation.counting.frames import predicted_frame
from corruptions.evaluation.evaluate import evaluate
from corruptions.evaluation.options import Bootstrap, Options
from corruptions.evaluation.scorer import SweepScorer
from corruptions.formats.bravo import OFFICIAL_SUBSETS
from corruptions.formats.submissions import mark_submission
from tests.evaluation.cases import KEYS, PLAIN, assert_figures, draw, reference, write_sweep


def blind(seed, severity):
    """Predictions that never saw the corruption, whose mask covers more and more, and all road in the end."""
    maps = draw(seed)
    invalid = (np.arange(32) < 3 * severity) | ((maps.labels == 0) & (severity == 5))
    return maps._replace(invalid=invalid)


def worsening(seed, severity):
    return draw(seed, error=0.1 + 0.1 * severity)


def test_predictions_that_never_saw_the_corruption_lose_nothing(tmp_path, scored):
    levels = write_sweep(tmp_path, blind)
    result = scored("evaluate", tmp_path / "model", "--truth", tmp_path / "dataset", "--resamples", 100)
    curves = [curve for curve in result["curves"].values() if curve["metric"].endswith("_valid")]
    assert len(curves) == 18
    for curve in curves:
        name = "_".join(filter(None, (curve["subset"], curve["metric"], "rpc")))
        assert result["metrics"][name] == pytest.approx(1)
    assert result["curves"]["synrain_miou_drop"]["values"] == [0, 0, 0]
    official = [result["levels"][str(s)]["metrics"] for s in levels]
    assert official[0]["synrain_miou_valid"] - official[2]["synrain_miou_valid"] > 0.03
    for metrics, case in zip(official, levels.values(), strict=True):
        assert_figures(metrics, "synrain", [case.frames[key] for key in KEYS[:2]])
    assert 0.2 < result["common_share"]["synrain"] < 0.53


def test_mpc_and_rpc(tmp_path, score):
    write_sweep(tmp_path, worsening)
    metrics = score(tmp_path / "model", tmp_path / "dataset")["metrics"]
    rain, objects = (
        [reference([worsening(seed, s) for seed in seeds])["auroc_valid"] for s in (0, 2, 5)]
        for seeds in ((0, 1), (2, 3))
    )
    assert metrics["synrain_auroc_valid_mpc"] == pytest.approx(np.mean(rain[1:]))
    assert metrics["synrain_auroc_valid_rpc"] == pytest.approx(np.mean(rain[1:]) / rain[0])
    assert metrics["synobjs_auroc_valid_rpc"] == pytest.approx(np.mean(objects[1:]) / objects[0])
    assert metrics["auroc_valid_rpc"] == metrics["synrain_auroc_valid_rpc"]  # The mean leaves out objects.
    assert metrics["miou_valid_rpc"] < 0.7


def test_rpc_needs_severity_0(tmp_path, score):
    write_sweep(tmp_path, worsening, (1, 2.5))
    result = score(tmp_path / "model", tmp_path / "dataset")
    assert result["metrics"]["miou_valid_rpc"] is None
    assert result["undefined"]["miou_valid_rpc"] == "the sweep has no severity 0"


def test_pixels_whose_label_changes_add_nothing_to_a_drop():
    clean = draw(0)
    changed = clean._replace(labels=np.where(np.arange(32) < 8, np.uint8(13), clean.labels))
    scorer = SweepScorer({0: None, 3: None}, PLAIN)
    scorer.add({0: predicted_frame(*clean), 3: predicted_frame(*changed)}, subset="val")
    assert scorer.compute().metrics["val_miou_valid_rpc"] == 1


def test_merged_scorers_in_memory_equal_the_files(tmp_path):
    write_sweep(tmp_path, worsening)
    options = Options(bootstrap=Bootstrap(resamples=100))
    halves = [SweepScorer(dict.fromkeys((0, 2, 5)), options) for _ in range(2)]
    for seed, half in enumerate(halves):
        frames = {s: predicted_frame(*worsening(seed, s)) for s in (0, 2, 5)}
        half.add(frames, subset="synrain", key=KEYS[seed], scene=KEYS[seed].partition("/")[2])
    files = evaluate(tmp_path / "model", tmp_path / "dataset", subsets=["synrain"], options=options)
    assert halves[0].merge(halves[1]).compute().curves == files.curves


def test_one_level_of_the_truth_picks_its_own_predictions(tmp_path, score):
    level = write_sweep(tmp_path, worsening)[2]
    assert score(tmp_path / "model", level.dataset) == score(level.submission, level.dataset)


def test_swapped_and_missing_levels_are_refused(tmp_path, refused):
    levels = write_sweep(tmp_path, worsening)
    arguments = ("evaluate", tmp_path / "model", "--truth", tmp_path / "dataset")
    mark_submission(levels[5].submission, [OFFICIAL_SUBSETS["synrain"]], "level-2")
    assert "predicted on level-2, but the truth is level-5" in refused(*arguments)
    shutil.rmtree(levels[5].submission)
    assert "has no severity-5" in refused(*arguments)


def test_a_frame_that_one_level_lacks_can_be_excluded(tmp_path, score, refused):
    level = write_sweep(tmp_path, worsening)[0]
    del level.frames[KEYS[0]]
    for role in ("labels", "mask"):
        level.path(role).unlink()
    level.add_manifest("level-0", severity=0, planned=2)
    assert f"severity-0 lacks {KEYS[0]}" in refused(
        "evaluate", tmp_path / "model", "--truth", tmp_path / "dataset"
    )
    (tmp_path / "rejected.txt").write_text(KEYS[0])
    result = score(tmp_path / "model", tmp_path / "dataset", "--exclude", tmp_path / "rejected.txt")
    assert result["inputs"]["excluded_frames"] == 1
