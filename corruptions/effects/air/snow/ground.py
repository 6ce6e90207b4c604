"""Snow on the ground: white on sidewalks and verges, and slush between the wheel tracks of the road.

The strengths of the noise were fitted by eye to ACDC's snow (Sakaridis et al., ICCV 2021).
"""

import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.jit import helper, kernel
from corruptions.core.seeding import Rng
from corruptions.effects.air.snow.lumps import lumps, lumps_in_row
from corruptions.effects.air.snow.survey import (
    GRASS,
    ROAD,
    Rows,
    Survey,
    is_ground,
    kinds_of,
    rows_of,
    survey,
)
from corruptions.effects.air.snow.tracks import REACH_M, STEPS_PER_M, Tracks, tracks_of
from corruptions.imaging.overlay import grid_shape, pixels_per_reference
from corruptions.scene.scene import Scene

_CELL_PX = 3.0
# These depths just hide paving, grass and, as slush, the road.
_COVERING_MM, _COVERING_GRASS_MM, _COVERING_SLUSH_MM = 12.0, 20.0, 20.0
_KERB_M = 0.085
_BANK_M, _HALF_BANK_MM = (
    0.55,
    38.0,
)  # The height that the plough's banks approach, and the snow for half of it.
_ZERO, _ONE = np.float32(0), np.float32(1)

# The planes of the result: how much snow lies, where 1 hides the ground; its light over that of open snow;
# and how much more lies where the picture is lighter.
AMOUNT, TONE, RELIEF = range(3)
# The rows of noise. Bands and streaks are drawn out along the road, and ruts across it. Chunks stand upright.
_DRIFTS, _CLODS, _CRUMBS, _STEPS, _BANDS, _STREAKS, _PATCHES, _RUTS, _CHUNKS = range(9)


@helper
def _ramp(value: np.float32, low: float, high: float) -> np.float32:
    return min(max((value - np.float32(low)) * np.float32(1 / (high - low)), _ZERO), _ONE)


@helper
def _pressed(tracks: Tracks, v: int, first_m: float, cell_m: float, slant: float, left: F32) -> None:
    """The share of the slush that tyres leave in a row, which shifts a track by `slant` of its place."""
    left[:] = 1
    for tyre in range(len(tracks.presses)):
        place, half = tracks.tyres[v, tyre], tracks.presses[tyre, 0]
        swerve = min(abs(place - tracks.tyres[min(v + 1, len(tracks.tyres) - 1), tyre]), 1.0)
        half, soft = half + 0.4 * swerve, 0.015 + cell_m + abs(place) * slant + 0.5 * swerve
        depth = (1 - tracks.presses[tyre, 1]) * min(2 * half / soft, 1.0)
        start, end = (
            int((place - half - soft - first_m) / cell_m),
            int((place + half + soft - first_m) / cell_m),
        )
        for u in range(max(start, 0), min(end + 1, left.size)):
            inside = min(max((half - abs(first_m + u * cell_m - place)) / soft + 0.5, 0.0), 1.0)
            left[u] *= np.float32(1 - depth * inside)


@helper
def _traffic(
    tracks: Tracks, v: int, first_m: float, cell_m: float, slant: float, noise: F32, traffic: F32
) -> None:
    """A row's traffic. What runs aslant across several of its widths in one row cannot show, and fades."""
    f, profile, bands, streaks = np.float32, tracks.traffic, noise[_BANDS], noise[_STREAKS]
    drifts, patches, ruts, crossing = noise[_DRIFTS], noise[_PATCHES], noise[_RUTS], tracks.crossing[v]
    for u in range(traffic.size):
        wander_m = f(0.16) * patches[u] + f(0.035) * drifts[u]
        step = (f(first_m + REACH_M) + f(u) * f(cell_m) + wander_m) * f(STEPS_PER_M)
        traffic[u] = profile[np.uint32(min(max(step, _ZERO), f(profile.size - 1)))]
    for u in range(traffic.size):
        aside_m = abs(f(first_m) + f(u) * f(cell_m))
        smear_m = aside_m * f(slant)
        # Lanes are a guess far from the car's own, and at a crossing there are none.
        churned = max(max(_ramp(smear_m, 0.3, 1.2), _ramp(aside_m, 4.0, 10.0)), f(0.85) * crossing)
        streaks[u] *= _ramp(smear_m, 0.09, 0.03) * (_ONE - churned)
        bands[u] *= _ramp(smear_m, 0.45, 0.15) * (_ONE - churned)
        mixed = min(f(0.72) + f(0.07) * drifts[u] + f(0.16) * crossing * ruts[u], f(0.97))
        left = _ONE - traffic[u] - churned * (mixed - traffic[u])
        traffic[u] = _ONE - min(left * max(_ONE + f(0.33) * patches[u], f(0.2)), _ONE)


@helper
def _beside_the_road(ground: Survey, v: int, depths: F32, noise: F32, rough: F32, out: F32) -> None:
    """A row's `AMOUNT` and `TONE` on sidewalks and verges. People have trodden the first, and kerbs show."""
    f, on_paving, on_grass = np.float32, depths[0], depths[1]
    drifts, clods, crumbs, steps, bands = (
        noise[_DRIFTS],
        noise[_CLODS],
        noise[_CRUMBS],
        noise[_STEPS],
        noise[_BANDS],
    )
    kinds, rise_m, amount, tone = ground.kinds[v], ground.rise_m[v], out[AMOUNT], out[TONE]
    for u in range(amount.size):
        grass = f(kinds[u] == GRASS)
        trodden = _ramp(drifts[u] + f(0.5) * bands[u], -0.6, 0.9) * (_ONE - grass)
        prints = _ramp(steps[u] + f(0.3) * crumbs[u] + f(1.1) * trodden, 1.9, 2.6)
        amount[u] = (
            (on_paving + grass * (on_grass - on_paving))
            * (_ONE - f(0.35) * trodden)
            * (_ONE - f(0.7) * prints)
        )
        tone[u] = _ONE - f(0.3) * prints - f(0.07) * trodden
    for u in range(amount.size):
        face = _ramp(rise_m[u] - f(0.014) * (clods[u] + crumbs[u]), _KERB_M + 0.02, _KERB_M - 0.02)
        bare = (
            face
            * f(kinds[u] != GRASS)
            * _ramp(drifts[u] + f(0.5) * clods[u] - f(0.45) * on_paving, -2.0, -0.8)
        )
        amount[u] = min(amount[u] * (_ONE + f(0.7) * rough[u]), f(1.6) + rough[u]) * (_ONE - bare)


@helper
def _bank(rise_m: F32, bank_m: np.float32, noise: F32, out: F32) -> None:
    """What the plough has thrown up along the kerb: dirty at its foot, and with a ragged, lighter crest."""
    f, tone, strength = np.float32, out[TONE], _ramp(bank_m, 0.03, 0.16)
    drifts, clods, chunks, patches = noise[_DRIFTS], noise[_CLODS], noise[_CHUNKS], noise[_PATCHES]
    for u in range(tone.size):
        crest = _ONE + f(0.2) * patches[u] + f(0.13) * drifts[u] + f(0.1) * clods[u] + f(0.06) * chunks[u]
        up = rise_m[u] / (bank_m * min(max(crest, f(0.3)), f(1.6)) + f(0.01))
        face = f(0.36) + f(0.74) * up + (f(0.15) - f(0.07) * up) * (chunks[u] + f(0.5) * clods[u])
        behind = tone[u] * (_ONE - f(0.22) * _ramp(up, 1.9, 1.0))
        tone[u] += strength * (behind + _ramp(up, 1.06, 0.94) * (face - behind) - tone[u])


@helper
def _on_the_road(
    verge_m: F32, traffic: F32, left: F32, depths: F32, noise: F32, rough: F32, slush: F32
) -> None:
    """A row's slush: what traffic and tyres have `left` of it, and the snow in the gutters."""
    f, depth, in_gutter, gutter_width = (
        np.float32,
        depths[2],
        min(depths[0], np.float32(2.2)),
        np.sqrt(depths[2]),
    )
    drifts, clods, crumbs, bands, streaks = (
        noise[_DRIFTS],
        noise[_CLODS],
        noise[_CRUMBS],
        noise[_BANDS],
        noise[_STREAKS],
    )
    for u in range(slush.size):
        uneven = max(_ONE + f(0.2) * drifts[u] + f(0.25) * bands[u], _ZERO)
        deep = depth * (_ONE - f(0.96) * traffic[u]) * uneven
        fine = _ONE + f(0.15) * streaks[u] + f(0.05) * clods[u] + f(0.09) * crumbs[u]
        slush[u] = min(deep, f(0.9) + f(0.15) * deep) * fine  # However deep it is, tyres show in it.
    for u in range(slush.size):
        gutter_m = max(gutter_width * (f(0.65) + f(0.17) * drifts[u] + f(0.07) * clods[u]), _ZERO) + f(0.05)
        gutter = max(_ONE - verge_m[u] / gutter_m, _ZERO)
        slush[u] = (slush[u] + gutter * in_gutter * (_ONE + rough[u])) * left[u]


@helper
def _join(ground: Survey, v: int, slush: F32, noise: F32, rough: F32, out: F32) -> None:
    """Put the road's slush into a row that holds the verges' snow, and fray and shade both."""
    f, amount, tone, relief = np.float32, out[AMOUNT], out[TONE], out[RELIEF]
    drifts, clods, crumbs, streaks = noise[_DRIFTS], noise[_CLODS], noise[_CRUMBS], noise[_STREAKS]
    kinds, off_road, inside, clear = ground.kinds[v], ground.off_road[v], ground.inside[v], ground.clear[v]
    for u in range(amount.size):
        beside, dirty = (
            _ramp(off_road[u], 0.3, 0.7),
            f(0.5) + f(0.3) * min(slush[u], f(1.3)) + f(0.025) * streaks[u],
        )
        amount[u] = slush[u] + beside * (amount[u] - slush[u])
        tone[u] = dirty + beside * (tone[u] - dirty)
    for u in range(amount.size):
        edge = _ramp(inside[u] + f(0.1) * clods[u] + f(0.06) * crumbs[u], 0.35, 0.8)
        amount[u] *= edge * _ramp(clear[u] + f(0.2) * rough[u], 0.15, 0.6)
    for u in range(amount.size):
        shading = _ONE + f(0.03) * drifts[u] + f(0.035) * (clods[u] + crumbs[u])
        tone[u] *= shading * (f(0.4) + f(0.6) * clear[u])
        relief[u] = (f(0.25) + f(0.6) * f(kinds[u] == GRASS)) * min(amount[u], _ONE)


@kernel
def _lay(ground: Survey, rows: Rows, tracks: Tracks, depths: F32, tile: F32, shift: float, out: F32) -> None:
    """`depths` are the amounts on paving, grass and road, and the banks' height. `shift` moves the tile."""
    f, (height, columns) = np.float32, ground.kinds.shape
    noise, lines = np.empty((_CHUNKS + 1, columns), np.float32), np.empty((4, columns), np.float32)
    left, traffic, rough, slush = lines[0], lines[1], lines[2], lines[3]
    for v in range(height):
        z, cell_m, down = rows.z[v], rows.cell_m[v], rows.down_m[v] + shift
        first_m, slant = -rows.u0 * cell_m - tracks.course[v], abs(rows.z[max(v - 1, 0)] - z) / z
        for plane, wide_m, along in (
            (_DRIFTS, 0.9, z / 3.5 + shift),
            (_CLODS, 0.17, down / 0.17),
            (_CRUMBS, 0.028, down / 0.035),
            (_STEPS, 0.15, down / 0.12 + 31),
            (_BANDS, 0.3, z / 9 + shift + 17),
            (_STREAKS, 0.045, z / 3.5 + shift),
            (_PATCHES, 2.2, z / 5 + shift + 43),
            (_RUTS, 9.0, down / 0.22 + 7),
            (_CHUNKS, 0.075, down / 0.17 + 23),
        ):
            lumps_in_row(tile, first_m / wide_m + shift, cell_m / wide_m, along, noise[plane])
        for u in range(columns):
            rough[u] = f(0.25) * noise[_DRIFTS, u] + f(0.22) * noise[_CLODS, u] + f(0.17) * noise[_CRUMBS, u]
        _pressed(tracks, v, first_m, cell_m, slant, left)
        _traffic(tracks, v, first_m, cell_m, slant, noise, traffic)
        _beside_the_road(ground, v, depths, noise, rough, out[v])
        _bank(ground.rise_m[v], depths[3], noise, out[v])
        _on_the_road(ground.verge_m[v], traffic, left, depths, noise, rough, slush)
        _join(ground, v, slush, noise, rough, out[v])


def snow_on_ground(scene: Scene, lying_mm: float, slush_mm: float, seed: int) -> F32:
    """The planes `AMOUNT`, `TONE` and `RELIEF` on a grid over the frame, as (rows, 4, columns)."""
    grid = grid_shape(scene.shape, _CELL_PX)
    maps, kinds = np.zeros((grid[0], 4, grid[1]), np.float32), kinds_of(scene, grid)
    if not (shown := np.flatnonzero(is_ground(kinds).any(axis=1))).size:
        return maps
    band = slice(max(int(shown[0]) - 2, 0), int(shown[-1]) + 3)
    camera, rng = scene.camera.scaled_to(grid, stated=scene.shape, squeezed=True), Rng("snow tracks", seed)
    rows = rows_of(camera, range(grid[0])[band])
    tracks = tracks_of(kinds[band] == ROAD, camera, rows.z.astype(np.float64), rng)
    ground = survey(kinds[band], rows, 2 * pixels_per_reference(grid))
    depths = [lying_mm / _COVERING_MM, lying_mm / _COVERING_GRASS_MM, slush_mm / _COVERING_SLUSH_MM]
    depths.append(_BANK_M * lying_mm * lying_mm / (lying_mm * lying_mm + _HALF_BANK_MM * _HALF_BANK_MM))
    _lay(ground, rows, tracks, np.array(depths, np.float32), lumps(), rng.uniform(0, 64), maps[band])
    return maps
