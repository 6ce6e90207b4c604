import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage, special, stats
from sklearn.linear_model import LogisticRegression

from corruptions.core.classes import CLASS_NAMES
from corruptions.core.errors import InputError
from corruptions.models.baseline import class_shares
from corruptions.models.decide import decide
from corruptions.models.hub import class_channels
from corruptions.models.linear import fit_linear_head
from corruptions.models.options import Inference
from corruptions.models.predictor import load_predictor
from corruptions.models.scores import Scores
from corruptions.models.windows import window_spans
from tests.streets import colour_model, street

IMAGE = np.zeros((12, 20, 3), np.uint8)


def logits(seed=0, shape=(12, 20)):
    return np.random.RandomState(seed).normal(0, 4, (19, *shape)).astype(np.float32)


def shares(prediction):
    return (prediction.confidence + 0.5) / 65536


def run(*outputs, **inference):
    models = [lambda image, output=output: output for output in outputs]
    return load_predictor(models, inference=Inference(**inference))(IMAGE)


@pytest.mark.parametrize("shape", [(12, 20), (100, 333), (7, 9000)])
def test_logits_are_enlarged_before_the_softmax(shape):
    factors = (1, shape[0] / 12, shape[1] / 20)
    truth = special.softmax(ndimage.zoom(logits(), factors, order=1, grid_mode=True, mode="nearest"), axis=0)
    prediction = decide([Scores(logits(), "logits")], shape, "probability")
    assert_allclose(shares(prediction), truth.max(axis=0), atol=3e-5)
    assert_allclose(np.take_along_axis(truth, prediction.classes[None], 0)[0], truth.max(axis=0), atol=3e-5)


def test_entropy_runs_from_uniform_to_certain():
    values = logits()
    values[:, 0, 0], values[:, 0, 1] = 7, np.arange(19) * 100
    prediction = run(values, confidence="entropy")
    truth = 1 - stats.entropy(special.softmax(values, axis=0), base=19, axis=0)
    assert_allclose(shares(prediction), truth, atol=2e-5)
    assert prediction.confidence[0, :2].tolist() == [0, 65535]
    assert prediction.classes[0, :2].tolist() == [0, 18]


def test_the_top_logit_has_one_scale_for_all_images():
    values = np.full((19, 12, 20), -500, np.float32)
    values[4, 0, :5] = -10, 0, 10, 30, 70
    assert run(values, confidence="max-logit").confidence[0, :5].tolist() == [
        16384,
        32768,
        49152,
        57344,
        61440,
    ]
    values[4, 5, 5] = 900
    assert run(values, confidence="max-logit").confidence[0, 2] == 49152


def test_mask_scores_come_into_range_in_order():
    scores = np.float32([0, 0.01, 0.5, 0.9, 0.95, 1, 1.01, 1.5, 2, 5, 20, 100])
    values = np.zeros((19, 1, len(scores)), np.float32)
    values[3], values[2] = scores, scores * 0.9
    prediction = decide([Scores(values, "masks")], values.shape[1:], "probability")
    assert_allclose(
        shares(prediction)[0, [1, 2, 3, 5, 8]], [0.01, 0.5, 0.9, 0.95, 0.9 + 0.11 / 1.2], atol=2e-5
    )
    assert (np.diff(prediction.confidence[0].astype(int)) > 0).all()
    assert (prediction.classes[0, 1:] == 3).all()


def test_an_ensemble_averages_probabilities_not_logits():
    first, second = logits(1), special.softmax(logits(2), axis=0)
    truth = (special.softmax(first, axis=0) + second) / 2
    prediction = run(first, second)
    assert_array_equal(prediction.classes, truth.argmax(axis=0))
    assert_allclose(shares(prediction), truth.max(axis=0), atol=2e-5)


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x[None],
        lambda x: np.moveaxis(x, 0, 2),
        lambda x: x.astype(np.float64),
        lambda x: {"out": x[None]},
        lambda x: x - x.min(),
        lambda x: special.softmax(x, axis=0),
        lambda x: special.log_softmax(x, axis=0),
        lambda x: np.where(x < x.max(axis=0) - 15, -np.inf, x),
    ],
)
def test_every_usual_form_of_output_means_the_same(form):
    plain, other = run(logits()), run(form(logits()))
    assert_array_equal(other.classes, plain.classes)
    assert_allclose(shares(other), shares(plain), atol=2e-5)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (np.zeros((21, 12, 20), np.float32), r"shape \(21, 12, 20\)"),
        (np.zeros((2, 19, 12, 20), np.float32), r"shape \(2, 19"),
        (np.zeros((19, 12, 20), np.int64), "int64"),
        (np.full((12, 20), 0.5), r"float64 of shape \(12, 20\)"),
        (np.full((12, 20), 26), "the class 26.*Cityscapes ids"),
        (np.full((12, 20), -1), "the class -1"),
        ({"scores": 1}, "dict"),
        (np.full((19, 12, 20), np.nan), "NaN"),
        (np.full((19, 12, 20), np.inf), "infinity"),
    ],
)
def test_other_outputs_are_refused(output, message):
    with pytest.raises(InputError, match=message):
        run(output)


def test_a_twentieth_plane_is_void_and_only_takes_part_in_the_softmax():
    values = np.concatenate([logits(), logits(1)[:1] + 8])
    truth = special.softmax(values, axis=0)
    assert (truth.argmax(axis=0) == 19).any()
    for prediction in (run(values), run(truth), run(np.moveaxis(values, 0, 2))):
        assert_array_equal(prediction.classes, truth[:19].argmax(axis=0))
        assert_allclose(shares(prediction), truth[:19].max(axis=0), atol=2e-5)


@pytest.mark.parametrize("members", [1, 2])
def test_where_void_is_sure_the_best_class_is_still_named(members):
    prediction = run(*[np.concatenate([logits(), logits().max(axis=0)[None] + 30])] * members)
    assert_array_equal(prediction.classes, logits().argmax(axis=0))
    assert not prediction.confidence.any()


def test_an_outputs_kind_is_decided_once_and_recorded():
    sure = special.softmax(logits() * 10, axis=0)
    holed = sure * (np.arange(20) > 0)
    for frames in ([sure, holed, sure * 0.5], [holed, sure]):
        predictor = load_predictor(lambda image, waiting=iter(frames): next(waiting))  # noqa: B008
        for frame in frames:
            assert_allclose(shares(predictor(IMAGE)), frame.max(axis=0), atol=2e-5)
        assert predictor.settings["outputs"] == [{"kind": "probabilities", "class_axis": "first"}]
    waiting = iter([sure, logits()])
    predictor = load_predictor(lambda image: next(waiting))
    predictor(IMAGE)
    with pytest.raises(InputError, match="read as probabilities"):
        predictor(IMAGE)


def test_scores_that_could_be_either_kind_are_refused_until_it_is_stated():
    values = np.full((19, 12, 20), 0.001, np.float32)
    values[:2] = np.float32([0.95, 0.1])[:, None, None]
    with pytest.raises(InputError, match="--output"):
        run(values)
    truths = {
        "probabilities": 0.95,
        "masks": 0.9 + 0.005 / 0.15,
        "logits": special.softmax(values[:, 0, 0])[0],
    }
    for kind, truth in truths.items():
        assert_allclose(shares(run(values, output=kind)), truth, atol=2e-5)


def test_of_two_axes_of_nineteen_the_pictures_proportions_or_the_user_choose():
    last = np.moveaxis(logits(shape=(19, 38)), 0, 2)
    assert_array_equal(
        load_predictor(lambda image: last)(np.zeros((19, 38, 3), np.uint8)).classes, last.argmax(2)
    )
    cube, square = logits(shape=(19, 19)), np.zeros((19, 19, 3), np.uint8)
    with pytest.raises(InputError, match="--class-axis"):
        load_predictor(lambda image: cube)(square)
    for name, axis in (("first", 0), ("last", 2)):
        predictor = load_predictor(lambda image: cube, inference=Inference(class_axis=name))
        assert_array_equal(predictor(square).classes, cube.argmax(axis))


def test_a_predictor_takes_an_image_in_any_usual_form():
    predictor, image = load_predictor(colour_model), street(0, (16, 32)).image
    for given in (Image.fromarray(image), image.transpose(2, 0, 1), image / 255):
        assert_array_equal(predictor(given).confidence, predictor(image).confidence)


def test_probabilities_have_no_top_logit():
    with pytest.raises(InputError, match="needs logits"):
        run(special.softmax(logits(), axis=0), confidence="max-logit")


def test_a_model_may_scribble_on_its_input_and_reuse_its_output():
    buffer, image = np.empty((19, 128, 256), np.float32), street().image.copy()

    def careless(picture):
        buffer[:] = colour_model(picture)
        picture[:] = 0
        return buffer

    def dark(picture):
        return careless(picture // 2)

    tidy = load_predictor([colour_model, lambda picture: colour_model(picture // 2)])
    assert_array_equal(load_predictor([careless, dark])(image).confidence, tidy(image).confidence)
    assert_array_equal(image, street().image)


def test_windows_cover_everything_and_overlap_enough():
    for length in range(1, 200):
        for overlap in (0, 0.25, 0.9):
            spans = window_spans(length, 32, overlap)
            assert (spans[0].start, spans[-1].stop) == (0, length)
            assert {span.stop - span.start for span in spans} == {min(32, length)}
            assert (np.diff([span.start for span in spans]) <= 32 * (1 - overlap)).all()
    assert [span.start for span in window_spans(2048, 1024, 0.25)] == [0, 512, 1024]


def test_windows_leave_a_pixelwise_model_unchanged():
    seen = []

    def model(image):
        seen.append(image.shape[:2])
        return colour_model(image)

    whole = load_predictor(colour_model)(street().image)
    parts = load_predictor(model, inference=Inference(window=(100, 48)))(street().image)
    assert seen == [(48, 100)] * 16
    assert_allclose(shares(parts), shares(whole), atol=3e-5)


def test_images_are_scaled_for_the_model_and_predictions_scaled_back():
    seen = []
    predictor = load_predictor(
        lambda image: seen.append(image) or logits(shape=(8, 16)), inference=Inference(height=32)
    )
    assert predictor(street().image).classes.shape == (128, 256)
    assert_allclose(seen[0], street().image.reshape(32, 4, 64, 4, 3).mean(axis=(1, 3)), atol=0.5)


def test_classes_are_matched_by_name():
    assert class_channels("m", dict(enumerate(CLASS_NAMES))) == list(range(19))
    assert class_channels("m", {i: f"LABEL_{i}" for i in range(19)}) == list(range(19))
    backwards = {18 - i: name.title().replace(" ", "_") for i, name in enumerate(CLASS_NAMES)}
    assert class_channels("m", backwards) == list(range(18, -1, -1))


def test_other_classes_are_refused_even_if_there_are_nineteen():
    with pytest.raises(InputError, match="has 20 classes"):
        class_channels("m", dict(enumerate([*CLASS_NAMES, "void"])))
    with pytest.raises(InputError, match="has no road, sidewalk"):
        class_channels("m", dict(enumerate(["skin", "nose", *CLASS_NAMES[2:]])))


def test_the_linear_head_is_scikit_learns():
    rng = np.random.RandomState(0)
    classes = rng.randint(0, 4, 400)
    standard = rng.normal(size=(400, 6)) + rng.normal(size=(4, 6))[classes]
    standard = (standard - standard.mean(axis=0)) / standard.std(axis=0)
    features = (standard * [1, 2, 30, 0.1, 1, 1] + 5).astype(np.float32)
    labelled = rng.uniform(0.2, 1, 400)
    head = fit_linear_head(features, (np.eye(4)[classes].T * labelled).astype(np.float32), penalty=5)
    truth = LogisticRegression(C=1 / 5, tol=1e-9).fit(standard, classes, sample_weight=labelled)
    assert_allclose(
        special.softmax(head.logits(features), axis=0).T, truth.predict_proba(standard), atol=5e-3
    )


def test_a_patch_is_labelled_by_area_and_void_does_not_count():
    covered = class_shares(np.uint8([[0, 0, 13, 255], [0, 1, 255, 255]]), (1, 2))
    assert covered[[0, 1, 13]].tolist() == [[0.75, 0], [0.25, 0], [0, 0.25]]
    assert covered.sum() == 1.25


def test_a_grid_that_padding_has_widened_is_read_as_classes_first():
    values = logits(shape=(32, 60))  # Read the other way, its 19x32 has the picture's very proportions.
    predictor = load_predictor(lambda image: values)
    predictor(np.zeros((256, 455, 3), np.uint8))
    assert predictor.settings["outputs"] == [{"kind": "logits", "class_axis": "first"}]


def test_classes_are_enlarged_without_blending_and_have_no_confidence():
    classes = np.array([[0, 18, 255, 19], [13, 2, 2, 0]])
    prediction = load_predictor(lambda image: classes[None, None])(IMAGE)
    assert_array_equal(prediction.classes, classes.repeat(6, axis=0).repeat(5, axis=1))
    assert prediction.confidence is None


def test_in_windows_a_pixel_takes_the_class_of_the_nearest_one():
    picture = np.broadcast_to(np.arange(48, dtype=np.uint8)[:, None], (16, 48, 3))
    inference = Inference(window=(32, 16), overlap=0.5)
    classes = load_predictor(lambda part: part[:1, :1, 0], inference=inference)(picture).classes
    assert_array_equal(classes, [[0] * 24 + [16] * 24] * 16)


@pytest.mark.parametrize(
    ("count", "settings", "message"),
    [
        (2, {}, "an ensemble"),
        (1, {"confidence": "entropy"}, "without the argmax"),
        (1, {"class_axis": "first"}, "no class axis"),
        (1, {"output": "logits"}, "int64"),
    ],
)
def test_what_needs_scores_is_refused_after_an_argmax(count, settings, message):
    models = [lambda image: np.zeros((2, 4), np.int64)] * count
    with pytest.raises(InputError, match=message):
        load_predictor(models, inference=Inference(**settings))(IMAGE)
