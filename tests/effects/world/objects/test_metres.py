"""Placing and sizing objects in metres, with any camera."""

import numpy as np
import pytest

from corruptions import InputError, corrupt, load_recipe
from corruptions.core import classes
from corruptions.formats.manifest import read_manifest
from tests.effects.world.objects.stage import CAMERA, SHAPE, labelled, objects, sample, square, write_block
from tests.streets import write_source


@pytest.mark.parametrize("name", ["lion", "vase", "penguin"], ids=["cut-out", "prop", "animal"])
def test_any_object_takes_the_stated_distance_and_height(tmp_path, name):
    effect, scene = objects(write_block(tmp_path), distance_m=15, height_m=2), square()
    frame = effect.render(scene, sample(effect, scene, name), 3)
    assert (frame.objects[0].distance_m, frame.objects[0].height_m) == (15, 2)
    rows = np.flatnonzero(frame.invalid.any(axis=1))
    assert rows[0] == pytest.approx(CAMERA.project(0, 2, 15)[1], abs=2)
    assert rows[-1] == pytest.approx(CAMERA.project(0, 0, 15)[1], abs=2)


def test_ranges_are_drawn_from():
    effect, scene = objects(distance_m="[10, 30]", height_m="[0.5, 1]"), square()
    placed = [sample(effect, scene, "vase", seed).objects[0] for seed in range(12)]
    distances, heights = [p.track.distance_m[3] for p in placed], [p.pose.height_m for p in placed]
    assert 10 <= min(distances) < 17 and 23 < max(distances) <= 30
    assert 0.5 <= min(heights) < 0.65 and 0.85 < max(heights) <= 1


def test_own_lane_keeps_the_object_before_the_car_at_every_level():
    effect, scene = objects(own_lane=True), square()
    for seed in range(6):
        track = sample(effect, scene, "vase", seed).objects[0].track
        x_m, _ = CAMERA.ground_point(np.array(track.foot_u), np.array(track.foot_v))
        assert np.abs(x_m).max() < 0.91
    v, u = np.mgrid[: SHAPE[0], : SHAPE[1]]
    x_m, _ = CAMERA.ground_point(u, np.maximum(v, CAMERA.horizon_v + 1))
    island = labelled(scene, (classes.SIDEWALK, (np.abs(x_m) < 1) & (scene.labels == classes.ROAD)))
    assert "vase" in objects().accepts(island)
    assert not effect.accepts(island)


def test_a_size_that_a_model_would_ignore_is_refused():
    recipe, scene = load_recipe("synobjs", ["effects.objects.sizes.sofa.height_m=[2, 3]"]), square()
    with pytest.raises(InputError, match=r"sizes\.sofa.*height_m sizes any object"):
        corrupt(scene.image, "objects", labels=scene.labels, recipe=recipe)


def test_an_own_class_needs_its_height_only_once(tmp_path, cli):
    picture, bank, out = (
        write_block(tmp_path, "crates/one.png") / "crates",
        tmp_path / "bank",
        tmp_path / "out",
    )
    assert cli("objects", "import", picture, "--class", "cargo", "--height-m", 0.3, "--out", bank).status == 0
    assert objects(bank).variants()[-1] == "cargo"
    inputs = ("--source", write_source(tmp_path / "source", 1, SHAPE), "--objects", bank, "--workers", 1)
    only = ("--set", "effects.objects.classes=[cargo]")
    assert cli("generate", "synobjs", *inputs, *only, "--out", out).status == 0
    (found,) = read_manifest(out).frames[0].objects
    assert (found.class_name, found.height_m) == ("cargo", 0.3)


def test_a_camera_stated_in_its_own_pixels():
    kitti = {"width_px": 1242, "height_px": 375, "fx_px": 721, "fy_px": 721, "u0_px": 610, "v0_px": 173}
    kitti |= {"horizon_row_px": 173, "height_m": 1.65}
    camera = [f"camera.{key}={value}" for key, value in kitti.items()]
    labels = np.full((375, 1242), classes.BUILDING, np.uint8)
    labels[181:] = classes.ROAD
    image = np.full((*labels.shape, 3), 70, np.uint8)
    recipe = load_recipe("synobjs", [*camera, "effects.objects.distance_m=12", "effects.objects.height_m=1"])
    rows = np.nonzero(corrupt(image, "objects", labels=labels, recipe=recipe, variant="toilet").invalid)[0]
    assert rows.max() == pytest.approx(173 + 721 * 1.65 / 12, abs=5)
    assert rows.min() == pytest.approx(173 + 721 * 0.65 / 12, abs=3)
    for name in ("synobjs", "obstacles"):
        assert corrupt(image, name, labels=labels, recipe=load_recipe(name, camera)).invalid.any()


@pytest.mark.parametrize("shape", [(4, 1024), (1024, 4), (1, 1), (7, 9)])
@pytest.mark.parametrize("name", ["objects", "obstacles"])
def test_a_sliver_of_an_image_works_or_says_what_it_lacks(shape, name):
    labels = np.zeros(shape, np.uint8)
    labels[: shape[0] // 2] = classes.BUILDING
    for seed, level in enumerate((40, 150)):  # Under cloud, and in the sun.
        try:
            frame = corrupt(np.full((*shape, 3), level, np.uint8), name, labels=labels, seed=seed)
        except InputError as error:
            assert "free road" in str(error)
        else:
            assert frame.invalid.sum() == sum(found.visible_px for found in frame.objects)
