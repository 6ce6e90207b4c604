"""The 15 common corruptions (Hendrycks and Dietterich, ICLR 2019), as Cityscapes-C has them.

They are painted by the maintained fork of `imagecorruptions` (Michaelis et al., 2019), and not here.
"""

import importlib
from functools import cache
from typing import Any, ClassVar

from corruptions.assets.library import AssetLibrary
from corruptions.core.errors import InputError
from corruptions.core.records import Record
from corruptions.effects.image_functions import ImageEffect, levels_up_to
from corruptions.scene.scene import Scene

PACKAGE = "imagecorruptions-imaug"
CORRUPTIONS = (
    *("gaussian_noise", "shot_noise", "impulse_noise"),
    *("defocus_blur", "glass_blur", "motion_blur", "zoom_blur"),
    *("snow", "frost", "fog", "brightness"),
    *("contrast", "elastic_transform", "pixelate", "jpeg_compression"),
)
# Each effect's corruption. The prefix keeps the package's fog and snow apart from ours.
COMMON_EFFECTS = {f"common_{corruption}": corruption for corruption in CORRUPTIONS}

_LAST_LEVEL = 5
_LEAST_SIDE_PX = 32
# These draw from generators of their own, which NumPy's global seed does not reach.
_TAKE_A_SEED = ("impulse_noise", "glass_blur")


class CommonCorruption(ImageEffect):
    version = 1
    package_names = (PACKAGE,)
    corruption: ClassVar[str]

    def __init__(self, settings: Record, library: AssetLibrary) -> None:
        super().__init__(settings, library)
        try:
            self.packages()
            self._package = importlib.import_module("imagecorruptions")
        except (InputError, ModuleNotFoundError) as error:
            raise InputError(
                f"The common corruptions need {PACKAGE}, the extra 'common'. It asks for opencv-python, "
                "which would overwrite the OpenCV that is here. Install it without that:\n"
                f"  pip install scikit-image && pip install --no-deps {PACKAGE}"
            ) from error

    def notes(self) -> tuple[str, ...]:
        return (
            f"The common corruptions are painted by {PACKAGE} {self.packages()[PACKAGE]}. They repeat under "
            "the seed, but the same bits are not promised on another machine or with other libraries.",
        )

    def paint(self, scene: Scene, level: int, seed: int) -> Any:
        if min(scene.shape) < _LEAST_SIDE_PX:
            raise InputError(
                f"The common corruptions need {_LEAST_SIDE_PX} pixels each way, and {scene.id} is "
                f"{scene.shape[1]}x{scene.shape[0]}; use larger images"
            )
        own_seed = {"seed": seed} if self.corruption in _TAKE_A_SEED else {}
        return self._package.corrupt(scene.image, severity=level, corruption_name=self.corruption, **own_seed)


@cache
def common_effect(name: str) -> type[CommonCorruption]:
    members = {"name": name, "corruption": COMMON_EFFECTS[name], "settings_type": levels_up_to(_LAST_LEVEL)}
    return type(name, (CommonCorruption,), members)
