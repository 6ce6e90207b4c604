"""The result of an audit, which is also its JSON format."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from corruptions.audit.findings import Box, Finding
from corruptions.core.records import Record
from corruptions.formats.trees import Member


@dataclass(frozen=True)
class Pictures:
    """A frame as image files for the review page."""

    image: bytes | None  # WebP, reduced.
    clean: bytes | None  # WebP, reduced.
    mask: bytes | None  # One-bit PNG, transparent where valid.
    labels: bytes | None  # Palette PNG in the Cityscapes colours.
    overlay: bytes  # Palette PNG of mask and findings, for a thumbnail.


class SeenObject(Record):
    """An inserted object or anomaly, as measured on the mask."""

    class_name: str
    box_xywh: Box
    area_px: int


class AuditedFrame(Record):
    """What was measured on one frame. Whatever could not be read is None."""

    key: str
    subset: str
    scene: str | None  # The clean scene that it was compared with.
    size_wh: tuple[int, int] | None
    invalid_share: float | None
    objects: tuple[SeenObject, ...]
    image_digest: str | None
    generated: bool | None = None  # Made from a clean scene, not photographed. Older audits do not say.
    # The rest is for the review page, and is not stored.
    pictures: Pictures | None = Field(default=None, exclude=True, repr=False)
    shown: dict[str, Member] = Field(default_factory=dict, exclude=True, repr=False)  # 'image' and 'clean'.
    listed_scene: str | None = Field(default=None, exclude=True, repr=False)  # As `--exclude` knows it.
    # Of the objects that the manifest or the frame's name promises, whatever the mask holds.
    listed_classes: tuple[str, ...] = Field(default=(), exclude=True, repr=False)


class AuditedDataset(Record):
    """A dataset, or one level of a sweep."""

    name: str  # The level's folder; empty outside a sweep.
    dataset_id: str | None  # This and the severity come from the manifest, if there is one.
    severity: float | None
    frames: tuple[AuditedFrame, ...]
    # For the page: how the keys begin that `--exclude` takes though they are absent. '' is for scenes.
    may_lack: tuple[str, ...] = Field(default=(), exclude=True, repr=False)


class Audit(Record):
    """Everything found, faults first. `model_dump_json` writes it and `model_validate_json` reads it.

    `findings` has them all, and `faults` and `notes` count them. `datasets` has an entry for each level of a
    sweep. `with_source` tells whether clean scenes were given. `format`, `format_version` and `release` say
    what wrote it.
    """

    format: Literal["bravo-corruptions-audit"] = "bravo-corruptions-audit"
    format_version: Literal[1] = 1
    release: str
    with_source: bool
    faults: int
    notes: int
    findings: tuple[Finding, ...]
    datasets: tuple[AuditedDataset, ...]
