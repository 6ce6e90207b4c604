"""Road users from `benchmark` to the report, with models that go blind at a known distance."""

import base64
import csv
import gzip
import html
import io
import json
import re
import shlex
import shutil

import numpy as np
import pytest
from PIL import Image

from corruptions import (
    Filter,
    Job,
    benchmark,
    compare,
    evaluate,
    generate,
    load_plugin,
    load_predictor,
    load_recipe,
    predict,
)
from corruptions.core.classes import BUILDING, CAR, PERSON
from corruptions.core.conditions import Condition
from corruptions.evaluation.options import Bootstrap, Options
from corruptions.evaluation.road_users.breaking import conditions_at, runs_one_way
from corruptions.formats.manifest import read_manifest
from corruptions.report.scores.outputs import Outputs
from corruptions.report.scores.road_users import tables
from corruptions.report.scores.summary import summary_text
from tests.evaluation import curtain
from tests.streets import write_source

PLUGIN = "tests.evaluation.curtain"
PEOPLE_M = np.ravel(curtain.PEOPLE_M)
VISIBILITY_M = (64, 32, 16, 8)
OPTIONS = Options(bootstrap=Bootstrap(resamples=100), uiou_thresholds=(0,), pictures=True)
QUICK = {"options": OPTIONS, "workers": 1}
COMPARING = Options(bootstrap=OPTIONS.bootstrap)


def model(name):
    return load_predictor(f"{PLUGIN}:{name}")


def said(result):
    return " ".join(summary_text(result).split())


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    load_plugin(PLUGIN)
    return curtain.write_source(tmp_path_factory.mktemp("curtain") / "source").parent


@pytest.fixture(scope="module")
def job(root):
    return Job("curtain", root / "source")


@pytest.fixture(scope="module")
def results(root, job):
    return {n: benchmark(model(n), job, out=root / "run", **QUICK) for n in ("keen", "dim")}


def shares(result, figure, part=""):
    return [
        result.table.measure(result.scores.model, "curtain", s, figure, part).value or 0 for s in range(5)
    ]


def point(result, group, share):
    return next(p for p in result.road_users.breaking_points if (p.group, p.share) == (group, share))


def test_everyone_has_one_fate_at_every_level(results):
    dim, seen_m = results["dim"], [45, 34, 18, 10, 6]
    mask_m = [np.inf, *(2 * visibility for visibility in VISIBILITY_M)]
    found_clean = PEOPLE_M <= 45
    expected = {
        "found": [np.mean(far >= PEOPLE_M) for far in seen_m],
        "missed": [np.mean(~found_clean)] * 5,
        "hidden": [np.mean(found_clean & (far < PEOPLE_M)) for far in mask_m],
        "lost": [
            np.mean(found_clean & (a < PEOPLE_M) & (b >= PEOPLE_M))
            for a, b in zip(seen_m, mask_m, strict=True)
        ],
    }
    for fate, values in expected.items():
        assert shares(dim, f"people_{fate}") == pytest.approx(values)
    assert np.sum(list(expected.values()), axis=0) == pytest.approx(1)
    curves = json.loads(dim.to_json())["curves"]
    assert curves["curtain_people_found"]["values"] == pytest.approx(expected["found"])
    assert curves["curtain_vehicles_found"]["values"] == [1, 1, 1, 1, 0]


def test_the_distance_at_which_it_goes_blind_shows_in_the_bands(results):
    keen = results["keen"]
    assert shares(keen, "people_found", "0 to 15 m") == pytest.approx([1, 1, 1, 1, 2 / 7])
    assert shares(keen, "people_found", "15 to 30 m") == [1, 1, 1, 0, 0]
    assert shares(keen, "people_found", "30 to 60 m") == [1, 1, 0, 0, 0]


def test_the_breaking_point_is_worked_out_by_hand(results):
    # Of the 16 within 30 m, none is lost at 32 m of visibility and 9 are at 16 m.
    half = point(results["keen"], "people", 0.5)
    assert (half.outcome, half.within_m, half.found_when_clean) == ("between", 30, 16)
    assert half.severity == pytest.approx(2 + 8 / 9)
    assert half.conditions[0].value == pytest.approx(32 / 2 ** (8 / 9), abs=0.05)
    text = said(results["keen"])
    assert (
        "of the 16 people within 30 m that it finds on clean frames, it loses half at 17 m of visibility ["
        in text
    )
    assert "too few vehicles to say" in text and "Distances are from stereo." in text


def test_no_breaking_point_lies_beyond_the_tested_levels(job):
    mild = benchmark(model("keen"), job, severities=[1, 2], **QUICK)
    assert (point(mild, "people", 0.5).outcome, point(mild, "people", 0.1).outcome) == ("never", "never")
    assert "lost under a tenth of the people within 30 m at every level of curtain" in said(mild)
    assert "The intervals do not rule out a tenth in curtain" in said(mild)  # Four scenes prove little.
    hard = benchmark(model("keen"), job, severities=[3, 4], **QUICK)
    assert "loses half already at 16 m of visibility, the mildest that was tested" in said(hard)
    one = benchmark(model("keen"), job, severities=[3], **QUICK)
    assert "(16 m of visibility), it loses 56% [" in said(one) and not one.road_users.breaking_points
    few = benchmark(model("keen"), job, only=Filter(limit=2), **QUICK)
    assert "too few people to say where it loses them: it finds 10 on the clean frames, in 2 scenes" in said(
        few
    )


def test_a_model_that_ignores_the_picture_gets_no_credit(job):
    def everywhere(train_id):
        return lambda image: (np.full(image.shape[:2], train_id, np.uint8), None)

    assert "too few people to say" in said(benchmark(everywhere(BUILDING), job, **QUICK))
    assert "takes 100% of the free road for vehicles" in said(benchmark(everywhere(CAR), job, **QUICK))


def test_a_model_that_sees_people_everywhere_in_bad_weather_breaks_at_once(job):
    def panicking(image):
        clean = image[0, 0, 2] < len(curtain.PEOPLE_M)
        return np.where(clean, image[..., 0], np.uint8(PERSON)), None

    result = benchmark(panicking, job, severities=[1, 2], **QUICK)
    assert shares(result, "people_found")[:3] == [1, 1, 1]
    assert point(result, "people", 0.5).outcome == "mildest"


def test_each_lost_person_is_listed_once_at_the_mildest_level(results):
    lost = results["keen"].road_users.lost
    people = [user for user in lost if user.group == "people"]
    assert [user.distance_m for user in people] == sorted(PEOPLE_M[PEOPLE_M > 8])
    for user in people:
        assert user.severities == [s for s, far in enumerate(VISIBILITY_M, 1) if user.distance_m > far]
        assert list(user.box_xywh) == curtain.box_of(
            curtain.PEOPLE_M[int(user.key[-1])].index(user.distance_m)
        )


def test_compare_ranks_by_the_breaking_point_from_tallies_and_from_json(root, results, tmp_path):
    for name, result in results.items():
        (tmp_path / f"{name}.json").write_text(result.to_json())
    for comparison in (
        compare(root / "run", options=COMPARING),
        compare([tmp_path / "dim.json", tmp_path / "keen.json"]),
    ):
        first, second = comparison.road_users.rankings["curtain"]["people"]
        assert "keen" in first.model and first.surely_beyond_next
        assert (first.point.severity, second.point.severity) == pytest.approx((2 + 8 / 9, 2))
        assert "surely lasts longer" in said(comparison)


def test_no_model_outlasts_another_beyond_the_tested_levels(job, tmp_path):
    for name in ("keen", "dim"):  # Up to level 1.5, one loses nobody and the other a few.
        benchmark(model(name), job, severities=[1, 1.5], out=tmp_path, **QUICK)
    places = compare(tmp_path, options=COMPARING).road_users.rankings["curtain"]["people"]
    assert [(own.rank, own.point.outcome) for own in places] == [(1, "never")] * 2
    assert not places[0].surely_beyond_next


def test_a_comparison_lists_each_models_losses_and_shows_them_first(root, results, tmp_path):
    comparison = compare(root / "run", options=COMPARING)
    Outputs(report=tmp_path / "report.html", tables=tmp_path / "paper").write(comparison)
    rows = list(csv.DictReader((tmp_path / "paper/lost_road_users.csv").read_text().splitlines()))
    for name, result in results.items():
        listed = [(row["frame"], float(row["metres"])) for row in rows if row["model"].endswith(name)]
        assert listed == [(user.key, user.distance_m) for user in result.road_users.lost] != []
    first_section = (tmp_path / "report.html").read_text().split("<h2")[1]
    assert "keen: A person at" in first_section and "dim: A person at" in first_section


def test_a_model_that_does_not_look_keeps_nobody(root, job, results):
    blind, banded = (benchmark(model(name), job, **QUICK) for name in ("blind", "banded"))
    assert shares(blind, "people_found") == shares(banded, "people_found") == [1] * 5
    assert point(blind, "people", 0.5).outcome == "mildest"
    comparison = compare(results | {"banded": banded})
    assert [own.model for own in comparison.road_users.rankings["curtain"]["people"]] == ["keen", "dim"]
    assert "Not ranked by the people they keep, for being near chance: banded." in said(comparison)
    assert "banded loses least" not in said(comparison)


def test_subsets_at_other_levels_are_not_called_alike(root, job, results, tmp_path):
    run = shutil.copytree(root / "run", tmp_path / "run")
    text = said(benchmark(model("dim"), Job("camera", root / "source"), severities=[3], out=run, **QUICK))
    assert "each over its own levels (camera at severity 3; curtain at severities 1 to 4)" in text
    assert "not like with like" in text and "at each level" not in text
    assert re.search(r"keen \(SHA.* It was not scored on camera\.", (run / "methods.md").read_text())


def test_the_distance_of_inserted_objects_is_no_condition_for_people(tmp_path):
    source = write_source(tmp_path, 2)

    def scored(effects):
        recipe = load_recipe("obstacles", [f"subsets.obstacles.effects={effects}"])
        return benchmark(model("blind"), Job(recipe, source), severities=[1, 5], **QUICK)

    assert scored("[obstacles]").road_users.breaking_points == []
    in_fog = scored("[obstacles, fog]")
    assert in_fog.road_users.breaking_points
    assert in_fog.conditions["obstacles"][-1][0].name == "fog_visibility_m"


@pytest.fixture(scope="module")
def sweep(root):
    generate("curtain", root / "source", root / "sweep", sweep=range(5), workers=1)
    predict([root / "sweep"], [f"{PLUGIN}:dim"], root / "predictions")
    return root / "sweep"


@pytest.mark.slow
def test_evaluate_with_the_source_agrees_with_benchmark(root, results, sweep, tmp_path):
    scored = evaluate(root / "predictions", sweep, source=root / "source", **QUICK)
    assert scored.road_users == results["dim"].road_users
    assert scored.curves["curtain_people_found"] == results["dim"].curves["curtain_people_found"]
    pages = []
    for result in (scored, results["dim"]):
        Outputs(report=tmp_path / "report.html").write(result)
        pages.append(
            re.search(r'<div class="close-ups">.*?<dl', (tmp_path / "report.html").read_text(), re.S)[0]
        )
    assert pages[0] == pages[1]


def test_one_level_without_its_clean_frames_says_only_who_is_found(root, sweep):
    scored = evaluate(root / "predictions/severity-4", sweep / "severity-4", source=root / "source", **QUICK)
    assert "it finds 0% [0, 60] of the 20 people, and the mask hides another 65%" in said(scored)
    assert not scored.table.has(scored.scores.model, "curtain", 4, "people_missed")


def test_another_source_is_refused(cli, root, sweep, tmp_path):
    other = shutil.copytree(root / "source", tmp_path / "other")
    command = ("evaluate", root / "predictions", "--truth", sweep, "--source", other, "--workers", 1)
    Image.new("L", curtain.SHAPE[::-1], 7).save(other / "town_000000_000001_gtFine_labelIds.png")
    assert "town_000000_000001 in --source has other labels" in cli(*command).err
    (other / "town_000000_000001_leftImg8bit.png").unlink()
    assert "--source lacks these scenes" in cli(*command).err


def test_the_run_s_manifests_are_those_that_generate_writes(root, results, sweep):
    for level in (f"severity-{severity}/manifest.json" for severity in range(5)):
        assert (root / "run/manifests/curtain" / level).read_bytes() == (sweep / level).read_bytes()
    assert not list((root / "run").rglob(".run*"))


def test_manifests_grow_with_the_run_and_return_if_they_are_deleted(job, sweep, tmp_path):
    manifest, run = (
        tmp_path / "manifests/curtain/severity-2",
        {"severities": [2], "out": tmp_path, **QUICK},
    )
    benchmark(model("keen"), job, only=Filter(limit=1), **run)
    assert len(read_manifest(manifest).frames) == 1
    for _ in range(2):
        benchmark(model("keen"), job, **run)
        assert read_manifest(manifest) == read_manifest(sweep / "severity-2")
        shutil.rmtree(tmp_path / "manifests")


def test_methods_name_the_run_and_an_edited_one_is_kept(root, job, results, tmp_path):
    run = shutil.copytree(root / "run", tmp_path / "run")
    text = (run / "methods.md").read_text()
    for fact in (
        "seed 0",
        "4 scenes",
        "severities 1 to 4: 64, 32, 16 and 8 m of visibility",
        f"keen (SHA-256 {results['keen'].inputs['digests'][0]}) was given",
        "dim (SHA-256",
        "have 256x128 pixels",
        "Its confidence is the top class's probability",
        "at least half of its pixels",
    ):
        assert fact in text
    (run / "methods.md").write_text(edited := text.replace("Robustness", "Sturdiness"))
    benchmark(model("keen"), job, out=run, **QUICK)
    assert ((run / "methods.md").read_text(), (run / "methods-2.md").read_text()) == (edited, text)


@pytest.mark.slow
@pytest.mark.parametrize("kept", [(), ("--out", "run")])
def test_the_printed_command_gives_the_frame_that_the_model_saw(cli, root, tmp_path, monkeypatch, kept):
    monkeypatch.chdir(tmp_path)
    recipe = (
        "--recipe",
        "curtain",
        "--plugin",
        PLUGIN,
        "--set",
        "effects.curtain.visibility_m=[200, 24, 12]",
    )
    running = ("--model", f"{PLUGIN}:keen", "--source", root / "source", "--workers", 1)
    assert cli("benchmark", *recipe, "--set", "seed=1", *running, *kept, "--tables", "paper").status == 0
    page = (tmp_path / "benchmark.html").read_text()
    assert re.search(r"<h3>(.*?)</h3>", page)[1].startswith("A person at 25 m is lost while visible")
    command = html.unescape(re.search(r"<code>(.*?)</code>", page)[1])
    assert command in [
        row["command"] for row in csv.DictReader((tmp_path / "paper/lost_road_users.csv").open())
    ]
    assert cli(*shlex.split(command)[1:], "--workers", 1).status == 0
    [image] = tmp_path.glob("lost/*/images/*/*/*.png")
    assert image.name.startswith("town_000000_000000") and np.asarray(Image.open(image))[0, 0, 2] == 24


def test_a_report_for_publishing_has_no_scene_and_a_long_table_is_attached(results, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_MOST_ON_A_PAGE", 5)
    Outputs(report=tmp_path / "report.html", pictures=False).write(results["keen"])
    page = (tmp_path / "report.html").read_text()
    assert set(re.findall(r"data:(\w+/[\w+]+)", page)) == {"image/svg+xml", "application/gzip"}
    attached = gzip.decompress(base64.b64decode(re.search(r'gzip;base64,([^"]+)', page)[1])).decode()
    assert len(list(csv.DictReader(io.StringIO(attached)))) == len(results["keen"].road_users.lost)


def test_conditions_between_levels():
    def level(cover, **others):
        return tuple(Condition.of(name, value) for name, value in {"cover_share": cover, **others}.items())

    ladder = {1: level(0.2), 3: level(1, depth_m=0.4), 4: level(1, depth_m=0.5)}
    assert [own.value for own in conditions_at(ladder, 1.5)] == [0.4, 0.1]
    assert not runs_one_way(ladder) and runs_one_way({1: ladder[1], 3: ladder[3]})
