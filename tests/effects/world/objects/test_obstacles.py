import numpy as np
import pytest

from corruptions.assets import catalogue
from corruptions.assets.props import cargo
from corruptions.core import classes
from corruptions.core.seeding import Rng
from corruptions.effects.base import Turn
from corruptions.formats.sources import find_scenes
from tests.effects.world.objects.stage import CAMERA, labelled, obstacles, sample, square
from tests.streets import taken_with


@pytest.fixture(scope="module")
def full_size():
    return taken_with(square(road=(70, 80, 72), shape=(1024, 2048)), blur_px=0.8)


def test_cargo_is_10_to_60_cm_tall():
    heights = [catalogue.specimen(name, seed).height_m for name in cargo.CLASSES for seed in range(20)]
    assert 0.1 <= min(heights) < 0.12 and 0.55 < max(heights) <= 0.6


def test_one_to_three_pieces_lie_on_the_road_from_10_to_80_m():
    effect, scene = obstacles(), square(shape=(512, 1024))
    scene = labelled(scene, (classes.SIDEWALK, (scene.labels == classes.ROAD) & (np.arange(1024) > 600)))
    frames = [sample(effect, scene, name, seed).objects for seed, name in enumerate(cargo.CLASSES)]
    assert {len(pieces) for pieces in frames} == {1, 2, 3}
    for track in (piece.track for pieces in frames for piece in pieces):
        np.testing.assert_allclose(track.distance_m[1:], [10, 18, 30, 50, 80], rtol=0.151)
        assert max(track.foot_u) < 600
        x, z = scene.camera.ground_point(np.array(track.foot_u), np.array(track.foot_v))
        assert np.abs(np.polyval(np.polyfit(z, x, 1), z) - x).max() < 0.02


def test_the_same_pieces_show_at_every_level(full_size):
    effect = obstacles(objects_per_frame=3)
    parameters = sample(effect, full_size, "tyre")
    near, middle, far = (effect.render(full_size, parameters, level).objects for level in (1, 3, 5))
    assert len(far) == 3
    for one, other, last in zip(near, middle, far, strict=True):
        assert (one.class_name, one.height_m) == (last.class_name, last.height_m)
        assert one.visible_px > other.visible_px > last.visible_px > 0


def test_a_far_balls_mask_is_its_disc(full_size):
    effect = obstacles(objects_per_frame=1)
    for seed in range(4):
        frame = effect.render(full_size, sample(effect, full_size, "ball", seed), 5)
        (ball,), (rows, columns) = frame.objects, np.nonzero(frame.invalid)
        radius = full_size.camera.fy * ball.height_m / 2 / ball.distance_m
        assert 2 < radius < 4.5
        off_centre = np.hypot(rows - (ball.foot_uv[1] - radius), columns - ball.foot_uv[0])
        assert off_centre.max() < radius + 0.5
        assert len(rows) == pytest.approx(np.pi * radius * radius, rel=0.25)


@pytest.mark.parametrize("name", cargo.CLASSES)
def test_every_far_piece_has_a_mask_of_its_height(full_size, name):
    effect = obstacles(objects_per_frame=1, shadow_strength=0)
    frame = effect.render(full_size, sample(effect, full_size, name), 5)
    (piece,) = frame.objects
    # A handle, a knot or a pipe's stump is thinner than half a pixel there.
    assert 0.6 * piece.height_px - 0.5 < piece.box_xywh[3] < piece.height_px + 1.5
    changed = (frame.image != full_size.image).any(axis=2)
    assert changed[frame.invalid].mean() > 0.95
    rows = np.flatnonzero(changed.any(axis=1))
    assert piece.foot_uv[1] - piece.height_px - 4 < rows[0] and rows[-1] < piece.foot_uv[1] + 4


def test_a_short_road_takes_no_piece():
    scene = square()
    assert not obstacles().accepts(labelled(scene, (classes.CAR, np.s_[: int(CAMERA.project(0, 0, 40)[1])])))


@pytest.mark.slow
def test_level_3_is_as_tall_as_real_obstacles(shared):
    effect, heights = obstacles(), []
    for number, files in enumerate(find_scenes([shared / "data/cityscapes"], split=None).values()):
        scene = files.read()
        for name in sorted(effect.accepts(scene))[number % 6 :: 6]:
            frame = effect.render(scene, effect.sample(scene, Turn(name), Rng(number, name)), 3)
            heights += [piece.box_xywh[3] for piece in frame.objects]
            assert (scene.labels[frame.invalid] == classes.ROAD).mean() > 0.5
    assert len(heights) > 40
    assert 11 <= np.median(heights) <= 44
