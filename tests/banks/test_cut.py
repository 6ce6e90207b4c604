import sys

import numpy as np
import pytest
from PIL import Image

from corruptions.assets.bank import Banks
from corruptions.banks.cutting import cut_objects
from tests.banks.things import entries, only_picture, oval, photograph, save, segment_orange


@pytest.fixture
def stand_in(monkeypatch):
    """Replaces SAM, and lists the prompts that it gets."""
    calls = []

    def segment(image, boxes, points):
        calls.append((image, boxes))
        return segment_orange(image, boxes, points)

    monkeypatch.setattr("corruptions.models.sam.Sam", lambda *_: segment)
    return calls


def test_the_subject_is_cut_out_once(tmp_path, cli, stand_in):
    save(tmp_path / "photos/lion/a.jpg", photograph(oval()), quality=95)
    command = ["objects", "cut", tmp_path / "photos", "--out", tmp_path / "bank", "--licence", "mine"]
    assert cli(*command).status == 0
    assert only_picture(tmp_path / "bank")[..., 3].sum() / 255 == pytest.approx(oval().sum(), rel=0.03)
    assert list(entries(tmp_path / "bank").values()) == [{"source": "a.jpg", "licence": "mine"}]
    assert "0 added, 1 already there" in cli(*command).out and len(stand_in) == 1


def test_a_box_reaches_sam_in_the_pixels_of_its_crop(tmp_path, cli, stand_in):
    photo = save(tmp_path / "a.png", photograph(oval(700, 1100, 200, 900, (2200, 1400))), compress_level=1)
    cli("objects", "cut", photo, "--class", "couch", "--box", "500,200,900,2000", "--out", tmp_path / "bank")
    [(image, [box])] = stand_in
    rows, columns = np.nonzero(segment_orange(image)[1].mask)
    assert box == pytest.approx((columns.min(), rows.min(), columns.max(), rows.max()), abs=2)
    assert Banks([tmp_path / "bank"]).classes == ("sofa",)


def test_a_phone_picture_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = save(tmp_path / "lion/a.jpg", np.rot90(photograph(oval())), exif=exif)
    cut_objects(photo, tmp_path / "bank", load_segmenter=lambda: segment_orange)
    height, width, _ = only_picture(tmp_path / "bank").shape
    assert height > 1.2 * width


@pytest.mark.parametrize(
    ("mask", "box", "reason"),
    [
        (oval(v=150), None, "no subject"),
        (oval(across=10), None, "no subject"),
        (oval(v=150), (100, 85, 200, 200), "cut off"),
        (oval(down=25), (100, 70, 200, 130), "tiny"),
        (oval(u=900), (10, 10, 90, 90), "no outline"),
    ],
)
def test_rejections(tmp_path, mask, box, reason):
    photo = save(tmp_path / "lion/a.png", photograph(mask))
    outcome = cut_objects(photo, tmp_path / "bank", box=box, load_segmenter=lambda: segment_orange)
    assert outcome.reasons() == [(reason, 1)]


@pytest.mark.parametrize("box", ["1,2,3", "a,b,c,d", "0,0,301,100", "90,0,10,100", "nan,0,10,10"])
def test_a_bad_box_is_refused(tmp_path, cli, stand_in, box):
    photo = save(tmp_path / "lion/a.png", photograph(oval()))
    result = cli("objects", "cut", photo, "--box", box, "--out", tmp_path / "bank")
    assert result.status == 2 and "--box" in result.err and not stand_in


def test_without_pytorch_it_says_what_to_install(tmp_path, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    result = cli(
        "objects", "cut", save(tmp_path / "lion/a.png", photograph(oval())), "--out", tmp_path / "bank"
    )
    assert result.status == 2 and "pip install" in result.err and "[models]" in result.err
    assert not (tmp_path / "bank").exists()
