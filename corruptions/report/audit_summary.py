"""An audit in a few lines and tables, for the terminal and the review page."""

import statistics
from collections import Counter, defaultdict
from typing import NamedTuple

from corruptions.audit import Audit
from corruptions.audit.result import AuditedFrame

_SHOWN_PER_CHECK = {"fault": 10, "note": 3}


class SubsetRow(NamedTuple):
    name: str
    frames: int
    compared: int  # Frames whose mask was judged against their scene.
    median_share: str
    with_faults: int


class CheckRow(NamedTuple):
    check: str
    level: str
    findings: int


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def headline(audit: Audit) -> str:
    frames = _counted(sum(len(dataset.frames) for dataset in audit.datasets), "frame")
    return f"{frames}: {_counted(audit.faults, 'fault')} and {_counted(audit.notes, 'note')}."


def _could_be_compared(frame: AuditedFrame) -> bool:
    return None not in (frame.scene, frame.image_digest, frame.invalid_share)


def subset_rows(audit: Audit) -> list[SubsetRow]:
    faulty = {(found.dataset, found.frame) for found in audit.findings if found.level == "fault"}
    unjudged = {(found.dataset, found.frame) for found in audit.findings if found.check == "not-audited"}
    groups: dict[tuple[str, str], list[AuditedFrame]] = defaultdict(list)
    for dataset in audit.datasets:
        for frame in dataset.frames:
            groups[dataset.name, frame.subset].append(frame)
    rows = []
    for (level, subset), frames in groups.items():
        shares = [frame.invalid_share for frame in frames if frame.invalid_share is not None]
        rows.append(
            SubsetRow(
                name=f"{level}/{subset}" if level else subset,
                frames=len(frames),
                compared=sum(_could_be_compared(f) and (level, f.key) not in unjudged for f in frames),
                median_share=f"{statistics.median(shares):.2%}" if shares else "-",
                with_faults=sum((level, frame.key) in faulty for frame in frames),
            )
        )
    return rows


def check_rows(audit: Audit) -> list[CheckRow]:
    """How often each check spoke, faults first."""
    counts = Counter((found.check, found.level) for found in audit.findings)
    return [CheckRow(check, level, count) for (check, level), count in counts.items()]


def summary_text(audit: Audit) -> str:
    """The subsets, the first few findings of each check, and the totals."""
    rows = subset_rows(audit)
    width = max(len("Subset"), *(len(row.name) for row in rows))
    table = [("Subset", "Frames", "Compared", "Median invalid", "With faults"), *rows]
    lines = [f"{a:<{width}}  {b:>6}  {c:>8}  {d:>14}  {e:>11}" for a, b, c, d, e in table]
    for check, level, count in check_rows(audit):
        lines += ["", f"{level.capitalize()}: {check} ({count})"]
        shown = [f for f in audit.findings if (f.check, f.level) == (check, level)][: _SHOWN_PER_CHECK[level]]
        for found in shown:
            place = "/".join(part for part in (found.dataset, found.frame) if part)
            lines.append(f"  {place}: {found.message}" if place else f"  {found.message}")
        if count > len(shown):
            lines.append(f"  ... and {count - len(shown):,} more, which --json and --report list")
    lines += ["", headline(audit)]
    if not audit.with_source and any(f.generated for level in audit.datasets for f in level.frames):
        lines.append("With --source, masks and labels are also compared with the clean scenes.")
    return "\n".join(lines)
