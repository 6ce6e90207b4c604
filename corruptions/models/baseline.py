"""The baseline: a linear head on the patch features of a frozen DINOv2 (Oquab et al., 2023).

Its folder holds all that it needs: `baseline.json`, `head.safetensors`, and a copy of the backbone.
"""

from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from pydantic import ValidationError

from corruptions import __version__
from corruptions.core.arrays import F32, U8
from corruptions.core.classes import CLASS_COUNT, CLASS_NAMES
from corruptions.core.errors import InputError, import_extra, refuse_all
from corruptions.core.parallel import Progress, no_progress
from corruptions.core.records import Record
from corruptions.core.seeding import Rng
from corruptions.formats.files import write_file
from corruptions.formats.guards import FolderGuard
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.sources import find_scenes
from corruptions.formats.trees import Paths, as_paths, file_member
from corruptions.models.linear import LinearHead, fit_linear_head
from corruptions.models.networks import Network, import_transformers, read_config, scaled_to_height
from corruptions.models.options import Inference, Runtime, Side

CARD_NAME = "baseline.json"
DEFAULT_BACKBONE = "facebook/dinov2-small"
DEFAULT_HEIGHT = 448  # 32 rows of 14-pixel patches.

_HEAD_NAME = "head.safetensors"
_BACKBONE_FOLDER = "backbone"
_BACKBONE_TYPES = ("dinov2", "dinov2_with_registers")
# Larger sources give an equal random share of each frame. This many patches of dinov2-small take 400 MB.
_MAX_PATCHES = 1 << 18
# Tempers the confidence of a head that has seen few frames, and hardly matters with many.
_PENALTY = 100.0


class BaselineCard(Record):
    """The content of `baseline.json`, as the `release` that fitted it wrote it, in its `format_version`.

    `backbone`, `height` and `split` are as they were given. `frames` and `patches` count what the head saw,
    and `train_accuracy` is the share of their labelled pixels that it gets right. `unseen_classes` were in no
    patch, and so are never predicted. `format` names the kind of file.
    """

    format: Literal["bravo-corruptions-baseline"] = "bravo-corruptions-baseline"
    format_version: Literal[1] = 1
    release: str
    backbone: str
    height: Side
    split: str
    frames: int
    patches: int
    unseen_classes: tuple[str, ...]
    train_accuracy: float


def _load_backbone(name: str, runtime: Runtime) -> Network:
    config = read_config(name)
    if config.model_type not in _BACKBONE_TYPES:
        raise InputError(
            f"The backbone {name} is a {config.model_type}; give a DINOv2, as {DEFAULT_BACKBONE} is"
        )
    return Network(name, "AutoModel", config.patch_size, runtime)


def patch_features(backbone: Network, image: U8) -> F32:
    """The last layer's patch tokens, as (row, column, feature). Class and register tokens precede them."""
    rows, columns = (side // backbone.module.config.patch_size for side in backbone.input_shape(image))
    tokens = backbone(image).last_hidden_state[0, -rows * columns :]
    return tokens.float().cpu().numpy().reshape(rows, columns, -1)


def class_shares(labels: U8, grid: tuple[int, int]) -> F32:
    """(class, patch): the share of each patch's area that each class covers, patches in row-major order."""
    planes = ((labels == train_id).astype(np.float32) for train_id in range(CLASS_COUNT))
    return np.stack([cv2.resize(plane, grid[::-1], interpolation=cv2.INTER_AREA).ravel() for plane in planes])


def _training_patches(
    backbone: Network, scenes: list[SceneFiles], height: int, progress: Progress
) -> tuple[F32, F32]:
    features, shares, problems = [], [], []
    for finished, files in enumerate(scenes, 1):
        try:
            scene = files.read()
        except InputError as error:
            problems.append(str(error))
        if not problems:  # After one, go on only to find the others.
            grid = patch_features(backbone, scaled_to_height(scene.image, height))
            covered = class_shares(scene.labels, (grid.shape[0], grid.shape[1]))
            labelled = Rng("baseline", scene.id).shuffled(np.flatnonzero(covered.any(axis=0)).tolist())
            chosen = labelled[: max(_MAX_PATCHES // len(scenes), 1)]
            features.append(grid.reshape(-1, grid.shape[2])[chosen])
            shares.append(covered[:, chosen])
        progress(finished, len(scenes))
    refuse_all("These training files cannot be used:", problems)
    return np.concatenate(features), np.concatenate(shares, axis=1)


def _save(folder: Path, card: BaselineCard, head: LinearHead, backbone: Network) -> None:
    tensors = import_extra("safetensors.numpy", "models").save({"weight": head.weight, "bias": head.bias})
    (folder / _BACKBONE_FOLDER).mkdir()
    backbone.save(folder / _BACKBONE_FOLDER)
    write_file(folder / _HEAD_NAME, tensors)
    write_file(folder / CARD_NAME, card.model_dump_json(indent=2) + "\n")


def fit_baseline(
    sources: Paths,
    out: Path | str,
    *,
    split: str = "train",
    backbone: str = DEFAULT_BACKBONE,
    height: int = DEFAULT_HEIGHT,
    limit: int | None = None,
    runtime: Runtime | None = None,
    progress: Progress = no_progress,
) -> BaselineCard:
    """Fit the head on a `split` of Cityscapes' `sources`, and return the `BaselineCard` of what was fitted.

    The model is saved in the new folder `out`, for `load_predictor`. `backbone` is a DINOv2's Hugging Face id
    or folder, which runs as `runtime` says, on images that are scaled to `height` rows. `limit` takes that
    many frames, drawn evenly from all cities by a fixed seed. `progress` is told (done, total).
    """
    out, sources = Path(out), as_paths(sources)
    Inference(height=height)  # Refuses a height that the saved model could not run at.
    if limit is not None and limit < 1:
        raise InputError(f"limit is {limit}; give at least 1")
    guard = FolderGuard(out, sources)
    guard.check()
    import_transformers()
    scenes = Rng("baseline").shuffled(list(find_scenes(sources, split=split).values()))[:limit]
    network = _load_backbone(backbone, runtime or Runtime())
    with guard.staged(last=CARD_NAME) as stage:
        features, shares = _training_patches(network, scenes, height, progress)
        if not len(features):
            raise InputError(
                f"The labels of the split {split!r} are all void; fit on train, whose labels are public"
            )
        if not np.isfinite(features).all():
            raise InputError(f"The backbone {backbone} gives NaN or infinity; try --precision float32")
        head = fit_linear_head(features, shares, penalty=_PENALTY)
        right = np.take_along_axis(shares, head.logits(features).argmax(axis=0)[None], axis=0)
        card = BaselineCard(
            release=__version__,
            backbone=Path(backbone).resolve().name if Path(backbone).is_dir() else backbone,
            height=height,
            split=split,
            frames=len(scenes),
            patches=len(features),
            unseen_classes=tuple(
                name for name, share in zip(CLASS_NAMES, shares, strict=True) if not share.any()
            ),
            train_accuracy=round(float(right.sum() / shares.sum()), 4),
        )
        _save(stage, card, head, network)
    return card


class Baseline:
    """A saved baseline, as a function from a picture to logits."""

    def __init__(self, folder: Path, runtime: Runtime) -> None:
        import_transformers()
        try:
            self.card = BaselineCard.model_validate_json(file_member(folder / CARD_NAME).read())
        except ValidationError as error:
            raise InputError(
                f"{folder / CARD_NAME} is damaged or from a later release ({error.errors()[0]['msg']}); "
                "update bravo-corruptions, or fit the baseline again"
            ) from error
        self.backbone = _load_backbone(str(folder / _BACKBONE_FOLDER), runtime)
        self._head = _read_head(folder / _HEAD_NAME, self.backbone.module.config.hidden_size)
        self.files = [folder / CARD_NAME, folder / _HEAD_NAME, *self.backbone.files()]

    def __call__(self, image: U8) -> F32:
        grid = patch_features(self.backbone, image)
        logits = self._head.logits(grid.reshape(-1, grid.shape[2]))
        return logits.reshape(CLASS_COUNT, *grid.shape[:2])


def _read_head(path: Path, feature_count: int) -> LinearHead:
    safetensors = import_extra("safetensors", "models")
    try:
        tensors = import_extra("safetensors.numpy", "models").load(file_member(path).read())
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is truncated or damaged ({error}); copy it again") from error
    shapes = {name: tensor.shape for name, tensor in tensors.items()}
    if shapes != {"weight": (CLASS_COUNT, feature_count), "bias": (CLASS_COUNT,)}:
        raise InputError(f"{path} holds {shapes}, which does not fit the backbone; fit the baseline again")
    return LinearHead(**tensors)
