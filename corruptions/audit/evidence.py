"""A frame set against its clean scene."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from corruptions.audit.conventions import Convention
from corruptions.audit.detail import Detail, measure_detail, measure_pasted
from corruptions.audit.findings import HIDDEN, UNTOUCHED, Finding, finding, located
from corruptions.audit.glare import Glare, find_glare
from corruptions.audit.labels import check_labels, pasted_things
from corruptions.audit.masks import contradictions
from corruptions.audit.outlines import Sides, outlined, sides_of_layers, sides_of_solids
from corruptions.audit.pasted import identical_pixels, misplaced_parts, unmarked_things
from corruptions.audit.reference import Reference, luminance
from corruptions.audit.regions import grown, parts_touching, resized, shrunk, without_specks
from corruptions.audit.scenes import SAME_SCENE, likeness, signature
from corruptions.core.arrays import REFERENCE_HEIGHT, U8, Mask
from corruptions.core.classes import VOID
from corruptions.imaging.filters import resize_nearest

# A smaller patch of contradiction is not reported. Smaller frames scale it down, as far as chance allows.
_SMALLEST_REFERENCE_PX = 150
_SMALLEST_PX = 100
_SMALLEST_FOREIGN_PX = 300  # Wisps of foliage, too thin for the mask, can fill less than this.
_LEAST_GAIN = 0.02
_FEWEST_CERTAIN_PX = 40  # Where single pixels are proof.
_FEWEST_ROWS_FOR_A_CHAIN = 256  # In a smaller frame, a strong chain can leave nothing to know the scene by.


@dataclass(frozen=True)
class Evidence:
    """What a frame and its scene say, whatever the mask and labels claim. Arrays have the frame's size."""

    image: U8
    clean: U8
    scene_labels: U8
    convention: Convention
    likeness: float
    detail: Detail | None
    glare: Glare | None

    @cached_property
    def sides(self) -> Sides:
        detail, convention = self.detail, self.convention
        assert detail is not None
        if detail.pasted_into:
            return sides_of_solids(detail, self.image, self.clean)
        edge = 1 - (convention.least_opacity + convention.most_opacity) / 2
        if veil := convention.veil:
            edge = min(veil.at_edge, (veil.least_valid + veil.most_invalid) / 2) / detail.gain
        shadows = convention.chained or convention.objects_only
        return sides_of_layers(detail, self.scene_labels.shape, edge, shadows=shadows)


def gather_evidence(image: U8, scene: Reference, convention: Convention) -> Evidence:
    """Compare a frame with its scene, which is resized to fit it."""
    shape = (image.shape[0], image.shape[1])
    if scene.labels.shape != shape:
        scene = Reference(resized(scene.image, shape), resize_nearest(scene.labels, shape))
        convention = replace(convention, veil=convention.veil and convention.veil.resampled())
    alike = float(likeness([signature(image)], [scene.signature])[0, 0])
    # Under a veil, detail is weighed as if the mask's edge left half of it, as it does elsewhere.
    veil = min(max(2 * convention.veil.at_edge, _LEAST_GAIN), 1) if convention.veil else None
    # Glare leaves no part of a frame as it was, so a white patch in such a frame is a white thing.
    # So is one in a frame that has only objects.
    glare = None
    if veil or (detail := measure_pasted(image, scene)) is None:
        light = luminance(image)
        detail = measure_detail(image, light, scene, veil=veil)
        if detail is not None and not convention.objects_only:
            glare = find_glare(image, light, scene, 1 if veil else detail.gain, lossy=detail.step > 2)
    return Evidence(image, scene.image, scene.labels, convention, alike, detail, glare)


def weigh_evidence(key: str, evidence: Evidence, mask: Mask | None, labels: U8 | None) -> list[Finding]:
    """What the evidence contradicts in a mask and in labels."""
    detail, convention = evidence.detail, evidence.convention
    rows, columns = evidence.scene_labels.shape
    unlike = evidence.likeness < SAME_SCENE and (
        detail is None or detail.faint or convention.veil is not None
    )
    if unlike and not (convention.unruled or (convention.chained and rows < _FEWEST_ROWS_FOR_A_CHAIN)):
        message = f"The image does not show its scene: their textures correlate by {evidence.likeness:.2f}."
        return [finding("fault", key, "wrong-scene", evidence.likeness, message, (0, 0, columns, rows))]
    findings = []
    pasted = np.zeros((rows, columns), np.bool_)
    if labels is not None:
        pasted = pasted_things(labels, evidence.scene_labels, detail, mask)
        findings += check_labels(key, labels, evidence.scene_labels, mask, pasted)
    if mask is None:
        return findings
    if convention.unruled:
        message = f"The effect {convention.unruled[0]} does not say where its mask ends; give --opacity."
        return [*findings, finding("note", key, "not-audited", 1, message)]
    if detail is None:
        message = "The frame keeps too little of its scene's detail to judge the mask."
        return [*findings, finding("note", key, "not-audited", 1, message)]
    unjudged = grown(pasted, 4)
    if convention.spared_classes:  # What has no label may be of such a class.
        unjudged |= grown(np.isin(evidence.scene_labels, (*convention.spared_classes, VOID)), 4) & ~mask
    return findings + _check_mask(key, evidence, detail, mask, unjudged)


def _check_mask(key: str, evidence: Evidence, detail: Detail, mask: Mask, unjudged: Mask) -> list[Finding]:
    convention, glare = evidence.convention, evidence.glare
    smallest = max(_SMALLEST_REFERENCE_PX * (mask.shape[0] / REFERENCE_HEIGHT) ** 2, _SMALLEST_PX)
    if glare:
        detail, unjudged = replace(detail, faint=True), unjudged | glare.lit
    empty = not mask.any()  # A thin object fills no cell, so then look at its own pixels alone.
    unchanged = np.zeros_like(mask) if detail.unchanged is None else detail.unchanged
    found = contradictions(detail, mask, unjudged | grown(unchanged, 1) if empty else unjudged, convention)
    identical = identical_pixels(evidence.clean, unchanged & mask & ~unjudged)
    hidden, untouched, shaded = (
        without_specks(p, smallest) for p in (found.hidden, found.untouched, found.shaded)
    )
    hidden |= without_specks(found.foreign, _SMALLEST_PX if empty else _SMALLEST_FOREIGN_PX)
    untouched |= _unless_few(identical)
    if detail.pasted_into and convention.objects_only:
        untouched |= misplaced_parts(mask, identical)
        if convention.most_opacity <= 0.5:
            hidden |= unmarked_things(evidence.image, evidence.clean, mask | unjudged)
    if hidden.any() or untouched.any():
        sides = evidence.sides
        if detail.pasted_into and hidden.any():  # There, other patches along the mask are sure enough.
            patches = without_specks(shrunk(sides.hidden & ~mask & ~unjudged, 1), _FEWEST_CERTAIN_PX)
            hidden |= parts_touching(patches, grown(mask, 2))
        hidden = outlined(hidden, sides.hidden, sides.showing, ~mask & ~unjudged)
        untouched = outlined(untouched, sides.showing, sides.hidden, mask & ~unjudged)
    if glare and convention.glare_at_white:
        hidden |= without_specks(glare.left_valid(mask), _FEWEST_CERTAIN_PX)
        # Drops and objects are not white, so the mask must be the glare's alone: all of it on the light.
        elsewhere = mask & ~parts_touching(mask, glare.white & glare.lit)
        if not (convention.chained or without_specks(elsewhere | found.replaced, smallest).any()):
            untouched |= _unless_few(mask & ~elsewhere & ~grown(glare.white, 1))
    return (
        located("fault", key, HIDDEN, hidden, "are valid, but the scene does not show there")
        + located("fault", key, UNTOUCHED, untouched, "are invalid, but show the scene")
        + located("note", key, "shadow-marked-invalid", shaded, "are invalid, but only darker, like a shadow")
    )


def _unless_few(pixels: Mask) -> Mask:
    return pixels if np.count_nonzero(pixels) >= _FEWEST_CERTAIN_PX else np.zeros_like(pixels)
