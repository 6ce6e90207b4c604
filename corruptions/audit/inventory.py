"""A dataset's frames, with the gaps in its index as findings."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from corruptions.audit.findings import Finding, finding
from corruptions.core.errors import InputError
from corruptions.formats.bravo import KNOWN_SUBSETS
from corruptions.formats.codecs import SAMPLES_SUFFIX
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.index import FrameIndex, index_frames, index_layout, is_described, list_frames
from corruptions.formats.layout_advice import example_layout
from corruptions.formats.layout_files import LayoutChoice
from corruptions.formats.manifest import FileRole, Header, level_folder
from corruptions.formats.places import split_levels
from corruptions.formats.trees import Member


@dataclass(frozen=True)
class Inventory:
    """One dataset, or one level of a sweep."""

    name: str  # The level's folder; empty outside a sweep.
    manifest: Header | None
    frames: list[FrameFiles]
    findings: list[Finding]


def take_inventory(dataset: Path, layout: LayoutChoice = None) -> list[Inventory]:
    """List a folder or archive, or each level of a sweep. No picture is decoded."""
    dataset = Path(dataset).absolute()
    members = list_frames(dataset)
    if is_described([dataset], layout):
        index = index_layout(dataset, layout)
        if not any("mask" in frame.members for frame in index.frames.values()):
            raise _no_masks(f"The layout finds no masks in {dataset}", members)
        return [_inventory(dataset, "", index)]
    # Samples have an archive of their own. In any other, they are strays.
    not_sampling = {member.path for member in members if not member.name.endswith(SAMPLES_SUFFIX)}
    members = [member for member in members if member.container == "folder" or member.path in not_sampling]
    levels = {level_folder(severity): files for severity, files in split_levels(members).items()}
    found = [_inventory(dataset, name, index_frames(own)) for name, own in (levels or {"": members}).items()]
    if not any(inventory.frames for inventory in found):
        raise _no_masks(f"{dataset} holds no masks or labels in the BRAVO, ACDC or SMIYC layout", members)
    return found


def _no_masks(found: str, members: list[Member]) -> InputError:
    return InputError(
        f"{found}. Give the folder or archive that holds both the images and the truth. If its files lie in "
        "another way, save lines like these as frames.yaml, and add --dataset-layout frames.yaml:\n\n"
        + example_layout(members)
    )


def _inventory(dataset: Path, name: str, index: FrameIndex) -> Inventory:
    if len(index.manifest_files) > 1:
        names = ", ".join(member.name for member in index.manifest_files)
        raise InputError(f"{dataset} holds several datasets ({names}); audit one at a time")
    findings = []
    for problem in index.problems:
        for member in index.manifest_files:
            problem = problem.replace(str(member), member.name)
        findings.append(finding("fault", None, "unreadable-file", 1, f"{problem}."))
    manifest = next(iter(index.headers.values()), None)
    frames = [frame for frame in index.frames.values() if frame.row or not manifest]
    strays = index.strays + [member for frame in frames for _, member in frame.doubles]
    roles: tuple[FileRole, ...] = ("image", "labels", "mask", "layers")
    if manifest:
        strays += [member for frame in index.frames.values() if not frame.row for member in frame.files]
    else:
        frames = _without_withheld(frames, findings)
        if frames and not any("image" in frame.members for frame in frames):
            message = "There are no images, so only masks and labels were audited."
            findings.append(finding("note", None, "not-audited", len(frames), message))
            roles = roles[1:]
    for member in sorted(strays, key=lambda member: member.name):
        message = f"{member.name} belongs to no frame, or doubles one's file; loaders would trip over it."
        findings.append(finding("fault", None, "stray-file", 1, message))
    for frame in frames:
        if missing := frame.missing(roles):
            message = f"The frame has no {' and no '.join(missing)} file."
            findings.append(finding("fault", frame.key, "missing-file", len(missing), message))
    return Inventory(name, manifest, frames, findings)


def _part(frame: FrameFiles) -> str:
    """The part of a download that is published with all of its truth, or with none."""
    if frame.subset.download:
        return "/".join(frame.key.split("/")[:3])
    if frame.source:
        return "/".join(filter(None, (frame.subset.name, frame.split)))
    if frame.generated:
        return "the generated subsets"
    if frame.subset.name not in KNOWN_SUBSETS:
        return frame.subset.name
    published = "/validation" in frame.key and not frame.subset.leaves_out(frame.key)
    return f"the {'validation' if published else 'test'} part of {frame.subset.publisher}"


def _without_withheld(frames: list[FrameFiles], findings: list[Finding]) -> list[FrameFiles]:
    """Set aside the images whose truth a download leaves out on purpose, and note that in `findings`."""
    parts: dict[str, list[FrameFiles]] = defaultdict(list)
    for frame in frames:
        parts[_part(frame)].append(frame)
    withheld = set()
    for part, own in sorted(parts.items()):
        bare = [frame.key for frame in own if not {"labels", "mask"} & frame.members.keys()]
        if bare and (len(bare) == len(own) or "test part" in part):
            message = f"{len(bare)} image(s) in {part} come without truth, so they were not audited."
            findings.append(finding("note", None, "not-audited", len(bare), message))
            withheld.update(bare)
    return [frame for frame in frames if frame.key not in withheld]
