import json
import shutil
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.special import softmax

from corruptions.core.errors import InputError
from corruptions.evaluation.evaluate import evaluate
from corruptions.models.predict import predict
from tests.folders import snapshot
from tests.streets import colour_model, street

MODEL = "tests.streets:colour_model"
OFFICIAL = {  # Image, and what its prediction is called.
    "bravo_ACDC/fog/test/GOPR0475/frame_000247_rgb_anon.png": "frame_000247_rgb_anon_pred.png",
    "bravo_SMIYC/RoadAnomaly21/images/airplane0000.jpg": "airplane0000_pred.png",
    "bravo_synobjs/polar bear/4.png": "4_pred.png",
    "bravo_synrain/lindau/lindau_000000_000019_leftImg8bit.png": "lindau_000000_000019_leftImg8bit_pred.png",
}


def save(path, number=0, shape=(32, 64)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(street(number, shape).image).save(path)


@pytest.fixture
def official(tmp_path):
    for number, name in enumerate(OFFICIAL):
        save(tmp_path / "official" / name, number, (32 + number, 64))
    return tmp_path / "official"


def test_every_image_gets_the_models_classes_and_top_probability(cli, dataset, tmp_path):
    outcome = cli("predict", dataset, "--model", MODEL, "--out", tmp_path)
    images = list((dataset / "images").rglob("*.png"))
    assert (outcome.status, outcome.out) == (0, f"Predicted {len(images)} frames into {tmp_path}.\n")
    assert f"{len(images)}/{len(images)}" in outcome.err
    for path in images:
        truth = softmax(colour_model(np.array(Image.open(path))), axis=0)
        stem = tmp_path / path.relative_to(dataset / "images").with_suffix("")
        classes, confidence = (Image.open(f"{stem}_{kind}.png") for kind in ("pred", "conf"))
        assert (classes.mode, confidence.mode) == ("L", "I;16")
        assert_array_equal(classes, truth.argmax(axis=0))
        assert_allclose(np.array(confidence) / 65536, truth.max(axis=0), atol=2e-5)


def test_a_sweeps_predictions_score_on_their_own_level_only(cli, sweep, tmp_path):
    assert cli("predict", sweep, "--model", MODEL, "--out", tmp_path, "--subsets", "synrain").status == 0
    assert sorted(p.name for p in tmp_path.iterdir()) == ["severity-0", "severity-2", "severity-3"]
    score = ("evaluate", tmp_path / "severity-2", "--subsets", "synrain", "--workers", 1, "--truth")
    assert cli(*score, sweep / "severity-2").status == 0
    wrong = cli(*score, sweep / "severity-3")
    assert wrong.status == 2 and "another dataset" in wrong.err


def test_a_folder_inside_a_dataset_keeps_its_id(dataset, tmp_path):
    predict(dataset / "images" / "bravo_synflare", colour_model, tmp_path)
    identity = json.loads((dataset / "manifest.json").read_text())["dataset_id"]
    assert json.loads((tmp_path / "predict.json").read_text())["dataset_ids"] == {"synflare": identity}


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_the_official_folders_get_the_official_names(official, tmp_path, packing):
    for stray in (
        "bravo_synobjs/polar bear/4_mask.png",
        "bravo_synobjs/polar bear/._4.png",
        "images/logo.png",
    ):
        save(official / stray)
    given = shutil.make_archive(tmp_path / "packed", packing, tmp_path, "official") if packing else official
    assert predict(given, colour_model, tmp_path / "out").predicted == 4
    for name, prediction in OFFICIAL.items():
        assert (
            Image.open((tmp_path / "out" / name).with_name(prediction)).size
            == Image.open(official / name).size
        )


def test_an_interrupted_run_resumes_to_the_same_files(dataset, tmp_path):
    calls = []

    def model(image):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return colour_model(image)

    with pytest.raises(KeyboardInterrupt):
        predict(dataset, model, tmp_path / "resumed")
    (tmp_path / "resumed" / ".0123.partial").write_text("half")
    summary = predict(dataset, model, tmp_path / "resumed")
    assert summary.resumed == 3
    assert len(calls) == 4 + 1 + summary.predicted  # One finished frame is checked.
    predict(dataset, model, tmp_path / "whole")
    assert snapshot(tmp_path / "resumed") == snapshot(tmp_path / "whole")


def test_a_second_run_cannot_write_where_the_first_is_at_work(official, tmp_path):
    def model(image):
        with pytest.raises(InputError, match="Another process"):
            predict(official, "tests.models.toys:all_road", tmp_path / "out")
        return colour_model(image)

    assert predict(official, model, tmp_path / "out", subsets=["synrain"]).predicted == 1


def test_separate_downloads_make_one_submission(official, tmp_path):
    first, second = official / "bravo_ACDC", official / "bravo_SMIYC"
    predict(first, colour_model, tmp_path / "out")
    with pytest.raises(InputError, match="name those too"):  # Nothing would show that the model is the same.
        predict(second, colour_model, tmp_path / "out")
    summary = predict([first, second], colour_model, tmp_path / "out")
    assert (summary.predicted, summary.resumed) == (1, 1)
    with pytest.raises(InputError, match="same frame"):
        predict([official, shutil.copytree(first, tmp_path / "bravo_ACDC")], colour_model, tmp_path / "other")


def test_more_subsets_can_be_added(official, tmp_path):
    predict(official, colour_model, tmp_path / "out", subsets=["acdcfog"])
    summary = predict(official, colour_model, tmp_path / "out")
    assert (summary.predicted, summary.resumed) == (3, 1)
    with pytest.raises(InputError, match="did you mean 'synrain'"):
        predict(official, colour_model, tmp_path / "out", subsets=["rain"])


@pytest.mark.parametrize("then", [None, ["synflare"]])
def test_new_weights_under_an_old_name_are_never_mixed_in(dataset, tmp_path, then):
    sharpness = 1

    def model(image):
        return colour_model(image) * sharpness

    predict(dataset, model, tmp_path, subsets=["synrain"])
    before, sharpness = snapshot(tmp_path), 1.1
    with pytest.raises(InputError, match="changed"):
        predict(dataset, model, tmp_path, subsets=then)
    assert snapshot(tmp_path) == before


def test_other_images_under_the_same_names_are_never_mixed_in(official, tmp_path):
    predict(official, colour_model, tmp_path / "out")
    save(official / "bravo_synobjs/polar bear/4.png", 9, (34, 64))
    with pytest.raises(InputError, match="changed"):
        predict(official, colour_model, tmp_path / "out")


def test_another_run_or_a_foreign_file_is_left_alone(cli, sweep, dataset, official, tmp_path):
    out = tmp_path / "out"
    assert cli("predict", dataset, "--model", MODEL, "--out", out, "--subsets", "synrain").status == 0
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "0_pred.png").write_text("mine")
    before = snapshot(tmp_path)
    for arguments, message in [
        ((dataset, "--out", out, "--confidence", "entropy"), "confidence was probability"),
        ((dataset, "--out", out, "--model", "tests.models.toys:all_road"), "models was"),
        ((sweep / "severity-2", "--out", out), "another dataset"),
        ((official, "--out", out), "another dataset"),
        ((sweep, "--out", out), "not this run's"),
        ((dataset, "--out", tmp_path / "mine"), "(0_pred.png)"),
        ((dataset, "--out", tmp_path / "mine" / "0_pred.png"), "is a file"),
        ((official, "--out", official / "predictions"), "inside"),
    ]:
        outcome = cli("predict", "--model", MODEL, *arguments)
        assert outcome.status == 2 and message in outcome.err
    assert snapshot(tmp_path) == before


def test_unreadable_images_are_listed_together_and_cost_nothing_else(cli, official, tmp_path):
    for name in list(OFFICIAL)[:2]:
        (official / name).write_bytes((official / name).read_bytes()[:200])
    outcome = cli("predict", official, "--model", MODEL, "--out", tmp_path / "out")
    assert outcome.status == 2 and all(name in outcome.err for name in list(OFFICIAL)[:2])
    assert len(list((tmp_path / "out").rglob("*_pred.png"))) == 2


def test_a_dataset_that_is_incomplete_is_refused(dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    (lost := next((copy / "images").rglob("*.png"))).unlink()
    with pytest.raises(InputError, match=lost.name):
        predict(copy, colour_model, tmp_path / "out")
    (copy / "manifest.json").unlink()
    (copy / ".run").mkdir(exist_ok=True)
    (copy / ".run" / "header.json").write_text("{}")
    with pytest.raises(InputError, match="unfinished"):
        predict(copy, colour_model, tmp_path / "out")


def test_a_model_may_be_a_file_or_a_module_in_the_working_folder(cli, official, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "my code").mkdir()
    for path in ("local_network.py", "my code/other_network.py"):
        (tmp_path / path).write_text("from tests.models import toys\n")
    names = ("--model", "local_network:toys.all_road", "--model", "my code/other_network.py:toys.all_road")
    assert cli("predict", official, *names, "--window", "32x16", "--out", "out").status == 0
    confidence = np.array(Image.open("out/bravo_synobjs/polar bear/4_conf.png"))
    assert_allclose(confidence / 65536, np.exp(3) / (np.exp(3) + 18), atol=2e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "tests.models.toys:voc_classes"], "shape (21, 8, 8)"),
        (["--model", "tests.models.toys:absent"], "no function 'absent'"),
        (["--model", "absent_module:f"], "No module named 'absent_module'"),
        (["--model", "absent.py:f"], "no file absent.py"),
        (["--model", "./absent"], "no model folder"),
        (["--model", MODEL, "--window", "big"], "window is 'big'"),
        (["--model", MODEL, "--overlap", "1"], "overlap is 1"),
        (["--model", MODEL, "--height", "0"], "height is 0"),
        (["--model", MODEL, "--overlap", "0.5"], "--overlap needs --window"),
        (["--model", MODEL, "--preprocess", "unit"], "--preprocess is for ONNX"),
        (["--model", MODEL, "--precision", "float16"], "--precision is for"),
        (["--model", "absent.onnx"], "no model file"),
    ],
)
def test_a_bad_model_or_option_leaves_nothing_behind(cli, official, tmp_path, arguments, message):
    outcome = cli("predict", official, "--out", tmp_path / "out", *arguments)
    assert outcome.status == 2 and message in outcome.err
    assert not (tmp_path / "out").exists()


def test_without_pytorch_each_command_names_the_extra(cli, source, dataset, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for arguments in (
        ("predict", dataset, "--model", "someone/segformer", "--out", tmp_path / "out"),
        ("baseline", "fit", "--source", source, "--out", tmp_path / "out"),
        ("benchmark", "--model", "someone/segformer", "--source", source, "--report", tmp_path / "out"),
    ):
        outcome = cli(*arguments)
        assert outcome.status == 2 and "[models]" in outcome.err
    assert not (tmp_path / "out").exists()


def test_any_pictures_are_predicted_under_their_own_names(cli, tmp_path):
    (tmp_path / "in/day 1").mkdir(parents=True)
    for name in ("day 1/0.jpg", "0.PNG"):
        Image.fromarray(street(0, (32, 64)).image).save(tmp_path / "in" / name)
    command = ("predict", tmp_path / "in", "--model", "tests.models.toys:all_road", "--out", tmp_path / "out")
    assert "Predicted 2 frames" in cli(*command).out
    written = {path.relative_to(tmp_path / "out").as_posix() for path in tmp_path.rglob("*_pred.png")}
    assert written == {"bravo_folder/0_pred.png", "bravo_folder/day 1/0_pred.png"}
    assert "2 were already there" in cli(*command).out


def test_a_layout_says_which_pictures_to_predict(cli, tmp_path):
    for name in ("rgb/val/a.png", "rgb/train/b.png", "depth/val/a.png"):
        (tmp_path / "in" / name).parent.mkdir(parents=True)
        Image.fromarray(street(0, (32, 64)).image).save(tmp_path / "in" / name)
    (layout := tmp_path / "mine.yaml").write_text('images: "rgb/{split}/{name}.png"')
    command = ("predict", tmp_path / "in", "--layout", layout, "--model", "tests.models.toys:all_road")
    for name, split in (("a", ()), ("b", ("--split", "train"))):
        assert cli(*command, *split, "--out", tmp_path / name).status == 0
        assert [path.name for path in (tmp_path / name).rglob("*_pred.png")] == [f"{name}_pred.png"]


def test_classes_alone_are_written_resumed_and_scored_on_plain_cityscapes(source, tmp_path):
    model = "tests.models.toys:road_below_sky"
    assert predict(source, model, tmp_path).predicted == 2 and not list(tmp_path.rglob("*_conf.png"))
    assert predict(source, model, tmp_path).resumed == 2
    metrics = evaluate(tmp_path, source, workers=1).metrics
    assert metrics["val_miou_valid"] > 0 and metrics["val_ece_valid"] is None


def test_changed_files_are_refused_even_if_they_give_the_same_answer(official, tmp_path):
    (file := tmp_path / "network.py").write_text("from tests.models.toys import all_road\n")
    predict(official, f"{file}:all_road", tmp_path / "out")
    file.write_text(file.read_text() + "threshold = 2\n")
    with pytest.raises(InputError, match="files have changed"):
        predict(official, f"{file}:all_road", tmp_path / "out")
