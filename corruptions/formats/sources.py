"""Finding the clean scenes in what `--source` names."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path

from corruptions.core.errors import InputError, refuse_all
from corruptions.formats import cityscapes
from corruptions.formats.claims import Claim, layout_claims, with_splits_of_folders
from corruptions.formats.guards import has_mark
from corruptions.formats.images import UNREAD_SUFFIXES
from corruptions.formats.layout_files import SHIPPED_LAYOUTS
from corruptions.formats.manifest import EXPORT_INDEX_NAME
from corruptions.formats.scene_files import Extra, SceneFiles
from corruptions.formats.source_layouts import SourceLayout
from corruptions.formats.splits import ALL_SPLITS, DEFAULT_SPLIT, is_in_split, split_in, usual_name
from corruptions.formats.trees import Member, as_paths, list_tree

_Claims = Callable[[Path, Iterable[Member]], Iterable[Claim]]

_GENERATED = re.compile(r"/(images|truth|layers)/bravo_[^/]+/[^/]+/[^/]+$")
_EXPORT_MARK = "bravo-corruptions-export"
_FRAME_ROLES = ["image", "labelIds", "labelTrainIds", "anomalies", "mask"]
_DOWNLOADS = {"camera": "camera", "disparity": "disparity", "instances": "gtFine"}


def _clean_files(root: Path) -> tuple[list[Member], bool]:
    """A source's files without those that this tool made, and whether there were any such."""
    if any(has_mark(folder / EXPORT_INDEX_NAME, [_EXPORT_MARK]) for folder in root.parents):
        return [], True
    members = list_tree(root)
    exports = tuple(
        member.name.removesuffix(EXPORT_INDEX_NAME)
        for member in members
        if member.name.rpartition("/")[2] == EXPORT_INDEX_NAME and _EXPORT_MARK.encode() in member.read()
    )
    clean = [
        member
        for member in members
        if not (member.name.startswith(exports) or _GENERATED.search(f"{root.as_posix()}/{member.name}"))
    ]
    return clean, len(clean) < len(members)


def _is_cut_short(loose: Member, packed: Member) -> bool:
    return loose.path.stat().st_size < packed.size and packed.read().startswith(loose.read())


def _with_downloads(root: Path, members: list[Member], claims: _Claims) -> list[Claim]:
    """The claims of a source's files, and of the zips among them as far as those are not unpacked."""
    loose = list(claims(root, members))
    zips = [m for m in members if m.container == "folder" and m.name.lower().endswith(".zip")]
    zips = [m for m in zips if cityscapes.is_download(m) or not (loose or "/" in m.name)]
    packed = [claim for archive in zips for claim in claims(archive.path, _clean_files(archive.path)[0])]
    in_zip = {claim[:2]: claim.member for claim in packed}
    whole = [c for c in loose if not (c[:2] in in_zip and _is_cut_short(c.member, in_zip[c[:2]]))]
    unpacked = {claim[:2] for claim in whole if not cityscapes.is_from_video(claim.member)}
    return whole + [claim for claim in packed if claim[:2] not in unpacked]


def _without_video(claims: list[Claim]) -> list[Claim]:
    """Frames of Cityscapes' videos count only where a labelled scene has no other image."""
    video = [claim for claim in claims if cityscapes.is_from_video(claim.member)]
    stills = [claim for claim in claims if not cityscapes.is_from_video(claim.member)]
    had = {claim[:2] for claim in stills}
    labelled = {scene for scene, role in had if role.startswith("label")}
    return stills + [claim for claim in video if claim.scene in labelled and claim[:2] not in had]


def _nothing_found(where: str, layout: SourceLayout | None, made_here: bool) -> InputError:
    if made_here:
        return InputError(f"{where} holds frames that are corrupted already; give --source the clean scenes")
    if layout:
        return InputError(
            f"{where} holds no PNG, JPEG or WebP picture at {' or '.join(layout.images)}, where the layout "
            f"{layout.name} has its images"
        )
    return InputError(
        f"{where} holds no Cityscapes images (*_leftImg8bit.png); give --source the folder or zip of "
        "leftImg8bit, and that of gtFine. For other data, give a file or one of "
        f"{', '.join(SHIPPED_LAYOUTS)} as --layout, such as --layout folder for plain pictures"
    )


def _passed_over(unread: Iterable[Claim]) -> list[str]:
    kinds = Counter(Path(claim.member.name).suffix.lower() for claim in unread if claim.role == "image")
    listed = ", ".join(f"{count} {suffix}" for suffix, count in sorted(kinds.items()))
    return [f"Pictures that were passed over: {listed}. Save them as .png, .jpg or .webp."] if kinds else []


def _files_by_scene(claims: list[Claim], layout: SourceLayout | None) -> list[SceneFiles]:
    """In a layout, each split may have a scene of one name. A file without a split serves them all."""
    found: defaultdict[tuple[str, str], dict[str, Claim]] = defaultdict(dict)
    splits: defaultdict[str, set[str]] = defaultdict(set)
    for claim in claims:
        splits[claim.scene].update([usual_name(claim.split)] if layout and claim.split else [])
    doubled = []
    for claim in claims:
        for split in [usual_name(claim.split)] if layout and claim.split else splits[claim.scene] or [""]:
            first = found[claim.scene, split].setdefault(claim.role, claim).member
            if first != claim.member and first.read() != claim.member.read():
                doubled.append(f"{first} and {claim.member}")
    example = "" if layout else ", as --layout idd and --layout mapillary do for their downloads"
    refuse_all(
        "These files differ but have one scene's name. If they are different frames, give a --layout whose "
        f"{{name}} takes in their folders{example}. If they are two versions, give only the folder of one:",
        doubled,
    )
    scenes = []
    for (scene, _), own in sorted(found.items()):
        lead = own.get("image") or next(iter(own.values()))
        members = {role: claim.member for role, claim in own.items()}
        scenes.append(SceneFiles(scene, members, lead.split, layout, lead.condition, lead.path))
    return scenes


def index_scenes(
    sources: Iterable[Path],
    split: str | None,
    layout: SourceLayout | None,
    notes: list[str],
    *,
    wanted: Collection[str] = (),
    as_source: bool = False,
) -> list[SceneFiles]:
    """Every scene of the split that has an image, a label map or a mask, sorted. It refuses to find none.

    `as_source`, a scene needs its image, and must be none that this tool has corrupted. Otherwise such frames
    count where there are no others.

    `notes` gains a sentence on whatever was left out unasked. `wanted` settles paths that fit in two ways.
    """
    claim_files: _Claims = partial(layout_claims, layout, wanted=wanted) if layout else cityscapes.claims
    needed = ["image"] if as_source else _FRAME_ROLES
    claims: list[Claim] = []
    unread: list[Claim] = []
    made_here = False
    for root in (roots := as_paths(sources)):
        members, skipped = _clean_files(root)
        own = _with_downloads(root, members, claim_files)
        claims += claim_files(root, list_tree(root)) if skipped and not (own or as_source) else own
        unread += layout_claims(layout, root, members, suffixes=UNREAD_SUFFIXES) if layout else ()
        made_here |= skipped and as_source
    where = ", ".join(map(str, roots))
    if layout and layout.labels and not (layout.has_splits or any(map(split_in, layout.images))):
        claims = with_splits_of_folders(claims)
    splits = sorted({claim.split for claim in claims if claim.split and claim.role in needed})
    if layout and not layout.has_splits:
        if not splits and split not in (None, DEFAULT_SPLIT, ALL_SPLITS):
            raise InputError(f"The layout {layout.name} has no splits; leave out --split")
        if others := [name for name in splits if not is_in_split(name, split)]:
            notes.append(
                f"The splits {', '.join(others)} were left out; --split {ALL_SPLITS} takes them too."
            )
    chosen = [claim for claim in _without_video(claims) if is_in_split(claim.split, split)]
    scenes = [
        files for files in _files_by_scene(chosen, layout) if not files.members.keys().isdisjoint(needed)
    ]
    if not scenes and splits:
        raise InputError(f"{where} has no split {split!r}; use --split {' or '.join(splits)}")
    if not scenes:
        raise _nothing_found(where, layout, made_here)
    pictured = {scene.id for scene in scenes if "image" in scene.members}
    notes += _passed_over(c for c in unread if is_in_split(c.split, split) and c.scene not in pictured)
    return scenes


def _by_id(scenes: Iterable[SceneFiles]) -> dict[str, SceneFiles]:
    found: dict[str, SceneFiles] = {}
    doubled = []
    for scene in scenes:
        first, image = found.setdefault(scene.id, scene).members["image"], scene.members["image"]
        if first != image and first.read() != image.read():
            doubled.append(f"{first} and {image}")
    refuse_all("Several splits have a scene of one name; give --source the folders of one split:", doubled)
    return found


def find_scenes(
    sources: Iterable[Path],
    *,
    split: str | None = "val",
    only: Collection[str] | None = None,
    skip_unlabelled: bool = False,
    layout: SourceLayout | None = None,
    notes: list[str] | None = None,
) -> dict[str, SceneFiles]:
    """The scenes of a split (or of all, for None) by id, sorted. Nothing is decoded.

    Cityscapes' files are recognised by name, wherever they lie in the folders and archives, and other data
    by its `layout`. A scene whose split nothing tells belongs to every split. `only` keeps the scenes with
    these ids or bare names. An image that lacks its label map is refused, unless `skip_unlabelled` is set.
    `notes` gains a sentence on any pictures whose format is not read.
    """
    wanted = None if only is None else set(only)
    notes = [] if notes is None else notes
    scenes = _by_id(
        files
        for files in index_scenes(sources, split, layout, notes, wanted=wanted or (), as_source=True)
        if wanted is None or {files.id, files.id.partition("/")[2]} & wanted
    )
    if layout and not layout.labelled:
        return scenes
    unlabelled = [files for files in scenes.values() if files.label_map is None]
    label_map = " or ".join(layout.labels) if layout else "*_gtFine_labelIds.png"
    if scenes and len(unlabelled) == len(scenes):
        remedy = "add the labels" if layout else "add the gtFine folder or zip (colour pictures will not do)"
        raise InputError(
            f"None of the {len(scenes)} images has a label map ({label_map}); {remedy} with another "
            "--source, or give only the images' own folder, with --layout folder"
        )
    if skip_unlabelled:
        return {scene: files for scene, files in scenes.items() if files.label_map}
    refuse_all(
        f"These images have no {label_map}; add it, or list the other scenes with --frames:",
        [str(scene.members["image"]) for scene in unlabelled],
    )
    return scenes


def require_extras(scenes: Iterable[SceneFiles], extras: Collection[Extra]) -> None:
    """Refuse unless every scene has the files for `extras`."""
    scenes = list(scenes)
    if extras and any(scene.layout for scene in scenes):
        raise InputError(f"The recipe reads {', '.join(extras)}, which only Cityscapes has; choose another")
    lacking = {scene.id: [name for name in extras if name not in scene.members] for scene in scenes}
    downloads = sorted(
        {f"{_DOWNLOADS[name]}_trainvaltest.zip" for names in lacking.values() for name in names}
    )
    refuse_all(
        f"The recipe reads {', '.join(extras)}. Add {' and '.join(downloads)} with --source, "
        "or list only complete scenes with --frames:",
        [f"{scene} has no {', '.join(names)}" for scene, names in lacking.items() if names],
    )
