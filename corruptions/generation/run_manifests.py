"""The manifests of frames that are made in memory and never written, so that `generate` can replay them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from corruptions.formats.manifest import MANIFESTS_FOLDER, Row, level_folder, sweep_levels
from corruptions.generation.job import Job
from corruptions.generation.output import Output, stored_header
from corruptions.generation.plan import PlannedFrame


def _is_free(sweep: Path, job: Job) -> bool:
    """Whether no other dataset lies there, as one of the same name with another seed may."""
    stored = ((level, stored_header(path)) for level, path in sweep_levels(sweep).items())
    return all(
        header is None
        or (level <= job.recipe.last_level and header.dataset_id == job.header(level).dataset_id)
        for level, header in stored
    )


class RunManifests:
    """One recipe's manifests in a benchmark's `folder`, one for each level. Earlier runs' rows are kept."""

    def __init__(self, folder: Path, job: Job, severities: Iterable[float]) -> None:
        stem = re.sub(r"[^A-Za-z0-9_-]+", "-", job.recipe.name).strip("-")[:80] or "recipe"
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        sweep = next(path for name in names if _is_free(path := folder / MANIFESTS_FOLDER / name, job))
        self._outputs = {
            level: Output(sweep / level_folder(level), job.header(level)) for level in severities
        }

    def lacking(self, plan: Sequence[PlannedFrame]) -> list[PlannedFrame]:
        """The planned frames that some level does not list yet."""
        listed = [output.finished_rows(locked=False).keys() for output in self._outputs.values()]
        return [planned for planned in plan if not all(planned.key in keys for keys in listed)]

    def record(self, severity: float, row: Row) -> None:
        self._outputs[severity].record(row)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Take rows. The manifests are written however the block ends, and after a kill by the next run."""
        with ExitStack() as stack:
            for output in self._outputs.values():
                stack.enter_context(_finished_afterwards(output))
            yield


@contextmanager
def _finished_afterwards(output: Output) -> Iterator[None]:
    subsets, rows = list(output.header.subsets), []
    try:
        with output.writing("benchmark"):
            try:
                yield
            finally:
                found = output.finished_rows(locked=True).values()
                if rows := sorted(found, key=lambda row: (subsets.index(row.subset), row.position)):
                    output.write_manifest(rows)
    finally:
        output.tidy(rows)
