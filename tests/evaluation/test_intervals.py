"""Bootstrap intervals, and `compare`."""

import numpy as np
import pytest

from benchmarks.interval_coverage import SHARPNESS, Population, coverage
from corruptions.core.errors import InputError
from corruptions.evaluation.compare import compare
from corruptions.evaluation.counting.groups import SceneGroups
from corruptions.evaluation.options import Bootstrap, Options
from corruptions.evaluation.scorer import Scorer
from tests.evaluation.cases import RAIN, Case, draw, write_sweep

QUICK = Bootstrap(resamples=200)


def scored_frames(frames, subsets=("val",), *, bootstrap=QUICK, shared_scenes=True):
    scorer = Scorer(options=Options(bootstrap=bootstrap))
    for subset in subsets:
        for number, frame in enumerate(frames):
            scorer.update(*frame, subset=subset, scene=f"{'' if shared_scenes else subset}{number}")
    return scorer.compute()


def varied(count, extra_error=0.0):
    return [draw(seed, error=0.05 + 0.06 * (seed % 10) + extra_error) for seed in range(count)]


def width(result, key):
    low, high = result.intervals[key]
    return high - low


@pytest.mark.parametrize("confidences", SHARPNESS)
def test_coverage(confidences):
    """Few trials, so the bounds are wide. Intervals at 50% show that they are not merely huge."""
    population = Population(200, SHARPNESS[confidences])
    assert (population.top_share > 0.5) == (confidences == "saturated")
    held = coverage(population, None, 30, 50, Bootstrap(resamples=100))
    assert min(held.values()) >= 0.8
    assert np.mean(list(held.values())) >= 0.9
    halves = coverage(population, None, 30, 25, Bootstrap(resamples=100, level=0.5))
    assert 0.35 < np.median(list(halves.values())) < 0.75


def test_intervals_are_seeded_and_never_move_a_figure():
    frames = varied(8)
    first, again = scored_frames(frames), scored_frames(frames)
    other, none = (
        scored_frames(frames, bootstrap=Bootstrap(resamples=200, seed=1)),
        scored_frames(frames, bootstrap=None),
    )
    assert first.intervals == again.intervals != other.intervals
    assert first.metrics == other.metrics == none.metrics
    assert none.intervals == {}
    for key, value in first.metrics.items():
        if isinstance(value, float):
            assert first.intervals[key][0] < value < first.intervals[key][1]
    assert "only 8 scenes" in " ".join(first.notes)


def test_subsets_that_share_scenes_are_resampled_jointly():
    """Copies of a subset add no evidence, whereas other scenes do."""
    frames, subsets = varied(20), ("synrain", "synflare", "outofcontext")
    alone = width(scored_frames(frames, subsets[:1]), "semantic_hmean")
    assert width(scored_frames(frames, subsets), "semantic_hmean") == pytest.approx(alone)
    assert width(scored_frames(frames, subsets, shared_scenes=False), "semantic_hmean") < 0.75 * alone


def test_one_scene_has_no_interval():
    result = scored_frames(varied(1))
    assert set(result.intervals.values()) == {None}
    assert "one scene cannot be resampled" in " ".join(result.notes)


def test_confidences_that_the_coarse_counts_cannot_tell_apart_get_no_false_interval():
    frames = [f._replace(confidence=32768 + f.confidence // 1024) for f in varied(5)]
    result = scored_frames(frames)
    assert result.metrics["val_auroc_valid"] > 0.7
    assert result.intervals["val_auroc_valid"] is None
    assert result.intervals["val_miou_valid"]


def test_pairing_finds_a_difference_that_separate_intervals_hide():
    good, worse = scored_frames(varied(20)), scored_frames(varied(20, 0.02))
    key = "val_miou_valid"
    assert good.intervals[key][0] < worse.metrics[key]
    comparison = compare(good, worse)
    assert comparison.metrics[key] == worse.metrics[key] - good.metrics[key]
    assert comparison.intervals[key][1] < 0
    assert (comparison.figures[key].better, compare(worse, good).figures[key].better) == (
        "first",
        "second",
    )
    assert {figure.better for figure in compare(good, good).figures.values()} == {None}
    with pytest.raises(InputError, match="same frames"):
        compare(good, scored_frames(varied(19)))


def test_compare_knows_where_lower_is_better(tmp_path, scored):
    frames = {f"{RAIN}{seed}": maps for seed, maps in enumerate(varied(8))}
    first = Case(tmp_path / "a", frames)
    second = Case(tmp_path / "b", {k: m._replace(confidence=~m.confidence) for k, m in frames.items()})
    result = scored(
        "compare", first.submission, second.submission, "--truth", first.truth, "--resamples", 100
    )
    assert result["metrics"]["synrain_fpr95_valid"] > 0 > result["metrics"]["synrain_auroc_valid"]
    better = [result["figures"][f"synrain_{name}_valid"]["better"] for name in ("fpr95", "auroc", "miou")]
    assert better == ["first", "first", None]


def test_compare_on_a_sweep(tmp_path, scored):
    write_sweep(tmp_path / "a", lambda seed, severity: draw(seed), (0, 3))
    write_sweep(tmp_path / "b", lambda seed, severity: draw(seed, error=0.25 + severity / 10), (0, 3))
    models = tmp_path / "a/model", tmp_path / "b/model"
    metrics = scored("compare", *models, "--truth", tmp_path / "a/dataset", "--resamples", 100)["metrics"]
    assert metrics["miou_valid_at_0"] == 0
    assert metrics["miou_valid_mpc"] == metrics["miou_valid_at_3"] < -0.1


def test_a_scenes_counts_stay_exact_as_they_outgrow_32_bits():
    groups = SceneGroups()
    for _ in range(3):
        groups.add("a", np.array([1, 2**30, 2**31 - 1, 2**40], np.int64))
    groups.add("b", np.array([0, 1, 2, 127], np.int8))
    assert groups.matrix().tolist() == [[3, 3 * 2**30, 3 * (2**31 - 1), 3 * 2**40], [0, 1, 2, 127]]
