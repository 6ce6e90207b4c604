from dataclasses import replace
from itertools import cycle

import cv2
import numpy as np
import pytest
from scipy import ndimage

from corruptions.core.classes import CAR
from corruptions.formats.sources import find_scenes
from tests.effects.optics import linear
from tests.effects.world.ground.fills import (
    ground,
    lit_by,
    luma,
    open_road,
    paint,
    repainted,
    saturation,
    with_box,
)
from tests.streets import taken_with

SHADOW, BESIDE = np.s_[190:240, 80:180], np.s_[190:240, 330:430]


def shadow_depth(severity, kind="sand", overrides=()):
    """How bright new ground is in a shadow, as a share of its brightness without that shadow."""
    road = repainted(open_road(), np.s_[:20], 0)  # With true black in it, no grey is taken for glare.
    shaded = repainted(road, np.s_[170:, 40:220], 45)
    clear = lit_by(shaded, ground_light=road.light.ground_light, shade=0 * shaded.light.shade)
    shaded, clear = (luma(paint(s, kind, severity, overrides=overrides).image) for s in (shaded, clear))
    assert shaded[BESIDE].mean() == pytest.approx(clear[BESIDE].mean(), abs=0.5)
    return shaded[SHADOW].mean() / clear[SHADOW].mean()


@pytest.mark.parametrize("kind", ["sand", "grass"])
def test_the_scenes_shadows_stay_at_every_level(kind):
    assert all(0.4 < shadow_depth(severity, kind) < 0.65 for severity in (3, 4, 5))


def test_the_recipe_says_how_much_shadow_stays():
    assert shadow_depth(3, overrides=("levels.shading_share=0",)) == 1
    assert shadow_depth(3, overrides=("levels.shading_share=1",)) == pytest.approx(45 / 110, abs=0.03)


def test_new_ground_is_dimmer_on_a_dull_day():
    dull, bright = (luma(paint(open_road(colour=level), "snow").image)[150:].mean() for level in (60, 110))
    assert dull < 0.85 * bright


@pytest.mark.parametrize("side", [-1, 1])
def test_stones_are_lit_from_the_side_of_the_scenes_sun(side):
    road = open_road((512, 1024))
    sun = replace(road.light.sun, towards_sun=(0.7 * side, 0.7, 0.0))
    grey = luma(paint(lit_by(road, sunny=1.0, sun=sun), "pebbles").image)[400:]
    steps = np.diff(grey, axis=1)  # A stone is brightest at its sunward edge, and fades slowly from there.
    assert side * (steps**3).mean() / steps.std() ** 3 < -0.05


def test_it_is_dark_under_a_vehicle_and_its_wheels_draw_no_streaks():
    road = open_road()
    labels = road.labels.copy()
    labels[120:180, 180:320] = labels[180:192, 180:196] = labels[180:192, 304:320] = CAR
    parked = lit_by(replace(road, labels=labels), **vars(road.light))
    dimmed = luma(paint(parked, "snow").image) / luma(paint(road, "snow").image)
    assert dimmed[180:186, 220:280].mean() < 0.45
    assert dimmed[200:215, 180:196].mean() > dimmed[200:215, 220:280].mean() - 0.02
    assert dimmed[225:] == pytest.approx(1, abs=0.02)


def test_road_markings_do_not_show_through():
    road = open_road()
    marked = repainted(road, np.s_[180:, 300:312], 230)
    settings = ("levels.colour_cast_share=0",)
    assert (
        paint(marked, "snow", overrides=settings).image == paint(road, "snow", overrides=settings).image
    ).all()


@pytest.mark.parametrize("kind", ["flood", "lagoon", "sea"])
def test_water_mirrors_what_stands_in_it(kind):
    scene, _ = with_box(open_road(), CAR)
    red = lit_by(repainted(scene, np.s_[112:200, 200:300], (255, 0, 0)), **vars(scene.light))
    red = paint(red, kind).image.astype(int)
    gain = (red - paint(scene, kind).image)[..., 0]
    assert gain[225:250, 215:285].mean() > 25
    assert np.abs(gain[115:, :150]).mean() < 1


@pytest.mark.parametrize("kind", ["pebbles", "forest-floor", "rapeseed", "sand"])
def test_detail_shrinks_with_distance_and_does_not_repeat(kind):
    grey = luma(paint(open_road((512, 1024)), kind, 5).image)
    detail = grey - cv2.blur(grey, (41, 1))

    def likeness_by_shift(rows):
        sums = np.fft.irfft(np.abs(np.fft.rfft(rows, 2048)) ** 2).sum(axis=0)
        return sums[:800] / sums[0]

    far, near = likeness_by_shift(detail[250:290]), likeness_by_shift(detail[460:500])
    assert near[2] > far[2] + 0.1
    assert max(far[40:].max(), near[40:].max()) < 0.25


def test_real_frames_are_as_vivid_and_sharp_as_the_official_fills(shared):
    """Those have a saturation from 74, a mean absolute Laplacian from 14, and a luma of 83 to 165."""
    scenes = [files.read() for files in list(find_scenes([shared / "data/cityscapes"]).values())[::3]]
    for kind in ground().settings.kinds:
        figures = []
        for seed, scene in zip(range(4), cycle(scenes)):
            frame = paint(scene, kind, seed=seed)
            grey = luma(frame.image)
            layers = saturation(frame.image), np.abs(cv2.Laplacian(grey, cv2.CV_32F)), grey
            figures.append([layer[frame.invalid].mean() for layer in layers])
        vivid, sharp, bright = np.mean(figures, axis=0)
        assert sharp >= 14, kind
        assert vivid >= 74 or kind in ("snow", "pebbles"), kind
        assert 83 <= bright <= 165 or kind == "snow", kind


def test_new_ground_passes_through_the_camera():
    road, whole = open_road(), ("levels.blur_share=1", "levels.colour_cast_share=1")
    flawless = paint(road, "pebbles", overrides=whole)

    def through(**faults):
        return paint(taken_with(road, **faults), "pebbles", overrides=whole).image

    inside = np.s_[150:250, 10:500]
    softened = ndimage.gaussian_filter(linear(flawless.image), (1.2, 1.2, 0))
    assert np.abs(linear(through(blur_px=1.2)) - softened)[inside].mean() < 0.003
    assert through(black=(0.03, 0.03, 0.03))[inside].min() >= 48 > flawless.image[inside].min()
    assert np.std(through(noise=2)[inside] - flawless.image[inside].astype(int)) == pytest.approx(2, rel=0.2)
