"""The figures of optics.md: drops, flare, fog, snow and camera against official examples and photographs.

    python benchmarks/optics.py --source CITYSCAPES [--pairs FOLDER] [--cameras FOLDER ...] [--only PART ...]

Lines of five figures give the smallest value, the 5th percentile, the median, the 95th and the largest.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from corruptions.assets.library import AssetLibrary
from corruptions.core.arrays import U8
from corruptions.core.colour import to_linear
from corruptions.core.seeding import Rng
from corruptions.effects.base import Effect, Turn
from corruptions.effects.glass.rain.water import landed
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.sources import find_scenes
from corruptions.generation.layouts import with_layout
from corruptions.generation.recipe import load_recipe
from corruptions.generation.renderer import Renderer
from corruptions.scene.scene import Frame, Scene

Figures = Iterator[tuple[str, float]]
EFFECTS = {
    name: Renderer(load_recipe(name), AssetLibrary()).effects[name]
    for name in ("rain", "lensrain", "flare", "fog", "snow", "camera")
}


def paint(name: str, scene: Scene, severity: float, seed: int = 0) -> Frame:
    effect = EFFECTS[name]
    return effect.render(scene, effect.sample(scene, Turn(), Rng(seed, scene.id, name)), severity)


def tones(image: U8) -> dict[str, float]:
    luma = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return {
        "mean saturation": cv2.cvtColor(image, cv2.COLOR_RGB2HSV)[..., 1].mean(),
        "first-percentile luma": np.searchsorted(np.bincount(luma.ravel()).cumsum(), luma.size / 100),
        "mean luma": luma.mean(),
    }


def measure_rain(rain: Effect, scene: Scene, rng: Rng) -> dict[str, float]:
    parameters = rain.sample(scene, Turn(), rng)
    frame = rain.render(scene, parameters, 3)
    drops = landed(parameters.drops, parameters.cover_factor * rain.settings.levels.cover_share[3])
    return {"drops": len(drops), "invalid, %": 100 * frame.invalid.mean(), **tones(frame.image)}


def measure_flare(flare: Effect, scene: Scene, rng: Rng) -> dict[str, float]:
    parameters = flare.sample(scene, Turn(), rng)
    frame = flare.render(scene, parameters, 3)
    sparse, (rows, columns) = frame.image[::2, ::2], scene.shape
    v, u = np.ogrid[:rows:2, :columns:2]
    radius = np.hypot(u - parameters.across * columns, v - parameters.down * rows) / scene.scale
    rings = {r: to_linear(sparse[abs(radius / r - 1) < 0.05]).mean(axis=1) for r in (100, 200, 400, 800)}
    return {
        "invalid, %": 100 * frame.invalid.mean(),
        "white within 200 px, %": 100 * (sparse[radius < 200].mean(axis=1) > 0.99 * 255).sum() / radius.size,
        **{f"10th-percentile light at {r} px": np.percentile(light, 10) for r, light in rings.items()},
        **tones(frame.image),
    }


def official(files: SceneFiles, seeds: int) -> Figures:
    scene = files.read()
    for name, measure in {"rain": measure_rain, "flare": measure_flare}.items():
        for seed in range(seeds):
            for key, value in measure(EFFECTS[name], scene, Rng(seed, scene.id, name)).items():
                yield f"{name}: {key}", value


def levels(files: SceneFiles, seeds: int) -> Figures:
    scene = files.read()
    for name in EFFECTS.keys() - {"camera"}:
        for severity in (1, 3, 5):
            frame = paint(name, scene, severity)
            yield f"{name} {severity}: invalid, %", 100 * frame.invalid.mean()
            if frame.wetted is not None:
                yield f"{name} {severity}: wetted, %", 100 * frame.wetted.mean()


def look(image: U8) -> dict[str, float]:
    """A picture's tones, and the colour of the part where a driving camera has the road."""
    rows, columns, _ = image.shape
    road = image[rows * 65 // 100 : rows * 8 // 10, columns * 4 // 10 : columns * 6 // 10]
    red, green, blue = np.median(to_linear(road), axis=(0, 1))
    return tones(image) | {"road's red over green": red / green, "road's blue over green": blue / green}


def camera(files: SceneFiles, seeds: int) -> Figures:
    scene = files.read()
    for name, image in {"clean": scene.image, "camera 3": paint("camera", scene, 3).image}.items():
        yield from ((f"{name}: {key}", value) for key, value in look(image).items())


def other_cameras(folder: Path) -> Figures:
    for path in sorted(folder.iterdir()):
        image = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
        yield from (
            (f"{folder.parent.name}/{folder.name}: {key}", value) for key, value in look(image).items()
        )


def change(wet: U8, dry: U8) -> dict[str, float]:
    """What water does to a picture, smoothed so that a pair's slight misalignment does not count."""
    wet_grey, dry_grey = (cv2.cvtColor(x, cv2.COLOR_RGB2GRAY).astype(np.float32) for x in (wet, dry))
    difference = cv2.GaussianBlur(wet_grey - dry_grey, (0, 0), 2)
    difference -= np.median(difference)  # The two exposures differ.
    marked = abs(difference) > 12
    detail = [abs(x - cv2.GaussianBlur(x, (0, 0), 1.5)).mean() for x in (wet_grey, dry_grey)]
    return {
        "changed, %": 100 * marked.mean(),
        "mean change there": abs(difference[marked]).mean(),
        "brighter there, %": 100 * (difference[marked] > 0).mean(),
        "fine detail kept, %": 100 * detail[0] / detail[1],
    }


def drops(folder: Path, seeds: int) -> Figures:
    """Real drops beside lensrain on the same dry pictures, which are named N_rain and N_clean."""
    renderer = Renderer(with_layout(load_recipe("lensrain"), "folder"), AssetLibrary())
    found = find_scenes([folder], split=None, layout=renderer.recipe.layout)
    for name in (name for name in found if name.endswith("_clean")):
        dry, wet = (renderer.read(found[key]) for key in (name, name.removesuffix("clean") + "rain"))
        pictures = [("real", wet.image)]
        pictures += [
            (f"level {n}", paint("lensrain", dry, n, seed).image) for n in (2, 3) for seed in range(seeds)
        ]
        for kind, picture in pictures:
            yield from ((f"{kind}: {key}", value) for key, value in change(picture, dry.image).items())


def show(figures: Iterable[tuple[str, float]]) -> None:
    found = defaultdict(list)
    for key, value in figures:
        found[key].append(value)
    for key, values in found.items():
        spread = "".join(f"{value:9.3g}" for value in np.percentile(values, [0, 5, 50, 95, 100]))
        print(f"{key:48}{spread}   of {len(values)}")


def main() -> None:
    studies = {"official": official, "levels": levels, "camera": camera}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--source", type=Path, required=True, help="Cityscapes; every split is read")
    parser.add_argument("--pairs", type=Path, help="aligned photographs through wet and dry glass")
    parser.add_argument(
        "--cameras", type=Path, nargs="*", default=[], help="folders of other cameras' frames"
    )
    parser.add_argument("--only", nargs="+", choices=[*studies, "drops"], default=[*studies, "drops"])
    parser.add_argument("--seeds", type=int, default=5, help="frames of each effect per scene")
    arguments = parser.parse_args()
    scenes = find_scenes([arguments.source], split=None).values()
    for name in arguments.only:
        if name in studies:
            show(figure for files in scenes for figure in studies[name](files, arguments.seeds))
        elif arguments.pairs:
            show(drops(arguments.pairs, arguments.seeds))
    for folder in arguments.cameras:
        show(other_cameras(folder))


if __name__ == "__main__":
    main()
