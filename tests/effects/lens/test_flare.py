import json

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import ndimage

from corruptions.core.classes import BUILDING, CAR, POLE, ROAD, SKY, VEGETATION
from corruptions.core.errors import InputError
from corruptions.effects.lens.flare.diffraction import ANGLES, blade_count, ray_pattern
from tests.effects.optics import bare, effect, linear, paint, plain, real_scenes, relabelled, sample
from tests.streets import street, write_source

SMOOTH = ("ray_share=0", "halo_linear=0", "veil_linear=0", "dust_count=0", "stretch_factor=1")


def placed(across, down):
    return "placement=anywhere", f"anywhere.across_share={across}", f"anywhere.down_share={down}"


def radii_px(parameters, shape):
    v, u = np.mgrid[: shape[0], : shape[1]] + 0.5
    return np.hypot(u - parameters.across * shape[1], v - parameters.down * shape[0]) * 1024 / shape[0]


def test_level_3_has_the_official_core_and_the_mask_is_white():
    for seed in range(30):
        frame = paint(effect("flare"), street(seed % 6), seed)
        assert 0.002 <= frame.invalid.mean() <= 0.025
        assert 0.002 <= (frame.image.mean(axis=2) > 0.99 * 255).mean() <= 0.025
        assert frame.image[frame.invalid].min() >= 252


def test_the_mask_is_the_flares_own_and_ignores_a_white_scene():
    flare, black = effect("flare", "levels.exposure_stops=0"), plain(0)
    parameters = sample(flare, black)
    on_black, on_white = (flare.render(scene, parameters, 3) for scene in (black, plain(255)))
    assert_array_equal(on_white.invalid, on_black.invalid)
    white = on_black.image.min(axis=2) >= 253
    assert (white & on_black.invalid).sum() / (white | on_black.invalid).sum() > 0.9


@pytest.mark.parametrize("severity", [0.1, 0.5, 1, 2.5, 5])
def test_at_every_severity_the_mask_is_what_the_flare_alone_turns_white(severity):
    frame = paint(effect("flare", *placed(0.3, 0.3), "ghost_linear=0.6"), plain(0, (512, 1024)), 1, severity)
    darkest = frame.image.min(axis=2)
    assert darkest[frame.invalid].min() >= 252
    assert (darkest[~frame.invalid] >= 254).sum() <= 0.01 * frame.invalid.sum()
    # A ghost can be white too.
    assert frame.invalid[256:, 512:].any() == (darkest[256:, 512:] >= 254).any()
    assert frame.invalid[256:, 512:].any() or severity < 1


@pytest.mark.parametrize(("glare", "severity"), [(0.1, 1), (0.1, 3), (0.3, 3), (0.1, 4.5)])
def test_its_stops_of_glare_are_those_of_the_pixels(glare, severity):
    alone = ("ghost_count=0", "core_share=0.0005", "colour_temperature_k=6500", "vivid_share=0", *SMOOTH)
    flare = effect("flare", *placed(0.5, 0.5), *alone, f"glare_at_200_px_linear={glare}")
    black = plain(0, (512, 1024))
    parameters = sample(flare, black)
    ring = np.abs(radii_px(parameters, black.shape) - 200) < 2
    light = linear(flare.render(black, parameters, severity).image)[ring].mean()
    assert flare.conditions(severity)[0].value == pytest.approx(np.log2(light / 0.01), abs=0.2)


def test_without_light_or_dimming_the_camera_gives_every_byte_back():
    ramp = bare(np.arange(256, dtype=np.uint8).repeat(3).reshape(16, 16, 3))
    flare = effect("flare", "levels.brightness_factor=0", "levels.exposure_stops=0")
    assert_array_equal(paint(flare, ramp).image, ramp.image)


def test_core_and_glare_are_as_the_recipe_states():
    keys = (
        "core_share=0.001",
        "glare_at_200_px_linear=0.1",
        "glare_falloff_power=1.4",
        "colour_temperature_k=6500",
        "vivid_share=0",
    )
    flare, scene = effect("flare", *placed(0.5, 0.5), *SMOOTH, *keys, "ghost_count=0"), plain(0)
    frame, radius = paint(flare, scene), radii_px(sample(flare, scene), scene.shape)
    assert frame.invalid.mean() == pytest.approx(0.001, rel=0.1)
    at_200, at_400, at_800 = (linear(frame.image)[abs(radius - r) < 4].mean() for r in (200, 400, 800))
    assert at_200 == pytest.approx(0.1, rel=0.05)
    assert np.log2(at_400 / at_800) == pytest.approx(1.4, abs=0.1)


def test_the_flare_adds_to_the_dimmed_scene_in_linear_light():
    flare = effect("flare", *placed(0.2, 0.2), "levels.exposure_stops=-1")
    parameters = sample(flare, plain(0))
    alone, added = (linear(flare.render(plain(byte), parameters, 3).image) for byte in (0, 120))
    assert (added - alone)[added < 0.4] == pytest.approx(linear(120) / 2, abs=0.006)


@pytest.mark.parametrize("seed", range(4))
def test_ghosts_lie_on_the_line_through_the_optical_centre(seed):
    scene, keys = plain(0), (*placed(0.25, 0.3), *SMOOTH, "glare_at_200_px_linear=0")
    lit, unlit = (paint(effect("flare", *keys, f"ghost_count={n}"), scene, seed).image for n in (8, 0))
    ghosts = (linear(lit) - linear(unlit)).sum(axis=2)
    centre = np.array([scene.camera.v0, scene.camera.u0])
    axis = np.array([0.3 * 256, 0.25 * 512]) - 0.5 - centre
    assert np.unravel_index(ghosts.argmax(), ghosts.shape) == pytest.approx(centre - axis, abs=1.5)
    down, across = ndimage.center_of_mass(ghosts) - centre
    assert abs(down * axis[1] - across * axis[0]) / np.hypot(*axis) < 4


@pytest.mark.parametrize("pattern", range(5))
def test_a_pattern_has_many_coloured_rays_and_a_streak_for_each_blade(pattern):
    rays = ray_pattern(pattern)[20:60, :ANGLES]
    grey = rays.mean(axis=2)
    assert grey.mean(axis=1) == pytest.approx(1, abs=1e-3)
    ring = grey[20]
    assert np.sum((ring > np.roll(ring, 1)) & (ring > np.roll(ring, -1))) > 40
    assert abs(np.diff(ring)).max() < 0.2 * np.ptp(ring)  # Soft: an angle here is 1.3 px.
    assert np.std(np.log(rays[..., 0] / rays[..., 2])) > 0.2
    blades = blade_count(pattern)
    near_blade = ndimage.maximum_filter1d(grey.mean(axis=0), 41, mode="wrap")
    normals = ANGLES // 2 - 2 * ANGLES * np.arange(blades) // blades  # Angles count from the vertical.
    assert near_blade[normals % ANGLES].min() > 2


def test_no_two_frames_share_parameters():
    scene = street()
    assert len({sample(effect("flare"), scene, seed).source for seed in range(200)}) == 200


def test_tints_run_from_sunlight_to_any_strong_hue():
    scene = street()
    natural, vivid = (
        np.array([sample(effect("flare", *keys), scene, seed).tint for seed in range(40)])
        for keys in (("vivid_share=0",), ("vivid_share=1",))
    )
    assert (np.diff(natural, axis=1) <= 0).all()
    assert set(vivid.argmax(axis=1)) == {0, 1, 2}
    assert vivid.min(axis=1).max() <= 0.3


def light_pixels(scene):
    places = (sample(effect("flare"), scene, seed) for seed in range(100))
    return [(int(p.down * scene.shape[0]), int(p.across * scene.shape[1])) for p in places]


def test_the_light_is_in_the_sky_or_failing_that_above_the_horizon():
    scene = street()
    assert np.mean([scene.labels[place] == SKY for place in light_pixels(scene)]) >= 0.95
    walled = relabelled(scene, np.where(scene.labels == SKY, BUILDING, scene.labels).astype(np.uint8))
    assert {walled.labels[place] for place in light_pixels(walled)} <= {BUILDING, VEGETATION}
    unlabelled = light_pixels(bare(scene.image))
    assert np.mean([scene.labels[place] == SKY for place in unlabelled]) >= 0.8


@pytest.mark.parametrize(("across", "down"), [(-2, -2), (3, 0.5), (1097.48 / 2048, 513.637 / 1024), (0, 0)])
def test_a_light_off_the_frame_or_on_the_axis_still_veils_it(across, down):
    frame = paint(effect("flare", *placed(across, down)), plain(0))
    assert frame.image.max(axis=2).min() > 0
    assert frame.invalid.any() == (0 <= across <= 1)


def skyline(thing=BUILDING, columns=slice(256, None), byte=40):
    """An even sky over a road, and before it a thing that by default fills the right half."""
    image, labels = np.full((256, 512, 3), 150, np.uint8), np.full((256, 512), SKY, np.uint8)
    image[160:], labels[160:] = 80, ROAD
    image[:160, columns], labels[:160, columns] = byte, thing
    return relabelled(bare(image), labels)


def glare_on_road(scene, column, *keys):
    """What a light at this column adds to the road, which is not dimmed."""
    flare = effect(
        "flare", *placed(column / 512, 0.25), "levels.exposure_stops=0", "ghost_count=0", *SMOOTH, *keys
    )
    frame = paint(flare, scene)
    return (linear(frame.image) - linear(scene.image))[165:200, column - 40 : column + 40].mean(), frame


@pytest.mark.parametrize("thing", [BUILDING, VEGETATION, POLE, CAR])
@pytest.mark.parametrize("labelled", [True, False])
def test_what_stands_before_the_sun_hides_it(thing, labelled):
    scene = skyline(thing) if labelled else bare(skyline(thing).image)
    (free, _), (halved, _), (hidden, frame) = (glare_on_road(scene, column) for column in (200, 256, 272))
    assert free > 0.02 and hidden == 0
    assert 0.45 < halved / free < 0.75
    assert not frame.invalid[:, 256:].any()
    assert_array_equal(frame.image[:, 256:], scene.image[:, 256:])
    assert frame.image[64, 250].min() > 220  # The sky beside it still glows.


def test_a_white_wall_hides_the_sun_too_unless_the_light_is_put_in_front():
    scene = skyline(byte=255)
    assert glare_on_road(scene, 280)[0] == 0
    in_front, frame = glare_on_road(scene, 280, "behind_scene=false")
    assert in_front > 0.02 and frame.invalid[64, 280]


def test_a_pole_beside_the_sun_cuts_through_the_core():
    scene = skyline(POLE, slice(268, 272))
    _, frame = glare_on_road(scene, 256, "core_share=0.006")
    assert frame.invalid[64, [266, 242]].all() and not frame.invalid[64, 269:272].any()
    assert frame.image[64, 270].min() < frame.image[64, 273].min()


@pytest.mark.parametrize("thing", [POLE, VEGETATION])
def test_the_glow_spares_a_thing_that_is_as_bright_as_a_dark_blue_sky(thing):
    scene = skyline(thing, slice(300, 303), (115, 125, 120))
    image = np.where((scene.labels == SKY)[..., None], np.uint8([90, 100, 120]), scene.image)
    row = glare_on_road(relabelled(bare(image), scene.labels), 256)[1].image[64].astype(int)
    assert (row[296] - row[301] > 40).all()


@pytest.mark.parametrize("severity", [1, 3, 5])
def test_the_street_dims_but_the_sky_beside_the_sun_brightens(severity):
    scene, dark_lens = skyline(), ("glare_at_200_px_linear=0", "ghost_count=0", *SMOOTH)
    image = paint(effect("flare", *placed(0.25, 0.25), *dark_lens), scene, severity=severity).image
    assert image[20:110, 40:220].min() > 150
    assert image[200:, 300:].max() < 80


def test_a_range_of_places_yields_one_where_the_sun_shows():
    flare, scene = effect("flare", "placement=anywhere"), skyline()
    assert all(paint(flare, scene, seed).invalid.mean() > 0.001 for seed in range(10))


def test_a_sliver_of_sky_at_the_frames_edge_does_not_get_the_sun():
    scene = skyline(columns=slice(10, None))
    assert all(paint(effect("flare"), scene, seed).invalid.mean() > 0.002 for seed in range(5))


def test_a_click_puts_the_light_on_that_pixel():
    keys = [f"{key}={value}" for key, value in effect("flare").placed_at(skyline(), 100, 60).items()]
    mask = paint(effect("flare", *keys, *SMOOTH), skyline()).invalid
    assert ndimage.center_of_mass(mask) == pytest.approx((60, 100), abs=0.3)


@pytest.mark.parametrize(
    ("keys", "needed"),
    [
        (["anywhere.down_share=0.2"], "placement: anywhere"),
        (["behind_scene=false", "sky_glow_linear=0.5"], "behind_scene: true"),
        (["photograph_vivid_share=1"], "--flares"),
    ],
)
def test_a_key_that_would_do_nothing_is_refused(cli, tmp_path, keys, needed):
    options = [part for key in keys for part in ("--set", f"effects.flare.{key}")]
    result = cli(
        "generate",
        "synflare",
        "--source",
        write_source(tmp_path / "in", 1),
        "--out",
        tmp_path / "out",
        *options,
    )
    assert result.status == 2 and needed in result.err


def test_real_frames_match_the_official_measurements(shared):
    floors, blacks = [], []
    for scene in real_scenes(shared):
        parameters = sample(effect("flare"), scene)
        frame = effect("flare").render(scene, parameters, 3)
        assert 0.002 <= (frame.image.mean(axis=2) > 0.99 * 255).mean() <= 0.025
        light, radius = linear(frame.image[::2, ::2]).mean(axis=2), radii_px(parameters, (512, 1024))
        floors.append([np.percentile(light[abs(radius / r - 1) < 0.05], 10) for r in (100, 200, 400, 800)])
        blacks.append(np.percentile(cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY), 1))
    assert (np.median(floors, axis=0) >= [0.32, 0.09, 0.04, 0.013]).all()
    assert (np.median(floors, axis=0) <= [0.49, 0.18, 0.07, 0.036]).all()
    assert 28 <= np.median(blacks) <= 38


def write_lamp(path, size=(300, 200), at=(190, 80)):
    """A photograph of a blue lamp with a clipped core, off centre, over a grey pedestal."""
    v, u = np.mgrid[: size[1], : size[0]]
    light = 150 / (1 + (u - at[0]) ** 2 + (v - at[1]) ** 2)[..., None] * [0.3, 0.5, 1] + 0.02
    path.parent.mkdir(exist_ok=True)
    Image.fromarray((255 * light.clip(0, 1) ** (1 / 2.2)).astype(np.uint8)).save(path)


@pytest.mark.parametrize("name", ["lamp.png", "lamp.JPG"])
def test_a_photograph_is_moved_to_the_light_and_keeps_its_colour(tmp_path, name):
    write_lamp(tmp_path / name)
    flare, scene = effect("flare", *placed(0.3, 0.4), flares=(tmp_path,)), plain(0)
    frames = [paint(flare, scene, severity=severity) for severity in (1, 3, 5)]
    frame = frames[1]
    assert ndimage.center_of_mass(frame.invalid) == pytest.approx((0.4 * 256, 0.3 * 512), abs=3)
    assert frame.invalid.mean() == pytest.approx(sample(flare, scene).core_share, rel=0.2)
    assert 0 < frames[0].invalid.sum() < frame.invalid.sum() < frames[2].invalid.sum()
    red, _, blue = linear(frame.image)[~frame.invalid].mean(axis=0)
    assert blue > 2 * red
    # Neither the pedestal, which is byte 43, nor the picture's border shows.
    assert frame.image[:, -40:].max() <= 5
    assert abs(np.diff(frame.image[:, 220:].astype(int), axis=1)).max() <= 4


def test_a_tinted_photograph_keeps_its_white_core(tmp_path):
    write_lamp(tmp_path / "lamp.png")
    flare, scene = (
        effect("flare", *placed(0.5, 0.5), "photograph_vivid_share=1", flares=(tmp_path,)),
        plain(0),
    )
    for seed in range(6):
        assert paint(flare, scene, seed).invalid.mean() == pytest.approx(
            sample(flare, scene, seed).core_share, rel=0.25
        )


def test_every_bad_photograph_is_listed_at_once(tmp_path):
    write_lamp(tmp_path / "good.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:200])
    Image.new("RGB", (40, 40)).save(tmp_path / "black.png")
    Image.new("RGB", (40, 40), "white").save(tmp_path / "white.png")
    with pytest.raises(InputError) as refusal:
        effect("flare", flares=(tmp_path,)).variants()
    named = {name for name in ("cut", "black", "white", "good") if f"{name}.png" in str(refusal.value)}
    assert named == {"cut", "black", "white"}


def test_a_dataset_from_photographs_records_them_and_needs_them_to_replay(cli, tmp_path):
    source, flares = write_source(tmp_path / "source", 2), tmp_path / "flares"
    write_lamp(flares / "lamp.png")
    common = "--source", source, "--workers", 1, "--out"
    assert cli("generate", "synflare", "--flares", flares, *common, tmp_path / "first").status == 0
    manifest = tmp_path / "first/manifest.json"
    assert {row["assets"][0]["name"] for row in json.loads(manifest.read_text())["frames"]} == {"lamp.png"}
    assert cli("generate", manifest, "--flares", flares, *common, tmp_path / "second").status == 0
    without = cli("generate", manifest, *common, tmp_path / "third")
    assert without.status == 2
    assert "--flares" in without.err


def test_two_folders_may_repeat_a_name_as_flare7ks_do(tmp_path):
    folders = tmp_path / "Compound_Flare", tmp_path / "Reflective_Flare"
    write_lamp(folders[0] / "000000.png")
    write_lamp(folders[1] / "000000.png", at=(100, 120))
    flare = effect("flare", flares=folders)
    uses = {flare.assets(sample(flare, plain(0), seed))[0] for seed in range(12)}
    assert len({use.name for use in uses}) == len({use.digest for use in uses}) == 2


def test_a_simulated_flares_key_is_refused_with_photographs(cli, tmp_path):
    write_lamp(tmp_path / "flares/lamp.png")
    places = (
        "--source",
        write_source(tmp_path / "in", 1),
        "--out",
        tmp_path / "out",
        "--flares",
        tmp_path / "flares",
    )
    result = cli("generate", "synflare", *places, "--set", "effects.flare.ray_share=0")
    assert result.status == 2 and "leave out --flares" in result.err
