"""The review page: one offline HTML file in which to look through an audited dataset and reject frames."""

import base64
import hashlib
from collections import defaultdict
from importlib.resources import files
from typing import Any

import jinja2

from corruptions.audit import Audit, Finding
from corruptions.audit.result import AuditedFrame
from corruptions.core.classes import CLASS_NAMES, COLOUR_OF_TRAIN_ID
from corruptions.report.audit_summary import check_rows, headline, subset_rows


def review_page(audit: Audit, title: str) -> str:
    """The page's HTML. It shows frames only if the audit was made with `pictures=True`."""
    by_frame: dict[tuple[str, str | None], list[Finding]] = defaultdict(list)
    for found in audit.findings:
        by_frame[found.dataset, found.frame].append(found)
    numbers: dict[bytes, int] = {}  # Frames share their scene's picture, and often its labels.
    frames = [
        _frame_data(dataset.name, frame, by_frame.pop((dataset.name, frame.key), []), numbers)
        for dataset in audit.datasets
        for frame in dataset.frames
    ]
    frames.sort(key=_badness, reverse=True)
    digests = "".join(frame.image_digest or frame.key for d in audit.datasets for frame in d.frames)
    folder = files(__name__)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.from_string((folder / "page.html").read_text("utf-8")).render(
        title=title,
        audit=audit,
        headline=headline(audit),
        subsets=subset_rows(audit),
        checks=check_rows(audit),
        loose=[found for findings in by_frame.values() for found in findings],
        legend=[(name, bytes(COLOUR_OF_TRAIN_ID[i]).hex()) for i, name in enumerate(CLASS_NAMES)],
        data={"identity": hashlib.sha256(digests.encode()).hexdigest()[:16], "frames": frames},
        pictures=[base64.b64encode(picture).decode() for picture in numbers],
        style=(folder / "page.css").read_text("utf-8"),
        scripts=[
            (folder / f"{name}.js").read_text("utf-8") for name in ("shared", "charts", "viewer", "gallery")
        ],
    )


def _frame_data(
    dataset: str, frame: AuditedFrame, findings: list[Finding], numbers: dict[bytes, int]
) -> dict[str, Any]:
    pictures = vars(frame.pictures) if frame.pictures else {}
    return frame.model_dump(exclude={"image_digest"}) | {
        "dataset": dataset,
        "findings": [found.model_dump(exclude={"dataset", "frame"}) for found in findings],
        "pictures": {role: numbers.setdefault(file, len(numbers)) for role, file in pictures.items() if file},
    }


def _badness(frame: dict[str, Any]) -> tuple[bool, float, int]:
    """Faults come before notes, and among them the largest share of the frame comes first."""
    width, height = frame["size_wh"] or (1, 1)
    faults = [found for found in frame["findings"] if found["level"] == "fault"]
    harm = sum(
        f["amount"] / (width * height) if f["unit"] == "px" and f["check"] != "size" else 1 for f in faults
    )
    return bool(faults), harm, len(frame["findings"])
