import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from corruptions import export, generate
from corruptions.core.errors import InputError
from corruptions.formats.scene_files import input_digests
from corruptions.formats.sources import find_scenes, require_extras
from corruptions.formats.squeezing import looks_cropped
from tests.streets import draw_street, scene_name, street, write_source

FIRST = f"testville/{scene_name(0)}"
EXTRAS = ("camera", "disparity", "instances")


@pytest.fixture
def source(tmp_path):
    return write_source(tmp_path / "city [scapes] é", 2, calibrated=True)


def digests(*sources, extras=()):
    return {name: input_digests(files.read(extras), extras) for name, files in find_scenes(sources).items()}


def resave(source, pattern, change):
    for path in list(source.rglob(pattern)):
        picture = change(Image.open(path))
        picture.load()
        picture.save(path)


def test_labels_are_looked_up_from_ids(source):
    scene = find_scenes([source])[FIRST].read()
    _, ids, _, _ = draw_street(0)
    for label_id, train_id in {1: 255, 7: 0, 8: 1, 11: 2, 17: 5, 21: 8, 23: 10, 24: 11, 26: 13}.items():
        assert set(scene.labels[ids == label_id]) == {train_id}
    assert scene.instances is None and scene.disparity is None


def test_downloads_give_the_same_zipped_or_apart(source, tmp_path):
    expected = digests(source, extras=EXTRAS)
    kinds = ("leftImg8bit", "gtFine", "camera", "disparity")
    zips = [shutil.make_archive(tmp_path / "zips" / f"{k}_trainvaltest", "zip", source, k) for k in kinds]
    assert digests(*zips, extras=EXTRAS) == expected
    assert digests(tmp_path / "zips", extras=EXTRAS) == expected
    for kind in kinds:
        shutil.copytree(source / kind, tmp_path / "apart" / f"{kind}_trainvaltest" / kind)
    assert digests(*(tmp_path / "apart").iterdir(), extras=EXTRAS) == expected
    assert digests(tmp_path / "apart", extras=EXTRAS) == expected
    assert digests(source / "leftImg8bit" / "val", source / "gtFine" / "val" / "testville") == digests(source)
    assert digests(source, *zips) == digests(source)


def test_optional_files_change_nothing(source, tmp_path):
    for path in list(source.rglob("*labelIds.png")):
        Image.new("L", (256, 128)).save(str(path).replace("labelIds", "labelTrainIds"))
    write_source(source, 3, split="train")
    plain = write_source(tmp_path / "plain", 2)
    assert digests(source) == digests(plain)
    assert find_scenes([source])[FIRST].read().camera == find_scenes([plain])[FIRST].read().camera


def test_train_ids_alone_work_and_are_recorded(source):
    for number, path in enumerate(sorted(source.rglob("*labelIds.png"))):
        Image.fromarray(street(number).labels).save(str(path).replace("labelIds", "labelTrainIds"))
        path.unlink()
    assert_array_equal(find_scenes([source])[FIRST].read().labels, street(0).labels)
    assert list(digests(source)[FIRST]) == ["image", "labelTrainIds"]


def test_upper_case_jpeg_and_resized_images_work(source):
    for path in list(source.rglob("*leftImg8bit.png")):
        Image.open(path).resize((128, 64)).save(path.with_suffix(".JPG"), quality=95)
        path.unlink()
    scene = find_scenes([source])[FIRST].read(EXTRAS)
    assert_array_equal(scene.labels, street(0).labels[1::2, 1::2])
    assert scene.camera.fx == pytest.approx(2262.52 / 16)
    assert scene.camera.horizon_v == pytest.approx(427 / 16, abs=0.5)
    # Depth is in metres at any size: the road's agrees with flat ground.
    measured_m = scene.camera.depth_at_unit_disparity_m * 256 / (scene.disparity[55, 64] - 1.0)
    assert measured_m == pytest.approx(scene.camera.ground_point(64, 55)[1], rel=0.03)
    assert {24000, 26000} < set(np.unique(scene.instances).tolist())


@pytest.mark.parametrize(
    ("pattern", "change", "cause"),
    [
        ("*labelIds.png", lambda picture: picture.crop((0, 0, 256, 100)), "256x100 but its image is 256x128"),
        ("*labelIds.png", lambda picture: Image.fromarray(street(0).labels), "if these are train ids"),
        ("*instanceIds.png", lambda picture: picture.convert("L"), "has 8 bits"),
    ],
)
def test_maps_that_cannot_be_right_are_refused(source, pattern, change, cause):
    resave(source, pattern, change)
    with pytest.raises(InputError, match=cause):
        digests(source, extras=EXTRAS)


def test_what_is_lacking_is_named(source, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="holds no Cityscapes images"):
        find_scenes([tmp_path / "empty"])
    with pytest.raises(InputError, match="use --split val"):
        find_scenes([source], split="train")
    with pytest.raises(InputError, match="add the gtFine folder"):
        find_scenes([source / "leftImg8bit"])
    next(source.rglob(f"{scene_name(1)}_camera.json")).unlink()
    with pytest.raises(InputError, match=f"(?s)camera_trainvaltest.zip.*{scene_name(1)} has no camera"):
        require_extras(find_scenes([source]).values(), EXTRAS)
    next(source.rglob(f"{scene_name(1)}_gtFine_labelIds.png")).unlink()
    with pytest.raises(InputError, match=f"{scene_name(1)}_leftImg8bit.png"):
        find_scenes([source])


def test_two_different_files_for_one_scene_are_refused(source, tmp_path):
    with pytest.raises(InputError, match="have one scene's name"):
        find_scenes([source, write_source(tmp_path / "small", 1, (32, 64))])


@pytest.mark.parametrize("place", ["{split}_{kind}", "{kind}/{long}", "{split}/{kind}/{city}", "all"])
def test_a_rearranged_copy_gives_only_the_split_asked_for(tmp_path, place):
    for split, long, city in [("train", "training", "aachen"), ("val", "validation", "lindau")]:
        for name in [city] if place == "all" else [city, f"{split}town"]:
            for kind, ending in [("img", "leftImg8bit"), ("ann", "gtFine_labelIds")]:
                folder = tmp_path / "test" / place.format(split=split, long=long, city=name, kind=kind)
                folder.mkdir(parents=True, exist_ok=True)
                (folder / f"{name}_000000_000019_{ending}.png").touch()
    for split, city in [("train", "aachen"), ("val", "lindau")]:
        cities = {scene.partition("/")[0] for scene in find_scenes([tmp_path / "test"], split=split)}
        assert cities == ({city} if place == "all" else {city, f"{split}town"})


def test_video_frames_and_our_own_outputs_are_no_scenes(source, tmp_path):
    expected = digests(source)
    write_source(tmp_path / "video", 4, (32, 64))
    shutil.move(tmp_path / "video/leftImg8bit", source / "leftImg8bit_sequence")
    generate("synflare", source, tmp_path / "made", workers=1)
    export(tmp_path / "made", "cityscapes", tmp_path / "exported", sources=[source], workers=1)
    for name in ("made", "exported"):
        with pytest.raises(InputError, match="corrupted already"):
            find_scenes([tmp_path / name])
        shutil.copytree(tmp_path / name, source / name)
    assert digests(source) == expected
    with pytest.raises(InputError, match="corrupted already"):
        find_scenes((tmp_path / "exported/synflare").iterdir())


def test_a_copy_half_unpacked_beside_its_zips_is_whole(source):
    expected = digests(source)
    for kind in ("leftImg8bit", "gtFine"):
        shutil.make_archive(source / f"{kind}_trainvaltest", "zip", source, kind)
    shutil.rmtree(source / "gtFine")
    missing, cut = sorted(source.rglob("*_leftImg8bit.png"))
    missing.unlink()
    cut.write_bytes(cut.read_bytes()[:2000])
    assert digests(source) == expected


@pytest.mark.parametrize("size", [(171, 85), (128, 128), (256, 256)])
def test_a_rounded_or_squeezed_copy_keeps_the_whole_view(source, size):
    resave(source, "*leftImg8bit.png", lambda picture: picture.resize(size))
    scene = find_scenes([source])[FIRST].read()
    assert scene.shape == size[::-1]
    assert (scene.camera.fx, scene.camera.fy) == pytest.approx(
        (2262.52 * size[0] / 2048, 2265.3 * size[1] / 1024)
    )


@pytest.mark.parametrize("box", [(64, 0, 192, 128), (0, 0, 256, 96)])
def test_a_crop_keeps_square_pixels_and_needs_its_labels_cropped_too(source, box):
    resave(source, "*leftImg8bit.png", lambda picture: picture.crop(box))
    with pytest.raises(InputError, match=r"crop both alike, or .* --(exclude|frames)"):
        digests(source)
    resave(source, "*labelIds.png", lambda picture: picture.crop(box))
    camera = find_scenes([source])[FIRST].read().camera
    assert (camera.fx, camera.fy) == pytest.approx((2262.52 / 8, 2265.3 / 8))


def test_real_crops_are_told_from_squeezed_copies(shared):
    for files in list(find_scenes([shared / "data/cityscapes_more"]).values())[:3]:
        scene = files.read()
        assert not looks_cropped(scene.image[::4, ::8], scene.labels)
        assert looks_cropped(scene.image[:, 512:1536], scene.labels)
        assert looks_cropped(scene.image[:800], scene.labels)


def test_nineteen_for_void_is_refused_under_either_name(source):
    for number, path in enumerate(sorted(source.rglob("*labelIds.png"))):
        Image.fromarray(np.minimum(street(number).labels, 19)).save(path)
    with pytest.raises(InputError, match="train ids with 255 for void"):
        digests(source)
    for path in list(source.rglob("*labelIds.png")):
        path.rename(str(path).replace("labelIds", "labelTrainIds"))
    with pytest.raises(InputError, match="if 19 is void, save void as 255"):
        digests(source)
