"""Image files to arrays and back. Every reader raises `InputError`, naming the file."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

import kornia_rs
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps

from corruptions.core.arrays import U8, U16, Mask
from corruptions.core.classes import CLASS_COUNT, COLOUR_OF_TRAIN_ID, ID_OF_TRAIN_ID
from corruptions.core.errors import InputError
from corruptions.core.tensors import eight_bit
from corruptions.formats.trees import Member

MAX_PIXELS = 100_000_000
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
UNREAD_SUFFIXES = (
    ".avif",
    ".bmp",
    ".gif",
    ".heic",
    ".heif",
    ".jfif",
    ".jxl",
    ".pgm",
    ".ppm",
    ".tif",
    ".tiff",
)

QUARTER_TURNS = (5, 6, 7, 8)  # The EXIF orientations that swap rows and columns.

_CHANNELS = {0: "mono", 2: "rgb", 6: "rgba"}  # By PNG colour type.
_TRAIN_ID_OF_COLOUR = {tuple(COLOUR_OF_TRAIN_ID[i].tolist()): i for i in range(CLASS_COUNT)}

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


def _plain_png(data: bytes, image: Image.Image) -> U8 | U16 | None:
    """(rows, columns, channels) of a grey, RGB or RGBA PNG of 8 or 16 bits, in half of Pillow's time."""
    depth, channels = data[24], _CHANNELS.get(data[25])
    if image.format != "PNG" or depth < 8 or channels is None:
        return None
    decode = kornia_rs.io.decode_image_png_u16 if depth == 16 else kornia_rs.io.decode_image_png_u8
    try:
        return np.asarray(decode(data, (image.height, image.width), channels))
    except Exception as error:  # It raises nothing narrower.
        raise ValueError(error) from error


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation, where 1 is upright. Pillow would decode a PNG to look for one at its end."""
    return int(image.getexif().get(ExifTags.Base.Orientation, 1)) if "exif" in image.info else 1


def image_shape(member: Member) -> tuple[int, int]:
    """The (rows, columns) that `read_rgb` gives, without decoding the pixels."""
    with _opened(member.read(), member) as image:
        return image.size if _orientation(image) in QUARTER_TURNS else (image.height, image.width)


def orientation_of(member: Member) -> int:
    """The EXIF orientation that `read_rgb` applies to a file, where 1 is upright."""
    with _opened(member.read(), member) as image:
        return _orientation(image)


def turned_like(values: NDArray[Any], orientation: int) -> NDArray[Any]:
    """A map of a picture's stored pixels, turned as a viewer turns the picture."""
    if orientation in QUARTER_TURNS:
        values = values.T
    rows = -1 if orientation in (3, 4, 7, 8) else 1
    columns = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(values[::rows, ::columns])


def _to_srgb(image: Image.Image, name: object) -> ImageCms.ImageCmsTransform | None:
    """From the picture's colour profile to sRGB, unless it has none or is sRGB already."""
    if not (stored := image.info.get("icc_profile")):
        return None
    try:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(stored))
        mode = {"RGB ": "RGB", "CMYK": "CMYK"}.get(profile.profile.xcolor_space)
        # Editors tag plain files as sRGB, or with a grey profile. Their values must stay as they are.
        if mode is None or "srgb" in (profile.profile.profile_description or "").lower():
            return None
        if (mode == "CMYK") != (image.mode == "CMYK"):  # Left over from an earlier conversion.
            return None
        return ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError) as error:
        raise InputError(f"{name} has a damaged colour profile; save it again as sRGB") from error


def _as_shown(image: Image.Image, mode: str, name: object, *, upright: bool = True) -> U8:
    """The picture as a viewer shows it, in 8-bit sRGB of the mode RGB or RGBA."""
    transform = _to_srgb(image, name)
    if upright and _orientation(image) != 1:
        ImageOps.exif_transpose(image, in_place=True)
    pixels = np.empty((image.height, image.width, len(mode)), np.uint8)
    for top in range(0, image.height, 256):  # Whole, a large photograph would be copied three times.
        strip = eight_bit(image.crop((0, top, image.width, min(top + 256, image.height))))
        pixels[top : top + 256] = np.asarray(strip.convert(mode))
        if transform:
            pixels[top : top + 256, :, :3] = np.asarray(transform.apply(strip.convert(transform.input_mode)))
    return pixels


def turned_upright(image: Any, *, labelled: bool) -> Any:
    """A caller's image, turned as its EXIF says if it is a PIL image. Nothing tells which way labels lie."""
    if not isinstance(image, Image.Image) or _orientation(image) not in range(2, 9):
        return image
    if labelled:
        raise InputError(
            "image has an EXIF rotation, which its labels may not share; call ImageOps.exif_transpose on it "
            "first, and give labels that fit the result"
        )
    return ImageOps.exif_transpose(image)


def in_srgb(image: Any) -> Any:
    """A caller's image, with its colour profile applied if it is a PIL image that has one."""
    profiled = isinstance(image, Image.Image) and _to_srgb(image, "image")
    return _as_shown(image, "RGB", "image", upright=False) if profiled else image


def read_rgb(member: Member, *, upright: bool = True) -> U8:
    """A frame as 8-bit sRGB without alpha, turned as its EXIF says unless `upright` is off."""
    data = member.read()
    with _opened(data, member) as image:
        if image.mode == "RGB" and _orientation(image) == 1 and not _to_srgb(image, member):
            pixels = _plain_png(data, image)
            if pixels is not None and pixels.dtype == np.uint8:
                return pixels.astype(np.uint8, copy=False)
        return _as_shown(image, "RGB", member, upright=upright)


def read_photo(member: Member) -> U8:
    """A user's photograph or cut-out as 8-bit sRGB with straight alpha, turned upright."""
    with _opened(member.read(), member) as image:
        return _as_shown(image, "RGBA", member)


def _colour_picture(name: object) -> InputError:
    return InputError(f"{name} is a colour picture; give a grey PNG whose values are the numbers themselves")


def _palette_values(image: Image.Image, name: object, train_ids: Mapping[int, int] | None) -> U8:
    """The indices, if the palette only colours them. The shades, if an optimiser packed a grey map so."""
    indices = np.array(image)
    used = np.flatnonzero(image.histogram())
    palette = np.zeros((256, 3), np.uint8)
    entries = image.getpalette() or []
    palette.flat[: len(entries)] = entries
    if (palette == palette[:, :1]).all() and len(np.unique(palette[used, 0])) == len(used):
        return palette[:, 0][indices]
    # An optimiser also packs a picture in class colours, and sorts a palette of them. Both lose the indices.
    shown = {int(index): _TRAIN_ID_OF_COLOUR.get(tuple(palette[index].tolist())) for index in used}
    in_place = [
        index in (own, ID_OF_TRAIN_ID[own]) if train_ids is None else train_ids.get(index) == own
        for index, own in shown.items()
        if own is not None
    ]
    if 2 * sum(in_place) < len(in_place):
        raise _colour_picture(name)
    return indices


def read_map(member: Member, train_ids: Mapping[int, int] | None = None) -> U8 | U16:
    """A PNG's one value per pixel: grey, a palette's values, or equal colour channels.

    Sixteen bits are kept. Fewer than eight are scaled as PNG defines them, so a set bit is 255.
    `train_ids` says which class each value stands for, in a dataset that has numbers of its own.
    """
    data = member.read()
    with _opened(data, member) as image:
        if image.format != "PNG":
            raise InputError(f"{member} is a {image.format} file, whose values are not exact; save it as PNG")
        if image.mode == "P":
            return _palette_values(image, member, train_ids)
        if (values := _plain_png(data, image)) is None:
            if data[24] == 16:  # Pillow would drop the low bytes.
                raise InputError(f"{member} is 16-bit grey with alpha; save it without the alpha channel")
            return np.array(image.convert("L"))
    if values.shape[2] > 1 and not (values[..., 1:3] == values[..., :1]).all():
        raise _colour_picture(member)
    return cast("U8 | U16", np.ascontiguousarray(values[..., 0]))


def read_labels(member: Member, train_ids: Mapping[int, int] | None = None) -> U8:
    """A map of class numbers. 16-bit files may hold them as they are, or scaled by 257 as editors do."""
    values = read_map(member, train_ids)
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
    picture = kornia_rs.image.Image.frombuffer(np.ascontiguousarray(pixels))
    return bytes(picture.encode("png", compress_level=1))
