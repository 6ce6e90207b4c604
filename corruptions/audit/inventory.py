"""Which frames a dataset holds. Unlike a scorer's reader, this one reports gaps instead of refusing them."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from corruptions.audit.findings import Finding, finding
from corruptions.core.errors import InputError
from corruptions.formats.bravo import LAYERS_SUFFIX, NAMINGS, OFFICIAL_SUBSETS, Naming
from corruptions.formats.layouts import acdc_key, full_name, smiyc_key, split_levels, without_suffix
from corruptions.formats.manifest import MANIFEST_NAME, FileRole, Manifest, Row, level_folder, read_manifest
from corruptions.formats.trees import Member, list_downloads

# Generated frames are named after their scene or their object. The other two are photographs.
Kind = Literal["scene", "object", "ACDC", "SMIYC"]

_BRAVO = re.compile(r"(?:.*/)?bravo_(?P<folder>[^/]+)/(?P<rest>.+)")
_TWO_TREES = re.compile(r"(^|/)(images|truth|layers)/")
_ACDC_SIBLING = re.compile(r"_gt_(labelIds|labelColor|invGray)\.png$")
_SMIYC_FILE = re.compile(
    r"(?P<base>(?P<track>.*/|)(?:(?P<image>images)|labels_masks)/[^/]+)"
    r"(?(image)\.(?:jpe?g|webp|png)|_labels_semantic\.png)",
    re.IGNORECASE,
)
# That benchmark publishes labels for these frames only.
_SMIYC_LABELLED = re.compile(r".*/validation(?!_19$|_2[1-9]$)[^/]*")


@dataclass(frozen=True)
class FrameFiles:
    """The files of one frame, and what the manifest says of it. It can be pickled."""

    key: str
    subset: str
    kind: Kind
    members: dict[FileRole, Member]
    row: Row | None = None

    @property
    def generated(self) -> bool:
        return self.kind in ("scene", "object")

    @property
    def objects_only(self) -> bool:
        """Whether the mask is known to hold objects and nothing else. Chains are named after objects too."""
        if self.row:
            return self.kind == "object" and all(owner.object is not None for owner in self.row.owners)
        return self.kind == "object" and self.subset in OFFICIAL_SUBSETS and "layers" not in self.members


@dataclass(frozen=True)
class Inventory:
    """One dataset, or one level of a sweep."""

    name: str  # The level's folder; empty outside a sweep.
    manifest: Manifest | None
    frames: list[FrameFiles]
    findings: list[Finding]


@dataclass
class _Draft:
    """A frame whose files are still being collected."""

    subset: str
    kind: Kind
    needs: tuple[FileRole, ...] = ("image", "labels", "mask")
    members: dict[FileRole, Member] = field(default_factory=dict)


def take_inventory(dataset: Path) -> list[Inventory]:
    """List a folder or archive, or each level of a sweep. No picture is decoded."""
    dataset = Path(dataset).absolute()
    members = list_downloads(dataset)
    # Samples have an archive of their own. In any other, they are strays.
    not_sampling = {member.path for member in members if not member.name.endswith("_samples.bin")}
    members = [member for member in members if member.container == "folder" or member.path in not_sampling]
    levels = {level_folder(severity): files for severity, files in split_levels(members).items()}
    found = [_inventory(dataset, name, files) for name, files in (levels or {"": members}).items()]
    if not any(inventory.frames for inventory in found):
        raise InputError(
            f"{dataset} holds no masks or labels in the BRAVO, ACDC or SMIYC layout; "
            "give the folder or archive that holds both the images and the truth"
        )
    return found


def _inventory(dataset: Path, name: str, members: list[Member]) -> Inventory:
    manifest, findings = _manifest(dataset, members)
    rows = {row.key: row for row in manifest.frames} if manifest else {}
    drafts, strays = _sort_files(members, manifest)
    if manifest:
        strays += [
            member for key in drafts.keys() - rows.keys() for member in drafts.pop(key).members.values()
        ]
        for key, row in rows.items():
            draft = drafts.setdefault(key, _Draft(row.subset, manifest.subsets[row.subset].naming))
            draft.needs = tuple(row.digests)
    else:
        findings += _set_aside_withheld(drafts)
    for member in sorted(strays, key=lambda member: member.name):
        message = f"{member.name} belongs to no frame, or doubles one's file; loaders would trip over it."
        findings.append(finding("fault", None, "stray-file", 1, message))
    frames = []
    for key, draft in sorted(drafts.items()):
        if missing := [role for role in draft.needs if role not in draft.members]:
            message = f"The frame has no {' and no '.join(missing)} file."
            findings.append(finding("fault", key, "missing-file", len(missing), message))
        frames.append(FrameFiles(key, draft.subset, draft.kind, draft.members, rows.get(key)))
    return Inventory(name, manifest, frames, findings)


def _manifest(dataset: Path, members: list[Member]) -> tuple[Manifest | None, list[Finding]]:
    """The dataset's manifest, if it has a readable one. Other tools' files of that name are passed over."""
    named = [m for m in members if m.name.rpartition("/")[2] == MANIFEST_NAME]
    ours = [m for m in named if b"bravo-corruptions" in m.read()]
    if len(ours) > 1:
        raise InputError(
            f"{dataset} holds several datasets ({', '.join(m.name for m in ours)}); audit one at a time"
        )
    try:
        return (read_manifest(ours[0]) if ours else None), []
    except InputError as error:
        message = f"{error}.".replace(str(ours[0]), ours[0].name)
        return None, [finding("fault", None, "unreadable-file", 1, message)]


def _sort_files(members: list[Member], manifest: Manifest | None) -> tuple[dict[str, _Draft], list[Member]]:
    """Each frame's files by its key, and the files that lie among frames but belong to none."""
    drafts: dict[str, _Draft] = {}
    strays: list[Member] = []

    def add(key: str, draft: _Draft, role: FileRole, member: Member) -> None:
        if drafts.setdefault(key, draft).members.setdefault(role, member) != member:
            strays.append(member)

    tracks = {full_name(m).rpartition("labels_masks/")[0] for m in members if "labels_masks/" in full_name(m)}
    folders: dict[str, list[tuple[str, Member]]] = defaultdict(list)
    others = []
    for member in members:
        path = full_name(member)
        if acdc := acdc_key(path):
            if not _ACDC_SIBLING.search(path):
                folders["ACDC"].append((acdc[1].partition("/")[2], member))
        elif (
            (file := _SMIYC_FILE.fullmatch(path))
            and file["track"] in tracks
            and (smiyc := smiyc_key(file["base"]))
        ):
            draft = _Draft(smiyc[0].name, "SMIYC", ("image", "mask"))
            add(smiyc[1], draft, "image" if file["image"] else "mask", member)
        elif match := _BRAVO.fullmatch(path):
            folders[match["folder"]].append((match["rest"], member))
        else:
            others.append(member)
    for folder, files in folders.items():
        if not (layout := _layout(folder, [rest for rest, _ in files], manifest)):
            others += [member for _, member in files]
            continue
        kind, naming = layout
        for rest, member in files:
            if named := _role(rest, naming):
                name = f"ACDC{rest.partition('/')[0]}" if kind == "ACDC" else folder
                add(f"bravo_{folder}/{named[0]}", _Draft(name, kind), named[1], member)
            else:
                strays.append(member)
    if any(re.search(r"(^|/)truth/bravo_", member.name) for member in members):
        strays += [member for member in others if _TWO_TREES.search(member.name)]
    return drafts, strays


def _layout(folder: str, names: list[str], manifest: Manifest | None) -> tuple[Kind, Naming] | None:
    """How the files in `bravo_<folder>` are named; None if it is no subset, such as a wrapper folder."""
    if manifest and folder in manifest.subsets:
        kind = manifest.subsets[folder].naming
        return kind, NAMINGS[kind]
    if folder == "ACDC":
        return "ACDC", OFFICIAL_SUBSETS["ACDCfog"].naming
    if folder == "SMIYC":
        return "SMIYC", OFFICIAL_SUBSETS["SMIYC"].naming
    for kind, naming in NAMINGS.items():
        if folder in OFFICIAL_SUBSETS:
            if OFFICIAL_SUBSETS[folder].naming == naming:
                return kind, naming
        elif any(name.endswith((naming.labels, naming.mask)) for name in names):
            return kind, naming
    return None


def _role(name: str, naming: Naming) -> tuple[str, FileRole] | None:
    """A file's stem and role. Images may have been saved again in another format."""
    suffixes: dict[FileRole, str] = {"labels": naming.labels, "mask": naming.mask, "layers": LAYERS_SUFFIX}
    for role, suffix in suffixes.items():
        if stem := without_suffix(name, suffix):
            return stem, role
    ending = re.escape(naming.image.rpartition(".")[0]) + r"(?<!_pred)(?<!_conf)\.(png|jpe?g|webp)"
    match = re.fullmatch(f"(.+){ending}", name, re.IGNORECASE)
    return (match[1], "image") if match else None


def _set_aside_withheld(drafts: dict[str, _Draft]) -> list[Finding]:
    """Stop expecting what a download leaves out on purpose: a test split's truth, or all the images."""
    groups: dict[str, list[str]] = defaultdict(list)
    for key, draft in drafts.items():
        if draft.kind == "ACDC":
            groups["/".join(key.split("/")[:3])].append(key)
        elif draft.kind == "SMIYC":
            groups[f"the {'validation' if _SMIYC_LABELLED.fullmatch(key) else 'test'} part of SMIYC"].append(
                key
            )
        else:
            groups["the generated subsets"].append(key)
    notes = []
    for group, keys in sorted(groups.items()):
        bare = [key for key in keys if not {"labels", "mask"} & drafts[key].members.keys()]
        if bare and (len(bare) == len(keys) or "test part" in group):
            message = f"{len(bare)} image(s) in {group} come without truth, so they were not audited."
            notes.append(finding("note", None, "not-audited", len(bare), message))
            for key in bare:
                del drafts[key]
    if drafts and not any("image" in draft.members for draft in drafts.values()):
        message = "There are no images, so only masks and labels were audited."
        notes.append(finding("note", None, "not-audited", len(drafts), message))
        for draft in drafts.values():
            draft.needs = tuple(role for role in draft.needs if role != "image")
    return notes
