import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

from corruptions import InputError, Job, load_recipe
from corruptions.commands.common import LABELLED_LAYOUTS
from corruptions.core.classes import COLOUR_OF_TRAIN_ID, ID_OF_TRAIN_ID
from corruptions.formats.layout_files import SHIPPED_LAYOUTS, load_layout
from corruptions.formats.sources import find_scenes
from tests.streets import street

SCENE = street(0, (72, 128))
# SegNet's number for each train id that the test street has.
CAMVID = np.full(256, 11, np.uint8)
CAMVID[[10, 2, 5, 0, 1, 8, 13, 11]] = [0, 1, 2, 3, 4, 5, 8, 9]


def save(root, files):
    for name, pixels in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(root / name)
    return root


def gta_labels():
    picture = Image.fromarray(
        np.where(SCENE.labels == 255, 34, ID_OF_TRAIN_ID[SCENE.labels]).astype(np.uint8)
    )
    picture.putpalette(np.random.RandomState(0).bytes(768))
    return picture


def vistas_labels():
    """Vistas' own numbers, under its palette, which has Cityscapes' colours for the classes they share."""
    numbers = {0: 13, 1: 15, 2: 17, 5: 45, 8: 30, 10: 27, 11: 19, 13: 55, 255: 65}
    table, palette = np.zeros(256, np.uint8), np.zeros((66, 3), np.uint8)
    table[list(numbers)], palette[list(numbers.values())] = (
        list(numbers.values()),
        COLOUR_OF_TRAIN_ID[list(numbers)],
    )
    picture = Image.fromarray(table[SCENE.labels])
    picture.putpalette(palette.tobytes())
    return picture


@pytest.mark.parametrize(
    ("layout", "image", "labels", "values", "others"),
    [
        ("camvid", "val/a.png", "valannot/a.png", CAMVID[SCENE.labels], ["train/b.png"]),
        (
            "bdd100k",
            "bdd100k/images/10k/val/a.jpg",
            "bdd100k/labels/sem_seg/masks/val/a.png",
            SCENE.labels,
            ["bdd100k/images/100k/val/b.jpg", "bdd100k/labels/sem_seg/colormaps/val/a.png"],
        ),
        (
            "kitti",
            "training/image_2/a.png",
            "training/semantic/a.png",
            SCENE.label_ids,
            ["testing/image_2/b.png", "training/semantic_rgb/a.png"],
        ),
        ("gta5", "01_images/images/a.png", "01_labels/labels/a.png", gta_labels(), []),
        (
            "bdd100k",
            "bdd100k/seg/images/val/a.jpg",
            "bdd100k/seg/labels/val/a_train_id.png",
            SCENE.labels,
            ["bdd100k/seg/color_labels/val/a_train_color.png", "bdd100k/seg/images/test/b.jpg"],
        ),
        (
            "mapillary",
            "validation/images/a.jpg",
            "validation/labels/a.png",
            vistas_labels(),
            ["validation/instances/a.png", "testing/images/b.jpg"],
        ),
        (
            "mapillary",
            "validation/images/a.jpg",
            "validation/v1.2/labels/a.png",
            vistas_labels(),
            ["validation/v2.0/labels/a.png", "validation/v1.2/panoptic/a.png"],
        ),
        (
            "idd",
            "leftImg8bit/val/119/a_leftImg8bit.jpg",
            "gtFine/val/119/a_gtFine_labelcsTrainIds.png",
            SCENE.labels,
            ["gtFine/val/119/a_gtFine_labellevel3Ids.png", "leftImg8bit/test/7/a_leftImg8bit.png"],
        ),
        (
            "acdc",
            "rgb_anon/fog/val/GOPR0476/a_rgb_anon.png",
            "gt/fog/val/GOPR0476/a_gt_labelTrainIds.png",
            SCENE.labels,
            ["rgb_anon/fog/val_ref/GOPR0476/a_rgb_ref_anon.png", "gt/fog/val/GOPR0476/a_gt_invIds.png"],
        ),
    ],
    ids=["camvid", "bdd100k", "kitti", "gta5", "older bdd100k", "vistas 1", "vistas 2", "idd", "acdc"],
)
def test_each_shipped_layout_gives_the_scenes_own_classes(tmp_path, layout, image, labels, values, others):
    root = save(tmp_path / "outer/test", dict.fromkeys([image, *others], SCENE.image) | {labels: values})
    packed = shutil.make_archive(tmp_path / "download", "zip", tmp_path, "outer")
    apart = [(root / name).parents[layout == "idd"] for name in (image, labels)]
    name = f"{layout}/" + {"idd": "119_a", "acdc": "fog_a"}.get(layout, "a")
    for sources in (root, apart, root.parent, packed):
        job = Job("bravo", sources, layout=layout)
        assert list(job.scenes) == [name]
        scene = job.read(name)
        assert_array_equal(scene.labels, SCENE.labels)
        assert scene.camera.fx == pytest.approx(scene.camera.fy, rel=0.01)


def test_pictures_without_labels_generate_verify_replay_and_audit(tmp_path, cli):
    names = ["clip 1/0001.JPG", "clip 2/0001.png", "12:00 é.webp"]
    save(tmp_path / "in", {name: street(n, (72, 128)).image for n, name in enumerate(names)})
    source, out = ("--source", tmp_path / "in", "--workers", 1), tmp_path / "out"
    refused = cli("generate", "bravo", *source, "--layout", "folder", "--out", out)
    assert refused.status == 2 and "--subsets synrain,synflare" in refused.err and not out.exists()
    assert "--layout folder" in cli("generate", "bravo", *source, "--out", out).err
    command = ("generate", "bravo", *source, "--layout", "folder", "--subsets", "synrain,synflare")
    assert cli(*command, "--out", out).status == 0
    rows = json.loads((out / "manifest.json").read_text())["frames"]
    assert {row["scene"] for row in rows} == {"folder/clip 1_0001", "folder/clip 2_0001", "folder/12%3A00 é"}
    assert all(row["invalid_share"] > 0 for row in rows if row["subset"] == "synrain")
    assert cli("verify", out).status == 0
    assert cli("generate", out / "manifest.json", *source, "--out", tmp_path / "again").status == 0
    audit = cli("audit", out, *source)
    assert audit.status == 0, audit.out


def test_a_layout_of_ones_own_states_files_classes_and_camera(tmp_path):
    save(tmp_path / "in", {"a.png": SCENE.image, "a_mask.png": np.minimum(SCENE.labels, 19)})
    file = tmp_path / "rig.yaml"
    text = "images: '{name}.png'\nlabels: '{name}_mask.png'\nclasses: train-ids\n"
    camera = (
        "width_px: 256, height_px: 144, fx_px: 200, fy_px: 200, u0_px: 128, v0_px: 72, horizon_row_px: 50"
    )
    file.write_text(f"{text}void: 19\ncamera: {{{camera}, height_m: 2}}")
    scene = Job("bravo", tmp_path / "in", layout=file).read("rig/a")
    assert_array_equal(scene.labels, SCENE.labels)
    assert (scene.camera.fx, scene.camera.height_m) == (100, 2)
    changed = load_recipe("bravo", ["camera.height_m=1.5"])
    assert Job(changed, tmp_path / "in", layout=file).read("rig/a").camera.height_m == 1.5
    file.write_text(text)
    with pytest.raises(InputError, match=r"a_mask\.png holds 19, which the layout rig does not explain"):
        Job("bravo", tmp_path / "in", layout=file).read("rig/a")
    with pytest.raises(InputError, match="has no splits"):
        Job("bravo", tmp_path / "in", layout=file, split="train")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image: '{name}'", "did you mean 'images'"),
        ("images: 'a/*.png'", r"write \{name\} once"),
        ("images: '{name}'\nlabels: 'b/{name}'", "need either classes"),
        ("images: '{name}'\nlabels: 'b/{name}'\nclass_of_value: {0: rood}", "did you mean 'road'"),
        ("images: '{name}'\nvoid: 3", "do nothing without labels"),
        ("images: '{name}'\ncamera: {fx_px: 700}", "camera.width_px is missing"),
        ("images: '{name}'\nscoring: both", "does nothing without masks"),
        ("images: '{name}'\nsplits: [day]", "splits does nothing"),
        ("images: '{name}'\nsize_limits: [50, 10]", "size_limits needs"),
        ("images: '{condition}/{name}'\nmasks: 'm/{name}'", "in every pattern"),
        ("images: '{name}'\nlabels: 'b/{name}'\nclass_of_value: {0: road, 1: anomaly}", "void alone"),
        ("images: '{name}'\nlabels: 'b/{name}'\nclass_of_value: {0-3: road, 3: sky}", "3 is given twice"),
        ("images: '{name}'\nformat_version: 2", "format version 2"),
    ],
)
def test_a_faulty_layout_is_refused_by_its_key(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        Job("bravo", tmp_path, layout=tmp_path / "mine.yaml")


def test_a_recipe_states_a_camera_in_its_own_images_pixels():
    size = ["camera.width_px=1242", "camera.height_px=375"]
    with pytest.raises(InputError, match="must lie within 1242x375"):
        load_recipe("bravo", size)
    keys = {"fx_px": 721, "fy_px": 721, "u0_px": 610, "v0_px": 173, "horizon_row_px": 173}
    camera = load_recipe("bravo", size + [f"camera.{key}={value}" for key, value in keys.items()]).camera
    placed = camera.for_image((375, 1242))
    assert (placed.fx, placed.fy, placed.u0, placed.horizon_v) == (721, 721, 610, 173)


def test_real_camvid_frames_have_road_below_and_sky_above(shared):
    job = Job("bravo", shared / "data/other/camvid", layout="camvid", split="test")
    labels = np.stack([job.read(scene).labels for scene in job.scenes])
    assert len(labels) == 4
    assert np.mean(labels[:, 300:340] <= 1) > 0.9 and np.nonzero(labels == 10)[1].max() < 230


def own_layout(tmp_path, text, name="own.yaml"):
    (tmp_path / name).write_text(text)
    return load_layout(tmp_path / name)[0]


def test_splits_of_any_name_are_found_under_a_wrapper_and_above_sequences(tmp_path):
    layout = own_layout(tmp_path, "images: '{split}/{name}.png'")
    save(tmp_path / "in", dict.fromkeys(["rig/day/run/a.png", "rig/dusk/run/b.png"], SCENE.image))
    for source in (tmp_path / "in", tmp_path / "in/rig"):
        assert list(find_scenes([source], split="day", layout=layout)) == ["own/run_a"]
    # A manifest names its scenes, which an earlier release read from the outermost folder on.
    stored = {"own/day_run_a"}
    assert find_scenes([tmp_path / "in"], split=None, only=stored, layout=layout).keys() == stored


@pytest.mark.parametrize("path", ["{kind}/{split}/{name}.png", "{split}/{kind}/{name}.png"])
def test_a_copy_that_was_sorted_into_splits_gives_the_split_asked_for(tmp_path, path):
    for name, split in enumerate(("train", "valid", "test")):
        kinds = {"images": SCENE.image, "labels": gta_labels()}
        save(tmp_path, {path.format(kind=kind, split=split, name=name): own for kind, own in kinds.items()})

    def numbers(**options):
        return [scene[-1] for scene in Job("bravo", tmp_path, layout="gta5", **options).scenes]

    assert (numbers(), numbers(split="valid"), numbers(split="train")) == (["1"], ["1"], ["0"])
    assert sorted(numbers(split="all")) == ["0", "1", "2"]
    assert "test, train were left out" in Job("bravo", tmp_path, layout="gta5").notes()[0]


def test_frames_of_one_name_in_different_drives_are_both_kept(tmp_path):
    for drive in (1, 2):
        scene = street(drive, (72, 128))
        save(tmp_path, {f"leftImg8bit/val/{drive}/frame0_leftImg8bit.png": scene.image})
        save(tmp_path, {f"gtFine/val/{drive}/frame0_gtFine_labelcsTrainIds.png": scene.labels})
    with pytest.raises(InputError, match="--layout idd"):
        Job("bravo", tmp_path)
    assert list(Job("bravo", tmp_path, layout="idd").scenes) == ["idd/1_frame0", "idd/2_frame0"]


def test_a_packed_picture_in_class_colours_is_not_read_as_a_layouts_numbers(tmp_path):
    packed = Image.fromarray(COLOUR_OF_TRAIN_ID[SCENE.labels]).quantize(16)
    save(tmp_path, {"validation/images/a.png": SCENE.image, "validation/labels/a.png": packed})
    with pytest.raises(InputError, match="colour picture"):
        Job("bravo", tmp_path, layout="mapillary").read("mapillary/a")


@pytest.mark.parametrize("orientation", range(2, 9))
def test_labels_fit_a_picture_with_an_exif_rotation_or_are_refused(tmp_path, orientation):
    scene, exif = street(0, (144, 256)), Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(scene.label_ids)
    stored.info["exif"] = exif.tobytes()
    upright = np.array(ImageOps.exif_transpose(stored))
    (tmp_path / "images").mkdir()
    Image.fromarray(scene.image).save(tmp_path / "images/a.jpg", exif=exif, quality=95)

    def read(labels):
        return Job("bravo", save(tmp_path, {"labels/a.png": labels}), layout="gta5").read("gta5/a").label_ids

    assert_array_equal(read(upright), upright)
    if orientation > 4:
        assert_array_equal(read(scene.label_ids), upright)
    else:
        with pytest.raises(InputError, match="turned or mirrored"):
            read(scene.label_ids)


@pytest.mark.parametrize("size", [(144, 256), (200, 200)])
def test_a_picture_that_was_saved_on_its_side_is_not_taken_for_a_squeezed_one(tmp_path, size):
    scene = street(0, (144, 256))
    turned = Image.fromarray(np.rot90(scene.image)).resize(size)
    job = Job(
        "bravo", save(tmp_path, {"images/a.png": turned, "labels/a.png": scene.label_ids}), layout="gta5"
    )
    with pytest.raises(InputError, match="turned or mirrored"):
        job.read("gta5/a")


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("my rig.v2.yml", "my_rig_v2"),
        ("2024 caméra", "layout_2024_camera"),
        ("布局.yaml", "layout"),
        ("x" * 240, "x" * 64),
    ],
)
def test_a_layout_file_may_have_any_name(tmp_path, file, name):
    assert own_layout(tmp_path, "images: '{name}.png'", file).name == name


def test_the_longest_file_names_generate_and_stay_apart(tmp_path, cli):
    save(tmp_path / "in", {f"{'n' * 239}{n}.png": street(n, (72, 128)).image for n in (0, 1)})
    options = ("--source", tmp_path / "in", "--layout", "folder", "--workers", 1)
    assert cli("generate", "synrain", *options, "--out", tmp_path / "out").status == 0
    assert len(list(tmp_path.glob("out/images/**/*.png"))) == 2


def test_a_layout_without_the_later_keys_is_stored_as_it_always_was():
    stored = load_layout("camvid")[0].model_dump()
    assert list(stored) == ["name", "images", "labels", "classes", "class_of_value", "void"]


def test_a_layout_that_lists_several_splits_folders_itself_gets_them_all(tmp_path):
    text = "images: ['train/{name}.png', 'val/{name}.png']\nlabels: 'gt/{name}.png'\nclasses: train-ids"
    save(tmp_path, dict.fromkeys(["train/a.png", "val/b.png", "gt/a.png", "gt/b.png"], SCENE.labels))
    assert list(find_scenes([tmp_path], layout=own_layout(tmp_path, text))) == ["own/a", "own/b"]


def test_the_help_names_every_shipped_layout_and_each_loads():
    assert {"folder", *LABELLED_LAYOUTS.split(", ")} == SHIPPED_LAYOUTS.keys()
    assert all(load_layout(name)[0].name == name for name in SHIPPED_LAYOUTS)
