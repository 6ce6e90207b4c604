"""The objects of a chain's effects share one street, and never stand in one another."""

from itertools import combinations, product

import numpy as np
import pytest

from corruptions.core.records import at
from corruptions.core.seeding import Rng
from corruptions.effects.base import Turn
from corruptions.effects.chain import Draw, Link, render_chain, sample_chain
from corruptions.generation.job import Job
from corruptions.generation.recipe import load_recipe
from tests.effects.world.objects.stage import objects, obstacles, square
from tests.streets import write_source


def ground_under(effect, parameters, camera, severity):
    """Each object's rectangle (left, near, right, far) in metres, from its stored track."""
    for placed in parameters.objects:
        body, track = effect.body(placed.pose), placed.track
        z = 1 / at([1 / distance for distance in track.distance_m], severity)
        x = (at(track.foot_u, severity) - camera.u0) * z / camera.fx
        yield x - body.width_m / 2, z - body.depth_m / 2, x + body.width_m / 2, z + body.depth_m / 2


def meet(effects, sampled, camera):
    for severity in np.arange(1, 51) / 10:
        grounds = [list(ground_under(*pair, camera, severity)) for pair in zip(effects, sampled, strict=True)]
        for a, b in (pair for two in combinations(grounds, 2) for pair in product(*two)):
            if a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]:
                return True
    return False


def draws(seed, **effects):
    return [Draw(name, effect, Turn(variant), Rng(seed, name)) for name, (effect, variant) in effects.items()]


@pytest.mark.parametrize(
    "keys", [{"own_lane": True}, {"levels.distance_ratio": 1, "distance_m": 10}], ids=["lane", "still"]
)
def test_objects_make_way_in_either_order(keys):
    scene, effects = square(), (objects(**keys), obstacles(own_lane="own_lane" in keys))
    met_alone = 0
    for seed in range(6):
        chain = draws(seed, objects=(effects[0], "sofa"), obstacles=(effects[1], "pallet"))
        alone = [draw.effect.sample(scene, draw.turn, draw.rng.fork()) for draw in chain]
        together = sample_chain(scene, chain)
        assert together == sample_chain(scene, chain[::-1])[::-1]
        assert [sample_chain(scene, [draw])[0] for draw in chain] == alone
        assert [each.objects[0].pose.class_name for each in together] == ["sofa", "pallet"]
        assert not meet(effects, together, scene.camera)
        met_alone += meet(effects, alone, scene.camera)
    assert met_alone


def test_objects_that_are_far_apart_stay_where_they_would_stand_alone():
    near = objects(distance_m=6, **{"levels.distance_ratio": 1})
    chain = draws(0, objects=(near, "sofa"), obstacles=(obstacles(), "pallet"))
    assert sample_chain(square(), chain) == [sample_chain(square(), [draw])[0] for draw in chain]


def test_a_stated_place_is_kept_and_the_free_object_yields():
    scene, free = square(), objects()
    first = free.sample(scene, Turn("sofa"), Rng(0, "a")).objects[0].track
    pinned = objects(foot_share=[first.foot_u[3] / scene.shape[1], first.foot_v[3] / scene.shape[0]])
    together = sample_chain(scene, draws(0, a=(free, "sofa"), b=(pinned, "sofa")))
    assert together[0].objects and together[1] == pinned.sample(scene, Turn("sofa"), Rng(0, "b"))
    assert not meet((free, pinned), together, scene.camera)


def test_of_two_objects_with_one_stated_place_one_is_left_out():
    scene, pinned = square(), objects(foot_share=[0.5, 0.7])
    together = sample_chain(scene, draws(0, a=(pinned, "sofa"), b=(pinned, "table")))
    frame, _ = render_chain(scene, [Link(n, pinned, p) for n, p in zip("ab", together, strict=True)], 3)
    assert [shown.class_name for shown in frame.objects] == ["sofa"]
    assert frame.objects[0].visible_px == frame.invalid.sum()


@pytest.mark.parametrize("inputs", ["[]", "[camera, disparity]"])
def test_a_recipes_three_effects_keep_apart_with_and_without_stereo(tmp_path, inputs):
    source = write_source(tmp_path / "source", 3, (256, 512), calibrated=True)
    (file := tmp_path / "crowd.yaml").write_text(
        f"extra_inputs: {inputs}\nsubsets: {{crowd: {{effects: [obstacles, objects, controls, objects]}}}}"
    )
    job = Job(load_recipe(file), source)
    effects = [job.renderer.effects[name] for name in job.recipe.subsets["crowd"].effects]
    plan = job.plan()
    assert plan
    for planned in plan:
        steps = job.renderer.sample(scene := job.read(planned.scene), planned)
        sampled = [
            e.parameters_type.model_validate(s.parameters) for e, s in zip(effects, steps, strict=True)
        ]
        assert all(each.objects for each in sampled)
        assert not meet(effects, sampled, scene.camera)
