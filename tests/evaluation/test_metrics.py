"""The arithmetic, against scikit-learn and cases worked by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hmean

from corruptions.evaluation.options import Options
from corruptions.evaluation.scorer import Scorer
from tests.evaluation.cases import PLAIN, Maps, assert_figures, draw, reference

# Both ends, and both sides of the first two edges between ECE's bins.
AWKWARD_LEVELS = [0, 1, 4368, 4369, 8737, 8738, 65534, 65535]
pixels = st.tuples(
    st.sampled_from([0, 1, 2, 18, 19, 255]),
    st.sampled_from(AWKWARD_LEVELS) | st.integers(0, 65535),
    st.sampled_from([0, 0, 1, 18, 255]),
    st.sampled_from([False, False, True]),
)


def row(prediction, confidence, labels, invalid=False):
    arrays = np.broadcast_arrays(prediction, confidence, labels, invalid)
    return Maps(
        *(np.array([a], t) for a, t in zip(arrays, (np.uint8, np.uint16, np.uint8, bool), strict=True))
    )


def compute(*frames, subset="synobjs", options=PLAIN):
    scorer = Scorer(options=options)
    for frame in frames:
        scorer.update(*frame, subset=subset)
    return scorer.compute()


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(pixels, min_size=1, max_size=40), min_size=1, max_size=3))
def test_figures_equal_scikit_learns(frames):
    frames = [row(*zip(*frame, strict=True)) for frame in frames]
    result = compute(*frames)
    assert_figures(result.metrics, "synobjs", frames)
    assert all(result.undefined[key] for key, value in result.metrics.items() if value is None)


def test_means_pool_every_scalar_of_their_kind():
    frames = {"synrain": draw(0), "synobjs": draw(1), "SMIYC": draw(2)}
    scorer = Scorer(options=PLAIN)
    for subset, frame in frames.items():
        scorer.update(*frame, subset=subset)

    def merits(subset, ending):
        figures = reference([frames[subset]]).items()
        return [
            1 - v if name.startswith(("ece", "fpr")) else v for name, v in figures if name.endswith(ending)
        ]

    semantic = hmean(merits("synrain", "valid") + merits("synobjs", "valid"))
    ood = hmean(merits("SMIYC", "ood") + merits("synobjs", "ood"))
    expected = {"semantic_hmean": semantic, "ood_hmean": ood, "bravo_index": hmean([semantic, ood])}
    expected |= {"synobjs_hmean": hmean(merits("synobjs", "")), "SMIYC_hmean": hmean(merits("SMIYC", "ood"))}
    metrics = scorer.compute().metrics
    assert {key: metrics[key] for key in expected} == pytest.approx(expected)
    assert not {"SMIYC_miou_valid", "synrain_auroc_ood"} & metrics.keys()


@pytest.mark.parametrize("edge", [4369, 30583, 34953, 61167])
def test_a_calibration_bin_includes_its_lower_edge(edge):
    def ece(level):  # A right pixel here, and a wrong one just above the edge.
        return compute(row([0, 1], [level, edge + 1], 0)).metrics["synobjs_ece_valid"]

    assert ece(edge) == pytest.approx(abs((edge + 1) / 65536 - 0.5))
    assert ece(edge - 1) == pytest.approx((1 + 2 / 65536) / 2)


def test_fpr95_is_read_where_the_rate_is_exactly_095():
    frame = row([0] * 19 + [1, 1, 0], [900] * 19 + [900, 500, 100], 0)
    assert compute(frame).metrics["synobjs_fpr95_valid"] == 0.5


@pytest.mark.parametrize("level", [0, 4369, 65535])
def test_constant_confidence(level):
    result = compute(row([0, 0, 0, 1], level, 0), subset="val")
    expected = {"auroc": 0.5, "auprc_success": 0.75, "auprc_error": 0.25, "fpr95": 1}
    expected["ece"] = abs((level + 0.5) / 65536 - 0.75)
    assert {name: result.metrics[f"val_{name}_valid"] for name in expected} == pytest.approx(expected)
    assert result.metrics["val_hmean"] == 0
    assert result.subsets["val"].confidence_levels == 1
    assert "val has 1" in " ".join(result.notes)


@pytest.mark.parametrize("nothing", [19, 255])
def test_no_class_is_a_miss_and_nobodys_false_positive(nothing):
    result = compute(row([0, nothing, 1, 1], [9, 1, 9, 9], [0, 0, 1, 1]))
    assert result.metrics["synobjs_iou_valid"] == [0.5, 1.0] + [None] * 17
    assert result.metrics["synobjs_auprc_error_valid"] == 1
    assert result.subsets["synobjs"].no_class_pixels == 1


def test_a_curve_without_negatives_is_undefined_with_its_means():
    result = compute(row([0, 1], [5, 9], [0, 1]))
    assert result.metrics["synobjs_miou_valid"] == 1
    assert [result.metrics[key] for key in ("synobjs_auroc_valid", "semantic_hmean", "bravo_index")] == [
        None
    ] * 3
    assert result.undefined["synobjs_auroc_valid"] == "no scored pixel is classified wrongly"
    assert result.undefined["synobjs_auroc_ood"] == "no scored pixel is invalid"


def test_uiou_follows_its_definition():
    frame, grid = draw(3), (0.0, 0.3, 0.6, 0.9)
    result = compute(frame, options=Options(bootstrap=None, uiou_thresholds=grid))
    prediction, confidence, labels, invalid = (array[frame.labels != 255] for array in frame)
    table = np.full((len(grid), 19), np.nan)
    for t, threshold in enumerate(grid):
        withdrawn = confidence / 65535 < threshold
        for c in range(19):
            true, said = labels == c, (prediction == c) & ~withdrawn
            if (true | said).any():
                table[t, c] = (true & (said | (withdrawn & invalid))).sum() / (true | said).sum()
    found = np.array([c.uiou for c in result.subsets["synobjs"].classes], float).T
    np.testing.assert_allclose(found, table)
    assert result.extra_metrics["synobjs_auiou"] == pytest.approx(np.nanmean(table, axis=1).mean())
    assert result.as_dict()["uiou_thresholds"] == list(grid)


def test_full_confidence_makes_auiou_the_miou_and_the_inverted_mask_raises_it():
    frame = draw(4)
    miou = reference([frame._replace(invalid=np.zeros_like(frame.invalid))])["miou_valid"]
    full = compute(frame._replace(confidence=np.ones(frame.labels.shape))).extra_metrics
    assert full["synobjs_auiou"] == pytest.approx(miou) == full["synobjs_miou_all"]
    assert (
        compute(frame._replace(confidence=1.0 - frame.invalid)).extra_metrics["synobjs_auiou"] > miou + 0.01
    )


def test_a_confidence_on_the_threshold_is_kept():
    result = compute(row([0, 0], [13107, 13106], 0), options=Options(bootstrap=None, uiou_thresholds=(0.2,)))
    assert result.extra_metrics["synobjs_auiou"] == 0.5
