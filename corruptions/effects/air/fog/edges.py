"""Depth whose edges follow the picture. Labels miss by a few pixels, which in fog would draw an outline."""

import cv2
import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, I64, U8, Mask
from corruptions.core.exact import smoothstep
from corruptions.core.jit import kernel
from corruptions.core.spreading import spread
from corruptions.imaging.filters import blur
from corruptions.imaging.overlay import pixels_per_reference
from corruptions.scene.depth import FAR_M
from corruptions.scene.scene import Scene

_CELL_PX = 4
# The (down, across) of the pixels that vote, in reference pixels. Each has its opposite.
_HALF_RING = np.array([(0, 3), (3, 0), (4, 4), (4, -4), (3, 7), (3, -7), (7, 0)])
_CROWN_FACTOR = 2.2  # A crown's label is that much coarser.
_LIKE_BYTES = 22.0  # Summed over the channels. A colour that differs by this has a quarter of a vote.
_OWN_VOTE = 0.15
_DOUBTFUL, _SURE = 0.33, 0.53  # The farther side's share of the votes.
_STEP_RATIO = np.float32(1.25)  # A smaller step in depth does not show.
_SOFTNESS_PX = 1.15  # Of the camera's own edges.


@kernel
def _snapped(image: U8, depth: F32, cells: tuple[F32, F32, Mask], step: int, rings: I64, votes: F32) -> F32:
    """Beside a step, a pixel goes over to the farther side if its colour is clearly at home there.

    The reverse is not needed: a near thing that is veiled too much only looks a little thinner.
    """
    (rows, columns), (skyline, farthest, crowns) = depth.shape, cells
    out, far, zero = np.empty((rows, columns), np.float32), np.float32(FAR_M), np.float32(0)
    cell_of = (np.arange(columns) // step).astype(np.uint32)
    for v in range(rows):
        for u in range(columns):
            cell, own = (np.uint32(v // step), cell_of[u]), depth[v, u]
            out[v, u], limit = skyline[cell] if own == far else own, own * _STEP_RATIO
            if farthest[cell] <= limit:
                continue
            ring, stay, leave, beyond = np.uint32(crowns[cell]), np.float32(_OWN_VOTE), zero, zero
            red, green, blue = np.int32(image[v, u, 0]), np.int32(image[v, u, 1]), np.int32(image[v, u, 2])
            for n in range(rings.shape[1]):
                y = np.uint32(min(max(v + rings[ring, n, 0], 0), rows - 1))
                x = np.uint32(min(max(u + rings[ring, n, 1], 0), columns - 1))
                gap = abs(red - image[y, x, 0]) + abs(green - image[y, x, 1]) + abs(blue - image[y, x, 2])
                vote, other = votes[np.uint32(gap)], depth[y, x]
                if other <= limit:
                    stay += vote
                elif other < far:
                    leave, beyond = leave + vote, beyond + vote * other
            share = smoothstep(_DOUBTFUL, _SURE, leave / (leave + stay))
            if share > 0:
                out[v, u] = 1 / ((1 - share) / own + share * leave / beyond)
    return out


def fitted_depth(scene: Scene) -> F32:
    """The depth of whatever solid each pixel shows. In the sky, that is a twig or a wire near the skyline."""
    scale = pixels_per_reference(scene.shape)
    step = max(round(_CELL_PX * scale), 1)
    depth, crowns = scene.depth[::step, ::step], scene.surfaces[::step, ::step] == classes.VEGETATION
    sky = depth == FAR_M
    skyline = np.float32(1) / spread(np.where(sky, 0.01, 1 / depth), np.where(sky, 1e-5, 1), 0.7, 0.7)
    near, wide = (cv2.dilate(depth * ~sky, np.ones((size, size), np.uint8)) for size in (3, 7))
    ring = np.concatenate([_HALF_RING, -_HALF_RING]) * max(scale, 0.4)
    rings = np.rint([ring, ring * _CROWN_FACTOR]).astype(np.int64)
    votes = (1 / np.square(1 + np.square(np.arange(3 * 256) / _LIKE_BYTES))).astype(np.float32)
    cells = skyline, np.where(crowns, wide, near), crowns
    return blur(_snapped(scene.image, scene.depth, cells, step, rings, votes), max(_SOFTNESS_PX * scale, 0.5))
