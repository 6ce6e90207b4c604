import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from corruptions.core.errors import InputError
from corruptions.evaluation.evaluate import evaluate
from corruptions.evaluation.options import Options
from corruptions.generation.generate import generate
from corruptions.generation.job import Job
from corruptions.generation.recipe import load_recipe
from corruptions.generation.selection import Filter
from corruptions.models.benchmark import benchmark
from corruptions.models.predict import predict
from corruptions.models.predictor import load_predictor
from tests.streets import colour_model, write_source

MODEL = "tests.streets:colour_model"
ROOT = Path(__file__).parents[2]
PLAIN = Options(bootstrap=None)


def without_inputs(result):
    levels = {name: without_inputs(level) for name, level in result.get("levels", {}).items()}
    return {**result, "inputs": None, "levels": levels}


def test_the_command_gives_the_result_of_generate_predict_and_evaluate(
    cli, source, sweep, tmp_path, monkeypatch
):
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    outcome = cli("benchmark", "--model", MODEL, "--source", source, "--sweep", "3,2", "--json", "r.json")
    assert outcome.status == 0 and "synrain" in outcome.out
    assert sorted(path.name for path in work.iterdir()) == ["benchmark.html", "r.json"]
    assert "colour_model" in (work / "benchmark.html").read_text("utf-8")
    result = json.loads((work / "r.json").read_text())
    assert result["inputs"]["models"] == [MODEL]
    predict(sweep, MODEL, tmp_path / "predictions")
    from_files = evaluate(tmp_path / "predictions", sweep, source=source, workers=1)
    assert without_inputs(result) == without_inputs(json.loads(from_files.to_json()))
    assert result["inputs"]["images_digest"] == from_files.inputs["images_digest"] is not None


@pytest.mark.slow
def test_a_run_renews_its_own_report_and_tables_and_no_others(cli, source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        frames = "--source", source, "--recipe", "camera", "--limit", 1, "--no-road-users", "--workers", 1
        return cli("benchmark", *frames, *arguments)

    for severity, report in ((1, "benchmark.html"), (2, "benchmark-2.html"), (1, "benchmark.html")):
        assert f"The report is {report}." in run("--model", MODEL, "--severity", severity).out
    assert "give --severity" in run("--model", MODEL, "--set", "severity=1").err
    for names in ("ab", "abc", "de"):
        models = [word for name in names for word in ("--model", MODEL, "--name", name)]
        run(*models, "--separately", "--severity", 1, "--out", "run", "--tables", "paper")
    ranked = [Path(f"paper/ranking{n}.csv").read_text().splitlines()[1:] for n in ("", "-2")]
    assert list(map(len, ranked)) == [3, 2]
    assert cli("compare", "run", "--tables", "paper").status == 0
    assert len(Path("paper/ranking.csv").read_text().splitlines()[1:]) == 5


def test_one_severity_with_controls_and_a_chain_scores_as_its_files_do(tmp_path):
    source = write_source(tmp_path / "source", 2, (256, 512), calibrated=True)
    (tmp_path / "own.yaml").write_text("extends: controls\nsubsets:\n  wet:\n    effects: [objects, rain]\n")
    recipe = load_recipe(tmp_path / "own.yaml", ["effects.objects.objects_per_frame=2"])
    generate(recipe, source, tmp_path / "data", severity=4, workers=1)
    predict(tmp_path / "data", colour_model, tmp_path / "predictions")
    from_files = evaluate(
        tmp_path / "predictions", tmp_path / "data", source=source, options=PLAIN, workers=1
    )
    result = benchmark(load_predictor(colour_model), Job(recipe, source), severities=[4], options=PLAIN)
    assert result.subsets["controls"].controls and result.subsets["wet"].objects
    assert result.answers.severities == [4]  # It has the clean frames to pair with, which the files lack.
    assert result.metrics == from_files.metrics
    for key in (
        key for key in from_files.table if key.level == 4 and key.subset and key.figure != "objects_found"
    ):
        assert result.table.measure("colour_model", *key[1:]) == from_files.table.measure(*key), key


def test_a_clean_scene_is_predicted_once_and_a_reused_buffer_does_no_harm(source):
    job, model, calls = Job("bravo", source), load_predictor(colour_model), []
    classes, confidence = np.empty((128, 256), np.uint8), np.empty((128, 256), np.uint16)

    def predictor(image):
        calls.append(1)
        classes[:], confidence[:] = model(image)
        image[:] = 0
        return classes, confidence

    options = {"severities": [0, 5], "only": Filter(["synrain", "synflare"]), "options": PLAIN}
    careless, tidy = (without_inputs(benchmark(p, job, **options).as_dict()) for p in (predictor, model))
    assert careless == tidy
    assert len(calls) == 2 + 4


@pytest.mark.slow
def test_a_plugins_frames_from_other_processes_score_as_those_from_this_one(source, tmp_path):
    (tmp_path / "own.yaml").write_text("extends: synobjs\nsubsets:\n  muddy:\n    effects: [mud]\n")
    mud = ROOT / "docs/examples/mud.py"
    run = ("benchmark", "--model", MODEL, "--source", source, "--recipe", "own.yaml", "--plugin", mud)
    # In a process of its own, since an effect stays registered.
    code = "from corruptions.models import shots; shots.FRAMES_WORTH_PROCESSES = 1; import cli; cli.main()"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
    for workers in "13":
        options = ("--sweep", "1,4", "--workers", workers, "--json", f"{workers}.json")
        subprocess.run(
            [sys.executable, "-c", code, *run, *options], cwd=tmp_path, env=environment, check=True
        )
    assert "muddy_miou_valid_mpc" in (result := (tmp_path / "1.json").read_text())
    assert (tmp_path / "3.json").read_text() == result


def test_a_recipe_is_scored_at_all_of_its_levels(source):
    recipe = load_recipe("fog", ["effects.fog.levels.visibility_m=[1000, 600, 400, 200, 100, 50, 30, 20]"])
    result = benchmark(load_predictor(colour_model), Job(recipe, source), options=PLAIN, workers=1)
    curve = result.curves["fog_miou_valid"].values
    assert result.severities == list(range(8)) and curve[7] != curve[5]


def test_a_damaged_scene_is_refused_before_the_model_runs(source, tmp_path):
    copy = shutil.copytree(source, tmp_path / "source")
    last = max(copy.rglob("*_leftImg8bit.png"))
    last.write_bytes(last.read_bytes()[:-5000])
    with pytest.raises(InputError, match=last.name):
        benchmark(lambda image: pytest.fail("The model ran"), Job("synrain", copy))


def test_a_foreign_file_is_never_replaced_by_the_report(cli, source, tmp_path):
    (tmp_path / "mine.html").write_text("mine")
    outcome = cli("benchmark", "--model", MODEL, "--source", source, "--report", tmp_path / "mine.html")
    assert outcome.status == 2 and (tmp_path / "mine.html").read_text() == "mine"
