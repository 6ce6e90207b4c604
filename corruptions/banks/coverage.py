"""`objects list`: which classes have an asset, and what the assets look like."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from corruptions.assets import catalogue
from corruptions.assets.bank import Banks, CutOut, tidy_class
from corruptions.core.arrays import U8
from corruptions.core.colour import to_srgb
from corruptions.core.errors import InputError
from corruptions.formats.cityscapes import DEFAULT_CAMERA
from corruptions.imaging.sheet import Tile, contact_sheet
from corruptions.scene.light import Light

MAX_TILES = 2000
_TILE_PX, _TILES_ACROSS, _CAPTION_LETTERS = 236, 6, 29
_CHEQUER = (118, 138)  # Mid greys show both pale and dark fringes.
_STUDIO_LIGHT = Light(towards_sun=(-0.48, 0.64, -0.6), sun_share=0.45, softness=0.3)


@dataclass(frozen=True)
class ClassCoverage:
    name: str
    cut_outs: tuple[CutOut, ...]
    has_model: bool
    in_recipe: bool

    @property
    def origins(self) -> list[str]:
        """What `generate` draws this class from: pictures win over a model. Empty if it is not drawn."""
        found: list[str] = sorted({cut_out.origin for cut_out in self.cut_outs})
        return (found or ["prop"] * self.has_model) if self.in_recipe else []


def class_coverage(banks: Banks, classes: Sequence[str]) -> list[ClassCoverage]:
    """A recipe's classes, then any others that the banks have. Unreadable pictures are refused."""
    banks.check()
    listed = set(map(tidy_class, classes))
    others = [name for name in banks.classes if name not in listed]
    return [
        ClassCoverage(name, banks.of_class(name), name in catalogue.CLASSES, name in classes)
        for name in (*classes, *others)
    ]


def _model_picture(name: str) -> U8:
    model = catalogue.specimen(name, 0)
    distance_m = 8 * max(model.width_m, model.height_m, model.depth_m)
    camera = replace(DEFAULT_CAMERA, u0=256, horizon_v=64, height_m=0.15 * distance_m)
    sprite = model.render(
        camera=camera, shape=(512, 512), x_m=0, z_m=distance_m, yaw_rad=model.yaw_rad, light=_STUDIO_LIGHT
    )
    alpha = sprite.alpha[..., None]
    colour = np.asarray(sprite.colour / np.maximum(alpha, 1e-6), np.float32)
    return np.dstack([to_srgb(colour), np.rint(255 * alpha).astype(np.uint8)])


def _tile(rgba: U8 | None, caption: str) -> Tile:
    down, across = np.indices((_TILE_PX, _TILE_PX)) // 12
    tile = Image.fromarray(np.take(_CHEQUER, (down + across) % 2).astype(np.uint8)).convert("RGB")
    if rgba is not None:
        picture = Image.fromarray(rgba)
        picture = picture.crop(picture.getbbox())
        picture.thumbnail((_TILE_PX - 8, _TILE_PX - 8))  # It never enlarges, so small cut-outs look small.
        tile.paste(picture, ((_TILE_PX - picture.width) // 2, (_TILE_PX - picture.height) // 2), picture)
    if len(caption) > _CAPTION_LETTERS:  # A name's class and tag are enough to find the file.
        caption = f"{caption[: _CAPTION_LETTERS - 13]}...{caption[-10:]}"
    return Tile(np.asarray(tile), caption)


def coverage_sheet(classes: Sequence[ClassCoverage], per_class: int) -> U8:
    """Up to `per_class` cut-outs of each class, or else its model, or else an empty tile."""
    if (count := sum(min(len(c.cut_outs), per_class) for c in classes)) > MAX_TILES:
        raise InputError(
            f"The sheet would show {count} cut-outs and the limit is {MAX_TILES}; lower --per-class"
        )
    tiles = []
    for kind in classes:
        tiles += [_tile(cut_out.rgba(), cut_out.name[:-4]) for cut_out in kind.cut_outs[:per_class]]
        if not kind.cut_outs:
            picture = _model_picture(kind.name) if kind.has_model else None
            tiles.append(_tile(picture, f"{kind.name}: {'built in' if kind.has_model else 'no asset'}"))
    return contact_sheet([tiles[i : i + _TILES_ACROSS] for i in range(0, len(tiles), _TILES_ACROSS)])
