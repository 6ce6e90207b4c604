"""Inputs and options that are easily misread or dropped without a word."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from corruptions import InputError, Job, RandomCorruption, corrupt, load_recipe
from corruptions.formats.images import read_rgb
from corruptions.formats.layout_files import load_layout
from corruptions.formats.trees import file_member
from corruptions.generation.layouts import with_layout
from tests.effects.world.objects.stage import objects, obstacles, write_block
from tests.formats.test_source_layouts import CAMVID, save
from tests.streets import street

SCENE = street(0)


def test_a_printed_camera_holds_whole_once_it_is_edited(cli, tmp_path):
    file, printed = tmp_path / "full.yaml", cli("recipes", "synobjs").out
    file.write_text(printed)
    assert with_layout(load_recipe(file), "camvid").camera == load_layout("camvid")[1]
    file.write_text(printed.replace("fx_px: 2262.52", "fx_px: 1800"))
    camera = with_layout(load_recipe(file), "camvid").camera
    assert camera == load_recipe("synobjs", "camera.fx_px=1800").camera


@pytest.fixture
def turned(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(SCENE.image)).save(tmp_path / "a.jpg", exif=exif)
    with Image.open(tmp_path / "a.jpg") as picture:
        yield picture, read_rgb(file_member(tmp_path / "a.jpg"))


def test_a_pil_image_is_turned_as_its_file_is(turned):
    picture, upright = turned
    assert_array_equal(corrupt(picture, "fog").image, corrupt(upright, "fog").image)
    for p in (0, 1):
        one, other = (RandomCorruption("fog", p=p, seed=1)(image) for image in (picture, upright))
        assert_array_equal(one, other)
        with pytest.raises(InputError, match="exif_transpose"):
            RandomCorruption("fog", p=p)(picture, SCENE.labels)
    with pytest.raises(InputError, match="exif_transpose"):
        corrupt(picture, "fog", labels=SCENE.labels)
    assert picture.size == SCENE.shape


def test_sixteen_bit_grey_is_scaled():
    grey = SCENE.image[..., 1]
    deep = Image.fromarray(grey.astype(np.uint16) * 257)
    assert_array_equal(corrupt(deep, "fog", 0).image, np.dstack([grey] * 3))
    same = RandomCorruption("fog", 0, p=1)(deep)
    assert same.mode == deep.mode
    assert_array_equal(same, deep)


def test_label_ids_are_read_through_the_layout():
    frame = corrupt(SCENE.image, "fog", 0, label_ids=CAMVID[SCENE.labels], layout="camvid")
    assert_array_equal(frame.labels, SCENE.labels)
    for layout in ("folder", "kitti"):
        frame = corrupt(SCENE.image, "fog", 0, label_ids=SCENE.label_ids, layout=layout)
        assert_array_equal(frame.labels, SCENE.labels)
    with pytest.raises(InputError, match="camvid does not explain"):
        corrupt(SCENE.image, "fog", label_ids=SCENE.label_ids, layout="camvid")


def test_invalid_label_is_void_in_the_input():
    assert (SCENE.labels == 255).any()
    _, usual = RandomCorruption("rain", p=1, seed=1)(SCENE.image, SCENE.labels)
    _, own = RandomCorruption("rain", p=1, seed=1, invalid_label=19)(SCENE.image, SCENE.labels.clip(0, 19))
    assert_array_equal(own, usual.clip(0, 19))


def test_classes_that_fit_nowhere_are_named(source):
    def planned(classes):
        settings = (f"classes=[{classes}]", "distance_m=7")
        job = Job(load_recipe("synobjs", [f"effects.objects.{text}" for text in settings]), source)
        job.plan(workers=1)
        return job.notes()

    (note,) = planned("elephant,baby")
    assert "place for elephant in synobjs" in note
    assert not planned("baby,penguin,vase,koala,bench")  # More classes than frames.
    with pytest.raises(InputError, match="too large to fit in view"):
        planned("elephant")


def test_unread_pictures_and_idle_assets_are_told_of(run, tmp_path):
    names = ("a.png", "a.bmp", "b.tif", "c.TIF", "d.gif", ".hidden/e.png", "f/.cache/g.tif")
    source = save(tmp_path / ".pictures", dict.fromkeys(names, SCENE.image))
    bank = write_block(tmp_path / "bank")
    said = run("fog", tmp_path / "out", "--layout", "folder", "--objects", bank, source=source).out
    assert ": 1 frames" in said and "passed over: 1 .gif, 2 .tif." in said and "--objects is not used" in said
    assert "--objects" not in (tmp_path / "out/manifest.json").read_text()


def test_only_classes_of_the_cargos_size_join_it(tmp_path):
    heights = {"moose/a.png": 2.1, "brick/a.png": 0.2}
    for name in heights:
        write_block(tmp_path, name)
    entries = {name: {"height_m": height} for name, height in heights.items()}
    (tmp_path / "bank.json").write_text(json.dumps({"format_version": 1, "objects": entries}))
    assert set(obstacles(tmp_path).variants()) - set(obstacles().variants()) == {"brick"}
    assert obstacles(tmp_path, classes="[moose]").variants() == ("moose",)
    assert "moose" in objects(tmp_path).variants()


def test_a_key_under_levels_is_suggested():
    with pytest.raises(InputError, match=r"did you mean 'levels\.distance_m'"):
        load_recipe("obstacles", "effects.obstacles.distance_m=20")


def test_a_chain_that_hides_all_that_is_scored_is_not_exported(run, cli, tmp_path):
    (tmp_path / "r.yaml").write_text("subsets: {buried: {effects: [obstacles, ground]}}")
    near = ("--set", "effects.obstacles.levels.distance_m=12")
    assert run(tmp_path / "r.yaml", tmp_path / "out", "--limit", 1, "--severity", 5, *near).status == 0
    outcome = cli("export", tmp_path / "out", "--format", "smiyc", "--out", tmp_path / "smiyc")
    assert outcome.status == 2 and "ground hides the road" in outcome.err
