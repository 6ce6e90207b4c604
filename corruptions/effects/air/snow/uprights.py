"""Snow on what stands up from the ground: evergreens, hedges, roofs, the tops of walls, and cars.

Under cloud, what faces up is lighter than what lies just below it. So the picture tells where snow settles.
"""

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, U8
from corruptions.core.exact import smoothstep
from corruptions.effects.air.night.street import Street
from corruptions.effects.air.night.traffic import Vehicle, vehicles_of
from corruptions.effects.air.snow.crowns import LEAF_LIGHT, Crowns
from corruptions.effects.air.snow.roofs import roofs_of
from corruptions.imaging.filters import blur, blur_planes, enlarged
from corruptions.imaging.overlay import pixels_per_reference

# The planes of the result. A pixel's share of snow is the first, plus the second times its own light.
# The others are those of `Crowns`.
AMOUNT, RELIEF, SHED, OPEN = range(4)
_DARKEST = np.float32(0.008)  # Darker leaves show only noise.
_CAP_M = 0.16  # The snow on a fully laden wall.
_IS_CAPPED = np.isin(np.arange(256), (classes.BUILDING, classes.WALL, classes.VEGETATION))
# As shares of a fully laden car's height: the snow along its outline, and down its front or rear window.
_ON_CAR, _ON_SCREEN = 0.13, 0.3
_HIDES_CARS = np.isin(np.arange(256), (classes.RIDER, classes.MOTORCYCLE, classes.BICYCLE))
_ON_MOVING_CAR = 0.4  # Of that along a parked one's outline.


def _caps(street: Street, cell_m: F32, thickness_m: float) -> F32:
    """1 within `thickness_m` under the top of a wall, a hedge or a house, with something farther above."""
    surfaces, z, caps = street.surfaces, street.z, np.zeros_like(cell_m)
    v, u = np.nonzero(surfaces[1:] != surfaces[:-1])
    is_top = _IS_CAPPED[surfaces[v + 1, u]] & (z[v, u] > np.float32(1.1) * z[v + 1, u])
    v, u = v[is_top] + 1, u[is_top]
    left = np.float32(thickness_m) / cell_m[v, u]
    while v.size:
        caps[v, u] = np.minimum(left, 1)
        goes_on = (left > 1) & (v < len(caps) - 1)
        v, u, left = v[goes_on] + 1, u[goes_on], left[goes_on] - 1
    return caps


def _on_car(car: Vehicle, surfaces: U8, load: float, clumps: F32) -> F32:
    """The snow in a car's box. It hangs from the outline where that is not steep, and covers the screen."""
    box, own = car.box, car.cells
    tops = blur(own.argmax(axis=0).astype(np.float32)[None], 0, 0.6 + box.height / 40)[0]
    slope = np.abs(np.gradient(tops))
    level = (1 - smoothstep(0.5, 1.5, slope)) * (1 - smoothstep(0.42, 0.6, tops / box.height))
    above = surfaces[np.maximum(box.top + own.argmax(axis=0) - 1, 0), box.left + np.arange(box.width)]
    level *= ~_HIDES_CARS[above]
    depth = _ON_CAR * level * (_ON_MOVING_CAR if car.is_driving else 1)
    if not car.is_driving and not car.is_side_on:
        aside = np.abs(np.arange(box.width) + box.left - car.face_middle) / car.face_width
        screen = np.sqrt(np.sqrt(1 - smoothstep(0.2, 0.36, aside)))
        depth = depth + screen * np.maximum(_ON_SCREEN - tops / box.height, 0) * (tops < 0.2 * box.height)
    cells = (load * box.height * depth).astype(np.float32)
    inside = cells * (1 + np.float32(0.045) * clumps) - (
        np.arange(box.height, dtype=np.float32)[:, None] - tops
    )
    return own * np.clip(
        np.minimum(inside, 1.5 * cells), 0, 1 + np.clip(inside / (cells + 1), 0, 1) * (0.5 + 0.05 * clumps)
    )


def _on_cars(street: Street, load: float, clumps: F32) -> F32:
    snow = np.zeros_like(clumps)
    for car in vehicles_of(street):
        if car.is_car and car.box.width > 2:
            snow[car.box.window] += _on_car(car, street.surfaces, load, clumps[car.box.window])
    snow[:-1] = np.maximum(
        snow[:-1], snow[1:] * (street.surfaces[:-1] != classes.CAR)
    )  # Up to the very edge.
    snow = blur(snow, 0.6)
    return np.clip(
        2 * snow - np.float32(0.35), 0, np.float32(0.75) + snow / 2
    )  # Smooth, but with a crisp edge.


def _on_leaves(green: F32, leaves: F32, cell: float) -> tuple[F32, F32]:
    """`AMOUNT` and `RELIEF` of a fully laden evergreen."""
    leafy = leaves * (green < LEAF_LIGHT)
    sums = blur_planes(np.stack([green * leafy, leafy], axis=1), 1.8 * cell)
    wide = enlarged(blur_planes(sums[::4, :, ::4].repeat(2, axis=1), 3 * cell), (len(green), green.shape[1]))
    bough = sums[:, 0] / (sums[:, 1] + np.float32(1e-4)) + _DARKEST
    crown = wide[:, 0] / (wide[:, 2] + np.float32(1e-4)) + _DARKEST
    beneath = bough[np.minimum(np.arange(len(green)) + max(round(cell), 1), len(green) - 1)]
    relief = np.float32(1.2) / beneath
    amount = np.float32(0.7) * np.minimum(bough / crown, 1.5) - np.float32(0.3)
    return amount - relief * (beneath - _DARKEST), relief


def snow_on_uprights(street: Street, thumbnail: F32, crowns: Crowns, clumps: F32, load: float) -> F32:
    """The four planes on a `street`'s grid, whose light is the `thumbnail`. A `load` of 1 is all it bears."""
    cell_m, cell = street.z / np.float32(street.camera.fy), 4 * pixels_per_reference(street.grid)
    leaves = (street.surfaces == classes.VEGETATION).astype(np.float32)
    caps = blur(_caps(street, cell_m, _CAP_M * load), 0.3, cell) * (1 + np.float32(0.4) * clumps)
    on_leaves, relief = _on_leaves(np.ascontiguousarray(thumbnail[:, 1]), leaves, cell)
    on_leaves += np.float32(0.13) * clumps + caps
    roofs = roofs_of(street.surfaces, thumbnail, cell_m, street.camera.horizon_v)
    roofs = blur(roofs, 0.5) * (1 + np.float32(0.05) * clumps)

    maps, laden = np.empty((street.grid[0], 4, street.grid[1]), np.float32), load * (1 - crowns.shed)
    maps[:, AMOUNT] = np.where(leaves > 0, on_leaves, np.maximum(2.3 * roofs, 1.7 * caps)) * laden
    maps[:, AMOUNT] += _on_cars(street, load, clumps) - np.float32(0.1) * leaves
    maps[:, RELIEF] = laden * leaves * relief
    maps[:, SHED], maps[:, OPEN] = crowns.shed, crowns.open
    return maps
