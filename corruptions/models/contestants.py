"""A model in a benchmark: its predictor, its run, and the frame that is on its way between them."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corruptions.core.arrays import U8, U16
from corruptions.core.errors import InputError
from corruptions.core.tensors import as_array
from corruptions.evaluation.counting.frames import PredictedFrame, predicted_frame
from corruptions.evaluation.counting.step import FrameTally
from corruptions.evaluation.scorer import Counted
from corruptions.evaluation.stored.files import write_run
from corruptions.evaluation.stored.runs import CLEAN_SCENES, ModelRun, Probe
from corruptions.models.predictor import Predictor, refuse_other_settings
from corruptions.models.programme import Photograph
from corruptions.models.scores import same_prediction
from corruptions.models.shots import Shot

# From 8-bit RGB to train ids and confidences (floats from 0 to 1, or uint16), as a `Predictor` does.
AnyPredictor = Callable[[U8], tuple[ArrayLike, ArrayLike | None]]
Answer = Callable[[], tuple[Any, Any]]

_PROBED_ROWS = 64  # A probe keeps about this many, and as densely of the columns.
# A kill loses at most this much work, unless saving would then take over a twentieth of the run.
_SAVE_EVERY_S, _WORK_PER_SAVE = 5.0, 20
_SCENES_TO_JUDGE = 5  # After this many, a model near chance is called out, long before a full run ends.
_REMEDY = "give this model another --name, or choose another --out"


class _Level(NamedTuple):
    """What is kept of one level, in place of its maps, until its frame's last."""

    tally: FrameTally
    sample: tuple[U8, U16 | None]
    digests: dict[str, tuple[str, str]]


class Contestant:
    """`start` belongs on the model's thread. The counting may run on one other, in the same order."""

    def __init__(self, predictor: AnyPredictor, run: ModelRun, folder: Path | None) -> None:
        self.run = run
        self._predictor, self._folder = predictor, folder
        self._levels: dict[float | None, _Level] = {}  # Of the frame at hand.
        self._clean: tuple[Shot, PredictedFrame] | None = None  # Of the scene at hand.
        self._scenes: set[str] = set()
        self._counting = 0  # Stays above 0 if a frame was left half counted.
        self._saved = (dict(run.planned), len(run.scorer.keys))
        self._next_save = monotonic() + _SAVE_EVERY_S

    @property
    def _settings(self) -> dict[str, Any]:
        return self._predictor.settings if isinstance(self._predictor, Predictor) else {}

    def lacks(self, subset: str, key: str) -> bool:
        return (subset, key) not in self.run.scorer.keys

    def start(self, image: U8) -> Answer:
        if isinstance(self._predictor, Predictor):
            return self._predictor.start(image)
        # With copies both ways, since a predictor may write to its input and reuse its output.
        kept = own_maps(*self._predictor(image.copy()))
        return lambda: kept

    def check_probe(self, probe: Probe, image: U8) -> None:
        """Refuse the run if the model now answers otherwise. Names say nothing of weights or code."""
        now = predicted_frame(*self.start(image)(), np.zeros(image.shape[:2], np.uint8))
        self.check_settings()
        if not same_prediction(_sample(now), (probe.classes, probe.confidence)):
            level = f" at severity {probe.severity:g}" if probe.severity else ""
            raise InputError(
                f"{self._folder} already holds {self.run.name}, which predicted {probe.key}{level} "
                f"differently; {_REMEDY}"
            )

    def check_settings(self, *, seen_a_picture: bool = True) -> None:
        """Refuse the run if the model's files or settings have changed."""
        # What a model's output means is known only once it has seen a picture.
        settings = {key: own for key, own in self._settings.items() if seen_a_picture or key != "outputs"}
        headline = f"{self._folder} already holds {self.run.name} with other settings; {_REMEDY}:"
        refuse_other_settings(self.run.settings, settings, headline)

    def count_clean(self, shot: Shot, answer: Answer | None) -> None:
        """Take a clean scene. There is no `answer` if another recipe has just had the same picture."""
        if answer:
            frame = predicted_frame(*answer(), shot.labels, image=shot.image)
        else:
            assert self._clean
            frame = replace(self._clean[1], labels=shot.labels)
        self.run.sizes.add(shot.labels.shape)
        self._clean = shot, replace(frame, census=shot.census)

    def count(self, subset: str, shot: Shot, answer: Answer | None) -> None:
        """Count a shot's answer, which severity 0 has already, and add its frame at its last level."""
        assert shot.planned and self._clean
        (clean_shot, clean), key, scorer = self._clean, shot.planned.key, self.run.scorer
        frame = clean
        if answer:
            frame = predicted_frame(
                *answer(),
                shot.labels,
                shot.invalid,
                objects=shot.objects,
                object_map=shot.object_map,
                image=shot.image,
            )
            frame = replace(frame, census=clean.census)
        tally = scorer.count_level(frame, clean, (subset, shot.severity), key, shot.scene)
        self._levels[shot.severity] = _Level(tally, _sample(frame), _digests(shot))
        if scorer.levels_of(subset).keys() - self._levels.keys() - {0}:
            return
        levels, self._levels = self._levels, {}
        tallies = {level: own.tally for level, own in levels.items()}
        if 0 not in tallies:
            tallies = {0.0: scorer.count_level(clean, clean, (subset, 0.0), key, shot.scene)} | tallies
        digests = {name: pair for own in levels.values() for name, pair in own.digests.items()}
        self._counting += 1
        self._remember(CLEAN_SCENES, clean_shot.scene, {0.0: _sample(clean)}, _digests(clean_shot))
        self._remember(subset, key, {level: own.sample for level, own in levels.items() if level}, digests)
        self._add(Counted(subset, key, tallies))
        if shot.scene not in self._scenes:
            self._scenes.add(shot.scene)
            if len(self._scenes) == _SCENES_TO_JUDGE and (warning := self.run.chance_warning()):
                logging.getLogger(__name__).warning(warning)

    def count_photograph(self, photograph: Photograph, answer: Answer) -> None:
        files = photograph.files
        frame = predicted_frame(*answer(), photograph.labels, photograph.invalid, image=photograph.image)
        self._counting += 1
        self._remember(files.subset.name, files.key, {None: _sample(frame)}, {files.key: photograph.digests})
        self._add(self.run.scorer.count({None: frame}, files.subset.name, files.key, files.scene))

    def _remember(
        self,
        subset: str,
        key: str,
        samples: dict[float | None, tuple[U8, U16 | None]],
        digests: dict[str, tuple[str, str]],
    ) -> None:
        """Keep what the pictures were, and for a subset's first frame what the model made of each level."""
        if subset not in self.run.digests:
            self.run.probes += [Probe(subset, key, level, *own) for level, own in samples.items()]
        self.run.digests.setdefault(subset, {}).update(digests)

    def _add(self, counted: Counted) -> None:
        self.run.scorer.add_counted(counted)
        self.run.settings = self._settings
        self._counting -= 1
        if monotonic() > self._next_save:
            self.save()

    def save(self) -> None:
        """Write the run, if it has a folder, is sound and has changed."""
        state, begun = (dict(self.run.planned), len(self.run.scorer.keys)), monotonic()
        if self._folder and self.run.scorer.keys and not self._counting and state != self._saved:
            write_run(self.run, self._folder)
            self._saved = state
        self._next_save = monotonic() + max(_SAVE_EVERY_S, _WORK_PER_SAVE * (monotonic() - begun))


def _own_map(name: str, values: Any) -> NDArray[Any]:
    """A copy of an array or tensor, without the axis of a batch of one."""
    array = as_array(name, values)
    return np.array(array[0] if array.ndim == 3 and len(array) == 1 else array)


def own_maps(classes: ArrayLike, confidence: ArrayLike | None) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """Copies of what a predictor returned."""
    return _own_map("The prediction", classes), None if confidence is None else _own_map(
        "The confidence", confidence
    )


def _digests(shot: Shot) -> dict[str, tuple[str, str]]:
    return {shot.name: (shot.image_digest, shot.truth_digest)}


def _sample(frame: PredictedFrame) -> tuple[U8, U16 | None]:
    step = max(len(frame.prediction) // _PROBED_ROWS, 1)
    confidence = None if frame.confidence is None else frame.confidence[::step, ::step].copy()
    return frame.prediction[::step, ::step].copy(), confidence
