"""Image files to arrays and back. Every reader raises `InputError`, naming the file."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from corruptions.core.arrays import U8, U16, Mask
from corruptions.core.errors import InputError
from corruptions.formats.trees import Member

MAX_PIXELS = 100_000_000
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")

# Pillow warns from 89 megapixels, which is inside the limit enforced here.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@contextmanager
def _opened(data: bytes, name: object) -> Iterator[Image.Image]:
    too_large = f"{name} has more than the limit of 100 megapixels; scale it down"
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP")) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(too_large)
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, SyntaxError, ValueError, RuntimeError) as error:
        found = "is truncated, damaged, or not a PNG, JPEG or WebP image" if data else "is empty"
        raise InputError(f"{name} {found}; copy or save it again") from error


def image_shape(member: Member) -> tuple[int, int]:
    """(rows, columns), without decoding the pixels."""
    with _opened(member.read(), member) as image:
        return image.height, image.width


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow clips 16-bit grey when it converts it, so scale that first."""
    if image.mode.startswith("I"):
        return Image.fromarray(((np.asarray(image).astype(np.uint32) + 128) // 257).astype(np.uint8))
    return image


def read_rgb(member: Member) -> U8:
    """A frame as 8-bit RGB, as stored: alpha and EXIF orientation are ignored, as label maps have neither."""
    data = member.read()
    with _opened(data, member) as image:
        if image.format == "PNG" and image.mode == "RGB":
            pixels = imagecodecs.png_decode(data)
            if pixels.dtype == np.uint8:
                return np.ascontiguousarray(pixels[..., :3])
        return np.array(_eight_bit(image).convert("RGB"))


def read_photo(member: Member) -> U8:
    """A user's photograph or cut-out as 8-bit RGBA with straight alpha, turned upright."""
    with _opened(member.read(), member) as image:
        ImageOps.exif_transpose(image, in_place=True)
        pixels = np.empty((image.height, image.width, 4), np.uint8)
        for top in range(0, image.height, 256):  # Whole, a large photograph would be copied three times.
            strip = image.crop((0, top, image.width, min(top + 256, image.height)))
            pixels[top : top + 256] = np.asarray(_eight_bit(strip).convert("RGBA"))
        return pixels


def read_map(member: Member) -> U8 | U16:
    """A PNG's one value per pixel, at its stored depth: grey, palette indices, or equal colour channels."""
    data = member.read()
    with _opened(data, member) as image:
        if image.format != "PNG":
            raise InputError(f"{member} is a {image.format} file, whose values are not exact; save it as PNG")
        values = np.array(image, np.uint8) if image.mode in ("P", "1") else imagecodecs.png_decode(data)
    if values.ndim == 2:
        return values
    if values.shape[2] > 2 and not (values[..., 1:3] == values[..., :1]).all():
        raise InputError(f"{member} is a colour picture; save one value per pixel as a grey PNG")
    return np.ascontiguousarray(values[..., 0])


def read_labels(member: Member) -> U8:
    """A map of class numbers. 16-bit files may hold them as they are, or scaled by 257 as editors do."""
    values = read_map(member)
    if values.dtype == np.uint16 and values.max() > 255:
        if (values % 257).any():
            raise InputError(f"{member} has values up to {values.max()}; class numbers go up to 255")
        return (values // 257).astype(np.uint8)
    return values.astype(np.uint8, copy=False)


def read_mask(member: Member) -> Mask:
    """A mask, set wherever the file is not zero."""
    return read_map(member) != 0


def encode_png(pixels: NDArray[Any]) -> bytes:
    """An 8- or 16-bit grey, RGB or RGBA PNG, compressed for speed."""
    png = imagecodecs.PNG
    filter_ = png.FILTER.PAETH if pixels.ndim == 3 else png.FILTER.UP
    strategy = png.STRATEGY.HUFFMAN_ONLY if pixels.ndim == 3 else png.STRATEGY.RLE
    return bytes(
        imagecodecs.png_encode(np.ascontiguousarray(pixels), level=1, strategy=strategy, filter=filter_)
    )
