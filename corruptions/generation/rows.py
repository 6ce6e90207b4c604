"""A rendered frame as its row of a manifest."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import Mask, pixel_digest
from corruptions.formats.manifest import FileRole, Owner, Row, Step
from corruptions.formats.scene_files import input_digests
from corruptions.generation.plan import PlannedFrame
from corruptions.generation.renderer import Renderer
from corruptions.scene.scene import Frame, Scene


def pixel_share(mask: Mask) -> float:
    return round(int(np.count_nonzero(mask)) / mask.size, 7)


def stored_arrays(frame: Frame) -> dict[FileRole, NDArray[Any]]:
    """What each of a frame's files holds."""
    arrays: dict[FileRole, NDArray[Any]] = {
        "image": frame.image,
        "labels": frame.labels,
        "mask": frame.invalid.view(np.uint8),
    }
    return arrays if frame.owners is None else arrays | {"layers": frame.owners}


class SceneRows:
    """Makes the rows of one scene's frames, and digests what they share only once."""

    def __init__(self, renderer: Renderer, scene: Scene) -> None:
        self._renderer, self._scene = renderer, scene
        self.inputs = input_digests(scene, renderer.recipe.extra_inputs)

    @cached_property
    def _labels_digest(self) -> str:
        return pixel_digest(self._scene.labels)

    def _digest(self, array: NDArray[Any]) -> str:
        if array is self._scene.image:
            return self.inputs["image"]
        return self._labels_digest if np.array_equal(array, self._scene.labels) else pixel_digest(array)

    def digests(self, frame: Frame) -> dict[FileRole, str]:
        return {role: self._digest(array) for role, array in stored_arrays(frame).items()}

    def row(
        self,
        planned: PlannedFrame,
        steps: Sequence[Step],
        severity: float,
        frame: Frame,
        owners: Sequence[Owner],
    ) -> Row:
        return Row(
            subset=planned.subset,
            position=planned.position,
            stem=planned.stem,
            scene=planned.scene,
            inputs=self.inputs,
            steps=tuple(steps),
            assets=self._renderer.assets(steps, severity),
            invalid_share=pixel_share(frame.invalid),
            wetted_share=None if frame.wetted is None else pixel_share(frame.wetted),
            objects=frame.objects,
            owners=tuple(owners),
            digests=self.digests(frame),
        )
