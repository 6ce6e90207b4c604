"""`anomaly` on obstacles, and on sets whose track is not plain."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.isotonic import IsotonicRegression

from corruptions import read_result
from corruptions.evaluation.anomaly.pooling import SortedScores
from corruptions.evaluation.counting.objects import alarm_limit
from corruptions.evaluation.figures.bootstrap import Resampler
from corruptions.evaluation.figures.objects import Outcome, distance_figures, half_missed
from tests.evaluation.cases import Case, Maps, curve_figures, draw, inserted, save

SEEDED = settings(max_examples=40, deadline=None, derandomize=True, database=None)


def write_level(root, severity, distances_m, seen_to_m=30):
    """Two frames of road below a wall, with a 4x16 obstacle at each distance. The wall alarms most."""
    labels, layers = np.zeros((2, 40, 64), np.uint8)
    labels[:10] = 2
    confidence = np.random.RandomState(severity).randint(30000, 60000, labels.shape).astype(np.uint16)
    confidence[:10] = 0
    for k, distance_m in enumerate(distances_m, 1):
        layers[8 * k + 4 : 8 * k + 8, 8:24] = k
        confidence[layers == k] = 1000 if distance_m < seen_to_m else 50000
    frames = {f"bravo_synobjs/tyre/{n}": Maps(labels, confidence, labels, layers > 0) for n in range(2)}
    objects = dict.fromkeys(frames, ([inserted("tyre", distance_m=d) for d in distances_m], layers))
    case = Case(root, frames, f"severity-{severity}")
    case.add_manifest(f"level-{severity}", severity=severity, effects=["obstacles"], objects=objects)
    return case


def test_obstacles_are_scored_on_the_road_with_the_tracks_limits(tmp_path, scored):
    case = write_level(tmp_path, 3, [22, 34])
    result = scored("anomaly", case.submission, "--truth", case.dataset)
    _, confidence, labels, invalid = next(iter(case.frames.values()))
    expected = curve_figures(invalid[labels == 0], -confidence[labels == 0].astype(int))
    assert [result["metrics"][name] for name in ("auroc", "auprc", "fpr95")] == pytest.approx(expected)
    assert result["tracks"]["synobjs"]["size_limits"] == {"predicted_px": 50, "true_px": 10}
    assert [result["metrics"][name] for name in ("tp_50", "fn_50", "objects_found")] == [2, 2, 0.5]


def test_a_sweep_gives_the_distance_at_which_half_are_missed(tmp_path, cli, scored):
    for severity, distances_m in {0: [], 1: [11, 12], 2: [22, 26], 3: [34, 90]}.items():
        write_level(tmp_path, severity, distances_m)
    arguments = ("anomaly", tmp_path / "model", "--truth", tmp_path / "dataset")
    result = scored(*arguments, "--figures", tmp_path / "paper", "--tables", tmp_path / "paper")
    assert [result["metrics"][f"synobjs_severity-{s}_objects_found"] for s in (1, 2, 3)] == [1, 1, 0]
    detection = read_result(tmp_path / "result.json").detection["synobjs"]
    assert [(band.from_m, band.objects, band.found) for band in detection.bands] == [
        (10, 4, 1),
        (20, 4, 1),
        (28, 2, 0),
        (80, 2, 0),
    ]
    assert (detection.half_missed_m, detection.interval, detection.tested_m) == (30, (26, 34), (11, 90))
    assert detection.bands[0].interval == pytest.approx(
        (0.158, 1), abs=1e-3
    )  # Two of two, by Clopper and Pearson.
    assert {"distances.pdf", "distances.csv"} <= {path.name for path in (tmp_path / "paper").iterdir()}
    assert "half are missed from about 30 m [26, 34]" in " ".join(cli(*arguments, "--workers", 1).out.split())


@pytest.mark.parametrize(
    ("found", "why"),
    [
        ({8: "100000", 60: "1111111110", 90: "0"}, "17% are found at 7 to 10 m, and 90% at 56 to 80 m"),
        ({8: "1111", 22: "0001", 60: "111111"}, "25% are found at 20 to 28 m, and 100% at 56 to 80 m"),
        ({8: "00", 22: "11111", 60: "0000"}, "missed even within 10 m"),
        ({8: "1111", 60: "1111", 90: "00"}, "out to about 75 m, and too few objects lie beyond"),
        ({8.7: "1111", 11.5: "0000"}, "too alike"),
    ],
)
def test_no_distance_is_given_unless_detection_falls(found, why):
    known = [Outcome("a", distance_m, mark == "1") for distance_m, own in found.items() for mark in own]
    reach = distance_figures(known, Resampler(["a"], None))["half_missed_m", ""]
    assert not reach.defined and why in reach.reason


def test_objects_too_small_to_be_predicted_are_noted(tmp_path, scored):
    case = write_level(tmp_path, 3, [22, 26])
    arguments = ("anomaly", case.submission, "--truth", case.dataset, "--size-limits")
    assert "4 of 4 true components have under 65 pixels" in str(scored(*arguments, 65, 10)["notes"])
    assert "true components" not in str(scored(*arguments, 64, 10)["notes"])


@SEEDED
@given(st.lists(st.booleans(), min_size=1, max_size=30))
def test_the_half_distance_is_where_the_isotonic_fit_crosses(found):
    distances_m = np.arange(len(found), dtype=float)
    fit = IsotonicRegression(increasing=False).fit_transform(distances_m, np.array(found, float))
    near, far = distances_m[fit > 0.5 + 1e-9], distances_m[fit < 0.5 - 1e-9]
    value = half_missed(distances_m, 2 * np.array(found, float) - 1)
    assert value == (near[-1] + far[0]) / 2 if near.size and far.size else np.isinf(value)


@SEEDED
@given(*[st.lists(st.integers(-3, 9), min_size=1, max_size=30)] * 2)
def test_a_frames_own_precision_and_the_alarm_threshold(anomalous, normal):
    scores = SortedScores.of(np.float32(anomalous), np.float32(normal))
    positive = np.arange(len(anomalous + normal)) < len(anomalous)
    assert scores.auprc() == pytest.approx(curve_figures(positive, anomalous + normal)[1])
    allowed = [score for score in normal if np.mean(np.array(normal) > score) <= 0.05]
    assert alarm_limit(scores.pool().scores, scores.pool().normal) == min(allowed)


@pytest.fixture
def anomaly_set(tmp_path):
    """Writes one labelled frame, and a map with the anomaly and 100 false pixels. Returns the arguments."""

    def write(folder, label_file, frame, anomaly=1):
        labels = np.zeros((128, 256), np.uint8)
        labels[40:80, 40:80] = anomaly
        save(tmp_path / folder / "labels_masks" / label_file, labels)
        labels[10:20, 200:210] = 1
        shutil.rmtree(tmp_path / "maps", ignore_errors=True)
        save(tmp_path / f"maps/{frame}.png", (labels > 0) * np.uint8(255))
        return "anomaly", tmp_path / "maps", "--truth", tmp_path / folder, "--no-intervals"

    return write


@pytest.mark.parametrize(
    ("folder", "label_file", "frame", "false_components"),
    [
        ("smiyc_val", "validation0000_labels_semantic.png", "validation0000", 0),
        ("RoadObstacle21", "validation0000_labels_semantic.png", "validation0000", 0),
        ("anomaly_experiments", "validation_1_labels_semantic.png", "validation_1", 1),
        ("RoadAnomaly21", "0.png", "0", 0),
        ("RoadObsticle21", "0.png", "0", 1),
    ],
)
def test_the_frames_names_or_the_published_name_tell_the_track(
    anomaly_set, scored, folder, label_file, frame, false_components
):
    assert scored(*anomaly_set(folder, label_file, frame))["metrics"]["fp_50"] == false_components


def test_another_set_gets_no_tracks_limits_unasked(anomaly_set, scored):
    arguments = anomaly_set("my_anomaly_obstacles", "7.png", "7")
    result = scored(*arguments)
    assert (result["metrics"]["auprc"], result["metrics"]["f1_mean"]) == (pytest.approx(16 / 17), None)
    assert "--size-limits 500 100" in result["undefined"]["f1_mean"]
    assert scored(*arguments, "--size-limits", 500, 100)["metrics"]["f1_mean"] == 1


def test_label_2_is_never_taken_for_void(anomaly_set, refused):
    assert "7.png holds the value 2" in refused(*anomaly_set("RoadAnomaly", "7.png", "7", anomaly=2))


def test_in_a_chain_only_the_objects_are_unknown(tmp_path, score, scored):
    maps, layers = draw(0), np.zeros((24, 32), np.uint8)
    layers[4:12, 8:16], layers[14:20, 4:30] = 1, 2  # The object, and drops.
    key, scored_px = "bravo_synobjs/vase/0", (maps.labels != 255) & (layers != 2)
    case = Case(tmp_path, {key: maps._replace(invalid=layers > 0)})
    case.add_manifest(objects={key: ([inserted("vase")], layers)})
    expected = curve_figures(layers[scored_px] == 1, -maps.confidence[scored_px].astype(int))
    bravo = score(case.submission, case.dataset)["metrics"]
    smiyc = scored("anomaly", case.submission, "--truth", case.dataset)["metrics"]
    for name, value in zip(("auroc", "auprc", "fpr95"), expected, strict=True):
        assert (bravo[f"synobjs_{name}_ood"], smiyc[name]) == pytest.approx((value, value))
