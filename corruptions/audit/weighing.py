"""What the evidence of a frame and its scene contradicts in a mask and in labels."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from corruptions.audit.borders import misplaced_border
from corruptions.audit.conventions import Veil
from corruptions.audit.detail import Detail
from corruptions.audit.evidence import Evidence
from corruptions.audit.findings import HIDDEN, UNTOUCHED, Finding, finding, located
from corruptions.audit.flakes import larger_than_flakes, narrow_parts, specks_without_flakes
from corruptions.audit.glare import offset_in_sky
from corruptions.audit.labels import check_labels, pasted_things, relabelled_things, with_underside
from corruptions.audit.masks import contradictions
from corruptions.audit.outlines import outlined
from corruptions.audit.pasted import identical_pixels, misplaced_parts, unmarked_pixels, without_fringe
from corruptions.audit.regions import dilated, eroded, parts_touching, without_specks
from corruptions.audit.rims import dark_rim, far_rim
from corruptions.audit.scenes import SAME_SCENE, likeness, likeness_outside
from corruptions.core.arrays import REFERENCE_HEIGHT, U8, Mask
from corruptions.core.classes import VOID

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
        if convention.gain_unknown:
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
    return findings + _check_mask(key, evidence, mask, dilated(with_underside(pasted), _LABEL_ERROR_PX))


def _check_scene(key: str, evidence: Evidence, mask: Mask | None) -> list[Finding]:
    convention, (rows, columns) = evidence.convention, evidence.scene.labels.shape
    little_left = rows < _FEWEST_ROWS_FOR_A_CHAIN or (
        mask is not None and 2 * np.count_nonzero(mask) > mask.size
    )
    if (
        convention.unruled
        or convention.gain_unknown
        or convention.degraded
        or (convention.chained and little_left)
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
    if convention.gain_unknown:
        measured = evidence.plain_detail is not None
    else:
        measured = (evidence.darkness if convention.below_signal_to_noise else evidence.detail) is not None
    return None if measured else "The frame keeps too little of its scene's detail to judge the mask."


def _check_mask(key: str, evidence: Evidence, mask: Mask, unjudged: Mask) -> list[Finding]:
    convention = evidence.convention
    if convention.spared_classes:
        unjudged |= _around_classes(evidence, convention.spared_classes) & ~mask
    if edge := convention.below_signal_to_noise:
        hidden, untouched = _against_darkness(evidence, mask, unjudged, edge)
        shaded = np.zeros_like(mask)
    else:
        hidden, untouched, shaded = _by_day(evidence, mask, unjudged)
    if convention.gain_unknown and (detail := evidence.plain_detail):
        outside, inside = misplaced_border(detail, mask, unjudged | dilated(evidence.snowy, _LABEL_ERROR_PX))
        hidden, untouched = hidden | outside, untouched | inside
    if convention.spared_classes and not convention.chained:
        spared = eroded(evidence.scene.of_classes(convention.spared_classes), _LABEL_ERROR_PX - 1)
        untouched |= _unless_few(mask & spared)
    return (
        located("fault", key, HIDDEN, hidden, "are valid, but the scene does not show there")
        + located("fault", key, UNTOUCHED, untouched, "are invalid, but show the scene")
        + located("note", key, "shadow-marked-invalid", shaded, "are invalid, but only darker, like a shadow")
    )


def _by_day(evidence: Evidence, mask: Mask, unjudged: Mask) -> tuple[Mask, Mask, Mask]:
    """The valid pixels that are hidden, and the invalid ones that are untouched or only shaded."""
    convention = evidence.convention
    if convention.flakes_above_opacity:
        unjudged = unjudged | narrow_parts(mask)
    if convention.degraded:  # That the scene does not show proves nothing.
        unjudged = unjudged | ~eroded(mask, round(_SMEARED_REFERENCE_PX * len(mask) / REFERENCE_HEIGHT))
    covered = _around_classes(evidence, convention.covered_classes)
    hidden, untouched, shaded = np.zeros((3, *mask.shape), np.bool_)
    veil = convention.veil
    # The grade under a thick veil and a second effect can together give detail any strength.
    if not (veil and veil.thick and convention.chained) and evidence.detail:
        hidden, untouched, shaded = _against_detail(
            evidence, evidence.detail, mask, unjudged | (covered & ~mask)
        )
    if veil and veil.thick:
        thick, thin = _against_air(evidence, veil, mask, unjudged, covered)
        hidden, untouched = hidden | _unless_few(thick), untouched | _unless_few(thin)
    if (opacity := convention.flakes_above_opacity) and not convention.chained:
        near = evidence.visibility.near if evidence.visibility else None
        untouched |= _unless_few(
            specks_without_flakes(mask, evidence.light, evidence.scene, opacity, near, evidence.snowy)
        )
    return hidden, untouched, shaded


def _around_classes(evidence: Evidence, train_ids: tuple[int, ...]) -> Mask:
    """The pixels that may be of these classes, as those without a label may."""
    if not train_ids:
        return np.zeros(evidence.scene.labels.shape, np.bool_)
    return dilated(evidence.scene.of_classes((*train_ids, VOID)), _LABEL_ERROR_PX)


def _against_darkness(evidence: Evidence, mask: Mask, unjudged: Mask, edge: float) -> tuple[Mask, Mask]:
    """The valid pixels that are lost in noise, and the invalid ones that are not."""
    convention, nothing = evidence.convention, np.zeros_like(mask)
    rim = dark_rim(mask, unjudged, evidence.light, evidence.scene.light)
    # A later effect without a mask has changed the noise in which the scene was lost.
    if convention.degraded or not (darkness := evidence.darkness):
        return rim, nothing
    if convention.chained:  # Another effect may take half of a valid pixel's light, or mask a bright one.
        return darkness.lost(mask, unjudged, edge / 2) | rim, nothing
    lost, showing = darkness.contradictions(mask, unjudged, edge)
    return lost | rim, showing


def _against_air(
    evidence: Evidence, veil: Veil, mask: Mask, unjudged: Mask, covered: Mask
) -> tuple[Mask, Mask]:
    """The valid pixels that a thick veil hides, and the invalid ones that it does not."""
    suspects, hidden, untouched = np.zeros((3, *mask.shape), np.bool_)
    valid = ~(unjudged | (mask if veil.alone else dilated(mask, _LABEL_ERROR_PX)))
    if airlight := evidence.airlight:
        suspects, hidden = airlight.hidden(valid, ~unjudged, covered, veil.at_edge)
        untouched = airlight.untouched(mask & ~unjudged, veil.at_edge)
        if evidence.convention.flakes_above_opacity:
            untouched = larger_than_flakes(untouched)
    if visibility := evidence.visibility:
        hidden = hidden | visibility.hidden(valid, suspects, alone=veil.alone)
        hidden |= far_rim(mask, unjudged, evidence.light, visibility.reach)
    return hidden, untouched


def _against_detail(
    evidence: Evidence, detail: Detail, mask: Mask, unjudged: Mask
) -> tuple[Mask, Mask, Mask]:
    """The valid pixels that are hidden, and the invalid ones that are untouched or only shaded."""
    convention, glare, clean = evidence.convention, evidence.glare, evidence.scene.image
    smallest = max(_SMALLEST_REFERENCE_PX * (mask.shape[0] / REFERENCE_HEIGHT) ** 2, _SMALLEST_PX)
    if glare:
        unjudged = unjudged | glare.lit
        detail = detail if glare.burnt is None else replace(detail, faint=True)
    empty = not mask.any()  # A thin object fills no cell, so then look at its own pixels alone.
    unchanged = np.zeros_like(mask) if detail.unchanged is None else detail.unchanged
    found = contradictions(detail, mask, unjudged | dilated(unchanged, 1) if empty else unjudged, convention)
    identical = identical_pixels(clean, unchanged & mask & ~unjudged)
    hidden, untouched, shaded = (
        without_specks(pixels, smallest) for pixels in (found.hidden, found.untouched, found.shaded)
    )
    foreign = found.foreign
    if detail.pasted_into:
        foreign = without_fringe(foreign, evidence.image, clean, mask)
    hidden |= without_specks(foreign, _SMALLEST_PX if empty else _SMALLEST_FOREIGN_PX)
    untouched |= _unless_few(identical)
    if detail.pasted_into and convention.objects_only:
        untouched |= misplaced_parts(mask, identical)
        if convention.most_opacity <= 0.5:
            window = detail.window
            hidden[window] |= unmarked_pixels(
                evidence.image[window], clean[window], (mask | unjudged)[window]
            )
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
    if glare and glare.burnt is None:
        glare = None
    if glare:
        burnt = without_specks(glare.left_valid(mask, white, alone=alone), _FEWEST_CERTAIN_PX)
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
