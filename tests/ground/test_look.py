from itertools import cycle

import cv2
import numpy as np
import pytest

from corruptions.effects.ground.effect import KINDS
from corruptions.formats.cityscapes import find_scenes
from tests.ground.fills import ground, luma, open_road, paint, repainted, saturation

SHADOW, BESIDE = np.s_[190:240, 80:180], np.s_[190:240, 330:430]


def shadow_depth(severity, kind="sand", overrides=()):
    """How bright new ground is in a shadow, as a share of its brightness without that shadow."""
    road = open_road()
    shaded = paint(repainted(road, np.s_[170:, 40:220], 45), kind, severity, overrides=overrides).image
    clear = paint(road, kind, severity, overrides=overrides).image
    assert luma(shaded)[BESIDE].mean() == pytest.approx(luma(clear)[BESIDE].mean(), abs=0.5)
    return luma(shaded)[SHADOW].mean() / luma(clear)[SHADOW].mean()


@pytest.mark.parametrize("kind", ["sand", "grass"])
def test_the_scenes_shadows_fade_from_level_3_and_are_gone_at_5(kind):
    three, four, five = (shadow_depth(severity, kind) for severity in (3, 4, 5))
    assert three < 0.75 < four < 0.95
    assert five == 1


def test_the_recipe_says_how_much_shadow_stays():
    assert shadow_depth(3, overrides=("levels.shading_share=0",)) == 1
    assert shadow_depth(3, overrides=("levels.shading_share=1",)) == pytest.approx(45 / 110, abs=0.03)


def test_road_markings_do_not_show_through():
    road = open_road()
    marked = repainted(road, np.s_[180:, 300:312], 230)
    settings = ("levels.colour_cast_share=0",)
    assert (
        paint(marked, "snow", overrides=settings).image == paint(road, "snow", overrides=settings).image
    ).all()


@pytest.mark.parametrize("kind", KINDS)
def test_levels_4_and_5_are_more_vivid(kind):
    scene = open_road()
    three, four, five = (saturation(paint(scene, kind, s).image)[scene.labels == 0].mean() for s in (3, 4, 5))
    assert three < four < five


def test_water_mirrors_what_stands_in_it():
    scene = open_road()
    red = paint(repainted(scene, np.s_[60:109, 200:300], (255, 0, 0)), "flood", 5).image.astype(int)
    gain = (red - paint(scene, "flood", 5).image)[..., 0]
    assert gain[115:145, 215:285].mean() > 40
    assert not gain[115:, :150].any()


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
