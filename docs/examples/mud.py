"""Mud on the lens: `corruptions preview mud --plugin mud.py --source demo/streets --out mud.png`."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from corruptions import authoring as kit
from corruptions.authoring import Effect, Frame, Levels, MaskRule, Range, Record, Share, at, blur, resize

ROWS = 256  # Mud is far out of focus, so it is worked out on a small grid.
ABSORPTION = np.float32([2.0, 2.4, 3.0])  # Blue is lost first, so thin mud is amber.


class Settings(Record):
    cover_share: Levels[Share] = Field((0, 0.04, 0.1, 0.2, 0.33, 0.5), description="The share under mud.")
    defocus_px: Annotated[float, Field(ge=2, le=40)] = Field(5, description="How blurred its edges are.")
    dryness: Range[Share] = Field((0.1, 0.7), description="Wet mud is dark, and dry mud is pale.")


class Parameters(Record):
    seed: int
    dryness: float


class Mud(Effect[Settings, Parameters]):
    name, version = "mud", 1
    settings_type, parameters_type = Settings, Parameters
    level_wording: ClassVar = {"cover_share": "{} of the lens under mud"}

    def mask_rule(self):
        return MaskRule(above_opacity=0.5)

    def sample(self, scene, turn, rng):
        return Parameters(seed=rng.seed(), dryness=rng.uniform(*self.settings.dryness))

    def render(self, scene, parameters, severity):
        rng, grid = kit.Rng(parameters.seed), (ROWS, max(ROWS * scene.shape[1] // scene.shape[0], 1))

        def noise(down, across, octaves):
            return kit.tiling_noise(rng, grid, (down, max(across * grid[1] // ROWS, 1)), octaves, 0.55)

        # Clods with ragged rims, runs below them, and spatter. A higher level floods the same relief deeper.
        clods, grit = noise(4, 4, 5), noise(24, 24, 3)
        runs = np.roll(blur(clods, 9, 1), 16, axis=0) + 0.55 * noise(2, 22, 1) - 0.5
        relief = np.maximum(np.maximum(clods, runs), 0.4 * clods + noise(34, 34, 2) - 0.6)
        share = at(self.settings.cover_share, severity)
        depth = relief - np.sort(relief, axis=None)[round((1 - share) * (relief.size - 1))]
        defocus, fade = self.settings.defocus_px * ROWS / 1024, min(share * 100, 1)
        cover = blur(np.float32(fade) * (depth > 0), defocus)[..., None]
        film = blur(fade * kit.smoothstep(-0.7, 0.1, depth + 0.1 * grit), defocus)[..., None]
        thickness = blur(np.maximum(0.5 + 1.1 * depth + 0.2 * grit, 0.3), defocus)[..., None]

        # Mud glows with the light behind it, and the dried film round it scatters some of that.
        light = kit.to_linear(scene.image)
        behind = blur(resize(light, grid), 14)
        daylight = 0.6 * behind + 0.4 * resize(behind, (1, 1))
        body = np.float32([0.2, 0.14, 0.085]) * (0.2 + 0.8 * parameters.dryness)
        mud = daylight * (1.6 * kit.exact.exp(-ABSORPTION * thickness) + body)
        veil = 0.3 * film * (1 - cover)
        added = cover * mud + veil * daylight * np.float32([1.15, 0.92, 0.62])
        image = light * (1 - resize(cover + veil, scene.shape)) + resize(added, scene.shape)
        hidden = resize((cover + veil)[..., 0], scene.shape) > 0.5
        return Frame(image=kit.to_srgb(image), labels=scene.labels, invalid=hidden)
