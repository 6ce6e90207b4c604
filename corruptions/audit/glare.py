"""Evidence about a light that burns the scene out.

A glare mask holds the pixels that the glare alone turns white. So it lies wholly on white. The converse
fails, because the scene's own light helps: the white patch is wider than the mask, by little on a dark
facade and by much on sky. How far the glare alone reaches is found by following its falloff inwards.
The sky may have a glow of its own round the sun, which things before it cut off.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from corruptions.audit.bands import STRONG_GLARE
from corruptions.audit.reference import Reference
from corruptions.audit.regions import around, components, dilated, eroded, parts_touching, placed
from corruptions.core.arrays import F32, I64, U8, Mask
from corruptions.core.classes import SKY, VEGETATION, VOID
from corruptions.core.colour import LINEAR_OF_BYTE

WHITE = 252  # In every channel. Published flare masks ask for a mean above 99% of white.
_LOSSY_WHITE = 240  # Compression bleeds the colour of the glare into its core.
_DIRECTIONS, _FEWEST_DIRECTIONS = 360, 45
_ANGLES = np.arange(_DIRECTIONS) * (2 * np.pi / _DIRECTIONS)
_WAYS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
_FEWEST_WHITE_PX = 30
_FAINTEST = 0.08  # Added light below this is lost in the veil and in the exposure's error.
_BELOW_SHOULDER = 0.75  # Cameras compress light above this, so the falloff is measured below it.
_FITTED_SPAN = 1.5  # The falloff steepens inwards, so it is fitted on the innermost radii, over this factor.
_WHITE_LIGHT = (1.0, 1.3)  # What a camera records as white: with a hard clip, and with strong compression.
_FALLOFF_POWERS = (0.5, 4.0)  # Glare falls with a power of distance in this range; a white object does not.
_FLATTEST_IN_A_GLOW, _USUAL_POWER = 0.1, 1.5
_EDGE_BYTE = 254  # A little whiter than any mask asks for.
# The light that a clean frame's byte stands for, if its camera compressed the highlights as much as any does.
_SCENE_LIGHT = LINEAR_OF_BYTE + np.float32(1.6) * np.maximum(LINEAR_OF_BYTE - np.float32(0.5), 0) ** 2
_EDGE_PX = 2.0  # How far off the edge of a core may be, where all of it can be shown to be burnt.
_BRIGHTENED_RADII = 0.25  # And how much farther, if the scene under it may be brighter than it was.
_NEXT_TO_NOTHING = 0.1  # Of white, in linear light.
_HARD_CLIP_RADII = 0.02  # With the pixels above, how far that much light moves the edge of the white.
# A glowing sky's own light is unknown, but the more slowly its white fades to this byte, the more of it
# is its own. The burnt radius is the white's, over the ratio of the two radii to at most this power.
_FADED_BYTE, _FADING_POWER = 245, 1.65
_LEAST_BURNT_SHARE = 0.5  # By radius, where the sky is white from skyline to skyline.
# Where no falloff fits, a sun is round by this ratio of radii, and glows in this share of the ring around it.
_ROUND, _GLOWING_SHARE, _SURELY_BURNT_SHARE = 0.75, 0.9, 0.35
_LIKE_SKY = 0.6  # Of the light nearer the sun. What is darker is a roof or tree, where white ends abruptly.
_SKYLINE_PX = 12  # Labels miss the sky's edge by this much.
_LEAST_SKY_BLUE = 60  # A byte. What is darker has no sky in it.
_RAY_DIRECTIONS = 15  # A ray is narrower than this, and its light falls off more slowly than the rest.
_SECTOR = 30  # The directions over which the white's reach beyond a mask is taken, so that no ray decides it.
_WIRE_PX = 11  # A wire or a twig across the white does not end it.
_WIDEST_GAP_RADII = 2.5  # Farther from the mask, it is the sky's own light that decides where the white ends.
_SAME_SKY = 0.1  # The share by which the light of two patches of sky may differ.
_MOST_GAP_RATIO, _LEAST_GAP_PX = 1.35, 6


@dataclass(frozen=True)
class Glare:
    lit: Mask  # Where glare is so strong that its rays and the camera's compression spoil the detail.
    burnt: Mask | None = None  # The white pixels that the glare alone accounts for, if its falloff fits.
    over_dark: Mask | None = None  # The clipped ones to which the scene adds next to nothing.

    def left_valid(self, mask: Mask, white: Mask, *, alone: bool) -> Mask:
        """The burnt pixels that the mask surely lacks.

        In a white sky little can be shown to be burnt, and the light's place is that much less sure. Unless
        the glare is `alone`, another effect may have brightened what lies under it.
        """
        out = np.zeros_like(mask)
        if self.burnt is None or self.over_dark is None:
            return out
        radius, marked = (np.sqrt(np.count_nonzero(p) / np.pi) for p in (self.burnt, mask & white))
        leeway = _EDGE_PX + max(marked - radius, 0) / 8
        core = eroded(self.burnt, 1 if alone else 1 + round(_BRIGHTENED_RADII * radius))
        if window := around(core | self.over_dark, int(leeway) + 1):
            away = cv2.distanceTransform((~mask[window]).view(np.uint8), cv2.DIST_L2, 5)
            out[window] = core[window] & (away > leeway)
            if alone:
                out[window] |= self.over_dark[window] & (away > _EDGE_PX + _HARD_CLIP_RADII * radius)
        return out


def white_pixels(image: U8, *, lossy: bool) -> Mask:
    return cv2.inRange(image, (_LOSSY_WHITE if lossy else WHITE,) * 3, (255,) * 3) > 0


def find_glare(image: U8, luminance: F32, white: Mask, reference: Reference, exposure: float) -> Glare | None:
    """The frame's blinding light, if it has one. `exposure` is the gain on the scene's light."""
    if np.count_nonzero(white) < _FEWEST_WHITE_PX or not (window := around(white, 0)):
        return None
    # The channel in which the glare is weakest turns white last.
    sparse = LINEAR_OF_BYTE[image[::16, ::16]] - exposure * LINEAR_OF_BYTE[reference.image[::16, ::16]]
    channel = int(np.maximum(sparse, 0).sum(axis=(0, 1)).argmin())
    numbers, areas = components(white[window])
    rows, columns = np.nonzero(white[window])
    parts, rows, columns = numbers[rows, columns], rows + window[0].start, columns + window[1].start
    added, own = (LINEAR_OF_BYTE[picture[rows, columns, channel]] for picture in (image, reference.image))
    added -= np.float32(exposure) * own
    gains = np.bincount(parts, added, areas.size)
    if gains.max() < _FEWEST_WHITE_PX * _FAINTEST:
        return None
    rows, columns, added = (values[parts == gains.argmax()] for values in (rows, columns, added))
    patch, burnt = np.zeros_like(white), np.zeros_like(white)
    patch[rows, columns] = True
    reach = int(4 * np.sqrt(rows.size / np.pi)) + 16
    window = around(patch, reach) or window
    centre = np.average(
        [columns - window[1].start, rows - window[0].start], axis=1, weights=np.maximum(added, 1e-3) ** 2
    )
    clean, labels = reference.image[window], reference.labels[window]
    light = cv2.LUT(cv2.extractChannel(image[window], channel), LINEAR_OF_BYTE)
    scene = cv2.LUT(cv2.extractChannel(clean, channel), np.float32(exposure) * _SCENE_LIGHT)
    sky = dilated(labels == SKY, _SKYLINE_PX) | (labels == VEGETATION) | (labels == VOID)
    sky &= clean[..., 2] > _LEAST_SKY_BLUE
    lit = cv2.scaleAdd(reference.light, -exposure, luminance) > STRONG_GLARE
    for _ in range(4):  # The patch leans towards the sky, so its middle is only a first guess.
        if (outlines := _burnt_outlines(light, scene, sky, centre, reach)) is None:
            return _unfitted(patch, lit, luminance, reference)
        before, centre = centre, outlines[0].mean(axis=0)
        if np.hypot(*(centre - before)) < 1:
            break
    assert outlines is not None
    on_sky, on_solids = (
        cv2.fillPoly(np.zeros(sky.shape, np.uint8), [np.rint(outline).astype(np.int32)], (1,)).view(np.bool_)
        for outline in outlines[1:]
    )
    burnt[window] = ((on_sky & sky) | on_solids) & patch[window]
    clipped = eroded(patch[window] & (image[window].min(axis=2) == 255), 1)
    dark = cv2.LUT(clean.max(axis=2), np.float32(exposure) * LINEAR_OF_BYTE) < _NEXT_TO_NOTHING
    return Glare(lit, burnt, placed(clipped & dark & ~sky, window, white.shape))


def _unfitted(patch: Mask, lit: Mask, luminance: F32, reference: Reference) -> Glare:
    """A white patch whose falloff does not fit: a white thing, or a sun in a sky too bright to fit it on."""
    radius = np.sqrt(np.count_nonzero(patch) / np.pi)
    ring = dilated(patch, round(radius / 3) + 1) & ~patch
    _, enclosing = cv2.minEnclosingCircle(cv2.findNonZero(patch.view(np.uint8)))
    glowing = ring.any() and (lit & (luminance > _BELOW_SHOULDER))[ring].mean() > _GLOWING_SHARE
    if glowing and radius > _ROUND * enclosing:
        # The white may end just beyond the frame's border.
        core = eroded(np.pad(patch, 1), round((1 - _SURELY_BURNT_SHARE) * radius))[1:-1, 1:-1]
        return Glare(lit, core, np.zeros_like(patch))
    sky = dilated(reference.of_classes((SKY, VOID)), _SKYLINE_PX)
    return Glare(parts_touching(lit | patch, patch) & sky)


def offset_in_sky(mask: Mask, white: Mask, scene: Reference) -> tuple[int, int] | None:
    """How far down and across a glare's mask is off the middle of the white around it, if it plainly is.

    In open sky the white reaches well beyond the mask. But where the sky is as bright on two opposite sides,
    it does so by about as much on both.
    """
    if not (window := around(mask, 0)):
        return None
    rows, columns = np.nonzero(mask[window])
    centre = np.array([columns.mean() + window[1].start, rows.mean() + window[0].start])
    radii = np.arange(1, int(4 * np.sqrt(rows.size / np.pi)) + 16)
    points = (centre + _WAYS[:, None] * radii[:, None]).astype(np.float32)
    marked, bright, labels, light = (
        cv2.remap(layer, points, None, cv2.INTER_NEAREST)
        for layer in (mask.view(np.uint8), white.view(np.uint8), scene.labels, scene.light)
    )
    # A dark lamp before the sun notches the mask and ends the white early, so the mask's far edge counts.
    first = np.where(marked, radii, 0).max(axis=1)
    last = ndimage.grey_closing(bright, (1, _WIRE_PX)).argmin(axis=1)
    between = (radii > first[:, None] - _SKYLINE_PX // 2) & (radii <= last[:, None] + _SKYLINE_PX // 2)
    is_open = (last >= first) & (first > 0) & ((labels == SKY) | ~between).all(axis=1)
    sectors = (np.arange(_DIRECTIONS)[:, None] + np.arange(-_SECTOR // 2, _SECTOR // 2 + 1)) % _DIRECTIONS
    gap = np.median((last - first)[sectors], axis=1)
    sky = np.median(light[np.arange(_DIRECTIONS), last][sectors], axis=1)
    is_open = is_open[sectors].all(axis=1)
    far_gap, far_sky, far_open = (np.roll(values, _DIRECTIONS // 2) for values in (gap, sky, is_open))
    uneven = is_open & far_open & (np.abs(sky - far_sky) < _SAME_SKY * sky)
    uneven &= far_gap < _WIDEST_GAP_RADII * np.median(first)
    uneven &= far_gap > _MOST_GAP_RATIO * gap + _LEAST_GAP_PX
    if np.count_nonzero(uneven) < _RAY_DIRECTIONS:
        return None
    way = np.argmax((far_gap - gap) * uneven)
    across, down = np.rint(_WAYS[way] * (far_gap - gap)[way] / 2)
    return int(down), int(across)


def _burnt_outlines(light: F32, scene: F32, sky: Mask, centre: F32, reach: int) -> list[F32] | None:
    """Where the glare alone is white: a guess, and surely on sky and on solids. None if it is no glare."""
    radii = np.arange(1, reach + 1)
    points = (centre + _WAYS[:, None] * radii[:, None]).astype(np.float32)
    light, scene = (
        cv2.remap(layer, points, None, cv2.INTER_NEAREST, borderValue=np.nan) for layer in (light, scene)
    )
    solid = cv2.remap(sky.view(np.uint8), points, None, cv2.INTER_NEAREST) == 0
    added, edge = light - scene, (~(light >= LINEAR_OF_BYTE[_EDGE_BYTE])).argmax(axis=1)
    usable = (light < _BELOW_SHOULDER) & (added > _FAINTEST) & (radii > edge[:, None])
    if among_solids := np.count_nonzero((usable & solid).sum(axis=1) >= 4) >= _FEWEST_DIRECTIONS:
        usable &= solid  # The sky's glow would flatten the falloff.
    usable &= radii < _FITTED_SPAN * radii[usable.argmax(axis=1), None] + 4
    seen = usable.sum(axis=1) >= 4
    if seen.sum() < _FEWEST_DIRECTIONS:
        return None
    x = np.ma.masked_array(np.broadcast_to(np.log(radii), usable.shape), ~usable)[seen]
    y = np.ma.masked_array(np.log(np.where(usable, added, 1)), ~usable)[seen]
    off_x = x - x.mean(axis=1, keepdims=True)
    power = -float(np.ma.median((off_x * y).sum(axis=1) / (off_x * off_x).sum(axis=1)))
    if not among_solids and power > _FLATTEST_IN_A_GLOW:
        power = max(power, _USUAL_POWER)
    if not _FALLOFF_POWERS[0] < power < _FALLOFF_POWERS[1]:
        return None
    at_edge = np.exp(y.mean(axis=1) + power * (x.mean(axis=1) - np.log(radii[edge[seen]])))
    white = np.clip(np.ma.median(at_edge + scene[seen, edge[seen]]), *_WHITE_LIGHT)
    # Each white pixel says how far inside it the glare needs no help from the scene.
    shares = np.clip(1 - scene / white, 0, 1) ** (1 / power)
    of_sky = np.full_like(shares, _burnt_share_of_sky(light, scene, solid, edge))
    if (usual := shares[~solid & (radii == radii[edge, None]) & (shares > 0)]).size:
        of_sky *= np.minimum(shares / np.median(usual), 1)  # A bright cloud turns white sooner than the rest.
    shares = np.where(solid, shares, np.minimum(shares, of_sky))
    bounds = np.where(radii <= edge[:, None], radii * shares, 0)
    cut_off = np.isnan(light[np.arange(_DIRECTIONS), edge])  # The frame ends before the white does.
    if cut_off.all():
        return None
    on_sky, on_solids = bounds.max(axis=1), (bounds * solid).max(axis=1)
    whole = np.where(cut_off, np.maximum(on_sky, np.percentile(on_sky[~cut_off], 25)), on_sky)
    return [
        centre + _WAYS * ndimage.grey_opening(radius, _RAY_DIRECTIONS, mode="wrap")[:, None]
        for radius in (whole, on_sky, on_solids)
    ]


def _burnt_share_of_sky(light: F32, scene: F32, solid: Mask, edge: I64) -> float:
    """How much of the white's radius the glare alone accounts for. The maps have a row for each direction."""
    faded, rows = (~(light >= LINEAR_OF_BYTE[_FADED_BYTE])).argmax(axis=1), np.arange(_DIRECTIONS)
    open_sky = (
        ~solid[rows, edge] & ~solid[rows, faded] & (light[rows, faded] > _BELOW_SHOULDER) & (faded > edge)
    )
    open_sky &= scene[rows, faded] > _LIKE_SKY * np.fmax.reduce(scene[:, : max(edge.max() // 2, 1)], axis=1)
    if np.count_nonzero(open_sky) < _RAY_DIRECTIONS:
        return _LEAST_BURNT_SHARE
    return float(np.percentile(edge[open_sky] / faded[open_sky], 35) ** _FADING_POWER)
