"""What release 0.2.0 stored opens whole, and says which pixels it counted."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
import yaml

from corruptions import (
    Bootstrap,
    Job,
    Options,
    compare,
    evaluate,
    load_recipe,
    read_result,
    score_anomalies,
    verify,
)
from corruptions.evaluation.anomaly.components import SizeLimits
from corruptions.formats.manifest import read_manifest
from corruptions.generation.recipe import recipe_from_data
from corruptions.report.scores.summary import summary_text
from tests.evaluation.cases import PLAIN, read_results, tables_of
from tests.folders import snapshot
from tests.stored.test_v1 import V1, assert_holds

V2 = Path(__file__).parent / "v2"
QUICK = Bootstrap(resamples=100)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = tmp_path_factory.mktemp("v2")
    for name in ("datasets", "results"):
        with tarfile.open(V2 / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
    return folder


def stored(old, name):
    return json.loads((old / f"results/{name}.json").read_text())


def without(value, *keys):
    """Plain data without these keys, at any depth."""
    if isinstance(value, dict):
        return {key: without(item, *keys) for key, item in value.items() if key not in keys}
    return [without(item, *keys) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", ["dataset", "rig", "sweep/severity-0", "sweep/severity-2"])
def test_a_manifest_opens_whole_and_its_dataset_verifies(old, name):
    manifest = read_manifest(old / name)
    assert_holds(manifest.model_dump(mode="json"), json.loads((old / name / "manifest.json").read_text()))
    assert recipe_from_data(manifest.recipe, name).seed == manifest.seed
    [verification] = verify(old / name, workers=1)
    assert (verification.frames, verification.faults) == (len(manifest.frames), ())


def test_a_layout_finds_the_scenes_and_camera_that_it_found(old):
    job, manifest = Job("fog", V1 / "streets", layout=V2 / "rig.yaml"), read_manifest(old / "rig")
    assert sorted(job.scenes) == sorted(row.scene for row in manifest.frames)
    assert_holds(job.recipe.as_data()["camera"], manifest.recipe["camera"])


def test_fitted_levels_keep_their_values():
    levels = yaml.safe_load((V2 / "fitted.yaml").read_text())["effects"]["fog"]["levels"]
    recipe = load_recipe(V2 / "fitted.yaml")
    assert_holds(recipe.as_data()["effects"]["fog"]["levels"], levels)
    assert (recipe.severity, recipe.last_level) == (2, 2)


def test_a_bundle_opens_and_its_replay_names_the_release(cli, tmp_path):
    outcome = cli("generate", V2 / "bundle.zip", "--source", V1 / "streets", "--out", tmp_path / "out")
    assert outcome.status == 2 and "made by bravo-corruptions 0.2.0" in outcome.err


@pytest.mark.parametrize(
    "name", ["dataset", "level", "sweep", "comparison", "change", "change-comparison", "anomaly"]
)
def test_a_result_opens_whole(old, name):
    assert_holds(read_result(old / f"results/{name}.json").as_dict(), stored(old, name))


def test_bravos_and_smiycs_figures_keep_their_values(old):
    now = evaluate(old / "predictions/dataset", old / "dataset", options=PLAIN, workers=1)
    assert_holds(now.metrics, stored(old, "dataset")["metrics"])
    now = score_anomalies(
        old / "predictions/sweep", old / "sweep", size_limits=SizeLimits(1, 1), options=PLAIN, workers=1
    )
    renamed = {
        key.replace("_found", "_alarmed"): own for key, own in stored(old, "anomaly")["metrics"].items()
    }
    assert_holds(now.metrics, renamed)


def test_tallies_give_the_figures_that_they_gave_and_say_on_which_pixels(old):
    result, then = read_results(old / "tallies/sweep", QUICK)["colours"], stored(old, "sweep")
    now = result.as_dict()
    assert_holds(now["metrics"], then["metrics"])
    assert_holds(without(now["curves"], "intervals"), without(then["curves"], "intervals"))
    for level, own in then["levels"].items():
        assert_holds(now["levels"][level]["metrics"], own["metrics"])
        assert_holds(without(now["levels"][level]["subsets"], "found"), without(own["subsets"], "found"))
    figures = without(then["answers"]["corruptions"], "interval", "pixels")
    assert_holds(now["answers"]["corruptions"], figures)
    assert result.pixels == "valid at every level" and "without a control" in result.warnings[0]
    assert "valid at every severity" in tables_of(result)["costs"].caption
    assert "valid at every level of its run" in " ".join(summary_text(result).split())


def test_tallies_of_one_level_and_of_unlabelled_frames_give_theirs(old):
    for folder, name in (("level", "level"), ("unlabelled", "change")):
        assert_holds(
            read_results(old / "tallies" / folder, QUICK)["colours"].metrics, stored(old, name)["metrics"]
        )


@pytest.mark.parametrize("entries", [["tallies/sweep"], ["results/sweep.json", "results/sweep-greys.json"]])
def test_they_rank_as_they_did(old, entries):
    options = Options(bootstrap=QUICK) if len(entries) == 1 else Options()
    now, then = compare([old / entry for entry in entries], options=options), stored(old, "comparison")
    assert [own.name for own in now.ranking] == [own["name"] for own in then["ranking"]]
    values = now.as_dict()["ranked_figures"][0]["values"]
    assert_holds(values, without(then["ranked_figures"][0]["values"], "interval"))
    assert all(lead.interval for lead in now.ranking[0].leads.values())
    assert "An earlier release counted this" in summary_text(now)


def test_one_old_level_ranks_beside_a_new_one_by_todays_rules(old):
    entries = [old / "results/dataset.json", old / "predictions/dataset"]
    now = compare(entries, truth=old / "dataset", options=Options(), workers=1)
    assert now.metrics["miou_present"] == pytest.approx(0) and now.mean_of == ["synrain", "synflare"]
    assert "synobjs_objects_found" not in now.metrics and now.intervals["synrain_miou_present"] is None


def test_old_tallies_take_no_further_frames_and_stay_as_they_are(old, cli, tmp_path):
    before = snapshot(out := shutil.copytree(old / "tallies/level", tmp_path / "out"))
    run = (
        "--model",
        f"{V2 / 'models.py'}:greys",
        "--source",
        V1 / "streets",
        "--report",
        tmp_path / "r.html",
    )
    outcome = cli("benchmark", *run, "--recipe", "fog", "--severity", 3, "--out", out)
    assert outcome.status == 2 and "counted by release 0.2.0" in outcome.err and snapshot(out) == before
