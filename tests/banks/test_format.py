import json
import shutil

import pytest

from corruptions.assets.bank import Banks, Entry
from corruptions.banks.writer import BankWriter
from corruptions.core.errors import InputError
from tests.banks.things import cut_out, entries, oval, photograph, save


def write_index(folder, entry, version=1):
    save(folder / "lion/a.png", cut_out())
    (folder / "bank.json").write_text(
        json.dumps({"format_version": version, "objects": {"lion/a.png": entry}})
    )
    return folder


def test_the_pictures_say_what_a_bank_holds(tmp_path):
    write_index(tmp_path, {"height_m": 1.2, "licence": "CC0"})
    save(tmp_path / "Polar_Bear/b.PNG", cut_out())
    (tmp_path / "lion/._a.png").touch()
    banks = Banks([tmp_path])
    assert banks.names == ("lion/a.png", "polar bear/b.PNG")
    assert [banks.get(name).entry.height_m for name in banks.names] == [1.2, None]
    assert banks.get("lion/a.png").opaque_xywh == (105, 40, 91, 121)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_with_a_wrapper_folder_is_the_same_bank(tmp_path, kind):
    folder = write_index(tmp_path / "bank", {"licence": "CC0"})
    archive = shutil.make_archive(tmp_path / "packed", kind, tmp_path, "bank")
    assert Banks([archive]).get("lion/a.png").use == Banks([folder]).get("lion/a.png").use


def test_colour_under_transparent_pixels_does_not_change_the_digest(tmp_path):
    rgba = cut_out()
    rgba[~oval(), :3] = 255
    save(tmp_path / "b/lion/a.png", rgba)
    assert Banks([write_index(tmp_path / "a", {}), tmp_path / "b"]).names == ("lion/a.png",)


def test_different_pictures_of_one_name_are_refused(tmp_path):
    save(tmp_path / "b/lion/a.png", cut_out(colour=(1, 2, 3)))
    with pytest.raises(InputError, match="same name"):
        Banks([write_index(tmp_path / "a", {}), tmp_path / "b"])


@pytest.mark.parametrize(
    ("entry", "version", "said"),
    [({}, 2, "upgrade"), ({}, "one", "not a bank's index"), ({"height_m": -1}, 1, "lion/a.png > height_m")],
)
def test_a_bad_index_is_refused(tmp_path, entry, version, said):
    with pytest.raises(InputError, match=said):
        Banks([write_index(tmp_path, entry, version)])


def test_every_unusable_picture_is_named(tmp_path):
    save(tmp_path / "lion/opaque.png", photograph(oval()))
    save(tmp_path / "lion/clear.png", 0 * cut_out())
    with pytest.raises(InputError, match=r"(?s)clear.png has no opaque.*opaque.png has no transparent"):
        Banks([tmp_path]).check()


def test_two_runs_can_fill_one_bank(tmp_path):
    with BankWriter(tmp_path) as first, BankWriter(tmp_path) as second:
        first.add("lion/a.png", cut_out(), Entry(licence="one"))
        second.add("lion/b.png", cut_out(), Entry(licence="two"))
    assert entries(tmp_path) == {"lion/a.png": {"licence": "one"}, "lion/b.png": {"licence": "two"}}


def test_an_interrupted_run_keeps_what_it_finished(tmp_path):
    with pytest.raises(KeyboardInterrupt), BankWriter(tmp_path) as bank:
        bank.add("lion/a.png", cut_out(), Entry())
        raise KeyboardInterrupt
    assert Banks([tmp_path]).names == tuple(entries(tmp_path)) == ("lion/a.png",)
