"""What release 0.1.0 stored opens whole and scores alike."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

from corruptions import audit_dataset, load_recipe, verify
from corruptions.assets.bank import Banks
from corruptions.audit.result import Audit
from corruptions.effects.registry import effect_class
from corruptions.formats.manifest import read_manifest
from corruptions.generation.recipe import recipe_from_data
from tests.folders import snapshot

V1 = Path(__file__).parent / "v1"
DATASETS = ("dataset", "chain", "sweep/severity-0", "sweep/severity-1", "sweep/severity-3")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("v1")
    for name in ("exports", "results"):
        with tarfile.open(V1 / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def done(cli):
    def run(*arguments):
        outcome = cli(*arguments, "--workers", 1)
        assert outcome.status == 0, outcome.err + outcome.out

    return run


@pytest.fixture
def again(done, unpacked, tmp_path):
    """A stored result, and the one that this release writes over it."""

    def run(name, *arguments):
        path = Path(shutil.copy(unpacked / f"results/{name}.json", tmp_path))
        stored = json.loads(path.read_text())
        done(*arguments, "--no-intervals", "--json", path)
        return stored, json.loads(path.read_text())

    return run


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in items for key, leaf in leaves(item, (*path, name)).items()}


def assert_holds(new, old):
    """Every value of `old` is in `new`, in the same place."""
    new, old = leaves(new), leaves(old)
    assert old
    assert {key: new.get(key, "absent") for key in old} == pytest.approx(old, abs=1e-9)


@pytest.mark.parametrize("name", ["full", "full-calibrated", "full-chain"])
def test_a_full_recipe_keeps_its_values(name):
    path = V1 / f"recipes/{name}.yaml"
    stored, loaded = yaml.safe_load(path.read_text()), load_recipe(path).as_data()
    del stored["format_version"]
    values = leaves(loaded)
    for key, value in leaves(stored).items():  # One number stands for a list of equal ones.
        assert values.get(key, values.get((*key, 0), "absent")) == value, key


def test_a_short_recipe_keeps_its_values():
    recipe = load_recipe(V1 / "recipes/short.yaml")
    assert (recipe.seed, list(recipe.subsets)) == (7, ["controls", "wetobjects"])
    assert recipe.effects["rain"].levels.cover_share == (0, 0.04, 0.1, 0.25, 0.35, 0.55)


@pytest.mark.parametrize("name", DATASETS)
def test_a_manifest_opens_whole_and_its_dataset_verifies(name):
    manifest = read_manifest(V1 / name)
    assert_holds(manifest.model_dump(mode="json"), json.loads((V1 / name / "manifest.json").read_text()))
    assert recipe_from_data(manifest.recipe, name).seed == manifest.seed
    [verification] = verify(V1 / name, workers=1)
    assert (verification.frames, verification.faults) == (len(manifest.frames), ())


def test_a_bank_gives_the_cut_out_that_the_manifest_names():
    [cut_out] = Banks([V1 / "bank"]).of_class("lion")
    used = {use.digest for row in read_manifest(V1 / "chain").frames for use in row.assets}
    assert cut_out.use.digest in used
    assert (cut_out.entry.height_m, cut_out.entry.licence) == (1.2, "CC0 1.0")


def test_a_replay_gives_the_same_pixels_or_names_the_release(cli, tmp_path, monkeypatch):
    replay = ("generate", V1 / "sweep/severity-3/manifest.json", "--source", V1 / "streets", "--workers", 1)
    if effect_class("rain").version == 1:
        assert cli(*replay, "--out", tmp_path / "same").status == 0
        assert read_manifest(tmp_path / "same") == read_manifest(V1 / "sweep/severity-3")
        monkeypatch.setattr(effect_class("rain"), "version", 2)
    outcome = cli(*replay, "--out", tmp_path / "other")
    assert outcome.status == 2 and "made by bravo-corruptions 0.1.0" in outcome.err
    assert not (tmp_path / "other").exists()


@pytest.mark.parametrize("name", ["dataset", "sweep"])
def test_marked_predictions_score_alike(again, name):
    stored, now = again(name, "evaluate", V1 / "predictions" / name, "--truth", V1 / name)
    assert now["metrics"].keys() >= stored["metrics"].keys()
    for level, own in stored.get(
        "levels", {"": stored}
    ).items():  # A sweep's own curves count other pixels now.
        assert_holds(now.get("levels", {"": now})[level]["metrics"], own["metrics"])


def test_a_chain_keeps_its_semantic_scores(again):
    stored, now = again("chain", "evaluate", V1 / "predictions/chain", "--truth", V1 / "chain")
    assert_holds(now["metrics"], {key: value for key, value in stored["metrics"].items() if "_valid" in key})


@pytest.mark.parametrize("name", ["dataset", "chain"])
def test_anomalies_score_alike(again, name):
    arguments = ("anomaly", V1 / "predictions" / name, "--truth", V1 / name, "--size-limits", 2, 2)
    stored, now = again(f"{name}-anomaly", *arguments)
    assert_holds(now["metrics"], stored["metrics"])


def test_an_encoded_submission_scores_alike_on_an_export(again, unpacked):
    tars = unpacked / "exports/bravo"
    truth = ("--truth", tars / "bravo_TRUTH.tar", "--samples", tars / "bravo_SAMPLING.tar")
    stored, now = again("encoded", "evaluate", V1 / "predictions/encoded.tar", *truth)
    assert_holds(now["metrics"], stored["metrics"])
    assert now["dataset_ids"] == stored["dataset_ids"]


def test_a_mark_still_tells_the_levels_apart(cli, tmp_path):
    copy = shutil.copytree(V1 / "predictions/sweep/severity-1", tmp_path / "mine")
    outcome = cli("evaluate", copy, "--truth", V1 / "sweep/severity-3")
    assert outcome.status == 2 and "another dataset" in outcome.err


def test_stored_tables_are_kept_beside_new_ones(done, unpacked, tmp_path):
    tables = shutil.copytree(unpacked / "results/tables", tmp_path / "tables")
    before = (tables / "semantic.csv").read_text()
    done("evaluate", V1 / "predictions/chain", "--truth", V1 / "chain", "--tables", tables, "--details")
    assert (
        "wetobjects"
        in (tables / "semantic-2.csv").read_text()
        != before
        == (tables / "semantic.csv").read_text()
    )


def content(path):
    if path.suffix in (".png", ".webp"):
        return np.array(Image.open(path)).tolist()
    return json.loads(path.read_text()) if path.suffix == ".json" else path.read_bytes()


@pytest.mark.parametrize(
    ("layout", "subsets"),
    [("bravo", "synrain,synobjs"), ("cityscapes", "synobjs"), ("smiyc", "synobjs"), ("coco", "synobjs")],
)
def test_a_dataset_exports_alike(done, unpacked, tmp_path, layout, subsets):
    stored, now = shutil.copytree(unpacked / "exports" / layout, tmp_path / "stored"), tmp_path / "now"
    source = ("--source", V1 / "streets") if layout == "cityscapes" else ()
    done("export", V1 / "dataset", "--format", layout, "--subsets", subsets, "--out", now, *source)
    for path in list(tmp_path.glob("*/*.tar")):
        with tarfile.open(path) as archive:
            archive.extractall(path.with_suffix(""), filter="data")
        path.unlink()
    assert snapshot(now).keys() == snapshot(stored).keys()
    for name in snapshot(stored):
        assert content(now / name) == content(stored / name), name


def test_an_audit_opens_whole_and_finds_no_new_fault():
    stored = json.loads((V1 / "audits/dataset.json").read_text())
    assert_holds(Audit.model_validate(stored).model_dump(mode="json"), stored)
    now = audit_dataset(V1 / "dataset", V1 / "streets", workers=1)
    assert now.faults == stored["faults"] == 0
    assert [f.key for f in now.datasets[0].frames] == [f["key"] for f in stored["datasets"][0]["frames"]]


@pytest.mark.slow
def test_a_baseline_resumes_its_own_predictions(cli, tmp_path):
    """Resuming predicts a finished frame again, and refuses if it comes out otherwise."""
    pytest.importorskip("transformers")
    out = shutil.copytree(V1 / "predictions/baseline", tmp_path / "out")
    (lost := min(out.rglob("*_pred.png"))).unlink()
    outcome = cli("predict", V1 / "sweep/severity-0", "--model", V1 / "baseline", "--out", out)
    assert outcome.status == 0, outcome.err
    stored = V1 / "predictions/baseline" / lost.relative_to(out)
    assert np.mean(np.equal(content(lost), content(stored))) > 0.995
