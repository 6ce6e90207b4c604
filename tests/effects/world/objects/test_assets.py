import json

import numpy as np
import pytest
from PIL import Image

from corruptions.core.colour import to_linear
from corruptions.core.errors import InputError
from corruptions.effects.base import Turn
from corruptions.formats.manifest import read_manifest
from tests.effects.world.objects.stage import RED, SHAPE, objects, sample, square, write_block
from tests.streets import scene_name, write_source


def test_without_banks_every_class_has_a_model():
    effect = objects()
    assert effect.variants() == effect.settings.classes
    assert len(effect.variants()) == 26
    assert effect.missing_variants() == effect.notes() == ()


def test_a_photograph_wins_over_a_prop(tmp_path):
    effect = objects(write_block(tmp_path, "sofa/mine.png"))
    (use,) = effect.assets(sample(effect, square(), "sofa"))
    assert (use.kind, use.name) == ("cut-out", "sofa/mine.png")
    assert effect.assets(sample(effect, square(), "box"))[0].kind == "prop"


def test_the_pictures_of_a_class_take_turns(tmp_path):
    for name in "abc":
        write_block(tmp_path, f"Polar_Bear/{name}.png")
    effect = objects(tmp_path)
    used = [sample(effect, square(), "polar bear", number=n).objects[0].pose.asset for n in range(3)]
    assert used == ["polar bear/a.png", "polar bear/b.png", "polar bear/c.png"]


def test_a_folder_of_an_unknown_class_is_refused(tmp_path):
    with pytest.raises(InputError, match="'lions'; did you mean 'lion'"):
        objects(write_block(tmp_path, "lions/a.png")).variants()


def test_a_class_needs_a_size_and_a_safe_name():
    with pytest.raises(InputError, match="no built-in model, and no cut-outs whose height"):
        objects(classes="[dog]").variants()
    with pytest.raises(InputError, match="classes"):
        objects(classes="['../lion']")


def write_index(bank, **entry):
    (bank / "bank.json").write_text(json.dumps({"format_version": 1, "objects": {"lion/block.png": entry}}))
    return bank


def test_heights_come_from_the_bank_or_else_from_the_recipe(tmp_path):
    lying = write_block(tmp_path, rows=60, columns=240)
    assert sample(objects(lying), square()).objects[0].pose.height_m == pytest.approx(2.3 / 4)
    assert sample(objects(write_index(lying, height_m=0.7)), square()).objects[0].pose.height_m == 0.7


def write_inpainted(bank, scene):
    """A block painted with its feet on row 179, and a shadow to its right that halves the light."""
    write_block(bank, rows=60, columns=40)
    Image.fromarray(np.full((4, 4), 128, np.uint8)).save(bank / "lion/block.shadow.png")
    place = {"scene": scene, "frame_shape": SHAPE, "left_top": (216, 116), "shadow_xywh": (250, 172, 50, 10)}
    return write_index(bank, height_m=1.0, inpainting=place | {"model": "m", "prompt": "p", "seed": 0})


def test_an_inpainted_object_is_rebuilt_exactly_in_its_own_scene(tmp_path):
    scene = square()
    effect = objects(write_inpainted(tmp_path, scene.id))
    assert effect.home(Turn("lion", 0)) == scene.id
    assert effect.home(Turn("lion", 1)) is None
    parameters = sample(effect, scene)
    frame = effect.render(scene, parameters, 3)
    assert frame.objects[0].box_xywh == (220, 120, 40, 60)
    assert frame.objects[0].origin == "inpainted"
    assert (frame.image[frame.invalid] == RED).all()
    shadow = np.s_[172:182, 260:300]
    np.testing.assert_allclose(to_linear(frame.image[shadow]), to_linear(scene.image[shadow]) / 2, rtol=0.03)
    untouched = ~frame.invalid
    untouched[172:182, 250:300] = False
    np.testing.assert_array_equal(frame.image[untouched], scene.image[untouched])
    assert effect.render(scene, parameters, 1).objects[0].box_xywh[3] == pytest.approx(60 / 2.2, abs=1)
    dusty = effect.render(scene, parameters, 5)
    assert np.ptp(np.median(dusty.image[dusty.invalid], axis=0)) < 60


def test_elsewhere_an_inpainted_object_is_an_ordinary_cut_out(tmp_path):
    effect = objects(write_inpainted(tmp_path, "other/scene"))
    parameters = sample(effect, square())
    assert not parameters.objects[0].pose.at_home
    assert effect.render(square(), parameters, 3).objects[0].origin == "inpainted"


def test_generate_takes_an_inpainted_object_home_and_replays(tmp_path, cli):
    source = write_source(tmp_path / "source", 4, SHAPE)
    bank = write_inpainted(tmp_path / "bank", f"testville/{scene_name(2)}")
    inputs = ("--source", source, "--objects", bank, "--workers", 1)
    lions = ("--set", "effects.objects.classes=[lion]", "--limit", 2)
    assert cli("generate", "synobjs", *lions, *inputs, "--out", tmp_path / "out").status == 0
    first = read_manifest(tmp_path / "out").frames[0]
    assert (first.stem, first.scene) == ("lion/0", f"testville/{scene_name(2)}")
    assert first.objects[0].box_xywh == (220, 120, 40, 60)
    assert cli("generate", tmp_path / "out/manifest.json", *inputs, "--out", tmp_path / "again").status == 0


def test_a_lone_cut_out_that_displaces_a_model_is_announced(tmp_path, cli):
    inputs = ("--source", write_source(tmp_path / "source", 1, SHAPE), "--workers", 1, "--limit", 1)
    bank = write_block(tmp_path / "bank", "armchair/poor.png", rows=40, columns=30)
    outcome = cli("generate", "synobjs", *inputs, "--objects", bank, "--out", tmp_path / "out")
    assert "replace the built-in model in every frame of: armchair (1, 40 px tall)" in " ".join(
        (outcome.out + outcome.err).split()
    )
