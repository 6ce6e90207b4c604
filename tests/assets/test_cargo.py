"""The cargo's shapes, without rendering them."""

import numpy as np
import pytest

from corruptions.assets.props import cargo
from corruptions.assets.props.cargo.labels import sticker
from corruptions.assets.props.cargo.wear import battered
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.mesh import Assembly, assemble
from corruptions.render.raster import FACE_MASK
from corruptions.render.shapes import block


@pytest.mark.parametrize("name", cargo.CLASSES)
def test_every_design_builds_near_its_stated_size(name):
    for number, design in enumerate(cargo.DESIGNS[name]):
        for seed in range(6):
            extents = tuple(span[seed % 2] for span in (design.width_m, design.height_m, design.depth_m))
            parts = design.build(Rng(number, seed), *extents).parts
            # `assemble` stretches it to the size, which would show if it were far off.
            np.testing.assert_allclose(
                np.ptp(np.concatenate([p.points for p in parts]), 0), extents, rtol=0.45
            )
            mesh = assemble(parts, extents, x_m=0.0, z_m=0.0, yaw_rad=0.0)
            assert np.isfinite(mesh.vertices).all() and len(mesh.faces) <= FACE_MASK


def test_some_things_are_whole_and_the_others_are_dented_in_many_places():
    cube = block((1, 1, 1), materials.plain((0.5, 0.5, 0.5)), cell_m=0.2)
    build = battered(lambda *_: Assembly([cube]), warp_m=0.0, crush_share=0.5)
    dents = [
        np.linalg.norm(build(Rng(seed), 1, 1, 1).parts[0].points - cube.points, axis=1) for seed in range(40)
    ]
    deepest = {tuple(np.round(2 * cube.points[dent.argmax()])) for dent in dents if dent.any()}
    assert 8 < sum(not dent.any() for dent in dents) < 24 and len(deepest) > 8


def test_labels_do_not_share_a_layout():
    prints = np.array([sticker(Rng(seed), 0, 0, 0, 1, 1).colours[:, 1] for seed in range(30)])
    likeness = np.abs(np.corrcoef(prints)[np.triu_indices(len(prints), 1)])
    assert np.median(likeness) < 0.3


@pytest.mark.parametrize("name", cargo.CLASSES)
def test_the_piece_that_decides_whether_a_street_has_room_is_a_narrow_one(name):
    pieces = [cargo.specimen(name, seed) for seed in (cargo.narrowest_seed(name), *range(100, 140))]
    chosen, *others = (min(piece.width_m, piece.depth_m) for piece in pieces)
    assert chosen < np.median(others)
