"""Checks of inserted objects: what they cover and what they stand on."""

from dataclasses import dataclass

import numpy as np

from corruptions.audit.decoding import Decoded
from corruptions.audit.findings import Finding, located
from corruptions.audit.inventory import FrameFiles
from corruptions.audit.regions import around, components, grown, parts_touching
from corruptions.core.arrays import REFERENCE_HEIGHT, U8, Mask
from corruptions.core.classes import PERSON, TERRAIN, VOID, paved
from corruptions.core.scene import Layout

_EGO_VEHICLE_ID = 1
_BONNET_TOP = 0.75  # Of the frame's height. Cityscapes' bonnet and its star stay below this.
_CONTACT_PX = 3  # Label polygons and soft edges are this uncertain.
_ONE_OBJECT_REFERENCE_PX = 48  # Parts less than twice this apart may be one object behind a pole or a person.


@dataclass(frozen=True)
class ObjectRegion:
    """The pixels of one object, or of all of them where nothing tells them apart."""

    class_name: str
    pixels: Mask


def object_regions(files: FrameFiles, frame: Decoded) -> list[ObjectRegion]:
    """The frame's invalid objects. A mask that also holds other effects is split by the layer map."""
    row, mask = files.row, frame.mask
    if mask is None:
        return []
    regions = []
    if "layers" in files.members or (row and row.owners):
        if row and frame.layers is not None:
            for number, owner in enumerate(row.owners, 1):
                for placed in row.objects[owner.object :][:1] if owner.object is not None else ():
                    if placed.train_id is None:
                        regions.append(ObjectRegion(placed.class_name, mask & (frame.layers == number)))
    elif row and row.objects:
        regions.append(ObjectRegion(row.objects[0].class_name, mask))
    elif files.kind == "object":
        regions.append(ObjectRegion(files.key.partition("/")[2].rpartition("/")[0] or "object", mask))
    elif files.kind == "SMIYC":
        regions.append(ObjectRegion("anomaly", mask))
    return [region for region in regions if region.pixels.any()]


def check_void(key: str, region: ObjectRegion, labels: U8) -> list[Finding]:
    what = f"of the {region.class_name} are labelled void, so they drop out of the OOD score"
    return located("fault", key, "object-on-void", region.pixels & (labels == VOID), what)


def check_ground(key: str, region: ObjectRegion, labels: U8, mask: Mask) -> list[Finding]:
    """An object must touch road, sidewalk or terrain, unless something nearer hides its feet."""
    reach = max(round(_ONE_OBJECT_REFERENCE_PX * labels.shape[0] / REFERENCE_HEIGHT), _CONTACT_PX)
    window = around(region.pixels, reach)
    assert window is not None
    pixels, near_labels, others = region.pixels[window], labels[window], (mask & ~region.pixels)[window]
    numbers, areas = components(grown(pixels, reach))
    findings = []
    for number in range(1, areas.size):
        part = pixels & (numbers == number)
        contact = grown(part, _CONTACT_PX)
        touched = near_labels[contact]
        if (paved(touched) | (touched == TERRAIN)).any() or (others & contact).any():
            continue
        above, below = _labels_at_lower_edge(part, near_labels)
        if np.mean(above != below) > 1 / 3:  # Its outline follows a label's, so that region hides it.
            continue
        # Void may be a car park, and one vehicle may hide it in front of another.
        unsure = np.mean(below >= PERSON) > 1 / 3 or 4 * np.count_nonzero(part) < np.count_nonzero(pixels)
        where = np.zeros_like(region.pixels)
        where[window] = part
        what = f"of the {region.class_name} touch no road, sidewalk or terrain"
        findings += located("note" if unsure else "fault", key, "object-off-ground", where, what)
    return findings


def _labels_at_lower_edge(part: Mask, labels: U8) -> tuple[U8, U8]:
    """For each of the part's columns, the labels just above and just below its lowest pixel."""
    columns = np.flatnonzero(part.any(axis=0))
    last = part.shape[0] - 1
    lowest = last - part[::-1, columns].argmax(axis=0)
    above, below = np.maximum(lowest - _CONTACT_PX, 0), np.minimum(lowest + _CONTACT_PX, last)
    return labels[above, columns], labels[below, columns]


def bonnet_of(scene: Layout) -> Mask:
    """The ego vehicle. Where its id is lost, it is the unlabelled stretch along the frame's lower edge."""
    ids = scene.label_ids
    if ids is not None and (ids == _EGO_VEHICLE_ID).any():
        return ids == _EGO_VEHICLE_ID
    unlabelled = scene.labels == VOID if ids is None else ids <= 3  # The ids of void that is no object.
    unlabelled[: round(_BONNET_TOP * scene.shape[0])] = False
    lower_edge = np.zeros(scene.shape, np.bool_)
    lower_edge[-1, scene.shape[1] // 2] = True
    return parts_touching(unlabelled, lower_edge)


def check_bonnet(key: str, region: ObjectRegion, bonnet: Mask) -> list[Finding]:
    """An object that the bonnet hides only borders on it; one that stands on it covers some of it."""
    covered = region.pixels & bonnet
    if not (covered & ~grown(region.pixels & ~bonnet, _CONTACT_PX)).any():
        return []
    return located("fault", key, "object-on-bonnet", covered, f"of the {region.class_name} lie on the bonnet")
