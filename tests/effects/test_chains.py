"""Every pair of built-in effects, in either order, is one world."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from corruptions.authoring import Effect, Frame, Record, Rng, Stage, Turn
from corruptions.core.arrays import bounding_box
from corruptions.effects.chain import Link, render_chain
from corruptions.effects.registry import built_in_effects, effect_class
from corruptions.generation.job import Job
from corruptions.generation.recipe import load_recipe
from tests.effects.optics import linear
from tests.streets import write_source

STAGED = [name for name in built_in_effects() if effect_class(name).stages]
# A tyre is always darker than the road. Other cargo may be just as grey, and would leave no mark.
INSERTING = {"objects": "sofa", "obstacles": "tyre", "controls": "car"}


class World:
    """One street, and frames of any chain on it."""

    def __init__(self, source):
        self.source = source
        job = Job("synrain", source)
        self.scene = job.read(next(iter(job.scenes)))
        self.link, self.made = cache(self._link), cache(self._made)

    def _link(self, name, *keys, variant=None):
        recipe = load_recipe(name, [f"effects.{name}.{key}" for key in keys])
        effect = Job(recipe, self.source).renderer.effects[name]
        turn = Turn(variant or INSERTING.get(name, "sand" if name == "ground" else ""))
        return Link(name, effect, effect.sample(self.scene, turn, Rng(0, name)))

    def _made(self, *links, severity=3):
        links = [self.link(link) if isinstance(link, str) else link for link in links]
        return render_chain(self.scene, links, severity)

    def frame(self, *links, severity=3):
        return self.made(*links, severity=severity)[0]

    def pixels(self, name, *links, severity=3):
        """Where an effect of a chain is the nearest thing that hides the scene."""
        frame, owners = self.made(*links, severity=severity)
        if frame.owners is None:
            return frame.invalid
        return np.isin(frame.owners, [n for n, owner in enumerate(owners, start=1) if owner.effect == name])


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(write_source(tmp_path_factory.mktemp("source"), 3, (256, 512), calibrated=True))


def apart(one, other):
    return np.abs(one.image.astype(int) - other.image).mean(axis=2)


@pytest.mark.parametrize("pair", list(combinations(STAGED, 2)), ids="-".join)
def test_a_pair_gives_one_true_frame_in_either_order(world, pair):
    (frame, owners), (other, _) = world.made(*pair), world.made(*pair[::-1])
    for part in ("image", "labels", "invalid"):
        assert_array_equal(getattr(frame, part), getattr(other, part))
    assert set(frame.objects) == set(other.objects)
    for name in pair:
        assert_array_equal(world.pixels(name, *pair), world.pixels(name, *pair[::-1]))

    valid = [0]
    for number, owner in enumerate(owners, start=1):
        if owner.object is None:
            continue
        listed, shown = frame.objects[owner.object], frame.owners == number
        assert (listed.visible_px, listed.box_xywh) == (shown.sum(), bounding_box(shown))
        if listed.train_id is not None:
            valid.append(number)
            assert (frame.labels[shown] == listed.train_id).all()
    assert_array_equal(frame.invalid, ~np.isin(frame.owners, valid))

    for name, partner in (pair, pair[::-1]):
        # Both leave their mark, and what is listed as visible shows.
        change, own = apart(frame, world.frame(partner)), world.pixels(name, *pair)
        if name in INSERTING:
            assert not (own & ~ndimage.binary_dilation(world.pixels(name, name))).any()
            assert not own.any() or np.mean(change[own] > 1) > 0.8
        else:
            assert change.mean() > 1
        # Nothing lies before the glass but other glass and the lens.
        if effect_class(name).stages[-1] == Stage.GLASS:
            assert frame.invalid[world.frame(name).invalid].all()


def sofa_at(world, distance_m, *keys):
    return world.link("objects", f"distance_m={distance_m}", "partly_hidden_chance=0", *keys)


@pytest.mark.parametrize("distance_m", [10, 20])
def test_fog_veils_an_object_by_its_own_distance(world, distance_m):
    """Koschmieder: 5% of a contrast is left at the visibility. Two exposures of a sofa give that contrast."""
    even = ("thinning_m=0", "patchiness_share=0", "levels.overcast_share=0")
    dark, light = (sofa_at(world, distance_m, f"exposure_stops={stops}") for stops in (-3, -2))
    inside = ndimage.binary_erosion(world.frame(dark).invalid)

    def contrast(visibility_m):
        fog = world.link("fog", *even, f"levels.visibility_m={visibility_m}")
        return np.mean((linear(world.frame(light, fog).image) - linear(world.frame(dark, fog).image))[inside])

    assert contrast(60) / contrast(5000) == pytest.approx(0.05 ** (distance_m / 60), rel=0.15)


def test_an_object_that_fog_hides_is_not_listed(world):
    sofa, fog = sofa_at(world, 25), world.link("fog", "levels.visibility_m=12")
    frame, owners = world.made(sofa, fog)
    assert world.frame(sofa).objects and not frame.objects
    assert [owner.object for owner in owners] == [None, None]
    assert world.pixels("fog", sofa, fog)[world.frame(sofa).invalid].all()


def test_drops_take_from_an_object_what_they_hide(world):
    sofa, rain = sofa_at(world, 8), world.link("rain", "levels.cover_share=0.5")
    whole, drops = world.frame(sofa).invalid, world.frame(rain).invalid
    [listed] = world.frame(sofa, rain).objects
    assert 0 < listed.visible_px == (whole & ~drops).sum() < whole.sum()


def test_the_wet_road_does_not_show_through_an_object_but_mirrors_it(world):
    dry = ("levels.cover_share=0", "levels.spray_count=0", "levels.mist_share=0", "levels.overcast_share=0")
    sofa, rain = sofa_at(world, 8), world.link("rain", *dry)
    alone, both = world.frame(sofa), world.frame(sofa, rain)
    assert apart(alone, both)[ndimage.binary_erosion(alone.invalid, iterations=4)].max() <= 1
    left, top, width, height = alone.objects[0].box_xywh
    below = np.s_[top + height + 3 : top + height + 15, left : left + width]
    assert (
        apart(both, world.frame(rain))[below].mean()
        > 2 + apart(alone, Frame.clean(world.scene))[below].mean()
    )


def test_deep_water_hides_an_objects_feet_and_not_its_top(world):
    sofa, flood = sofa_at(world, 10), world.link("ground", "levels.depth_m=0.3", variant="flood")
    [dry], [wet] = world.frame(sofa).objects, world.frame(sofa, flood).objects
    assert wet.box_xywh[1] == dry.box_xywh[1]
    hidden_m = (dry.box_xywh[3] - wet.box_xywh[3]) * dry.distance_m / world.scene.camera.fy
    assert hidden_m == pytest.approx(0.3, abs=0.12)


def test_two_effects_bring_their_cloud_only_once(world):
    nothing = (
        "levels.cover_share=0",
        "levels.spray_count=0",
        "levels.mist_share=0",
        "levels.wet_road_share=0",
    )
    cloud = world.link("rain", *nothing)
    once = apart(world.frame(cloud), Frame.clean(world.scene)).mean()
    assert (
        once > 3
        and apart(world.frame(cloud, Link("rain", cloud.effect, cloud.parameters)), world.frame(cloud)).mean()
        < 0.5
    )


class Stamp(Effect[Record, Record]):
    """A plugin that knows nothing of stages, and paints a finished picture."""

    def sample(self, scene, turn, rng):
        return Record()

    def render(self, scene, parameters, severity):
        image = scene.image.copy()
        image[100:120] = (255, 0, 0)
        return Frame(image=image, labels=scene.labels, invalid=(image == (255, 0, 0)).all(axis=2))


def test_an_effect_without_a_stage_paints_over_all_that_is_listed_before_it(world):
    stamp = Link("stamp", Stamp(Record(), None), Record())
    for links in (("fog", stamp), ("fog", stamp, "objects")):
        assert (world.frame(*links).image[100:120] == (255, 0, 0)).all()
    assert_array_equal(world.frame("fog", stamp).image[120:], world.frame("fog").image[120:])
    assert world.frame(stamp, "fog").image[100:120, :, 1].mean() > 50
