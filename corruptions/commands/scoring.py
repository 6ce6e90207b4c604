"""Options and output that the scoring commands share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from corruptions.commands import common
from corruptions.core.errors import InputError

if TYPE_CHECKING:
    from corruptions.evaluation.options import Options
    from corruptions.report.scores.outputs import Outputs
    from corruptions.report.scores.rebuilding import Rebuilding

Submission = Annotated[Path, typer.Argument(help="Predictions: a folder or archive, raw or encoded.")]
TRUTH_HELP = (
    "A dataset, a BRAVO truth tree, Cityscapes, an ACDC or SMIYC download, or a folder with --layout."
)
Truths = Annotated[list[Path], typer.Option("--truth", help=f"{TRUTH_HELP} Repeatable.")]
TruthSplit = Annotated[str, typer.Option(help="The split of Cityscapes, a download or a layout.")]
LabelIds = Annotated[
    bool, typer.Option("--label-ids", help="Predictions hold Cityscapes ids, not train ids.")
]
Intervals = Annotated[bool, typer.Option(help="Give 95% intervals, by resampling scenes.")]


@dataclass(frozen=True, kw_only=True)
class TruthOptions:
    """Which frames of the truth are scored, and where."""

    layout: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE.yaml", help="Where the truth's files lie.", show_default="as recognised"
        ),
    ] = None
    split: TruthSplit = "val"
    subsets: common.Subsets = None
    exclude: common.Exclude = None
    resize: Annotated[bool, typer.Option("--resize", help="Scale maps of another size to their truth.")] = (
        False
    )
    resamples: Annotated[int, typer.Option(help="How many resamples the intervals take.")] = 1000
    seed: Annotated[int, typer.Option(help="The seed of the resamples.")] = 0
    workers: common.Workers = None
    scheduler: common.Scheduler = None

    def options(self, *, intervals: bool, pictures: bool) -> "Options":
        from corruptions.evaluation.options import Bootstrap, Options

        bootstrap = Bootstrap(resamples=self.resamples, seed=self.seed) if intervals else None
        return Options(bootstrap=bootstrap, pictures=pictures)

    def arguments(self, *, intervals: bool, pictures: bool) -> dict[str, Any]:
        """As the library's functions take them."""
        return {
            "layout": self.layout,
            "split": self.split,
            "subsets": common.comma_list(self.subsets),
            "exclude": common.excluded_names(self.exclude),
            "resize": self.resize,
            "options": self.options(intervals=intervals, pictures=pictures),
            "workers": self.workers,
            "scheduler": self.scheduler,
        }


@dataclass(frozen=True, kw_only=True)
class SubmissionOptions(TruthOptions):
    """The same for predictions of classes."""

    samples: Annotated[
        Path | None, typer.Option(help="Score confidences at these pixels, as the server does.")
    ] = None
    source: Annotated[
        list[Path] | None,
        typer.Option(help="The clean scenes, to count people and vehicles one by one. Repeatable."),
    ] = None
    label_ids: LabelIds = False
    uiou_thresholds: Annotated[
        str, typer.Option(metavar="N|A,B", help="UIoU's thresholds: how many from 0 to 1, or a list.")
    ] = "21"

    def arguments(self, *, intervals: bool, pictures: bool) -> dict[str, Any]:
        from corruptions.evaluation.options import even_thresholds

        arguments, grid = super().arguments(intervals=intervals, pictures=pictures), self.uiou_thresholds
        thresholds = (
            even_thresholds(int(grid)) if grid.isdecimal() else common.number_list("--uiou-thresholds", grid)
        )
        options = replace(arguments["options"], uiou_thresholds=thresholds)
        return arguments | {
            "options": options,
            "source": self.source or (),
            "samples": self.samples,
            "label_ids": self.label_ids,
        }


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """Where a result goes, and how much of it."""

    json: common.JsonFile = None
    report: common.ReportFile = None
    tables: Annotated[
        Path | None,
        typer.Option(help="Also write the main tables to this folder, as CSV, Markdown and LaTeX."),
    ] = None
    figures: Annotated[
        Path | None, typer.Option(help="Also write the main plots to this folder, as PDF and SVG.")
    ] = None
    details: Annotated[
        bool, typer.Option("--details", help="Every table and plot, and not only the few that a paper needs.")
    ] = False
    pictures: Annotated[
        bool,
        typer.Option(help="Show scenes in the report. Without them, their licence does not apply to it."),
    ] = True

    @property
    def shows_scenes(self) -> bool:
        return self.pictures and self.report is not None

    def checked(
        self,
        inputs: Sequence[Path],
        *command: object,
        rebuilding: "Rebuilding | None" = None,
        default_report: Path | None = None,
    ) -> "Outputs":
        """The outputs of this `command`, its name and what it is run on. None may lie among `inputs`."""
        from corruptions.report.scores.outputs import Outputs

        if not (self.pictures or self.report or default_report):
            raise InputError("--no-pictures is for --report; give that too, or leave it out")
        outputs = Outputs(
            **vars(self), command=repr([_resolved(part) for part in command]), rebuilding=rebuilding
        )
        if default_report and not self.report:
            outputs = outputs.with_report_near(default_report)
        outputs.check(inputs)
        return outputs


def whole_folder(out: Path) -> tuple[object, ...]:
    """The command of any ranking of all that a benchmark's folder holds. Each renews the one before."""
    return "every model", out


def _resolved(value: object) -> object:
    if isinstance(value, list):
        return list(map(_resolved, value))
    return value.resolve() if isinstance(value, Path) else value


def truth_trees(truths: Sequence[Path] | None) -> list[Path]:
    """The folders of these truths that no output may lie in."""
    from corruptions.formats.manifest import frame_trees

    return [tree for truth in truths or () for tree in frame_trees(truth)]


def rebuilding_from(folders: Sequence[Path], sources: Sequence[Path] | None) -> "Rebuilding":
    """For frames whose manifests may lie in these `folders`. Without `sources`, the reader fills one in."""
    from corruptions.report.scores.rebuilding import Rebuilding

    return Rebuilding(folders, common.option_words(source=sources or ["SOURCE"]))
