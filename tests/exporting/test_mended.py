"""Masks that were mended by hand after a review."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from corruptions import Filter, generate, load_recipe
from corruptions.formats.manifest import read_manifest
from tests.folders import snapshot
from tests.streets import write_source

ONLY = ("--subsets", "synobjs", "--limit", 2)
MASK = "truth/bravo_synobjs/armchair/0_mask.png"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root = tmp_path_factory.mktemp("mended")
    generate("bravo", write_source(root / "source", 2), root / "data", only=Filter("synobjs", 2), workers=1)
    return root


@pytest.fixture
def data(made, tmp_path):
    """A dataset in which one mask is now a box of 10x4 pixels, saved as a paint program would."""
    copy = shutil.copytree(made / "data", tmp_path / "data")
    mask = np.zeros((128, 256, 3), np.uint8)
    mask[90:94, 100:110] = 255
    Image.fromarray(mask).save(copy / MASK)
    return copy


def mend(cli, data, name="own"):
    return cli("export", data, "--format", "mended", "--out", data.parent / name, "--workers", 1)


def test_a_mended_dataset_has_its_own_id_and_verifies(cli, data):
    before = snapshot(data)
    assert "--format mended" in cli("verify", data).out
    assert mend(cli, data).status == cli("verify", data.parent / "own").status == 0
    assert snapshot(data) == before
    old, new = read_manifest(data), read_manifest(data.parent / "own")
    assert new.mended_from == old.dataset_id != new.dataset_id
    assert new.frames[1] == old.frames[1]
    row = new.frames[0]
    assert (row.mended, row.objects[0].box_xywh, row.objects[0].visible_px) == (
        ("mask",),
        (100, 90, 10, 4),
        40,
    )
    assert "1 frame(s) mended by hand" in (data.parent / "own/README.md").read_text()


def test_predictions_of_the_generated_dataset_are_scored_on_the_mended_one(cli, made, data, tmp_path):
    predict = ("--model", "tests.streets:colour_model", "--workers", 1)
    assert cli("predict", made / "data", *predict, "--out", tmp_path / "predictions").status == 0
    mend(cli, data)
    scores = [
        cli("evaluate", tmp_path / "predictions", "--truth", t) for t in (made / "data", tmp_path / "own")
    ]
    assert [outcome.status for outcome in scores] == [0, 0], scores[1].err
    assert ["mended by hand" in " ".join(outcome.out.split()) for outcome in scores] == [False, True]


def test_an_object_that_is_painted_out_of_a_chain_is_not_exported(cli, made, tmp_path):
    chain = load_recipe("synobjs", ["subsets.synobjs.effects=[objects, rain]"])
    generate(chain, made / "source", tmp_path / "data", only=Filter(limit=2), workers=1)
    Image.fromarray(np.zeros((128, 256), np.uint8)).save(tmp_path / "data" / MASK)
    mend(cli, tmp_path / "data")
    assert cli("export", tmp_path / "own", "--format", "coco", "--out", tmp_path / "coco").status == 0
    assert len(json.loads((tmp_path / "coco/annotations.json").read_text())["annotations"]) == 1


def test_a_manifest_is_not_taken_for_a_recipe(cli, made):
    refused = cli(
        "preview", made / "data/manifest.json", "--source", made / "source", "--out", made / "a.png"
    )
    assert refused.status == 2 and "is a manifest or bundle, and no recipe" in refused.err


def test_generate_never_paints_over_a_mended_mask(cli, made, data):
    again = ("generate", "bravo", "--source", made / "source", "--out", data, *ONLY, "--workers", 1)
    before = snapshot(data)
    assert "--format mended" in cli(*again).err and snapshot(data) == before
    (data / MASK).unlink()
    assert cli(*again).status == 0 and snapshot(data) == snapshot(made / "data")


def test_a_mended_dataset_is_neither_replayed_nor_bundled(cli, made, data, tmp_path):
    mend(cli, data)
    replay = cli(
        "generate", tmp_path / "own/manifest.json", "--source", made / "source", "--out", tmp_path / "a"
    )
    bundle = cli("export", tmp_path / "own", "--format", "bundle", "--out", tmp_path / "a.zip")
    assert all(read_manifest(data).dataset_id in outcome.err for outcome in (replay, bundle))


def test_only_truth_that_fits_its_image_counts_as_mended(cli, made, data, tmp_path):
    assert (
        "No mask or label map differs"
        in cli("export", made / "data", "--format", "mended", "--out", tmp_path / "own").err
    )
    Image.new("L", (128, 64)).save(data / MASK)
    assert "is not 256x128" in mend(cli, data).err
    Image.new("RGB", (256, 128)).save(data / "images/bravo_synobjs/armchair/0.png")
    assert "0.png has other pixels" in mend(cli, data).err
    assert not (tmp_path / "own").exists()
