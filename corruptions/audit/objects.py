"""Checks of inserted objects: what they cover and what they stand on."""

from dataclasses import dataclass

import numpy as np

from corruptions.audit.decoding import Decoded
from corruptions.audit.findings import Finding, Level, located
from corruptions.audit.regions import around, components, dilated, parts_touching
from corruptions.core.arrays import REFERENCE_HEIGHT, U8, Mask, bounding_box
from corruptions.core.classes import PERSON, TERRAIN, VOID, paved
from corruptions.formats.frame_files import FrameFiles
from corruptions.scene.scene import Layout

_EGO_VEHICLE_ID = 1
_BONNET_TOP = 0.75  # Of the frame's height. Cityscapes' bonnet and its star stay below this.
_CONTACT_PX = 3  # Label polygons and soft edges are this uncertain.
_ONE_OBJECT_REFERENCE_PX = 48  # Parts less than twice this apart may be one object behind a pole or a person.


@dataclass(frozen=True)
class ObjectRegion:
    """The pixels of one object, or of all of them where nothing tells them apart."""

    class_name: str
    pixels: Mask
    level: Level = "fault"  # Of its findings: "note" if it may be another effect's part of the mask.


def listed_classes(files: FrameFiles) -> tuple[str, ...]:
    """The classes of the objects that the manifest or the frame's name promises."""
    if files.row:
        return tuple(placed.class_name for placed in files.row.objects)
    if files.kind == "object":
        return (files.key.partition("/")[2].rpartition("/")[0] or "object",)
    return ("anomaly",) if files.kind == "anomaly" else ()


def object_regions(files: FrameFiles, frame: Decoded) -> list[ObjectRegion]:
    """The frame's invalid objects. A mask that also holds other effects is split by the layer map."""
    row, mask, layers = files.row, frame.mask, frame.layers
    if mask is None:
        return []
    regions = []
    if row and row.owners:
        for number, owner in enumerate(row.owners if layers is not None else (), 1):
            for placed in row.objects[owner.object :][:1] if owner.object is not None else ():
                regions.append(ObjectRegion(placed.class_name, mask & (layers == number)))
    elif row:
        regions += [ObjectRegion(placed.class_name, mask) for placed in row.objects[:1]]
    elif files.kind == "anomaly":
        regions.append(ObjectRegion("anomaly", mask))
    elif files.kind == "object":
        [name] = listed_classes(files)
        if files.objects_only:
            regions.append(ObjectRegion(name, mask))
        else:  # Only the manifest says which layers are objects. Drops and ground span the frame.
            parts = [mask] if layers is None else [mask & (layers == n) for n in np.unique(layers[mask])]
            compact = (p for p in parts if (box := bounding_box(p)) and 2 * box[2] < mask.shape[1])
            regions += [ObjectRegion(name if len(parts) == 1 else "object", p, "note") for p in compact]
    return [region for region in regions if region.pixels.any()]


def check_void(key: str, region: ObjectRegion, labels: U8) -> list[Finding]:
    what = f"of the {region.class_name} are labelled void, so they drop out of the OOD score"
    return located(region.level, key, "object-on-void", region.pixels & (labels == VOID), what)


def check_ground(key: str, region: ObjectRegion, labels: U8, mask: Mask) -> list[Finding]:
    """An object must touch road, sidewalk or terrain, unless something nearer hides its feet."""
    reach = max(round(_ONE_OBJECT_REFERENCE_PX * labels.shape[0] / REFERENCE_HEIGHT), _CONTACT_PX)
    window = around(region.pixels, reach)
    assert window is not None
    pixels, near_labels, others = region.pixels[window], labels[window], (mask & ~region.pixels)[window]
    numbers, areas = components(dilated(pixels, reach))
    findings = []
    for number in range(1, areas.size):
        part = pixels & (numbers == number)
        contact = dilated(part, _CONTACT_PX)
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
        findings += located("note" if unsure else region.level, key, "object-off-ground", where, what)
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
    if not (covered & ~dilated(region.pixels & ~bonnet, _CONTACT_PX)).any():
        return []
    return located(
        region.level, key, "object-on-bonnet", covered, f"of the {region.class_name} lie on the bonnet"
    )
