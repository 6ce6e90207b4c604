"""The two binary formats: worked bytes, round trips and fuzzing."""

import contextlib
import struct
import zlib

import numpy as np
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from corruptions.core.errors import InputError
from corruptions.formats.codecs import decode_prediction, decode_samples, encode_prediction, encode_samples
from tests.evaluation.cases import draw

SEEDED = settings(max_examples=60, deadline=None, derandomize=True, database=None)
FRAME = draw(0, (8, 8))
INDICES = np.array([1, 5, 40, 63])
SAMPLES = bytes([4, 0, 0, 7, 0, 0, 255, 0, 0, 1, 0, 1])


def sealed(content):
    return content + struct.pack("<I", zlib.crc32(content))


def encoded(rows, columns, count, body, sizes=None):
    sizes = sizes or (rows * columns, 2 * (count or rows * columns))
    return sealed(b"BV23" + struct.pack("<6I", 2, rows, columns, count, *sizes) + body)


def claiming(size):
    """The start of a zstd frame that states this content size."""
    return b"\x28\xb5\x2f\xfd\xe0" + struct.pack("<Q", size) + b"\x01\x00\x00"


def test_samples_by_hand():
    data = encode_samples(np.array([7, 262, 518, 519]))
    assert zstandard.decompress(data) == SAMPLES
    assert zstandard.frame_content_size(data) == len(SAMPLES)  # The official decoder needs it.


def test_a_prediction_by_hand():
    data = encode_prediction(np.uint8([[3, 4, 5]]), np.uint16([[1, 2, 0x0304]]), np.array([0, 2]))
    assert data == encoded(1, 3, 2, data[28:-4])
    assert zstandard.decompress(data[28:-4]) == bytes([3, 4, 5, 1, 0, 4, 3])


@SEEDED
@given(st.lists(st.sampled_from([1, 255, 256, 65536, (1 << 24) - 1]) | st.integers(1, 600), max_size=50))
def test_samples_round_trip(gaps):
    indices = np.cumsum(gaps, dtype=np.int64) - 1
    assert np.array_equal(decode_samples(encode_samples(indices)), indices)


@SEEDED
@given(st.data(), array_shapes(min_dims=2, max_dims=2))
def test_prediction_round_trip(data, shape):
    classes, confidence = data.draw(arrays(np.uint8, shape)), data.draw(arrays(np.uint16, shape))
    indices = sorted(data.draw(st.sets(st.integers(0, classes.size - 1))))
    decoded = decode_prediction(
        encode_prediction(classes, confidence, np.array(indices) if indices else None)
    )
    assert np.array_equal(decoded.classes, classes)
    assert np.array_equal(decoded.confidence, confidence.ravel()[indices] if indices else confidence)


@pytest.mark.parametrize("indices", [[3, 3], [4, 2], [-1, 0], [0, 1 << 24], [1 << 24], [0.5]])
def test_indices_that_the_format_cannot_hold_are_refused(indices):
    with pytest.raises(InputError):
        encode_samples(np.array(indices))


@pytest.mark.parametrize(
    ("decode", "data"),
    [
        (decode_samples, encode_samples(INDICES * 90)),
        (decode_prediction, encode_prediction(FRAME.prediction, FRAME.confidence, INDICES)),
    ],
    ids=["samples", "prediction"],
)
def test_every_cut_and_any_addition_is_refused(decode, data):
    for damaged in (*(data[:length] for length in range(len(data))), data + b"\0", data + data):
        with pytest.raises(InputError, match=r"^its name"):
            decode(damaged, "its name")


def test_every_flipped_bit_of_a_prediction_is_refused():
    data = encode_prediction(FRAME.prediction, FRAME.confidence, INDICES)
    for bit in range(8 * len(data)):
        with pytest.raises(InputError):
            decode_prediction((int.from_bytes(data) ^ 1 << bit).to_bytes(len(data)))


def mutations(data, count):
    rng = np.random.RandomState(0)
    for _ in range(count):
        changed = bytearray(data)
        for _ in range(rng.randint(1, 4)):
            at = rng.randint(len(changed) + 1)
            size = rng.randint(3)
            changed[at : at + rng.choice([size, size, 1])] = rng.choice(
                [0, 1, 255, rng.randint(256)], size
            ).tolist()
        yield bytes(changed)


def test_fuzzed_samples_are_refused_or_ascend():
    """The content is changed too, since most changes to the file stop at zstd."""
    accepted = 0
    for data in (
        *mutations(zstandard.compress(SAMPLES), 1000),
        *map(zstandard.compress, mutations(SAMPLES, 2000)),
    ):
        with contextlib.suppress(InputError):
            indices = decode_samples(data)
            assert len(indices) == int.from_bytes(zstandard.decompress(data, 1 << 20)[:3], "little")
            assert (np.diff(indices, prepend=-1) > 0).all()
            accepted += 1
    assert 50 < accepted < 1500


def test_fuzzed_predictions_with_a_true_checksum_are_refused_or_whole():
    accepted = 0
    for data in mutations(encode_prediction(FRAME.prediction, FRAME.confidence, INDICES)[:-4], 3000):
        with contextlib.suppress(InputError):
            decoded = decode_prediction(sealed(data))
            assert (*decoded.classes.shape, decoded.confidence.size) == struct.unpack_from("<3I", data, 8)
            accepted += 1
    assert 50 < accepted < 1500


@pytest.mark.parametrize(
    ("decode", "data", "message"),
    [
        (decode_samples, claiming(1 << 40), "1 GiB"),
        (decode_samples, claiming(1 << 29), "at most"),
        (decode_samples, zstandard.compress(b"\xff\xff\xff\0\0\0"), "ends before"),
        (decode_prediction, encoded(8, 8, 0, claiming(1 << 31)), "1 GiB"),
        (decode_prediction, encoded(20000, 20000, 0, claiming(9)), "100 megapixels"),
        (
            decode_prediction,
            encoded(2, 2, 0, zstandard.ZstdCompressor(write_content_size=False).compress(bytes(99999))),
            "damaged",
        ),
    ],
    ids=range(6),
)
def test_huge_claims_are_refused(decode, data, message):
    with pytest.raises(InputError, match=message):
        decode(data)
