"""How deep the scene stands in the new ground.

Ground that lies higher looks the same from the camera, only smaller, so the canvas is the same at every
depth. It hides more of what stands in it, and lies under other shadows.
"""

import numpy as np

from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.classes import TERRAIN, VOID, paved
from corruptions.effects.world.ground.fill import Site
from corruptions.effects.world.ground.patterns import mottle
from corruptions.effects.world.ground.view import View
from corruptions.imaging.filters import blur, resize_nearest
from corruptions.scene.scene import Scene

_LAST_FRAME_ID = 3  # Cityscapes' ids up to this one are the camera's own car and the picture's margins.
_NOWHERE_M = 1e9  # Farther below the camera than anything lies.
_HIGHEST_SHARE = 0.6  # Of the camera's height.


def bounded(depth_m: float, view: View) -> float:
    return min(depth_m, _HIGHEST_SHARE * view.camera.height_m)


def raised(on_road: F32, grid: View, depth_m: float) -> F32:
    """A map of the road, as it lies on a plane this far above."""
    rows = np.arange(len(on_road))
    beneath = rows + grid.dips()[:, 0] * (depth_m / (grid.camera.height_m - depth_m))
    seen = np.minimum(beneath, 0.4 * rows + 0.6 * rows[-1])
    # The nearest part lies over road that is out of view, and gets a vague copy of the last rows.
    vague = np.minimum(12 * (beneath - seen) / len(rows), 1).astype(np.float32)[:, None]
    lifted = on_road[seen.astype(np.int64)]
    return lifted + vague * (blur(lifted, 0.0, 0.04 * lifted.shape[1]) - lifted)


def own_car(scene: Scene, band: slice) -> Mask:
    """What is never covered: the car that carries the camera, and the frame's margins."""
    if scene.label_ids is not None:
        return (scene.label_ids[band] <= _LAST_FRAME_ID) & (scene.labels[band] == VOID)
    own = scene.labels[band] == VOID
    for v in range(len(own) - 2, -1, -1):  # Only what is void all the way down.
        own[v] &= own[v + 1]
    return own


def drops(scene: Scene, band: slice) -> F32:
    """For each row, how far its rays fall in a metre of depth."""
    return ((np.arange(band.start, band.stop) - scene.camera.horizon_v) / scene.camera.fy).astype(np.float32)


def _underfoot(values: F32, ground: Mask) -> F32:
    """For each cell, the value at the first ground at or below it, or 0."""
    below, above_ground = values * ground, ~ground
    for v in range(len(below) - 2, -1, -1):
        np.copyto(below[v], below[v + 1], where=above_ground[v])
    return below


def surface_level(site: Site, cells: U8, surface_m: F32 | float, banks_m: tuple[float, float]) -> F32:
    """For each cell, how far the new surface lies below the camera.

    `surface_m` is how far it lies above the site's depth. Terrain stands `banks_m` above the road.
    """
    scene, grid = site.scene, site.grid
    if not site.depth_m:
        return np.full(grid.shape, _NOWHERE_M, np.float32)
    below_m = resize_nearest(scene.depth[site.band], grid.shape) * resize_nearest(
        drops(scene, site.band)[:, None], grid.shape
    )
    banks = (cells == TERRAIN) | ((cells == VOID) & (np.abs(below_m - scene.camera.height_m) < 0.02))
    rise = np.clip(0.5 + 0.25 * mottle(site.rng.fork("banks"), grid, 3.0), 0, 1)
    ground = banks | paved(cells)
    depth_m = site.depth_m - _underfoot(banks * (banks_m[0] + (banks_m[1] - banks_m[0]) * rise), ground)
    # No plant grows where the depth is nil, and heights count from the ground that a thing stands on.
    level_m = np.minimum(depth_m + surface_m, 50 * depth_m - 1) - _underfoot(
        below_m - scene.camera.height_m, ground
    )
    return scene.camera.height_m - blur(np.maximum(level_m, -1), 0.5)
