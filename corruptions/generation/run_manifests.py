"""The manifests of frames that are made in memory and never written, so that `generate` can replay them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from corruptions.formats.manifest import Row, level_folder
from corruptions.generation.job import Job
from corruptions.generation.output import Output
from corruptions.generation.plan import PlannedFrame


class RunManifests:
    """One manifest for each level, in the folders of a sweep. Earlier runs' rows are kept."""

    def __init__(self, folder: Path, job: Job, severities: Iterable[float]) -> None:
        self._outputs = {
            level: Output(folder / level_folder(level), job.header(level)) for level in severities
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
