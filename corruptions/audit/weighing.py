"""What the evidence of a frame and its scene contradicts in a mask and in labels."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from corruptions.audit.detail import Detail
from corruptions.audit.evidence import Evidence
from corruptions.audit.findings import HIDDEN, UNTOUCHED, Finding, finding, located
from corruptions.audit.flakes import larger_than_flakes, narrow_parts, specks_without_flakes
from corruptions.audit.glare import offset_in_sky
from corruptions.audit.labels import check_labels, pasted_things, relabelled_things
from corruptions.audit.masks import contradictions
from corruptions.audit.outlines import outlined
from corruptions.audit.pasted import identical_pixels, misplaced_parts, unmarked_rims, unmarked_things
from corruptions.audit.regions import dilated, eroded, parts_touching, without_specks
from corruptions.audit.scenes import SAME_SCENE, likeness, likeness_outside
from corruptions.core.arrays import REFERENCE_HEIGHT, U8, Mask
from corruptions.core.classes import SKY, VOID

# A smaller patch of contradiction is not reported. Smaller frames scale it down, as far as chance allows.
_SMALLEST_REFERENCE_PX = 150
_SMALLEST_PX = 100
_SMALLEST_FOREIGN_PX = 300  # Wisps of foliage, too thin for the mask, can fill less than this.
_FEWEST_CERTAIN_PX = 40  # Where single pixels are proof.
_FEWEST_ROWS_FOR_A_CHAIN = 256  # In a smaller frame, a strong chain can leave nothing to know the scene by.
_LABEL_ERROR_PX = 4
_SMEARED_REFERENCE_PX = 16  # How far a blur or a warp may carry the scene into a mask.


def weigh_evidence(key: str, evidence: Evidence, mask: Mask | None, labels: U8 | None) -> list[Finding]:
    """The findings about a frame's mask and labels. Either may be missing."""
    convention, scene_labels = evidence.convention, evidence.scene.labels
    if wrong := _check_scene(key, evidence, mask):
        return wrong
    findings = []
    pasted = np.zeros(scene_labels.shape, np.bool_)
    if labels is not None and not np.array_equal(labels, scene_labels):
        if convention.chained and convention.below_signal_to_noise:
            pasted = relabelled_things(labels, scene_labels)
        else:
            pasted = pasted_things(labels, scene_labels, evidence.detail, mask)
        findings += check_labels(key, labels, scene_labels, mask, pasted)
    if mask is None:
        return findings
    if convention.empty:
        return findings + located("fault", key, UNTOUCHED, mask, "are invalid, but this effect hides nothing")
    if reason := _why_not_judged(evidence):
        return [*findings, finding("note", key, "not-audited", 1, reason)]
    return findings + _check_mask(key, evidence, mask, dilated(pasted, _LABEL_ERROR_PX))


def _check_scene(key: str, evidence: Evidence, mask: Mask | None) -> list[Finding]:
    convention, (rows, columns) = evidence.convention, evidence.scene.labels.shape
    little_left = rows < _FEWEST_ROWS_FOR_A_CHAIN or (
        mask is not None and 2 * np.count_nonzero(mask) > mask.size
    )
    if (
        convention.unruled
        or convention.degraded
        or (convention.chained and (little_left or convention.veil or convention.below_signal_to_noise))
    ):
        return []
    pair = evidence.signature, evidence.scene.signature
    alike = float(likeness(pair[:1], pair[1:])[0, 0])
    if alike >= SAME_SCENE or (mask is not None and likeness_outside(mask, *pair) >= SAME_SCENE):
        return []
    if convention.veil is None and evidence.detail is not None and not evidence.detail.faint:
        return []
    message = f"The image does not show its scene: their textures correlate by {alike:.2f}."
    return [finding("fault", key, "wrong-scene", alike, message, (0, 0, columns, rows))]


def _why_not_judged(evidence: Evidence) -> str | None:
    convention = evidence.convention
    if convention.unruled:
        return f"The effect {convention.unruled[0]} does not say where its mask ends; give --opacity."
    if convention.below_signal_to_noise and convention.degraded:
        return (
            "A later effect has changed the noise in which the scene was lost, so the mask cannot be judged."
        )
    if (evidence.darkness if convention.below_signal_to_noise else evidence.detail) is None:
        return "The frame keeps too little of its scene's detail to judge the mask."
    return None


def _check_mask(key: str, evidence: Evidence, mask: Mask, unjudged: Mask) -> list[Finding]:
    convention, labels = evidence.convention, evidence.scene.labels
    if convention.spared_classes:
        unjudged |= _around_classes(evidence, convention.spared_classes) & ~mask
    if convention.flakes_above_opacity:
        unjudged |= narrow_parts(mask)
    covered = _around_classes(evidence, convention.covered_classes)
    if convention.chained:  # Snow can take contrast or, on the brightest leaves, add to it.
        unjudged |= covered
    if convention.degraded:  # That the scene does not show proves nothing.
        unjudged |= ~eroded(mask, round(_SMEARED_REFERENCE_PX * labels.shape[0] / REFERENCE_HEIGHT))
    shaded = np.zeros_like(mask)
    if edge := convention.below_signal_to_noise:
        assert evidence.darkness is not None
        if convention.chained:  # Another effect may take half of a valid pixel's light, or mask a bright one.
            hidden, untouched = evidence.darkness.lost(mask, unjudged, edge / 2), np.zeros_like(mask)
        else:
            hidden, untouched = evidence.darkness.contradictions(mask, unjudged, edge)
    else:
        assert evidence.detail is not None
        hidden, untouched, shaded = _against_detail(
            evidence, evidence.detail, mask, unjudged | (covered & ~mask)
        )
    if convention.veil and evidence.airlight:
        thick, thin = evidence.airlight.contradictions(mask, unjudged, covered, convention.veil.at_edge)
        thin = larger_than_flakes(thin) if convention.flakes_above_opacity else thin
        hidden, untouched = hidden | _unless_few(thick), untouched | _unless_few(thin)
    if (opacity := convention.flakes_above_opacity) and not convention.chained:
        untouched |= _unless_few(specks_without_flakes(mask, evidence.light, evidence.scene, opacity))
    if convention.spared_classes and not convention.chained:
        spared = eroded(evidence.scene.of_classes(convention.spared_classes), _LABEL_ERROR_PX - 1)
        untouched |= _unless_few(mask & spared)
    return (
        located("fault", key, HIDDEN, hidden, "are valid, but the scene does not show there")
        + located("fault", key, UNTOUCHED, untouched, "are invalid, but show the scene")
        + located("note", key, "shadow-marked-invalid", shaded, "are invalid, but only darker, like a shadow")
    )


def _around_classes(evidence: Evidence, train_ids: tuple[int, ...]) -> Mask:
    """The pixels that may be of these classes, as those without a label may."""
    if not train_ids:
        return np.zeros(evidence.scene.labels.shape, np.bool_)
    return dilated(evidence.scene.of_classes((*train_ids, VOID)), _LABEL_ERROR_PX)


def _against_detail(
    evidence: Evidence, detail: Detail, mask: Mask, unjudged: Mask
) -> tuple[Mask, Mask, Mask]:
    """The valid pixels that are hidden, and the invalid ones that are untouched or only shaded."""
    convention, glare, clean = evidence.convention, evidence.glare, evidence.scene.image
    smallest = max(_SMALLEST_REFERENCE_PX * (mask.shape[0] / REFERENCE_HEIGHT) ** 2, _SMALLEST_PX)
    if glare:
        detail, unjudged = replace(detail, faint=True), unjudged | glare.lit
    elif evidence.white is not None and mask.any() and not (mask & ~dilated(evidence.white, 1)).any():
        # A sun whose falloff could not be fitted. Its glow still drowns the wires and grain of a bright sky.
        unjudged = unjudged | (_around_classes(evidence, (SKY,)) & ~mask)
    empty = not mask.any()  # A thin object fills no cell, so then look at its own pixels alone.
    unchanged = np.zeros_like(mask) if detail.unchanged is None else detail.unchanged
    found = contradictions(detail, mask, unjudged | dilated(unchanged, 1) if empty else unjudged, convention)
    identical = identical_pixels(clean, unchanged & mask & ~unjudged)
    hidden, untouched, shaded = (
        without_specks(pixels, smallest) for pixels in (found.hidden, found.untouched, found.shaded)
    )
    hidden |= without_specks(found.foreign, _SMALLEST_PX if empty else _SMALLEST_FOREIGN_PX)
    untouched |= _unless_few(identical)
    if detail.pasted_into and convention.objects_only:
        untouched |= misplaced_parts(mask, identical)
        if convention.most_opacity <= 0.5:
            window = detail.window
            parts = evidence.image[window], clean[window], (mask | unjudged)[window]
            hidden[window] |= unmarked_things(*parts) | unmarked_rims(*parts)
    if hidden.any() or untouched.any():
        sides = evidence.sides
        if detail.pasted_into and hidden.any():  # There, other patches along the mask are sure enough.
            patches = without_specks(eroded(sides.hidden & ~mask & ~unjudged, 1), _FEWEST_CERTAIN_PX)
            hidden |= parts_touching(patches, dilated(mask, 2))
        hidden = outlined(hidden, sides.hidden, sides.showing, ~mask & ~unjudged)
        untouched = outlined(untouched, sides.showing, sides.hidden, mask & ~unjudged)
    if evidence.white is not None and convention.glare_at_white and not convention.degraded:
        # Drops and objects are not white, so without them the mask must be the glare's alone.
        alone = not (convention.chained or without_specks(found.replaced, smallest).any())
        burnt, unburnt = _against_glare(evidence, evidence.white, mask, smallest, alone=alone)
        hidden, untouched = hidden | burnt, untouched | unburnt
    return hidden, untouched, shaded


def _against_glare(
    evidence: Evidence, white: Mask, mask: Mask, smallest: float, *, alone: bool
) -> tuple[Mask, Mask]:
    """The valid pixels that glare burns out, and the invalid ones that it does not."""
    glare, burnt, unburnt = evidence.glare, np.zeros_like(mask), np.zeros_like(mask)
    if glare:
        burnt = without_specks(glare.left_valid(mask, white), _FEWEST_CERTAIN_PX)
    if not alone:
        return burnt, unburnt
    on_light = parts_touching(mask, white & glare.lit if glare else white)
    if without_specks(mask & ~on_light, smallest).any():
        return burnt, unburnt
    beyond = _unless_few(on_light & ~dilated(white, 1))
    if beyond.any():
        return burnt, beyond if glare else unburnt
    if offset := offset_in_sky(on_light, white, evidence.scene):
        centred = ndimage.shift(on_light, np.negative(offset), order=0)
        return burnt | (centred & white & ~mask), on_light & ~centred
    return burnt, unburnt


def _unless_few(pixels: Mask) -> Mask:
    return pixels if np.count_nonzero(pixels) >= _FEWEST_CERTAIN_PX else np.zeros_like(pixels)
