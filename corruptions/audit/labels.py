"""Whether a frame's labels are still its scene's."""

import cv2
import numpy as np

from corruptions.audit.detail import Detail
from corruptions.audit.findings import Finding, located
from corruptions.audit.regions import around, components, dilated, eroded, parts_touching, resized
from corruptions.core.arrays import REFERENCE_HEIGHT, U8, Mask, bounding_box
from corruptions.core.classes import CLASS_COUNT, POLE, SKY, TERRAIN, VEGETATION, VOID

# Labels that were drawn again from their polygons, or resized another way, differ in slivers this thin.
_SLIVER_RADIUS_PX = 1
_SLIVER_SHARE = 0.02  # More slivers than this, of the frame, mean a small shift.
_PASTED_BELOW = 0.62  # With less of the scene's detail left than this, something else is there.
_VIVID = 4.0  # Times the energy of the scene's detail.
_UNDERSIDE_SHARE = 0.25  # Of a thing's height. A car's floor is lower.
_THINGS = [c for c in range(POLE, CLASS_COUNT) if c not in (VEGETATION, TERRAIN, SKY)]


def pasted_things(labels: U8, scene_labels: U8, detail: Detail | None, mask: Mask | None) -> Mask:
    """Objects of known classes that were pasted in and labelled as what they are, as controls are.

    They are valid though they hide the scene. One that stands before its like changes no label there, so
    each takes in the whole region of its class that it joins.
    """
    pasted = np.zeros(labels.shape, np.bool_)
    changed = labels != scene_labels
    if detail is None or mask is None or not (window := around(changed, 0)):
        return pasted
    whole = np.zeros((2, *labels.shape), np.float32)
    for plane, layer in zip(whole, (detail.expected, detail.found), strict=True):
        plane[detail.window] = resized(layer, plane[detail.window].shape)
    x, y = (plane[window] for plane in whole)
    changed, visible = changed[window], ~mask[window]
    present = np.bincount(labels[window][changed & visible], minlength=256)
    for train_id in (c for c in _THINGS if present[c]):
        numbers, areas = components(changed & (labels[window] == train_id))
        judged = (numbers > 0) & visible
        number, xs, ys = numbers[judged], x[judged], y[judged]
        xx, xy, yy = (np.bincount(number, products, areas.size) for products in (xs * xs, xs * ys, ys * ys))
        # A vivid thing can reach any slope by chance, but little of its detail is then the scene's.
        foreign = (xy < _PASTED_BELOW * xx) | ((yy > _VIVID * xx) & (xy < _PASTED_BELOW * np.sqrt(xx * yy)))
        if foreign.any():
            seeds = np.zeros_like(pasted)
            seeds[window] = foreign[numbers]
            pasted |= parts_touching(labels == train_id, seeds)
    return pasted


def relabelled_things(labels: U8, scene_labels: U8) -> Mask:
    """What may have been pasted in, in a frame whose detail cannot show whether it was.

    A car that stands before the scene's own cars changes no label there, so all that it joins may be it.
    """
    things = np.isin(labels, _THINGS)
    return parts_touching(things, things & (labels != scene_labels))


def with_underside(pasted: Mask) -> Mask:
    """Pasted things and the ground below them, whose shade can be too deep to keep any detail."""
    if not (box := bounding_box(pasted)):
        return pasted
    rows = 1 + round(_UNDERSIDE_SHARE * box[3])
    return cv2.dilate(pasted.view(np.uint8), np.ones((rows, 1), np.uint8), anchor=(0, rows - 1)).view(
        np.bool_
    )


def check_labels(key: str, labels: U8, scene_labels: U8, mask: Mask | None, pasted: Mask) -> list[Finding]:
    changed = labels != scene_labels
    if not changed.any():
        return []
    what = "show a pasted object of a known class, labelled as such and left valid"
    findings = located("note", key, "pasted-known-class", changed & pasted, what)
    changed &= ~pasted
    if mask is not None:  # An object that covers void gives it a class, so that all of the object counts.
        changed &= ~(mask & (scene_labels == VOID))
    radius = _SLIVER_RADIUS_PX * max(round(labels.shape[0] / REFERENCE_HEIGHT), 1)
    wrong = dilated(eroded(changed, radius), radius + 1) & changed
    if np.count_nonzero(changed) > _SLIVER_SHARE * changed.size or np.count_nonzero(wrong) > 40:
        findings += located("fault", key, "labels-differ", changed, "have another label than in the scene")
    return findings
