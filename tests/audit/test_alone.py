"""The checks that need no source."""

import shutil

import numpy as np
import pytest
from PIL import Image

from corruptions.core.classes import BUILDING, CAR, ID_OF_TRAIN_ID, VOID
from tests.audit.helpers import (
    SHAPE,
    audit,
    box,
    clean_street,
    edit,
    file_of,
    found,
    only,
    rain_key,
    read,
    write,
    write_frame,
)

RAIN, BEAR = rain_key(0), "bravo_synobjs/polar bear/0"


def test_a_right_dataset_has_no_finding(dataset):
    result = audit(dataset)
    assert result.findings == ()
    bear = result.datasets[0].frames[0]
    assert (bear.key, bear.invalid_share) == (BEAR, 3600 / (256 * 512))
    assert [(o.class_name, o.box_xywh, o.area_px) for o in bear.objects] == [
        ("polar bear", (230, 150, 60, 60), 3600)
    ]


@pytest.mark.parametrize("role", ["image", "labels", "mask"])
def test_missing_and_truncated_files(dataset, role):
    file_of(dataset, RAIN, role).unlink()
    cut = file_of(dataset, BEAR, role)
    cut.write_bytes(cut.read_bytes()[:100])
    result = audit(dataset)
    assert found(result) == {(RAIN, "missing-file"), (BEAR, "unreadable-file")}
    assert role in only(result, "missing-file").message
    assert str(dataset) not in result.model_dump_json()


def test_stray_files_are_faults_but_system_litter_is_not(dataset):
    for name in ("truth/bravo_synrain/notes.txt", "images/copy.png", "truth/.DS_Store", "LICENSE"):
        (dataset / name).write_text("x")
    findings = audit(dataset).findings
    assert [(f.check, f.message.split()[0]) for f in findings] == [
        ("stray-file", "images/copy.png"),
        ("stray-file", "truth/bravo_synrain/notes.txt"),
    ]


def test_a_mask_of_another_size(dataset):
    edit(file_of(dataset, RAIN, "mask"), lambda mask: mask[::2, ::2])
    assert "256x128, but the image file is 512x256" in only(audit(dataset), "size").message


@pytest.mark.parametrize(
    ("save", "bits"),
    [
        (lambda mask: Image.fromarray(mask > 0), 1),
        (lambda mask: Image.fromarray(mask.astype(np.uint16) * 65535), 16),
        (lambda mask: Image.fromarray(mask * 255).convert("RGB"), 8),
    ],
)
def test_other_depths_are_noted_and_read_alike(dataset, save, bits):
    before, path = audit(dataset), file_of(dataset, RAIN, "mask")
    save(read(path)).save(path)
    after = audit(dataset)
    assert (after.faults, only(after, "bit-depth").amount, after.datasets) == (0, bits, before.datasets)


@pytest.mark.parametrize("value", [19, 20, 254])
def test_a_value_outside_the_label_set_is_located(dataset, value):
    edit(file_of(dataset, RAIN, "labels"), lambda labels: np.where(box(5, 6, 7, 8), np.uint8(value), labels))
    finding = only(audit(dataset), "label-values")
    assert (finding.level, finding.amount, finding.unit, finding.box_xywh) == (
        "fault",
        56,
        "px",
        (5, 6, 7, 8),
    )


def test_separate_patches_are_listed_largest_first(dataset):
    odd = box(5, 6, 7, 8) | box(100, 50, 20, 10)
    edit(file_of(dataset, RAIN, "labels"), lambda labels: np.where(odd, np.uint8(99), labels))
    finding = only(audit(dataset), "label-values")
    assert (finding.box_xywh, finding.patches_xywh) == ((5, 6, 115, 54), ((100, 50, 20, 10), (5, 6, 7, 8)))
    assert finding.message.startswith("256 px (2 patches, the largest at columns 100 to 119, rows 50 to 59)")


def test_ids_where_train_ids_belong(dataset):
    edit(file_of(dataset, RAIN, "labels"), lambda labels: ID_OF_TRAIN_ID[labels])
    assert found(audit(dataset)) == {(RAIN, "label-ids")}


def test_a_soft_mask(dataset):
    edit(file_of(dataset, RAIN, "mask"), lambda mask: np.where(box(0, 0, 4, 4), np.uint8(128), mask * 255))
    assert only(audit(dataset), "mask-values").amount == 16


def test_a_full_mask_is_a_fault_and_an_empty_one_a_note(dataset):
    edit(file_of(dataset, RAIN, "mask"), np.ones_like)
    edit(file_of(dataset, BEAR, "mask"), np.zeros_like)
    result = audit(dataset)
    assert (found(result), found(result, "note")) == ({(RAIN, "full-mask")}, {(BEAR, "empty-mask")})


def test_object_pixels_labelled_void(dataset):
    edit(file_of(dataset, BEAR, "labels"), lambda x: np.where(box(220, 140, 20, 20), np.uint8(VOID), x))
    finding = only(audit(dataset), "object-on-void")
    assert (finding.level, finding.amount, finding.box_xywh) == ("fault", 100, (230, 150, 10, 10))


def test_an_object_off_the_ground_unless_a_car_hides_its_feet(dataset):
    write(file_of(dataset, BEAR, "mask"), box(240, 20, 30, 30))
    assert found(audit(dataset)) == {(BEAR, "object-off-ground")}
    write(file_of(dataset, BEAR, "labels"), np.where(box(200, 50, 100, 40), CAR, BUILDING).astype(np.uint8))
    assert audit(dataset).findings == ()


def test_a_repeated_image_alone_is_a_note(dataset):
    shutil.copy(file_of(dataset, RAIN, "image"), file_of(dataset, rain_key(1), "image"))
    result = audit(dataset)
    assert not result.faults
    assert found(result, "note") == {(RAIN, "repeated-image"), (rain_key(1), "repeated-image")}


def test_a_share_far_from_the_subsets_own_is_a_note(tmp_path):
    image, labels = clean_street(0)
    for number, width in enumerate([90, 95, 100, 105, 110, 10]):
        write_frame(tmp_path, rain_key(number), image + number, labels, box(0, 0, width, SHAPE[0]))
    result = audit(tmp_path)
    assert (result.faults, found(result, "note")) == (0, {(rain_key(5), "unusual-share")})
