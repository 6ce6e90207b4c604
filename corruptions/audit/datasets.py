"""The audit of a whole dataset or sweep."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from corruptions import __version__
from corruptions.audit.conventions import conventions_of
from corruptions.audit.findings import Finding
from corruptions.audit.frames import Outcome, Task, audit_frames
from corruptions.audit.inventory import Inventory, take_inventory
from corruptions.audit.maps import guard_maps, write_maps
from corruptions.audit.pictures import Fineness
from corruptions.audit.result import Audit, AuditedDataset
from corruptions.audit.scenes import Signature, file_signature, match_scenes
from corruptions.audit.subsets import check_repeats, check_unusual_shares
from corruptions.core.errors import InputError, refuse_all
from corruptions.core.parallel import FRAMES_WORTH_PROCESSES, Progress, no_progress, parallel_map
from corruptions.formats.bravo import KNOWN_SUBSETS
from corruptions.formats.frame_lists import rightly_absent
from corruptions.formats.layout_files import LayoutChoice
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.source_layouts import SourceLayout
from corruptions.formats.trees import Member, Paths, as_paths

_MOST_IN_A_BATCH = 8  # So that a sweep of few scenes still keeps all workers busy.


def audit_dataset(
    dataset: Path | str,
    sources: Paths = (),
    *,
    split: str | None = None,
    layout: SourceLayout | None = None,
    dataset_layout: LayoutChoice = None,
    opacity: float | None = None,
    pictures: bool = False,
    maps: Path | str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Audit:
    """Check the masks and labels of a dataset or sweep, from the pixels.

    `dataset` is a folder or archive in the layout of BRAVO, ACDC or SMIYC. For frames that lie in another
    way, `dataset_layout` is a layout file with `images` and `masks`.

    With `sources`, the clean scenes' folders or zips, each generated frame is compared with its clean scene,
    which is looked for in `split` or else in all splits. `layout` says how the scenes lie, and `opacity` from
    where masks count, if not as the manifest states, or else as in Cityscapes and at one half.
    `pictures` keeps what the review page needs. The folder `maps` gets the wrong pixels of each mask.

    The work goes to `workers` processes, by default one for each core, or to the Dask `scheduler` at this
    address. `progress` is called with the numbers of finished frames and of all.

    Returns an `Audit`. A fault in the dataset is one of its findings; `InputError` means that the audit
    could not run.
    """
    roots = as_paths(sources)
    options = {"split": split, "layout": layout, "opacity": opacity, "maps": maps}
    if not roots and (idle := [name for name, value in options.items() if value is not None]):
        raise InputError(f"--{idle[0]} needs the clean scenes; add --source")
    maps_guard = None if maps is None else guard_maps(Path(maps), [Path(dataset), *roots])
    inventories = take_inventory(Path(dataset), dataset_layout)
    frames = [frame for inventory in inventories for frame in inventory.frames]

    def sign(members: list[Member]) -> Iterator[Signature | None]:
        few = len(members) < FRAMES_WORTH_PROCESSES
        return parallel_map(file_signature, members, workers=workers, scheduler=scheduler, threads=few)

    stated = (SourceLayout.of(level.manifest.recipe) for level in inventories if level.manifest)
    layout = layout or next(stated, None)
    scenes: Sequence[SceneFiles | None] = (
        match_scenes(frames, roots, split, layout, sign) if roots else [None] * len(frames)
    )
    fineness = Fineness.of(len(frames)) if pictures else None
    conventions = [own for inventory in inventories for own in conventions_of(inventory, opacity)]
    tasks = [Task(*own, bool(roots), fineness) for own in zip(frames, scenes, conventions, strict=True)]
    batches, finished = _by_scene(scenes), {}
    work = ([tasks[index] for index in batch] for batch in batches)
    done = parallel_map(audit_frames, work, workers=workers, scheduler=scheduler)
    for batch, own in zip(batches, done, strict=True):
        for index, outcome in zip(batch, own, strict=True):
            finished[index] = outcome
            progress(len(finished), len(tasks))
    outcomes = [finished[index] for index in range(len(tasks))]
    refuse_all("The source cannot be read:", sorted({o.source_problem for o in outcomes if o.source_problem}))
    remaining = iter(outcomes)
    levels = [_conclude(level, list(islice(remaining, len(level.frames))), pictures) for level in inventories]
    findings = sorted((f for _, found in levels for f in found), key=lambda f: f.level != "fault")
    faults = sum(f.level == "fault" for f in findings)
    audit = Audit(
        release=__version__,
        with_source=bool(roots),
        faults=faults,
        notes=len(findings) - faults,
        findings=tuple(findings),
        datasets=tuple(audited for audited, _ in levels),
    )
    if maps_guard:
        write_maps(audit, maps_guard)
    if pictures:
        return audit
    stored = tuple(found.model_copy(update={"packed_pixels": None}) for found in findings)
    return audit.model_copy(update={"findings": stored})


def _by_scene(scenes: Sequence[SceneFiles | None]) -> list[list[int]]:
    """The frames' indices, in batches that share a scene."""
    groups: dict[str | int, list[int]] = defaultdict(list)
    for index, scene in enumerate(scenes):
        groups[scene.id if scene else index].append(index)
    return [
        group[start : start + _MOST_IN_A_BATCH]
        for group in groups.values()
        for start in range(0, len(group), _MOST_IN_A_BATCH)
    ]


def _conclude(
    inventory: Inventory, outcomes: list[Outcome], pictures: bool
) -> tuple[AuditedDataset, list[Finding]]:
    """Add the checks that need all of a dataset's frames."""
    manifest = inventory.manifest
    frames = [outcome.frame for outcome in outcomes]
    contradicted = {outcome.frame.key for outcome in outcomes if outcome.contradicted}
    clean = manifest is not None and manifest.severity == 0
    findings = [
        *inventory.findings,
        *(found for outcome in outcomes for found in outcome.findings),
        *check_repeats(inventory.frames, frames, contradicted, clean=clean),
        *check_unusual_shares(frames),
    ]
    audited = AuditedDataset(
        name=inventory.name,
        dataset_id=manifest.dataset_id if manifest else None,
        severity=manifest.severity if manifest else None,
        frames=tuple(frames),
        may_lack=_may_lack(inventory) if pictures else (),
    )
    findings.sort(key=lambda found: found.frame or "")
    return audited, [found.model_copy(update={"dataset": inventory.name}) for found in findings]


def _may_lack(inventory: Inventory) -> tuple[str, ...]:
    manifest, counts = inventory.manifest, Counter(files.subset for files in inventory.frames)
    whole = {s: not manifest or n >= manifest.subsets[s.name].planned_frames for s, n in counts.items()}
    return tuple(rightly_absent(["", *(s.prefix for s in (*counts, *KNOWN_SUBSETS.values()))], {}, whole))
