import io
import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from corruptions.core.errors import InputError
from corruptions.formats.images import encode_png, read_labels, read_map, read_mask, read_photo, read_rgb
from corruptions.formats.trees import file_member

LABELS = np.uint8([[0, 1, 18, 255], [7, 7, 2, 0]])
RGB = np.random.RandomState(0).randint(0, 256, (20, 30, 3), np.uint8)


@pytest.fixture
def saved(tmp_path):
    def save(picture, name="a.png", **options):
        if isinstance(picture, bytes):
            (tmp_path / name).write_bytes(picture)
        else:
            picture = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
            picture.save(tmp_path / name, **options)
        return file_member(tmp_path / name)

    return save


def with_palette(values):
    picture = Image.fromarray(values)
    picture.putpalette(bytes(np.random.RandomState(1).randint(0, 256, 768, np.uint8)))
    return picture


@pytest.mark.parametrize(
    "picture",
    [
        LABELS,
        with_palette(LABELS),
        Image.fromarray(LABELS).convert("RGB"),
        Image.fromarray(LABELS).convert("RGBA"),
        Image.fromarray(LABELS).convert("LA"),
        LABELS.astype(np.uint16),
        LABELS.astype(np.uint16) * 257,
    ],
)
def test_labels_are_the_same_however_they_were_saved(saved, picture):
    labels = read_labels(saved(picture))
    assert labels.dtype == np.uint8
    assert_array_equal(labels, LABELS)


@pytest.mark.parametrize("scale", [np.True_, np.uint8(1), np.uint8(255), np.uint16(256)])
def test_masks_are_the_same_at_any_depth(saved, scale):
    assert_array_equal(read_mask(saved((LABELS > 2) * scale)), LABELS > 2)


def test_sixteen_bits_are_kept(saved):
    assert read_map(saved(np.uint16([[26000, 26001, 1]]))).tolist() == [[26000, 26001, 1]]


def test_frames_become_rgb(saved):
    assert_array_equal(read_rgb(saved(RGB)), RGB)
    assert_array_equal(read_rgb(saved(RGB, transparency=tuple(RGB[0, 0].tolist()))), RGB)
    assert_array_equal(read_rgb(saved(np.dstack([RGB, RGB[..., 0]]))), RGB)
    assert_array_equal(read_rgb(saved(encode_png(RGB.astype(np.uint16) * 257))), RGB)
    for grey in (RGB[..., 0], RGB[..., 0].astype(np.uint16) * 257):
        assert_array_equal(read_rgb(saved(grey)), RGB[..., [0, 0, 0]])


def test_a_photograph_is_turned_upright(saved):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert_array_equal(read_photo(saved(RGB, exif=exif))[..., :3], np.rot90(RGB, -1))


@pytest.mark.parametrize("pixels", [RGB, LABELS, LABELS.astype(np.uint16) * 200])
def test_another_decoder_reads_what_is_written(pixels):
    assert_array_equal(np.asarray(Image.open(io.BytesIO(encode_png(pixels)))), pixels)


def claiming(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    png = encode_png(LABELS)
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("read", [read_rgb, read_photo, read_labels])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (encode_png(RGB)[:900], "is truncated"),
        (b"<html>404</html>", "not a PNG"),
        (claiming(10_001), "100 megapixels"),
        (claiming(60_000), "100 megapixels"),
    ],
    ids=["empty", "cut", "text", "large", "huge"],
)
def test_bad_files_are_refused_by_name(saved, read, content, cause):
    with pytest.raises(InputError, match=f"a.png .*{cause}"):
        read(saved(content))


def test_maps_that_lost_their_values_are_refused(saved):
    with pytest.raises(InputError, match="colour picture"):
        read_labels(saved(RGB))
    with pytest.raises(InputError, match="JPEG file"):
        read_labels(saved(LABELS, format="JPEG"))


def test_a_tall_photograph_keeps_every_row_and_its_transparent_colour(saved):
    tall = np.random.RandomState(0).randint(0, 256, (600, 3, 3)).astype(np.uint8)
    photo = read_photo(saved(tall, transparency=tuple(map(int, tall[500, 1]))))
    assert_array_equal(photo[..., :3], tall)
    assert np.argwhere(photo[..., 3] != 255).tolist() == [[500, 1]]
