"""The props' shapes, sizes and prints, without rendering them."""

import ast
import inspect

import numpy as np
import pytest

from corruptions.assets import props
from corruptions.assets.props import artwork, posters
from corruptions.assets.props.designs import DESIGNS, boxes
from corruptions.core.errors import InputError
from corruptions.core.seeding import Rng
from corruptions.generation.recipe import load_recipe
from corruptions.render.mesh import NORMAL, TANGENT, assemble
from corruptions.render.raster import FACE_MASK


def test_the_ten_inanimate_classes_have_props():
    assert " ".join(props.CLASSES) == "armchair bathtub bench billboard box plant sofa table toilet vase"
    assert set(props.CLASSES) <= set(load_recipe("synobjs").effects["objects"].classes)


def test_an_unknown_prop_is_refused():
    with pytest.raises(InputError, match="did you mean 'sofa'"):
        props.specimen("soffa", 0)


@pytest.mark.parametrize("name", props.CLASSES)
def test_sizes_vary_by_seed_and_are_lifelike(name):
    heights = {props.specimen(name, seed).height_m for seed in range(40)}
    assert len(heights) > 35
    low, high = (1.1, 2.6) if name == "billboard" else (0.45, 1.7)
    assert low <= min(heights) < max(heights) <= high


@pytest.mark.parametrize("name", props.CLASSES)
def test_every_design_builds_near_its_stated_size_and_stands_on_the_ground(name):
    for number, design in enumerate(DESIGNS[name]):
        for end in (0, 1):
            extents = design.width_m[end], design.height_m[end], design.depth_m[end]
            model = design.build(Rng(number, end), *extents)
            # `assemble` stretches it to the size, which would show if it were far off.
            built = np.ptp(np.concatenate([part.points for part in model.parts]), axis=0)
            np.testing.assert_allclose(built, extents, rtol=0.4)
            mesh = assemble(model.parts, extents, x_m=0.0, z_m=0.0, yaw_rad=0.0)
            assert np.isfinite(mesh.vertices).all()
            assert np.linalg.norm(mesh.vertices[:, NORMAL:TANGENT], axis=1).max() < 1.001
            assert mesh.vertices[:, 1].min() == 0
            assert len(mesh.faces) <= FACE_MASK  # The z-buffer has no more bits for a face's number.


@pytest.mark.parametrize("module", [posters, boxes, artwork])
def test_every_printed_character_has_strokes(module):
    strings = {
        node.value
        for node in ast.walk(ast.parse(inspect.getsource(module)))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    printed = {text for text in strings if text.isupper() or text.endswith(("%", ".99"))} - {"RGB"}
    assert len(printed) > 5
    for character in set("".join(printed)) - {" "}:
        canvas = artwork.Canvas(1, 1, 20)
        canvas.text(f"{character}  ", 0.5, 0.5, 0.8, 0.5, (1.0, 1.0, 1.0))
        assert canvas.pixels[..., 3].max() > 0.5, character
