"""Between a caller's PIL images, arrays or tensors and the arrays that the library works on.

PyTorch is never imported here: whoever passes a tensor has imported it.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from corruptions.core.arrays import U8
from corruptions.core.errors import InputError


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def as_array(name: str, value: Any) -> NDArray[Any]:
    """Numbers from an array, a PIL image, or a tensor on any device. It may share the caller's memory."""
    if is_tensor(value):
        value = value.detach().cpu()
        # NumPy has no bfloat16 or float8.
        return (value.float() if value.is_floating_point() and value.element_size() < 4 else value).numpy()
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{name} holds parts of different sizes; pass them one by one") from error
    if array.dtype.kind not in "biuf" or not array.ndim:
        raise InputError(f"{name} must be an array, a tensor or a PIL image, not {type(value).__name__}")
    return array


def _channels_first(value: Any, shape: tuple[int, ...]) -> bool:
    return len(shape) == 3 and shape[0] == 3 and (shape[2] != 3 or is_tensor(value))


def size_of(image: Any) -> tuple[int, ...]:
    """The rows and columns of what `as_rgb` takes, without converting it."""
    if isinstance(image, Image.Image):
        return image.height, image.width
    shape = tuple(np.shape(image))
    return shape[1:] if _channels_first(image, shape) else shape[:2]


def eight_bit(image: Image.Image) -> Image.Image:
    """16-bit grey scaled to 8 bits, where Pillow would clip it. Any other picture as it is."""
    if not image.mode.startswith("I"):
        return image
    return Image.fromarray(((np.asarray(image).astype(np.uint32) + 128) // 257).astype(np.uint8))


def as_rgb(value: Any) -> U8:
    """One image as (rows, columns, 3) bytes, from either order of axes, and bytes or floats of 0 to 1."""
    if isinstance(value, Image.Image):
        if value.mode in ("I", "F"):
            raise InputError(f"image has mode {value.mode}, whose white is unknown; scale it to 8 or 16 bits")
        value = eight_bit(value).convert("RGB")
    array = as_array("image", value)
    shape = array.shape
    if _channels_first(value, shape):
        array = array.transpose(1, 2, 0)
    if array.ndim != 3 or array.shape[2] != 3:
        advice = "pass a batch's images one by one" if array.ndim == 4 else "convert it to RGB first"
        raise InputError(f"image has shape {shape}, not (rows, columns, 3) or (3, rows, columns); {advice}")
    if not array.size:
        raise InputError(f"image has shape {shape}, which holds no pixels")
    if array.dtype.kind == "f":
        low, high = array.min(), array.max()
        if not -0.1 <= low <= high <= 1.2:  # Bicubic resizing overshoots a little.
            advice = "divide it by 255" if low >= 0 and high > 8 else "pass it before it is normalised"
            raise InputError(f"image holds {low:.3g} to {high:.3g}, but floats go from 0 to 1; {advice}")
        array = np.rint(np.clip(array, 0, 1).astype(np.float32, copy=False) * 255).astype(np.uint8)
    if array.dtype != np.uint8:
        raise InputError(f"image is {array.dtype}; scale it to uint8 from 0 to 255, or floats from 0 to 1")
    return np.ascontiguousarray(array)


def as_map(name: str, value: Any, shape: tuple[int, ...]) -> NDArray[Any]:
    """Whole numbers, one for each pixel of an image of `shape`. An axis of length 1 may come with them."""
    array = as_array(name, value)
    if array.shape not in (shape, (1, *shape), (*shape, 1)):
        raise InputError(
            f"{name} has shape {array.shape}; it must be {shape}, with one number for each pixel"
        )
    if array.dtype.kind == "f" and (array != np.rint(array)).any():
        raise InputError(
            f"{name} holds fractions; do not scale labels, and resize them by nearest neighbour only"
        )
    return array.reshape(shape)


def _like(array: NDArray[Any], given: Any) -> Any:
    """A new array or tensor of the caller's class, dtype and device."""
    if is_tensor(given):
        tensor = sys.modules["torch"].from_numpy(np.array(array, order="C"))
        return tensor.to(given.device, given.dtype).as_subclass(type(given))
    return np.array(array, np.asarray(given).dtype, order="C")


def rgb_like(image: U8, given: Any) -> Any:
    """The reverse of `as_rgb`: an image in the form of the one that was given."""
    if isinstance(given, Image.Image):
        if given.mode.startswith("I;16"):
            return map_like(np.array(Image.fromarray(image).convert("L"), np.uint16) * 257, given)
        picture = Image.fromarray(image).convert(given.mode if given.mode in ("L", "RGBA") else "RGB")
        if given.mode == "RGBA":
            picture.putalpha(given.getchannel("A"))
        return picture
    floats = given.is_floating_point() if is_tensor(given) else np.asarray(given).dtype.kind == "f"
    array = image.transpose(2, 0, 1) if _channels_first(given, np.shape(given)) else image
    return _like(array / np.float32(255) if floats else array, given)


def map_like(values: NDArray[Any], given: Any) -> Any:
    """The reverse of `as_map`. A PIL image keeps its palette."""
    if not isinstance(given, Image.Image):
        return _like(values.reshape(np.shape(given)), given)
    picture = Image.fromarray(_like(values, given))
    if given.mode == "P":
        colours = given.getpalette() or []
        picture.putpalette(colours + [0] * (768 - len(colours)))
    return picture
