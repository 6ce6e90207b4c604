"""What a network is given for the bytes of a picture."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from corruptions.core.arrays import F64

Preprocess = Literal["unit", "imagenet", "bytes"]
Colour = tuple[float, float, float]

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

_NO_MEAN = (0.0, 0.0, 0.0)
# Each preset's mean and deviation.
PRESETS: dict[Preprocess, tuple[Colour, Colour]] = {
    "unit": (_NO_MEAN, (1.0, 1.0, 1.0)),
    "imagenet": (IMAGENET_MEAN, IMAGENET_STD),
    "bytes": (_NO_MEAN, (1 / 255, 1 / 255, 1 / 255)),
}

PROCESSOR_FILE = "preprocessor_config.json"
# What a Hugging Face network is taken to expect where that file is silent: ImageNet's statistics.
_PROCESSOR_DEFAULTS = {
    "do_rescale": True,
    "rescale_factor": 1 / 255,
    "do_normalize": True,
    "image_mean": IMAGENET_MEAN,
    "image_std": IMAGENET_STD,
    "do_flip_channel_order": False,
}
# MobileViT's processor never normalises, whatever its file says, and wants BGR unless it says otherwise.
_MOBILEVIT_TYPES = ("mobilevit", "mobilevitv2")


def processor_steps(stated: Mapping[str, Any], model_type: str) -> dict[str, Any]:
    """The keys of a Hugging Face image processor that change a pixel's value, with their defaults."""
    if model_type in _MOBILEVIT_TYPES:
        stated = {"do_flip_channel_order": True, **stated, "do_normalize": False}
    return {
        key: default if stated.get(key) is None else stated[key]
        for key, default in _PROCESSOR_DEFAULTS.items()
    }


def _listed(colour: Colour) -> str:
    return f"{colour[0]:.4g}" if len(set(colour)) == 1 else f"({', '.join(f'{v:.4g}' for v in colour)})"


@dataclass(frozen=True)
class Preprocessing:
    """(byte / 255 - mean) / std. Both are for red, green and blue, in whichever order the planes go in."""

    mean: Colour
    std: Colour
    bgr: bool = False

    @classmethod
    def of_processor(cls, steps: Mapping[str, Any]) -> "Preprocessing":
        """What `processor_steps` come to."""
        white = 255 * steps["rescale_factor"] if steps["do_rescale"] else 255
        stated = (steps["image_mean"], steps["image_std"]) if steps["do_normalize"] else PRESETS["unit"]
        mean, std = (tuple((np.broadcast_to(values, 3) / white).tolist()) for values in stated)
        return cls(mean, std, bool(steps["do_flip_channel_order"]))

    def values(self) -> F64:
        """(colour, byte): the network's value for each byte of red, green and blue."""
        mean, std = np.array([self.mean, self.std])[..., None] * 255
        return (np.arange(256.0) - mean) / std

    def as_data(self) -> dict[str, Any]:
        """For results. Rounded, so that 123.675/255 is 0.485."""
        mean, std = ([float(f"{value:.7g}") for value in colour] for colour in (self.mean, self.std))
        return {"mean": mean, "std": std, "bgr": self.bgr}

    @property
    def preset(self) -> Preprocess | None:
        """The name of this mean and deviation, if they have one."""
        same = (name for name, both in PRESETS.items() if np.allclose(both, (self.mean, self.std), rtol=1e-6))
        return next(same, None)

    def __str__(self) -> str:
        order = "BGR" if self.bgr else "RGB"
        if self.preset in ("unit", "bytes"):
            return f"{order} from 0 to {1 if self.preset == 'unit' else 255}"
        if self.preset == "imagenet":
            return f"{order} normalised with ImageNet's mean and standard deviation"
        return (
            f"{order} from 0 to 1, less a mean of {_listed(self.mean)} and over a standard deviation of "
            f"{_listed(self.std)}{' for red, green and blue' if self.bgr else ''}"
        )
