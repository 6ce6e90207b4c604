"""Putting a sprite into a frame as the scene's camera would have recorded it."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from corruptions.assets.sprite import Sprite
from corruptions.core import classes
from corruptions.core.arrays import F32, U8, bounding_box
from corruptions.core.colour import LINEAR_OF_BYTE, encode
from corruptions.core.jit import kernel
from corruptions.core.ranks import quantile
from corruptions.core.seeding import Rng
from corruptions.effects.world.objects.exposure import Exposure
from corruptions.effects.world.objects.mattes import brightness, laid
from corruptions.effects.world.objects.occlusion import Slices, nearer_pixels
from corruptions.effects.world.objects.placement import Stand
from corruptions.imaging.filters import blur
from corruptions.scene.light import CLOUD_SHARE, Tint
from corruptions.scene.scene import Scene

# Ground under an object still gets light that has bounced, so it never goes quite black.
_LEAST_LIGHT = 0.04
# Houses and trees hide the low sky, so what an object hides overhead counts for more. In the sun it counts
# for less, since the scene's own shadows, which ours match, have lost some sky too.
_STREET_SKY, _SUNNY_SKY = 3.3, 1.6
_GRAIN_TILE = 256
# An unsharp mask of this sigma makes an edge overshoot by about this share of its amount.
_HALO_PX, _HALO_SHARE = 1.2, 0.13


@dataclass(frozen=True, kw_only=True)
class Look:
    """What the camera does to a sprite: light = black + white * colour, blurred, sharpened, plus grain."""

    white: Tint = (1.0, 1.0, 1.0)
    black: Tint = (0.0, 0.0, 0.0)
    blur_px: float = 0.0
    sharpening: float = 0.0
    grain: float = 0.0
    road: Tint = (0.0, 0.0, 0.0)  # At its feet, above black.
    road_likeness: float = 0.0
    # Of the ground's light.
    sun: Tint = (0.0, 0.0, 0.0)  # The sun's share where it shines.
    shaded_road: float = 0.0  # Ground this dark is out of the sun already.
    blocks_sun: bool = False  # If not, the sprite's cast shadow is that of a bright patch of sky,
    cloud_share: float = 0.0  # which gives this share of the sky's light.
    sky_gain: float = 1.0

    @classmethod
    def of(cls, scene: Scene, exposure: Exposure, road_likeness: float) -> "Look":
        daylight, sensor = scene.light, scene.sensor
        red, green, blue = (daylight.sunny * (1 - left) for left in daylight.shadow)
        return cls(
            white=exposure.white,
            black=daylight.black,
            blur_px=sensor.blur_px,
            sharpening=sensor.sharpening,
            grain=sensor.noise,
            road=exposure.road,
            road_likeness=road_likeness,
            sun=(red, green, blue),
            shaded_road=daylight.shaded_road * daylight.sunny,
            blocks_sun=exposure.in_sun > 0,
            cloud_share=CLOUD_SHARE * (1 - daylight.sunny * (exposure.in_sun > 0)),
            sky_gain=_STREET_SKY + (_SUNNY_SKY - _STREET_SKY) * exposure.in_sun,
        )

    @classmethod
    def as_painted(cls, scene: Scene, exposure: Exposure, road_likeness: float) -> "Look":
        """For an inpainted object in its own scene, which has been through the camera already."""
        red, green, blue = (
            road + black for road, black in zip(exposure.road, scene.sensor.black, strict=True)
        )
        return cls(road=(red, green, blue), road_likeness=road_likeness)


@cache
def _grain_tile() -> F32:
    """RGB noise of about unit deviation. Demosaicing spreads a sensor's noise over neighbouring pixels."""
    white = (Rng("grain").randoms(_GRAIN_TILE, _GRAIN_TILE, 4) - 0.5).astype(np.float32)
    spread = blur(white, 0.7) * np.float32(8.5)
    return np.float32(0.87) * spread[..., 3:] + np.float32(0.5) * spread[..., :3]


def _grain(seed: int, look: Look) -> F32:
    return np.roll(_grain_tile(), divmod(seed, _GRAIN_TILE), (0, 1)) * np.float32(look.grain)


@kernel
def _darken(
    image: U8,
    labels: U8,
    shade: F32,
    corner: tuple[int, int],
    sun: F32,
    sky: F32,
    grain: F32,
    colours: F32,
    levels: F32,
) -> None:
    """Shade the ground. A pixel can lose only as much sun as it has, so shadows do not stack."""
    black, sun_shares = colours[0], colours[1]
    shaded, blocks_sun, cloud, sky_gain, strength = levels[0], levels[1], levels[2], levels[3], levels[4]
    zero, one, last = np.float32(0), np.float32(1), image.shape[1] - 1
    greens, cells = np.empty(last + 1, np.uint8), np.empty(last + 1, np.int64)
    for x in range(last + 1):
        cells[x] = x * shade.shape[1] // (last + 1)
    for v in range(sun.shape[0]):
        y = corner[1] + v
        row, kinds, cell = image[y], labels[y], y * len(shade) // len(image)
        above, below = shade[max(cell - 1, 0)], shade[min(cell + 1, len(shade) - 1)]
        for x in range(max(corner[0] - 2, 0), min(corner[0] + sun.shape[1] + 2, last + 1)):
            greens[x] = row[x, 1]
        for u in range(sun.shape[1]):
            x = corner[0] + u
            if sun[v, u] + sky[v, u] < 0.008 or not (
                kinds[x] <= classes.SIDEWALK or kinds[x] == classes.TERRAIN
            ):
                continue
            around = LINEAR_OF_BYTE[greens[max(x - 2, 0)]] + LINEAR_OF_BYTE[greens[min(x + 2, last)]]
            around = max(
                (around + LINEAR_OF_BYTE[greens[x]]) * np.float32(1 / 3) - black[1], np.float32(1e-4)
            )
            # The pixel's own level finds a shadow's edge, and the coarse map tells paint in shade from sun.
            column = cells[x]
            in_shade = min(above[column], shade[cell, column], below[column])
            sunlit = min(max(one - shaded / around, zero) / max(sun_shares[1], np.float32(1e-3)), one)
            sunlit *= min(np.float32(4) * (one - in_shade), one)
            dimmed = sky[v, u] * sky_gain / (one + (sky_gain - one) * sky[v, u])
            dimmed += cloud * (sun[v, u] - dimmed)
            for c in range(3):
                part = sunlit * sun_shares[c]
                lost = part * blocks_sun * sun[v, u] + (one - part) * dimmed
                lost = min(lost, np.float32(1 - _LEAST_LIGHT)) * strength
                light = LINEAR_OF_BYTE[row[x, c]]
                # Darkening calms the picture's grain, which in a real shadow is as strong as anywhere.
                byte = encode(light - max(light - black[c], zero) * lost)
                if lost > 0.1:
                    noise = np.sqrt(lost) * grain[y % _GRAIN_TILE, x % _GRAIN_TILE, c] + np.float32(0.5)
                    byte = np.uint8(min(max(byte + noise, 0.0), 255.0))
                row[x, c] = byte


@kernel
def _paint(image: U8, corner: tuple[int, int], layers: F32, shown: F32, grain: F32, colours: F32) -> None:
    """Lay premultiplied RGBA over the frame."""
    black, white = colours[0], colours[1]
    for v in range(shown.shape[0]):
        row, noise = image[corner[1] + v, corner[0] :], grain[v % _GRAIN_TILE]
        for u in range(shown.shape[1]):
            cover = layers[v, u, 3] * shown[v, u]
            if abs(cover) < 0.002:
                continue
            for c in range(3):
                behind = LINEAR_OF_BYTE[row[u, c]]
                light = behind + cover * (black[c] - behind) + shown[v, u] * white[c] * layers[v, u, c]
                byte = encode(light) + cover * noise[u % _GRAIN_TILE, c] + np.float32(0.5)
                row[u, c] = np.uint8(min(max(byte, 0.0), 255.0))


def _dusted(layers: F32, look: Look, *, markings: bool) -> F32:
    """The colour of premultiplied RGBA under dust that makes its lit parts like the road.

    A photograph's markings cannot be told from its shading, so both keep the root of their contrast.
    """
    colour, alpha = layers[..., :3], layers[..., 3]
    levels = brightness(colour) / np.maximum(alpha, np.float32(1e-3))
    usual = max(quantile(levels[alpha >= 0.5 * alpha.max()], 0.65), 1e-4)
    road = np.array(look.road, np.float32) / np.array(look.white, np.float32)
    shading = np.maximum(levels, 0) / np.float32(usual)
    dust = (alpha * (np.sqrt(shading) if markings else shading))[..., None] * road
    return np.asarray(colour + np.float32(look.road_likeness) * (dust - colour), np.float32)


def cast_shadow(image: U8, scene: Scene, sprite: Sprite, look: Look, *, strength: float, seed: int) -> None:
    """Darken the road, sidewalk and terrain of `image` in place."""
    sun, sky = (np.require(layer, np.float32, ["C", "W"]) for layer in (sprite.sun_hidden, sprite.sky_hidden))
    colours = np.array([look.black, look.sun], np.float32)
    levels = np.array(
        [look.shaded_road, look.blocks_sun, look.cloud_share, look.sky_gain, strength], np.float32
    )
    corner = sprite.left, sprite.top
    _darken(image, scene.labels, scene.light.shade, corner, sun, sky, _grain(seed, look), colours, levels)


def paint(
    image: U8, scene: Scene, sprite: Sprite, stand: Stand, look: Look, *, opacity: float, seed: int
) -> tuple[Slices, F32]:
    """Paint the object into `image`, behind what is nearer. Returns where, and its coverage there."""
    if (box := bounding_box(sprite.alpha > 0)) is None:
        return np.s_[:0, :0], np.zeros((0, 0), np.float32)
    halo = look.sharpening / _HALO_SHARE if look.sharpening > 0.02 else 0.0
    reach = int(3 * (look.blur_px + _HALO_PX * bool(halo))) + 1
    left, top = sprite.left + box[0], sprite.top + box[1]
    window = np.s_[
        max(top - reach, 0) : min(top + box[3] + reach, scene.shape[0]),
        max(left - reach, 0) : min(left + box[2] + reach, scene.shape[1]),
    ]
    part, corner = (
        np.s_[box[1] : box[1] + box[3], box[0] : box[0] + box[2]],
        (window[1].start, window[0].start),
    )
    layers = np.concatenate([sprite.colour[part], sprite.alpha[part][..., None]], axis=2)
    if look.road_likeness:
        layers[..., :3] = _dusted(layers, look, markings=not sprite.dusted)
    nearer = nearer_pixels(scene, window, stand)
    layers = laid(layers, left - corner[0], top - corner[1], (nearer.shape[0], nearer.shape[1]))
    if look.blur_px > sprite.blur_px:
        layers = blur(layers, math.sqrt(look.blur_px * look.blur_px - sprite.blur_px * sprite.blur_px))
    shown = np.full(nearer.shape, opacity, np.float32)
    if nearer.any():
        # The edge is softened on the object's side alone, so that the nearer thing keeps all its pixels.
        shown *= ~nearer * (1 - blur(nearer.astype(np.float32), look.blur_px))
    # A thing that is nowhere a pixel thick still shows, and its outline is where it has half its peak.
    cover = layers[..., 3] * shown / min(layers[..., 3].max() * np.float32(1.001), np.float32(1))
    if halo:
        layers += np.float32(halo) * (layers - blur(layers, _HALO_PX))
    _paint(image, corner, layers, shown, _grain(seed, look), np.array([look.black, look.white], np.float32))
    return window, cover
