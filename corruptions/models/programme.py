"""What a benchmark scores: the frames of its recipes and of real sets, and the name of each subset."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from corruptions.core.arrays import U8, Mask, pixel_digest
from corruptions.core.errors import InputError, refuse_all
from corruptions.evaluation.provenance import SubsetInfo, header_infos, truth_infos
from corruptions.evaluation.running import Problems
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.frame_lists import chosen_subsets
from corruptions.formats.layout_files import LayoutChoice
from corruptions.formats.source_layouts import usable_name
from corruptions.formats.splits import DEFAULT_SPLIT, usual_name
from corruptions.formats.truth import Truth, find_truth, read_truth, size_text
from corruptions.generation.job import Job
from corruptions.generation.plan import PlannedFrame
from corruptions.generation.selection import Filter

Levels = dict[float | None, SubsetInfo]


@dataclass(frozen=True, eq=False)
class Part:
    """One recipe's frames."""

    job: Job
    severities: tuple[float, ...]  # As asked for: one alone, or a sweep from 0.
    plan: list[PlannedFrame]
    names: dict[str, str]  # What the table calls each of the recipe's subsets.

    def levels(self) -> dict[str, Levels]:
        """Each subset by its name in the table. Costs are drops from 0, so that level is always counted."""
        infos = {
            severity: header_infos(self.job.header(severity)) for severity in sorted({0.0, *self.severities})
        }
        return {
            name: {severity: there[subset].named(subset) for severity, there in infos.items()}
            for subset, name in self.names.items()
        }


@dataclass(frozen=True, eq=False)
class Photograph:
    """A frame of a real set, decoded."""

    files: FrameFiles
    image: U8
    labels: U8
    invalid: Mask

    @classmethod
    def read(cls, files: FrameFiles) -> "Photograph":
        image, truth = files.read("image"), read_truth(files)
        if image.shape[:2] != truth.labels.shape:
            raise InputError(
                f"{files.members['image']} is {size_text(image.shape)} but its truth is "
                f"{size_text(truth.labels.shape)}; bring them to one size"
            )
        return cls(files, image, truth.labels, truth.invalid)

    @property
    def digests(self) -> tuple[str, str]:
        return pixel_digest(self.image), pixel_digest(np.where(self.invalid, ~self.labels, self.labels))


@dataclass(frozen=True)
class Programme:
    parts: list[Part]
    photographs: dict[str, list[FrameFiles]]  # By subset.
    levels: dict[str, Levels]  # Of every subset.
    notes: list[str]

    @property
    def keys(self) -> dict[str, list[str]]:
        """Each subset's frames."""
        keys = {name: [frame.key for frame in frames] for name, frames in self.photographs.items()}
        for part in self.parts:
            for planned in part.plan:
                keys.setdefault(part.names[planned.subset], []).append(planned.key)
        return keys


def _severities(job: Job, asked: Sequence[float] | None) -> tuple[float, ...]:
    levels = sorted(
        set(map(job.recipe.checked_severity, job.recipe.whole_levels if asked is None else asked))
    )
    if not levels:
        raise InputError("Give at least one severity")
    if levels == [0] and not job.labelled:
        raise InputError("Unlabelled frames are compared with the clean ones; give a severity above 0")
    return tuple(sorted({0.0, *levels}) if len(levels) > 1 else levels)


def _real_set(paths: Sequence[Path], layout: LayoutChoice, split: str) -> Truth:
    """A subset that is named after its split alone also gets its layout's or its folder's name."""
    try:
        truth = find_truth(paths, layout=layout, split=split)
    except InputError as error:
        raise InputError(re.sub("--(split|layout)", r"--real-\1", str(error))) from error

    def named(frame: FrameFiles) -> FrameFiles:
        if not frame.source or frame.subset.name != usual_name(frame.split or DEFAULT_SPLIT):
            return frame
        own = frame.source.layout.name if frame.source.layout else paths[0].resolve().name.partition(".")[0]
        name = usable_name(f"{own}_{frame.subset.name}", "real")
        return replace(frame, subset=replace(frame.subset, name=name))

    return replace(truth, frames={key: named(frame) for key, frame in truth.frames.items()})


def real_sets(paths: Sequence[Path], layout: LayoutChoice, split: str) -> list[Truth]:
    """The labelled photographs at these paths, of which a `layout` describes those that it fits.

    Those that are not whole by themselves are the parts of one download, such as ACDC's images and labels.
    """
    sets, parts, described = [], [], False
    for path in paths:
        by_layout = Problems().attempt(_real_set, [path], layout, split) if layout else None
        truth = by_layout or Problems().attempt(_real_set, [path], None, split)
        if truth and all("image" in frame.members for frame in truth.frames.values()):
            sets.append(truth)
            described |= by_layout is not None
        else:
            parts.append(path)
    if parts or (layout and not described):
        sets.append(_real_set(parts or paths, None if described else layout, split))
    return sets


def _photographs(truth: Truth, subsets: Sequence[str], only: Filter) -> dict[str, list[FrameFiles]]:
    chosen = truth.select(subsets, _within(only.exclude, truth.frames.values()))
    refuse_all(
        "--real takes photographs. For a generated set, give its --recipe, or use `predict` and `evaluate`:",
        [name for name, subset in chosen.subsets.items() if subset.generated and name in truth.index.headers],
    )
    refuse_all(
        "These labelled frames have no picture; give its download as a further --real:",
        [key for key, frame in chosen.frames.items() if "image" not in frame.members],
    )
    frames = sorted(chosen.frames.values(), key=lambda frame: frame.key)
    return {name: [own for own in frames if own.subset.name == name][: only.limit] for name in chosen.subsets}


def _within(names: Iterable[str], frames: Iterable[FrameFiles | PlannedFrame]) -> list[str]:
    """Those of `names` that are the key or the scene of one of these frames."""
    known = {name for frame in frames for name in (frame.key, frame.scene, frame.scene.rpartition("/")[2])}
    return [name for name in names if name in known]


def _plans(
    jobs: Sequence[Job], real: Sequence[Truth], only: Filter, workers: int | None
) -> Iterator[list[PlannedFrame]]:
    """Each job's frames. Where there are several sets of frames, each takes what `only` says of its own."""
    if len(jobs) == 1 and not real:
        yield jobs[0].plan(only, workers=workers)
        return
    wholes = [job.whole_plan(workers) if only.exclude or only.keys else [] for job in jobs]
    everything: list[FrameFiles | PlannedFrame] = [
        *(frame for whole in wholes for frame in whole),
        *(frame for truth in real for frame in truth.frames.values()),
    ]
    for option, names in (("--exclude", only.exclude), ("--only", only.keys)):
        known = _within(names, everything)
        refuse_all(
            f"{option} names what is in none of the sets:", [name for name in names if name not in known]
        )
    for job, whole in zip(jobs, wholes, strict=True):
        subsets = [name for name in job.recipe.subsets if only.subsets is None or name in only.subsets]
        own = replace(
            only, subsets=subsets, exclude=_within(only.exclude, whole), keys=_within(only.keys, whole)
        )
        yield job.plan(own, workers=workers) if subsets and (own.keys or not only.keys) else []


def _table_name(job: Job, subset: str, taken: Mapping[str, str | None]) -> str:
    """A subset's own name, unless another recipe has it already. `taken` has each name's recipe."""
    longer = f"{job.recipe.name}-{subset}"
    return subset if longer not in taken and taken.get(subset, job.recipe.name) == job.recipe.name else longer


def programme(
    jobs: Sequence[Job],
    real: Sequence[Truth],
    severities: Iterable[float] | None,
    only: Filter,
    stored: Mapping[str, str | None],
    workers: int | None,
) -> Programme:
    """Plan every job. `stored` has the recipe of each subset that the output folder holds already."""
    asked, taken = None if severities is None else list(severities), dict(stored)
    recipes = [job.recipe.name for job in jobs]
    refuse_all(
        "Give each recipe once, with a name of its own:", sorted({n for n in recipes if recipes.count(n) > 1})
    )
    available = [
        *(name for job in jobs for name in job.recipe.subsets),
        *(name for truth in real for name in truth.subsets),
    ]
    chosen = chosen_subsets(only.subsets, dict.fromkeys(available))
    parts, levels, notes = list[Part](), dict[str, Levels](), list[str]()
    photographs: dict[str, list[FrameFiles]] = {}
    all_severities = [_severities(job, asked) for job in jobs]
    for job, own, plan in zip(jobs, all_severities, _plans(jobs, real, only, workers), strict=True):
        names = {subset: _table_name(job, subset, taken) for subset in dict.fromkeys(p.subset for p in plan)}
        taken |= dict.fromkeys(names.values(), job.recipe.name)
        notes += [
            f"{job.recipe.name}'s {old} is called {new} here." for old, new in names.items() if old != new
        ]
        if plan:
            parts.append(Part(job, own, plan, names))
            levels |= parts[-1].levels()
    for truth in real:
        if subsets := [name for name in truth.subsets if name in chosen and not only.keys]:
            shared = [name for name in subsets if name in photographs or taken.get(name)]
            refuse_all("A real set has the name of another set; rename its folder or layout:", shared)
            own_frames, infos = _photographs(truth, subsets, only), truth_infos(truth)
            photographs |= own_frames
            levels |= {n: {None: replace(infos[n], planned_frames=_count(truth, n))} for n in own_frames}
            notes += truth.notes
    if not levels:
        raise InputError("No frame is left to score: all are excluded, or no scene can take the effects")
    return Programme(parts, photographs, levels, notes)


def _count(truth: Truth, subset: str) -> int:
    return sum(frame.subset.name == subset for frame in truth.frames.values())
