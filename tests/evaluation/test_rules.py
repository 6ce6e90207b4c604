"""Two rules, on drawn cases: a level stands alone, and every figure has its control."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import jaccard_score

from corruptions import Bootstrap, InputError, Options, Scorer, SweepScorer, evaluate, score_anomalies
from corruptions.core.classes import CLASS_NAMES, PERSON, ROAD, TRUCK
from corruptions.evaluation.counting.frames import predicted_frame
from corruptions.evaluation.figures.bootstrap import Resampler
from corruptions.evaluation.provenance import SubsetInfo
from tests.evaluation.cases import PLAIN, Case, Maps, curve_figures, draw, inserted, tables_of, words_of

SEEDED = settings(max_examples=4, deadline=None, derandomize=True, database=None)
QUICK = Options(bootstrap=Bootstrap(resamples=100), uiou_thresholds=(0.0,))
SEEDS = st.integers(0, 10_000)


def foggy(seed, severity, *, unchanged=False):
    """The mask creeps across the frame, takes all people at level 5, and the errors grow."""
    clean = draw(seed, error=0.1)
    maps = clean if unchanged else draw(seed, error=0.1 + 0.08 * severity)
    hidden = (np.arange(32) < 4 * severity) | ((clean.labels == PERSON) & (severity == 5))
    return maps._replace(invalid=hidden)


def scored(severities, scenes_by_subset, options=QUICK, **kind):
    scorer = SweepScorer({s: dict.fromkeys(scenes_by_subset, "semantic") for s in severities}, options)
    for subset, scenes in scenes_by_subset.items():
        for seed in scenes:
            scorer.update({s: foggy(seed, s, **kind) for s in severities}, subset=subset, scene=seed)
    return scorer.scores().table


def rows_at(table, subset, level):
    return {key: table.measure(*key) for key in table if (key.subset, key.level) == (subset, level)}


@SEEDED
@given(SEEDS, st.sampled_from([1, 2, 5]), st.sets(st.sampled_from([1, 3, 5]), max_size=2))
def test_a_level_and_its_intervals_depend_on_no_other_level_or_subset(seed, level, others):
    scenes = range(seed, seed + 4)
    alone = scored([0, level], {"fog": scenes})
    among = scored(sorted({0, level, *others}), {"fog": scenes, "haze": range(seed + 2, seed + 5)})
    for at in (0, level):
        assert rows_at(alone, "fog", at) == rows_at(among, "fog", at)
    assert alone.measure("model", "fog", level, "miou_drop").interval


@SEEDED
@given(SEEDS, st.sampled_from([1, 3, 5]))
def test_a_drop_is_against_the_clean_prediction_on_the_levels_own_pixels(seed, level):
    scenes = range(seed, seed + 3)
    table = scored([0, level], {"fog": scenes}, PLAIN)
    (clean, _, labels, _), (guess, _, _, hidden) = (
        map(np.array, zip(*(foggy(n, s) for n in scenes), strict=True)) for s in (0, level)
    )

    def miou(prediction, where):
        return jaccard_score(
            labels[where], prediction[where], labels=np.unique(labels[where]), average="macro"
        )

    labelled, valid = labels != 255, (labels != 255) & ~hidden
    expected = {
        (0, "miou_present", ""): miou(clean, labelled),
        (level, "miou_drop", ""): miou(clean, valid) - miou(guess, valid),
        (level, "miou_whole", ""): miou(guess, labelled),
        (level, "drop_whole", ""): miou(clean, labelled) - miou(guess, labelled),
        (level, "hidden", ""): hidden[labelled].mean(),
        (level, "hidden", "person"): hidden[labels == PERSON].mean(),
    }
    assert {key: table.measure("model", "fog", *key).value for key in expected} == pytest.approx(expected)


@SEEDED
@given(SEEDS)
def test_unchanged_predictions_lose_nothing_whatever_the_masks_hide(seed):
    table = scored([0, 2, 5], {"fog": range(seed, seed + 2)}, PLAIN, unchanged=True)
    changes = ("miou_drop", "drop_whole", "iou_drop", "overconfidence_growth")
    assert {table.measure(*key).value for key in table if key.figure in changes} == {0}
    assert table.measure("model", "", "rpc", "miou_present").value == pytest.approx(1)


def test_a_set_of_scenes_has_one_clean_miou_however_many_frames_show_each():
    table = scored([0, 1], {"once": [1, 2, 3], "often": [1, 1, 1, 2, 3, 3]})
    once, often, overall = (
        table.measure("model", subset, 0, "miou_present") for subset in ("once", "often", "")
    )
    assert once == often == overall and once.interval


def test_labels_do_not_hold_under_objects_or_new_ground():
    scorer = SweepScorer([0, 3], PLAIN)
    for subset in ("synrain", "synobjs", "outofcontext"):
        scorer.update({s: foggy(0, s) for s in (0, 3)}, subset=subset)
    result = scorer.compute()
    assert {key.subset for key in result.table if key.figure == "miou_whole"} == {"synrain", ""}
    assert result.mean_of == ["synrain"]


def test_confidence_is_judged_level_by_level():
    """The gaps would cancel in a mean."""
    scorer, labels = SweepScorer(range(6), QUICK), np.zeros((10, 10), int)
    for scene in range(4):
        guess = (np.arange(100).reshape(10, 10) >= 75 + scene % 2).astype(int)
        gaps = (-0.05, -0.06, -0.08, -0.06, 0.08, 0.22)
        scorer.update(
            {s: (guess, np.full((10, 10), 0.755 + g), labels) for s, g in enumerate(gaps)}, scene=scene
        )
    said = words_of(scorer.compute())["Does it know when it is wrong?"]
    assert (
        "is over-confident in val at severities 4 and 5; it is under-confident in val at severities 1 to 3"
        in said
    )
    assert "at severity 5, it is 97.5% sure on average, and 75.5% right" in said


def test_a_class_in_one_scene_has_no_interval_and_is_not_named():
    scorer = SweepScorer([0, 3], QUICK)
    for seed in range(8):
        clean, corrupted = draw(seed, error=0.05), draw(seed, error=0.4)
        labels = clean.labels.copy()
        labels.flat[: {0: 200, 1: 2}.get(seed, 0)] = TRUCK  # A speck in a second scene adds no evidence.
        levels = {0: (np.where(labels == TRUCK, TRUCK, clean.prediction), None, labels)}
        scorer.update(levels | {3: (corrupted.prediction, None, labels)}, scene=seed)
    result = scorer.compute()
    truck = result.answers.corruptions[0].classes[0]
    assert (truck.name, truck.drop.value, truck.drop.interval, truck.scenes) == ("truck", 1, None, 1)
    said = words_of(result)["Which classes suffer?"]
    assert "truck" not in said and any(name in said for name in CLASS_NAMES)
    assert tables_of(result)["class_drops"].rows[-1][0] == "truck"


@pytest.mark.parametrize(("found", "objects"), [(0, 4), (4, 4), (0, 30)])
def test_a_count_that_no_resample_moves_has_the_binomial_interval(found, objects):
    scenes = [str(n) for n in range(objects)]
    share = Resampler(scenes, Bootstrap()).share(scenes, np.arange(objects) < found)
    assert share.measure(Bootstrap()).interval == pytest.approx(
        tuple(binomtest(found, objects).proportion_ci())
    )
    limit = binomtest(0, objects).proportion_ci().high
    assert (share - share).measure(Bootstrap()).interval == pytest.approx((-limit, limit))


def test_objects_of_one_scene_count_for_less_than_those_of_many():
    def width(scene_of):
        scenes = [str(scene_of(n)) for n in range(80)]
        low, high = (
            Resampler(scenes, Bootstrap()).share(scenes, np.arange(80) < 40).measure(Bootstrap()).interval
        )
        return high - low

    assert width(lambda n: n) == pytest.approx(np.diff(binomtest(40, 80).proportion_ci())[0], rel=0.25)
    assert width(lambda n: n // 10) > 2 * width(lambda n: n)
    assert Resampler(["a"], Bootstrap()).share(["a"] * 4, [0, 0, 0, 1]).measure(Bootstrap()).interval is None


@pytest.mark.parametrize("fault", ["subset", "size", "confidence", "batch"])
def test_a_refused_update_leaves_the_scorer_as_it_was(fault):
    scorer, frame = SweepScorer([0, 3], PLAIN), draw(0)
    scorer.update({0: frame, 3: frame})
    before, pair = pickle.dumps(scorer), Maps(*zip(frame, frame, strict=True))
    levels, subset = {0: pair, 3: pair}, "val"
    if fault == "subset":
        subset = ["val", "unknown"]
    elif fault == "size":  # Only the batch's second frame differs.
        levels[3] = Maps(*zip(frame, draw(0, (12, 16)), strict=True))
    elif fault == "confidence":  # Only at the second level.
        levels[3] = pair._replace(confidence=None)
    else:
        levels[3] = frame
    with pytest.raises(InputError):
        scorer.update(levels, subset=subset)
    assert pickle.dumps(scorer) == before


ROWS, COLUMNS, HORIZON = 72, 192, 12
DISTANCES_M = {1: 9, 2: 24, 3: 60}


def road_with_obstacle(seed, severity, *, seen):
    """A road in perspective. The model doubts it more with distance, in blotches and along its edges."""
    rng, (rows, columns) = np.random.default_rng(seed), np.indices((ROWS, COLUMNS))
    reach = 12 + 1.4 * (rows - HORIZON)
    labels = np.where((rows > HORIZON) & (abs(columns - COLUMNS / 2) < reach), ROAD, 2).astype(np.uint8)
    doubt = (
        0.5
        * np.exp(-abs(rows - HORIZON) / 8)
        * (1 + np.kron(rng.random((ROWS // 4, COLUMNS // 4)), np.ones((4, 4))) / 2)
    )
    doubt += 0.1 * (abs(abs(columns - COLUMNS / 2) - reach) < 2) + rng.random(labels.shape) / 1000
    shows = np.zeros(labels.shape, bool)
    if severity:
        foot, side = HORIZON + 420 // DISTANCES_M[severity], 2 + 60 // DISTANCES_M[severity]
        left = int(COLUMNS / 2 + rng.uniform(-1, 1) * (reach[foot - side, 0] - 2 * side))
        shows[foot - side : foot, left : left + side] = True
    confidence = np.rint(65535 * (1 - np.where(shows & seen, 0.95, doubt))).astype(np.uint16)
    return Maps(np.where(shows & seen, 13, labels).astype(np.uint8), confidence, labels, shows)


def found_by_distance(seed, severities, *, seen, scenes=100):
    info = SubsetInfo(scoring="ood", effects=("obstacles",))
    scorer = SweepScorer({severity: {"road": info} for severity in severities}, PLAIN)
    for scene in range(seed, seed + scenes):
        frames = {
            s: predicted_frame(
                *road_with_obstacle(scene, s, seen=seen),
                objects=[inserted("box", distance_m=DISTANCES_M[s])] if s else [],
            )
            for s in severities
        }
        scorer.add(frames, subset="road", scene=str(scene))
    return scorer.compute()


@settings(SEEDED, max_examples=2)
@given(SEEDS)
def test_a_model_that_ignores_the_picture_finds_hardly_anything_at_any_distance(seed):
    result = found_by_distance(seed, (1, 2, 3), seen=False)
    assert result.curves["road_objects_alarmed"].values[-1] > 0.6  # It doubts the distant road anyway.
    assert [band.found <= 0.15 for band in result.detection["road"].bands] == [True] * 3
    assert result.curves["road_objects_as_road"].values == [1, 1, 1]


@settings(SEEDED, max_examples=2)
@given(SEEDS)
def test_beside_the_clean_frame_it_finds_nothing_and_one_that_looks_finds_nearly_all(seed):
    blind, seeing = (found_by_distance(seed, (0, 3), seen=seen, scenes=25) for seen in (False, True))
    assert blind.metrics["road_objects_found_mpc"] == 0
    assert seeing.metrics["road_objects_found_mpc"] > 0.8 and seeing.metrics["road_objects_as_road_mpc"] == 0
    assert seeing.table.measure("model", "road", 3, "objects_as_road", "clean").value == 1


def test_an_alarm_that_the_clean_frame_raises_too_is_no_find():
    seen = road_with_obstacle(0, 1, seen=True)
    clean = seen._replace(invalid=np.zeros_like(seen.invalid))
    alone, paired = (
        Scorer({"obstacles": "both"}, PLAIN),
        SweepScorer({s: {"obstacles": "both"} for s in (0, 1)}, PLAIN),
    )
    alone.update(*seen, subset="obstacles")
    paired.update({0: clean, 1: seen}, subset="obstacles")
    assert alone.compute().extra_metrics["obstacles_objects_found"] == 1
    assert paired.compute().metrics["obstacles_objects_found_mpc"] == 0


@pytest.mark.parametrize("severities", [(0, 1, 3), (1, 3)])
def test_evaluate_and_anomaly_agree_on_every_figure_of_objects(tmp_path, severities):
    for severity in severities:
        frames = {
            f"bravo_synobjs/box/{n}": road_with_obstacle(n, severity, seen=n % 3 < 4 / (severity + 1))
            for n in range(6)
        }
        objects = {
            key: ([inserted("box", distance_m=DISTANCES_M[severity])], None) for key in frames if severity
        }
        case = Case(tmp_path, frames, f"severity-{severity}")
        case.add_manifest(f"level-{severity}", severity=severity, effects=["obstacles"], objects=objects)
    one, other = (
        score(tmp_path / "model", tmp_path / "dataset", options=QUICK, workers=1)
        for score in (evaluate, score_anomalies)
    )
    keys = [key for key in other.table if key.figure.startswith("objects_")]
    assert [one.table.measure(*key) for key in keys] == [other.table.measure(*key) for key in keys]
    assert one.detection == other.detection
    clean, masked = (
        Maps(*map(np.array, zip(*(road_with_obstacle(n, s, seen=False) for n in range(6)), strict=True)))
        for s in (0, 3)
    )
    scored = (masked.labels == ROAD) | masked.invalid
    blind = (
        curve_figures(masked.invalid[scored], -clean.confidence[scored].astype(int))[0]
        if 0 in severities
        else None
    )
    assert other.table.measure("model", "synobjs", 3, "auroc", "clean").value == pytest.approx(blind)
    assert [band.found for band in one.detection["synobjs"].bands] == pytest.approx([2 / 3, 1 / 3])
