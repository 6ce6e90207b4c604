"""A dataset's `manifest.json`, and where its files lie."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError, model_serializer, model_validator

from corruptions.core.conditions import Condition, chained
from corruptions.core.errors import InputError
from corruptions.core.records import AssetUse, MaskRule, Record
from corruptions.formats.bravo import (
    INSERTING_EFFECTS,
    LAYERS_SUFFIX,
    OBSTACLES,
    NamingKind,
    Scoring,
    Subset,
    generated_subset,
)
from corruptions.formats.old_conditions import old_conditions
from corruptions.formats.trees import Member, file_member
from corruptions.scene.scene import InsertedObject

MANIFEST_NAME = "manifest.json"
MANIFESTS_FOLDER = "manifests"  # In the folder of a benchmark.
CARD_NAME = "README.md"
RUN_FOLDER = ".run"  # A dataset has this until its manifest is written.
FRAME_TREES = ("images", "truth", "layers")
EXPORT_INDEX_NAME = "export.json"
# In the order in which they lend a chain their unit.
_LEADING_EFFECTS = ("fog", "snow", "night", "rain", "lensrain", "flare", "ground", "camera")
# Version 2 had no conditions or mended files, and version 1 no `mask_rules`, `notes` or `source`.
MANIFEST_VERSION = 3

FileRole = Literal["image", "labels", "mask", "layers"]


def safe_relative(name: str) -> str:
    """`name`, if it is a relative path that stays inside its folder on every system."""
    if re.search(r"[\\:\x00-\x1f]", name) or {"", ".", ".."} & set(name.split("/")):
        raise ValueError(f"{name!r} is not a plain relative path")
    return name


def output_name(name: str) -> str:
    """The same for a frame's name that came from a user's file, which is refused as bad input."""
    try:
        return safe_relative(name)
    except ValueError as error:
        raise InputError(f"{error}; rename the frame") from error


SubsetName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Step(Record):
    """One effect, applied with what was sampled for it."""

    effect: str
    parameters: dict[str, Any]


class Owner(Record):
    """What a value in a frame's layer map stands for."""

    effect: str
    object: int | None = None  # An index into the row's objects.


class Row(Record):
    """One frame."""

    subset: SubsetName
    position: Annotated[int, Field(ge=0)] = 0  # In the subset's unfiltered plan.
    stem: Annotated[str, AfterValidator(safe_relative)]
    scene: str
    inputs: dict[str, Digest]  # By input: image, labelIds or labelTrainIds, camera, disparity, instanceIds.
    steps: tuple[Step, ...]
    assets: tuple[AssetUse, ...]
    invalid_share: float
    wetted_share: float | None = None  # Seen through water, however faintly. Only rain has it.
    objects: tuple[InsertedObject, ...]
    owners: tuple[Owner, ...]  # Value k of the layer map is `owners[k - 1]`. Empty if there is no such map.
    digests: dict[FileRole, Digest]
    mended: tuple[FileRole, ...] = ()  # The files that were changed by hand, and so cannot be rebuilt.

    @model_serializer(mode="wrap")
    def _without_unused_keys(self, serialise: Any) -> dict[str, Any]:
        absent = {"wetted_share": self.wetted_share is None, "mended": not self.mended}
        return {key: value for key, value in serialise(self).items() if not absent.get(key)}

    @property
    def key(self) -> str:
        return f"bravo_{self.subset}/{self.stem}"


class SubsetEntry(Record):
    """How a subset was made, and how it is named and scored."""

    effects: tuple[str, ...]
    naming: NamingKind
    scoring: Scoring
    planned_frames: int  # What the recipe asks for, before any filter.
    classes_without_asset: tuple[str, ...] = ()

    @property
    def on_road(self) -> bool:
        """Whether anomalies are sought on the road alone, as in SegmentMeIfYouCan's obstacle track."""
        return OBSTACLES in self.effects


class Header(Record):
    """What identifies a dataset, whichever of its frames were made: its manifest without the frames.

    `release` made the dataset `dataset_id`, with this `seed`, `severity` and `effect_versions`. `subsets` has
    each one's effects and planned frames. `format` and `format_version` name the kind of file.
    """

    format: Literal["bravo-corruptions-manifest"] = "bravo-corruptions-manifest"
    format_version: Literal[1, 2, 3] = 3
    release: str
    dataset_id: str
    seed: int
    severity: Annotated[float, Field(ge=0)]
    effect_versions: dict[str, int]
    recipe: dict[str, Any]  # Resolved. Only a replay interprets it, so later releases can always open this.
    subsets: dict[SubsetName, SubsetEntry]
    mask_rules: dict[str, MaskRule | None] = Field(default_factory=dict)  # By effect. None if it states none.
    notes: tuple[str, ...] = ()  # The effects', on the user's assets. They go on the card.
    effect_conditions: dict[str, tuple[Condition, ...]] = Field(default_factory=dict)  # Read `conditions`.
    packages: dict[str, str] = Field(default_factory=dict)  # Releases of others' code that painted pixels.
    same_bits: bool = True  # False where an effect does not promise the same pixels on another machine.
    mended_from: str | None = None  # The id of the generated dataset, if this one has truth mended by hand.

    @model_serializer(mode="wrap")
    def _as_its_version(self, serialise: Any) -> dict[str, Any]:
        """A replay of an old manifest writes that manifest again."""
        fields = serialise(self)
        absent = {
            "mask_rules": self.format_version == 1,
            "notes": not self.notes,
            "effect_conditions": self.format_version < 3,
            "packages": not self.packages,
            "same_bits": self.same_bits,
            "mended_from": not self.mended_from,
        }
        return {key: value for key, value in fields.items() if not absent.get(key)}

    def require_generated(self, where: object) -> None:
        """Refuse a dataset with mended truth, which no recipe gives."""
        if self.mended_from:
            raise InputError(
                f"{where} has truth that was mended by hand, which cannot be rebuilt; use the manifest of "
                f"the dataset {self.mended_from}, and hand over the mended files yourself"
            )

    def conditions(self, subset: str) -> tuple[Condition, ...]:
        """What the severity means for a `subset` in the world's units, the main quantity first. None at 0.

        In a chain, the weather comes first and the distance of inserted objects last, in any listing.
        """
        own = self.subsets[subset].effects
        effects = [effect for effect in _LEADING_EFFECTS if effect in own]
        effects += sorted(
            (e for e in own if e not in effects), key=lambda effect: effect in INSERTING_EFFECTS
        )
        return chained({effect: self.conditions_of(effect) for effect in effects})

    def conditions_of(self, effect: str) -> tuple[Condition, ...]:
        """The same for one `effect`. Before version 3, only the recipe said so."""
        if self.format_version < 3 and self.severity:
            return old_conditions(effect, self.recipe, self.severity)
        return self.effect_conditions.get(effect, ())

    def mask_rule(self, effect: str) -> MaskRule | None:
        """Where an effect's masks end. Version 1 said so only in its recipe."""
        if effect in self.mask_rules:
            return self.mask_rules[effect]
        try:
            section = self.recipe["effects"][effect]
            return MaskRule(
                above_opacity=section.get("invalid_above_opacity", section.get("mask_opacity")),
                glare_at_white=section.get("invalid_above_linear", 1.3) == 1.3,
            )
        except (KeyError, TypeError, AttributeError, ValidationError):
            return MaskRule()

    @property
    def labelled(self) -> bool:
        """Whether its scenes had label maps. If not, its labels are all void."""
        layout = self.recipe.get("layout")
        return not isinstance(layout, dict) or bool(layout.get("labels"))

    def subset(self, name: str) -> Subset:
        return generated_subset(name, self.subsets[name].naming, self.subsets[name].scoring)

    def paths(self, subset: str, stem: str) -> dict[FileRole, str]:
        """Where a frame's files go, relative to the dataset's folder."""
        key, naming = f"bravo_{subset}/{stem}", self.subset(subset).naming
        return {
            "image": f"images/{key}{naming.image}",
            "labels": f"truth/{key}{naming.labels}",
            "mask": f"truth/{key}{naming.mask}",
            "layers": f"layers/{key}{LAYERS_SUFFIX}",
        }

    def files(self, row: Row) -> dict[FileRole, str]:
        """The `paths` of the files that this frame has."""
        return {role: path for role, path in self.paths(row.subset, row.stem).items() if role in row.digests}


class Manifest(Header):
    """A finished dataset. It holds no pixels, times or absolute paths."""

    frames: tuple[Row, ...]

    def header(self) -> Header:
        return Header(**{name: getattr(self, name) for name in Header.model_fields})

    @model_validator(mode="after")
    def _rows_are_consistent(self) -> "Manifest":
        seen: set[str] = set()
        for row in self.frames:
            if row.subset not in self.subsets:
                raise ValueError(f"{row.key} belongs to no listed subset")
            if row.key in seen:
                raise ValueError(f"{row.key} is listed twice")
            if not {"image", "labels", "mask"} <= row.digests.keys():
                raise ValueError(f"{row.key} lacks the digest of its image, labels or mask")
            seen.add(row.key)
        return self


class ExportIndex(Record):
    """What an export has in place of a manifest."""

    format: Literal["bravo-corruptions-export"] = "bravo-corruptions-export"
    format_version: Literal[1] = 1
    layout: str
    dataset_id: str
    severity: float
    frames: dict[str, str]  # Each frame's exported name, by its key.


def canonical_json(value: Any) -> str:
    """Compact JSON whose bytes do not depend on any library's version."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def row_line(row: Row) -> str:
    return canonical_json(row.model_dump(mode="json"))


def manifest_lines(header: Header, row_lines: Iterable[str]) -> Iterator[str]:
    """A manifest's text in pieces, with one frame on each line."""
    yield "{\n"
    yield from (
        f'"{key}":{canonical_json(value)},\n' for key, value in header.model_dump(mode="json").items()
    )
    yield '"frames":['
    yield from (f"{',' if number else ''}\n{line}" for number, line in enumerate(row_lines))
    yield "\n]\n}\n"


def manifest_member(path: Path) -> Member:
    return file_member(path / MANIFEST_NAME if path.is_dir() else path)


def read_manifest(where: Path | Member) -> Manifest:
    """Read a manifest file, or the one in a dataset's folder."""
    if not isinstance(where, Member):
        where = manifest_member(Path(where))
    content = where.read()
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not valid JSON ({error}); copy it again") from error
    if not isinstance(data, dict) or data.get("format") != Header.model_fields["format"].default:
        raise InputError(f"{where} is not a bravo-corruptions manifest")
    if data.get("format_version") not in range(1, MANIFEST_VERSION + 1):
        raise InputError(
            f"{where} has format version {data.get('format_version')}, and this release reads up to "
            f"{MANIFEST_VERSION}; install bravo-corruptions {data.get('release')} or later"
        )
    try:
        return Manifest.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{where} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}"
        ) from error


def level_folder(severity: float) -> str:
    """The folder of one level inside a sweep."""
    return f"severity-{severity:g}"


def sweep_levels(folder: Path) -> dict[float, Path]:
    """The level folders of a sweep by rising severity; empty if `folder` is no sweep."""
    found = (path for path in Path(folder).glob("severity-*") if path.is_dir())
    levels = {float(p.name[9:]): p for p in found if re.fullmatch(r"severity-\d+(\.\d+)?", p.name)}
    return dict(sorted(levels.items()))


def frame_trees(truth: Path) -> list[Path]:
    """The folders of a dataset or sweep in which loaders take every file for a frame's."""
    folders = [truth.parent] if truth.name == "truth" else [truth, *sweep_levels(truth).values()]
    datasets = (folder for folder in folders if (folder / MANIFEST_NAME).is_file())
    return [folder / name for folder in datasets for name in FRAME_TREES]
