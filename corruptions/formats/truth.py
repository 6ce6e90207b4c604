"""Frames of ground truth, whatever layout they came in."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import U8, Mask
from corruptions.core.classes import CLASS_COUNT, ROAD, VOID
from corruptions.core.errors import InputError, refuse_all
from corruptions.formats.bravo import ANOMALY_TRACK, KNOWN_SUBSETS, OBSTACLE_TRACK, OBSTACLES, Subset
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.frame_lists import chosen_subsets, excluded_keys, frame_names, rightly_absent
from corruptions.formats.images import image_shape, read_labels
from corruptions.formats.index import FrameIndex, in_split, index_levels
from corruptions.formats.layout_files import LayoutChoice
from corruptions.formats.layout_frames import refuse_unread_masks, require_train_ids
from corruptions.formats.manifest import FileRole, Owner
from corruptions.formats.trees import Paths, as_paths
from corruptions.scene.scene import InsertedObject

ALL_VOID = (
    "These subsets are all void where scored. If a chained effect hides those pixels, as ground does the "
    "road under obstacles, choose others with --subsets. Where labels are withheld, "
    "give --truth a labelled split:"
)
_UNLABELLED = (
    "These subsets have no labels, so all that can be scored is how much their predictions change from the "
    "clean ones. Generate them with level 0, as with --sweep 0,3, predict the sweep, and give it to --truth; "
    "or let `corruptions benchmark` do all three:"
)
_TRUTH_ROLES: tuple[FileRole, ...] = ("labels", "mask")


def size_text(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}x{shape[0]}"


def check_labels(labels: U8, name: object) -> None:
    """Refuse anything but train ids and void."""
    signed = labels.view(np.int8)  # In which void is -1.
    if labels.size and (signed.min() < -1 or signed.max() >= CLASS_COUNT):
        worst = labels[labels != VOID].max()
        remedy = (
            "if 19 stands for void, write 255" if worst == CLASS_COUNT else "convert Cityscapes ids first"
        )
        raise InputError(
            f"{name} holds the value {worst}, but labels are train ids: 0 to 18, and 255 for void; {remedy}"
        )


def object_map(layers: U8, owners: Sequence[Owner]) -> U8:
    """A layer map as k where the frame's `objects[k - 1]` shows, and 0 elsewhere."""
    numbers = [0 if owner.object is None else owner.object + 1 for owner in owners]
    return np.array([0, *numbers, *[0] * 255][:256]).astype(np.uint8)[layers]


class TruthMaps(NamedTuple):
    labels: U8  # In a subset that is scored for OOD alone, they only mark void.
    invalid: Mask
    objects: U8 | None = None  # The frame's `object_map`, if it has objects and a layer map.


def located_objects(frame: FrameFiles) -> tuple[InsertedObject, ...]:
    """The frame's objects, unless only a layer map that is not at hand could say where they show."""
    return frame.row.objects if frame.row and not frame.missing(["layers"]) else ()


def anomaly_regions(
    maps: TruthMaps, objects: Sequence[InsertedObject] | None, on_road: bool
) -> tuple[Mask, Mask]:
    """The anomalous and the void pixels. Without `objects`, all of the mask is the anomaly.

    With them, what a chained effect hides is void. `on_road` makes all but road and anomalies void too.
    """
    anomalous, void = maps.invalid, maps.labels == VOID
    if objects is not None and maps.objects is not None:
        unknown = np.array([False, *(item.train_id is None for item in objects)])
        anomalous = anomalous & unknown[maps.objects]
    void |= (maps.invalid | (maps.labels != ROAD) if on_road else maps.invalid) & ~anomalous
    return anomalous & ~void, void


def _read_anomaly_map(frame: FrameFiles) -> TruthMaps:
    values = frame.source.read_anomaly_map() if frame.source else read_labels(frame.members["mask"])
    void = values == VOID
    if (odd := values[(values > 1) & ~void]).size:
        raise InputError(
            f"{frame.members['mask']} holds the value {odd.min()}, but anomaly labels are 0 for normal, "
            "1 for an anomaly and 255 for void; convert all of them (in RoadAnomaly 2 is the anomaly; in "
            "Lost and Found 0 is void, 1 normal, and 2 to 200 an anomaly)"
        )
    return TruthMaps(void * np.uint8(VOID), values == 1)


def read_truth(frame: FrameFiles) -> TruthMaps:
    """A frame's truth, checked against its manifest. The error has a line for every bad file."""
    if "labels" not in frame.members and frame.kind == "anomaly":
        return _read_anomaly_map(frame)
    if frame.source and "labels" not in frame.members:  # A layout with masks alone, or with no truth at all.
        invalid = frame.read("mask") != 0 if "mask" in frame.members else None
        shape = image_shape(frame.members["image"]) if invalid is None else invalid.shape
        labels = np.full(shape, 0 if frame.subset.scoring == "ood" else VOID, np.uint8)
        return TruthMaps(labels, np.zeros(shape, np.bool_) if invalid is None else invalid)
    if frame.source and "mask" not in frame.members:
        labels = frame.read("labels")
        return TruthMaps(labels, np.zeros(labels.shape, np.bool_))
    maps, problems = {}, []
    layered = "layers" in frame.members and frame.row and frame.row.owners and frame.row.objects
    for role in (*_TRUTH_ROLES, "layers") if layered else _TRUTH_ROLES:
        try:
            maps[role] = frame.read(role)
            if role == "labels" and frame.subset.scoring == "ood" and not frame.row:
                maps[role] = (maps[role] == VOID) * np.uint8(VOID)
            elif role == "labels":
                check_labels(maps[role], frame.members[role])
        except InputError as error:
            problems.append(str(error))
    problems = problems or [
        f"{frame.members[role]} is {size_text(values.shape)} but {frame.members['labels']} is "
        f"{size_text(maps['labels'].shape)}; copy or generate the frame again"
        for role, values in maps.items()
        if values.shape != maps["labels"].shape
    ]
    if problems:
        raise InputError("\n".join(problems))
    objects = object_map(maps["layers"], frame.row.owners) if frame.row and layered else None
    return TruthMaps(maps["labels"], maps["mask"].view(np.bool_), objects)


def _subsets_of(frames: Iterable[FrameFiles]) -> dict[str, Subset]:
    """BRAVO's in their official order, then the others by name."""
    found = {frame.subset.name: frame.subset for frame in frames}
    return {name: found[name] for name in (*KNOWN_SUBSETS, *sorted(found)) if name in found}


@dataclass(frozen=True)
class Truth:
    """The frames of an index that are to be scored, by key. Nothing is decoded."""

    index: FrameIndex
    frames: Mapping[str, FrameFiles]
    excluded: int = 0  # How many frames an exclusion list dropped.
    notes: list[str] = field(default_factory=list)
    beside_clean: bool = False  # In a sweep with level 0, against which frames without labels are scored.

    @property
    def subsets(self) -> dict[str, Subset]:
        return _subsets_of(self.frames.values())

    def on_road(self, subset: str) -> bool:
        """Whether a subset holds obstacles. Without a manifest, only the shipped recipe's name says so."""
        header = self.index.headers.get(subset)
        return header.subsets[subset].on_road if header else subset == OBSTACLES

    def size_limits(self, subset: str) -> tuple[int, int] | None:
        """The least pixels of a predicted and of a true component of an anomaly.

        None for photographs that are of no known track and whose layout is silent: the tracks differ tenfold.
        """
        own = self.subsets[subset]
        if own.size_limits or own.kind == "anomaly":
            return own.size_limits
        return (OBSTACLE_TRACK if self.on_road(subset) else ANOMALY_TRACK).size_limits

    def scored_by_default(self) -> "Truth":
        """Without a published subset that is no part of BRAVO, where others lie beside it."""
        aside = [own.name for own in self.subsets.values() if own.publisher and not own.in_bravo]
        if len(aside) == len(self.subsets):
            return self
        frames = {key: frame for key, frame in self.frames.items() if frame.subset.name not in aside}
        notes = [
            f"{name} is no part of BRAVO and was left out; name it in --subsets to score it."
            for name in aside
        ]
        return replace(self, frames=frames, notes=self.notes + notes)

    def select(self, subsets: Iterable[str] | None = None, exclude: Iterable[str] = ()) -> "Truth":
        """Only these subsets, without the frames and scenes that `exclude` names. They must be complete."""
        chosen, names = chosen_subsets(subsets, self.subsets), frame_names(exclude)
        everything = self.index.frames.values()
        counts, headers = Counter(frame.subset.name for frame in everything), self.index.headers
        whole = {
            subset: name not in headers or counts[name] >= headers[name].subsets[name].planned_frames
            for name, subset in _subsets_of(everything).items()
        }
        scenes = {frame.key: frame.scene for frame in everything}
        absent = rightly_absent(names, scenes, whole)
        dropped = excluded_keys((name for name in names if name not in absent), scenes)
        asked = [frame for frame in self.frames.values() if frame.subset.name in chosen]
        if not (kept := {frame.key: frame for frame in asked if frame.key not in dropped}):
            raise InputError("--subsets and --exclude leave no frame of the truth; choose more")
        unlabelled = [name for name in chosen if name in headers and not headers[name].labelled]
        refuse_all(_UNLABELLED, [] if self.beside_clean else unlabelled)
        refuse_all(
            "The truth is incomplete or doubled. Mend it, or choose a part with --subsets or --exclude:",
            [line for frame in kept.values() for line in self._problems(frame)],
        )
        notes = (
            [f"{len(absent)} excluded name(s) are not in the truth, such as {absent[0]}."] if absent else []
        )
        if unlayered := sum(bool(f.row and f.row.objects and f.missing(["layers"])) for f in kept.values()):
            notes.append(
                f"{unlayered} frame(s) lack their file under layers/, so their objects and controls are "
                "left out of the breakdowns and the confidence gap."
            )
        return replace(self, frames=kept, excluded=len(asked) - len(kept), notes=self.notes + notes)

    def _problems(self, frame: FrameFiles) -> list[str]:
        if self.index.is_unlisted(frame):
            return [f"{frame.key} is not in the dataset's manifest; remove its files, or generate it again"]
        naming = frame.subset.naming
        if frame.source:
            return [f"{frame.files[0]} has no {role} file" for role in frame.missing(_TRUTH_ROLES)]
        problems = [f"{frame.key}{getattr(naming, role)} is missing" for role in frame.missing(_TRUTH_ROLES)]
        chained = frame.kind == "object" and frame.subset.scoring != "semantic" and not frame.objects_only
        if chained and frame.missing(["layers"]):
            problems.append(f"{frame.key} lacks the file under layers/ that shows its objects; copy it too")
        return problems + [
            f"{frame.members[role]} and {other} differ but claim the same frame; keep one"
            for role, other in frame.doubles
            if role != "image" and frame.members[role].read() != other.read()
        ]


def _truth_in(index: FrameIndex, split: str, where: str) -> Truth:
    index.refuse_problems()
    for folder, scenes in index.guessed.items():
        require_train_ids(scenes, folder)
        refuse_unread_masks(scenes, folder)
    for key, frame in index.frames.items():
        if frame.row:  # The effects' parameters are most of a manifest's size, and scoring never reads them.
            index.frames[key] = replace(frame, row=frame.row.model_copy(update={"steps": ()}))
    labelled = [f for f in index.asked() if f.row or not f.members.keys().isdisjoint(_TRUTH_ROLES)]
    if not labelled:
        raise InputError(
            f"{where} holds no ground truth; give a generated dataset, a tree of bravo_<subset>/ labels and "
            "masks, Cityscapes' gtFine, ACDC's gt_trainval, an anomaly set with its labels as "
            "labels_masks/<id>.png, or other data with its --layout"
        )
    if any(frame.source for frame in labelled):  # An image without its labels is a gap, and is not skipped.
        labelled = index.asked()
    frames = {frame.key: frame for frame in in_split(labelled, split, where, default="val")}
    described = {frame.subset.name for frame in frames.values() if frame.source}
    notes = index.notes + [
        f"{name} has no manifest; its file names imply {subset.scoring} scoring."
        for name, subset in _subsets_of(frames.values()).items()
        if subset.generated and name not in {*KNOWN_SUBSETS, *index.headers, *described}
    ]
    for frame in [frame for key, frame in frames.items() if frame.subset.leaves_out(key)]:
        del frames[frame.key]
        notes.append(
            f"{frame.key} is left out, as {frame.subset.publisher}'s own validation split leaves it out."
        )
    return Truth(index, frames, notes=notes)


def find_levels(
    paths: Paths, *, split: str = "val", layout: LayoutChoice = None
) -> dict[float | None, Truth]:
    """The truth in folders and archives: by severity for a sweep of two levels or more, else under None.

    `select` from it. `split` chooses among the splits of a download or a layout. `layout` is a shipped one's
    name, a file or a loaded layout, for data that is not recognised without one.
    """
    levels, where = index_levels(paths, layout, split), ", ".join(map(str, as_paths(paths)))
    if len(levels) == 1:
        return {None: _truth_in(next(iter(levels.values())), split, where)}
    return {s: replace(_truth_in(own, split, where), beside_clean=0 in levels) for s, own in levels.items()}


def find_truth(paths: Paths, *, split: str = "val", layout: LayoutChoice = None) -> Truth:
    """The same for one severity. A sweep is refused."""
    if None not in (levels := find_levels(paths, split=split, layout=layout)):
        raise InputError("The truth is a sweep, and this needs one level; name one severity-N folder")
    return levels[None]
