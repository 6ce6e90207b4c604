"""Plain Cityscapes and layouts as the truth to score on, and as the frames to audit."""

import json
import shutil
import textwrap

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from corruptions import InputError
from corruptions.formats.truth import find_truth, read_truth
from corruptions.models.inputs import find_images
from tests.formats.test_source_layouts import CAMVID, save
from tests.streets import street

SCENES = [street(number, (72, 128)) for number in range(2)]


def sorted_by(root, folders, labels=lambda scene: scene.labels):
    """Each folder has both scenes, under the same two names."""
    for folder in folders:
        for name, scene in zip("ab", SCENES, strict=True):
            save(root / folder, {f"images/{name}.png": scene.image, f"labels/{name}.png": labels(scene)})
    return root


def test_folders_of_images_and_labels_are_subsets_by_their_condition(tmp_path):
    truth = find_truth(sorted_by(tmp_path / "trips", ["night", "Drizzle"])).select()
    assert {name: own.condition for name, own in truth.subsets.items()} == {
        "trips_drizzle": "drizzle",
        "trips_night": "night",
    }
    maps = read_truth(truth.frames["bravo_trips_night/b"])
    assert_array_equal(maps.labels, SCENES[1].labels)
    assert not maps.invalid.any() and "read as train ids" in truth.notes[0]
    assert list(find_truth(tmp_path / "trips/night").subsets) == ["real_night"]


def test_folders_that_are_splits_are_no_conditions(tmp_path):
    root = sorted_by(tmp_path, ["train", "val"])
    assert list(find_truth(root).frames) == ["bravo_val/a", "bravo_val/b"]
    assert list(find_truth(root, split="all").subsets) == ["train", "val"]


def test_another_datasets_numbers_never_pass_for_train_ids(tmp_path):
    root = sorted_by(tmp_path, ["."], lambda scene: CAMVID[scene.labels])
    with pytest.raises(InputError, match="do not look like train ids"):
        find_truth(root)
    assert len(find_images([root])[""]) == 2  # Predicting needs no labels.


def test_an_image_without_its_labels_is_refused_and_not_skipped(tmp_path):
    (sorted_by(tmp_path, ["."]) / "labels/b.png").unlink()
    with pytest.raises(InputError, match=r"b\.png has no labels"):
        find_truth(tmp_path).select()
    assert list(find_truth(tmp_path).select(exclude=["b"]).frames) == ["bravo_val/a"]


def test_a_folders_own_layout_states_an_anomaly_sets_values_and_limits(tmp_path):
    values = np.array([[0, 1, 2, 200]], np.uint8).repeat(16, 0).repeat(8, 1)
    root = save(tmp_path / "found", {"images/7.png": SCENES[0].image, "labels_masks/7.png": values})
    (root / "layout.yaml").write_text(
        "images: images/{name}.png\nlabels: labels_masks/{name}.png\n"
        "class_of_value: {0: void, 1: normal, 2-200: anomaly}\nsize_limits: [50, 10]"
    )
    truth = find_truth(root).select()
    maps = read_truth(truth.frames["bravo_found/7"])
    assert (truth.subsets["found"].scoring, truth.size_limits("found")) == ("ood", (50, 10))
    assert_array_equal(maps.invalid, values >= 2)
    assert_array_equal(maps.labels == 255, values == 0)


@pytest.fixture
def colleagues(tmp_path, cli):
    """Rain of ours, under the names that somebody else might give it, and the clean scenes."""
    clean = {f"leftImg8bit/val/x/x_000000_00000{n}_leftImg8bit.png": street(n).image for n in range(2)}
    clean |= {f"gtFine/val/x/x_000000_00000{n}_gtFine_labelIds.png": street(n).label_ids for n in range(2)}
    source = save(tmp_path / "clean", clean)
    assert (
        cli("generate", "synrain", "--source", source, "--out", tmp_path / "ours", "--workers", 1).status == 0
    )
    places = {"leftImg8bit": "rgb/{}.png", "invIds": "masks/{}_mask.png", "labelTrainIds": "gt/{}.png"}
    for ending, place in places.items():
        for name, file in zip(
            ("first", "second"), sorted(tmp_path.glob(f"ours/**/*_{ending}.png")), strict=True
        ):
            (target := tmp_path / "theirs" / place.format(name)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target)
    return tmp_path / "theirs", source


def test_the_layout_that_audits_refusal_shows_audits_a_colleagues_folder(colleagues, cli, tmp_path):
    folder, source = colleagues
    refused = cli("audit", folder)
    assert refused.status == 2 and "--dataset-layout" in refused.err
    (layout := tmp_path / "frames.yaml").write_text(textwrap.dedent(refused.err.partition("\n\n")[2]))
    options = (
        "--dataset-layout",
        layout,
        "--source",
        source,
        "--json",
        tmp_path / "audit.json",
        "--workers",
        1,
    )
    sound = cli("audit", folder, *options, "--report", tmp_path / "review.html")
    assert sound.status == 0, sound.out + sound.err

    shutil.copy(folder / "gt/first.png", folder / "gt/second.png")
    (folder / "masks/first_mask.png").unlink()
    assert cli("audit", folder, *options).status == 1
    findings = json.loads((tmp_path / "audit.json").read_text())["findings"]
    faults = {(found["frame"], found["check"]) for found in findings if found["level"] == "fault"}
    assert ("bravo_frames/first", "missing-file") in faults
    assert any(frame == "bravo_frames/second" and "label" in check for frame, check in faults)


def test_a_layout_that_finds_no_masks_is_refused_and_passes_nothing(tmp_path, cli):
    (layout := tmp_path / "frames.yaml").write_text("images: images/{name}.png\nmasks: nowhere/{name}.png")
    refused = cli("audit", sorted_by(tmp_path / "in", ["."]), "--dataset-layout", layout)
    assert refused.status == 2 and "finds no masks" in refused.err
