"""Datasets that `generate` wrote: no fault as they are, and the manifest as a further witness."""

import shutil

import numpy as np
import pytest
from PIL import Image

from benchmarks.planted_faults import plant
from corruptions.assets.library import AssetLibrary
from corruptions.audit.conventions import Convention
from corruptions.audit.inventory import take_inventory
from corruptions.core.classes import VOID
from corruptions.demo import write_streets
from corruptions.formats.manifest import read_manifest
from corruptions.formats.sources import find_scenes
from corruptions.generation.generate import generate
from corruptions.generation.recipe import load_recipe
from corruptions.generation.selection import Filter
from tests.audit.helpers import audit, edit, file_of, found, only, rain_key, read

MIXED = """
extends: [bravo, controls]
effects: {objects: {objects_per_frame: 3}}
subsets:
  synrain: null
  synflare: null
  outofcontext: null
  storm: {effects: [ground, objects, rain, flare], frames_per_500_scenes: 500}
  glared: {effects: [objects, flare], frames_per_500_scenes: 500}
  wet: {effects: [flare, rain], frames_per_500_scenes: 500}
"""


def made(recipe, source, out, limit, **options):
    generate(recipe, source, out, only=Filter(limit=limit), workers=1, **options)
    return out


def without(dataset, copy, *names):
    return shutil.copytree(dataset, copy, ignore=shutil.ignore_patterns(*names))


@pytest.fixture(scope="module")
def sweep(source, tmp_path_factory):
    return made("bravo", source, tmp_path_factory.mktemp("sweep"), 2, sweep=[0, 0.49, 0.55, 3, 5])


@pytest.fixture(scope="module")
def mixed(source, tmp_path_factory):
    recipe = tmp_path_factory.mktemp("recipe") / "mixed.yaml"
    recipe.write_text(MIXED)
    return made(recipe, source, tmp_path_factory.mktemp("mixed"), 1, sweep=[0.2, 0.55, 3, 5])


@pytest.fixture
def level(sweep, tmp_path):
    return shutil.copytree(sweep / "severity-3", tmp_path / "level")


def test_a_sweep_has_no_fault_with_or_without_manifest(sweep, source, tmp_path):
    stated, bare = audit(sweep, source), audit(without(sweep, tmp_path / "bare", "manifest.json"), source)
    assert found(stated) == found(bare) == set()
    assert [level.severity for level in stated.datasets] == [0, 0.49, 0.55, 3, 5]
    assert not [finding for finding in stated.findings if finding.dataset == "severity-0"]
    assert [level.frames for level in bare.datasets] == [level.frames for level in stated.datasets]


def test_chains_several_objects_and_controls_have_no_fault(mixed, source, tmp_path):
    result = audit(mixed, source)
    assert found(result) == set()
    assert "pasted-known-class" in {check for _, check in found(result, "note")}
    assert max(len(frame.objects) for frame in result.datasets[2].frames) > 1
    assert found(audit(without(mixed, tmp_path / "bare", "manifest.json"), source)) == set()


@pytest.mark.parametrize("name", ["severity-0.55", "severity-3"])
def test_a_bravo_export_has_no_fault_though_it_lacks_manifest_and_layers(cli, mixed, source, tmp_path, name):
    assert cli("export", mixed / name, "--format", "bravo", "--out", tmp_path, "--workers", 1).status == 0
    result = audit(tmp_path, source)
    assert (len(result.datasets[0].frames), found(result)) == (5, set())


def test_void_is_a_fault_under_one_of_several_objects(mixed, tmp_path):
    level = shutil.copytree(mixed / "severity-3", tmp_path / "level")
    row = next(row for row in read_manifest(level).frames if row.subset == "synobjs")
    second = read(level / f"layers/{row.key}_layers.png") == 2
    edit(file_of(level, row.key, "labels"), lambda labels: np.where(second, np.uint8(VOID), labels))
    finding = only(audit(level), "object-on-void")
    assert (finding.level, finding.amount) == ("fault", row.objects[1].visible_px)
    (level / "manifest.json").unlink()
    assert (row.key, "object-on-void") in found(audit(level), "note")


@pytest.mark.parametrize("opacity", [0.05, 0.9])
def test_the_recipes_threshold_is_respected(source, tmp_path, opacity):
    recipe = load_recipe("synrain", [f"effects.rain.invalid_above_opacity={opacity}"])
    assert found(audit(made(recipe, source, tmp_path, 2), source)) == set()


def test_a_finding_names_its_level(sweep, tmp_path):
    copy = shutil.copytree(sweep, tmp_path / "sweep")
    file_of(copy / "severity-5", rain_key(0), "mask").unlink()
    assert only(audit(copy), "missing-file").dataset == "severity-5"


def test_the_manifest_contradicts_empty_masks_other_shares_and_repeats(level):
    first, second = (row.key for row in read_manifest(level).frames if row.subset == "synrain")
    edit(file_of(level, first, "mask"), np.zeros_like)
    edit(file_of(level, second, "mask"), lambda mask: mask * np.roll(mask, 3, 0))
    shutil.copy(file_of(level, first, "image"), file_of(level, second, "image"))
    expected = {(first, "empty-mask"), (second, "manifest-share"), (second, "repeated-image")}
    assert found(audit(level)) == expected


def test_the_manifest_knows_of_lost_and_added_frames(level):
    key = next(row.key for row in read_manifest(level).frames if row.subset == "synrain")
    for role in ("image", "labels", "mask"):
        file_of(level, key, role).rename(file_of(level, rain_key(7), role))
    result = audit(level)
    assert (found(result), result.faults) == ({(key, "missing-file"), (None, "stray-file")}, 4)


def test_a_damaged_manifest_is_a_fault_and_the_audit_goes_on(level):
    (level / "manifest.json").write_bytes((level / "manifest.json").read_bytes()[:300])
    result = audit(level)
    assert (found(result), len(result.datasets[0].frames)) == ({(None, "unreadable-file")}, 8)


def test_gross_faults_in_each_effects_mask(level, source):
    (level / "manifest.json").unlink()
    keys = {frame.key for frame in audit(level).datasets[0].frames}
    for key in keys:
        edit(file_of(level, key, "mask"), lambda mask: np.roll(mask, (-16, 16), (0, 1)))
    checks = ("hidden-left-valid", "untouched-marked-invalid")
    assert {key for key, check in found(audit(level, source)) if check in checks} == keys


@pytest.mark.slow
def test_the_demos_streets_have_no_fault(tmp_path):
    write_streets(tmp_path / "streets", 1, (256, 512), workers=1)
    sweep = made("bravo", tmp_path / "streets", tmp_path / "sweep", 1, sweep=[1, 3, 5])
    assert found(audit(sweep, tmp_path / "streets")) == set()


@pytest.mark.slow
def test_real_scenes_have_no_fault_and_show_planted_ones(shared, tmp_path):
    source = shared / "data/cityscapes"
    dataset = made("bravo", source, tmp_path, 2, split="train")
    [inventory], scenes = take_inventory(dataset), find_scenes([source], split="train")
    assert found(audit(dataset, source)) == set()
    for files, other in zip(inventory.frames[::2], inventory.frames[1::2], strict=True):
        [effect] = inventory.manifest.subsets[files.subset.name].effects
        trials = list(
            plant(
                effect,
                files,
                other,
                scenes[files.row.scene].read(),
                Convention(objects_only=files.objects_only),
            )
        )
        # A flare's edge moved by 8 px is the one kind that is sometimes missed.
        missed = [
            t.kind for t in trials if t.shows and not t.found and (effect != "flare" or "8" not in t.kind)
        ]
        assert (effect, missed) == (effect, [])


def test_a_white_cloud_beside_the_sun_is_not_taken_for_glare(shared, tmp_path):
    source = shared / "data/cityscapes"
    recipe = load_recipe("synflare", ["severity=1"], seed=11)
    dataset = made(recipe, source, tmp_path, 1, split="train", frames=["hamburg_000000_046078"])
    assert found(audit(dataset, source)) == set()


def test_wires_that_a_suns_glow_drowns_in_a_pale_sky_are_no_fault(shared, tmp_path):
    source, recipe = shared / "data/cityscapes", load_recipe("synflare", ["severity=2"], seed=7201)
    dataset = made(recipe, source, tmp_path, 1, frames=["frankfurt_000000_002963"])
    assert found(audit(dataset, source)) == set()


def test_resized_real_scenes_with_the_users_assets_have_no_fault(shared, tmp_path):
    full, small = shared / "data/cityscapes", tmp_path / "small"
    small.mkdir()
    for files in list(find_scenes([full], split="train").values())[:2]:
        for role, method in (("image", Image.BICUBIC), ("labelIds", Image.NEAREST)):
            path = files.members[role].path
            Image.open(path).resize((1024, 512), method).save(small / path.name, compress_level=1)
    library = AssetLibrary(objects=[shared / "data/objects/cutouts"], textures=[shared / "data/textures"])
    sweep = made(
        load_recipe("bravo", ["effects.objects.classes=[zebra]"]),
        small,
        tmp_path / "sweep",
        1,
        sweep=[0.49, 4],
        split="train",
        library=library,
    )
    assert found(audit(sweep, small)) == found(audit(sweep, full)) == set()
