"""The specks of a mask that stand for snowflakes. Each is held against the ring of valid pixels around it.

Where a flake hides more than the share a of a pixel,
- that pixel has come at least a of the way to the flake's white, which is no darker than the snow that lies;
- it is brightened by at least a times as much as the flake's brightest pixel;
- it keeps at most 1 - a of the scene's detail.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from corruptions.audit.patches import DEPENDENT_PX
from corruptions.audit.reference import Reference
from corruptions.audit.regions import Window, components, dilated, eroded, without_specks
from corruptions.core.arrays import F32, F64, REFERENCE_HEIGHT, Mask

_RADIUS_REFERENCE_PX = 12  # Of the largest flake.
_WIDEST_SPECK_RADII = 8  # A streaked flake, or one whose mask is too wide, fits in a square of this side.
_MOST_SPECKS = 500
_FEWEST_PX = 20  # For a regression.
_SOFT_EDGE_PX = 3  # How far a flake fades out beyond its mask.
_TRIMMINGS = 3
_SURE_SHARE = 0.6  # Of the brightening that the stated opacity asks for.
_WHITE_PERCENTILE = 90  # Of the ground's light.
_BEHIND_PERCENTILE = 10  # Of the light around a speck. What lies behind it is hardly darker.
_PEAK_PX = 3  # The side of the square over which a flake's brightest light is taken.
_PEAK_OVER_SCATTER = 5.0
_LARGE_RADII = 0.4  # Only a flake this large is opaque enough that no peak in it can be the scene's.
_CLEAR_SLOPE = 0.2  # Where the ring has a steeper one, the speck is no island of the veil's mask.
_SLOPE_UNEVENNESS = 0.15  # The share by which the slope may differ between a speck's place and its ring.
_STANDARD_ERRORS = 3.0


def _radius_px(mask: Mask) -> int:
    return max(round(_RADIUS_REFERENCE_PX * mask.shape[0] / REFERENCE_HEIGHT), 2)


def narrow_parts(mask: Mask) -> Mask:
    """What may be flakes, on their own or at the edge of a veil's mask."""
    radius = _radius_px(mask)
    return mask & ~dilated(eroded(mask, radius), radius + 1)


def larger_than_flakes(pixels: Mask) -> Mask:
    """High in the frame a flake is darker than the veil behind it, as if a thing showed through."""
    return without_specks(pixels, np.pi * _radius_px(pixels) ** 2)


def specks_without_flakes(
    mask: Mask, light: F32, scene: Reference, opacity: float, near: Mask | None, snowy: Mask
) -> Mask:
    """The small parts of a mask that no flake of this opacity explains.

    The veil hides nothing that is `near`. What is `snowy` may have more detail than the scene had.
    """
    wrong, ground = np.zeros_like(mask), scene.at(1).ground[::4, ::4]
    white = np.percentile(light[::4, ::4][ground], _WHITE_PERCENTILE) if ground.any() else 0.0
    large_px = np.pi * (_LARGE_RADII * _radius_px(mask)) ** 2
    clear: list[tuple[_Speck, float, float]] = []
    for speck in _specks(mask, light, scene.light):
        if speck.too_dark(float(white), opacity):
            wrong[speck.window] |= speck.pixels
        elif (area_px := np.count_nonzero(speck.pixels)) >= _FEWEST_PX and (ring := speck.fit_ring()):
            shows = ring.slope - _STANDARD_ERRORS * ring.error > _CLEAR_SLOPE
            shows = shows and not snowy[speck.window].any()
            if shows:
                clear.append((speck, *speck.detail_kept(ring)))
            flake_or_nothing = shows or (near is not None and near[speck.window][speck.pixels].all())
            if flake_or_nothing and area_px > large_px and speck.misses_its_flake(ring, opacity):
                wrong[speck.window] |= speck.pixels
    if clear:  # One speck seldom has the texture to tell, so all are judged together.
        kept, error = np.array([measured for _, *measured in clear]).T
        least = np.average(kept, weights=error**-2) - _STANDARD_ERRORS * np.sum(error**-2) ** -0.5
        for speck, own, _ in clear if least > 1 - opacity else ():
            wrong[speck.window] |= speck.pixels & (own > 1 - opacity)
    return wrong


@dataclass(frozen=True)
class _Fit:
    """Some pixels' light as a plane plus a multiple of the scene's."""

    slope: float
    error: float
    scatter: float
    excess: F64  # Of the light over the fit, in the whole window.

    @classmethod
    def of(cls, light: F32, clean_light: F32, among: Mask) -> "_Fit":
        terms = np.dstack([clean_light, np.ones_like(light), *np.indices(light.shape)])
        known = terms[among]
        inverse = np.linalg.inv(known.T @ known + 1e-9 * np.eye(known.shape[1]))
        weights = inverse @ (known.T @ light[among])
        excess = light - terms @ weights
        scatter = max(float(excess[among].std()), 1e-4)
        return cls(weights[0], DEPENDENT_PX * scatter * np.sqrt(inverse[0, 0]), scatter, excess)


@dataclass(frozen=True)
class _Speck:
    """The maps cover its `window`."""

    window: Window
    pixels: Mask
    mask: Mask
    light: F32
    clean_light: F32

    def too_dark(self, white: float, opacity: float) -> bool:
        if self.mask.all():
            return False
        behind = np.percentile(self.light[~self.mask], _BEHIND_PERCENTILE)
        least = behind + _SURE_SHARE * opacity * (white - behind)
        return bool(behind < white and np.median(self.light[self.pixels]) < least)

    def fit_ring(self) -> _Fit | None:
        """Without the pixels that other flakes brighten."""
        ring = ~dilated(self.mask, _SOFT_EDGE_PX)
        if np.count_nonzero(ring) < 2 * _FEWEST_PX:
            return None
        fit = _Fit.of(self.light, self.clean_light, ring)
        for _ in range(_TRIMMINGS):
            fit = _Fit.of(self.light, self.clean_light, ring & (fit.excess < 2 * fit.scatter))
        return fit

    def misses_its_flake(self, ring: _Fit, opacity: float) -> bool:
        """Whether it is hardly brightened, though it holds or touches a flake that plainly is."""
        excess = cv2.blur(ring.excess, (_PEAK_PX, _PEAK_PX))
        peak = excess[dilated(self.pixels, _SOFT_EDGE_PX)].max()
        plain = peak > _PEAK_OVER_SCATTER * ring.scatter
        return bool(plain and np.median(excess[self.pixels]) < _SURE_SHARE * opacity * peak)

    def detail_kept(self, ring: _Fit) -> tuple[float, float]:
        """As a share of the ring's, and its standard error."""
        inside = _Fit.of(self.light, self.clean_light, self.pixels)
        error = np.hypot(inside.error * max(ring.scatter / inside.scatter, 1), ring.error / 2) / ring.slope
        return min(inside.slope / ring.slope, 1), float(np.hypot(error, _SLOPE_UNEVENNESS))


def _specks(mask: Mask, light: F32, clean_light: F32) -> Iterator[_Speck]:
    if not mask.any():
        return
    numbers, radius = components(mask)[0], _radius_px(mask)
    for number, box in enumerate(ndimage.find_objects(numbers, min(numbers.max(), _MOST_SPECKS)), 1):
        if max(side.stop - side.start for side in box) <= _WIDEST_SPECK_RADII * radius:
            rows, columns = (slice(max(side.start - radius, 0), side.stop + radius) for side in box)
            window = rows, columns
            yield _Speck(window, numbers[window] == number, mask[window], light[window], clean_light[window])
