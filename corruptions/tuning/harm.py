"""What an effect does to a model's prediction of one frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from corruptions.core.arrays import U8
from corruptions.core.classes import COLOUR_OF_TRAIN_ID, VOID
from corruptions.evaluation.counting.frames import PredictedFrame, predicted_frame
from corruptions.evaluation.detection import FALSE_ALARM_RATE, middle_score
from corruptions.models.contestants import AnyPredictor
from corruptions.scene.scene import Frame, Scene

LOST, GAINED = (235, 64, 52), (64, 170, 255)


@dataclass(frozen=True)
class Harm:
    prediction: U8  # In class colours, over the frame.
    picture: U8  # Red where the model has become wrong, and blue where it has become right.
    doubt: U8 | None  # Bright where its confidence is low.
    text: str


def _objects_found(frame: Frame, confidence: np.ndarray) -> str:
    """By the scores' own rule, with the alarm threshold set on this frame alone."""
    normal, found, count = confidence[~frame.invalid & (frame.labels != VOID)], 0, 0
    for number, inserted in enumerate(frame.objects, 1):
        pixels = confidence[frame.invalid if frame.owners is None else frame.owners == number]
        if inserted.train_id is None and pixels.size and normal.size:
            count += 1
            found += np.mean(normal <= -middle_score(-pixels.astype(np.int32))) <= FALSE_ALARM_RATE
    return f" Objects found: {found} of {count}." if count else ""


class Judge:
    """Runs a model on frames, and on each one's clean scene once."""

    def __init__(self, predictor: AnyPredictor) -> None:
        self._predictor = predictor
        self._clean: tuple[Scene, U8] | None = None

    def _predicted(self, frame: Frame) -> PredictedFrame:
        return predicted_frame(*self._predictor(frame.image.copy()), frame.labels, frame.invalid)

    def clean_classes(self, scene: Scene) -> U8:
        if not (self._clean and self._clean[0] is scene):
            self._clean = scene, self._predicted(Frame.clean(scene)).prediction.copy()
        return self._clean[1]

    def harm(self, scene: Scene, frame: Frame, *, labelled: bool) -> Harm:
        """Without labels, the clean prediction stands in for the truth."""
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
            text += _objects_found(frame, now.confidence)
            doubt = cv2.applyColorMap((~now.confidence >> 8).astype(np.uint8), cv2.COLORMAP_INFERNO)[
                ..., ::-1
            ]
        return Harm(frame.image // 2 + COLOUR_OF_TRAIN_ID[now.prediction] // 2, picture, doubt, text)
