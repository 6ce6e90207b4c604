import shutil

import pytest

from tests.audit.helpers import (
    SHAPE,
    box,
    clean_street,
    disc,
    rain_key,
    with_drops,
    with_thing,
    write_frame,
)
from tests.streets import write_source


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    return write_source(tmp_path_factory.mktemp("source"), 3, SHAPE, calibrated=True)


@pytest.fixture(scope="session")
def _foreign(tmp_path_factory):
    root = tmp_path_factory.mktemp("foreign")
    for number in range(2):
        image, labels = clean_street(number)
        drops = disc(100 + 40 * number, 70, 30) | disc(380, 190 - 30 * number, 24) | disc(250, 150, 14)
        write_frame(root, rain_key(number), with_drops(image, drops), labels, drops)
    image, labels = clean_street(2)
    thing = box(230, 150, 60, 60)
    write_frame(root, "bravo_synobjs/polar bear/0", with_thing(image, thing), labels, thing)
    return root


@pytest.fixture
def dataset(_foreign, tmp_path):
    """Two rain frames and one object frame, all right, made without our effects and with no manifest."""
    return shutil.copytree(_foreign, tmp_path / "dataset")
