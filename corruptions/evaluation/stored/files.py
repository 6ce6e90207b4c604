"""A run's file: a zip of flat `.npy` arrays and JSON records, under a header. Nothing is pickled."""

import json
import re
import zipfile
import zlib
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from corruptions import __version__
from corruptions.core.arrays import narrowed
from corruptions.core.errors import InputError
from corruptions.core.records import Record
from corruptions.evaluation.counting.counts import Counts
from corruptions.evaluation.counting.groups import PackedCounts, SceneGroups
from corruptions.evaluation.counting.objects import Category
from corruptions.evaluation.counting.tally import Records, Sum, Tally
from corruptions.evaluation.options import Options
from corruptions.evaluation.provenance import SubsetInfo
from corruptions.evaluation.road_users.tally import Listed, RoadUserTally
from corruptions.evaluation.scorer import Scorer
from corruptions.evaluation.stored.runs import ModelRun, Probe
from corruptions.evaluation.stored.version_1 import read_version_1
from corruptions.formats.files import atomic_path
from corruptions.formats.guards import entries

SUFFIX = ".tallies.npz"
FORMAT, FORMAT_VERSION = "bravo-corruptions-tallies", 2

_HEADER_NAME = "index.json"
_MAX_ENTRY_BYTES = 1 << 30
_SUMS = ("own", "control")
_LISTED = TypeAdapter(Listed)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, AttributeError)


class _TallyEntry(Record):
    """Its files lie in a folder that is named after its place in the header's list."""

    subset: str
    severity: float | None
    categories: list[Category]  # The rows of `levels.npy`.


class _Header(Record):
    format: Literal["bravo-corruptions-tallies"] = "bravo-corruptions-tallies"
    format_version: Literal[2] = 2
    release: str = __version__
    name: str
    settings: dict[str, Any]
    options: Options
    subsets: dict[str, list[SubsetInfo]]  # At each of their levels.
    planned: dict[str, int]
    swept: list[str]
    done: list[tuple[str, str]]  # Each frame's subset and key.
    digests: dict[str, dict[str, tuple[str, str]]]
    probes: list[tuple[str, str, float | None]]
    sizes: list[tuple[int, int]]
    tallies: list[_TallyEntry]


class _Archive:
    def __init__(self, file: zipfile.ZipFile) -> None:
        self.file, self._names = file, set(file.namelist())

    def put(self, name: str, array: NDArray[Any] | None) -> None:
        if array is not None:
            with self.file.open(f"{name}.npy", "w") as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)

    def has(self, name: str) -> bool:
        return f"{name}.npy" in self._names

    def get(self, name: str) -> NDArray[Any]:
        with self.file.open(f"{name}.npy") as entry:
            return np.lib.format.read_array(entry, allow_pickle=False)

    def put_groups(self, name: str, groups: SceneGroups) -> None:
        if groups.scenes:
            self.put(f"{name}/scenes", np.array(sorted(groups.scenes)))
            self.put(f"{name}/groups", np.array(list(groups.vectors)))
            self.put(f"{name}/vectors", narrowed(groups.matrix()))

    def get_groups(self, name: str) -> SceneGroups:
        if not self.has(f"{name}/scenes"):
            return SceneGroups()
        packed = map(PackedCounts.of, self.get(f"{name}/vectors"))
        vectors = zip(self.get(f"{name}/groups").tolist(), packed, strict=True)
        return SceneGroups(set(self.get(f"{name}/scenes").tolist()), dict(vectors))


def _write_tally(archive: _Archive, folder: str, tally: Tally, records: TypeAdapter[Records]) -> None:
    archive.file.writestr(
        f"{folder}/records.json", json.dumps(records.dump_python(tally.records, mode="json"))
    )
    for name in _SUMS:
        counted: Sum = getattr(tally, name)
        archive.put_groups(f"{folder}/{name}", counted.groups)
        for part in fields(Counts) if counted else ():
            archive.put(f"{folder}/{name}/{part.name}", getattr(counted.counts, part.name))
    archive.put_groups(f"{folder}/changes", tally.changes)
    archive.put(f"{folder}/levels", np.array(list(tally.levels.values())))
    if users := tally.road_users:
        archive.file.writestr(f"{folder}/road_users/listed.json", _LISTED.dump_json(users.listed))
        archive.put(f"{folder}/road_users/users", users.users)
        archive.put(f"{folder}/road_users/frames", users.frames)


def _read_tally(archive: _Archive, folder: str, entry: _TallyEntry, records: TypeAdapter[Records]) -> Tally:
    tally = Tally(
        records=records.validate_python(json.loads(archive.file.read(f"{folder}/records.json"))),
        changes=archive.get_groups(f"{folder}/changes"),
        levels=dict(zip(entry.categories, archive.get(f"{folder}/levels"), strict=True)),
    )
    for name in _SUMS:
        if (groups := archive.get_groups(f"{folder}/{name}")).scenes:
            counts = Counts(*(archive.get(f"{folder}/{name}/{part.name}") for part in fields(Counts)))
            setattr(tally, name, Sum(counts, groups))
    if archive.has(f"{folder}/road_users/users"):
        listed = _LISTED.validate_json(archive.file.read(f"{folder}/road_users/listed.json"))
        users, frames = (archive.get(f"{folder}/road_users/{name}") for name in ("users", "frames"))
        tally.road_users = RoadUserTally(listed, [users], [frames])
    return tally


def tallies_path(folder: Path, name: str) -> Path:
    """Where a model's file goes. The checksum parts names that differ only in case or punctuation."""
    stem = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:80] or "model"
    return folder / f"{stem}-{zlib.crc32(name.encode(errors='replace')):08x}{SUFFIX}"


def write_run(run: ModelRun, folder: Path) -> None:
    """Write a model's file atomically."""
    scorer, records = run.scorer, TypeAdapter(Records)
    header = _Header(
        name=run.name,
        settings=run.settings,
        options=scorer.options,
        subsets={name: list(levels.values()) for name, levels in scorer.infos.items()},
        planned=run.planned,
        swept=sorted(run.swept),
        done=sorted(scorer.keys),
        digests=run.digests,
        probes=[(probe.subset, probe.key, probe.severity) for probe in run.probes],
        sizes=sorted(run.sizes),
        tallies=[
            _TallyEntry(subset=subset, severity=level, categories=list(tally.levels))
            for (subset, level), tally in scorer.tallies.items()
        ],
    )
    with (
        atomic_path(tallies_path(folder, run.name)) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file,
    ):
        archive = _Archive(file)
        file.writestr(_HEADER_NAME, json.dumps(header.model_dump(mode="json")))
        for number, probe in enumerate(run.probes):
            archive.put(f"probes/{number}/classes", probe.classes)
            archive.put(f"probes/{number}/confidence", probe.confidence)
        for number, tally in enumerate(scorer.tallies.values()):
            _write_tally(archive, f"tallies/{number}", tally, records)


def _read_version_2(archive: _Archive, header: _Header, *, counts: bool) -> ModelRun:
    scorer = Scorer({}, header.options)
    scorer.infos = {name: {info.severity: info for info in infos} for name, infos in header.subsets.items()}
    scorer.keys = set(header.done)
    run = ModelRun(header.name, scorer, header.settings, header.planned, set(header.swept), header.digests)
    run.sizes = set(header.sizes)
    if not counts:
        return run
    for number, address in enumerate(header.probes):
        confidence = archive.get(name) if archive.has(name := f"probes/{number}/confidence") else None
        run.probes.append(Probe(*address, archive.get(f"probes/{number}/classes"), confidence))
    records = TypeAdapter(Records)
    for number, entry in enumerate(header.tallies):
        scorer.tallies[entry.subset, entry.severity] = _read_tally(
            archive, f"tallies/{number}", entry, records
        )
    return run


def read_run(path: Path, *, counts: bool = True) -> ModelRun:
    """A model's file. Without `counts`, only what says whose it is, what it was scored on and how far."""
    try:
        with zipfile.ZipFile(path) as file:
            if any(entry.file_size > _MAX_ENTRY_BYTES for entry in file.filelist):
                raise ValueError("an entry would unpack to over 1 GiB")
            archive, index = _Archive(file), json.loads(file.read(_HEADER_NAME))
            kind, version = index["format"], index["format_version"]
            if (kind, version) == (FORMAT, 1):
                return read_version_1(index, lambda name: archive.get(name.removesuffix(".npy")))
            if (kind, version) == (FORMAT, FORMAT_VERSION):
                return _read_version_2(archive, _Header.model_validate(index), counts=counts)
    except _DAMAGE as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{path} is truncated or damaged ({reason}); copy it again, or remove it") from error
    raise InputError(
        f"{path} has version {version} of the format {kind}, and this release reads up to version "
        f"{FORMAT_VERSION} of {FORMAT}; update bravo-corruptions"
    )


def tallies_files(path: Path) -> list[Path]:
    """Those in a folder, or the path itself if it is one."""
    files = [path / name for name in entries(path)] if path.is_dir() else [path]
    return [file for file in files if file.name.endswith(SUFFIX) and file.is_file()]


def is_stored(path: Path | str) -> bool:
    """Whether this is a folder of `benchmark --out`, or one model's file from it."""
    return bool(tallies_files(Path(path)))


def read_runs(path: Path | str) -> dict[str, ModelRun]:
    """The finished run of each model in a folder of `benchmark --out`, or in one model's file, by name."""
    runs = {}
    for file in tallies_files(Path(path)):
        if (run := read_run(file)).lacking():
            raise InputError(
                f"{file} has {len(run.scorer.keys)} of its {sum(run.planned.values())} frames; run its "
                "`corruptions benchmark` command again to finish it"
            )
        if run.name in runs:
            raise InputError(f"{file} is a second file for {run.name}; remove one")
        runs[run.name] = run
    if not runs:
        raise InputError(f"{path} holds no *{SUFFIX}; give the folder of `corruptions benchmark --out`")
    return runs
