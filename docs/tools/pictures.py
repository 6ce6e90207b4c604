"""Draw the manual's effects on the demo's streets: `python docs/tools/pictures.py [RECIPE ...]`."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from corruptions import Filter, Job, load_recipe
from corruptions.assets import animals, props
from corruptions.assets.props import cargo
from corruptions.core.arrays import U8, bounding_box
from corruptions.demo import write_streets
from corruptions.generation.plan import PlannedFrame
from corruptions.imaging.sheet import Tile, close_up, contact_sheet
from corruptions.scene.scene import Frame

FOLDER = Path(__file__).parents[1] / "images"
# Each recipe's caption, and the seed and frame that show it well.
SHOWN = {
    "synrain": ("Raindrops", 0, 3),
    "synflare": ("Lens flare", 0, 2),
    "synobjs": ("Unknown objects", 0, 1),
    "outofcontext": ("Out-of-context ground", 0, 0),
    "fog": ("Fog", 0, 3),
    "night": ("Night", 0, 0),
    "snow": ("Snow", 0, 3),
    "lensrain": ("Drops on the lens", 0, 1),
    "camera": ("Another camera", 0, 1),
    "obstacles": ("Lost cargo", 0, 2),
}
ON_THE_COVER = ("synrain", "synobjs", "synflare", "outofcontext")
CHAINED = {"fog": "In fog", "rain": "In rain", "ground": "On new ground", "night": "At night"}
# Sheets of the built-in models: the recipe that shows them, their classes, and the sheet's columns.
MODELS = {
    "animals": ("synobjs", animals.CLASSES, 4),
    "props": ("synobjs", (*props.CLASSES, *cargo.CLASSES), 6),
}
Window = tuple[slice, slice]
WHOLE = slice(None), slice(None)


def _tile(picture: U8, caption: str, width: int, window: Window = WHOLE) -> Tile:
    size = width, width // 2
    return Tile(np.asarray(Image.fromarray(picture[window]).resize(size, Image.Resampling.LANCZOS)), caption)


def _round_masks(frames: list[Frame]) -> Window:
    """The smallest part of the frames, down to a quarter of their width, that holds all of their masks."""
    rows, columns = frames[0].invalid.shape
    masks = np.any([frame.invalid for frame in frames], axis=0)
    x, y, width, height = bounding_box(masks) or (0, 0, columns, rows)
    tall = min(max(int(0.65 * width), int(1.3 * height), rows // 4), rows)
    top = min(max(y + (height - tall) // 2, 0), rows - tall)
    left = min(max(x + width // 2 - tall, 0), columns - 2 * tall)
    return slice(top, top + tall), slice(left, left + 2 * tall)


def _save(name: str, rows: list[list[Tile]]) -> None:
    Image.fromarray(contact_sheet(rows)).save(FOLDER / f"{name}.jpg", quality=85, optimize=True)


def _draw(name: str, job: Job, planned: PlannedFrame) -> U8:
    frames = [job.render(planned, level) for level in range(6)]
    window = _round_masks(frames) if name == "obstacles" else WHOLE
    parts = {"Scene": frames[0].image, "Level 3": frames[3].image, "Mask": frames[3].invalid * np.uint8(255)}
    _save(name, [[_tile(picture, caption, 640, window) for caption, picture in parts.items()]])
    tiles = [_tile(frame.image, f"Level {level}", 560, window) for level, frame in enumerate(frames)]
    _save(f"{name}-levels", [tiles[:3], tiles[3:]])
    return frames[3].image


def _draw_models(name: str, streets: Path) -> None:
    recipe, classes, columns = MODELS[name]
    changes = [f"subsets.{recipe}.frames_per_500_scenes=5000", "effects.objects.partly_hidden_chance=0"]
    job = Job(load_recipe(recipe, [*changes, f"effects.objects.classes=[{', '.join(classes)}]"]), streets)
    tiles = [
        Tile(close_up(frame.image, frame.objects[0].box_xywh, 1440 // columns), frame.objects[0].class_name)
        for frame in map(job.render, job.plan(Filter(limit=len(classes))))
    ]
    _save(name, [tiles[first : first + columns] for first in range(0, len(tiles), columns)])


def _draw_common(streets: Path) -> None:
    job = Job("common", streets)
    scene = next(iter(job.scenes))
    tiles = [_tile(job.render(p).image, p.subset, 400) for p in job.plan() if p.scene == scene]
    _save("common", [tiles[first : first + 5] for first in range(0, len(tiles), 5)])


def _draw_chains(streets: Path) -> None:
    tiles = []
    for effect, caption in CHAINED.items():
        changes = [f"subsets.synobjs.effects=[objects, {effect}]", "effects.objects.classes=[elephant]"]
        job = Job(load_recipe("synobjs", changes), streets)
        tiles.append(_tile(job.render(job.plan()[1], 3).image, caption, 800))
    _save("chains", [tiles[:2], tiles[2:]])


def main(streets: Path, names: list[str]) -> None:
    if not streets.exists():
        write_streets(streets, shape=(1024, 2048))
    results = {}
    for name in names:
        if name == "chains":
            _draw_chains(streets)
            continue
        if name in MODELS:
            _draw_models(name, streets)
            continue
        if name == "common":
            _draw_common(streets)
            continue
        _, seed, position = SHOWN[name]
        changes = ["effects.objects.classes=[zebra]"] if name == "synobjs" else []
        job = Job(load_recipe(name, changes, seed=seed), streets)
        results[name] = _draw(name, job, job.plan()[position])
    if results.keys() >= set(ON_THE_COVER):
        tiles = [_tile(results[name], SHOWN[name][0], 1000) for name in ON_THE_COVER]
        _save("effects", [tiles[:2], tiles[2:]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "streets"), sys.argv[1:] or [*SHOWN, *MODELS, "common", "chains"])
