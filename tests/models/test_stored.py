"""`benchmark --out`, several models at once, and frames without labels."""

import json
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from corruptions.core.errors import InputError
from corruptions.evaluation.compare import compare
from corruptions.evaluation.options import Bootstrap, Options
from corruptions.evaluation.stored.files import read_run, tallies_files
from corruptions.generation.job import Job
from corruptions.generation.recipe import load_recipe
from corruptions.generation.selection import Filter
from corruptions.models import contestants
from corruptions.models.benchmark import benchmark, benchmark_each
from corruptions.models.predictor import load_predictor
from tests.evaluation.cases import read_results
from tests.folders import snapshot
from tests.models.toys import all_road
from tests.streets import colour_model, write_source

OPTIONS = Options(bootstrap=Bootstrap(resamples=100), pictures=True)
RUN = {"severities": [3], "options": OPTIONS}
MODELS = ("--model", "tests.streets:colour_model", "--model", "tests.models.toys:all_road")


@pytest.fixture(scope="module")
def job(source):
    return Job("synobjs", source)


@pytest.fixture(scope="module")
def whole(job):
    return benchmark(load_predictor(colour_model), job, **RUN).as_dict()


def watched(calls, sharpness=1, then=lambda: None):
    def model(image):
        calls.append(1)
        then()
        return colour_model(image) * sharpness

    model.__name__ = "colour_model"
    return load_predictor(model)


@pytest.mark.parametrize("workers", [1, 2])
def test_an_interrupted_run_resumes_to_the_same_result(job, whole, tmp_path, workers):
    calls = []

    def interrupt():
        if len(calls) == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        benchmark(watched(calls, then=interrupt), job, out=tmp_path, workers=workers, **RUN)
    with pytest.raises(InputError, match="has 2 of its 3 frames"):
        read_results(tmp_path)
    (tmp_path / ".0123.partial").write_text("half")
    calls = []
    assert benchmark(watched(calls), job, out=tmp_path, **RUN).as_dict() == whole
    assert len(calls) == 4  # A clean scene and a frame as checks, and then the last of each.
    assert read_results(tmp_path, OPTIONS.bootstrap)["colour_model"].as_dict() == whole
    assert sorted(path.suffix or path.name for path in tmp_path.iterdir()) == [".md", ".npz", "manifests"]


def test_tallies_are_on_disk_while_the_run_goes_on(job, tmp_path, monkeypatch):
    monkeypatch.setattr(contestants, "_SAVE_EVERY_S", 0)
    seen = []

    def look():
        seen.extend(len(read_run(path, counts=False).scorer.keys) for path in tallies_files(tmp_path))

    benchmark(watched([], then=look), job, out=tmp_path, workers=1, **RUN)
    assert seen[0] == 1


def test_a_wider_run_and_a_further_model_do_only_what_is_missing(job, whole, tmp_path, monkeypatch):
    benchmark(watched([]), job, only=Filter(limit=2), out=tmp_path, **RUN)
    rendered, render = [], job.renderer.render
    monkeypatch.setattr(job.renderer, "render", lambda *given: rendered.append(given[2]) or render(*given))
    both = {"colour_model": watched(calls := []), "road": load_predictor(all_road)}
    results = benchmark_each(both, job, out=tmp_path, **RUN)
    assert (len(calls), rendered.count(3)) == (4, 1 + 3)  # One frame is rendered again, as a check.
    assert results["colour_model"].as_dict() == whole
    assert "near chance" in results["road"].notes[0] and "near chance" not in str(whole)
    assert sorted(read_results(tmp_path)) == ["colour_model", "road"]


def test_another_run_is_never_mixed_in(job, source, tmp_path):
    out = tmp_path / "out"
    benchmark(watched([]), job, out=out, **RUN)
    before, retouched = snapshot(out), shutil.copytree(source, tmp_path / "retouched")
    first, second = sorted(retouched.rglob("*_leftImg8bit.png"))
    shutil.copy(first, second)
    relabelled = shutil.copytree(source, tmp_path / "relabelled")
    for path in relabelled.rglob("*_labelIds.png"):
        ids = np.array(Image.open(path))
        Image.fromarray(np.where(ids == 11, np.uint8(12), ids)).save(path)
    for predictor, own_job, changes, message in [
        (watched([], 1.1), job, {}, "predicted .* differently"),
        (lambda image: watched([])(image), job, {"severities": [2]}, "the severities 3"),
        (watched([]), Job(load_recipe("synobjs", seed=5), source), {}, "another recipe, seed"),
        (watched([]), Job("synobjs", retouched), {}, "another image"),
        (load_predictor(all_road), Job("synobjs", relabelled), {}, "other labels"),
        (watched([]), job, {"only": Filter(limit=1)}, "now left out"),
        (watched([]), job, {"out": retouched}, "not this run's"),
    ]:
        with pytest.raises(InputError, match=message):
            benchmark(predictor, own_job, **(RUN | {"out": out} | changes))
    assert snapshot(out) == before

    (path,) = tallies_files(out)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="truncated"):
        read_results(out)
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("index.json", '{"format": "bravo-corruptions-tallies", "format_version": 3}')
    with pytest.raises(InputError, match="version 3"):
        read_results(out)


@pytest.mark.slow
def test_an_effect_whose_code_has_changed_is_not_mixed_in(source, tmp_path, monkeypatch):
    job = Job("fog", source)
    benchmark(watched([]), job, only=Filter(limit=1), out=tmp_path, **RUN)
    effect = job.renderer.effects["fog"]
    render = effect.render
    monkeypatch.setattr(effect, "render", lambda scene, drawn, severity: render(scene, drawn, severity / 2))
    with pytest.raises(InputError, match=r"other pixels for bravo_fog/.* at severity 3"):
        benchmark(watched([]), job, out=tmp_path, **RUN)


def test_results_on_other_pixels_under_the_same_names_are_not_ranked(source, tmp_path):
    darker, predictor = shutil.copytree(source, tmp_path / "darker"), load_predictor(colour_model)
    for path in darker.rglob("*_leftImg8bit.png"):
        Image.fromarray(np.array(Image.open(path)) // 2).save(path)
    results = [benchmark(predictor, Job("synrain", own), **RUN) for own in (source, darker)]
    with pytest.raises(InputError, match="different images"):
        compare(*results)


def test_several_models_are_an_ensemble_that_says_so_unless_scored_separately(
    cli, source, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    run = ("benchmark", *MODELS, "--source", source, "--recipe", "synrain", "--severity", 3, "--out", "out")
    outcome = cli(*run, "--json", "r.json", "--tables", "tables")
    for text in (
        outcome.out,
        *(p.read_text("utf-8") for p in tmp_path.glob("**/*") if p.suffix in (".html", ".tex", ".md")),
    ):
        assert "ensemble of" in text
    assert json.loads((tmp_path / "r.json").read_text())["inputs"]["name"].startswith("ensemble of")
    assert "one for each" in cli(*run, "--separately", "--name", "a").err
    outcome = cli(*run, "--separately", "--name", "../colours", "--name", "road")
    assert outcome.status == 0 and "../colours" in outcome.out and "corruptions compare out" in outcome.out
    assert len(tallies_files(tmp_path / "out")) == 3


def test_without_labels_the_change_from_the_clean_prediction_is_scored(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pictures = write_source(tmp_path / "source", 2) / "leftImg8bit"
    job, model = Job("synrain", pictures, layout="folder"), load_predictor(colour_model)
    frames = [(job.render(planned, 0), job.render(planned, 4)) for planned in job.plan()]
    changed = np.array([model(clean.image).classes != model(wet.image).classes for clean, wet in frames])
    valid = ~np.array([wet.invalid for _, wet in frames])
    run = ("benchmark", *MODELS[:2], "--source", pictures, "--layout", "folder", "--recipe", "synrain")
    outcome = cli(*run, "--severity", 4, "--json", "r.json", "--out", "out")
    assert outcome.status == 0 and f"{100 * changed.mean():.1f}" in outcome.out
    assert json.loads((tmp_path / "r.json").read_text())["metrics"] == pytest.approx(
        {"synrain_changed_all_at_4": changed.mean(), "synrain_changed_valid_at_4": changed[valid].mean()}
    )
    assert 0 < changed[valid].mean() != changed.mean()
