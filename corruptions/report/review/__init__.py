"""The review page: an offline HTML file in which to look through an audited dataset and reject frames."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from corruptions.audit import Audit, Finding
from corruptions.audit.findings import HIDDEN, UNTOUCHED
from corruptions.audit.pictures import COLOURS, colour_name
from corruptions.audit.result import AuditedFrame
from corruptions.core.classes import CLASS_NAMES, COLOUR_OF_TRAIN_ID
from corruptions.formats.files import write_file
from corruptions.formats.frame_lists import FILE_ENDING
from corruptions.formats.guards import guard_files
from corruptions.formats.manifest import level_folder
from corruptions.formats.trees import Member
from corruptions.report.audit_summary import check_rows, headline, subset_rows
from corruptions.report.review.originals import link_originals

_SCRIPTS = (
    "shared",
    "lists",
    "rejections",
    "list_panel",
    "charts",
    "checking",
    "painting",
    "stage",
    "viewer",
    "gallery",
)
_LEGEND = {
    "mask": "the mask",
    HIDDEN: "hidden, but left valid",
    UNTOUCHED: "untouched, but marked invalid",
    "fault": "another fault",
    "note": "a note",
}
_MARKS = 8  # A list outlives the loss of any frames but all of these.


def write_review(audit: Audit, path: Path | str, title: str) -> None:
    """Write the page of an audit that was made with `pictures=True`.

    It shows frames and scenes from their own files. Those in archives are copied to `<path>.files/`.
    """
    guard_files([Path(path)], marks=[audit.format])
    originals = {file for level in audit.datasets for frame in level.frames for file in frame.shown.values()}
    write_file(Path(path), review_page(audit, title, link_originals(originals, Path(path))))


def review_page(audit: Audit, title: str, addresses: Mapping[Member, list[str]] | None = None) -> str:
    """The page's HTML. Without the pictures' `addresses`, it has reduced copies and close-ups."""
    by_frame: dict[tuple[str, str | None], list[Finding]] = defaultdict(list)
    for found in audit.findings:
        by_frame[found.dataset, found.frame].append(found)
    album = _Album()
    frames = [
        _frame_data(frame, by_frame.pop((level.name, frame.key), []), album, addresses or {})
        | {"dataset": level.name}
        for level in audit.datasets
        for frame in level.frames
    ]
    frames.sort(key=_badness, reverse=True)
    digests = "".join(frame.image_digest or frame.key for level in audit.datasets for frame in level.frames)
    absent = {name for level in audit.datasets for name in level.may_lack}
    data = {
        "marks": _marks(audit),
        "first_release_identity": _short_digest(digests),
        "lists": {
            "file_ending": FILE_ENDING.pattern,
            "absent_prefixes": sorted(absent - {""}),
            "partial": "" in absent,
        },
        "classes": [(name, COLOUR_OF_TRAIN_ID[i].tolist()) for i, name in enumerate(CLASS_NAMES)],
        "frames": frames,
    }
    folder = files(__name__)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.from_string((folder / "page.html").read_text("utf-8")).render(
        title=title,
        audit=audit,
        headline=headline(audit),
        subsets=subset_rows(audit),
        checks=check_rows(audit),
        loose=[found for findings in by_frame.values() for found in findings],
        colours=[(text, _css_colour(name)) for name, text in _LEGEND.items()],
        data=data,
        pictures=map(_data_address, album),
        style=(folder / "page.css").read_text("utf-8"),
        scripts=[(folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS],
    )


class _Album(dict[bytes, int]):
    """The page's picture files, numbered. Frames share their scene's picture, and often its labels."""

    def numbers(self, record: object) -> dict[str, Any]:
        """A record's fields, with each file's number in its place."""
        return {
            name: self.setdefault(value, len(self)) if isinstance(value, bytes) else value
            for name, value in vars(record).items()
            if value is not None
        }


def _data_address(file: bytes) -> str:
    kind = "png" if file.startswith(b"\x89PNG") else "webp"
    return f"data:image/{kind};base64,{base64.b64encode(file).decode()}"


def _css_colour(name: str) -> str:
    return f"#{bytes(COLOURS[name]).hex()}"


def _short_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _marks(audit: Audit) -> list[str]:
    """What a later audit of the same dataset has in common with this one, though frames come and go.

    These are its ids and the least digests of its frames, which outlive the manifest and mended masks.
    Another seed has the same names, so it must share none of them, and clean levels are passed over.
    """
    ids = [level.dataset_id for level in audit.datasets if level.dataset_id]
    levels = [level for level in audit.datasets if level.name != level_folder(0) and level.severity != 0]
    frames = (frame for level in (levels if levels or ids else audit.datasets) for frame in level.frames)
    digests = {_short_digest(f"{f.key} {f.image_digest or f.invalid_share}") for f in frames}
    return ids + sorted(digests)[:_MARKS]


def _frame_data(
    frame: AuditedFrame, findings: list[Finding], album: _Album, addresses: Mapping[Member, list[str]]
) -> dict[str, Any]:
    return frame.model_dump(exclude={"image_digest"}) | {
        "listed_scene": frame.listed_scene or frame.key,
        "classes": sorted({*frame.listed_classes, *(seen.class_name for seen in frame.objects)}),
        "pictures": album.numbers(frame.pictures) if frame.pictures else {},
        "files": {role: addresses[file] for role, file in frame.shown.items() if file in addresses},
        "findings": [
            found.model_dump(exclude={"dataset", "frame", "patches_xywh"})
            | {"colour": _css_colour(colour_name(found))}
            | {"close_up": found.close_up and album.numbers(found.close_up)}
            for found in sorted(findings, key=lambda found: found.level != "fault")
        ],
    }


def _badness(frame: dict[str, Any]) -> tuple[bool, float, int]:
    """Faults come before notes, and among them the largest share of the frame comes first."""
    width, height = frame["size_wh"] or (1, 1)
    faults = [found for found in frame["findings"] if found["level"] == "fault"]
    harm = sum(
        f["amount"] / (width * height) if f["unit"] == "px" and f["check"] != "size" else 1 for f in faults
    )
    return bool(faults), harm, len(frame["findings"])
