"""How much of a scene's fine detail survives in a frame.

Grades, exposure, glare and shadows change the light but keep the scene's detail, down to its sensor grain.
Anything that hides the scene with opacity a leaves 1 - a of it. So in linear light

    detail of the frame = (1 - a) x gain x shade x detail of the scene + foreign detail,

and regressing one on the other measures the transmission 1 - a. The gain depends on the scene's brightness
and varies slowly across the frame; it is fitted where the two pictures agree, without a look at the mask.
Fog and haze leave no clear part to fit it on, so their mask rule states its limits instead.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from corruptions.audit import bands
from corruptions.audit.bands import BLOCK_PX, SHOULDER
from corruptions.audit.reference import Reference, Scale, luminance, tone_of
from corruptions.audit.regions import Window, around, dilated, eroded, reaching, resized
from corruptions.core.arrays import F32, U8, Mask

CLIPPED = 252  # A channel this bright has lost some of its detail.

_EXACT_SHARE = 0.2
_SAMPLED_ROWS = 16  # One row in so many tells whether a frame may be largely untouched.
_UNCHANGED_MARGIN_PX = 48  # Beyond this distance from any change, there is nothing to measure.
_TEXTURED = 0.05  # The mean square of a block's weighted detail.
_AGREEING = 0.8  # The correlation from which a block counts as showing the scene.
_FEWEST_AGREEING = 0.04  # Of the blocks that have texture.
_FAINT_SHARE, _FAINT_GAIN = 0.2, 0.45
# Compression, resampling and autoencoders lose the grain. Coarser detail is used if it agrees this much more.
_STEPS = (1, 2, 4, 8)
_AMPLE_SHARE, _BETTER, _CHANCE_SHARE, _STEEPER = 0.65, 1.3, 0.02, 1.1
_FLATTENED = 0.25  # In a thick veil nothing is much brighter than the veil, so light above this is flattened.
_DIMMER_THAN_FIT = 0.25  # In the logarithm of the gain: the rim of a drop, or a shadow.
_DRY_SHARE = 0.5  # Of the paved blocks, which agree on a dry road.
_UNFITTED_GAINS = (0.6, 0.2)  # Off the road, and on it.
_MISTED_GAIN = 0.8  # Off the road where a gain was fitted. Rain's mist lies in patches.
_TONES, _FEWEST_FOR_A_CURVE = 16, 100  # Knots, and blocks.
_NEIGHBOURHOOD_BLOCKS = 5.0


@dataclass(frozen=True, kw_only=True)
class Detail:
    """The detail of both pictures, in grey levels times a weight that evens out grain and strong edges."""

    # The part of the frame that the maps cover. The rest is unchanged.
    window: Window = field(default_factory=lambda: np.s_[:, :])
    step: int = 1  # The frame's pixels per pixel of these maps.
    expected: F32  # What the frame would show if nothing hid or shaded the scene.
    found: F32
    weight: F32  # 0 where the frame is clipped or washed out.
    shade: F32  # The share of the light that a shadow would have left, to make the frame this dark.
    gain: float = 1.0  # Typical of the frame.
    faint: bool = False  # So little of the grain shows that the gain is unsure.
    highlights: Mask  # At the window's own size: near light that the scene's camera may have compressed.
    # Over the whole frame: amid the scene's own bytes, if much is. Then there is no grade, glare or noise.
    unchanged: Mask | None = None

    @property
    def pasted_into(self) -> bool:
        return self.unchanged is not None


def measure_pasted(image: U8, scene: Reference) -> Detail | None:
    """The detail of a frame that is largely its scene byte for byte, or None if it is not."""
    sampled = slice(None, None, _SAMPLED_ROWS)
    if reaching(cv2.absdiff(image[sampled], scene.image[sampled]), 1).mean() > 1 - _EXACT_SHARE / 2:
        return None
    changed = reaching(cv2.absdiff(image, scene.image), 1)
    window = around(changed, _UNCHANGED_MARGIN_PX) or np.s_[:BLOCK_PX, :BLOCK_PX]
    clipped = reaching(image, CLIPPED)
    unchanged = ~(dilated(changed, 1) | clipped)
    if eroded(unchanged[::2, ::2], 1).mean() <= _EXACT_SHARE:
        return None
    clean = Scale(luminance(scene.image[window]), scene.labels[window])
    pair = _Comparison(1, bands.GRAIN, luminance(image[window]), clean, clipped[window])
    return Detail(
        window=window,
        expected=pair.own,
        found=pair.found,
        weight=pair.weight,
        shade=bands.shade_of(pair.mean, clean.mean, scene.darkest),
        highlights=np.zeros(pair.own.shape, np.bool_),
        unchanged=unchanged,
    )


def measure_detail(
    image: U8, light: F32, scene: Reference, *, veil: float | None = None, step: int | None = None
) -> Detail | None:
    """None if the pictures share no detail at any scale.

    `light` is the image's luminance. A `veil` is the gain to assume, in place of a fitted one. Both
    pictures are reduced by `step`, or else as far as the frame has lost its grain.
    """
    clipped = reaching(image, CLIPPED)

    def compared(step: int, gain: float = 1) -> _Comparison:
        clean = scene.at(step)
        lost = resized(clipped.view(np.uint8) * np.uint8(255), clean.light.shape) > 0 if step > 1 else clipped
        assumed = clean if gain == 1 else Scale(clean.light * np.float32(gain), clean.labels)
        return _Comparison(step, bands.EDGES, resized(light, lost.shape), assumed, lost)

    steps = [step for step in _STEPS if min(light.shape) // step >= 2 * BLOCK_PX]
    if not steps:
        return None
    best = None if step else _finest_sound(map(compared, steps), fitted=not veil)
    step = best.step if best else step or 1
    highlights = dilated(scene.light > (SHOULDER if (veil or 1) == 1 else _FLATTENED), 2 * step)
    if veil:
        return _unfitted(best if best and veil == 1 else compared(step, veil), veil, highlights)
    return _fitted(best, scene.darkest, highlights) if best and best.share > _FEWEST_AGREEING else None


def _finest_sound(comparisons: Iterator["_Comparison"], *, fitted: bool) -> "_Comparison":
    """Of ever coarser comparisons. Fresh noise lowers the agreement too, but leaves the slopes as they are.

    So it is a reason to go on only if the gain is to be `fitted`, and too few blocks agree for that.
    """
    best = next(comparisons)
    while best.share <= _AMPLE_SHARE and (coarser := next(comparisons, None)):
        lost = (
            fitted and best.share <= _FEWEST_AGREEING
        ) or coarser.usual_slope > _STEEPER * best.usual_slope
        if lost and coarser.share > _BETTER * best.share + _CHANCE_SHARE:
            best = coarser
        elif best.share > _FEWEST_AGREEING:
            break
    return best


class _Comparison:
    """One band of both pictures' detail, and the blocks on which they agree."""

    def __init__(self, step: int, band: F32, light: F32, clean: Scale, clipped: Mask) -> None:
        self.step, self.clean, self.mean = step, clean, cv2.blur(light, (3, 3))
        self.own, self.found, self.weight, (xx, xy, yy) = bands.weighted_bands(
            light, self.mean, clean.light, dilated(clipped, 1), band
        )
        textured = xx > _TEXTURED
        self.agreeing = textured & (xy > _AGREEING * np.sqrt(xx * yy))
        self.slopes = np.where(self.agreeing, xy / np.maximum(xx, 1e-6), 1)
        self.share = float(self.agreeing[textured].mean()) if textured.any() else 0.0
        self.usual_slope = float(np.median(xy[textured] / xx[textured])) if textured.any() else 0.0


def _unfitted(pair: _Comparison, gain: float, highlights: Mask) -> Detail:
    pair.weight[pair.mean > SHOULDER] = 0
    return Detail(
        step=pair.step,
        expected=pair.own,
        found=pair.found,
        weight=pair.weight,
        shade=np.ones_like(pair.weight),
        gain=gain,
        faint=pair.step > 1,
        highlights=highlights,
    )


def _fitted(pair: _Comparison, darkest: np.float32, highlights: Mask) -> Detail:
    """Fit the gain and the veil where the pictures agree, and spread both over the frame."""
    clean, log_slopes = pair.clean, np.log(pair.slopes).astype(np.float32)
    mean, clean_mean = _blocks(pair.mean), _blocks(clean.mean)
    tone, paved = tone_of(clean_mean), _blocks(clean.paved.view(np.uint8)) > 0
    rough = _Fit(log_slopes, pair.agreeing, tone, paved)
    trusted = pair.agreeing & (log_slopes > rough.by_block - _DIMMER_THAN_FIT)
    gain = _Fit(log_slopes, trusted, tone, paved)
    veil = _Fit((mean - np.exp(gain.by_block) * clean_mean).astype(np.float32), trusted, tone, paved)
    shade = bands.apply_fit(
        (pair.mean, clean.mean),
        clean.tone,
        clean.paved.view(np.uint8),
        np.stack([np.exp(gain.curve), veil.curve], axis=-1),
        np.stack([np.exp(gain.fields), veil.fields, _left_by_water(trusted, paved)], axis=-1),
        darkest,
        (pair.own, pair.weight),
    )
    pair.weight[clean.kerbs | clean.shadow_edges] = 0
    typical = float(np.median(pair.slopes[pair.agreeing]))
    return Detail(
        step=pair.step,
        expected=pair.own,
        found=pair.found,
        weight=pair.weight,
        shade=shade,
        gain=typical,
        faint=pair.step > 1 or pair.share < _FAINT_SHARE or typical < _FAINT_GAIN,
        highlights=highlights,
    )


def _left_by_water(trusted: Mask, paved: Mask) -> F32:
    """By block, off and on paved ground: the least share of the fitted gain that a valid pixel may have.

    Water takes most of a road's contrast. Under fresh noise no block there agrees, so no gain is fitted.
    """
    left = np.ones((*paved.shape, 2), np.float32)
    if paved.any() and trusted[paved].mean() < _DRY_SHARE:
        left[~eroded(trusted, 1)] = _UNFITTED_GAINS
        left[dilated(trusted & ~paved, 1), 0] = _MISTED_GAIN
    return left


def _blocks(layer: F32 | U8) -> F32:
    rows, columns = layer.shape[0] // BLOCK_PX, layer.shape[1] // BLOCK_PX
    return resized(layer[: rows * BLOCK_PX, : columns * BLOCK_PX], (rows, columns))


class _Fit:
    """A quantity that was measured on the trusted blocks, as a curve of brightness plus a slow field.

    Paved ground has its own of each. Water darkens it, and cloud lifts its shadows by up to four times, which
    says nothing of how dark things beside it fare.
    """

    def __init__(self, values: F32, trusted: Mask, tone: U8, paved: Mask) -> None:
        sides = trusted & ~paved, trusted & paved
        known = (side if np.count_nonzero(side) >= _FEWEST_FOR_A_CURVE else trusted for side in sides)
        self.curve = np.stack([self._curve(values[blocks], tone[blocks]) for blocks in known])
        by_tone = self.curve[paved.view(np.uint8), tone]
        off, on = (self._field((values - by_tone).astype(np.float32), side) for side in sides)
        self.fields = np.stack([off, on], axis=-1)
        self.by_block = by_tone + np.where(paved, on, off)

    @staticmethod
    def _curve(values: F32, tones: U8) -> F32:
        groups = [g for g in np.array_split(np.argsort(tones, kind="stable"), _TONES) if g.size]
        knots = [(tones[group].mean(), np.median(values[group])) for group in groups]
        return np.interp(np.arange(256), *zip(*knots, strict=True)).astype(np.float32)

    @staticmethod
    def _field(values: F32, known: Mask) -> F32:
        """A local mean of the known values, which fades to 0 far from any."""
        weights = known.astype(np.float32)
        total, count = (
            cv2.GaussianBlur(x, (0, 0), _NEIGHBOURHOOD_BLOCKS) for x in (values * weights, weights)
        )
        return total / (count + np.float32(0.005))
