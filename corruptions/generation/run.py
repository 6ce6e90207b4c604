"""Writing datasets safely: refuse, resume, render, finish."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from corruptions.core.errors import CheckError, InputError, bullet_list, refuse_all
from corruptions.core.parallel import Progress, no_progress, parallel_map, worker_count
from corruptions.formats.manifest import CARD_NAME, MANIFEST_NAME
from corruptions.formats.scene_files import SceneFiles
from corruptions.generation.card import card_text
from corruptions.generation.output import Output, StoredRow, dataset_files
from corruptions.generation.renderer import Renderer
from corruptions.generation.selection import Filter
from corruptions.generation.summary import Summary, summarise
from corruptions.generation.tasks import Order, SceneResult, SceneTask, check_finished, make_frames


@dataclass(frozen=True)
class Shard:
    """Part `index` of `count`, from 0. Scenes are dealt to the parts in turn."""

    index: int = 0
    count: int = 1

    def __post_init__(self) -> None:
        if not 0 <= self.index < self.count:
            raise InputError(f"The shard is {self.index}/{self.count}; write I/N with I from 0 to N - 1")


@dataclass
class _Dataset:
    output: Output
    wanted: dict[str, Order]  # By key. A stored row wins over a planned frame, and is reproduced.
    finished: set[str]
    up_to_date: bool  # Whether the card and manifest are there and list all that is wanted.
    rows: list[StoredRow] = field(default_factory=list)  # Of the manifest, once it is complete.


@dataclass(frozen=True, kw_only=True)
class DatasetWriter:
    """One attempt at one or more datasets of the same plan.

    Nothing is written until every folder has been found empty or this run's own, and every frame already in
    it has been checked against the source and the assets.
    """

    renderer: Renderer
    scenes: dict[str, SceneFiles]
    plan: Callable[[Filter], Sequence[Order]]
    whole_plan: Callable[[], Sequence[Order]]
    only: Filter
    shard: Shard
    workers: int | None = None
    scheduler: str | None = None
    progress: Progress = no_progress

    def write(self, outputs: Sequence[Output]) -> list[Summary]:
        begun = [self._inspect(output) for output in outputs]
        planned = self.plan(self.only)
        if not planned:
            raise InputError("No frame is left to make: every one is excluded")
        datasets = [
            self._resume(output, files, planned) for output, files in zip(outputs, begun, strict=True)
        ]
        self._check_finished(datasets)
        orders = [(d, order) for d in datasets for key, order in d.wanted.items() if key not in d.finished]
        tasks = self._tasks(orders)
        busy = {output.path for task in tasks for output, _ in task.orders}
        active = [d for d in datasets if d.output.path in busy or not d.up_to_date]
        with ExitStack() as locks:
            for dataset in active:
                locks.enter_context(dataset.output.writing(f"shard-{self.shard.index}-of-{self.shard.count}"))
            result = self._perform(make_frames, tasks)
            refuse_all(
                "The other frames are made. Mend these inputs and run the command again:", result.unreadable
            )
            if result.differences:
                headline = "The manifest was not reproduced"
                if not datasets[0].output.header.same_bits:
                    headline += ". It promises no same bits on another machine, so generate its recipe anew"
                raise CheckError(bullet_list(f"{headline}:", result.differences))
            summaries = [self._finish(d, rewrite=d in active) for d in datasets]
        for dataset in datasets:
            # Another shard may have finished meanwhile, and left the tidying to the last to leave.
            rows = dataset.rows or list(dataset.output.manifest_rows().values())
            if dataset.wanted.keys() <= {row.key for row in rows}:
                dataset.output.tidy(rows)
        return summaries

    def _inspect(self, output: Output) -> set[str]:
        """The files in a folder that may be used."""
        output.guard.check()
        return dataset_files(output.path)

    def _resume(self, output: Output, files: set[str], planned: Sequence[Order]) -> _Dataset:
        """What the folder should end up with: the planned frames, and whatever earlier attempts began."""
        header = output.header
        finished = output.finished_rows(locked=False) if files else {}
        places = {(order.subset, order.position): order for order in planned}
        for row in finished.values():
            order = places.get((row.subset, row.position), row)
            if (order.stem, order.scene) != (row.stem, row.scene):
                raise _changed(
                    output, [f"{row.key} was made from {row.scene}; the plan now has {order.scene}"]
                )
            if isinstance(order, StoredRow) and order.line() != row.line():
                raise _changed(output, [f"{row.key} is not the frame that the manifest lists"])
        wanted: dict[str, Order] = {order.key: order for order in planned} | finished

        def paths(order: Order) -> set[str]:
            return set(header.paths(order.subset, order.stem).values())

        strays = files.difference({CARD_NAME, MANIFEST_NAME}, *map(paths, wanted.values()))
        whole = self.whole_plan() if (strays or self.only.exclude) and files else []
        for order in whole:  # A frame that a wider run was stopped in the middle of.
            if paths(order) & strays:
                wanted[order.key] = order
                strays -= paths(order)
        output.guard.refuse(strays)
        if whole and (excluded := sorted(self.only.excluded(whole) & wanted.keys())):
            raise InputError(
                f"{output.path} already holds excluded frames, such as {excluded[0]}; give a new folder to "
                "--out, or keep this one and give the list to `evaluate --exclude`"
            )
        listed = output.manifest_rows().keys() if {CARD_NAME, MANIFEST_NAME} <= files else set()
        return _Dataset(output, wanted, set(finished), wanted.keys() <= listed)

    def _check_finished(self, datasets: list[_Dataset]) -> None:
        orders = [(d, order) for d in datasets for key, order in d.wanted.items() if key in d.finished]
        result = self._perform(check_finished, self._tasks(orders))
        refuse_all("The source or an asset cannot be read:", result.unreadable)
        if result.differences:
            raise _changed(datasets[0].output, result.differences)
        refuse_all(
            "These were edited. To keep them, make a dataset of its own with `corruptions export --format "
            "mended`; to have them made again, delete them:",
            result.edited,
        )
        for dataset in datasets:
            severity = dataset.output.header.severity
            dataset.finished -= {key for level, key in result.damaged if level == severity}

    def _tasks(self, orders: list[tuple[_Dataset, Order]]) -> list[SceneTask]:
        by_scene: defaultdict[str, list[tuple[Output, Order]]] = defaultdict(list)
        for dataset, order in orders:
            by_scene[order.scene].append((dataset.output, order))
        refuse_all("The source lacks these scenes:", sorted(by_scene.keys() - self.scenes.keys()))
        ours = list(self.scenes)[self.shard.index :: self.shard.count]
        return [
            SceneTask(self.renderer, self.scenes[scene], by_scene[scene])
            for scene in ours
            if scene in by_scene
        ]

    def _perform(self, work: Callable[[SceneTask], SceneResult], tasks: list[SceneTask]) -> SceneResult:
        total, frames = SceneResult(0), sum(len(task.orders) for task in tasks)
        if not tasks:
            return total
        self.progress(0, frames)
        workers = min(worker_count(self.workers), len(tasks))
        for result in parallel_map(work, tasks, workers=workers, scheduler=self.scheduler):
            total.frames += result.frames
            total.unreadable += result.unreadable
            total.differences += result.differences
            total.damaged += result.damaged
            total.edited += result.edited
            self.progress(total.frames, frames)
        return replace(
            total, unreadable=sorted(set(total.unreadable)), differences=sorted(set(total.differences))
        )

    def _finish(self, dataset: _Dataset, *, rewrite: bool) -> Summary:
        """Write the manifest if every shard's frames are there."""
        output, subsets = dataset.output, list(dataset.output.header.subsets)
        finished = output.finished_rows(locked=rewrite)
        rows = sorted(finished.values(), key=lambda row: (subsets.index(row.subset), row.position))
        waiting = len(dataset.wanted.keys() - finished.keys())
        summary = summarise(
            output, (row.row() for row in rows), reused=len(dataset.finished), waiting=waiting
        )
        if not waiting:
            dataset.rows = rows
            if rewrite:
                output.finish(rows, card_text(summary))
        return summary


def _changed(output: Output, differences: list[str]) -> InputError:
    headline = f"{output.path} was begun with other inputs. Restore them, or give a new folder to --out:"
    return InputError(bullet_list(headline, differences))
