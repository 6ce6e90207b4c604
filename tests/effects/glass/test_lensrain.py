"""Lensrain against the thin lens: sizes go as f / d, and defocus spreads them over a disc f A / d wide."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from corruptions.core.seeding import Rng
from corruptions.effects.glass.lensrain.landing import wet_glass
from tests.effects.optics import bare, effect, linear, paint, plain, sample
from tests.streets import street, write_source

CLEAR = ("levels.haze_share=0", "glint_linear=0", "trailing_share=0")
SHAPE = (512, 1024)


def glass(cover, **changes):
    keys = {
        "cells_per_mm": 6.0,
        "median_radius_mm": 0.8,
        "size_spread": 0.5,
        "trailing_share": 0.0,
        "seed": 3,
    }
    return wet_glass((256, 512), cover, **keys | changes)


def typical_radius(mask):
    """That of the larger drops, which a splash's size does not reach."""
    areas = np.bincount(ndimage.label(mask)[0].ravel())[1:]
    return np.sqrt(np.quantile(areas, 0.75) / np.pi)


def even_drops(distance, aperture, *keys):
    sizes = "median_radius_mm=0.6", "size_spread=0", "levels.cover_share=0.04"
    return effect(
        "lensrain", *CLEAR, *sizes, f"glass_distance_mm={distance}", f"aperture_mm={aperture}", *keys
    )


@pytest.mark.parametrize(("distance", "focal"), [(60, 1000), (30, 1000), (60, 1600)])
def test_a_drops_radius_is_the_focal_length_times_its_own_over_the_distance(distance, focal):
    scene = plain(90, SHAPE)
    scene = replace(scene, camera=replace(scene.camera, fx=focal, fy=focal))
    mask = paint(even_drops(distance, 0.1), scene).invalid
    assert typical_radius(mask) == pytest.approx(focal * 0.6 / distance, rel=0.08)


def test_a_drop_narrower_than_the_aperture_hides_its_share_of_that():
    """A drop 1.2 mm wide covers a quarter of a 2.4 mm aperture, and wets a disc wider than either."""
    scene, few = plain(90, SHAPE), "levels.cover_share=0.004"
    opaque = [
        paint(even_drops(50, 2.4, few, f"invalid_above_opacity={opacity}"), scene).invalid
        for opacity in (0.2, 0.3, 0.001)
    ]
    assert opaque[0].any() and not opaque[1].any()
    assert typical_radius(opaque[2]) == pytest.approx(scene.camera.fy * (0.6 + 1.2) / 50, rel=0.15)
    frame = paint(even_drops(50, 2.4, few), scene)
    assert frame.wetted.mean() > 3 * 0.004 and not frame.invalid.any()


def test_the_masks_are_where_water_hides_half_and_a_twentieth():
    """The scene is black but for one row, whose remaining light gives the opacity there."""
    image = np.zeros((*SHAPE, 3), np.uint8)
    image[256] = 180
    frame = paint(effect("lensrain", *CLEAR, "sky_factor=0", "glass_distance_mm=60"), bare(image), severity=4)
    shown = linear(frame.image[256, :, 1]) / linear(180)
    for mask, kept in ((frame.invalid[256], 0.5), (frame.wetted[256], 0.95)):
        assert shown[mask].max() < kept + 0.02 and shown[~mask].min() > kept - 0.02


def test_water_covers_the_stated_share_and_keeps_what_it_had():
    """From drops narrower than a cell to ones wider than the glass, which lie partly off it."""
    for seed in range(150):
        rng = Rng("cover", seed)
        keys = {
            "cells_per_mm": rng.log_uniform(0.3, 40),
            "median_radius_mm": rng.log_uniform(0.15, 2.5),
            "size_spread": rng.random(),
            "trailing_share": rng.random(),
            "seed": seed,
        }
        grid, most = (rng.integer(20, 70), rng.integer(20, 140)), rng.uniform(0.01, 0.6)
        before = np.full(grid, -np.inf)
        for cover in (0, 0.3 * most, 0.97 * most, most):
            depth, _ = wet_glass(grid, cover, **keys)
            assert abs((depth > 0).sum() - cover * depth.size) <= 1.5, keys
            assert (depth >= before).all(), keys
            before = depth


@pytest.mark.parametrize("seed", range(4))
def test_a_few_broad_drops_hide_the_levels_share_of_a_frame(seed):
    keys = "glass_distance_mm=28", "median_radius_mm=2.3", "aperture_mm=0.1"
    lensrain, scene = effect("lensrain", *keys), plain(90)
    for severity, cover in ((1, 0.05), (3, 0.2)):
        frame = lensrain.render(scene, sample(lensrain, scene, seed), severity)
        assert frame.invalid.mean() == pytest.approx(cover, rel=0.03)


def test_the_recipe_runs_from_a_few_smudges_to_hundreds_of_beads():
    lensrain, scene = effect("lensrain"), plain(90)
    drawn = sorted((sample(lensrain, scene, seed) for seed in range(30)), key=lambda p: p.glass_distance_mm)
    near, far = (ndimage.label(lensrain.render(scene, p, 3).invalid)[1] for p in (drawn[0], drawn[-1]))
    assert near < 25 and far > 200


def test_trails_are_long_narrow_and_upright():
    def tallest(depth):
        boxes = ndimage.find_objects(ndimage.label(depth > 0)[0])
        return max((rows.stop - rows.start) / (columns.stop - columns.start + 4) for rows, columns in boxes)

    assert tallest(glass(0.1)[0]) < 2 < tallest(glass(0.1, trailing_share=1.0)[0])


def test_haze_lifts_the_dark_between_drops_and_glints_only_add_light_on_them():
    scene = street(shape=(256, 512))
    clear, hazy, glinting = (
        paint(effect("lensrain", *CLEAR, "glass_distance_mm=100", "invalid_above_opacity=0", *keys), scene)
        for keys in ((), ("levels.haze_share=0.1",), ("glint_linear=3",))
    )
    dry = ~clear.invalid
    assert_array_equal(clear.image[dry], scene.image[dry])
    dark = dry & (scene.image.max(axis=2) < 60)
    assert (hazy.image - clear.image.astype(int))[dark].mean() > 4
    gained = glinting.image - clear.image.astype(int)
    assert gained.min() >= 0 and gained.max() > 40 and gained[dry].mean() < 0.02
    assert_array_equal(hazy.invalid, clear.invalid)


def test_a_dataset_reports_the_wetted_share_beside_the_invalid_one(cli, tmp_path):
    chain = tmp_path / "chain.yaml"
    chain.write_text("subsets: {wet: {effects: [lensrain, flare]}, dry: {effects: [flare]}}")
    source = write_source(tmp_path / "in", 1)
    result = cli("generate", chain, "--source", source, "--workers", 1, "--out", tmp_path / "out")
    rows = {row["subset"]: row for row in json.loads((tmp_path / "out/manifest.json").read_text())["frames"]}
    assert rows["wet"]["wetted_share"] > rows["wet"]["invalid_share"] > 0
    assert "wetted_share" not in rows["dry"]
    assert f"{rows['wet']['wetted_share']:.1%} wetted" in result.out and result.out.count("wetted") == 1
