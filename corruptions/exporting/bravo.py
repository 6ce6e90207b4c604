"""The three plain tars of the official BRAVO toolkit."""

import tarfile
from pathlib import Path

import numpy as np

from corruptions.evaluation.reading.sampling import samples_file
from corruptions.exporting.frames import Selection, StoredFrame
from corruptions.formats.codecs import SAMPLES_SUFFIX
from corruptions.formats.files import add_to_tar
from corruptions.formats.images import encode_png
from corruptions.formats.marks import mark_text, short_digest

IMAGES, TRUTH, SAMPLING = "bravo_IMAGES.tar", "bravo_TRUTH.tar", "bravo_SAMPLING.tar"


def _members(frame: StoredFrame) -> list[tuple[str, str, bytes]]:
    key, naming = frame.row.key, frame.header.subset(frame.row.subset).naming
    return [
        (IMAGES, key + naming.image, frame.image_file.read()),
        # Encoded afresh, since the toolkit misreads files that were saved again with a palette.
        (TRUTH, key + naming.labels, encode_png(frame.labels)),
        (TRUTH, key + naming.mask, encode_png(frame.invalid.view(np.uint8))),
        (SAMPLING, key + SAMPLES_SUFFIX, samples_file(frame.labels)),
    ]


def write_bravo(selection: Selection, out: Path) -> dict[str, str]:
    """Write the archives, and return each frame's name in them."""

    ids = {row.subset: selection.header.dataset_id for row in selection.rows}
    digests = {row.key: short_digest(row.digests) for row in selection.rows}
    mark = {"comment": mark_text(ids, image_digests=digests)}  # The toolkit ignores it.
    with (
        tarfile.open(out / IMAGES, "w", pax_headers=mark) as images,
        tarfile.open(out / TRUTH, "w", pax_headers=mark) as truth,
        tarfile.open(out / SAMPLING, "w") as sampling,
    ):
        archives = {IMAGES: images, TRUTH: truth, SAMPLING: sampling}
        for files in selection.each(_members):
            for archive, name, content in files:
                add_to_tar(archives[archive], name, content)
    return {row.key: row.key for row in selection.rows}
