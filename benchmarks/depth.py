"""The figures of depth.md: estimated metres against stereo, and in crops.

python benchmarks/depth.py --source CITYSCAPES
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from corruptions.core.arrays import F32, Mask
from corruptions.core.classes import BICYCLE, PERSON, POLE, SIDEWALK, SKY, TRAFFIC_SIGN, VOID
from corruptions.formats.cameras import CITYSCAPES_CAMERA
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.sources import find_scenes
from corruptions.scene.scene import Scene

FACTOR = 4 / 3
FEWEST_READINGS = 100
# The rows that each crop keeps. The last is no usual one, so its horizon can only come from the scene.
CROPS = {"no bonnet": slice(0, 800), "no sky": slice(224, 1024), "rows 60 to 860": slice(60, 860)}

Ratios = Iterator[tuple[str, list[float]]]


def stereo_depth(scene: Scene) -> tuple[F32, Mask]:
    """The stereo camera's own readings, and where it has some on a labelled solid."""
    known = (scene.disparity > 1) & (scene.labels != SKY) & (scene.labels != VOID)
    known[:, : known.shape[1] // 16] = False  # The second camera does not see this strip.
    return scene.camera.depth_at_unit_disparity_m * 256 / np.maximum(scene.disparity - 1.0, 1), known


def against_stereo(files: SceneFiles) -> Ratios:
    stereo, labelled = files.read(("camera", "disparity", "instances")), files.read()
    truth, known = stereo_depth(stereo)
    void = np.full_like(labelled.labels, VOID)
    bare = Scene(
        id="", image=stereo.image, labels=void, camera=CITYSCAPES_CAMERA.for_scene(void, stereo.image)
    )
    labels, numbers = stereo.labels[known], stereo.instances[known]
    users = [numbers == n for n in np.unique(numbers[(labels >= PERSON) & (labels <= BICYCLE)]) if n >= 1000]
    users = [user for user in users if user.sum() >= FEWEST_READINGS]
    poles = (labels >= POLE) & (labels <= TRAFFIC_SIGN)
    estimates = {"instances": files.read(("instances",)), "labels": labelled, "picture": bare}
    for kind, scene in estimates.items():
        ours, true = scene.depth[known], truth[known]
        ratios = [np.median(ours[user]) / np.median(true[user]) for user in users]
        yield f"{kind}: road users", ratios
        yield f"{kind}: road users of {files.id.split('/')[0]}", ratios
        yield f"{kind}: pixels of paving", list((ours / true)[labels <= SIDEWALK][::16])
        yield f"{kind}: pixels of poles and signs", list((ours / true)[poles][::16])
        yield f"{kind}: other pixels", list((ours / true)[(labels > SIDEWALK) & ~poles][::16])


def in_crops(files: SceneFiles) -> Ratios:
    whole = files.read()
    for name, rows in CROPS.items():
        labels, image = whole.labels[rows], whole.image[rows]
        camera = CITYSCAPES_CAMERA.for_scene(labels, image)
        crop = replace(whole, image=image, labels=labels, label_ids=whole.label_ids[rows], camera=camera)
        ratios, upright = crop.depth / whole.depth[rows], (labels > SIDEWALK) & (labels != SKY)
        yield f"{name}: frames, by their paving", [np.median(ratios[labels <= SIDEWALK])]
        yield f"{name}: frames, by their other solids", [np.median(ratios[upright & (labels != VOID)])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, nargs="+", required=True)
    found: dict[str, list[float]] = defaultdict(list)
    for files in find_scenes(parser.parse_args().source, split=None).values():
        has_stereo = {"camera", "disparity", "instances"} <= files.members.keys()
        for name, ratios in (*(against_stereo(files) if has_stereo else ()), *in_crops(files)):
            found[name] += ratios
    print(f"{'':48}{'count':>8}{'median ratio':>14}{'within 4/3':>12}{'within a tenth':>16}")
    for name, ratios in sorted(found.items()):
        off = np.maximum(ratios, np.reciprocal(ratios))
        shares = f"{np.mean(off <= FACTOR):12.0%}{np.mean(off <= 1.1):16.0%}"
        print(f"{name:48}{len(ratios):8}{np.median(ratios):14.2f}{shares}")


if __name__ == "__main__":
    main()
