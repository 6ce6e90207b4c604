import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from PIL import Image

from corruptions.assets.bank import Banks
from corruptions.banks.inpainting import inpaint_objects
from corruptions.core.arrays import bounding_box
from corruptions.core.classes import TRAIN_ID_OF_ID, VOID
from corruptions.formats.manifest import read_manifest
from corruptions.generation.job import Job
from corruptions.models.sam import Proposal
from tests.banks.things import entries, is_orange, paint_oval, segment_orange
from tests.folders import snapshot
from tests.streets import draw_street, write_source

SHAPE = (256, 512)
CLASSES = ["cheetah", "polar bear"]


def inpaint(source, out, painter=paint_oval, segmenter=segment_orange, **options):
    options = {"classes": ["cheetah"], "load": lambda _: (painter, segmenter)} | options
    return inpaint_objects(Job("bravo", source), out, **options)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_source(tmp_path_factory.mktemp("source"), count=5, shape=SHAPE)


@pytest.fixture(scope="module")
def bank(source, tmp_path_factory):
    outcome = inpaint(source, tmp_path_factory.mktemp("bank"), classes=CLASSES, per_class=2)
    assert len(outcome.added) == 4 and not outcome.rejected
    return outcome.bank


@pytest.fixture(scope="module")
def frames(source, bank, tmp_path_factory):
    """Each frame's manifest row, cut-out and files, from a process in which PyTorch cannot be imported."""
    out = tmp_path_factory.mktemp("dataset")
    code = "import sys; sys.modules.update(torch=None, diffusers=None, transformers=None)\n"
    code += "from corruptions.commands import main; main()"
    options = ["--source", source, "--objects", bank, "--out", out, "--workers", "1", "--limit", "4"]
    options += ["--subsets", "synobjs", "--set", f"effects.objects.classes={CLASSES}"]
    subprocess.run([sys.executable, "-c", code, "generate", "bravo", *options], check=True)
    manifest, found = read_manifest(out), []
    for row in manifest.frames:
        image, mask, labels = (
            np.array(Image.open(out / manifest.files(row)[role])) for role in ("image", "mask", "labels")
        )
        found.append((row, Banks([bank]).get(row.assets[0].name), image, mask > 0, labels))
    return found


def test_generate_puts_each_painting_back_exactly_without_pytorch(bank, frames):
    assert sorted(cut_out.name for _, cut_out, *_ in frames) == sorted(entries(bank))
    for row, cut_out, image, mask, _ in frames:
        place, rgba = cut_out.entry.inpainting, cut_out.rgba()
        assert row.scene == place.scene and row.objects[0].origin == "inpainted"
        window = np.s_[place.left_top[1] :, place.left_top[0] :]
        here, solid = np.s_[: len(rgba), : rgba.shape[1]], rgba[..., 3] == 255
        assert (image[window][here][solid] == rgba[solid, :3]).all()
        assert (mask[window][here] == (rgba[..., 3] > 127)).all() and mask.sum() == (rgba[..., 3] > 127).sum()


def test_the_surroundings_and_labels_are_the_scenes_own(frames):
    for row, cut_out, image, mask, labels in frames:
        clean, ids, *_ = draw_street(int(row.scene[-6:]), SHAPE)
        (left, top), rgba = cut_out.entry.inpainting.left_top, cut_out.rgba()
        covered = np.zeros(SHAPE, bool)
        covered[top : top + len(rgba), left : left + rgba.shape[1]] = rgba[..., 3] > 0
        shaded = (image != clean).any(axis=2) & ~covered
        assert (image[shaded] <= clean[shaded]).all() and (labels[shaded] <= 1).all()
        # The stand-in's shadow lies at its feet and to the right, at half the road's brightness.
        u, v, width, height = bounding_box(mask)
        rows, columns = np.nonzero(shaded)
        assert abs(rows - (v + height)).max() < 0.3 * height and columns.mean() > u + width / 2
        assert 0.4 < (image[shaded] / clean[shaded]).min() < 0.7
        known = TRAIN_ID_OF_ID[ids] != VOID
        assert (labels[known] == TRAIN_ID_OF_ID[ids][known]).all()


def test_the_index_records_model_prompt_and_seed(source, tmp_path):
    calls = []

    def painter(image, hole, prompt, seed):
        calls.append({"prompt": prompt, "seed": seed})
        return paint_oval(image, hole, prompt, seed)

    inpaint(source, tmp_path, painter, prompt="one {object} {here}")
    [entry] = entries(tmp_path).values()
    assert calls[0]["prompt"] == "one cheetah {here}" and calls[0].items() < entry["inpainting"].items()
    assert entry["inpainting"]["model"] == "stable-diffusion-v1-5/stable-diffusion-inpainting"
    assert 0.85 < entry["height_m"] < 1.15


def test_the_bank_holds_no_pixel_of_the_scene_even_if_the_outline_is_loose(tmp_path):
    """The scene gets blues that nothing else has. This model leaves all but its object as it was given."""
    source = write_source(tmp_path / "source", count=1, shape=SHAPE)
    [file] = source.glob("leftImg8bit/**/*.png")
    scene = np.array(Image.open(file))
    scene[..., 2] = 255 * (np.indices(SHAPE).sum(axis=0) // 3 % 2)
    Image.fromarray(scene).save(file)

    def painter(image, hole, prompt, seed):
        painting = paint_oval(np.zeros_like(image), hole, prompt, seed)
        return np.where(is_orange(painting)[..., None], painting, image)

    def whole_box(image, boxes, points):
        rows, columns = np.indices(image.shape[:2])
        left, top, right, bottom = boxes[0]
        middle = (left + right) / 2
        return [
            Proposal((abs(columns - middle) < 0.3 * (bottom - top)) & (rows >= top) & (rows < bottom), 1.0)
        ]

    [name] = inpaint(source, tmp_path / "bank", painter, whole_box).added
    cut_out = Banks([tmp_path / "bank"]).get(name)
    shown = cut_out.rgba()[cut_out.rgba()[..., 3] > 0]
    assert np.mean(~is_orange(shown)) > 0.2
    assert shown[:, 2].min() > 20 and shown[:, 2].max() < 200
    assert not cut_out.rgba()[cut_out.rgba()[..., 3] == 0].any()
    assert max(cut_out.shadow_gain().shape) <= 32
    assert set(snapshot(tmp_path / "bank")) - {".lock"} == {"bank.json", name, name[:-3] + "shadow.png"}


def the_scene_itself(image, boxes, points):
    left, _, right, bottom = boxes[0]
    mask = np.zeros(image.shape[:2], bool)
    mask[bottom - 8 : bottom, left:right] = True
    return [Proposal(mask, 1.0)]


@pytest.mark.parametrize(
    ("reason", "painter", "segmenter"),
    [
        ("withheld", lambda *_: None, segment_orange),
        ("no outline", lambda image, *_: image, segment_orange),
        ("nothing painted", partial(paint_oval, scale=0.01, lift=0.5), the_scene_itself),
        ("cut off", partial(paint_oval, scale=1.3), segment_orange),
        ("wrong size", partial(paint_oval, scale=0.5), segment_orange),
    ],
)
def test_failed_attempts_are_rejected_and_bounded(source, tmp_path, reason, painter, segmenter):
    outcome = inpaint(source, tmp_path, painter, segmenter, attempts=3)
    assert outcome.reasons() == [(reason, 3)] and not snapshot(tmp_path)


def test_an_object_in_the_air_is_rejected(source, tmp_path):
    painter = partial(paint_oval, scale=0.2, lift=0.8)
    assert inpaint(source, tmp_path, painter, classes=["elephant"], attempts=1).reasons() == [
        ("not standing", 1)
    ]


def test_retrying_resuming_and_replacing(source, tmp_path):
    seeds = []

    def painter(image, hole, prompt, seed):
        seeds.append(seed)
        return paint_oval(image, hole, prompt, seed) if len(seeds) > 1 else None

    [name] = inpaint(source, tmp_path, painter).added
    assert entries(tmp_path)[name]["inpainting"]["seed"] == seeds[1]
    assert inpaint(source, tmp_path, load=pytest.fail).present == [name]
    (tmp_path / name).unlink()
    assert len(inpaint(source, tmp_path, painter).added) == 1 and len(set(seeds)) == len(seeds) == 3


def test_runs_for_single_classes_add_up_to_one_run(source, bank, tmp_path):
    for name in reversed(CLASSES):
        inpaint(source, tmp_path, classes=[name], per_class=2)
    assert snapshot(tmp_path) == snapshot(bank)


def test_a_scene_without_road_has_no_room(tmp_path):
    source = write_source(tmp_path / "source", count=1)
    Image.new("L", (256, 128), 11).save(next(source.glob("gtFine/**/*.png")))
    assert inpaint(source, tmp_path / "bank").reasons() == [("no room", 1)]


def test_the_command_passes_its_options_on(source, tmp_path, cli, monkeypatch):
    loaded = []

    def load(diffusion, sam, runtime):
        loaded.append((diffusion.steps, diffusion.side, sam, runtime.device))
        return paint_oval, segment_orange

    monkeypatch.setattr("corruptions.banks.inpainting.load_models", load)
    (model := tmp_path / "my-model").mkdir()
    options = ["--model", model, "--steps", 5, "--side", 64, "--sam", "other", "--device", "cpu"]
    options += ["--classes", "Polar_Bear,baby", "--licence", "CC0"]
    assert cli("objects", "inpaint", "--source", source, "--out", tmp_path / "bank", *options).status == 0
    assert loaded == [(5, 64, "other", "cpu")]
    assert [(e["inpainting"]["model"], e["licence"]) for e in entries(tmp_path / "bank").values()] == [
        ("my-model", "CC0")
    ] * 2


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--classes", "cheeta"], "did you mean 'cheetah'"),
        (["--prompt", "a lion"], "{object}"),
        (["--recipe", "synrain"], "no subset with the objects effect"),
        (["--side", "100"], "multiple of 16"),
        ([], "[inpaint]"),
    ],
)
def test_bad_usage_and_the_missing_extra_are_explained(source, tmp_path, cli, monkeypatch, options, said):
    monkeypatch.setitem(sys.modules, "torch", None)
    result = cli("objects", "inpaint", "--source", source, "--out", tmp_path / "bank", *options)
    assert result.status == 2 and said in result.err and not (tmp_path / "bank").exists()
