"""Veils, tiny things, plugins and other datasets: no fault as generated, and one in a wrong mask."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from corruptions import load_plugin
from corruptions.audit.findings import HIDDEN, UNTOUCHED
from corruptions.effects import registry
from corruptions.formats.layout_files import load_layout
from corruptions.generation.generate import generate
from corruptions.generation.layouts import with_layout
from corruptions.generation.recipe import load_recipe
from corruptions.generation.selection import Filter
from tests.audit.helpers import BEAR, SHAPE, audit, box, clean_street, edit, found, only, write_frame

CHAINS = """
subsets:
  wetfog: {effects: [fog, lensrain], frames_per_500_scenes: 500}
  hidden: {effects: [obstacles, fog], frames_per_500_scenes: 500}
  dazzled: {effects: [flare, lensrain], frames_per_500_scenes: 500}
"""


def made(recipe, source, out, **options):
    generate(recipe, source, out, only=Filter(limit=1), workers=1, **options)
    return out


def spoil(dataset, change):
    for path in [*dataset.rglob("*_invIds.png"), *dataset.rglob("*_mask.png")]:
        edit(path, change)


def checks(result, level="fault"):
    return {check for _, check in found(result, level)}


@pytest.mark.parametrize("recipe", ["fog", "lensrain", "obstacles"])
def test_a_shipped_recipe_is_judged_by_its_own_rule_even_without_manifest(source, tmp_path, recipe):
    sweep = made(recipe, source, tmp_path, sweep=[0.5, 2, 5])
    assert checks(audit(sweep, source)) == set()
    for manifest in list(sweep.rglob("manifest.json")):
        manifest.unlink()
    assert checks(audit(sweep, source)) == set()
    spoil(sweep, lambda mask: np.roll(mask, 50, 0))
    assert UNTOUCHED in checks(audit(sweep / "severity-2" if recipe == "obstacles" else sweep, source))
    if recipe == "lensrain":
        spoil(sweep, np.zeros_like)
        assert HIDDEN in checks(audit(sweep, source))


@pytest.mark.slow
def test_chains_under_a_veil_have_no_fault(source, tmp_path):
    (tmp_path / "chains.yaml").write_text(CHAINS)
    assert (
        checks(audit(made(tmp_path / "chains.yaml", source, tmp_path / "out", sweep=[1, 5]), source)) == set()
    )


@pytest.mark.parametrize("change", [40, -30])
def test_things_four_pixels_tall(source, tmp_path, change):
    (image, labels), marked, other = clean_street(2), box(200, 190, 6, 4), box(330, 200, 6, 4)
    frame = np.where((marked | other)[..., None], np.clip(image.astype(int) + change, 0, 255), image)
    for mask, expected in (
        (marked | other, {}),
        (marked, {HIDDEN: other}),
        (marked | other | box(100, 210, 6, 4), {UNTOUCHED: box(100, 210, 6, 4)}),
    ):
        write_frame(tmp_path, BEAR, frame.astype(np.uint8), labels, mask)
        result = audit(tmp_path, source, pictures=True)
        assert checks(result) == expected.keys()
        for check, pixels in expected.items():
            np.testing.assert_array_equal(only(result, check).pixels(SHAPE[::-1]), pixels)


@pytest.mark.parametrize("states_rule", [True, False])
def test_a_plugins_dataset_is_audited_without_its_code(source, tmp_path, monkeypatch, states_rule):
    with monkeypatch.context() as loaded:
        loaded.setattr(registry, "_registered", {})
        loaded.setattr(registry, "_plugins", {})
        loaded.setattr(sys, "path", list(sys.path))
        load_plugin(shutil.copy(Path(__file__).parents[2] / "docs/examples/mud.py", tmp_path))
        if not states_rule:
            loaded.delattr(registry.effect_class("mud"), "mask_rule")
        dataset = made("mud", source, tmp_path / "out")
        sys.modules.pop("mud", None)
    sound = audit(dataset, source)
    assert (checks(sound), checks(sound, "note")) == (set(), set() if states_rule else {"not-audited"})
    spoil(dataset, np.fliplr)
    assert checks(audit(dataset, source, opacity=None if states_rule else 0.5)) == {HIDDEN, UNTOUCHED}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("layout", "folder", "recipes"),
    [
        ("camvid", "camvid", ["bravo", "fog", "lensrain", "obstacles"]),
        ("folder", "dashcam", ["synrain", "synflare", "fog", "lensrain"]),
    ],
)
def test_real_frames_of_other_cameras(shared, tmp_path, layout, folder, recipes):
    source = shared / "data/other" / folder
    for name in recipes:
        split = {"split": "test"} if layout == "camvid" else {}
        dataset = made(with_layout(load_recipe(name), layout), source, tmp_path / name, **split)
        assert (name, checks(audit(dataset, source))) == (name, set())
    (dataset := tmp_path / "lensrain").joinpath("manifest.json").unlink()
    spoil(dataset, np.fliplr)
    assert checks(audit(dataset, source, layout=load_layout(layout)[0])) == {HIDDEN, UNTOUCHED}
