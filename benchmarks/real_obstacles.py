"""Hold our obstacles against real ones in the same frames of Lost and Found.

    python benchmarks/real_obstacles.py --source LOST_AND_FOUND --labels PREDICTED

The source has `images/N.jpg` and Fishyscapes' `labels_masks/N.png`. `PREDICTED/N.png` holds train ids, such
as any Cityscapes model gives.
"""

import argparse
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, JpegImagePlugin
from scipy import ndimage

from corruptions import AssetLibrary, load_recipe
from corruptions.assets import catalogue
from corruptions.assets.props import cargo
from corruptions.core import classes
from corruptions.core.arrays import U8, Mask
from corruptions.core.colour import luminance, to_linear
from corruptions.core.seeding import Rng
from corruptions.effects.world.objects.settings import Parameters, Placed, Pose, Track
from corruptions.effects.world.obstacles import Obstacles
from corruptions.formats.cityscapes import DEFAULT_CAMERA
from corruptions.scene.scene import Scene

OBSTACLE = 1  # In Fishyscapes' masks.
LEAST_HEIGHT_PX = 10  # A smaller one is all edge.
TALLEST_M = 0.75  # Leaves out the children that the set also has.
SIDEWAYS_M = (0.8, 2.5)  # From the real one to ours.
PLACES_TRIED = 40
MEASURES = {
    "brightness": "Median light over the road's, stops",
    "red": "Red over green, against the road's, stops",
    "blue": "Blue over green, against the road's, stops",
    "black": "Darkest twentieth over the road, stops",
    "highlight": "Brightest twentieth over the road, stops",
    "sharpness": "Fine over coarse gradients",
    "fringes": "Fine colour over fine brightness",
}


@dataclass(frozen=True, eq=False)
class Sighting:
    """One obstacle in a frame."""

    image: U8
    mask: Mask
    road: Mask

    @property
    def box(self) -> tuple[slice, slice]:
        return ndimage.find_objects(self.mask.view(np.uint8))[0]


class Street:
    """A frame of Lost and Found."""

    def __init__(self, source: Path, predicted: Path, name: str) -> None:
        self._jpeg = Image.open(source / "images" / f"{name}.jpg")
        truth = np.array(Image.open(source / "labels_masks" / f"{name}.png"))
        labels = np.array(Image.open(predicted / f"{name}.png"))
        labels[truth != 0] = classes.VOID
        camera = DEFAULT_CAMERA.fitted_to(labels)
        self.scene = Scene(id=name, image=np.array(self._jpeg), labels=labels, camera=camera)
        self._obstacles, self._road = truth == OBSTACLE, classes.paved(labels)

    def saved_again(self, image: U8) -> U8:
        """Through the frame's own JPEG tables, which hardly changes what has been through them before."""
        file, sampling = io.BytesIO(), JpegImagePlugin.get_sampling(self._jpeg)
        Image.fromarray(image).save(file, "JPEG", qtables=self._jpeg.quantization, subsampling=sampling)
        return np.array(Image.open(file))

    def real(self) -> Iterator[Sighting]:
        numbers, image = ndimage.label(self._obstacles)[0], self.saved_again(self.scene.image)
        for number, (rows, _) in enumerate(ndimage.find_objects(numbers), start=1):
            below_horizon = rows.stop - self.scene.camera.horizon_v
            tallest_px = TALLEST_M * below_horizon / self.scene.camera.height_m
            if LEAST_HEIGHT_PX <= rows.stop - rows.start <= tallest_px:
                yield Sighting(image, numbers == number, self._road)

    def ours(self, effect: Obstacles, beside: Sighting, class_name: str, rng: Rng) -> Sighting | None:
        """A piece of its natural size on free road, as far away as a real one and to one side of it."""
        camera, (rows, columns) = self.scene.camera, beside.box
        v, seed = rows.stop - 1, rng.seed()
        x_m, z_m = camera.ground_point((columns.start + columns.stop) / 2, v)
        model = catalogue.specimen(class_name, seed)
        pose = Pose(
            class_name=class_name,
            origin="prop",
            asset=class_name,
            height_m=model.height_m,
            seed=seed,
            yaw_rad=model.yaw_rad,
        )
        half = round(camera.fx * (effect.body(pose).width_m / 2 + 0.2) / z_m)
        for _ in range(PLACES_TRIED):
            u = round(camera.project(x_m + rng.choice((-1, 1)) * rng.uniform(*SIDEWAYS_M), 0.0, z_m)[0])
            inside = half <= u < self.scene.shape[1] - half
            if inside and self._road[v - half // 4 - 2 : v + 6, u - half : u + half].all():
                placed = Placed(pose=pose, track=Track(foot_u=u, foot_v=v, distance_m=z_m, asked_m=z_m))
                elevation_deg = rng.uniform(*effect.settings.sun_elevation_deg)
                parameters = Parameters(objects=(placed,), sun_elevation_deg=elevation_deg)
                frame = effect.render(self.scene, parameters, 3)
                if not frame.objects or frame.objects[0].box_xywh[3] < LEAST_HEIGHT_PX:
                    return None
                return Sighting(self.saved_again(frame.image), frame.invalid, self._road & ~frame.invalid)
        return None


def measured(sighting: Sighting) -> dict[str, float]:
    """An obstacle against the road around it. Real masks are polygons, so none of this needs a true edge."""
    rows, columns = sighting.box
    margin = max(rows.stop - rows.start, 16)
    around = tuple(slice(max(side.start - margin, 0), side.stop + margin) for side in (rows, columns))
    picture, mask = sighting.image[around], sighting.mask[around]
    near = ndimage.binary_dilation(mask, iterations=2)
    inside = ndimage.binary_erosion(mask)
    light = to_linear(picture) + 1e-4
    thing, road = light[inside if inside.any() else mask], light[sighting.road[around] & ~near]

    def levels(pixels: np.ndarray) -> np.ndarray:
        return luminance(*pixels.T)

    def tint(channel: int) -> float:
        return np.median(thing[:, channel] / thing[:, 1]) / np.median(road[:, channel] / road[:, 1])

    def gradients(plane: np.ndarray, sigma: float) -> float:
        smooth = ndimage.gaussian_filter(plane, sigma)
        steps = np.diff(smooth, axis=0, append=0) ** 2 + np.diff(smooth, axis=1, append=0) ** 2
        return np.sqrt(steps[near].mean())

    def detail(plane: np.ndarray) -> float:
        return (plane - ndimage.gaussian_filter(plane, 1.0))[near].std()

    red, green, blue = picture.astype(np.float64).transpose(2, 0, 1)
    black, brightness, highlight = np.log2(
        np.percentile(levels(thing), (5, 50, 95)) / np.median(levels(road))
    )
    return {
        "brightness": brightness,
        "red": np.log2(tint(0)),
        "blue": np.log2(tint(2)),
        "black": black,
        "highlight": highlight,
        "sharpness": gradients(green, 0.0) / gradients(green, 2.0),
        "fringes": np.hypot(detail(red - green), detail(blue - green)) / detail(green),
    }


def streets(source: Path, predicted: Path, half: str) -> Iterator[Street]:
    """Every other frame in the order of their numbers. Our looks were tuned on the first half alone."""
    names = sorted((file.stem for file in (source / "images").glob("*.jpg")), key=int)
    return (Street(source, predicted, name) for name in names[half == "held-out" :: 2])


def default_obstacles() -> Obstacles:
    return Obstacles(load_recipe("obstacles").effects["obstacles"], AssetLibrary())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--labels", type=Path, required=True)
    parser.add_argument("--half", choices=("tuned", "held-out"), default="held-out")
    parser.add_argument("--each", type=int, default=6, help="how many of ours to lay beside each real one")
    arguments = parser.parse_args()
    effect, real, ours = default_obstacles(), [], []
    for street in streets(arguments.source, arguments.labels, arguments.half):
        for sighting in street.real():
            rng = Rng("real obstacles", street.scene.id, len(real))
            names = rng.shuffled(cargo.CLASSES)[: arguments.each]
            laid = [street.ours(effect, sighting, name, rng.fork(name)) for name in names]
            real.append(measured(sighting))
            ours += [measured(one) for one in laid if one]
    print(f"| Quartiles | {len(real)} real | {len(ours)} of ours | Our median is within theirs |")
    print("|---|---|---|---|")
    for name, wording in MEASURES.items():
        theirs, own = (np.percentile([one[name] for one in side], (25, 50, 75)) for side in (real, ours))
        cells = (" / ".join(f"{value:.2f}" for value in side) for side in (theirs, own))
        print(f"| {wording} | {' | '.join(cells)} | {'Yes' if theirs[0] <= own[1] <= theirs[2] else 'No'} |")


if __name__ == "__main__":
    main()
