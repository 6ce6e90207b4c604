"""ONNX Runtime on hand-built graphs: a matrix from each pixel's colour to its logits."""

import hashlib
import json
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from corruptions.core.classes import CLASS_NAMES
from corruptions.core.errors import InputError
from corruptions.models.options import Inference, Runtime
from corruptions.models.predictor import load_predictor
from tests.models.graphs import WEIGHTS, write_mask_classifier, write_model
from tests.streets import street

pytestmark = pytest.mark.slow

IMAGE = street(0, (32, 64)).image
INPUTS = {
    "unit": IMAGE / 255,
    "imagenet": (IMAGE / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225),
    "bytes": IMAGE,
}


def load(path, **settings):
    return load_predictor(path, inference=Inference(**settings))


def assert_given(predictor, values, weights=WEIGHTS):
    """That the network got these values, as its confidences show."""
    truth = softmax(values @ weights, axis=2)[..., :19].max(axis=2)
    assert_allclose(predictor(IMAGE).confidence / 65536, truth, atol=2e-4)


@pytest.mark.parametrize(
    ("preprocess", "shape", "dtype"),
    [
        ("unit", ("batch", 3, "rows", "columns"), "FLOAT"),
        ("imagenet", (1, 3, 32, 64), "FLOAT"),
        ("bytes", (1, "rows", "columns", 3), "UINT8"),
        ("unit", ("batch_size", "num_channels", "height", "width"), "FLOAT"),
        ("unit", ("batch", "height", "width", "channels"), "FLOAT"),
        ("unit", (None, 3, None, None), "DOUBLE"),
        ("unit", (3, "rows", "columns"), "FLOAT"),
    ],
)
def test_a_model_is_given_what_preprocess_says(tmp_path, preprocess, shape, dtype):
    predictor = load_predictor(
        write_model(tmp_path / "m.onnx", shape, dtype), inference=Inference(preprocess=preprocess)
    )
    truth, prediction = softmax(INPUTS[preprocess] @ WEIGHTS, axis=2)[..., :19], predictor(IMAGE)
    assert_allclose(prediction.confidence / 65536, truth.max(axis=2), atol=1e-4)
    assert np.mean((prediction.classes == truth.argmax(axis=2))[truth.max(axis=2) > 1e-6]) > 0.999
    assert predictor.settings["preprocess"] == preprocess


@pytest.mark.parametrize(
    ("settings", "values", "phrase"),
    [
        ({"mean": 0.5, "std": 0.5}, IMAGE / 127.5 - 1, "a mean of 0.5 and over a standard deviation of 0.5"),
        ({"preprocess": "imagenet", "bgr": True}, INPUTS["imagenet"][..., ::-1], "BGR normalised with"),
        (
            {"mean": "123/255,117/255,104/255", "std": "50/255", "bgr": True},
            (IMAGE[..., ::-1] - np.array([104, 117, 123])) / 50,
            "(0.4824, 0.4588, 0.4078)",
        ),
    ],
)
def test_any_mean_deviation_and_order_can_be_stated(tmp_path, settings, values, phrase):
    predictor = load(write_model(tmp_path / "m.onnx"), **settings)
    assert_given(predictor, values)
    assert phrase in predictor.settings["description"]


def test_each_model_has_the_preprocessing_of_its_own_file(tmp_path):
    models = [write_model(tmp_path / f"{name}.onnx") for name in "abc"]
    (tmp_path / "a.onnx.yaml").write_text("format_version: 1\npreprocess: unit\n")
    (tmp_path / "b.onnx.yml").write_bytes(b"\xef\xbb\xbfMean: [0.5, 0.5, 0.5]\r\nstd: 5e-1\r\nbgr: true\r\n")
    a, b, c = load(models, preprocess="imagenet", bgr=True).separately()
    assert_given(a, INPUTS["unit"])
    assert_given(b, IMAGE[..., ::-1] / 127.5 - 1)
    assert_given(c, INPUTS["imagenet"][..., ::-1])
    assert a.cards == load(models[0]).cards == load(models[0], preprocess="unit").cards
    with pytest.raises(InputError, match=r"--preprocess yields to what .*a\.onnx\.yaml states"):
        load(models[0], preprocess="imagenet")


@pytest.mark.parametrize("outputs", [("aux", "logits"), ("best", "other_best"), ("logits", "other_best")])
def test_of_several_heads_one_must_be_chosen(tmp_path, outputs):
    model = write_model(tmp_path / "m.onnx", outputs=outputs)
    with pytest.raises(InputError, match=rf"(?s)--onnx-output.*- {outputs[0]}: .*- {outputs[1]}: "):
        load(model, preprocess="unit")(IMAGE)


def test_the_chosen_head_is_scored(tmp_path):
    model = write_model(tmp_path / "m.onnx", outputs=("aux", "logits"))
    assert_given(load(model, preprocess="unit", onnx_output="logits"), INPUTS["unit"])
    with pytest.raises(InputError, match="has no output 'main'"):
        load(model, preprocess="unit", onnx_output="main")
    (tmp_path / "m.onnx.yaml").write_text("onnx_output: 497")
    with pytest.raises(InputError, match="has no output '497'"):
        load(model, preprocess="unit")
    (tmp_path / "m.onnx.yaml").write_text("onnx-output: aux")
    assert_given(load(model, preprocess="unit"), INPUTS["unit"], -WEIGHTS)


@pytest.mark.parametrize("output", ["best", "mmdeploy", "paddle", "openvino"])
def test_an_argmax_gives_classes_without_confidences(tmp_path, output):
    prediction = load(write_model(tmp_path / "m.onnx", outputs=[output]), preprocess="imagenet")(IMAGE)
    assert np.mean(prediction.classes == (INPUTS["imagenet"] @ WEIGHTS).argmax(axis=2)) > 0.999
    assert prediction.confidence is None


def test_a_hugging_face_export_brings_its_normalisation_and_its_order_of_classes(tmp_path):
    weights = WEIGHTS[:, :19].copy()
    model = write_model(
        tmp_path / "onnx/model.onnx", outputs=["logits"], name="pixel_values", weights=weights
    )
    processor = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3, "do_normalize": True}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(processor))
    (tmp_path / "config.json").write_text(json.dumps({"id2label": dict(enumerate(CLASS_NAMES[::-1]))}))
    predictor = load(model)
    assert_given(predictor, IMAGE / 127.5 - 1, weights)
    assert np.mean(predictor(IMAGE).classes == 18 - ((IMAGE / 127.5 - 1) @ weights).argmax(axis=2)) > 0.999
    with pytest.raises(InputError, match=r"yields to what .*preprocessor_config\.json"):
        load(model, preprocess="imagenet")
    (tmp_path / "onnx/model.onnx.yaml").write_text("preprocess: unit")
    assert_given(load(model), INPUTS["unit"], weights)


def test_a_hugging_face_exports_void_may_come_first(tmp_path):
    assert WEIGHTS.shape[1] == 20
    model = write_model(tmp_path / "model.onnx", outputs=["logits"], name="pixel_values")
    (tmp_path / "config.json").write_text(json.dumps({"id2label": dict(enumerate(["void", *CLASS_NAMES]))}))
    expected = (INPUTS["unit"] @ WEIGHTS).argmax(axis=2)
    classes = load(model, preprocess="unit")(IMAGE).classes
    assert np.mean(classes[expected > 0] == expected[expected > 0] - 1) > 0.999


def test_a_mask_classifiers_two_outputs_are_joined(tmp_path):
    rng = np.random.RandomState(0)
    classes, weights = (rng.normal(0, 3, shape).astype(np.float32) for shape in ((25, 20), (25, 3)))
    predictor = load(write_mask_classifier(tmp_path / "m.onnx", classes, weights), preprocess="imagenet")
    truth = (expit(INPUTS["imagenet"] @ weights.T) @ softmax(classes, axis=1)[:, :19]).argmax(axis=2)
    assert np.mean(predictor(IMAGE).classes == truth) > 0.999 and len(np.unique(truth)) > 1


def test_the_digest_is_the_files_and_covers_external_data(tmp_path):
    model = write_model(tmp_path / "m.onnx")
    assert load(model, preprocess="unit").settings["digests"] == [
        hashlib.sha256(model.read_bytes()).hexdigest()
    ]
    name = f"{'long ' * 30}weights.data"
    apart = {"save_as_external_data": True, "location": name, "size_threshold": 100}
    first, second = (
        write_model(tmp_path / folder / "m.onnx", weights=weights, **apart)
        for folder, weights in (("a", WEIGHTS), ("b", -WEIGHTS))
    )
    assert first.read_bytes() == second.read_bytes()
    cards = load([first, second], preprocess="unit").cards
    assert cards[0].digest != cards[1].digest and cards[0].files == (name, "m.onnx")


def test_a_picture_is_resized_to_a_fixed_input(tmp_path):
    inference = Inference(preprocess="unit")
    fixed = load_predictor(write_model(tmp_path / "fixed.onnx", (1, 3, 16, 32)), inference=inference)
    free = load_predictor(
        write_model(tmp_path / "free.onnx"), inference=Inference(preprocess="unit", height=16)
    )
    assert (fixed(IMAGE).confidence == free(IMAGE).confidence).all()


def test_what_cannot_work_is_refused(tmp_path):
    unit, model = Inference(preprocess="unit"), write_model(tmp_path / "m.onnx", (1, 3, 16, 32))
    (tmp_path / "cut.onnx").write_bytes(model.read_bytes()[:100])
    for path, options, message in [
        (model, {}, "--preprocess unit"),
        (model, {"inference": Inference(preprocess="unit", height=64)}, "always takes 16 rows"),
        (model, {"inference": unit, "runtime": Runtime(device="mps")}, "--device cpu"),
        (tmp_path / "cut.onnx", {"inference": unit}, "cannot be loaded"),
        (write_model(tmp_path / "four.onnx", (4, 3, 16, 32)), {"inference": unit}, r"shape \[4, 3"),
        (write_model(tmp_path / "u8.onnx", dtype="UINT8"), {"inference": unit}, "--preprocess bytes"),
    ]:
        with pytest.raises(InputError, match=message):
            load_predictor(path, **options)


def test_a_benchmark_needs_no_pytorch(source, tmp_path):
    code = "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules)); "
    code += "from corruptions.commands import main; main()"
    model = ("--model", write_model(tmp_path / "m.onnx"), "--preprocess", "unit")
    frames = ("--source", source, "--subsets", "synrain", "--severity", "3", "--report", tmp_path / "r.html")
    done = subprocess.run(
        [sys.executable, "-c", code, "benchmark", *model, *frames], capture_output=True, text=True
    )
    assert done.returncode == 0 and done.stdout.endswith("False\n"), done.stderr
    assert "near chance" in done.stdout and "--preprocess" in done.stdout
