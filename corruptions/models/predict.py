"""Writing a model's BRAVO submission, resumably."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from corruptions.core.arrays import U8, U16
from corruptions.core.errors import InputError, refuse_all
from corruptions.core.parallel import Progress, no_progress, worker_count
from corruptions.core.records import Record
from corruptions.formats.files import write_file
from corruptions.formats.guards import FolderGuard, entries, remove_partials
from corruptions.formats.images import read_labels
from corruptions.formats.index import dataset_root
from corruptions.formats.manifest import sweep_levels
from corruptions.formats.marks import MARK_NAME, read_marks, united
from corruptions.formats.score_maps import read_confidence
from corruptions.formats.submissions import mark_submission, prediction_paths, write_prediction
from corruptions.formats.trees import Paths, as_paths, file_member, list_tree
from corruptions.models.inputs import InputImage, find_images
from corruptions.models.options import Inference, Runtime
from corruptions.models.overlap import ahead, behind
from corruptions.models.predictor import Models, Predictor, load_predictor, refuse_other_settings
from corruptions.models.scores import Prediction, same_prediction

RECORD_NAME = "predict.json"

_WRITERS = 2  # Threads: one turns scores into a prediction while the other encodes the last.


class RunRecord(Record):
    """How a submission was made: the content of `predict.json`."""

    format: Literal["bravo-corruptions-predictions"] = "bravo-corruptions-predictions"
    format_version: Literal[1] = 1
    settings: dict[str, Any]
    dataset_ids: dict[str, str | None]  # By subset; None for images without a manifest.


@dataclass(frozen=True)
class PredictSummary:
    """How many frames were `predicted` now, and how many were `resumed` from an earlier run.

    `submissions` has the output folder, or each level's folder in it.
    """

    predicted: int
    resumed: int
    submissions: tuple[Path, ...]


class _Submission:
    """One set of images and the folder for its predictions. Nothing is written before `begin`."""

    def __init__(self, images: Sequence[InputImage], folder: Path) -> None:
        self.folder = folder
        self._earlier = self._read_record()
        members = list_tree(self.folder) if self.folder.exists() else []
        ours = ("_pred.png", "_conf.png", f"/{MARK_NAME}", f"/{RECORD_NAME}") if self._earlier else ()
        FolderGuard(folder).refuse(m.name for m in members if not f"/{m.name}".endswith(ours))
        self._ids = {image.subset: image.dataset_id for image in images if image.wanted}
        outputs = self._earlier.settings.get("outputs", ()) if self._earlier else ()
        self._files_each = 1 if any(output["kind"] == "classes" for output in outputs) else 2
        self.finished = [image for image in images if all(map(Path.is_file, self._paths(image)))]
        done = {image.key for image in self.finished}
        self.waiting = [image for image in images if image.wanted and image.key not in done]
        earlier = self._earlier.dataset_ids if self._earlier else {}
        self._digests = {image.key: image.digest for image in images if image.digest}
        marked = united(read_marks(members), "image_digests")
        if any(
            earlier.get(image.subset.name, image.dataset_id) != image.dataset_id for image in images
        ) or any(marked.get(key, digest) != digest for key, digest in self._digests.items()):
            raise InputError(f"{folder} holds predictions for another dataset; choose another --out")
        if not self.finished and any(member.name.endswith("_pred.png") for member in members):
            raise InputError(
                f"{folder} holds predictions for other images; name those too, or choose another --out"
            )

    def _paths(self, image: InputImage) -> tuple[Path, ...]:
        """Its classes, and its confidences unless the model has none."""
        return prediction_paths(self.folder, image.subset, image.key)[: self._files_each]

    def _read_record(self) -> RunRecord | None:
        if not (path := self.folder / RECORD_NAME).is_file():
            return None
        try:
            return RunRecord.model_validate_json(file_member(path).read())
        except ValidationError as error:
            raise InputError(f"{path} is damaged or from a later release; choose another --out") from error

    def check_resumable(self, predictor: Predictor) -> None:
        """Refuse to add to another model's predictions.

        Its files must be the same. They may read others, so a finished frame is also predicted once more.
        Without a dataset id to vouch for the images, one frame of each subset is.
        """
        if not self._earlier:
            return
        checked = list({image.dataset_id or image.subset.name: image for image in self.finished}.values())
        agree = [same_prediction(predictor(image.read()), self._stored(image)) for image in checked]
        # What a model's output means is known only once it has seen a picture.
        settings = {key: value for key, value in predictor.settings.items() if checked or key != "outputs"}
        headline = f"{self.folder} was predicted with other settings; use those, or choose another --out:"
        refuse_other_settings(self._earlier.settings, settings, headline)
        if not all(agree):
            raise InputError(
                f"The model no longer gives {self._paths(checked[agree.index(False)])[0]}, so it or the "
                "images have changed since that was written; choose another --out"
            )

    def _stored(self, image: InputImage) -> tuple[U8, U16 | None]:
        classes, *confidence = map(file_member, self._paths(image))
        return read_labels(classes), read_confidence(confidence[0]) if confidence else None

    def begin(self, predictor: Predictor) -> None:
        """Record whose predictions these are."""
        ids = self._earlier.dataset_ids if self._earlier else {}
        ids = ids | {subset.name: own for subset, own in self._ids.items()}
        record = RunRecord(settings=predictor.settings, dataset_ids=ids)
        write_file(self.folder / RECORD_NAME, record.model_dump_json(indent=2) + "\n")
        for subset, dataset_id in self._ids.items():
            if dataset_id:
                mark_submission(self.folder, [subset], dataset_id, self._digests)

    def write(self, image: InputImage, finish: Callable[[], Prediction]) -> None:
        write_prediction(self.folder, image.subset, image.key, *finish())


def _foreign(out: Path, *, sweep: bool) -> list[str]:
    """A sweep's folder holds only levels, and no other does. Each submission checks its own files."""
    levels = {path.name for path in sweep_levels(out).values()}
    return [name for name in entries(out) if (name in levels) != sweep]


def _read(image: InputImage) -> U8 | InputError:
    try:
        return image.read()
    except InputError as error:
        return error


def predict(
    datasets: Paths,
    models: Models,
    out: Path | str,
    *,
    subsets: Sequence[str] | None = None,
    split: str | None = None,
    layout: str | Path | None = None,
    inference: Inference | None = None,
    runtime: Runtime | None = None,
    progress: Progress = no_progress,
) -> PredictSummary:
    """Write the classes and confidences of `models` into `out`, and return a `PredictSummary`.

    `datasets` are folders or archives: a dataset, the official images, Cityscapes, whatever `layout` (a name
    or a YAML file) describes, or any pictures. Together they make one submission, or one for each level of a
    sweep. `subsets` and `split` take a part; the split is val, or all of an ACDC download. `models`,
    `inference` and `runtime` are as for `load_predictor`, and `progress` is told (done, total).

    The same call resumes, and so does one with more datasets or subsets. Images that cannot be read, or that
    differ from their manifest, are refused together once the others are done.
    """
    paths, out, runtime = as_paths(datasets), Path(out), runtime or Runtime()
    levels = find_images(paths, subsets, split, layout)
    guard = FolderGuard(
        out, [dataset_root(path)[0] for path in paths], partial(_foreign, sweep="" not in levels)
    )
    with guard.locked():
        submissions = [_Submission(images, out / level) for level, images in levels.items()]
        predictor = load_predictor(models, inference=inference, runtime=runtime)
        for submission in submissions:
            submission.check_resumable(predictor)
        remove_partials(out)
        return _complete(submissions, predictor, progress)


def _complete(submissions: Sequence[_Submission], predictor: Predictor, progress: Progress) -> PredictSummary:
    tasks = [(submission, image) for submission in submissions for image in submission.waiting]
    resumed = sum(image.wanted for submission in submissions for image in submission.finished)
    progress(resumed, resumed + len(tasks))
    begun, problems = set(), []
    threaded = worker_count(predictor.runtime.threads) > 1
    with (
        ahead((_read(image) for _, image in tasks), threaded=threaded) as pictures,
        behind(_WRITERS if threaded else 0) as hand_over,
    ):
        for number, ((submission, image), picture) in enumerate(zip(tasks, pictures, strict=True), 1):
            if isinstance(picture, InputError):
                problems.append(str(picture))
            else:
                finish = predictor.start(picture)
                if submission not in begun:  # Only now, so that a model that fails at once leaves nothing.
                    submission.begin(predictor)
                    begun.add(submission)
                hand_over(partial(submission.write, image, finish))
            progress(resumed + number, resumed + len(tasks))
    refuse_all("These images cannot be used; the others are done. Restore them and run this again:", problems)
    return PredictSummary(len(tasks), resumed, tuple(submission.folder for submission in submissions))
