"""Scoring from memory."""

import doctest
import pickle

import numpy as np
import pytest

from corruptions.core.errors import InputError
from corruptions.evaluation import scorer as scorer_module
from corruptions.evaluation.counting.frames import predicted_frame
from corruptions.evaluation.evaluate import evaluate
from corruptions.evaluation.options import Bootstrap, Options
from corruptions.evaluation.scorer import Scorer
from tests.evaluation.cases import PLAIN, Maps, assert_figures, draw, subset_of

QUICK = Options(bootstrap=Bootstrap(resamples=100))


def filled(frames, options=QUICK):
    scorer = Scorer(options=options)
    for frame in frames:
        scorer.update(*frame)
    return scorer


def test_the_docstrings_example():
    assert doctest.testmod(scorer_module, extraglobs={"np": np})[:2] == (0, 4)


def test_memory_and_files_agree_on_figures_and_intervals(case):
    scorer = Scorer(options=QUICK)
    for key, maps in case.frames.items():
        scene = key if "synobjs" in key else key.removeprefix("bravo_synrain/")
        scorer.update(*maps, subset=subset_of(key).name, scene=scene)
    ours, files = scorer.compute(), evaluate(case.submission, case.truth, options=QUICK, workers=2)
    assert (ours.metrics, ours.intervals) == (files.metrics, files.intervals)


@pytest.mark.parametrize("count", [5, 70])  # Beyond 64, scenes are pooled into groups.
def test_order_batches_and_merging_change_nothing(count):
    frames = [draw(seed) for seed in range(count)]
    expected = filled(frames).compute().to_json()
    assert filled(frames[::-1]).compute().to_json() == expected
    assert filled([[np.stack(maps) for maps in zip(*frames, strict=True)]]).compute().to_json() == expected
    other = pickle.loads(pickle.dumps(filled(frames[::2])))
    before = other.compute().to_json()
    assert filled(frames[1::2]).merge(other).compute().to_json() == expected
    assert other.compute().to_json() == before


def test_more_frames_may_follow_a_result():
    scorer = filled([draw(0)], PLAIN)
    early = scorer.compute()
    scorer.update(*draw(1))
    assert_figures(early.metrics, "val", [draw(0)])
    assert_figures(scorer.compute().metrics, "val", [draw(0), draw(1)])


def test_size_does_not_grow_with_the_frames():
    few, many = (len(pickle.dumps(filled(draw(seed) for seed in range(n)))) for n in (200, 400))
    assert many < 1.05 * few


def test_sums_go_beyond_32_bits():
    maps = draw(0)._replace(confidence=np.ones((24, 32)))
    scorer, once = filled([maps], PLAIN), filled([maps], PLAIN).compute().metrics
    for _ in range(24):  # Each round doubles the counts.
        scorer.tallies["val", None].own.merge(scorer.tallies["val", None].own)
    assert scorer.compute().metrics["val_auprc_success_valid"] == pytest.approx(
        once["val_auprc_success_valid"]
    )


def test_float_wide_read_only_and_strided_arrays_are_read_and_left_alone():
    frame = draw(0)
    arrays = [
        np.asfortranarray(frame.prediction.astype(np.int64)),
        (frame.confidence / 65535).astype(np.float32).repeat(2, axis=1)[:, ::2],
        frame.labels.astype(">i2"),
        frame.invalid * np.uint8(255),
    ]
    copies = [array.copy() for array in arrays]
    arrays[0].flags.writeable = False
    assert_figures(filled([arrays], PLAIN).compute().metrics, "val", [frame])
    assert all(map(np.array_equal, arrays, copies))
    assert [array.flags.writeable for array in arrays] == [False, True, True, True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prediction": np.full((24, 32), 0.5)}, "prediction holds fractions.*argmax"),
        ({"prediction": np.full((24, 32), 256)}, "holds the value 256"),
        ({"prediction": np.full((24, 32), -1)}, "holds the value -1"),
        ({"prediction": np.full((24, 32), 26)}, r"TRAIN_ID_OF_ID\[ids\]"),
        ({"prediction": np.zeros((12, 16), int)}, r"prediction has shape \(12, 16\)"),
        ({"confidence": np.ones((24, 32), int)}, "confidence holds int64"),
        ({"confidence": np.full((24, 32), np.nan)}, "NaN"),
        ({"confidence": np.full((24, 32), 7.5)}, "runs from 7.5"),
        ({"labels": np.full((24, 32), -100)}, "255 for void"),
        ({"labels": np.full((24, 32), 26)}, "convert Cityscapes ids"),
        ({"invalid": np.full((24, 32), 0.5)}, "invalid holds fractions"),
        ({"labels": np.full((24, 32), 1 / 255)}, "do not scale labels"),
        ({"prediction": np.zeros((1, 19, 24, 32))}, "give their argmax over the classes"),
        ({"confidence": np.zeros((19, 24, 32))}, "give their maximum over the classes"),
        ({"prediction": None}, "prediction must be an array"),
        ({"confidence": None}, "give all or none"),
    ],
)
def test_a_bad_frame_is_refused_and_leaves_no_trace(change, message):
    scorer = filled([draw(0)], PLAIN)
    with pytest.raises(InputError, match=message):
        scorer.update(*draw(1)._replace(**change))
    assert_figures(scorer.compute().metrics, "val", [draw(0)])


def test_batches_as_loaders_give_them():
    frames = [draw(0), draw(1), draw(2, (12, 16))]
    expected = Scorer(options=QUICK)
    for scene, (frame, subset) in enumerate(zip(frames, ("val", "synobjs", "val"), strict=True)):
        expected.update(*frame, subset=subset, scene=str(scene))
    stacked, listed = Scorer(options=QUICK), Scorer(options=QUICK)
    batch = Maps(*(np.stack(maps)[:, None] for maps in zip(*frames[:2], strict=True)))
    batch = batch._replace(labels=batch.labels.astype(np.float32), invalid=batch.invalid.astype(float))
    with pytest.raises(InputError, match="is unknown"):
        stacked.update(*batch, subset=["val", "other"])
    stacked.update(*batch, subset=["val", "synobjs"], scene=np.arange(2))
    stacked.update(*(values[..., None] for values in frames[2]), scene=2)
    listed.update(*zip(*frames, strict=True), subset=("val", "synobjs", "val"), scene=range(3))
    assert stacked.compute().to_json() == listed.compute().to_json() == expected.compute().to_json()


@pytest.mark.slow
def test_tensors_of_a_training_loop():
    import torch

    class OnDevice(torch.Tensor):
        """Like a CUDA tensor, it gives NumPy nothing until it is moved."""

        def numpy(self):
            raise TypeError("can't convert cuda:0 device type tensor to numpy")

        def cpu(self):
            return self.as_subclass(torch.Tensor)

    frame = draw(0)
    logits = torch.randn(1, 19, 24, 32, generator=torch.Generator().manual_seed(0), requires_grad=True)
    confidence, prediction = logits.bfloat16().softmax(1).max(1)
    tensors = [prediction, confidence, torch.tensor(frame.labels).long()[None], torch.tensor(frame.invalid)]
    scorer = Scorer(options=PLAIN)
    scorer.update(*(tensor.as_subclass(OnDevice) for tensor in tensors), scene=torch.tensor([7]))
    levels = np.rint(confidence[0].detach().double().numpy() * 65535)
    expected = frame._replace(prediction=prediction[0].numpy(), confidence=levels)
    assert_figures(scorer.compute().metrics, "val", [expected])


def test_a_loops_seed_and_its_rounded_confidences_are_taken():
    scorer, frame = Scorer(options=Options(bootstrap=Bootstrap(seed=np.uint64(2**63 + 5)))), draw(0)
    scorer.update(*frame._replace(confidence=np.full((24, 32), 1.0000001, np.float32)))
    result = scorer.compute()
    assert_figures(result.metrics, "val", [frame._replace(confidence=np.full((24, 32), 65535))])
    assert f'"seed": {2**63 + 5}' in result.to_json()


def test_misuse_is_refused():
    with pytest.raises(InputError, match="map each name"):
        Scorer(["fog"])
    scorer = Scorer()
    with pytest.raises(InputError, match="nothing to score"):
        scorer.compute()
    with pytest.raises(InputError, match="did you mean 'synrain'"):
        scorer.update(*draw(0), subset="synrian")
    scorer.add(predicted_frame(*draw(0)), key="one")
    twin = pickle.loads(pickle.dumps(scorer))
    for again in (lambda: scorer.add(predicted_frame(*draw(0)), key="one"), lambda: scorer.merge(twin)):
        with pytest.raises(InputError, match="already scored"):
            again()
    for other in (scorer, filled([draw(1)], PLAIN)):
        with pytest.raises(InputError, match="can be merged"):
            scorer.merge(other)
