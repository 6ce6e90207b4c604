"""A user's picture as ground: flat over the frame, or laid on the street in perspective."""

from dataclasses import dataclass

import numpy as np

from corruptions.assets.textures import Texture
from corruptions.effects.world.ground.fill import Canvas, Fill, Site
from corruptions.effects.world.ground.patterns import mottle
from corruptions.effects.world.ground.relief import lay
from corruptions.imaging.filters import resize, resize_bytes

# Leaves and stones have height, so perspective flattens them less than it does their picture.
_LENGTHENED = 2.0
_COLOUR_ONLY = np.array([255, 255, 255, 0], np.uint8)


@dataclass(frozen=True, kw_only=True)
class FlatTexture(Fill):
    """The picture fills the frame, keeping its proportions, and shows wherever there is ground."""

    texture: Texture

    def paint(self, site: Site) -> Canvas:
        picture, (rows, columns) = self.texture.upright, site.scene.shape
        step = min(picture.shape[0] / rows, picture.shape[1] / columns)
        tall, wide = max(round(rows * step), 1), max(round(columns * step), 1)
        # The bottom edges meet, so that a landscape's foreground becomes the near ground.
        left = site.rng.integer(0, picture.shape[1] - wide)
        return Canvas(
            resize_bytes(picture[-tall:, left : left + wide], (rows, columns))[site.band] & _COLOUR_ONLY
        )


@dataclass(frozen=True, kw_only=True)
class ProjectedTexture(Fill):
    """The picture lies on the ground. Irregular patches show it shifted, so that it forms no grid."""

    texture: Texture
    width_m: float
    dappling: float = 0.25  # Far away, a picture alone averages to one flat colour.

    def paint(self, site: Site) -> Canvas:
        view, (rows, columns) = site.view, self.texture.upright.shape[:2]
        size_m = (_LENGTHENED * self.width_m * rows / columns, self.width_m)
        z, levels = view.distances(), [level[::-1].copy() for level in self.texture.levels]  # Its top is far.
        shifts = (site.rng.randoms(2, 2) * size_m).astype(np.float32)
        first, second = (lay(levels, size_m, view, z + along, 0 * z + across) for along, across in shifts)
        patches = resize(mottle(site.rng, site.grid, self.width_m), view.shape)[..., None]
        share = np.clip(128 + 640 * patches, 0, 256).astype(np.uint16)  # Narrow, as blending blurs.
        return Canvas(((first * share + second * (256 - share)) >> 8).astype(np.uint8) & _COLOUR_ONLY)
