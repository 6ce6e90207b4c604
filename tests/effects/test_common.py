"""The common corruptions against their package, and the adapter that takes any function."""

import builtins
import json
import pickle
import random
from importlib import metadata

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from corruptions import InputError, Job, corrupt, generate, load_recipe, register_effect, replay
from corruptions.authoring import check_effect, image_effect
from corruptions.core.errors import CheckError
from corruptions.effects import registry
from corruptions.effects.common import CORRUPTIONS, PACKAGE
from tests.streets import street, write_source

SCENE = street(0, (48, 96))
WITHOUT_CHANCE = ("defocus_blur", "zoom_blur", "brightness", "contrast", "pixelate", "jpeg_compression")


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_source(tmp_path_factory.mktemp("source"), count=1)


@pytest.fixture
def package():
    return pytest.importorskip("imagecorruptions")


def painted(name, severity, **options):
    return corrupt(SCENE.image, name, severity, **options).image


def brighter(steps):
    return lambda image: np.clip(image.astype(int) + steps, 0, 255).astype(np.uint8)


def speckled(image):
    image[np.random.rand(*image.shape[:2]) < 0.2] = random.randrange(256)
    return image


def test_a_function_paints_its_level_and_two_levels_are_mixed():
    register_effect(image_effect("lighter", brighter(10), brighter(30)))
    assert load_recipe("lighter").last_level == 2
    for severity, steps in [(0.5, 5), (1, 10), (1.5, 20), (2, 30)]:
        frame = corrupt(np.full((8, 16, 3), 100, np.uint8), "lighter", severity)
        assert (frame.image == 100 + steps).all() and not frame.invalid.any()


def test_a_random_function_repeats_and_leaves_the_callers_streams_alone(source):
    effect = register_effect(image_effect("speckle", speckled))
    np.random.seed(1)
    random.seed(1)
    first, drawn = painted("speckle", 1), (np.random.rand(), random.random())
    assert drawn == (np.random.RandomState(1).rand(), random.Random(1).random())
    assert_array_equal(painted("speckle", 1), first)
    assert (painted("speckle", 1, seed=1) != first).any()
    check_effect(effect, source, workers=1)
    assert pickle.loads(pickle.dumps(load_recipe("speckle"))).as_data() == load_recipe("speckle").as_data()


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda image: image[::2], "turned the shape"), (lambda image: image + 0.0, "divide it by 255")],
)
def test_what_is_no_picture_of_that_size_is_refused(function, message):
    register_effect(image_effect("wrong", function))
    with pytest.raises(InputError, match=message):
        painted("wrong", 1)


def test_a_packages_release_is_part_of_a_dataset(source, tmp_path, monkeypatch):
    register_effect(image_effect("speckle", speckled, packages="numpy"))
    generate("speckle", source, tmp_path / "a", workers=1)
    manifest = json.loads((tmp_path / "a/manifest.json").read_text())
    assert manifest["packages"] == {"numpy": np.__version__} and manifest["same_bits"] is False
    replay(tmp_path / "a", source, tmp_path / "b", workers=1)
    register_effect(image_effect("speckle", brighter(1), packages="numpy"))
    with pytest.raises(CheckError, match="promises no same bits"):
        replay(tmp_path / "a", source, tmp_path / "c", workers=1)
    monkeypatch.setattr(metadata, "version", lambda name: "9.9")
    with pytest.raises(InputError, match=f"numpy=={np.__version__}, where this is 9.9"):
        replay(tmp_path / "a", source, tmp_path / "d", workers=1)
    with pytest.raises(InputError, match="different release of a package"):
        generate("speckle", source, tmp_path / "a", workers=1)


def test_without_the_extra_the_safe_way_to_install_it_is_given(cli, source, tmp_path, monkeypatch):
    def absent(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", absent)
    outcome = cli("generate", "common", "--source", source, "--out", tmp_path / "out")
    assert outcome.status == 2 and f"pip install --no-deps {PACKAGE}" in outcome.err
    assert not (tmp_path / "out").exists()


def test_an_overwritten_opencv_is_explained(cli, tmp_path, monkeypatch):
    def importing(name, *rest, usual=builtins.__import__, **named):
        if name.startswith("corruptions.generation"):
            raise ImportError("libGL.so.1: cannot open shared object file", name="cv2")
        return usual(name, *rest, **named)

    monkeypatch.setattr(builtins, "__import__", importing)
    outcome = cli("generate", "fog", "--source", tmp_path, "--out", tmp_path / "out")
    assert outcome.status == 2 and "pip uninstall --yes opencv-python" in outcome.err


@pytest.mark.slow
def test_the_recipe_has_the_packages_fifteen(package):
    assert list(load_recipe("common").subsets) == list(CORRUPTIONS) == package.get_corruption_names()


@pytest.mark.slow
@pytest.mark.parametrize("name", CORRUPTIONS)
def test_each_level_is_the_packages_own_and_repeats_under_the_seed(package, source, name):
    job = Job(load_recipe(f"common_{name}"), source)
    [step] = job.renderer.sample(SCENE, job.plan(workers=1)[0])
    seed = step.parameters["seed"]
    for level in range(1, 6):
        ours = job.renderer.render(SCENE, [step], level)[0].image
        np.random.seed(seed)
        own_seed = {"seed": seed} if name in ("impulse_noise", "glass_blur") else {}
        assert_array_equal(ours, package.corrupt(SCENE.image, level, name, **own_seed))
    first, again, other = (painted(name, 3, recipe="common", seed=seed) for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert np.array_equal(first, other) == (name in WITHOUT_CHANCE)


@pytest.mark.slow
def test_a_dataset_of_them_names_its_package_and_passes_its_audit(package, cli, source, tmp_path):
    generate("common", source, tmp_path / "a", workers=1)
    assert json.loads((tmp_path / "a/manifest.json").read_text())["packages"] == {
        PACKAGE: metadata.version(PACKAGE)
    }
    assert "same bits are not promised" in (tmp_path / "a/README.md").read_text()
    check_effect("common_impulse_noise", source, workers=2)
    assert cli("audit", tmp_path / "a", "--source", source, "--workers", 1).status == 0
    with pytest.raises(InputError, match="32 pixels each way"):
        corrupt(SCENE.image[:20], "common_frost")


@pytest.mark.slow
def test_albumentations_transforms_are_seeded_and_must_leave_labels_in_place(monkeypatch):
    monkeypatch.setenv("NO_ALBUMENTATIONS_UPDATE", "1")  # Else importing it uses the network.
    albumentations = pytest.importorskip("albumentations")
    noise = albumentations.GaussNoise(p=1)
    register_effect(image_effect("noise", noise, albumentations.Compose([noise, noise])))
    for level in (1, 2):
        assert_array_equal(painted("noise", level), painted("noise", level))
        assert (painted("noise", level) != painted("noise", level, seed=1)).any()
    register_effect(image_effect("upturned", albumentations.VerticalFlip(p=1)))
    with pytest.raises(InputError, match="moves pixels away from their labels"):
        painted("upturned", 1, labels=SCENE.labels)
    with pytest.raises(InputError, match="give p=1"):
        image_effect("seldom", albumentations.GaussNoise())
