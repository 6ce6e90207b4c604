"""Snow on what stands up from the ground: crowns, hedges, roofs, and the tops of walls.

Under cloud, what faces up is lighter than what lies just below it. So the picture tells where snow settles.
"""

import cv2
import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, U8
from corruptions.core.jit import kernel
from corruptions.core.seeding import Rng
from corruptions.core.spreading import spread
from corruptions.effects.air.snow.ground import AMOUNT, RELIEF, TONE
from corruptions.effects.air.snow.lumps import lumps
from corruptions.imaging.filters import blur, blur_planes, enlarged, resize_nearest
from corruptions.imaging.overlay import pixels_per_reference
from corruptions.scene.scene import Scene

WITHERING = 3  # A further plane: the share of its green that a leaf loses.
_HALF_LADEN_MM = 30.0  # This much snow gives a crown half of what it can bear.
_DARKEST = np.float32(0.008)  # Darker leaves show only noise.
_LOWEST_ROOF_M, _TALLEST_ROOF_M = 0.5, 8.0
_WALL_OVER_ROOF = 1.7
_CAP_M = 0.16  # The snow on a fully laden wall.
_LEAF_LIGHT = 0.22  # What is lighter is sky or wall between the leaves.
_ROOF_LIGHT = 0.12  # Tiles and slates are darker than this under cloud.
_IS_CAPPED = np.isin(np.arange(256), (classes.BUILDING, classes.WALL, classes.VEGETATION))


@kernel
def _roof_columns(surfaces: U8, green: F32, cell_m: F32) -> F32:
    """For each column: the row of the skyline, and the height and light of the roof under it, or else 0.

    A roof is a dark stretch of building, below which a lighter wall begins.
    """
    rows, columns = surfaces.shape
    found = np.zeros((3, columns), np.float32)
    for u in range(columns):
        for top in range(1, rows - 4):
            if surfaces[top - 1, u] != classes.SKY or surfaces[top, u] != classes.BUILDING:
                continue
            light, eaves = min(green[top + 1, u], green[top + 2, u], green[top + 3, u]), top + 2
            while eaves < rows - 1 and surfaces[eaves, u] == classes.BUILDING:
                if green[eaves, u] > _WALL_OVER_ROOF * light + _DARKEST:
                    break
                light += (green[eaves, u] - light) / np.float32(eaves - top)
                eaves += 1
            height_m = (eaves - top) * cell_m[top + 1, u]
            is_roof = light < _ROOF_LIGHT and _LOWEST_ROOF_M < height_m < _TALLEST_ROOF_M
            found[0, u] = top
            if is_roof and surfaces[eaves, u] == classes.BUILDING:
                found[1, u], found[2, u] = eaves - top, light
    return found


def _roofs(surfaces: U8, green: F32, cell_m: F32) -> F32:
    """From 0 to 1. The columns vote over each surface of one tone, or snow would hang in stripes."""
    calm = blur(green, 0.9, 1.2)
    tops, heights, lights = _roof_columns(surfaces, calm, cell_m)
    roofs = np.zeros_like(green)
    if not heights.any():
        return roofs
    band = np.s_[: min(int(1.3 * (tops + heights).max()) + 2, len(green))]
    house, root = surfaces[band] == classes.BUILDING, np.sqrt(calm[band] + _DARKEST)
    below = np.arange(len(house), dtype=np.float32)[:, None] - tops
    links = [np.float32(0.985) / (1 + np.square(np.diff(root, axis=axis) * 45)) for axis in (0, 1)]
    votes = spread((below < heights).astype(np.float32), house + np.float32(1e-4), *links)
    light = spread(lights[None], (heights > 0)[None] + np.float32(1e-4), 0, 0.9) + _DARKEST
    darkness = np.clip(3.2 - 2 * calm[band] / light, 0, 1)
    roofs[band] = house * darkness * np.clip(7 * votes - np.float32(1.1), 0, 1)
    return roofs


@kernel
def _caps(surfaces: U8, depth: F32, cell_m: F32, thickness_m: float) -> F32:
    """1 within `thickness_m` under the top of a wall, a hedge or a house, with something farther above."""
    rows, columns = surfaces.shape
    caps, left_m = np.zeros((rows, columns), np.float32), np.zeros(columns, np.float32)
    for v in range(1, rows):
        for u in range(columns):
            here = surfaces[v, u]
            if here != surfaces[v - 1, u]:
                is_top = _IS_CAPPED[here] and depth[v - 1, u] > np.float32(1.1) * depth[v, u]
                left_m[u] = thickness_m if is_top else 0
            if left_m[u] > 0:
                caps[v, u] = min(left_m[u] / cell_m[v, u], 1)
                left_m[u] -= cell_m[v, u]
    return caps


def _clumps(grid: tuple[int, int], rng: Rng) -> F32:
    """Noise in lumps a few cells wide, and flatter than that."""
    rows, columns = (
        np.arange(size) * pace + rng.integer(0, 255) for size, pace in zip(grid, (3, 2), strict=True)
    )
    return lumps().take(rows, axis=0, mode="wrap").take(columns, axis=1, mode="wrap")


def _on_leaves(green: F32, leaves: F32, cell: float) -> tuple[F32, F32]:
    """The snow on a fully laden crown is the first of these, plus the second times a pixel's own light."""
    leafy = leaves * (green < _LEAF_LIGHT)
    sums = blur_planes(np.stack([green * leafy, leafy], axis=1), 1.8 * cell)
    wide = enlarged(blur_planes(sums[::4, :, ::4].repeat(2, axis=1), 3 * cell), (len(green), green.shape[1]))
    bough = sums[:, 0] / (sums[:, 1] + np.float32(1e-4)) + _DARKEST
    crown = wide[:, 0] / (wide[:, 2] + np.float32(1e-4)) + _DARKEST
    beneath = bough[np.minimum(np.arange(len(green)) + max(round(cell), 1), len(green) - 1)]
    relief = np.float32(1.2) / beneath
    return np.float32(0.7) * np.minimum(bough / crown, 1.5) - np.float32(0.3) - relief * (
        beneath - _DARKEST
    ), relief


def snow_on_uprights(scene: Scene, thumbnail: F32, lying_mm: float, withering: float, seed: int) -> F32:
    """The planes of `snow_on_ground`, and `WITHERING`, on the grid of a `thumbnail` of the scene's light."""
    grid = thumbnail.shape[0], thumbnail.shape[2]
    surfaces, depth = resize_nearest(scene.surfaces, grid), resize_nearest(scene.depth, grid)
    cell_m = depth * np.float32(scene.shape[0] / grid[0] / scene.camera.fy)
    load, cell = lying_mm / (lying_mm + _HALF_LADEN_MM), 4 * pixels_per_reference(grid)
    green = np.ascontiguousarray(thumbnail[:, 1])
    clumps = _clumps(grid, Rng("snow on crowns", seed))
    leaves = (surfaces == classes.VEGETATION).astype(np.float32)
    caps = blur(_caps(surfaces, depth, cell_m, _CAP_M * load), 0.3, cell) * (1 + np.float32(0.4) * clumps)
    on_leaves, relief = _on_leaves(green, leaves, cell)
    roofs = blur(_roofs(surfaces, green, cell_m), 0.5) * (1 + np.float32(0.04) * clumps)

    maps = np.empty((grid[0], 4, grid[1]), np.float32)
    on_leaves += np.float32(0.13) * clumps + caps
    maps[:, AMOUNT] = (
        load * np.where(leaves > 0, on_leaves, np.maximum(1.2 * roofs, 1.7 * caps)) - 0.1 * leaves
    )
    maps[:, RELIEF] = load * leaves * relief
    maps[:, TONE] = np.float32(0.95) - np.float32(0.27) * leaves + np.float32(0.03) * clumps
    maps[:, WITHERING] = cv2.dilate(leaves, np.ones((5, 5), np.uint8)) * np.float32(withering)
    return maps
