"""Any function from a picture to a picture, as an effect."""

import random
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import metadata
from typing import Annotated, Any, ClassVar

import cv2
import numpy as np
from pydantic import Field, create_model

from corruptions.core.arrays import U8
from corruptions.core.errors import FrameError, InputError
from corruptions.core.records import Levels, MaskRule, Record, at
from corruptions.core.seeding import Rng
from corruptions.core.tensors import as_rgb
from corruptions.effects.base import Effect, Turn
from corruptions.scene.scene import Frame, Scene

# Takes 8-bit RGB of shape (rows, columns, 3), and returns a picture of that size.
ImageFunction = Callable[..., Any]

_seeding = threading.RLock()  # The global generators serve all threads.


@contextmanager
def seeded_globally(seed: int) -> Iterator[None]:
    """Seed the generators that others' code draws from, and give the caller's streams back afterwards."""
    with _seeding, ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            stack.enter_context(torch.random.fork_rng(devices=[]))
            torch.default_generator.manual_seed(seed)
        random.seed(seed)
        np.random.seed(seed)
        cv2.setRNGSeed(seed)
        yield


def _is_albumentation(function: ImageFunction) -> bool:
    return hasattr(function, "set_random_seed")


class Draw(Record):
    seed: int  # The same for every level, so that they share their noise where the function lets them.


@cache
def levels_up_to(last: int) -> type[Record]:
    """The settings of an effect that has this many levels of its own."""
    own_level = Annotated[float, Field(ge=0, le=last)]
    meaning = "Which of the effect's own levels each severity takes. Between two, their pictures are mixed."
    levels = Field(tuple(range(last + 1)), description=meaning, validate_default=True)
    return create_model("Settings", __base__=Record, level=(Levels[own_level], levels))


class ImageEffect(Effect[Any, Draw]):
    """Paints a finished picture with others' code. Labels stay, and no pixel is invalid."""

    parameters_type = Draw
    same_bits = False
    level_wording: ClassVar[Mapping[str, str]] = {"level": "level {}"}
    functions: ClassVar[tuple[ImageFunction, ...]] = ()  # For the levels from 1.
    package_names: ClassVar[tuple[str, ...]] = ()

    def packages(self) -> dict[str, str]:
        try:
            return {name: metadata.version(name) for name in self.package_names}
        except metadata.PackageNotFoundError as error:
            raise InputError(f"The effect {self.name} needs the package {error.name}; install it") from error

    def mask_rule(self) -> MaskRule:
        return MaskRule(empty=True)

    def sample(self, scene: Scene, turn: Turn, rng: Rng) -> Draw:
        return Draw(seed=rng.seed())

    def render(self, scene: Scene, parameters: Draw, severity: float) -> Frame:
        below, share = divmod(at(self.settings.level, severity), 1)
        image = self._picture(scene, int(below), parameters.seed)
        if share:
            above = self._picture(scene, int(below) + 1, parameters.seed)
            image = np.rint(image + (above.astype(np.float32) - image) * np.float32(share)).astype(np.uint8)
        return Frame(image=image, labels=scene.labels, invalid=np.zeros(scene.shape, np.bool_))

    def _picture(self, scene: Scene, level: int, seed: int) -> U8:
        if level == 0:
            return scene.image
        with seeded_globally(seed):
            result = self.paint(scene, level, seed)
        try:
            image = as_rgb(result)
        except InputError as error:
            raise FrameError(f"its function's {error}") from error
        if image.shape != scene.image.shape:
            raise FrameError(f"its function turned the shape {scene.image.shape} into {image.shape}")
        return image.copy()  # The function may use its buffer again.

    def paint(self, scene: Scene, level: int, seed: int) -> Any:
        """The picture at a whole `level` above 0. The global generators have the `seed` already."""
        function: Any = self.functions[level - 1]
        if not _is_albumentation(function):
            return function(scene.image.copy())
        function.set_random_seed(seed)
        sample = function(image=scene.image.copy(), mask=scene.labels.copy())
        if not np.array_equal(sample["mask"], scene.labels):
            raise FrameError("its transform moves pixels away from their labels; use pixel-level transforms")
        return sample["image"]


def image_effect(
    name: str, *levels: ImageFunction, version: int = 1, packages: str | Iterable[str] = ()
) -> type[Effect[Any, Any]]:
    """Return an effect called `name`, to keep in a plugin's file or to give to `register_effect`.

        Blur = image_effect("blur", *(A.GaussianBlur(sigma_limit=(s, s), p=1) for s in (1, 2, 3)))

    `levels` are the functions for the severities from 1. Each is an Albumentations transform, or takes 8-bit
    RGB of shape (rows, columns, 3) and returns a picture of that size. The global generators of Python,
    NumPy, OpenCV and PyTorch are seeded for each frame. Raise `version` when the pixels change. The manifest
    records the releases of `packages`, and a replay asks for the same.
    """
    if not levels or not all(map(callable, levels)):
        raise InputError(f"Give the effect {name} a function for each level, each as an argument of its own")
    chances = [getattr(level, "p", 1) for level in levels if _is_albumentation(level)]
    if min(chances, default=1) < 1:
        raise InputError(f"A transform of {name} has p={min(chances)}, so frames would stay clean; give p=1")
    names = [packages] if isinstance(packages, str) else list(packages)
    members = {
        "__module__": __name__,
        "name": name,
        "version": version,
        "settings_type": levels_up_to(len(levels)),
        "functions": levels,
        "package_names": tuple(names + ["albumentations"] * bool(chances and not names)),
    }
    return type(name, (ImageEffect,), members)
