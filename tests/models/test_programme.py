"""One table from several recipes and real sets, at once or one after the other."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from corruptions import (
    Bootstrap,
    Filter,
    InputError,
    Job,
    Options,
    benchmark,
    compare,
    load_predictor,
    load_recipe,
)
from corruptions.formats.manifest import read_manifest
from corruptions.models.benchmark import benchmark_each
from corruptions.models.options import Inference
from corruptions.report.scores.contents import result_tables
from corruptions.report.scores.view import View
from tests.folders import snapshot
from tests.streets import colour_model, street

RUN = {"severities": [1, 4], "options": Options(bootstrap=Bootstrap(resamples=100)), "workers": 1}
MODEL = load_predictor(colour_model)


def rows(result, subset):
    return {key[1:]: result.table.measure(*key) for key in result.table if key.subset == subset}


@pytest.fixture(scope="module")
def jobs(source):
    return [Job(name, source) for name in ("synflare", "fog")]


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """Two dark photographs with labels, and one with an anomaly."""
    root = tmp_path_factory.mktemp("real")
    for number in (7, 8):
        scene = street(number)
        files = {
            f"rig/night/images/{number}.png": scene.image // 3,
            f"rig/night/labels/{number}.png": scene.labels,
        }
        files |= {
            f"rig/clear/images/c{number}.png": scene.image,
            f"rig/clear/labels/c{number}.png": scene.labels,
        }
        files |= {
            "lost/images/0.png": scene.image,
            "lost/labels_masks/0.png": (scene.labels == 13).astype(np.uint8),
        }
        for name, values in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(values).save(root / name)
    return [root / "rig", root / "lost"]


@pytest.fixture(scope="module")
def at_once(jobs, real):
    seen = []

    def predictor(image):
        seen.append(image.tobytes())
        return MODEL(image)

    predictor.__name__ = "colour_model"
    return benchmark(predictor, jobs, real=real, **RUN), seen


def test_clean_frames_are_predicted_once_and_real_sets_are_further_rows(at_once):
    result, seen = at_once
    assert len(seen) == 2 + 2 * (2 + 2) + 5  # Clean scenes, two levels of two recipes, and photographs.
    assert list(result.scores.levels) == ["synflare", "fog", "lost", "rig_clear", "rig_night"]
    assert result.mean_of == ["synflare", "fog"]
    assert result.metrics["rig_night_miou_valid"] < result.metrics["rig_clear_miou_valid"]
    assert result.metrics["lost_auroc_ood"] is not None
    assert result.conditions["fog"][1][0].name == "visibility_m"


def test_a_folder_takes_further_recipes_later_and_gives_the_same_table(at_once, jobs, real, tmp_path):
    alone = benchmark(MODEL, jobs[1], out=tmp_path, **RUN)
    assert rows(alone, "fog") == rows(at_once[0], "fog")
    later = benchmark(MODEL, jobs[0], real=real, out=tmp_path, **RUN)
    for subset in ("", *at_once[0].scores.levels):
        assert rows(later, subset) == rows(at_once[0], subset)
    benchmark_each({"other": MODEL}, jobs[1], out=tmp_path, **RUN)
    ranking = compare(tmp_path, options=RUN["options"])
    assert list(ranking.frames) == ["fog"] and "not every model has finished them: lost" in str(ranking.notes)


def test_real_sets_on_any_split_are_named_apart(source, tmp_path):
    for name in ("foggy", "plain"):
        for kind, ending in (("leftImg8bit", "leftImg8bit"), ("gtFine", "gtFine_labelIds")):
            (folder := tmp_path / name / kind / "test/town").mkdir(parents=True)
            shutil.copy(min(source.rglob(f"*_{ending}.png")), folder)
    real = [tmp_path / "foggy", tmp_path / "plain"]
    with pytest.raises(InputError, match="use --real-split test"):
        benchmark(MODEL, [], real=real, workers=1)
    result = benchmark(MODEL, [], real=real, real_split="test", workers=1)
    assert list(result.subsets) == ["foggy_test", "plain_test"]


def test_a_function_joins_a_folder_only_on_a_picture_that_it_has_seen(jobs, real, tmp_path):
    named = load_predictor("tests.streets:colour_model")  # Its digest is of its code, and not of any weights.
    benchmark(named, jobs[1], out=tmp_path, only=Filter(limit=1), **RUN)
    assert "Its weights are not recorded." in (tmp_path / "methods.md").read_text()
    with pytest.raises(InputError, match="give the earlier --source"):
        benchmark(named, [], real=real, out=tmp_path, **RUN)


def test_another_camera_and_confidence_are_stated(source, tmp_path):
    predictor = load_predictor(colour_model, inference=Inference(confidence="entropy"))
    job = Job(load_recipe("fog", ["camera.height_m=3"]), source)
    result = benchmark(predictor, job, out=tmp_path, only=Filter(limit=1), **RUN)
    assert "with entropy as its confidence" in " ".join(View.of(result).sources)
    assert "with camera.height" in (tmp_path / "methods.md").read_text()


def test_a_transposed_answer_and_a_script_that_exits_are_refused(tmp_path):
    with pytest.raises(InputError, match="transpose its output"):
        load_predictor(lambda image: colour_model(image).swapaxes(1, 2))(street(0).image)
    (tmp_path / "script.py").write_text("raise SystemExit(0)")
    with pytest.raises(InputError, match="exits when imported"):
        load_predictor(f"{tmp_path / 'script.py'}:model")


def test_bravos_means_hold_only_its_own_subsets(at_once, jobs):
    alone = benchmark(MODEL, jobs[0], **RUN)
    for level in (1, 4):
        means = [own.levels[level].metrics["semantic_hmean"] for own in (alone, at_once[0])]
        assert means[0] == means[1] is not None


def test_a_folder_of_manifests_is_rebuilt_as_a_sweep(cli, jobs, source, tmp_path):
    result = benchmark(MODEL, jobs[1], out=tmp_path / "run", only=Filter(limit=1), **RUN)
    made = cli("generate", tmp_path / "run/manifests/fog", "--source", source, "--out", tmp_path / "frames")
    assert made.status == 0, made.err
    for level in (1, 4):
        manifest = read_manifest(tmp_path / f"frames/severity-{level}")
        assert manifest.dataset_id == result.levels[level].subsets["fog"].info.dataset_id


def test_a_real_sets_printed_miou_is_its_own(real):
    result = benchmark(MODEL, [], real=real[0], workers=1)
    table = result_tables(View.of(result))["costs"]
    printed = {row[0]: row[table.columns.index("mIoU")].value for row in table.rows}
    alone = {
        name: rows(benchmark(MODEL, [], real=real[0], only=Filter(subsets=[name]), workers=1), name)
        for name in ("rig_clear", "rig_night")
    }
    assert printed == {name: own[name, None, "miou_present", ""].value for name, own in alone.items()}
    assert "on shared classes" in table.columns


def test_two_recipes_may_have_a_subset_of_one_name(jobs, source, tmp_path):
    thick = Job(load_recipe("fog", ["name=thick", "seed=1"]), source)
    arguments = RUN | {"only": Filter(limit=1), "out": tmp_path, "severities": [3]}
    benchmark(MODEL, jobs[1], **arguments)
    for _ in range(2):
        result = benchmark(MODEL, thick, **arguments)
        assert list(result.subsets) == ["fog", "thick-fog"] and result.subsets["thick-fog"].info.seed == 1


@pytest.mark.parametrize("severity", [1, 4])
def test_a_model_that_changed_on_one_level_only_is_not_given_its_old_scores(jobs, tmp_path, severity):
    job, arguments = jobs[1], RUN | {"only": Filter(limit=1), "out": tmp_path}
    defended = job.render(job.plan()[0], severity).image
    benchmark(lambda image: MODEL(image), job, **arguments)
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=f"at severity {severity} differently"):
        benchmark(
            lambda image: MODEL(255 - image if np.array_equal(image, defended) else image), job, **arguments
        )
    assert snapshot(tmp_path) == before


def test_the_command_shares_its_filters_and_settings_among_the_recipes(
    cli, source, real, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    model = ("benchmark", "--model", "tests.streets:colour_model", "--workers", 1)
    recipes = (
        "--source",
        source,
        "--recipe",
        "synflare",
        "--recipe",
        "fog",
        "--severity",
        2,
        "--real",
        real[0],
    )
    choice = ("--subsets", "fog,rig_night", "--set", "effects.fog.levels.visibility_m=[900, 800, 77]")
    outcome = cli(*model, *recipes, *choice, "--json", "r.json", "--tables", "paper", "--figures", "paper")
    assert outcome.status == 0, outcome.err
    assert list(json.loads((tmp_path / "r.json").read_text())["subsets"]) == ["fog", "rig_night"]
    assert "77 m of visibility" in " ".join(outcome.out.split())
    costs = (tmp_path / "paper/costs.md").read_text()
    assert all(text in costs for text in ("rig\\_night", "fog with seed 0", "SHA-256"))
    assert (
        len({path.stem for path in (tmp_path / "paper").iterdir() if path.suffix in (".tex", ".pdf")})
        <= 4 + 3
    )
    assert "did you mean 'fog'" in cli(*model, *recipes, "--subsets", "fogg").err
    assert "need --source" in cli(*model, "--real", real[0], "--recipe", "fog").err
    assert "--source" in cli(*model).err
