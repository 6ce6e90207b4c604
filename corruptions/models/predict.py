"""Writing a model's BRAVO submission, resumably."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import ValidationError

from corruptions.core.arrays import U8
from corruptions.core.errors import InputError, refuse_all
from corruptions.core.parallel import Progress, no_progress, parallel_map
from corruptions.core.records import Record
from corruptions.formats.files import PARTIAL_SUFFIX, refuse_inside, write_file
from corruptions.formats.images import read_labels, read_map, read_rgb
from corruptions.formats.manifest import sweep_levels
from corruptions.formats.marks import MARK_NAME, read_marks, united
from corruptions.formats.submissions import mark_submission, prediction_paths, write_prediction
from corruptions.formats.trees import Paths, as_paths, file_member, is_litter, list_tree
from corruptions.models.inputs import InputImage, dataset_root, find_images
from corruptions.models.options import Inference, Runtime
from corruptions.models.predictor import Models, Predictor, load_predictor

RECORD_NAME = "predict.json"

# Another CPU or GPU rounds differently. That moves a few pixels' classes, and confidences by far less
# than this on average; other weights move more.
_SAME_CLASS_SHARE = 0.995
_SAME_CONFIDENCE = 0.001


class RunRecord(Record):
    """How a submission was made: the content of `predict.json`."""

    format: Literal["bravo-corruptions-predictions"] = "bravo-corruptions-predictions"
    format_version: Literal[1] = 1
    settings: dict[str, Any]
    dataset_ids: dict[str, str | None]  # By subset; None for images without a manifest.


@dataclass(frozen=True)
class PredictSummary:
    predicted: int
    resumed: int  # Frames that an earlier run had finished.
    submissions: tuple[Path, ...]  # The output folder, or each level's folder in it.


def _refuse_foreign(folder: Path, names: Sequence[str]) -> None:
    if names:
        raise InputError(f"{folder} holds {names[0]}, which is not from this run; choose another --out")


class _Submission:
    """One set of images and the folder for its predictions. Nothing is written before `begin`."""

    def __init__(self, images: Sequence[InputImage], folder: Path) -> None:
        self.folder = folder
        self._earlier = self._read_record()
        members = list_tree(self.folder) if self.folder.exists() else []
        self._partials = [member.path for member in members if _is_partial(member.path)]
        ours = ("_pred.png", "_conf.png", f"/{MARK_NAME}", f"/{RECORD_NAME}") if self._earlier else ()
        foreign = [m.name for m in members if not (f"/{m.name}".endswith(ours) or _is_partial(m.path))]
        _refuse_foreign(self.folder, foreign)
        self._ids = {image.subset: image.dataset_id for image in images if image.wanted}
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

    def _paths(self, image: InputImage) -> tuple[Path, Path]:
        return prediction_paths(self.folder, image.subset, image.key)

    def _read_record(self) -> RunRecord | None:
        if not (path := self.folder / RECORD_NAME).is_file():
            return None
        try:
            return RunRecord.model_validate_json(file_member(path).read())
        except ValidationError as error:
            raise InputError(f"{path} is damaged or from a later release; choose another --out") from error

    def check_resumable(self, predictor: Predictor) -> None:
        """Refuse to add to another model's predictions.

        A name says nothing of the weights or code behind it, so a finished frame is predicted once more.
        Without a dataset id to vouch for the images, one frame of each subset is.
        """
        settings = predictor.settings
        earlier = self._earlier.settings if self._earlier else settings
        refuse_all(
            f"{self.folder} was predicted with other settings; use those, or choose another --out:",
            [
                f"{key} was {earlier.get(key)}, and is {new}"
                for key, new in settings.items()
                if earlier.get(key) != new
            ],
        )
        for image in {i.dataset_id or i.subset.name: i for i in self.finished}.values():
            classes, confidence = predictor(read_rgb(image.file))
            stored_classes, stored_confidence = map(file_member, self._paths(image))
            if not (
                (stored := read_labels(stored_classes)).shape == classes.shape
                and np.mean(stored == classes) >= _SAME_CLASS_SHARE
                and np.abs(read_map(stored_confidence) / 65536 - confidence / 65536).mean()
                <= _SAME_CONFIDENCE
            ):
                raise InputError(
                    f"The model no longer gives {stored_classes}, so it or the images have changed since "
                    "that was written; choose another --out"
                )

    def begin(self, settings: dict[str, Any]) -> None:
        """Record whose predictions these are, and clear what a killed run left."""
        ids = self._earlier.dataset_ids if self._earlier else {}
        record = RunRecord(settings=settings, dataset_ids=ids | {s.name: own for s, own in self._ids.items()})
        write_file(self.folder / RECORD_NAME, record.model_dump_json(indent=2) + "\n")
        for subset, dataset_id in self._ids.items():
            if dataset_id:
                mark_submission(self.folder, [subset], dataset_id, self._digests)
        for path in self._partials:
            path.unlink(missing_ok=True)


def _is_partial(path: Path) -> bool:
    return path.name.startswith(".") and path.suffix == PARTIAL_SUFFIX


def _check_out(datasets: Sequence[Path], out: Path, *, sweep: bool) -> None:
    refuse_inside(out, map(dataset_root, datasets))
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out} is a file; give a folder")
    if sweep and out.exists():
        levels = set(sweep_levels(out).values())
        _refuse_foreign(out, [p.name for p in out.iterdir() if p not in levels and not is_litter(p.name)])
    elif levels := set(sweep_levels(out).values()):
        _refuse_foreign(out, [min(levels).name])


def _read(image: InputImage) -> U8 | InputError:
    try:
        return read_rgb(image.file)
    except InputError as error:
        return error


def predict(
    datasets: Paths,
    models: Models,
    out: Path | str,
    *,
    subsets: Sequence[str] | None = None,
    inference: Inference | None = None,
    runtime: Runtime | None = None,
    progress: Progress = no_progress,
) -> PredictSummary:
    """Write a submission for a dataset or the official images, or one for each level of a sweep.

    Several folders or archives make one submission. The same call resumes, and so does one with more of
    them or more subsets. Unreadable images are refused together, once the others are done.
    """
    paths, out, runtime = as_paths(datasets), Path(out), runtime or Runtime()
    levels = find_images(paths, subsets)
    _check_out(paths, out, sweep="" not in levels)
    submissions = [_Submission(images, out / level) for level, images in levels.items()]
    predictor = load_predictor(models, inference=inference, runtime=runtime)
    for submission in submissions:
        submission.check_resumable(predictor)

    tasks = [(submission, image) for submission in submissions for image in submission.waiting]
    resumed = sum(image.wanted for submission in submissions for image in submission.finished)
    progress(resumed, resumed + len(tasks))
    pictures = parallel_map(
        _read, (image for _, image in tasks), workers=min(runtime.threads or 2, 2), threads=True
    )
    begun, problems = set(), []
    for number, ((submission, image), picture) in enumerate(zip(tasks, pictures, strict=True), 1):
        if isinstance(picture, InputError):
            problems.append(str(picture))
        else:
            prediction = predictor(picture)
            if submission not in begun:  # Only now, so that a model that fails at once leaves nothing behind.
                submission.begin(predictor.settings)
                begun.add(submission)
            write_prediction(submission.folder, image.subset, image.key, *prediction)
        progress(resumed + number, resumed + len(tasks))
    refuse_all("These images cannot be read; the others are done. Restore them and run this again:", problems)
    return PredictSummary(len(tasks), resumed, tuple(submission.folder for submission in submissions))
