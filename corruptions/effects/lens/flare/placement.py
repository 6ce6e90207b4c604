"""Where in a scene a blinding light is believable, and how much of the sun shows there."""

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import Mask
from corruptions.core.colour import to_linear
from corruptions.core.seeding import Rng
from corruptions.effects.air.sky import SEE_THROUGH, find_sky, is_sky, sky_share
from corruptions.effects.lens.flare.records import Anywhere
from corruptions.imaging.filters import blur, resize_nearest
from corruptions.imaging.overlay import grid_shape, pixels_per_reference
from corruptions.scene.scene import Scene

Place = tuple[float, float]  # In shares of the frame's width and height.

_CELL_PX = 16.0
_SUN_RADIUS_PX = 14.0  # With the brightest of its aureole.
_BLINDING_SHARE = 0.8  # With this much of the sun in view, the flare has its full strength.
_PLACES_TRIED = 24
# The source keeps this share of the frame from its edges, so that most of its core shows.
_EDGE_SHARE = 0.06


def shows_what_is_in_front(scene: Scene) -> bool:
    """Without labels and without sky, as at night, nothing tells what would hide a light."""
    return bool(scene.surfaces.min() < classes.VOID or is_sky(scene, grid_shape(scene.shape, _CELL_PX)).any())


def sun_showing(scene: Scene, place: Place) -> float:
    """From 0 to 1: the flare's strength, by how much of the sun shows. Off the frame nothing hides it."""
    if not (0 <= place[0] <= 1 and 0 <= place[1] <= 1):
        return 1.0
    reach = _SUN_RADIUS_PX * pixels_per_reference(scene.shape)
    steps = np.arange(-6, 7) / 6
    offsets = np.array(np.nonzero(steps * steps + (steps * steps)[:, None] <= 1))
    v, u = (
        np.clip(np.floor(share * size + reach * steps[offset]), 0, size - 1).astype(np.int64)
        for share, size, offset in zip(place[::-1], scene.shape, offsets, strict=True)
    )
    labels = scene.surfaces[v, u]
    if (labels == classes.SKY).all():
        return 1.0
    sky = find_sky(scene)
    cells = v * sky.blue.shape[0] // scene.shape[0], u * sky.blue.shape[1] // scene.shape[1]
    gaps = sky_share(to_linear(scene.image[v, u, 2]) / sky.blue[cells]) * sky.possible[cells]
    shown = np.where(labels == classes.SKY, 1, gaps * gaps * SEE_THROUGH[labels])
    return min(float(np.cumsum(shown, dtype=np.float64)[-1]) / shown.size / _BLINDING_SHARE, 1.0)


def _inner(region: Mask) -> np.ndarray:
    """Odds that favour a region's middle, and are 0 outside it."""
    around = blur(region.astype(np.float32), 1.3).astype(np.float64)
    return region * np.square(np.square(around))


def _drawn(scene: Scene, odds: np.ndarray, rng: Rng, count: int) -> list[Place]:
    """Places by these odds, by preference bright ones, low in the sky and away from the frame's edges."""
    rows, columns = odds.shape
    red, green, blue = resize_nearest(scene.image, (rows, columns)).transpose(2, 0, 1)
    brightness = (np.maximum(np.maximum(red, green), blue) + 1.0) / 256
    down, across = (np.arange(rows) + 0.5) / rows, (np.arange(columns) + 0.5) / columns
    horizon = min(max(scene.camera.horizon_v / scene.shape[0], 0.2), 1.0)
    by_row = np.where((down > _EDGE_SHARE) & (down < horizon), down, np.where(down < horizon, 1e-4, 1e-15))
    by_column = np.where(np.minimum(across, 1 - across) > _EDGE_SHARE, 1.0, 1e-3)
    squared = brightness * brightness
    running = np.cumsum(odds * squared * squared * squared * by_row[:, None] * by_column)
    chance, right, low = rng.randoms(3, count)
    cells = np.minimum(np.searchsorted(running, chance * running[-1], side="right"), running.size - 1)
    places = zip(
        ((cells % columns + right) / columns).tolist(),
        ((cells // columns + low) / rows).tolist(),
        strict=True,
    )
    return [(round(x, 4), round(y, 4)) for x, y in places]


def believable_place(scene: Scene, rng: Rng) -> tuple[Place, bool]:
    """A place where the sun shows, and True; or else one on a facade that mirrors it, and False."""
    grid = grid_shape(scene.shape, _CELL_PX)
    labels, open_sky = resize_nearest(scene.surfaces, grid), is_sky(scene, grid)
    if open_sky.any():
        for place in _drawn(scene, _inner(open_sky), rng, _PLACES_TRIED):
            inside = min(place[0], 1 - place[0], place[1]) > _EDGE_SHARE / 2
            if inside and sun_showing(scene, place) == 1:
                return place, True
    facade = _inner(labels == classes.BUILDING) + 1e-4 * (labels == classes.VOID) + 1e-9
    return _drawn(scene, facade, rng, 1)[0], False


def place_within(scene: Scene, ranges: Anywhere, behind: bool, rng: Rng) -> Place:
    """Any place in the ranges. For a light `behind` the scene, the first of many where most of it shows."""
    best, most = (-9.0, -9.0), -1.0
    for _ in range(8 * _PLACES_TRIED):
        place = rng.uniform(*ranges.across_share), rng.uniform(*ranges.down_share)
        if place != best and (showing := sun_showing(scene, place) if behind else 1.0) > most:
            best, most = place, showing
        if most == 1:
            break
    return best
