"""Lay the demo's rain out as a colleague might, with two mistakes: `python docs/examples/colleague.py`."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

ENDINGS = {"images": "_leftImg8bit.png", "masks": "_gt_invIds.png", "labels": "_gt_labelTrainIds.png"}

for folder, ending in ENDINGS.items():
    Path("theirs", folder).mkdir(parents=True, exist_ok=True)
    for number, file in enumerate(sorted(Path("demo/dataset").glob(f"*/bravo_synrain/*/*{ending}"))):
        shutil.copy(file, f"theirs/{folder}/rain_{number}.png")

# One mask lies 6 px too far to the right, and one was resized with interpolation.
Image.fromarray(np.roll(Image.open("theirs/masks/rain_0.png"), 6, axis=1)).save("theirs/masks/rain_0.png")
mask = Image.fromarray(255 * np.array(Image.open("theirs/masks/rain_1.png")))
mask.reduce(2).resize(mask.size, Image.BILINEAR).save("theirs/masks/rain_1.png")
