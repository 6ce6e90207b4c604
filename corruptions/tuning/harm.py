"""What an effect does to a model's prediction of one frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from corruptions.core.arrays import U8
from corruptions.core.classes import COLOUR_OF_TRAIN_ID, VOID
from corruptions.evaluation.counting.frames import PredictedFrame, predicted_frame
from corruptions.evaluation.counting.step import tally_frame
from corruptions.evaluation.counting.tally import Tally
from corruptions.evaluation.figures.objects import confidence_limit, outcomes
from corruptions.evaluation.options import DEFAULT_OPTIONS
from corruptions.evaluation.provenance import SubsetInfo
from corruptions.models.contestants import AnyPredictor, own_maps
from corruptions.scene.scene import Frame, Scene

LOST, GAINED = (235, 64, 52), (64, 170, 255)


@dataclass(frozen=True)
class Harm:
    prediction: U8  # In class colours, over the frame.
    picture: U8  # Red where the model has become wrong, and blue where it has become right.
    doubt: U8 | None  # Bright where its confidence is low.
    text: str


def _objects_found(frame: PredictedFrame, clean: PredictedFrame, effects: Sequence[str]) -> str:
    """By the scorer itself, with the alarm set on this frame alone."""
    if all(tag.train_id is not None for tag in frame.objects):
        return ""
    info, tally = SubsetInfo(scoring="both", effects=tuple(effects)), Tally()
    tally.add(tally_frame(frame, clean, key="", scene="", info=info, options=DEFAULT_OPTIONS))
    found = [own.found for own in outcomes(tally.records.sightings, confidence_limit(tally))]
    return f" Objects found: {sum(found)} of {len(found)}." if found else ""


class Judge:
    """Runs a model on frames, and on each one's clean scene once."""

    def __init__(self, predictor: AnyPredictor) -> None:
        self._predictor = predictor
        self._clean: tuple[Scene, PredictedFrame] | None = None

    def _predicted(self, frame: Frame) -> PredictedFrame:
        classes, confidence = own_maps(*self._predictor(frame.image.copy()))
        shown = frame.objects if frame.owners is not None or len(frame.objects) == 1 else ()
        return predicted_frame(
            classes, confidence, frame.labels, frame.invalid, objects=shown, object_map=frame.owners
        )

    def _clean_frame(self, scene: Scene) -> PredictedFrame:
        if not (self._clean and self._clean[0] is scene):
            self._clean = scene, self._predicted(Frame.clean(scene))
        return self._clean[1]

    def clean_classes(self, scene: Scene) -> U8:
        return self._clean_frame(scene).prediction

    def harm(self, scene: Scene, frame: Frame, *, labelled: bool, effects: Sequence[str] = ()) -> Harm:
        """What these `effects` did. Without labels, the clean prediction stands in for the truth."""
        before, now = self.clean_classes(scene), self._predicted(frame)
        truth = frame.labels if labelled else before
        valid = (truth != VOID) & ~frame.invalid
        was_right, is_right = (before == truth) & valid, (now.prediction == truth) & valid
        picture = np.repeat(frame.image[..., 1:2] // 2, 3, axis=2)
        picture[was_right & ~is_right], picture[is_right & ~was_right] = LOST, GAINED
        if not (count := np.count_nonzero(valid)):
            text = "No pixel is valid."
        elif labelled:
            clean, corrupted = was_right.sum() / count, is_right.sum() / count
            text = f"The model is right on {corrupted:.1%} of the valid pixels, and was on {clean:.1%}."
        else:
            text = f"The model changes the class of {1 - is_right.sum() / count:.1%} of the valid pixels."
        doubt = None
        if now.confidence is not None:
            text += _objects_found(now, self._clean_frame(scene), effects)
            doubt = cv2.applyColorMap((~now.confidence >> 8).astype(np.uint8), cv2.COLORMAP_INFERNO)[
                ..., ::-1
            ]
        return Harm(frame.image // 2 + COLOUR_OF_TRAIN_ID[now.prediction] // 2, picture, doubt, text)
