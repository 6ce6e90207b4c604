"""`evaluate` and `anomaly` on plain Cityscapes, on layouts, and on frames without labels."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from corruptions.core.classes import ID_OF_TRAIN_ID
from tests.formats.test_described_truth import SCENES, sorted_by
from tests.formats.test_source_layouts import CAMVID, save
from tests.streets import write_source


@pytest.fixture
def scored(cli, tmp_path):
    def score(*arguments, command="evaluate"):
        done = cli(command, *arguments, "--json", tmp_path / "scores.json", "--workers", 1)
        assert done.status == 0, done.err
        return json.loads((tmp_path / "scores.json").read_text())

    return score


@pytest.mark.slow
def test_plain_cityscapes_scores_as_cityscapes_scripts_does(tmp_path, scored, monkeypatch):
    monkeypatch.setattr(
        np, "in1d", lambda a, b, **k: np.isin(a, b, **k).ravel(), raising=False
    )  # Gone in 2.4.
    from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as official

    root = write_source(write_source(tmp_path / "city", 3), 1, split="train")
    for file in list(root.glob("*/train/*/*")):
        file.rename(file.with_name(f"x{file.name}"))
    truths, guesses = sorted(root.glob("gtFine/val/*/*labelIds.png")), []
    for number, file in enumerate(truths):
        ids = np.roll(Image.open(file), (2, 5 * number), (0, 1))
        ids[60:70, 100:140], ids[80:90, :30] = 31, 4  # A class that the truth lacks, and one that is ignored.
        guesses.append(tmp_path / "results" / file.name.replace("gtFine_labelIds", "mynet"))
        save(tmp_path, {guesses[-1]: ids})
    result = scored(tmp_path / "results", "--truth", root, "--label-ids")

    monkeypatch.setattr(official.args, "evalInstLevelScore", False)
    matrix = official.generateMatrix(official.args)
    for guess, truth in zip(guesses, truths, strict=True):
        official.evaluatePair(str(guess), str(truth), matrix, None, {}, official.args)
    ious = [official.getIouScoreForLabel(own, matrix, official.args) for own in ID_OF_TRAIN_ID[:19]]
    assert list(result["subsets"]) == ["val"]
    assert result["metrics"]["val_miou_valid"] == pytest.approx(np.nanmean(ious), abs=1e-12)
    ours = result["metrics"]["val_iou_valid"]
    assert np.array(ours, float) == pytest.approx(ious, abs=1e-12, nan_ok=True)


def test_a_corrupted_subsets_predictions_never_pass_for_clean_ones(tmp_path, cli):
    root = write_source(tmp_path / "city", 1)
    name = next(root.rglob("*leftImg8bit.png")).stem
    save(tmp_path / "results", {f"bravo_fog/testville/{name}_pred.png": np.zeros((128, 256), np.uint8)})
    refused = cli("evaluate", tmp_path / "results", "--truth", root)
    assert refused.status == 2 and "is missing" in refused.err


def test_a_layouts_numbers_are_scored_as_its_classes(tmp_path, scored):
    for name, scene in zip("ab", SCENES, strict=True):
        save(
            tmp_path / "CamVid",
            {f"test/{name}.png": scene.image, f"testannot/{name}.png": CAMVID[scene.labels]},
        )
        save(tmp_path / "results", {f"{name}.png": scene.labels})
    result = scored(
        tmp_path / "results", "--truth", tmp_path / "CamVid", "--layout", "camvid", "--split", "test"
    )
    assert result["metrics"]["test_miou_valid"] == 1


def test_conditions_whose_frames_share_names_are_told_apart_by_their_folders(tmp_path, scored):
    root = sorted_by(tmp_path / "trips", ["night", "rain"])
    shutil.copytree(root / "rain/labels", tmp_path / "results/rain")
    save(tmp_path / "results/night", {f"{name}.png": np.full((72, 128), 16, np.uint8) for name in "ab"})
    metrics = scored(tmp_path / "results", "--truth", root)["metrics"]
    assert (metrics["trips_rain_miou_valid"], metrics["trips_night_miou_valid"]) == (1, 0)


def test_classes_that_count_from_one_are_called_out(tmp_path, scored):
    root = sorted_by(tmp_path / "trips", ["night", "rain"])
    for shift in (0, 1):
        for path in root.glob("*/labels/*.png"):
            classes = np.minimum(np.asarray(Image.open(path)), 18) + shift
            save(tmp_path / f"by{shift}", {f"{path.parts[-3]}/{path.name}": classes.astype(np.uint8)})
        warnings = scored(tmp_path / f"by{shift}", "--truth", root)["warnings"]
        assert ["count from 1" in warning for warning in warnings] == [True] * shift


@pytest.mark.parametrize(
    ("folder", "subsets"), [("trips", ["trips_city", "trips_land"]), ("trips/land", ["val"])]
)
def test_masks_beside_plain_labels_are_never_passed_over(tmp_path, cli, scored, folder, subsets):
    for labels in sorted_by(tmp_path / "trips", ["city", "land"]).glob("*/labels"):
        save(labels.parent, {f"Masks/{name}.png": np.eye(72, 128, dtype=np.uint8) for name in "ab"})
    root, results = tmp_path / folder, tmp_path / "results"
    assert cli("predict", root, "--model", "tests.streets:colour_model", "--out", results).status == 0
    refused = cli("evaluate", results, "--truth", root)
    assert refused.status == 2
    (root / "layout.yaml").write_text(refused.err.partition("layout.yaml:")[2])
    scores = scored(results, "--truth", root)["subsets"]
    assert list(scores) == subsets and all(own["invalid_pixels"] for own in scores.values())


def test_an_anomaly_set_is_scored_through_its_layout(tmp_path, scored):
    values = np.ones((72, 128), np.uint8)
    values[:20], values[40:50, 30:40] = 0, 7
    save(tmp_path / "set", {"rgb/test/a.png": SCENES[0].image, "gt/test/a.png": values})
    save(tmp_path / "maps", {"a.png": np.uint8(200) * (values != 1)})  # It also marks the void.
    (layout := tmp_path / "found.yaml").write_text(
        "images: 'rgb/{split}/{name}.png'\nlabels: 'gt/{split}/{name}.png'\nsize_limits: [50, 10]\n"
        "class_of_value: {0: void, 1: normal, 2-200: anomaly}"
    )
    options = ("--truth", tmp_path / "set", "--layout", layout, "--split", "test")
    metrics = scored(tmp_path / "maps", *options, command="anomaly")["metrics"]
    assert (metrics["tp_50"], metrics["fp_50"]) == (1, 0)


def test_saved_predictions_on_unlabelled_frames_are_scored_for_change(tmp_path, cli, scored):
    save(tmp_path / "in", {"a.png": SCENES[0].image})
    command = ("generate", "synrain", "--source", tmp_path / "in", "--layout", "folder", "--workers", 1)
    assert cli(*command, "--sweep", "0,1", "--out", tmp_path / "wet").status == 0
    changed = np.zeros((72, 128), np.uint8)
    changed[:, :32] = 13
    name = "bravo_synrain/folder/a_leftImg8bit_pred.png"
    save(tmp_path / "results", {f"severity-0/{name}": changed * 0, f"severity-1/{name}": changed})
    valid = np.array(Image.open(next(tmp_path.glob("wet/severity-1/**/*invIds.png")))) == 0
    result = scored(tmp_path / "results", "--truth", tmp_path / "wet")
    assert result["metrics"]["synrain_changed_valid_at_1"] == pytest.approx(np.mean(changed[valid] > 0))
    assert result["metrics"]["synrain_changed_all_at_1"] == 0.25
    refused = cli("evaluate", tmp_path / "results/severity-1", "--truth", tmp_path / "wet/severity-1")
    assert refused.status == 2 and "--sweep 0,3" in refused.err
