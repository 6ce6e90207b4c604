import pytest

from corruptions.core.errors import InputError
from corruptions.formats.frame_lists import excluded_keys, frame_name, read_frame_list

SCENE = "lindau_000000_000019"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (SCENE, SCENE),
        (f"lindau/{SCENE}", SCENE),
        (f"C:\\bravo_data\\leftImg8bit\\val\\lindau\\{SCENE}_leftImg8bit.PNG", SCENE),
        (f"bravo_data/gtFine/val/lindau/{SCENE}_gtFine_labelIds.png", SCENE),
        (f"out/images/bravo_synrain/lindau/{SCENE}_leftImg8bit.png", f"bravo_synrain/lindau/{SCENE}"),
        (f"bravo_synflare/lindau/{SCENE}_leftImg8bit_samples.bin", f"bravo_synflare/lindau/{SCENE}"),
        (f"bravo_synflare/lindau/{SCENE}_gt_invIds.png", f"bravo_synflare/lindau/{SCENE}"),
        ("bravo_my_gt_set/polar bear/4_pred.png", "bravo_my_gt_set/polar bear/4"),
    ],
)
def test_any_file_of_a_frame_names_it(text, name):
    assert frame_name(text) == name


def test_a_list_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "list.txt").write_bytes(f'\ufeff# mine\r\n"{SCENE}",\r\n\r\n b \r\n{SCENE}'.encode())
    assert read_frame_list(tmp_path / "list.txt") == [SCENE, "b"]
    (tmp_path / "list.txt").write_text(SCENE, "utf-16")
    with pytest.raises(InputError, match="UTF-8"):
        read_frame_list(tmp_path / "list.txt")


def test_a_scene_excludes_all_its_frames_and_a_typo_is_refused():
    scenes = {"bravo_a/x": f"lindau/{SCENE}", "bravo_b/box/0": f"lindau/{SCENE}", "bravo_b/box/1": "c/c_1_1"}
    assert excluded_keys([SCENE], scenes) == {"bravo_a/x", "bravo_b/box/0"}
    assert excluded_keys(["bravo_b/box/1"], scenes) == {"bravo_b/box/1"}
    with pytest.raises(InputError, match="did you mean 'bravo_b/box/1'"):
        excluded_keys(["bravo_b/bax/1"], scenes)
