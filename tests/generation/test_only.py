"""`--only`: single frames of a finished plan, from a recipe, a manifest or a bundle."""

import zipfile

import pytest

from corruptions import __version__, generate
from corruptions.formats.manifest import read_manifest
from tests.streets import scene_name


@pytest.fixture(scope="module")
def whole(source, tmp_path_factory):
    return generate("bravo", source, tmp_path_factory.mktemp("whole"), workers=1)[0].path


def last_rows(dataset):
    """Frames late in their round-robin, which a plan of their scene alone would make otherwise."""
    rows = {row.subset: row for row in read_manifest(dataset).frames}
    return rows["synobjs"], rows["outofcontext"]


def test_recipe_manifest_and_bundle_give_the_frames_of_the_whole_run(cli, run, whole, tmp_path):
    rows = last_rows(whole)
    image = whole / read_manifest(whole).files(rows[1])["image"]
    only = ("--only", rows[0].key, "--only", image)
    assert cli("export", whole, "--format", "bundle", "--out", tmp_path / "all.zip").status == 0
    assert cli("export", whole, "--format", "bundle", *only, "--out", tmp_path / "two.zip").status == 0
    ways = [
        ("bravo", only),
        (whole / "manifest.json", only),
        (tmp_path / "all.zip", only),
        (tmp_path / "two.zip", ()),
    ]
    for number, (recipe, options) in enumerate(ways):
        out = tmp_path / str(number)
        assert run(recipe, out, *options).status == 0
        part = read_manifest(out)
        assert (part.frames, part.dataset_id) == (rows, read_manifest(whole).dataset_id)
        assert (out / image.relative_to(whole)).read_bytes() == image.read_bytes()


def test_a_scene_s_name_picks_all_its_frames(run, whole, tmp_path):
    assert run("bravo", tmp_path, "--only", scene_name(1)).status == 0
    expected = tuple(row for row in read_manifest(whole).frames if row.scene.endswith(scene_name(1)))
    assert len(expected) > 1 and read_manifest(tmp_path).frames == expected


def test_a_key_that_picks_nothing_is_refused(run, whole, tmp_path):
    key = last_rows(whole)[0].key
    assert f"did you mean {key!r}" in run("bravo", tmp_path, "--only", key + "x").err
    for other in (("--limit", 1), ("--subsets", "synrain")):
        outcome = run("bravo", tmp_path, "--only", key, *other)
        assert outcome.status == 2 and "--limit and --exclude leave" in outcome.err
    assert not list(tmp_path.iterdir())


def test_frames_points_to_only(run, whole, tmp_path):
    thing, ground = last_rows(whole)
    for name, row in (("thing", thing), ("ground", ground)):
        (tmp_path / name).write_text(row.key)
    assert "--only" in run("bravo", tmp_path / "a", "--frames", tmp_path / "thing").err
    assert "--only" in run("bravo", tmp_path / "a", "--frames", ground.key).err
    assert "--only" in run(whole / "manifest.json", tmp_path / "a", "--frames", tmp_path / "ground").err
    assert "--only" in run("bravo", tmp_path / "a", "--frames", tmp_path / "ground", "--limit", 1).out


def test_a_bundle_says_which_release_and_downloads_rebuild_it(cli, run, whole, tmp_path):
    run("bravo-calibrated", tmp_path / "calibrated", "--subsets", "synflare", "--limit", 1)
    texts = []
    for dataset in (whole, tmp_path / "calibrated"):
        cli("export", dataset, "--format", "bundle", "--out", out := tmp_path / f"{dataset.name}.zip")
        texts.append(zipfile.Path(out, "README.txt").read_text())
    assert f"bravo-corruptions {__version__}" in texts[0]
    assert "leftImg8bit_trainvaltest.zip, gtFine_trainvaltest.zip.\n" in texts[0]
    assert "disparity_trainvaltest.zip" in texts[1] and "camera_trainvaltest.zip" in texts[1]
