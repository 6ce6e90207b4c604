import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from corruptions.formats.manifest import read_manifest
from corruptions.generation.generate import generate
from corruptions.generation.job import Job
from corruptions.generation.summary import share_text
from tests.folders import snapshot
from tests.streets import scene_name, street, write_source


@pytest.fixture(scope="module")
def made(source, tmp_path_factory):
    """An undisturbed run of `bravo`."""
    return generate("bravo", source, tmp_path_factory.mktemp("made"), workers=1)[0].path


@pytest.fixture
def copy(made, tmp_path):
    return shutil.copytree(made, tmp_path / "copy")


def pixels(folder, manifest, row, role):
    return np.asarray(Image.open(folder / manifest.files(row)[role]))


def test_files_have_the_official_names_and_agree_with_the_manifest(made, source):
    manifest, files = read_manifest(made), snapshot(made)
    stem = f"bravo_synrain/testville/{scene_name(0)}"
    assert {
        f"images/{stem}_leftImg8bit.png",
        f"truth/{stem}_gt_labelTrainIds.png",
        f"truth/{stem}_gt_invIds.png",
        "images/bravo_synobjs/armchair/0.png",
        "truth/bravo_synobjs/armchair/0_gt.png",
        "truth/bravo_synobjs/armchair/0_mask.png",
    } < files.keys()
    assert len(manifest.frames) == 3 + 2 + 4 + 2
    assert len(files) == 3 * len(manifest.frames) + 2
    assert str(source).encode() not in files["manifest.json"] + files["README.md"]
    job = Job("bravo", source)
    for row, planned in zip(manifest.frames, job.plan(), strict=True):
        mask = pixels(made, manifest, row, "mask")
        assert set(np.unique(mask)) == {0, 1}
        assert row.invalid_share == pytest.approx(mask.mean(), abs=1e-6)
        assert_array_equal(pixels(made, manifest, row, "image"), job.render(planned).image)


def test_classes_without_an_asset_are_told_everywhere(run, tmp_path):
    classes = ["--set", "effects.objects.classes=[sofa, okapi]"]
    size = ["--set", "effects.objects.sizes.okapi={height_m: 1.5, length_m: 2.5}"]
    outcome = run("synobjs", tmp_path, "--limit", 1, *classes, *size)
    lacking = read_manifest(tmp_path).subsets["synobjs"].classes_without_asset
    assert lacking == ("okapi",)
    card = (tmp_path / "README.md").read_text()
    assert ", ".join(lacking) in outcome.out and ", ".join(lacking) in card
    assert "not the official pixels" in card


def test_two_workers_give_the_same_bytes(run, made, tmp_path):
    assert run("bravo", tmp_path, "--workers", 2).status == 0
    assert snapshot(tmp_path) == snapshot(made)


def test_shards_give_the_same_bytes(run, made, tmp_path):
    for index in (3, 1, 0):
        assert "to come" in run("bravo", tmp_path, "--shard", f"{index}/4").out
        assert not (tmp_path / "manifest.json").exists()
    assert run("bravo", tmp_path, "--shard", "2/4").status == 0
    assert snapshot(tmp_path) == snapshot(made)
    assert run("bravo", tmp_path, "--shard", "4/4").status == 2


def test_wider_filters_resume_and_narrower_ones_lose_nothing(run, made, tmp_path):
    run("bravo", tmp_path, "--subsets", "synobjs", "--limit", 2)
    assert read_manifest(tmp_path).frames == read_manifest(made).frames[5:7]
    first = tmp_path / "images/bravo_synobjs/armchair/0.png"
    written = first.stat().st_ino
    assert "2 of them from an earlier run" in run("bravo", tmp_path).out
    assert run("bravo", tmp_path, "--limit", 1).status == 0
    assert snapshot(tmp_path) == snapshot(made)
    assert first.stat().st_ino == written


def test_exclusion_leaves_the_other_frames_as_they_were(run, made, copy, tmp_path):
    (tmp_path / "rejected.txt").write_text("bravo_synobjs/armchair/0\n")
    assert run("bravo", tmp_path / "out", "--exclude", tmp_path / "rejected.txt").status == 0
    kept = tuple(row for row in read_manifest(made).frames if row.stem != "armchair/0")
    assert read_manifest(tmp_path / "out").frames == kept
    assert "already holds excluded frames" in run("bravo", copy, "--exclude", tmp_path / "rejected.txt").err


def test_verify_finds_each_kind_of_damage_and_generate_mends_it(run, cli, made, copy):
    manifest = read_manifest(copy)
    changed, cut, gone, resaved = (copy / manifest.files(row)["image"] for row in manifest.frames[:4])
    Image.open(resaved).convert("RGBA").save(resaved)
    (copy / "truth/.DS_Store").touch()
    assert cli("verify", copy).status == 0
    values = np.array(Image.open(changed))
    values[5, 5, 1] ^= 1
    Image.fromarray(values).save(changed)
    cut.write_bytes(cut.read_bytes()[:500])
    gone.unlink()
    (copy / "images/extra.png").touch()
    outcome = cli("verify", copy)
    assert outcome.status == 1
    for fault in (
        "4 fault",
        f"{changed.name} has other pixels",
        f"{cut.name} is truncated",
        f"{gone.name} is missing",
    ):
        assert fault in outcome.out
    (copy / "images/extra.png").unlink()
    assert run("bravo", copy).status == cli("verify", copy).status == 0
    assert (copy / "manifest.json").read_bytes() == (made / "manifest.json").read_bytes()


@pytest.mark.parametrize(
    ("options", "extra_file", "cause"),
    [
        (["--seed", 1], None, "different seed"),
        (["--severity", 2], None, "different severity"),
        (["--set", "camera.height_m=1.3"], None, "different recipe"),
        (["--sweep", "3"], None, "not this run's"),
        ([], "notes.txt", "notes.txt"),
        ([], "images/bravo_synrain/mine.png", "mine.png"),
    ],
)
def test_a_folder_with_anything_else_is_refused_and_untouched(run, copy, options, extra_file, cause):
    if extra_file:
        (copy / extra_file).write_text("mine")
    before = snapshot(copy)
    outcome = run("bravo", copy, *options)
    assert outcome.status == 2 and cause in outcome.err
    assert snapshot(copy) == before


def test_only_litter_may_be_in_a_new_folder_and_sources_are_not_written_to(run, source, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert run("synrain", tmp_path).status == 2
    assert snapshot(tmp_path) == {"README.md": b"mine"}
    (tmp_path / "README.md").rename(tmp_path / ".DS_Store")
    assert run("synrain", tmp_path, "--limit", 1).status == 0
    assert "only ever read" in run("synrain", source / "out").err
    assert not (source / "out").exists()


def test_a_sweep_is_one_dataset_per_level(run, cli, made, tmp_path):
    assert (
        run("bravo", tmp_path, "--sweep", "0,2.5").status
        == run("bravo", tmp_path, "--sweep", "3").status
        == 0
    )
    assert snapshot(tmp_path / "severity-3") == snapshot(made)
    assert cli("verify", tmp_path).out.count("all 11 frames match") == 3
    clean, middle = read_manifest(tmp_path / "severity-0"), read_manifest(tmp_path / "severity-2.5")
    assert clean.dataset_id != middle.dataset_id
    for row, other in zip(clean.frames, middle.frames, strict=True):
        assert (row.key, row.scene, row.steps) == (other.key, other.scene, other.steps)
        assert_array_equal(
            pixels(tmp_path / "severity-0", clean, row, "image"), street(int(row.scene[-6:])).image
        )
        assert row.invalid_share == 0 < other.invalid_share
    assert "different seed" in run("bravo", tmp_path, "--sweep", "4", "--seed", 1).err


def test_chained_masks_are_united_and_each_pixel_has_an_owner(run, tmp_path):
    """A flare that shines from behind the scene would depend on the drops, and any on the white balance."""
    subsets = "subsets: {storm: {effects: [rain, flare]}, drops: {effects: rain}, light: {effects: flare}}"
    (tmp_path / "storm.yaml").write_text(
        subsets + "\neffects: {flare: {behind_scene: false}, rain: {grade: false}}"
    )
    assert run(tmp_path / "storm.yaml", tmp_path / "out").status == 0
    storm = read_manifest(tmp_path / "out")
    masks = {
        (row.subset, row.scene): pixels(tmp_path / "out", storm, row, "mask") > 0 for row in storm.frames
    }
    for row in (row for row in storm.frames if row.subset == "storm"):
        drops, core = masks["drops", row.scene], masks["light", row.scene]
        assert [owner.effect for owner in row.owners] == ["rain", "flare"]
        assert row.wetted_share >= drops.mean() > 0
        assert_array_equal(pixels(tmp_path / "out", storm, row, "mask"), drops | core)
        assert_array_equal(pixels(tmp_path / "out", storm, row, "layers"), np.where(core, 2, drops))


def test_a_changed_source_is_never_mixed_in(run, tmp_path):
    source = write_source(tmp_path / "source", 3)
    run("synrain", tmp_path / "out", "--limit", 1, source=source)
    used = read_manifest(tmp_path / "out").frames[0].scene
    Image.fromarray(street(9).image).save(source / f"leftImg8bit/val/{used}_leftImg8bit.png")
    before = snapshot(tmp_path / "out")
    outcome = run("synrain", tmp_path / "out", source=source)
    assert outcome.status == 2 and f"{used}: the source has a different image" in outcome.err
    assert snapshot(tmp_path / "out") == before


def test_a_changed_asset_is_never_mixed_in(run, tmp_path):
    (tmp_path / "textures").mkdir()
    options = ("--textures", tmp_path / "textures")
    Image.fromarray(street(1).image).save(tmp_path / "textures/<b>=1+1.png")
    assert run("outofcontext", tmp_path / "out", "--limit", 1, *options).status == 0
    assert "--textures" in run(tmp_path / "out/manifest.json", tmp_path / "bare").err
    Image.fromarray(street(2).image).save(tmp_path / "textures/<b>=1+1.png")
    assert "'<b>=1+1.png' is different" in run("outofcontext", tmp_path / "out", *options).err
    assert run(tmp_path / "out/manifest.json", tmp_path / "again", *options).status == 1


@pytest.mark.parametrize("pattern", ["*leftImg8bit.png", "*labelIds.png"])
def test_unreadable_scenes_are_all_named_and_the_run_resumes(run, made, tmp_path, pattern):
    source = write_source(tmp_path / "source", 3)
    broken = sorted(source.rglob(pattern))[1:]
    for path in broken:
        path.write_bytes(path.read_bytes()[:200])
    outcome = run("bravo", tmp_path / "out", source=source)
    assert outcome.status == 2 and all(path.name in outcome.err for path in broken)
    assert not (tmp_path / "out/manifest.json").exists()
    assert run("bravo", tmp_path / "out", source=write_source(source, 3)).status == 0
    assert snapshot(tmp_path / "out") == snapshot(made)


def test_withheld_labels_and_lacking_inputs_are_refused(run, tmp_path):
    source = write_source(tmp_path / "source", 2)
    assert (
        "has no camera, disparity, instances" in run("bravo-calibrated", tmp_path / "out", source=source).err
    )
    for path in source.rglob("*labelIds.png"):
        Image.new("L", (256, 128), 1).save(path)
    assert "labels are withheld" in run("bravo", tmp_path / "out", source=source).err
    assert not (tmp_path / "out").exists()


def test_the_calibrated_recipe_records_what_it_read(run, tmp_path):
    assert run("bravo-calibrated", tmp_path, "--limit", 1).status == 0
    for row in read_manifest(tmp_path).frames:
        assert set(row.inputs) == {"image", "labelIds", "instanceIds", "disparity", "camera"}


def test_a_replay_rebuilds_the_listed_frames_whatever_else_the_source_holds(run, made, tmp_path):
    larger = write_source(tmp_path / "source", 5, split="train")
    assert run(made / "manifest.json", tmp_path / "out", "--limit", 1, source=larger).status == 0
    assert run(made / "manifest.json", tmp_path / "out", source=larger).status == 0
    assert snapshot(tmp_path / "out") == snapshot(made)
    smaller = write_source(tmp_path / "smaller", 2)
    assert scene_name(2) in run(made / "manifest.json", tmp_path / "other", source=smaller).err
    assert "leave out --seed" in run(made / "manifest.json", tmp_path / "other", "--seed", 0).err


@pytest.mark.parametrize(
    ("edit", "status", "cause"),
    [
        (lambda m: m["frames"][0]["digests"].update(mask="0" * 64), 1, "the mask came out different"),
        (lambda m: m["frames"][0]["inputs"].update(image="0" * 64), 1, "the source has a different image"),
        (
            lambda m: m.update(release="0.0.1") or m["effect_versions"].update(rain=0),
            2,
            "bravo-corruptions 0.0.1",
        ),
        (lambda m: m["frames"][0].update(stem="../../../escape"), 2, "not a plain relative path"),
        (lambda m: m["frames"][0]["steps"][0].update(parameters={}), 2, "parameters of the effect 'rain'"),
        (lambda m: m.update(format_version=4), 2, "format version 4"),
    ],
)
def test_a_replay_fails_on_any_difference(run, made, tmp_path, edit, status, cause):
    manifest = json.loads((made / "manifest.json").read_text())
    edit(manifest)
    (tmp_path / "edited.json").write_text(json.dumps(manifest))
    outcome = run(tmp_path / "edited.json", tmp_path / "out", "--subsets", "synrain")
    assert outcome.status == status and cause in outcome.err
    assert not (tmp_path / "out/manifest.json").exists()


def test_a_dataset_of_another_effect_version_still_verifies(cli, copy):
    manifest = json.loads((copy / "manifest.json").read_text())
    manifest["effect_versions"]["rain"] = 0
    manifest["recipe"]["effects"]["rain"] = manifest["frames"][0]["steps"][0]["parameters"] = {"old": 1}
    (copy / "manifest.json").write_text(json.dumps(manifest))
    assert cli("verify", copy).status == 0


def test_users_words_stay_text_in_the_card(run, tmp_path):
    run("synrain", tmp_path, "--limit", 1, "--set", "description=<script>x</script> [a](b)")
    assert r"\<script\>x\</script\> \[a\](b)" in (tmp_path / "README.md").read_text()


def test_preview_draws_subsets_by_severities(cli, source, tmp_path):
    arguments = ("preview", "bravo", "--source", source, "--sweep", "0,3", "--tile-width", 256, "--out")
    assert cli(*arguments, tmp_path / "sheet.png").status == 0
    sheet = np.asarray(Image.open(tmp_path / "sheet.png"))
    outline = (sheet == (255, 40, 150)).all(axis=2)
    halves = [np.array_split(band, 2, axis=1) for band in np.array_split(outline, 4)]
    assert [(clean.any(), corrupted.any()) for clean, corrupted in halves] == [(False, True)] * 4
    assert cli(*arguments, tmp_path / "sheet.jpg").status == 2


def test_a_tiny_share_is_not_shown_as_none():
    assert list(map(share_text, (0, 0.0000312, 0.0035, 0.174))) == ["0.0%", "0.0031%", "0.35%", "17.4%"]
