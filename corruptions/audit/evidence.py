"""A frame set against its clean scene."""

from dataclasses import dataclass

import numpy as np

from corruptions.audit.conventions import Convention
from corruptions.audit.detail import Detail, measure_detail
from corruptions.audit.findings import Finding, finding, located
from corruptions.audit.glare import Glare, find_glare
from corruptions.audit.labels import check_labels, pasted_things
from corruptions.audit.masks import contradictions
from corruptions.audit.regions import components, grown, resized, shrunk
from corruptions.audit.scenes import SAME_SCENE, signature
from corruptions.core.arrays import REFERENCE_HEIGHT, U8, Mask
from corruptions.core.classes import paved
from corruptions.core.filters import resize_nearest

_SMALLEST_REFERENCE_PX = 150  # A smaller patch of contradiction is not reported.
_SMALLEST_PX = 40


@dataclass(frozen=True)
class Evidence:
    """What a frame and its scene say, whatever the mask and labels claim. Arrays have the frame's size."""

    clean: U8
    scene_labels: U8
    likeness: float
    detail: Detail | None
    glare: Glare | None


def gather_evidence(image: U8, clean: U8, scene_labels: U8) -> Evidence:
    """Compare a frame with its scene, which is resized to fit it."""
    shape = (image.shape[0], image.shape[1])
    if scene_labels.shape != shape:
        clean, scene_labels = resized(clean, shape), resize_nearest(scene_labels, shape)
    likeness = float(signature(image) @ signature(clean))
    detail = measure_detail(image, clean, paved(scene_labels))
    glare = find_glare(image, clean, detail.gain) if detail else None
    return Evidence(clean, scene_labels, likeness, detail, glare)


def weigh_evidence(
    key: str, evidence: Evidence, mask: Mask | None, labels: U8 | None, convention: Convention
) -> list[Finding]:
    """What the evidence contradicts in a mask and in labels."""
    detail, glare = evidence.detail, evidence.glare
    rows, columns = evidence.scene_labels.shape
    if detail is None and evidence.likeness < SAME_SCENE:
        message = f"The image does not show its scene: their edges correlate by {evidence.likeness:.2f}."
        return [finding("fault", key, "wrong-scene", evidence.likeness, message, (0, 0, columns, rows))]
    findings = []
    pasted = np.zeros((rows, columns), np.bool_)
    if labels is not None:
        pasted = pasted_things(labels, evidence.scene_labels, detail, mask)
        findings += check_labels(key, labels, evidence.scene_labels, mask, pasted)
    if mask is None:
        return findings
    if detail is None:
        message = "The frame keeps too little of its scene's detail to judge the mask."
        return [*findings, finding("note", key, "not-audited", 1, message)]
    unjudged = grown(pasted, 4)
    found = contradictions(detail, mask, unjudged | glare.lit if glare else unjudged, convention)
    hidden, untouched = found.hidden, found.untouched
    if glare and convention.glare_at_white:
        hidden = hidden | shrunk(glare.burnt & ~mask, 1)
        if not _patches(found.replaced).any():  # The mask is the glare's alone.
            untouched = untouched | (shrunk(mask, 1) & ~glare.white)
    what = "are valid, but the scene does not show there"
    findings += located("fault", key, "hidden-left-valid", _patches(hidden), what)
    what = "are invalid, but the scene shows there"
    return findings + located("fault", key, "untouched-marked-invalid", _patches(untouched), what)


def _patches(pixels: Mask) -> Mask:
    """`pixels` without the specks."""
    smallest = max(_SMALLEST_REFERENCE_PX * (pixels.shape[0] / REFERENCE_HEIGHT) ** 2, _SMALLEST_PX)
    if np.count_nonzero(pixels) < smallest:
        return np.zeros_like(pixels)
    numbers, areas = components(pixels)
    areas[0] = 0
    return (areas >= smallest)[numbers]
