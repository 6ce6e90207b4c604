"""A model in a benchmark: its predictor, its tallies, and the frame that is on its way between them."""

import logging
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corruptions.core.arrays import U8
from corruptions.core.errors import InputError
from corruptions.core.tensors import as_array
from corruptions.evaluation.counting.frames import PredictedFrame, predicted_frame
from corruptions.evaluation.stored import ModelTallies, Probe
from corruptions.evaluation.sweeps import detailed_severity
from corruptions.generation.plan import PlannedFrame
from corruptions.models.predictor import Predictor, refuse_other_settings
from corruptions.models.scores import same_prediction
from corruptions.models.shots import Shot
from corruptions.scene.scene import Scene

# From 8-bit RGB to train ids and confidences (floats from 0 to 1, or uint16), as a `Predictor` does.
AnyPredictor = Callable[[U8], tuple[ArrayLike, ArrayLike | None]]
Answer = Callable[[], tuple[Any, Any]]

_PROBED = np.s_[::8, ::8]
# A kill loses at most this much work, unless saving would then take over a twentieth of the run.
_SAVE_EVERY_S, _WORK_PER_SAVE = 5.0, 20
_SCENES_TO_JUDGE = 5  # After this many, a model near chance is called out, long before a full run ends.


class Contestant:
    """`start` belongs on the model's thread. `count` may run on one other, in the same order."""

    def __init__(self, predictor: AnyPredictor, tallies: ModelTallies, folder: Path | None) -> None:
        self.tallies = tallies
        self._predictor, self._folder = predictor, folder
        self._levels: dict[float, PredictedFrame] = {}
        self._digests: dict[str, tuple[str, str]] = {}  # Of the shots since the last whole frame.
        self._counting = 0  # Stays above 0 if a frame was left half counted.
        self._saved = (tallies.planned, len(tallies.done))
        self._next_save = monotonic() + _SAVE_EVERY_S

    @property
    def _settings(self) -> dict[str, Any]:
        return self._predictor.settings if isinstance(self._predictor, Predictor) else {}

    def lacks(self, planned: PlannedFrame) -> bool:
        return (planned.subset, planned.key) not in self.tallies.done

    def start(self, image: U8) -> Answer:
        if isinstance(self._predictor, Predictor):
            return self._predictor.start(image)
        # With copies both ways, since a predictor may write to its input and reuse its output.
        classes, confidence = self._predictor(image.copy())
        kept = (
            _own_map("The prediction", classes),
            None if confidence is None else _own_map("The confidence", confidence),
        )
        return lambda: kept

    def check_resumable(self, read: Callable[[str], Scene]) -> None:
        """Refuse another model's tallies. Names say nothing of weights, so a scene is predicted again."""
        if probe := self.tallies.probe:
            scene = read(probe.scene)
            now = _probe(scene.id, predicted_frame(*self.start(scene.image)(), scene.labels))
            known = f"{self._folder} already holds {self.tallies.name}"
            remedy = "give this model another --name, or choose another --out"
            refuse_other_settings(
                self.tallies.settings, self._settings, f"{known} with other settings; {remedy}:"
            )
            if not same_prediction((now.classes, now.confidence), (probe.classes, probe.confidence)):
                raise InputError(f"{known}, which predicted {probe.scene} differently; {remedy}")

    def count(self, shot: Shot, answer: Answer | None) -> None:
        """Take a shot's answer, which severity 0 has already, and add a frame at its last level."""
        self._digests[shot.name] = shot.image_digest, shot.truth_digest
        if answer:
            self._levels[shot.severity] = self._predicted(shot, answer)
        if shot.planned is None:
            self._count_clean(shot.scene, self._levels[0])
        elif shot.severity == self.tallies.basis.severities[-1]:
            self._counting += 1
            self.tallies.add(self._levels, subset=shot.planned.subset, key=shot.planned.key, scene=shot.scene)
            self.tallies.digests |= self._digests
            self._counting -= 1
            self._levels, self._digests = {0.0: self._levels[0]}, {}
            if monotonic() > self._next_save:
                self.save()

    def _predicted(self, shot: Shot, answer: Answer) -> PredictedFrame:
        # Only one level is ever pictured, and the others' images would wait in memory for the last.
        pictured = shot.planned is None or shot.severity == detailed_severity(self.tallies.basis.severities)
        return predicted_frame(
            *answer(),
            shot.labels,
            shot.invalid,
            objects=shot.objects,
            object_map=shot.object_map,
            image=shot.image if pictured else None,
        )

    def _count_clean(self, scene: str, predicted: PredictedFrame) -> None:
        tallies = self.tallies
        tallies.settings = self._settings
        tallies.probe = tallies.probe or _probe(scene, predicted)
        tallies.add_clean(scene, predicted)
        if len(tallies.clean_scenes) == _SCENES_TO_JUDGE and (warning := tallies.chance_warning()):
            logging.getLogger(__name__).warning(warning)

    def save(self) -> None:
        """Write the tallies, if they have a folder, are sound and have changed."""
        state, begun = (self.tallies.planned, len(self.tallies.done)), monotonic()
        if self._folder and self.tallies.done and not self._counting and state != self._saved:
            self.tallies.save(self._folder)
            self._saved = state
        self._next_save = monotonic() + max(_SAVE_EVERY_S, _WORK_PER_SAVE * (monotonic() - begun))


def _own_map(name: str, values: Any) -> NDArray[Any]:
    """A copy of an array or tensor, without the axis of a batch of one."""
    array = as_array(name, values)
    return np.array(array[0] if array.ndim == 3 and len(array) == 1 else array)


def _probe(scene: str, frame: PredictedFrame) -> Probe:
    confidence = None if frame.confidence is None else frame.confidence[_PROBED].copy()
    return Probe(scene, frame.prediction[_PROBED].copy(), confidence)
