"""Segmentation models in Hugging Face's format: per-pixel heads and mask classifiers."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from corruptions.core.arrays import U8
from corruptions.core.classes import CLASS_COUNT, CLASS_NAMES
from corruptions.core.errors import InputError
from corruptions.models.networks import Network, import_transformers, read_config
from corruptions.models.options import Runtime
from corruptions.models.scores import ScoreKind

_MASK_CLASSIFIERS = ("mask2former", "maskformer", "eomt", "eomt_dinov3")
# The coarsest feature map of the usual backbones has a cell for every 32 pixels.
_STRIDE = 32
# A hundred masks at 2048x1024 would take 800 MB at once.
QUERIES_AT_ONCE = 10


def class_channels(name: str, id2label: Mapping[int, str], *, with_void: bool = False) -> list[int]:
    """The model's output channel for each train id. Classes without names are taken to be in that order.

    `with_void`, it has one further class, whose channel comes last.
    """
    names = [re.sub(r"[\W_]+", " ", str(label)).strip().lower() for _, label in sorted(id2label.items())]
    if len(names) != CLASS_COUNT + with_void:
        raise InputError(
            f"The model {name} has {len(names)} classes; give one that was trained on the "
            f"{CLASS_COUNT} of Cityscapes"
        )
    if all(re.fullmatch(r"(label |class )?\d+", label) for label in names):
        return list(range(len(names)))
    if absent := [label for label in CLASS_NAMES if label not in names]:
        raise InputError(
            f"The classes of {name} are not those of Cityscapes: it has no {', '.join(absent)}. "
            "If only the names differ, correct id2label in its config.json"
        )
    channels = [names.index(label) for label in CLASS_NAMES]
    return channels + [number for number in range(len(names)) if number not in channels]


def _per_pixel_scores(network: Network, channels: list[int], image: U8) -> Any:
    return network(image).logits[0, channels]


def _mask_scores(network: Network, channels: list[int], image: U8) -> Any:
    """Sum over queries of mask sigmoid times class probability (Cheng et al., NeurIPS 2021).

    Masks are enlarged before the sigmoid. The 'no object' class takes part in the softmax only.
    """
    torch, shape, output = network.torch, network.input_shape(image), network(image)
    classes = output.class_queries_logits[0].float().softmax(dim=1)[:, channels]
    masks = output.masks_queries_logits.float()
    total = masks.new_zeros((CLASS_COUNT, shape[0] * shape[1]))
    for start in range(0, len(classes), QUERIES_AT_ONCE):
        some = slice(start, start + QUERIES_AT_ONCE)
        enlarged = torch.nn.functional.interpolate(masks[:, some], shape, mode="bilinear")
        total.addmm_(classes[some].T, enlarged[0].sigmoid_().flatten(1))
    return total.reshape(CLASS_COUNT, *shape)


def load_hub_model(name: str, runtime: Runtime) -> tuple[Callable[[U8], Any], ScoreKind, Network]:
    """A Hugging Face id or folder as a function to scores in train-id order, their kind, and its network."""
    config = read_config(name)
    if config.model_type in _MASK_CLASSIFIERS:
        auto_class, scores = "AutoModelForUniversalSegmentation", _mask_scores
    elif type(config) in import_transformers().MODEL_FOR_SEMANTIC_SEGMENTATION_MAPPING:
        auto_class, scores = "AutoModelForSemanticSegmentation", _per_pixel_scores
    else:
        raise InputError(
            f"The model {name} is a {config.model_type}, which has no segmentation head that is known here. "
            "Run it as module:function, or give a DINOv2 a head with `corruptions baseline fit`"
        )
    channels = class_channels(name, config.id2label)
    network = Network(name, auto_class, _STRIDE, runtime)
    return partial(scores, network, channels), "masks" if scores is _mask_scores else "logits", network
