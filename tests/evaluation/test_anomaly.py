"""`anomaly`: pooled pixels, components, and the files that scores come in."""

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from corruptions.evaluation.anomaly import pooling
from corruptions.evaluation.anomaly.components import SizeLimits, find_components
from corruptions.evaluation.anomaly.pooling import ScorePool
from tests.evaluation.cases import KEYS, curve_figures, save

SEEDED = settings(max_examples=30, deadline=None, derandomize=True, database=None)
PIXEL_FIGURES = ("auroc", "auprc", "fpr95")


def truth_map():
    """Obstacles of 100 and 200 pixels on a road, with void above."""
    values = np.zeros((48, 64), np.uint8)
    values[:4], values[10:20, 5:15], values[30:40, 30:50] = 255, 1, 1
    return values


def noisy(seed):
    return (truth_map() == 1) + ndimage.gaussian_filter(np.random.RandomState(seed).randn(48, 64), 2) * 3


def write_hdf5(path, values, name="value"):
    with h5py.File(path, "w") as file:
        file.create_dataset(name, data=values, compression="gzip")


@pytest.fixture
def track(tmp_path):
    """Writes an obstacle track and `.npy` scores for it, and returns the command's arguments."""

    def write(*maps, truth=None):
        (tmp_path / "scores").mkdir(exist_ok=True)
        for number, scores in enumerate(maps):
            labels = tmp_path / f"dataset_ObstacleTrack/labels_masks/validation_{number}_labels_semantic.png"
            save(labels, truth_map() if truth is None else truth)
            if scores is not None:
                np.save(tmp_path / f"scores/validation_{number}.npy", scores)
        return (
            "anomaly",
            tmp_path / "scores",
            "--truth",
            tmp_path / "dataset_ObstacleTrack",
            "--resamples",
            100,
        )

    return write


def expected_figures(maps):
    counted = truth_map() != 255
    return curve_figures(
        np.tile(truth_map()[counted] == 1, len(maps)), np.concatenate([m[counted] for m in maps])
    )


@SEEDED
@given(
    st.lists(
        st.tuples(st.booleans(), st.sampled_from([-0.0, 0.0, 1.0]) | st.floats(-1e30, 1e30)), max_size=40
    )
)
def test_pools_equal_scikit_learn(pixels):
    positive, scores = map(np.array, zip((True, 0.5), (False, 0.5), *pixels, strict=True))
    halves = [ScorePool.of(scores[n::2][positive[n::2]], scores[n::2][~positive[n::2]]) for n in range(2)]
    ranking = (halves[0] + halves[1]).roc()
    assert (ranking.auroc(), ranking.auprc(), ranking.fpr95()) == pytest.approx(
        curve_figures(positive, scores)
    )


def test_too_many_scores_are_rounded_within_the_stated_bound(monkeypatch, track, scored):
    monkeypatch.setattr(pooling, "MAX_SCORES", 500)
    maps = [noisy(seed) for seed in range(3)]
    result = scored(*track(*maps))
    found = result["tracks"]["ObstacleTrack"]
    assert found["distinct_scores"] <= 500
    assert (
        0 < abs(result["metrics"]["auroc"] - expected_figures(maps)[0]) <= found["auroc_error_bound"] < 0.01
    )
    assert f"{found['significant_bits']} significant bits" in " ".join(result["notes"])
    assert scored(*track(*maps[::-1]))["metrics"] == result["metrics"]


@SEEDED
@given(st.integers(0, 10**6))
def test_components_follow_their_definition(seed):
    rng, limits = np.random.RandomState(seed), SizeLimits(4, 3)
    predicted, anomalous, void = rng.rand(3, 14, 14) < np.reshape([0.35, 0.3, 0.05], (3, 1, 1))

    def parts(mask):
        numbers, count = ndimage.label(mask & ~void, np.ones((3, 3)))
        return [set(np.flatnonzero(numbers == k + 1)) for k in range(count)]

    true = [k for k in parts(anomalous) if len(k) >= limits.true_px]
    all_true = set().union(*true)
    tiny = set(np.flatnonzero(anomalous)) - all_true
    guesses = [p - tiny for p in parts(predicted) if len(p) >= limits.predicted_px and p - tiny]
    touching = [set().union(*(p for p in guesses if p & k)) for k in true]
    siou = [len(k & p) / len(k | (p - all_true)) for k, p in zip(true, touching, strict=True)]
    found = find_components(predicted, anomalous, void, limits)
    assert sorted(found.siou) == sorted(siou)
    assert sorted(found.ppv) == sorted(len(p & all_true) / len(p) for p in guesses)


def test_a_perfect_map_has_f1_of_1_except_by_the_official_code(track, scored):
    arguments = track(truth_map() == 1)
    exact = scored(*arguments)["metrics"]
    assert [exact[name] for name in ("auprc", "siou", "ppv", "f1_mean", "tp_75", "fp_25")] == [
        1,
        1,
        1,
        1,
        2,
        0,
    ]
    official = scored(*arguments, "--protocol", "smiyc")["metrics"]
    assert [official[name] for name in ("auprc", "threshold", "f1_mean", "ppv")] == [1, 1, 0, None]


def test_a_ratio_of_three_fifths_fails_only_the_official_tau(track, scored):
    scores = truth_map() == 1
    scores[10:14] = False
    means = [
        scored(*track(scores), "--threshold", 0.5, "--protocol", protocol)["metrics"]["tp_mean"]
        for protocol in ("exact", "smiyc")
    ]
    assert means == pytest.approx([1 + 8 / 11, 1 + 7 / 11])


def test_the_threshold_is_tuned_or_fixed(track, scored):
    scores = np.where(truth_map() == 1, 4.0, -3.0)
    scores[10:20, 5:15], scores[10:20, 40:46] = 2, 1
    tuned = scored(*track(scores))
    assert (tuned["metrics"]["threshold"], tuned["metrics"]["f1_50"], tuned["threshold_tuned"]) == (
        2,
        1,
        True,
    )
    for threshold, counts in {3: [1, 1, 0], 1: [2, 0, 1]}.items():
        fixed = scored(*track(scores), "--threshold", threshold)
        assert [fixed["metrics"][name] for name in ("tp_50", "fn_50", "fp_50")] == counts
        assert (fixed["metrics"]["auprc"], fixed["threshold_tuned"]) == (1, False)
    assert scored(*track(scores), "--threshold", 1, "--size-limits", 61, 101)["metrics"]["tp_50"] == 1


def test_any_range_gives_the_same_figures_and_intervals(track, scored):
    maps = [noisy(seed) for seed in range(4)]
    plain, moved = (
        scored(*track(*(scale * m + shift for m in maps))) for scale, shift in ((1, 0), (1e6, -1e9))
    )
    assert [plain["metrics"][name] for name in PIXEL_FIGURES] == pytest.approx(expected_figures(maps))
    assert plain["metrics"] | {"threshold": 0} == moved["metrics"] | {"threshold": 0}
    assert plain["intervals"] == moved["intervals"]
    for name in ("auprc", "siou", "f1_mean"):
        assert plain["intervals"][name][0] < plain["metrics"][name] < plain["intervals"][name][1]


def test_png_npy_and_hdf5_share_one_scale(tmp_path, track, scored):
    maps = [np.clip(noisy(seed) * 300 + 600, 0, 2047).astype(np.uint16) * 32 for seed in range(3)]
    arguments = track(maps[0] / 65536, None, None)
    save(tmp_path / "scores/validation_1.PNG", maps[1])
    (tmp_path / "scores/ObstacleTrack-all").mkdir()
    for name in ("validation_2", "curvy-street_cone_1"):
        write_hdf5(tmp_path / f"scores/ObstacleTrack-all/{name}.hdf5", (maps[2] / 65536).astype(np.float16))
    result = scored(*arguments)
    assert [result["metrics"][name] for name in PIXEL_FIGURES] == pytest.approx(expected_figures(maps))
    assert "1 extra frame(s)" in result["notes"][0]


def test_a_submissions_reversed_confidence_on_synobjs(case, scored, score):
    result = scored("anomaly", case.submission, "--truth", case.dataset, "--size-limits", 1, 1)
    bravo = score(case.submission, case.dataset)["metrics"]
    assert [result["metrics"][n] for n in PIXEL_FIGURES] == [bravo[f"synobjs_{n}_ood"] for n in PIXEL_FIGURES]
    classes = [row["name"] for row in result["tracks"]["synobjs"]["components"] if row["by"] == "class"]
    assert classes == ["polar bear", "vase"]


def test_score_maps_of_synobjs_are_told_apart_by_folder(case, scored):
    for key in KEYS[2:]:
        save(case.root / "maps" / f"{key.partition('/')[2]}.png", ~case.frames[key].confidence)
    maps, raw = (
        scored("anomaly", path, "--truth", case.truth) for path in (case.root / "maps", case.submission)
    )
    assert 0 < raw["metrics"].pop("objects_as_road") < 1  # Only a submission has classes.
    assert maps["metrics"] == raw["metrics"]


def test_each_track_has_its_own_threshold_and_limits(tmp_path, track, scored):
    arguments = track(truth_map() == 1)
    save(tmp_path / "dataset_AnomalyTrack/labels_masks/validation0000_labels_semantic.png", truth_map())
    save(tmp_path / "dataset_ObstacleTrack/labels_masks/validation_19_labels_semantic.png", truth_map())
    np.save(tmp_path / "scores/validation0000.npy", 7 * (truth_map() == 1))
    result = scored(*arguments, "--truth", tmp_path / "dataset_AnomalyTrack")
    found = [
        result["metrics"][f"{t}Track_{n}"] for t in ("Obstacle", "Anomaly") for n in ("threshold", "tp_50")
    ]
    assert found == [1, 2, 7, 0]
    assert "validation_19 is left out" in result["notes"][0]


def test_an_excluded_frames_map_is_no_extra(tmp_path, track, scored):
    (tmp_path / "rejected.txt").write_text("validation_1")
    result = scored(*track(noisy(0), noisy(1)), "--exclude", tmp_path / "rejected.txt", "--no-intervals")
    assert result["metrics"]["auroc"] == pytest.approx(expected_figures([noisy(0)])[0])
    assert result["notes"] == []


def test_without_anomalies_everything_is_undefined(track, scored):
    result = scored(*track(noisy(0), truth=np.zeros((48, 64), np.uint8)))
    assert set(result["metrics"].values()) == {None}
    assert set(result["undefined"].values()) == {
        "no scored pixel is anomalous",
        "no unknown object is marked",
    }


def test_bad_maps_are_listed_together(tmp_path, track, refused):
    nan = np.where(np.eye(48, 64), np.nan, 0)
    arguments = track(nan, noisy(0)[::2, ::2], np.full((48, 64), None), None, None, noisy(0) * 1e6)
    assert "validation_4 is missing" in refused(*arguments)
    write_hdf5(tmp_path / "scores/validation_3.hdf5", noisy(0), "scores")
    (tmp_path / "scores/validation_4.hdf5").write_bytes(
        (tmp_path / "scores/validation_3.hdf5").read_bytes()[:900]
    )
    message = refused(*arguments, "--protocol", "smiyc")
    parts = ("NaN", "32x24 but its truth is 64x48", "holds object", "named 'value'", "truncated", "float16")
    assert [part in line for part, line in zip(parts, message.splitlines()[1:], strict=True)] == [True] * 6
    save(tmp_path / "scores/validation_0.png", truth_map())
    assert "validation_0 is doubled" in refused(*arguments)


def test_resizing_is_recorded(track, scored):
    result = scored(*track(np.float32(truth_map() == 1)[::2, ::2]), "--resize")
    assert (result["inputs"]["resized_frames"], result["metrics"]["f1_50"]) == (1, 1)
