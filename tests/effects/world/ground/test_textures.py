import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from corruptions.assets.textures import Texture
from corruptions.effects.world.ground.effect import GroundParameters
from tests.effects.world.ground.fills import ground, luma, odd_scene, open_road
from tests.streets import street, taken_with, write_source

AS_IT_IS = ("levels.depth_m=0", "levels.exposure_stops=0")
PROJECTED = "texture_mapping=projected"


@pytest.fixture
def lay(tmp_path_factory):
    """Save a picture, and paint a scene with it, unshaded and ungraded."""

    def run(picture, *overrides, scene=None, name="a.png", **options):
        folder = tmp_path_factory.mktemp("textures")
        (picture if isinstance(picture, Image.Image) else Image.fromarray(picture)).save(
            folder / name, **options
        )
        effect = ground(
            "levels.shading_share=0", "levels.colour_cast_share=0", *AS_IT_IS, *overrides, textures=(folder,)
        )
        return effect.render(scene or open_road(), GroundParameters(kind="picture", seed=0, texture=name), 3)

    return run


def blocks(channels=3):
    return (
        np.random.RandomState(0)
        .randint(0, 256, (16, 32, channels))
        .astype(np.uint8)
        .repeat(16, 0)
        .repeat(16, 1)
    )


def test_a_flat_picture_shows_as_it_is_wherever_there_is_ground(lay):
    scene = taken_with(street(0, (256, 512)))
    expected = np.where(scene.labels[..., None] <= 1, blocks(), scene.image)
    assert_array_equal(lay(blocks(), scene=scene).image, expected)


def test_a_tall_picture_keeps_its_proportions_and_shows_its_foreground(lay):
    tall = np.vstack([blocks() // 2, blocks()])
    assert_array_equal(lay(tall).image, lay(blocks()).image)


def test_pictures_as_users_save_them(lay):
    colour, grey = blocks(), blocks(1)[..., 0]
    clean, clean_grey = lay(colour).image, lay(np.dstack([grey] * 3)).image
    assert_array_equal(lay(Image.fromarray(colour).convert("RGBA")).image, clean)
    assert_array_equal(lay(colour, name="é [1].WEBP", lossless=True).image, clean)
    assert_array_equal(lay(grey).image, clean_grey)
    assert_array_equal(lay(Image.fromarray(grey).convert("P")).image, clean_grey)
    assert_array_equal(lay(grey.astype(np.uint16) * 257).image, clean_grey)
    exif = Image.Exif()
    exif[0x0112] = 6  # To be turned clockwise.
    turned = lay(np.rot90(colour).copy(), name="a.jpg", exif=exif, quality=100, subsampling=0)
    assert_allclose(turned.image, clean, atol=3)


@pytest.mark.parametrize("hidden", [0, 255])
def test_transparent_parts_take_the_mean_colour(lay, hidden):
    picture = np.full((256, 512, 4), (30, 160, 60, 255), np.uint8)
    picture[150:, 200:] = (hidden, hidden, hidden, 0)
    frame = lay(picture)
    assert (frame.image[frame.invalid] == (30, 160, 60)).all()


def test_a_huge_picture_is_averaged_down():
    picture = np.full((4200, 8400, 4), 255, np.uint8)
    picture[..., 0] = np.arange(8400) % 2 * 200
    upright = Texture(picture).upright
    assert upright.shape == (1024, 2048, 4)
    assert_allclose(upright[..., 0], 100, atol=1)


@pytest.mark.parametrize("mapping", ["texture_mapping=flat", PROJECTED])
@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 1)])
def test_tiny_and_thin_pictures_cover_any_scene(tmp_path, shape, mapping):
    Image.new("RGB", shape, (0, 200, 0)).save(tmp_path / "a.png")
    effect = ground(
        mapping, *AS_IT_IS, "levels.shading_share=0", "levels.colour_cast_share=0", textures=(tmp_path,)
    )
    for seed in range(40):
        scene = odd_scene(seed)
        frame = effect.render(scene, GroundParameters(kind="picture", seed=seed, texture="a.png"), 5)
        assert_array_equal(frame.invalid, scene.labels <= 1)
        assert (frame.image[frame.invalid] > 150).tolist() == [[False, True, False]] * frame.invalid.sum()


def test_a_projected_picture_has_its_width_in_perspective(lay):
    stripes = np.zeros((64, 1088, 3), np.uint8)
    stripes[:, np.arange(1088) % 64 < 32] = 200  # 16 pairs, and one that fades into the first.
    scene = open_road((512, 1024))
    grey = luma(lay(stripes, PROJECTED, "texture_width_m=4", scene=scene).image)
    for row in (320, 480):
        pair_px = 0.25 * (row - scene.camera.horizon_v) / scene.camera.height_m
        peak = np.abs(np.fft.rfft(grey[row] - grey[row].mean(), 16384)).argmax()
        assert 16384 / peak == pytest.approx(pair_px, rel=0.08)


def test_a_projected_picture_does_not_shimmer_far_away(lay):
    noise = np.random.RandomState(0).randint(0, 2, (256, 256)).astype(np.uint8) * 200
    steps = np.abs(np.diff(luma(lay(noise, PROJECTED, scene=open_road((1024, 512))).image), axis=1))
    assert steps[432:460].mean() < 0.15 * steps[980:].mean()


@pytest.fixture
def run(cli, tmp_path):
    source, folder = write_source(tmp_path / "source", 4), tmp_path / "textures"
    folder.mkdir()
    for name, colour in (("blue.png", (0, 0, 200)), ("red.png", (200, 0, 0))):
        Image.new("RGB", (8, 8), colour).save(folder / name)

    def generate(recipe, out, *options):
        return cli("generate", recipe, "--source", source, "--out", tmp_path / out, "--workers", 1, *options)

    return generate


def test_frames_take_the_pictures_in_turn_and_replay_needs_the_same(run, tmp_path):
    textures, manifest = ("--textures", tmp_path / "textures"), tmp_path / "out/manifest.json"
    assert run("outofcontext", "out", *textures).status == 0
    used = [row["assets"][0]["name"] for row in json.loads(manifest.read_text())["frames"]]
    assert sorted(used) == ["blue.png", "blue.png", "red.png"]
    assert run(manifest, "again", *textures).status == 0
    without = run(manifest, "without")
    assert without.status == 2
    assert "--textures" in without.err
    Image.new("RGB", (8, 8)).save(tmp_path / "textures/red.png")
    changed = run(manifest, "changed", *textures)
    assert changed.status != 0
    assert "red.png" in changed.err + changed.out


def test_unusable_pictures_are_all_refused_before_anything_is_written(run, tmp_path):
    folder = tmp_path / "textures"
    (folder / "cut.png").write_bytes((folder / "red.png").read_bytes()[:45])
    Image.new("RGBA", (4, 4)).save(folder / "clear.png")
    outcome = run("outofcontext", "out", "--textures", folder)
    assert outcome.status == 2
    assert "cut.png" in outcome.err
    assert "clear.png is wholly transparent" in outcome.err
    assert not (tmp_path / "out").exists()
