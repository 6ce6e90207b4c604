"""The whole tool, on streets that it draws itself."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from corruptions.core.arrays import U8, U16, pixel_digest
from corruptions.core.parallel import Progress, no_progress, parallel_map
from corruptions.demo import predict_street, write_streets
from corruptions.evaluation.options import Options
from corruptions.evaluation.results.documents import Result
from corruptions.evaluation.results.scores import DEFAULT_SEVERITY
from corruptions.formats.files import write_file
from corruptions.formats.guards import FolderGuard, entries, has_mark
from corruptions.formats.images import read_rgb
from corruptions.formats.manifest import read_manifest
from corruptions.formats.submissions import mark_submission, write_prediction
from corruptions.formats.trees import file_member
from corruptions.generation.generate import generate
from corruptions.generation.job import Job
from corruptions.generation.preview import preview_sheet
from corruptions.generation.summary import Summary
from corruptions.generation.verify import Verification, verify
from corruptions.models.benchmark import benchmark_each
from corruptions.report.scores.outputs import Outputs
from corruptions.report.sheet import write_sheet

# What the demo writes, in the order that it is worth looking at.
CONTENTS = {
    "preview.png": "each effect at each severity, with its mask's outline",
    "report.html": "what hurts the predictor, with tables, curves and its worst frames",
    "dataset": "the corrupted frames, their truth, card and manifest",
    "predictions": "a submission, as your model would write it",
    "streets": "the clean streets, in the layout of Cityscapes",
}
PREDICTOR = "The demo's predictor"
_BY_COMPILE_TIME = ("synobjs", "outofcontext", "synrain", "synflare")
_NOTE_NAME, _NOTE_TITLE = "README.txt", "Written by `corruptions demo`, which replaces these when run again."

# Given a stage's name, opens that stage's progress display.
Stage = Callable[[str], AbstractContextManager[Progress]]


@dataclass(frozen=True)
class Demo:
    dataset: Summary
    verification: Verification
    scores: Result


def _unless_a_demo(out: Path) -> list[str]:
    names = entries(out)
    return [] if has_mark(out / _NOTE_NAME, [_NOTE_TITLE]) else names


def _compile(streets: Path, recipe: str) -> None:
    """Fill the kernel cache for one effect. The workers of `generate` would each compile all four."""
    job = Job(recipe, streets)
    for planned in job.plan(workers=1):
        job.render(planned)


class _Remembering:
    """The demo's predictor, which sees each frame twice: for the submission, and beside its clean scene."""

    def __init__(self) -> None:
        self._answers: dict[str, tuple[U8, U16]] = {}

    def __call__(self, image: U8) -> tuple[U8, U16]:
        if (digest := pixel_digest(image)) not in self._answers:
            self._answers[digest] = predict_street(image)
        return self._answers[digest]


def _predict(predictor: _Remembering, dataset: Path, out: Path, progress: Progress) -> None:
    manifest = read_manifest(dataset)
    mark_submission(out, map(manifest.subset, manifest.subsets), manifest.dataset_id)
    for finished, row in enumerate(manifest.frames, 1):  # A thread of its own would take 100 MB more.
        image = read_rgb(file_member(dataset / manifest.files(row)["image"]))
        write_prediction(out, manifest.subset(row.subset), row.key, *predictor(image))
        progress(finished, len(manifest.frames))


def run_demo(out: Path | str, *, stage: Stage = lambda name: nullcontext(no_progress)) -> Demo:
    """Draw streets, corrupt them with `bravo`, verify that, score a simple predictor, and draw a sheet."""
    out = Path(out)
    with FolderGuard(out, foreign=_unless_a_demo).locked():
        lines = [_NOTE_TITLE, *(f"{name}: {what}" for name, what in CONTENTS.items()), ""]
        write_file(out / _NOTE_NAME, "\n".join(lines))
        return _tour(out, stage)


def _tour(out: Path, stage: Stage) -> Demo:
    streets, dataset, predictions = out / "streets", out / "dataset", out / "predictions"
    with stage("Drawing streets") as progress:
        write_streets(streets, workers=1, progress=progress)  # Each takes 350 MB while it is drawn.
    with stage("Compiling the effects") as progress:
        for finished, _ in enumerate(parallel_map(partial(_compile, streets), _BY_COMPILE_TIME), 1):
            progress(finished, len(_BY_COMPILE_TIME))
    with stage("Corrupting the streets") as progress:
        [summary] = generate("bravo", streets, dataset, workers=1, progress=progress)
    [verification] = verify(dataset)
    predictor, job = _Remembering(), Job("bravo", streets)
    with stage("Predicting") as progress:
        _predict(predictor, dataset, predictions, progress)
    with stage("Scoring") as progress:
        scores = benchmark_each(
            {PREDICTOR: predictor},
            job,
            severities=[DEFAULT_SEVERITY],
            options=Options(pictures=True),
            progress=progress,
        )[PREDICTOR]
        Outputs(report=out / "report.html").write(scores, PREDICTOR)
    with stage("Drawing the preview") as progress:
        write_sheet(preview_sheet(job, progress=progress), out / "preview.png")
    return Demo(summary, verification, scores)
