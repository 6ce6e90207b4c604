"""How much of the scene's light reaches each place on the new ground."""

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.classes import CAR, TERRAIN, TRAIN, VOID, paved
from corruptions.effects.world.ground.fill import Site
from corruptions.effects.world.ground.patterns import mottle
from corruptions.effects.world.ground.view import View
from corruptions.imaging.filters import blur, resize
from corruptions.scene.ground_light import least_around
from corruptions.scene.scene import Scene

_FOOT = (0.55, 0.14)  # How much of the sky a thing takes from the ground at its foot, and how far below it.
_BELLY = (0.97, 0.52)  # Likewise for a vehicle's underside.
_WHEEL_M = 0.75
_WHITE_OVER_ROAD = 9.0
_WHITE = (0.6, 1.0)  # Beyond this range, it is the asphalt that is dark or pale and not the day.


def in_band(whole: F32, scene: Scene, band: slice, grid: View) -> F32:
    """A coarse map of the whole frame, on a grid over the band."""
    top, bottom = (row * len(whole) // scene.shape[0] for row in (band.start, band.stop - 1))
    margin = whole.shape[1] // 100  # A frame's own margins have no ground to go by.
    inner = whole[top : bottom + 1, margin : whole.shape[1] - margin]
    return resize(np.pad(inner, ((0, 0), (margin, margin)), mode="edge"), grid.shape)


def below_things(cells: U8, grid: View) -> tuple[F32, Mask]:
    """How far each cell shows below the nearest thing, as a height in metres, and if that is a vehicle."""
    rows, level = (
        np.arange(len(cells), dtype=np.int16)[:, None],
        paved(cells) | (cells == TERRAIN) | (cells == VOID),
    )
    foot = np.maximum.accumulate(np.where(level, np.int16(-9999), rows), axis=0)
    things = np.take_along_axis(cells, np.maximum(foot, 0), axis=0)
    gaps_m = np.minimum((rows - foot) * (grid.camera.height_m / grid.dips()), 1).astype(np.float32)
    return gaps_m, (things >= CAR) & (things <= TRAIN)


def _under_vehicles(asphalt: F32, gaps_m: F32, vehicles: Mask, grid: View) -> F32:
    """From 0 to 1. Wheels are closed out of the gaps, or each would draw a streak towards the camera."""
    across = (
        (0.5 * _WHEEL_M * grid.camera.fx / grid.distances()[:, 0]).astype(np.int64).clip(1, grid.shape[1])
    )
    gaps = np.where(vehicles, 255 * gaps_m, 255).astype(np.uint8)
    bellies_m = least_around(~least_around(~gaps, 0 * across, across), 0 * across, across) / np.float32(255)
    # Near a vehicle the asphalt's own darkness is surely shadow, and shows the vehicle's true outline.
    shown = vehicles * (1 - asphalt) * np.clip(1.8 - gaps_m / _BELLY[1], 0, 1)
    return np.maximum(blur(exact.smoothstep(_BELLY[1], 0.17, bellies_m).astype(np.float32), 0.0, 1.5), shown)


def daylight(asphalt: F32, gaps_m: F32, vehicles: Mask, grid: View, share: float, shadowing: float) -> F32:
    """From 0 to 1, given the light on the asphalt. Under a `share` of 1, shadows under things fade last."""
    # Dark asphalt cannot be told from shadow, so slight differences are dropped.
    light = 1 - share * shadowing * (1 - asphalt) * exact.smoothstep(0.76, 0.42, asphalt)
    feet = _FOOT[0] * np.maximum(1 - gaps_m / _FOOT[1], 0)
    hidden = np.maximum(feet, _BELLY[0] * _under_vehicles(asphalt, gaps_m, vehicles, grid))
    return np.minimum(light, 1 - share * (2 - share) * blur(hidden, 0.6, 1.0))


def dapples(site: Site, share: float) -> F32:
    """Sunlight through a canopy, as a gain."""
    rng = site.rng.fork("canopy")
    gaps = np.clip(0.55 + 0.9 * mottle(rng, site.grid, 1.1) + 0.7 * mottle(rng, site.grid, 0.25), 0, 1)
    return 1 + share * (0.3 + 0.7 * site.sunlit) * (gaps - 0.3)


def white_level(scene: Scene) -> float:
    """How bright a white surface shows on the scene's open ground."""
    return float(np.clip(max(_WHITE_OVER_ROAD * scene.light.lit_road, 1.3 * scene.light.highlight), *_WHITE))
