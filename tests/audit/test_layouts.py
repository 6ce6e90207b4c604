"""Datasets that others made: BRAVO's downloads, ACDC and SegmentMeIfYouCan."""

import shutil

import numpy as np
import pytest

from corruptions.core.errors import InputError
from tests.audit.helpers import audit, box, clean_street, edit, file_of, found, only, rain_key, write


def keys(result):
    return [frame.key for dataset in result.datasets for frame in dataset.frames]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_an_archive_with_a_wrapper_folder_gives_the_same(dataset, source, tmp_path, kind):
    edit(file_of(dataset, rain_key(0), "mask"), np.fliplr)
    archive = shutil.make_archive(tmp_path / "packed", kind, tmp_path, "dataset")
    assert audit(archive, source) == audit(dataset, source)


def test_a_folder_of_image_and_truth_archives(dataset, tmp_path):
    for part in ("images", "truth"):
        shutil.make_archive(tmp_path / "downloads" / f"bravo_{part}", "tar", dataset / part)
    assert audit(tmp_path / "downloads") == audit(dataset)


def test_truth_alone_is_audited_and_its_labels_compared(dataset, source):
    edit(file_of(dataset, rain_key(0), "labels"), np.fliplr)
    result = audit(dataset / "truth", source)
    assert found(result) == {(rain_key(0), "labels-differ")}
    assert only(result, "not-audited").amount == 3


def test_acdc(tmp_path, source):
    image, labels = clean_street(0)
    stem = "GOPR0475/GOPR0475_frame_000247"
    write(tmp_path / f"rgb_anon/fog/val/{stem}_rgb_anon.png", image)
    write(tmp_path / f"rgb_anon/fog/val_ref/{stem}_rgb_ref_anon.png", image)
    write(tmp_path / f"rgb_anon/fog/test/{stem}_rgb_anon.png", image)
    for ending in ("labelTrainIds", "labelIds", "labelColor", "invGray"):
        write(tmp_path / f"gt/fog/val/{stem}_gt_{ending}.png", labels)
    write(tmp_path / f"gt/fog/val/{stem}_gt_invIds.png", box(0, 0, 50, 50))
    result = audit(tmp_path, source)
    assert keys(result) == [f"bravo_ACDC/fog/val/{stem}"]
    assert (found(result), found(result, "note")) == (set(), {(None, "not-audited")})
    write(tmp_path / f"rgb_anon/fog/val/{stem}1_rgb_anon.png", image[::-1])
    assert found(audit(tmp_path)) == {(f"bravo_ACDC/fog/val/{stem}1", "missing-file")}


def test_smiyc(tmp_path):
    image, _ = clean_street(0)
    track = tmp_path / "dataset_AnomalyTrack"
    anomalies = np.where(box(0, 0, 512, 20), 255, box(100, 100, 32, 16)).astype(np.uint8)
    for name in ("validation0000", "airplane0000"):
        write(track / f"images/{name}.jpg", image)
    write(labels := track / "labels_masks/validation0000_labels_semantic.png", anomalies)
    write(track / "labels_masks/validation0000_labels_semantic_color.png", image)
    result = audit(tmp_path)
    [frame] = result.datasets[0].frames
    assert (result.faults, frame.objects[0].box_xywh) == (0, (100, 100, 32, 16))
    write(labels, np.where(anomalies == 1, np.uint8(2), anomalies))
    assert only(audit(tmp_path), "mask-values").amount == 512


def test_a_folder_without_truth_is_refused(source):
    with pytest.raises(InputError, match="holds no masks or labels"):
        audit(source)


def test_real_smiyc_frames_have_no_finding(shared):
    result = audit(shared / "data/smiyc")
    assert (len(keys(result)), result.findings) == (11, ())


def test_all_nine_official_subsets(shared):
    result = audit(shared / "conformance/bravo/truth")
    assert len({frame.subset for frame in result.datasets[0].frames}) == 9
    # The object masks of this scoring case do lie partly on void; nothing else is wrong.
    assert found(result) == {(f"bravo_synobjs/{name}/4", "object-on-void") for name in ("polar bear", "vase")}
