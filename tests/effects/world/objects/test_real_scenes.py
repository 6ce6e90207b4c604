"""Inserted objects in real Cityscapes frames."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from corruptions.assets.library import AssetLibrary
from corruptions.core.seeding import Rng
from corruptions.effects.base import Turn
from corruptions.formats.manifest import read_manifest
from corruptions.formats.sources import find_scenes
from corruptions.generation.job import Job
from corruptions.generation.recipe import load_recipe
from corruptions.generation.selection import Filter
from corruptions.scene.scene import Scene
from tests.effects.world.objects.stage import objects

CALIBRATED = ["aachen_000001_000019", "cologne_000088_000019", "hamburg_000000_046078"]


@pytest.fixture(scope="module")
def data(shared):
    return shared / "data"


def test_nearly_every_scene_takes_nearly_every_class(data):
    effect = objects(data / "objects/cutouts")
    for files in find_scenes([data / "cityscapes"], split=None).values():
        layout = files.read_layout()
        accepted = effect.accepts(layout)
        assert len(accepted) >= len(effect.variants()) - 2, layout.id
        assert effect.accepts(replace(layout, label_ids=None)) == accepted


def test_sun_and_cloud_are_told_apart(data):
    # Model-labelled: the Frankfurt and Hamburg frames are sunny, and Frankfurt's shadows fall left.
    for name, files in find_scenes([data / "cityscapes"], split=None).items():
        daylight = files.read().light
        assert (daylight.sunny > 0.5) == name.startswith(("frankfurt", "hamburg")), name
        assert daylight.sun.towards_sun[0] > 0 or not name.startswith("frankfurt"), name


def test_level_3_is_200_to_440_px_tall_unless_the_object_or_its_picture_is_too_small(data):
    effect = objects(data / "objects/cutouts")
    for seed, files in enumerate(find_scenes([data / "cityscapes"]).values()):
        layout = files.read_layout()
        scene = Scene(image=np.full((*layout.shape, 3), 80, np.uint8), **vars(layout))
        for name in sorted(effect.accepts(scene))[seed % 2 :: 2]:
            (placed,) = effect.sample(scene, Turn(name, seed), Rng(seed, name)).objects
            heights_px = scene.camera.fy * placed.pose.height_m / np.array(placed.track.distance_m)
            picture_px = effect.body(placed.pose).picture_height_px or np.inf
            assert heights_px[1] < heights_px[2] < heights_px[3] < heights_px[4] < heights_px[5]
            assert heights_px.max() <= 2.001 * picture_px
            assert heights_px[3] <= 440
            # To be 200 px tall, a lower object would stand under 8 m away, where the bonnet may be.
            assert heights_px[3] >= 200 or placed.pose.height_m < 0.71 or picture_px < 120, placed


@pytest.mark.parametrize("name", ["lindau_000000_000019", "munster_000090_000019", "frankfurt_000000_003357"])
def test_nothing_stands_on_the_bonnet_or_its_star(data, name):
    (files,) = find_scenes([data / "cityscapes"], only=[name]).values()
    scene, effect = replace(files.read(), label_ids=None), objects(data / "objects/cutouts")
    bonnet = scene.labels == 255
    bonnet[:780] = bonnet[:, :30] = bonnet[:, -30:] = False
    for seed, variant in enumerate(["koala", "vase", "box", "penguin", "bathtub"]):
        frame = effect.render(scene, effect.sample(scene, Turn(variant), Rng(seed)), 5)
        assert frame.invalid.any()
        assert not (frame.invalid & bonnet).any()
        np.testing.assert_array_equal(frame.image[bonnet], scene.image[bonnet])


@pytest.mark.slow
def test_44_frames_show_every_class_and_pass_the_audit(data, tmp_path, cli):
    source, bank, out = data / "cityscapes", tmp_path / "coco", tmp_path / "out"
    annotations = sorted((data / "objects/coco/annotations").glob("*.json"))
    assert cli("objects", "import", *annotations, "--out", bank).status == 0
    banks = ("--objects", data / "objects/cutouts", "--objects", bank)
    only = ("--subsets", "synobjs", "--set", "subsets.synobjs.frames_per_500_scenes=1833")
    assert (
        cli("generate", "bravo", "--source", source, *banks, *only, "--out", out, "--workers", 1).status == 0
    )
    manifest = read_manifest(out)
    shown = [found.class_name for row in manifest.frames for found in row.objects]
    assert len(manifest.frames) == len(shown) == 44
    assert len(set(shown)) == 26
    assert manifest.subsets["synobjs"].classes_without_asset == ()
    assert cli("audit", out, "--source", source, "--workers", 1).status == 0


def metre_px_by_disparity(source, scene_id):
    """From the source's own files: a function that gives the height of one metre standing at a pixel."""
    camera = json.loads((source / f"camera/train/{scene_id}_camera.json").read_text())
    stored = np.array(Image.open(source / f"disparity/train/{scene_id}_disparity.png"))

    def metre_px(u, v):
        around = stored[round(v) - 1 : round(v) + 2, round(u) - 10 : round(u) + 11]
        disparity = (np.median(around[around > 1]) - 1) / 256
        return (
            camera["intrinsic"]["fy"]
            * disparity
            / (camera["intrinsic"]["fx"] * camera["extrinsic"]["baseline"])
        )

    return metre_px


def heights_over_implied(data, severities):
    """For each object: its stated height, and its mask's at its lowest pixel, over what disparity implies."""
    recipe = load_recipe("bravo-calibrated", overrides=["subsets.synobjs.frames_per_500_scenes=11000"])
    library = AssetLibrary(objects=(data / "objects/cutouts",))
    job = Job(recipe, data / "cityscapes", split="train", library=library, frames=CALIBRATED)
    plan = job.plan(Filter(subsets=("synobjs",)), workers=1)
    for scene_id in job.scenes:
        scene, metre_px = job.read(scene_id), metre_px_by_disparity(data / "cityscapes", scene_id)
        for planned in (planned for planned in plan if planned.scene == scene_id):
            steps = job.renderer.sample(scene, planned)
            for severity in severities:
                frame = job.renderer.render(scene, steps, severity)[0]
                (found,), (rows, columns) = frame.objects, np.nonzero(frame.invalid)
                stated = found.height_px / (found.height_m * metre_px(*found.foot_uv))
                masked = (np.ptp(rows) + 1) / (found.height_m * metre_px(columns[-1], rows[-1]))
                yield found, severity, stated, masked


@pytest.mark.slow
def test_calibrated_heights_agree_with_the_roads_disparity(data):
    results = list(heights_over_implied(data, (1, 3, 5)))
    assert len(results) == 66 * 3
    for found, severity, stated, masked in results:
        assert stated == pytest.approx(1, abs=0.15), found
        # Far away, a feathery plant's stalks cover under half of their pixels and so leave the mask.
        assert severity == 1 or masked == pytest.approx(1, abs=0.15), found
