"""Putting sprites and their shadows into the light of a frame, before the scene's camera records it."""

from dataclasses import dataclass, replace

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, U8, bounding_box
from corruptions.core.jit import kernel
from corruptions.core.ranks import quantile
from corruptions.effects.world.objects.exposure import Exposure
from corruptions.effects.world.objects.mattes import brightness, laid
from corruptions.effects.world.objects.occlusion import depth_by_column, nearer_pixels, new_ground_height_m
from corruptions.effects.world.objects.placement import Body, Stand
from corruptions.imaging.filters import blur
from corruptions.render.sprite import Sprite
from corruptions.render.window import Window, union
from corruptions.scene.camera import Camera
from corruptions.scene.light import CLOUD_SHARE
from corruptions.scene.scene import Scene
from corruptions.sensor.film import GRAIN, Film
from corruptions.sensor.fringes import add_fringes

# Ground under an object still gets light that has bounced, so it never goes quite black.
_LEAST_LIGHT = 0.04
# Houses and trees hide the low sky, so what an object hides overhead counts for more. In the sun it counts
# for less, since the scene's own shadows, which ours match, have lost some sky too.
_STREET_SKY, _SUNNY_SKY = 3.3, 1.15
_FAINTEST_SHADOW, _FAINTEST_COVER = 0.008, 0.002  # Less changes no byte.
_FRINGE_REACH = 6.0  # A pixel has the full fringes from about one part in this of cover.
# Lit road all round a shadow as small as an object's scatters into it, and gives back this share of its loss.
_SHADOW_FILL = 0.04
_RAGGEDNESS = np.float32(3)
# A lens scatters some light widely. So the road veils a small dark thing beyond the frame's black level,
_VEIL_SHARE = 0.028
# and what burns out glows: this share of its light above white spreads over this sigma.
_BLOOM_SHARE, _BLOOM_PX = 0.3, 1.8
_BLOOM_REACH_PX = 5
_SPILL_SHARE = 0.3  # It also spills into the other channels, so that a colour burns out to white.
_ONE, _ZERO = np.float32(1), np.float32(0)


@dataclass(frozen=True, kw_only=True, eq=False)
class Figure:
    """One object of a frame, ready to be composited."""

    sprite: Sprite
    stand: Stand
    body: Body
    exposure: Exposure


@dataclass(frozen=True, kw_only=True, eq=False)
class Shown:
    """What shows of a figure, in a window of the frame."""

    window: Window
    cover: F32
    depth_m: F32  # For each column.


@kernel
def _darken(
    light: F32,
    corner: tuple[int, int],
    place: tuple[int, int],
    sun: F32,
    sky: F32,
    surfaces: U8,
    labels: U8,
    shade: F32,
    colours: F32,
    levels: F32,
) -> None:
    """Shade the ground. A pixel can lose only as much sun as it has, so shadows do not stack.

    `sun` and `sky` begin at the (column, row) `corner` of the light, which is `place` in the frame.
    """
    shaded, blocks_sun, cloud, sky_gain, strength = levels[0], levels[1], levels[2], levels[3], levels[4]
    sun_shares, no_light = colours[0], colours[1]
    last = light.shape[2] - 1
    cells = np.empty(sun.shape[1], np.int64)
    for u in range(cells.size):
        cells[u] = (place[0] + u) * shade.shape[1] // labels.shape[1]
    for v in range(sun.shape[0]):
        row, y = light[corner[1] + v], place[1] + v
        greens, cell = row[1].copy(), y * len(shade) // len(labels)
        above, below = shade[max(cell - 1, 0)], shade[min(cell + 1, len(shade) - 1)]
        for u in range(sun.shape[1]):
            x, kind = corner[0] + u, surfaces[y, place[0] + u]
            is_ground = kind <= classes.SIDEWALK or kind == classes.TERRAIN
            if sun[v, u] + sky[v, u] < _FAINTEST_SHADOW or not is_ground:
                continue
            around = (greens[max(x - 2, 0)] + greens[x] + greens[min(x + 2, last)]) * np.float32(1 / 3)
            around = max(around, np.float32(1e-4))
            # Stones that stand proud are the brighter ones, and the last to lose the sun: edges are ragged.
            proud = min(max(_RAGGEDNESS * (greens[x] / around - _ONE), -_ONE), _ONE)
            hidden = sun[v, u] - blocks_sun * proud * sun[v, u] * (_ONE - sun[v, u])
            in_shade = min(above[cells[u]], shade[cell, cells[u]], below[cells[u]])
            if kind == labels[y, place[0] + u]:
                # The pixel's own level finds a shadow's edge, and the map tells paint in shade from sun.
                sunlit = max(_ONE - shaded / around, _ZERO)
                sunlit = min(sunlit / max(sun_shares[1], np.float32(1e-3)), _ONE)
                sunlit *= min(np.float32(4) * (_ONE - in_shade), _ONE)
            else:  # New ground is not as bright as asphalt, so only the map can tell.
                sunlit = _ONE - in_shade
            dimmed = sky[v, u] * sky_gain / (_ONE + (sky_gain - _ONE) * sky[v, u])
            dimmed += cloud * (sun[v, u] - dimmed)
            for c in range(3):
                part = sunlit * sun_shares[c]
                lost = part * blocks_sun * hidden + (_ONE - part) * dimmed
                kept = _ONE - min(lost, np.float32(1 - _LEAST_LIGHT)) * strength
                row[c, x] = no_light[c] + (row[c, x] - no_light[c]) * kept
                if c == 1:
                    row[GRAIN, x] *= kept * kept


@kernel
def _paint(light: F32, corner: tuple[int, int], layers: F32, shown: F32, own_noise: F32) -> None:
    """Lay premultiplied RGBA over the light. `own_noise` is its variance per light, and its noise floor."""
    for v in range(shown.shape[0]):
        row = light[corner[1] + v]
        for u in range(shown.shape[1]):
            x, cover = corner[0] + u, layers[v, u, 3] * shown[v, u]
            if abs(cover) + abs(layers[v, u, 1] * shown[v, u]) < _FAINTEST_COVER:
                continue
            for c in range(3):
                row[c, x] += shown[v, u] * layers[v, u, c] - cover * row[c, x]
            brought = own_noise[0] * (max(row[1, x], _ZERO) + own_noise[1])
            row[GRAIN, x] = (_ONE - cover) * (_ONE - cover) * row[GRAIN, x] + cover * cover * brought


@kernel
def _expose(layers: F32, white: F32, veil: F32) -> None:
    """Take premultiplied RGBA from the neutral light to the scene's, in place."""
    for v in range(layers.shape[0]):
        for u in range(layers.shape[1]):
            for c in range(3):
                layers[v, u, c] = layers[v, u, c] * white[c] + layers[v, u, 3] * veil[c]


def _dust(layers: F32, road: F32, likeness: float, *, markings: bool) -> None:
    """Cover premultiplied RGBA with dust that makes its lit parts like the road.

    A photograph's markings cannot be told from its shading, so both keep the root of their contrast.
    """
    colour, alpha = layers[..., :3], layers[..., 3]
    levels = brightness(colour) / np.maximum(alpha, np.float32(1e-3))
    usual = max(quantile(levels[alpha >= 0.5 * alpha.max()], 0.65), 1e-5)
    shading = np.maximum(levels, 0) / np.float32(usual)
    dust = alpha * (np.sqrt(shading) if markings else shading)
    for c in range(3):  # Broadcasting along so short an axis is slow.
        colour[..., c] += np.float32(likeness) * (dust * road[c] - colour[..., c])


def _bloomed(layers: F32) -> F32:
    """Premultiplied RGBA, whose highlights spill past its outline."""
    if (box := bounding_box(layers[..., 1] > 1)) is not None:
        colour = layers[Window(*box).grown(_BLOOM_REACH_PX, layers.shape).slices][..., :3]
        excess = np.maximum(colour - _ONE, _ZERO)
        glow = blur(excess, _BLOOM_PX)
        colour += np.float32(_BLOOM_SHARE) * (glow - excess) + np.float32(_SPILL_SHARE) * glow[..., 1:2]
    return layers


def _raised(shadow: F32, top: int, camera: Camera, height_m: float) -> F32:
    """A shadow on the road, whose first row is `top`, as it shows on level ground of this height."""
    below_horizon = top + np.arange(len(shadow)) - camera.horizon_v
    on_road = below_horizon * (camera.height_m / max(camera.height_m - height_m, 0.1))
    rows = np.rint(on_road + camera.horizon_v - top).astype(np.int64)
    inside = (rows >= 0) & (rows < len(shadow))
    return shadow.take(rows, axis=0, mode="clip") * inside[:, None]


def _patch(sprite: Sprite) -> Window:
    return Window(sprite.left, sprite.top, sprite.alpha.shape[1], sprite.alpha.shape[0])


class Plate:
    """The light of the part of a frame that some figures and their shadows fall on."""

    def __init__(self, scene: Scene, figures: list[Figure]) -> None:
        self._scene, self._film = scene, scene.film()
        patches = [patch for figure in figures if (patch := _patch(figure.sprite))]
        self._window = union(patches).grown(max(scene.sensor.reach_px, _BLOOM_REACH_PX), scene.shape)
        self._light = self._film.read(self._window.slices)

    def _corner(self, window: Window) -> tuple[int, int]:
        return window.left - self._window.left, window.top - self._window.top

    def cast_shadow(self, figure: Figure, strength: float) -> None:
        """Darken the road, sidewalk and terrain."""
        scene, sprite, in_sun = self._scene, figure.sprite, figure.exposure.in_sun
        daylight = scene.light
        sun, sky = (np.require(x, np.float32, ["C", "W"]) for x in (sprite.sun_hidden, sprite.sky_hidden))
        if height_m := new_ground_height_m(scene, figure.stand):
            sun, sky = (_raised(layer, sprite.top, scene.camera, height_m) for layer in (sun, sky))
            strength *= min(max(2 * (1 - height_m / figure.body.height_m), 0.0), 1.0)  # Little sticks out.
        sun_shares = [daylight.sunny * (1 - left) for left in daylight.shadow]
        # Out of the sun, the sprite's cast shadow is that of a bright patch of sky.
        cloud_share = CLOUD_SHARE * (1 - daylight.sunny * (in_sun > 0))
        sky_gain = _STREET_SKY + (_SUNNY_SKY - _STREET_SKY) * in_sun
        no_light = [0.0] * 3
        if sprite.is_recorded:  # Its shadow is a share of what the picture showed, black level and all.
            no_light = scene.sensor.light_of(np.zeros(3, np.float32)).tolist()
            sun_shares, cloud_share, sky_gain = [0.0] * 3, 0.0, 1.0
        else:
            strength *= 1 - _SHADOW_FILL * in_sun
        levels = [daylight.shaded_road * daylight.sunny, in_sun > 0, cloud_share, sky_gain, strength]
        _darken(
            self._light,
            self._corner(_patch(sprite)),
            (sprite.left, sprite.top),
            sun,
            sky,
            scene.surfaces,
            scene.clean.labels,
            daylight.shade,
            np.array([sun_shares, no_light], np.float32),
            np.array(levels, np.float32),
        )

    def paint(self, figure: Figure, *, opacity: float, road_likeness: float) -> Shown | None:
        """Paint the figure behind what is nearer, as the scene's lens draws it, unless it is out of view."""
        scene, sprite, sensor = self._scene, figure.sprite, self._scene.sensor
        if (box := bounding_box(sprite.alpha > 0)) is None:
            return None
        body = Window(*box)
        layers = np.concatenate([sprite.colour[body.slices], sprite.alpha[body.slices][..., None]], axis=2)
        if sprite.is_recorded:
            own_noise = sensor.variance_per_light, sensor.noise_floor
            sensor = replace(sensor, sharpening=0.0, fringing=0.0)
        else:
            own_noise = 0.0, 0.0
            white, road = np.array([figure.exposure.white, figure.exposure.road], np.float32)
            _expose(layers, white, np.float32(_VEIL_SHARE) * road)
        if road_likeness:
            dust = np.array(figure.exposure.road, np.float32)
            _dust(layers, dust, road_likeness, markings=not sprite.dusted)
        body = replace(body, left=sprite.left + body.left, top=sprite.top + body.top)
        window = body.grown(max(sensor.reach_px, _BLOOM_REACH_PX), scene.shape)
        layers = laid(layers, body.left - window.left, body.top - window.top, (window.rows, window.columns))
        layers = layers if sprite.is_recorded else _bloomed(sensor.blurred(layers, sprite.blur_px))
        # A thing that is nowhere a pixel thick still shows, and its outline is where it has half its peak.
        outline = layers[..., 3] / min(layers[..., 3].max() * np.float32(1.001), _ONE)
        depth_m = depth_by_column(scene, window, outline, figure.stand, figure.body)
        nearer = nearer_pixels(scene, window.slices, figure.stand, depth_m)
        shown = np.full(nearer.shape, opacity, np.float32)
        if nearer.any():
            # The edge is softened on the object's side alone, so that the nearer thing keeps all its pixels.
            shown *= ~nearer * (1 - blur(nearer.astype(np.float32), sensor.blur_px))
        _paint(
            self._light,
            self._corner(window),
            sensor.sharpened(layers),
            shown,
            np.array(own_noise, np.float32),
        )
        cover = outline * shown
        add_fringes(self._light, self._corner(window), np.clip(_FRINGE_REACH * cover - 0.1, 0, 1), sensor)
        return Shown(window=window, cover=cover, depth_m=depth_m)

    def recorded(self) -> Film:
        """The whole frame, with this part rounded once."""
        self._film.record(self._window.slices, self._light)
        return self._film
