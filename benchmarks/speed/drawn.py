"""Predictions like a network's: eight frames are drawn, and the rest are links to them under a manifest."""

from pathlib import Path

import cv2
import numpy as np

from corruptions.core.arrays import pixel_digest
from corruptions.formats.bravo import OFFICIAL_SUBSETS
from corruptions.formats.manifest import MANIFEST_NAME, Manifest, Row, SubsetEntry

SUBSETS = [OFFICIAL_SUBSETS[name] for name in ("synrain", "synobjs", "synflare", "outofcontext")]
SIZE = (2048, 1024)
DRAWN_FRAMES = 8


def smooth_noise(rng: np.random.Generator, cell_px: int, size: tuple[int, int]) -> np.ndarray:
    coarse = rng.standard_normal((SIZE[1] // cell_px, SIZE[0] // cell_px), np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def draw_frame(seed: int) -> dict[str, np.ndarray]:
    """Maps like a network's: logits at a quarter of the size, enlarged, with soft edges between regions."""
    rng, quarter = np.random.default_rng(seed), (SIZE[0] // 4, SIZE[1] // 4)
    fields = [
        smooth_noise(rng, 256, quarter) + 0.2 * smooth_noise(rng, 32, quarter) - c / 8 for c in range(19)
    ]
    logits = np.array([cv2.resize(10 * field + smooth_noise(rng, 16, quarter), SIZE) for field in fields])
    labels = np.array([cv2.resize(field, SIZE) for field in fields]).argmax(axis=0).astype(np.uint8)
    labels[-100:] = 255
    confidence = 1 / np.exp(logits - logits.max(axis=0)).sum(axis=0)
    return {
        "labels": labels,
        "mask": (smooth_noise(rng, 128, SIZE) > 1).astype(np.uint8),
        "prediction": logits.argmax(axis=0).astype(np.uint8),
        "confidence": np.rint(confidence * 65535).astype(np.uint16),
    }


def draw_frames(folder: Path) -> list[dict[str, str]]:
    """Also a map of floats for each, in which nearly every score is distinct. Returns the digests."""
    digests = []
    for seed in range(DRAWN_FRAMES):
        maps = draw_frame(seed)
        for role, values in maps.items():
            cv2.imwrite(str(folder / f"{seed}_{role}.png"), values)
        noise = np.random.default_rng(seed).standard_normal(SIZE[::-1], np.float32)
        np.save(folder / f"{seed}_scores.npy", noise + maps["mask"])
        digests.append({"image": "0" * 64} | {role: pixel_digest(maps[role]) for role in ("labels", "mask")})
    return digests


def link_frames(drawn: Path, digests: list[dict[str, str]], count: int) -> Path:
    """A folder with `dataset/`, `submission/` and `maps/`, whose frames go round the four subsets."""
    folder, rows = drawn / str(count), []
    for number in range(0 if folder.exists() else count):
        subset, stem, own = SUBSETS[number % len(SUBSETS)], f"city/{number // 4}", number % DRAWN_FRAMES
        links = {f"maps/{subset.prefix}{stem}.npy": "scores.npy"}
        for role in ("labels", "mask", "prediction", "confidence"):
            tree = "dataset/truth" if role in ("labels", "mask") else "submission"
            links[f"{tree}/{subset.prefix}{stem}{getattr(subset.naming, role)}"] = f"{role}.png"
        for name, target in links.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(drawn / f"{own}_{target}")
        unused = {"inputs": {}, "steps": (), "assets": (), "invalid_share": 0, "objects": (), "owners": ()}
        rows.append(Row(subset=subset.name, stem=stem, scene=stem, digests=digests[own], **unused))
    if rows:
        subsets = {
            s.name: SubsetEntry(effects=(), naming=s.kind, scoring=s.scoring, planned_frames=count // 4)
            for s in SUBSETS
        }
        unused = {"release": "", "seed": 0, "severity": 3, "effect_versions": {}, "recipe": {}}
        manifest = Manifest(dataset_id="drawn", subsets=subsets, frames=rows, **unused)
        (folder / "dataset" / MANIFEST_NAME).write_text(manifest.model_dump_json())
    return folder
