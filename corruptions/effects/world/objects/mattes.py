"""Photographs of objects, made ready to stand in another light and at another size."""

import math
from dataclasses import dataclass, replace

import numpy as np

from corruptions.assets.bank import OPAQUE, CutOut
from corruptions.core.arrays import F32, U8, bounding_box
from corruptions.core.colour import luminance, to_linear
from corruptions.core.jit import kernel
from corruptions.core.ranks import quantile
from corruptions.effects.world.objects.placement import Body, Stand
from corruptions.effects.world.objects.silhouettes import Solid, ground_shadows
from corruptions.imaging.filters import blur, resize, resize_nearest
from corruptions.render.sprite import Sprite
from corruptions.scene.light import Light
from corruptions.scene.scene import Scene

# Clear pixels around an object, so that blurring it does not reach the border.
MARGIN = 4
# A picture is kept at up to twice the rows that level 3 shows of it in a Cityscapes frame.
_MAX_ROWS, _MAX_COLUMNS = 900, 2400

# Photographs are developed for punch, and a driving camera's frames are not.
_SATURATION, _TOE = 0.92, 0.008
_SHADOW_LEVEL = 0.35
# The luminance that a photograph's lightest parts are moved halfway towards.
_USUAL_HIGHLIGHT = 0.65
# Little in a street is purple, so that much of it is taken for the old camera's cast.
_MAX_MAGENTA = 1.18


@dataclass(frozen=True, eq=False)
class Matte:
    """An object cropped to its opaque box. `colour` is reflectance, and is also set where alpha is 0."""

    colour: F32
    alpha: F32

    def mirrored(self) -> "Matte":
        return Matte(self.colour[:, ::-1], self.alpha[:, ::-1])


def brightness(light: F32) -> F32:
    return luminance(light[..., 0], light[..., 1], light[..., 2])


def _padded(layer: F32, margin: int) -> F32:
    return np.pad(layer, [(margin, margin)] * 2 + [(0, 0)] * (layer.ndim - 2))


def _ramp(values: F32, low: float, high: float) -> F32:
    return np.clip((values - np.float32(low)) * np.float32(1 / (high - low)), 0, 1)


def kept_shape(rows: int, columns: int) -> tuple[int, int]:
    """The size that `cleaned` gives an object of this size."""
    scale = min(_MAX_ROWS / rows, _MAX_COLUMNS / columns, 1.0)
    return max(round(rows * scale), 1), max(round(columns * scale), 1)


def cleaned(rgba: U8, rim_px: float = 1.0) -> Matte:
    """Crop a cut-out, and repaint its rim, which has its old background's colour, from farther in."""
    box = bounding_box(rgba[..., 3] >= OPAQUE)
    assert box is not None
    left, top, width, height = box
    rgba = resize_nearest(rgba[top : top + height, left : left + width], kept_shape(height, width))
    colour, alpha = to_linear(rgba[..., :3]), rgba[..., 3] * np.float32(1 / 255)
    inside = _ramp(blur(_padded(alpha, 1), rim_px)[1:-1, 1:-1], 0.8, 0.98) * alpha
    # What is too thin to have an inside keeps its own colour.
    weight = (inside + np.float32(0.02) * alpha)[..., None]
    spread = blur(np.concatenate([colour * weight, weight], axis=2), 1.2 * rim_px)
    around = spread[..., :3] / np.maximum(spread[..., 3:], np.float32(1e-9))
    return Matte(np.asarray(around + (colour - around) * inside[..., None], np.float32), alpha)


def _white_balance(body: F32) -> F32:
    """Gains against a photograph's cast: by its purple, or by its lightest parts if nearly grey."""
    levels = brightness(body)
    lightest = [quantile(channel, 0.5) + 1e-4 for channel in body[levels >= quantile(levels, 0.85)].T]
    purple = quantile(np.minimum(body[:, 0], body[:, 2]) / (body[:, 1] + np.float32(0.003)), 0.85)
    if purple < 1.1 and min(lightest) > 0.65 * max(lightest) and max(lightest) > 0.5:
        return np.array([math.sqrt(sorted(lightest)[1] / value) for value in lightest], np.float32)
    green = math.sqrt(min(max(purple, 1.0), _MAX_MAGENTA))
    return np.array([1 / green, green, 1 / green], np.float32)


@kernel
def _developed(colour: F32) -> F32:
    """Calm the colours, and most of all the blue that a clear sky left in the shadows."""
    out, one = np.empty_like(colour), np.float32(1)
    for v in range(colour.shape[0]):
        for u in range(colour.shape[1]):
            red, green, blue = colour[v, u, 0], colour[v, u, 1], colour[v, u, 2]
            grey = luminance(red, green, blue)
            dark = max(one - grey * np.float32(1 / _SHADOW_LEVEL), np.float32(0))
            excess = min(max(blue - green, np.float32(0)), np.float32(0.7) * grey)
            blue -= dark * excess
            red -= dark * min(max(red - green, np.float32(0)), excess) * np.float32(0.6)
            for channel, value in enumerate((red, green, blue)):
                out[v, u, channel] = grey + (value - grey) * np.float32(_SATURATION) + np.float32(_TOE)
    return out


def as_reflectance(matte: Matte) -> Matte:
    """Take out part of a photograph's own exposure, haze and colour cast. All of it would make it grey."""
    step = max(matte.alpha.shape[0] // 64, 1)
    body = matte.colour[::step, ::step][matte.alpha[::step, ::step] >= 0.5]
    highlight = max(quantile(brightness(body), 0.98, _USUAL_HIGHLIGHT), 0.01)
    haze = np.array([min(0.7 * quantile(channel, 0.01), 0.03) for channel in body.T], np.float32)
    gains = _white_balance(body) * np.float32(min(math.sqrt(_USUAL_HIGHLIGHT / highlight), 1.35))
    colour = np.maximum(matte.colour - haze, np.float32(0)) * gains
    return replace(matte, colour=_developed(colour))


def sharpened(colour: F32, sigma: float, amount: float) -> F32:
    """An unsharp mask, kept from leaving black halos."""
    return np.maximum(colour + np.float32(amount) * (colour - blur(colour, sigma)), np.float32(0.5) * colour)


def _scaled(matte: Matte, shape: tuple[int, int]) -> tuple[F32, F32]:
    """Straight colour and alpha at a size. Enlarging keeps the outline smooth and crisp."""
    colour, alpha = matte.colour, matte.alpha
    enlargement = shape[0] / alpha.shape[0]
    if enlargement <= 1:
        small = resize(alpha, shape)
        colour = resize(colour * alpha[..., None], shape)
        colour /= np.maximum(small, np.float32(1e-6))[..., None]
        return colour, small
    colour = sharpened(colour, 0.7, min(0.9 * enlargement, 1.7))  # By what resampling is about to lose.
    half = 0.5 / min(enlargement, 2.0)
    return resize(colour, shape), _ramp(resize(blur(alpha, 0.55), shape), 0.5 - half, 0.5 + half)


def _shading(solid: Solid, light: Light) -> F32:
    """The light on an inflated silhouette. It is kept gentle, since a photograph has shading of its own."""
    right, up = solid.normals()
    ahead = -np.sqrt(np.maximum(1 - right * right - up * up, np.float32(0)))
    x, y, z = light.towards_sun
    facing = right * x + up * y + ahead * z
    sun = np.clip(0.55 + 0.8 * facing, 0.17, 1.25) * light.sun_at(solid.x_m, solid.heights_m(), solid.z_m)
    # Low parts see less sky, and the dark road gives little back.
    sky = (0.74 + 0.42 * up) * (0.64 + 0.36 * _ramp(solid.heights_m(), 0.0, min(0.5 * solid.height_m, 0.7)))
    sun_tint, sky_tint = np.array(light.tints, np.float32)
    sun, sky = (
        np.float32(share) * part for share, part in ((light.sun_share, sun), (1 - light.sun_share, sky))
    )
    return np.asarray(sun[..., None] * sun_tint + sky[..., None] * sky_tint, np.float32)


@kernel
def _put_lit(out: F32, colour: F32, alpha: F32, shading: F32, left: int, top: int) -> None:
    for v in range(max(-top, 0), min(alpha.shape[0], out.shape[0] - top)):
        for u in range(max(-left, 0), min(alpha.shape[1], out.shape[1] - left)):
            for c in range(3):
                out[top + v, left + u, c] = colour[v, u, c] * shading[v, u, c] * alpha[v, u]


def laid(layer: F32, left: int, top: int, shape: tuple[int, int]) -> F32:
    """A layer of this shape with `layer` at (left, top), and 0 elsewhere."""
    out = np.zeros((*shape, *layer.shape[2:]), np.float32)
    part = layer[max(-top, 0) : max(shape[0] - top, 0), max(-left, 0) : max(shape[1] - left, 0)]
    out[max(top, 0) :, max(left, 0) :][: part.shape[0], : part.shape[1]] = part
    return out


def _patch(
    boxes: list[tuple[int, int, int, int]], frame: tuple[int, int]
) -> tuple[int, int, tuple[int, int]]:
    """The left, top and shape of the part of a frame that holds some (left, top, right, bottom) boxes."""
    left, top = (max(min(box[i] for box in boxes) - MARGIN, 0) for i in (0, 1))
    right, bottom = (min(max(box[i] for box in boxes) + MARGIN, frame[3 - i]) for i in (2, 3))
    return left, top, (max(bottom - top, 0), max(right - left, 0))


def matte_sprite(matte: Matte, body: Body, stand: Stand, light: Light, frame: tuple[int, int]) -> Sprite:
    """A picture upright with its lowest row at the feet, and the shadows of its inflated shape."""
    height_px = stand.camera.fy * body.height_m / stand.z_m
    width_px = height_px * matte.alpha.shape[1] / matte.alpha.shape[0] * stand.camera.fx / stand.camera.fy
    size = (min(max(round(height_px), 1), 2 * frame[0]), min(max(round(width_px), 1), 2 * frame[1]))
    colour, alpha = _scaled(matte, size)
    left, top = round(stand.u - (size[1] - 1) / 2), round(stand.v) + 1 - size[0]
    solid = Solid(alpha, left, top, stand, body.depth_m)
    shadows = ground_shadows(solid, light)
    x, y, shape = _patch([(left, top, left + size[1], top + size[0]), shadows.box()], frame)
    lit = np.zeros((*shape, 3), np.float32)
    _put_lit(lit, colour, alpha, resize(_shading(solid, light), size), left - x, top - y)
    sun_hidden, sky_hidden = shadows.seen(x, y, shape)
    contact, contact_left, contact_top = solid.contact()
    contact = laid(contact, contact_left - x, contact_top - y, shape)
    return Sprite(
        left=x,
        top=y,
        colour=lit,
        alpha=laid(alpha, left - x, top - y, shape),
        sun_hidden=np.maximum(sun_hidden, contact),
        sky_hidden=sky_hidden + contact * (1 - sky_hidden),
    )


def painted_foot(cut_out: CutOut, frame: tuple[int, int]) -> tuple[float, float, float]:
    """An inpainted object's foot (u, v) and height, in the pixels of its scene at this frame size."""
    place = cut_out.entry.inpainting
    assert place is not None
    down, across = frame[0] / place.frame_shape[0], frame[1] / place.frame_shape[1]
    left, top, width, height = cut_out.opaque_xywh
    u, v = place.left_top[0] + left + width / 2, place.left_top[1] + top + height
    return u * across - 0.5, v * down - 1, height * down


def painted_sprite(cut_out: CutOut, height_m: float, stand: Stand, scene: Scene) -> Sprite:
    """An inpainted object and its own shadow, scaled about its feet. Its colour is already the scene's."""
    place, frame = cut_out.entry.inpainting, scene.shape
    assert place is not None
    foot_u, foot_v, _ = painted_foot(cut_out, place.frame_shape)
    down = min(stand.camera.fy * height_m / stand.z_m, 2 * frame[0]) / cut_out.opaque_xywh[3]
    across = down * frame[1] / frame[0] * place.frame_shape[0] / place.frame_shape[1]

    def moved(left: int, top: int, width: int, height: int) -> tuple[int, int, int, int]:
        u = round(stand.u + 0.5 + (left - foot_u - 0.5) * across)
        v = round(stand.v + 1 + (top - foot_v - 1) * down)
        return u, v, u + max(round(width * across), 1), v + max(round(height * down), 1)

    rgba = cut_out.rgba()
    boxes = [moved(*place.left_top, rgba.shape[1], rgba.shape[0]), moved(*place.shadow_xywh)]
    x, y, shape = _patch(boxes, frame)

    def stretched(layer: F32, box: tuple[int, int, int, int]) -> F32:
        return laid(resize(layer, (box[3] - box[1], box[2] - box[0])), box[0] - x, box[1] - y, shape)

    alpha, gain = rgba[..., 3] * np.float32(1 / 255), cut_out.shadow_gain()
    hidden = np.zeros(shape, np.float32) if gain is None else stretched(1 - gain, boxes[1])
    return Sprite(
        left=x,
        top=y,
        colour=stretched(scene.clean.sensor.light_in(rgba[..., :3]) * alpha[..., None], boxes[0]),
        alpha=stretched(alpha, boxes[0]),
        sun_hidden=hidden,
        sky_hidden=hidden,
        is_recorded=True,
    )
