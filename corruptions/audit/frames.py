"""The audit of one frame, as a worker runs it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corruptions.audit.conventions import Convention
from corruptions.audit.decoding import Decoded, decode
from corruptions.audit.evidence import gather_evidence
from corruptions.audit.findings import HIDDEN, Finding, finding
from corruptions.audit.labels import check_labels
from corruptions.audit.objects import (
    bonnet_of,
    check_bonnet,
    check_ground,
    check_void,
    listed_classes,
    object_regions,
)
from corruptions.audit.pictures import Fineness, make_pictures, with_close_up
from corruptions.audit.reference import Reference
from corruptions.audit.result import AuditedFrame, SeenObject
from corruptions.audit.subsets import check_share
from corruptions.audit.weighing import weigh_evidence
from corruptions.core.arrays import bounding_box, pixel_digest
from corruptions.core.errors import InputError
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.scene_files import SceneFiles
from corruptions.imaging.filters import resize_nearest
from corruptions.scene.scene import Scene


@dataclass(frozen=True)
class Task:
    files: FrameFiles
    scene: SceneFiles | None
    convention: Convention
    with_source: bool
    fineness: Fineness | None  # None for no pictures.


@dataclass(frozen=True)
class Outcome:
    frame: AuditedFrame
    findings: list[Finding]
    contradicted: bool  # Whether the frame disagrees with its scene.
    source_problem: str | None  # Why its scene could not be read.


def audit_frames(tasks: Sequence[Task]) -> list[Outcome]:
    """Audit frames that share a scene, which is read once."""
    scene = problem = None
    try:
        if files := tasks[0].scene:
            scene = read_scene(files, [task.convention for task in tasks])
    except InputError as error:
        problem = str(error)
    reference = Reference(scene.image, scene.labels, scene) if scene else None
    return [_audit_frame(task, scene, reference, problem) for task in tasks]


def read_scene(files: SceneFiles, conventions: Sequence[Convention]) -> Scene:
    """With its instances, which make its depth better, if a frame is judged by that."""
    by_depth = any(convention.veil and convention.veil.thick for convention in conventions)
    return files.read(["instances"] if by_depth and "instances" in files.members else [])


def _audit_frame(
    task: Task, scene: Scene | None, reference: Reference | None, problem: str | None
) -> Outcome:
    files, key = task.files, task.files.key
    decoded, findings = decode(files)
    sizes = [a.shape for a in (decoded.image, decoded.labels, decoded.mask) if a is not None]
    size_wh = (sizes[0][1], sizes[0][0]) if sizes else None
    compared = _compare(task, decoded, reference) if task.with_source and files.generated else []
    regions = object_regions(files, decoded)
    for region in regions:
        if decoded.labels is not None and decoded.mask is not None:
            findings += check_void(key, region, decoded.labels)
            if files.generated:
                findings += check_ground(key, region, decoded.labels, decoded.mask)
        if scene:
            findings += check_bonnet(key, region, resize_nearest(bonnet_of(scene), region.pixels.shape))
    frame = AuditedFrame(
        key=key,
        subset=files.subset.name,
        scene=scene.id if scene else None,
        generated=files.generated,
        size_wh=size_wh,
        invalid_share=None if decoded.mask is None else np.count_nonzero(decoded.mask) / decoded.mask.size,
        objects=tuple(
            SeenObject(class_name=region.class_name, box_xywh=box, area_px=np.count_nonzero(region.pixels))
            for region in regions
            if (box := bounding_box(region.pixels))
        ),
        image_digest=None if decoded.image is None else pixel_digest(decoded.image),
    )
    findings += compared + check_share(files, frame, hidden=any(f.check == HIDDEN for f in compared))
    if task.fineness:
        frame, findings = _for_review(task, frame, findings, decoded, scene)
    return Outcome(frame, findings, any(f.level == "fault" for f in compared), problem)


def _for_review(
    task: Task, frame: AuditedFrame, findings: list[Finding], decoded: Decoded, scene: Scene | None
) -> tuple[AuditedFrame, list[Finding]]:
    """Both, with what the review page shows of them."""
    listed = {
        "listed_scene": task.files.scene.rpartition("/")[2],
        "listed_classes": listed_classes(task.files),
    }
    frame = frame.model_copy(update=listed)
    if not (task.fineness and frame.size_wh):
        return frame, findings
    shown = {} if decoded.image is None else {"image": task.files.members["image"]}
    shown |= {"clean": task.scene.members["image"]} if task.scene and scene else {}
    clean = scene.image if scene else None
    pictures = make_pictures(decoded, clean, findings, frame.size_wh, task.fineness)
    return (
        frame.model_copy(update={"pictures": pictures, "shown": shown}),
        [with_close_up(found, decoded.image, clean, frame.size_wh, task.fineness) for found in findings],
    )


def _compare(task: Task, decoded: Decoded, scene: Reference | None) -> list[Finding]:
    key = task.files.key
    if decoded.image is None:
        if scene is None or decoded.labels is None:
            return []
        shape = decoded.labels.shape
        pasted = np.zeros(shape, np.bool_) if decoded.layers is None else decoded.layers > 0
        return check_labels(key, decoded.labels, resize_nearest(scene.labels, shape), decoded.mask, pasted)
    if scene is None:
        rows, columns = decoded.image.shape[:2]
        message = "The image shows none of the source's scenes, so its mask and labels could not be checked."
        return [finding("fault", key, "wrong-scene", 0, message, (0, 0, columns, rows))]
    evidence = gather_evidence(decoded.image, scene, task.convention)
    return weigh_evidence(key, evidence, decoded.mask, decoded.labels)
